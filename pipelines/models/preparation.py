"""Before a run: say what the pretrained encoders will cost, and fetch them. Default models can do without them."""

import logging
from collections.abc import Iterable

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.features.cost import cpu_minutes, describe_duration, describe_fetch
from pipelines.features.encoding import ensure_encoder
from pipelines.features.texts import ensure_text_encoder, missing_texts, text_item
from pipelines.models import catalog
from pipelines.models.lookup import find_model
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from training.tower_options import TowerOptions

log = logging.getLogger(__name__)


def prepare_models(workspace: Workspace, dataset_key: str, names: Iterable[str] | None = None) -> list[str]:
    """The named models, else the default ones, less any default whose encoder cannot be had."""
    named = [name for name in names or () if name.strip()]
    chosen = catalog.chosen_models(workspace, named)
    are_asked_for = named or "default_models" in workspace.settings.train.model_fields_set
    waiting: dict[tuple[object, ...], tuple[TowerOptions, list[str]]] = {}
    for name in chosen:
        options = catalog.options_of(workspace, name)
        if isinstance(options, TowerOptions) and not find_model(workspace, dataset_key, name):
            waiting.setdefault((options.photo_spec, options.text_spec), (options, []))[1].append(name)
    for options, models in waiting.values():
        if cost := _cost(workspace, DatasetVersion.get(workspace, dataset_key), options):
            others = ",".join(name for name in chosen if name not in models)
            advice = f" To do without, run `dishlens run --models {others}`." if others and not are_asked_for else ""
            log.info("For %s, this will %s.%s", " and ".join(models), cost, advice)
        try:
            ensure_encoder(workspace, options.photo_spec)
            ensure_text_encoder(workspace, options.text_spec)
        except DishlensError as error:
            if are_asked_for:
                raise
            left_out = " and ".join(models)
            log.warning("%s Going on without %s: the papers' models give far worse answers.", error, left_out)
            chosen = [name for name in chosen if name not in models]
    return chosen


def _cost(workspace: Workspace, dataset: DatasetVersion, options: TowerOptions) -> str:
    """Such as "download 1.5 GB, and encode 8,387 recipes in about 13 minutes"; empty if all is done."""
    parts = [describe_fetch(workspace, options)]
    titles = [title.strip() for title in RecipeTable(dataset).title]
    missing = set(missing_texts(workspace, options.text_spec, titles))
    if new := sum(text_item(title) in missing for title in titles):
        train = dataset.summary["splits"]["train"]
        candidates = getattr(catalog.options_of(workspace, "titler"), "candidates", 0)
        minutes = cpu_minutes(options, train, len(titles) - train, candidates)
        parts.append(f"encode {new:,} recipes{describe_duration(workspace, minutes and minutes * new / len(titles))}")
    return ", and ".join(filter(None, parts))
