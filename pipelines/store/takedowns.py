"""What has been taken down, remembered by hashes alone, so that it is never stored again."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipelines.store.chains import chained
from pipelines.store.files import digest_of, read_json, write_json
from pipelines.store.kinds import TrainedModel
from pipelines.store.recipes import NON_WORD, RawRecipe
from pipelines.store.workspace import Workspace

LEDGER = "takedowns"
REASON = "taken_down"  # How an import counts such a row. It is not stored, even as a reject.


def mark(kind: str, value: str) -> str:
    """`kind` is recipe (its id), text, dish, address, source, request (as typed), or learner (a model or backbone)."""
    return digest_of([kind, value])


def text_mark(recipe: RawRecipe) -> str:
    """The same for a recipe under any id or source, whatever its case, spaces and punctuation."""
    return words_mark(recipe.words)


def words_mark(text: str) -> str:
    return mark("text", NON_WORD.sub("", text).casefold())


def dish_mark(title: int | None, photo: int | None) -> str | None:
    """The same for one title with one photo, whatever the other words. It takes the hashes of a recipe's form."""
    return mark("dish", f"{title} {photo}") if title and photo else None


def address_of(url: str) -> str:
    """A URL without what does not change the page: the scheme, `www.`, tracking parameters and a last slash."""
    from crawlers.urls import path_of, site_of, web_url, without_tracking

    page, _, fragment = url.strip().partition("#")
    if full := web_url(page if "://" in page else f"http://{page}"):
        page = site_of(full) + path_of(without_tracking(full))
    return page.rstrip("/") + (fragment and f"#{fragment}")


@dataclass(frozen=True)
class Takedowns:
    marks: frozenset[str]

    def has(self, kind: str, value: str) -> bool:
        return mark(kind, value) in self.marks

    def cover(self, recipe: RawRecipe) -> bool:
        """Whether a recipe was taken down, under its id or another."""
        return bool(self.marks) and (self.has("recipe", recipe.id) or self.cover_content(recipe))

    def cover_content(self, recipe: RawRecipe) -> bool:
        return text_mark(recipe) in self.marks or bool(recipe.url and self.has("address", address_of(recipe.url)))

    def taint(self, model: TrainedModel) -> bool:
        """Whether the model, or its fine-tuned backbone, learned from something that was taken down since."""
        backbones = (spec["weights"] for spec in model.summary["encoders"] if spec.get("weights"))
        return any(self.has("learner", key) for key in (model.key, *backbones))


def read_takedowns(workspace: Workspace) -> Takedowns:
    parts = map(read_json, workspace.root.glob(f"ledgers/{LEDGER}/*.json"))
    return Takedowns(frozenset(each for part in parts for each in part["marks"]))


def record_takedown(workspace: Workspace, marks: Iterable[str]) -> None:
    """A file for each takedown. It is JSON, as every crawl reads it, and needs pyarrow for nothing else."""
    ordered = sorted(set(marks))
    with chained(workspace, LEDGER) as folder:
        write_json(folder / f"{digest_of(ordered)}.json", {"marks": ordered})
