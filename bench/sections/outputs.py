"""Accepted rows as Parquet and Arrow, against a report and against encoding the same rows alone."""

import io
import tempfile
from pathlib import Path

import polars as pl

import rowgate
from markdown import format_duration, format_ratio, print_table
from processes import run_curl
from sections import Settings
from timing import Job, create_timed_job, measure_interleaved
from workloads import Workload, orders, typed

OUTPUT_FORMATS = ("parquet", "arrow")


def prepare_workloads(settings: Settings) -> dict[str, Workload]:
    csv_file = orders.generate_csv(settings.data_directory, settings.row_count)
    return {"CSV": csv_file, "Parquet": typed.generate_parquet(csv_file)}


def run_benchmarks(settings: Settings) -> None:
    rows = []
    with rowgate.start_server(settings.binary) as server:
        for title, workload in prepare_workloads(settings).items():
            url = server.register_schema(workload)
            jobs = {"report": rowgate.create_request_job(f"{url}?results=rejected", workload)}
            for output_format in OUTPUT_FORMATS:
                query = f"output=accepted&as={output_format}"
                server.verify_output(url, query, workload)
                jobs[output_format] = rowgate.create_request_job(f"{url}?{query}", workload)
            jobs["encode"] = create_encode_job(url, workload)
            seconds = measure_interleaved(jobs, settings.rounds)
            floor = seconds["report"] + seconds["encode"]
            rows.append(
                [
                    title,
                    format_duration(seconds["report"]),
                    *(format_output_cell(seconds[name], seconds["report"]) for name in OUTPUT_FORMATS),
                    format_duration(seconds["encode"]),
                    format_output_cell(floor, seconds["report"]),
                ]
            )
    header = ["Report", "`as=parquet`", "`as=arrow`", "Bare encode", "Report and bare encode"]
    print_table([f"{settings.row_count:,} orders", *header], rows)


def create_encode_job(url: str, workload: Workload) -> Job:
    """Times Polars on all cores, as it writes the accepted rows from memory to memory as Parquet."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "accepted.parquet"
        run_curl(
            *rowgate.build_upload_arguments(workload.path), f"{url}?output=accepted&as=parquet", "-o", path
        )
        frame = pl.read_parquet(io.BytesIO(path.read_bytes()))
    return create_timed_job(lambda: frame.write_parquet(io.BytesIO(), compression="snappy"))


def format_output_cell(seconds: float, report_seconds: float) -> str:
    return f"{format_duration(seconds)}, {format_ratio(seconds / report_seconds)}"
