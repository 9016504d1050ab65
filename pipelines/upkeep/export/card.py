"""An exported dataset's card."""

from collections.abc import Mapping

from pipelines import markdown
from pipelines.store.exports import SHARDS
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.upkeep.export.contents import VECTOR, Contents
from pipelines.upkeep.export.formats import PARQUET, WEBDATASET, Format

TITLE = "Recipes with photos"
CARD = """---
pretty_name: {title}
license: unknown
task_categories: [image-to-text, image-feature-extraction]
configs:
- config_name: default
  data_files:
{files}
---

# {title}

{headline}

{usage}

`dishlens import` takes this folder back, with the same ids, photos and splits. `croissant.json` describes it to other
tools.

## Splits

Copies of a recipe, and recipes with the same photo, are kept in one split.

{splits}

## Sources and licences

{sources}

Of {read:,} rows read, {left_out:,} were left out of the version{reasons}.{condition}

## Columns

{columns}

`vocabulary.parquet` gives the `name` at each `position` of the {size:,} bits. Where a photo had to become a JPEG, its
own file is in `originals/`.

## Rights and limits

The texts and photos belong to their authors and sites, and this card grants no licence. Those above are as the sources
state them, and may not cover the photos: check each source's terms before you share them. Photos keep their metadata,
which may say where they were taken. A later takedown does not reach this copy.

Ingredient names were read by rules and fuzzy matching, and some are wrong. Do not rely on them for allergies.
"""
USAGE = {
    PARQUET: """```python
from datasets import load_dataset

recipes = load_dataset("PATH/TO/THIS/FOLDER")
```""",
    WEBDATASET: """```sh
python -m open_clip_train.main --model ViT-B-32 --train-data 'PATH/TO/THIS/FOLDER/{shards}'
```

A sample's `jpg` is its photo, `txt` its title, and `json` the columns below, with bytes in Base64.{vector}""",
}


def headline(contents: Contents) -> str:
    dataset = contents.dataset
    is_generated = any(source == GENERATED_SOURCE for source, _ in contents.licences)
    return (
        f"{len(contents.places):,} recipes, each with a photo. This is {'' if contents.where is None else 'part of '}"
        f"version `{dataset.key}`, made by dishlens {dataset.manifest['libraries']['dishlens']} on "
        f"{dataset.created[:10]}.{' **It holds generated recipes.**' if is_generated else ''}"
    )


def data_card(contents: Contents, form: Format, shards: Mapping[str, int]) -> str:
    """`shards` counts each split's files."""
    summary, first = contents.dataset.summary, next(iter(shards))
    reasons = ", ".join(f"{count:,} `{reason}`" for reason, count in summary["rejected"].items())
    splits = ((name, f"{len(rows):,}", f"{shards[name]:,}") for name, rows in contents.splits.items())
    sources = (
        (markdown.escape(source), f"{count:,}", markdown.escape(licence or "not stated"))
        for (source, licence), count in sorted(contents.licences.items(), key=lambda item: (item[0][0], -item[1]))
    )
    columns = ((f"`{field.name}`", field.metadata[b"description"].decode()) for field in contents.schema)
    kept = f" Of its {summary['rows']:,} recipes, these fit the condition: {markdown.escape(contents.where or '')}"
    return CARD.format(
        title=TITLE,
        files="\n".join(f"  - split: {name}\n    path: {SHARDS}/{name}-*.{form.ending}" for name in shards),
        headline=headline(contents),
        usage=USAGE[form].format(
            shards=f"{SHARDS}/{first}-{{00000..{shards[first] - 1:05d}}}.{form.ending}",
            vector=f" Its `npy` is `{VECTOR}`." if contents.vectors else "",
        ),
        splits=markdown.table(["Split", "Recipes", "Files"], splits),
        sources=markdown.table(["Source", "Recipes", "Licence"], sources),
        read=summary["read"],
        left_out=summary["read"] - summary["rows"],
        reasons=reasons and f": {reasons}",
        condition="" if contents.where is None else kept,
        columns=markdown.table(["Column", "Meaning"], columns),
        size=summary["vocabulary_size"],
    )
