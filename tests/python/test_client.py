"""`Client` against a real server, and behind a local proxy that responds with 503."""

import threading
import time
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import requests
import rowgate
from samples import CUSTOMERS, DATASET, ORDERS, ORDERS_CSV, ORDERS_YAML, SCHEMA, TABLE, TOKEN


@pytest.fixture
def client(server):
    server.store_document("schemas/rows", SCHEMA)
    server.store_document("schemas/orders", ORDERS_YAML.read_text())
    with rowgate.Client(server.url, token=TOKEN) as client:
        yield client


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE[:0],
        pl.DataFrame(TABLE),
        pd.DataFrame({"id": [1, "x", 2.5, None], "sku": "a"}, list("abcd")),
    ],
)
def test_a_frame_gives_the_local_result(client, data):
    result, expected = client.validate("rows", data), rowgate.validate(data, SCHEMA)
    assert type(result) is rowgate.Result and result.summary == expected.summary
    assert result.accepted.equals(expected.accepted) and result.rejected.equals(expected.rejected)


def test_a_frame_of_several_batches_is_streamed(client):
    table = pa.table(
        {"id": range(100_000), "sku": pa.array(["a"] * 99_999 + ["a long text value"], pa.string_view())}
    )
    assert client.validate("rows", table).rejected["id"].to_pylist() == [0, 99_999]


def test_a_file_gives_the_local_result(client, tmp_path):
    result, expected = client.validate("orders", ORDERS_CSV), rowgate.validate(ORDERS_CSV, ORDERS_YAML)
    assert result.accepted.equals(expected.accepted) and result.rejected.equals(expected.rejected)
    files = client.validate("orders", ORDERS_CSV, output_directory=tmp_path).files
    assert files["accepted"].read_text().splitlines()[1:] == ["1001,AB-12,19.90,2023-02-27"]


def test_a_declared_gate_withholds_the_accepted_rows(server, client, tmp_path):
    server.store_document("schemas/gated", ORDERS_YAML.read_text() + "gates: {max_rejected: 1}")
    for data in (ORDERS_CSV, pl.read_csv(ORDERS_CSV, infer_schema=False)):
        result = client.validate("gated", data)
        assert result.is_withheld and len(result.rejected) == 2
    assert sorted(client.validate("gated", ORDERS_CSV, run="a", output_directory=tmp_path).files) == [
        "rejected",
        "report",
    ]
    assert sum(run["requests"] for run in client.list_runs("gated")) == 3


def test_a_dataset_takes_frames_and_directories(server, client, tmp_path):
    server.store_document("datasets/shop", DATASET)
    frames = {"orders": pl.DataFrame(ORDERS), "customers": pl.DataFrame(CUSTOMERS)}
    for name, frame in frames.items():
        frame.write_csv(tmp_path / f"{name}.csv")
    for data in (frames, frames | {"orders": tmp_path / "orders.csv"}, tmp_path):
        result = client.validate("shop", data, dataset=True, parameters={"total": 60})
        assert pl.DataFrame(result.accepted["orders"]).rows() == [(1, 10)]
        assert pl.DataFrame(result.rejected["orders"])["errorCode"].to_list() == [
            "parent_rejected",
            "foreign_key",
        ]
        result = client.validate("shop", data, dataset=True, parameters={"total": 0})
        assert result.is_withheld and len(result.rejected["orders"]) == 2
    assert [dataset["name"] for dataset in client.list_datasets()] == ["shop"]
    assert rowgate.validate(frames, client.get_dataset("shop")).summary["rejected"] == 3


def test_runs_are_recorded_and_paged(client):
    days = [date(2027, 1, day) for day in (1, 2, 3)]
    for day in [*days, days[0]]:
        assert client.validate("rows", TABLE, run=day, run_date=day).report["run"]["recorded"]
    assert [run["id"] for run in client.list_runs("rows", limit=2)] == [
        "2027-01-03",
        "2027-01-02",
        "2027-01-01",
    ]
    assert [run["id"] for run in client.list_runs("rows", from_date=days[2])] == ["2027-01-03"]
    assert client.get_run("rows", days[0])["rejected"] == 3


def test_a_stored_schema_is_downloaded_with_its_lists(server, client):
    server.store_document("lists/ids", ["1", "5"])
    server.store_document(
        "schemas/listed", "# A comment\ncolumns: [{name: id, type: int32, references: ids}]"
    )
    schema = client.get_schema("listed", version=1)
    assert schema.text.startswith("# A comment") and len(rowgate.validate(TABLE, schema).accepted) == 3
    assert [schema["name"] for schema in client.list_schemas()] == ["listed", "orders", "rows"]
    assert [version["version"] for version in client.list_versions("listed")] == [1]


def test_errors_are_typed(server, client, monkeypatch):
    with pytest.raises(rowgate.NotFoundError, match="absent"):
        client.validate("absent", TABLE)
    with pytest.raises(rowgate.HeaderMismatchError, match="sku"):
        client.validate("rows", TABLE.drop_columns("sku"))
    with pytest.raises(rowgate.AccessError):
        rowgate.Client(server.url, token="wrong").validate("rows", TABLE)
    monkeypatch.setenv("ROWGATE_TOKEN", TOKEN)
    assert rowgate.Client(server.url).validate("rows", TABLE).summary["rows"] == 5


@pytest.fixture
def overloaded_proxy(server):
    """Responds with 503 to two of every three requests, and forwards the third."""
    request_counter = iter(range(1, 100))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = b""
            while chunk_size := int(self.rfile.readline(), 16):
                body += self.rfile.read(chunk_size + 2)[:-2]
            self.rfile.readline()
            is_forwarded, content = next(request_counter) % 3 == 0, b""
            if is_forwarded:
                headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
                content = requests.post(server.url + self.path, data=body, headers=headers).content
            self.send_response(200 if is_forwarded else 503)
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_503_is_retried_after_the_stated_delay(client, overloaded_proxy, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    result = rowgate.Client(overloaded_proxy, token=TOKEN).validate("rows", TABLE.to_reader())
    assert (result.summary["rows"], delays) == (5, [7, 7])
    with pytest.raises(rowgate.UnavailableError, match="503"):
        rowgate.Client(overloaded_proxy, token=TOKEN, max_retries=1).validate("rows", TABLE)
