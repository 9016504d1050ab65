import csv
import json
import math
import random
import re
import shutil
import subprocess
from importlib.resources import files
from statistics import fmean

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.bleu.bleu_scorer import BleuScorer
from pycocoevalcap.cider.cider import Cider

from training.metrics.captions import cider_d_by_title, score_captions
from training.tokens import tokenize

WORDS = ["roast", "roasted", "chicken", "salad", "salads", "with", "lemon", "crème", "红", "烧", "肉"]

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="the reference METEOR runs on Java")


def generated_titles(seed, longest):
    draw = random.Random(seed)

    def title(shortest, longest):
        return " ".join(draw.choices(WORDS, k=draw.randint(shortest, longest)))

    return [title(0, longest) for _ in range(60)], [[title(1, 8) for _ in range(draw.randint(1, 5))] for _ in range(60)]


@pytest.fixture(scope="module")
def real_titles(real_data):
    """Each test title of Epicurious, with the training title whose ingredient lines are most alike as candidate."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    with (real_data / "epicurious" / "recipes.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    train, test = ([row for row in rows if row["Split"] == split] for split in ("train", "test"))
    words = TfidfVectorizer()
    known = words.fit_transform(row["Ingredients"] for row in train)
    nearest = (words.transform(row["Ingredients"] for row in test) @ known.T).toarray().argmax(axis=1)
    return [train[index]["Title"] for index in nearest], [[row["Title"]] for row in test]


def spaced(title):
    return " ".join(tokenize(title))


def for_the_toolkit(candidates, references):
    truths = {index: list(map(spaced, titles)) for index, titles in enumerate(references)}
    return truths, {index: [spaced(title)] for index, title in enumerate(candidates)}


def assert_agrees_with_the_toolkit(candidates, references):
    truths, written = for_the_toolkit(candidates, references)
    bleu, _ = Bleu(4).compute_score(truths, written, verbose=0)
    cider, _ = Cider().compute_score(truths, written)
    scores = score_captions(candidates, references)
    assert scores["bleu"] == pytest.approx([100 * score for score in bleu], abs=1e-6)
    assert scores["cider_d"] == pytest.approx(100 * cider, abs=1e-6)
    first = [titles[:1] for titles in references]
    by_title = cider_d_by_title(candidates, [title for (title,) in first])
    assert sum(by_title) / len(by_title) == pytest.approx(score_captions(candidates, first)["cider_d"]) != 0


@pytest.mark.parametrize("longest", [2, 3, 6, 14])
def test_bleu_and_cider_d_agree_with_the_coco_toolkit_on_generated_titles(longest):
    assert_agrees_with_the_toolkit(*generated_titles(seed=longest, longest=longest))


def test_bleu_and_cider_d_agree_with_the_coco_toolkit_on_real_titles(real_titles):
    assert_agrees_with_the_toolkit(*real_titles)


def test_the_papers_bleu_counts_the_end_and_forgives_brevity():
    scores = score_captions(["green salad"], [["warm lentil and potato salad"]])
    assert scores["bleu"][0] == pytest.approx(100 / 2 * math.exp(1 - 5 / 2))
    assert scores["bleu_paper"][:2] == pytest.approx([100 * 2 / 3, 100 * math.sqrt(2 / 3 * 1 / 2)])


def test_the_papers_bleu_is_the_toolkits_with_an_end_token_when_titles_are_long_enough():
    candidates, references = generated_titles(seed=0, longest=20)
    scorer = BleuScorer(n=4)
    for title, truths in zip(candidates, references, strict=True):
        scorer += (f"{spaced(title)} END", [f"{spaced(truth)} END" for truth in truths])
    bleu, _ = scorer.compute_score(option="closest")
    assert score_captions(candidates, references)["bleu_paper"] == pytest.approx([100 * score for score in bleu])


def test_only_cider_d_punishes_repeats_and_length():
    # The first title's unigram cosine is 1/√2, or a third of that once clipped. Nothing else matches.
    scores = score_captions(["pie pie pie", "tea"], [["apple pie"], ["soup"]])
    assert scores["cider"] == pytest.approx(1000 / math.sqrt(2) / 4 / 2)
    assert scores["cider_d"] == pytest.approx(scores["cider"] / 3 * math.exp(-1 / 72))


def test_meteor_follows_its_formula_and_matches_stems_but_no_synonyms():
    precision, recall, chunks, matches = 3 / 4, 3 / 5, 2, 3
    expected = precision * recall / (0.9 * precision + 0.1 * recall) * (1 - 0.5 * (chunks / matches) ** 3)
    scores = score_captions(["Roasted Carrots with Prawn"], [["tea", "Roast Carrot Salad with Shrimp"]])
    assert scores["meteor"] == pytest.approx(100 * expected)
    assert scores["meteor_variant"] == "exact-and-stem"


def java_meteor(folder, candidates, references, *options):
    """METEOR 1.5's score of each title, and of the corpus."""
    (folder / "written").write_text("".join(f"{spaced(title)}\n" for title in candidates), encoding="utf-8")
    (folder / "truths").write_text("".join(f"{spaced(title)}\n" for (title,) in references), encoding="utf-8")
    jar = files("pycocoevalcap.meteor") / "meteor-1.5.jar"
    command = ["java", "-Xmx2G", "-Duser.language=en", "-jar", str(jar), "written", "truths", "-l", "en", *options]
    output = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True).stdout
    each = [100 * float(score) for score in re.findall(r"Segment \d+ score:\s+(\S+)", output)]
    return each, 100 * float(re.search(r"Final score:\s+(\S+)", output)[1])


