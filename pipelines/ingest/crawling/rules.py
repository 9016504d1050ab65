"""The crawler's rules, from the workspace's settings."""

from collections.abc import Iterable
from importlib.metadata import version

from crawlers.http.rules import Rules
from crawlers.opt_outs import AGENT
from pipelines.store.workspace import Workspace


def rules_for(workspace: Workspace, named_hosts: Iterable[str] = (), delay: float | None = None) -> Rules:
    """`named_hosts` are those that the user gave, which may be private. `delay` is a source's own."""
    settings = workspace.settings.crawl
    contact = f"; +{settings.contact}" if settings.contact else ""
    return Rules(
        user_agent=f"{AGENT}/{version('dishlens')} (recipe dataset crawler{contact})",
        delay=settings.delay if delay is None else delay,
        timeout=settings.timeout,
        trusted_hosts=(*named_hosts, *settings.private_hosts),
        honour_noindex=settings.honour_noindex,
    )
