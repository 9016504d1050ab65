"""What `vocabulary.join_languages` does to `cca`, by cross-validation on a workspace's English and Chinese recipes.

    python benchmarks/joined_languages.py WORKSPACE [--most N]

Each photo ranks the held-out recipes of its own language, and then those of both. The features stay in the workspace.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from ingredient_normalization.building import build
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.cleaning import is_chinese
from ingredient_normalization.words.lexicon import bundled_lexicon
from pipelines.features.stage import stored_features
from pipelines.models import catalog
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe
from pipelines.store.workspace import Workspace
from training.data import Pairs, Photos, Recipes
from training.fitting import fit_model
from training.metrics.retrieval import true_ranks
from training.metrics.significance import paired_interval
from training.model import Retriever, Run
from training.options import Options

FOLDS = 5
MODEL = "cca"


def sample(workspace: Workspace, most: int) -> dict[str, list[RawRecipe]]:
    """By language: one recipe for each photo, in the order of the photos' hashes."""
    with raw.snapshot(workspace) as snapshot:
        by_photo = {recipe.photo: recipe for recipe in snapshot.recipes() if recipe.photo and recipe.title}
    found = defaultdict(list)
    for _, recipe in sorted(by_photo.items()):
        found["Chinese" if is_chinese(recipe.title or "") else "English"].append(recipe)
    return {language: recipes[:most] for language, recipes in found.items()}


def vectorised(vocabulary: Vocabulary, recipes: list[RawRecipe]) -> Recipes:
    vectors = b"".join(vocabulary.vector(vocabulary.names(recipe.ingredient_lines)) for recipe in recipes)
    packed = np.frombuffer(vectors, np.uint8).reshape(len(recipes), -1)
    return Recipes(np.arange(len(recipes)), packed, vocabulary.size, lambda *_: [], names=list(vocabulary.positions))


def reciprocal_ranks(pairs: Pairs, languages: np.ndarray, options: Options) -> dict[str, list[float]]:
    found = defaultdict(list)
    for fold in range(FOLDS):
        held = pairs.rows % FOLDS == fold
        model, _ = fit_model(catalog.entry_of(MODEL), options, pairs[~held], pairs[:0], Run(MODEL))
        assert isinstance(model, Retriever)
        scores = model.search(pairs[held].photos, model.build_index(pairs[held].recipes))
        for language in sorted(set(languages)):
            own = languages[held] == language
            found[f"{language} photos, own language"] += (1 / true_ranks(scores[own][:, own])).tolist()
            found[f"{language} photos, both languages"] += (1 / true_ranks(scores)[own]).tolist()
    return found


def compare(workspace: Workspace, most: int) -> None:
    sampled, options = sample(workspace, most), catalog.options_of(workspace, MODEL)
    recipes = [recipe for some in sampled.values() for recipe in some]
    languages = np.repeat(list(sampled), list(map(len, sampled.values())))
    (encoder,), rows = catalog.encoders_of(workspace, options), np.arange(len(recipes))
    photos = Photos(rows, stored_features(workspace, encoder, [str(recipe.photo) for recipe in recipes]))
    results = []
    for joined in (False, True):
        lines, size = [recipe.ingredient_lines for recipe in recipes], workspace.settings.vocabulary.max_size
        vectors = vectorised(build(lines, bundled_lexicon(), size, joined=joined).vocabulary, recipes)
        used = {language: vectors[languages == language].bits().sum(axis=0) for language in sampled}
        shared = used["Chinese"][used["English"] > 0].sum() / used["Chinese"].sum()
        print(f"joined={joined}: {vectors.size:,} bits; {shared:.0%} of Chinese mentions have one that English uses")
        results.append(reciprocal_ranks(Pairs(rows, photos, vectors), languages, options))
    for name, apart in results[0].items():
        together = results[1][name]
        low, high = paired_interval(together, apart)
        change = f"{np.mean(apart):.3f} apart, {np.mean(together):.3f} joined ({low:+.3f} to {high:+.3f})"
        print(f"{len(apart):,} {name}: MRR {change}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--most", type=int, default=1200, help="Recipes of each language")
    arguments = parser.parse_args()
    compare(Workspace(arguments.workspace), arguments.most)
