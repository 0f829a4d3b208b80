"""The functions that run on the executors, in `mapInArrow`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from .. import _native
from .._frames import ERROR_COLUMNS
from .._options import OptionPairs
from .._rows import read_rejections
from .._schema import Schema

COUNT_NAMES = ("rows", "accepted", "rejected", "warned")
GROUP_KEYS = ("code", "column", "rule", "path")


@dataclass(frozen=True)
class TableTask:
    """The columns of the batches have generated names, so that none collides with a column of the input."""

    schema: Schema
    table_index: int
    current_date: str
    options: OptionPairs
    input_names: list[str]
    """The names of the input's columns."""
    validated_names: list[str]
    """For each of them, the column of a batch that the engine reads."""

    def create_validator(self) -> _native.PartitionValidator:
        return _native.PartitionValidator(
            self.schema._definition, self.table_index, self.current_date, self.options
        )

    def encode_keys(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        validator = self.create_validator()
        for batch in batches:
            yield pa.record_batch(validator.encode_keys(self._select_input(batch))).append_column(
                "row", batch["row"]
            )

    def validate_batches(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Adds the error columns, and `totals` to the first row of each batch.

        As a part of the output, the totals of a failed task attempt are discarded with its rows.
        """
        validator = self.create_validator()
        for batch in filter(len, batches):
            summary, report, state = validator.validate_rows(
                self._select_input(batch), list_violations(batch)
            )
            is_accepted, errors = read_rejections(report)[""]
            output, nulls = batch.select(range(len(self.input_names))), pa.nulls(len(batch), pa.string())
            for name in ERROR_COLUMNS:
                cells = pc.replace_with_mask(nulls, pc.invert(is_accepted), errors[name].cast(pa.string()))
                output = output.append_column(name, cells)
            totals = json.dumps({"summary": json.loads(summary), "state": state})
            yield output.append_column("totals", pa.concat_arrays([pa.array([totals]), nulls[1:]]))

    def _select_input(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch.select(self.validated_names).rename_columns(self.input_names)


def list_violations(batch: pa.RecordBatch) -> list[tuple[int, str, int, int, int | None]]:
    if "violations" not in batch.schema.names:
        return []
    violations = batch["violations"]
    arrays = [pc.list_parent_indices(violations), *pc.list_flatten(violations).flatten()]
    return list(zip(*(array.to_pylist() for array in arrays), strict=True))


def merge_partition_totals(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    texts = [text for batch in batches for text in batch["totals"].to_pylist()]
    yield pa.record_batch({"totals": [json.dumps(merge_totals(texts))]})


def merge_totals(texts: Iterable[str]) -> dict[str, Any]:
    """Adds the counts of the summaries, and merges the states of the checks."""
    totals = [json.loads(text) for text in texts]
    summaries = [total["summary"] for total in totals]
    summary: dict[str, Any] = {name: sum(summary[name] for summary in summaries) for name in COUNT_NAMES}
    for severity in ("errors", "warnings"):
        counts: Counter[tuple[tuple[str, str], ...]] = Counter()
        for group in (group for summary in summaries for group in summary[severity]):
            counts[tuple((key, group[key]) for key in GROUP_KEYS if key in group)] += group["count"]
        summary[severity] = [{**dict(key), "count": count} for key, count in sorted(counts.items())]
    return {"summary": summary, "state": _native.merge_states([total["state"] for total in totals])}
