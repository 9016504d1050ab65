"""Which features some models need of a dataset."""

from collections.abc import Iterable

from pipelines.dataset.schema import RecipeTable
from pipelines.features.stage import Shard, chosen_rows, extract_shards, plan_photos
from pipelines.models import catalog
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec


def plan_shards(workspace: Workspace, dataset_key: str, models: Iterable[str]) -> list[Shard]:
    """The work that is left before these models can train. Each shard names a stored list of photos."""
    recipes = RecipeTable(DatasetVersion.get(workspace, dataset_key))
    photos_and_splits = list(zip(recipes.photo, recipes.split, strict=True))
    train = [photo for photo, split in photos_and_splits if split == "train"]
    held_out = [photo for photo, split in photos_and_splits if split != "train"]
    needed: dict[EncoderSpec, list[str]] = {}
    for options in (catalog.options_of(workspace, name) for name in models):
        for spec in catalog.encoders_of(workspace, options):
            needed.setdefault(spec, [*held_out]).extend(train[row] for row in chosen_rows(train, options.most_pairs()))
    return [shard for spec, photos in needed.items() for shard in plan_photos(workspace, spec, photos)]


def extract_features(workspace: Workspace, dataset_key: str, models: Iterable[str]) -> int:
    """Do all the work that is left, and count its shards."""
    return extract_shards(workspace, plan_shards(workspace, dataset_key, models))
