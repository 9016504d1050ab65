"""Generated recipes: each title follows from the ingredients, and some names are misspelt for the curator."""

import random
from dataclasses import dataclass

# Each visible ingredient's colour and shape in the pictures, and the ways in which it gets misspelt.
TOPPINGS = {
    "tomato": ("#d62718", "disc", ["tomatoe", "tomatos"]),
    "broccoli": ("#1d6b24", "cluster", ["brocoli", "brocolli"]),
    "carrot": ("#f57c14", "stick", ["carot"]),
    "mushroom": ("#8a6a4c", "cap", ["mushrom", "mushroon"]),
    "spinach": ("#43a635", "leaf", ["spinnach", "rooftop spinach"]),
    "shrimp": ("#ff9a8a", "curl", ["shrimpp", "prawns"]),
    "eggplant": ("#55206e", "disc", ["egplant", "aubergine"]),
    "olive": ("#1c1c1c", "ring", ["olvie"]),
    "corn": ("#ffd91f", "cluster", ["cron", "corm"]),
    "tofu": ("#fffdf2", "cube", ["tofou", "house tofu"]),
    "beef": ("#5c2a16", "cube", ["beeef"]),
    "beet": ("#a3104f", "ring", ["beetroot"]),
    "zucchini": ("#b4d45a", "ring", ["zuchini", "zucchinni"]),
    "asparagus": ("#2f8a5a", "stick", ["asparagas"]),
    "lemon": ("#fff04d", "cap", ["lemmon"]),
    "salmon": ("#fa6e4f", "leaf", ["salomn"]),
}
# Each dish's base ingredient, and that base's colour.
DISHES = {
    "Soup": ("vegetable broth", "#dfa953"),
    "Salad": ("lettuce", "#cfeab0"),
    "Pizza": ("pizza dough", "#e9c08c"),
    "Noodles": ("egg noodles", "#f3e3a1"),
    "Rice Bowl": ("rice", "#d9d9d4"),
}
SEASONINGS = ["salt", "black pepper", "olive oil", "garlic", "soy sauce", "cumin", "paprika", "honey", "sumac"]
AMOUNTS = ["1 cup", "2 cups", "½ cup", "1 1/2 cups", "200g", "400 g", "8 oz", "2–3 handfuls of"]
NOTES = ["", "", ", chopped", ", thinly sliced", " (optional)", ", rinsed"]
MISSPELT_SHARE = 0.08


@dataclass(frozen=True)
class DemoRecipe:
    number: int
    dish: str
    toppings: list[str]
    title: str
    lines: list[str]
    steps: list[str]


def generate_recipe(number: int) -> DemoRecipe:
    """The same recipe for the same number."""
    draw = random.Random(number)
    dish = draw.choice(list(DISHES))
    toppings = draw.sample(list(TOPPINGS), draw.randint(2, 4))
    written = [draw.choice(TOPPINGS[name][2]) if draw.random() < MISSPELT_SHARE else name for name in toppings]
    lines = [f"{draw.choice(AMOUNTS)} {name}{draw.choice(NOTES)}" for name in written]
    lines.append(f"{draw.choice(AMOUNTS)} {DISHES[dish][0]}")
    lines += [f"{draw.randint(1, 3)} tsp {name}" for name in draw.sample(SEASONINGS, draw.randint(1, 3))]
    steps = [f"Prepare the {DISHES[dish][0]}.", f"Add the {' and the '.join(toppings)}, season and serve."]
    return DemoRecipe(number, dish, toppings, f"{toppings[0].title()} and {toppings[1].title()} {dish}", lines, steps)
