"""Stores intermediate DataFrames, so that every later stage reads the same rows."""

from pyspark.sql import DataFrame


def checkpoint_rows(rows: DataFrame) -> DataFrame:
    """Computes `rows` now. They survive the loss of an executor only if the session has a checkpoint directory."""
    session = rows.sparkSession
    # A Spark Connect session has no `sparkContext`.
    context = getattr(session, "_sc", None)
    directory = context.getCheckpointDir() if context else session.conf.get("spark.checkpoint.dir", None)
    return rows.checkpoint() if directory else rows.localCheckpoint()


def checkpoint_and_count(rows: DataFrame, condition: str) -> tuple[DataFrame, int]:
    """Like `checkpoint_rows`, for a loop. Also returns the number of rows that satisfy `condition`."""
    # A checkpoint keeps the size estimate of its plan, whose digits would double with each self-join. A
    # cached plan has its real size.
    cached_rows = rows.persist()
    try:
        row_count = cached_rows.where(condition).count()
        return checkpoint_rows(cached_rows.select("*")), row_count
    finally:
        cached_rows.unpersist()
