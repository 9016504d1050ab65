"""Hold a dataset against the last good one. These checks are a matter of judgement, so an operator may accept them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pipelines.dataset.gate import Check
from pipelines.settings.dataset import GateSettings
from pipelines.store.kinds import DatasetVersion
from pipelines.store.tables import iter_rows

# Changes below these are everyday edits, however large a share of a small dataset they are.
FEWEST_ROWS = 5
FEWEST_ENTRIES = 10


@dataclass
class _Profile:
    rows: int = 0
    uses: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _Version:
    sources: dict[str, _Profile]
    entries: list[dict]

    def coverage(self, source: str) -> float:
        uses = self.sources[source].uses
        return sum(uses[entry["name"]] for entry in self.entries) / uses.total()


def _read(dataset: DatasetVersion) -> _Version:
    sources: dict[str, _Profile] = defaultdict(_Profile)
    for row in iter_rows(dataset.path / "recipes.parquet", ["source", "ingredients"]):
        sources[row["source"]].rows += 1
        sources[row["source"]].uses.update(row["ingredients"])
    return _Version(dict(sources), list(iter_rows(dataset.path / "vocabulary.parquet")))


def check_against(
    last: DatasetVersion, dataset: DatasetVersion, settings: GateSettings, same_rules: bool
) -> list[Check]:
    """Sources are compared one by one, so a new source is no drift, and a small one cannot fail unseen.

    Without `same_rules`, the user has changed the vocabulary's settings, and asked for what follows from that.
    """
    old, new = _read(last), _read(dataset)
    checks = [_check_churn(old, new, settings)] if same_rules else []
    for source, before in old.sources.items():
        after = new.sources.get(source, _Profile())
        checks.append(_check_rows(source, before.rows, after.rows, settings))
        if min(before.rows, after.rows) >= FEWEST_ROWS:
            if same_rules:
                checks.append(_check_coverage(source, old.coverage(source), new.coverage(source), settings))
            if last.inputs["raw"].get(source) != dataset.inputs["raw"].get(source):
                checks += _check_ingredients(source, before, after, settings)
    return checks


def _check_rows(source: str, before: int, after: int, settings: GateSettings) -> Check:
    passed = before - after < FEWEST_ROWS or after >= before * (1 - settings.max_row_loss)
    finding = f"{before:,} rows became {after:,}; it may lose {settings.max_row_loss:.0%}"
    return Check(f"rows of {source}", passed, finding, judgement=True)


def _check_churn(old: _Version, new: _Version, settings: GateSettings) -> Check:
    """An entry that was renamed or merged into another has not left."""
    ids = {entry["id"] for entry in new.entries}
    names = {name for entry in new.entries for name in (entry["name"], *entry["aliases"])}
    gone = [entry for entry in old.entries if entry["id"] not in ids and entry["name"] not in names]
    share = sum(entry["recipes"] for entry in gone) / max(1, sum(entry["recipes"] for entry in old.entries))
    commonest = ", ".join(entry["name"] for entry in sorted(gone, key=lambda entry: -entry["recipes"])[:5])
    finding = f"{len(gone):,} entries left, with {share:.1%} of all uses; the limit is {settings.max_churn:.0%}"
    passed = len(gone) < FEWEST_ENTRIES or share <= settings.max_churn
    return Check("vocabulary churn", passed, finding + (f" ({commonest})" if gone else ""), judgement=True)


def _check_coverage(source: str, before: float, after: float, settings: GateSettings) -> Check:
    finding = (
        f"{before:.1%} of its ingredients had a bit, now {after:.1%}; it may lose {settings.max_coverage_loss:.0%}"
    )
    return Check(f"coverage of {source}", before - after <= settings.max_coverage_loss, finding, judgement=True)


def _check_ingredients(source: str, before: _Profile, after: _Profile, settings: GateSettings) -> Iterator[Check]:
    limit = f"the limit is {settings.max_drift:.0%}"
    had, has = (profile.uses.total() / profile.rows for profile in (before, after))
    finding = f"its recipes had {had:.1f} ingredients on average, now {has:.1f}; {limit}"
    yield Check(f"ingredient count of {source}", has >= had * (1 - settings.max_drift), finding, judgement=True)
    shifts = _shifts(before.uses, after.uses)
    moved = max(sum(shift for shift in shifts.values() if shift > 0), -sum(s for s in shifts.values() if s < 0))
    most = ", ".join(sorted(shifts, key=lambda name: -abs(shifts[name]))[:5])
    finding = f"{moved:.1%} of its ingredient uses moved to other names; {limit}" + (f" ({most})" if most else "")
    yield Check(f"ingredient drift of {source}", moved <= settings.max_drift, finding, judgement=True)


def _shifts(before: Counter[str], after: Counter[str]) -> dict[str, float]:
    """How far each name's share of all uses rose or fell, for those that moved by over two standard errors."""
    n, m = before.total(), after.total()
    shifts = {name: after[name] / m - before[name] / n for name in sorted(before.keys() | after.keys())}
    return {
        name: shift
        for name, shift in shifts.items()
        if abs(shift) > 2 * math.sqrt((before[name] + after[name]) / (n * m))
    }
