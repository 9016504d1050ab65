"""DeViSE: a pathway for the photo and one for the recipe, trained with a ranking loss and without attention."""

from torch import Tensor, nn
from torch.nn.functional import normalize

from training.data import Pairs, Photos, Recipes
from training.layers import Standardize, in_batch_negatives, margin_loss
from training.loop import Network
from training.model import Layout
from training.options import RankingOptions
from training.retrieval.ingredient_words import IngredientMap, VectorRetriever


class Devise(Network, VectorRetriever):
    options: RankingOptions

    def __init__(self, options: RankingOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.features = Standardize("pooled", layout["pooled"], root=False)
        self.photo_path = nn.Sequential(nn.Dropout(options.dropout), nn.Linear(layout["pooled"], options.dimensions))
        self.recipe_path = IngredientMap(options, layout)

    def prepare(self, train: Pairs) -> None:
        self.features.fit(train.photos)
        self.recipe_path.fit(train.recipes)

    def index(self, recipes: Recipes) -> Tensor:
        return normalize(self.recipe_path(recipes.vectors(self.device)))

    def score(self, photos: Photos, index: Tensor) -> Tensor:
        return normalize(self.photo_path(self.features(photos))) @ index.T

    def loss(self, batch: Pairs) -> Tensor:
        scores = self.score(batch.photos, self.index(batch.recipes))
        return margin_loss(
            scores.gather(1, in_batch_negatives(len(batch), self.options.negatives, self.device)), self.options.margin
        )
