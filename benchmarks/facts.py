"""How many of a corpus's ingredient mentions have facts.

    python benchmarks/facts.py CORPUS... [--unknown N]

A corpus is the Epicurious CSV, or a gzipped JSONL file with a list of `ingredients` in each line. A mention is a name
in a recipe, or a line in which no food was found. It has facts if both its allergens and its meat are known.
"""

import argparse
import ast
import csv
import gzip
import json
from collections import Counter
from pathlib import Path

from ingredient_normalization.building import build
from ingredient_normalization.words.lexicon import bundled_lexicon

MAX_SIZE = 6000


def read_corpus(path: Path) -> list[list[str]]:
    if path.suffix == ".gz":
        return [json.loads(row)["ingredients"] for row in gzip.decompress(path.read_bytes()).splitlines()]
    with path.open(encoding="utf-8", newline="") as file:
        return [ast.literal_eval(row["Ingredients"]) for row in csv.DictReader(file)]


def measure(path: Path, shown: int) -> None:
    """Only the even recipes' unknown names are shown, so that the odd ones stay a test of what is then added."""
    recipes = read_corpus(path)
    vocabulary = build(recipes, bundled_lexicon(), MAX_SIZE).vocabulary
    facts = [vocabulary.recipe_facts(lines) for lines in recipes]
    unknown = [each.unknown_ingredients for each in facts]
    mentions = [len({*vocabulary.foods(lines), *names}) for lines, names in zip(recipes, unknown, strict=True)]
    whole, odd = (1 - sum(map(len, unknown[part])) / sum(mentions[part]) for part in (slice(None), slice(1, None, 2)))
    complete, decided = unknown.count(()), sum(each.vegetarian is not None for each in facts)
    print(f"{path.name}: {whole:.1%} of {sum(mentions):,} mentions have facts; {odd:.1%} in the odd recipes")
    print(
        f"  recipes with nothing unknown: {complete / len(recipes):.1%}; with `vegetarian`: {decided / len(recipes):.1%}"
    )
    if shown:
        counts = Counter(name for names in unknown[::2] for name in names)
        print("  " + ", ".join(f"{name} {count}" for name, count in counts.most_common(shown)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path, metavar="CORPUS")
    parser.add_argument("--unknown", type=int, default=0, metavar="N", help="Show the N commonest unknown names")
    options = parser.parse_args()
    for corpus in options.corpora:
        measure(corpus, options.unknown)
