"""The costly parts of a study: photos' vectors, and captioners that are trained, scored and thrown away."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pipelines.features.encoding import encode_photos, encoder_key, ensure_encoder
from pipelines.features.store import FeatureStore
from pipelines.models import catalog
from pipelines.models.checkpoints import CheckpointFile
from pipelines.progress import track
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import StudyTrial
from pipelines.store.workspace import Workspace
from pipelines.studies.corpora import Corpus, Sample, study_settings
from training.data import Pairs, Photos, Recipes
from training.fitting import fit_model
from training.metrics.captions import score_captions
from training.model import Captioner, Run
from training.options import EncoderSpec, Options

CAPTIONER = "nic"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bench:
    """A corpus as one backbone sees it. Each result is stored when it is done, and never computed again."""

    workspace: Workspace
    corpus: Corpus
    backbone: EncoderSpec
    label: str

    def captioners(self, train_of: Callable[[int], Sequence[Sample]] | None = None) -> list[dict[str, Any]]:
        """The scores of a captioner for each seed. `train_of(seed)` is its part of the training photos, else all."""
        first = self.workspace.settings.seed
        seeds = range(first, first + study_settings(self.workspace).seeds)
        return [self._captioner(train_of(seed) if train_of else self.corpus.train, seed) for seed in seeds]

    def inputs(self, corpus: Corpus) -> dict[str, str]:
        return {"corpus": corpus.key, "encoder": encoder_key(self.backbone)}

    def vectors(self, samples: Sequence[Sample]) -> np.ndarray:
        rows, vectors = self._all_vectors
        return vectors[[rows[sample.item] for sample in samples]]

    @cached_property
    def _all_vectors(self) -> tuple[dict[str, int], np.ndarray]:
        """Those that `features` stored, if it has all. Else they are stored apart, without the far larger grids."""
        paths = {sample.item: sample.path for part in self.corpus.splits.values() for sample in part}
        store = FeatureStore(self.workspace, encoder_key(self.backbone))
        if store.missing(paths):
            store = FeatureStore(self.workspace, f"{store.encoder_key}-pooled")
        missing, size = store.missing(paths), self.workspace.settings.features.shard_size
        for start in track(range(0, len(missing), size), f"{self.label}, feature shards"):
            items = missing[start : start + size]
            encoder = ensure_encoder(self.workspace, self.backbone)
            batches = encode_photos(encoder, [paths[item] for item in items], self.workspace.settings.active_device)
            store.add(items, ({"pooled": batch["pooled"]} for batch in batches))
        return {item: row for row, item in enumerate(paths)}, store.open(list(paths))["pooled"][np.arange(len(paths))]

    def _captioner(self, train: Sequence[Sample], seed: int) -> dict[str, Any]:
        entry, options = catalog.entry_of(CAPTIONER), _options(self.workspace)
        corpus = Corpus(train, self.corpus.val, self.corpus.test, {})
        inputs = {**self.inputs(corpus), "model": CAPTIONER, "model_revision": entry.revision}
        checkpoint = CheckpointFile(self.workspace, Spec(StudyTrial, 1, inputs, options.model_dump(), seed))
        trial = checkpoint.publish(lambda _: self._train_and_score(corpus, seed, checkpoint))
        return {"trial": trial.key, **trial.summary}

    def _train_and_score(self, corpus: Corpus, seed: int, checkpoint: CheckpointFile) -> dict[str, Any]:
        train, val = self._pairs(corpus.train), self._pairs(corpus.val)
        test = self._pairs([Sample(each.path, each.item, each.captions[:1]) for each in corpus.test])
        run = Run(CAPTIONER, seed, checkpoint, track, device=self.workspace.settings.active_device)
        log.info("%s: training captioner %d on %s captions", self.label, seed, f"{len(train):,}")
        model, _ = fit_model(catalog.entry_of(CAPTIONER), _options(self.workspace), train, val, run)
        assert isinstance(model, Captioner)
        scores = score_captions(model.caption(test.photos), [each.captions for each in corpus.test])
        bleu = {f"bleu_{order}": score for order, score in enumerate(scores["bleu"], start=1)}
        others = {name: scores[name] for name in ("meteor", "cider", "cider_d")}
        return {"seed": seed, **bleu, **others, "unique": 100 * scores["unique"], "perplexity": model.perplexity(val)}

    def _pairs(self, samples: Sequence[Sample]) -> Pairs:
        """A pair for each caption, which stands as the title of a recipe without ingredients."""
        captions = [caption for sample in samples for caption in sample.captions]
        owners = np.repeat(np.arange(len(samples)), [len(sample.captions) for sample in samples])
        rows = np.arange(len(captions))
        recipes = Recipes(rows, np.empty((len(rows), 0), np.uint8), 0, lambda _, some: [captions[row] for row in some])
        return Pairs(rows, Photos(owners, {"pooled": self.vectors(samples)}), recipes)


def _options(workspace: Workspace) -> Options:
    """The user's settings for the captioner, but by default with the paper's plain beam search, which is faster."""
    samples = workspace.settings.train.overrides(CAPTIONER).get("samples", 0)
    return catalog.options_of(workspace, CAPTIONER).model_copy(update={"samples": samples})
