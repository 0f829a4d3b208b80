"""Each kind of frame comes back as that kind, with its types."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rowgate
from polars.testing import assert_frame_equal
from samples import ACCEPTED_INDEXES, ERROR_CODES, REJECTED_INDEXES, SCHEMA, TABLE

ERROR_COLUMNS = ["errorCode", "errorMessage"]


def list_error_codes(values, column):
    """Validates `values` as a pandas object column, and returns the code of each row."""
    frame = pd.DataFrame({"value": pd.Series(values, dtype=object)})
    rejected = rowgate.validate(frame, {"columns": [{"name": "value", **column}]}).rejected
    return [rejected["errorCode"].get(index) for index in frame.index]


@pytest.mark.parametrize(
    ("data", "expected_type"),
    [
        (lambda: TABLE, pa.Table),
        (lambda: pa.concat_tables([TABLE[:2], TABLE[2:2], TABLE[2:]]), pa.Table),
        (lambda: TABLE.to_batches()[0], pa.RecordBatch),
        (lambda: TABLE.to_reader(2), pa.RecordBatchReader),
        (lambda: duckdb.from_arrow(TABLE), pa.Table),
    ],
)
def test_arrow_rows_keep_their_kind_and_values(data, expected_type):
    result = rowgate.validate(data(), SCHEMA)
    assert not result.passed
    assert isinstance(result.accepted, expected_type) and isinstance(result.rejected, expected_type)
    accepted, rejected = pa.table(result.accepted), pa.table(result.rejected)
    assert accepted.equals(TABLE.take(ACCEPTED_INDEXES))
    assert rejected.drop_columns(ERROR_COLUMNS).equals(TABLE.take(REJECTED_INDEXES))
    assert rejected["errorCode"].to_pylist() == ERROR_CODES


def test_arrow_view_and_dictionary_columns_are_selected():
    table = pa.table(
        {"sku": pa.array(["a", "long"], pa.string_view()), "id": pa.array(["1", "2"]).dictionary_encode()}
    )
    result = rowgate.validate(table, SCHEMA)
    assert result.accepted.schema == table.schema
    assert (result.accepted["sku"].to_pylist(), result.rejected["sku"].to_pylist()) == (["a"], ["long"])


@pytest.mark.parametrize("is_lazy", [False, True])
def test_polars_rows_keep_their_types(is_lazy):
    frame = pl.DataFrame(TABLE).with_columns(
        pl.col("sku").cast(pl.Categorical),
        nothing=None,
        empty=pl.Series([[]] * 5),
        size=pl.lit("s", pl.Enum(["s", "m"])),
        wide=pl.lit(1, pl.Int128),
        payload=pl.Series([object()] * 5, dtype=pl.Object),
    )
    result = rowgate.validate(frame.lazy() if is_lazy else frame, SCHEMA)
    assert isinstance(result.accepted, pl.LazyFrame if is_lazy else pl.DataFrame)
    accepted, rejected = result.accepted.lazy().collect(), result.rejected.lazy().collect()
    assert accepted.schema == frame.schema
    assert_frame_equal(accepted.drop("payload"), frame[ACCEPTED_INDEXES].drop("payload"))
    assert_frame_equal(rejected.drop("payload", *ERROR_COLUMNS), frame[REJECTED_INDEXES].drop("payload"))
    assert rejected["errorCode"].to_list() == ERROR_CODES


@pytest.mark.parametrize(
    "index", [list("edcba"), [7] * 5, pd.MultiIndex.from_arrays([list("aabbc"), range(5)]), pd.RangeIndex(5)]
)
def test_pandas_keeps_its_index_and_types(index):
    frame = TABLE.to_pandas().astype({"sku": "category", "id": "Int16"}).set_axis(index)
    result = rowgate.validate(frame, SCHEMA)
    pd.testing.assert_frame_equal(result.accepted, frame.iloc[ACCEPTED_INDEXES])
    pd.testing.assert_frame_equal(result.rejected.drop(columns=ERROR_COLUMNS), frame.iloc[REJECTED_INDEXES])
    assert list(result.rejected["errorCode"]) == ERROR_CODES


def test_pandas_types_that_arrow_lacks_are_extra_columns():
    frame = pd.DataFrame(
        {
            "id": [1, 0],
            "sku": pd.Categorical(["a", 1]),
            7: [1j, 2j],
            "period": pd.period_range("2027-01", periods=2, freq="M"),
            "sparse": pd.arrays.SparseArray([0, 1]),
            "interval": pd.interval_range(0, 2),
            "time": pd.date_range("2027-01-08", periods=2, tz="Europe/Berlin"),
            "duration": pd.to_timedelta([1, None], "s"),
        }
    )
    result = rowgate.validate(frame, SCHEMA | {"extra_columns": "ignore"})
    pd.testing.assert_frame_equal(result.accepted, frame[:1])


def test_a_named_pandas_index_is_validated():
    result = rowgate.validate(TABLE.to_pandas().set_index("id"), SCHEMA)
    assert list(result.accepted.index) == [1, 5]
    assert list(result.rejected["errorCode"]) == ERROR_CODES


@pytest.mark.parametrize(
    ("column", "codes_by_value"),
    [
        (
            {"type": "int64"},
            [
                *(
                    (value, None)
                    for value in (1, "2", 3.0, None, np.nan, pd.NA, np.int8(4), Decimal(5), 2**62 + 1)
                ),
                *(
                    (value, "wrong_type")
                    for value in ("x", True, [1], {"a": 1}, object(), date(2027, 1, 8), 1j)
                ),
                (1.5, "precision_loss"),
                (2**70, "out_of_range"),
            ],
        ),
        ({"type": "int64"}, [(1, None), (2**70, "out_of_range")]),
        ({"type": "int64", "required": True}, [(None, "required"), (pd.NaT, "required")]),
        ({"type": "date"}, [(date(2027, 1, 8), None), (5, "wrong_type"), ("2027-01-08", None)]),
        (
            {"type": "timestamp", "offset": "required"},
            [
                (datetime(2027, 1, 8, tzinfo=UTC), None),
                (datetime.fromisoformat("2027-01-08"), "wrong_format"),
            ],
        ),
        (
            {"type": "timestamp", "precision": 6},
            [(pd.Timestamp(1000), None), (pd.Timestamp(1), "precision_loss")],
        ),
        ({"type": "time", "offset": "required"}, [(time(1, tzinfo=UTC), None), (time(1), "wrong_format")]),
        ({"type": "decimal", "scale": 1}, [(np.float32(0.1), None), (0.1, None)]),
        ({"type": "string"}, [("a", None), ("\ud800", "invalid_text")]),
        (
            {"type": "list", "items": {"type": "int32"}},
            [([1], None), ([2, "x"], "wrong_type"), (np.array([3]), None)],
        ),
        (
            {"type": "map", "values": {"type": "int32", "required": True}},
            [({"a": 1}, None), ({"b": 2}, None)],
        ),
    ],
)
def test_mixed_objects_give_row_findings(column, codes_by_value):
    values, expected_codes = zip(*codes_by_value, strict=True)
    assert list_error_codes(list(values), column) == list(expected_codes)


@pytest.mark.parametrize("convert", [pl.DataFrame, pa.Table.to_pandas, lambda table: table])
@pytest.mark.parametrize("row_count", [0, 1])
def test_a_frame_without_errors_has_no_rejected_rows(convert, row_count):
    result = rowgate.validate(convert(TABLE[:row_count]), SCHEMA)
    assert result.passed and len(result.accepted) == row_count
    assert result.rejected.shape == (0, TABLE.num_columns + 2)


def test_corrected_rows_can_be_validated_again():
    rejected = rowgate.validate(pl.DataFrame(TABLE), SCHEMA).rejected.filter(errorCode="too_long")
    assert rowgate.validate(rejected, SCHEMA).rejected.columns == rejected.columns
    assert rowgate.validate(rejected.with_columns(sku=pl.lit("b")), SCHEMA).passed


def test_results_span_blocks():
    frame = pl.DataFrame({"id": np.arange(200_000) % 150_000})
    result = rowgate.validate(frame, {"columns": [{"name": "id", "type": "int32", "unique": True}]})
    assert_frame_equal(result.accepted, frame[:150_000])
    assert "which row 50000 has" in result.rejected["errorMessage"][-1]
