import pytest

from training.registry import MODELS
from training.tower_options import LARGE_SIGLIP, PRESETS, SIGLIP, TowerOptions

EXACT = {"photo_encoder": SIGLIP, "text_encoder": SIGLIP, "photo_size": 224, "pairs": None}


@pytest.mark.parametrize("preset", PRESETS)
def test_both_models_share_their_vectors(preset):
    dual, titler = (MODELS[name].options(preset, {}) for name in ("dual", "titler"))
    assert (dual.photo_spec, dual.text_spec, dual.pairs) == (titler.photo_spec, titler.text_spec, titler.pairs)
    assert dual.text_encoder == (LARGE_SIGLIP if preset in ("quality", "gpu") else SIGLIP) and dual.aligned


def test_a_stored_model_without_the_newer_settings_is_the_exact_one():
    options = MODELS["dual"].defaults.model_validate(EXACT)
    assert options.texts == ("title", "ingredients", "steps")
    assert options.stored() == EXACT
    keyed = {"kind": "photo-tower", "name": SIGLIP, "size": 224}
    assert options.photo_spec.model_dump(exclude_defaults=True) == keyed
    assert options.text_spec.model_dump(exclude_defaults=True) == {"name": SIGLIP}


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_s_values_survive_storing(preset):
    options = MODELS["dual"].options(preset, {})
    assert TowerOptions.model_validate(options.stored()) == options


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_applies_to_another_encoder(preset):
    assert MODELS["dual"].options(preset, {"text_encoder": "mine"}).stored() == EXACT | {"text_encoder": "mine"}


def test_a_user_s_values_change_only_themselves():
    options = MODELS["dual"].options("cpu", {"photo_encoder": SIGLIP, "int8": False})
    assert (options.int8, options.photo_spec.merge_tokens, options.pairs) == (False, True, 1750)
