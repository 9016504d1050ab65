import base64
import json
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import timm
from scipy import stats

from pipelines.errors import DishlensError, UsageError
from pipelines.store import artifacts, raw
from pipelines.store.files import read_json
from pipelines.store.kinds import BackboneVersion, StudyTrial
from pipelines.store.recipes import RawRecipe
from pipelines.studies import PAGE, RESULTS, backbones, captions_vs_images, run_study, snapshots
from pipelines.studies.caption_groups import MEASURES, compare_captioners
from pipelines.studies.corpora import Sample
from pipelines.studies.findings import compare
from pipelines.studies.trials import Bench

PHOTOS = {"train": 100, "val": 10, "test": 10}


def opened(study):
    """The results, and the text of the plots, after checking what every report must have."""
    results, page = read_json(study.path / RESULTS), (study.path / PAGE).read_text()
    plots = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert len(plots) == page.count("<img") > 0
    assert all({"student", "welch", "mann_whitney"} <= each["tests"].keys() for each in results["comparisons"])
    assert page.count("<tr class=") == len(results["comparisons"])
    return results, " ".join(text for plot in plots for text in ET.fromstring(base64.b64decode(plot)).itertext())


def captioners(level):
    return [dict.fromkeys(MEASURES, level + seed / 10) for seed in range(5)]


def add_titles(workspace, source, titles):
    with raw.writing(workspace, source) as store:
        for number, title in enumerate(titles):
            store.put(RawRecipe(source, str(number), str(number), title, ["salt"]))


def test_transfer_sets_the_fine_tuning_beside_a_run_from_scratch(small, food101):
    workspace = small()
    results, plotted = opened(run_study(workspace, "transfer", [food101]))
    scratch, tuned = (BackboneVersion.get(workspace, run["key"]) for run in results["runs"].values())
    assert (scratch.inputs["pretrained"], scratch.settings["frozen"]) == (False, 0)
    assert tuned.inputs["pretrained"]
    accuracies = [f"{run.summary['scores']['accuracy']:.1%}" for run in (tuned, scratch)]
    assert "{} top-1 against {}".format(*accuracies) in results["finding"]
    assert all(name in plotted for name in ("red", "green", "blue", "from scratch"))
    assert BackboneVersion.current(workspace, "backbone-food-101") is None


def test_snapshots_resumes_with_the_captioners_that_are_missing(small, food101, monkeypatch):
    workspace, train, seen = small(), Bench._train_and_score, []

    def dying(bench, corpus, seed, checkpoint):
        seen.append((bench.label, seed))
        if len(seen) == 4:
            raise KeyboardInterrupt
        return train(bench, corpus, seed, checkpoint)

    monkeypatch.setattr(Bench, "_train_and_score", dying)
    with pytest.raises(KeyboardInterrupt):
        run_study(workspace, "snapshots", [food101])
    study = run_study(workspace, "snapshots", [food101])
    assert run_study(workspace, "snapshots", [food101]) == study
    assert seen[3:] == [("Step 6", 1), ("Step 6", 1), ("Step 12", 0), ("Step 12", 1)]
    results, plotted = opened(study)
    assert len({each["perplexity"] for snapshot in results["snapshots"] for each in snapshot["captioners"]}) == 6
    assert all(name in plotted for name in MEASURES.values())
    assert list((workspace.root / "features").rglob("grid.npy")) == []


def test_backbones_compares_classifiers_and_captioners(small, monkeypatch):
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **more: create(name, **more))
    results, _ = opened(run_study(small(), "backbones"))
    first, second = ([each["perplexity"] for each in side["captioners"]] for side in results["backbones"].values())
    (tests,) = (each["tests"] for each in results["comparisons"] if each["measure"] == "Perplexity")
    assert tests["welch"]["p"] == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
    assert results["finding"].startswith("Against test_resnet, test_byobnet classifies neither clearly")


def test_a_missing_backbone_stops_the_study_before_any_training(small):
    workspace = small("test_byobnet", "no-such-network")
    with pytest.raises(DishlensError, match="no-such-network"):
        run_study(workspace, "backbones")
    assert StudyTrial.history(workspace) == []


def test_captions_vs_images_on_generated_data(small, flickr):
    results, _ = opened(run_study(small(), "captions-vs-images", [flickr]))
    assert results["photos"] == {"train": 40, "val": 7, "test": 7}
    assert results["finding"].startswith("Against 40 photos with one caption each, 8 with five")
    assert len({each["trial"] for group in results["groups"].values() for each in group}) == 4


def test_both_ways_get_as_many_captions():
    photos = [Sample(Path(), str(number), tuple(f"{number} {n}" for n in range(6))) for number in range(20)]
    one, five = captions_vs_images.one_caption_each(photos, 0), captions_vs_images.a_fifth_with_all(photos, 0)
    assert [len(photo.captions) for photo in one] == [1] * 20
    assert [len(photo.captions) for photo in five] == [5] * 4
    assert all(caption.split()[0] == photo.item for photo in one + five for caption in photo.captions)
    assert five != captions_vs_images.a_fifth_with_all(photos, 1)


