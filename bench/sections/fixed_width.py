"""The orders as a fixed-width file, compared with Polars slicing each line."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

import rowgate
from columns import Column
from markdown import format_duration, format_ratio, print_table
from peers import with_polars
from sections import Settings
from timing import create_timed_job, measure_interleaved
from workloads import ExpectedResult, Workload, load_or_generate, order_rows, orders

# Each width holds the column's invalid values too.
WIDTHS = {
    "order_id": 9,
    "customer_id": 10,
    "sku": 9,
    "name": 41,
    "country": 2,
    "quantity": 4,
    "price": 8,
    "weight": 7,
    "gift": 5,
    "order_date": 10,
    "shipped_at": 25,
    "note": 40,
}
RIGHT_ALIGNED = ("order_id", "customer_id", "quantity", "weight")
# The price is in zero-filled cents, as in a bank's file.
PRICE_SCALE = 2


def format_field(name: str, value: object) -> str:
    width = WIDTHS[name]
    if name == "price" and isinstance(value, float):
        return f"{round(value * 10**PRICE_SCALE):0{width}}"
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return text.rjust(width) if name in RIGHT_ALIGNED else text[:width].ljust(width)


def prepare_workloads(settings: Settings) -> Workload:
    def write_file(path: Path) -> ExpectedResult:
        rejected_rows = []
        with path.open("w", encoding="utf-8", newline="") as file:
            for number, (row, is_invalid) in enumerate(order_rows.generate_rows(settings.row_count), 1):
                file.write("".join(format_field(name, value) for name, value in row.items()) + "\n")
                if is_invalid:
                    rejected_rows.append(number)
        return settings.row_count, rejected_rows

    return load_or_generate(settings.data_directory / "orders.fixed", orders.COLUMNS, write_file)


def build_schema() -> dict[str, object]:
    columns = [
        column.to_document()
        | {"width": WIDTHS[column.name]}
        | ({"implied_scale": PRICE_SCALE} if column.name == "price" else {})
        for column in orders.COLUMNS
    ]
    return {"fixed_width": {"record_length": sum(WIDTHS.values())}, "columns": columns}


def to_stored_column(column: Column) -> Column:
    """Polars checks the price as an integer number of cents, which is cheaper than a decimal."""
    return replace(column, type="int64") if column.name == "price" else column


def find_rejected_rows(
    path: Path, reader: str, engine: with_polars.Engine, is_optimized: bool
) -> pl.DataFrame:
    lines = (
        pl.scan_lines(path, name="line")
        if reader == "scan_lines"
        else pl.scan_csv(
            path, has_header=False, separator="\x01", quote_char=None, schema={"line": pl.String}
        )
    )
    fields, failures, start = [], [], 0
    for column in map(to_stored_column, orders.COLUMNS):
        fields.append(
            pl.col("line").str.slice(start, WIDTHS[column.name]).str.strip_chars(" ").alias(column.name)
        )
        start += WIDTHS[column.name]
        value, is_filled = with_polars.parse_column(column), pl.col(column.name) != ""
        checks = list(with_polars.build_constraints(column, value))
        is_invalid = ~pl.all_horizontal(checks).fill_null(False) if checks else value.is_null()
        failures.append(is_invalid | ~is_filled if column.required else is_invalid & is_filled)
    flags = pl.QueryOptFlags() if is_optimized else pl.QueryOptFlags.none()
    return (
        lines.select(fields).filter(pl.any_horizontal(failures)).collect(engine=engine, optimizations=flags)
    )


def run_benchmarks(settings: Settings) -> None:
    workload = prepare_workloads(settings)
    jobs = {}
    for reader in ("scan_lines", "scan_csv"):
        for engine, is_optimized in with_polars.PLANS:
            name = f"{reader}, {engine}{', optimized' if is_optimized else ''}"
            strategy = partial(find_rejected_rows, workload.path, reader, engine, is_optimized)
            if strategy().to_series().cast(pl.Int64).sort().to_list() != workload.rejected_rows:
                sys.exit(f"Polars ({name}) rejects the wrong rows of {workload.path.name}")
            jobs[name] = create_timed_job(strategy)
    trials = measure_interleaved(jobs, 1)
    fastest = min(trials, key=trials.__getitem__)
    with rowgate.start_server(settings.binary) as server:
        url = server.register_schema(workload, build_schema())
        rowgate_job = rowgate.create_request_job(f"{url}?results=rejected", workload)
        seconds = measure_interleaved({"Rowgate": rowgate_job, "Polars": jobs[fastest]}, settings.rounds)
    row = [
        f"{workload.row_count:,}",
        f"{workload.megabytes:.0f} MB",
        format_duration(seconds["Rowgate"]),
        f"{format_duration(seconds['Polars'])} ({fastest})",
        format_ratio(seconds["Polars"] / seconds["Rowgate"]),
    ]
    print_table(["Rows", "Size", "Rowgate", "Polars, same checks", "Against it"], [row])
