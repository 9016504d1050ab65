"""An audit's table. Importing this loads no torch."""

from pipelines.store.kinds import Audit
from pipelines.store.tables import TEXT, TEXTS, Column, Table
from pipelines.store.workspace import Workspace

FLAGS = ("not_a_dish", "copy", "mismatch", "tiny", "blurred")


class AuditTable(Table):
    """A row for each suspect recipe, worst first."""

    file = "audit.parquet"

    id = Column[str](TEXT, "The recipe's id.", unique=True)
    title = Column[str](TEXT, "The name of the dish.")
    flags = Column[list[str]](TEXTS, "What is wrong with its photo, worst first.")
    copy_of = Column[str | None](TEXT, "With `copy`, the id of the recipe that stays.", nullable=True)
    reason = Column[str](TEXT, "The same in words, a sentence for each flag.")


def latest_audit(workspace: Workspace) -> Audit | None:
    """It may be of an earlier version than the current dataset: `inputs["dataset"]` says of which."""
    return Audit.current(workspace)
