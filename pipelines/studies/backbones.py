"""Set two backbones side by side, as classifiers of dishes and under captioners."""

from collections.abc import Mapping
from typing import Any

from pipelines.features.backbones import backbone_of, framed, untuned_backbone
from pipelines.features.encoding import ensure_encoder
from pipelines.models.finetuning.labelled_photos import commonest, numbered
from pipelines.models.finetuning.stage import at_classifier_size
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import StudyTrial
from pipelines.store.workspace import Workspace
from pipelines.studies.caption_groups import captioner_page, compare_captioners, sizes, tally
from pipelines.studies.corpora import dataset_corpus, study_settings
from pipelines.studies.findings import WriteUp, compare
from pipelines.studies.trials import Bench
from training.encoders.finetuning.probe import probe_hits
from training.options import EncoderSpec


def measure(workspace: Workspace) -> dict[str, Any]:
    corpus = dataset_corpus(workspace)
    benches = [Bench(workspace, corpus, *_backbone(workspace, name)) for name in study_settings(workspace).backbones]
    for bench in benches:  # Missing weights should not show only after the other backbone's hours of work.
        ensure_encoder(workspace, bench.backbone)
    backbones = {bench.label: {"probe": _probe(bench), "captioners": bench.captioners()} for bench in benches}
    return {**corpus.describe(), "backbones": backbones}


def write_up(results: Mapping[str, Any]) -> WriteUp:
    backbones = results["backbones"]
    first, second = backbones
    groups = {name: each["captioners"] for name, each in backbones.items()}
    titles = compare_captioners(groups, first, second)
    hits = {name: [100 * hit for hit in each["probe"]["hits"]] for name, each in backbones.items()}
    dishes = compare("% of dishes named", hits)
    quality = titles["cider_d"].choose("better", "neither clearly better nor worse", "worse")
    finding = f"Against {first}, {second} "
    if hits[first]:
        skill = dishes.choose("better", "neither clearly better nor worse", "worse")
        finding += f"classifies {skill} ({dishes.evidence()}), and "
    finding += f"writes titles that are {quality} ({tally(titles)})."
    method = (
        f"{len(groups[first])} NIC captioners were trained on each backbone's vectors, with {sizes(results)} of the "
        f"dataset. A linear classifier on the same vectors named the dish's category, among the "
        f"{backbones[first]['probe']['categories']} commonest; a recipe without one gets it from its title. That "
        f"comparison is of the {len(hits[first]):,} test photos in those categories, each right or wrong."
    )
    return captioner_page(finding, method, groups, [dishes, *titles.values()])


def _backbone(workspace: Workspace, name: str) -> tuple[EncoderSpec, str]:
    """The backbone and its label. The one that [features] names comes with its weights file and its fine-tuning."""
    features = workspace.settings.features
    if name != features.backbone:
        other = EncoderSpec(name=name, size=untuned_backbone(workspace).size)
        return at_classifier_size(framed(workspace, other)), name
    return at_classifier_size(backbone_of(workspace)), f"{name}, fine-tuned" if features.finetuned else name


def _probe(bench: Bench) -> dict[str, Any]:
    names = commonest((each.category for each in bench.corpus.train), bench.workspace.settings.finetune.categories)

    def compute() -> dict[str, Any]:
        parts = bench.corpus.splits.values()
        splits = [(bench.vectors(part), numbered((each.category for each in part), names)) for part in parts]
        return {"categories": len(names), "hits": probe_hits(*splits).astype(int).tolist()}

    spec = Spec(StudyTrial, 1, bench.inputs(bench.corpus), {"probe": len(names)})
    trial = artifacts.ensure(bench.workspace, spec, lambda _: compute())
    return {"trial": trial.key, **trial.summary}
