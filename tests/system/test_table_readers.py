"""Spark, DuckDB, Polars and pyarrow read the Parquet and Arrow outputs."""

import json
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

LINE = {"type": "struct", "fields": [{"name": "qty", "type": "int16"}, {"name": "day", "type": "date"}]}
# A column's options, its JSON value, and the value that pyarrow reads from Parquet.
COLUMNS = {
    "tiny": ({"type": "int8"}, -128, -128),
    "ratio": ({"type": "float32"}, 0.5, 0.5),
    "flag": ({"type": "boolean"}, True, True),
    "price": ({"type": "decimal", "precision": 10, "scale": 2}, "1.5", Decimal("1.5")),
    "wide": ({"type": "decimal", "precision": 60, "scale": 10}, "-2.25", Decimal("-2.25")),
    "huge": ({"type": "decimal"}, "9" * 45, "9" * 45),
    "opens": ({"type": "time"}, "08:30:00", "08:30:00"),
    "at": (
        {"type": "timestamp", "precision": 9, "offset": "required"},
        "2024-01-01T01:00:00.000001000+01:00",
        datetime(2024, 1, 1, 0, 0, 0, 1, UTC),
    ),
    "local": ({"type": "timestamp"}, "2024-01-01T10:00:00", datetime.fromisoformat("2024-01-01T10:00:00")),
    "digest": ({"type": "binary", "encoding": "hex"}, "00ff", b"\0\xff"),
    "lines": (
        {"type": "list", "items": LINE},
        [{"day": "2024-02-29", "qty": 2}, {}],
        [{"qty": 2, "day": date(2024, 2, 29)}, {"qty": None, "day": None}],
    ),
    "labels": ({"type": "map", "values": {"type": "decimal"}}, {"a": 1.5}, [("a", Decimal("1.5"))]),
    "customer": (
        {"type": "struct", "fields": [{"name": "raw", "type": "json"}], "extra_fields": "keep"},
        {"raw": [1, "x"], "vip": True},
        {"raw": '[1,"x"]', "_extra_fields": '{"vip":true}'},
    ),
}
SCHEMA = {"columns": [{"name": name, **options} for name, (options, _, _) in COLUMNS.items()]}
ROW = {name: value for name, (_, value, _) in COLUMNS.items()}
EXPECTED_ROWS = [{name: value for name, (_, _, value) in COLUMNS.items()}, dict.fromkeys(COLUMNS)]


@pytest.fixture
def write_accepted(rowgate, tmp_path):
    def run_validation(schema, body, file_name, *flags):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        command = [rowgate, "validate", "-", "--schema=schema.json", f"--accepted={file_name}", *flags]
        process = subprocess.run(command, cwd=tmp_path, input=body, capture_output=True, check=False)
        assert process.returncode in (0, 1), process.stderr
        return tmp_path / file_name

    return run_validation


def encode_rows(*rows):
    return "\n".join(json.dumps(row, separators=(",", ":")) for row in rows).encode()


BODY = encode_rows(ROW, {"tiny": 128}, dict.fromkeys(COLUMNS))


def normalize_rows(table):
    """Polars reads a map as a list of structs."""
    rows = pa.table(table).to_pylist()
    for row in (row for row in rows if row["labels"]):
        row["labels"] = [
            tuple(entry.values()) if isinstance(entry, dict) else entry for entry in row["labels"]
        ]
    return rows


def test_pyarrow_duckdb_and_polars_read_parquet(write_accepted):
    path = write_accepted(SCHEMA, BODY, "rows.parquet")
    for table in (pq.read_table(path), duckdb.read_parquet(str(path)), pl.read_parquet(path).to_arrow()):
        assert normalize_rows(table) == EXPECTED_ROWS


def test_spark_reads_the_files_of_two_batches_as_one_table(write_accepted, tmp_path):
    (tmp_path / "table").mkdir()
    write_accepted(SCHEMA, BODY, "table/monday.parquet")
    write_accepted(SCHEMA, encode_rows({"huge": ROW["huge"], "wide": 1}), "table/tuesday.parquet")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.session.timeZone": "UTC",
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        frame = spark.read.option("mergeSchema", "true").parquet(str(tmp_path / "table"))
        rows = frame.orderBy("wide").toArrow().to_pylist()
    assert rows == [*EXPECTED_ROWS[::-1], dict.fromkeys(COLUMNS) | {"huge": ROW["huge"], "wide": 1}]


@pytest.mark.parametrize(
    ("file_name", "flags", "is_stream"),
    [
        ("rows.arrow", [], False),
        ("rows.feather", ["--as=arrow"], False),
        ("rows.arrows", [], True),
        ("rows", ["--as=arrow"], True),
    ],
)
def test_the_file_name_selects_an_arrow_file_or_stream(write_accepted, file_name, flags, is_stream):
    path = write_accepted(SCHEMA, BODY, file_name, *flags)
    table = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(path).read_all()
    frame = (pl.read_ipc_stream if is_stream else pl.read_ipc)(path)
    for reader in (table, frame.to_arrow(), duckdb.from_arrow(table)):
        assert normalize_rows(reader) == [EXPECTED_ROWS[0] | {"opens": time(8, 30)}, EXPECTED_ROWS[1]]


EXTRA_COLUMNS = {
    "small": pa.array([-1, None], pa.int8()),
    "unsigned": pa.array([2**64 - 1, None], pa.uint64()),
    "ratio": pa.array([0.1, float("inf")], pa.float32()),
    "price": pa.array([Decimal("-1.50"), None], pa.decimal128(9, 2)),
    "day": pa.array([date(1969, 12, 31), None]),
    "at": pa.array([1, None], pa.timestamp("us", "Europe/Paris")),
    "elapsed": pa.array([-1500, None], pa.duration("ms")),
    "text": pa.array(["", None]),
    "bytes": pa.array([b"\0\xff", b""]),
    "points": pa.array([[{"x": 1.5, "tags": ["a", None]}, None], None]),
    "counts": pa.array([[(1, b"x")], []], pa.map_(pa.int32(), pa.binary())),
}


@pytest.mark.parametrize("input_format", ["parquet", "arrow"])
@pytest.mark.parametrize("file_name", ["rows.parquet", "rows.arrow"])
def test_kept_extra_columns_keep_their_types(write_accepted, input_format, file_name):
    valid_rows = pa.table(
        {"id": [1, 2], **EXTRA_COLUMNS, "nanos": pa.array([1000, None], pa.timestamp("ns"))}
    )
    table = pa.concat_tables(
        [valid_rows.set_column(0, "id", pa.array([-1, -2])), valid_rows] * 10
    ).combine_chunks()
    body = pa.BufferOutputStream()
    if input_format == "parquet":
        pq.write_table(table, body)
    else:
        with pa.ipc.new_stream(body, table.schema) as writer:
            writer.write_table(table)
    schema = {"columns": [{"name": "id", "type": "int64", "min": 0}], "extra_columns": "keep"}
    path = write_accepted(schema, body.getvalue().to_pybytes(), file_name)
    is_parquet = path.suffix == ".parquet"
    actual = pq.read_table(path) if is_parquet else pa.ipc.open_file(path).read_all()
    assert actual["nanos"].type == pa.timestamp("us" if is_parquet else "ns")
    assert actual.drop_columns("nanos").schema == valid_rows.drop_columns("nanos").schema
    assert actual.cast(valid_rows.schema).to_pylist() == valid_rows.to_pylist() * 10
