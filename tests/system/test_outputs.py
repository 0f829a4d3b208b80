"""Other programs read the Parquet and xlsx outputs, and must find the values that were sent."""

import csv
import io
import json
import subprocess
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

UUID = "123e4567-e89b-12d3-a456-426614174000"
MONEY = {"type": "decimal", "precision": 10, "scale": 2}
PARIS = {"type": "timestamp", "timezone": "Europe/Paris"}
# A column, its cells, the Parquet type, and the values. With no values, they are the cells as text.
COLUMNS = [
    ({"type": "int8"}, ["-128", "+007", "12.0"], pa.int8(), [-128, 7, 12]),
    ({"type": "int64"}, ["-9223372036854775808", ""], pa.int64(), [-(2**63), None]),
    ({"type": "float32"}, ["1.5", "-2e3"], pa.float32(), [1.5, -2000]),
    ({"type": "float64", "allow_non_finite": True}, ["0.1", "-inf"], pa.float64(), [0.1, float("-inf")]),
    ({"type": "boolean", "default": True}, ["0", ""], pa.bool_(), [False, True]),
    (MONEY, ["-99999999.99", "1.500", "-0.05"], pa.decimal128(10, 2), Decimal),
    ({"type": "decimal", "precision": 38}, ["9" * 38], pa.decimal128(38, 0), Decimal),
    ({"type": "decimal", "precision": 76, "scale": 6}, ["-1.5"], pa.decimal128(38, 6), Decimal),
    ({"type": "decimal", "precision": 76, "scale": 6}, ["-" + "9" * 70 + ".5"], pa.string(), None),
    ({"type": "decimal"}, ["1.5", "1e3"], pa.decimal128(38, 9), Decimal),
    ({"type": "decimal"}, ["1e-20", "12"], pa.decimal128(38, 20), Decimal),
    ({"type": "decimal"}, ["9" * 70, "0." + "1" * 10], pa.string(), None),
    ({"type": "date"}, ["0001-01-01", "9999-12-31"], pa.date32(), date.fromisoformat),
    ({"type": "time", "precision": 3}, ["23:59:59.999"], pa.string(), None),
    ({"type": "time"}, ["08:00:00+01:00"], pa.string(), None),
    (
        {"type": "timestamp", "precision": 0},
        ["1969-12-31 23:59:59"],
        pa.timestamp("ms"),
        datetime.fromisoformat,
    ),
    ({"type": "timestamp"}, ["9999-12-31T23:59:59.999999"], pa.timestamp("us"), datetime.fromisoformat),
    (
        {"type": "timestamp", "precision": 9},
        ["0001-01-01T00:00:00"],
        pa.timestamp("us"),
        datetime.fromisoformat,
    ),
    ({"type": "timestamp"}, ["9999-12-31T00:00:00", "2024-01-01T00:00:00.000000001"], pa.string(), None),
    ({"type": "timestamp"}, ["2024-01-01T00:00:00Z", "2024-01-01T00:00:00"], pa.string(), None),
    (PARIS, ["2024-07-01 10:00:00"], pa.timestamp("us", "UTC"), [datetime(2024, 7, 1, 8, tzinfo=UTC)]),
    (PARIS, [""], pa.timestamp("us", "UTC"), [None]),
    ({"type": "binary"}, ["AP8", "AP8="], pa.binary(), [b"\0\xff"] * 2),
    ({"type": "binary", "encoding": "hex"}, ["0x00Ff"], pa.binary(), [b"\0\xff"]),
    ({"type": "uuid"}, [UUID], pa.string(), None),
    ({"type": "json"}, ['{"a": 1.10}'], pa.string(), None),
    ({"type": "string"}, [" é🦀\r\n", "007"], pa.string(), None),
]
ORDERS = {
    "columns": [
        {"name": "id", "type": "int64", "required": True},
        {"name": "price", **MONEY},
        {"name": "cap", **MONEY},
    ],
    "primary_key": ["id"],
    "rules": [{"name": "capped", "check": "price <= cap"}],
}


@pytest.fixture
def run_validate(rowgate, tmp_path):
    """Runs the command line, which takes each file's format from its name."""

    def validate_rows(schema, rows, **files):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        body = io.StringIO()
        csv.writer(body).writerows(rows)
        flags = [f"--{output_name}={name}" for output_name, name in files.items()]
        command = [rowgate, "validate", "-", "--schema=schema.json", *flags]
        process = subprocess.run(
            command, cwd=tmp_path, input=body.getvalue().encode(), capture_output=True, check=False
        )
        assert process.returncode in (0, 1), process.stderr
        return [tmp_path / name for name in files.values()]

    return validate_rows


def write_single_column(run_validate, column, cells):
    schema = {"columns": [{"name": "n", "type": "int32"}, {"name": "v", **column}]}
    return run_validate(schema, [("n", "v"), *enumerate(cells)], accepted="rows.parquet")[0]


