"""A trunk with a category head and, where photos have recipes, an ingredient head."""

import numpy as np
import torch
from torch import Tensor, nn

from training.encoders.backbones import Trunk
from training.encoders.finetuning.labels import UNLABELLED, Labels

INGREDIENT_HIDDEN = "ingredient_hidden"
HIDDEN_SIZE = 1024
DROPOUT = 0.3
INGREDIENT_WEIGHT = 0.2  # A recipe has about ten ingredients and one category, so this evens the two losses.


def hidden_layer(inputs: int, outputs: int = HIDDEN_SIZE) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())


class Classifier(nn.Module):
    def __init__(self, trunk: Trunk, width: int, labels: Labels) -> None:
        super().__init__()
        self.trunk = trunk
        self.heads = nn.ModuleDict({"category": nn.Linear(width, len(labels.category_names))})
        self.dropout = nn.Dropout(DROPOUT)
        if labels.ingredient_names:
            output = nn.Linear(HIDDEN_SIZE, len(labels.ingredient_names))
            # Most ingredients are rare. Starting at their odds spares the trunk the first, large errors.
            output.bias.data = torch.from_numpy(labels.ingredients.mean(axis=0)).float().logit(eps=1e-4)
            self.heads.update({INGREDIENT_HIDDEN: hidden_layer(width), "ingredients": output})

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the categories and of the ingredients; without that head, of no ingredient."""
        _, pooled = self.trunk(pixels)
        categories = self.heads["category"](self.dropout(pooled))
        if INGREDIENT_HIDDEN not in self.heads:
            return categories, categories[:, :0]
        return categories, self.heads["ingredients"](self.dropout(self.heads[INGREDIENT_HIDDEN](pooled)))

    def weights(self) -> dict[str, Tensor]:
        """The trunk under the names of its published weights, so that other tools can load it, and the heads."""
        state = {**self.trunk.network.state_dict(), **self.heads.state_dict(prefix="heads.")}
        return {name: value.cpu().contiguous() for name, value in state.items()}


def loss(categories: Tensor, ingredients: Tensor, labels: Labels, rows: np.ndarray) -> Tensor:
    """Per photo: the cross-entropy of its category, if it has one, plus that of each ingredient."""
    category = torch.from_numpy(labels.categories[rows]).to(categories.device)
    present = torch.from_numpy(labels.ingredients[rows]).to(ingredients.device).float()
    first = nn.functional.cross_entropy(categories.float(), category, ignore_index=UNLABELLED, reduction="sum")
    second = nn.functional.binary_cross_entropy_with_logits(ingredients.float(), present, reduction="sum")
    return (first + INGREDIENT_WEIGHT * second) / len(rows)
