"""A raw recipe's own fields as the dataset's columns."""

import json
from datetime import datetime
from typing import Any

from pipelines.store.recipes import RawRecipe


def stated_columns(recipe: RawRecipe) -> dict[str, Any]:
    return {
        **vars(recipe),
        "extra": json.dumps(recipe.extra, ensure_ascii=False) if recipe.extra else None,
        "collected_at": datetime.fromisoformat(recipe.collected_at) if recipe.collected_at else None,
    }
