"""Parquet against its peers and a bare decode, and Arrow against a bare upload."""

from collections.abc import Iterator
from itertools import product

import pyarrow.parquet as pq  # type: ignore[import-untyped]

import rowgate
from markdown import format_duration, format_ratio, print_table
from peers import bare
from peers.comparison import PEERS, compare_with_peers
from processes import run_command
from sections import Settings
from timing import create_timed_job, measure_interleaved
from workloads import Workload, columnar, orders, typed


def prepare_workloads(settings: Settings) -> dict[str, Workload]:
    source = typed.generate_parquet(orders.generate_csv(settings.data_directory, settings.row_count))
    layouts = product(columnar.WRITERS, columnar.CODECS, (False, True))
    return {
        f"{writer}, {codec}{', one group' * is_one_group}": columnar.generate_parquet_layout(
            source, writer, codec, is_one_group
        )
        for writer, codec, is_one_group in layouts
    } | {
        "pyarrow, batches of 65,536 rows": columnar.generate_pyarrow_stream(source, None),
        "pyarrow, one batch": columnar.generate_pyarrow_stream(source, None, settings.row_count),
        "pyarrow, LZ4": columnar.generate_pyarrow_stream(source, "lz4"),
        "pyarrow, zstd stream": columnar.generate_pyarrow_stream(source, "zstd"),
        "Polars, string views": columnar.generate_polars_stream(source),
    }


def run_benchmarks(settings: Settings) -> None:
    files = prepare_workloads(settings)
    with rowgate.start_server(settings.binary) as server:
        print_table(
            ["Parquet from", "Groups", "Size", "Command line", "HTTP", "Bare decode", "Best peer"]
            + ["Command line against it", "HTTP against it"],
            (
                measure_parquet(server, title, file, settings)
                for title, file in files.items()
                if file.format == "parquet"
            ),
        )
        print_table(
            ["Arrow stream from", "Size", "HTTP", "Bare upload", "Ratio", "Command line"],
            generate_arrow_rows(server, files, settings),
        )


def measure_parquet(server: rowgate.Server, title: str, file: Workload, settings: Settings) -> list[str]:
    extra_jobs = {"HTTP": server.create_validation_job(file)}
    if decoder := settings.parquet_decode:
        extra_jobs["decode"] = create_timed_job(lambda: run_command([decoder, file.path]))
    seconds = compare_with_peers(server.create_cli_job(file), file, settings.rounds, True, extra_jobs)
    peer_seconds, peer = min((seconds[peer], peer) for peer in PEERS if peer in seconds)
    return [
        title.removesuffix(", one group"),
        str(pq.read_metadata(file.path).num_row_groups),
        f"{file.megabytes:.0f} MB",
        format_duration(seconds["Rowgate"]),
        format_duration(seconds["HTTP"]),
        format_duration(seconds["decode"]) if decoder else "",
        f"{peer}, {format_duration(peer_seconds)}",
        format_ratio(peer_seconds / seconds["Rowgate"]),
        format_ratio(peer_seconds / seconds["HTTP"]),
    ]


def generate_arrow_rows(
    server: rowgate.Server, files: dict[str, Workload], settings: Settings
) -> Iterator[list[str]]:
    with bare.start_server(settings.bare) as bare_url:
        for title, file in files.items():
            if file.format != "arrows":
                continue
            jobs = {
                "HTTP": server.create_validation_job(file),
                "bare": bare.create_upload_job(bare_url, file),
                "command line": server.create_cli_job(file),
            }
            seconds = measure_interleaved(jobs, settings.rounds)
            yield [
                title.removesuffix(" stream"),
                f"{file.megabytes:.0f} MB",
                format_duration(seconds["HTTP"]),
                format_duration(seconds["bare"]),
                format_ratio(seconds["HTTP"] / seconds["bare"]),
                format_duration(seconds["command line"]),
            ]
