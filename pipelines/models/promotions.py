"""The history of promotions. It decides which model is in use, and the pointers in current/ follow it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from pipelines.models.indexes import index_dataset
from pipelines.store import artifacts, takedowns
from pipelines.store.chains import Chain
from pipelines.store.files import now, operator
from pipelines.store.kinds import TrainedModel
from pipelines.store.ledger import Ledger, open_ledger
from pipelines.store.tables import TEXT, TEXTS, Column, Table
from pipelines.store.workspace import Workspace
from training.registry import MODELS, TASKS

AUTOMATIC, PROMOTE, ROLLBACK = "automatic", "promote", "rollback"


class PromotionLedger(Table):
    task = Column[str](TEXT, "What the model is used for.", values=TASKS)
    name = Column[str](TEXT, "The model's name.")
    version = Column[str](TEXT, "The model's key.")
    action = Column[str](TEXT, "How it came into use.", values=(AUTOMATIC, PROMOTE, ROLLBACK))
    who = Column[str](TEXT, "The user who ran the command.")
    when = Column[str](TEXT, "The time, in UTC.")
    reason = Column[str | None](TEXT, "Why.", nullable=True)
    passed_over = Column[list[str]](TEXTS, "For a choice by hand: the task's models that were stored at the time.")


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
        self._takedowns = takedowns.read_takedowns(workspace)
        self.changes = [Change(**row) for row in ledger.read().to_pylist()]
        self._point()  # A kill may have come between the ledger and a pointer.

    def record(self, action: str, chosen: Sequence[tuple[TrainedModel, str | None]]) -> None:
        """Put these models into use, each for its reason, as one step."""
        stored = [] if action == AUTOMATIC else TrainedModel.history(self._workspace)
        who, when, changes = operator(), now(), []
        for model, reason in chosen:
            index_dataset(self._workspace, model)  # Before it serves, so that no request waits for it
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

    def is_fit(self, model: TrainedModel) -> bool:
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

    def serving(self) -> dict[str, Change]:
        """For each task that has a model in use, the change that put it there."""
        in_use = artifacts.current_keys(self._workspace, *TASKS)
        return {change.task: change for change in self.changes if change.version in in_use}

    def fallback(self, task: str) -> TrainedModel | None:
        """The model that a rollback would restore."""
        in_use = TrainedModel.current(self._workspace, task)
        earlier = (TrainedModel.find(self._workspace, each.version) for each in reversed(self.standing(task)))
        return next((model for model in earlier if model and model != in_use and self.is_fit(model)), None)

    def _point(self) -> None:
        for task, change in {change.task: change for change in self.changes}.items():
            if model := TrainedModel.find(self._workspace, change.version):
                model.make_current(self._workspace, task)


@contextmanager
def open_promotions(workspace: Workspace) -> Iterator[Promotions]:
    Chain(workspace, takedowns.LEDGER).require_intact()  # Else a model that learned from one could be put into use.
    with open_ledger(workspace, "promotions", PromotionLedger.schema) as ledger:
        yield Promotions(workspace, ledger)


def loads(model: TrainedModel) -> bool:
    """Whether this version of dishlens can still use the model."""
    entry = MODELS.get(model.summary["name"])
    return entry is not None and entry.revision == model.manifest["revision"]
