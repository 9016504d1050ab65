"""Put entries in order, and give them their bits and ids. A build and a curator's view must agree on this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.overrides import Overrides
from ingredient_normalization.curation.review import VocabularyEntry
from ingredient_normalization.vocabulary import curated_names
from ingredient_normalization.words.lexicon import Lexicon


def listed_names(lexicon: Lexicon, decisions: Iterable[Decision]) -> set[str]:
    """The names that a word list or a curator has made entries or placed. The other decisions settle no name."""
    settling = (d for d in decisions if d.action == "parent" or not (d.fact or d.action == "keep"))
    return {*lexicon.foods.values(), *curated_names(settling)}


def numbered(
    entries: Iterable[VocabularyEntry], max_size: int, ids: Mapping[str, int], overrides: Overrides
) -> tuple[list[VocabularyEntry], dict[str, int]]:
    """The entries, commonest first and of those as common the listed first; and the ids that were not in `ids`."""
    ranked = sorted(entries, key=lambda entry: (-entry.recipes, not entry.listed, len(entry.name), entry.name))
    # Earlier releases gave an entry a new id when it was merged into its own alias. It keeps that one.
    renumbered = overrides.named_by_merge & ids.keys()
    names = [entry.name if entry.name in renumbered else overrides.first_name(entry.name) for entry in ranked]
    unnumbered = (name for name in names[:max_size] if name not in ids)
    new_ids = {name: number for number, name in enumerate(unnumbered, start=max(ids.values(), default=-1) + 1)}
    all_ids = {**ids, **new_ids}
    return [
        replace(entry, id=all_ids.get(name), position=rank if rank < max_size else None)
        for rank, (entry, name) in enumerate(zip(ranked, names, strict=True))
    ], new_ids


def coverage(lines: Iterable[tuple[Sequence[str], int]], entry_of: Callable[[str], str], bits: Iterable[str]) -> float:
    """The share of lines that give a name, and whose names all have a bit or are ignored.

    `lines` counts them, headings aside, by their names as written.
    """
    settled = {*bits, ""}
    covered = total = 0
    for names, count in lines:
        total += count
        covered += count if names and settled.issuperset(map(entry_of, names)) else 0
    return covered / max(1, total)
