"""Whether a photo shows food, by zero-shot classification. It learns nothing, so it holds for any dataset."""

from dataclasses import dataclass

import numpy as np

START = "a photo of "


def _prompts(subjects: str) -> tuple[str, ...]:
    return tuple(f"{START}{subject.strip()}." for subject in subjects.split(","))


FOOD = _prompts("""
    food, a dish on a plate, a home-cooked meal, a bowl of soup, a stew in a pot, a salad, roast meat, roast chicken,
    grilled steak, cooked fish, cooked seafood, cooked vegetables, pasta, a bowl of noodles, a rice dish, a curry,
    a Chinese dish, dumplings, sushi, fried food, a pizza, a sandwich, tacos, cooked eggs, porridge, bread, pastries,
    a cake, a pie, cookies, a dessert, ice cream, candy, snacks, fruit, cheese, a sauce or dip, preserves in a jar,
    spices and ingredients, food being cooked in a pan, a cocktail, a drink in a glass, a cup of tea or coffee,
    a drink in a takeaway cup, a table laid with food
""")
OTHER = _prompts("""
    a person, a face, a crowd, people playing a sport, a dog, a cat, a live bird, a wild animal, a farm animal,
    a monkey, a reptile or frog, an insect or spider, an animal under water, a live fish, a flower,
    a plant growing outdoors, a landscape, rocks, the sea, the sky, a street, a building, a room, a shop, furniture,
    a car, a vehicle, a boat, an aircraft, a machine, a tool, a weapon, an electronic device, a household appliance,
    a household object, an empty container, clothing, shoes, jewellery, cosmetics, a toy, a musical instrument,
    sports equipment, a statue, a painting, a sign, an object, a document, an invoice or receipt, a price list,
    a restaurant menu, a spreadsheet, handwriting, a page of text, a screenshot of a website, a screenshot of an app,
    a chart or diagram, a map, a logo, an icon, an emblem, a cartoon, a barcode, a pattern, a blank image,
    random noise
""")
SCALE = 100  # About SigLIP's own
MARGIN = 1.0  # In log odds: a close call goes to food.


@dataclass(frozen=True)
class FoodCheck:
    """The vectors of the prompts `FOOD` and `OTHER`."""

    food: np.ndarray
    other: np.ndarray

    def __call__(self, photos: np.ndarray) -> list[bool]:
        return (self.log_odds(photos) > -MARGIN).tolist()

    def log_odds(self, photos: np.ndarray) -> np.ndarray:
        logits = (SCALE * unit(photos) @ unit(prompts).T for prompts in (self.food, self.other))
        food, other = (np.logaddexp.reduce(each, axis=1) for each in logits)
        return food - other

    def other_subject(self, photo: np.ndarray) -> str:
        """What one photo shows if it is not food, such as "a logo"."""
        return OTHER[(unit(self.other) @ photo).argmax()].removeprefix(START).removesuffix(".")


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
