"""The ways to narrow the dataset without writing SQL, and the conditions that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pipelines.errors import UsageError

NONE = ""  # The option of rows that have no value
MOST_WORDS = 12
HAS_WORD = "(contains(lower(title), lower(?)) OR contains(array_to_string(ingredients, ' '), lower(?)))"


@dataclass(frozen=True)
class Condition:
    """SQL with a `?` for each value. Only `str` puts the values in, for a user to read and copy."""

    sql: str
    values: tuple[str, ...] = ()

    @classmethod
    def join(cls, operator: str, parts: Sequence["Condition"]) -> "Condition":
        sql = f" {operator} ".join(part.sql for part in parts)
        values = tuple(value for part in parts for value in part.values)
        return cls(f"({sql})" if operator == "OR" and len(parts) > 1 else sql, values)

    def __str__(self) -> str:
        from pipelines.dataset.sql import literal

        first, *rest = self.sql.split("?")
        return first + "".join(literal(value) + sql for value, sql in zip(self.values, rest, strict=True))


@dataclass(frozen=True)
class Facet:
    """Its options are a column's values, or the names of `bands`, which are conditions that cover all values."""

    column: str
    label: str
    none: str = "not stated"
    is_list: bool = False
    bands: Mapping[str, str] = field(default_factory=dict)

    @property
    def options(self) -> str:
        """SQL for the list of a row's options."""
        if self.is_list:
            return f"CASE WHEN len({self.column}) > 0 THEN {self.column} ELSE [''] END"
        cases = " ".join(f"WHEN {condition} THEN '{name}'" for name, condition in self.bands.items())
        return f"[coalesce({f'CASE {cases} END' if cases else self.column}, '')]"

    def condition(self, option: str) -> Condition:
        if option == NONE:
            return Condition(f"coalesce(len({self.column}), 0) = 0" if self.is_list else f"{self.column} IS NULL")
        if not self.bands:
            return Condition(f"list_contains({self.column}, ?)" if self.is_list else f"{self.column} = ?", (option,))
        if option not in self.bands:
            raise UsageError(f"`{self.column}` cannot be {option!r} here. Its options are: {', '.join(self.bands)}.")
        return Condition(self.bands[option])


MINUTES = {
    "up to 15": "minutes <= 15",
    "15 to 30": "minutes > 15 AND minutes <= 30",
    "30 to 60": "minutes > 30 AND minutes <= 60",
    "over 60": "minutes > 60",
}
RATINGS = {"4.5 or more": "rating >= 4.5", "4 to 4.5": "rating >= 4 AND rating < 4.5", "under 4": "rating < 4"}
FACETS = (
    Facet("split", "Split"),
    Facet("source", "Source"),
    Facet("language", "Language"),
    Facet("vegetarian", "Vegetarian", "unknown", bands={"yes": "vegetarian", "no": "NOT vegetarian"}),
    Facet("minutes", "Minutes", bands=MINUTES),
    Facet("rating", "Rating", bands=RATINGS),
    Facet("cuisine", "Cuisine"),
    Facet("category", "Category"),
    Facet("allergens", "Has allergen", "none known", is_list=True),
    Facet("flags", "Photo", "no flag", is_list=True),
    Facet("license", "Licence"),
)


@dataclass(frozen=True)
class Filters:
    """A row must have every word and ingredient, and of each facet one of the chosen options."""

    words: str = ""
    ingredients: Sequence[str] = ()
    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.words.split()) + len(self.ingredients) > MOST_WORDS:
            raise UsageError(f"Search for at most {MOST_WORDS} words.")

    @property
    def typed(self) -> Condition:
        """The part that is no facet's."""
        words = [Condition(HAS_WORD, (word, word)) for word in self.words.split()]
        names = [Condition("list_contains(ingredients, ?)", (name,)) for name in self.ingredients]
        return Condition.join("AND", words + names)

    @property
    def where(self) -> str:
        """The `--where` that gives the same rows; empty for all."""
        facets = [Condition.join("OR", [*map(each.condition, self.chosen.get(each.column, ()))]) for each in FACETS]
        return str(Condition.join("AND", [part for part in (*facets, self.typed) if part.sql]))
