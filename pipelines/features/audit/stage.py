"""Audit a dataset version, and leave out the rows that an audit has flagged."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pipelines.dataset import exclusions
from pipelines.features.audit.schema import FLAGS, AuditTable
from pipelines.features.audit.vectors import audit_encoders
from pipelines.features.encoding import encoder_key
from pipelines.features.texts import text_encoder_key
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import Audit, AuditSummary, DatasetVersion
from pipelines.store.workspace import Workspace

REVISION = 2


class Outcome(NamedTuple):
    excluded: list[str]  # The ids that were not excluded before
    spared: list[str]  # Those that have the flag, but that a person has let back in


def audit_dataset(workspace: Workspace, dataset_key: str) -> Audit:
    """It becomes the latest audit."""
    with workspace.in_use():
        dataset, encoders = DatasetVersion.get(workspace, dataset_key), audit_encoders(workspace)

        def write(folder: Path) -> AuditSummary:
            from pipelines.features.audit.findings import Inspection

            inspection, by_row = Inspection(workspace, dataset, encoders), defaultdict(list)
            for finding in sorted(inspection.findings(), key=lambda finding: finding.rank):
                by_row[finding.row].append(finding)
            AuditTable(folder).write(
                {
                    "id": inspection.ids[row],
                    "title": inspection.titles[row],
                    "flags": [each.flag for each in findings],
                    "copy_of": next((each.copy_of for each in findings if each.copy_of), None),
                    "reason": " ".join(each.reason for each in findings),
                }
                for row, findings in by_row.items()
            )
            counts = Counter(each.flag for findings in by_row.values() for each in findings)
            flags = {flag: counts[flag] for flag in FLAGS if counts[flag]}
            return {"rows": len(inspection.ids), "suspects": len(by_row), "flags": flags}

        keys = [encoder_key(encoders.photo_spec), text_encoder_key(encoders.text_spec)]
        audit = artifacts.ensure(workspace, Spec(Audit, REVISION, {"dataset": dataset.key, "encoders": keys}), write)
        audit.make_current(workspace)
        return audit


def exclude_flagged(workspace: Workspace, audit: Audit, flags: Collection[str], who: str | None = None) -> Outcome:
    """A person's `include` outranks the audit. If the one to stay of some copies is excluded, another of them stays."""
    rows = [row for row in AuditTable(audit).rows("id", "flags", "copy_of") if {*flags} & {*row["flags"]}]
    included = {entry.id for entry in exclusions.journal(workspace)} - exclusions.in_force(workspace).keys()
    excluded = []
    for flag in sorted({*flags}, key=lambda flag: (flag == "copy", FLAGS.index(flag))):
        gone = exclusions.in_force(workspace)
        chosen = [row for row in rows if flag in row["flags"] and row["id"] not in gone]
        chosen.sort(key=lambda row: row["id"] in included)  # The last copy is the heir.
        heirs = {row["copy_of"]: row["id"] for row in chosen if flag == "copy" and row["copy_of"] in gone}
        staying = included.union(heirs.values())
        ids = [row["id"] for row in chosen if row["id"] not in staying]
        excluded += exclusions.exclude(workspace, ids, f"audit: {flag}", who)
    return Outcome(excluded, [row["id"] for row in rows if row["id"] in included])
