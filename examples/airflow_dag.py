"""An Airflow DAG that validates each day's orders on a Rowgate server, and loads the accepted rows.

It reads DIRECTORY/DATE/orders.csv. The Airflow variables `rowgate_url` and `orders_directory` configure it,
and the token comes from ROWGATE_TOKEN.
"""

import csv
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import rowgate
from airflow.sdk import Variable, dag, task  # type: ignore[import-not-found]


def validate_orders(ds: str) -> str:
    """Returns the path of the accepted rows. Airflow passes the logical date as `ds`."""
    directory = Path(Variable.get("orders_directory"), ds)
    with rowgate.Client(Variable.get("rowgate_url")) as client:
        # A retry of the task replaces the run that has the same ID.
        result = client.validate(
            "orders", directory / "orders.csv", run=ds, run_date=ds, output_directory=directory / "validated"
        )
    # A failed gate fails the task before anything is loaded. Set `max_rejected` in the schema to allow rejected rows.
    result.raise_for_status()
    return str(result.files["accepted"])


def load_orders(accepted_path: str) -> None:
    database_path = Path(Variable.get("orders_directory"), "orders.db")
    with (
        closing(sqlite3.connect(database_path)) as database,
        database,
        open(accepted_path, encoding="utf-8", newline="") as file,
    ):
        database.execute(
            "CREATE TABLE IF NOT EXISTS orders (order_id INTEGER PRIMARY KEY, sku, price, ordered)"
        )
        database.executemany(
            "REPLACE INTO orders VALUES (:order_id, :sku, :price, :ordered)", csv.DictReader(file)
        )


def define_tasks() -> None:
    task(load_orders)(task(validate_orders)())


dag("orders", schedule="@daily", start_date=datetime(2027, 1, 1, tzinfo=UTC))(define_tasks)()
