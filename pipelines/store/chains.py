"""A chain of hashes for each ledger, by which a changed or lost part is seen. It lies outside the ledger's folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.store.files import file_digest, read_json, write_json
from pipelines.store.workspace import Workspace

LOST, CHANGED = "it is missing", "it has changed since it was written"


class Chain:
    """Each link names a part, and holds its hash, and a hash of that and of the link before."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.folder = workspace.root / "ledgers" / name
        self.path = workspace.root / "chains" / f"{name}.json"
        self.advice = f"Restore it from a backup. Without one, delete {self.path} to go on with the ledger as it is."

    def faults(self) -> Iterator[tuple[Path, str]]:
        links = self._links()
        if links != _linked({link["part"]: link["sha256"] for link in links}):
            yield self.path, CHANGED
        for link in links:
            if not (part := self.folder / link["part"]).exists():
                yield part, LOST
            elif file_digest(part) != link["sha256"]:
                yield part, CHANGED

    def require_intact(self) -> None:
        for path, problem in self.faults():
            raise DishlensError(f"{path}: {problem}. {self.advice}")

    def extend(self) -> None:
        """Link the parts that have no link. Hold the ledger's lock."""
        known, parts = self._digests(), sorted(self.folder.glob("[0-9a-f]*"))
        if new := {part.name: file_digest(part) for part in parts if part.name not in known}:
            write_json(self.path, {"links": _linked(known | new)})

    def drop_lost(self) -> None:
        """For a ledger whose lost rows can be had from elsewhere."""
        kept = {part: digest for part, digest in self._digests().items() if (self.folder / part).exists()}
        write_json(self.path, {"links": _linked(kept)})

    def _digests(self) -> dict[str, str]:
        return {link["part"]: link["sha256"] for link in self._links()}

    def _links(self) -> list[dict[str, str]]:
        return list(read_json(self.path)["links"]) if self.path.exists() else []


@contextmanager
def chained(workspace: Workspace, name: str) -> Iterator[Path]:
    """A ledger's folder, locked and found intact. What the caller adds to it is linked."""
    with workspace.lock(f"ledger-{name}"):
        (chain := Chain(workspace, name)).require_intact()
        yield chain.folder
        chain.extend()


def all_chains(workspace: Workspace) -> list[Chain]:
    paths = [*workspace.root.glob("ledgers/*/"), *workspace.root.glob("chains/[a-z]*.json")]
    return [Chain(workspace, name) for name in sorted({path.stem for path in paths})]


def chain_ledgers(workspace: Workspace) -> None:
    """Require every ledger to be intact, and link what a release without chains or a killed job has written."""
    for chain in all_chains(workspace):
        with chained(workspace, chain.folder.name):
            pass


def _linked(digests: dict[str, str]) -> list[dict[str, str]]:
    links, link = [], ""
    for part, digest in digests.items():
        link = hashlib.sha256(f"{link} {part} {digest}".encode()).hexdigest()
        links.append({"part": part, "sha256": digest, "link": link})
    return links
