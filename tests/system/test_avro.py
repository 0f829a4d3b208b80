"""Avro files that fastavro wrote, and exported schemas that it must accept."""

import io
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

LINE = {"type": "record", "name": "Line", "fields": [{"name": "qty", "type": "int"}]}
FIELDS = {
    "id": ("long", -(2**63)),
    "ratio": (["null", "float"], 0.5),
    "name": (["string", "null"], "é🦀"),
    "status": ({"type": "enum", "name": "Status", "symbols": ["NEW", "DONE"]}, "DONE"),
    "digest": ({"type": "fixed", "name": "Digest", "size": 2}, b"\0\xff"),
    "price": ({"type": "bytes", "logicalType": "decimal", "precision": 25, "scale": 2}, Decimal("-1.50")),
    "day": ({"type": "int", "logicalType": "date"}, date(1969, 12, 31)),
    "at": ({"type": "long", "logicalType": "timestamp-micros"}, datetime(2024, 1, 1, 0, 0, 0, 1, UTC)),
    "local": (
        {"type": "long", "logicalType": "local-timestamp-millis"},
        datetime.fromisoformat("2024-01-01"),
    ),
    "lines": ({"type": "array", "items": ["null", LINE]}, [{"qty": 1}, None]),
    "labels": ({"type": "map", "values": "double"}, {"a": 1.5}),
    "opens": ({"type": "int", "logicalType": "time-millis"}, time(8, 30)),
    "token": ({"type": "string", "logicalType": "uuid"}, uuid.UUID(int=1)),
}
SCHEMA = {
    "type": "record",
    "name": "Order",
    "fields": [{"name": name, "type": field_type} for name, (field_type, _) in FIELDS.items()],
}
ROW = {name: value for name, (_, value) in FIELDS.items()}
PARQUET_ROW = ROW | {"labels": [("a", 1.5)], "opens": "08:30:00", "token": str(ROW["token"])}


def write_container(rows, codec="null"):
    file = io.BytesIO()
    fastavro.writer(file, SCHEMA, rows, codec=codec, sync_interval=1000)
    return file.getvalue()


def read_accepted_rows(url, body):
    response = requests.post(f"{url}/validate?output=accepted", data=body, timeout=60)
    assert response.status_code == 200, response.text
    return pq.read_table(pa.BufferReader(response.content)).to_pylist()


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_a_file_passes_its_own_imported_schema(serve, codec):
    url = f"{serve().url}/v1/schemas/orders"
    requests.put(f"{url}?from=avro", json=SCHEMA, timeout=30).raise_for_status()
    assert read_accepted_rows(url, write_container([ROW] * 100, codec)) == [PARQUET_ROW] * 100


def test_kept_extra_columns_keep_their_types(serve):
    url = f"{serve().url}/v1/schemas/orders"
    schema = {"columns": [{"name": "id", "type": "int64"}], "extra_columns": "keep"}
    requests.put(url, json=schema, timeout=30).raise_for_status()
    assert read_accepted_rows(url, write_container([ROW] * 20)) == [PARQUET_ROW] * 20


def test_an_exported_schema_writes_the_same_rows(serve):
    url = f"{serve().url}/v1/schemas/orders"
    requests.put(f"{url}?from=avro", json=SCHEMA, timeout=30).raise_for_status()
    exported, file = json.loads(requests.get(f"{url}?as=avro", timeout=30).text), io.BytesIO()
    fastavro.writer(file, exported, [ROW], validator=True)
    assert list(fastavro.reader(io.BytesIO(file.getvalue()))) == [ROW]
