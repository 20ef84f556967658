"""What a file's folders, column types and dialect do to its rows, on every route."""

import io
import json
import uuid
from decimal import Decimal
from urllib.parse import unquote

import pyarrow as pa
import pytest
from pyarrow import orc, parquet

import notices
from client import cloud_event
from payments import FIELDS, TYPE, definitions, payment, totals
from table_files import FORMATS, as_csv, as_json_lines, as_parquet
from times import DAY, MINUTE, NOON, stamp

AT = stamp(NOON - MINUTE)
ROW = {"at": AT, "terminal": 7, "amount": 5}
EITHER_WAY = pytest.mark.parametrize("served", [False, True], ids=["alone", "through_server"])
TABLE_LOGS = {
    "Delta": "_delta_log/00000000000000000000.json",
    "Iceberg": "metadata/00001-a.metadata.json",
    "Hudi": ".hoodie/hoodie.properties",
}


def define(project, served=False, features=None, **source):
    project.define(definitions({"id": None} | source, features))
    return project.serve() if served else None


def card(project, key="c1"):
    return project.run("get", "card", key, "--json").json()["features"]


def write_arrow(table, out):
    with pa.ipc.new_file(
        out, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
    ) as file:
        file.write(table)


def as_bytes(write, **columns):
    out = io.BytesIO()
    write(pa.table(columns), out)
    return out.getvalue()


@EITHER_WAY
def test_folders_are_cells_of_the_rows_in_every_format(project, served):
    define(project, served, {"notes": {"op": "count_by", "of": "note"}})
    for extension, write in FORMATS.items():
        for note in "a%2Fb", "south", "__HIVE_DEFAULT_PARTITION__":
            project.write(f"t/card=c1/dt=1/note={note}/part.{extension}", write([ROW]))
    project.write("flat.csv", as_csv([ROW | {"card": "c1", "note": "south"}]))
    project.run("ingest", "payments", "t", "t/card=c1/dt=1/note=south/part.csv", "flat.csv")
    assert card(project) == {
        "payments": 3,
        "spend": 15,
        "spend_1h": 15,
        "notes": {"a/b": 1, "south": 1},
    }


@EITHER_WAY
@pytest.mark.parametrize("time", ["at", None], ids=["timed", "untimed"])
def test_a_replayed_row_is_the_one_that_its_file_gives(project, served, time):
    fields = FIELDS | {"rate": "float64"}
    server = define(project, served, fields=fields, time=time)
    project.write("t/card=c1/a.csv", f"at;terminal;amount;rate;extra\n{AT};7;5;1,5;x\n")
    project.write("t/card=c1/b.jsonl", as_json_lines([ROW | {"extra": "y"}]))
    if server:
        server.stop()
    server = define(project, served, fields=fields | {"extra": "int64"}, time=time)
    project.run("ingest", "payments", "t", status=3)
    if server:
        server.stop()
    define(project, served, fields=fields | {"extra": "string"}, time=time)
    project.run("dead-letters", "replay")
    assert card(project)["spend"] == 10
    project.run("ingest", "payments", "t")
    assert card(project)["spend"] == 10


def test_a_noticed_object_has_its_folders_and_logs_its_warnings(project, bucket):
    server = define(project, True, objects=[f"s3://{bucket.name}/in/"])
    key = "in/card=c%3A1/a.parquet"
    bucket.put(key, as_parquet([{"at": AT, "amount": 5}]))
    server.post("/v1/notifications", notices.s3(bucket.name, key)).expect(202)
    assert totals(server, "c:1") == (1, 5)
    assert r"there is no column \"terminal\"" in server.log()


def test_folders_are_attributes_too(project):
    define(project)
    project.write("t/dt=1/card=c1/band=3/a.csv", "score;fee\n0,5;1,25\n")
    flags = ["--entity", "card", "--at", AT, "--types", "fee=float64"]
    project.run("load-attributes", "t", *flags)
    computed = {"payments": 0, "spend": 0, "spend_1h": 0}
    assert card(project) == computed | {"band": 3, "score": 0.5, "fee": 1.25}


