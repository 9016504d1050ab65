import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.schema import RecipeTable
from pipelines.features.audit import copies, findings
from pipelines.features.audit.mismatch import measure_fits
from pipelines.features.audit.overlay import Overlay, Placement, thumbnail
from pipelines.features.audit.schema import AuditTable, latest_audit
from pipelines.features.audit.stage import audit_dataset, exclude_flagged
from pipelines.features.audit.vectors import audit_encoders
from pipelines.features.encoding import encoder_key
from pipelines.features.stage import missing_photos
from pipelines.features.store import FeatureStore, StoredRows
from pipelines.features.texts import text_encoder_key, text_item
from pipelines.ingest.importing import import_path
from pipelines.models import catalog
from pipelines.store.files import digest_of
from pipelines.store.kinds import Audit, DatasetVersion, EncoderWeights, TrainedModel
from pipelines.store.photos import as_jpeg, decode_photo
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage
from training.food_check import FOOD, OTHER, unit
from training.tower_options import SIGLIP

PLAIN = [f"plain{number}" for number in range(20)]
FAULTY = ["leak", "logo", "swap1", "swap2", "crop", "small", "soft"]
COPIED = {"leak": "plain0", "crop": "plain0", "shared": "plain1"}
ON_ENCODER = '[train.models.dual]\nphoto_encoder = "{0}"\ntext_encoder = "{0}"\nphoto_size = 32\n'


