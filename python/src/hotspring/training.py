"""Point-in-time training sets on one machine."""

import tempfile
from pathlib import Path
from typing import TypeVar, cast

import pyarrow as pa

from hotspring._frames import Frame, column_names, to_arrow, with_columns, write_arrow
from hotspring._manifest import Manifest, needed_columns
from hotspring._program import Program, flags
from hotspring._scratch import AttributeFrames, Definitions, Events, scratch_store, with_frames
from hotspring._values import Features, PathLike, features_text

FrameT = TypeVar("FrameT", bound=Frame)


def training_set(
    rows: FrameT,
    time_column: str,
    features: Features,
    *,
    exclude_own_time: bool = False,
    as_known: bool = False,
    full_feature_names: bool = False,
    time_format: str | None = None,
    server: str | None = None,
    key: str | None = None,
    config: PathLike | None = None,
    data: PathLike | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    program: PathLike | None = None,
    quiet: bool = False,
) -> FrameT:
    """Adds to each row its features as of its time, and gives a frame of the same kind.

    `rows` is a pandas or Polars DataFrame, or an Arrow Table or RecordBatch, with `time_column`
    and a column for each join key and request field that the features need. Its rows, order, index
    and other columns are kept. `features` is a feature service, or references such as
    "view:feature", "view:*" and "entity:attribute".

    `exclude_own_time` ignores events at exactly a row's time, and `as_known` those that arrived
    after it. The events are those at `server`, or else in the folder `data`. `config` is the
    definitions file to compute by, whatever a server runs, and it is not put in force; with
    `server` and no `config`, the server's are used. These and the other options mean what the
    flags of `hotspring training-set` do.
    `program` is that program; the default is $HOTSPRING_BIN, then the wheel's own, then
    `hotspring` on PATH.
    """
    core = Program(program, config, data, server, quiet, key)
    options = flags(
        time_format=time_format,
        features=features_text(features),
        exclude_own_time=exclude_own_time,
        as_known=as_known,
        full_feature_names=full_feature_names,
        memory=memory,
        threads=threads,
    )
    return _with_features(core, rows, time_column, options)


def compute(
    definitions: Definitions,
    events: Events,
    rows: FrameT,
    time_column: str,
    features: Features,
    *,
    attributes: AttributeFrames | None = None,
    exclude_own_time: bool = False,
    as_known: bool = False,
    full_feature_names: bool = False,
    time_format: str | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    program: PathLike | None = None,
    quiet: bool = False,
) -> FrameT:
    """Gives what `training_set` would, from frames and with no store or server.

    `definitions` is a path, YAML text or a dict; in the last two, paths start from the working
    folder. `events` has a frame for each source, and `attributes` one for each entity, with the
    column `event_time` or else in an `Attributes`. A row that a store would reject is a
    TrainingError, and a mistake in the definitions a DefinitionsError. Of rows that deliver one
    event, the first counts, and a conflict gets a warning.
    """
    options = flags(
        time_format=time_format,
        features=features_text(features),
        exclude_own_time=exclude_own_time,
        as_known=as_known,
        full_feature_names=full_feature_names,
        memory=memory,
        threads=threads,
    )
    with scratch_store(definitions, program, quiet) as empty:
        core = with_frames(empty, events, attributes)
        return _with_features(core, rows, time_column, options)


def _with_features(core: Program, rows: FrameT, time_column: str, options: list[str]) -> FrameT:
    names = column_names(rows)
    needed: list[str] = []
    with tempfile.TemporaryDirectory(prefix="hotspring-") as scratch:
        rows_path, out_path = Path(scratch, "rows.arrow"), Path(scratch, "out.arrow")

        def write_rows(needs: Manifest) -> None:
            needed.extend(needed_columns(needs, names, time_column))
            write_arrow(to_arrow(rows, needed), rows_path)

        files = flags(rows=rows_path, out=out_path, time_column=time_column)
        core.run("training-set", *files, *options, write_rows=write_rows)
        with pa.memory_map(str(out_path)) as file:
            result = pa.ipc.open_file(file).read_all()
            return cast(FrameT, with_columns(rows, result.drop_columns(needed)))
