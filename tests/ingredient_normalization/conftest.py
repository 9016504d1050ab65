import pytest

from ingredient_normalization.building import build
from ingredient_normalization.curation.decisions import parse_decisions
from ingredient_normalization.matching.matcher import Evidence, Matcher
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.lexicon import bundled_lexicon


@pytest.fixture(scope="session")
def vocabulary():
    """The bundled word lists, without a corpus."""
    return Vocabulary(Matcher(bundled_lexicon(), Evidence()))


@pytest.fixture
def built_from():
    """Build from how many one-line recipes have each line."""

    def run(counts, decisions="", ids=None, max_size=100):
        recipes = [[line] for line, count in counts.items() for _ in range(count)]
        return build(recipes, bundled_lexicon(), max_size, parse_decisions(decisions), ids)

    return run
