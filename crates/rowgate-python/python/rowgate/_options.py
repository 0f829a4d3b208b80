"""Converts keyword arguments to the names and values of the HTTP API's query parameters."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import TypeAlias

OptionValue: TypeAlias = str | int | float | Decimal | date | None
Parameters: TypeAlias = Mapping[str, OptionValue]
OptionPairs: TypeAlias = list[tuple[str, str]]


def format_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, date) else str(value)


def format_options(options: Mapping[str, OptionValue], parameters: Parameters | None = None) -> OptionPairs:
    """Omits the options that are `None`. `parameters` are those of the checks."""
    pairs = [*options.items(), *((f"param.{name}", value) for name, value in (parameters or {}).items())]
    return [(name, format_value(value)) for name, value in pairs if value is not None]
