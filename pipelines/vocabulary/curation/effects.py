"""Say what decisions would do, without taking them."""

from collections.abc import Sequence

from ingredient_normalization.curation.decisions import Decision
from ingredient_normalization.facts.values import Facts
from ingredient_normalization.vocabulary import Vocabulary
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.deciding import record
from pipelines.vocabulary.curation.journal import Draft
from pipelines.vocabulary.curation.view import CurationView, open_view


def foresee(workspace: Workspace, wanted: Sequence[Decision]) -> str:
    """The effect of one answer, given about one name or several. Raises what `decide` would raise."""
    view = open_view(workspace)
    new = record(Draft(workspace), view, wanted)
    if not new:
        return "That is decided already."
    after = view.vocabulary.with_decisions([*view.decisions, *new])
    names = [decision.name for decision in new]
    return " ".join(filter(None, [_on_recipes(view, after, new), _on_facts(view, after, names)]))


def in_words(facts: Facts) -> dict[str, str]:
    allergens = "unknown" if facts.allergens is None else ", ".join(facts.allergens) or "none"
    return {
        "parent": facts.parent or "none",
        "english": facts.english or "none",
        "allergens": allergens + " and perhaps more" * bool(facts.partial and facts.allergens),
        "meat": {True: "yes", False: "no", None: "unknown"}[facts.meat],
    }


def _on_recipes(view: CurationView, after: Vocabulary, new: Sequence[Decision]) -> str:
    def recipes(names: Sequence[str]) -> int:
        return len(view.version.mentions.recipes(names))

    first = new[0]
    entries = {view.entry_of(name) for d in new for name in (d.names if d.action == "keep" else [d.name])}
    written = [name for entry in entries for name in view.members.get(entry, ())]
    moved = [name for name in written if after.resolve(name).name != view.entry_of(name)]
    count = recipes(written if first.fact else moved)
    touched = f"{count:,} recipe{'s' * (count != 1)}"
    if first.action == "merge":
        held = view.members.get(first.other, [])
        return f'"{first.other}" takes over {touched}, and goes from {recipes(held):,} to {recipes([*held, *moved]):,}.'
    if first.action == "ignore":
        return f"Left out of {touched}."
    if first.action == "rename":
        return f'Called "{first.other}" in {touched}, with the same id.'
    if first.action == "parent" and first.other_is_name:
        return f'Keeps its entry, and counts as "{first.other}" in {touched}.'
    if first.fact:
        return f"Holds for {touched}, and is handed down to its kinds."
    return f"An entry of its own for {touched}." if moved else "No recipe changes, and it is not asked again."


def _on_facts(view: CurationView, after: Vocabulary, names: Sequence[str]) -> str:
    pairs = [
        (in_words(view.vocabulary.facts.of(view.entry_of(name))), in_words(after.facts.of(entry)))
        for name in names
        if (entry := after.resolve(name).name)
    ]
    sentences = []
    for fact in ("allergens", "meat"):
        changes = dict.fromkeys(f"{old[fact]} → {new[fact]}" for old, new in pairs if old[fact] != new[fact])
        sentences += [f"{fact.capitalize()}: {'; '.join(changes)}."] * bool(changes)
    return " ".join(sentences)
