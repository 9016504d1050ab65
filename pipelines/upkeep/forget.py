"""Take a recipe or a source down for good."""

import logging
from dataclasses import dataclass

import pyarrow.compute as pc

from pipelines.dataset.build import build
from pipelines.dataset.splits import recorded_splits
from pipelines.errors import DishlensError
from pipelines.models.files import LAYOUT
from pipelines.models.promote import promote_best
from pipelines.models.promotions import loads
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import Artifact
from pipelines.store.files import read_json, write_json
from pipelines.store.tables import read_table
from pipelines.store.takedowns import mark, read_takedowns, record_takedown
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory, purge
from pipelines.upkeep.inventory import RESULTS, VERSIONS, kind_of
from pipelines.upkeep.remainder import cut_dataset
from pipelines.upkeep.subjects import Subject, add_earlier_forms, find_recipes, find_source, spare_reused_photos
from pipelines.vocabulary.stage import build_vocabulary
from training.registry import TASKS

UNFINISHED = "unfinished-takedown.json"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """`copies` are other recipes that the dataset grouped with these. `learners` have learned from any takedown."""

    recipes: int
    photos: int
    shared_photos: int
    copies: list[str]
    deleted: list[Artifact]
    learners: list[Artifact]


def forget(workspace: Workspace, wanted: str, *, is_source: bool = False) -> Outcome:
    """It waits for the running jobs, and first finishes any takedown that was cut off."""
    journal = workspace.root / UNFINISHED
    with workspace.alone():
        cut_off = None
        if journal.exists():
            log.info("Finishing a takedown that was cut off")
            spare_reused_photos(workspace, earlier := Subject(**read_json(journal)["subject"]))
            cut_off = _carry_out(workspace, earlier)
        subject = find_source(workspace, wanted) if is_source else find_recipes(workspace, wanted.strip())
        if not subject.keys:
            return cut_off or Outcome(0, 0, 0, [], [], inventory.learners(workspace))
        subject.marks += [mark("learner", each.key) for each in _trained_on(workspace, subject)]
        add_earlier_forms(workspace, subject)
        write_json(journal, {"subject": vars(subject)})
        return _carry_out(workspace, subject)


def _carry_out(workspace: Workspace, subject: Subject) -> Outcome:
    """In this order, the current dataset is whole at every moment."""
    record_takedown(workspace, subject.marks)
    purge.purge_raw(workspace, subject)
    purge.purge_leftovers(workspace)
    copies = []
    if (dataset := artifacts.current(workspace, "dataset")) and subject.is_in(dataset):
        copies = _copies(dataset, subject)
        artifacts.make_current(workspace, "dataset", cut_dataset(workspace, dataset, subject))
    deleted = _delete_versions(workspace, subject)
    purge.purge_photos(workspace, subject)
    deleted += _delete_quoting_models(workspace, subject)
    _fill_vacancies(workspace)
    _rebuild(workspace)
    _delete_versions(workspace, subject)
    purge.purge_texts(workspace)
    (workspace.root / UNFINISHED).unlink()
    learners = inventory.learners(workspace)
    return Outcome(len(subject.ids), len(subject.photos), subject.shared_photos, copies, deleted, learners)


def _trained_on(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """The backbones and models that have learned from the subject, or may have, as their dataset is gone."""
    splits = recorded_splits(workspace)
    if not any(splits.get(each) in ("train", "val") for each in subject.ids):
        return []
    innocent = {each.key for each in inventory.stored(workspace, "datasets") if not subject.is_in(each)}
    found: dict[str, Artifact] = {}
    for each in inventory.stored(workspace, "backbones", "models"):
        start = each.summary.get("started_from")
        inherited = start and (start in found or not artifacts.find(workspace, "models", start))
        if inherited or ("dataset" in each.inputs and each.inputs["dataset"] not in innocent):
            found[each.key] = each
    return list(found.values())


def _copies(dataset: Artifact, subject: Subject) -> list[str]:
    table = read_table(dataset.path / "recipes.parquet", ["id", "source", "group"])
    going = subject.rows_in(table)
    grouped = pc.is_in(table["group"], table["group"].filter(going))
    return list(table["id"].filter(pc.and_not(grouped, going)).to_pylist())


def _delete_versions(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """The datasets that hold the subject, with their results, and the vocabularies that may quote it."""
    with raw.snapshot(workspace) as snapshot:
        raw_now = snapshot.versions()
    current, versions = artifacts.current(workspace, "dataset"), inventory.stored(workspace, *VERSIONS)

    def is_over(version: Artifact) -> bool:
        """What a takedown left has served its time once a build has replaced it, and is of no use when empty."""
        return "takedown" in version.inputs and (version != current or not version.summary["rows"])

    doomed = [version for version in versions if subject.is_in(version) or is_over(version)]
    spared = {version.inputs["vocabulary"] for version in versions if version not in doomed}
    vocabularies = [
        each
        for each in inventory.stored(workspace, "vocabularies")
        if each.key not in spared and any(each.inputs["raw"].get(n) not in (None, raw_now.get(n)) for n in subject.keys)
    ]
    results = inventory.made_from((each.key for each in doomed), inventory.stored(workspace, *RESULTS))
    for each in [*results, *doomed, *vocabularies]:
        if kind_of(each) in VERSIONS:
            (workspace.root / "verdicts" / f"{each.key}.json").unlink(missing_ok=True)
        artifacts.withdraw(workspace, each)
    return [*results, *doomed, *vocabularies]


def _delete_quoting_models(workspace: Workspace, subject: Subject) -> list[Artifact]:
    """Those that keep their training titles word for word."""
    takedowns, titles = read_takedowns(workspace), set(subject.titles)
    models = inventory.stored(workspace, "models")
    doomed = [m for m in models if takedowns.taint(m) and not titles.isdisjoint(_kept_titles(m))]
    for model in doomed:
        for result in inventory.made_from([model.key], inventory.stored(workspace, *RESULTS)):
            artifacts.withdraw(workspace, result)
        artifacts.withdraw(workspace, model)
    return doomed


def _fill_vacancies(workspace: Workspace) -> None:
    """Promote from the latest dataset that has a model left, and if possible one that never learned the subject."""
    takedowns, models = read_takedowns(workspace), list(filter(loads, inventory.stored(workspace, "models")))
    for task in (task for task in TASKS if not artifacts.current(workspace, task)):
        left = [model for model in models if model.summary["task"] == task]
        if left := [model for model in left if not takedowns.taint(model)] or left:
            promote_best(workspace, [m.key for m in left if m.inputs["dataset"] == left[-1].inputs["dataset"]])


def _kept_titles(model: Artifact) -> list[str]:
    return list(read_json(model.path / LAYOUT)["layout"].get("titles", ()))


def _rebuild(workspace: Workspace) -> None:
    """A normal build also rids the vocabulary of the subject's names. Its failure does not stop the takedown."""
    with raw.snapshot(workspace) as snapshot:
        if not snapshot.count():
            return
    try:
        if artifacts.current(workspace, "dataset"):
            build(workspace)
        else:
            build_vocabulary(workspace)
    except DishlensError as error:
        log.warning("The current dataset is the last good one, less what was taken down, as a build failed. %s", error)
