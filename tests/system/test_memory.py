"""Worst-case loads in 512 MB.

The server gets the budget that it derives in such a container, and its peak resident memory must stay below that
limit. `ROWGATE_TEST_SCALE=25` makes the loads full-sized, for a release binary.
"""

import gzip
import io
import itertools
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import openpyxl
import pytest
import requests
from raw_http import VALIDATE_PATH, begin_request, store_parts_schema, wait_until_idle
from resource_limits import MEMORY_LIMIT_BYTES, get_peak_rss_bytes

SCALE = int(os.environ.get("ROWGATE_TEST_SCALE", "1"))
MB = 1_000_000
HEADER = b"id,part\n"
MAX_BODY_BYTES = min(20 * MB * SCALE**2, 4_000 * MB)
MAX_ROW_BYTES = min(9 * MB * SCALE, 64 << 20)


@pytest.fixture
def server(serve):
    limits = [
        f"--memory-budget={MEMORY_LIMIT_BYTES // 2}",
        f"--max-body-bytes={MAX_BODY_BYTES}",
        f"--max-row-bytes={MAX_ROW_BYTES}",
        # A debug binary needs more than the default for these loads.
        "--max-cpu-seconds=120",
    ]
    server = store_parts_schema(serve(*limits))
    yield server
    wait_until_idle(server)
    assert post_rows(server, HEADER + b"1,cog\n").json()["summary"]["accepted"] == 1
    peak_bytes = get_peak_rss_bytes(server)
    print(f"peak: {peak_bytes // MB} MB")
    assert peak_bytes < MEMORY_LIMIT_BYTES


def post_rows(server, body, query="results=none", path=VALIDATE_PATH):
    return requests.post(f"{server.url}{path}?{query}", body)


def run_concurrently(count, task):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: task(), range(count)))


def assert_limit_error(response, *flags):
    assert response.status_code == 413 or (response.status_code == 503 and response.headers["Retry-After"])
    assert any(flag in response.json()["detail"] for flag in flags), response.text


def test_64_large_uploads_all_succeed(server):
    thousand_rows = (b"1," + b"p" * 197 + b"\n") * 990 + b"x,cog\n" * 10
    body = HEADER + thousand_rows * 10 * SCALE
    for response in run_concurrently(64, lambda: post_rows(server, body, "results=rejected")):
        assert response.status_code == 200, response.text
        assert (response.headers["Rowgate-Rows"], len(response.json()["results"])) == (
            str(10_000 * SCALE),
            100 * SCALE,
        )


def test_64_uploads_in_which_every_cell_is_invalid(server):
    columns = [{"name": f"{'c' * 200}{number}", "type": "int8", "required": True} for number in range(100)]
    requests.put(f"{server.url}/v1/schemas/wide", json={"columns": columns}).raise_for_status()
    row_count = 50 + 40 * SCALE
    body = gzip.compress(b"{}\n" * row_count)

    def send_upload():
        with requests.post(
            f"{server.url}/v1/schemas/wide/validate?format=ndjson", body, stream=True
        ) as response:
            if response.ok:
                assert response.headers["Rowgate-Rejected"] == str(row_count)
            else:
                assert_limit_error(response, "--memory-budget")
            return response.ok

    assert any(run_concurrently(64, send_upload))


def test_empty_rows_of_a_wide_schema_as_parquet(server):
    columns = [{"name": f"c{number}", "type": "int8"} for number in range(10_000)]
    requests.put(f"{server.url}/v1/schemas/wide", json={"columns": columns}).raise_for_status()
    row_count, query = 600 * SCALE, "format=ndjson&output=accepted&as=parquet"
    response = post_rows(server, b"{}\n" * row_count, query, "/v1/schemas/wide/validate")
    assert response.headers["Rowgate-Accepted"] == str(row_count) and response.content.endswith(b"PAR1")


def test_uploads_with_more_keys_than_fit(server):
    schema = "columns: [{name: id, type: string, unique: true}]"
    requests.put(f"{server.url}/v1/schemas/keyed", schema).raise_for_status()
    row_count = min(5_000 * SCALE, 40_000)
    body = b"id\n" + b"".join(b"%02000d\n" % (key * 7919 % row_count) for key in range(row_count))
    for response in run_concurrently(8, lambda: post_rows(server, body, path="/v1/schemas/keyed/validate")):
        if response.ok:
            assert response.json()["summary"]["accepted"] == row_count
        else:
            assert_limit_error(response, "--memory-budget")


def test_stalled_clients_leave_memory_for_small_requests(server):
    streams = []
    for size in [1_000] * 200 + [120_000] * 400 + [8 * MB] * 64:
        # The server may have rejected the request and closed the connection.
        with suppress(ConnectionError):
            streams.append(begin_request(server, 100 * MB, HEADER + b"1," + b"p" * size))
    assert post_rows(server, HEADER + b"x,cog\n").json()["summary"]["rejected"] == 1
    for stream in streams:
        stream.close()


