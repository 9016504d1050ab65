"""A preset's encoder against the plain `transformers` model in 32 bits, by CPU time in one run.

    OMP_NUM_THREADS=1 python benchmarks/encoders.py [--preset quality] [--photos FOLDER] [--titles FILE]

It downloads the real weights. On x86 neither side uses bfloat16, whether the processor has it or not.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from speed import race, report, require

from pipelines.features.encoding import encode_photos, ensure_encoder
from pipelines.features.texts import encode_texts, ensure_text_encoder
from pipelines.store.workspace import Workspace
from training.encoders.towers import TEXT_TOKENS
from training.tower_options import PRESETS, PUBLISHED, TowerOptions

PHOTOS, TEXTS, ROUNDS = 4, 16, 11
LEAST_COSINE = 0.95
DISHES = ("Roast chicken", "Leek and potato soup", "Grilled salmon steaks", "Warm lentil and beetroot salad")
SIDES = ("", " with lemon", " with crisp sage and brown butter", " for a crowd")


def photo_files(given: Path | None, folder: Path) -> list[Path]:
    """The time does not depend on what a photo shows. The cosine does, so it needs real ones."""
    if given:
        return sorted(given.glob("*.jpg"))[:PHOTOS]
    paths = [folder / f"{number}.jpg" for number in range(PHOTOS)]
    for path, colours in zip(paths, np.random.default_rng(0).integers(256, size=(PHOTOS, 6, 9, 3)), strict=True):
        Image.fromarray(colours.astype(np.uint8)).resize((274, 169)).save(path)
    return paths


def compare(item: str, count: int, ours: Any, plain: Any) -> None:
    times, (found, expected) = race((ours, count), (plain, count), rounds=ROUNDS)
    cosines = torch.cosine_similarity(torch.from_numpy(found).float(), expected)
    require(cosines.mean() > LEAST_COSINE, f"the mean cosine is {cosines.mean():.3f}")
    note = f"cosine {cosines.mean():.3f} on average, and {cosines.min():.3f} at least"
    report(f"Encoding a {item} against the plain model", *times, item, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=("cpu", "quality"), default="cpu")
    parser.add_argument("--photos", type=Path, help="A folder of JPEGs, in place of generated ones.")
    parser.add_argument("--titles", type=Path, help="A file with a title on each line, in place of generated ones.")
    arguments = parser.parse_args()
    options = TowerOptions(**PRESETS[arguments.preset])
    name, revision = options.photo_encoder, PUBLISHED[options.photo_encoder].revision
    model = transformers.AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(name, revision=revision)
    torch.set_grad_enabled(False)
    print(f"{name}, {torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}")

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "dishlens.toml").write_text('device = "cpu"')
        workspace, paths = Workspace(folder), photo_files(arguments.photos, folder)
        weights = ensure_encoder(workspace, options.photo_spec)
        ensure_text_encoder(workspace, options.text_spec)
        titles = [dish + side for dish in DISHES for side in SIDES]
        titles = arguments.titles.read_text().splitlines()[:TEXTS] if arguments.titles else titles

        def our_photos() -> np.ndarray:
            return np.concatenate([batch["embedding"] for batch in encode_photos(weights, paths, "cpu")])

        def plain_photos() -> torch.Tensor:
            inputs = processor(images=[Image.open(path).convert("RGB") for path in paths], return_tensors="pt")
            return model.vision_model(**inputs).pooler_output

        def plain_texts() -> torch.Tensor:
            padding = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
            inputs = processor(text=[title.lower() for title in titles], return_tensors="pt", **padding)
            return model.text_model(inputs["input_ids"]).pooler_output

        compare("photo", len(paths), our_photos, plain_photos)
        compare("text", len(titles), lambda: encode_texts(workspace, options.text_spec, titles), plain_texts)


if __name__ == "__main__":
    main()
