"""Validation and inference in this process."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, overload

from . import _native
from ._inputs import Inputs, iterate_directory, resolve_contents
from ._options import OptionValue, Parameters, format_options
from ._result import FrameT, Result
from ._rows import RowLoader, write_files
from ._schema import Lists, Schema, SchemaSource, StrPath, resolve_schema


@overload
def validate(
    data: FrameT,
    schema: SchemaSource,
    *,
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    output_directory: StrPath | None = None,
    output_format: str | None = None,
    **options: OptionValue,
) -> Result[FrameT]: ...


@overload
def validate(
    data: object,
    schema: SchemaSource,
    *,
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    output_directory: StrPath | None = None,
    output_format: str | None = None,
    max_results: int | None = None,
    **options: OptionValue,
) -> Result[Any]: ...


def validate(
    data: object,
    schema: SchemaSource,
    *,
    lists: Lists | None = None,
    parameters: Parameters | None = None,
    expect_rows: int | None = None,
    output_directory: StrPath | None = None,
    output_format: str | None = None,
    max_results: Any = None,
    **options: OptionValue,
) -> Result[Any]:
    """Validates every row of `data`. A rejected row raises nothing; see `Result.raise_for_status`.

    Args:
        data: A Polars or pandas DataFrame, any Arrow stream, or one or more paths. For a dataset, also a
            mapping from table names to those.
        schema: A `Schema`, the path of a schema or dataset, or its document as a mapping.
        lists: The values, or the path of the file, of each list that the schema references.
        parameters: The value of each `:name` in the checks.
        expect_rows: Fails the batch unless it has exactly this many rows.
        output_directory: Receives the accepted rows, the rejected rows and the report as files.
        output_format: The format of those files. The default is the input's format.
        max_results: The number of row results that the report of a file lists. The default is 1,000.
        options: `format`, reading options such as `delimiter`, and limits such as `max_key_bytes`.
    """
    compiled_schema = resolve_schema(schema, lists)
    inputs = Inputs(data)
    if inputs.is_mapping and not compiled_schema.is_dataset:
        raise TypeError("`data` is a mapping of tables, so `schema` must be a dataset")
    if compiled_schema.is_dataset and inputs.frames and not inputs.is_mapping:
        raise TypeError("`schema` is a dataset, so `data` must be a mapping from table names to frames")
    output_options = inputs.build_output_options(output_directory, output_format, max_results)
    option_pairs = format_options({**options, **output_options, "expect_rows": expect_rows}, parameters)
    summary_text, is_withheld, report, named_chunks = _native.validate_sources(
        compiled_schema._definition, list(iterate_native_sources(inputs)), option_pairs
    )
    summary, files, paths = json.loads(summary_text), dict(named_chunks), None
    if output_directory is not None:
        files, paths = {}, write_files(output_directory, files, report, summary, is_withheld)
    load_files = None if paths and inputs.has_files else lambda: files
    load_rows = RowLoader(report, inputs.frames, load_files, compiled_schema.is_dataset)
    return Result(summary, report, load_rows, lambda: is_withheld, paths)


def iterate_native_sources(inputs: Inputs) -> Iterator[tuple[object, str | None, str | None, bool]]:
    for source in inputs.sources:
        content, table_name = source.content, source.table_name
        if not isinstance(content, Path):
            yield content.stream, table_name, table_name, False
        elif not content.is_dir():
            yield str(content), content.as_posix(), table_name, False
        else:
            # A dataset assigns the files in a directory that is named after a table to that table.
            prefix = f"{table_name}/" if table_name else f"{content.name}/" if len(inputs.sources) > 1 else ""
            yield from ((str(path), prefix + name, None, True) for path, name in iterate_directory(content))


def infer(
    data: object,
    *,
    strictness: str | None = None,
    tolerance: float | str | None = None,
    types: str | None = None,
    **options: OptionValue,
) -> Schema:
    """Infers a schema that accepts `data`, which is a frame, an Arrow stream or the path of a file.

    Args:
        strictness: `"tight"` adds the constraints that the rows satisfy. The default is `"loose"`.
        tolerance: The fraction of a column's values that its type may reject, as `0.01` or `"1%"`.
        types: `"string"` makes every column text.
        options: As for `validate`.
    """
    content, *other_contents = resolve_contents(data)
    if other_contents:
        raise TypeError("`infer` reads one frame or one file")
    option_pairs = format_options(
        {**options, "strictness": strictness, "tolerance": tolerance, "types": types}
    )
    return Schema.from_text(
        _native.infer_schema(str(content) if isinstance(content, Path) else content.stream, option_pairs)
    )
