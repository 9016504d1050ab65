"""dishlens: recipe and photo datasets, and the models that search and caption them.

The names in `__all__` are the whole public Python interface.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dishlens.api import DishlensError, caption, explain, find, ingredients, load, normalize, parse, search

__all__ = ["DishlensError", "caption", "explain", "find", "ingredients", "load", "normalize", "parse", "search"]


def _refuse_shadows() -> None:
    """Python looks beside a script first, so a user's own training.py would be taken for our package."""
    for name in ("crawlers", "ingredient_normalization", "pipelines", "training"):
        found, ours = getattr(find_spec(name), "origin", None), Path(__file__).parents[1] / name / "__init__.py"
        if found and ours.exists() and not ours.samefile(found):
            raise ImportError(f"{found} hides dishlens' own package `{name}`. Rename it, or move it off Python's path.")


_refuse_shadows()


def __getattr__(name: str) -> Any:
    """Import on first use, since every command passes through this module."""
    if name not in __all__:
        raise AttributeError(f"module 'dishlens' has no attribute {name!r}")
    from dishlens import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
