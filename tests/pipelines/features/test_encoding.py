"""What a GPU's feature extraction does, as far as a CPU can stand in for one."""

import numpy as np
import pytest
import torch
from PIL import Image

from pipelines.errors import DishlensError
from pipelines.features import encoding
from pipelines.features.backbones import backbone_of
from pipelines.serving.inference import best_rows
from training.encoders import device_decoding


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
    return np.concatenate([batch["pooled"] for batch in encoding.encode_photos(artifact, paths)]).astype(float)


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
    tried = limit_memory(monkeypatch, encoding.open_encoder(artifact), 3)
    assert pooled(artifact, photos) == pytest.approx(expected, abs=0.02 * expected.max())
    assert tried == [8, 4, 2, 2, 2, 2, 2, 1]


def test_no_memory_for_one_photo_is_explained(artifact, photos, monkeypatch):
    limit_memory(monkeypatch, encoding.open_encoder(artifact), 0)
    with pytest.raises(DishlensError, match="not enough memory"):
        pooled(artifact, photos)


@pytest.mark.parametrize("resample", device_decoding.FILTERS)
@pytest.mark.parametrize(("size", "framing"), [((101, 70), "centre"), ((40, 51), "centre"), ((120, 90), "whole")])
def test_the_device_scales_a_photo_as_the_processor_does(artifact, tmp_path, monkeypatch, size, framing, resample):
    encoder = encoding.open_encoder(artifact)
    monkeypatch.setattr(encoder, "spec", encoder.spec.model_copy(update={"framing": framing}))
    monkeypatch.setattr(encoder, "resample", resample)
    path = tmp_path / "noise.jpg"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)).save(path)
    (found,) = device_decoding.decode_on(torch.device("cpu"), [path.read_bytes()], encoder.spec, resample)
    # Noise overshoots, and what is clipped depends on which way is scaled first.
    assert ((found.int() - encoder.prepare(Image.open(path))).abs() <= 1).float().mean() > 0.99


@pytest.mark.parametrize("fails", [False, True])
def test_only_ordinary_jpegs_go_to_the_device(artifact, photos, picture, monkeypatch, fails):
    exif = Image.Exif()
    exif[274] = 6
    picture(1).save(photos[1], exif=exif)
    picture(2).save(photos[2], "PNG")
    picture(3).convert("CMYK").save(photos[3])
    expected, decode_on, sent = pooled(artifact, photos[:5]), device_decoding.decode_on, []

    def watched(device, files, *rest):
        sent.extend(files)
        if fails:
            raise RuntimeError("nvjpeg failed")
        return decode_on(device, files, *rest)

    monkeypatch.setattr(device_decoding, "decode_on", watched)
    monkeypatch.setattr(encoding, "DECODING_DEVICES", ("cpu", "cuda"))
    assert pooled(artifact, photos[:5]) == pytest.approx(expected, abs=0.02 * expected.max())
    assert sent == [photos[0].read_bytes(), photos[4].read_bytes()]
    photos[0].write_bytes(photos[0].read_bytes()[:-200])
    with pytest.raises(DishlensError, match=r"0\.jpg: the photo is damaged"):
        pooled(artifact, photos)


@pytest.mark.parametrize("top", [1, 7, 50, 99])
def test_the_best_rows_are_those_of_a_stable_sort(top):
    scores = np.random.default_rng(0).integers(9, size=50).astype(np.float32)
    assert best_rows(scores, top).tolist() == np.argsort(-scores, kind="stable")[:top].tolist()
