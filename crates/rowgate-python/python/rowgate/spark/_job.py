"""Runs the stages of a validation on Spark, and builds its report on the driver."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias, overload

from pyspark.sql import Column, DataFrame

from .._options import Parameters, format_options
from .._result import Result
from .._rows import RowKind
from .._schema import Lists, SchemaSource, resolve_schema
from ..errors import create_error
from ._keys import KeyComparison
from ._table import SparkTable
from ._tasks import COUNT_NAMES, merge_totals

Ordering: TypeAlias = str | Column | Sequence[str | Column]


@overload
def validate(
    data: DataFrame,
    schema: SchemaSource,
    *,
    order_by: Ordering = (),
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    **limits: int,
) -> Result[DataFrame]: ...


@overload
def validate(
    data: Mapping[str, DataFrame],
    schema: SchemaSource,
    *,
    order_by: Ordering | Mapping[str, Ordering] = (),
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    **limits: int,
) -> Result[dict[str, DataFrame]]: ...


def validate(
    data: DataFrame | Mapping[str, DataFrame],
    schema: SchemaSource,
    *,
    order_by: Ordering | Mapping[str, Ordering] = (),
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    **limits: int,
) -> Result[Any]:
    """Like `rowgate.validate`, for a Spark DataFrame or, with a dataset, a mapping of them by table name.

    It runs its Spark jobs before it returns. Keys, foreign keys, checks and gates span all partitions.

    Args:
        order_by: The columns whose order determines which of several rows with one key is the first. For a
            dataset, it may be a mapping by table name. A hash of the row breaks ties.
        limits: Limits such as `max_row_bytes`.
    """
    compiled_schema = resolve_schema(schema, lists)
    if isinstance(data, Mapping) != compiled_schema.is_dataset:
        raise TypeError("`data` must be a DataFrame for a schema, and a mapping of DataFrames for a dataset")
    layout = json.loads(compiled_schema._definition.describe_tables())
    descriptions = layout["tables"]
    names = [description["name"] for description in descriptions]
    frames = data if isinstance(data, Mapping) else {names[0]: data}
    check_table_names(descriptions, frames, order_by)
    current_date, options = datetime.now(UTC).date().isoformat(), format_options(limits, parameters)
    tables = {
        index: SparkTable(frames[name], compiled_schema, index, current_date, options)
        for index, name in enumerate(names)
        if name in frames
    }
    keys = {
        index: table.encode_keys(descriptions[index], get_ordering(order_by, names[index]))
        for index, table in tables.items()
        if descriptions[index]["keys"] or descriptions[index]["link_key_count"]
    }
    comparison = KeyComparison(descriptions, keys)
    for group in layout["groups"]:
        comparison.compare_group(group)
    totals = {index: table.validate_rows(comparison.keys.get(index)) for index, table in tables.items()}

    table_row_count = None if compiled_schema.is_dataset else expect_rows
    summaries, is_withheld = {}, False
    for index, table in tables.items():
        gates = json.loads(
            table.task.create_validator().evaluate_gates(totals[index]["state"], table_row_count)
        )
        is_withheld |= gates["is_withheld"]
        summaries[names[index]] = build_summary(
            totals[index]["summary"], gates["failed_gates"], gates["checks"]
        )
    if not compiled_schema.is_dataset:
        report = json.dumps({"summary": summaries[names[0]]}).encode()
        return Result(summaries[names[0]], report, tables[0].select_rows, lambda: is_withheld)

    validator = next(iter(tables.values())).task.create_validator()
    gates = json.loads(
        validator.evaluate_dataset_gates([total["state"] for total in totals.values()], expect_rows)
    )
    is_withheld |= gates["is_withheld"]
    failed_gates = [
        f"{name}.{gate}" for name, summary in summaries.items() for gate in summary["failed_gates"]
    ]
    counts = {name: sum(summary[name] for summary in summaries.values()) for name in COUNT_NAMES}
    summary = build_summary(counts, failed_gates + gates["failed_gates"], gates["checks"])
    empty_summary = build_summary(merge_totals([])["summary"], [], [])
    dataset_report = {
        "summary": summary,
        "load_order": [names[index] for index in layout["load_order"]],
        "tables": [{"name": name, "summary": summaries.get(name, empty_summary)} for name in names],
    }

    def select_rows(kind: RowKind) -> dict[str, DataFrame]:
        return {
            names[index]: tables[index].select_rows(kind) for index in layout["load_order"] if index in tables
        }

    return Result(summary, json.dumps(dataset_report).encode(), select_rows, lambda: is_withheld)


def check_table_names(
    descriptions: Sequence[Mapping[str, Any]], frames: Mapping[str, DataFrame], order_by: object
) -> None:
    names = [description["name"] for description in descriptions]
    given_names = [*frames, *(order_by if isinstance(order_by, Mapping) else [])]
    if unknown_names := [name for name in given_names if name not in names]:
        raise create_error("file_mismatch", f"the dataset has no table {unknown_names[0]!r}; it has {names}")
    required_names = [description["name"] for description in descriptions if description["is_required"]]
    if missing_names := [name for name in (required_names if frames else names) if name not in frames]:
        raise create_error("file_mismatch", f"`data` lacks the tables {missing_names}")


def get_ordering(order_by: Ordering | Mapping[str, Ordering], table_name: str) -> Sequence[str | Column]:
    ordering = order_by.get(table_name, ()) if isinstance(order_by, Mapping) else order_by
    return [ordering] if isinstance(ordering, str | Column) else ordering


def build_summary(totals: Mapping[str, Any], failed_gates: list[str], checks: list[Any]) -> dict[str, Any]:
    return {"passed": not failed_gates, **totals, "failed_gates": failed_gates, "checks": checks}
