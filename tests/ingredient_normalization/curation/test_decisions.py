from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingredient_normalization.curation.decisions import Decision, parse_decisions
from ingredient_normalization.errors import LineError


@given(who=st.text(), why=st.text())
def test_a_decision_is_one_line_that_reads_back(who, why):
    decision = Decision("merge", "green garlic", "蒜苗", who, "2026-03-01T09:30:00Z", why)
    assert len(str(decision).splitlines()) == 1
    assert parse_decisions(str(decision)) == [replace(decision, line=1)]


def test_reads_what_a_windows_editor_saves():
    text = '\ufeff# ours\r\n\r\nMerge “Spring Garlic” into “garlic”  # same\r\nignore "ice"'
    assert [(d.line, d.statement) for d in parse_decisions(text)] == [
        (3, 'merge "spring garlic" into "garlic"'),
        (4, 'ignore "ice"'),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('split "a"\nmerge a into b', "line 2: write merge"),
        ('merge "a" to "b"', "line 1: write merge"),
        ('ignore "a" on yesterday', "line 1: yesterday is no date"),
        ('ignore " "', "line 1: a name is empty"),
        ('merge "a" into "A"', "line 1: both names"),
        ('undo split "a"', "line 1: there is no"),
        ('merge "a" into "b"\nmerge "a" into "c"', "line 2: .* conflicts .* line 1"),
        ('merge "leek" into "b"\n\nignore "leeks"', "line 3: .* conflicts .* line 1"),
        ('rename "a" to "c"\nrename "b" to "c"', "line 2: .* conflicts .* line 1"),
        ('rename "a" to "b"\nrename "c" to "a"', "line 2: .* conflicts .* line 1"),
        ('merge "a" into "b"\nmerge "b" into "c"\nmerge "c" into "a"', "line 3: .* cycle .* line 1 .* line 2"),
        ('keep "a" apart from "c"\nmerge "a" into "b"\nmerge "b" into "c"', "line 3: .* conflicts .* line 1"),
    ],
)
def test_mistakes_are_refused_with_their_line(text, problem):
    with pytest.raises(LineError, match=problem):
        parse_decisions(text)


def test_a_cycle_through_synonyms_is_refused(vocabulary):
    decisions = parse_decisions('merge "eggplant" into "courgette"\nmerge "zucchini" into "aubergine"')
    with pytest.raises(LineError, match=r"line 2: .* cycle"):
        vocabulary.with_decisions(decisions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('merge "eggplant" into "courgette"', {"2 aubergines": ["zucchini"], "eggplant": ["zucchini"]}),
        ('merge "aubergine" into "zucchini"', {"2 aubergines": ["zucchini"], "eggplant": ["eggplant"]}),
        ('merge "eggplant" into "aubergine"', {"eggplant": ["aubergine"], "aubergine": ["aubergine"]}),
        ('split "prawn"', {"6 prawns": ["prawn"], "shrimp": ["shrimp"]}),
        ('split "steamed egg"', {"1 steamed egg": ["steamed egg"], "egg": ["egg"]}),
        ('split "leeks"', {"2 leeks": ["leeks"], "1 leek": ["leek"]}),
        ('split "姜片"', {"3片姜片": ["姜片"], "姜丝": ["姜"]}),
        ('rename "egg" to "eggs"', {"1 egg": ["eggs"], "eggs": ["eggs"]}),
        ('rename "leek" to "long, white onion"', {"2 leeks": ["long, white onion"]}),
        ('rename "leek" to "porro"\nrename "porro" to "prei"', {"leek": ["prei"], "porro": ["prei"]}),
        ('ignore "salt"', {"table salt and pepper": ["black pepper"]}),
        ('keep "eggplant" apart from "aubergine"', {"aubergine": ["aubergine"], "eggplant": ["eggplant"]}),
        ('merge "beet" into "beef"\nundo merge "beet" into "beef"', {"beet": ["beet"]}),
        ('merge "beet" into "beef"\nsplit "beet"', {"beet": ["beet"]}),
        ('split "prawn"\nmerge "prawn" into "crab"', {"prawn": ["crab"]}),
    ],
)
def test_decisions_outrank_the_matcher(vocabulary, text, expected):
    curated = vocabulary.with_decisions(parse_decisions(text))
    assert {line: curated.normalize(line) for line in expected} == expected
    for names in expected.values():
        assert curated.normalize(names[0]) == names
