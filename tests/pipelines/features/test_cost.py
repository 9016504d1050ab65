from pipelines.features.cost import cpu_minutes, megabytes_to_fetch
from pipelines.features.encoding import ensure_encoder
from pipelines.features.texts import ensure_text_encoder
from tests.training.stand_ins import write_siglip
from training.tower_options import PRESETS, PUBLISHED, SIGLIP, TowerOptions


def test_one_download_serves_both_towers(workspace):
    assert megabytes_to_fetch(workspace, TowerOptions()) == PUBLISHED[SIGLIP].megabytes


def test_encoders_in_the_workspace_are_not_fetched_again(workspace, tmp_path):
    name = str(write_siglip(tmp_path / "mine"))
    options = TowerOptions(photo_encoder=name, text_encoder=name)
    ensure_encoder(workspace, options.photo_spec)
    assert megabytes_to_fetch(workspace, options) is None
    ensure_text_encoder(workspace, options.text_spec)
    assert megabytes_to_fetch(workspace, options) == 0


def test_the_estimate_follows_the_work():
    fast, quality, exact = (
        cpu_minutes(TowerOptions(**PRESETS[each]), 7000, 1500, 3) for each in ("cpu", "quality", "paper")
    )
    assert 3 * fast < quality and 3 * fast < exact
    assert cpu_minutes(TowerOptions(pairs=10), 7000, 0, 3) < cpu_minutes(TowerOptions(), 7000, 0, 3)
    assert cpu_minutes(TowerOptions(text_encoder="mine"), 7000, 1500, 3) is None
