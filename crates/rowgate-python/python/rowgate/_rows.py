"""Builds the accepted and rejected rows of a result from the input frames or from the row files."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal, TypeAlias
from uuid import uuid4

import pyarrow as pa  # type: ignore[import-untyped]

from . import _native
from ._frames import Frame
from ._schema import StrPath
from .errors import RowgateError, create_error

RowKind: TypeAlias = Literal["accepted", "rejected"]
RowFiles: TypeAlias = Mapping[str, Iterable[bytes]]
"""The content of each file, by its name in the zip of `output=split`. Each can be read once."""


class RowLoader:
    def __init__(
        self,
        report: bytes,
        frames: Mapping[str, Frame],
        load_files: Callable[[], RowFiles] | None,
        is_dataset: bool,
    ) -> None:
        """`load_files` is `None` if the rows of files were written to a directory."""
        self._report, self._frames, self._load_files, self._is_dataset = (
            report,
            frames,
            load_files,
            is_dataset,
        )

    def __call__(self, kind: RowKind) -> Any:
        if self._load_files is None:
            raise create_error("invalid_parameter", "the rows are in `output_directory`; see `result.files`")
        rows_by_table = {}
        for key, frame in self._frames.items():
            table_name = key if key in self._rejections else self._find_table_name(key)
            is_accepted, errors = self._rejections[table_name]
            rows_by_table[table_name] = (
                frame.select_accepted(is_accepted)
                if kind == "accepted"
                else frame.select_rejected(is_accepted, errors)
            )
        for name, chunks in self._load_files().items():
            file_kind, _, table_name = name.rpartition(".")[0].partition("/")
            if file_kind == kind and table_name not in rows_by_table:
                rows_by_table[table_name] = pa.ipc.open_stream(b"".join(chunks)).read_all()
        if not rows_by_table:
            raise RowgateError(f"the server withheld the {kind} rows")
        return rows_by_table if self._is_dataset else rows_by_table[""]

    @cached_property
    def _rejections(self) -> dict[str, tuple[pa.BooleanArray, pa.RecordBatch]]:
        return read_rejections(self._report)

    def _find_table_name(self, key: str) -> str:
        """Returns the table that took the frame under `key`, which differs from its name in case or spacing."""
        tables = json.loads(self._report)["tables"]
        return next(str(table["name"]) for table in tables for file in table["files"] if file["name"] == key)


def read_rejections(report: bytes) -> dict[str, tuple[pa.BooleanArray, pa.RecordBatch]]:
    """Returns, by table name, whether each row is accepted, and the index and errors of each rejected row."""
    return {
        name: (pa.record_batch(mask).column(0), pa.record_batch(errors))
        for name, mask, errors in _native.read_rejections(report)
    }


def write_files(
    output_directory: StrPath, files: RowFiles, report: bytes, summary: Mapping[str, Any], is_withheld: bool
) -> dict[str, Path]:
    """Returns the path of each written file, by its name without the extension."""
    omits_accepted = is_withheld or (summary["rows"] > 0 and summary["accepted"] == 0)
    contents = {**files, "report.json": [report]}
    paths = {}
    # The accepted rows are written last, so the other files exist when a consumer sees them.
    for name in sorted(contents, key=lambda name: name.startswith("accepted")):
        if name.startswith("/") or ".." in PurePosixPath(name).parts:
            raise RowgateError(f"the output file {name!r} is outside `output_directory`")
        if not (omits_accepted and name.startswith("accepted")):
            paths[name.rpartition(".")[0]] = path = Path(output_directory, name)
            write_atomically(path, contents[name])
    return paths


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with temporary_path.open("xb") as file:
            file.writelines(chunks)
        os.replace(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)
