"""Under a steady mixed load on the real clock, answers stay right and the server does not grow."""

import random
import re
import time
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from threading import Event

import pytest

from client import Client
from cold_table import query
from payments import definitions, payment
from spans import Span, between, read_trace, report, send_spans
from times import DAY, MINUTE, micros, wall_clock

CARDS = 20_000  # for each writer; together more than the hot tier holds
MIB = 1 << 20


@dataclass
class Card:
    payments: int = 0
    spend: int = 0
    recent: deque = field(default_factory=deque)
    attribute: int | None = None

    def add(self, at, amount):
        self.payments, self.spend = self.payments + 1, self.spend + amount
        self.recent.append((at, amount))

    def features(self, now):
        while self.recent and self.recent[0][0] <= now - MINUTE:
            self.recent.popleft()
        window = sum(amount for _, amount in self.recent)
        features = {"payments": self.payments, "spend": self.spend, "spend_1m": window}
        return features | ({} if self.attribute is None else {"limit": self.attribute})


class Shopper:
    """Alone in using its cards, so it knows each answer exactly."""

    def __init__(self, name, server, rng):
        self.name, self.server, self.rng = name, server, rng
        self.cards, self.counts = defaultdict(Card), Counter()

    def pick(self):
        """Half go to 20 busy cards. Those change, or the load would not be steady."""
        number = self.rng.randrange(self.rng.choice([20, CARDS]))
        return f"{self.name}{(self.counts['events'] // 30_000 * 20 + number) % CARDS}"

    def round(self, client):
        now, rng = wall_clock(), self.rng
        rows = [payment(self.pick(), rng.randrange(1000), now, terminal=None) for _ in range(100)]
        client.send("payments", *rows, *rows[:5])
        for row in rows:
            self.cards[row["card"]].add(now, row["amount"])
        for name in [rows[0]["card"], *(self.pick() for _ in range(9))]:
            body = client.lookup("card", name).expect(200).json()
            assert body["features"] == self.cards[name].features(micros(body["as_of"])), name
        with self.server.redis() as redis:
            card = self.cards[name := rows[1]["card"]]
            card.attribute = rng.randrange(1000)
            redis.hset(f"feature:card:{name}", "limit", card.attribute)
            assert redis.hget(f"feature:card:{name}", "spend") == str(card.spend)
        self.counts.update(events=len(rows), reads=11, connections=1)
        if rng.random() < 0.0003:
            client.erase("card", name)
            del self.cards[name]
            self.counts["erasures"] += 1


class Tracer:
    def __init__(self, server, rng):
        self.server, self.rng, self.counts = server, rng, Counter()

    def round(self, client):
        first, now = self.counts["traces"] + 1, wall_clock()
        traces = range(first, first + 5)
        spans = [Span(trace, id, id - 1, at=now) for trace in traces for id in range(1, 5)]
        send_spans(client, spans, self.rng.choice(["zipkin", "json"]))
        assert len(read_trace(client, self.rng.randint(1, traces[-1]))) == 4
        self.counts.update(traces=len(traces), spans=len(spans), reads=1)


def keep_up(load, server, stop):
    """Ten rounds a second."""
    try:
        with closing(server.client()) as client:
            due = time.monotonic()
            while not stop.wait((due := due + 0.1) - time.monotonic()):
                load.round(client)
    finally:
        stop.set()


def footprint(server):
    process = Path(f"/proc/{server.process.pid}")
    memory = re.search(r"RssAnon:\s*(\d+) kB", (process / "status").read_text())
    return {
        "memory": int(memory[1]) * 1024,
        "handles": len(list((process / "fd").iterdir())),
        "threads": len(list((process / "task").iterdir())),
    }


def soak(project, rng, tally, seconds):
    """Gives the footprint of each second."""
    window = {"spend_1h": None, "spend_1m": {"op": "sum", "of": "amount", "window": "1m"}}
    project.now = None
    project.define(definitions(features=window, tiers={"hot": {"memory": "32MiB"}}))
    server, stop, samples = project.serve(), Event(), []
    shoppers = [Shopper(name, server, random.Random(rng.random())) for name in "ab"]
    tracer = Tracer(server, rng)
    with ThreadPoolExecutor(3) as pool:
        tasks = [pool.submit(keep_up, load, server, stop) for load in [*shoppers, tracer]]
        try:
            while len(samples) < seconds and not stop.wait(1):
                samples.append(footprint(server))
        finally:
            stop.set()
    for task in tasks:
        task.result()

    # It merges millions of events, and yields to all else that the machine runs.
    with closing(Client(server.port, timeout=900)) as client:
        client.maintain()
        rows = report(client, "year", **between(0, wall_clock() + DAY))
    assert sum(row["calls"] for row in rows) == tracer.counts["spans"]
    cards = (item for shopper in shoppers for item in shopper.cards.items())
    archived = query(project.data / "cold/payments", "card, count(*), sum(amount)", "GROUP BY card")
    assert sorted(archived) == sorted(
        (name, c.payments, c.spend) for name, c in cards if c.payments
    )
    assert '"level":"error"' not in server.log()
    tally(**sum((load.counts for load in shoppers), tracer.counts))
    return samples


def test_for_a_moment(project, rng, tally):
    assert len(soak(project, rng, tally, 3)) == 3


@pytest.mark.slow
def test_for_half_an_hour(project, rng, tally):
    samples = soak(project, rng, tally, 1800)
    for name, slack in {"memory": 8 * MIB, "handles": 20, "threads": 2}.items():
        values = [sample[name] for sample in samples]
        # Each five minutes has one archive. The first ten fill the caches.
        levels = [median(values[start : start + 300]) for start in range(0, 1800, 300)]
        tally(**{f"{name} to minute {5 * (n + 1)}": level for n, level in enumerate(levels)})
        tally(**{f"{name} at most": max(values)})
        assert min(levels[4:]) <= max(levels[2:4]) + slack, (name, levels)
        assert levels[5] <= levels[2] + 2 * slack, (name, levels)
