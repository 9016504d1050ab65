"""Linear maps, fitted in closed form, from a view of a recipe into the photo encoder's space."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from training.data import Recipes
from training.retrieval.linear import canonical_maps

DIMENSIONS = 128
BATCH = 2048
TITLE_RIDGE = 1.5  # As a share of the words' mean variance

View = Callable[[Recipes], Tensor]


class CcaMap(nn.Module):
    """Ridge CCA between photos and one view of recipes, folded into a map from that view into the photos' space."""

    mean: Tensor
    inward: Tensor
    outward: Tensor

    def __init__(self, width: int, photo_width: int, ridges: tuple[float, float]) -> None:
        super().__init__()
        self.ridges = ridges
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("inward", torch.zeros(width, DIMENSIONS))
        self.register_buffer("outward", torch.zeros(DIMENSIONS, photo_width + 1))

    def fit(self, x: Tensor, recipes: Recipes, view: View) -> None:
        count, mean_x = len(x), x.mean(dim=0)
        x = x - mean_x
        mean_y, yy, xy = _moments(x, recipes, view, len(self.mean))
        self.mean.copy_(mean_y)
        xx_, yy_, xy_ = (each.cpu().double().numpy() for each in (x.T @ x / count, yy, xy))
        maps = canonical_maps(xx_, yy_, xy_, self.ridges, min(DIMENSIONS, count - 1))
        map_x, map_y = (torch.from_numpy(each).to(x) for each in maps)
        map_x /= (x @ map_x).norm(dim=1).mean().clamp(min=1e-6)  # So that a score is about a cosine
        self.inward[:, : map_y.shape[1]] = map_y
        self.outward[: map_x.shape[1]] = torch.cat([map_x, -mean_x[None] @ map_x]).T

    def forward(self, y: Tensor) -> Tensor:
        return normalize((y - self.mean) @ self.inward) @ self.outward


class TitleRegression(nn.Module):
    """Ridge regression from a recipe's words to its title's vector. It needs no photo, so all recipes can teach it."""

    mean: Tensor
    weight: Tensor

    def __init__(self, width: int, title_width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("weight", torch.zeros(width, title_width))

    def fit(self, titles: Tensor, recipes: Recipes, view: View) -> None:
        mean, yy, xy = _moments(titles - titles.mean(dim=0), recipes, view, len(self.mean))
        yy, xy = yy.cpu(), xy.cpu()
        yy.diagonal().add_(TITLE_RIDGE * yy.diagonal().mean() + 1e-6)
        self.mean.copy_(mean)
        self.weight.copy_(torch.cholesky_solve(xy.T, torch.linalg.cholesky(yy)))

    def forward(self, y: Tensor) -> Tensor:
        """The direction in which the title is expected to differ from the mean title."""
        return normalize((y - self.mean) @ self.weight)


def _moments(x: Tensor, recipes: Recipes, view: View, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The view's mean, its covariance, and its covariance with x, which is centred. It holds a batch at a time."""
    sum_y, yy, xy = x.new_zeros(width), x.new_zeros(width, width), x.new_zeros(x.shape[1], width)
    for some, batch in zip(x.split(BATCH), recipes.batches(BATCH), strict=True):
        y = view(batch)
        sum_y += y.sum(dim=0)
        yy.addmm_(y.T, y)
        xy.addmm_(some.T, y)
    mean = sum_y / len(x)
    return mean, yy / len(x) - mean.outer(mean), xy / len(x)
