"""A bundle's card: what its models are, what they learned from, how well they do, and their limits."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version

from pipelines import markdown
from pipelines.models.evaluate import SCORES
from pipelines.models.files import weights_needed
from pipelines.models.lookup import PURPOSES
from pipelines.store.files import now, read_json
from pipelines.store.kinds import DatasetVersion, ModelScores, TrainedModel
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace

CARD = """---
license: unknown
library_name: dishlens
tags: [food, image-to-text, retrieval]
---

# Recipe search and titles from photos

These models find a photo's recipe among {rows:,}, and write its title. dishlens {release} bundled them on {day}.
The folder needs no network, is never written to, and can be moved.{generated}

```sh
dishlens search dinner.jpg --workspace PATH/TO/THIS/FOLDER
dishlens serve --workspace PATH/TO/THIS/FOLDER
```

{models}

## Recipes

They are those of dataset version `{key}`, with small copies of their photos.

{sources}

## Rights and limits

The texts and photos belong to their authors and sites, the encoders have their makers' licences, and this card grants
none: check the terms before you share the folder. A later takedown does not reach this copy.

The models know the cuisines and the kinds of photos that they learned from, and do worse on others. A photo does not
show all that is in a dish. Do not rely on any answer for allergies or diets.
"""


def model_card(workspace: Workspace, dataset: DatasetVersion, models: Mapping[str, TrainedModel]) -> str:
    sources = dataset.summary["sources"]
    return CARD.format(
        rows=dataset.summary["rows"],
        release=version("dishlens"),
        day=now()[:10],
        generated=" **It holds generated recipes.**" if GENERATED_SOURCE in sources else "",
        models="\n\n".join(
            f"## `{model.summary['name']}` {PURPOSES[task]}\n\n{markdown.table(['', ''], _facts(workspace, model))}"
            for task, model in models.items()
        ),
        key=dataset.key,
        sources=markdown.table(
            ["Source", "Recipes"], ((markdown.escape(name), f"{n:,}") for name, n in sources.items())
        ),
    )


def _facts(workspace: Workspace, model: TrainedModel) -> Iterator[tuple[str, str]]:
    encoders = dict.fromkeys(
        weights.summary["name"].rpartition("@")[0] or weights.summary["name"]
        for weights in weights_needed(workspace, model)
    )
    yield "Version", f"`{model.key}`, trained on {model.created[:10]}"
    yield "Learned from", f"{model.summary['pairs']['train']:,} pairs of dataset `{model.inputs['dataset']}`"
    # A local encoder is named by its folder, whose path is no business of those who get the bundle.
    names = (name.rpartition("/")[2] if name.startswith(("/", "~", ".")) else name for name in encoders)
    yield "Encoders", ", ".join(map(markdown.escape, names)) or "none"
    yield "On the test split", _test_scores(workspace, model)
    if read_takedowns(workspace).taint(model):
        yield "Caution", "It has learned from a recipe that was taken down since."


def _test_scores(workspace: Workspace, model: TrainedModel) -> str:
    scored = [each for each in ModelScores.history(workspace) if each.inputs["model"] == model.key]
    scores = read_json(scored[-1].path / SCORES) if scored else {"results": {}}
    if not (result := scores["results"].get(model.summary["name"])):
        return "not measured"
    metrics, count = result["metrics"], len(scores["gallery"])
    if model.summary["task"] == "captions":
        return f"CIDEr-D {metrics['cider_d']:.1f} against the true titles of {count:,} photos"
    first, ten = metrics["recall"]["1"], metrics["recall"]["10"]
    return (
        f"Among {count:,} recipes, the right one is first for {first:.0%} of photos, and in the first ten for {ten:.0%}"
    )
