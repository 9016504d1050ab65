"""Audit a dataset version, and leave out the rows that an audit has flagged."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from pipelines.dataset import exclusions
from pipelines.features.audit.schema import FLAGS, AuditTable
from pipelines.features.audit.vectors import audit_encoders
from pipelines.features.encoding import encoder_key
from pipelines.features.texts import text_encoder_key
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import Audit, AuditSummary, DatasetVersion
from pipelines.store.workspace import Workspace

REVISION = 1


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


def exclude_flagged(workspace: Workspace, audit: Audit, flags: Collection[str], who: str | None = None) -> list[str]:
    """The ids that are newly excluded. If the one to stay of some copies is itself excluded, another of them stays."""
    rows = list(AuditTable(audit).rows("id", "flags", "copy_of"))
    excluded = []
    for flag in sorted({*flags}, key=lambda flag: (flag == "copy", FLAGS.index(flag))):
        gone = exclusions.in_force(workspace)
        chosen = [row for row in rows if flag in row["flags"] and row["id"] not in gone]
        heirs = {row["copy_of"]: row["id"] for row in chosen if flag == "copy" and row["copy_of"] in gone}
        ids = [row["id"] for row in chosen if heirs.get(row["copy_of"]) != row["id"]]
        excluded += exclusions.exclude(workspace, ids, f"audit: {flag}", who)
    return excluded
