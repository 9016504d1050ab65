"""Which of a recipe's copies counts. A poorer one never replaces a fuller one."""

from collections.abc import Iterable
from dataclasses import fields, replace

from crawlers.records import Recipe
from crawlers.sources.site import NO_SITE
from pipelines.ingest.crawling.schema import SAVED
from pipelines.store.recipes import EMPTY, RawRecipe


def fullest(recipes: Iterable[Recipe]) -> list[Recipe]:
    """One copy for each key: the one with most fields, and of those the last."""
    best: dict[str, Recipe] = {}
    for recipe in recipes:
        known = best.get(recipe.key, recipe)
        best[recipe.key] = max(recipe, known, key=lambda copy: (copy.own, len(copy.fields)))
    return list(best.values())


def merged(copies: list[tuple[str, Recipe]]) -> Recipe:
    """The best copy. Unless that is from the recipe's canonical page, the others fill its gaps."""

    def rank(copy: tuple[str, Recipe]) -> tuple[int, ...]:
        page, recipe = copy
        crawled = not page.startswith(SAVED)
        return recipe.own, page == recipe.url, len(recipe.fields), crawled, len("".join(recipe.ingredients))

    (page, best), *others = sorted(copies, key=rank, reverse=True)
    for _, other in others if page != best.url else ():
        if best.image_url is None:
            opt_outs = (*best.opt_outs, *other.opt_outs)
            best = replace(best, image_url=other.image_url, photo_addresses=other.photo_addresses, opt_outs=opt_outs)
        gaps = {name: getattr(other, name) for name in ("title", "instructions", "category") if not getattr(best, name)}
        details = {name: value for copy in (other, best) for name, value in copy.details.items() if value not in EMPTY}
        best = replace(best, **gaps, details=details)
    return best


def as_raw(recipe: Recipe, source: str, origin: str) -> RawRecipe:
    """Without a photo. Fields pass by name."""
    shared = {field.name: getattr(recipe, field.name) for field in fields(RawRecipe) if hasattr(recipe, field.name)}
    shared["photo_url"] = None if (recipe.image_url or "").startswith(NO_SITE) else recipe.image_url
    return RawRecipe(source=source, origin=origin, ingredient_lines=recipe.ingredients, **shared, **recipe.details)
