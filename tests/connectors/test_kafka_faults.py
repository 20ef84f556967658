"""Whatever is killed, stalled or rebalanced, each message counts once."""

import signal
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from kafka_topics import Topic, eventually, lags, metric, payment, totals
from kafka_topics import broker as broker
from kafka_topics import topic as topic
from kafka_topics import wide_topic as wide_topic
from tools import cassandra as cassandra_tools

CARDS = [f"c{number}" for number in range(50)]


def payments(count):
    """Rows of one card are identical, so only their offsets tell them apart."""
    return [payment(card=CARDS[number % len(CARDS)]) for number in range(count)]


def stored(server):
    reply = server.online({"card": CARDS}, ["paying:payments"]).expect(200).json()
    return Counter(dict(zip(CARDS, reply["results"][1]["values"], strict=True)))


def by_card(rows):
    return Counter(row["card"] for row in rows)


# Each batch has two steps: on its way to the store, and durable with its offset not yet committed.
# Up to four batches overlap.
@pytest.mark.parametrize("step", [1, 2, 5, 6, 9])
def test_a_consumer_killed_in_mid_batch(project, wide_topic, step):
    rows = payments(60_000)  # at least eight batches
    wide_topic.send(rows)
    # With a lasting name, its successor need not wait for its session to end.
    reading = wide_topic.definitions(options={"group.instance.id": "only"})
    server = project.define(wide_topic.definitions({"topic": None})).serve()
    server.env = {"HOTSPRING_TEST_KILL_AT": str(step)}
    server.restart().reload(reading)
    assert server.wait() == -signal.SIGKILL

    server.env = {}
    project.define(wide_topic.definitions({"topic": None}))
    survived, committed = stored(server.start()).total(), sum(wide_topic.committed())
    assert committed <= survived < len(rows)
    assert step <= 4 or survived > 0

    server.reload(reading)
    wide_topic.wait_until_committed()
    assert metric(server, "messages_total") == len(rows) - committed
    assert stored(server) == by_card(rows)
    assert lags(server) == dict.fromkeys(wide_topic.partitions, 0)


def test_a_committed_offset_survives_a_kill_with_its_events(project, topic):
    server = project.define(topic.definitions()).serve()
    topic.send([payment(), payment("lots")])
    topic.wait_until_committed()
    project.define(topic.definitions({"topic": None}))
    server.restart(kill=True)
    assert (totals(server), len(server.dead_letters())) == ((1, 1), 1)


@pytest.mark.parametrize("damage", ["value", "format"])
def test_a_batch_that_is_damaged_on_the_broker_is_neither_read_nor_passed(project, broker, damage):
    topic = Topic(broker, 2).create()
    segment = broker.folder / f"data/{topic.name}-0/{0:020}.log"
    topic.send([payment(1)], partition=0)
    second_batch = segment.stat().st_size
    for amount in 20, 300, 4000:
        topic.send([payment(amount)], partition=0)
    sound = segment.read_bytes()
    # A digit of the amount, or the batch's magic byte, which no checksum covers.
    place = sound.index(b'20, "at"') if damage == "value" else second_batch + 16

    def overwrite(byte):
        with segment.open("r+b") as file:
            file.seek(place)
            file.write(byte)

    overwrite(b"7")
    server = project.define(topic.definitions()).serve()
    eventually(lambda: f"{topic.name}/0 is not read past offset 1" in server.log(), "the warning")
    topic.send([payment(card="c2")], partition=1)
    errors = metric(server, "errors_total")
    eventually(lambda: metric(server, "errors_total") > errors, "another try")
    eventually(lambda: topic.committed() == [1, 1], "the commits")
    assert (totals(server), totals(server, "c2"), lags(server)) == ((1, 1), (1, 1), {0: 3, 1: 0})

    overwrite(sound[place : place + 1])
    topic.wait_until_committed()
    assert totals(server) == (4, 4321)


def test_a_clean_stop_commits_and_leaves_the_group(project, topic):
    server = project.define(topic.definitions()).serve()
    topic.send([payment()])
    eventually(lambda: totals(server) == (1, 1), "the message")
    server.stop()
    assert (topic.committed(), topic.members()) == ([1], [])


