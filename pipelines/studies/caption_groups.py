"""Groups of captioners: the figures, tests and plots that three of the studies share."""

from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Any

from pipelines.studies.findings import Comparison, WriteUp, compare
from pipelines.studies.plots import metric_panels
from training.metrics.meteor import METEOR_VARIANT

Groups = Mapping[str, Sequence[Mapping[str, Any]]]  # Each captioner's scores, by its group's name

QUALITY = {
    "bleu_1": "BLEU-1",
    "bleu_2": "BLEU-2",
    "bleu_3": "BLEU-3",
    "bleu_4": "BLEU-4",
    "meteor": "METEOR",
    "cider": "CIDEr",
    "cider_d": "CIDEr-D",
}
MEASURES = {**QUALITY, "unique": "% distinct", "perplexity": "Perplexity"}


def compare_captioners(groups: Groups, first: str, second: str) -> dict[str, Comparison]:
    return {
        key: compare(label, {name: [_floored(scores[key]) for scores in groups[name]] for name in (first, second)})
        for key, label in MEASURES.items()
    }


def tally(comparisons: Mapping[str, Comparison]) -> str:
    """CIDEr-D decides a finding. This says how far the seven metrics bear it out."""
    directions = [comparisons[key].direction for key in QUALITY]
    counts = f"{directions.count(1)} of the {len(QUALITY)} metrics significantly higher, {directions.count(-1)} lower"
    return f"{comparisons['cider_d'].evidence()}; {counts}"


def captioner_page(
    finding: str,
    method: str,
    groups: Groups,
    comparisons: Sequence[Comparison],
    accuracies: Sequence[float] | None = None,
) -> WriteUp:
    """With `accuracies`, the groups are plotted against them, as one line."""
    values = {
        label: [[scores[key] for scores in group] for group in groups.values()] for key, label in MEASURES.items()
    }
    rows = [
        [name, *(f"{mean(each[place]):.1f} ± {stdev(each[place]):.1f}" for each in values.values())]
        for place, name in enumerate(groups)
    ]
    caption = "A dot is one captioner, and the orange marks are their group's mean."
    note = (
        f"Scores are on the test photos and × 100, as the mean ± the standard deviation over seeds; METEOR is the "
        f"{METEOR_VARIANT} variant. Perplexity is on the validation photos, and lower is better. The tests tell "
        "whether a difference outlasts a change of seed, not whether it would on other test photos."
    )
    plots = {caption: metric_panels(values, list(groups), accuracies)}
    return WriteUp(finding, f"{method} {note}", plots, ["", *values], rows, comparisons)


def sizes(results: Mapping[str, Any]) -> str:
    return "{train:,} training, {val:,} validation and {test:,} test photos".format(**results["photos"])


def _floored(score: float) -> float:
    """A BLEU without any match is a smoothing residue, not quite 0, whose differences must not count."""
    return score if score >= 0.005 else 0.0
