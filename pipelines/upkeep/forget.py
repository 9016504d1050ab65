"""Take a recipe or a source down for good."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import recorded_splits
from pipelines.errors import DishlensError
from pipelines.models.files import LAYOUT
from pipelines.models.promote import promote_best
from pipelines.models.promotions import loads
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import Artifact
from pipelines.store.files import read_json, write_json
from pipelines.store.kinds import BackboneVersion, DatasetVersion, TrainedModel, VocabularyVersion
from pipelines.store.takedowns import mark, read_takedowns, record_takedown
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory, purge
from pipelines.upkeep.inventory import RESULTS
from pipelines.upkeep.remainder import cut_dataset
from pipelines.upkeep.subjects import Subject, add_earlier_forms, find_recipes, find_source, spare_reused_photos
from pipelines.vocabulary.stage import build_vocabulary
from training.registry import TASKS

UNFINISHED = "unfinished-takedown.json"

Build = Callable[[Workspace], DatasetVersion]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TakedownResult:
    """`copies` are other recipes that the dataset grouped with these. `tainted` have learned from any takedown."""

    recipes: int
    photos: int
    shared_photos: int
    copies: list[str]
    deleted: list[Artifact]
    tainted: list[BackboneVersion | TrainedModel]


def forget(workspace: Workspace, wanted: str, build: Build, *, is_source: bool = False) -> TakedownResult:
    """It waits for the running jobs, and first finishes any takedown that was cut off. `build` is the flow's."""
    journal = workspace.root / UNFINISHED
    with workspace.exclusive():
        cut_off = None
        if journal.exists():
            log.info("Finishing a takedown that was cut off")
            spare_reused_photos(workspace, earlier := Subject(**read_json(journal)["subject"]))
            cut_off = _carry_out(workspace, earlier, build)
        subject = find_source(workspace, wanted) if is_source else find_recipes(workspace, wanted.strip())
        if not subject.keys:
            return cut_off or TakedownResult(0, 0, 0, [], [], inventory.tainted(workspace))
        subject.marks += [mark("learner", each.key) for each in _trained_on(workspace, subject)]
        add_earlier_forms(workspace, subject)
        write_json(journal, {"subject": vars(subject)})
        return _carry_out(workspace, subject, build)


def _carry_out(workspace: Workspace, subject: Subject, build: Build) -> TakedownResult:
    """In this order, the current dataset is whole at every moment."""
    record_takedown(workspace, subject.marks)
    purge.purge_raw(workspace, subject)
    purge.purge_leftovers(workspace)
    copies = []
    if (dataset := DatasetVersion.current(workspace)) and subject.is_in(dataset):
        copies = _copies(dataset, subject)
        cut_dataset(workspace, dataset, subject).make_current(workspace)
    deleted = _delete_versions(workspace, subject)
    purge.purge_photos(workspace, subject)
    deleted += _delete_quoting_models(workspace, subject)
    _fill_vacancies(workspace)
    _rebuild(workspace, build)
    _delete_versions(workspace, subject)
    purge.purge_texts(workspace)
    (workspace.root / UNFINISHED).unlink()
    tainted = inventory.tainted(workspace)
    return TakedownResult(len(subject.ids), len(subject.photos), subject.shared_photos, copies, deleted, tainted)


def _trained_on(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """The backbones and models that have learned from the subject, or may have, as their dataset is gone."""
    splits = recorded_splits(workspace)
    if not any(splits.get(each) in ("train", "val") for each in subject.ids):
        return []
    innocent = {each.key for each in DatasetVersion.history(workspace) if not subject.is_in(each)}
    found: dict[str, Artifact] = {}
    trained: list[Artifact] = [*BackboneVersion.history(workspace), *TrainedModel.history(workspace)]
    for each in trained:
        start = each.summary["started_from"] if isinstance(each, TrainedModel) else None
        inherited = start and (start in found or not TrainedModel.find(workspace, start))
        if inherited or ("dataset" in each.inputs and each.inputs["dataset"] not in innocent):
            found[each.key] = each
    return list(found.values())


def _copies(dataset: DatasetVersion, subject: Subject) -> list[str]:
    (column, values), rows = subject.selection, list(RecipeTable(dataset).rows("id", "source", "group"))
    groups = {row["group"] for row in rows if row[column] in values}
    return [row["id"] for row in rows if row["group"] in groups and row[column] not in values]


def _delete_versions(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """The datasets that hold the subject, with their results, and the vocabularies that may quote it."""
    with raw.snapshot(workspace) as snapshot:
        raw_now = snapshot.versions()
    current, versions = DatasetVersion.current(workspace), inventory.dataset_versions(workspace)

    def is_over(version: DatasetVersion) -> bool:
        """What a takedown left has served its time once a build has replaced it, and is of no use when empty."""
        return "takedown" in version.inputs and (version != current or not version.summary["rows"])

    doomed = [version for version in versions if subject.is_in(version) or is_over(version)]
    spared = {version.inputs["vocabulary"] for version in versions if version not in doomed}
    vocabularies = [
        each
        for each in VocabularyVersion.history(workspace)
        if each.key not in spared and any(each.inputs["raw"].get(n) not in (None, raw_now.get(n)) for n in subject.keys)
    ]
    deleted: list[Artifact] = [*doomed, *vocabularies]
    deleted[:0] = inventory.descendants([each.key for each in deleted], inventory.stored(workspace, *RESULTS))
    for each in deleted:
        if isinstance(each, DatasetVersion):
            for path in workspace.root.glob(f"verdicts/{each.key}.*"):
                path.unlink()
        artifacts.withdraw(workspace, each)
    return deleted


def _delete_quoting_models(workspace: Workspace, subject: Subject) -> list[TrainedModel]:
    """Those that keep their training titles word for word."""
    takedowns, titles = read_takedowns(workspace), set(subject.titles)
    models = TrainedModel.history(workspace)
    doomed = [m for m in models if takedowns.taint(m) and not titles.isdisjoint(_kept_titles(m))]
    for model in doomed:
        for result in inventory.descendants([model.key], inventory.stored(workspace, *RESULTS)):
            artifacts.withdraw(workspace, result)
        artifacts.withdraw(workspace, model)
    return doomed


def _fill_vacancies(workspace: Workspace) -> None:
    """Promote from the latest dataset that has a model left, and if possible one that never learned the subject."""
    takedowns, models = read_takedowns(workspace), list(filter(loads, TrainedModel.history(workspace)))
    for task in (task for task in TASKS if not TrainedModel.current(workspace, task)):
        left = [model for model in models if model.summary["task"] == task]
        if left := [model for model in left if not takedowns.taint(model)] or left:
            promote_best(workspace, [m.key for m in left if m.inputs["dataset"] == left[-1].inputs["dataset"]])


def _kept_titles(model: TrainedModel) -> list[str]:
    return list(read_json(model.path / LAYOUT)["layout"].get("titles", ()))


def _rebuild(workspace: Workspace, build: Build) -> None:
    """A normal build also rids the vocabulary of the subject's names. Its failure does not stop the takedown."""
    with raw.snapshot(workspace) as snapshot:
        if not snapshot.count():
            return
    try:
        if DatasetVersion.current(workspace):
            build(workspace)
        else:
            build_vocabulary(workspace)
    except DishlensError as error:
        log.warning("The current dataset is the last good one, less what was taken down, as a build failed. %s", error)
