"""Backups move whole between an embedded store and a shared one.

A test file imports these tests. Its fixture `shared` gives the variables of a new shared store.
"""

import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from backups import write_by_hand
from cold_table import cold_values
from deciding import ROUTE, check_record, decide, deciding
from format_sample import SAMPLES, answer, check_whole, unpack_sample
from harness import wait_until
from payments import payment, totals
from spans import Span, listed_calls, report, send_spans
from times import DAY, HOUR, MINUTE, NOON, stamp
from training_sets import training_rows

CARDS = ["c1", "dormant", "early", "pending"]


@pytest.fixture
def restored(new_project, request):
    """Makes a project of that kind with another's definitions, and gives it a backup's store."""

    def make(kind, original=None, backup=None, *flags):
        project = new_project()
        project.env = {name: v for name, v in project.env.items() if "HOTSPRING_" not in name}
        project.env |= request.getfixturevalue("shared")() if kind == "shared" else {}
        if original:
            shutil.copy(original.folder / "hotspring.yaml", project.folder)
        if backup:
            project.run("restore", original.folder / backup, *flags)
        return project

    return make


def everything():
    wanted = deciding(snapshots={"daily": True}, traces={"index": ["order.id"]})
    limit = {"limit": {"lookup": "card:limit", "key": "card"}}
    fields = {"id": "int64", "card": "string", "total": "int64", "at": "timestamp"}
    versioned = {"fields": fields | {"updated": "timestamp"}, "version": "updated"}
    wanted["sources"] |= {
        "orders": versioned | {"id": "id", "time": "at", "deleted": "total IS NULL"},
        "refunds": {"fields": fields, "id": "id", "time": "at", "derived": limit},
        "visits": {"fields": {"id": "string", "card": "string"}, "id": "id"},
    }
    for source, feature in {
        "orders": {"op": "sum", "of": "total"},
        "refunds": {"op": "sum", "of": "limit"},
        "visits": {"op": "count"},
    }.items():
        wanted["views"][source] = {
            "source": source,
            "entity": "card",
            "features": {source: feature},
        }
    wanted["attributes"] = {"card": {"limit": "int64"}}
    return wanted


