"""A small built vocabulary for the curation tests. Its made-up kinds of honey and vinegar are in no word list."""

import shutil

from ingredient_normalization.curation.decisions import Decision
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation import deciding
from pipelines.vocabulary.stage import build_vocabulary
from pipelines.vocabulary.word_files import read_decisions

MARKUP = "<img src=x onerror=alert(1)>"
RECIPES = [
    ["1 cup honey", "2 eggs", "salt"],
    ["2 tbsp honey", "1 eggplant", "salt"],
    ["honey", "1 tbsp zorvik honey", "1 steamed egg"],
    [f"1 cup zorvik honey {MARKUP}", "2 aubergines", "1 eggplant"],
    ["zorvik honey", "2 tsp quillan honey", "1 aubergine"],
    ["quillan honey", "vinegar", "salt"],
    ["1 tsp vinegar", "2 tbsp tarnok vinegar", "1 shallot"],
    ["vinegar", "tarnok vinegar", "1 onion"],
    ["2 onions", "1 onion", "西红柿 2个", "1 flurble"],
    ["番茄 1个", "1 onion", "salt"],
]


def add_recipes(workspace, recipes, source="pantry"):
    with raw.writing(workspace, source) as store:
        for number, lines in enumerate(recipes):
            store.put(RawRecipe(source, f"{number:03}", f"row {number}", f"Dish {number}", lines))


def stock(workspace, tmp_path_factory):
    """Fill `workspace` with a copy of the pantry, which is built once."""
    built = tmp_path_factory.getbasetemp() / "pantry"
    if not (built / "current").exists():
        add_recipes(Workspace(built), RECIPES)
        build_vocabulary(Workspace(built))
    shutil.copytree(built, workspace.root, dirs_exist_ok=True)
    return workspace


def decide(workspace, action, name, other=""):
    return deciding.decide(workspace, [Decision(action, name, other, who="Ann")])


def statements(workspace):
    return [decision.statement for decision in read_decisions(workspace)]