@pytest.mark.parametrize("kind", TABLE_LOGS)
def test_a_table_with_a_log_is_refused_from_any_depth(project, kind):
    define(project)
    file = "lake/t/data/x=1/part.parquet"
    project.write(file, as_parquet([payment()]))
    project.write(f"lake/t/{TABLE_LOGS[kind]}", "{}")
    rows = ["--time-column", "at", "--features", "by_card:*", "--out", "out.csv", "--rows"]
    commands = [("ingest", "payments", path) for path in ("lake", "lake/t/", "lake/t/data", file)]
    commands += [
        ("load-attributes", "lake/t", "--entity", "card", "--time-column", "at"),
        ("training-set", *rows, "lake/t"),
        ("-c", "new.yaml", "init", "lake/t"),
    ]
    for command in commands:
        done = project.run(*command, status=None)
        assert done.status != 0
        assert f"{kind} table" in done.stderr
        assert "write.parquet" in done.stderr
    assert card(project)["payments"] == 0


def test_folders_that_only_have_a_tables_names_are_read(project):
    define(project)
    project.write("t/data/part.parquet", as_parquet([payment()]))
    project.write("t/metadata/notes.txt", "")
    project.run("ingest", "payments", "t/data")
    assert card(project)["payments"] == 1


@pytest.mark.parametrize("kind", TABLE_LOGS)
def test_a_notice_of_a_tables_file_is_refused_and_stays_so(project, bucket, kind):
    server = define(project, True, objects=[f"s3://{bucket.name}/in/"])
    key = "in/t/data/part.parquet"
    bucket.put(key, as_parquet([payment()]))
    bucket.put(f"in/t/{TABLE_LOGS[kind]}", b"{}")
    server.post("/v1/notifications", notices.s3(bucket.name, key)).expect(202)
    project.run("dead-letters", "replay", status=None)
    assert [f"{kind} table" in letter["reason"] for letter in server.dead_letters()] == [True]
    assert totals(server) == (0, 0)


ENGINES_FILE = f"00000-0-{uuid.UUID(int=7)}-00001.parquet"


def refuse(bucket, status, *folders):
    """Has the bucket answer so to every look at the folders in which a table keeps its log."""
    logs = [f"{folder}{log.split('/')[0]}" for folder in folders for log in TABLE_LOGS.values()]
    bucket.proxy.intercept = lambda request: (
        any(log in unquote(request.path) for log in logs) and (status, {})
    )


@pytest.mark.parametrize(
    "log", [None, TABLE_LOGS["Delta"], "_delta_log/_last_checkpoint", TABLE_LOGS["Hudi"]]
)
def test_the_right_to_read_objects_is_enough_to_tell_a_table(project, bucket, log):
    server = define(project, True, objects=[f"s3://{bucket.name}/in/"])
    key = f"in/t/x=1/part-{ENGINES_FILE}"
    there = [key, f"in/t/{log}"] if log else [key]
    for each in there:
        bucket.put(each, as_parquet([payment()]))
    # Without the right to list, S3 also denies what is missing.
    bucket.proxy.intercept = lambda request: (
        not unquote(request.path).split("?")[0].endswith(tuple(there)) and (403, {})
    )
    server.post("/v1/notifications", notices.s3(bucket.name, key)).expect(202)
    reasons = [letter["reason"] for letter in server.dead_letters()]
    assert ["table, whose files" in reason for reason in reasons] == ([True] if log else [])
    assert totals(server)[0] == (0 if log else 1)


def test_an_iceberg_table_whose_log_is_hidden_is_not_loaded(project, bucket):
    server = define(project, True, objects=[f"s3://{bucket.name}/in/"])
    key = f"in/t/data/x=1/{ENGINES_FILE}"
    bucket.put(key, as_parquet([payment()]))
    bucket.put(f"in/t/{TABLE_LOGS['Iceberg']}", b"{}")
    refuse(bucket, 403, "in/t/")
    reply = server.post("/v1/notifications", notices.s3(bucket.name, key)).expect(503)
    assert "cannot tell whether" in reply.text
    for uri in key, key.removesuffix(ENGINES_FILE):
        done = project.run("ingest", "payments", f"s3://{bucket.name}/{uri}", status=1)
        assert "cannot be listed" in done.stderr
    assert totals(server) == (0, 0)


