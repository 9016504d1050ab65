"""The fast paths against plain ones, as ratios measured in one run.

    python benchmarks/speed.py [san] [dual] [features] [beam] [--photos FOLDER]

Weights are random and of the real sizes, so nothing is downloaded. The sides take turns, and each ratio is the median
over the rounds. On a busy machine, set OMP_NUM_THREADS=1 and go by CPU time.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor
from torch.utils.data import DataLoader
from torchvision import transforms

from pipelines.features.backbones import backbone_of
from pipelines.features.encoding import encode_photos, ensure_encoder, open_encoder
from pipelines.serving.finder import best_rows
from pipelines.store.workspace import Workspace
from training.data import Photos, Recipes
from training.devices import low_precision
from training.hardware import choose_device
from training.registry import MODELS

RECIPES, INGREDIENTS, REGIONS, CHANNELS = 61_139, 5_990, 196, 512  # As published
TOWER_WIDTH = 768
WORDS, LONGEST_TITLE, POOLED = 2_000, 10, 4_096
PHOTO_SIZE, PHOTO_COUNT = (274, 169), 96
ROUNDS = 3

DEVICE = torch.device(choose_device("auto"))
random = np.random.default_rng(0)

Side = tuple[Callable[[], Any], int]  # A job, and how many items it does
Times = np.ndarray  # Seconds an item: a row for each round, and a column for each of `clocks`


def clocks() -> np.ndarray:
    """CPU time, with that of finished child processes, and wall-clock time."""
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()])


def race(*sides: Side, rounds: int = ROUNDS) -> tuple[list[Times], list[Any]]:
    """Each side's times and its result. A first round warms up, and does not count."""
    results = [job() for job, _ in sides]
    times: list[list[np.ndarray]] = [[] for _ in sides]
    for _ in range(rounds):
        for (job, items), taken in zip(sides, times, strict=True):
            start = clocks()
            job()
            taken.append((clocks() - start) / items)
    return [np.array(taken) for taken in times], results


def report(what: str, ours: Times, theirs: Times, item: str, note: str) -> None:
    cpu, wall = np.median(theirs / ours, axis=0)
    ours_ms, theirs_ms = (1000 * np.median(side[:, 0]) for side in (ours, theirs))
    print(f"{what}: {cpu:.2f}x by CPU time, {wall:.2f}x by wall clock")
    print(f"    {ours_ms:.4g} against {theirs_ms:.4g} CPU-ms a {item}; {note}", flush=True)


def require(holds: Any, message: str) -> None:
    if not holds:
        sys.exit(f"The sides disagree: {message}.")


def untrained(name: str, layout: dict[str, Any], **overrides: Any) -> Any:
    entry = MODELS[name]
    return entry.load()(entry.options("paper", overrides), layout).to(DEVICE).eval()


def random_photos(count: int, array: str, *shape: int) -> Photos:
    return Photos(np.arange(count), {array: random.normal(size=(count, *shape)).astype(np.float16)})


