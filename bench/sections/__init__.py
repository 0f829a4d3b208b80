"""Each section defines `prepare_workloads`, and `run_benchmarks`, which prints its tables."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    row_count: int
    rounds: int
    data_directory: Path
    binary: Path
    bare: Path
    calamine: Path | None
    parquet_decode: Path | None
    chart: Path | None
