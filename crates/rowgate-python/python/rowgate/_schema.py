"""Loads schemas and datasets, with the schemas and the lists that they reference."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._frames import list_present_values
from ._options import format_value
from .errors import create_error

StrPath: TypeAlias = str | os.PathLike[str]
Lists: TypeAlias = Mapping[str, StrPath | Iterable[object]]

SCHEMA_SUFFIXES = ("", ".yaml", ".yml", ".json")
MAX_CACHED_SCHEMAS = 64


class Schema:
    """A compiled schema or dataset. It can be shared between threads, and pickled.

    `source` is the path of a YAML or JSON file, or the document as a mapping. `lists` has the values, or the
    path of the file, of each list that it references.
    """

    def __init__(self, source: StrPath | Mapping[str, Any], *, lists: Lists | None = None) -> None:
        directory = Path() if isinstance(source, Mapping) else Path(source).parent
        self._compile(read_document(source), *create_loaders(directory, lists or {}))

    @classmethod
    def from_text(cls, text: str, *, lists: Lists | None = None) -> "Schema":
        """Compiles a YAML or JSON document."""
        return compile_schema(text.encode(), *create_loaders(Path(), lists or {}))

    @property
    def text(self) -> str:
        """The document as YAML or JSON."""
        return self._document.decode(
            "utf-16" if self._document[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )

    @property
    def is_dataset(self) -> bool:
        return self._definition.is_dataset

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Schema.from_text({self.text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_schema, (self._document, self._schemas, self._lists)

    def _compile(
        self,
        document: bytes,
        load_schema: Callable[[str, int | None], bytes],
        load_list: Callable[[str], list[str]],
    ) -> None:
        self._document = document
        self._schemas: dict[tuple[str, int | None], bytes] = {}
        self._lists: dict[str, list[str]] = {}
        self._definition = _native.Definition(
            document,
            lambda name, version: self._schemas.setdefault((name, version), load_schema(name, version)),
            lambda name: self._lists.setdefault(name, load_list(name)),
        )


SchemaSource: TypeAlias = Schema | StrPath | Mapping[str, Any]

_schemas_by_document: dict[bytes, Schema] = {}


def compile_schema(
    document: bytes, load_schema: Callable[[str, int | None], bytes], load_list: Callable[[str], list[str]]
) -> Schema:
    schema = Schema.__new__(Schema)
    schema._compile(document, load_schema, load_list)
    return schema


def restore_schema(
    document: bytes, schemas: dict[tuple[str, int | None], bytes], lists: dict[str, list[str]]
) -> Schema:
    return compile_schema(document, lambda name, version: schemas[name, version], lists.__getitem__)


def resolve_schema(source: SchemaSource, lists: Lists | None) -> Schema:
    """Compiles `source`, unless an equal document that references nothing was compiled before."""
    if isinstance(source, Schema):
        if lists:
            raise create_error("invalid_parameter", "a compiled `Schema` already has its lists; omit `lists`")
        return source
    if cached_schema := _schemas_by_document.get(read_document(source)):
        return cached_schema
    schema = Schema(source, lists=lists)
    if not schema._schemas and not schema._lists:
        if len(_schemas_by_document) >= MAX_CACHED_SCHEMAS:
            _schemas_by_document.clear()
        _schemas_by_document[schema._document] = schema
    return schema


def read_document(source: StrPath | Mapping[str, Any]) -> bytes:
    if isinstance(source, Mapping):
        return json.dumps(dict(source), default=format_value, ensure_ascii=False).encode()
    if isinstance(source, str) and "\n" in source:
        raise create_error(
            "invalid_parameter", "a `str` schema is a path; pass YAML text to `Schema.from_text`"
        )
    with open(os.fspath(source), "rb") as file:
        return file.read()


def create_loaders(
    directory: Path, lists: Lists
) -> tuple[Callable[[str, int | None], bytes], Callable[[str], list[str]]]:
    def load_schema(name: str, _version: int | None) -> bytes:
        candidates = [directory / f"{name}{suffix}" for suffix in SCHEMA_SUFFIXES]
        return next(filter(Path.is_file, candidates), candidates[0]).read_bytes()

    def load_list(name: str) -> list[str]:
        if name not in lists:
            raise create_error("invalid_parameter", f"the schema references a list; add {name!r} to `lists`")
        values = lists[name]
        if isinstance(values, str | os.PathLike):
            return _native.parse_list(Path(values).read_bytes(), name, Path(values).name)
        return [text for text in map(format_value, list_present_values(values)) if text]

    return load_schema, load_list
