"""What each kind of message on a real broker becomes."""

import json

import pytest
from cloudevents.core.bindings.kafka import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent

from client import cloud_event
from kafka_topics import SENT, TYPE, Topic, eventually, lags, metric, payment, totals
from kafka_topics import broker as broker
from kafka_topics import topic as topic
from kafka_topics import wide_topic as wide_topic
from times import DAY, HOUR, NOON, as_datetime


def replay(server, topic):
    """Has the server read the whole topic again."""
    server.stop()
    topic.rewind()
    server.start()
    topic.wait_until_committed()
    assert metric(server, "messages_total") == sum(topic.ends())


def test_identical_rows_are_told_apart_by_topic_partition_and_offset(project, broker, wide_topic):
    other = Topic(broker, 1).create()
    wide_topic.send([payment(5)] * 8)
    other.send([payment(5)])
    definitions = wide_topic.definitions({"topic": [wide_topic.name, other.name]})
    server = project.define(definitions).serve()
    eventually(lambda: metric(server, "messages_total") == 9, "the messages")
    assert totals(server) == (9, 45)
    assert metric(server, "messages_total", topic=other.name) == 1


def test_kafka_connects_payload_is_the_row(project, topic):
    server = project.define(topic.definitions()).serve()
    topic.send([{"schema": {"type": "struct", "fields": []}, "payload": payment(5)}])
    topic.wait_until_committed()
    assert totals(server) == (1, 5)


def test_a_declared_id_counts_once_by_any_route(project, wide_topic):
    server = project.define(wide_topic.definitions({"id": "id"})).serve()
    server.send("payments", payment(1, id="a"))
    wide_topic.send([payment(1, id="a"), payment(2, id="b"), payment(2, id="b")])
    wide_topic.wait_until_committed()
    assert totals(server) == (2, 3)


def test_cloud_events_come_in_both_modes_and_keep_their_identity(project, topic):
    server = project.define(topic.definitions({"time": None})).serve()
    for name, amount, mode in [
        ("a", 1, to_binary_event),
        ("b", 10, to_structured_event),
        ("a", 1, to_structured_event),
        ("b", 10, to_binary_event),
    ]:
        attributes = {"type": TYPE, "source": "/tests", "id": name, "specversion": "1.0"}
        attributes |= {"time": as_datetime(NOON - DAY), "datacontenttype": "application/json"}
        message = mode(CloudEvent(attributes, payment(amount)))
        topic.send([message.value], headers=message.headers)
    topic.send([cloud_event(TYPE, "without headers", payment(100), NOON - DAY)])
    topic.wait_until_committed()
    server.publish(cloud_event(TYPE, "a", payment(1), NOON - DAY)).expect(202)
    assert (totals(server), server.dead_letters()) == ((3, 111), [])
    assert server.features("card", "c1", as_of=NOON - DAY)["payments"] == 3


@pytest.mark.parametrize("source", [{}, {"time": None}, {"time": None, "id": "id"}], ids=str)
def test_a_replay_days_later_counts_nothing_twice(project, wide_topic, source):
    rows = [payment(id=f"p{number}") for number in range(20)]
    wide_topic.send([*rows, payment("lots", id="bad"), cloud_event(TYPE, "e", payment(id="e"))])
    server = project.define(wide_topic.definitions(source)).serve()
    wide_topic.wait_until_committed()
    # Those without a time of their own have the message's.
    assert [server.features("card", "c1", at)["payments"] for at in (SENT - 1, SENT)] == [0, 21]
    server.maintain()

    project.now = NOON + 3 * DAY
    replay(server, wide_topic)
    assert (totals(server), len(server.dead_letters())) == ((21, 21), 1)
    server.maintain()
    assert totals(server) == (21, 21)


def test_a_replay_does_not_undo_an_erasure(project, topic):
    topic.send([payment(), payment("lots"), payment(card="c2")])
    server = project.define(topic.definitions()).serve()
    topic.wait_until_committed()
    server.erase("card", "c1")
    server.maintain()
    project.now = NOON + DAY
    replay(server, topic)
    assert (totals(server), totals(server, "c2"), server.dead_letters()) == ((0, 0), (1, 1), [])


def test_a_topic_made_again_has_new_events_at_the_old_offsets(project, topic):
    topic.send([payment(1)])
    server = project.define(topic.definitions()).serve()
    topic.wait_until_committed()
    server.stop()
    topic.delete()
    topic.create().send([payment(2)], producer=topic.new_producer())
    server.start()
    eventually(lambda: totals(server) == (2, 3), "the new message")


