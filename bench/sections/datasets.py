"""A load with foreign keys against DuckDB's anti-joins, a self-referring chain, and the key limit."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import rowgate
from markdown import format_duration, format_ratio, print_table
from peers import with_duckdb
from processes import Command, run_command, run_curl
from sections import Settings
from timing import create_timed_job, measure_interleaved
from workloads import Workload, tpch

KEY_LIMIT_BYTES_PER_ROW = 8
CHAIN_TABLE = {
    "name": "chain",
    "files": "*",
    "schema": {
        "columns": [{"name": name, "type": "int64"} for name in ("id", "parent")],
        "primary_key": ["id"],
    },
    "foreign_keys": [{"columns": ["parent"], "references": {"table": "chain"}}],
}


def prepare_workloads(settings: Settings) -> tuple[list[Path], dict[int, Path]]:
    """Returns the files of the load, and the chains by length. A chain's last row has no parent."""
    directory = settings.data_directory
    chains = {
        length: tpch.write_query_result(
            directory / f"chain{length}.csv", f"SELECT i AS id, i + 1 AS parent FROM range({length}) rows(i)"
        )
        for length in (settings.row_count // 10, settings.row_count)
    }
    return tpch.generate_files(directory / "tpch", tpch.define_tables(settings.row_count)), chains


def count_rejected_rows(tables: list[tpch.Table], paths: list[Path], reject_parent: bool) -> list[int]:
    """Finds the rejected rows with DuckDB, which reads each file once and keeps only its keys."""
    primary_keys = {table.name: table.primary_key for table in tables}
    with with_duckdb.open_connection() as connection:
        for table, path in zip(tables, paths, strict=True):
            name, key, columns = (
                table.name,
                ", ".join(table.primary_key),
                [column for column, _ in table.columns],
            )
            key_names = ", ".join(sorted(set(table.primary_key).union(*table.foreign_keys.values())))
            conditions = [f"{column.name} IS NOT NULL" for column in columns]
            conditions += [
                text for column in columns for text in with_duckdb.build_constraints(column, column.name)
            ]
            reader = with_duckdb.build_reader_call(
                Workload(path, columns, 0, []), {column.name for column in columns}
            )
            connection.execute(
                f"CREATE TEMP TABLE {name} AS SELECT {key_names}, {' AND '.join(conditions)} AS is_valid"
                f" FROM {reader.replace('store_rejects=True', 'store_rejects=False')}",
                [str(path)],
            )
            orphans = "".join(
                f" UNION SELECT {name}.rowid FROM {name} ANTI JOIN {parent}_accepted"
                f" USING ({', '.join(primary_keys[parent])})"
                for parent in table.foreign_keys
            )
            connection.execute(f"""
                CREATE TEMP TABLE {name}_rejected AS SELECT rowid AS id FROM {name} WHERE NOT is_valid {orphans};
                CREATE TEMP VIEW {name}_accepted AS
                    FROM (SELECT rowid AS id, * FROM {name}) ANTI JOIN {name}_rejected USING (id);
                INSERT INTO {name}_rejected SELECT id FROM {name}_accepted JOIN (
                    SELECT {key}, min(id) AS first_id FROM {name}_accepted GROUP BY ALL HAVING count(*) > 1
                ) USING ({key}) WHERE id > first_id""")
        if reject_parent:
            connection.execute("""
                INSERT INTO orders_rejected SELECT id FROM orders_accepted SEMI JOIN (
                    SELECT orderkey FROM lineitem WHERE rowid IN (FROM lineitem_rejected)
                ) USING (orderkey);
                INSERT INTO lineitem_rejected
                    SELECT id FROM lineitem_accepted ANTI JOIN orders_accepted USING (orderkey)""")
        return [
            connection.sql(f"SELECT count(*) FROM {table.name}_rejected").fetchall()[0][0] for table in tables
        ]


def build_command(server: rowgate.Server, document: object, path: Path) -> Command:
    dataset_path = server.temp_directory / "dataset.json"
    dataset_path.write_text(json.dumps(document))
    return [server.binary, "validate", "--dataset", dataset_path, path]


def measure_load(settings: Settings, paths: list[Path], reject_parent: bool) -> list[str]:
    tables = tpch.define_tables(settings.row_count)
    document = {"tables": [table.build_document(reject_parent) for table in tables]}
    counts: dict[str, list[int]] = {}
    with rowgate.start_server(settings.binary) as server:
        url = f"{server.put_document('datasets/tpch', document)}/validate?results=rejected"
        command = [*build_command(server, document, paths[0].parent), "--json", "--results", "rejected"]
        outputs = {name: server.temp_directory / name for name in ("request", "command")}
        actions: dict[str, Callable[[], object]] = {
            "request": partial(
                run_curl, *(f"-Ffile=@{path}" for path in paths), url, "-o", outputs["request"]
            ),
            "command": lambda: outputs["command"].write_text(run_command(command, allowed_exit_codes=(1,))),
            "duckdb": lambda: counts.update(duckdb=count_rejected_rows(tables, paths, reject_parent)),
        }
        jobs = {name: create_timed_job(action) for name, action in actions.items()}
        seconds = measure_interleaved(jobs, settings.rounds)
        for name, path in outputs.items():
            report = json.loads(path.read_text())
            counts[name] = [table["summary"]["rejected"] for table in report["tables"]]
        if not counts["request"] == counts["command"] == counts["duckdb"]:
            sys.exit(f"the rejected rows by table differ: {counts}")
        return [
            "With `reject_parent` on the lines" if reject_parent else "Foreign keys",
            f"{report['summary']['rejected']:,} of {report['summary']['rows']:,}",
            *map(format_duration, seconds.values()),
            format_ratio(seconds["duckdb"] / seconds["request"]),
            f"{server.read_peak_megabytes():.0f} MB",
        ]


def measure_chain(server: rowgate.Server, rounds: int, length: int, path: Path) -> list[str]:
    url = f"{server.put_document('datasets/chain', {'tables': [CHAIN_TABLE]})}/validate?results=rejected"
    job = partial(rowgate.time_request, url, Workload(path, [], length, []), f"{length},{length}")
    return [
        f"A chain of {length:,} rows, all rejected",
        format_duration(measure_interleaved({0: job}, rounds)[0]),
    ]


def measure_key_limit(server: rowgate.Server, settings: Settings, directory: Path) -> list[str]:
    document = {"tables": [table.build_document(False) for table in tpch.define_tables(settings.row_count)]}
    max_bytes = KEY_LIMIT_BYTES_PER_ROW * settings.row_count
    command = [*build_command(server, document, directory), "--max-key-bytes", str(max_bytes)]
    job = create_timed_job(lambda: run_command(command, allowed_exit_codes=(2,)))
    seconds = measure_interleaved({0: job}, settings.rounds)[0]
    return [f"The load, refused under `--max-key-bytes {max_bytes}`", format_duration(seconds)]


def run_benchmarks(settings: Settings) -> None:
    paths, chains = prepare_workloads(settings)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    header = [f"Six CSV files, {megabytes:.0f} MB", "Rejected rows", "HTTP", "Command line", "DuckDB"]
    rows = (measure_load(settings, paths, reject_parent) for reject_parent in (False, True))
    print_table([*header, "DuckDB / HTTP", "Server's peak memory"], rows)
    with rowgate.start_server(settings.binary) as server:
        chain_rows = [measure_chain(server, settings.rounds, length, path) for length, path in chains.items()]
        print_table(["Input", "Time"], [*chain_rows, measure_key_limit(server, settings, paths[0].parent)])
