"""The stacked attention network of Chen, Pang and Ngo, and a variant that scores by cosine.

    v_i = tanh(W_I f_i + b_I)                     regions
    u_0 = tanh(W_R r + b_R)                       the recipe
    h_i = tanh(A_l v_i + B_l u_{l-1} + c_l)       for each layer l
    p_l = softmax over i of (w_l · h_i + e_l)
    u_l = Σ_i p_li v_i + u_{l-1}
    S   = tanh(w_s · u_L + b_s)

As u_l = u_0 + Σ_i (p_1i + … + p_li) v_i, every product with u_l splits into a photo's part and a recipe's part. Each
is computed once, and no vector of size d is ever formed for a pair.

Shapes: P photos of m regions, and R recipes, either the same for all photos (1, R, ·) or each one's own (P, R, ·).
"""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss, normalize

from training.data import Pairs, Photos, Recipes
from training.devices import low_precision
from training.layers import Standardize, contrastive_loss, in_batch_negatives, margin_loss
from training.loop import Multipliers, Network
from training.model import Layout
from training.options import AttentionOptions, CcaOptions, SanCosineOptions, SanOptions
from training.retrieval import san_search
from training.retrieval.attention import AttentionLayer, tanh
from training.retrieval.auxiliary_targets import TitleEncoder, cca_scores, title_words
from training.retrieval.ingredient_words import IngredientMap, VectorRetriever

FULL_RATE_PAIRS = 6000
REGION_SCALE = 0.15


