"""The result of a validation, wherever it ran."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._display import format_html, format_verdict
from ._rows import RowKind
from .errors import BatchFailedError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

RowsT = TypeVar("RowsT")
FrameT = TypeVar("FrameT", "pl.DataFrame", "pl.LazyFrame", "pd.DataFrame")


class Result(Generic[RowsT]):
    """The verdict, the report and the rows of one batch. The rows are selected when they are first read.

    For a dataset, `accepted` and `rejected` are dictionaries by table name.
    """

    summary: dict[str, Any]
    """The `summary` of the report."""
    files: Mapping[str, Path]
    """The files in `output_directory`, under keys such as `accepted`, `rejected/orders` and `report`."""

    def __init__(
        self,
        summary: dict[str, Any],
        report: bytes,
        load_rows: Callable[[RowKind], RowsT],
        check_withheld: Callable[[], bool],
        files: Mapping[str, Path] | None = None,
    ) -> None:
        self.summary, self.files = summary, files or {}
        self._report, self._load_rows, self._check_withheld = report, load_rows, check_withheld

    @property
    def passed(self) -> bool:
        """Whether every gate and check passed. Without gates, one rejected row fails the batch."""
        return bool(self.summary["passed"])

    @cached_property
    def is_withheld(self) -> bool:
        """Whether a gate or a check that the schema or the call declares has failed."""
        return self._check_withheld()

    @cached_property
    def report(self) -> dict[str, Any]:
        """The report of the HTTP API, whose `results` are the rows with errors or warnings."""
        return dict(json.loads(self._report))

    @property
    def accepted(self) -> RowsT:
        """The rows to load. Raises `BatchFailedError` if `is_withheld`."""
        if self.is_withheld:
            raise self._create_error("the accepted rows are withheld, because the batch ")
        return self.valid_rows

    @cached_property
    def valid_rows(self) -> RowsT:
        """The rows without errors, whatever the gates."""
        return self._load_rows("accepted")

    @cached_property
    def rejected(self) -> RowsT:
        """The rows with errors, with the columns `errorCode` and `errorMessage` added."""
        return self._load_rows("rejected")

    def raise_for_status(self) -> None:
        """Raises `BatchFailedError` unless the batch passed."""
        if not self.passed:
            raise self._create_error("the batch ")

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<rowgate.Result: {format_verdict(self.summary)}>"

    def _repr_html_(self) -> str:
        return format_html(self.report)

    def _create_error(self, prefix: str) -> BatchFailedError:
        error = BatchFailedError(prefix + format_verdict(self.summary), "batch_failed")
        error.summary = self.summary
        return error
