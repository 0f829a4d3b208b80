"""Benchmarks the Python package against Polars expressions, dataframely and pandera, and prints Markdown.

    pip install . -r bench/python/requirements.txt && python bench/python/frames.py

Every contender splits the same Polars DataFrame into its accepted and its rejected rows.
"""

import argparse
import random
import statistics
import sys
import time
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import dataframely as dy
import pandera.polars as pandera
import polars as pl
from pandera.errors import SchemaErrors

import rowgate

# It is appended, so that its `rowgate.py` does not hide the package.
sys.path.append(str(Path(__file__).parents[1]))

from markdown import format_duration, format_ratio, print_table
from timing import create_timed_job, measure_interleaved
from workloads import order_rows

Split = tuple[pl.DataFrame, pl.DataFrame]

SCHEMA_PATH = Path(__file__).parents[1] / "orders.yaml"
SKU_PATTERN = "^[A-Z]{3}-[0-9]{5}$"
SMALL_ROW_COUNT = 100
# The invalid cells that a typed column can hold.
INVALID_CELLS: list[tuple[str, object]] = [
    ("sku", None),
    ("sku", "abc-12345"),
    ("name", "N" * 41),
    ("country", "XX"),
    ("quantity", 1001),
    ("price", -1.5),
]


def generate_frame(row_count: int) -> tuple[pl.DataFrame, list[int]]:
    """Returns the orders, and the IDs of the 1% that are invalid."""
    rng = random.Random(7)
    rows = [order_rows.generate_valid_row(rng, number) for number in range(1, row_count + 1)]
    invalid_ids = sorted(rng.sample(range(1, row_count + 1), row_count // 100))
    for order_id in invalid_ids:
        rows[order_id - 1].update([rng.choice(INVALID_CELLS)])
    frame = pl.DataFrame({name: [row[name] for row in rows] for name in rows[0]}).with_columns(
        pl.col("customer_id", "quantity").cast(pl.Int32),
        pl.col("price").cast(pl.Decimal(10, 2)),
        pl.col("order_date").str.to_date(),
        pl.col("shipped_at").str.to_datetime("%+", time_zone="UTC"),
    )
    return frame.rechunk(), invalid_ids


def split_with_rowgate(frame: pl.DataFrame) -> Split:
    result = rowgate.validate(frame, SCHEMA_PATH)
    return result.accepted, result.rejected


def split_with_polars(frame: pl.DataFrame, engine: Any) -> Split:
    is_valid = pl.all_horizontal(
        pl.col("order_id") >= 1,
        pl.col("customer_id", "gift", "order_date").is_not_null(),
        pl.col("sku").str.contains(SKU_PATTERN),
        pl.col("name").str.len_chars() <= 40,
        pl.col("country").is_in(order_rows.COUNTRIES),
        pl.col("quantity").is_between(1, 1000),
        pl.col("price") >= 0,
        pl.col("weight").is_finite().fill_null(True),
        (pl.col("note").str.len_chars() <= 200).fill_null(True),
    )
    mask = frame.lazy().select(is_valid.fill_null(False)).collect(engine=engine).to_series()
    return frame.filter(mask), frame.filter(~mask)


class OrderSchema(dy.Schema):
    order_id = dy.Int64(min=1)
    customer_id = dy.Int32()
    sku = dy.String(regex=SKU_PATTERN)
    name = dy.String(max_length=40)
    country = dy.String(check=lambda country: country.is_in(order_rows.COUNTRIES))
    quantity = dy.Int32(min=1, max=1000)
    price = dy.Decimal(10, 2, min=Decimal(0))
    weight = dy.Float64(nullable=True)
    gift = dy.Bool()
    order_date = dy.Date()
    shipped_at = dy.Datetime(nullable=True, time_zone="UTC")
    note = dy.String(nullable=True, max_length=200)


def split_with_dataframely(frame: pl.DataFrame) -> Split:
    accepted, failures = OrderSchema.filter(frame)
    return accepted, failures.invalid()


PANDERA_SCHEMA = pandera.DataFrameSchema(
    {
        "order_id": pandera.Column(pl.Int64, pandera.Check.ge(1)),
        "customer_id": pandera.Column(pl.Int32),
        "sku": pandera.Column(pl.String, pandera.Check.str_matches(SKU_PATTERN)),
        "name": pandera.Column(pl.String, pandera.Check.str_length(max_value=40)),
        "country": pandera.Column(pl.String, pandera.Check.isin(order_rows.COUNTRIES)),
        "quantity": pandera.Column(pl.Int32, pandera.Check.in_range(1, 1000)),
        "price": pandera.Column(pl.Decimal(10, 2), pandera.Check.ge(0)),
        "weight": pandera.Column(pl.Float64, nullable=True),
        "gift": pandera.Column(pl.Boolean),
        "order_date": pandera.Column(pl.Date),
        "shipped_at": pandera.Column(pl.Datetime("us", "UTC"), nullable=True),
        "note": pandera.Column(pl.String, pandera.Check.str_length(max_value=200), nullable=True),
    }
)


def split_with_pandera(frame: pl.DataFrame) -> Split:
    try:
        return PANDERA_SCHEMA.validate(frame, lazy=True), frame.clear()
    except SchemaErrors as errors:
        indexes = pl.DataFrame(errors.failure_cases)["index"].unique().sort()
    mask = pl.repeat(True, len(frame), eager=True).scatter(indexes, False)
    return frame.filter(mask), frame[indexes]


def measure_median(split: Callable[[], object]) -> float:
    run_job, deadline, measurements = create_timed_job(split), time.perf_counter() + 0.3, []
    while time.perf_counter() < deadline:
        measurements.append(run_job())
    return statistics.median(measurements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--rounds", type=int, default=7, metavar="N")
    arguments = parser.parse_args()
    contenders: dict[str, Callable[[pl.DataFrame], Split]] = {
        "Rowgate": split_with_rowgate,
        "Polars expressions, in-memory": partial(split_with_polars, engine="in-memory"),
        "Polars expressions, streaming": partial(split_with_polars, engine="streaming"),
        "dataframely": split_with_dataframely,
        "pandera": split_with_pandera,
    }
    (frame, invalid_ids), (small_frame, _) = generate_frame(arguments.rows), generate_frame(SMALL_ROW_COUNT)
    for name, split in contenders.items():
        accepted, rejected = split(frame)
        if sorted(rejected["order_id"]) != invalid_ids or len(accepted) + len(rejected) != len(frame):
            sys.exit(f"{name} rejects the wrong rows")
    actions = {
        **contenders,
        "Rowgate, without selecting rows": lambda frame: rowgate.validate(frame, SCHEMA_PATH),
    }
    jobs = {name: create_timed_job(partial(action, frame)) for name, action in actions.items()}
    seconds = measure_interleaved(jobs, arguments.rounds)
    rows = [
        [
            name,
            format_duration(seconds[name]),
            format_ratio(seconds[name] / seconds["Rowgate"]),
            format_duration(measure_median(partial(action, small_frame))),
        ]
        for name, action in actions.items()
    ]
    print_table(["", f"{arguments.rows:,} rows", "Against Rowgate", f"{SMALL_ROW_COUNT} rows"], rows)


if __name__ == "__main__":
    main()
