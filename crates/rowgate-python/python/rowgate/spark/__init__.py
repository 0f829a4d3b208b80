"""Validates Spark DataFrames. The engine runs on the executors, which need this package too."""

from ._job import validate

__all__ = ["validate"]
