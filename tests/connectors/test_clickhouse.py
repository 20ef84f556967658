"""What the feed puts into ClickHouse's tables, and the statistics that come back."""

import math
from dataclasses import replace

import pytest

import clickhouse_fixtures
from call_reference import random_trace
from clickhouse_fixtures import catch_up, feed
from harness import wait_until
from payments import FIELDS, definitions, payment
from prometheus_text import Metrics
from spans import Span, listed_calls, send_spans
from times import DAY, HOUR, MINUTE, NOON, micros, stamp, wall_clock
from value_table import read_values

clickhouse_server, database = clickhouse_fixtures.clickhouse_server, clickhouse_fixtures.database

YESTERDAY = NOON - DAY
DAILY = {"daily": True}
AWKWARD = [
    "x'); DROP TABLE features; --",
    "a`b\\",
    'say "{0}" {p:String} ?',
    "tab\there\nnext\x00end",
    "\\N",
    "naïve 🙂",
]


def serve(project, database, content=None, **options):
    return database.attach(project.define(content or definitions()), **options).serve()


def stats(server, **query):
    return server.get("/v1/stats", **query).expect(200).json()["stats"]


def values_in(database):
    values = {}
    columns = "entity_type, entity_id, feature_name, feature_value"
    for entity, key, feature, value in database.rows(f"SELECT {columns} FROM DB.features"):
        assert feature not in values.setdefault((entity, key), {})
        values[entity, key][feature] = value
    return values


def test_tables_are_by_day_in_order_of_entity_and_time_with_default_ttls(project, database):
    server = serve(project, database, ttl=None)
    server.send("payments", payment())
    catch_up(server)
    assert database.tables("(partition_key, sorting_key)") == {
        "events_payments": ["dt", "card, hs_time"],
        "features": ["dt", "entity_type, entity_id, event_time"],
        "calls": ["dt", "provider, time"],
        "feature_stats": ["", ""],
        "feature_stats_data": ["dt", "entity_type, feature_name, bucket"],
    }
    assert database.tables()["feature_stats"] == "MaterializedView"
    assert days_kept(database) == {"events_payments": 30, "features": 30, "calls": 30} | {
        "feature_stats_data": 90
    }


def days_kept(database):
    """After a day's end."""
    found = database.tables(r"extract(engine_full, 'toIntervalDay\\((\\d+)')")
    return {table: int(days) - 1 for table, days in found.items() if days}


def test_days_past_the_ttl_go_and_come_back_when_it_is_longer(project, database):
    project.now = wall_clock()
    server = serve(project, database, ttl=None)
    server.send("payments", *(payment("c", age, project.now - age * DAY) for age in (1, 20, 40)))
    for options, ages, kept in [
        ({"ttl": None}, [1, 20], {30, 90}),
        ({"ttl": "7d", "daily_ttl": "14d"}, [1], {7, 14}),
        ({"ttl": "forever"}, [1, 20, 40], set()),
    ]:
        database.attach(project, **options)
        catch_up(server.restart())
        assert database.column("SELECT amount FROM DB.events_payments ORDER BY 1") == ages
        assert set(days_kept(database).values()) == kept


@pytest.mark.parametrize(("ttl", "years"), [("forever", [1950, 2200]), ("30d", [])])
def test_a_day_that_clickhouse_cannot_hold_is_left_out(project, database, ttl, years):
    project.now = "9000-12-01"
    server = serve(project, database, ttl=ttl)
    server.send(
        "payments", *(payment("c", y, micros(f"{y}-06-01")) for y in (1800, 1950, 2200, 9000))
    )
    catch_up(server)
    assert database.column("SELECT toYear(dt) FROM DB.events_payments ORDER BY 1") == years


