"""Runs the example DAG with `airflow dags test`. `ROWGATE_TEST_AIRFLOW` is a virtual environment with Airflow."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import rowgate
from samples import ORDERS_CSV, ORDERS_YAML, ROOT, TOKEN


def test_the_dag_loads_only_a_batch_that_passes(server, tmp_path):
    server.store_document("schemas/orders", ORDERS_YAML.read_text() + "gates: {max_rejected: 2}")
    for name in ("dags", "2027-01-02", "2027-01-03"):
        (tmp_path / name).mkdir()
    shutil.copy(ROOT / "examples/airflow_dag.py", tmp_path / "dags")
    shutil.copy(ORDERS_CSV, tmp_path / "2027-01-02")
    (tmp_path / "2027-01-03/orders.csv").write_text("order_id,sku\n7,a\n" + "x,a\n" * 3)
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_VAR_ROWGATE_URL": server.url,
        "AIRFLOW_VAR_ORDERS_DIRECTORY": str(tmp_path),
        "ROWGATE_TOKEN": TOKEN,
    }

    def run_airflow(*arguments):
        program = Path(os.environ.get("ROWGATE_TEST_AIRFLOW", ROOT / "target/airflow"), "bin/airflow")
        return subprocess.run(
            [program, *arguments],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    for arguments in (["db", "migrate"], ["dags", "test", "orders", "2027-01-02"]):
        process = run_airflow(*arguments)
        assert process.returncode == 0, process.stdout
    process = run_airflow("dags", "test", "orders", "2027-01-03")
    assert process.returncode != 0 and "failed max_rejected, with 3 of 4 rows rejected" in process.stdout
    with closing(sqlite3.connect(tmp_path / "orders.db")) as database:
        assert database.execute("SELECT * FROM orders").fetchall() == [(1001, "AB-12", "19.90", "2023-02-27")]
    runs = rowgate.Client(server.url, token=TOKEN).list_runs("orders")
    assert [(run["id"], run["passed"]) for run in runs] == [("2027-01-03", False), ("2027-01-02", True)]
