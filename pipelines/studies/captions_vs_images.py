"""Spend the same number of captions on many photos, or on a fifth of them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.errors import DishlensError
from pipelines.features.backbones import backbone_of
from pipelines.models.finetuning.stage import at_classifier_size
from pipelines.store.workspace import Workspace
from pipelines.studies.caption_groups import captioner_page, compare_captioners, sizes, tally
from pipelines.studies.corpora import Sample, flickr_corpus
from pipelines.studies.findings import WriteUp
from pipelines.studies.flickr import CaptionedPhoto, read_flickr
from pipelines.studies.trials import Bench

CAPTIONS = 5
MORE_PHOTOS, MORE_CAPTIONS = "more photos", "more captions"

log = logging.getLogger(__name__)


def measure(workspace: Workspace, folder: Path) -> dict[str, Any]:
    flickr = read_flickr(folder)
    photos = _fully_captioned(flickr.photos, folder)
    left_out = len(flickr.missing) + len(flickr.unlisted) + len(flickr.photos) - len(photos)
    if left_out:
        log.warning("Left out %d photos that lack their file, a split or %d captions.", left_out, CAPTIONS)
    corpus = flickr_corpus(workspace, photos, folder)
    corpus = replace(corpus, train=corpus.train[: len(corpus.train) // CAPTIONS * CAPTIONS])
    bench = Bench(workspace, corpus, at_classifier_size(backbone_of(workspace)), folder.resolve().name)
    draws = {MORE_PHOTOS: one_caption_each, MORE_CAPTIONS: a_fifth_with_all}
    return {
        **corpus.describe(),
        "backbone": bench.backbone.name,
        "split": flickr.split_source,
        "left_out": left_out,
        "groups": {name: bench.captioners(partial(draw, corpus.train)) for name, draw in draws.items()},
    }


def one_caption_each(photos: Sequence[Sample], seed: int) -> list[Sample]:
    random = np.random.default_rng(seed)
    return [replace(photo, captions=(photo.captions[random.integers(CAPTIONS)],)) for photo in photos]


def a_fifth_with_all(photos: Sequence[Sample], seed: int) -> list[Sample]:
    rows = np.random.default_rng(seed).permutation(len(photos))[: len(photos) // CAPTIONS]
    return [replace(photos[row], captions=photos[row].captions[:CAPTIONS]) for row in rows]


def write_up(results: Mapping[str, Any]) -> WriteUp:
    groups, count = results["groups"], results["photos"]["train"]
    comparisons = compare_captioners(groups, MORE_PHOTOS, MORE_CAPTIONS)
    quality = comparisons["cider_d"].choose("better", "neither clearly better nor worse", "worse")
    variety = comparisons["unique"].choose("more varied", "neither clearly more nor less varied", "less varied")
    finding = (
        f"Against {count:,} photos with one caption each, {count // CAPTIONS:,} with five give captions that are "
        f"{quality} ({tally(comparisons)}), and {variety} ({comparisons['unique'].evidence()})."
    )
    method = (
        f"{len(groups[MORE_PHOTOS])} NIC captioners were trained in each way on {results['backbone']} vectors, with "
        f"{sizes(results)}; the split was {results['split']}, and {results['left_out']:,} photos were left out. Each "
        "seed draws its own captions or photos. A test photo is scored against all its captions."
    )
    return captioner_page(finding, method, groups, list(comparisons.values()))


def _fully_captioned(photos: Sequence[CaptionedPhoto], folder: Path) -> list[CaptionedPhoto]:
    kept = [photo for photo in photos if photo.split != "train" or len(photo.captions) >= CAPTIONS]
    if (count := sum(photo.split == "train" for photo in kept)) < CAPTIONS:
        raise DishlensError(
            f"The study needs at least {CAPTIONS} training photos with {CAPTIONS} captions each, and {folder} has "
            f"{count}. Name a Flickr8k or Flickr30k folder."
        )
    return kept