def test_every_type_arrives_exactly(project, database):
    more = {"rate": "float64", "ok": "bool", "tags": "string[]", "marks": "float64[]"}
    server = serve(project, database, definitions({"fields": FIELDS | more}))
    full = payment(amount=-(2**63), at=NOON - 1, note="", rate=0.1, ok=False)
    full |= {"tags": ["a", None], "marks": [1.5]}
    server.send("payments", full, payment(None, None, YESTERDAY))
    catch_up(server)
    database.assert_has_cold(project)
    columns = "hs_time, at, hs_arrived, card, amount, note, rate, ok, tags, marks"
    first, last = "2024-03-03 12:00:00.000000", "2024-03-04 11:59:59.999999"
    arrived = "2024-03-04 12:00:00.000000"
    assert database.rows(f"SELECT {columns} FROM DB.events_payments ORDER BY hs_time") == [
        [first, first, arrived, None, None, None, None, None, [], []],
        [last, last, arrived, "c1", -(2**63), "", 0.1, False, ["a", None], [1.5]],
    ]


def test_late_and_repeated_events_count_once_and_only_news_is_sent(project, database):
    server = serve(project, database)
    sent = []
    for round_number in range(12):  # enough files for a compaction
        rows = [payment(at=NOON - DAY * (n % 3) - round_number - 1) for n in range(30)]
        server.send("payments", *rows, *sent[:5])
        sent += rows
        catch_up(server)
        assert database.count("events_payments") == len(sent)
    database.assert_has_cold(project)
    assert feed(server) == {"enabled": True, "events": 0, "feature_values": 0, "calls": 0}


def test_a_new_field_and_a_new_source_get_their_columns(project, database):
    server = serve(project, database)
    server.send("payments", payment(amount=1))
    catch_up(server)
    changed = definitions({"fields": FIELDS | {"tip": "int64"}})
    changed["sources"]["logins"] = {"fields": {"who": "string"}}
    project.define(changed)
    server.restart().send("payments", payment(amount=2, tip=5))
    server.send("logins", {"who": "ann"})
    catch_up(server)
    tips = database.rows("SELECT amount, tip FROM DB.events_payments ORDER BY 1")
    assert tips == [[1, None], [2, 5]]
    assert database.column("SELECT who FROM DB.events_logins") == ["ann"]


def test_names_and_values_stay_data(project, database):
    names = [name for name in AWKWARD if name.isprintable()] + [
        "select",
        "n" * 512,
        "_part",
        "l.null",
    ]
    lists = {"l": [1], "a.x": [1], "a.y": [1, 2]}
    fields = dict.fromkeys([*names, "hs_batch"], "string") | dict.fromkeys(lists, "int64[]")
    view = {"source": "odd-one.v1", "entity": "odd.key", "key": names[1]}
    content = {
        "version": 1,
        "entities": {"odd.key": {"key": "string"}},
        "sources": {"odd-one.v1": {"fields": fields | {"at": "timestamp"}, "time": "at"}},
        "views": {"odd": view | {"features": {"n-1.x": {"op": "count"}}}},
        "snapshots": DAILY,
    }
    server = serve(project, database, content)
    for text in AWKWARD:
        row = dict.fromkeys([*names, "hs_batch"], text) | lists | {"at": stamp(YESTERDAY)}
        server.send("odd-one.v1", row)
    send_spans(server, [Span(n, service=text) for n, text in enumerate(AWKWARD, 1)])
    catch_up(server)

    columns = database.column(
        "SELECT name FROM system.columns WHERE database = 'DB' AND startsWith(table, 'events')"
    )
    assert set(columns) >= {*names, "hs_batch_", "a__x", "a__y"}
    rows = database.rows("SELECT * FROM DB.`events_odd-one.v1`")
    for name in *names, "hs_batch_":
        assert sorted(row[columns.index(name)] for row in rows) == sorted(AWKWARD)
    assert values_in(database) == {("odd.key", text): {"n-1.x": "1"} for text in AWKWARD}
    assert sorted(database.column("SELECT provider FROM DB.calls")) == sorted(AWKWARD)
    assert [stats(server, feature=text) for text in AWKWARD] == [[]] * len(AWKWARD)
    assert [row["entities"] for row in stats(server, feature="n-1.x")] == [len(AWKWARD)]