def test_clients_that_never_read(server):
    body = gzip.compress(HEADER + (b"1," + b"p" * 997 + b"\n") * 3_900)
    streams = [
        begin_request(server, len(body), body, f"{VALIDATE_PATH}?output=accepted")
        for _ in range(64 + 10 * SCALE)
    ]
    assert {stream.recv(12) for stream in streams} <= {b"HTTP/1.1 200", b"HTTP/1.1 503"}
    assert post_rows(server, HEADER + b"1,cog\n").ok
    for stream in streams:
        stream.close()


def test_decompression_bombs(server):
    for unit in (b"p", b"1," + b"p" * 9_997 + b"\n"):
        body = gzip.compress(HEADER) + gzip.compress(unit * (10 * MB // len(unit))) * (
            MAX_BODY_BYTES // (10 * MB) + 1
        )
        for response in run_concurrently(3, lambda body=body: post_rows(server, body)):
            assert_limit_error(response, "--max-row-bytes", "--max-body-bytes", "--memory-budget")


@pytest.mark.parametrize("fragment", [b"<si><t>p</t></si>", b"p"], ids=["many strings", "one long string"])
def test_a_decompression_bomb_in_shared_strings(server, fragment):
    workbook, original, body = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    workbook.active.append(["id", "part"])
    workbook.save(original)
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(body, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in set(source.namelist()) - {"xl/sharedStrings.xml"}:
            archive.writestr(name, source.read(name))
        with archive.open("xl/sharedStrings.xml", "w") as part:
            part.write(
                b"<sst><si><t>id</t></si><si><t>part</t></si>" + (b"<si><t>" if fragment == b"p" else b"")
            )
            for _ in range(25 if SCALE == 1 else 1_000):
                part.write(fragment * (MB // len(fragment)))
            part.write(b"</t></si></sst>" if fragment == b"p" else b"</sst>")
    assert_limit_error(
        post_rows(server, body.getvalue()), "--memory-budget", "--max-body-bytes", "--max-row-bytes"
    )


@pytest.mark.parametrize("opening_token", [b"[", b'{"a":'])
def test_deep_nesting(server, opening_token):
    nested = b'{"id":1,"part":' + opening_token * (MAX_ROW_BYTES // 8)
    summary = post_rows(server, nested + b'\n{"id":2}\n', "format=ndjson").json()["summary"]
    assert (summary["rejected"], summary["accepted"]) == (1, 1)
    assert post_rows(server, b"[" + nested, "format=json").json()["code"] in (
        "malformed_body",
        "limit_exceeded",
    )
    assert (
        requests.put(f"{server.url}/v1/schemas/deep", opening_token * MB).json()["code"] == "invalid_schema"
    )


@pytest.mark.parametrize("prefix", [HEADER + b"1,", HEADER + b'1,"', b'[{"part":"', b'{"id":1}\n{"part":"'])
def test_an_unterminated_line(server, prefix):
    def send_upload():
        return post_rows(server, itertools.chain([prefix], itertools.repeat(b"p" * MB, 100)))

    for response in run_concurrently(3 if SCALE == 1 else 16, send_upload):
        assert_limit_error(response, "--max-row-bytes", "--memory-budget")


def test_an_unterminated_header(server):
    assert post_rows(server, itertools.repeat(b"p" * MB, 100)).json()["code"] == "header_mismatch"


def test_the_longest_row_fits_an_idle_server(server):
    length = MAX_ROW_BYTES * 9 // 10
    response = post_rows(server, HEADER + b"1," + b"p" * length + b"\n2,cog\n", "output=accepted")
    assert response.headers["Rowgate-Accepted"] == "2" and len(response.content) > length


@pytest.mark.parametrize("line", [b'1,"cog\n', b'a","b\n'])
def test_a_stray_quote_on_every_line(server, line):
    row_count = 50_000 * SCALE
    for response in run_concurrently(2, lambda: post_rows(server, HEADER + line * row_count)):
        assert response.json()["summary"]["rejected"] == row_count


@pytest.mark.parametrize("item_count", [200_000, 500_000, 1_500_000, 4_000_000])
def test_schemas_that_are_far_larger_once_parsed(server, item_count):
    document = b'{"columns":[{"name":"id","type":"int8","enum":[' + b"1," * item_count + b"1]}]}"
    files = {"schema": document, "data": b"id\n1\n"}
    for response in run_concurrently(4, lambda: requests.post(f"{server.url}/v1/validate", files=files)):
        if response.status_code not in (200, 422):
            assert_limit_error(response, "--memory-budget")
