"""Find entries by what a curator types."""

from dataclasses import dataclass

from rapidfuzz import fuzz, process

from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.curation.review import VocabularyEntry
from ingredient_normalization.facts.values import Facts
from ingredient_normalization.words.cleaning import clean_name
from ingredient_normalization.words.spelling import spelling_key
from pipelines.errors import DishlensError
from pipelines.vocabulary.curation.view import CurationView

MIN_SIMILARITY = 60
COMPLETIONS = 10


class UnknownName(DishlensError):
    def __init__(self, view: CurationView, name: str) -> None:
        guesses = " or ".join(f'"{guess}"' for guess in _similar_names(view, name))
        advice = f"Did you mean {guesses}?" if guesses else "`dishlens vocab list` shows the entries."
        super().__init__(f'No recipe or word list has the name "{name}". {advice}')


@dataclass(frozen=True)
class LookupResult:
    """What a name leads to, and the decisions that speak of it. An ignored name has no entry."""

    name: str
    entry: VocabularyEntry | None
    facts: Facts
    decisions: list[Decision]


def is_known(view: CurationView, name: str) -> bool:
    """Whether a recipe, a word list, the shipped facts or a decision has this name, in any spelling."""
    if name in view.version.entries or view.vocabulary.matcher.lexicon.find(name):
        return True
    key = spelling_key(name)
    is_written = key in view.version.spelling_keys or key in map(spelling_key, view.curated)
    return is_written or view.vocabulary.facts.tree.get(name) is not None


def read_as(view: CurationView, name: str) -> str | None:
    """The entry that `normalize` gives for a wording such as "chopped onions", if it is a single known one."""
    names = view.vocabulary.normalize(name)
    return names[0] if len(names) == 1 and is_known(view, names[0]) else None


def find(view: CurationView, typed: str) -> LookupResult:
    name = clean_name(typed)
    leads_to = view.entry_of(name) if is_known(view, name) else read_as(view, name)
    if leads_to is None:
        raise UnknownName(view, name or typed)
    entry = view.entries.get(leads_to, VocabularyEntry(leads_to, 0, [], [], listed=True)) if leads_to else None
    keys = set(map(spelling_key, [name, leads_to, *view.members.get(leads_to, [])]))
    decisions = [d for d in view.decisions if keys & set(map(spelling_key, d.names))]
    return LookupResult(name, entry, view.vocabulary.facts.of(leads_to) if entry else Facts(), decisions)


def search(view: CurationView, typed: str) -> list[VocabularyEntry]:
    """The entry that the text leads to, then those whose name or alias holds it; failing both, those spelt alike."""
    text = clean_name(typed)
    if not text:
        return [] if typed.strip() else list(view.entries.values())
    holding = [
        name
        for name, entry in view.entries.items()
        if text in name or any(text in alias.name for alias in entry.aliases)
    ]
    names = [name for name in (view.entry_of(text), *holding) if name in view.entries]
    names = names or [name for name in map(view.entry_of, _similar_names(view, text)) if name in view.entries]
    return [view.entries[name] for name in dict.fromkeys(names)]


def completions(view: CurationView, typed: str) -> dict[str, str]:
    """Names for a half-typed one, each with the spelling that holds the text. Listed foods follow the entries."""
    text = clean_name(typed)
    if not text:
        return {}
    spelt = {name: [name, *(alias.name for alias in entry.aliases)] for name, entry in view.entries.items()}
    written = ((name, spelling) for name, spellings in spelt.items() for spelling in spellings)
    listed = ((food, food) for food in view.vocabulary.matcher.lexicon.foods.values())
    holding = [(name, spelling) for name, spelling in (*written, *listed) if text in spelling]
    found: dict[str, str] = {}
    for name, spelling in sorted(holding, key=lambda pair: (pair[1] != text, f" {text}" not in f" {pair[1]}")):
        if len(found) < COMPLETIONS and (entry := view.entry_of(name)):
            found.setdefault(entry, spelling)
    return found


def _similar_names(view: CurationView, name: str) -> list[str]:
    """Up to three names that recipes use, best first."""
    known = [alias for entry, written in view.members.items() for alias in (entry, *written)]
    close = process.extract(name, list(dict.fromkeys(known)), scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY, limit=3)
    read = [entry for entry in view.vocabulary.normalize(name) if entry in view.members]
    return list(dict.fromkeys([*read, *(guess for guess, score, _ in close if score > close[0][1] - 10)]))[:3]