def test_a_table_of_someone_else_is_left_alone(project, database):
    database.rows("CREATE DATABASE DB")
    database.rows("CREATE TABLE DB.features ORDER BY () AS SELECT 7 AS mine")
    server = serve(project, database)
    server.send("payments", payment())
    server.maintain()
    assert "`features` is not Hotspring's table" in server.post("/v1/analytics").error(503)
    assert database.rows("SELECT * FROM DB.features") == [[7]]
    database.assert_has_cold(project)


def test_the_background_feeds_by_itself(project, database):
    database.attach(project.define(definitions()), every="1s")
    project.write("in.jsonl", '{"id": "a", "at": "2024-03-04", "card": "c"}\n')
    project.run("ingest", "payments", "in.jsonl")
    project.run("maintain", env={"HOTSPRING_ANALYTICS": ""})
    assert database.tables() == {}
    server = project.serve()
    wait_until(lambda: Metrics(server).total("analytics_rows_total"), "a round")
    database.assert_has_cold(project)


def fed_calls(database, side):
    names = [
        "trace_id",
        "span_id",
        "consumer",
        "provider",
        "uri",
        "channel",
        "duration_ms",
        "failed",
    ]
    columns = ", ".join([*names, "toUnixTimestamp64Micro(time)"])
    rows = database.rows(f"SELECT {columns} FROM DB.calls WHERE side = '{side}'")
    return [dict(zip([*names, "time"], row, strict=True)) | {"side": side} for row in rows]


def assert_has_calls(database, server):
    def order(call):
        return call["trace_id"], call["span_id"], call["time"], call["provider"], call["consumer"]

    for side in "provider", "consumer":
        listed = [call | {"time": micros(call["time"])} for call in listed_calls(server, side=side)]
        assert sorted(fed_calls(database, side), key=order) == sorted(listed, key=order) != []


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_calls_equal_the_listing_also_after_late_spans(project, database, rng, zone):
    server = serve(project, database, {"version": 1, "timezone": zone, "limits": {"rows": 100}})
    starts = [NOON - 12 * HOUR - 5 * MINUTE, NOON - 12 * HOUR + MINUTE, NOON - 3 * DAY]
    spans = [span for _ in range(60) for span in random_trace(rng, rng.choice(starts))]
    spans += [Span(n) for n in range(100, 350)]
    rng.shuffle(spans)
    for part in spans[::2], spans[1::2], spans:
        send_spans(server, part)
        catch_up(server)
        assert_has_calls(database, server)
    assert feed(server)["calls"] == 0


def test_a_dimension_is_a_column_that_late_spans_correct(project, database):
    server = serve(project, database, {"version": 1})
    send_spans(server, [Span(1)])
    catch_up(server)
    name = "bank.co'de"
    project.define({"version": 1, "traces": {"dimensions": [name]}})
    server.restart(now=NOON + 20 * DAY)  # only ClickHouse still has the first call
    at = NOON + 19 * DAY
    codes = f"SELECT `attr.{name}` FROM DB.calls ORDER BY trace_id"
    send_spans(server, [Span(2, at=at, tags={name: AWKWARD[0]}), Span(3, 2, parent=1, at=at)])
    catch_up(server)
    assert database.column(codes) == ["unknown", AWKWARD[0], "unknown"]
    send_spans(server, [Span(3, 1, kind=None, at=at, tags={name: "51"})])
    catch_up(server)
    assert database.column(codes) == ["unknown", AWKWARD[0], "51"]


def test_a_day_may_have_more_groups_than_one_report(project, database):
    server = serve(project, database, {"version": 1, "limits": {"distinct": 3}})
    send_spans(server, [Span(n, at=NOON - n * 13 * MINUTE) for n in range(1, 30)])
    catch_up(server)
    assert database.count("calls") == 29


def test_calls_outlast_hotsprings_own(project, database):
    server = serve(project, database, {"version": 1})
    send_spans(server, [Span(1)])
    catch_up(server)
    send_spans(server.restart(now=NOON + 20 * DAY), [replace(Span(2), at=NOON + 19 * DAY)])
    server.maintain()
    feed(server, rebuild="true")
    assert (len(listed_calls(server)), database.count("calls")) == (1, 2)


