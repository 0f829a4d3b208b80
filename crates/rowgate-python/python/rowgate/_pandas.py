"""Converts a pandas DataFrame to Arrow without changing any value."""

import json
import re
from collections import defaultdict
from datetime import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]

from ._options import format_value

CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)
# pyarrow converts a column of one of these types without coercing any value.
UNIFORM_TYPES = {"string", "bytes", "integer", "boolean", "decimal", "empty"}
MAX_UNION_MEMBERS = 127
SURROGATE = re.compile(r"[\ud800-\udfff]")


def convert_frame(frame: pd.DataFrame) -> pa.Table:
    """A named index level becomes a column, unless a column has its name."""
    columns: list[tuple[object, Any]] = [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns += frame.items()
    return pa.Table.from_arrays(
        [convert_column(column) for _, column in columns], [str(name) for name, _ in columns]
    )


def convert_column(column: Any) -> pa.Array:
    if column.dtype != object or pd.api.types.infer_dtype(column, skipna=True) in UNIFORM_TYPES:
        try:
            return pa.array(column, from_pandas=True)
        except CONVERSION_ERRORS:
            pass
    return convert_objects(np.asarray(column, dtype=object))


def convert_objects(values: Any) -> pa.Array:
    """Returns a union with a member for each Python type, so that each value is validated as what it is."""
    rows_by_type: dict[object, list[int]] = defaultdict(list)
    for row, (value, is_null) in enumerate(zip(values, pd.isna(values), strict=True)):
        # One Arrow type has one time zone.
        key = None if is_null else (type(value), str(getattr(value, "tzinfo", None)))
        rows_by_type[key if key in rows_by_type or len(rows_by_type) < MAX_UNION_MEMBERS - 2 else str].append(
            row
        )
    type_ids, offsets, members = np.empty(len(values), np.int8), np.empty(len(values), np.int32), []
    for type_id, (member_key, rows) in enumerate(rows_by_type.items()):
        type_ids[rows], offsets[rows] = type_id, np.arange(len(rows))
        convert = convert_to_text if member_key is str else convert_uniform_objects
        members.append(
            pa.nulls(len(rows), pa.string()) if member_key is None else convert(list(values[rows]))
        )
    if len(members) == 1:
        return members[0]
    return pa.UnionArray.from_dense(pa.array(type_ids), pa.array(offsets), members)


def convert_uniform_objects(values: list[Any]) -> pa.Array:
    try:
        array = pa.array(values)
        # pyarrow unifies the keys of dictionaries and the types of items, and drops nanoseconds and the zone of a time.
        if not isinstance(values[0], dict | list | pd.Timestamp | time) or array.to_pylist() == values:
            return array
    except CONVERSION_ERRORS:
        pass
    return convert_to_text(values)


def convert_to_text(values: list[Any]) -> pa.Array:
    def to_json_value(value: object) -> object:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else format_value(value)

    def to_text(value: object) -> str:
        if isinstance(value, dict | list | tuple | np.ndarray):
            try:
                return json.dumps(value, default=to_json_value)
            except CONVERSION_ERRORS:
                return repr(value)
        # A lone surrogate has no UTF-8 encoding. The engine reports a NUL as `invalid_text`.
        return SURROGATE.sub("\0", format_value(value))

    return pa.array(map(to_text, values), pa.large_string())
