"""What each release is asked about its workspace, and today's code is asked again.

A question starts in a folder with a fresh copy of the archive. It asserts what is right in any version, and returns
what must stay the same.
"""

import json
import os
import shutil
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq

from tests.releases.client import answer, lines, mirror, output

ARCHIVE = "workspace.tar.xz"
WORKSPACE = Path("workspace")
PHOTOS = [f"queries/{number}.png" for number in range(4)]
RETRIEVERS = ("cca", "pls", "devise", "devise++", "san", "san-cosine", "dual")
CAPTIONERS = ("common-3", "common-bigram", "common-trigram", "nearest", "nic", "mrnn", "titler")


def ask(question, release, folder):
    """It changes the environment and the logging, so it wants a process of its own."""
    shutil.unpack_archive(release / ARCHIVE, folder)
    shutil.copy(release / "settings.toml", folder)
    os.environ["DISHLENS_WORKSPACE"] = str(folder / WORKSPACE)
    with chdir(folder):
        return json.loads(json.dumps(question(), default=sorted))


def opens():
    _verify()
    status = answer("status")
    assert Path(status["report"]).is_file()
    return {
        **{key: status[key] for key in ("sources", "versions", "mistake", "stopped")},
        "models": {model["name"]: model["version"] for model in status["models"]},
        "promoted": {task: model["version"] for task, model in status["promoted"].items()},
        "promotions": answer("promote")["history"],
        "recipes": _recipes(),
        "vocabulary": _vocabulary(),
    }


def searches():
    found = {model: _scores("--model", model) for model in (*RETRIEVERS, "dual:no-titles")}
    table = {model: _scores("--model", model, "--recipes", "newcomers/recipes.jsonl") for model in ("cca", "dual")}
    _verify()
    return {"promoted": _scores(), **found, "in a table": table}


def captions():
    return {"promoted": _captions(), **{model: _captions("--model", model) for model in CAPTIONERS}}


def answers_python_calls():
    import dishlens

    (best,) = dishlens.search(PHOTOS[0], 1, model="cca", workspace=WORKSPACE)
    return {
        "search": [best.title, round(best.score, 3)],
        "caption": dishlens.caption(Path(PHOTOS[1]).read_bytes(), model="nic"),
        "explain": [layer.size for layer in dishlens.explain(PHOTOS[0], best.id)],
    }


def collects_nothing_twice():
    """The recipe that was taken down is still in the table."""
    with mirror("blog") as url:
        crawled = answer("crawl", "blog", "--base-url", url)
    imported = answer("import", "house", "--source", "house")
    for intake in (crawled, imported):
        assert (intake["added"], intake["updated"]) == (0, 0), intake
    _verify()
    return {"unchanged": imported["unchanged"], "rejected": imported["rejected"], "sources": _sources()}


def keeps_its_vectors():
    return answer("features", "--models", ",".join(RETRIEVERS))


def builds_and_survives_gc():
    """New recipes force a real build. With other shares, only the ledger can keep the splits."""
    recipes, vocabulary = _recipes(), _vocabulary()
    settings = WORKSPACE / "dishlens.toml"
    settings.write_text(settings.read_text().replace("_share = 0.2", "_share = 0.05"))
    output("import", "newcomers", "--source", "newcomers")
    dataset = answer("build")
    now, curated = _recipes(), _vocabulary()
    assert now.items() > recipes.items()
    assert curated["ids"].items() > vocabulary["ids"].items()
    tables = Path(dataset["path"]).glob("*.parquet")
    columns = {table.name: {field.name: str(field.type) for field in pq.read_schema(table)} for table in tables}
    assert "models" in {item["kind"] for item in answer("gc", "--delete")["items"]}
    _verify()
    return {
        "new ids": sorted(now.keys() - recipes),
        "rejected": dataset["rejected"],
        "columns": dict(sorted(columns.items())),
        "vocabulary": curated,
        "search": _scores(),
        "caption": _captions(),
        "rolled back to": answer("rollback", "retrieval")["promoted"]["retrieval"]["version"],
        "search after that": _scores(),
    }


def survives_forget():
    before = _recipes()
    removed = [answer("forget", *what)["recipes"] for what in (["r0"], ["https://blog.invalid/recipe-200.html"])]
    _verify()
    after = _recipes()
    assert after.items() < before.items()
    return {
        "removed": removed,
        "gone": sorted(before.keys() - after),
        "refused": answer("import", "house", "--source", "house")["rejected"],
        "search": _scores(),
    }


def _verify():
    result = answer("verify")
    assert result["checked"] and result["faults"] == []


def _sources():
    return answer("status")["sources"]


def _recipes():
    """The current dataset, a line for each id."""
    rows = pq.read_table(Path(answer("status")["dataset"]["path"], "recipes.parquet")).to_pylist()
    columns = ("source", "key", "title", "split", "group", "photo")
    return {row["id"]: " | ".join(row[column] for column in columns) for row in rows}


def _vocabulary():
    return {
        "ids": {entry["name"]: entry["id"] for entry in lines("vocab", "list") if entry["recipes"] > 1},
        "names": {line["line"]: line["names"] for line in lines("normalize", "lines.txt")},
        "decisions": {name: answer("vocab", "show", name)["decisions"] for name in ("thyme", "celery", "garlic")},
    }


def _scores(*options):
    """The scores of fixed recipes, as the order of two that are nearly equal depends on the processor."""
    results = answer("search", PHOTOS[0], "--top", 1000, *options)["results"]
    scores = [match["score"] for match in results]
    assert scores == sorted(scores, reverse=True)
    fixed = sorted(results, key=lambda match: match["id"])[:8]
    scale = max(map(abs, scores))
    relative = {match["id"]: round(match["score"] / scale, 3) for match in fixed}
    return {"ranked": len(results), "scale": round(scale, 3), **relative}


def _captions(*options):
    return [line["caption"] for line in lines("caption", *PHOTOS, *options)]


QUESTIONS = (
    opens,
    searches,
    captions,
    answers_python_calls,
    collects_nothing_twice,
    keeps_its_vectors,
    builds_and_survives_gc,
)
SLOW_QUESTIONS = (survives_forget,)
