"""Build a vocabulary from recipes, word lists and decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ingredient_normalization.counting import NameCounts, pick_examples
from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.review import Alias, Review, VocabularyEntry
from ingredient_normalization.curation.wordings import CuratedParser
from ingredient_normalization.matching.matcher import NameMatch, learn
from ingredient_normalization.numbering import coverage, listed_names, numbered
from ingredient_normalization.proposals import propose
from ingredient_normalization.vocabulary import Vocabulary, curated_names
from ingredient_normalization.words.lexicon import Lexicon


@dataclass(frozen=True)
class BuildResult:
    """`new_ids` are those given out by this build, by the name to keep them under."""

    vocabulary: Vocabulary
    review: Review
    new_ids: dict[str, int]
    raw_names: int
    coverage: float
    counts: NameCounts


def build(
    recipes: Iterable[Iterable[str]],
    lexicon: Lexicon,
    max_size: int,
    decisions: Sequence[Decision] = (),
    ids: Mapping[str, int] | None = None,
    joined: bool = False,
) -> BuildResult:
    """`recipes` are lists of ingredient lines, in any order. `ids` are all that earlier builds gave out."""
    ids = ids or {}
    counts = NameCounts(recipes, CuratedParser(lexicon, curated_names(decisions)))
    written = counts.recipes_by()
    matcher = learn(lexicon, written, established=ids, vouched=_vouched(decisions, lexicon) & ids.keys())
    vocabulary = Vocabulary(matcher, decisions, joined=joined)
    overrides = vocabulary.overrides
    matches = {name: vocabulary.resolve(name) for name in written}
    entries = _entries(counts, written, matches, listed_names(lexicon, decisions))
    entries, new_ids = numbered(entries, max_size, ids, overrides)
    bits = [entry.name for entry in entries[:max_size]]
    review = Review(entries, propose(entries, vocabulary))
    covered = coverage(counts.lines.items(), lambda name: matches[name].name, bits)
    return BuildResult(vocabulary.with_bits(bits), review, new_ids, len(written), covered, counts)


def _vouched(decisions: Sequence[Decision], lexicon: Lexicon) -> set[str]:
    """The names that a curator took for entries, by renaming them or merging others into them.

    If newer word lists made one of them an alias, its decision would pass to another food.
    """
    renamed = {d.name for d in decisions if d.action == "rename"}
    merges = (d for d in decisions if d.action == "merge")
    targets = {d.other for d in merges if lexicon.find(d.other) != (lexicon.find(d.name) or d.name)}
    return (renamed | targets) - curated_names(d for d in decisions if d.action in ("split", "keep"))


def _entries(
    counts: NameCounts, written: Mapping[str, int], matches: Mapping[str, NameMatch], listed: Collection[str]
) -> list[VocabularyEntry]:
    members = defaultdict(list)
    for name in sorted(written, key=lambda name: (-written[name], name)):
        members[matches[name].name].append(name)
    return [
        VocabularyEntry(
            name=entry,
            recipes=count,
            aliases=[Alias(name, written[name], matches[name].how) for name in members[entry] if name != entry],
            examples=pick_examples(line for name in members[entry] for line in counts.examples[name]),
            listed=entry in listed,
        )
        for entry, count in counts.recipes_by(lambda name: matches[name].name).items()
        if entry
    ]
