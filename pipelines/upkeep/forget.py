"""Take a recipe or a source down for good."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import recorded_splits
from pipelines.errors import DishlensError
from pipelines.models.files import LAYOUT
from pipelines.models.indexes import index_promoted
from pipelines.models.promote import promote_best
from pipelines.models.promotions import loads
from pipelines.models.train import train_model
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import Artifact
from pipelines.store.files import read_json, write_json
from pipelines.store.kinds import BackboneVersion, DatasetVersion, TrainedModel, VocabularyVersion
from pipelines.store.takedowns import Takedowns, mark, read_takedowns, record_takedown
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory, purge
from pipelines.upkeep.inventory import RESULTS
from pipelines.upkeep.remainder import cut_dataset
from pipelines.upkeep.subjects import Subject, add_earlier_forms, find_recipes, find_source, spare_reused_photos
from pipelines.vocabulary.stage import build_vocabulary
from training.registry import TASKS

UNFINISHED = "unfinished-takedown.json"
SERVING = "serving-before-takedown.json"

Build = Callable[[Workspace], DatasetVersion]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TakedownResult:
    """`copies` are other recipes that the dataset grouped with these. `tainted` have learned from any takedown."""

    subject: Subject
    copies: list[str]
    deleted: list[Artifact]
    tainted: list[BackboneVersion | TrainedModel]


def preview(workspace: Workspace, wanted: str, *, is_source: bool = False) -> TakedownResult:
    """What `forget` would do now. Nothing is changed."""
    with workspace.in_use():
        subject = _find(workspace, wanted, is_source)
        if not subject.keys and (journal := workspace.root / UNFINISHED).exists():
            subject = Subject(**read_json(journal)["subject"])
        takedowns = Takedowns(read_takedowns(workspace).marks | set(subject.marks))
        deleted = list(dict.fromkeys([*_versions(workspace, subject), *_quoting_models(workspace, subject, takedowns)]))
        tainted = [each for each in inventory.tainted(workspace, takedowns) if each not in deleted]
        return TakedownResult(subject, _copies(workspace, subject), deleted if subject.keys else [], tainted)


def forget(workspace: Workspace, wanted: str, build: Build, *, is_source: bool = False) -> TakedownResult:
    """It waits for the running jobs, and first finishes any takedown that was cut off. `build` is the flow's."""
    journal = workspace.root / UNFINISHED
    with workspace.exclusive():
        result = TakedownResult(Subject(), [], [], inventory.tainted(workspace))
        if journal.exists():
            log.info("Finishing a takedown that was cut off")
            spare_reused_photos(workspace, earlier := Subject(**read_json(journal)["subject"]))
            result = _carry_out(workspace, earlier, build)
        if (subject := _find(workspace, wanted, is_source)).keys:
            _note_serving(workspace)
            write_json(journal, {"subject": vars(subject)})
            result = _carry_out(workspace, subject, build)
    _keep_serving(workspace)
    return result


def _find(workspace: Workspace, wanted: str, is_source: bool) -> Subject:
    subject = find_source(workspace, wanted) if is_source else find_recipes(workspace, wanted.strip())
    if subject.keys:
        subject.marks += [mark("learner", each.key) for each in _trained_on(workspace, subject)]
        add_earlier_forms(workspace, subject)
    return subject


def _carry_out(workspace: Workspace, subject: Subject, build: Build) -> TakedownResult:
    """In this order, the current dataset is whole at every moment."""
    record_takedown(workspace, subject.marks)
    purge.purge_raw(workspace, subject)
    purge.purge_leftovers(workspace)
    copies = _copies(workspace, subject)
    if (dataset := DatasetVersion.current(workspace)) and subject.is_in(dataset):
        cut_dataset(workspace, dataset, subject).make_current(workspace)
    deleted = _delete(workspace, _versions(workspace, subject))
    purge.purge_photos(workspace, subject)
    deleted += _delete(workspace, _quoting_models(workspace, subject, read_takedowns(workspace)))
    _fill_vacancies(workspace)
    _rebuild(workspace, build)
    _delete(workspace, _versions(workspace, subject))
    purge.purge_texts(workspace)
    (workspace.root / UNFINISHED).unlink()
    return TakedownResult(subject, copies, deleted, inventory.tainted(workspace))


def _note_serving(workspace: Workspace) -> None:
    """The note of a takedown that was cut off still holds."""
    if not (path := workspace.root / SERVING).exists():
        models = filter(None, (TrainedModel.current(workspace, task) for task in TASKS))
        write_json(path, {"models": {model.key: model.summary["name"] for model in models}})


def _keep_serving(workspace: Workspace) -> None:
    """Train anew the models in use that had to go, and index the new dataset, so that no request waits for that."""
    served = read_json(note)["models"] if (note := workspace.root / SERVING).exists() else {}
    lost = [name for key, name in served.items() if not TrainedModel.find(workspace, key)]
    try:
        with workspace.in_use():
            if dataset := DatasetVersion.current(workspace):
                for name in lost:
                    log.info("Training %s again, as it kept the title", name)
                    promote_best(workspace, [train_model(workspace, dataset.key, name).key])
                index_promoted(workspace)
    except DishlensError as error:
        log.warning("The takedown is done, but the models could not follow it. %s", error)
    note.unlink(missing_ok=True)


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


def _copies(workspace: Workspace, subject: Subject) -> list[str]:
    (column, values), dataset = subject.selection, DatasetVersion.current(workspace)
    rows = list(RecipeTable(dataset).rows("id", "source", "group")) if dataset else []
    groups = {row["group"] for row in rows if row[column] in values}
    return [row["id"] for row in rows if row["group"] in groups and row[column] not in values]


def _versions(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """The datasets that hold the subject, with their results, and the vocabularies that may quote it."""
    with raw.snapshot(workspace) as snapshot:
        purged = (each for each in snapshot.sources if not any(map(each.get, subject.keys.get(each.name, ()))))
        raw_now = raw.RawSnapshot(list(purged)).versions()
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
    return _with_results(workspace, [*doomed, *vocabularies])


def _quoting_models(workspace: Workspace, subject: Subject, takedowns: Takedowns) -> list[Artifact]:
    """Those that keep their training titles word for word."""
    titles, models = set(subject.titles), TrainedModel.history(workspace)
    return _with_results(workspace, [m for m in models if takedowns.taint(m) and titles & set(_kept_titles(m))])


def _with_results(workspace: Workspace, outputs: list[Artifact]) -> list[Artifact]:
    return [*inventory.descendants([each.key for each in outputs], inventory.stored(workspace, *RESULTS)), *outputs]


def _delete(workspace: Workspace, outputs: list[Artifact]) -> list[Artifact]:
    for each in outputs:
        if isinstance(each, DatasetVersion):
            for path in workspace.root.glob(f"verdicts/{each.key}.*"):
                path.unlink()
        artifacts.withdraw(workspace, each)
    return outputs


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
