import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import timm
from safetensors.torch import save_file

from pipelines import flow
from pipelines.errors import DishlensError
from pipelines.features.encoding import encode_photos
from pipelines.features.stage import extract_shard, stored_features
from pipelines.features.store import FeatureStore
from pipelines.ingest.importing import import_path
from pipelines.models.feature_plan import extract_features, plan_shards
from pipelines.models.train import job_of
from pipelines.store.kinds import DatasetVersion, EncoderWeights
from pipelines.store.tables import read_table


def photos_of(workspace, dataset):
    return read_table(DatasetVersion.get(workspace, dataset).path / "recipes.parquet")["photo"].to_pylist()


def stored_rows(workspace):
    return sum(len(np.load(path)) for path in workspace.root.glob("features/*/*/pooled.npy"))


def test_each_photo_gets_its_own_features(workspace, dataset):
    photos = photos_of(workspace, dataset)
    arrays = stored_features(workspace, job_of(workspace, dataset, "cca").encoders[0], photos)
    rows = np.array([60, 3, 17, 3])
    (encoder,) = EncoderWeights.history(workspace)
    (direct,) = encode_photos(encoder, [workspace.root / photos[row] for row in rows], "cpu")
    for name in ("grid", "pooled"):
        assert arrays[name][rows].dtype == np.float16
        np.testing.assert_allclose(arrays[name][rows], direct[name], atol=0.02 * direct[name].max())
    assert np.ptp(direct["pooled"], axis=0).max() > 0.1 * direct["pooled"].max()


def test_only_needed_encoders_are_planned(workspace, dataset):
    plans = [plan_shards(workspace, dataset, names) for names in (["common-3"], ["cca", "nic"], ["cca", "devise++"])]
    assert [len(plan) for plan in plans] == [0, 4, 8]


def test_workers_may_take_the_same_shards(workspace, dataset):
    shards = json.loads(json.dumps(plan_shards(workspace, dataset, ["cca"])))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda shard: extract_shard(workspace, shard), sorted(shards * 2, key=str)))
    extract_shard(workspace, shards[0])
    assert plan_shards(workspace, dataset, ["cca"]) == []
    assert stored_rows(workspace) == 64


def test_a_failed_shard_leaves_nothing_and_is_done_next_time(workspace, dataset):
    photo = workspace.root / max(photos_of(workspace, dataset))
    content = photo.read_bytes()
    photo.write_bytes(content[:100])
    with pytest.raises(DishlensError, match=photo.name):
        extract_features(workspace, dataset, ["cca"])
    assert stored_rows(workspace) == 48
    photo.write_bytes(content)
    assert extract_features(workspace, dataset, ["cca"]) == 1


def test_a_new_dataset_computes_new_photos_only(workspace, dataset, write_table, tmp_path):
    extract_features(workspace, dataset, ["cca"])
    import_path(workspace, write_table(tmp_path / "more", ["train"] * 4, seed=1))
    assert extract_features(workspace, flow.build(workspace).key, ["cca"]) == 1
    assert stored_rows(workspace) == 68


def test_other_weights_or_another_size_mean_other_features(workspace, dataset, configure):
    extract_features(workspace, dataset, ["cca"])
    assert plan_shards(configure(replacing=("shard_size = 16", "shard_size = 5")), dataset, ["cca"]) == []
    assert plan_shards(configure(replacing=("size = 64", "size = 96")), dataset, ["cca"])
    save_file(timm.create_model("test_resnet").state_dict(), workspace.root / "backbone.safetensors")
    assert plan_shards(configure(), dataset, ["cca"])


def test_a_missing_weights_file_is_an_error(workspace, dataset):
    (workspace.root / "backbone.safetensors").unlink()
    with pytest.raises(DishlensError, match=r"features\.weights"):
        plan_shards(workspace, dataset, ["cca"])


def test_writing_and_reading_hold_a_batch_in_memory_and_not_the_store(workspace):
    store, items = FeatureStore(workspace, "big"), [f"{row:064x}" for row in range(400)]
    tracemalloc.start()
    store.add(items, ({"grid": np.full((1, 49, 512), row, np.float16)} for row in range(400)))
    batch = store.open(items[::-1])["grid"][np.array([0, 399])]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert batch[:, 0, 0].tolist() == [399, 0]
    assert peak < 400 * 49 * 512 * 2 / 10


def test_a_damaged_shard_says_what_to_do(workspace):
    store = FeatureStore(workspace, "cut")
    store.add(["a"], [{"pooled": np.ones((1, 512), np.float16)}])
    (file,) = workspace.root.glob("features/cut/*/pooled.npy")
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(DishlensError, match="Delete its folder"):
        store.open(["a"])["pooled"][np.array([0])]
