"""Tests of the installed `rowgate` package. The server is `ROWGATE_BINARY`, or the last debug build."""

import os
import re
import subprocess
import time

import pytest
import requests
from samples import ROOT, TOKEN


class Server:
    def __init__(self, url):
        self.url = url

    def store_document(self, path, document):
        body = {"data": document} if isinstance(document, str) else {"json": document}
        response = requests.put(f"{self.url}/v1/{path}", headers={"Authorization": f"Bearer {TOKEN}"}, **body)
        assert response.ok, response.text


@pytest.fixture
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("server")
    binary = os.path.abspath(os.environ.get("ROWGATE_BINARY", ROOT / "target/debug/rowgate"))
    environment = {"ROWGATE_LISTEN": "127.0.0.1:0", "ROWGATE_ADMIN_TOKEN": TOKEN}
    log_path = directory / "server.log"
    with log_path.open("wb") as log:
        process = subprocess.Popen([binary, "serve"], cwd=directory, env=environment, stderr=log)
    try:
        while not (match := re.search(r"listening on (http://[\d.]+:\d+)", log_path.read_text())):
            assert process.poll() is None, log_path.read_text()
            time.sleep(0.01)
        yield Server(match[1])
    finally:
        process.kill()
        process.wait()
