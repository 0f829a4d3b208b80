"""A Parquet workload as other writers lay it out, and as Arrow IPC."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import duckdb
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from workloads import ExpectedResult, Workload, load_or_generate

Codec = Literal["snappy", "zstd"]
CODECS: tuple[Codec, ...] = ("snappy", "zstd")
# About the default of DuckDB. That of pyarrow puts a million rows in one group.
ROWS_PER_GROUP = 122_880
ROWS_PER_BATCH = 65_536


def write_with_polars(source: Path, path: Path, codec: Codec, group_rows: int) -> None:
    pl.read_parquet(source).write_parquet(path, compression=codec, row_group_size=group_rows)


def write_with_duckdb(source: Path, path: Path, codec: Codec, group_rows: int) -> None:
    duckdb.read_parquet(str(source)).write_parquet(str(path), compression=codec, row_group_size=group_rows)


def write_with_pyarrow(source: Path, path: Path, codec: Codec, group_rows: int) -> None:
    pq.write_table(read_table(source), path, compression=codec, row_group_size=group_rows)


WRITERS = {"Polars": write_with_polars, "DuckDB": write_with_duckdb, "pyarrow": write_with_pyarrow}


def read_table(source: Path) -> pa.Table:
    """Ignores the Arrow schema that Polars stored, so that strings get pyarrow's own type."""
    table = pq.read_table(source)
    is_text = (pa.types.is_large_string, pa.types.is_string_view)
    fields = [
        field.with_type(pa.string()) if any(test(field.type) for test in is_text) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields)).combine_chunks()


def generate_copy(source: Workload, suffix: str, write_rows: Callable[[Path], None]) -> Workload:
    def write_file(path: Path) -> ExpectedResult:
        write_rows(path)
        return source.row_count, source.rejected_rows

    return load_or_generate(source.path.with_name(f"{source.path.stem}-{suffix}"), source.columns, write_file)


def generate_parquet_layout(source: Workload, writer: str, codec: Codec, is_one_group: bool) -> Workload:
    group_rows = source.row_count if is_one_group else ROWS_PER_GROUP
    suffix = f"{writer.lower()}-{codec}-{'one' if is_one_group else 'many'}.parquet"
    return generate_copy(source, suffix, lambda path: WRITERS[writer](source.path, path, codec, group_rows))


def generate_pyarrow_stream(
    source: Workload, codec: str | None, batch_rows: int = ROWS_PER_BATCH
) -> Workload:
    def write_rows(path: Path) -> None:
        table = read_table(source.path)
        options = pa.ipc.IpcWriteOptions(compression=codec)
        with pa.ipc.new_stream(str(path), table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=batch_rows)

    return generate_copy(source, f"pyarrow-{codec or 'plain'}-{batch_rows}.arrows", write_rows)


def generate_polars_stream(source: Workload) -> Workload:
    return generate_copy(
        source, "polars.arrows", lambda path: pl.read_parquet(source.path).write_ipc_stream(path)
    )
