"""Build the ingredient vocabulary from all raw recipes."""

from collections import Counter
from pathlib import Path
from typing import Any

from ingredient_normalization.vocabulary import Vocabulary
from pipelines import artifacts, raw
from pipelines.artifacts import Artifact, Spec
from pipelines.files import read_json, write_json
from pipelines.workspace import Workspace


def build_vocabulary(workspace: Workspace) -> Artifact:
    with raw.snapshot(workspace) as snapshot:
        snapshot.require_recipes()

        def write(folder: Path) -> dict[str, Any]:
            from pipelines.schemas import VOCABULARY, write_table

            reader = Vocabulary({})
            counts = Counter(name for recipe in snapshot.recipes() for name in reader.names(recipe.ingredient_lines))
            kept = sorted(counts, key=lambda name: (-counts[name], name))[: workspace.settings.vocabulary.max_size]
            rows = [
                {"id": i, "position": i, "name": name, "aliases": [], "recipes": counts[name]}
                for i, name in enumerate(kept)
            ]
            write_table(folder / "vocabulary.parquet", rows, VOCABULARY)
            write_json(folder / "matcher.json", {"bits": kept})
            coverage = sum(counts[name] for name in kept) / max(1, counts.total())
            return {"size": len(kept), "raw_names": len(counts), "coverage": coverage}

        spec = Spec("vocabularies", 0, {"raw": snapshot.versions()}, workspace.settings.vocabulary.model_dump())
        artifact = artifacts.ensure(workspace, spec, write)
    artifacts.make_current(workspace, "vocabulary", artifact)
    return artifact


def load_vocabulary(folder: Path) -> Vocabulary:
    return Vocabulary({name: i for i, name in enumerate(read_json(folder / "matcher.json")["bits"])})