class StackedAttention(Network, VectorRetriever):
    """All but the final score and the loss."""

    options: AttentionOptions

    def __init__(self, options: AttentionOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        d, k = options.dimensions, options.attention_size
        self.features = Standardize("grid", layout["grid"], root=False)
        self.W_I = nn.Linear(layout["grid"], d)
        self.W_R = IngredientMap(options, layout)
        self.layers = nn.ModuleList(AttentionLayer(d, k) for _ in range(options.layers))
        self.dropout = nn.Dropout(options.dropout)

    def prepare(self, train: Pairs) -> None:
        self.features.fit(train.photos)
        self.W_R.fit(train.recipes)

    def regions(self, photos: Photos) -> Tensor:
        """v (P, m, d). Dropout takes a channel from all regions at once, or averaging them would undo it."""
        f = self.features.read(photos)
        if self.training:
            kept = math.ceil(f.shape[1] * (1 - self.options.region_dropout))
            chosen = torch.rand(f.shape[:2], device=f.device).argsort(dim=1)[:, :kept]
            f = f[torch.arange(len(f), device=f.device)[:, None], chosen]
        f = self.features.rescale(f)
        with low_precision(self.device, enabled=self.training):
            projected = self.W_I(f.mul_(self.dropout(torch.ones_like(f[:, :1]))))
        return tanh(projected.float())

    def index(self, recipes: Recipes) -> Tensor:
        """u_0 (R, d)."""
        r = recipes.vectors(self.device)
        if self.training:  # Few bits are set, and only those need a random number.
            ones = r.nonzero(as_tuple=True)
            r[ones] = self.dropout(r[ones])
        return tanh(self.W_R(r))

    def attention(self, v: Tensor, u_0: Tensor) -> list[Tensor]:
        """Each layer's p (P, R, m)."""
        maps: list[Tensor] = []
        for layer in cast("Iterable[AttentionLayer]", self.layers):
            Bu = layer.B(u_0)
            if maps:
                Bu = Bu + sum(maps) @ layer.B(v)
            maps.append(layer(layer.A(v), Bu))
        return maps

    @torch.no_grad()
    def attention_maps(self, photos: Photos, recipes: Recipes) -> np.ndarray:
        """(P, layers, m): where each layer looks in photo i, when it is asked about recipe i."""
        return torch.cat(self.attention(self.regions(photos), self.index(recipes)[:, None]), dim=1).cpu().numpy()

    @abstractmethod
    def similarity(self, v: Tensor, u_0: Tensor, p: Tensor) -> Tensor:
        """S (P, R), where p is the sum of all layers' attention."""

    def forward(self, v: Tensor, u_0: Tensor) -> Tensor:
        return self.similarity(v, u_0, torch.stack(self.attention(v, u_0)).sum(dim=0))

    def score(self, photos: Photos, index: Tensor) -> Tensor:
        v = self.regions(photos)
        layers = list(cast("Iterable[AttentionLayer]", self.layers))
        if san_search.should_fuse(layers, v, index):
            return san_search.fused_scores(layers, self.similarity, v, index)
        return torch.cat([self(v, u_0[None]) for u_0 in index.split(512)], dim=1)


class San(StackedAttention):
    """As published: a linear score of u_L, and a margin between the true recipe and wrong ones."""

    options: SanOptions

    def __init__(self, options: SanOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.w_s = nn.Linear(options.dimensions, 1)
        self._multipliers = Multipliers()

    def prepare(self, train: Pairs) -> None:
        """On few pairs, AdamW's full rate saturates the score's tanh before the attention has learnt anything."""
        super().prepare(train)
        if self.options.optimizer == "adamw":
            self._multipliers = Multipliers(lr=min(1, max(1 / 8, len(train) / FULL_RATE_PAIRS)))

    def multipliers(self, name: str) -> Multipliers:
        return self._multipliers

    def similarity(self, v: Tensor, u_0: Tensor, p: Tensor) -> Tensor:
        return torch.tanh(p @ (v @ self.w_s.weight.T) + self.w_s(u_0)).squeeze(-1)

    def loss(self, batch: Pairs) -> Tensor:
        u_0 = self.index(batch.recipes)[in_batch_negatives(len(batch), self.options.negatives, self.device)]
        return margin_loss(self(self.regions(batch.photos), u_0), self.options.margin)


class SanCosine(StackedAttention):
    """Scores by the cosine of the attended photo u_L − u_0 and the recipe u_0, against all recipes of a batch."""

    options: SanCosineOptions

    def __init__(self, options: SanCosineOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.titles = TitleEncoder(layout.get("words", []), options.dimensions)
        with torch.no_grad():
            for weights in self.W_I.parameters():
                weights.mul_(REGION_SCALE / 3)

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        layout = super().plan(options, train)
        return {**layout, "words": sorted({*layout["words"], *title_words(train)})}

    def multipliers(self, name: str) -> Multipliers:
        """Small regions keep tanh from flattening the useful ones. Attention then needs large weights to be sharp."""
        groups = {"W_I": Multipliers(REGION_SCALE, 1 / REGION_SCALE), "layers": Multipliers(1 / REGION_SCALE, 0.003)}
        return groups.get(name.partition(".")[0], Multipliers())

    def prepare(self, train: Pairs) -> None:
        super().prepare(train)
        if self.options.cca_weight:
            self.cca_scores = cca_scores(train, CcaOptions(share_words=self.options.share_words), self.device)

    def similarity(self, v: Tensor, u_0: Tensor, p: Tensor) -> Tensor:
        dot = (p * (normalize(u_0, dim=-1) @ v.mT)).sum(dim=-1)
        squared_length = (p @ (v @ v.mT) * p).sum(dim=-1)
        return dot * squared_length.clamp(min=1e-12).rsqrt()

    def loss(self, batch: Pairs) -> Tensor:
        options, v, u_0 = self.options, self.regions(batch.photos), self.index(batch.recipes)
        loss = contrastive_loss(self(v, u_0[None]) / options.temperature)
        photos, recipes = normalize(v.mean(dim=1)), normalize(u_0)
        if options.title_weight:
            titles = self.titles(batch).T / options.temperature
            loss = loss + options.title_weight * sum(contrastive_loss(side @ titles) for side in (photos, recipes))
        if options.cca_weight:
            loss = loss + options.cca_weight * mse_loss(photos @ recipes.T, self.cca_scores(batch))
        return loss
