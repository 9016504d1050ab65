"""Train captioners on each snapshot of the Food-101 fine-tuning."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipelines.features import tuned_backbones
from pipelines.features.backbones import framed
from pipelines.models.finetuning.stage import food101_tuning, take_snapshots
from pipelines.store.workspace import Workspace
from pipelines.studies.caption_groups import captioner_page, compare_captioners, sizes, tally
from pipelines.studies.corpora import dataset_corpus
from pipelines.studies.findings import WriteUp
from pipelines.studies.trials import Bench


def measure(workspace: Workspace, folder: Path) -> dict[str, Any]:
    corpus, tuning = dataset_corpus(workspace), food101_tuning(workspace, folder)
    snapshots = []
    for snapshot in take_snapshots(workspace, tuning):
        step = snapshot.inputs["step"]
        backbone = framed(workspace, tuned_backbones.spec_of(snapshot, tuning.backbone.size))
        bench = Bench(workspace, corpus, backbone, f"Step {step}")
        accuracy = snapshot.summary["scores"]["accuracy"]
        snapshots.append({"key": snapshot.key, "step": step, "accuracy": accuracy, "captioners": bench.captioners()})
    return {**corpus.describe(), "backbone": tuning.backbone.name, "snapshots": snapshots}


def write_up(results: Mapping[str, Any]) -> WriteUp:
    snapshots = results["snapshots"]
    groups = {f"step {each['step']:,} ({each['accuracy']:.1%})": each["captioners"] for each in snapshots}
    start, early, *later = groups
    first_steps = compare_captioners(groups, start, early)
    finding = f"The first {snapshots[1]['step']:,} steps of fine-tuning {_effect(first_steps)} ({tally(first_steps)})."
    comparisons = [*first_steps.values()]
    if later:
        rest, whole = (compare_captioners(groups, since, later[-1]) for since in (early, start))
        finding += (
            f" The other {snapshots[-1]['step'] - snapshots[1]['step']:,}, which take the accuracy from "
            f"{snapshots[1]['accuracy']:.1%} to {snapshots[-1]['accuracy']:.1%}, {_effect(rest)} ({tally(rest)})."
        )
        comparisons += [*rest.values(), *whole.values()]
    method = (
        f"{len(groups[start])} NIC captioners were trained on the vectors of each of {len(groups)} snapshots of "
        f"{results['backbone']}, with {sizes(results)} of the dataset. Step 0 is the pretrained network under an "
        "untrained head, so its accuracy is chance."
    )
    return captioner_page(finding, method, groups, comparisons, [each["accuracy"] for each in snapshots])


def _effect(comparisons: Mapping[str, Any]) -> str:
    return comparisons["cider_d"].choose(
        "improve the titles", "make no clear difference to the titles", "harm the titles"
    )