def scene(seed):
    """Broad light and shade, which every second scene shares, under fine detail of its own."""
    broad, fine = (
        Image.fromarray(np.random.default_rng(each).integers(0, 256, (*size, 3), np.uint8))
        for each, size in ((seed // 2, (4, 5)), (1000 + seed, (20, 30)))
    )
    return Image.blend(broad.resize((240, 160)), fine.resize((240, 160), Image.Resampling.NEAREST), 0.4)


def id_of(key):
    return digest_of(["table/recipes", key])


def store_vectors(workspace, dataset):
    """As a perfect encoder would give them: an axis for food, one for other things, and one for each dish."""
    axes = dict(zip(["food", "other", *PLAIN, *FAULTY], np.eye(32), strict=False))
    rows, encoders = list(RecipeTable(dataset).rows("key", "title", "photo")), audit_encoders(workspace)
    shown = {**COPIED, "swap1": "swap2", "swap2": "swap1", "logo": "other", "small": "other"}
    photos = {Path(row["photo"]).stem: axes[shown.get(row["key"], row["key"])] + axes["food"] / 2 for row in rows}
    texts = {row["title"]: axes[COPIED.get(row["key"], row["key"])] for row in rows}
    texts |= dict.fromkeys(FOOD, axes["food"]) | dict.fromkeys(OTHER, -axes["food"])
    texts["a photo of a logo."] = axes["other"]
    by_item = {text_item(text): vector for text, vector in texts.items()}
    for key, vectors in ((encoder_key(encoders.photo_spec), photos), (text_encoder_key(encoders.text_spec), by_item)):
        FeatureStore(workspace, key).add(list(vectors), [{"embedding": np.stack(list(vectors.values()))}])


@pytest.fixture(scope="module")
def audited_once(tmp_path_factory, siglip, recipe_rows):
    folder = tmp_path_factory.mktemp("audited")
    photos = {key: scene(2 * number) for number, key in enumerate([*PLAIN, *FAULTY])}
    photos |= {
        "leak": ImageOps.grayscale(ImageOps.mirror(photos["plain0"])),
        "crop": photos["plain0"].crop((36, 0, 240, 136)).resize((480, 320), Image.Resampling.NEAREST),
        "shared": photos["plain1"],
        "small": photos["small"].resize((24, 16)),
        "soft": photos["soft"].filter(ImageFilter.GaussianBlur(5)),
    }
    (table := folder / "table").mkdir()
    with (table / "recipes.jsonl").open("w") as file:
        for row, (key, photo) in zip(recipe_rows(range(len(photos))), photos.items(), strict=True):
            photo.save(table / f"{key}.png")
            split = {"leak": "test", "plain2": "val"}.get(key, "train")
            print(json.dumps({**row, "id": key, "title": key, "image": f"{key}.png", "split": split}), file=file)
    workspace = Workspace(folder / "workspace")
    (workspace.root / "dishlens.toml").write_text(ON_ENCODER.format(siglip))
    import_path(workspace, table)
    store_vectors(workspace, dataset := flow.build(workspace))
    audit_dataset(workspace, dataset.key)
    return workspace.root


@pytest.fixture
def audit(audited_once, workspace):
    shutil.copytree(audited_once, workspace.root, dirs_exist_ok=True)
    return latest_audit(workspace)


def test_each_fault_is_found_with_its_reason_worst_first(audit):
    rows = {row["title"]: row for row in AuditTable(audit).rows()}
    assert list(rows)[:2] + sorted(list(rows)[2:4]) + list(rows)[4:] == FAULTY
    flags = ["copy", "not_a_dish", "mismatch", "mismatch", "copy", "tiny", "blurred"]
    assert [row["flags"] for row in rows.values()] == [[flag] for flag in flags]
    assert {key: row["copy_of"] for key, row in rows.items() if row["copy_of"]} == dict.fromkeys(
        ["leak", "crop"], id_of("plain0")
    )
    told = {
        "leak": "a mirrored, grey copy of that of “plain0”. This recipe is in test, and that one in train.",
        "crop": "a cropped copy of that of “plain0”.",
        "logo": "It looks like a logo.",
        "swap1": "more like “swap2”.",
        "small": "only 24 × 16 pixels.",
    }
    assert [key for key, ending in told.items() if not rows[key]["reason"].endswith(ending)] == []
    assert audit.summary == {"rows": 28, "suspects": 7, "flags": {flag: flags.count(flag) for flag in flags}}


def test_the_command_prints_the_rows_and_excludes_those_with_a_flag(audit, workspace, command):
    job = command("audit", "--json", "--exclude", "copy", "--exclude", "Not-a-dish", "--who", "ann")
    assert list(map(json.loads, job.stdout.splitlines())) == list(AuditTable(audit).rows())
    assert "7 of 28 recipes are suspect" in job.stderr
    assert "Excluded 3." in job.stderr
    assert {entry.id: (entry.reason, entry.who) for entry in exclusions.journal(workspace)} == {
        id_of("logo"): ("audit: not_a_dish", "ann"),
        id_of("leak"): ("audit: copy", "ann"),
        id_of("crop"): ("audit: copy", "ann"),
    }
    assert command("audit").stdout.startswith(f"{id_of('leak')}\tcopy\tleak\tThe photo is a mirrored")
    assert "There is no flag 'ugly'" in command("audit", "--exclude", "ugly", status=2).stderr


def test_one_copy_stays_though_the_original_was_excluded(audit, workspace):
    exclusions.exclude(workspace, [id_of("plain0")], "too salty")
    assert exclude_flagged(workspace, audit, ["copy"]).excluded == [id_of("leak")]
    assert exclude_flagged(workspace, audit, ["copy"]).excluded == []


def test_a_recipe_that_a_person_let_back_in_stays(audit, workspace, command):
    exclude_flagged(workspace, audit, ["copy", "tiny"])
    exclusions.include(workspace, [id_of("leak"), id_of("crop"), id_of("small")])
    exclusions.exclude(workspace, [id_of("plain0")], "too salty")
    assert "Kept 2 that `include` had let back in" in command("audit", "--exclude", "copy,blurred").stderr
    assert exclusions.in_force(workspace).keys() == {id_of("plain0"), id_of("soft")}


def test_upkeep_looks_after_audits(audit, workspace, faults):
    exclude_flagged(workspace, audit, ["mismatch"])
    second = audit_dataset(workspace, flow.build(workspace).key)
    assert "mismatch" not in second.summary["flags"]
    collect_garbage(workspace, delete=True)
    assert (Audit.history(workspace), latest_audit(workspace), faults(workspace)) == ([second], second, [])
    AuditTable(second).path.write_bytes(b"damaged")
    assert [fault.path for fault in faults(workspace)] == [AuditTable(second).path]
    forget(workspace, id_of("logo"), flow.build)
    assert (Audit.history(workspace), latest_audit(workspace), faults(workspace)) == ([], None, [])


def test_it_needs_no_model_and_computes_only_what_it_lacks(configure, dataset, siglip, grow, caplog):
    workspace = configure(ON_ENCODER.format(siglip))
    assert latest_audit(workspace) is None
    with caplog.at_level(logging.INFO, "pipelines"):
        audit_dataset(workspace, dataset)
        assert caplog.messages[0].startswith(f"The audit will fetch {siglip}")
        assert "encode 64 photos" in caplog.messages[0]
        larger = grow(workspace, seed=1)
        caplog.clear()
        assert audit_dataset(workspace, larger.key) == latest_audit(workspace)
        assert caplog.messages[0].startswith("The audit will encode 4 photos")
    spec = catalog.options_of(workspace, "dual").photo_spec
    assert missing_photos(workspace, spec, list(RecipeTable(DatasetVersion.require(workspace)).photo)) == []
    assert (len(EncoderWeights.history(workspace)), TrainedModel.history(workspace)) == (2, [])


def test_a_large_dataset_is_judged_in_blocks(audit, workspace, monkeypatch):
    monkeypatch.setattr(findings, "RECIPES_COMPARED", 14)
    monkeypatch.setattr(copies, "ROWS_AT_ONCE", 5)
    monkeypatch.setattr("pipelines.features.audit.stage.REVISION", 0)
    flags = {row["title"]: row["flags"] for row in AuditTable(audit_dataset(workspace, audit.inputs["dataset"])).rows()}
    assert [flags[key] for key in ("leak", "crop", "logo")] == [["copy"], ["copy"], ["not_a_dish"]]
    assert flags.keys() <= {*FAULTY}


def test_encoders_that_share_no_space_give_way_to_the_preset_s(configure):
    encoders = audit_encoders(configure('[train.models.dual]\ntext_encoder = "some/bert"\n'))
    assert (encoders.photo_encoder, encoders.text_encoder, encoders.int8) == (SIGLIP, SIGLIP, True)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    "box", [(0, 0, 240, 160), (18, 12, 222, 148), (0, 24, 204, 160), (36, 24, 204, 136), (40, 0, 200, 160)]
)
def test_a_copy_lies_on_its_original_and_a_like_photo_does_not(box, mirrored):
    def placed(photo):
        photo = ImageOps.mirror(photo.crop(box)) if mirrored else photo.crop(box)
        return Overlay(thumbnail(scene(0))).place(thumbnail(decode_photo(as_jpeg(photo.convert("L")))))

    assert placed(scene(0)) == Placement(mirrored, cropped=box != (0, 0, 240, 160))
    assert placed(scene(1)) is None


def test_flat_photos_are_no_copies():
    flat = thumbnail(Image.new("RGB", (99, 99), "tan"))
    assert Overlay(flat).place(flat) is None


@pytest.mark.parametrize("count", [1, 2, 50])
def test_the_search_in_blocks_finds_the_nearest_rows(tmp_path, monkeypatch, count):
    monkeypatch.setattr(copies, "ROWS_AT_ONCE", 7)
    vectors = np.random.default_rng(0).normal(1, 0.8, (count, 8)).astype(np.float16)
    np.save(tmp_path / "rows.npy", vectors)
    stored = StoredRows([tmp_path / "rows.npy"], np.array([(0, row) for row in range(count)]))
    cosines = unit(vectors) @ unit(vectors).T - 9 * np.eye(count)
    nearest = [(row, other) for row in range(count) for other in np.argsort(-cosines[row])[: copies.NEIGHBOURS]]
    assert set(copies.neighbours(stored)) == {pair for pair in nearest if cosines[pair] >= copies.MIN_COSINE}


@pytest.mark.parametrize("count", [1, 2, 200])
def test_recipes_of_one_dish_are_no_mismatches(count):
    photos = np.random.default_rng(0).normal(1, 0.3, (count, 16))
    fits = measure_fits(photos, np.ones((count, 16)), ["pizza"] * count, np.full(count, 9.0))
    assert (fits.shortfall < 0).all()
