"""Fine-tune on Food-101, and train the same network on it from scratch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipelines.models.finetuning.stage import food101_tuning, run_tuning, take_snapshots
from pipelines.store.workspace import Workspace
from pipelines.studies.findings import WriteUp, compare
from pipelines.studies.plots import class_plot, epoch_plot

SCRATCH, TRANSFER = "from scratch", "transfer"


def measure(workspace: Workspace, folder: Path) -> dict[str, Any]:
    tuning = food101_tuning(workspace, folder)
    *_, tuned = take_snapshots(workspace, tuning)  # They cost little now, and spare `snapshots` the whole run.
    (scratch,) = run_tuning(workspace, tuning.from_scratch(), [tuning.schedule.steps])
    return {
        "backbone": tuning.backbone.name,
        "photos": tuned.summary["photos"],
        "schedule": tuned.settings,
        "runs": {
            name: {
                "key": run.key,
                "accuracy": run.summary["scores"]["accuracy"],
                "classes": {
                    dish: score for dish, score in run.summary["scores"]["classes"].items() if score is not None
                },
                "curve": [epoch["accuracy"] for epoch in run.summary["curve"]],
            }
            for name, run in {SCRATCH: scratch, TRANSFER: tuned}.items()
        },
    }


def write_up(results: Mapping[str, Any]) -> WriteUp:
    runs, photos, schedule = results["runs"], results["photos"], results["schedule"]
    classes = {name: run["classes"] for name, run in runs.items()}
    comparison = compare(
        "% correct by class", {name: [100 * x for x in each.values()] for name, each in classes.items()}
    )
    ahead = sum(accuracy > classes[SCRATCH][dish] for dish, accuracy in classes[TRANSFER].items())
    finding = (
        f"Transfer {comparison.choose('beats', 'does not clearly differ from', 'loses to')} training from scratch: "
        f"{runs[TRANSFER]['accuracy']:.1%} top-1 against {runs[SCRATCH]['accuracy']:.1%}, and ahead in {ahead} of "
        f"{len(classes[TRANSFER])} classes ({comparison.significance})."
    )
    method = (
        f"{results['backbone']} learnt from {photos['train']:,} photos for {schedule['epochs']} epochs, once from its "
        f"pretrained weights with {schedule['frozen']:.0%} of its layers frozen, and once from random weights. Both "
        f"were scored on {photos['held_out']:,} test photos, by which nothing was chosen. A short schedule favours "
        "transfer, as the other run has far more to learn. The tests compare the classes' accuracies."
    )
    plots = {
        "Accuracy on each class's test photos.": class_plot(classes),
        "Accuracy on all test photos after each epoch.": epoch_plot({name: run["curve"] for name, run in runs.items()}),
    }
    rows = [
        [name, *(f"{x:.1%}" for x in (run["accuracy"], min(run["classes"].values()), max(run["classes"].values())))]
        for name, run in runs.items()
    ]
    return WriteUp(finding, method, plots, ["", "Top-1 accuracy", "Worst class", "Best class"], rows, [comparison])
