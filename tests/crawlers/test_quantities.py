import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlers import quantities
from crawlers.details import language_code

MINUTES = {
    90: "PT1H30M|pt90m|P0Y0M0DT1H30M0.000S|PT5400S|PT1.5H|1 hr 30 mins|1h30|1:30|01:30:00|1½ hours|1 1/2 hrs|1,5 Std."
    "|an hour and a half|1 hour and 30 minutes|90|about 90 min|1小时30分钟|一个半小时|９０分|Prep 30 min, cook 1 hr",
    45: "45-60 minutes|45 min to 1 hr|forty-five minutes|3/4 hour|45 min (plus 2 hours to cool)|三刻钟|0:45:00",
    30: "half an hour|半小时|Prep: 10 min Cook: 20 min Total: 30 min",
    1500: "P1DT1H|1 day 1 hour|1,500 minutes|1 day, 1:00:00",
    None: "|overnight|N/A|-5|PT-5M|2024-05-01|4 servings|999999999",
}
SERVINGS = {
    4: "4|4.0|Serves 4-6|4 to 6 servings|4/6 persone|four|Makes 12 rolls (serves 4)|4人份|四人份|4 Portionen",
    24: "2 dozen cookies|Makes 24|makes about 24 bars",
    None: "|0|a crowd|500 g|2 cups|9x13 pan|1½ quarts|2024-04-06|-4",
}
RATINGS = {
    4.5: "4.5|4,5|4.5/5|9/10|90%|4½ stars|4.5 out of 5|4.5 (120 reviews)|9 von 10",
    4: "★★★★☆|⭐️⭐️⭐️⭐️|four stars|4星",
    None: "|great|8.5|120 reviews|3 reviews|-1|4/0",
}


@pytest.mark.parametrize(
    ("read", "cases"), [(quantities.minutes, MINUTES), (quantities.servings, SERVINGS), (quantities.rating, RATINGS)]
)
def test_quantities_are_read_as_people_write_them(read, cases):
    expected = {text: value for value, texts in cases.items() for text in texts.split("|")}
    assert {text: read(text) for text in expected} == expected


def test_a_fields_name_or_its_neighbour_gives_the_unit():
    assert [quantities.minutes("120", name) for name in ("Time", "totalTimeInSeconds", "time (h)")] == [120, 2, 7200]
    assert [quantities.rating("8", name) for name in ("rating", "Rating (out of 10)", "score %")] == [None, 4, 0.4]
    assert quantities.rating("3", best="4") == 3.75


def test_a_language_is_a_tag_or_a_name():
    codes = {"en-US": "en", "zh_Hans": "zh", "deu": "de", "English": "en", "中文": "zh", "N/A": None, "und": None}
    assert {written: language_code(written) for written in codes} == codes


@given(st.lists(st.sampled_from([*"0159/⁄:.,-½%半十 ★٣", "PT", "h", "min", "dozen", "of", "total"])).map("".join))
def test_no_text_gives_an_error_or_a_value_out_of_range(text):
    assert 0 <= (quantities.minutes(text) or 0) <= quantities.MOST_MINUTES
    assert 0 <= (quantities.servings(text) or 0) <= quantities.MOST_SERVINGS
    assert 0 <= (quantities.rating(text) or 0) <= 5
