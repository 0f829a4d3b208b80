"""Timeouts, disconnects, the connection limit, a full disk and graceful shutdown."""

import gzip
import json
import select
import signal
import socket
import subprocess
import time

import pytest
import requests
from polling import TIMEOUT_SECONDS, wait_until
from raw_http import (
    VALIDATE_PATH,
    begin_request,
    get_gauge,
    open_connection,
    read_response,
    store_parts_schema,
    wait_until_idle,
)

HEADER = b"id,part\n"
LONG_ROW = b"1," + b"p" * 997 + b"\n"
MEDIUM_BODY = HEADER + LONG_ROW * 300
LARGE_BODY = HEADER + LONG_ROW * 30_000
HEALTH_REQUEST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def send_slowly(stream):
    """Sends a byte at a time until the server responds or closes."""
    wait_until(lambda: select.select([stream], [], [], 0.1)[0] or not stream.send(b"x"))


def is_closed(stream):
    try:
        return stream.recv(1) == b""
    except ConnectionResetError:
        return True


def test_the_header_timeout_and_the_idle_timeout_are_independent(serve):
    server = serve("--header-timeout", "1")
    keep_alive, silent, slow = open_connection(server), open_connection(server), open_connection(server)
    for stream in (keep_alive, slow):
        stream.sendall(HEALTH_REQUEST)
        assert read_response(stream)[0].status == 200
    slow.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    send_slowly(slow)
    assert is_closed(slow) and is_closed(silent)
    time.sleep(0.5)
    keep_alive.sendall(HEALTH_REQUEST)
    assert read_response(keep_alive)[0].status == 200

    idle = open_connection(serve("--idle-timeout", "1", "--header-timeout", "1000"))
    idle.sendall(HEALTH_REQUEST)
    assert read_response(idle)[0].status == 200 and is_closed(idle)


def test_a_stalled_or_slow_upload_gets_408(serve):
    server = store_parts_schema(serve("--body-timeout", "1"))
    stalled, slow = begin_request(server, 10**7, MEDIUM_BODY), begin_request(server, 10**7, MEDIUM_BODY)
    send_slowly(slow)
    for stream in (slow, stalled):
        response, problem = read_response(stream)
        assert response.status == 408 and "--body-timeout" in problem["detail"]
    wait_until_idle(server)


def test_a_client_that_never_reads_is_disconnected(serve):
    server = store_parts_schema(
        serve("--body-timeout", "2", "--header-timeout", "1000", "--idle-timeout", "1000")
    )
    stream = begin_request(server, len(LARGE_BODY), LARGE_BODY, f"{VALIDATE_PATH}?output=accepted")
    assert stream.recv(12) == b"HTTP/1.1 200"
    wait_until_idle(server)
    assert len(stream.makefile("rb").read()) < len(LARGE_BODY)


@pytest.mark.parametrize("flag", ["--max-uploads=1", "--memory-budget=6000000"])
def test_a_server_at_capacity_sends_retry_after_and_serves_small_requests(serve, flag):
    server = store_parts_schema(serve(flag))
    open_stream = begin_request(server, 10**7, HEADER + b"1," + b"p" * 2_950_000)
    wait_until(lambda: get_gauge(server, "memory_used_bytes") > 4_900_000)
    response = requests.post(server.url + VALIDATE_PATH, MEDIUM_BODY)
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    assert flag.split("=")[0] in response.json()["detail"]
    assert requests.post(server.url + VALIDATE_PATH, HEADER + b"x,cog\n").json()["summary"]["rejected"] == 1
    open_stream.close()
    wait_until_idle(server)
    assert requests.post(server.url + VALIDATE_PATH, MEDIUM_BODY).status_code == 200


def test_a_connection_is_reusable_after_large_uploads(serve):
    stream = begin_request(
        store_parts_schema(serve()), len(LARGE_BODY), LARGE_BODY, f"{VALIDATE_PATH}?results=none"
    )
    assert read_response(stream)[1]["summary"]["accepted"] == 30_000
    stream.sendall(
        f"POST {VALIDATE_PATH} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
    )
    for chunk in (MEDIUM_BODY, b"x,c", b"og\n"):
        stream.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        time.sleep(0.15)
    stream.sendall(b"0\r\n\r\n" + HEALTH_REQUEST.replace(b"\r\n\r\n", b"\r\nConnection: close\r\n\r\n"))
    responses = stream.makefile("rb").read()
    assert responses.count(b"HTTP/1.1 200 OK") == 2 and b'"accepted":300,"rejected":1' in responses


def test_a_truncated_large_upload_gets_no_report(serve):
    server = store_parts_schema(serve())
    stream = begin_request(server, len(LARGE_BODY) + 1, LARGE_BODY)
    stream.shutdown(socket.SHUT_WR)
    response, problem = read_response(stream)
    assert (response.status, problem["code"]) == (400, "malformed_body")
    wait_until_idle(server)


