"""Publish a dataset version if it passes the quality gate, or if an operator accepts it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipelines.dataset import history
from pipelines.dataset.gate import Check, Measurement
from pipelines.dataset.gate.decay import SINCE_BASELINE, Decay
from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import record_splits
from pipelines.errors import DishlensError, GateError, UsageError
from pipelines.store import artifacts, notices, raw
from pipelines.store.chains import chain_ledgers
from pipelines.store.files import digest_of, flush, now, operator, read_json, replacing, state_of_files, write_json
from pipelines.store.kinds import CandidateVersion, DatasetVersion, VocabularyVersion
from pipelines.store.workspace import Workspace

REVISION = 1
RETRAINING_ROLE = "retraining"


def hold_dataset(workspace: Workspace) -> DatasetVersion:
    """The current dataset, for a retraining whose tasks may outlast it. `gc` spares it until the next one begins."""
    with workspace.in_use():
        dataset = DatasetVersion.require(workspace)
        dataset.make_current(workspace, RETRAINING_ROLE)
    return dataset


def publish(workspace: Workspace, key: str) -> DatasetVersion:
    """Check a version and make it the current dataset. A failure changes nothing but the stored verdict."""
    with workspace.lock("dataset"):
        dataset = DatasetVersion.find(workspace, key) or CandidateVersion.get(workspace, key)
        chain_ledgers(workspace)
        verdict = _judge(workspace, dataset)
        if failed := failed_checks(verdict):
            raise GateError(_explain(workspace, dataset, failed))
        if isinstance(dataset, CandidateVersion):
            dataset = _admit(workspace, dataset)
        history.record_version(workspace, dataset, verdict.get("decay", {}))
        dataset.make_current(workspace)
    notices.clear_work(workspace, "gate")
    return dataset


def accept(workspace: Workspace, key: str | None, reason: str) -> DatasetVersion:
    """Publish a stopped version, by default the latest, and record who accepted which findings and why."""
    if not reason.strip():
        raise UsageError("Say why the version is fine, with --reason.")
    with workspace.lock("dataset"):
        verdict = next((v for v in _verdicts(workspace) if v["key"] == key), None) if key else stopped(workspace)
        if verdict is None or not (failed := failed_checks(verdict)):
            raise DishlensError(f"The gate has stopped no version{f' {key}' if key else ''}. See `dishlens status`.")
        if faults := [check.name for check in failed if not check.judgement]:
            raise GateError(f"The version is damaged ({', '.join(faults)}), and cannot be accepted. Mend the data.")
        if not any(kind.find(workspace, verdict["key"]) for kind in (CandidateVersion, DatasetVersion)):
            raise DishlensError(f"The version {verdict['key']} is no longer stored. Run `dishlens build`.")
        findings = {check.name: check.finding for check in failed}
        acceptance = {"checks": findings, "who": operator(), "when": now(), "reason": reason}
        write_json(
            _verdict_path(workspace, verdict["key"]), {**verdict, "accepted": [*verdict["accepted"], acceptance]}
        )
    return publish(workspace, verdict["key"])


def read_verdict(workspace: Workspace, key: str) -> dict[str, Any] | None:
    path = _verdict_path(workspace, key)
    return read_json(path) if path.exists() else None


def page_path(workspace: Workspace, key: str) -> Path:
    """The Data Docs page of a version's last validation. One that an earlier release checked has none."""
    return _verdict_path(workspace, key).with_suffix(".html")


def stopped(workspace: Workspace) -> dict[str, Any] | None:
    """The latest verdict, if it stopped its version."""
    latest = max(_verdicts(workspace), key=lambda verdict: verdict["when"], default=None)
    return latest if latest and failed_checks(latest) else None


def failed_checks(verdict: dict[str, Any]) -> list[Check]:
    """An acceptance covers the findings that the operator read, not those against a later version."""
    accepted = {each for acceptance in verdict["accepted"] for each in acceptance["checks"].items()}
    failed = (Check(**check) for check in verdict["checks"] if not check["passed"])
    return [check for check in failed if not (check.judgement and (check.name, check.finding) in accepted)]


def _verdicts(workspace: Workspace) -> Iterator[dict[str, Any]]:
    return map(read_json, (workspace.root / "verdicts").glob("*.json"))


