"""Schemas and rows that several test modules share."""

from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[2]
TOKEN = "0123456789abcdef0123456789abcdef"
ORDERS_CSV = ROOT / "examples/orders.csv"
ORDERS_YAML = ROOT / "examples/orders.yaml"

SCHEMA = {
    "columns": [
        {"name": "id", "type": "int64", "min": 1},
        {"name": "sku", "type": "string", "required": True, "max_length": 3},
        {"name": "price", "type": "decimal", "scale": 2, "min": 0},
        {"name": "day", "type": "date"},
    ],
    "primary_key": ["id"],
}
TABLE = pa.table(
    {
        "id": pa.array([1, 2, 1, 0, 5], pa.int16()),
        "sku": ["a", "long", "c", None, "e"],
        "price": pa.array([Decimal("1.50")] * 5, pa.decimal128(9, 2)),
        "day": [date(2027, 1, 8)] * 5,
        "extra": [[1], [], None, [2, 3], [4]],
    }
)
ACCEPTED_INDEXES, REJECTED_INDEXES = [0, 4], [1, 2, 3]
ERROR_CODES = ["too_long", "duplicate", "out_of_range;required"]

DATASET = {
    "tables": [
        {
            "name": "orders",
            "schema": {
                "columns": [{"name": "customer_id", "type": "int32"}, {"name": "amount", "type": "int32"}]
            },
            "foreign_keys": [{"columns": ["customer_id"], "references": {"table": "customers"}}],
        },
        {
            "name": "customers",
            "schema": {
                "columns": [{"name": "id", "type": "int64"}, {"name": "age", "type": "int32", "min": 0}],
                "primary_key": ["id"],
            },
        },
    ],
    "checks": [{"name": "total", "check": "SUM(orders.amount) = :total"}],
}
CUSTOMERS = {"id": [1, 2], "age": [30, -1]}
ORDERS = {"customer_id": [1, 2, 3], "amount": [10, 20, 30]}
