"""The review queue: for each unlisted entry, the likeliest merge that the matcher did not dare."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz, process

from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.curation.review import Doubt, Proposal, VocabularyEntry
from ingredient_normalization.matching.matcher import Matcher
from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.lexicon import Lexicon

# Bounds that keep the cost flat as a corpus grows. As the curator works, rarer entries move up.
MAX_DOUBTS = 3000
MAX_TARGETS = 3000
MIN_SIMILARITY = 88


def propose(entries: Sequence[VocabularyEntry], matcher: Matcher, overrides: Overrides) -> list[Proposal]:
    """`entries` come commonest first."""
    by_name = {entry.name: entry for entry in entries}
    targets = [entry.name for entry in entries[:MAX_TARGETS]]
    refused = overrides.kept_apart()
    doubts: dict[str, list[Doubt]] = defaultdict(list)
    doubted: set[str] = set()
    for entry in [entry for entry in entries if not entry.listed][:MAX_DOUBTS]:
        for name, reason in _suggestions(entry.name, matcher, targets):
            into = by_name.get(overrides.resolve(name).name)
            # An entry is never on both sides, so accepting any proposal leaves the others as they are.
            if not into or into is entry or into.name in doubted or entry.name in doubts:
                continue
            if (into.listed or into.recipes >= entry.recipes) and frozenset((entry.name, into.name)) not in refused:
                doubts[into.name].append(Doubt(entry.name, entry.recipes, reason, entry.examples))
                doubted.add(entry.name)
                break
    queue = [Proposal(into, by_name[into].recipes, by_name[into].examples, found) for into, found in doubts.items()]
    return sorted(queue, key=lambda proposal: (-proposal.recipes, proposal.into))


def _suggestions(name: str, matcher: Matcher, targets: list[str]) -> Iterator[tuple[str, str]]:
    for guess in matcher.guesses(name):
        yield guess.name, f"{guess.how}?" + (f" But {guess.doubt}." if guess.doubt else "")
    if is_chinese(name) or matcher.is_suspect(name):  # "mexican cheese" is no slip for "american cheese".
        for other, score, _ in process.extract(name, targets, scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY, limit=3):
            yield other, f"spelt alike ({score:.0f}%)"
    yield from _broader_food(name, matcher.lexicon)


def _broader_food(name: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """The listed food that `name` is a kind of. Another food in front, as in "corn salsa", makes a new product."""
    pieces, gap = (list(name), "") if is_chinese(name) else (name.split(), " ")
    for start in range(1, len(pieces)):
        extra, ending = gap.join(pieces[:start]), gap.join(pieces[start:])
        if len(ending) > 1 and lexicon.find(ending):
            if ending not in lexicon.sections and not any(map(lexicon.find, [extra, *extra.split()])):
                yield ending, f'the same but for "{extra}"'
            return