@pytest.mark.parametrize(("column", "cells", "expected_type", "values"), COLUMNS)
def test_pyarrow_and_duckdb_read_equal_values(run_validate, column, cells, expected_type, values):
    path = write_single_column(run_validate, column, cells)
    expected = [values(cell) for cell in cells] if callable(values) else values or cells
    actual = pq.read_table(path)["v"]
    assert (actual.type, actual.to_pylist()) == (expected_type, expected)
    assert pa.table(duckdb.read_parquet(str(path)))["v"].cast(expected_type).to_pylist() == expected


def test_nanoseconds_are_kept(run_validate):
    path = write_single_column(run_validate, {"type": "timestamp"}, ["1969-12-31T23:59:59.999999999"])
    assert pq.read_table(path)["v"].cast(pa.int64()).to_pylist() == [-1]
    assert duckdb.read_parquet(str(path)).select("epoch_ns(v)").fetchall() == [(-1,)]


def test_row_groups_keep_their_order_and_the_last_row_can_change_a_type(run_validate):
    schema = {"columns": [{"name": "n", "type": "decimal"}, {"name": "text", "type": "string"}]}
    rows = [(str(n), f"{n:4000}") for n in range(4000)] + [("1e-12", "last")]
    (path,) = run_validate(schema, [("n", "text"), *rows], accepted="rows.parquet")
    assert pq.ParquetFile(path).num_row_groups > 1
    assert duckdb.read_parquet(str(path)).fetchall() == [(Decimal(n), text) for n, text in rows]


def test_split_holds_parquet_files_with_rejects_as_text(serve):
    files = {"schema": json.dumps(ORDERS), "data": "id,price,cap,note,note\n1,2,3,a,b\n02,x,,c,d\n"}
    response = requests.post(f"{serve().url}/v1/validate?output=split&as=parquet", files=files)
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    accepted, rejected = (
        pq.read_table(pa.BufferReader(archive.read(f"{output_name}.parquet")))
        for output_name in ("accepted", "rejected")
    )
    assert accepted.to_pylist() == [{"id": 1, "price": 2, "cap": 3}]
    assert rejected.drop_columns("errorMessage").to_pylist() == [
        {
            "id": "02",
            "price": "x",
            "cap": None,
            "note": "c",
            "note_5": "d",
            "errorCode": "wrong_type",
            "errorLine": "3",
        }
    ]


@pytest.mark.parametrize("output_format", ["parquet", "xlsx"])
def test_an_output_above_the_spool_budget_names_the_flag(serve, output_format):
    url = serve("--spool-budget", "1000000").url + "/v1/schemas/orders"
    requests.put(url, json=ORDERS).raise_for_status()
    body = "id\n" + f"{'x' * 30_000}\n" * 200
    response = requests.post(f"{url}/validate?output=rejected&as={output_format}", data=body, timeout=60)
    assert (response.status_code, "--spool-budget" in response.json()["detail"]) == (413, True)


def test_files_with_no_rows_keep_their_columns(run_validate):
    accepted, rejected = run_validate(
        ORDERS, [("id", "price", "cap")], accepted="a.parquet", rejected="r.xlsx"
    )
    assert duckdb.read_parquet(str(accepted)).types == ["BIGINT", "DECIMAL(10,2)", "DECIMAL(10,2)"]
    assert len(list(openpyxl.load_workbook(rejected).active.values)) == 1


def test_the_reject_workbook_highlights_invalid_cells(run_validate):
    rows = [("cap", "price", "id"), (9, 1, 1), (9, "=1+1", 2), (9, 1, ""), (1, 2, 3), (9, 1, "01")]
    (path,) = run_validate(ORDERS, rows, rejected="rejected.xlsx")
    sheet = openpyxl.load_workbook(path).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:F5")
    data = [cell for row in sheet["A2:C5"] for cell in row]
    assert [cell.coordinate for cell in data if cell.fill.fill_type] == ["B2", "C3", "A4", "B4", "C5"]
    assert {cell.data_type for cell in data if cell.value} == {"s"}
    assert [cell.value for cell in sheet["D"][1:]] == ["wrong_type", "required", "rule_failed", "duplicate"]


def test_libreoffice_shows_the_values_and_saves_a_file_that_validates(run_validate, rowgate, tmp_path):
    schema = {
        "columns": [{"name": name, "type": name} for name in ("int64", "decimal", "timestamp", "string")]
    }
    valid_row = ["123456789012345", "9.95", "2024-03-10 08:15:00", "=1+1"]
    rows = [[column["name"] for column in schema["columns"]], valid_row, ["x", *valid_row[1:]]]
    paths = run_validate(schema, rows, accepted="accepted.xlsx", rejected="rejected.xlsx")
    soffice_command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run(
        [*soffice_command, "--convert-to", "csv", *paths], cwd=tmp_path, check=True, capture_output=True
    )
    assert (tmp_path / "accepted.csv").read_text().splitlines()[1] == ",".join(valid_row)
    corrected = (tmp_path / "rejected.csv").read_text().replace("\nx,", "\n1,")
    command = [rowgate, "validate", "-", "--schema=schema.json", "--expect-rows=1"]
    subprocess.run(command, cwd=tmp_path, input=corrected.encode(), check=True, capture_output=True)
