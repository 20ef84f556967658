"""Which rows the server may take for equal. To take too many for equal does no harm."""

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WORDS = {"": None, "true": True, "false": False}
_TEXT_TYPES = pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary()
_DECODER = json.JSONDecoder(parse_int=float, parse_constant=lambda _: None)


def likeness(row: bytes) -> int:
    """The same for all the ways to spell a row in JSON."""
    return hash(_canonical(_DECODER.decode(row.decode())))


def groups_of_like_rows(table: pa.Table) -> Iterator[list[int]]:
    compared = [each for each in map(_comparable, table.columns) if each is not None]
    names = [str(place) for place in range(len(compared))]
    numbered = pa.table([*compared, pa.array(range(table.num_rows))], [*names, "row"])
    if not names:
        yield numbered["row"].to_pylist()
        return
    grouped = numbered.group_by(names, use_threads=False).aggregate([("row", "list")])
    for chunk in grouped["row_list"].chunks:
        yield from chunk.to_pylist()


def _canonical(value: Any) -> Hashable:
    if isinstance(value, dict):
        cells = ((name.lower(), _canonical(cell)) for name, cell in value.items())
        return frozenset(cell for cell in cells if cell[1] is not None)
    if isinstance(value, list):
        return tuple(map(_canonical, value))
    return _read_text(value) if isinstance(value, str) else value


def _read_text(text: str) -> Hashable:
    if _NUMBER.fullmatch(text):
        return float(text)
    if _DATE.match(text):
        with suppress(ValueError):
            time = datetime.fromisoformat(text.replace("Z", "+00:00"))
            return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    return _WORDS.get(text.lower(), text)


def _comparable(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Text as what it spells, and NaN as null. None for a type that Arrow may not group by."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _comparable(column.cast(kind.value_type))
    if types.is_floating(kind):
        numbers = pc.add(column.cast(pa.float64()), 0.0)  # which turns -0.0 into 0.0
        return pc.if_else(pc.is_finite(numbers), numbers, None)
    if kind in _TEXT_TYPES:
        text = pc.fill_null(column.cast(pa.large_binary()), b"")
        spellings = pc.unique(text)
        meanings = (_read_text(each.decode(errors="replace")) for each in spellings.to_pylist())
        return pc.take(pa.array(map(hash, meanings), pa.int64()), pc.index_in(text, spellings))
    is_plain = (
        types.is_primitive(kind) or types.is_decimal(kind) or types.is_fixed_size_binary(kind)
    )
    return column if is_plain else None
