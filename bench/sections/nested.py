"""Nested NDJSON, compared with ajv, jsonschema-rs, msgspec and DuckDB."""

import rowgate
from markdown import format_duration, format_ratio, print_table
from peers import with_fastify
from peers.nested import start_peers
from sections import Settings
from timing import measure_interleaved
from workloads.nested import NestedWorkload, generate_workloads

PEERS = ["ajv", "jsonschema-rs", "msgspec", "DuckDB"]


def prepare_workloads(settings: Settings) -> dict[str, NestedWorkload]:
    return generate_workloads(settings.data_directory, settings.row_count)


def run_benchmarks(settings: Settings) -> None:
    workloads = prepare_workloads(settings)
    with_fastify.install_dependencies()

    def measure_table_row(title: str) -> list[str]:
        workload = workloads[title]
        with rowgate.start_server(settings.binary) as server, start_peers(workload) as peer_jobs:
            jobs = {
                "server": server.create_validation_job(workload),
                "local": server.create_cli_job(workload),
            }
            seconds = measure_interleaved(jobs | peer_jobs, settings.rounds)
            peak_megabytes = server.read_peak_megabytes()
        best_seconds = min(seconds[peer] for peer in PEERS)
        return [
            title,
            f"{workload.row_count:,}",
            f"{workload.megabytes:.0f} MB",
            *(format_duration(seconds[name]) for name in ("server", *PEERS)),
            *(format_ratio(best_seconds / seconds[name]) for name in jobs),
            f"{peak_megabytes:.0f} MB",
        ]

    ratio_titles = ["Against the best", "Command line against the best"]
    print_table(
        ["Shape", "Rows", "Size", "Rowgate", *PEERS, *ratio_titles, "Peak memory"],
        map(measure_table_row, workloads),
    )
