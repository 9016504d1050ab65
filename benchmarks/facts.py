"""How many of a corpus's ingredient mentions have facts, and how far those agree with Open Food Facts.

    python benchmarks/facts.py [CORPUS]... [--taxonomy FILE] [--show N]

A corpus is the Epicurious CSV, or a gzipped JSONL file with a list of `ingredients` in each line. A mention is a name
in a recipe, or a line in which no food was found. It has facts if both its allergens and its meat are known.

The taxonomy is a gzipped JSON array of `id`, `parents`, `en`, `allergens` and `vegetarian`. It has gaps, so it can only
show what is missed here.
"""

import argparse
import ast
import csv
import gzip
import json
from collections import Counter
from pathlib import Path
from typing import Any

from ingredient_normalization.building import build
from ingredient_normalization.facts import shipped_facts
from ingredient_normalization.words.cleaning import clean_name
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
    complete, decided = unknown.count(()) / len(facts), sum(each.vegetarian is not None for each in facts) / len(facts)
    print(f"{path.name}: {whole:.1%} of {sum(mentions):,} mentions have facts; {odd:.1%} in the odd recipes")
    print(f"  recipes with nothing unknown: {complete:.1%}; with `vegetarian`: {decided:.1%}")
    if shown:
        counts = Counter(name for names in unknown[::2] for name in names)
        print("  " + ", ".join(f"{name} {count}" for name, count in counts.most_common(shown)))


def compare(path: Path, shown: int) -> None:
    """Of the allergens and meat that the taxonomy gives a food whose facts are known here, how many are among them."""
    entries = {entry["id"]: entry for entry in json.loads(gzip.decompress(path.read_bytes()))}

    def held(entry: dict[str, Any]) -> set[str]:
        inherited = {each for parent in entry["parents"] if parent in entries for each in held(entries[parent])}
        own = {allergen.removeprefix("en:").split("-")[0] for allergen in entry["allergens"] or ()}
        found = inherited | {"sulphites" if each == "sulphur" else each for each in own}
        return {"no": found | {"meat"}, "yes": found - {"meat"}}.get(entry["vegetarian"], found)

    results = []
    for number, entry in enumerate(entries.values()):
        if entry["en"] and (facts := shipped_facts().of(clean_name(entry["en"][0]))).known:
            ours = {*(facts.allergens or ()), *["meat"] * bool(facts.meat)}
            results += [(number % 2, each in ours, f"{entry['en'][0]}: {each}") for each in sorted(held(entry))]
    odd = [agrees for is_odd, agrees, _ in results if is_odd]
    whole = sum(agrees for _, agrees, _ in results) / len(results)
    print(f"{path.name}: {whole:.1%} of {len(results):,} agree; {sum(odd) / len(odd):.1%} in the odd entries")
    if shown:
        print("  " + ", ".join([text for is_odd, agrees, text in results if not (is_odd or agrees)][:shown]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", type=Path, metavar="CORPUS")
    parser.add_argument("--taxonomy", type=Path, metavar="FILE")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="Show N unknown names or disagreements")
    options = parser.parse_args()
    for corpus in options.corpora:
        measure(corpus, options.show)
    if options.taxonomy:
        compare(options.taxonomy, options.show)
