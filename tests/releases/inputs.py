"""Generate what a release's workspace is made from: tables, a site, photos and tiny encoders of random weights."""

import json
import string
from pathlib import Path

import numpy as np
import timm
import tokenizers
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

# A title follows from the photo's colour alone, so that no processor's rounding can change a caption.
DISHES = {
    "tomato": ("Tomato soup", (220, 30, 30)),
    "spinach": ("Spinach pie", (30, 160, 40)),
    "blueberry": ("Blueberry tart", (40, 40, 200)),
    "豆腐": ("家常豆腐", (240, 230, 40)),
}
ENGLISH = ["rice", "butter", "garlic", "honey", "milk", "thyme", "basil", "celery", "almond", "bacon", "onion", "leek"]
CHINESE = ["鸡蛋", "白糖", "生抽", "香菇", "大蒜", "花椒", "木耳", "青椒"]
PERIOD = 251


def write_inputs(workspace):
    """Fill the working folder, and put the encoders into the workspace."""
    rejected = {"id": "r900", "title": "Empty plate", "ingredients": []}
    misspelt = {**_recipe(36), "ingredients": ["2 tomatoes", "1 cup rooftop spinach", "3 g corm", "1 cup corn"]}
    _write_table(Path("house"), [*map(_recipe, range(36)), misspelt, rejected])
    _write_table(Path("friends"), [_recipe(number, "1 pinch saffron") for number in range(100, 116)])
    _write_table(Path("newcomers"), [_recipe(number, "2 apples") for number in range(300, 304)])
    _write_site(Path("blog"), range(200, 208))
    for number in range(len(DISHES)):
        _draw(Path(f"queries/{number}.png"), 400 + number)
    Path("lines.txt").write_text("1 tsp thyme\n2 slices bacon\n1 stalk celery\n1 leek\n白糖 适量\n", "utf-8")
    _write_encoders(workspace)


def _recipe(number, *more):
    main, random = list(DISHES)[number % len(DISHES)], np.random.default_rng(number)
    line, foods = ("{1} g {0}", ENGLISH) if main.isascii() else ("{0} {1}克", CHINESE)
    lines = [line.format(name, random.integers(1, 999)) for name in (main, *random.choice(foods, 4, replace=False))]
    title = DISHES[main][0]
    return {"id": f"r{number}", "title": title, "category": title, "ingredients": [*lines, *more], "image": number}


def _draw(path, number):
    colour = list(DISHES.values())[number % len(DISHES)][1]
    pixels = colour + np.random.default_rng(number).normal(scale=20, size=(8, 8, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).resize((96, 96), Image.Resampling.NEAREST).save(path)


def _write_table(folder, rows):
    for row in rows:
        if "image" in row:
            _draw(folder / f"{row['id']}.png", row["image"])
            row["image"] = f"{row['id']}.png"
    (folder / "recipes.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def _write_site(folder, numbers):
    for number in numbers:
        _draw(folder / f"{number}.png", number)
        recipe = _recipe(number)
        markup = {
            "@context": "https://schema.org",
            "@type": "Recipe",
            "name": recipe["title"],
            "image": f"/{number}.png",
            "recipeIngredient": recipe["ingredients"],
            "recipeInstructions": ["Mix it all.", f"Cook for {number} minutes."],
        }
        (folder / f"recipe-{number}.html").write_text(
            f'<script type="application/ld+json">{json.dumps(markup)}</script>'
        )
    (folder / "index.html").write_text("".join(f'<a href="/recipe-{number}.html">Recipe</a>' for number in numbers))


def _write_encoders(workspace):
    torch.manual_seed(0)
    save_file(_compressible(timm.create_model("test_resnet")).state_dict(), workspace / "backbone.safetensors")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {**sizes, "vocab_size": 27, "pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
    config = transformers.SiglipConfig(text_config=text, vision_config={**sizes, "image_size": 32, "patch_size": 8})
    folder = workspace / "siglip"
    _compressible(transformers.SiglipModel(config)).save_pretrained(folder)
    letters = {letter: number for number, letter in enumerate(f"_{string.ascii_lowercase}")}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(letters, []))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="_").save_pretrained(folder)
    preprocessing = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "resample": 2}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))


def _compressible(network):
    """Let each tensor repeat its first values, so that the archive stays small."""
    for weights in network.parameters():
        weights.data = weights.data.flatten()[torch.arange(weights.numel()) % PERIOD].view_as(weights)
    return network
