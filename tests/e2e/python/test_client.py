"""The Python client, against a real server."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from hotspring import Client, Receipt, RequestError, RowsRejected
from payments import RECENTLY, TYPE, definitions, payment, totals
from times import HOUR, MINUTE, NOON, as_datetime, stamp

KINDS = [list, iter, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, pa.RecordBatch.from_pylist]


@pytest.fixture
def server(project):
    settings = definitions()
    settings["entities"]["visit"] = {"card": "string", "terminal": "int64"}
    settings["sources"]["taps"] = {
        "fields": settings["sources"]["payments"]["fields"],
        "time": "at",
    }
    visits = {"source": "taps", "entity": "visit", "features": {"taps": {"op": "count"}}}
    settings["views"]["visits"] = visits
    return project.define(settings).serve()


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def test_rows_and_frames_of_every_kind_are_the_same_events(client, server):
    rows = [payment(amount=amount) | {"at": as_datetime(RECENTLY)} for amount in (1, None, 4)]
    for kind in KINDS:
        assert client.send("payments", kind(rows)) == Receipt(accepted=3)
        assert client.send("taps", kind(rows)) == Receipt(accepted=3)
        assert client.send("payments", kind([])) == Receipt()
    assert client.send("payments", rows[0]) == Receipt(accepted=1)
    assert totals(server) == (3, 5)
    assert client.get("visit", ("c1", 7)) == {"taps": 3}


def test_a_pandas_series_is_a_row(client, server):
    frame = pd.DataFrame([payment(amount=3), payment(amount=4)])
    assert client.score("payments", frame.iloc[0], "by_card:spend") == {"spend": 3}
    assert client.send("payments", frame.iloc[1]) == Receipt(accepted=1)
    assert client.send("payments", (row for _, row in frame.iterrows())) == Receipt(accepted=2)
    assert totals(server) == (2, 7)


def test_a_named_index_is_sent_as_a_column(client, server):
    client.send("payments", pd.DataFrame([payment(amount=3)]).set_index(["id", "card"]))
    assert totals(server) == (1, 3)


@pytest.mark.parametrize("kind", KINDS)
def test_equal_rows_all_count_however_the_rows_are_cut(client, kind):
    tap = {"card": "c1", "terminal": 7}
    rows = [tap | {"at": stamp(RECENTLY - number % 10)} for number in range(50)]
    for batch_bytes in 1, 200, 1 << 20:
        assert client.send("taps", kind(rows), batch_bytes=batch_bytes).accepted == 50
        assert client.get("visit", ("c1", 7)) == {"taps": 50}


def test_equal_rows_all_count_however_they_are_spelt(client):
    tap = {"card": "c1", "terminal": 7, "at": "2024-03-04T10:00:00Z", "paid": True}
    changes = [{}, {"terminal": 7.0}, {"terminal": "7"}, {"at": "2024-03-04T18:00:00+08:00"}]
    changes += [{"paid": "TRUE"}, *({"note": empty} for empty in (None, "", float("nan")))]
    for batch_bytes in 1, 1 << 20:
        client.send("taps", [tap | change for change in changes], batch_bytes=batch_bytes)
        assert client.get("visit", ("c1", 7)) == {"taps": 8}


def test_equal_rows_of_a_frame_all_count_however_they_are_spelt(client):
    tap = {"card": "c1", "terminal": "7", "at": "2024-03-04T10:00:00Z", "paid": "true"}
    changes = [{}, {"at": "2024-03-04T18:00:00+08:00"}, {"paid": "TRUE"}]
    client.send("taps", pa.Table.from_pylist([tap | change for change in changes]), batch_bytes=1)
    assert client.get("visit", ("c1", 7)) == {"taps": 3}


def test_the_empty_cells_of_a_frame_are_equal(client):
    tap = {"card": "c1", "terminal": 7, "at": stamp(RECENTLY), "nothing": None, "tags": ["a"]}
    rows = [tap | {"note": None, "tip": float("nan")}, tap | {"note": "", "tip": None}]
    client.send("taps", pa.Table.from_pylist(rows), batch_bytes=1)
    assert client.get("visit", ("c1", 7)) == {"taps": 2}


@pytest.mark.parametrize("kind", [list, pd.DataFrame])
def test_more_than_one_request_may_hold(project, kind):
    server = project.define(definitions(limits={"request": "16KiB"})).serve()
    rows = kind([*(payment(at=RECENTLY - number) for number in range(3000)), {}])
    with Client(server.url) as client:
        with pytest.raises(RequestError, match="limits.request"):
            client.send("payments", rows)
        assert client.send("payments", rows, batch_bytes=8000, check=False).accepted == 3000
        with pytest.raises(RequestError, match="limits.request.* 1 rows were stored before"):
            client.send("payments", [payment("c2"), payment(note="n" * 20_000)], batch_bytes=1)
    assert totals(server) == (3000, 3000)


@pytest.mark.parametrize("kind", [list, pd.DataFrame])
def test_rejected_rows_are_named_by_their_place(client, server, kind):
    rows = [payment(amount=amount) for amount in ("1", "2", "lots", "4", "more")]
    rows.insert(3, rows[0])
    with pytest.raises(RowsRejected, match="index 2: field 'amount'") as caught:
        client.send("payments", kind(rows), batch_bytes=1)
    receipt = pickle.loads(pickle.dumps(caught.value)).receipt
    assert (receipt.accepted, [error.index for error in receipt.errors]) == (4, [2, 5])
    assert client.send("payments", kind(rows), check=False) == receipt
    assert totals(server) == (3, 7)


def test_values_from_other_libraries(client):
    at = pd.Timestamp(as_datetime(RECENTLY))
    times = [at, at.tz_convert("Asia/Tokyo"), np.datetime64(RECENTLY * 1000, "ns")] * 2
    amounts = [np.int64(2**62 + 1), Decimal(2), np.float32(4), pd.NA, float("nan"), pd.NaT]
    rows = [payment(amount=a) | {"at": t} for a, t in zip(amounts, times, strict=True)]
    client.send("payments", rows)
    assert client.get("card", "c1", as_of=at)["spend"] == 2**62 + 7
    assert client.get("card", "c1", as_of=as_datetime(RECENTLY - 1))["payments"] == 0
    assert client.get("card", "c1", as_of=date(2024, 3, 4))["payments"] == 0
    assert client.get("terminal", np.float64(7)) == {"takings": 2**62 + 7}
    with pytest.raises(TypeError, match="set cannot be sent"):
        client.send("payments", payment(amount={1}))
    with pytest.raises(TypeError, match="a row is a mapping"):
        client.send("payments", "payments.csv")


@pytest.mark.parametrize(
    "kind",
    [
        list,
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).astype({"card": "category"}),
        pl.DataFrame,
        pa.Table.from_pylist,
    ],
)
def test_a_uuid_is_its_text(client, server, kind):
    card = UUID(int=2**100 + 7)
    client.send("payments", kind([payment(card, 5), payment(None, 6)]))
    assert totals(server, str(card)) == (1, 5)
    assert client.read({"card": [card]}, "by_card:spend")["spend"] == [5]


def test_times_with_and_without_a_zone_in_one_column(project):
    server = project.define(definitions(timezone="Asia/Shanghai")).serve()
    times = [datetime.fromisoformat(f"2024-03-04T10:00{zone}") for zone in ("Z", "")]
    with Client(server.url) as client:
        client.send("payments", pd.DataFrame([payment() | {"at": time} for time in times]))
        stored = [event["at"] for event in client.events("card", "c1")]
    assert stored == ["2024-03-04T10:00:00Z", "2024-03-04T02:00:00Z"]


def test_a_decimal_attribute_is_a_number(client):
    client.set_attributes("terminal", 7, {"gone": 1})
    values = {"limit": Decimal(2**60 + 1), "fee": Decimal("0.25"), "gone": Decimal("NaN")}
    client.set_attributes("terminal", 7, values)
    assert client.get("terminal", 7) == {"takings": 0, "limit": 2**60 + 1, "fee": 0.25}


@pytest.mark.parametrize("key", ["a/b?c#d", "50%25 +", "..", ".", "é\r\n", "events", "007", ""])
def test_a_key_stays_text(client, key):
    client.send("payments", [payment(key, 5), payment("other", 1)])
    client.set_attributes("card", key, {"limit": 9})
    assert client.get("card", key) == {"payments": 1, "spend": 5, "spend_1h": 5, "limit": 9}
    assert [event["amount"] for event in client.events("card", key)] == [5]
    client.erase("card", key)
    assert client.read({"card": [key, "other"]}, "by_card:spend")["spend"] == [0, 1]


@pytest.mark.parametrize("key", [None, float("nan"), pd.NA, ["c1"]])
def test_what_is_not_a_key(client, key):
    with pytest.raises(ValueError, match="cannot be a key"):
        client.erase("card", key)


def test_scoring(client):
    client.set_attributes("card", "c1", {"limit": 100})
    first = payment(amount=5, at=NOON)
    assert client.score("payments", first, "risk") == {"spend": 5, "takings": 5, "limit": 100}
    rows = pl.DataFrame([payment("c2", 1), payment("c2", 2, NOON)])
    scores = client.score_many("payments", rows, ["by_card:spend"], full_feature_names=True)
    assert scores == [{"by_card__spend": 1}, {"by_card__spend": 3}]
    assert client.score_many("payments", [], "risk") == []
    with pytest.raises(RowsRejected, match="'amount'"):
        client.score("payments", payment(amount="lots"), "risk")


def test_reads_of_many_keys(client):
    client.send("payments", [payment("c1", 1, NOON - 2 * HOUR), payment("c2", 2)])
    keys = {"terminal": [7, 8, None], "card": ["c2", "c1", None]}
    expected = keys | {"spend": [2, 1, 0], "takings": [3, 0, 0], "limit": [None] * 3}
    series = {name: pd.Series(values) for name, values in keys.items()}
    for given in keys, series, pd.DataFrame(keys), pl.DataFrame(keys), pa.table(keys):
        assert list(client.read(given, "risk").items()) == list(expected.items())
    earlier = client.read(
        keys, ["by_card:spend"], as_of=stamp(NOON - HOUR), full_feature_names=True
    )
    assert earlier["by_card__spend"] == [0, 1, 0]


def test_events_are_read_page_after_page(client):
    client.send("payments", (payment(amount=n, at=NOON - n * MINUTE) for n in range(250)))
    assert [event["amount"] for event in client.events("card", "c1")] == list(range(250))
    start, end = as_datetime(NOON - 3 * MINUTE), as_datetime(NOON - MINUTE)
    some = client.events("card", "c1", view="by_card", start=start, end=end)
    assert [event["amount"] for event in some] == [2, 3]


def test_attributes_expire_and_can_be_deleted(client, server):
    client.set_attributes("terminal", 7, {"city": "Oslo", "open": True, "tags": ["a"]})
    client.set_attributes("terminal", 7, {"tags": None, "busy": 0.5}, ttl=timedelta(hours=1))
    assert client.get("terminal", 7) == {"takings": 0, "city": "Oslo", "open": True, "busy": 0.5}
    assert "busy" in client.get("terminal", 7, as_of=stamp(NOON + HOUR - 1))
    assert "busy" not in client.get("terminal", 7, as_of=stamp(NOON + HOUR))


def test_cloud_events_and_maintenance(client, server):
    client.publish(TYPE, payment(amount=2))
    assert client.maintain()
    assert totals(server) == (1, 2)
    with pytest.raises(RequestError, match="'amount'"):
        client.publish(TYPE, payment(amount="lots"))


def test_a_refusal_has_the_servers_message(client):
    with pytest.raises(RequestError, match="did you mean 'spend'") as caught:
        client.read({"card": ["c1"]}, "by_card:spent")
    assert (caught.value.status, caught.value.code) == (404, "not_found")


def test_threads_share_a_client(server, monkeypatch):
    monkeypatch.setenv("HOTSPRING_SERVER", server.url)
    with Client() as client, ThreadPoolExecutor(8) as pool:
        rows = [payment(f"c{number}", number) for number in range(100)]
        scores = pool.map(lambda row: client.score("payments", row, "by_card:spend"), rows)
        assert [score["spend"] for score in scores] == list(range(100))
