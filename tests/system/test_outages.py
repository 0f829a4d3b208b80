"""A replica whose PostgreSQL goes down, hangs or rejects the connection."""

import subprocess
import time
from contextlib import closing

import pytest
import requests
from polling import wait_until
from services import TcpProxy, create_database, get_postgres_url

SCHEMA = "columns: [{name: code, type: string, references: codes}]"
PASSWORD = "hunter2hunter2"


@pytest.fixture
def proxy():
    with closing(TcpProxy()) as proxy:
        yield proxy


def get_proxy_url(proxy, name):
    return f"postgres://postgres:{PASSWORD}@127.0.0.1:{proxy.port}/{name}"


def put_resource(server, path, body):
    # Well below the timeout of one database operation, so only a detected outage responds in time.
    return requests.put(f"{server.url}/v1/{path}", data=body, timeout=20)


def count_accepted(server, query=""):
    response = requests.post(f"{server.url}/v1/schemas/s/validate{query}", data="code\nA\nB\n", timeout=20)
    assert response.status_code == 200, response.text
    return response.json()["summary"]["accepted"]


def get_readiness(server):
    response = requests.get(f"{server.url}/readyz")
    assert response.status_code == 200
    return response.json()["status"]


@pytest.fixture
def replicas(serve, proxy):
    """One behind the proxy with the schema in its cache, and one that always reaches the database."""
    name = create_database()
    direct = serve("--database", get_postgres_url(name))
    proxied = serve("--database", get_proxy_url(proxy, name), "--log", "trace")
    assert (
        put_resource(proxied, "lists/codes", "A").status_code
        == put_resource(proxied, "schemas/s", SCHEMA).status_code
        == 201
    )
    assert count_accepted(proxied, "?record=false") == 1
    return proxied, direct


@pytest.mark.parametrize("state", ["down", "hanging"])
def test_cached_schemas_validate_through_an_outage(replicas, proxy, state):
    proxied, direct = replicas
    proxy.simulate_failure(state)
    assert count_accepted(proxied) == 1
    response = put_resource(proxied, "lists/other", "X")
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
    assert "Retry-After" in response.headers
    wait_until(lambda: get_readiness(proxied) == "degraded")
    assert requests.get(f"{proxied.url}/readyz?database=true").status_code == 503
    assert requests.post(f"{proxied.url}/v1/schemas/unseen/validate", data="a\n1\n").status_code == 503
    assert put_resource(direct, "lists/codes", "A\nB").status_code == 201
    assert count_accepted(proxied) == count_accepted(proxied, "?version=1") == 1

    proxy.state = "up"
    wait_until(lambda: get_readiness(proxied) == "ok")
    wait_until(lambda: put_resource(proxied, "lists/other", "X").status_code == 201)
    assert count_accepted(proxied) == 2
    assert PASSWORD not in proxied.log.read_text()


def test_a_write_does_not_wait_long_for_a_held_lock(replicas):
    proxied, direct = replicas
    url = direct.process.args[-1]
    with subprocess.Popen(
        ["psql", "-XqAt", url], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as lock_holder:
        lock_holder.stdin.write(b"BEGIN; SELECT latest FROM revision FOR UPDATE;\n")
        lock_holder.stdin.flush()
        assert lock_holder.stdout.readline()
        assert put_resource(direct, "lists/other", "X").status_code == 503
        assert requests.get(f"{direct.url}/v1/schemas/s").status_code == 200
    assert put_resource(proxied, "lists/other", "X").json()["version"] == 1


def test_a_request_sends_no_query(replicas, proxy):
    proxied, _ = replicas
    bytes_before, start_time = proxy.bytes_sent, time.monotonic()
    for _ in range(300):
        # Recorded runs would be written once a second.
        count_accepted(proxied, "?record=false")
    # Five polls a second, of about 120 bytes each.
    assert proxy.bytes_sent - bytes_before < 1000 * (time.monotonic() - start_time + 1)


def test_a_server_stops_while_its_database_hangs(replicas, proxy):
    proxied, _ = replicas
    proxy.simulate_failure("hanging")
    proxied.process.terminate()
    assert proxied.process.wait(20) == 0


def test_a_failed_start_names_the_cause_and_not_the_password(rowgate, proxy):
    def capture_output_text(url, *flags):
        environment = {"ROWGATE_DATABASE": url, "ROWGATE_LISTEN": "127.0.0.1:0", "ROWGATE_LOG": "trace"}
        process = subprocess.run(
            [rowgate, "serve", *flags], env=environment, check=False, capture_output=True, timeout=60
        )
        assert PASSWORD.encode() not in process.stdout + process.stderr
        return (process.stdout + process.stderr).decode()

    assert '"absent" does not exist' in capture_output_text(get_proxy_url(proxy, "absent"))
    assert "--database" in capture_output_text(get_proxy_url(proxy, "absent"), "--help")
    latin1_database = create_database("--template=template0", "--locale=C", "--encoding=LATIN1")
    assert "UTF8" in capture_output_text(get_proxy_url(proxy, latin1_database))
    proxy.simulate_failure("down")
    assert "cannot open the database" in capture_output_text(get_proxy_url(proxy, "absent"))
