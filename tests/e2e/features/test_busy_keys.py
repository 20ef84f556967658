"""An entity that is larger than the hot tier stays in it, beside the others."""

import json

import pytest

from busy_keys import (
    check_late_events_and_the_past,
    check_reads_after_writes,
    definitions,
    expected,
    history,
    send,
)
from harness import wait_until
from many_attributes import check_many_attributes
from prometheus_text import Metrics
from times import DAY, HOUR, NOON, SECOND, stamp

KEY = "feature:user:counter"


def fills(server):
    return Metrics(server).total("hot_fills_total")


def test_a_key_with_more_events_than_the_tier_holds(project):
    server = project.define(definitions()).serve()
    events = history(24_000)
    send(server, events)
    # The first fill finds many events in the write buffer, and the second all in the store.
    assert server.features("user", "busy") == expected(events, NOON)
    server.restart()
    send(server, [(NOON, 10**9, 1)], "quiet")
    assert server.features("user", "quiet")["events"] == 1
    assert server.features("user", "busy") == expected(events, NOON)

    before = fills(server)
    check_reads_after_writes(server, events)
    assert fills(server) == before
    check_late_events_and_the_past(server, events)
    assert server.tier("user", "quiet") == "hot"


def test_a_counter_with_more_writes_than_the_tier_holds(project):
    server = project.define(definitions()).serve()
    server.patch("user", "counter", {"first": "yes"})
    assert server.features("user", "quiet")["events"] == 0
    count, before = 0, fills(server)
    for _ in range(20):
        pipeline = server.redis().pipeline(transaction=False)
        for _ in range(1000):
            pipeline.hincrby(KEY, "hits", 1)
        assert pipeline.execute() == list(range(count + 1, count + 1001))
        count += 1000
        assert Metrics(server).total("tier_bytes", tier="hot") < 200_000
    assert fills(server) == before
    assert server.tier("user", "quiet") == "hot"

    server.restart(now=NOON + 1)
    assert server.redis().hincrby(KEY, "hits", 1) == count + 1
    assert server.features("user", "counter", NOON)["hits"] == count
    assert "hits" not in server.features("user", "counter", NOON - 1)

    def changes(name):
        reply = server.get("/v1/entities/user/counter/changes", attribute=name, limit=3)
        return [change["value"] for change in reply.json()["changes"]]

    assert changes("hits") == [count + 1, count, count - 1]
    assert changes("first") == ["yes"]


def test_an_entity_with_many_attributes(project, rng):
    check_many_attributes(project, rng)


@pytest.mark.parametrize("records", [1, 8000])
def test_a_key_with_more_versions_than_the_tier_holds(project, rng, records):
    defined = definitions()
    source = defined["sources"]["views"]
    source["fields"]["changed"], source["version"] = "timestamp", "changed"
    server = project.define(defined).serve()
    count, step, versions = 24_000, SECOND // 4, []
    start = NOON - 100 * SECOND - count * step

    def write(changes):
        rows = []
        for changed, record in changes:
            at, item = start + record * 3 * step, rng.randrange(300)
            versions.append((changed, (at, record, item)))
            row = {"id": record, "user": "busy", "item": item, "changed": stamp(changed)}
            rows.append(json.dumps(row | {"at": stamp(at)}))
        server.rows("views", "\n".join(rows), content_type="application/x-ndjson")

    def check(at):
        seen = {event[1]: event for changed, event in sorted(versions) if changed <= at}
        assert server.features("user", "busy", at) == expected(seen.values(), at)

    write((start + n * step, n * records // count) for n in range(count))
    check(NOON)
    server.restart()
    check(NOON)
    before = fills(server)
    for age in range(50, 45, -1):
        write([(NOON - age * SECOND, records - 1)])
        check(NOON)
    assert (fills(server), server.tier("user", "busy")) == (before, "hot")

    write([(NOON - HOUR + 1, records // 2)])
    for at in NOON, NOON - HOUR + 1, NOON - HOUR, NOON:
        check(at)


def test_a_hot_entity_takes_the_types_that_a_reload_declares(project):
    server = project.define(definitions("64MiB")).serve()
    for first in (0, 200):
        server.patch("user", "counter", {f"a{n}": "7" for n in range(first, first + 200)})
    assert server.features("user", "counter")["a1"] == "7"
    server.reload(definitions("64MiB", attributes={"user": {"a1": "int64"}}))
    wait_until(lambda: server.features("user", "counter")["a1"] == 7, "the new type")


def test_a_sweep_summarises_a_large_history_once_it_is_due(project):
    server = project.define(definitions("64MiB")).serve()
    for n in range(50):
        server.patch("user", "counter", {"text": f"{n} " + "x" * 100_000})
    assert server.maintain()["events_moved_to_cold"] == 0
    server.restart(now=NOON + 31 * DAY)
    assert server.maintain()["events_moved_to_cold"] == 50
    assert server.features("user", "counter")["text"].startswith("49 ")
