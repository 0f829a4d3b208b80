"""Exports each kind of frame as Arrow, and selects its accepted and rejected rows."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from . import _native
from ._options import format_value

ERROR_COLUMNS = ("errorCode", "errorMessage")


class Frame(Protocol):
    stream: object
    """An object whose `__arrow_c_stream__` can be called repeatedly."""

    def to_table(self) -> pa.Table: ...

    def select_accepted(self, is_accepted: pa.BooleanArray) -> Any: ...

    def select_rejected(self, is_accepted: pa.BooleanArray, errors: pa.RecordBatch) -> Any:
        """Returns the rows at `errors["index"]`, with `ERROR_COLUMNS` last."""


def list_stale_columns(names: Iterable[object]) -> list[Any]:
    """Returns the error columns of a frame of rejected rows that is validated again."""
    return [name for name in names if name in ERROR_COLUMNS]


def filter_table(table: pa.Table, mask: pa.BooleanArray) -> pa.Table:
    return pa.table(_native.filter_rows(table, mask))


class ArrowFrame:
    def __init__(
        self, table: pa.Table, restore_kind: Callable[[pa.Table], Any] = lambda table: table
    ) -> None:
        self.stream = self._table = table
        self._restore_kind = restore_kind

    def to_table(self) -> pa.Table:
        return self._table

    def select_accepted(self, is_accepted: pa.BooleanArray) -> Any:
        return self._restore_kind(
            filter_table(self._table, is_accepted) if is_accepted.false_count else self._table
        )

    def select_rejected(self, is_accepted: pa.BooleanArray, errors: pa.RecordBatch) -> Any:
        table = self._table.drop_columns(list_stale_columns(self._table.column_names))
        table = filter_table(table, pc.invert(is_accepted))
        for name in ERROR_COLUMNS:
            table = table.append_column(name, errors[name])
        return self._restore_kind(table)


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self._polars = sys.modules["polars"]
        self._is_lazy = isinstance(frame, self._polars.LazyFrame)
        # A clone shares the buffers, and later changes to `frame` do not reach it.
        self._frame = frame.collect() if self._is_lazy else frame.clone()
        self._exported_frame, has_null_type = self._frame, False
        # Arrow has none of these types.
        private_types = {self._polars.Int128, self._polars.UInt128, self._polars.Object}
        for name, data_type in zip(self._frame.columns, self._frame.dtypes, strict=True):
            if type(data_type) in private_types:
                texts = [None if value is None else format_value(value) for value in self._frame[name]]
                self._exported_frame = self._exported_frame.with_columns(
                    self._polars.Series(name, texts, self._polars.String)
                )
            has_null_type |= isinstance(data_type, self._polars.Null) or (
                data_type.is_nested() and "Null" in repr(data_type)
            )
        # Polars exports a null array, at any depth, with a buffer that pyarrow accepts and arrow-rs does not.
        self.stream: object = self.to_table() if has_null_type else self._exported_frame

    def to_table(self) -> pa.Table:
        return self._exported_frame.to_arrow()

    def select_accepted(self, is_accepted: pa.BooleanArray) -> Any:
        frame = (
            self._frame.filter(self._polars.Series(is_accepted))
            if is_accepted.false_count
            else self._frame.clone()
        )
        return frame.lazy() if self._is_lazy else frame

    def select_rejected(self, is_accepted: pa.BooleanArray, errors: pa.RecordBatch) -> Any:
        error_frame = self._polars.DataFrame(errors)
        rows = self._frame.drop(list_stale_columns(self._frame.columns))[error_frame["index"]]
        frame = rows.hstack(error_frame.drop("index"))
        return frame.lazy() if self._is_lazy else frame


class PandasFrame:
    def __init__(self, frame: Any) -> None:
        from ._pandas import convert_frame

        # With copy-on-write, later changes to `frame` do not reach the result.
        self._frame = frame.copy(deep=False)
        self.stream: object = convert_frame(frame)

    def to_table(self) -> pa.Table:
        return self.stream

    def select_accepted(self, is_accepted: pa.BooleanArray) -> Any:
        return self._frame[is_accepted.to_numpy(zero_copy_only=False)]

    def select_rejected(self, is_accepted: pa.BooleanArray, errors: pa.RecordBatch) -> Any:
        rows = self._frame.take(errors["index"].to_numpy().astype("int64"))
        rows = rows.drop(columns=list_stale_columns(rows.columns))
        return rows.assign(**{name: errors[name].to_pandas().array for name in ERROR_COLUMNS})


def is_instance(value: object, module_name: str, *class_names: str) -> bool:
    """Imports nothing, because an instance can exist only after its module was imported."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in class_names))


def convert_to_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(
        [column.combine_chunks() for column in table.columns], schema=table.schema
    )


def wrap_frame(data: Any) -> Frame:
    if is_instance(data, "polars", "DataFrame", "LazyFrame"):
        return PolarsFrame(data)
    if is_instance(data, "pandas", "DataFrame"):
        return PandasFrame(data)
    if isinstance(data, pa.Table):
        return ArrowFrame(data)
    if isinstance(data, pa.RecordBatch):
        return ArrowFrame(pa.Table.from_batches([data]), convert_to_batch)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected a DataFrame, an Arrow stream or a path, got {type(data).__name__}")
    is_reader = isinstance(data, pa.RecordBatchReader)
    reader = data if is_reader else pa.RecordBatchReader.from_stream(data)
    # Unlike `read_all`, a loop in Python lets a signal handler run between batches.
    table = pa.Table.from_batches([batch for batch in reader], reader.schema)
    return ArrowFrame(table, pa.Table.to_reader) if is_reader else ArrowFrame(table)


def list_present_values(values: Any) -> list[object]:
    """Returns the non-null values of an iterable, a Series or an Arrow array."""
    if is_instance(values, "pandas", "Series", "Index"):
        values = values.dropna()
    elif isinstance(values, pa.Array | pa.ChunkedArray):
        values = values.to_pylist()
    return [value for value in values if value is not None]
