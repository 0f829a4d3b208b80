"""The cost of each feature on the orders CSV, small and large, relative to `results=rejected`."""

import json
import sys
from dataclasses import replace

import polars as pl

import rowgate
from markdown import format_duration, print_table
from processes import run_curl
from sections import Settings
from timing import Job, measure_interleaved
from workloads import Workload, orders

BASE_QUERY = "results=rejected"
RULES = [
    {"name": "ships_later", "check": "shipped_at IS NULL OR CAST(shipped_at AS DATE) >= order_date - 1"},
    {"name": "modest_total", "check": "price * quantity <= 1000000"},
    {"name": "light_gifts", "check": "NOT gift OR weight <= 50"},
]
CHECKS = [
    {"name": "complete", "check": "COUNT(*) = :row_count"},
    {"name": "total", "check": "SUM(price) = :total", "rows": "accepted"},
    {"name": "weights", "check": "COUNT(weight) >= 0.5 * COUNT(*)"},
    {"name": "fresh", "check": "MAX(order_date) >= DATE '2000-01-01'"},
    {"name": "gifts", "check": "AVG(quantity) FILTER (WHERE gift) <= 1000"},
]
DISTINCT_CHECK = {
    "name": "customers",
    "check": "COUNT(DISTINCT customer_id) = :customers",
    "rows": "accepted",
}
TEXT_KEY = ["sku", "name"]
MAX_LIST_VALUES = 1_000_000
SLOW_OUTPUT_QUERY = "output=accepted&as=xlsx"
OUTPUT_QUERIES = [
    "output=accepted",
    *(f"output=accepted&as={output_format}" for output_format in ("original", "json", "ndjson", "parquet")),
    SLOW_OUTPUT_QUERY,
    "output=rejected",
    *(
        f"output=rejected&as={output_format}"
        for output_format in ("original", "json", "ndjson", "parquet", "xlsx")
    ),
    "output=split",
]


def prepare_workloads(settings: Settings) -> dict[str, Workload]:
    large = orders.generate_csv(settings.data_directory, settings.row_count)
    return {
        "small": orders.generate_prefix(large, 100),
        "tenth": orders.generate_prefix(large, settings.row_count // 10),
        "large": large,
    }


def run_benchmarks(settings: Settings) -> None:
    small, tenth, large = prepare_workloads(settings).values()
    with rowgate.start_server(settings.binary) as server:
        customers = read_cells(large)["customer_id"].cast(pl.Int32, strict=False).drop_nulls()
        list_values = customers.unique(maintain_order=True).head(MAX_LIST_VALUES)
        server.put_document("lists/customers", list_values.to_list())
        small_jobs, large_jobs = (
            create_report_jobs(server, workload, list_values)
            | create_inference_and_cli_jobs(server, workload)
            for workload in (small, large)
        )
        small_jobs |= create_output_jobs(server, small, OUTPUT_QUERIES)
        large_jobs |= create_output_jobs(
            server, large, [query for query in OUTPUT_QUERIES if query != SLOW_OUTPUT_QUERY]
        )
        slow_jobs = {f"`{BASE_QUERY}`": server.create_validation_job(tenth)} | create_output_jobs(
            server, tenth, [SLOW_OUTPUT_QUERY]
        )
        small_results, large_results, slow_results = (
            measure_relative(jobs, settings.rounds) for jobs in (small_jobs, large_jobs, slow_jobs)
        )
    slow_results = {
        title: [f"{elapsed} for {tenth.row_count:,}", ratio]
        for title, (elapsed, ratio) in slow_results.items()
    }
    rows = (
        [title, *small_cells, *(slow_results | large_results)[title]]
        for title, small_cells in small_results.items()
    )
    print_table(["Orders CSV with", "100 rows", "Relative", f"{large.row_count:,} rows", "Relative"], rows)


def measure_relative(jobs: dict[str, Job], rounds: int) -> dict[str, list[str]]:
    seconds = measure_interleaved(jobs, rounds)
    return {
        title: [format_duration(elapsed), f"{elapsed / seconds[f'`{BASE_QUERY}`']:.2f}"]
        for title, elapsed in seconds.items()
    }


def read_cells(workload: Workload) -> pl.DataFrame:
    return pl.read_csv(workload.path, infer_schema=False).with_row_index("row", offset=1)


def create_report_jobs(server: rowgate.Server, workload: Workload, list_values: pl.Series) -> dict[str, Job]:
    valid_rows = read_cells(workload).filter(~pl.col("row").is_in(workload.rejected_rows))

    def create_schema_job(overrides: dict[str, object], extra_rejection: pl.Expr | None = None) -> Job:
        extra_rejected_rows = (
            [] if extra_rejection is None else valid_rows.filter(extra_rejection)["row"].to_list()
        )
        expected = replace(workload, rejected_rows=sorted(workload.rejected_rows + extra_rejected_rows))
        return rowgate.create_request_job(
            f"{server.register_schema(expected, overrides)}?{BASE_QUERY}", expected
        )

    def create_checks_job(checks: list[dict[str, str]], parameters: dict[str, object]) -> Job:
        query = BASE_QUERY + "".join(f"&param.{name}={value}" for name, value in parameters.items())
        checks_url = f"{server.register_schema(workload, {'checks': checks})}?{query}"
        report = json.loads(run_curl(*rowgate.build_upload_arguments(workload.path), checks_url))
        if not all(result["passed"] for result in report["summary"]["checks"]):
            sys.exit(f"Rowgate fails a check:  {report['summary']['checks']}")
        return rowgate.create_request_job(checks_url, workload)

    total = valid_rows["price"].cast(pl.Decimal(38, 2)).sum()
    url = server.register_schema(workload)
    full_report = json.loads(run_curl(*rowgate.build_upload_arguments(workload.path), f"{url}?results=all"))
    rowgate.verify_report(full_report, workload)
    referencing_columns = [
        column.to_document() | ({"references": "customers"} if column.name == list_values.name else {})
        for column in workload.columns
    ]
    is_unlisted = ~pl.col(list_values.name).cast(pl.Int32).is_in(list_values.implode())
    queries = (BASE_QUERY, "results=all", "results=none")
    return {f"`{query}`": rowgate.create_request_job(f"{url}?{query}", workload) for query in queries} | {
        "A rising primary key": create_schema_job({"primary_key": ["order_id"]}),
        "A key of two shuffled texts": create_schema_job(
            {"unique": [TEXT_KEY]}, ~pl.struct(TEXT_KEY).is_first_distinct()
        ),
        "`drift: {}`": create_schema_job({"drift": {}}),
        "Three rules": create_schema_job({"rules": RULES}),
        "Five checks": create_checks_job(CHECKS, {"row_count": workload.row_count, "total": total}),
        "A distinct count": create_checks_job(
            [DISTINCT_CHECK], {"customers": valid_rows["customer_id"].n_unique()}
        ),
        f"A reference list of {len(list_values):,}": create_schema_job(
            {"columns": referencing_columns}, is_unlisted
        ),
    }


def create_output_jobs(server: rowgate.Server, workload: Workload, queries: list[str]) -> dict[str, Job]:
    url = server.register_schema(workload)
    for query in queries:
        server.verify_output(url, query, workload)
    return {f"`{query}`": rowgate.create_request_job(f"{url}?{query}", workload) for query in queries}


def create_inference_and_cli_jobs(server: rowgate.Server, workload: Workload) -> dict[str, Job]:
    return {
        "Inference": server.create_inference_job(workload),
        "The command line, start included": server.create_cli_job(workload),
    }
