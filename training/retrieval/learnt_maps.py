"""Linear maps, fitted in closed form, from a view of a recipe into the photo encoder's space."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from training.data import Recipes
from training.retrieval.linear import canonical_maps

DIMENSIONS = 128
BATCH = 2048
WORDS_RIDGE, PHOTO_RIDGE = 1.5, 2.0

View = Callable[[Recipes], Tensor]


class LearntMap(nn.Module):
    """A product with its result is about a cosine: that of the recipe and the photo in a space between the two."""

    mean: Tensor
    inward: Tensor
    outward: Tensor

    def __init__(self, width: int, dimensions: int, photo_width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("inward", torch.zeros(width, dimensions))
        self.register_buffer("outward", torch.zeros(dimensions, photo_width + 1))

    def forward(self, y: Tensor) -> Tensor:
        return normalize((y - self.mean) @ self.inward) @ self.outward

    def _set(self, x: Tensor, map_x: Tensor, mean_y: Tensor, map_y: Tensor) -> None:
        mean_x = x.mean(dim=0)
        map_x = map_x / ((x - mean_x) @ map_x).norm(dim=1).mean().clamp(min=1e-6)
        self.mean.copy_(mean_y)
        self.inward[:, : map_y.shape[1]] = map_y
        self.outward[: map_x.shape[1]] = torch.cat([map_x, -mean_x[None] @ map_x]).T


class CcaMap(LearntMap):
    """Ridge CCA between the photos x and one view of their recipes."""

    def __init__(self, width: int, photo_width: int, ridges: tuple[float, float]) -> None:
        super().__init__(width, DIMENSIONS, photo_width)
        self.ridges = ridges

    def fit(self, x: Tensor, recipes: Recipes, view: View) -> None:
        mean_y, yy, xy = _moments(x, recipes, view, len(self.mean))
        xx_, yy_, xy_ = (each.cpu().double().numpy() for each in (_covariance(x), yy, xy))
        maps = canonical_maps(xx_, yy_, xy_, self.ridges, min(DIMENSIONS, len(x) - 1))
        map_x, map_y = (torch.from_numpy(each).to(x) for each in maps)
        self._set(x, map_x, mean_y, map_y)


class TitleRegression(LearntMap):
    """Ridge regression from a recipe's words to its title's vector. It needs no photo, so all recipes can teach it.

    The photos x only whiten the space, so that what all photos have in common counts for less.
    """

    def __init__(self, width: int, photo_width: int) -> None:
        super().__init__(width, photo_width, photo_width)

    def fit(self, x: Tensor, titles: Tensor, recipes: Recipes, view: View) -> None:
        mean_y, yy, ty = _moments(titles, recipes, view, len(self.mean))
        weights = torch.cholesky_solve(ty.cpu().T, _ridged_root(yy, WORDS_RIDGE))
        whitening = _ridged_root(_covariance(x), PHOTO_RIDGE).inverse().T
        self._set(x, whitening.to(x), mean_y, (weights @ whitening).to(x))


def _ridged_root(covariance: Tensor, ridge: float) -> Tensor:
    """The Cholesky factor, on the CPU. The ridge is a share of the mean variance. It overwrites `covariance`."""
    covariance = covariance.cpu()
    covariance.diagonal().add_(ridge * covariance.diagonal().mean() + 1e-6)
    return torch.linalg.cholesky(covariance)


def _covariance(x: Tensor) -> Tensor:
    x = x - x.mean(dim=0)
    return x.T @ x / len(x)


def _moments(x: Tensor, recipes: Recipes, view: View, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The view's mean, its covariance, and its covariance with x. It holds a batch at a time."""
    x = x - x.mean(dim=0)
    sum_y, yy, xy = x.new_zeros(width), x.new_zeros(width, width), x.new_zeros(x.shape[1], width)
    for some, batch in zip(x.split(BATCH), recipes.batches(BATCH), strict=True):
        y = view(batch)
        sum_y += y.sum(dim=0)
        yy.addmm_(y.T, y)
        xy.addmm_(some.T, y)
    mean = sum_y / len(x)
    return mean, yy / len(x) - mean.outer(mean), xy / len(x)