def random_recipes(count: int) -> Recipes:
    """Of about nine ingredients each."""
    packed = np.zeros((count, (INGREDIENTS + 7) // 8), np.uint8)
    places = random.integers(INGREDIENTS, size=(count, 9))
    packed[np.arange(count)[:, None], places // 8] = 128 >> places % 8
    return Recipes(np.arange(count), packed, INGREDIENTS, lambda name, rows: [])


def published_san() -> Any:
    """Fresh attention is nearly even and fresh recipes are nearly alike, which would hide a wrong score."""
    model = untrained("san", {"grid": CHANNELS, "ingredients": INGREDIENTS, "words": []})
    for parameter in model.layers.parameters():
        parameter *= 5
    model.W_R.weight *= 20
    return model


def by_the_equations(model: Any, f: Tensor, r: Tensor) -> Tensor:
    """S for a batch of pairs, from each one's regions f and ingredient vector r."""
    v, u = torch.tanh(model.W_I(f)), torch.tanh(r @ model.W_R.weight.T + model.W_R.bias)
    for layer in model.layers:
        p = layer.w(torch.tanh(layer.A(v) + layer.B(u)[:, None])).softmax(dim=1)
        u = u + (p.mT @ v)[:, 0]
    return torch.tanh(model.w_s(u))[:, 0]


def san(_: Path | None) -> None:
    """The fast side ranks a gallery for 16 photos. The plain side scores 50 of those pairs, the published batch."""
    model, photos, recipes = published_san(), random_photos(16, "grid", REGIONS, CHANNELS), random_recipes(2000)
    rows, columns = random.integers(len(photos), size=50), random.integers(len(recipes), size=50)
    f, r = model.features(photos[rows]), recipes[columns].vectors(DEVICE)
    (fast, plain), (scores, expected) = race(
        (lambda: model.search(photos, model.build_index(recipes)), len(photos) * len(recipes)),
        (lambda: by_the_equations(model, f, r).cpu().numpy(), len(rows)),
    )
    error = np.abs(scores[rows, columns] - expected).max()
    require(error <= 1e-4, f"SAN's scores differ by {error}")
    report("Exact SAN against the equations, pair by pair", fast, plain, "pair", f"scores differ by {error:.0e}")


def dual(_: Path | None) -> None:
    """One encoded photo's ten best recipes, from an index that is in memory."""
    head = {"parts": ["title"], "photo_width": TOWER_WIDTH, "title_width": 0, "words": [], "bank": 0}
    model, exact = untrained("dual", {"head": head, "no_titles": {"head": head}}), published_san()
    titled = Recipes(
        np.arange(RECIPES),
        np.zeros((RECIPES, 0), np.uint8),
        0,
        fetch=lambda name, rows: ["A title"] * len(rows),
        embed=lambda encoder, texts: random.standard_normal((len(texts), TOWER_WIDTH), np.float32),
    )
    index, exact_index = model.build_index(titled), torch.randn(RECIPES, exact.options.dimensions).tanh().to(DEVICE)
    queries, grid = random_photos(20, "embedding", TOWER_WIDTH), random_photos(1, "grid", REGIONS, CHANNELS)
    (fast, slow), _ = race(
        (lambda: [best_rows(model.search(one, index)[0], 10) for one in queries.batches(1)], len(queries)),
        (lambda: best_rows(exact.search(grid, exact_index)[0], 10), 1),
    )
    report("A dual query against exact SAN", fast, slow, "query", f"both rank all {RECIPES:,} recipes")


def generated_jpegs(folder: Path) -> list[Path]:
    """Blurred colours under noise, so that they take about as many bytes as photos do."""
    paths = [folder / f"{number}.jpg" for number in range(PHOTO_COUNT)]
    for path in paths:
        colours = np.asarray(Image.fromarray(random.integers(256, size=(9, 12, 3), dtype=np.uint8)).resize(PHOTO_SIZE))
        Image.fromarray((colours + random.normal(0, 12, colours.shape)).clip(0, 255).astype(np.uint8)).save(path)
    return paths


class PlainPhotos(torch.utils.data.Dataset):
    def __init__(self, paths: list[Path], size: int) -> None:
        self.paths = paths
        scale = transforms.Resize(size, transforms.InterpolationMode.BICUBIC), transforms.CenterCrop(size)
        normalise = transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
        self.transform = transforms.Compose([*scale, transforms.ToTensor(), normalise])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> Tensor:
        return self.transform(Image.open(self.paths[row]).convert("RGB"))


def features(folder: Path | None) -> None:
    """The default backbone, at this machine's default size."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        paths = sorted(folder.glob("*.jp*g"))[:PHOTO_COUNT] if folder else generated_jpegs(root)
        if not paths:
            sys.exit(f"There is no JPEG in {folder}.")
        (root / "dishlens.toml").write_text('[features]\nweights = "random.safetensors"\n')
        workspace = Workspace(root)
        network = timm.create_model(workspace.settings.features.backbone, num_classes=0).eval()
        save_file(network.state_dict(), root / "random.safetensors")
        artifact = ensure_encoder(workspace, backbone_of(workspace))
        encoder, network = open_encoder(artifact, DEVICE.type), network.to(DEVICE)
        pixels = torch.stack([encoder.prepare(Image.open(path).convert("RGB")) for path in paths]).to(DEVICE)
        loader = DataLoader(PlainPhotos(paths, encoder.spec.size), batch_size=32, num_workers=2)

        def network_alone() -> None:
            with torch.inference_mode(), low_precision(DEVICE):
                for batch in pixels.split(encoder.batch_size):
                    encoder.forward(batch)

        def from_files() -> np.ndarray:
            return np.concatenate([batch["grid"] for batch in encode_photos(artifact, paths, DEVICE.type)])

        def plain_loop() -> Tensor:
            return torch.cat([network.forward_features(batch.to(DEVICE)).cpu() for batch in loader])

        # Two races, as whatever runs after the loader's fork pays for a page fault on all the memory that it writes.
        times, _ = race((from_files, len(paths)), (network_alone, len(paths)), rounds=3 * ROUNDS)
        setting = f"{encoder.spec.name} at {encoder.spec.size} px"
        report("Features from files against the tuned network alone", *times, "photo", setting)
        times, (found, expected) = race((from_files, len(paths)), (plain_loop, len(paths)))
    cosine = torch.cosine_similarity(torch.tensor(found).float().mT.flatten(1), expected.flatten(1)).min()
    require(cosine > 0.98, f"a photo's features have a cosine of {cosine}")
    report("Features from files against a DataLoader loop", *times, "photo", f"least cosine {cosine:.4f}")


def beam(_: Path | None) -> None:
    """The same search on 64 photos at once, and on each alone."""
    words = [f"word{number}" for number in range(WORDS)]
    layout = {"words": words, "max_words": LONGEST_TITLE, "pooled": POOLED}
    model, photos = untrained("nic", layout, length_penalty=1.0), random_photos(64, "pooled", POOLED)
    for parameter in model.parameters():  # Else every photo would get the same title.
        parameter *= 4
    (batched, single), (titles, expected) = race(
        (lambda: model.caption(photos), len(photos)),
        (lambda: [model.caption(one)[0] for one in photos.batches(1)], len(photos)),
    )
    require(titles == expected, "the titles differ")
    note = f"the same {len(titles)} titles, {len(set(titles))} distinct"
    report("Batched beam search against one photo at a time", batched, single, "photo", note)


def main() -> None:
    benchmarks = {job.__name__: job for job in (san, dual, features, beam)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(benchmarks)}. Else all.")
    parser.add_argument("--photos", type=Path, help="A folder of JPEGs, in place of generated ones.")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"there is no benchmark {min(unknown)}")
    torch.set_grad_enabled(False)
    print(f"{DEVICE.type}, {torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}")
    for name in arguments.names or benchmarks:
        torch.manual_seed(0)
        benchmarks[name](arguments.photos)


if __name__ == "__main__":
    main()
