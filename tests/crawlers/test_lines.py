import pytest

from crawlers.mapping.cells import CellError
from crawlers.mapping.lines import ingredient_lines

TWO = ["1 onion, chopped", "2 eggs"]


@pytest.mark.parametrize(
    "cell",
    [
        '["1 onion, chopped", "2 eggs"]',
        "['1 onion, chopped', '2 eggs', '']",
        "[u'1 onion, chopped', u'2 eggs',]",
        "['1 onion, chopped'\n '2 eggs']",
        'c("1 onion, chopped", "2 eggs")',
        '{"1 onion, chopped","2 eggs"}',
        "1 onion, chopped\r\n\r\n2 eggs",
        "1 onion, chopped<br/>2 eggs",
        "1 onion, chopped | 2 eggs",
        "1 onion, chopped; 2 eggs;",
        "1 onion, chopped, 2 eggs",
        "[1 onion, chopped, 2 eggs]",
        '"1 onion, chopped", "2 eggs"',
        "[“1 onion, chopped”，“2 eggs”]",
        [
            {"qty": 1, "name": "onion, chopped", "tags": ["veg"]},
            {"qty": 2, "unit": None, "food": {"name": "eggs"}},
        ],
        [{"Amount": "1", "what": "onion, chopped"}, {"amount": {"value": 2}, "ingredient_name": "eggs", "id": 7}],
        '[{"text": "1 onion, chopped"}, {"text": "2 eggs"}]',
        [{"amount": 1, "name": "onion, chopped"}, {"name": "eggs", "quantity": 2.0, "unit": None}],
        [{"name": "For the pan", "items": ["1 onion, chopped"]}, ["2 eggs"]],
    ],
)
def test_lists_however_they_are_written(cell):
    assert ingredient_lines(cell) == TWO


@pytest.mark.parametrize(
    "line",
    [
        "1 onion, chopped",
        "1 onion, peeled, halved and thinly sliced",
        "2 boneless, skinless chicken thighs, cut into strips",
        "1 cup butter, at room temperature, plus more for the pan",
        "2 chiles, seeds removed",
        "1 can (400 g, drained) beans",
        "1 small onion, finely chopped (3/4 cup)",
        "1 squash, halved lengthwise, sliced 1/2-inch thick",
        "1 head garlic, cloves separated and peeled",
        "1 lb ground turkey, beef, or pork",
        "1 cup flour, all-purpose",
        "土豆 2个，去皮切块",
        "1,5 l water",
        "1,000 g flour",
        "salt & pepper, to taste",
        "1 l stock, homemade if possible",
        "[主料] 洋葱，切碎",
    ],
)
def test_a_comma_within_a_line_splits_nothing(line):
    assert ingredient_lines(line) == [line]


@pytest.mark.parametrize("cell", ["rum, lime juice, ice, mint", "vodka, crushed ice, lime", "coffee, half and half"])
def test_a_food_that_sounds_like_a_note_has_its_own_line(cell):
    assert ingredient_lines(cell) == cell.split(", ")


def test_an_apps_default_amount_is_no_part_of_a_line():
    notes = {"salt": 1, "Juice of 2 lemons": 1.0, "pepper": 0}
    assert ingredient_lines([{"note": note, "quantity": count, "food": None} for note, count in notes.items()]) == [
        *notes
    ]


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        ("salt, chopped parsley, ground beef, sesame seed", ["salt", "chopped parsley", "ground beef", "sesame seed"]),
        ("2 eggs,1 cup milk,salt", ["2 eggs", "1 cup milk", "salt"]),
        ("盐，糖、生抽", ["盐", "糖", "生抽"]),
        ("2 eggs, roasted red peppers, canned tomatoes", ["2 eggs", "roasted red peppers", "canned tomatoes"]),
        ({"盐": "适量", "鸡蛋": "2个"}, ["盐 适量", "鸡蛋 2个"]),
        ("鱼头，剁椒，泡菜，泡打粉，姜，切片", ["鱼头", "剁椒", "泡菜", "泡打粉", "姜，切片"]),
        ("bread, jelly, in-shell peanuts", ["bread", "jelly", "in-shell peanuts"]),
        ([{"名称": "盐", "用量": "适量"}, {"name": "egg", "allergens": ["egg"]}], ["适量 盐", "egg"]),
        ('"blueberries"', ["blueberries"]),
        ("['']", []),
        ("N/A", []),
        (None, []),
    ],
)
def test_other_cells(cell, lines):
    assert ingredient_lines(cell) == lines


@pytest.mark.parametrize("cell", ["['1 onion', '2 eg", "['cook's salt', 'egg']", "[" * 5000, "[" * 900 + "]" * 900])
def test_a_broken_list_is_not_taken_for_text(cell):
    with pytest.raises(CellError):
        ingredient_lines(cell)
