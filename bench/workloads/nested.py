"""NDJSON with nested values: orders with lists of lines, and wide events."""

import json
import random
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workloads import ExpectedResult, Workload, load_or_generate

Field = dict[str, Any]
"""A column or a member, as in a Rowgate schema."""
Row = dict[str, Any]

INVALID_FRACTION = 0.01
WORDS = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "juliett"]
CITIES = ["Paris", "São Paulo", "Zürich", "New York", "Osaka", "Cape Town"]
COUNTRIES = ["FR", "BR", "CH", "US", "JP", "ZA"]
STATUSES = ["new", "paid", "shipped", "returned"]
EVENT_TYPES = ["page_view", "click", "search", "purchase"]
CONTEXT_NAMES = ["app", "browser", "campaign", "device", "geo", "page", "screen", "session"]


@dataclass(frozen=True)
class NestedWorkload(Workload):
    fields: list[Field] = field(default_factory=list)

    def build_schema(self) -> dict[str, object]:
        return {"strict_json": True, "columns": self.fields}


def build_field(name: str, type_name: str, required: bool = True, **options: object) -> Field:
    return {"name": name, "type": type_name, "required": required, **options}


def format_timestamp(generator: random.Random) -> str:
    month, day, hour, minute = (generator.randint(1, limit) for limit in (12, 28, 23, 59))
    return f"2024-{month:02}-{day:02}T{hour:02}:{minute:02}:{generator.randrange(60):02}Z"


ADDRESS_FIELDS = [
    build_field("street", "string", max_length=60),
    build_field("city", "string", max_length=40),
    build_field("zip", "string", max_length=10),
    build_field("country", "string", enum=COUNTRIES),
]
LINE_FIELDS = [
    build_field("sku", "string", pattern="[A-Z]{3}-[0-9]{5}"),
    build_field("qty", "int32", min=1, max=1000),
    build_field("price", "float64", min=0),
    build_field("note", "string", required=False, max_length=100),
]
CUSTOMER_FIELDS = [
    build_field("number", "int64", min=1),
    build_field("name", "string", max_length=40),
    build_field("address", "struct", fields=ADDRESS_FIELDS),
]
ORDER_FIELDS = [
    build_field("id", "int64", min=1),
    build_field("placed_at", "timestamp"),
    build_field("status", "string", enum=STATUSES),
    build_field("customer", "struct", fields=CUSTOMER_FIELDS),
    build_field("lines", "list", min_items=1, items={"type": "struct", "fields": LINE_FIELDS}),
    build_field("tags", "list", items={"type": "string", "max_length": 20}),
    build_field("labels", "map", required=False, values={"type": "string", "max_length": 20}),
]


def generate_order(generator: random.Random, number: int, is_valid: bool) -> Row:
    def generate_line() -> Row:
        line = {
            "sku": f"{generator.choice(WORDS)[:3].upper()}-{generator.randrange(100_000):05}",
            "qty": generator.randint(1, 20),
            "price": generator.randrange(100_000) / 100,
        }
        return line | ({"note": " ".join(generator.sample(WORDS, 3))} if generator.random() < 0.2 else {})

    address = {
        "street": f"{generator.randint(1, 999)} {generator.choice(WORDS).title()} Street",
        "city": generator.choice(CITIES),
        "zip": f"{generator.randrange(100_000):05}",
        "country": generator.choice(COUNTRIES),
    }
    lines = [generate_line() for _ in range(generator.randint(1, 7))]
    name = " ".join(generator.sample(WORDS, 2)).title()
    order: Row = {
        "id": number,
        "placed_at": format_timestamp(generator),
        "status": generator.choice(STATUSES),
        "customer": {"number": generator.randint(1, 10**6), "name": name, "address": address},
        "lines": lines,
        "tags": generator.sample(WORDS, generator.randrange(4)),
    }
    if generator.random() < 0.7:
        order["labels"] = {key: generator.choice(WORDS) for key in generator.sample(WORDS, 2)}
    if not is_valid:
        corruptions = [(lines[-1], "qty", -4), (lines[0], "sku", "none"), (address, "city", None)]
        target, key, value = generator.choice(corruptions)
        target[key] = value
    return order


