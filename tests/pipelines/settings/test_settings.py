import pytest

from pipelines.errors import DishlensError
from pipelines.settings import load_settings

TEXT = '# Café\nseed = 3\n\n[sources.mine]\npath = "crème brûlée.csv"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_windows_editors_change_nothing(tmp_path, encoding):
    (tmp_path / "dishlens.toml").write_text(TEXT, encoding, newline="\r\n")
    settings = load_settings(tmp_path)
    assert (settings.seed, settings.sources["mine"].path) == (3, "crème brûlée.csv")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[dataset]\n\nval_shar = 0.2\n", "line 8: unknown key `dataset.val_shar`"),
        ("[datset]\nval_share = 0.2\n", "line 6: unknown key `datset`"),
        ("[dataset]\nval_share = 7\n", "line 7: `dataset.val_share`"),
        ('[train]\ndefault_models = [\n"cca",\n"sam"]\n', "line 7: .*no model `sam`"),
        ('[airflow]\nrefresh_schedule = "often"\n', "line 7: .*no schedule"),
        ("[sources.b]\npath = “b.csv”\n", "line 7.*straight quotes"),
        ('[sources.b]\npath = "C:\\Users\\b.csv"\n', "line 7.*single quotes"),
        ("[sources.b]\npath =", "line 7"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, more, message):
    (tmp_path / "dishlens.toml").write_text(TEXT + more, "utf-8")
    with pytest.raises(DishlensError, match=message):
        load_settings(tmp_path)


def test_the_ending_that_notepad_adds_is_noticed(tmp_path):
    (tmp_path / "dishlens.toml.txt").write_text(TEXT, "utf-8")
    with pytest.raises(DishlensError, match="Rename it"):
        load_settings(tmp_path)
