"""The rows that `training-set` takes, the files that it writes, and what it refuses."""

import csv
import gzip
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from payments import definitions, payment
from times import HOUR, NOON, as_datetime
from training_sets import run_training, training_table

SPEND = ("--features", "by_card:spend")
TIME = pa.array([as_datetime(NOON)] * 2)


@pytest.fixture
def project(project):
    features = {"notes": {"op": "count_by", "of": "note"}, "note": {"op": "last", "of": "note"}}
    server = project.define(definitions(features=features, timezone="Asia/Tokyo")).serve()
    server.send("payments", payment("007", 5, note='=say("a, b")'), payment("12", 3))
    return project


def read_csv(project):
    with (project.folder / "out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_other_columns_keep_their_types(project):
    rows = pa.table(
        {
            "card": pa.array(["12", "007"]).dictionary_encode(),
            "ts": TIME.cast(pa.timestamp("ns", "Europe/Paris")),
            "small": pa.array([1, None], pa.uint8()),
            "money": pa.array([Decimal("1.10"), Decimal("-2.00")]),
            "day": [date(2024, 1, 1), None],
            "nested": [{"a": [1.5]}, None],
            "bytes": pa.array([b"\xff", b""], pa.large_binary()),
        },
        metadata={"origin": "labels", "org.apache.spark.sql.parquet.row.metadata": "{}"},
    )
    result = training_table(project, rows, "by_card:spend")
    assert result == rows.append_column("spend", [[3, 5]])
    assert result.schema.metadata == {b"origin": b"labels"}


@pytest.mark.parametrize("kind", [pa.int32(), pa.float64(), pa.large_string()])
def test_keys_convert_without_loss(project, kind):
    rows = pa.table({"card": pa.array([12, None]).cast(kind), "ts": TIME})
    assert training_table(project, rows, "by_card:spend")["spend"].to_pylist() == [3, 0]


def test_times_without_a_zone_follow_the_definitions(project):
    rows = pa.table({"card": ["12"] * 2, "ts": [datetime(2024, 3, 4, hour) for hour in (20, 21)]})
    assert training_table(project, rows, "by_card:spend")["spend"].to_pylist() == [0, 3]
    unix = rows.set_column(1, "ts", [[(NOON - HOUR) // 1000, NOON // 1000]])
    result = training_table(project, unix, "by_card:spend", "--time-format", "unix_ms")
    assert result["spend"].to_pylist() == [0, 3]


@pytest.mark.parametrize("form", ["file", "stream", "piped", "folder", "int96"])
def test_tables_in_other_forms(project, form):
    rows = pa.table({"card": ["12", "007"], "ts": TIME})
    path = project.folder / "rows"
    if form == "folder":
        for number in range(2):
            pq.write_table(rows.slice(number, 1), project.write(f"rows/{number}.parquet", ""))
        project.write("rows/_SUCCESS", "")
    elif form == "int96":
        pq.write_table(rows, path, use_deprecated_int96_timestamps=True, store_schema=False)
    else:
        with (pa.ipc.new_file if form == "file" else pa.ipc.new_stream)(path, rows.schema) as out:
            out.write_table(rows, max_chunksize=1)
    stdin = path.read_bytes() if form == "piped" else b""
    run_training(project, "-" if stdin else "rows", "out.arrow", *SPEND, stdin=stdin)
    result = pa.ipc.open_file(project.folder / "out.arrow").read_all()
    assert result == rows.append_column("spend", [[3, 5]])


def test_a_partitioned_table_keeps_the_columns_in_its_folders(project):
    for folder in (
        "card=007/label=1",
        "card=12/label=0",
        "card=a%2Fb/label=__HIVE_DEFAULT_PARTITION__",
    ):
        path = project.write(f"run=7/rows/{folder}/part.parquet", "")
        pq.write_table(pa.table({"ts": TIME[:1]}), path)
        project.write(f"run=7/texts/{folder}/part.csv", "ts\n2024-03-04T12:00:00Z\n")
    for rows in "run=7/rows", "run=7/texts/":
        run_training(project, rows, "out.parquet", *SPEND)
        assert list(pq.read_table(project.folder / "out.parquet").to_pydict().items()) == [
            ("ts", [as_datetime(NOON)] * 3),
            ("run", [7] * 3),
            ("card", ["007", "12", "a/b"]),
            ("label", [1, 0, None]),
            ("spend", [5, 3, 0]),
        ]


def test_a_date_folder_is_a_column_only_below_the_table_or_by_name(project):
    project.write("dt=2024-03-05/card=12/rows/hour=3/part.csv", "fee;note\n1,5;a\n")
    rows = ["--rows", "dt=2024-03-05/card=12/rows", "--out", "out.csv", *SPEND]
    project.run("training-set", *rows, "--time-column", "dt")
    assert read_csv(project) == [
        ["fee", "note", "dt", "card", "hour", "spend"],
        ["1.5", "a", "2024-03-05", "12", "3", "3"],
    ]
    project.write("dt=2024-03-05/part.csv", "card,ts\n12,2024-03-04T12:00:00Z\n")
    run_training(project, "dt=2024-03-05/part.csv", "out.csv", *SPEND)
    assert read_csv(project)[0] == ["card", "ts", "spend"]


def test_a_column_in_both_a_folder_and_its_files_is_kept_once(project):
    project.write("rows/card=12/part.csv", "card,ts\n12,2024-03-04T12:00:00Z\n")
    run_training(project, "rows", "out.csv", *SPEND)
    assert read_csv(project) == [["card", "ts", "spend"], ["12", "2024-03-04T12:00:00Z", "3"]]


@pytest.mark.parametrize(
    "content",
    [
        b"card,ts,label\n007,2024-03-04T12:00:00Z,x y\n",
        b"\xef\xbb\xbfcard;ts;label\r\n007;2024-03-04T12:00:00Z;x y\r\n;;\r\n",
        b'Labels for March,,\n\n Card ,TS,label,\n"007",2024-03-04T12:00:00Z,x y,',
        gzip.compress(b"card\tts\tlabel\n007\t2024-03-04T12:00:00Z\tx y\n", mtime=0),
    ],
)
def test_csv_as_spreadsheets_save_it(project, content):
    project.write("rows.csv", content)
    run_training(project, "rows.csv", "out.csv", *SPEND)
    assert read_csv(project) == [
        ["card", "ts", "label", "spend"],
        ["007", "2024-03-04T12:00:00Z", "x y", "5"],
    ]


def test_csv_keeps_text_unless_told_to_escape_formulas(project):
    project.write("rows.csv", ',card,ts,memo\n-1,007,04/03/2024 21:00,"two\nlines"\n')
    flags = ["--features", "by_card:note,by_card:notes", "--time-format", "%d/%m/%Y %H:%M"]
    assert "--escape-formulas" in run_training(project, "rows.csv", "out.csv", *flags).stderr
    own = ["-1", "007", "04/03/2024 21:00", "two\nlines"]
    notes = r'{"=say(\"a, b\")":1}'
    assert read_csv(project) == [
        ["", "card", "ts", "memo", "note", "notes"],
        [*own, '=say("a, b")', notes],
    ]
    escaped = run_training(project, "rows.csv", "out.csv", *flags, "--escape-formulas")
    assert "spreadsheet" not in escaped.stderr
    assert read_csv(project)[1] == [*own, '\'=say("a, b")', notes]


def test_csv_columns_get_types_that_lose_nothing(project):
    lines = [
        "card,ts,label,score,flag,zip",
        "12,2024-03-04 21:00,1,2,TRUE,01234",
        "12,2024-03-04,,.5,false,5",
    ]
    project.write("rows.csv", "\n".join(lines).replace(",.5", ",0.5"))
    run_training(project, "rows.csv", "out.parquet", *SPEND)
    result = pq.read_table(project.folder / "out.parquet")
    assert result.to_pydict() == {
        "card": ["12", "12"],
        "ts": [as_datetime(NOON), as_datetime(NOON - 21 * HOUR)],
        "label": [1, None],
        "score": [2.0, 0.5],
        "flag": [True, False],
        "zip": ["01234", "5"],
        "spend": [3, 0],
    }


def test_no_rows_give_a_table_with_every_column(project):
    project.write("rows.csv", "card,ts\n")
    run_training(project, "rows.csv", "out.csv", *SPEND)
    assert read_csv(project) == [["card", "ts", "spend"]]
    empty = pa.table({"card": ["a"] * 2, "ts": TIME}).slice(0, 0)
    assert training_table(project, empty, "by_card:spend").column_names == ["card", "ts", "spend"]


@pytest.mark.parametrize(
    ("rows", "features", "named"),
    [
        ("card,ts\n", "by_card:spnd", "did you mean 'spend'"),
        ("card,ts\n", "rsk", "did you mean 'risk'"),
        ("card,ts\n", "risk", '"terminal" is missing'),
        ("card,time\n", "by_card:spend", '"ts" is missing'),
        ("card,ts,spend\n", "by_card:spend", "'spend' has the name of a feature"),
        ("card,ts\na,2024-03-04\na,soon\n", "by_card:spend", "row 2, column 'ts': \"soon\""),
        ("card,ts\na,1709553600\n", "by_card:spend", "--time-format"),
        ("card,ts\na,\n", "by_card:spend", "row 1, column 'ts': it has no time"),
        ("card,ts\na,2024-03-04\nb,2024-03-04,c\n", "by_card:spend", "row 2: the row has 3 cells"),
        ("terminal,ts\n1.5,2024-03-04\n", "by_terminal:*", "row 1: join key 'terminal'"),
        ("", "by_card:spend", "empty"),
        ("PAR1\0\0", "by_card:spend", "not a whole Parquet file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(project, rows, features, named):
    project.write("rows.csv", rows)
    failed = run_training(project, "rows.csv", "out.csv", "--features", features, status=2)
    assert named in failed.stderr
    assert not [*project.folder.glob("out*"), *project.folder.glob(".*")]


def test_an_output_that_cannot_be_written_is_found_first(project):
    assert ".parquet" in run_training(project, "absent.csv", "out.xlsx", *SPEND, status=2).stderr
    assert (
        "no/out.csv" in run_training(project, "absent.csv", "no/out.csv", *SPEND, status=1).stderr
    )
    assert "absent.csv" in run_training(project, "absent.csv", "out.csv", *SPEND, status=2).stderr


def test_a_time_format_that_cannot_work_is_refused(project):
    project.write("rows.csv", "card,ts\n12,1709553600\n")
    flags = ["--rows", "rows.csv", "--time-column", "ts", "--out", "out.csv", *SPEND]
    done = project.run("training-set", *flags, "--time-format", "unix_sec", status=2)
    assert "'unix_sec' is neither a known format" in done.stderr
