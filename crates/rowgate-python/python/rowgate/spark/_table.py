"""The stages of one table that read its whole rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from .._frames import ERROR_COLUMNS
from .._options import OptionPairs
from .._rows import RowKind
from .._schema import Schema
from ._checkpoint import checkpoint_rows
from ._tasks import TableTask, merge_partition_totals, merge_totals

# `monotonically_increasing_id` has the partition index above this many bits.
ROW_INDEX_BITS = 33


class SparkTable:
    def __init__(
        self, source: DataFrame, schema: Schema, table_index: int, current_date: str, options: OptionPairs
    ) -> None:
        self._source = source
        self._column_names = [f"column_{index}" for index in range(len(source.columns))]
        forbids_offset = partial(schema._definition.forbids_offset, table_index)
        self._local_columns: dict[str, Column] = {}
        validated_names = []
        for name, field in zip(self._column_names, source.schema, strict=True):
            local_type = to_local_type(field.dataType, [field.name], forbids_offset)
            if local_type != field.dataType:
                self._local_columns[f"local_{name}"] = F.col(name).cast(local_type)
            validated_names.append(name if local_type == field.dataType else f"local_{name}")
        self.task = TableTask(schema, table_index, current_date, options, source.columns, validated_names)
        self._rows = self._rename_columns(source)
        # A header mismatch is raised here with its own class, and even if the input has no rows.
        no_rows = pa.RecordBatch.from_pylist([], to_arrow_schema(self._rows.schema, timezone="UTC"))
        list(self.task.encode_keys([no_rows.append_column("row", pa.array([], pa.int64()))]))

    def encode_keys(self, description: Mapping[str, Any], order_by: Sequence[str | Column]) -> DataFrame:
        """Numbers the rows, and returns `row`, `is_valid` and the encoded keys of each."""
        self._rows = self._number_rows(order_by)
        key_counts = {
            "unique": len(description["keys"]),
            "link": description["link_key_count"],
            "required": len(description["foreign_keys"]),
        }
        key_fields = [
            f"{prefix}_{index} binary" for prefix, count in key_counts.items() for index in range(count)
        ]
        fields = ", ".join(["is_valid boolean", *key_fields, "row long"])
        return checkpoint_rows(self._rows.mapInArrow(self.task.encode_keys, fields))

    def validate_rows(self, keys: DataFrame | None) -> dict[str, Any]:
        """Validates the rows with the `violations` in `keys`, and returns the merged summary and state."""
        rows = self._rows
        if keys is not None:
            rows = rows.join(keys.where(F.size("violations") > 0).select("row", "violations"), "row", "left")
            rows = rows.select(*self._column_names, *self._local_columns, "violations")
        added_fields = [T.StructField(name, T.StringType()) for name in (*ERROR_COLUMNS, "totals")]
        output_type = T.StructType([*rows.schema.fields[: len(self._column_names)], *added_fields])
        self._rows = checkpoint_rows(rows.mapInArrow(self.task.validate_batches, output_type))
        totals = self._rows.select("totals").dropna().mapInArrow(merge_partition_totals, "totals string")
        return merge_totals(row.totals for row in totals.collect())

    def select_rows(self, kind: RowKind) -> DataFrame:
        columns = list(zip(self._column_names, self._source.columns, strict=True))
        if kind == "rejected":
            columns = [pair for pair in columns if pair[1] not in ERROR_COLUMNS]
            columns += [(name, name) for name in ERROR_COLUMNS]
        rows = self._rows.where(F.col("errorCode").isNull() == (kind == "accepted"))
        return rows.select(*(F.col(name).alias(input_name) for name, input_name in columns))

    def _rename_columns(self, rows: DataFrame) -> DataFrame:
        rows = rows.toDF(*self._column_names)
        return rows.withColumns(self._local_columns) if self._local_columns else rows

    def _number_rows(self, order_by: Sequence[str | Column]) -> DataFrame:
        """Adds `row`, from 1. A hash of the row breaks ties, so the numbers do not depend on the partitioning."""
        names = self._source.columns
        sort_keys = [quote_name(key) if isinstance(key, str) and key in names else key for key in order_by]
        rows = self._source.orderBy(*sort_keys, F.xxhash64(F.struct(*map(quote_name, names)).cast("string")))
        rows = checkpoint_rows(self._rename_columns(rows).withColumn("row", F.monotonically_increasing_id()))
        partition_index = F.shiftright("row", ROW_INDEX_BITS).cast("int")
        row_counts = {row[0]: row[1] for row in rows.groupBy(partition_index).count().collect()}
        first_rows = accumulate(
            (row_counts.get(index, 0) for index in range(max(row_counts, default=0))), initial=1
        )
        first_row = F.get(F.array(*(F.lit(number).cast("long") for number in first_rows)), partition_index)
        return rows.withColumn("row", first_row + F.col("row").bitwiseAND((1 << ROW_INDEX_BITS) - 1))


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def to_local_type(
    data_type: T.DataType, path: list[str | None], forbids_offset: Callable[[list[str | None]], bool]
) -> T.DataType:
    """Replaces `TIMESTAMP` by `TIMESTAMP_NTZ` wherever the schema forbids an offset.

    Spark shows such a value, and writes it to a database, as the local time in the session's time zone.
    """

    def convert_member(member_type: T.DataType, name: str | None = None) -> T.DataType:
        return to_local_type(member_type, [*path, name], forbids_offset)

    match data_type:
        case T.TimestampType() if forbids_offset(path):
            return T.TimestampNTZType()
        case T.ArrayType():
            return T.ArrayType(convert_member(data_type.elementType), data_type.containsNull)
        case T.MapType():
            return T.MapType(
                data_type.keyType, convert_member(data_type.valueType), data_type.valueContainsNull
            )
        case T.StructType():
            return T.StructType(
                [
                    T.StructField(
                        field.name, convert_member(field.dataType, field.name), field.nullable, field.metadata
                    )
                    for field in data_type
                ]
            )
    return data_type
