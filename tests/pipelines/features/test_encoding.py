"""Encoding photo files, also when memory runs out."""

import numpy as np
import pytest
import torch

from pipelines.errors import DishlensError
from pipelines.features import encoding
from pipelines.features.backbones import backbone_of
from pipelines.serving.finder import best_rows


@pytest.fixture
def artifact(workspace, dataset):
    return encoding.ensure_encoder(workspace, backbone_of(workspace))


@pytest.fixture
def photos(tmp_path, picture):
    paths = [tmp_path / f"{number}.jpg" for number in range(11)]
    for number, path in enumerate(paths):
        picture(number, (101, 70)).save(path)
    return paths


def pooled(artifact, paths):
    return np.concatenate([batch["pooled"] for batch in encoding.encode_photos(artifact, paths, "cpu")]).astype(float)


def limit_memory(monkeypatch, encoder, most):
    """Make batches of more photos than `most` fail, and give the list of the sizes that are tried."""
    forward, tried = encoder.forward, []

    def limited(batch):
        tried.append(len(batch))
        if len(batch) > most:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(batch)

    monkeypatch.setattr(encoder, "forward", limited)
    monkeypatch.setattr(encoder, "batch_size", 8)
    return tried


def test_the_batch_backs_off_and_loses_no_photo(artifact, photos, monkeypatch):
    expected = pooled(artifact, photos)
    tried = limit_memory(monkeypatch, encoding.open_encoder(artifact, "cpu"), 3)
    assert pooled(artifact, photos) == pytest.approx(expected, abs=0.02 * expected.max())
    assert tried == [8, 4, 2, 2, 2, 2, 2, 1]


def test_no_memory_for_one_photo_is_explained(artifact, photos, monkeypatch):
    limit_memory(monkeypatch, encoding.open_encoder(artifact, "cpu"), 0)
    with pytest.raises(DishlensError, match="not enough memory"):
        pooled(artifact, photos)


def test_a_damaged_photo_is_named(artifact, photos):
    photos[9].write_bytes(photos[9].read_bytes()[:-200])
    with pytest.raises(DishlensError, match=r"9\.jpg: the photo is damaged"):
        pooled(artifact, photos)


@pytest.mark.parametrize("top", [1, 7, 50, 99])
def test_the_best_rows_are_those_of_a_stable_sort(top):
    scores = np.random.default_rng(0).integers(9, size=50).astype(np.float32)
    assert best_rows(scores, top).tolist() == np.argsort(-scores, kind="stable")[:top].tolist()
