"""Generates the workloads, benchmarks Rowgate and its peers, verifies all row results and prints Markdown.

Needs Linux, Python 3.10 and curl 7.84. `requests` also needs wrk, node, npm and taskset,
`nested` node and npm, and `formats` gzip and zstd.
Tables go to standard output; progress, and the timing of each peer's strategies to standard error.
"""

import argparse
import json
import shutil
import sys
import time
from pathlib import Path

import machine
from processes import run_command
from sections import (
    Settings,
    columnar,
    datasets,
    features,
    fixed_width,
    formats,
    headline,
    nested,
    outputs,
    requests,
    scale,
    shapes,
)

ROOT = Path(__file__).parent.parent
SECTIONS = {
    module.__name__.removeprefix("sections."): module
    for module in (
        headline,
        requests,
        shapes,
        nested,
        features,
        formats,
        columnar,
        fixed_width,
        outputs,
        datasets,
        scale,
    )
}
REQUIRED_PROGRAMS = {
    "nested": ["node", "npm"],
    "requests": ["wrk", "node", "npm", "taskset"],
    "formats": ["gzip", "zstd"],
}
MIN_ROWS = 1000


def parse_arguments() -> argparse.Namespace:
    def parse_path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    add_argument = parser.add_argument
    add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)"
    )
    add_argument(
        "--rows",
        type=int,
        default=1_000_000,
        metavar="N",
        help="the number of orders; the other workloads scale with it (default: 1000000)",
    )
    add_argument(
        "--rounds", type=int, default=5, metavar="N", help="the number of runs per median (default: 5)"
    )
    add_argument(
        "--binary",
        type=parse_path,
        metavar="PATH",
        help="a built rowgate (default: build it, benches/calamine.rs and benches/parquet_decode.rs)",
    )
    add_argument(
        "--bare", type=parse_path, metavar="PATH", help="a built benches/bare.rs (default: build it)"
    )
    add_argument(
        "--calamine", type=parse_path, metavar="PATH", help="a built benches/calamine.rs, to time beside xlsx"
    )
    add_argument(
        "--parquet-decode",
        type=parse_path,
        metavar="PATH",
        help="a built benches/parquet_decode.rs, to time beside Parquet",
    )
    add_argument(
        "--data", type=parse_path, default=ROOT / "target/bench", metavar="DIR", help="the workload cache"
    )
    add_argument("--chart", action="store_true", help="draw the headline in docs/images/speed.svg")
    add_argument("--generate", action="store_true", help="only generate the workloads")
    arguments = parser.parse_intermixed_args()
    arguments.sections = arguments.sections or list(SECTIONS)
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"unknown section {unknown[0]}; expected one of {', '.join(SECTIONS)}")
    if arguments.rows < MIN_ROWS or arguments.rounds < 1:
        parser.error(f"--rows must be at least {MIN_ROWS}, and --rounds at least 1")
    if arguments.chart and "headline" not in arguments.sections:
        parser.error("--chart needs the section headline")
    required_programs = [
        "curl",
        *(program for name in arguments.sections for program in REQUIRED_PROGRAMS.get(name, [])),
    ]
    required_programs += [
        program
        for program in (arguments.binary, arguments.bare, arguments.calamine, arguments.parquet_decode)
        if program
    ]
    if missing := [str(program) for program in required_programs if not shutil.which(program)]:
        parser.error(f"can't find these programs: {', '.join(missing)}")
    return arguments


def build_target(kind: str, name: str) -> Path:
    options = ["--release", "--locked", "--message-format=json-render-diagnostics", f"--{kind}", name]
    messages = map(
        json.loads,
        run_command(["cargo", "build", "--manifest-path", ROOT / "Cargo.toml", *options]).splitlines(),
    )
    return next(
        Path(message["executable"])
        for message in messages
        if message.get("executable") and message["target"]["name"] == name
    )


def main() -> None:
    arguments = parse_arguments()
    binary, bare, calamine = arguments.binary, arguments.bare, arguments.calamine
    parquet_decode = arguments.parquet_decode
    if not binary and not arguments.generate:
        binary = build_target("bin", "rowgate")
        if not calamine and "formats" in arguments.sections:
            calamine = build_target("bench", "calamine")
        if not parquet_decode and "columnar" in arguments.sections:
            parquet_decode = build_target("bench", "parquet_decode")
    if not bare and not arguments.generate:
        bare = build_target("bench", "bare")
    chart = ROOT / "docs/images/speed.svg" if arguments.chart else None
    data_directory = arguments.data / str(arguments.rows)
    settings = Settings(
        arguments.rows, arguments.rounds, data_directory, binary, bare, calamine, parquet_decode, chart
    )
    for name in arguments.sections:
        SECTIONS[name].prepare_workloads(settings)
    if arguments.generate:
        return
    # Otherwise the disk is still writing new workloads while the first ones are timed.
    run_command(["sync"])
    print(
        f"{machine.describe_machine(binary)} Each figure is the median of {settings.rounds} interleaved runs.\n"
    )
    for name in arguments.sections:
        print(f"## {name.capitalize()}\n", flush=True)
        start_time = time.perf_counter()
        SECTIONS[name].run_benchmarks(settings)
        print(f"{name} took {time.perf_counter() - start_time:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
