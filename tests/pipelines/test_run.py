import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from parsel import Selector

from pipelines import flow
from pipelines.ingest.importing import import_path
from pipelines.store import artifacts
from pipelines.upkeep.status import workspace_status

MODELS = ["cca", "nearest"]
HOSTILE = '<script>alert(1)</script><img src="//x.example/"> {{ 7*7 }} $x$'


def page_of(workspace, report):
    return Selector(report.outputs(workspace)["report"].read_text("utf-8"))


def outputs_made(workspace):
    return {path.parent.relative_to(workspace.root) for path in workspace.root.glob("**/manifest.json")}


def test_the_report_stands_alone_and_shows_the_metrics_and_the_rows(workspace, dataset, configure):
    workspace = configure("[train.models.san-cosine]\nepochs = 2\n")
    report = flow.retrain(workspace, dataset, [*MODELS, "san-cosine"])
    page = page_of(workspace, report)
    metrics = json.loads(report.outputs(workspace)["metrics"].read_text())
    shown = {row.css("th::text").get(): row.css("td::text").get() for row in page.css("#retrieval tbody tr")}
    assert shown["cca"] == f"{metrics['retrieval']['cca']['mrr']:.3f}"
    assert shown["chance"] == f"{sum(1 / rank for rank in range(1, 13)) / 12:.3f}"
    assert page.css("#stages tbody tr:last-child td::text").getall()[:3] == ["64", "64", "0"]
    assert page.css('img[alt="Learning curve of san-cosine"]')
    assert page.css(".example .chip.shared")
    [link] = (each for each in page.css("::attr(src), ::attr(href)").getall() if not each.startswith("data:"))
    assert (report.path / link).resolve() == workspace.root.resolve() / "verdicts" / f"{dataset}.html"
    assert "Generated data" not in page.get()


def test_a_new_version_is_compared_with_the_last_and_text_stays_text(workspace, dataset, save_table, recipe_rows):
    flow.retrain(workspace, dataset, MODELS)
    rows = recipe_rows(range(40), title=HOSTILE, split="test")
    import_path(workspace, save_table(rows, "<b>new"))
    page = page_of(workspace, flow.retrain(workspace, flow.build(workspace).key, MODELS))
    changes = {row.css("th::text").get(): row.css("td::text").getall() for row in page.css("#changes tbody tr")}
    assert changes["Rows of <b>new/recipes"] == ["0", "40", "+40"]
    assert HOSTILE in page.css("b::text").getall()
    assert not page.css("script, img[src^='//']")


def test_a_changed_setting_redoes_just_what_depends_on_it(workspace, dataset, configure):
    settings = f"[train]\ndefault_models = {MODELS}\n"
    workspace = configure(settings)
    assert workspace_status(workspace)["out_of_date"] == [*MODELS, "evaluation", "report"]
    flow.retrain(workspace, dataset, MODELS)
    assert workspace_status(workspace)["out_of_date"] == []
    before = outputs_made(workspace)

    workspace = configure(settings + "[train.models.cca]\ndimensions = 3\n")
    assert workspace_status(workspace)["out_of_date"] == ["cca", "evaluation", "report"]
    flow.retrain(workspace, flow.build(workspace).key, MODELS)
    made = outputs_made(workspace) - before
    assert {path.parts[0] for path in made} - {"validations"} == {"models", "scores", "evaluations", "reports"}
    trained = [artifacts.Artifact(workspace.root / path) for path in made if path.parts[0] == "models"]
    assert [model.summary["name"] for model in trained] == ["cca"]

    workspace = configure(settings + "[train.models.cca]\ndimensions = 3\n[evaluate]\ngallery = 5\n")
    assert workspace_status(workspace)["out_of_date"] == ["evaluation", "report"]


@pytest.mark.parametrize(
    "command", [["--help"], ["--version"], ["status"], ["run", "--models", "cca,nearest", "--json"]]
)
def test_with_nothing_to_do_no_heavy_library_is_loaded(workspace, dataset, command):
    expected = flow.retrain(workspace, flow.build(workspace).key, MODELS).outputs(workspace)
    before = outputs_made(workspace)
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dishlens", *command],
        env={**os.environ, "DISHLENS_WORKSPACE": str(workspace.root)},
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "airflow", "great_expectations", "scrapy", "matplotlib"}
    assert outputs_made(workspace) == before
    if command[0] == "run":
        assert {name: Path(path) for name, path in json.loads(result.stdout).items()} == expected
