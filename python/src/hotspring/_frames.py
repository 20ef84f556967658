"""pandas, Polars and Arrow frames, to Arrow and back. pandas and Polars need not be installed."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol
from uuid import UUID

import pyarrow as pa

from hotspring._values import PathLike, json_value

if TYPE_CHECKING:
    import pandas as pd

# What Arrow calls a pandas index that has no name.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class Frame(Protocol):
    """A table that can give itself as Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def _is_from(library: str, frame: object) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def is_series(value: object) -> bool:
    """As `iloc` and `iterrows` give a row of a pandas frame."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].Series)


def is_frame(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or _is_from("pandas", value)


def column_names(frame: Any) -> list[Any]:
    """Of a frame that `with_columns` takes. A pandas index counts if it has a name."""
    if _is_from("pandas", frame):
        return [*frame.columns, *_index_names(frame)]
    if _is_from("polars", frame):
        return list(frame.columns)
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(frame.column_names)
    raise TypeError(
        "the rows must be a pandas or Polars DataFrame, or an Arrow Table or RecordBatch, not "
        f"{type(frame).__module__}.{type(frame).__name__}"
    )


def to_arrow(frame: Any, names: Sequence[str] | None = None) -> pa.Table:
    """The named columns, or all of them but an unnamed index."""
    if _is_from("pandas", frame) or _is_from("polars", frame):
        read = _pandas_column if _is_from("pandas", frame) else _polars_column
        wanted = column_names(frame) if names is None else names
        table = pa.table([read(frame, name) for name in wanted], list(map(str, wanted)))
    else:
        table = pa.table(frame) if names is None else pa.table(frame).select(names)
    for name, count in Counter(table.column_names).items():
        if count > 1:
            raise ValueError(f"two columns are named {name!r}")
    if names is None:
        table = table.drop_columns(list(filter(_UNNAMED_INDEX.fullmatch, table.column_names)))
    for place, field in enumerate(table.schema):
        if field.type == pa.uuid():  # Arrow cannot group rows by this type
            text = pa.array(json_value(table.column(place)), pa.string())
            table = table.set_column(place, field.name, text)
    return table


def write_arrow(table: pa.Table, path: PathLike) -> None:
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=1 << 16)


def with_columns(frame: Any, added: pa.Table) -> Any:
    """A frame of the same kind. Its own columns are not converted, so they keep their types.

    It shares no memory with `added`, which may so be a mapped file.
    """
    if _is_from("pandas", frame):
        import pandas as pd

        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            values = threads.map(_pandas_values, added.columns)
            columns = dict(zip(added.column_names, values, strict=True))
        return pd.concat([frame, pd.DataFrame(columns, copy=False).set_axis(frame.index)], axis=1)
    added = pa.table([_copy(column) for column in added.columns], schema=added.schema)
    if _is_from("polars", frame):
        return frame.hstack(sys.modules["polars"].DataFrame(added))
    for field, column in zip(added.schema, added.columns, strict=True):
        frame = frame.append_column(
            field, column if isinstance(frame, pa.Table) else column.combine_chunks()
        )
    return frame


def _copy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    device = pa.default_cpu_memory_manager()
    return pa.chunked_array([chunk.copy_to(device) for chunk in column.chunks], column.type)


def _index_names(frame: "pd.DataFrame") -> list[Any]:
    return [name for name in frame.index.names if name is not None and name not in frame.columns]


def _pandas_column(frame: "pd.DataFrame", name: Any) -> pa.Array:
    if list(frame.columns).count(name) > 1:
        raise ValueError(f"two columns are named {name!r}")
    values = frame[name] if name in frame.columns else frame.index.get_level_values(name)
    if name in frame.columns and name in frame.index.names and not _repeats_index(frame, name):
        raise ValueError(f"a column and the index are both named {name!r}, and their values differ")
    categories = getattr(values.dtype, "categories", None)
    if categories is not None and categories.dtype == object:
        values = values.astype(object)
    return _array(name, _as_sent(values) if values.dtype == object else values)


def _repeats_index(frame: "pd.DataFrame", name: Any) -> bool:
    """As `set_index(drop=False)` leaves a column."""
    return bool(frame.index.get_level_values(name).equals(sys.modules["pandas"].Index(frame[name])))


def _polars_column(frame: Any, name: str) -> pa.Array:
    column = frame[name]
    if column.dtype == sys.modules["polars"].Object:  # Arrow would get the objects' addresses
        return _array(name, _as_sent(column.to_list()))
    return column.to_arrow()


def _as_sent(objects: Any) -> Any:
    """As in JSON where Arrow would misread them: UUIDs, float32s among other numbers, and times
    with and without a zone.
    """
    kinds = set(map(type, objects))
    if any(issubclass(kind, datetime) for kind in kinds):
        # NaT differs from itself.
        times = (each for each in objects if isinstance(each, datetime) and each == each)
        if len({time.tzinfo is None for time in times}) > 1:
            return json_value(objects)
    misread = any(issubclass(kind, UUID) or kind.__name__ == "float32" for kind in kinds)
    return json_value(objects) if misread else objects


def _array(name: Any, values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"column {name!r} does not hold values of one type: {error}") from None


def _pandas_values(column: pa.ChunkedArray) -> Any:
    import pandas as pd

    if pa.types.is_nested(column.type):
        values = column.to_pylist()
        as_served = map(dict, values) if pa.types.is_map(column.type) else values
        return pd.Series(list(as_served), dtype=object)
    # By default a null would turn integers into floats, which lose digits.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    mapper = nullable.get if column.null_count else None
    if column.num_chunks > 1 and column.type in (pa.int64(), pa.float64()):
        return column.to_pandas(types_mapper=mapper)  # to join the chunks is to copy them
    return _copy(column).to_pandas(types_mapper=mapper).copy()  # or it might be read-only
