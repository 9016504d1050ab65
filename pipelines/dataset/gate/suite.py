"""All the gate's checks, as one Great Expectations suite. Its column rules come from the Arrow schemas.

A suite validates one batch. So the tables are stacked, each with columns of its own, and a row is added for each
measurement. Expectations skip the nulls that this leaves; a row condition on each would double the gate's time.
"""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import great_expectations as gx
import great_expectations.expectations as expect
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.row_conditions import Column

from pipelines.dataset.gate import Check, Measurement
from pipelines.dataset.gate.data_docs import describe, results_page
from pipelines.dataset.gate.facts import SHARED, TABLES, facts_of
from pipelines.dataset.schema import REVISION, LineTable
from pipelines.store.kinds import DatasetVersion

ROWS_SHOWN = 5

logging.getLogger("great_expectations.data_context.types.base").setLevel(logging.WARNING)  # It sets its own level.

# A check's name, what it demands in words, and the expectation.
Rule = tuple[str, str, expect.Expectation]


def check_dataset(
    root: Path, dataset: DatasetVersion, max_reject_share: float, drift: Iterable[Measurement]
) -> tuple[list[Check], str]:
    """The checks' verdicts, and their Data Docs page. Tables that do not have their schema are not read further."""
    suite = _Suite()
    lines = [LineTable] if LineTable.file in dataset.manifest["files"] else []
    is_older = dataset.manifest["revision"] < REVISION  # Such as one that waited for `accept` over an upgrade
    schemas = [_measure_schema(table(dataset).path, table.schema, is_older) for table in (*TABLES.values(), *lines)]
    suite.expect_within_bounds(schemas)
    if not any(schema.value for schema in schemas):
        recipes, _, rejects = tables = facts_of(root, dataset, max_reject_share)
        suite.frames += tables
        for rule in (*_column_rules(), *_recipe_rules()):
            suite.expect(*rule)
        read, kept, rejected = dataset.summary["read"], len(recipes), len(rejects)
        accounts = f"{read:,} read, {kept:,} kept, {rejected:,} rejected"
        suite.expect_within_bounds([Measurement("rows accounted for", accounts, kept + rejected, read, read)])
        suite.expect(*_few_faults(rejects["fault"], max_reject_share), judgement=True)
        suite.expect_within_bounds(drift, judgement=True)
    return suite.validate(f"dataset {dataset.key}")


def _measure_schema(path: Path, schema: pa.Schema, is_older: bool) -> Measurement:
    name = f"schema of {path.stem}"
    try:
        found = {field.name: field.type for field in pq.read_schema(path)}
    except (OSError, pa.ArrowException) as error:
        return Measurement(name, f"{path.name} cannot be read ({error})", len(schema), most=0)
    expected = [field for field in schema if field.name in found or not (is_older and field.nullable)]
    wrong = [f"`{field.name}` ({field.type})" for field in expected if found.get(field.name) != field.type]
    finding = f"it lacks {', '.join(wrong)}" if wrong else "every column has its declared type"
    return Measurement(name, finding, len(wrong), most=0)


def _column_rules() -> Iterator[Rule]:
    for table_name, table in TABLES.items():
        for field in table.schema:
            name = f"{table_name}.{field.name}"
            if not field.nullable:
                yield f"{name} is present", "must have a value", _one_of(f"{name} is present", [True])
            if b"unique" in field.metadata:
                yield f"{name} is unique", "must not repeat", expect.ExpectColumnValuesToBeUnique(column=name)
            if values := field.metadata.get(b"values", b"").decode():
                yield f"{name} is known", f"must be one of {values}", _one_of(name, values.split(","))


def _recipe_rules() -> Iterator[Rule]:
    yield "vectors", "each vector must agree with its ingredient list", _one_of("vector_agrees", [True])
    mend = "importing its table again restores one"
    yield "photos", f"each photo must be readable, as it was stored; {mend}", _one_of("photo_intact", [True])
    for shared in SHARED:
        yield f"no leak by {shared}", f"a {shared} must be in one split only", _one_of(f"splits_of_{shared}", [1])


def _few_faults(faults: pd.Series, limit: float) -> Rule:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in faults.value_counts().items())
    demand = f"at most {limit:.0%} of rows may be lost to faults" + (f", which are {reasons}" if reasons else "")
    return "share of rejects", demand, _one_of("fault", ["none"], mostly=1 - limit)


def _one_of(column: str, values: list[Any], mostly: float = 1) -> expect.Expectation:
    return expect.ExpectColumnValuesToBeInSet(column=column, value_set=values, mostly=mostly)


class _Suite:
    def __init__(self) -> None:
        self.frames: list[pd.DataFrame] = []
        self._expectations: list[expect.Expectation] = []

    def expect(
        self, name: str, finding: str, expectation: expect.Expectation, examples: str = "", judgement: bool = False
    ) -> None:
        expectation.description = describe(name, finding)
        finding += f" ({examples})" if examples else ""
        expectation.meta = {"place": len(self._expectations), "name": name, "finding": finding, "judgement": judgement}
        self._expectations.append(expectation)

    def expect_within_bounds(self, measurements: Iterable[Measurement], judgement: bool = False) -> None:
        for each in measurements:
            place = len(self._expectations)
            self.frames.append(pd.DataFrame({"place": [place], "measurement": [each.value]}))
            expectation = expect.ExpectColumnMaxToBeBetween(
                column="measurement", min_value=each.least, max_value=each.most, row_condition=Column("place") == place
            )
            self.expect(each.name, each.finding, expectation, each.examples, judgement)

    def validate(self, name: str) -> tuple[list[Check], str]:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        frame = pd.concat(self.frames, ignore_index=True)
        batch = context.data_sources.pandas_default.read_dataframe(frame)
        outcome: Any = batch.validate(gx.ExpectationSuite(name, self._expectations))
        outcome.results.sort(key=lambda result: result.expectation_config.meta["place"])
        return [_check(result, frame) for result in outcome.results], results_page(outcome)


def _check(result: Any, frame: pd.DataFrame) -> Check:
    meta, found = result.expectation_config.meta, result.result
    finding = meta["finding"]
    if not (result.success or found):
        return Check(meta["name"], False, f"the check could not run: {result.exception_info}")
    if not result.success and (count := found.get("unexpected_count")):
        shown = frame["label"].loc[found["partial_unexpected_index_list"][:ROWS_SHOWN]]
        rows = ", ".join(map(str, shown)) + (", …" if count > ROWS_SHOWN else "")
        finding += f"; {count:,} of {found['element_count'] - found['missing_count']:,} rows fail: {rows}"
    return Check(meta["name"], bool(result.success), finding, meta["judgement"])