CONTEXT_FIELDS = [
    build_field("name", "string", max_length=40),
    build_field("version", "string", max_length=20),
    build_field("source", "string", enum=WORDS),
    build_field("url", "string", max_length=200),
    build_field("width", "int32", min=0, max=10_000),
    build_field("duration_ms", "int64", min=0),
    build_field("score", "float64", min=0, max=1),
    build_field("is_active", "boolean"),
    build_field("variant", "string", required=False, max_length=20),
    build_field("rank", "int32", required=False, min=1),
]
EVENT_FIELDS = [
    build_field("id", "int64", min=1),
    build_field("event_id", "uuid"),
    build_field("sent_at", "timestamp"),
    build_field("kind", "string", enum=EVENT_TYPES),
    build_field(
        "context",
        "struct",
        fields=[build_field(name, "struct", fields=CONTEXT_FIELDS) for name in CONTEXT_NAMES],
    ),
    build_field("metrics", "map", values={"type": "float64", "min": 0}),
]


def generate_event(generator: random.Random, number: int, is_valid: bool) -> Row:
    def generate_context() -> Row:
        context = {
            "name": " ".join(generator.sample(WORDS, 2)),
            "version": f"{generator.randrange(20)}.{generator.randrange(100)}",
            "source": generator.choice(WORDS),
            "url": "https://example.org/" + "/".join(generator.sample(WORDS, generator.randint(1, 3))),
            "width": generator.randrange(4000),
            "duration_ms": generator.randrange(10**6),
            "score": generator.randrange(1000) / 1000,
            "is_active": generator.random() < 0.5,
            "variant": generator.choice(WORDS) if generator.random() < 0.7 else None,
        }
        return context | ({"rank": generator.randint(1, 99)} if generator.random() < 0.3 else {})

    contexts = {name: generate_context() for name in CONTEXT_NAMES}
    if not is_valid:
        key, value = generator.choice([("score", 1.5), ("source", "unknown"), ("name", None)])
        contexts[generator.choice(CONTEXT_NAMES)][key] = value
    return {
        "id": number,
        "event_id": str(uuid.UUID(int=generator.getrandbits(128), version=4)),
        "sent_at": format_timestamp(generator),
        "kind": generator.choice(EVENT_TYPES),
        "context": contexts,
        "metrics": {key: generator.randrange(10**5) / 100 for key in generator.sample(WORDS, 4)},
    }


def generate_file(
    path: Path, fields: list[Field], generate_row: Callable[[random.Random, int, bool], Row], row_count: int
) -> NestedWorkload:
    def write_file(path: Path) -> ExpectedResult:
        generator, rejected_rows = random.Random(17), []
        with path.open("w", encoding="utf-8") as file:
            for number in range(1, row_count + 1):
                is_valid = generator.random() >= INVALID_FRACTION
                rejected_rows += [] if is_valid else [number]
                row = generate_row(generator, number, is_valid)
                file.write(json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n")
        return row_count, rejected_rows

    workload = load_or_generate(path, [], write_file)
    return NestedWorkload(path, [], workload.row_count, workload.rejected_rows, fields=fields)


def generate_workloads(directory: Path, order_count: int) -> dict[str, NestedWorkload]:
    """Each file has about as many bytes as `order_count` flat orders have as CSV."""
    return {
        "Nested orders": generate_file(
            directory / "nested-orders.ndjson", ORDER_FIELDS, generate_order, order_count // 4
        ),
        "Wide events": generate_file(
            directory / "nested-events.ndjson", EVENT_FIELDS, generate_event, order_count // 16
        ),
    }
