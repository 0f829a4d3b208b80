"""A load of six tables in the shape of TPC-H, with invalid rows, orphans and duplicates."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from columns import Column


@dataclass(frozen=True)
class Table:
    name: str
    source: str
    """The FROM clause that gives each row a number `i`, from 1."""
    columns: list[tuple[Column, str]]
    """Each column with the SQL expression of its values."""
    primary_key: list[str]
    foreign_keys: dict[str, list[str]] = field(default_factory=dict)
    """The columns that reference the primary key of each parent table."""

    def build_document(self, reject_parent: bool) -> dict[str, object]:
        """With `reject_parent`, a rejected line rejects its order."""
        schema = {
            "columns": [column.to_document() for column, _ in self.columns],
            "primary_key": self.primary_key,
        }
        foreign_keys = [
            {
                "columns": columns,
                "references": {"table": parent},
                "reject_parent": reject_parent and parent == "orders",
            }
            for parent, columns in self.foreign_keys.items()
        ]
        return {"name": self.name, "schema": schema, "foreign_keys": foreign_keys}


def pick_integer(salt: str, count: int) -> str:
    """Returns SQL for a seeded integer from 1 to `count`."""
    return f"(hash(i, '{salt}') % {count} + 1)::BIGINT"


def create_key(name: str, expression: str) -> tuple[Column, str]:
    return Column(name, "int64", required=True, min=1), expression


def create_amount(name: str, invalid_period: int | None = None) -> tuple[Column, str]:
    """One value in `invalid_period` is negative."""
    sign = f"if({pick_integer('sign' + name, invalid_period)} = 1, -1, 1)" if invalid_period else "1"
    column = Column(name, "decimal", required=True, precision=12, scale=2, min=0)
    return column, f"({sign} * {pick_integer(name, 999_999)} / 100)::DECIMAL(12, 2)"


def create_date(name: str) -> tuple[Column, str]:
    return Column(name, "date", required=True), f"DATE '1992-01-01' + {pick_integer(name, 2500)}::INTEGER"


def create_choice(name: str, choices: list[str]) -> tuple[Column, str]:
    return Column(
        name, "string", required=True, enum=choices
    ), f"{choices}[{pick_integer(name, len(choices))}]"


def create_text(name: str, max_length: int) -> tuple[Column, str]:
    words = "carefully final deposits sleep along the pending requests of ironic accounts"
    expression = f"rtrim(left('{words}', {pick_integer(name, max_length)}))"
    return Column(name, "string", required=True, max_length=max_length), expression


def define_tables(row_count: int) -> list[Table]:
    """Returns the tables, parents first. `lineitem` has about 5.4 times `row_count` rows."""
    order_count, customer_count, part_count = row_count * 135 // 100, row_count * 15 // 100, row_count // 5
    supplier_count = row_count // 100

    def number_rows(count: int) -> str:
        return f"range(1, {count + 1}) rows(i)"

    def format_order_key(number: str) -> str:
        return f"{number} // 8 * 32 + {number} % 8"

    def format_supplier_key(part: str, index: str) -> str:
        return f"({part} + {index} * {supplier_count // 4}) % {supplier_count} + 1"

    lines = (
        "(SELECT o * 8 + n AS i, o, n FROM (SELECT o, unnest(range(1, (hash(o) % 7)::BIGINT + 2)) AS n"
        f" FROM range(1, {order_count + 1}) orders(o)))"
    )
    line_part = pick_integer("part", part_count + part_count // 5000)
    return [
        Table(
            "customer",
            number_rows(customer_count),
            [
                create_key("custkey", "i"),
                create_text("name", 25),
                create_amount("acctbal", 2000),
                create_choice("segment", ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"]),
            ],
            ["custkey"],
        ),
        Table(
            "supplier",
            number_rows(supplier_count),
            [create_key("suppkey", "i"), create_text("name", 25), create_amount("acctbal")],
            ["suppkey"],
        ),
        Table(
            "part",
            number_rows(part_count),
            [create_key("partkey", "i"), create_text("name", 55), create_amount("retailprice", 5000)],
            ["partkey"],
        ),
        Table(
            "partsupp",
            number_rows(4 * part_count),
            [
                create_key("partkey", "(i + 3) // 4"),
                create_key("suppkey", format_supplier_key("(i + 3) // 4", "(i % 4)")),
                create_amount("supplycost"),
            ],
            ["partkey", "suppkey"],
            {"part": ["partkey"], "supplier": ["suppkey"]},
        ),
        Table(
            "orders",
            number_rows(order_count),
            [
                create_key("orderkey", format_order_key("i")),
                create_key("custkey", pick_integer("customer", customer_count + customer_count // 5000)),
                create_choice("status", ["F", "O", "P"]),
                create_amount("totalprice", 2000),
                create_date("orderdate"),
                create_choice("priority", ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]),
                create_text("comment", 70),
            ],
            ["orderkey"],
            {"customer": ["custkey"]},
        ),
        Table(
            "lineitem",
            lines,
            [
                create_key("orderkey", format_order_key("o")),
                create_key("partkey", line_part),
                create_key("suppkey", format_supplier_key(line_part, f"({pick_integer('supplier', 4)} - 1)")),
                create_key("linenumber", f"if({pick_integer('duplicate', 5000)} = 1, 1, n)"),
                create_amount("quantity", 1000),
                create_amount("extendedprice"),
                create_amount("discount"),
                create_amount("tax"),
                create_choice("returnflag", ["A", "N", "R"]),
                create_choice("linestatus", ["F", "O"]),
                create_date("shipdate"),
                create_date("commitdate"),
                create_date("receiptdate"),
                create_choice("shipmode", ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"]),
                create_text("comment", 44),
            ],
            ["orderkey", "linenumber"],
            {"orders": ["orderkey"], "partsupp": ["partkey", "suppkey"]},
        ),
    ]


def write_query_result(path: Path, query: str) -> Path:
    """Writes the rows of `query` as CSV, unless `path` is cached."""
    if not path.exists():
        print(f"generating {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial_path = path.with_name(f".{path.name}")
        duckdb.connect().sql(query).write_csv(str(partial_path), header=True)
        partial_path.rename(path)
    return path


def generate_files(directory: Path, tables: list[Table]) -> list[Path]:
    def write_table(table: Table) -> Path:
        values = ", ".join(f"{expression} AS {column.name}" for column, expression in table.columns)
        return write_query_result(directory / f"{table.name}.csv", f"SELECT {values} FROM {table.source}")

    return [write_table(table) for table in tables]
