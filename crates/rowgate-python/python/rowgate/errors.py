"""The exceptions of the package. A rejected row is never an exception."""

from collections.abc import Sequence
from typing import Any


class RowgateError(Exception):
    """The base class. `code` is the stable error code of the HTTP API."""

    def __init__(self, message: str, code: str = "internal") -> None:
        super().__init__(message)
        self.code = code


class SchemaError(RowgateError):
    """A schema or a dataset is invalid. `faults` has the path and the message of each error in it."""

    faults: Sequence[tuple[str, str]] = ()


class ParameterError(RowgateError, ValueError):
    """An option is unknown or has an invalid value."""


class InputError(RowgateError):
    """The input is empty, malformed or in an unsupported format."""


class HeaderMismatchError(InputError):
    """The columns of the input do not match the schema, or its tables do not match the dataset."""


class LimitExceededError(RowgateError):
    """The input exceeds the limit that the message names."""


class AccessError(RowgateError):
    """The token is missing or invalid, or does not allow the request."""


class NotFoundError(RowgateError):
    """The schema, dataset, list, version or run does not exist, or is retired."""


class UnavailableError(RowgateError):
    """The server is unreachable, or still responded with 503 to the last retry."""


class BatchFailedError(RowgateError):
    """The batch was validated, and failed a gate. `summary` is the summary of its report."""

    summary: dict[str, Any]


_CLASSES_BY_CODE: dict[str, type[RowgateError]] = {
    "invalid_schema": SchemaError,
    "invalid_parameter": ParameterError,
    "empty_body": InputError,
    "malformed_body": InputError,
    "unsupported_format": InputError,
    "header_mismatch": HeaderMismatchError,
    "file_mismatch": HeaderMismatchError,
    "limit_exceeded": LimitExceededError,
    "unauthorized": AccessError,
    "forbidden": AccessError,
    "not_found": NotFoundError,
    "schema_retired": NotFoundError,
    "dataset_retired": NotFoundError,
    "unavailable": UnavailableError,
}


def create_error(code: str, message: str, faults: Sequence[tuple[str, str]] = ()) -> RowgateError:
    """Returns an exception of the class that corresponds to `code`."""
    error = _CLASSES_BY_CODE.get(code, RowgateError)(message, code)
    if isinstance(error, SchemaError):
        error.faults = faults
    return error
