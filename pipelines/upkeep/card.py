"""An exported dataset's card."""

from collections.abc import Mapping

import pyarrow as pa

from pipelines import markdown
from pipelines.store.kinds import DatasetVersion
from pipelines.store.recipes import GENERATED_SOURCE

CARD = """---
pretty_name: Recipes with photos
license: unknown
task_categories: [image-to-text, image-feature-extraction]
configs:
- config_name: default
  data_files:
{files}
---

# Recipes with photos

{rows:,} recipes, each with a photo. This is version `{key}`, made by dishlens {release} on {day}.{generated}

```python
from datasets import load_dataset

recipes = load_dataset("PATH/TO/THIS/FOLDER")
```

## Splits

Copies of a recipe, and recipes with the same photo, are kept in one split.

{splits}

## Sources

{sources}

Of {read:,} rows read, {left_out:,} were left out{reasons}.

## Columns

{columns}

`vocabulary.parquet` gives the `name` at each `position` of the {size:,} bits.

## Rights and limits

The texts and photos belong to their authors and sites, and this card grants no licence: check each source's terms
before you share them. Photos keep their metadata, which may say where they were taken. A later takedown does not reach
this copy.

Ingredient names were read by rules and fuzzy matching, and some are wrong. Do not rely on them for allergies.
"""


def data_card(dataset: DatasetVersion, splits: Mapping[str, int], schema: pa.Schema) -> str:
    summary = dataset.summary
    reasons = ", ".join(f"{count:,} `{reason}`" for reason, count in summary["rejected"].items())
    columns = ((f"`{field.name}`", field.metadata[b"description"].decode()) for field in schema)
    return CARD.format(
        files="\n".join(f"  - split: {name}\n    path: data/{name}-*.parquet" for name in splits),
        rows=summary["rows"],
        key=dataset.key,
        release=dataset.manifest["libraries"]["dishlens"],
        day=dataset.created[:10],
        generated=" **It holds generated recipes.**" if GENERATED_SOURCE in summary["sources"] else "",
        splits=markdown.table(["Split", "Recipes"], ((name, f"{count:,}") for name, count in splits.items())),
        sources=markdown.table(
            ["Source", "Recipes"], ((markdown.escape(name), f"{n:,}") for name, n in summary["sources"].items())
        ),
        read=summary["read"],
        left_out=summary["read"] - summary["rows"],
        reasons=reasons and f": {reasons}",
        columns=markdown.table(["Column", "Meaning"], columns),
        size=summary["vocabulary_size"],
    )
