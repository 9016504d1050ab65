"""Build the ingredient vocabulary from all raw recipes, the word lists and the curator's decisions."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from ingredient_normalization.building import BuildResult, build
from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.review import Review
from ingredient_normalization.facts.tree import shipped_texts
from ingredient_normalization.matching.matcher import Evidence, Matcher
from ingredient_normalization.numbering import numbered
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.lexicon import lexicon_of
from ingredient_normalization.words.word_lists import Texts, bundled_texts
from pipelines.ingest.upgrade import upgrade_sources
from pipelines.progress import track
from pipelines.store import artifacts, notices, raw
from pipelines.store.artifacts import Spec
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.kinds import DatasetVersion, VocabularySummary, VocabularyVersion
from pipelines.store.ledger import open_ledger
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import IdLedger, MentionTable, VocabularyTable
from pipelines.vocabulary.word_files import explaining_mistakes, read_decisions, read_word_lists

PREVIOUS_ROLE = "previous-vocabulary"
REVISION = 6
MATCHER_FILE = "matcher.json"
REVIEW_FILE = "review.json"
LINE_COUNTS_FILE = "line-counts.json"

log = logging.getLogger(__name__)


def build_vocabulary(workspace: Workspace) -> VocabularyVersion:
    """Bring the vocabulary up to date. Builds take turns, so the one left current saw the latest decisions."""
    upgrade_sources(workspace)
    with workspace.lock("vocabulary"), raw.snapshot(workspace) as snapshot:
        snapshot.require_recipes()
        word_lists, decisions = read_word_lists(workspace), read_decisions(workspace)
        artifact = artifacts.ensure(
            workspace,
            _spec(workspace, snapshot, word_lists, decisions),
            lambda folder: _write(folder, _build(workspace, snapshot, word_lists, decisions)),
        )
        # An undo leads back to an older folder, so creation times cannot tell which version came before.
        if (previous := VocabularyVersion.current(workspace)) and previous != artifact:
            previous.make_current(workspace, PREVIOUS_ROLE)
        artifact.make_current(workspace)
    notices.clear_work(workspace, "decisions_changed", "vocabulary")
    return artifact


def current_vocabulary(workspace: Workspace) -> Vocabulary:
    """The vocabulary as last built, under today's decisions. Before the first build, the word lists stand for it."""
    if artifact := VocabularyVersion.current(workspace):
        with explaining_mistakes(workspace):
            return load_vocabulary(artifact.path).with_decisions(read_decisions(workspace))
    log.info("No vocabulary is built yet, so names come from the word lists alone.")
    joined = workspace.settings.vocabulary.join_languages
    with explaining_mistakes(workspace):
        lexicon = lexicon_of(bundled_texts(), read_word_lists(workspace))
        return Vocabulary(Matcher(lexicon, Evidence()), read_decisions(workspace), joined=joined)


def load_vocabulary(folder: Path) -> Vocabulary:
    """It needs nothing outside `folder`, so a model's copy reads lines as it did when the model was trained."""
    return Vocabulary.from_json(read_json(folder / MATCHER_FILE))


def vocabulary_folder(workspace: Workspace, dataset: DatasetVersion) -> Path | None:
    """Where the vocabulary of a dataset lies. A bundle keeps it with the dataset; early bundles have none."""
    if (dataset.path / MATCHER_FILE).exists():
        return dataset.path
    artifact = VocabularyVersion.find(workspace, dataset.inputs["vocabulary"])
    return artifact.path if artifact else None


def load_review(folder: Path) -> Review:
    return Review.from_json(read_json(folder / REVIEW_FILE))


@contextmanager
def entry_ids(workspace: Workspace) -> Iterator[dict[str, int]]:
    """Every id that was ever given out, by name. Those that the caller adds go into the ledger."""
    with open_ledger(workspace, "vocabulary-ids", IdLedger.schema) as ledger:
        recorded = {row["name"]: row["id"] for row in ledger.read().to_pylist()}
        yield (ids := dict(recorded))
        ledger.append([{"id": number, "name": name} for name, number in ids.items() if name not in recorded])


def vocabulary_spec(workspace: Workspace, snapshot: raw.RawSnapshot) -> Spec[VocabularyVersion]:
    """What a build would rest on now."""
    return _spec(workspace, snapshot, read_word_lists(workspace), read_decisions(workspace))


def _spec(
    workspace: Workspace, snapshot: raw.RawSnapshot, word_lists: Texts, decisions: list[Decision]
) -> Spec[VocabularyVersion]:
    inputs = {
        "raw": snapshot.versions(),
        "bundled_word_lists": digest_of(bundled_texts()),
        "shipped_facts": digest_of(shipped_texts()),
        "own_word_lists": digest_of(word_lists),
        "decisions": digest_of([decision.statement for decision in decisions]),
    }
    return Spec(VocabularyVersion, REVISION, inputs, workspace.settings.vocabulary.model_dump())


def _build(
    workspace: Workspace, snapshot: raw.RawSnapshot, word_lists: Texts, decisions: list[Decision]
) -> BuildResult:
    recipes = (recipe.ingredient_lines for recipe in track(snapshot.recipes(), "Reading ingredients", snapshot.count()))
    size, joined = workspace.settings.vocabulary.max_size, workspace.settings.vocabulary.join_languages
    with entry_ids(workspace) as ids:
        established = dict(ids)
    with explaining_mistakes(workspace):
        built = build(recipes, lexicon_of(bundled_texts(), word_lists), size, decisions, established, joined)
    # Curators' pages give out ids too, so the ledger is not held while the recipes are read.
    with entry_ids(workspace) as ids:
        entries, new_ids = numbered(built.review.entries, size, ids, built.vocabulary.overrides)
        ids.update(new_ids)
    return replace(built, review=replace(built.review, entries=entries), new_ids=new_ids)


def _write(folder: Path, built: BuildResult) -> VocabularySummary:
    with_bits = built.review.entries[: built.vocabulary.size]
    rows = (
        {**vars(entry), **vars(built.vocabulary.facts.of(entry.name)), "aliases": [each.name for each in entry.aliases]}
        for entry in with_bits
    )
    VocabularyTable(folder).write(rows)
    places, examples = built.counts.recipes_of(), built.counts.examples
    mentions = ({"name": name, "recipes": places[name].tolist(), "examples": examples[name]} for name in sorted(places))
    MentionTable(folder).write(mentions)
    write_json(folder / MATCHER_FILE, built.vocabulary.as_json())
    write_json(folder / REVIEW_FILE, asdict(built.review))
    write_json(folder / LINE_COUNTS_FILE, {"lines": sorted(built.counts.lines.items())})
    return {
        "size": built.vocabulary.size,
        "raw_names": built.raw_names,
        "coverage": built.coverage,
        "to_review": len(built.review.queue),
    }
