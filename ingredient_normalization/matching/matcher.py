"""From a name as written to its canonical name, without the curator.

A name merges only into a listed food or an entry, never into another alias, so merges do not chain.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ingredient_normalization.chinese.typos import Homophones
from ingredient_normalization.english.typos import Speller
from ingredient_normalization.lines import LineParser
from ingredient_normalization.matching.rewording import Rewordings
from ingredient_normalization.matching.wordiness import Wordiness
from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.lexicon import Lexicon
from ingredient_normalization.words.spelling import singulars, spelling_key, words_of

MAX_CORPUS_WORDS = 5000
LONGEST_MATCHED_NAME = 80
CLEARLY_COMMONER = 5


class NameMatch(NamedTuple):
    """`how` is empty where the name is the canonical one. A match with a `doubt` is for the curator to judge."""

    name: str
    how: str = ""
    doubt: str | None = None
    cost: float = 0


@dataclass
class Evidence:
    """What a corpus taught: its unlisted entries, its merges as [entry, how], and how many recipes use a word.

    Those `spared` stay entries, though a list or a rule would merge them.
    """

    entries: list[str] = field(default_factory=list)
    merges: dict[str, list[str]] = field(default_factory=dict)
    uses: dict[str, int] = field(default_factory=dict)
    spared: list[str] = field(default_factory=list)


class Matcher:
    """Its indexes are built when the first unknown name needs them, as most lines never do."""

    def __init__(self, lexicon: Lexicon, evidence: Evidence) -> None:
        self.lexicon, self.evidence = lexicon, evidence
        self._entries = {lexicon.key(name): name for name in evidence.entries}
        self._spared = {lexicon.key(name): name for name in evidence.spared}

    def match(self, name: str) -> NameMatch:
        key = self.lexicon.key(name)
        if known := self._known(name):
            same_letters = spelling_key(known) == spelling_key(name)
            return NameMatch(known, "" if known == name else "spelling" if same_letters else "synonym")
        if key in self.evidence.merges:
            entry, how = self.evidence.merges[key]
            return NameMatch(entry, how)
        own = self.singular(name)
        sure = next((guess for guess in self.guesses(own) if not guess.doubt), None)
        return sure or NameMatch(own, "" if own == name else "spelling")

    def singular(self, name: str) -> str:
        """The singular, if it reads as itself: "wheat thins" must not become "wheat thin", and then "wheat"."""
        singular = self.lexicon.singular(name)
        return singular if singular == name or self._parser.parse(singular).names == (singular,) else name

    def guesses(self, name: str) -> Iterator[NameMatch]:
        """The entries that `name` may stand for, by the surest rule first."""
        if len(name) > LONGEST_MATCHED_NAME:
            return
        typos = self._chinese_typos if is_chinese(name) else self._english_typos
        for rule in (self._respacings, self._synonyms, self._short_forms, self._reorderings, self._plain_forms, typos):
            found = [match for match in rule(name) if match.name != name]
            yield from self._unambiguous(found)

    def add_entry(self, name: str) -> None:
        self.evidence.entries.append(name)
        self._entries[self.lexicon.key(name)] = name
        if "_rewordings" in vars(self):
            self._rewordings.add(name)
        if "_homophones" in vars(self) and is_chinese(name):
            self._homophones.add(name)

    def spare(self, name: str) -> None:
        if self.match(name).name != name:
            self.evidence.spared.append(name)
            self._spared[self.lexicon.key(name)] = name

    def is_suspect(self, name: str) -> bool:
        return not is_chinese(name) and any(map(self._speller.is_suspect, words_of(name)))

    def _known(self, name: str) -> str | None:
        key = self.lexicon.key(name)
        return self._spared.get(key) or self.lexicon.foods.get(key) or self._entries.get(key)

    def _unambiguous(self, found: list[NameMatch]) -> list[NameMatch]:
        """The cheapest match. If another entry is as cheap, only a clear lead in the corpus decides."""
        if not found:
            return []
        best, *others = sorted(found, key=lambda m: (m.cost, -self._uses(m.name), bool(m.doubt), m.name))
        rival = next((m for m in others if m.name != best.name and m.cost == best.cost), None)
        if rival and self._uses(best.name) < CLEARLY_COMMONER * max(1, self._uses(rival.name)):
            return [best._replace(doubt=f'"{rival.name}" fits as well')]
        return [best]

    def _uses(self, name: str) -> int:
        return min((self.evidence.uses.get(word, 0) for word in words_of(name)), default=0)

    def _respacings(self, name: str) -> list[NameMatch]:
        """A key hides each word's plural, and so misses "cous cous"."""
        listed = self.lexicon.find("".join(words_of(name)))
        return [NameMatch(listed, "spelling")] if listed else []

    def _plain_forms(self, name: str) -> list[NameMatch]:
        food = None if is_chinese(name) else self._wordiness.food_of(name)
        return [NameMatch(food, "wordy")] if food else []

    def _synonyms(self, name: str) -> list[NameMatch]:
        known = map(self._known, self._rewordings.synonyms(name))
        return [NameMatch(other, "synonym") for other in known if other]

    def _short_forms(self, name: str) -> list[NameMatch]:
        return [NameMatch(other, "short form") for other in self._rewordings.short_forms(name)]

    def _reorderings(self, name: str) -> list[NameMatch]:
        found = self._rewordings.reorderings(name)
        return [NameMatch(known, "word order", doubt) for other, doubt in found if (known := self._known(other))]

    def _chinese_typos(self, name: str) -> Iterator[NameMatch]:
        for meant, doubt in self._homophones.corrections(name):
            if known := self._known(meant):
                rarity = None if doubt or self._is_usual(meant, name) else f"{meant} is rare too"
                yield NameMatch(known, "typo", doubt or rarity)

    def _is_usual(self, meant: str, written: str) -> bool:
        """Almost any two syllables sound like some obscure alias, so a short one must be in use."""
        if entry := self.lexicon.find(meant):
            return entry == meant or len(meant) > 2 or self._uses(meant) > 0
        return self._uses(meant) >= 3 * max(1, self._uses(written))

    def _english_typos(self, name: str) -> Iterator[NameMatch]:
        """Correct one word, or two, and see whether that gives a known name."""
        words = words_of(name)
        suspects = [index for index, word in enumerate(words) if self._speller.is_suspect(word)]
        if not 1 <= len(suspects) <= 2:
            return
        spellings: list[tuple[list[str], float, str | None]] = [(words, 0, None)]
        for index in suspects:
            spellings += [
                ([*spelt[:index], fix.word, *spelt[index + 1 :]], cost + fix.cost, doubt or fix.doubt)
                for spelt, cost, doubt in spellings
                for fix in self._speller.corrections(words[index])
            ]
        for spelt, cost, doubt in spellings[1:]:
            names = self._parser.parse(" ".join(spelt)).names  # "choped onion" loses its first word now.
            if len(names) == 1 and (known := self._known(names[0])):
                yield NameMatch(known, "typo", doubt, cost)

    @cached_property
    def _parser(self) -> LineParser:
        return LineParser(self.lexicon)

    @cached_property
    def _rewordings(self) -> Rewordings:
        return Rewordings(self.lexicon, self.evidence.entries)

    @cached_property
    def _wordiness(self) -> Wordiness:
        return Wordiness(self.lexicon)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.lexicon.words, self.evidence.uses)

    @cached_property
    def _homophones(self) -> Homophones:
        return Homophones(self.lexicon, filter(is_chinese, self.evidence.entries))


