"""Validates DataFrames and files against Rowgate schemas.

`validate` and `infer` run the engine in this process, `Client` calls a server, and `rowgate.spark` runs the
engine on Spark's executors.
"""

from ._client import Client
from ._local import infer, validate
from ._native import __version__
from ._result import Result
from ._schema import Schema
from .errors import (
    AccessError,
    BatchFailedError,
    HeaderMismatchError,
    InputError,
    LimitExceededError,
    NotFoundError,
    ParameterError,
    RowgateError,
    SchemaError,
    UnavailableError,
)

__all__ = [
    "AccessError",
    "BatchFailedError",
    "Client",
    "HeaderMismatchError",
    "InputError",
    "LimitExceededError",
    "NotFoundError",
    "ParameterError",
    "Result",
    "RowgateError",
    "Schema",
    "SchemaError",
    "UnavailableError",
    "__version__",
    "infer",
    "validate",
]
