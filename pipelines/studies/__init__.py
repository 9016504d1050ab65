"""The captioning paper's five studies.

Each is a module with two functions. `measure` gives plain results, from parts that are stored as they finish, so a
killed study resumes. `write_up` turns those results, and nothing else, into what the report shows.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from pipelines.errors import UsageError
from pipelines.reporting.pages import render
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.files import digest_of, write_json
from pipelines.store.kinds import StudyResult
from pipelines.store.workspace import Workspace

PAGE = "report.html"
RESULTS = "results.json"

_FOOD101 = "a Food-101 folder, which holds meta/ and images/"
_FLICKR = "a Flickr8k or Flickr30k folder, which holds the photos and their caption file"


@dataclass(frozen=True)
class Study:
    question: str
    published: str
    needs: str | None = None  # The one folder that it must be given
    takes_more: bool = False


STUDIES = {
    "transfer": Study("Does an ImageNet start help to classify food?", "Transfer wins.", _FOOD101),
    "snapshots": Study(
        "Does a better food classifier write better titles?",
        "The first steps of fine-tuning help (p < .01), then quality levels off.",
        _FOOD101,
    ),
    "backbones": Study(
        "Does a stronger backbone write better titles?", "VGG classifies better than AlexNet, yet captions no better."
    ),
    "captions-vs-images": Study(
        "Which is worth more: more captions, or more photos?",
        "More captions is slightly better, and more varied.",
        _FLICKR,
    ),
    "vocabulary": Study(
        "How large is each source's vocabulary?", "Recipe titles have the smallest vocabulary.", takes_more=True
    ),
}


def run_study(workspace: Workspace, name: str, folders: Sequence[Path] = ()) -> StudyResult:
    """A folder with the study's report and results. Only the parts that no earlier run has finished are computed."""
    name = name.strip().lower()
    study = _checked(name, folders)
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    results = module.measure(workspace, *folders)

    def write(folder: Path) -> dict[str, Any]:
        page = module.write_up(results)
        comparisons = [asdict(comparison) for comparison in page.comparisons]
        write_json(folder / RESULTS, {"study": name, "finding": page.finding, **results, "comparisons": comparisons})
        html = render("study.html", name=name, study=study, page=page, generated=results.get("generated", False))
        (folder / PAGE).write_text(html, encoding="utf-8")
        return {"name": name, "finding": page.finding}

    spec = Spec(StudyResult, 1, {"study": name, "results": digest_of(results)}, seed=workspace.settings.seed)
    return artifacts.ensure(workspace, spec, write)


def _checked(name: str, folders: Sequence[Path]) -> Study:
    if name not in STUDIES:
        raise UsageError(f"There is no study `{name}`. Choose from {', '.join(STUDIES)}.")
    study = STUDIES[name]
    if study.needs and len(folders) != 1:
        raise UsageError(f"`{name}` needs {study.needs}. Name one: `dishlens experiment {name} FOLDER`.")
    if folders and not (study.needs or study.takes_more):
        raise UsageError(f"`{name}` runs on the workspace's dataset, and takes no folder. Leave {folders[0]} out.")
    return study
