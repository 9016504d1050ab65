"""Take an import back. Unlike a takedown, this bans and destroys nothing."""

from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.crawling.schema import was_crawled
from pipelines.store import forms, raw
from pipelines.store.workspace import Workspace


def drop_source(workspace: Workspace, name: str) -> int:
    """The number of recipes that leave. Imported again, they have their ids and splits back."""
    if name in workspace.settings.sources:
        raise UsageError(f"dishlens.toml lists the source {name}, so a refresh would bring it back. Remove it there.")
    if not raw.file_of(workspace, name).exists():
        raise DishlensError(f"There is no source {name!r}, so nothing was dropped. `dishlens status` lists them.")
    with raw.writing(workspace, name) as source:
        if was_crawled(source.connection):
            raise UsageError(f"{name} holds pages, not a table. Leave it out with `dataset.keep` in dishlens.toml.")
        forms.begin_forms(source)
        for key in (keys := source.keys()):
            source.remove(key)
        source.withdraw_rejects("")
        source.connection.execute("DELETE FROM inputs")
    return len(keys)
