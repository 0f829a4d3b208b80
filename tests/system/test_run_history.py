"""Run history across a database outage, a shutdown and its retention."""

import json
import sqlite3
from contextlib import closing

import pytest
import requests
from polling import wait_until
from services import TcpProxy, create_database

SCHEMA = "columns: [{name: id, type: int32}]\ndrift: {severity: error}"


def start_server(serve, database):
    server = serve("--database", database, "--log-format", "json")
    assert requests.put(f"{server.url}/v1/schemas/s", data=SCHEMA).ok
    return server


def validate(server, query):
    return requests.post(f"{server.url}/v1/schemas/s/validate?{query}", data="id\n1\nx\n", timeout=30)


def list_runs(server):
    return requests.get(f"{server.url}/v1/schemas/s/runs").json()["runs"]


@pytest.mark.parametrize("state", ["down", "hanging"])
def test_validation_continues_without_the_database(serve, state):
    with closing(TcpProxy()) as proxy:
        server = start_server(serve, f"postgres://postgres@127.0.0.1:{proxy.port}/{create_database()}")
        assert validate(server, "run=before").headers["Rowgate-Recorded"] == "true"
        proxy.simulate_failure(state)
        for query, run_id in [("run=during", "during"), ("", None)]:
            response = validate(server, query)
            report = response.json()
            assert (response.status_code, response.headers["Rowgate-Recorded"]) == (200, "false")
            assert (report["run"], report["summary"]["accepted"]) == ({"id": run_id, "recorded": False}, 1)
            assert (
                "drift" not in report["summary"] and "drift was not checked" in report["input"]["notices"][0]
            )
            wait_until(lambda: requests.get(f"{server.url}/readyz").json()["status"] == "degraded")
        assert "rowgate_runs_not_recorded_total 2" in requests.get(f"{server.url}/metrics").text
        proxy.simulate_failure("up")
        wait_until(lambda: validate(server, "run=after").json()["run"]["recorded"])
        assert [run["id"] for run in list_runs(server)] == ["after", "before"]


def test_a_shutdown_writes_the_queue_and_the_log_has_the_counts(serve, tmp_path):
    database = f"sqlite://{tmp_path}/runs.db"
    server = start_server(serve, database)
    validate(server, "")
    server.process.terminate()
    assert server.process.wait() == 0
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    (line,) = (line for line in lines if "rows" in line)
    assert [line[key] for key in ("rows", "accepted", "rejected", "passed")] == [2, 1, 1, False]
    assert [run["rows"] for run in list_runs(start_server(serve, database))] == [2]


def test_expired_runs_are_deleted_with_their_statistics(serve, tmp_path):
    path = tmp_path / "runs.db"
    server = start_server(serve, f"sqlite://{path}")
    validate(server, "run=expired")
    validate(server, "run=backfill&run_date=2001-01-01")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(
            "UPDATE runs SET recorded_at = recorded_at - 401 * 86400000000 WHERE id = 'expired'"
        )
        replica = start_server(serve, f"sqlite://{path}")
        wait_until(lambda: [run["id"] for run in list_runs(replica)] == ["backfill"])
        assert connection.execute("SELECT id FROM run_tables").fetchall() == [("backfill",)]
