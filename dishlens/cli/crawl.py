"""Commands that collect recipes from sites and saved pages."""

from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli.common import (
    Commands,
    describe_counts,
    print_json,
    print_result,
)
from pipelines.ingest.counts import CrawlCounts, CrawlError
from pipelines.store.workspace import Workspace

commands = Commands()


@commands.command()
def crawl(
    workspace: Workspace,
    source: Annotated[str, typer.Argument(help="xiachufang, yummly, a name under [sources], or any site's URL.")],
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after this many recipes.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Send all requests to this mirror.")] = None,
) -> None:
    """Collect a site's recipes and photos. A rerun fetches only what is new or changed."""
    from pipelines.ingest.crawl import crawl as run

    try:
        _print_counts(run(workspace, source, limit=limit, base_url=base_url))
    except CrawlError as error:
        _print_counts(error.counts)
        raise


@commands.command()
def extract(
    file: Annotated[Path, typer.Argument(help="A saved page, which may be gzipped.")],
    url: Annotated[str, typer.Option("--url", metavar="URL", help="Where it came from, which chooses the parser.")],
) -> None:
    """Print the recipes in one saved page as JSON, offline. Nothing is stored."""
    from pipelines.ingest.crawling.extract import extract as run

    for recipe in run(file, url):
        print_json(recipe)


@commands.command()
def reparse(
    workspace: Workspace,
    source: Annotated[str | None, typer.Argument(help="One source. All of them by default.")] = None,
) -> None:
    """Rebuild recipes from the stored responses, with no network."""
    from pipelines.ingest.crawling.reparse import reparse as run

    _print_counts(run(workspace, source))


def _print_counts(counts: CrawlCounts) -> None:
    changes = {change: counts.changes[change] for change in ("added", "updated", "unchanged")}
    lines = {
        "Recipes": {**changes, "removed": counts.removed},
        "Rejected": counts.rejected,
        "Without a photo": counts.photo_problems,
        **{kind.capitalize(): outcomes for kind, outcomes in counts.outcomes.items()},
    }
    text = "\n".join(f"  {label}: {describe_counts(part)}" for label, part in lines.items())
    print_result(counts.as_json(), f"{counts.source}\n{text}")
