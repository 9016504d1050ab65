"""Commands that collect recipes from sites and saved pages."""

from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli.common import (
    Commands,
    print_json,
    print_result,
)
from pipelines.ingest.counts import CrawlCounts, CrawlError
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

commands = Commands()


@commands.command()
def crawl(
    workspace: Workspace,
    source: Annotated[
        list[str] | None, typer.Argument(help="xiachufang, yummly, commoncrawl, names under [sources], or sites' URLs.")
    ] = None,
    site: Annotated[
        list[str] | None, typer.Option(metavar="HOST_OR_FILE", help="A host, or a file with one on each line.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0.001, metavar="N", help="Stop after this long.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after this many of a site.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="Send all requests to this mirror.")] = None,
) -> None:
    """Collect sites' recipes and photos. A rerun fetches only what is new or changed."""
    from pipelines.ingest.crawl import crawl as run

    try:
        _print_counts(run(workspace, *source or (), sites=site or (), limit=limit, base_url=base_url, minutes=minutes))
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
    text += "\nThe time is up. The next crawl goes on from here." * counts.out_of_time
    print_result(counts.as_json(), f"{counts.source}\n{text}")
