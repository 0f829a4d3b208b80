"""Files, datasets, gates, errors, inference and the handling of threads and signals."""

import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rowgate
from samples import CUSTOMERS, DATASET, ORDERS, ORDERS_CSV, ORDERS_YAML, SCHEMA, TABLE


def test_a_file_gives_typed_accepted_rows_and_textual_rejected_rows():
    result = rowgate.validate(ORDERS_CSV, str(ORDERS_YAML))
    assert result.accepted["price"].to_pylist() == [Decimal("19.90")]
    assert result.rejected["order_id"].to_pylist() == ["1002", "1003"]
    assert [row["row"] for row in result.report["results"]] == [2, 3]


def test_error_columns_of_a_frame_equal_those_of_a_file():
    frame = pl.read_csv(ORDERS_CSV, infer_schema=False)
    columns = ["errorCode", "errorMessage"]
    expected = rowgate.validate(ORDERS_CSV, ORDERS_YAML).rejected.select(columns).to_pylist()
    assert rowgate.validate(frame, ORDERS_YAML).rejected.select(columns).to_dicts() == expected


def test_several_files_share_their_keys(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path in paths:
        path.write_text("id;sku\n1;a\n")
    for data in (paths, tmp_path):
        result = rowgate.validate(data, SCHEMA, delimiter=";")
        assert result.rejected["errorCode"].to_pylist() == ["duplicate"]


def test_output_directory_receives_the_files(tmp_path):
    result = rowgate.validate(ORDERS_CSV, ORDERS_YAML, output_directory=tmp_path / "out")
    assert result.files["accepted"].read_text().splitlines()[1:] == ["1001,AB-12,19.90,2023-02-27"]
    assert sorted(os.listdir(tmp_path / "out")) == ["accepted.csv", "rejected.csv", "report.json"]
    with pytest.raises(rowgate.ParameterError, match="result.files"):
        len(result.accepted)


def test_a_declared_gate_withholds_the_accepted_rows(tmp_path):
    result = rowgate.validate(TABLE, SCHEMA | {"gates": {"max_rejected": 2}}, output_directory=tmp_path)
    with pytest.raises(rowgate.BatchFailedError, match="withheld.*max_rejected, with 3 of 5"):
        len(result.accepted)
    assert (len(result.valid_rows), len(result.rejected), sorted(result.files)) == (
        2,
        3,
        ["rejected", "report"],
    )


def test_raise_for_status_follows_the_gates():
    rowgate.validate(TABLE, SCHEMA | {"gates": {"max_rejected": 3}}, expect_rows=5).raise_for_status()
    with pytest.raises(rowgate.BatchFailedError) as error:
        rowgate.validate(TABLE, SCHEMA).raise_for_status()
    restored = pickle.loads(pickle.dumps(error.value))
    assert (restored.code, restored.summary["rejected"]) == ("batch_failed", 3)


def test_a_dataset_is_a_mapping_of_frames_and_files(tmp_path):
    pl.DataFrame(CUSTOMERS).write_csv(tmp_path / "export.csv")
    for customers in (pd.DataFrame(CUSTOMERS), tmp_path / "export.csv"):
        frames = {"Orders": pl.DataFrame(ORDERS), "customers": customers}
        result = rowgate.validate(frames, DATASET, parameters={"total": 60})
        assert result.accepted["orders"].rows() == [(1, 10)]
        assert result.rejected["orders"]["errorCode"].to_list() == ["parent_rejected", "foreign_key"]
        assert sorted(result.rejected) == ["customers", "orders"] and len(result.rejected["customers"]) == 1
    assert rowgate.validate(frames, DATASET, parameters={"total": 61}).is_withheld


def test_a_dataset_reads_its_schemas_and_lists(tmp_path):
    (tmp_path / "shop.yaml").write_text("tables: [{name: rows, schema: rows}]")
    (tmp_path / "rows.yaml").write_text("columns: [{name: id, type: int32, references: ids}]")
    (tmp_path / "ids.txt").write_text("1\n5\n")
    for values in (
        tmp_path / "ids.txt",
        [1, 5],
        pd.Series([1, None, 5]),
        pa.array([1, 5]),
        pl.Series([1, 5]),
    ):
        schema = pickle.loads(pickle.dumps(rowgate.Schema(tmp_path / "shop.yaml", lists={"ids": values})))
        assert rowgate.validate({"rows": TABLE}, schema).accepted["rows"]["id"].to_pylist() == [1, 1, 5]


def test_an_edited_schema_file_is_compiled_again(tmp_path):
    path = tmp_path / "schema.yaml"
    for minimum, expected_count in ((0, 5), (5, 1)):
        path.write_text(f"columns: [{{name: id, type: int32, min: {minimum}}}]")
        assert len(rowgate.validate(TABLE, path).accepted) == expected_count


@pytest.mark.parametrize(
    ("data", "schema", "options", "expected_class", "message"),
    [
        (TABLE, {"columns": [{"name": "id", "type": "integr"}]}, {}, rowgate.SchemaError, "integr"),
        (TABLE.drop_columns("sku"), SCHEMA, {}, rowgate.HeaderMismatchError, "sku"),
        ({"orders": pa.table(ORDERS)}, DATASET, {}, rowgate.HeaderMismatchError, "customers"),
        (TABLE, SCHEMA, {"delimeter": ";"}, rowgate.ParameterError, "delimiter"),
        (TABLE, SCHEMA, {"max_columns": 2}, rowgate.LimitExceededError, "max_columns"),
        (ORDERS_CSV, SCHEMA, {"format": "parquet"}, rowgate.InputError, "Parquet"),
        (
            TABLE,
            {"columns": [{"name": "id", "type": "int32", "references": "ids"}]},
            {},
            rowgate.ParameterError,
            "ids",
        ),
        ("absent.csv", SCHEMA, {}, FileNotFoundError, "absent.csv"),
        ([{"id": 1}], SCHEMA, {}, TypeError, "got list"),
        (TABLE, DATASET, {}, TypeError, "mapping"),
    ],
)
def test_errors_are_typed(data, schema, options, expected_class, message):
    with pytest.raises(expected_class, match=message):
        rowgate.validate(data, schema, **options)


def test_a_schema_error_lists_its_faults():
    with pytest.raises(rowgate.SchemaError) as error:
        rowgate.Schema.from_text("columns: [{name: id, type: integr}]")
    assert [path for path, _ in error.value.faults] == ["columns[0].type"]


@pytest.mark.parametrize("data", [TABLE, TABLE.to_pandas(), ORDERS_CSV])
def test_an_inferred_schema_accepts_its_input(data):
    schema = rowgate.infer(data, strictness="tight")
    assert "name: sku" in schema.text and "required: true" in schema.text
    assert rowgate.validate(data, schema).passed


def test_html_escapes_values_and_omits_sensitive_ones():
    columns = [{"name": "<b>", "type": "int32"}, {"name": "pin", "type": "int32", "sensitive": True}]
    table = pa.table({"<b>": ["<script>", "1"], "pin": ["1", "secret"]})
    result = rowgate.validate(table, {"columns": columns})
    html = result._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "<b>" not in html
    assert "secret" not in html + json.dumps(result.report) + str(result.rejected["errorMessage"])


def test_other_threads_run_during_a_validation(tmp_path):
    # The engine blocks on the pipe until this thread writes, which needs the GIL.
    os.mkfifo(pipe_path := tmp_path / "rows.csv")
    with ThreadPoolExecutor() as executor:
        future = executor.submit(rowgate.validate, pipe_path, SCHEMA)
        pipe_path.write_text("id,sku\n1,a\n")
        assert future.result(timeout=30).summary["accepted"] == 1


def test_sigint_raises_keyboard_interrupt_and_stops_the_job(tmp_path):
    os.mkfifo(pipe_path := tmp_path / "rows.csv")
    script = f"""
import signal, sys, rowgate
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    rowgate.validate({str(pipe_path)!r}, {SCHEMA!r})
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-c", script]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        pipe_path.open("wb", buffering=0) as pipe,
    ):
        pipe.write(b"id,sku\n")
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        deadline = time.monotonic() + 30
        with pytest.raises(BrokenPipeError):
            while time.monotonic() < deadline:
                pipe.write(b"1,a\n" * 10_000)


def count_accepted_rows():
    table = pa.table({"id": range(300_000)})
    return rowgate.validate(table, {"columns": [{"name": "id", "type": "int32", "min": 1}]}).summary[
        "accepted"
    ]


def test_a_forked_process_can_validate():
    assert count_accepted_rows() == 299_999
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_accepted_rows).get(timeout=30) == 299_999
