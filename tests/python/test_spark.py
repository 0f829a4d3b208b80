"""`rowgate.spark` on a local cluster of two executor processes, compared with a single process."""

import os
import random
import sys
from datetime import datetime

import pyarrow as pa
import pyspark
import pytest
import rowgate
import rowgate.spark
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


@pytest.fixture(scope="module")
def spark():
    os.environ |= {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": pyspark.__path__[0],
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "70",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        # The jobs are too short for generated code and the optimizing compiler to pay off.
        "spark.sql.codegen.wholeStage": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
        yield session


def get_comparable_summary(summary):
    def get_counts(groups):
        return {(group["code"], group.get("column"), group.get("rule")): group["count"] for group in groups}

    counts = {
        name: summary[name] for name in ("passed", "rows", "accepted", "rejected", "warned", "failed_gates")
    }
    return counts, summary.get("checks", []), get_counts(summary["errors"]), get_counts(summary["warnings"])


def collect_rows(frame):
    return frame.toArrow().sort_by("position").to_pylist()


def generate_table(row_count, **generators):
    rng = random.Random(row_count)
    columns = {name: [generate(rng) for _ in range(row_count)] for name, generate in generators.items()}
    return pa.table({"position": range(row_count), **columns})


TABLE = generate_table(
    600,
    id=lambda rng: rng.choice(["{}", "00{}"]).format(rng.randrange(300)),
    email=lambda rng: rng.choice([None, "a{}", "A{}"]) and f"{rng.choice('aA')}{rng.randrange(200)}",
    tag=lambda rng: rng.randrange(400),
    amount=lambda rng: rng.randrange(-10, 90) / 4,
)
COLUMNS = [
    {"name": "id", "type": "int32"},
    {"name": "email", "type": "string", "key_ignores": ["case"]},
    {"name": "tag", "type": "int32", "unique": True, "severity": "warning", "max_failed": 3},
    {"name": "amount", "type": "float64", "min": 0},
]
CHECKS = [
    {"name": "total", "check": "SUM(amount) = :total", "rows": "accepted"},
    {"name": "tags", "check": "COUNT(DISTINCT tag) > 10 AND STDDEV(amount) > 0"},
]


@pytest.mark.parametrize(
    ("keys", "partition_count"), [([["email"]], 1), ([["id"], ["email"], ["tag", "amount"]], 7)]
)
def test_rows_and_summary_equal_a_single_process(spark, keys, partition_count):
    schema = {"columns": COLUMNS, "unique": keys, "checks": CHECKS, "gates": {"max_rejected_percent": 5}}
    frame = spark.createDataFrame(TABLE).repartition(partition_count)
    result = rowgate.spark.validate(frame, schema, order_by="position", parameters={"total": 1})
    expected = rowgate.validate(TABLE, schema, parameters={"total": 1})
    assert result.valid_rows.schema == frame.schema and result.is_withheld
    assert collect_rows(result.valid_rows) == expected.valid_rows.to_pylist()
    assert collect_rows(result.rejected) == expected.rejected.to_pylist()
    assert get_comparable_summary(result.summary) == get_comparable_summary(expected.summary)


def test_retried_tasks_change_nothing(spark, tmp_path, monkeypatch):
    map_in_arrow = type(spark.range(1)).mapInArrow

    def map_with_failure(frame, function, output_type):
        def fail_first_attempt(batches):
            yield from function(batches)
            task = pyspark.TaskContext.get()
            if task.partitionId() == 1 and task.attemptNumber() == 0:
                (tmp_path / function.__name__).touch()
                raise RuntimeError("injected failure after the task's output")

        return map_in_arrow(frame, fail_first_attempt, output_type)

    monkeypatch.setattr(type(spark.range(1)), "mapInArrow", map_with_failure)
    schema = {"columns": COLUMNS, "primary_key": ["id"], "checks": CHECKS}
    frame = spark.createDataFrame(TABLE).repartition(4)
    result = rowgate.spark.validate(frame, schema, order_by=F.desc("position"))
    expected = rowgate.validate(TABLE.sort_by([("position", "descending")]), schema)
    assert {"encode_keys", "validate_batches"} <= set(os.listdir(tmp_path))
    assert collect_rows(result.valid_rows) == expected.valid_rows.sort_by("position").to_pylist()
    assert get_comparable_summary(result.summary) == get_comparable_summary(expected.summary)


def test_foreign_keys_equal_a_single_process(spark):
    def describe_table(name, *foreign_keys):
        columns = [{"name": name, "type": "int32", "min": 0} for name in ("id", "parent_id", "amount")]
        keys = [{"columns": ["parent_id"], **key} for key in foreign_keys]
        return {"name": name, "schema": {"columns": columns, "primary_key": ["id"]}, "foreign_keys": keys}

    dataset = {
        "tables": [
            describe_table("customers", {"references": {"table": "customers"}}),
            describe_table("orders", {"references": {"table": "customers", "list": "earlier"}}),
            describe_table("lines", {"references": {"table": "orders"}, "reject_parent": True}),
        ],
        "checks": [{"name": "total", "check": "SUM(orders.amount) = SUM(lines.amount)", "rows": "accepted"}],
    }
    generators = {"id": lambda rng: rng.randrange(100), "amount": lambda rng: rng.randrange(-1, 9)}
    tables = {
        "customers": generate_table(
            150, parent_id=lambda rng: rng.choice([None, None, None, rng.randrange(100)]), **generators
        ),
        "orders": generate_table(160, parent_id=lambda rng: rng.randrange(110), **generators),
        "lines": generate_table(170, parent_id=lambda rng: rng.randrange(100), **generators),
    }
    schema = rowgate.Schema(dataset, lists={"earlier": range(95, 105)})
    frames = {name: spark.createDataFrame(table).repartition(2) for name, table in tables.items()}
    result, expected = (
        rowgate.spark.validate(frames, schema, order_by="position"),
        rowgate.validate(tables, schema),
    )
    assert result.summary == expected.summary
    for name, table in zip(tables, expected.report["tables"], strict=True):
        assert collect_rows(result.valid_rows[name]) == expected.valid_rows[name].to_pylist()
        codes = [row["errorCode"] for row in collect_rows(result.rejected[name])]
        assert codes == expected.rejected[name]["errorCode"].to_pylist()
        assert table["summary"]["accepted"] > 0


def test_timestamps_are_local_where_the_schema_forbids_an_offset(spark):
    # This is what `rowgate convert` gives for a SQL `timestamp`, with a bound added.
    local = {"type": "timestamp", "precision": 6, "offset": "forbidden", "max": "2027-01-08T12:00:00"}
    columns = [
        {"name": "Created At", **local},
        {
            "name": "events",
            "type": "list",
            "items": {"type": "struct", "fields": [{"name": "time", **local}]},
        },
        {"name": "instant", "type": "timestamp", "offset": "required"},
    ]
    frame = spark.sql(
        "SELECT time AS created_at, array(struct(time)) AS events, time AS instant "
        "FROM VALUES (TIMESTAMP '2027-01-08 11:59:59.999999'), (TIMESTAMP '2027-01-08 12:00:01') AS times(time)"
    )
    result = rowgate.spark.validate(frame, {"columns": columns})
    assert result.accepted.schema == frame.schema
    assert result.accepted.toArrow()["created_at"].to_pylist() == [
        datetime.fromisoformat("2027-01-08T16:59:59.999999Z")
    ]
    assert [row.errorCode for row in result.rejected.collect()] == ["out_of_range;out_of_range"]


def test_an_empty_frame_has_its_header_and_gates_checked(spark):
    frame = spark.range(0)
    schema = {"columns": [{"name": "id", "type": "int64", "unique": True}], "gates": {"min_rows": 1}}
    assert rowgate.spark.validate(frame, schema).summary["failed_gates"] == ["min_rows"]
    with pytest.raises(rowgate.HeaderMismatchError, match="sku"):
        rowgate.spark.validate(frame, {"columns": [{"name": "sku", "type": "string", "required": True}]})
