import json

import numpy as np

from ingredient_normalization.building import build
from ingredient_normalization.curation.decisions import parse_decisions
from ingredient_normalization.curation.review import Alias
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.lexicon import bundled_lexicon


def ids_of(built):
    return {entry.name: entry.id for entry in built.review.entries}


def test_counts_each_recipe_once_and_covers_lines():
    recipes = [["Sauce:", "1 eggplant", "2 aubergines", ""], ["aubergines", "1 leek", "2 cups"]]
    built = build(recipes, bundled_lexicon(), max_size=1)
    eggplant, leek = built.review.entries
    assert (eggplant.recipes, eggplant.aliases) == (2, [Alias("aubergines", 2, "synonym")])
    assert (leek.position, leek.id) == (None, None)
    assert built.coverage == 3 / 5
    assert built.vocabulary.normalize("2 leeks") == ["leek"]


def test_vector_has_a_bit_at_each_position(built_from):
    foods = ["salt", "leek", "egg", "rice", "milk", "beef", "kale", "lime", "mint", "plum"]
    vocabulary = built_from(dict.fromkeys(foods, 1)).vocabulary
    bits = np.unpackbits(np.frombuffer(vocabulary.vector(["salt", "egg", "no bit"]), np.uint8))
    assert set(np.flatnonzero(bits)) == {vocabulary.positions["salt"], vocabulary.positions["egg"]}


def test_a_new_crawl_renumbers_and_respells_nothing(built_from):
    first = built_from({"leek": 1, "zorblat": 1})
    second = built_from({"leek": 1, "zorblat": 1, "salt": 9, "zor blat": 9}, ids=first.new_ids)
    assert ids_of(second) == {**ids_of(first), "salt": 2}


def test_an_id_follows_a_rename_and_is_never_reused(built_from):
    counts = {"leek": 3, "beet": 2, "beef": 1}
    ids = built_from(counts).new_ids
    decisions = 'rename "leek" to "porro"\nrename "porro" to "prei"\nmerge "beef" into "beet"'
    curated = built_from(counts | {"salt": 1}, decisions, ids)
    assert ids_of(curated) == {"prei": 0, "beet": 1, "salt": 3}
    assert ids_of(built_from(counts, ids=ids | curated.new_ids)) == {"leek": 0, "beet": 1, "beef": 2}


def test_the_queue_puts_most_recipes_first_and_forgets_what_is_rejected(built_from):
    counts = {"leek": 1, "honey": 1, "welsh leek": 2, "zorblat honey": 3, "quux honey": 1}
    review = built_from(counts).review
    assert [(proposal.into, proposal.recipes) for proposal in review.queue] == [("honey", 4), ("leek", 2)]
    assert [entry.name for entry in review.entries if not entry.listed] == ["zorblat honey", "welsh leek", "quux honey"]
    queue = built_from(counts, 'keep "zorblat honey" apart from "honey"').review.queue
    assert [(proposal.into, proposal.recipes) for proposal in queue] == [("leek", 2), ("honey", 1)]


def test_the_queue_proposes_no_merge_with_another_product(built_from):
    counts = {"salsa": 5, "quince salsa": 1, "sauce": 5, "zorblat sauce": 1, "american cheese": 5, "mexican cheese": 1}
    assert [proposal.into for proposal in built_from(counts).review.queue if proposal.answer == "merge"] == []


def test_new_decisions_apply_to_names_that_have_a_bit(built_from):
    vocabulary = built_from({"beet": 1, "beef": 1}).vocabulary
    assert vocabulary.with_decisions(parse_decisions('merge "beet" into "beef"')).normalize("beet") == ["beef"]


def test_reads_the_same_after_a_trip_through_json(built_from):
    built = built_from({"zorblat": 30, "zorblatt": 1, "leek": 1}, 'rename "leek" to "porro"')
    loaded = Vocabulary.from_json(json.loads(json.dumps(built.vocabulary.as_json())))
    assert loaded.positions == {"zorblat": 0, "porro": 1}
    assert loaded.names(["zorblatt", "zorbblat", "2 leeks"]) == ["zorblat", "porro"]


def test_decisions_on_names_that_newer_lists_read_otherwise_stay_in_force(built_from):
    """All five had ids as entries of their own, before the lists took them for wordy forms, aliases or equipment."""
    old = ["mild honey", "dried ancho chile", "slender carrot", "shortcut puff pastry", "wooden skewer"]
    decisions = """
        rename "mild honey" to "clover honey"
        rename "dried ancho chile" to "our ancho"
        merge "parsnip" into "slender carrot"
        merge "shortcut puff pastry" into "phyllo"
        rename "wooden skewer" to "satay stick"
    """
    ids = {name: number for number, name in enumerate([*old, "honey", "ancho", "carrot", "phyllo", "puff pastry"])}
    built = built_from({f"2 {name}": 1 for name in [*ids, "parsnip"]}, decisions, ids)
    kept = {"clover honey": 0, "our ancho": 1, "slender carrot": 2, "satay stick": 4}
    assert {entry.name: entry.id for entry in built.review.entries} == kept | dict(list(ids.items())[5:])
    assert built.vocabulary.names(["parsnips", "1 lb Shortcut Puff Pastry"]) == ["slender carrot", "phyllo"]
