from dataclasses import field, make_dataclass

import pytest

from pipelines.store.recipes import RawRecipe

BARE = {"source": "house", "key": "r1", "origin": "row 2", "title": None, "ingredient_lines": []}
FULL = {
    **BARE,
    "title": "Żurek",
    "ingredient_lines": ["2 eggs", "盐 适量"],
    "instructions": ["Boil."],
    "url": "https://blog.invalid/zurek",
    "category": "Soup",
    "split": "val",
    "photo": "photos/ab/ab12.jpg",
    "photo_problem": "photo_missing",
    "photo_detail": "zurek.jpg",
}
# As release 56c70f1 computed and stored them.
STORED = [(BARE, "3bb1c83c1f4729b0"), (FULL, "d56adfc5aab145d8")]

LATER_FIELDS = [
    ("spiciness", int | None, None),
    ("utensils", list, field(default_factory=list)),
    ("nutrients", dict, field(default_factory=dict)),
]
LaterRecipe = make_dataclass("LaterRecipe", LATER_FIELDS, bases=(RawRecipe,), frozen=True)


@pytest.mark.parametrize("recipe", [RawRecipe, LaterRecipe])
@pytest.mark.parametrize(("fields", "digest"), STORED, ids=["bare", "full"])
def test_a_recipe_of_version_1_keeps_its_digest_when_fields_are_added(recipe, fields, digest):
    assert recipe(**fields).digest == digest


@pytest.mark.parametrize("value", [{"spiciness": 0}, {"utensils": ["pot"]}, {"nutrients": {"fat": 3}}])
def test_a_value_in_a_new_field_is_a_change(value):
    assert LaterRecipe(**FULL, **value).digest != RawRecipe(**FULL).digest
