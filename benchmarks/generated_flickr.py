"""Write generated pictures with five generated captions each, in Flickr8k's format.

    python -m benchmarks.generated_flickr FOLDER [--photos 1000]

It lets `dishlens experiment captions-vs-images` run without the Flickr data. It says nothing about real captions.
"""

import argparse
import random
from pathlib import Path

from dishlens.demo.pictures import draw_photo
from dishlens.demo.recipes import generate_recipe

SENTENCES = (
    "{dish} with {0} and {1}",
    "a plate of {dish} topped with {0}",
    "{0} and some {1} on {dish}",
    "pieces of {0} lie on the {dish}",
    "a white plate holds {dish} with {0} and {1}",
    "someone has put {0} and {1} in this {dish}",
    "a serving of {0} {dish}",
    "{dish} seen from above with lots of {0}",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=1000)
    arguments = parser.parse_args()
    (arguments.folder / "photos").mkdir(parents=True)
    with (arguments.folder / "Flickr8k.token.txt").open("w") as captions:
        for recipe in map(generate_recipe, range(arguments.photos)):
            (arguments.folder / "photos" / f"{recipe.number}.jpg").write_bytes(draw_photo(recipe))
            for place, sentence in enumerate(random.Random(recipe.number).sample(SENTENCES, 5)):
                print(
                    f"{recipe.number}.jpg#{place}\t{sentence.format(*recipe.toppings, dish=recipe.dish)}", file=captions
                )


if __name__ == "__main__":
    main()
