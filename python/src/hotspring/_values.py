"""Python's values as the server reads them."""

import json
import os
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import quote
from uuid import UUID

Time = date | str  # a datetime is a date
Features = str | Sequence[str]
PathLike = str | os.PathLike[str]


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas need not be installed
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if getattr(getattr(value, "dtype", None), "str", "").startswith("<M8"):
        # NumPy would give a time in nanoseconds as a bare integer.
        return value.astype("datetime64[us]").tolist()
    for method in "to_pylist", "to_list", "tolist":  # Arrow; pandas and Polars; NumPy
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a value of type {type(value).__name__} cannot be sent: {value!r:.80}")


_SORTING_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"), sort_keys=True)
_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"))


def to_json(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()


def json_value(value: Any) -> Any:
    """In JSON's own types, with None for NaN and infinity."""
    return json.loads(to_json(value), parse_constant=lambda _: None)


def attributes_json(values: Mapping[str, Any]) -> bytes:
    """An attribute has no declared type, so a decimal sent as text would stay text."""

    def plain(value: Any) -> Any:
        if not isinstance(value, Decimal):
            return _plain(value)
        return int(value) if value.is_finite() and value == int(value) else float(value)

    return json.dumps(values, default=plain).encode()


def row_json(row: Any) -> bytes:
    """Equal rows give equal text."""
    if not isinstance(row, Mapping):
        raise TypeError(f"a row is a mapping from names to values, not {row!r:.80}")
    return _SORTING_ENCODER.encode(row).encode()


def to_text(value: Any) -> str:
    """A key's part or a time."""
    plain = json_value(value)
    if plain is None or isinstance(plain, list | dict):
        raise ValueError(f"{value!r} cannot be a key or a time")
    if isinstance(plain, float) and plain.is_integer() and abs(plain) < 2**53:
        plain = int(plain)  # as in an event, where 17850.0 is the key "17850"
    return plain if isinstance(plain, str) else json.dumps(plain)


def time_text(value: Time | None) -> str | None:
    return None if value is None else to_text(value)


def duration_text(value: timedelta | str | None) -> str | None:
    return f"{-(-value // timedelta(milliseconds=1))}ms" if isinstance(value, timedelta) else value


def features_text(features: Features) -> str:
    return features if isinstance(features, str) else ",".join(features)


def path_of(*parts: Any) -> str:
    # A proxy would take a bare ".." for a step up.
    return "".join("/" + quote(to_text(part), safe="").replace(".", "%2E") for part in parts)
