"""The review queue: for each doubtful entry, the question whose answer is likeliest to change something."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ingredient_normalization.curation.review import Answer, Doubt, Proposal, VocabularyEntry
from ingredient_normalization.facts.compounds import Compound
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.cleaning import is_chinese

# Bounds that keep the cost flat as a corpus grows. As the curator works, rarer entries move up.
MAX_DOUBTS = 3000
MAX_TARGETS = 3000
MIN_SIMILARITY = 88
LIKELY = 0.5  # Likely names are not grouped with unlikely ones, so that one key answers a group.
GROUP_SIZE = 5  # As many names as fit on a screen with the answers


class Chance:
    """How often each kind of question leads to a change. Rough shares, from model-labelled proposals on Yummly."""

    UNKNOWN_WORD = 0.9  # "pompeian olive oil": saying what it is a kind of makes its facts known.
    UNKNOWN_MIXTURE = 0.6  # "zorvik garlic oil"
    FILLER = 0.8  # "carrot chunk"
    SLIP = 0.5  # "tumeric"
    UNPLACED = 0.5  # It ends in a food that has no facts either.
    SPELT_ALIKE = 0.4
    UNKNOWN_ENDING = 0.2  # "cheddar shaving", but "milk thistle"
    PART = 0.15  # "cod fillet", but "lemon peel"
    MODIFIER = 0.02  # "red apple" is known to be a kind of apple, so only a merge would change anything.


class Suggestion(NamedTuple):
    into: str
    answer: Answer
    reason: str
    chance: float


def propose(entries: Sequence[VocabularyEntry], vocabulary: Vocabulary) -> list[Proposal]:
    """`entries` come commonest first. The proposals come by their chances of a change times their recipes."""
    by_name = {entry.name: entry for entry in entries}
    targets = [entry.name for entry in entries[:MAX_TARGETS]]
    refused = vocabulary.overrides.kept_apart()
    groups: dict[tuple[str, Answer, bool, bool], list[Doubt]] = defaultdict(list)
    doubted: set[str] = set()
    proposed: set[str] = set()
    for entry in [entry for entry in entries if _is_doubtful(entry, vocabulary)][:MAX_DOUBTS]:
        for found in sorted(_suggestions(entry, vocabulary, targets), key=lambda found: -found.chance):
            into = vocabulary.resolve(found.into).name
            # An entry is never on both sides, so answering any proposal leaves the others as they are.
            if into in ("", entry.name) or into in doubted or entry.name in proposed:
                continue
            if frozenset((entry.name, into)) in refused or entry.name in vocabulary.facts.lineage(into):
                continue
            rival = by_name.get(into)
            if found.answer == "parent" or (rival and (rival.listed or rival.recipes >= entry.recipes)):
                doubt = Doubt(entry.name, entry.recipes, found.reason, entry.examples, found.chance)
                groups[into, found.answer, is_chinese(entry.name), found.chance >= LIKELY].append(doubt)
                doubted.add(entry.name)
                proposed.add(into)
                break
    queue = []
    for (into, answer, *_), doubts in groups.items():
        food = by_name.get(into) or VocabularyEntry(into, 0, [], [], listed=True)
        doubts.sort(key=lambda doubt: -doubt.chance * doubt.recipes)
        parts = (doubts[start : start + GROUP_SIZE] for start in range(0, len(doubts), GROUP_SIZE))
        queue += [Proposal(into, food.recipes, food.examples, part, answer) for part in parts]
    return sorted(queue, key=lambda proposal: (-proposal.worth, proposal.into))


def _is_doubtful(entry: VocabularyEntry, vocabulary: Vocabulary) -> bool:
    """A listed food is no other's alias, but its facts may be missing."""
    if vocabulary.overrides.fact_of(entry.name, "parent") or vocabulary.facts.tree.get(entry.name):
        return False
    return not entry.listed or not vocabulary.facts.of(entry.name).known


def _suggestions(entry: VocabularyEntry, vocabulary: Vocabulary, targets: list[str]) -> Iterator[Suggestion]:
    name, matcher = entry.name, vocabulary.matcher
    if compound := vocabulary.facts.compound(name):
        yield from _by_words(entry, compound, vocabulary)
    else:
        yield from _by_ends(entry, vocabulary)
    if entry.listed:
        return
    for guess in matcher.guesses(name):
        reason = f"{guess.how}?" + (f" But {guess.doubt}." if guess.doubt else "")
        yield Suggestion(guess.name, "merge", reason, Chance.SLIP)
    if is_chinese(name) or matcher.is_suspect(name):  # "mexican cheese" is no slip for "american cheese".
        for other, score, _ in process.extract(name, targets, scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY, limit=3):
            yield Suggestion(other, "merge", f"spelt alike ({score:.0f}%)", Chance.SPELT_ALIKE)


def _by_words(entry: VocabularyEntry, compound: Compound, vocabulary: Vocabulary) -> Iterator[Suggestion]:
    """The facts take it for a kind of its head. Is an unknown word only a brand or a variety; or a known one idle?"""
    gap = "" if is_chinese(entry.name) else " "
    extra = [part for part in compound.parts if part.text != compound.head]
    roles = {part.role for part in extra}
    if not compound.whole:
        reason = f'"{gap.join(part.text for part in extra if not part.is_known)}" is unknown'
        chance = Chance.UNKNOWN_MIXTURE if compound.others else Chance.UNKNOWN_WORD
        is_telling = vocabulary.facts.of(compound.head).known
        yield Suggestion(compound.head, "parent", reason, chance if is_telling else Chance.MODIFIER)
    elif not entry.listed and not compound.others:
        chance = Chance.MODIFIER if "modifier" in roles else Chance.PART if "part" in roles else Chance.FILLER
        yield Suggestion(compound.head, "merge", f'the same but for "{gap.join(p.text for p in extra)}"', chance)


def _by_ends(entry: VocabularyEntry, vocabulary: Vocabulary) -> Iterator[Suggestion]:
    """The longest listed food that a name without facts ends in, and the longest that it starts with."""
    lexicon = vocabulary.matcher.lexicon
    pieces, gap = (list(entry.name), "") if is_chinese(entry.name) else (entry.name.split(), " ")
    cuts = [(gap.join(pieces[:cut]), gap.join(pieces[cut:])) for cut in range(1, len(pieces))]

    def is_food(part: str) -> bool:
        return len(part) > 1 and part not in lexicon.sections and bool(lexicon.find(part))

    for start, end in [cut for cut in cuts if is_food(cut[1])][:1]:
        chance = Chance.PART if vocabulary.facts.of(end).known else Chance.UNPLACED  # "vegan ham" is no ham.
        yield Suggestion(end, "parent", f'the same but for "{start}"', chance)
    for start, end in [cut for cut in cuts if is_food(cut[0])][-1:]:
        if not entry.listed and "free" not in pieces:
            yield Suggestion(start, "merge", f'the same but for "{end}"', Chance.UNKNOWN_ENDING)
