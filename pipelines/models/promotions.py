"""The history of promotions. It decides which model is in use, and the pointers in current/ follow it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from pipelines.store import artifacts
from pipelines.store.artifacts import Artifact
from pipelines.store.files import now, operator
from pipelines.store.ledger import Ledger, open_ledger
from pipelines.store.tables import TEXT, TEXTS, column, table
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from training.registry import MODELS, TASKS

AUTOMATIC, PROMOTE, ROLLBACK = "automatic", "promote", "rollback"

LEDGER = table(
    column("task", TEXT, "What the model is used for.", values=TASKS),
    column("name", TEXT, "The model's name."),
    column("version", TEXT, "The model's key."),
    column("action", TEXT, "How it came into use.", values=(AUTOMATIC, PROMOTE, ROLLBACK)),
    column("who", TEXT, "The user who ran the command."),
    column("when", TEXT, "The time, in UTC."),
    column("reason", TEXT, "Why.", nullable=True),
    column("passed_over", TEXTS, "For a choice by hand: the task's models that were stored at the time."),
)


@dataclass(frozen=True)
class Change:
    task: str
    name: str
    version: str
    action: str
    who: str
    when: str
    reason: str | None
    passed_over: list[str]


class Promotions:
    def __init__(self, workspace: Workspace, ledger: Ledger) -> None:
        self._workspace = workspace
        self._ledger = ledger
        self._takedowns = read_takedowns(workspace)
        self.changes = [Change(**row) for row in ledger.read().to_pylist()]
        self._point()  # A kill may have come between the ledger and a pointer.

    def record(self, action: str, chosen: Sequence[tuple[Artifact, str | None]]) -> None:
        """Put these models into use, each for its reason, as one step."""
        stored = [] if action == AUTOMATIC else artifacts.history(self._workspace, "models")
        who, when, changes = operator(), now(), []
        for model, reason in chosen:
            task = model.summary["task"]
            others = [other.key for other in stored if other.summary["task"] == task]
            changes.append(Change(task, model.summary["name"], model.key, action, who, when, reason, others))
        self._ledger.append([asdict(change) for change in changes])
        self.changes += changes
        self._point()

    def passed_over(self, task: str) -> set[str]:
        """The models that an operator could have chosen at the last choice by hand."""
        by_hand = [change for change in self.changes if change.task == task and change.action != AUTOMATIC]
        return set(by_hand[-1].passed_over) if by_hand else set()

    def is_fit(self, model: Artifact) -> bool:
        return loads(model) and not self._takedowns.taint(model)

    def standing(self, task: str) -> list[Change]:
        """The task's promotions that no rollback has undone, oldest first."""
        stack: list[Change] = []
        for change in (change for change in self.changes if change.task == task):
            while change.action == ROLLBACK and stack and stack[-1].version != change.version:
                stack.pop()
            if not stack or stack[-1].version != change.version:
                stack.append(change)
        return stack

    def fallback(self, task: str) -> Artifact | None:
        """The model that a rollback would restore."""
        in_use = artifacts.current(self._workspace, task)
        earlier = (artifacts.find(self._workspace, "models", each.version) for each in reversed(self.standing(task)))
        return next((model for model in earlier if model and model != in_use and self.is_fit(model)), None)

    def _point(self) -> None:
        for task, change in {change.task: change for change in self.changes}.items():
            if model := artifacts.find(self._workspace, "models", change.version):
                artifacts.make_current(self._workspace, task, model)


@contextmanager
def open_promotions(workspace: Workspace) -> Iterator[Promotions]:
    with open_ledger(workspace, "promotions", LEDGER) as ledger:
        yield Promotions(workspace, ledger)


def loads(model: Artifact) -> bool:
    """Whether this version of dishlens can still use the model."""
    entry = MODELS.get(model.summary["name"])
    return entry is not None and entry.revision == model.manifest["revision"]
