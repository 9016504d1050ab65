import pytest
from parsel import Selector

from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.ingest.importing import import_path
from pipelines.models.evaluate import evaluate
from pipelines.models.train import train_model
from pipelines.reporting.breakdown import break_down
from pipelines.store.files import read_json
from pipelines.store.kinds import Report, TrainedModel
from training.metrics import retrieval

TEST_KEYS = [f"dish-0-{number}" for number in range(52, 64)]


@pytest.fixture
def best_match(workspace, dataset, configure):
    """The best-match table of cca, given the text of a relevance file."""

    def run(text):
        (workspace.root / "same.csv").write_text(text)
        changed = configure('[evaluate]\nrelevance = "same.csv"')
        evaluation = evaluate(changed, dataset, [train_model(changed, dataset, "cca").key])
        return read_json(evaluation.path / "metrics.json")["retrieval"]["cca"]["best_match"]

    return run


def test_the_report_has_the_papers_tables_and_both_attention_layers(dataset, configure, monkeypatch):
    monkeypatch.setattr(retrieval, "BAG_SIZES", (10, 100))
    workspace = configure("[evaluate]\ngallery = 8")
    paths = flow.retrain(workspace, dataset, ["cca", "san-cosine"]).outputs(workspace)
    cca = read_json(paths["metrics"])["retrieval"]["cca"]
    assert (cca["gallery"], list(cca["bags"]), cca["bags"]["10"]["queries"]) == (8, ["10"], 10)
    assert (cca["best_match"]["source"], cca["unseen_dishes"]["known"]["queries"]) == ("titles", 8)
    assert cca["unseen_dishes"]["known"]["mrr"] == pytest.approx(cca["mrr"])

    page = Selector(paths["report"].read_text("utf-8"))
    assert page.css("#bags-10 tbody th::text").getall()[-1] == "chance"
    assert page.css("#unseen-dishes tbody th::text").getall() == ["known", "unknown"]
    assert page.css("#best-match")
    assert page.css("#attention img::attr(alt)").getall() == ["Photo", "Layer 1", "Layer 2"] * 6


def test_a_relevance_file_says_which_recipes_are_one_dish(best_match, workspace, caplog):
    with caplog.at_level("WARNING", "pipelines"):
        table = best_match("ID,Dish\nnobody,soup\n" + "".join(f"{key},Soup\n" for key in TEST_KEYS))
    assert table["source"] == "given"
    assert {group["relevant"]: group["queries"] for group in table["groups"] if group["queries"]} == {"12-15": 12}
    assert "nobody" in caplog.text
    assert best_match("id,dish\n" + "".join(f"{key},{key}\n" for key in TEST_KEYS))["all"]["queries"] == 0
    assert len(list(workspace.root.glob("scores/*"))) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,dish\nnobody,soup\n", "names no recipe"),
        ("id,kind\ndish-0-1,soup\n", "no dish column"),
        ("recipe,dish\ndish-0-1,soup\n", "no column `id`"),
        ("id,dish\ndish-0-1,soup\ndish-0-1,stew\n", "two dishes"),
    ],
)
def test_a_wrong_relevance_file_is_refused(best_match, text, message):
    with pytest.raises(DishlensError, match=message):
        best_match(text)


def test_a_missing_relevance_file_is_named(dataset, configure):
    with pytest.raises(DishlensError, match=r"gone\.csv.*evaluate\.relevance"):
        evaluate(configure('[evaluate]\nrelevance = "gone.csv"'), dataset, [])


def test_the_report_opens_with_the_models_in_use_and_follows_the_ledger(served, command):
    def opening():
        return " ".join(Selector(Report.require(served).page.read_text("utf-8")).css("#serving ::text").getall())

    first = opening()
    assert TrainedModel.current(served, "captions").key in first and "best of the models that see the photo" in first
    command("promote", "common-3", "--reason", "<i>Short</i>")
    assert "chose it, saying “<i>Short</i>”" in opening()
    command("rollback")
    assert "went back to it" in opening() and "<i>Short</i>" not in opening()


def test_scores_are_split_by_source_and_language(workspace, save_table, recipe_rows):
    chinese = recipe_rows(range(10, 12), title="番茄炒蛋", ingredients=["番茄 2个", "鸡蛋 3个"])
    import_path(workspace, save_table(recipe_rows(range(3)), "west"))
    import_path(workspace, save_table(chinese + recipe_rows([20]), "east"))
    rows = list(RecipeTable(dataset := flow.build(workspace)).rows("id", "title"))
    ranks = {row["id"]: 4 if row["title"] == "番茄炒蛋" else 1 for row in rows}
    titles = {row["id"]: "番茄炒蛋" for row in rows}
    tables = break_down(dataset, {"retrieval": ranks, "captions": titles})
    assert [(row["name"], row["mrr"]) for row in tables["Source"]] == [("east/recipes", 0.5), ("west/recipes", 1)]
    assert [(row["name"], row["queries"], row["first"], round(row["cider_d"])) for row in tables["Language"]] == [
        ("English", 4, 1, 0),
        ("Chinese", 2, 0, 1000),
    ]