def test_an_export_reaches_the_table_and_a_later_one_replaces_it(project, database):
    server = serve(project, database)
    server.send("payments", *(payment(f"c{n}", n, NOON - n * HOUR) for n in range(1, 6)))
    for at in NOON - 3 * HOUR, NOON:
        assert "ClickHouse" in project.run("export", "--at", stamp(at), "--out", "out").stderr
        catch_up(server)
        assert values_in(database) == read_values(project.folder / "out/dt=2024-03-04")
        times = "SELECT DISTINCT toUnixTimestamp64Micro(event_time) FROM DB.features"
        assert database.column(times) == [at]
        assert stats(server) == project.run("stats", "--at", stamp(at), "--json").json()["stats"]


def test_a_daily_snapshot_replaces_an_export_and_not_the_reverse(project, database):
    server = serve(project, database, definitions(snapshots=DAILY))
    server.send("payments", payment(), payment(at=NOON + HOUR))
    counts = "SELECT int_value FROM DB.features WHERE feature_name = 'payments'"
    for now, expected in (NOON, 1), (NOON + DAY, 2), (NOON + DAY, 2):
        server.restart(now=now)
        project.run("export", "--at", stamp(NOON), "--out", "out")
        catch_up(server)
        assert database.column(counts) == [expected]


def test_an_export_by_a_key_that_may_only_read_still_writes_its_files(project, database):
    key = {"name": "reader", "key": "hush-reader-0123456789", "scopes": ["read"]}
    serve(project, database, definitions(auth={"keys": [key]}))
    done = project.run("export", "--out", "out", "--key", key["key"])
    assert "ClickHouse will not get this export" in done.stderr
    assert (project.folder / "out/dt=2024-03-04/_SUCCESS").exists()


def mark_view(database):
    """Adds an entity that only the view has, to tell where figures come from."""
    database.rows(
        "INSERT INTO DB.feature_stats_data (dt, entity_type, feature_name, entities) "
        "SELECT DISTINCT dt, 'mark', 'mark', 1 FROM DB.feature_stats_data"
    )


def from_view(server):
    return any(row["entity"] == "mark" for row in stats(server))


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_stats_come_from_the_view_and_equal_those_from_cold(project, database, rng, file_format):
    features = {
        "rate": {"op": "last", "of": "rate"},
        "big": {"op": "last", "of": "amount > 1000"},
        "note": {"op": "last", "of": "note"},
        "notes": {"op": "last_n", "of": "note", "n": 2},
        "seen": {"op": "last", "of": "at"},
    }
    snapshots = DAILY | {"since": "2024-03-02", "format": file_format}
    content = definitions({"fields": FIELDS | {"rate": "float64"}}, features, snapshots=snapshots)
    server = serve(project, database, content)
    rates = [rng.choice([-1, 1, 1]) * 10 ** rng.uniform(-30, 30) for _ in range(1500)]
    rates += [0.0, -0.0, 5.0, None]
    amounts = [round(rng.lognormvariate(8, 2)) - 500 for _ in rates[1:]] + [2**62 + 1]
    rows = [
        payment(f"c{n}", amount, YESTERDAY - n % 2 * DAY, rate=rate, note="12")
        for n, (amount, rate) in enumerate(zip(amounts, rates, strict=True))
    ]
    server.send("payments", *rows)
    attributes = "card,vip,it's\nc1,true,1\nc2,false,2.5\nonly,true,\n"
    server.post(
        "/v1/attributes", attributes, content_type="text/csv", entity="card", at="2024-03-01"
    ).expect(200)
    catch_up(server)
    mark_view(database)
    assert from_view(server)

    viewed = project.run("stats", "--json").json()["stats"]
    cold = [
        row | {"mean": row["mean"] and pytest.approx(row["mean"], rel=1e-9)}
        for day in ("02", "03")
        for row in project.run("stats", "--json", "--at", f"2024-03-{day}T23:59:59.999999Z").json()[
            "stats"
        ]
    ]
    assert [row for row in viewed if row["entity"] != "mark"] == cold
    [row] = stats(server, feature="rate", **{"from": "2024-03-03"})
    numbers = sorted(rate for rate in rates if rate is not None)
    for p in 5, 25, 50, 75, 95, 99:
        exact = numbers[math.ceil(p * len(numbers) / 100) - 1]
        assert row[f"p{p}"] == pytest.approx(exact, rel=0.01, abs=0)
    assert [row["day"] for row in stats(server, feature="rate", to="2024-03-03")] == ["2024-03-02"]


