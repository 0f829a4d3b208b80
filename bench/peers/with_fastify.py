"""A workload's checks as a JSON Schema, served by fastify and ajv."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from columns import Column
from processes import run_curl, start_server_process
from workloads import Workload

SOURCE_DIRECTORY = Path(__file__).parent
INSTALL_DIRECTORY = SOURCE_DIRECTORY.parent.parent / "target/bench-node"
VERSIONS: dict[str, str] = json.loads((SOURCE_DIRECTORY / "package.json").read_text())["dependencies"]


def install_dependencies() -> None:
    INSTALL_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name in ("package.json", "fastify.js", "ndjson.js"):
        shutil.copy(SOURCE_DIRECTORY / name, INSTALL_DIRECTORY)
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    subprocess.run(["npm", "install", *options], cwd=INSTALL_DIRECTORY, stdout=sys.stderr, check=True)


def get_worker_counts() -> list[int]:
    """wrk shares the cores, so on a small machine one process may be faster than one per core."""
    return sorted({1, os.cpu_count() or 1})


@contextmanager
def start_server(columns: list[Column], worker_count: int, cores: str | None = None) -> Iterator[str]:
    schema = {
        "type": "object",
        "required": [column.name for column in columns if column.required],
        "properties": {column.name: build_json_schema(column) for column in columns},
    }
    with start_server_process(
        ["node", INSTALL_DIRECTORY / "fastify.js", json.dumps(schema), str(worker_count)], cores
    ) as (url, _):
        yield f"{url}/"


def verify_report(url: str, workload: Workload) -> None:
    response = json.loads(run_curl("--json", f"@{workload.path}", url))
    if (response["rows"], [entry["row"] for entry in response["rejected"]]) != (
        workload.row_count,
        workload.rejected_rows,
    ):
        sys.exit(f"fastify rejects the wrong rows in {workload.path.name}")


def build_json_schema(column: Column) -> dict[str, object]:
    scale = column.scale or 0
    by_type: dict[str, dict[str, object]] = {
        "string": {"type": "string"},
        "int32": {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1},
        "int64": {"type": "integer"},
        "float64": {"type": "number"},
        "decimal": {
            "type": "number",
            "multipleOf": 10**-scale,
            "exclusiveMaximum": 10 ** ((column.precision or 0) - scale),
        },
        "boolean": {"type": "boolean"},
        "date": {"type": "string", "format": "date"},
        "timestamp": {"type": "string", "format": "date-time"},
    }
    type_keywords = by_type[column.type]
    constraint_keywords = {
        "type": None if column.required else [type_keywords["type"], "null"],
        "minimum": column.min,
        "maximum": column.max,
        "maxLength": column.max_length,
        "pattern": column.pattern and column.anchored_pattern,
        "enum": column.enum,
    }
    return type_keywords | {
        keyword: value for keyword, value in constraint_keywords.items() if value is not None
    }
