"""The checks of a nested workload in ajv, jsonschema-rs, msgspec and DuckDB, each on all cores.

The time includes reading and parsing the file, but not starting a process or compiling the checks.
"""

import gc
import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID

import jsonschema_rs
import msgspec

from peers import with_duckdb, with_fastify
from processes import run_command
from timing import Job
from workloads.nested import Field, NestedWorkload

CORE_COUNT = os.cpu_count() or 1
# A worker reads this much at a time, so that its input stays in the cache.
RANGE_BYTES = 1 << 20
JSON_TYPES = {
    "struct": "object",
    "map": "object",
    "list": "array",
    "int32": "integer",
    "int64": "integer",
    "float64": "number",
    "boolean": "boolean",
}
JSON_KEYWORDS = {
    "min": "minimum",
    "max": "maximum",
    "max_length": "maxLength",
    "min_items": "minItems",
    "enum": "enum",
}
PYTHON_TYPES = {
    "string": str,
    "int32": int,
    "int64": int,
    "float64": float,
    "boolean": bool,
    "timestamp": datetime,
    "uuid": UUID,
}
MSGSPEC_KEYWORDS = {"min": "ge", "max": "le", "max_length": "max_length", "min_items": "min_length"}

RowFilter = Callable[[list[bytes]], list[int]]
"""Returns the `id` of each invalid line."""
worker_state: dict[str, RowFilter] = {}


def build_json_schema(field: Field) -> dict[str, Any]:
    json_type = JSON_TYPES.get(field["type"], "string")
    schema: dict[str, Any] = {"type": json_type if field.get("required", True) else [json_type, "null"]}
    schema |= {keyword: field[key] for key, keyword in JSON_KEYWORDS.items() if key in field}
    if "pattern" in field:
        schema["pattern"] = f"^{field['pattern']}$"
    match field["type"]:
        case "timestamp":
            schema["format"] = "date-time"
        case "uuid":
            schema["format"] = "uuid"
        case "list":
            schema["items"] = build_json_schema(field["items"])
        case "map":
            schema["additionalProperties"] = build_json_schema(field["values"])
        case "struct":
            schema["properties"] = {member["name"]: build_json_schema(member) for member in field["fields"]}
            schema["required"] = [member["name"] for member in field["fields"] if member["required"]]
    return schema


def build_msgspec_type(field: Field) -> Any:
    python_type: Any
    match field["type"]:
        case "list":
            python_type = list.__class_getitem__(build_msgspec_type(field["items"]))
        case "map":
            python_type = dict.__class_getitem__((str, build_msgspec_type(field["values"])))
        case "struct":
            members: list[Any] = [
                (member["name"], build_msgspec_type(member))
                if member["required"]
                else (member["name"], build_msgspec_type(member) | None, None)
                for member in field["fields"]
            ]
            python_type = msgspec.defstruct("Row", members, kw_only=True, gc=False)
        case _:
            python_type = Literal[tuple(field["enum"])] if "enum" in field else PYTHON_TYPES[field["type"]]
    constraints = {keyword: field[key] for key, keyword in MSGSPEC_KEYWORDS.items() if key in field}
    if "pattern" in field:
        constraints["pattern"] = f"^{field['pattern']}$"
    return Annotated[python_type, msgspec.Meta(**constraints)] if constraints else python_type


def create_msgspec_filter(row: Field) -> RowFilter:
    decode = msgspec.json.Decoder(build_msgspec_type(row)).decode

    def find_invalid_ids(lines: list[bytes]) -> list[int]:
        ids = []
        for line in lines:
            try:
                decode(line)
            except msgspec.ValidationError:
                ids.append(msgspec.json.decode(line)["id"])
        return ids

    return find_invalid_ids


def create_jsonschema_filter(row: Field) -> RowFilter:
    is_valid = jsonschema_rs.Draft202012Validator(build_json_schema(row), validate_formats=True).is_valid
    return lambda lines: [value["id"] for value in map(msgspec.json.decode, lines) if not is_valid(value)]


def initialize_worker(create_filter: Callable[[Field], RowFilter], row: Field) -> None:
    gc.disable()
    worker_state["filter"] = create_filter(row)


def filter_range(path: Path, bounds: tuple[int, int]) -> list[int]:
    with path.open("rb") as file:
        file.seek(bounds[0])
        return worker_state["filter"](file.read(bounds[1] - bounds[0] - 1).split(b"\n"))