def test_an_attributes_text_is_no_number_even_beside_numbers(project, database):
    server = serve(project, database, definitions(snapshots=DAILY))
    # So many that every file has both kinds.
    cards = [{"card": f"c{n}", "score": [n, str(10**6 + n), "true"][n % 3]} for n in range(900)]
    server.post("/v1/attributes", cards, entity="card", at="2024-03-01").expect(200)
    for erased in [], range(0, 150, 3):
        for n in erased:
            server.erase("card", f"c{n}")
        catch_up(server)
        numbers = [n for n in range(0, 900, 3) if n not in erased]
        [row] = stats(server, feature="score", **{"from": "2024-03-03"})
        assert (row["max"], row["mean"]) == (897, pytest.approx(sum(numbers) / len(numbers)))
        query = "SELECT int_value FROM DB.features WHERE dt = '2024-03-03' AND int_value >= 0"
        assert sorted(map(int, database.column(f"{query} AND feature_name = 'score'"))) == numbers


def test_a_sum_that_overflows_in_the_view_is_not_reported(project, database):
    last = {"rate": {"op": "last", "of": "rate"}}
    content = definitions({"fields": FIELDS | {"rate": "float64"}}, last, snapshots=DAILY)
    server = serve(project, database, content)
    server.send("payments", *(payment(card, at=YESTERDAY, rate=1.7e308) for card in "ab"))
    catch_up(server)
    cold = project.run("stats", "--json", "--at", "2024-03-03T23:59:59.999999Z").json()
    assert stats(server) == cold["stats"]


def test_the_view_outlasts_the_values(project, database):
    server = serve(project, database, definitions(snapshots=DAILY | {"keep": "2d"}))
    server.send("payments", payment(at=YESTERDAY))
    catch_up(server)
    mark_view(database)
    before = stats(server, to="2024-03-04")
    catch_up(server.restart(now=NOON + 3 * DAY))
    assert "2024-03-03" not in database.column("SELECT DISTINCT dt FROM DB.features")
    assert stats(server, to="2024-03-04") == before
    assert from_view(server)


def test_erasure_reaches_the_tables_and_the_view(new_project, database):
    def populate(project, cards):
        server = serve(project, database, definitions(snapshots=DAILY))
        for card in cards:
            at = [YESTERDAY, NOON - HOUR] if card == "secret" else [YESTERDAY]
            server.send("payments", *(payment(card, len(card), t, id=card) for t in at))
        project.run("export", "--out", "out")
        catch_up(server)
        return server

    never = populate(new_project(), ["kept"])
    expected, figures = database.contents(), stats(never)
    never.stop()
    database.rows("DROP DATABASE DB SYNC")

    server = populate(new_project(), ["kept", "secret"])
    assert all("secret" in repr(database.contents()[t]) for t in ("features", "events_payments"))
    server.erase("card", "secret")
    server.stop()
    server.project.run("maintain", env={"HOTSPRING_ANALYTICS": ""})
    assert server.project.run("stats", "--json").json()["stats"] == figures  # the view is stale
    server.project.run("maintain")
    assert database.contents() == expected


def test_without_a_clickhouse_the_commands_say_so(project):
    project.define(definitions())
    assert "--analytics" in project.run("analytics", "feed", status=2).stderr
    assert "ClickHouse" not in project.run("export", "--out", "out").stderr
    assert project.serve().get("/v1/analytics").json() == {"enabled": False}
