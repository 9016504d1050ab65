"""What is known of each food: its parent, its English name, its allergens, and whether it is meat."""

from functools import cache

from ingredient_normalization.facts.taxonomy import Curated, Taxonomy
from ingredient_normalization.facts.tree import shipped_tree
from ingredient_normalization.facts.values import ALLERGENS, Facts
from ingredient_normalization.words.lexicon import bundled_lexicon

__all__ = ["ALLERGENS", "Curated", "Facts", "Taxonomy", "shipped_facts"]


@cache
def shipped_facts() -> Taxonomy:
    return Taxonomy(shipped_tree(bundled_lexicon()))
