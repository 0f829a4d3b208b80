"""Resolves the `data` argument to frames and files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._frames import Frame, wrap_frame
from ._options import OptionValue
from ._schema import StrPath
from .errors import create_error

DEFAULT_MAX_FILE_RESULTS = 1000


@dataclass(frozen=True)
class Source:
    content: Frame | Path
    table_name: str | None = None
    """The key of a mapping."""


class Inputs:
    """One frame, one or more paths, or a mapping from table names to either."""

    def __init__(self, data: object) -> None:
        self.is_mapping = isinstance(data, Mapping)
        items = data.items() if isinstance(data, Mapping) else [(None, data)]
        self.sources = [Source(content, name) for name, value in items for content in resolve_contents(value)]
        self.frames = {
            source.table_name or "": source.content
            for source in self.sources
            if not isinstance(source.content, Path)
        }
        self.has_files = len(self.frames) < len(self.sources)

    def build_output_options(
        self, output_directory: StrPath | None, output_format: str | None, max_results: int | None
    ) -> dict[str, OptionValue]:
        """The rows of a frame are selected by the results. Those of a file come from the row files."""
        if self.frames and max_results is not None:
            raise create_error("invalid_parameter", "`max_results` applies only to files")
        if output_format and output_directory is None:
            raise create_error("invalid_parameter", "`output_format` needs `output_directory`")
        options: dict[str, OptionValue] = {}
        if not self.frames:
            options["max_results"] = DEFAULT_MAX_FILE_RESULTS if max_results is None else max_results
        if output_directory is not None:
            options |= {"output": "split", "as": output_format}
        elif self.has_files:
            options |= {"output": "split", "as": "arrow"}
        return options


def resolve_contents(value: object) -> list[Frame | Path]:
    values: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if not values or not all(isinstance(item, str | os.PathLike) for item in values):
        return [wrap_frame(value)]
    paths = [Path(item) for item in values]
    for path in paths:
        path.stat()  # Raises the `OSError` for a missing file.
    return [*paths]


def iterate_directory(directory: Path) -> Iterator[tuple[Path, str]]:
    """Yields each file below `directory`, with its relative name."""

    def raise_error(error: OSError) -> None:
        raise error

    for parent, _, names in os.walk(directory, onerror=raise_error, followlinks=True):
        for name in names:
            path = Path(parent, name)
            yield path, path.relative_to(directory).as_posix()