def test_rights_may_end_at_a_prefix_but_a_fault_above_it_is_retried(project, bucket):
    server = define(project, True, objects=[f"s3://{bucket.name}/teams/a/"])
    key = f"teams/a/x=1/{ENGINES_FILE}"
    bucket.put(key, as_parquet([payment()]))
    for status, reply, count in (500, 503, 0), (403, 202, 1):
        refuse(bucket, status, "teams/")
        server.post("/v1/notifications", notices.s3(bucket.name, key)).expect(reply)
        assert totals(server)[0] == count


@pytest.mark.parametrize(
    ("newline", "between", "place"), [("\n", 0, 0), ("\r\n", 0, 2), ("\n", 3, 3), ("\r\n", 3, 0)]
)
def test_a_stray_quote_that_a_later_cell_closes_is_rejected(project, newline, between, place):
    def line(cells, note):
        return ",".join([*cells[:place], note, *cells[place:]]) + newline

    define(project)
    notes = ["fine", '"best', *["plain"] * between, 'pipe 12"', '"two\nlines, or so"']
    rows = [line(["c1", AT, str(2**n)], note) for n, note in enumerate(notes)]
    file = project.write("a.csv", (line(["card", "at", "amount"], "note") + "".join(rows)).encode())
    done = project.run("ingest", "payments", file, status=3)
    assert "lines that look like rows" in done.stderr
    assert "could be rows" not in done.stderr
    assert card(project)["spend"] == 1 + 2 ** (len(notes) - 1)
    [letter] = project.run("dead-letters", "--json").json()["dead_letters"]
    assert letter["event"] == "".join(rows[1:-1]).removesuffix(newline)


def test_a_long_cell_that_only_has_the_shape_of_rows_is_kept_with_a_warning(project):
    define(project)
    file = project.write("a.csv", f'card,at,note\nc1,{AT},"Main St\nFlat 2, 14, Leeds"\n')
    assert "could be rows" in project.run("ingest", "payments", file).stderr
    assert card(project)["payments"] == 1


@pytest.mark.parametrize(
    ("header", "start", "note"),
    [
        ("card", "7", "Ann Lee\n14, Main St"),
        ("card", "7", "Ann Lee\n14,Main St"),
        ("card,amount", "7,5", "Ann Lee\n14, 2, Main St"),
        ("card,at", f"7,{AT}", "Ann Lee\n14,Main St,Leeds"),
        ("at,card", f"{AT},7", "failed\n2026-03-10 12:00:00,123 INFO retried, twice"),
    ],
)
def test_addresses_and_logs_of_several_lines_are_one_cell(project, header, start, note):
    features = {"noted": {"op": "last", "of": "note"}}
    define(project, features=features, time="at" if "at" in header else None)
    project.run("ingest", "payments", project.write("a.csv", f'{header},note\n{start},"{note}"\n'))
    assert card(project, "7")["noted"] == note


def test_a_load_says_when_only_their_cells_tell_rows_apart(project):
    file = project.write("a.csv", "id,card,amount\na,c1,5\n")
    define(project, time=None)
    assert "neither 'time' nor 'id'" in project.run("ingest", "payments", file).stderr
    define(project, time=None, id="id")
    assert "neither" not in project.run("ingest", "payments", file, "--data", "other").stderr


