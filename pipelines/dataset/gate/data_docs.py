"""A validation's Data Docs page, as one file that loads nothing and quotes no recipe."""

import html
from pathlib import Path
from typing import Any

from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView


def describe(name: str, finding: str) -> str:
    """Data Docs take an expectation's description as HTML, in which `$` starts a parameter."""
    return f"<b>{html.escape(name)}</b>: {html.escape(finding)}".replace("$", "&#36;")


def results_page(outcome: Any) -> str:
    for result in outcome.results:
        result.result = _figures(result.result)
    view = DefaultJinjaPageView(custom_views_directory=Path(__file__).with_name("templates"))
    return str(view.render(ValidationResultsPageRenderer().render(outcome), template="offline_page.j2"))


def _figures(found: dict[str, Any]) -> dict[str, Any]:
    """A result without its samples of failing values, which a takedown would have to find and purge."""
    if "observed_value" in found:
        return {"observed_value": round(float(found["observed_value"]), 4)}
    rows = found.get("element_count", 0) - found.get("missing_count", 0)
    return {"element_count": rows, **{name: found.get(name) for name in ("unexpected_count", "unexpected_percent")}}