def test_a_connection_above_the_limit_gets_503(serve):
    server = serve("--max-connections", "1")
    with open_connection(server) as open_stream:
        open_stream.sendall(HEALTH_REQUEST)
        read_response(open_stream)
        response = requests.post(server.url + VALIDATE_PATH, MEDIUM_BODY)
        assert response.status_code == 503 and "--max-connections" in response.json()["detail"]
    wait_until(lambda: requests.get(f"{server.url}/healthz").ok)


def test_work_stops_when_the_client_disconnects(serve):
    server = store_parts_schema(serve())
    # 120 million invalid rows, in a body small enough to arrive completely before the client disconnects.
    body = gzip.compress(HEADER) + gzip.compress(b"x\n" * 10**7) * 12
    with begin_request(server, len(body), body, f"{VALIDATE_PATH}?results=none"):
        wait_until(lambda: get_gauge(server, "uploads") == 1)
    wait_until_idle(server)
    wait_until(lambda: "status=499" in server.log.read_text())


def test_a_half_closed_client_gets_its_response(serve):
    server = store_parts_schema(serve())
    body = gzip.compress(HEADER + b"x,cog\n" * 600_000)
    stream = begin_request(server, len(body), body, f"{VALIDATE_PATH}?results=none")
    stream.shutdown(socket.SHUT_WR)
    assert read_response(stream)[1]["summary"]["rejected"] == 600_000


@pytest.mark.parametrize(("output", "max_blocks"), [("accepted", 2_000), ("split", 22_500)])
def test_a_full_disk_fails_only_the_request_that_needs_it(serve, output, max_blocks):
    # No file may grow beyond `max_blocks` blocks of 512 bytes. With `split`, only the zip does, which adds the report.
    server = store_parts_schema(
        serve(wrapper=("sh", "-c", f'trap "" XFSZ; ulimit -f {max_blocks}; exec "$@"', "sh"))
    )
    body = LARGE_BODY if output == "accepted" else HEADER + b"1,a\n" * 400_000
    response = requests.post(f"{server.url}{VALIDATE_PATH}?output={output}", body)
    assert response.status_code == 503 and "temporary file" in response.json()["detail"]
    assert requests.post(f"{server.url}{VALIDATE_PATH}?output=rejected", body).ok
    wait_until_idle(server)
    assert "ZipWriter" not in server.log.read_text()


def test_the_spool_budget_bounds_temporary_files(serve):
    server = store_parts_schema(serve("--spool-budget", "10000000"))
    response = requests.post(f"{server.url}{VALIDATE_PATH}?output=accepted", LARGE_BODY)
    assert response.status_code == 413 and "--spool-budget" in response.json()["detail"]
    wait_until_idle(server)


def test_sigterm_finishes_requests_in_flight_and_the_log(serve):
    server = store_parts_schema(serve())
    idle, stream = open_connection(server), begin_request(server, len(MEDIUM_BODY) + 6, MEDIUM_BODY)
    wait_until(lambda: get_gauge(server, "uploads") == 1)
    server.process.send_signal(signal.SIGTERM)
    assert is_closed(idle)
    stream.sendall(b"2,cog\n")
    response, report = read_response(stream)
    assert report["summary"]["accepted"] == 301
    assert server.process.wait(TIMEOUT_SECONDS) == 0
    assert response.headers["X-Request-Id"] in server.log.read_text()


def test_json_logs_carry_ids_and_no_secrets(serve, rowgate):
    secrets = {"ROWGATE_ADMIN_TOKEN": "old-hunter2, new-hunter2", "ROWGATE_TOKEN": "read-hunter2"}
    server = serve("--log-format", "json", "--log", "trace", env=secrets)
    traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
    headers = {"Authorization": "Bearer new-hunter2", "X-Request-Id": "mine-1", "traceparent": traceparent}
    schema = "columns: [{name: id, type: int8, required: true}]"
    requests.put(f"{server.url}/v1/schemas/parts", schema, headers=headers).raise_for_status()
    headers = {"Authorization": "Bearer read-hunter2", "X-Request-Id": "a b", "traceparent": "hunter2"}
    for query, body in [("", "id\nhunter2\n"), ("", "hunter2\n1\n"), ("?hunter2=1", "id\n1\n")]:
        requests.post(server.url + VALIDATE_PATH + query, body, headers=headers)
    server.process.terminate()
    server.process.wait(TIMEOUT_SECONDS)

    log = server.log.read_text()
    lines = [line for line in map(json.loads, log.splitlines()) if line.get("message") == "answered"]
    assert [line.get("code") for line in lines] == [None, None, "header_mismatch", "invalid_parameter"]
    assert (lines[0]["request_id"], lines[0]["traceparent"], lines[0]["trace_id"]) == (
        "mine-1",
        traceparent,
        traceparent[3:35],
    )
    assert len({line["request_id"] for line in lines} - {"a b"}) == 4
    secrets["ROWGATE_DATABASE"] = "postgres://user:hunter2@localhost/rowgate"
    assert "hunter2" not in log + subprocess.check_output(
        [rowgate, "serve", "--help"], env=secrets, text=True
    )