def test_a_key_is_the_same_whatever_its_columns_type(project):
    server = define(project, True)
    key = uuid.UUID(int=2**127 + 5)
    uuids = pa.array([key.bytes], pa.uuid())
    decimals = pa.array([Decimal(43)], pa.decimal128(38, 10))

    def without_arrows_schema(table, out):
        parquet.write_table(table, out, store_schema=False)

    row = {name: [value] for name, value in ROW.items()}
    for write in parquet.write_table, without_arrows_schema, write_arrow:
        project.run("ingest", "payments", project.write("a", as_bytes(write, card=uuids, **row)))
    for write in parquet.write_table, orc.write_table:
        project.run("ingest", "payments", project.write("a", as_bytes(write, card=decimals, **row)))
    server.send("payments", ROW | {"card": str(key)}, ROW | {"card": "43"})
    assert totals(server, str(key)) == totals(server, "43") == (1, 5)

    project.write("rows", as_bytes(without_arrows_schema, card=uuids, at=[AT]))
    flags = ["--time-column", "at", "--features", "by_card:spend", "--out", "out.csv"]
    project.run("training-set", "--rows", "rows", *flags)
    assert (project.folder / "out.csv").read_text().splitlines()[1] == f"{key},{AT},5"


def test_a_data_frame_counts_once_however_it_is_saved(project):
    server = define(project, True)
    rows = [ROW | {"card": "c1", "rate": rate} for rate in (2.35, 0.1, 2.35)]
    frame = pa.Table.from_pylist(rows).to_pandas().astype({"rate": "float32"})
    frame.index = [9, 4, 6]
    frame.to_parquet(project.write("t/a.parquet", ""))
    frame.to_csv(project.write("t/a.csv", ""))
    write_arrow(pa.Table.from_pandas(frame), project.write("t/a.feather", ""))
    project.run("ingest", "payments", "t")
    body = (project.folder / "t/a.feather").read_bytes()
    for media in "application/vnd.apache.arrow.file", "application/octet-stream":
        assert server.rows("payments", body, content_type=media)["accepted"] == 3
    server.send("payments", *rows)
    assert totals(server) == (3, 15)


@EITHER_WAY
def test_csv_as_databases_and_spreadsheets_write_it(project, served):
    fields = FIELDS | {"rate": "float64", "paid": "bool", "tags": "string[]"}
    features = {
        "rates": {"op": "sum", "of": "rate"},
        "paid": {"op": "sum", "of": "paid"},
        "notes": {"op": "count_by", "of": "note"},
    }
    define(project, served, features, fields=fields)
    cells = ["12,25;t;NULL;NULL", r"NULL;f;\N;\N", r"\N;Yes;1,5;", "1.000,5;no;;", "1,234;t;;"]
    lines = "".join(f"{AT};c1;7;{each}\n" for each in cells)
    project.write("a.csv", "at;card;terminal;rate;paid;note;tags\n" + lines)
    done = project.run("ingest", "payments", "a.csv", status=3)
    assert "row 5" in done.stderr
    assert "ambiguous" in done.stderr
    assert card(project) == {
        "payments": 4,
        "spend": 0,
        "spend_1h": 0,
        "rates": 1012.75,
        "paid": 2,
        "notes": {"NULL": 1, "1,5": 1},
    }


def test_kafka_connects_envelope_holds_the_row(project):
    server = define(project, True)
    row = ROW | {"card": "c1"}
    envelope = {"schema": {"type": "struct", "fields": []}, "payload": row}
    server.send("payments", envelope)
    server.send("payments", row)
    project.run("ingest", "payments", project.write("a.jsonl", as_json_lines([envelope])))
    assert totals(server) == (1, 5)
    server.publish(cloud_event(TYPE, "1", envelope)).expect(202)
    assert totals(server) == (2, 10)


@EITHER_WAY
def test_missing_and_float_keys_are_pointed_out(project, served):
    define(project, served)
    for name, write in ("a.csv", as_csv), ("a.jsonl", as_json_lines):
        project.write(name, write([{"at": AT, "card": "17.0", "amount": 5}]))
        done = project.run("ingest", "payments", name, "--json")
        assert len(done.json()["warnings"]) == 2
        assert 'no column "terminal"' in done.stderr
        assert '"17.0"' in done.stderr
    assert card(project, "17.0")["spend"] == 5

    project.write("b.csv", as_csv([{"at": AT, "customer": "c1", "amount": 5}]))
    refused = project.run("ingest", "payments", "b.csv", status=1).stderr
    assert all(f'"{name}"' in refused for name in ("card", "terminal", "customer"))

    flags = ["--time-column", "at", "--features", "by_card:spend", "--out", "out.csv"]
    assert '"17.0"' in project.run("training-set", "--rows", "a.csv", *flags).stderr
    flags = ["--entity", "card", "--time-column", "at"]
    assert '"17.0"' in project.run("load-attributes", "a.csv", *flags).stderr