def test_captions_vs_images_needs_five_captions(small, flickr):
    listing = flickr / "Flickr8k.token.txt"
    listing.write_text("\n".join(line for line in listing.read_text().splitlines() if "#0" in line))
    with pytest.raises(DishlensError, match="5 captions each"):
        run_study(small(), "captions-vs-images", [flickr])


def test_vocabulary_counts_words_and_keeps_names_as_text(workspace, flickr, cli):
    add_titles(workspace, "_下厨房 <b>$x$\x07", ["红烧肉", "红烧鱼"] * 25)
    add_titles(workspace, "varied", [f"soup a{n} b{n} c{n}" for n in range(60)] + [None])
    add_titles(workspace, "tiny", ["Soup"])
    report = Path(json.loads(cli("experiment", "vocabulary", flickr, "--json").stdout)["report"])
    results, plotted = opened(artifacts.Artifact(report.parent))
    sources = results["sources"]
    assert (sources["varied"]["photos"], sources["varied"]["words"][:2]) == (60, [181, 1])
    assert (sources["varied"]["groups"], sources["tiny"]["groups"]) == ([3.1] * 5, [])
    assert sources["flickr (captions)"]["words"][0] == 14
    assert "0.40 distinct words per photo, and varied the largest, with 3.10" in results["finding"]
    assert "below 2 of the 2 others" in results["finding"]
    assert plotted.count("_下厨房 <b>$x$") == 2 and "烧" in plotted
    assert "<b>$x$" not in report.read_text()


def test_one_source_is_described_but_not_compared(workspace):
    add_titles(workspace, "mine", ["Leek soup"] * 5 + ["Pie"])
    results, _ = opened(run_study(workspace, "vocabulary"))
    assert results["finding"].startswith(
        "mine has 3 distinct words for 6 photos, of which 2 are seen at least 5 times."
    )


@pytest.mark.parametrize(
    ("levels", "first", "rest"),
    [((1, 5, 5), "improve", "make no clear"), ((5, 5, 1), "make no clear", "harm"), ((5, 1, 5), "harm", "improve")],
)
def test_the_finding_on_snapshots_follows_the_scores(levels, first, rest):
    taken = [{"step": 10 * n, "accuracy": n / 4, "captioners": captioners(level)} for n, level in enumerate(levels)]
    finding = snapshots.write_up({"snapshots": taken, "backbone": "net", "photos": PHOTOS}).finding
    assert f"The first 10 steps of fine-tuning {first}" in finding
    assert f"from 25.0% to 50.0%, {rest}" in finding


def test_the_finding_on_backbones_follows_the_scores():
    sides = {
        name: {"probe": {"categories": 2, "hits": [1] * right + [0] * (100 - right)}, "captioners": captioners(level)}
        for name, right, level in [("a", 20, 9), ("b", 70, 3)]
    }
    finding = backbones.write_up({"backbones": sides, "photos": PHOTOS}).finding
    assert "b classifies better (% of dishes named 70.0 against 20.0; p < 0.001)" in finding
    assert "are worse (CIDEr-D 3.2 against 9.2; p = 0.008; 0 of the 7 metrics significantly higher, 7 lower)" in finding


def test_a_difference_counts_only_where_all_three_tests_agree():
    few = compare("x", {"a": [1, 1.1, 1.2], "b": [5, 5.1, 5.2]})
    assert few.tests["student"]["p"] < 0.001
    assert (few.p, few.direction) == (pytest.approx(0.1), 0)
    assert compare("x", {"a": [0] * 5, "b": [0] * 5}).direction == 0


def test_the_residue_of_a_bleu_without_matches_is_no_difference():
    groups = {
        name: [dict.fromkeys(MEASURES, n * 1e-4) for n in part]
        for name, part in {"a": range(5), "b": range(5, 10)}.items()
    }
    assert compare_captioners(groups, "a", "b")["bleu_4"].direction == 0


@pytest.mark.parametrize(
    ("name", "folders", "error", "message"),
    [
        ("tranfser", [], UsageError, "Choose from transfer, snapshots"),
        ("transfer", [], UsageError, "needs a Food-101 folder"),
        ("captions-vs-images", [], UsageError, "needs a Flickr8k or Flickr30k folder"),
        ("backbones", [Path("here")], UsageError, "takes no folder"),
        ("transfer", [Path("nowhere")], DishlensError, "is not a folder"),
        ("snapshots", [Path("nowhere")], DishlensError, "no dataset yet"),
        ("backbones", [], DishlensError, "no dataset yet"),
        ("vocabulary", [], DishlensError, "has no titles"),
    ],
)
def test_what_is_missing_is_named(workspace, name, folders, error, message):
    with pytest.raises(error, match=message):
        run_study(workspace, name, folders)