def deliveries(age):
    """By source. Later ones update, move and delete the orders of earlier ones."""
    at = NOON - age
    paid = [payment(card, 3, at) for card in CARDS if card != "dormant" or age > DAY]
    orders = [
        {"id": n, "card": card, "total": total, "at": stamp(NOON - 90 * DAY), "updated": stamp(at)}
        for n, (card, total) in enumerate(
            [("c1", age // HOUR), ("dormant" if age > DAY else "c1", 7), ("c1", age // DAY or None)]
        )
    ]
    orders.append(orders[0] | {"id": 9, "card": "early" if age > DAY else "c1"})
    return {
        "payments": [*paid, payment("c1", "many", at), payment("pending", "few", at)],
        "orders": orders,
        "refunds": [{"id": age, "card": "c1", "at": stamp(NOON)}],
        "visits": [{"id": f"v{age}", "card": "c1"}],
    }


def deliver(server, sent):
    for source, rows in sent.items():
        server.rows(source, rows)


def fill(server):
    """Leaves some of everything archived, and some in the journal. Gives what it sent."""
    old, new = deliveries(60 * DAY), deliveries(HOUR)
    wrong = payment("c1", 1000, NOON - 3 * DAY)
    old["payments"].append(wrong)
    server.patch("card", "c1", {"limit": 5})
    deliver(server, old)
    decided = [payment("c1", 40), payment("pending", 1)]
    replies = [decide(server, row) for row in decided]
    send_spans(server, [Span(1, tags={"order.id": "A17"}), Span(2, error="declined")])
    server.erase("card", "early")
    assert server.retract("payments", NOON - 4 * DAY, NOON - 2 * DAY) == 1
    server.maintain()
    assert server.request("PUT", "/v1/traces/2/keep").status == 204

    server.patch("card", "c1", {"limit": 6}, ttl="2h")
    new["payments"].append(old["payments"][0] | {"amount": 4})  # a conflict
    deliver(server, new)
    decided.append(payment("c1", 70))
    replies.append(decide(server, decided[-1]))
    send_spans(server, [Span(3, at=NOON - 2 * MINUTE)])
    server.erase("card", "pending")
    return [old, new], list(zip(decided, replies, strict=True))[::2]


def answers(server):
    times = [stamp(NOON - age) for age in (59 * DAY, DAY, 0, -3 * HOUR)]
    paths = [
        *(f"/v1/entities/card/{card}?as_of={at}" for card in CARDS for at in times),
        *(f"/v1/entities/card/{card}/events?view=by_card" for card in CARDS),
        *("/v1/entities/terminal/7", "/v1/entities/card/c1/changes?attribute=limit"),
        *(f"/v1/sources/orders/versions?record={record}" for record in (0, 1, 2, 9)),
        *("/v1/dead-letters", "/v1/stats", ROUTE, "/v1/calls", "/v1/calls?attr.order.id=A17"),
        *(f"/v1/traces/{trace}" for trace in (1, 2, 3)),
        *("/v1/kept-traces", "/api/v2/services"),
        *(f"/v1/reports/calls?grain={grain}" for grain in ("minute", "year")),
    ]
    rows = [{"card": "c1", "ts": at} for at in (NOON - MINUTE, NOON)]
    known = training_rows(server.project, rows, "by_card:*,orders:*", "--as-known")
    return {path: answer(server, path) for path in paths} | {"known": known}


def test_everything_moves_to_a_shared_store_and_back(restored):
    server = restored("embedded").define(everything()).serve()
    sent, decided = fill(server)
    server.project.run("backup", "copy")
    server.maintain()
    expected = answers(server)
    assert [row["payments"] for row in expected["known"]] == [0, 4]
    assert expected["/v1/stats"]["stats"] and len(expected["/v1/calls"]["calls"]) == 3

    for kind in "shared", "embedded":
        server.kill()
        project = restored(kind, server.project, "copy")
        project.now += MINUTE  # an event without a time would now get another
        server = project.serve()
        # What is sent again is in the next backup's journal.
        for each in sent:
            deliver(server, each)
        assert [decide(server, row) for row, _ in decided] == [reply for _, reply in decided]
        project.run("backup", "copy")
        server.restart(now=NOON).maintain()
        assert answers(server) == expected
        assert set(cold_values(project.data / "cold/payments", "card")) == {"c1", "dormant"}


def as_backup_of_format_1(project):
    """Lays the project's data folder out as that release did."""
    files = {"definitions.yaml": b"version: 1\n"}
    for path in project.data.glob("*/**/*"):
        if path.is_file() and path.name not in ("LOCK", "SYNCED", "IDENTITY"):
            name = str(path.relative_to(project.data))
            files[name + (".0" if name.startswith("warm/") else "")] = path.read_bytes()
    write_by_hand(project, files, 1)


def restore_through_kills(project, backup):
    for step in count(3, 3):
        env = {"HOTSPRING_TEST_KILL_AT": str(step)}
        done = project.run("restore", backup, status=None, env=env)
        assert ("Going on" in done.stderr) == (step > 3)
        if done.status == 0:
            return step
        assert done.status == -signal.SIGKILL, done.stderr
        assert "has not finished" in project.run("serve", status=1).stderr


def test_a_backup_of_format_1_restores_through_kills(restored):
    original = restored("embedded")
    sample = unpack_sample(original, SAMPLES / "1.tar.xz")
    as_backup_of_format_1(original)
    for kind in "shared", "embedded":
        project = restored(kind, original)
        assert restore_through_kills(project, original.folder / "copy") > 9
        assert not list(project.data.glob("restoring*"))
        project.run("backup", "copy")
        check_whole(project, sample)
        error = project.run("restore", "copy", "--cold", "other", status=1).stderr
        assert "overwrites nothing" in error
        original = project


def test_a_backup_while_replicas_write_decide_and_maintain(restored):
    project = restored("shared").define(deciding())
    first, second = project.serve(), project.serve("--data", "second")
    acknowledged = dict.fromkeys(["c1", "c2", "spans", "decisions", "passes"], 0)
    asked, replies, stopping = [], {}, threading.Event()

    def pay(card):
        return lambda client, n: client.send("payments", payment(card, n, NOON - n % 4 * 30 * DAY))

    def ask(client, _):
        asked.append(payment("decided", 30, terminal=8))
        replies[asked[-1]["id"]] = decide(client, asked[-1])

    def repeat(name, server, action):
        with closing(server.client()) as client:
            while not stopping.wait(0.02):
                action(client, acknowledged[name] + 1)
                acknowledged[name] += 1

    actions = [
        ("c1", first, pay("c1")),
        ("c2", second, pay("c2")),
        ("spans", first, lambda client, n: send_spans(client, [Span(n)])),
        ("decisions", second, ask),
        ("passes", second, lambda client, _: client.maintain()),
    ]
    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, *each) for each in actions]
        try:
            wait_until(lambda: min(acknowledged.values()) >= 2, "every kind of work")
            # A backup may have any of the decisions made meanwhile, so those are all refusals.
            wait_until(lambda: acknowledged["decisions"] >= 3, "the limit to be used up")
            before, answered = dict(acknowledged), dict(replies)
            project.run("backup", "copy", "--data", "none")
        finally:
            stopping.set()
            for each in running:
                each.result()

    copy = restored("shared", project, "copy").serve()
    amounts = []
    for card in "c1", "c2":
        # A writer's payments are 1, 2, 3, ..., so the backup must have a first part of them.
        payments, spend = totals(copy, card)
        assert before[card] <= payments <= acknowledged[card]
        assert spend == sum(range(payments + 1))
        amounts += range(1, payments + 1)
    assert copy.features("terminal", 7)["takings"] == sum(amounts)
    copy.maintain()
    check_record(copy, asked, answered)
    [row] = report(copy, "year")
    assert before["spans"] <= row["calls"] == len(listed_calls(copy))


def test_a_restore_takes_the_later_erasures(restored):
    check_later_erasures(restored, "shared", "shared")


def check_later_erasures(restored, old_kind, new_kind):
    server = restored(old_kind).define(everything()).serve()
    original = server.project
    sent, _ = fill(server)
    original.run("backup", "copy")
    # Its tombstone will not list this letter.
    server.request("DELETE", "/v1/dead-letters", reason="many").expect(200)
    server.restart(now=NOON + MINUTE).erase("card", "c1")
    server.maintain()

    source = original.env.get("HOTSPRING_WARM", server.url)
    project = restored(new_kind, original)
    # The restore finds the journal's conflict, and so makes its letter, after the erasure.
    project.now = original.now + MINUTE
    project.run("restore", original.folder / "copy", "--erasures-from", source)
    project.now = original.now
    assert cold_values(project.data / "cold/payments", "card") == ["dormant"]
    copy = project.serve()
    assert (copy.dead_letters(), copy.get(ROUTE).json()["decisions"]) == ([], [])
    for each in sent:
        copy.rows("payments", [row for row in each["payments"] if isinstance(row["amount"], int)])
        copy.rows("orders", each["orders"])
    for entity, key in ("card", "c1"), ("card", "dormant"), ("terminal", 7):
        assert copy.features(entity, key) == server.features(entity, key)
    assert totals(copy) == (0, 0)
    assert '"c1"' not in json.dumps(copy.get("/v1/sources/orders/versions", record=1).json())