def test_the_broker_is_killed_and_comes_back(project, broker, wide_topic):
    server = project.define(wide_topic.definitions()).serve()
    wide_topic.send(payments(100))
    eventually(lambda: stored(server).total() == 100, "the first messages")
    broker.kill()
    try:
        eventually(lambda: metric(server, "errors_total") > 0, "the outage to be noticed")
        assert stored(server).total() == 100
    finally:
        broker.start()
    wide_topic.send(payments(100), producer=wide_topic.new_producer())
    wide_topic.wait_until_committed()
    assert stored(server) == by_card(payments(200))


def test_a_stalled_broker_does_not_hold_up_a_stop(project, broker, topic):
    server = project.define(topic.definitions(options={"session.timeout.ms": 300_000})).serve()
    topic.send([payment()])
    eventually(lambda: totals(server) == (1, 1), "the message")
    broker.pause()
    try:
        server.stop()
    finally:
        broker.resume()


@pytest.fixture(scope="module")
def cassandra(tmp_path_factory):
    with cassandra_tools.running(tmp_path_factory.mktemp("cassandra"), restartable=False) as one:
        yield one


def share_a_store(project, cassandra, query="?timeout=60s&silence=60s"):
    project.env["HOTSPRING_WARM"] = f"cassandra://{cassandra.hosts}/t{uuid.uuid4().hex}{query}"
    project.env["HOTSPRING_COLD"] = "data/cold"


@contextmanager
def traffic(topic: Topic):
    """Sends payments all through the block, and gives the list of them."""
    sent, done = [], threading.Event()

    def send():
        while not done.wait(0.1):
            topic.send(rows := payments(52))
            sent.extend(rows)

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            yield sent
        finally:
            done.set()
        sending.result()


def wait_for_shares(servers, shares):
    eventually(lambda: [metric(each, "partitions") for each in servers] == shares, f"{shares}")
    for server in servers:
        before = metric(server, "messages_total")
        eventually(lambda s=server, n=before: metric(s, "messages_total") > n, "each to read")


@pytest.mark.parametrize(
    "options",
    [{}, {"partition.assignment.strategy": "cooperative-sticky"}, {"group.protocol": "consumer"}],
    ids=["eager", "cooperative", "consumer"],
)
def test_replicas_join_and_leave_under_traffic(project, cassandra, wide_topic, options):
    share_a_store(project, cassandra)
    first = project.define(wide_topic.definitions(options=options)).serve()
    with traffic(wide_topic) as sent:
        wait_for_shares([first], [4])
        second = project.serve()
        wait_for_shares([first, second], [2, 2])
        assert sorted([*lags(first), *lags(second)]) == [0, 1, 2, 3]
        first.stop()
        wait_for_shares([second], [4])
    wide_topic.wait_until_committed()
    assert stored(second) == by_card(sent)


def test_a_replica_that_stalls_or_dies_loses_its_partitions(project, cassandra, wide_topic):
    share_a_store(project, cassandra)
    project.define(wide_topic.definitions())
    first, second = project.serve(), project.serve()
    with traffic(wide_topic) as sent:
        wait_for_shares([first, second], [2, 2])
        second.process.send_signal(signal.SIGSTOP)
        wait_for_shares([first], [4])
        second.process.send_signal(signal.SIGCONT)
        wait_for_shares([first, second], [2, 2])
        first.kill()
        wait_for_shares([second], [4])
    wide_topic.wait_until_committed()
    assert stored(second) == by_card(sent)


def test_while_the_store_is_down_nothing_is_committed_and_lag_grows(project, cassandra, topic):
    share_a_store(project, cassandra, query="")
    server = project.define(topic.definitions(options={"max.poll.interval.ms": 6000})).serve()
    topic.send(payments(50))
    topic.wait_until_committed()
    members, [node] = topic.members(), cassandra.nodes

    node.pause()
    try:
        for sent in range(50, 350, 50):  # the last two find its partition paused
            topic.send(payments(50))
            eventually(lambda lag=sent: lags(server) == {0: lag}, f"a lag of {sent}")
        # The waits between that many tries add up to more than max.poll.interval.ms.
        eventually(lambda: metric(server, "retries_total") >= 7, "retries")
        assert (topic.committed(), topic.members()) == ([50], members)
    finally:
        node.resume()
    topic.wait_until_committed()
    assert (stored(server), lags(server)) == (by_card(payments(350)), {0: 0})
