"""xlsx, compressed files and inference, each compared with a baseline tool."""

import sys
from collections.abc import Iterator

import rowgate
from markdown import format_duration, format_ratio, print_table
from peers import with_duckdb
from processes import run_command
from sections import Settings
from timing import Job, create_timed_job, measure_interleaved
from workloads import Workload, orders, typed
from workloads.shapes import WIDE


def prepare_workloads(settings: Settings) -> dict[str, Workload]:
    csv_file = orders.generate_csv(settings.data_directory, settings.row_count)
    return {
        "csv": csv_file,
        "xlsx": typed.generate_workbook(csv_file),
        "gzip": orders.generate_compressed(csv_file, "gzip", "gz"),
        "zstd": orders.generate_compressed(csv_file, "zstd", "zst"),
        "wide": WIDE.generate_by_row_count(settings.data_directory, settings.row_count // 10),
    }


def run_benchmarks(settings: Settings) -> None:
    files = prepare_workloads(settings)
    with rowgate.start_server(settings.binary) as server:
        print_table(
            ["Job", "Rows", "Size", "Rowgate", "Peer", "Its time", "Against it"],
            generate_table_rows(server, files, settings),
        )


def generate_table_rows(
    server: rowgate.Server, files: dict[str, Workload], settings: Settings
) -> Iterator[list[str]]:
    def measure_with_peer(title: str, file: Workload, rowgate_job: Job, peer: dict[str, Job]) -> list[str]:
        seconds = measure_interleaved({"Rowgate": rowgate_job} | peer, settings.rounds)
        return format_table_row(title, file, seconds.pop("Rowgate"), *seconds.items())

    workbook, csv_file, wide = files["xlsx"], files["csv"], files["wide"]
    calamine = settings.calamine
    calamine_jobs = (
        {"calamine, bare read": create_timed_job(lambda: run_command([calamine, workbook.path]))}
        if calamine
        else {}
    )
    yield measure_with_peer("xlsx", workbook, server.create_validation_job(workbook), calamine_jobs)

    for program in ("gzip", "zstd"):
        file = files[program]
        yield measure_with_peer(
            f"CSV in {program}",
            file,
            server.create_validation_job(file),
            create_decompression_job(program, file),
        )

    if with_duckdb.count_sniffed_columns(csv_file) != len(csv_file.columns):
        sys.exit(f"DuckDB's sniffer misreads {csv_file.path.name}")
    sniffer_jobs = {
        "DuckDB's sniffer, `sample_size=-1`": create_timed_job(
            lambda: with_duckdb.count_sniffed_columns(csv_file)
        )
    }
    yield measure_with_peer("Inference", csv_file, server.create_inference_job(csv_file), sniffer_jobs)
    yield measure_with_peer("Inference, 1,000 columns", wide, server.create_inference_job(wide), {})


def create_decompression_job(program: str, file: Workload) -> dict[str, Job]:
    return {
        f"`{program} -d` alone": create_timed_job(
            lambda: run_command([program, "-dc", file.path], capture_output=False)
        )
    }


def format_table_row(
    title: str, file: Workload, seconds: float, peer: tuple[str, float] | None = None
) -> list[str]:
    peer_cells = (
        [peer[0], format_duration(peer[1]), format_ratio(peer[1] / seconds)] if peer else ["", "", ""]
    )
    return [title, f"{file.row_count:,}", f"{file.megabytes:.0f} MB", format_duration(seconds), *peer_cells]