def split_into_ranges(path: Path) -> list[tuple[int, int]]:
    """Returns byte ranges that end with a line feed."""
    offsets, size = [0], path.stat().st_size
    with path.open("rb") as file:
        while offsets[-1] < size:
            file.seek(min(offsets[-1] + RANGE_BYTES, size - 1))
            file.readline()
            offsets.append(file.tell())
    return list(pairwise(offsets))


def build_duckdb_type(field: Field) -> str:
    match field["type"]:
        case "list":
            return f"{build_duckdb_type(field['items'])}[]"
        case "map":
            return f"MAP(VARCHAR, {build_duckdb_type(field['values'])})"
        case "struct":
            members = (f'"{member["name"]}" {build_duckdb_type(member)}' for member in field["fields"])
            return f"STRUCT({', '.join(members)})"
        case _:
            return with_duckdb.DATA_TYPES.get(field["type"], "UUID")


def build_duckdb_condition(field: Field, value: str) -> str:
    templates = {
        "min": "{0} >= {1}",
        "max": "{0} <= {1}",
        "max_length": "length({0}) <= {1}",
        "min_items": "len({0}) >= {1}",
        "enum": "{0} IN {1}",
        "pattern": "regexp_full_match({0}, '{1}')",
    }
    options = field | ({"enum": tuple(field["enum"])} if "enum" in field else {})
    conditions = [f"{value} IS NOT NULL"]
    conditions += [
        template.format(value, options[key]) for key, template in templates.items() if key in field
    ]
    conditions += [
        build_duckdb_condition(member, f'{value}."{member["name"]}"') for member in field.get("fields", [])
    ]
    for key, members in (("items", value), ("values", f"map_values({value})")):
        if key in field:
            condition = build_duckdb_condition(field[key], "member")
            conditions.append(f"len(list_filter({members}, lambda member: NOT ({condition}))) = 0")
    is_valid = " AND ".join(conditions)
    return is_valid if field.get("required", True) else f"({value} IS NULL OR {is_valid})"


def find_invalid_ids_with_duckdb(workload: NestedWorkload) -> list[int]:
    columns = {field["name"]: build_duckdb_type(field) for field in workload.fields}
    is_valid = " AND ".join(build_duckdb_condition(field, f'"{field["name"]}"') for field in workload.fields)
    query = (
        f"SELECT id FROM read_json(?, format='newline_delimited', columns={columns}) WHERE NOT ({is_valid})"
    )
    with with_duckdb.open_connection() as connection:
        return [number for (number,) in connection.execute(query, [str(workload.path)]).fetchall()]


@contextmanager
def start_peers(workload: NestedWorkload) -> Iterator[dict[str, Job]]:
    """Yields a job for each peer. A job exits if its peer rejects the wrong rows."""
    row = {"type": "struct", "fields": workload.fields}
    ranges = split_into_ranges(workload.path)

    def verify_ids(peer: str, ids: list[int]) -> None:
        if sorted(ids) != workload.rejected_rows:
            sys.exit(f"{peer} rejects the wrong rows in {workload.path.name}")

    def time_peer(peer: str, find_invalid_ids: Callable[[], list[int]]) -> float:
        start_time = time.perf_counter()
        ids = find_invalid_ids()
        seconds = time.perf_counter() - start_time
        verify_ids(peer, ids)
        return seconds

    def time_ajv() -> float:
        task = {"path": str(workload.path), "schema": build_json_schema(row), "ranges": ranges}
        result = json.loads(
            run_command(["node", with_fastify.INSTALL_DIRECTORY / "ndjson.js", json.dumps(task)])
        )
        verify_ids("ajv", result["ids"])
        return float(result["seconds"])

    def filter_file(pool: Any) -> list[int]:
        id_lists = pool.map(partial(filter_range, workload.path), ranges)
        return [number for ids in id_lists for number in ids]

    create_pool = partial(multiprocessing.get_context("spawn").Pool, CORE_COUNT, initialize_worker)
    with (
        create_pool((create_jsonschema_filter, row)) as jsonschema_pool,
        create_pool((create_msgspec_filter, row)) as msgspec_pool,
    ):
        searches = {
            "jsonschema-rs": partial(filter_file, jsonschema_pool),
            "msgspec": partial(filter_file, msgspec_pool),
            "DuckDB": partial(find_invalid_ids_with_duckdb, workload),
        }
        jobs: dict[str, Job] = {peer: partial(time_peer, peer, search) for peer, search in searches.items()}
        # The first run waits for the workers to start.
        for run_job in jobs.values():
            run_job()
        yield {"ajv": time_ajv, **jobs}
