"""dishlens: recipe and photo datasets, and the models that search and caption them.

The names in `__all__` are the whole public Python interface.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dishlens.api import DishlensError, caption, explain, find, ingredients, load, normalize, parse, search

__all__ = ["DishlensError", "caption", "explain", "find", "ingredients", "load", "normalize", "parse", "search"]


def __getattr__(name: str) -> Any:
    """Import on first use, since every command passes through this module."""
    if name not in __all__:
        raise AttributeError(f"module 'dishlens' has no attribute {name!r}")
    from dishlens import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
