"""Pair the rows of an edited table with the recipes that they were, one to one, on the best evidence first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from operator import attrgetter

from pipelines.store.forms import NUMBER, Form, KnownForm

# The parts that must be equal. An own key only settles ties here, as rows are renumbered.
SURE = (
    "own_key title lines steps photo",
    "title lines steps photo",
    "own_key title lines steps",
    "title lines steps",
    "title lines photo",
    "own_key title lines",
    "title lines",
    "own_key title photo",
    "title photo",
    "lines photo",
)
# Each is enough where no other recipe or row has it, and its first part is not empty. Many dishes share a title or a
# short method, so those count alone only where neither has a photo.
TELLING = ("lines", "photo", "steps title", "steps photo", "title photo")


class Matching:
    """`rows` are by their own keys. `known` has the likeliest recipes first, and `taken` those that have their row.

    After `run`, `found` has the recipe of each row that is not new.
    """

    def __init__(self, rows: Mapping[str, Form], known: Sequence[KnownForm], taken: Collection[str]) -> None:
        self._rows = rows
        self._known = known
        self._free = [each for each in known if each.key not in taken]
        self.found: dict[str, KnownForm] = {}

    def run(self, is_whole: Callable[[int], bool]) -> None:
        """`is_whole` says whether a table with that many known rows is the source's whole table, and no addition."""
        for parts in SURE:
            self._pair(parts, lambda _, form: form.photo or "photo" not in parts)  # noqa: B023
        self._pair("own_key", lambda key, _: not NUMBER.fullmatch(key))
        sure = dict(self.found)
        for parts in TELLING:
            self._pair_by_telling(parts)
        if not is_whole(len(self.found)):  # A new recipe that shares one part must not take a stored one's place.
            self.found = {
                key: each
                for key, each in self.found.items()
                if key in sure or each.is_forgotten or not self._has_moved(key)
            }
        if not any(NUMBER.fullmatch(key) and self._has_moved(key) for key in self.found):
            self._pair("own_key title")
            self._pair("own_key photo")

    def _has_moved(self, key: str) -> bool:
        return self.found[key].form.own_key != self._rows[key].own_key

    def _pair_by_telling(self, parts: str) -> None:
        value, first = attrgetter(*parts.split()), attrgetter(parts.split()[0])
        recipes = Counter(each for each, _ in {(value(known.form), known.key) for known in self._known})
        rows = Counter(map(value, self._rows.values()))
        self._pair(parts, lambda _, form: first(form) and recipes[value(form)] == rows[value(form)] == 1)

    def _pair(self, parts: str, applies: Callable[[str, Form], object] = lambda key, form: True) -> None:
        if not (rows := [(key, form) for key, form in self._rows.items() if key not in self.found]) or not self._free:
            return
        values, taken = attrgetter(*parts.split()), set()
        candidates = defaultdict(list)
        for known in reversed(self._free):
            candidates[values(known.form)].append(known)
        for key, form in rows:
            equal = candidates.get(values(form), [])
            while equal and equal[-1].key in taken:
                equal.pop()
            if equal and applies(key, form):
                self.found[key] = equal.pop()
                taken.add(self.found[key].key)
        self._free = [each for each in self._free if each.key not in taken]
