"""The Great Expectations suite that a dataset must pass on its own. Its column rules come from the Arrow schemas."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.store.kinds import DatasetVersion
from pipelines.vocabulary.schema import VocabularyTable

os.environ["GX_ANALYTICS_ENABLED"] = "false"  # Read when the library is imported.

import great_expectations as gx
import great_expectations.expectations as expect
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from great_expectations.data_context.types.base import ProgressBarsConfig

from pipelines.dataset.gate import Check
from pipelines.dataset.gate.facts import declared_columns, row_facts
from pipelines.settings.dataset import GateSettings
from pipelines.store.reasons import EXCUSED
from pipelines.store.tables import read_table

TABLES = {"recipes": RecipeTable.schema, "vocabulary": VocabularyTable.schema, "rejects": RejectTable.schema}
ROWS_SHOWN = 5

# A check's name, what it demands in words, and the expectation.
Rule = tuple[str, str, Any]


def check_dataset(root: Path, dataset: DatasetVersion, settings: GateSettings) -> list[Check]:
    files = {name: dataset.path / f"{name}.parquet" for name in TABLES}
    checks = [_check_schema(files[name], schema) for name, schema in TABLES.items()]
    if not all(check.passed for check in checks):
        return checks
    suite = _Suite()
    for name, schema in TABLES.items():
        checks += suite.run(declared_columns(files[name], schema), list(_column_rules(name, schema)), "id")
    facts = row_facts(root, dataset.path)
    checks += suite.run(facts, list(_row_rules()), "id")
    rejects = read_table(files["rejects"], ["source", "origin", "reason"]).to_pandas()
    checks.append(_check_accounts(dataset.summary["read"], len(facts), len(rejects)))
    faults = _telling_faults(rejects, facts["source"], settings.max_reject_share)
    return [*checks, _check_rejects(suite, len(facts), faults, settings)]


def _check_schema(path: Path, schema: pa.Schema) -> Check:
    name = f"schema of {path.stem}"
    try:
        found = {field.name: field.type for field in pq.read_schema(path)}
    except (OSError, pa.ArrowException) as error:
        return Check(name, False, f"{path.name} cannot be read ({error})")
    wrong = [f"`{field.name}` ({field.type})" for field in schema if found.get(field.name) != field.type]
    return Check(name, not wrong, f"it lacks {', '.join(wrong)}" if wrong else "every column has its declared type")


def _column_rules(table: str, schema: pa.Schema) -> Iterator[Rule]:
    for field in schema:
        name = f"{table}.{field.name}"
        if not field.nullable:
            yield f"{name} is present", "must have a value", expect.ExpectColumnValuesToNotBeNull(column=field.name)
        if b"unique" in field.metadata:
            yield f"{name} is unique", "must not repeat", expect.ExpectColumnValuesToBeUnique(column=field.name)
        if values := field.metadata.get(b"values", b"").decode():
            within = expect.ExpectColumnValuesToBeInSet(column=field.name, value_set=values.split(","))
            yield f"{name} is known", f"must be one of {values}", within


def _row_rules() -> Iterator[Rule]:
    def equals(column: str, value: object) -> Any:
        return expect.ExpectColumnValuesToBeInSet(column=column, value_set=[value])

    yield "vectors", "each vector must agree with its ingredient list", equals("vector_agrees", True)
    mend = "importing its table again restores one"
    yield "photos", f"each photo must be readable, as it was stored; {mend}", equals("photo_intact", True)
    for shared in ("photo", "text", "group"):
        yield f"no leak by {shared}", f"a {shared} must be in one split only", equals(f"splits_of_{shared}", 1)


def _check_accounts(read: int, kept: int, rejected: int) -> Check:
    return Check("rows accounted for", read == kept + rejected, f"{read:,} read, {kept:,} kept, {rejected:,} rejected")


def _telling_faults(rejects: pd.DataFrame, kept: pd.Series, limit: float) -> pd.DataFrame:
    """The faults of the sources that lost over `limit` of their rows to them.

    So a large source without photos neither outweighs a small one with its few faults, nor hides the other's.
    """
    faults = rejects[~rejects["reason"].isin(EXCUSED)]
    shares = faults["source"].value_counts() / pd.concat([kept, rejects["source"]]).value_counts()
    return faults[faults["source"].isin(shares.index[shares > limit])]


def _check_rejects(suite: "_Suite", kept: int, faults: pd.DataFrame, settings: GateSettings) -> Check:
    rows = pd.concat([faults.assign(sound=False), pd.DataFrame({"sound": [True] * kept})], ignore_index=True)
    rule = expect.ExpectColumnValuesToBeInSet(column="sound", value_set=[True], mostly=1 - settings.max_reject_share)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in faults["reason"].value_counts().items())
    demand = f"at most {settings.max_reject_share:.0%} of rows may be lost to faults"
    demand += f", which are {reasons}" if reasons else ""
    (check,) = suite.run(rows, [("share of rejects", demand, rule)], "origin")
    return Check(check.name, check.passed, check.finding, judgement=True)


class _Suite:
    def __init__(self) -> None:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        frames = context.data_sources.add_pandas("dataset").add_dataframe_asset("frame")
        self._batches = frames.add_batch_definition_whole_dataframe("whole")

    def run(self, frame: pd.DataFrame, rules: list[Rule], label: str) -> list[Check]:
        """The rules' verdicts. Failing rows are named by the column `label`."""
        if frame.empty:
            return [Check(name, True, demand) for name, demand, _ in rules]
        for name, _, expectation in rules:
            expectation.meta = {"name": name}
        suite = gx.ExpectationSuite(name="dataset", expectations=[expectation for _, _, expectation in rules])
        outcome: Any = self._batches.get_batch({"dataframe": frame}).validate(suite)
        results = {result.expectation_config.meta["name"]: result for result in outcome.results}
        return [_verdict(name, demand, results[name], frame[label]) for name, demand, _ in rules]


def _verdict(name: str, demand: str, result: Any, labels: pd.Series) -> Check:
    if result.success:
        return Check(name, True, demand)
    if not result.result:
        return Check(name, False, f"the check could not run: {result.exception_info}")
    count = result.result["unexpected_count"]
    shown = labels.loc[result.result["partial_unexpected_index_list"][:ROWS_SHOWN]]
    rows = ", ".join(map(str, shown)) + (", …" if count > ROWS_SHOWN else "")
    return Check(name, False, f"{demand}; {count:,} of {len(labels):,} rows fail: {rows}")