def test_a_reply_has_the_warnings(project):
    server = define(project, True)
    body = as_csv([{"at": AT, "card": "17.0"}, {"at": AT, "card": "18.0"}])
    missing, float_key = server.rows("payments", body, content_type="text/csv")["warnings"]
    assert '"terminal"' in missing
    assert '"17.0"' in float_key
    assert '" c1"' in server.rows("payments", payment(" c1"))["warnings"][0]
    wrapped = server.rows("payments", json.dumps({"data": [payment()]}).encode())
    assert 'wrapped in the member "data"' in wrapped["errors"][0]["message"]


@EITHER_WAY
@pytest.mark.parametrize("id_field", [None, "id"])
def test_a_files_row_keeps_the_time_of_its_first_load(project, served, id_field):
    project.define(definitions({"id": id_field, "time": None}))
    rows = [{"id": id_field and n, "card": "c1", "terminal": 7, "amount": 5} for n in range(3)]

    def load_at(now, count):
        project.now = now
        server = project.serve() if served else None
        project.run("ingest", "payments", project.write(f"{now}.csv", as_csv(rows[:count])))
        project.run("maintain")
        features = card(project)
        if server:
            server.stop()
        return features["spend"], features["spend_1h"]

    assert load_at(NOON, 2) == (10, 10)
    assert load_at(NOON + 400 * DAY, 2) == (10, 0)
    assert load_at(NOON + 401 * DAY, 3) == (15, 5)
    project.now = NOON + 402 * DAY
    project.run("erase", "card", "c1")
    assert load_at(NOON + 403 * DAY, 3) == (0, 0)


def test_a_row_that_has_expired_is_new_again(project):
    tiers = {"warm": {"keep": "10d"}, "cold": {"keep": "10d"}}
    project.define(definitions({"id": None, "time": None}, tiers=tiers))
    project.write("a.csv", "card,terminal,amount\nc1,7,5\n")
    for days, spend_1h in (0, 5), (9, 0), (20, 5), (21, 0):
        project.now = NOON + days * DAY
        project.run("maintain")
        project.run("ingest", "payments", "a.csv")
        assert card(project) == {"payments": 1, "spend": 5, "spend_1h": spend_1h}


def test_a_file_prolongs_the_first_arrival_of_an_id(project):
    server = project.define(definitions({"time": None})).serve()
    row = payment(amount=5)
    server.send("payments", row)
    project.write("a.jsonl", as_json_lines([row]))
    for now in NOON + MINUTE, NOON + 9 * DAY:
        server.restart(now=now)
        project.run("ingest", "payments", "a.jsonl")
        assert totals(server) == (1, 5)


def test_what_may_be_an_escape_between_tabs_gets_a_warning(project):
    define(project)
    project.write("a.tsv", f"at\tcard\tamount\n{AT}\tDOM\\\\joe\t5\n")
    assert "if it is escaped" in project.run("ingest", "payments", "a.tsv").stderr
    assert card(project, "DOM\\\\joe")["spend"] == 5


def test_a_pushed_frame_with_no_key_is_refused(project):
    server = define(project, served=True)
    body = {"push_source_name": "payments", "df": {"at": [AT], "customer": ["c1"], "amount": [5]}}
    assert 'no column "card"' in server.post("/push", body).error(400)


def test_escaped_lines_past_the_limit_are_not_rejected_one_by_one(project):
    project.define(definitions({"id": None}, limits={"event": "1KiB"}))
    project.write("a.csv", "at,card,amount\n" + "a\\\n" * 400 + f"end\n{AT},c1,5\n")
    errors = project.run("ingest", "payments", "a.csv", "--json", status=3).json()["errors"]
    assert len(errors) == 2
    assert "limits.event" in errors[0]["message"] and "backslash" in errors[1]["message"]
    assert card(project)["spend"] == 5
