"""Compares the keys that the engine has encoded, with Spark's windows and joins.

Each DataFrame here has `row`, `is_valid`, `violations`, and the keys of one table. The stages are in the order
of the engine's `validate/links` and `validate/keys.rs`.
"""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from .._local import validate
from ._checkpoint import checkpoint_and_count, checkpoint_rows

VIOLATIONS_TYPE = "array<struct<code: string, table_index: int, key_index: int, first_row: long>>"
# One task settles this many rows whose keys conflict faster than another round of shuffles.
MAX_SINGLE_TASK_ROWS = 1_000_000
MAX_UNDECIDED_FRACTION = 0.9


class KeyComparison:
    def __init__(self, tables: Sequence[Mapping[str, Any]], keys: Mapping[int, DataFrame]) -> None:
        """`keys` has the encoded keys by table index. It omits the tables without keys or without input."""
        self._tables = tables
        no_violations = F.array().cast(VIOLATIONS_TYPE)
        self.keys = {index: rows.withColumn("violations", no_violations) for index, rows in keys.items()}

    def compare_group(self, group: Sequence[int]) -> None:
        """Finds the violations in `group`, whose tables depend only on each other and on earlier groups."""
        propagating_keys, late_warnings = [], []
        for table_index in (index for index in group if index in self.keys):
            for key_index, key in enumerate(self._tables[table_index]["foreign_keys"]):
                is_in_group = key["parent"] is not None and key["parent"][0] in group
                if is_in_group and key["is_warning"]:
                    late_warnings.append((table_index, key_index))
                    continue
                if is_in_group:
                    propagating_keys.append((table_index, key_index))
                if not key["is_cyclic"]:
                    self._check_parents(table_index, key_index, F.lit(True))
            rows = find_duplicates(self.keys[table_index], self._tables[table_index]["keys"])
            self.keys[table_index] = checkpoint_rows(rows)
        if propagating_keys:
            self._propagate_rejections(propagating_keys)
        for table_index, key_index in late_warnings:
            self._check_parents(table_index, key_index, F.lit(True))

    def _propagate_rejections(self, foreign_keys: Sequence[tuple[int, int]]) -> None:
        """Rejects the children of rejected rows, and their parents under `reject_parent`, to a fixed point."""
        rejected_counts: dict[int, int] = {}

        def store_table(table_index: int) -> None:
            self.keys[table_index], rejected_counts[table_index] = checkpoint_and_count(
                self.keys[table_index], "NOT is_valid"
            )

        earlier_counts = None
        while rejected_counts != earlier_counts:
            is_first_round, earlier_counts = earlier_counts is None, dict(rejected_counts)
            for table_index, key_index in foreign_keys:
                key = self._tables[table_index]["foreign_keys"][key_index]
                # A rejected row gets no finding for its parent's rejection, which it may have caused.
                is_missing = F.col("has_valid_parent").isNull() & (is_first_round and key["is_cyclic"])
                self._check_parents(table_index, key_index, F.col("is_valid") | is_missing)
                store_table(table_index)
                if key["rejects_parent"] and key["parent"][0] in self.keys:
                    self._check_children(table_index, key_index)
                    store_table(key["parent"][0])

    def _check_parents(self, table_index: int, key_index: int, is_selected: Column) -> None:
        key, rows = self._tables[table_index]["foreign_keys"][key_index], self.keys[table_index]
        value_name, has_valid_parent = f"required_{key_index}", F.col("has_valid_parent")
        if key["parent"] is not None and key["parent"][0] in self.keys:
            parent_index, parent_key_index = key["parent"]
            parents = self.keys[parent_index].groupBy(F.col(f"link_{parent_key_index}").alias(value_name))
            rows = rows.join(parents.agg(F.max("is_valid").alias("has_valid_parent")), value_name, "left")
        else:
            rows = rows.withColumn("has_valid_parent", F.lit(None).cast("boolean"))
        is_violated = is_selected & F.col(value_name).isNotNull() & ~has_valid_parent.eqNullSafe(True)
        code = F.when(has_valid_parent.isNull(), "foreign_key").otherwise("parent_rejected")
        rows = add_violation(
            rows, is_violated, build_violation(code, table_index, key_index), not key["is_warning"]
        )
        self.keys[table_index] = rows.drop("has_valid_parent")

    def _check_children(self, table_index: int, key_index: int) -> None:
        key = self._tables[table_index]["foreign_keys"][key_index]
        parent_index, value_name = key["parent"][0], f"link_{key['parent'][1]}"
        rejected_values = (
            self.keys[table_index]
            .where("NOT is_valid")
            .select(
                F.col(f"link_{key['key_index']}").alias(value_name), F.lit(True).alias("has_rejected_child")
            )
        )
        rows = self.keys[parent_index].join(rejected_values.distinct(), value_name, "left")
        violation = build_violation(F.lit("child_rejected"), table_index, key_index)
        rows = add_violation(rows, F.col("is_valid") & F.col("has_rejected_child"), violation, True)
        self.keys[parent_index] = rows.drop("has_rejected_child")


