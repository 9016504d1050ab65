"""The vocabulary's speed and growth, as ratios of CPU time measured in one run.

    python benchmarks/vocabulary.py EPICURIOUS_CSV

The comparison is with ingredient-parser-nlp where it is installed and has its NLTK tagger, and always with one
`rapidfuzz.process.extractOne` a line.
"""

import argparse
import ast
import csv
import json
import random
import time
import tracemalloc
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from rapidfuzz import process

from ingredient_normalization.building import build
from ingredient_normalization.descriptions import describe
from ingredient_normalization.vocabulary import Vocabulary
from ingredient_normalization.words.lexicon import bundled_lexicon

MAX_SIZE = 6000
ROUNDS, RIVAL_LINES = 11, 200
GROWTH_NAMES = (5_000, 50_000)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def lines_a_second(read: Callable[[str], object], lines: list[str]) -> float:
    return len(lines) / cpu_seconds(lambda: deque(map(read, lines), maxlen=0))


def rivals(names: list[str]) -> dict[str, Callable[[str], object]]:
    found: dict[str, Callable[[str], object]] = {"extractOne": lambda line: process.extractOne(line, names)}
    try:
        from ingredient_parser import parse_ingredient

        parse_ingredient("1 cup flour")  # Loads its model, which is not timed.
        found["ingredient-parser-nlp"] = parse_ingredient
    except (ImportError, LookupError, OSError) as error:
        print(f"ingredient-parser-nlp cannot be used: {type(error).__name__}")
    return found


def stored_vocabulary(recipes: list[list[str]]) -> str:
    return json.dumps(build(recipes, bundled_lexicon(), MAX_SIZE).vocabulary.as_json())


def compare_speed(table: Path) -> None:
    """The sides take turns. Every line is distinct, and another process builds, so none is answered from memory."""
    with table.open(encoding="utf-8", newline="") as file:
        recipes = [ast.literal_eval(row["Ingredients"]) for row in csv.DictReader(file)]
    lines = sorted({line for recipe in recipes for line in recipe if line.strip()})
    random.Random(0).shuffle(lines)
    with ProcessPoolExecutor(1) as apart:
        vocabulary = Vocabulary.from_json(json.loads(apart.submit(stored_vocabulary, recipes).result()))
    others, speeds = rivals(list(vocabulary.positions)), defaultdict(list)
    for number in range(ROUNDS):
        some = lines[number::ROUNDS]
        speeds["parse"].append(lines_a_second(partial(describe, vocabulary), some))
        for name, read in others.items():
            speeds[name].append(lines_a_second(read, some[:RIVAL_LINES]))
    print(f"parse: {(ours := median(speeds['parse'])):,.0f} lines a second; {speeds['parse'][0]:,.0f} while it loads")
    for name in others:
        print(f"{name}: {median(speeds[name]):,.0f} lines a second; parse is {ours / median(speeds[name]):.1f}x")


def made_up_recipes(count: int) -> list[list[str]]:
    """Distinct names that no list knows, so that each takes every rule of the matcher. A third are Chinese."""
    rng = random.Random(count)
    foods = sorted(set(bundled_lexicon().foods.values()))
    names: set[str] = set()
    while len(names) < count:
        food = rng.choice(foods)
        if food.isascii():
            names.add("".join(rng.choices(SYLLABLES, k=4)) + " " + food)
        else:
            names.add("".join(chr(rng.randrange(0x5200, 0x7000)) for _ in range(2)) + food)
    return [[name] for name in sorted(names)]


def compare_growth() -> None:
    build(made_up_recipes(100), bundled_lexicon(), MAX_SIZE)  # Loads the libraries, which would flatter the ratio.
    seconds = []
    for count in GROWTH_NAMES:
        recipes = made_up_recipes(count)
        seconds.append(cpu_seconds(lambda recipes=recipes: build(recipes, bundled_lexicon(), MAX_SIZE)))
        print(f"build: {seconds[-1]:.1f} s for {count:,} distinct names")
    print(f"ten times the names take {seconds[1] / seconds[0]:.1f}x the time")


def compare_memory() -> None:
    peaks = []
    for count in (GROWTH_NAMES[0] // 5, GROWTH_NAMES[1] // 5):
        recipes = made_up_recipes(count)
        tracemalloc.start()
        build(recipes, bundled_lexicon(), MAX_SIZE)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        print(f"build: a peak of {peaks[-1] / 1e6:.0f} MB for {count:,} distinct names")
    print(f"ten times the names take {peaks[1] / peaks[0]:.1f}x the memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, help="The Epicurious recipes.csv")
    compare_speed(parser.parse_args().table)
    compare_growth()
    compare_memory()
