"""Cuts rows into requests.

The server tells equal rows without an id apart by counting them within one request, so equal rows
must travel together: in two requests they would be taken for one event.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hotspring._frames import is_frame, is_series, to_arrow
from hotspring._likeness import groups_of_like_rows, likeness
from hotspring._values import row_json


@dataclass(frozen=True)
class Batch:
    body: bytes
    content_type: str
    indices: Sequence[int]  # of its rows, among all


def batches(rows: Any, size: float) -> Iterator[Batch]:
    """Each has about `size` bytes before compression."""
    if isinstance(rows, Mapping) or is_series(rows):
        return _json_batches([rows], size)
    if is_frame(rows):
        return _table_batches(to_arrow(rows), size)
    return _json_batches(rows, size)


def _json_batches(rows: Iterable[Any], size: float) -> Iterator[Batch]:
    lines = [row_json(dict(row) if is_series(row) else row) for row in rows]
    members: list[list[int]] = []
    home: dict[int, list[int]] = {}
    filled = size
    fits = sum(map(len, lines)) <= size
    for index, line in enumerate(lines):
        group = 0 if fits else likeness(line)
        if group not in home:
            if filled >= size:
                members.append([])
                filled = 0
            home[group] = members[-1]
        home[group].append(index)
        filled += len(line)
    for indices in members:
        yield Batch(b"\n".join(lines[i] for i in indices), "application/x-ndjson", indices)


def _table_batches(table: pa.Table, size: float) -> Iterator[Batch]:
    if table.num_rows == 0:
        return
    if table.nbytes <= size:
        yield _parquet_batch(table, range(table.num_rows))
        return
    rows_each = max(1, size * table.num_rows // table.nbytes)
    indices: list[int] = []
    for group in groups_of_like_rows(table):
        indices += group
        if len(indices) >= rows_each:
            yield _parquet_batch(table.take(indices), indices)
            indices = []
    if indices:
        yield _parquet_batch(table.take(indices), indices)


def _parquet_batch(table: pa.Table, indices: Sequence[int]) -> Batch:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return Batch(sink.getvalue().to_pybytes(), "application/vnd.apache.parquet", indices)