def build_violation(
    code: Column, table_index: int, key_index: int, first_row: Column | None = None
) -> Column:
    fields = [code, F.lit(table_index), F.lit(key_index), F.lit(first_row).cast("long")]
    return F.array(F.struct(*fields)).cast(VIOLATIONS_TYPE)


def add_violation(rows: DataFrame, is_violated: Column, violation: Column, rejects_row: bool) -> DataFrame:
    """A null in `is_violated` counts as false."""
    is_violated, violations = is_violated.eqNullSafe(True), F.col("violations")
    columns = {"violations": F.when(is_violated, F.concat(violations, violation)).otherwise(violations)}
    return rows.withColumns(
        columns | {"is_valid": F.col("is_valid") & ~is_violated} if rejects_row else columns
    )


def partition_by_key(name: str) -> WindowSpec:
    """Each row whose key is null is alone in its window."""
    return Window.partitionBy(name, F.when(F.col(name).isNull(), F.col("row")))


def find_first_valid_row(key_name: str) -> Column:
    return F.min(F.when(F.col("is_valid"), F.col("row"))).over(partition_by_key(key_name))


def find_duplicates(rows: DataFrame, keys: Sequence[Mapping[str, Any]]) -> DataFrame:
    """A row is a duplicate if an earlier accepted row has the same value of a key."""
    names = [f"unique_{index}" for index, key in enumerate(keys) if not key["is_warning"]]
    if len(names) == 1:
        rows = rows.withColumn("is_valid", F.col("row").eqNullSafe(find_first_valid_row(names[0])))
    elif names:
        duplicates = settle_conflicts(rows.where("is_valid").select("row", *names), names)
        rows = rows.join(duplicates.withColumn("is_duplicate", F.lit(True)), "row", "left")
        rows = rows.withColumn("is_valid", F.col("is_valid") & F.col("is_duplicate").isNull()).drop(
            "is_duplicate"
        )
    for index in range(len(keys)):
        first_row = F.col("first_row")
        rows = rows.withColumn("first_row", find_first_valid_row(f"unique_{index}"))
        violation = build_violation(F.lit("duplicate"), 0, index, first_row)
        rows = add_violation(rows, first_row < F.col("row"), violation, False).drop("first_row")
    return rows


def settle_conflicts(rows: DataFrame, names: Sequence[str]) -> DataFrame:
    """Returns the `row` of each duplicate among otherwise valid `rows`, which have several keys.

    A rejected row does not make a later one a duplicate, so one key's verdicts depend on another's. Each round
    accepts the rows that come first for all of their keys, and rejects the rows that share a key with them.
    """
    windows, duplicates, earlier_count = [partition_by_key(name) for name in names], [], float("inf")
    while True:
        is_first = reduce(operator.and_, (F.col("row") == F.min("row").over(window) for window in windows))
        is_decided = reduce(operator.or_, (F.max("is_first").over(window) for window in windows))
        rows = (
            rows.withColumn("is_first", is_first).withColumn("is_decided", is_decided).where("NOT is_first")
        )
        rows = checkpoint_rows(rows)
        duplicates.append(rows.where("is_decided").select("row"))
        rows = rows.where("NOT is_decided").select("row", *names)
        row_count = rows.count()
        if row_count <= MAX_SINGLE_TASK_ROWS or row_count > MAX_UNDECIDED_FRACTION * earlier_count:
            break
        earlier_count = row_count
    if row_count:
        text_keys = rows.select("row", *(F.hex(name).alias(name) for name in names))
        duplicates.append(text_keys.repartition(1).mapInArrow(find_duplicates_in_order, "row long"))
    return reduce(lambda left, right: left.union(right), duplicates)


def find_duplicates_in_order(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    table = pa.Table.from_batches(list(batches)).sort_by("row")
    columns = [{"name": name, "type": "string", "unique": name != "row"} for name in table.column_names]
    yield from (
        validate(table, {"columns": columns}, max_key_bytes=1 << 60).rejected.select(["row"]).to_batches()
    )