@needs_java
def test_meteor_is_near_the_java_meteor_set_to_the_same_variant(real_titles, tmp_path):
    theirs, _ = java_meteor(tmp_path, *real_titles, "-m", "exact stem", "-w", "1 1", "-p", "0.9 3 0.5 0.5")
    ours = [score_captions([title], [truths])["meteor"] for title, truths in zip(*real_titles, strict=True)]
    same = fmean(math.isclose(a, b, abs_tol=1e-4) for a, b in zip(ours, theirs, strict=True))
    print(f"same variant: ours {fmean(ours):.2f}, Java {fmean(theirs):.2f}, equal on {same:.1%} of titles")
    assert same > 0.95
    assert score_captions(*real_titles)["meteor"] == pytest.approx(fmean(theirs), abs=0.3)


@needs_java
@pytest.mark.slow
def test_the_documented_gap_to_the_toolkits_meteor(real_titles, tmp_path):
    _, theirs = java_meteor(tmp_path, *real_titles, "-norm")
    ours = score_captions(*real_titles)["meteor"]
    print(f"toolkit's settings: ours {ours:.2f}, Java {theirs:.2f}")
    assert (ours, theirs) == pytest.approx((12.75, 7.94), abs=0.1)


def test_chinese_titles_are_scored_by_character():
    assert score_captions(["红烧鱼"], [["红烧肉"]])["bleu"][:2] == pytest.approx([200 / 3, 100 * math.sqrt(1 / 3)])


def test_titles_that_differ_in_case_or_punctuation_are_not_distinct():
    assert score_captions(["Apple Pie", "apple pie!", "tea", "soup"], [["pie"]] * 4)["unique"] == 0.75


@pytest.mark.parametrize(
    ("candidates", "references"), [(["", "?"], [["pie"], ["tea"]]), ([""], [[""]]), (["a"], [[""]])]
)
def test_titles_without_words_score_nothing(candidates, references):
    scores = json.loads(json.dumps(score_captions(candidates, references), allow_nan=False))
    assert [*scores["bleu"], scores["meteor"], scores["cider"], scores["cider_d"]] == pytest.approx([0] * 7, abs=1e-3)


def test_one_photo_has_a_bleu_but_no_rare_words_for_cider():
    scores = score_captions(["warm apple pie with cream"], [["Warm Apple Pie with Cream"]])
    assert scores["bleu"] == pytest.approx([100] * 4)
    assert scores["cider"] == scores["cider_d"] == 0


@pytest.mark.parametrize(
    ("candidates", "references", "message"),
    [([], [], "no titles"), (["a"], [], "references for 0"), (["a"], [[]], "a list of"), (["a"], ["a"], "a list of")],
)
def test_references_of_the_wrong_shape_are_refused(candidates, references, message):
    with pytest.raises(ValueError, match=message):
        score_captions(candidates, references)
