"""Measure how far a dataset has moved from the last good one, and from the baseline."""

import math
from collections import Counter
from collections.abc import Iterator

from pipelines.dataset.gate import Measurement
from pipelines.dataset.gate.decay import Decay
from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.settings.dataset import GateSettings
from pipelines.store.kinds import DatasetVersion
from pipelines.store.reasons import Reason
from pipelines.vocabulary.schema import VocabularyTable

# Changes below these are everyday edits, however large a share of a small dataset they are.
FEWEST_ROWS = 5
FEWEST_ENTRIES = 10


class _Profile:
    """A version's vocabulary, and each source's rows and uses of ingredients. The version may be damaged."""

    def __init__(self, dataset: DatasetVersion, ignored: set[str]) -> None:
        self.entries = VocabularyTable(dataset).arrow("id", "name", "aliases", "recipes").drop_null().to_pylist()
        self.rows: Counter[str] = Counter()
        self.uses: dict[str, Counter[str]] = {}
        for row in RecipeTable(dataset).rows("id", "source", "ingredients"):
            if row["ingredients"] and row["id"] not in ignored:
                self.rows[row["source"]] += 1
                self.uses.setdefault(row["source"], Counter()).update(row["ingredients"])

    def coverage(self, source: str) -> float:
        return sum(self.uses[source][entry["name"]] for entry in self.entries) / self.uses[source].total()


def measure_drift(
    last: DatasetVersion,
    dataset: DatasetVersion,
    settings: GateSettings,
    same_rules: bool,
    dropped: set[str],
    decay: Decay,
) -> Iterator[Measurement]:
    """Sources are compared one by one, so a new source is no drift, and a small one cannot fail unseen.

    Without `same_rules`, the user has changed the vocabulary's settings, and asked for what follows from that. So too
    with the `dropped` sources.
    """
    ignored = _moved_by_the_user(last, dataset)
    old, new = _Profile(last, ignored), _Profile(dataset, ignored)
    if same_rules:
        yield _churn(old, new, settings.max_churn)
    rejected = _newly_rejected(last, dataset)
    for source, rows in old.rows.items():
        if source in dropped:
            continue
        reasons = ", ".join(f"{count:,} as {reason}" for (name, reason), count in rejected if name == source)
        finding = f"{rows:,} rows became {new.rows[source]:,}; it may lose {settings.max_row_loss:.0%}"
        finding += f"; now rejected: {reasons}" if reasons else ""
        yield Measurement(name := f"rows of {source}", finding, new.rows[source], _fewest(rows, settings))
        best = decay.baseline(name, rows)
        finding = f"{best:,.0f} rows became {new.rows[source]:,} by steps; it may lose {settings.max_row_loss:.0%}"
        yield from decay.check(name, rows, new.rows[source], _fewest(best, settings), finding)
        if min(rows, new.rows[source]) < FEWEST_ROWS:
            continue
        if same_rules:
            had, has, limit = old.coverage(source), new.coverage(source), settings.max_coverage_loss
            finding = f"{had:.1%} of its ingredients had a bit, now {has:.1%}; it may lose {limit:.0%}"
            yield Measurement(name := f"coverage of {source}", finding, had - has, most=limit)
            best = decay.baseline(name, had)
            finding = f"its coverage fell from {best:.1%} to {has:.1%} by steps; it may lose {limit:.0%}"
            yield from decay.check(name, had, has, best - limit, finding)
        else:
            decay.keep(f"coverage of {source}")
        if last.inputs["raw"].get(source) != dataset.inputs["raw"].get(source):
            yield from _ingredients(source, old, new, settings.max_drift, decay)
        else:
            decay.keep(f"ingredient count of {source}")


def _fewest(rows: float, settings: GateSettings) -> float:
    return min(rows * (1 - settings.max_row_loss), rows - FEWEST_ROWS + 1)


def _newly_rejected(last: DatasetVersion, dataset: DatasetVersion) -> list[tuple[tuple[str, str], int]]:
    """How many of the last version's rows are now rejects, by source and reason."""
    had = set(RecipeTable(last).id)
    rejects = RejectTable(dataset).rows("id", "source", "reason")
    return Counter((row["source"], row["reason"]) for row in rejects if row["id"] in had).most_common()


def _moved_by_the_user(*versions: DatasetVersion) -> set[str]:
    """Under an unchanged `dataset.keep`, rows that no longer fit it are a loss: their source may have broken."""
    keep_changed = len({version.settings.get("keep", "") for version in versions}) > 1
    reasons = (Reason.EXCLUDED, Reason.FILTERED) if keep_changed else (Reason.EXCLUDED,)
    rejects = (reject for version in versions for reject in RejectTable(version).rows("id", "reason"))
    return {reject["id"] for reject in rejects if reject["reason"] in reasons}


def _churn(old: _Profile, new: _Profile, limit: float) -> Measurement:
    """An entry that was renamed or merged into another has not left."""
    ids = {entry["id"] for entry in new.entries}
    names = {name for entry in new.entries for name in (entry["name"], *entry["aliases"])}
    gone = [entry for entry in old.entries if entry["id"] not in ids and entry["name"] not in names]
    share = sum(entry["recipes"] for entry in gone) / max(1, sum(entry["recipes"] for entry in old.entries))
    commonest = ", ".join(entry["name"] for entry in sorted(gone, key=lambda entry: -entry["recipes"])[:5])
    finding = f"{len(gone):,} entries left, with {share:.1%} of all uses; the limit is {limit:.0%}"
    most = limit if len(gone) >= FEWEST_ENTRIES else 1
    return Measurement("vocabulary churn", finding, share, most=most, examples=commonest)


def _ingredients(source: str, old: _Profile, new: _Profile, limit: float, decay: Decay) -> Iterator[Measurement]:
    had, has = (profile.uses[source].total() / profile.rows[source] for profile in (old, new))
    finding = f"its recipes had {had:.1f} ingredients on average, now {has:.1f}; the limit is {limit:.0%}"
    yield Measurement(name := f"ingredient count of {source}", finding, has, least=had * (1 - limit))
    best = decay.baseline(name, had)
    finding = f"its recipes' ingredients fell from {best:.1f} to {has:.1f} by steps; the limit is {limit:.0%}"
    yield from decay.check(name, had, has, best * (1 - limit), finding)
    shifts = _shifts(old.uses[source], new.uses[source])
    moved = max(sum(shift for shift in shifts.values() if shift > 0), -sum(s for s in shifts.values() if s < 0))
    largest = ", ".join(sorted(shifts, key=lambda name: -abs(shifts[name]))[:5])
    finding = f"{moved:.1%} of its ingredient uses moved to other names; the limit is {limit:.0%}"
    yield Measurement(f"ingredient drift of {source}", finding, moved, most=limit, examples=largest)


def _shifts(before: Counter[str], after: Counter[str]) -> dict[str, float]:
    """How far each name's share of all uses rose or fell, for those that moved by over two standard errors."""
    n, m = before.total(), after.total()
    shifts = {name: after[name] / m - before[name] / n for name in sorted(before.keys() | after.keys())}
    return {
        name: shift
        for name, shift in shifts.items()
        if abs(shift) > 2 * math.sqrt((before[name] + after[name]) / (n * m))
    }
