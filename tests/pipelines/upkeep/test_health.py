import json
import os
import time
import tomllib

import pytest

from pipelines import flow
from pipelines.errors import GateError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.settings import Settings, load_settings
from pipelines.store import notices, raw
from pipelines.store.files import write_json
from pipelines.store.last_good_settings import settings_for_dags
from pipelines.store.workspace import Workspace
from pipelines.upkeep.health import find_problems
from tests.crawlers.sites import Reply


def kinds(workspace, settings=None):
    if settings is not None:
        (workspace.root / "dishlens.toml").write_text(settings)
    return [problem.kind for problem in find_problems(Workspace(workspace.root))]


@pytest.fixture
def listed(workspace, save_table, recipe_rows):
    """The settings of a listed table, which has been imported by its path."""
    settings = f'[sources.house]\npath = "{(table := save_table(recipe_rows(range(30))))}"\n'
    assert kinds(workspace, settings) == ["uncollected"]
    assert import_path(Workspace(workspace.root), table).source == "house"
    assert kinds(workspace) == []
    return settings


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('[sources.a]\nspider = "yumly"', "needs a `url`"),
        ("[sources.yumly]", "needs a `url`"),
        ('[sources.a]\nurl = "htp:/blog"', "not a web address"),
        ('[sources.a]\nspider = "yummly"\nbase_url = "mirror"', "not a web address"),
        ('[sources.a]\nspider = "commoncrawl"', "Name the sites"),
        ('[sources.a]\npath = "gone.csv"', "gone.csv"),
        ('[airflow]\nnotify = ["ops.example.org"]', "ops.example.org"),
        ('[airflow]\nnotify = ["a@example.org, b@example.org"]', "not one e-mail address"),
    ],
)
def test_a_mistake_that_loading_misses_is_a_problem(workspace, settings, named):
    assert kinds(workspace, settings)[0] == "settings"
    assert named in find_problems(Workspace(workspace.root))[0].message


def test_a_source_goes_stale_after_two_missed_refreshes(workspace, listed):
    (record,) = workspace.root.glob("notices/collected/*.json")
    record.unlink()  # As in a workspace of the first release, where the raw file's time stands in
    for days, expected in ((6, []), (15, ["stale"])):
        os.utime(raw.file_of(workspace, "house"), (time.time() - days * 86400,) * 2)
        assert kinds(workspace) == expected
    write_json(record, {"when": "2020-01-01T00:00:00+00:00"})
    assert kinds(workspace, f'{listed}[airflow]\nrefresh_schedule = "never"') == []
    assert kinds(workspace, f'{listed}[airflow]\nrefresh_schedule = "never"\nstale_days = 30') == ["stale"]


def test_a_failed_crawl_fails_the_check_until_one_succeeds(workspace, site, cli):
    site.add_recipes(range(2))
    (workspace.root / "dishlens.toml").write_text(f'[sources.blog]\nurl = "{site.url}/"')
    failed = notices.TaskRun("refresh_dataset", "monday", "collect_blog", -1)
    notices.record_failure(workspace, failed, "Down.")
    state = json.loads(cli("status", "--check", "--json", status=1).stdout)
    assert [problem["kind"] for problem in state["problems"]] == ["uncollected", "failed"]
    assert "Down." in cli("status").stdout
    cli("crawl", site.url)
    cli("status", "--check")
    site.routes.update({path: Reply(status=403) for path in ["/", *site.routes]})
    cli("crawl", "blog", status=1)
    assert kinds(workspace) == ["failed"]
    assert kinds(workspace, "") == []


def test_a_stopped_version_is_a_problem_until_it_is_accepted(workspace, listed, save_table, recipe_rows, cli):
    flow.build(workspace)
    import_path(workspace, save_table(recipe_rows(range(10))), ImportOptions(replace=True))
    with pytest.raises(GateError):
        flow.build(workspace)
    notices.record_failure(workspace, notices.TaskRun("apply_curation", "monday", "gate", -1), "Stopped.")
    assert set(kinds(workspace)) == {"stopped", "failed"}
    cli("accept", "--reason", "It has shrunk.")
    assert kinds(workspace) == []


def test_training_by_command_clears_that_models_failure_alone(served):
    for index, model in enumerate(("cca", "nic")):
        notices.record_failure(served, notices.TaskRun("retrain", "monday", "train", index, model), "Out of memory.")
    notices.record_failure(served, notices.TaskRun("retrain", "monday", "report", -1), "No space.")
    flow.retrain(served, flow.build(served).key, ["cca"])
    assert [notice["item"] for notice in notices.failures(served)] == ["nic"]


def test_dags_keep_the_last_good_settings(workspace):
    file = workspace.root / "dishlens.toml"
    file.write_text('sede = 1\nairflow = {notify = ["first@example.org"]}')
    assert settings_for_dags(workspace.root).airflow.notify == ("first@example.org",)
    file.write_text('airflow = {notify = ["ops@example.org"]}\n[sources.yummly]')
    good = settings_for_dags(workspace.root)
    file.write_text("[airflow")
    assert settings_for_dags(workspace.root) == good != Settings()
    assert settings_for_dags(absent := workspace.root / "absent") == Settings() and not absent.exists()


def test_init_writes_every_default_as_a_comment_and_replaces_nothing(workspace, cli):
    cli("init")
    text = (file := workspace.root / "dishlens.toml").read_text()
    assert load_settings(workspace.root).model_dump() == Settings().model_dump()
    lines = [line for line in text.partition("# What a sch")[2].splitlines()[6:] if "not set by" not in line]
    given = tomllib.loads("\n".join(line[2:] if line.split()[2:3] == ["="] else line for line in lines))
    assert given["gate"]["max_row_loss"] == 0.3
    assert Settings.model_validate(given).model_dump() == Settings().model_dump()
    file.write_text("seed = 1")
    assert "exists" in cli("init", status=1).stderr and file.read_text() == "seed = 1"


def test_a_variable_says_what_the_auto_preset_means(workspace, monkeypatch):
    monkeypatch.setenv("DISHLENS_PRESET", "gpu")
    assert load_settings(workspace.root).active_preset == "gpu"
    (workspace.root / "dishlens.toml").write_text('preset = "paper"')
    assert load_settings(workspace.root).active_preset == "paper"
