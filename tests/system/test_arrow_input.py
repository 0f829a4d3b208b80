"""Arrow IPC as pyarrow and Polars write it gives the text, and so the row results, that its CSV would."""

import datetime as dt
import json
import subprocess
import uuid
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest

ID = uuid.UUID("0f8fad5b-d9cb-469f-a165-70867728950e")
SCHEMA = {"columns": [{"name": "id", "type": "int8"}, {"name": "part", "type": "string", "max_length": 5}]}


def run_command(rowgate, *arguments):
    process = subprocess.run([rowgate, *arguments], capture_output=True, text=True, check=False)
    assert process.returncode < 2, process.stderr
    return process.stdout


def write_stream(path, table):
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (pa.array([Decimal(1200)], pa.decimal128(5, -2)), "1200"),
        (pa.array([Decimal("-0.05")], pa.decimal32(5, 2)), "-0.05"),
        (pa.array([Decimal("-" + "9" * 50 + ".5")], pa.decimal256(60, 1)), "-" + "9" * 50 + ".5"),
        (pa.array([2**64 - 1], pa.uint64()), str(2**64 - 1)),
        (pa.array([dt.date(2024, 2, 29)], pa.date64()), "2024-02-29"),
        (pa.array([1], pa.time32("s")), "00:00:01"),
        (pa.array([0], pa.timestamp("s", "Asia/Tokyo")), "1970-01-01T09:00:00+09:00"),
        (pa.array([pa.MonthDayNano([1, -2, 3_500_000_000])]), "P1M-2DT3.500000000S"),
        (pa.array([ID.bytes], pa.uuid()), str(ID)),
        (pa.ExtensionArray.from_storage(pa.bool8(), pa.array([5], pa.int8())), "true"),
        (pa.array([b"\xff\x00"], pa.binary_view()), "/wA="),
        (pa.array([[1, None]], pa.list_(pa.int8(), 2)), "[1,null]"),
        (pa.array([["a"]], pa.large_list_view(pa.string_view())), '["a"]'),
        (pa.array([["a"]], pa.large_list(pa.dictionary(pa.int8(), pa.string()))), '["a"]'),
        (pa.array([[(1, None)]], pa.map_(pa.int32(), pa.null())), '{"1":null}'),
        (pa.array([{"day": dt.date(1, 1, 1)}]), '{"day":"0001-01-01"}'),
    ],
)
def test_value_is_read_as_its_text(rowgate, tmp_path, array, text):
    write_stream(tmp_path / "rows", pa.table({"v": array}))
    (tmp_path / "schema.json").write_text(
        json.dumps({"columns": [{"name": "v", "type": "any", "enum": ["x"]}]})
    )
    report = run_command(
        rowgate, "validate", tmp_path / "rows", "--schema", tmp_path / "schema.json", "--json"
    )
    assert json.loads(report)["results"][0]["errors"][0]["value"] == text


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("write", [pl.DataFrame.write_ipc, pl.DataFrame.write_ipc_stream])
def test_rejected_rows_of_a_polars_frame_can_be_corrected(rowgate, tmp_path, write, compression):
    parts = pl.Series(["cog", "crankshaft", None], dtype=pl.Categorical)
    write(pl.DataFrame({"id": [1, 2, 300], "part": parts}), tmp_path / "rows", compression=compression)
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    options = ["--schema", tmp_path / "schema.json", "--json"]
    run_command(rowgate, "validate", tmp_path / "rows", *options, "--rejected", tmp_path / "rejected")

    rejected = pl.read_ipc_stream(tmp_path / "rejected")
    assert rejected["errorCode"].to_list() == ["too_long", "out_of_range"]
    rejected.with_columns(part=pl.lit("crank")).write_ipc_stream(tmp_path / "corrected")
    report = json.loads(run_command(rowgate, "validate", tmp_path / "corrected", *options))
    assert [result["status"] for result in report["results"]] == ["accepted", "rejected"]


def test_schema_is_inferred_from_the_values(rowgate, tmp_path):
    days = [dt.date(2024, 1, day) for day in (1, 2, 3)]
    write_stream(tmp_path / "rows", pa.table({"day": days, "is_paid": [True, None, False]}))
    document = run_command(rowgate, "infer", tmp_path / "rows")
    assert "type: date" in document
    assert "type: boolean" in document