def _judge(workspace: Workspace, dataset: DatasetVersion) -> dict[str, Any]:
    """The stored verdict if it passed the current version and no file has changed since, else a new one."""
    last = DatasetVersion.current(workspace)
    earlier = read_verdict(workspace, dataset.key)
    basis = digest_of([REVISION, workspace.settings.gate.model_dump(), state_of_files(_files(workspace, dataset))])
    if earlier and last == dataset and earlier["basis"] == basis and not failed_checks(earlier):
        verdict = earlier
        if not stopped(workspace):
            return verdict
    else:
        decay = Decay(history.decay_of(workspace, last) if last else {})
        checks = [asdict(check) for check in _run_checks(workspace, dataset, last, decay)]
        accepted = earlier["accepted"] if earlier else []
        verdict = {"key": dataset.key, "basis": basis, "checks": checks, "accepted": accepted}
        verdict["decay"] = decay.before if last == dataset else decay.after
    write_json(_verdict_path(workspace, dataset.key), {**verdict, "when": now()})
    return verdict


def _run_checks(
    workspace: Workspace, dataset: DatasetVersion, last: DatasetVersion | None, decay: Decay
) -> list[Check]:
    from pipelines.dataset.gate.drift import measure_drift
    from pipelines.dataset.gate.garbled import measure_garbled
    from pipelines.dataset.gate.suite import check_dataset

    settings = workspace.settings.gate
    drift: Iterable[Measurement] = ()
    if last and last != dataset:
        rules = [VocabularyVersion.find(workspace, each.inputs["vocabulary"]) for each in (last, dataset)]
        old, new = (rule and rule.settings for rule in rules)
        # What a takedown left has the vocabulary from before it, so the next one may rightly be very different.
        with raw.snapshot(workspace) as snapshot:
            dropped = {source.name for source in snapshot.sources if source.is_dropped()} & last.inputs["raw"].keys()
        same_rules = old == new and "takedown" not in last.inputs and not dropped
        drift = measure_drift(last, dataset, settings, same_rules, dropped, decay)
    drift = chain(drift, measure_garbled(last, dataset))
    checks, page = check_dataset(workspace.root, dataset, settings.max_reject_share, drift)
    with replacing(page_path(workspace, dataset.key)) as aside:
        aside.write_text(page, encoding="utf-8")
    return checks


def _files(workspace: Workspace, dataset: DatasetVersion) -> Iterator[str]:
    yield from (str(dataset.path / name) for name in dataset.manifest["files"])
    with suppress(OSError, KeyError, DishlensError, pa.ArrowException):  # The checks will say what is wrong.
        yield from (f"{workspace.root}/{photo}" for photo in RecipeTable(dataset).photo)


def _admit(workspace: Workspace, candidate: DatasetVersion) -> DatasetVersion:
    recipes = RecipeTable(candidate)
    record_splits(workspace, dict(zip(recipes.id, recipes.split, strict=True)))
    folder = workspace.root / DatasetVersion.folder
    folder.mkdir(exist_ok=True)
    artifacts.discard(workspace, folder / candidate.key)
    published = DatasetVersion(candidate.path.rename(folder / candidate.key))
    flush(folder)
    return published


def _explain(workspace: Workspace, dataset: DatasetVersion, failed: list[Check]) -> str:
    if all(check.judgement for check in failed):
        advice = f'If the change is right, run `dishlens accept {dataset.key} --reason "WHY"`.'
    else:
        advice = "Mend the cause, delete that folder if its own files are damaged, and run `dishlens build` again."
    findings = "".join(f"\n  - {check.name}: {check.finding}" for check in failed)
    page = f"All results are on the page {page_path(workspace, dataset.key)}"
    if (last := DatasetVersion.current(workspace)) and last != dataset:
        page += (
            f"\nSee what changed with `dishlens diff {last.key} {dataset.key}`, "
            f"or in `dishlens serve` at /dataset/diff?old={last.key}&new={dataset.key}"
        )
    # The first line tells one fault from another, for notices.
    names = ", ".join(dict.fromkeys(check.name.removesuffix(SINCE_BASELINE) for check in failed))
    return (
        f"The quality gate stopped {dataset.path}, and published nothing. Failed: {names}.{findings}\n{page}\n{advice}"
    )


def _verdict_path(workspace: Workspace, key: str) -> Path:
    return workspace.root / "verdicts" / f"{key}.json"
