"""Small data and a small encoder, for tests and for the scripts that they start."""

import json
import string

import numpy as np
import torch

from training.data import Pairs, Photos, Recipes

FOODS = ["apple", "beef", "corn", "duck", "egg", "fig", "ginger", "ham", "kale", "lime", "mint", "oat"]
LOOKS = np.random.default_rng(0).normal(size=(len(FOODS), 16))
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def make_pairs(count, seed=0):
    """Pairs whose photo shows each of three ingredients in a region of its own, and whose title names two."""
    random = np.random.default_rng(seed)
    chosen = np.sort(random.random((count, len(FOODS))).argsort(axis=1)[:, :3], axis=1)
    bits = np.zeros((count, len(FOODS)), np.uint8)
    np.put_along_axis(bits, chosen, 1, axis=1)
    grid = random.normal(scale=0.1, size=(count, 4, 16))
    grid[:, :3] += LOOKS[chosen]
    names = [[FOODS[number] for number in row] for row in chosen]
    columns = {
        "id": [f"r{row}" for row in range(count)],
        "title": [f"Roast {first} with {second}" for first, second, _ in names],
        "ingredients": names,
        "ingredient_lines": names,
        "instructions": [[f"Serve with {row[2]}."] for row in names],
    }
    rows, pooled = np.arange(count), grid.mean(axis=1).astype(np.float16)
    photos = Photos(rows, {"grid": grid.astype(np.float16), "pooled": pooled, "embedding": pooled.copy()}, embed)
    packed = np.packbits(bits, axis=1)
    return Pairs(
        rows, photos, Recipes(rows, packed, len(FOODS), lambda name, at: [columns[name][i] for i in at], embed)
    )


def embed(encoder, texts):
    return (np.array([[food in text.lower() for food in FOODS] for text in texts]) @ LOOKS + 0.1).astype(np.float16)


def write_siglip(folder, layers=1, seed=0):
    """A tiny SigLIP of random weights, which reads letter by letter."""
    import tokenizers
    import transformers

    torch.manual_seed(seed)
    sizes = {**SIZES, "num_hidden_layers": layers}
    text = {**sizes, "vocab_size": 27, "pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
    config = transformers.SiglipConfig(text_config=text, vision_config={**sizes, "image_size": 32, "patch_size": 8})
    transformers.SiglipModel(config).save_pretrained(folder)
    letters = {letter: number for number, letter in enumerate(f"_{string.ascii_lowercase}")}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(letters, []))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="_").save_pretrained(folder)
    preprocessing = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "resample": 2}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return folder