def learn(
    lexicon: Lexicon, recipes: Mapping[str, int], established: Collection[str] = (), vouched: Collection[str] = ()
) -> Matcher:
    """A matcher for a corpus, given how many recipes use each name.

    Names are taken in a fixed order, and each joins an earlier entry or starts one: first the `established` ones of
    earlier versions, oldest first, which so keep their spelling; then those without a suspect word; the commoner first.
    The `vouched` ones join no other.
    """
    matcher = Matcher(lexicon, Evidence(uses=_word_uses(lexicon, recipes)))
    for name in sorted(vouched):
        matcher.spare(name)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in recipes.items():
        if not lexicon.find(name):
            spellings[lexicon.key(name)][matcher.singular(name)] += count
    kept = {lexicon.key(name): name for name in reversed(list(established))}
    age = {name: rank for rank, name in enumerate(established)}
    totals = {kept.get(key) or _commonest(counts): counts.total() for key, counts in spellings.items()}
    for name in sorted(totals, key=lambda n: (age.get(n, len(age)), matcher.is_suspect(n), -totals[n], n)):
        match = matcher.match(name)
        if lexicon.key(match.name) == lexicon.key(name):
            matcher.add_entry(name)
        else:
            matcher.evidence.merges[lexicon.key(name)] = [match.name, match.how]
    return matcher


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda name: (-counts[name], len(name), name))


def _word_uses(lexicon: Lexicon, recipes: Mapping[str, int]) -> dict[str, int]:
    """A Chinese name counts as one word. A use counts for the word's singular and its name's canonical form too."""
    uses: Counter[str] = Counter()
    for name, count in recipes.items():
        words = {*words_of(name), *words_of(lexicon.find(name) or "")}
        uses.update(dict.fromkeys(words.union(*(set(singulars(word)) & lexicon.words for word in words)), count))
    ranked = sorted(uses, key=lambda word: (-uses[word], word))
    chinese, others = ([word for word in ranked if is_chinese(word) == wanted] for wanted in (True, False))
    return {word: uses[word] for word in chinese[:MAX_CORPUS_WORDS] + others[:MAX_CORPUS_WORDS]}
