"""The grid's rows and counts are those that its `--where` gives."""

import random
from dataclasses import replace

import pytest

from pipelines.dataset.catalog import Catalog
from pipelines.dataset.facets import FACETS, Filters
from pipelines.dataset.query import matching_rows
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import UsageError
from pipelines.store import artifacts
from pipelines.store.kinds import DatasetVersion

AWKWARD = ["Thai", "it's", "a?b", "x') OR 1=1 --", "川菜", "back\\slash", "100%", None]
WORDS = ["soup", "SOUP", "it's", "?", "%", "_", "豆腐", "');--", "rice", "É"]


@pytest.fixture
def version(workspace):
    draw = random.Random(0)
    rows = [
        {
            **dict.fromkeys(("id", "key", "photo", "group"), str(number)),
            **{name: draw.choice(AWKWARD) for name in ("cuisine", "category", "language", "license")},
            "source": draw.choice("ab"),
            "split": draw.choice(["train", "val"]),
            "title": " ".join(draw.sample([*WORDS, "pie", "café"], 3)),
            "minutes": draw.choice([None, 0, 15, 15.5, 30, 60, 61]),
            "rating": draw.choice([None, 3.9, 4, 4.5]),
            "vegetarian": draw.choice([None, True, False]),
            "allergens": draw.choice([None, [], ["milk"], ["milk", "eggs"], ["eggs", "milk"]]),
            "flags": draw.choice([[], ["tiny"]]),
            "ingredients": draw.sample(["rice", "brown rice", "豆腐", "leek"], 2),
            "ingredient_lines": [],
            "instructions": [],
            "ingredient_vector": b"",
        }
        for number in range(400)
    ]
    spec = artifacts.Spec(DatasetVersion, 0, {})
    return artifacts.ensure(workspace, spec, lambda folder: {"rows": RecipeTable(folder).write(rows)})


def test_random_filters_give_the_rows_and_counts_of_their_condition(version):
    catalog, draw, sizes = Catalog(version), random.Random(1), set()
    everything = {facet.column: [each.value for each in options] for facet, options in catalog.find(Filters()).facets}
    assert everything.keys() == {facet.column for facet in FACETS}
    for _ in range(25):
        chosen = {name: draw.sample(everything[name], 2) for name in draw.sample(sorted(everything), draw.randrange(3))}
        filters = Filters(" ".join(draw.sample(WORDS, draw.randrange(2))), ["rice"] * draw.randrange(2), chosen)
        found = catalog.find(filters)
        assert found.rows.tolist() == matching_rows(version, filters.where or None).tolist(), filters.where
        facet, options = draw.choice(found.facets)
        option = draw.choice(options)
        alone = replace(filters, chosen={**chosen, facet.column: [option.value]})
        assert option.count == len(matching_rows(version, alone.where)), alone.where
        sizes.add(len(found.rows))
    assert len(sizes) > 15


def test_a_value_that_no_row_has_stays_on_show_and_a_wrong_band_is_refused(version):
    found = Catalog(version).find(Filters(chosen={"source": ["gone"]}))
    (options,) = (options for facet, options in found.facets if facet.column == "source")
    assert (len(found.rows), options[-1].value, options[-1].count, options[-1].is_chosen) == (0, "gone", 0, True)
    with pytest.raises(UsageError, match="up to 15"):
        assert Filters(chosen={"minutes": ["soon"]}).where
    with pytest.raises(UsageError, match="at most 12 words"):
        Filters("a " * 13)
