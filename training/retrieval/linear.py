"""CCA and PLS: linear maps of photos (x) and recipes (y), found in closed form from one pass over the data."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from scipy import linalg, sparse
from torch import Tensor
from torch.nn.functional import normalize

from training.data import Pairs, Photos, Recipes
from training.layers import Standardize
from training.model import Curve, Layout, Run
from training.options import CcaOptions, PlsOptions
from training.retrieval.ingredient_words import VectorRetriever, term_matrix


@dataclass(frozen=True)
class Moments:
    """Means and covariances. The recipes stay sparse, as only CCA needs their large covariance."""

    mean_x: np.ndarray
    mean_y: np.ndarray
    xx: np.ndarray
    xy: np.ndarray
    y: sparse.csr_array

    def yy(self) -> np.ndarray:
        covariance = (self.y.T @ self.y / self.y.shape[0]).toarray()
        covariance -= np.outer(self.mean_y, self.mean_y)
        return covariance


class Linear(VectorRetriever):
    options: PlsOptions
    mean_x: Tensor
    mean_y: Tensor
    map_x: Tensor
    map_y: Tensor

    def __init__(self, options: PlsOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.features = Standardize("pooled", layout["pooled"], root=False)
        for side, width in (("x", layout["pooled"]), ("y", layout["ingredients"])):
            self.register_buffer(f"mean_{side}", torch.zeros(width))
            self.register_buffer(f"map_{side}", torch.zeros(width, options.dimensions))

    @abstractmethod
    def directions(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        """The two maps, strongest column first."""

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.features.fit(train.photos)
        terms = term_matrix(train.recipes, self.layout["words"])
        moments, mean_bits = self._moments(train, terms)
        self.mean_x.copy_(torch.from_numpy(moments.mean_x))
        self.mean_y.copy_(torch.from_numpy(mean_bits))
        map_x, map_terms = self.directions(moments)
        for target, columns in ((self.map_x, map_x), (self.map_y, terms @ map_terms)):
            kept = min(self.options.dimensions, columns.shape[1], len(train) - 1)  # Any more would be noise.
            target[:, :kept] = torch.from_numpy(columns[:, :kept])
        return []

    def _moments(self, train: Pairs, terms: sparse.csr_array) -> tuple[Moments, np.ndarray]:
        """The moments of photos and terms, and the mean ingredient vector."""
        width, count = len(self.mean_x), len(train)
        sum_x, xx, yx, parts = np.zeros(width), np.zeros((width, width)), np.zeros((len(self.mean_y), width)), []
        for batch in train.batches(2048):
            x = self.features(batch.photos).cpu().double().numpy()
            parts.append(sparse.csr_array(batch.recipes.bits()).astype(float))
            sum_x += x.sum(axis=0)
            xx += x.T @ x
            yx += parts[-1].T @ x
        bits = sparse.vstack(parts, format="csr")
        y = bits @ terms
        mean_x, mean_y = sum_x / count, y.mean(axis=0)
        xx, xy = xx / count - np.outer(mean_x, mean_x), (terms.T @ yx).T / count - np.outer(mean_x, mean_y)
        return Moments(mean_x, mean_y, xx, xy, y), bits.mean(axis=0)

    def project(self, photos: Photos) -> Tensor:
        return (self.features(photos) - self.mean_x) @ self.map_x

    def index(self, recipes: Recipes) -> Tensor:
        return (recipes.vectors(self.device) - self.mean_y) @ self.map_y


class Pls(Linear):
    """The directions of greatest covariance, scored by dot product."""

    def directions(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        left, _, right = linalg.svd(moments.xy, full_matrices=False)
        return left, right.T

    def score(self, photos: Photos, index: Tensor) -> Tensor:
        return self.project(photos) @ index.T


class Cca(Linear):
    """The directions of greatest correlation, each weighted by that correlation, and scored by cosine."""

    options: CcaOptions

    def directions(self, moments: Moments) -> tuple[np.ndarray, np.ndarray]:
        ridges = self.options.photo_ridge, self.options.recipe_ridge
        return canonical_maps(moments.xx, moments.yy(), moments.xy, ridges, self.options.dimensions)

    def score(self, photos: Photos, index: Tensor) -> Tensor:
        return normalize(self.project(photos)) @ normalize(index).T


def canonical_maps(
    xx: np.ndarray, yy: np.ndarray, xy: np.ndarray, ridges: tuple[float, float], dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge CCA's maps of x and y, each column weighted by its correlation. It overwrites `xx` and `yy`."""
    root_x, root_y = map(_ridged_root, (xx, yy), ridges)
    whitened = linalg.solve_triangular(root_x, xy, lower=True)
    whitened = linalg.solve_triangular(root_y, whitened.T, lower=True).T
    left, correlations, right = linalg.svd(whitened, full_matrices=False)
    return (
        linalg.solve_triangular(root_x, (left * correlations)[:, :dimensions], lower=True, trans="T"),
        linalg.solve_triangular(root_y, (right.T * correlations)[:, :dimensions], lower=True, trans="T"),
    )


def _ridged_root(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """The Cholesky factor after adding the ridge. It overwrites `covariance`."""
    covariance[np.diag_indices_from(covariance)] += max(ridge * covariance.diagonal().mean(), 1e-9)
    return linalg.cholesky(covariance, lower=True, overwrite_a=True)