def test_bad_messages_become_dead_letters_and_block_nothing(project, topic):
    bad = {
        b"not json": "one JSON object",
        b"": "one JSON object",
        b'[{"card": "c1"}]': "one JSON object",
        b"\x00\x00\x00\x00\x07\xff\xfe": "kafka.schema_registry",
        b"\x07\xff\xfe": "not UTF-8",
        b'{"card": "c1",': "JSON",
        json.dumps(payment("lots")).encode(): "amount",
        json.dumps(payment(at=None)).encode(): "the event's time",
        json.dumps(payment(note="x" * (5 << 20))).encode(): "limits.event",
        json.dumps(cloud_event("com.example.other", "e", {})).encode(): "no source takes",
    }
    server = project.define(topic.definitions()).serve()
    known = set()
    for value, cause in bad.items():
        topic.send([value, payment()])
        eventually(lambda: totals(server)[0] == len(known) + 1, "the message behind a bad one")
        [letter] = [each for each in server.dead_letters() if each["id"] not in known]
        assert cause in letter["reason"]
        known.add(letter["id"])
    topic.send([payment()], headers={"ce_type": TYPE, "ce_specversion": "1.0"})
    topic.wait_until_committed()
    [letter] = [each for each in server.dead_letters() if each["id"] not in known]
    assert "needs 'id'" in letter["reason"]
    assert letter["event"] == {"type": TYPE, "specversion": "1.0", "data": payment()}


def test_a_row_stays_a_row_with_some_headers_of_a_cloud_event(project, topic):
    server = project.define(topic.definitions()).serve()
    topic.send([payment(), None], headers={"ce_traceparent": "00-1", "ce_type": "upstream"})
    topic.wait_until_committed()
    assert (totals(server), server.dead_letters()) == ((1, 1), [])


def test_a_replayed_dead_letter_is_the_same_event_as_its_message(project, topic):
    topic.send([payment(), payment()], at=NOON + 2 * HOUR)
    server = project.define(topic.definitions({"time": None})).serve()
    topic.wait_until_committed()
    assert [letter["event"] for letter in server.dead_letters()] == [payment(), payment()]
    server.restart(now=NOON + 3 * HOUR).post("/v1/dead-letters/replay").expect(200)
    assert (totals(server), server.dead_letters()) == ((2, 2), [])
    replay(server, topic)
    assert totals(server) == (2, 2)


def test_tombstones_and_aborted_transactions_are_passed_over(project, topic):
    server = project.define(topic.definitions()).serve()
    topic.send([None], key=b"c1")
    producer = topic.new_producer({"transactional.id": topic.name})
    producer.init_transactions()
    for amount, end in (1, producer.commit_transaction), (10, producer.abort_transaction):
        producer.begin_transaction()
        topic.send([payment(amount)], producer=producer)
        end()
    eventually(lambda: topic.committed() == [5], "a commit past the last marker")
    assert (totals(server), server.dead_letters()) == ((1, 1), [])
    assert (metric(server, "tombstones_total"), lags(server)) == (1, {0: 0})


def test_every_codec_is_read(project, topic):
    server = project.define(topic.definitions()).serve()
    for codec in "gzip", "snappy", "lz4", "zstd":
        topic.send([payment()] * 100, producer=topic.new_producer({"compression.type": codec}))
    topic.wait_until_committed()
    assert totals(server) == (400, 400)


def test_each_source_that_names_a_topic_gets_its_rows_even_during_a_backfill(project, topic):
    definitions = topic.definitions()
    server = project.define(definitions).serve(env={"HOTSPRING_TEST_PAUSE_AT": "backfill"})
    topic.send([payment(1)])
    topic.wait_until_committed()

    definitions["sources"]["copies"] = definitions["sources"]["payments"] | {"type": "copy"}
    definitions["views"]["paying"]["features"]["ids"] = {"op": "count_distinct", "of": "id"}
    copied = {"copied": {"op": "sum", "of": "amount"}}
    definitions["views"]["copying"] = {"source": "copies", "entity": "card", "features": copied}
    server.reload(definitions)
    eventually(lambda: "reloaded" in server.log(), "the reload")
    topic.send([payment(10)])
    topic.wait_until_committed()
    assert server.get("/v1/backfills").json()["backfills"]

    server.env = {}
    server.restart().maintain()
    assert (totals(server), server.features("card", "c1")["copied"]) == ((2, 11), 10)
