import json
import shutil
from functools import partial

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from tests.training.stand_ins import SIZES, write_siglip
from training.encoders.towers import PhotoTower, TextTower
from training.errors import TrainingError
from training.options import EncoderSpec, TextEncoderSpec
from training.tower_options import PRESETS, PUBLISHED, TowerOptions

PIXELS = np.random.default_rng(0).integers(256, size=(5, 32, 32, 3), dtype=np.uint8)
TEXTS = ["pea soup", "lamb", "x" * 500]
VISION = {**SIZES, "image_size": 32, "patch_size": 8}
WORDS = {**SIZES, "vocab_size": 27, "pad_token_id": 0}


@pytest.fixture(scope="module")
def siglip(tmp_path_factory):
    return write_siglip(tmp_path_factory.mktemp("siglip"), layers=6)


def photo_tower(source, folder, **shortcuts):
    spec = EncoderSpec(kind="photo-tower", name=str(source), size=32, **shortcuts)
    PhotoTower.fetch(spec, folder, None)
    return PhotoTower(spec, folder, "cpu")


def text_tower(source, folder, **shortcuts):
    TextTower.fetch(str(source), folder)
    return TextTower(TextEncoderSpec(name=str(source), **shortcuts), folder, "cpu")


def encode(tower, pixels=PIXELS):
    return tower.encode([tower.prepare(Image.fromarray(each)) for each in pixels])["embedding"]


def cosine(found, expected):
    return torch.cosine_similarity(torch.as_tensor(found).float(), torch.as_tensor(expected).float()).min()


def count_tokens(tower):
    counts = []
    for block in tower.fast.blocks:
        block.norm2.register_forward_pre_hook(lambda _, inputs: counts.append(inputs[0].shape[1]))
    return counts


@pytest.mark.parametrize(
    ("shortcuts", "least"), [({}, 0.999), ({"int8": True}, 0.995), ({"int8": True, "merge_tokens": True}, 0.95)]
)
def test_the_towers_give_the_library_s_own_vectors(siglip, tmp_path, shortcuts, least):
    tokenizer = transformers.AutoTokenizer.from_pretrained(siglip)
    ids = tokenizer(TEXTS, padding="max_length", truncation=True, max_length=64, return_tensors="pt")["input_ids"]
    pixels = torch.from_numpy(PIXELS).permute(0, 3, 1, 2) / 127.5 - 1
    plain = transformers.SiglipModel.from_pretrained(siglip)(ids, pixels)
    photos, texts = photo_tower(siglip, tmp_path / "p", **shortcuts), text_tower(siglip, tmp_path / "t", **shortcuts)
    assert cosine(encode(photos), plain.image_embeds) > least
    assert cosine(texts.encode([text.upper() for text in TEXTS]), plain.text_embeds) > least


def test_merging_tokens_that_are_the_same_changes_nothing(siglip, tmp_path):
    """Without positions, a photo of two colours has two distinct tokens, and so has a text of one letter."""
    flat = shutil.copytree(siglip, tmp_path / "flat")
    weights = load_file(flat / "model.safetensors")
    save_file({key: each * ("position" not in key) for key, each in weights.items()}, flat / "model.safetensors")
    pixels = np.zeros((1, 32, 32, 3), np.uint8)
    pixels[:, :8] = 255
    photos, texts = (
        photo_tower(flat, tmp_path / "p", merge_tokens=True),
        text_tower(flat, tmp_path / "t", merge_tokens=True),
    )
    patches, words = count_tokens(photos), count_tokens(texts)
    assert cosine(encode(photos, pixels), encode(photo_tower(flat, tmp_path / "p2"), pixels)) > 0.9995
    assert cosine(texts.encode(["x" * 20]), text_tower(flat, tmp_path / "t2").encode(["x" * 20])) > 0.9995
    assert (patches, words) == ([16, 16, 16, 12, 10, 8], [64, 47, 34, 29, 29, 1])


def test_a_vector_does_not_depend_on_its_batch(siglip, tmp_path):
    fast = {"int8": True, "merge_tokens": True}
    photos, texts = photo_tower(siglip, tmp_path / "p", **fast), text_tower(siglip, tmp_path / "t", **fast)
    assert cosine(encode(photos)[2:3], encode(photos, PIXELS[2:3])) > 0.9999
    assert cosine(texts.encode(TEXTS)[1:2], texts.encode(TEXTS[1:2])) > 0.9999


def saved(folder, kind, processor="ViTImageProcessor", **config):
    model = getattr(transformers, kind)
    model(model.config_class(**config)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": processor}))
    return folder


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("ViTForImageClassification", VISION),
        ("Dinov2Model", VISION),
        ("ResNetForImageClassification", {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}),
        ("CLIPModel", {"vision_config": VISION, "text_config": {**WORDS, "bos_token_id": 1, "eos_token_id": 2}}),
    ],
)
def test_other_photo_encoders_work_with_no_random_layer(tmp_path, kind, config):
    source = saved(tmp_path / "source", kind, **config)
    first, second = (encode(photo_tower(source, tmp_path / name)) for name in "ab")
    assert np.array_equal(first, second) and not np.array_equal(first[0], first[1])


def test_a_masked_language_model_reads_texts(siglip, tmp_path):
    source = saved(shutil.copytree(siglip, tmp_path / "source"), "BertForMaskedLM", **WORDS)
    assert np.array_equal(*(text_tower(source, tmp_path / name).encode(TEXTS) for name in "ab"))


@pytest.mark.parametrize(
    ("tower", "kind", "config", "reason"),
    [
        (photo_tower, "Siglip2VisionModel", SIZES, "NaFlex"),
        (photo_tower, "TimmWrapperModel", {"architecture": "test_resnet"}, "timm"),
        (photo_tower, "BertModel", WORDS, "it reads input_ids"),
        (text_tower, "ViTModel", VISION, "it reads pixel_values"),
        (text_tower, "T5Model", {"d_model": 8, "d_ff": 8, "num_layers": 1, "vocab_size": 27}, "with a decoder"),
    ],
)
def test_a_model_that_cannot_serve_is_refused_by_name(tmp_path, tower, kind, config, reason):
    with pytest.raises(TrainingError, match=f"source cannot be used, as .*{reason}.*_encoder"):
        tower(saved(tmp_path / "source", kind, **config), tmp_path / "fetched")


def test_missing_weights_are_not_made_up(tmp_path):
    file = saved(tmp_path / "source", "Dinov2Model", **VISION) / "model.safetensors"
    save_file({key: each for key, each in load_file(file).items() if key != "layernorm.weight"}, file)
    with pytest.raises(TrainingError, match=r"its weights lack layernorm\.weight"):
        photo_tower(file.parent, tmp_path / "fetched")


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_s_encoder_is_fetched_at_its_pinned_revision(preset, siglip, tmp_path, monkeypatch):
    asked = []

    def from_folder(load, name, **options):
        asked.extend([options.get("revision")] if name in PUBLISHED else [])
        return load(siglip, **options)

    for kind in ("AutoConfig", "AutoModel", "AutoTokenizer", "AutoImageProcessor"):
        loader = getattr(transformers, kind)
        monkeypatch.setattr(loader, "from_pretrained", partial(from_folder, loader.from_pretrained))
    options = TowerOptions(**PRESETS[preset])
    PhotoTower.fetch(options.photo_spec, tmp_path / "photos", None)
    TextTower.fetch(options.text_encoder, tmp_path / "texts")
    assert asked == [PUBLISHED[options.photo_encoder].revision] * 6
