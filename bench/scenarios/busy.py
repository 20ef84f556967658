"""Keys with very many events or attribute writes, and what they cost their neighbours."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from statistics import median
from typing import Any

import numpy as np

from bench import wire
from bench.events import DAY, Numbers, key, now
from bench.generator import Load, Outcome, Request
from bench.hotspring import Hotspring, online_columns, serving
from bench.process import call
from bench.report import Peer, Row, Table, Target
from bench.run import Run, require

_DEFINITIONS = """\
version: 1
entities: {user: {user_id: string}}
sources:
  actions:
    fields: {user_id: string, item: int64, at: timestamp}
    time: at
    time_format: unix_us
views:
  activity:
    source: actions
    entity: user
    features:
      events: {op: count, window: 30d}
      items: {op: count_distinct, of: item, window: 30d}
      best: {op: count_by, of: item, top: 10, window: 30d}
"""
_SMALL_TIER = "tiers: {hot: {memory: 128MiB}}\n"
_FEATURES = (
    "Users have a count, a `count_distinct` and a `count_by` with `top: 10`, over 30 days of their "
    "31."
)
_PROBES = 100
_QUIET = np.arange(1, 1001)
_MIB = 2**20


def _rows(users: Numbers, items: Numbers, times: Numbers) -> Iterator[Request]:
    rows = zip(map(key, users.tolist()), items.tolist(), times.tolist(), strict=True)
    for some in batched(rows, wire.BATCH):
        body = "".join(f'{{"user_id":"{a}","item":{b},"at":{c}}}\n' for a, b, c in some)
        yield wire.post(wire.EVENTS_PATH, "application/x-ndjson", body.encode())


def _time(micros: int) -> str:
    return f"{np.datetime64(micros, 'us')}Z"


class _BusyUser:
    """User 0, beside quiet ones that are hot. It knows the events, and checks reads by them."""

    def __init__(self, run: Run, server: Hotspring, count: int, items: int) -> None:
        self.run, self.server, self.kinds = run, server, items
        self.times = now() - 31 * DAY + np.arange(count) * (31 * DAY // count)
        self.items = run.random.integers(items, size=count)
        self._send(_QUIET, _QUIET, np.full(len(_QUIET), now()))
        self._send(np.zeros(count, np.int64), self.items, self.times)
        online_columns(server.http.port, _QUIET, ["events"])
        start = time.perf_counter()
        first = server.entity(0)
        self.fill_ms = (time.perf_counter() - start) * 1000
        self.check(first)

    def _send(self, users: Numbers, items: Numbers, times: Numbers) -> None:
        requests = _rows(users, items, times)
        Load(self.server.http, requests, 1, expect=wire.ALL_ACCEPTED).measure(self.run)

    def check(self, reply: Any) -> None:
        at = np.datetime64(reply["as_of"].removesuffix("Z"), "us").astype(np.int64)
        counts = Counter(self.items[(self.times > at - 30 * DAY) & (self.times <= at)].tolist())
        best = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:10]
        expected = {
            "events": counts.total(),
            "items": len(counts),
            "best": {str(item): count for item, count in best},
        }
        require(reply["features"] == expected, f"read {reply['features']}, not {expected}")

    def write_and_read(self) -> float:
        """Gives the median milliseconds of the read after a write."""
        items = self.run.random.integers(self.kinds, size=_PROBES)
        times = now() - _PROBES + np.arange(_PROBES)
        self.items, self.times = np.append(self.items, items), np.append(self.times, times)
        user = np.zeros(1, np.int64)
        requests: list[Request] = []
        for probe in range(_PROBES):
            requests += _rows(user, items[[probe]], times[[probe]])
            requests += wire.entity_reads(user)
        self.server.settle()
        load = Load(self.server.http, requests, 1, save=True)
        reads = list(load.measure(self.run).replies())[1::2]
        self.check(json.loads(reads[-1].content))
        return median(read.milliseconds for read in reads)

    def neighbours(self) -> Outcome:
        """Their reads, while this user is read at far times, each of which takes long."""
        times = now() - self.run.random.integers(DAY, size=200)
        user = np.zeros(1, np.int64)
        past = [wire.entity_reads(user, f"?as_of={_time(at)}")[0] for at in times.tolist()]
        quiet = wire.entity_reads(_QUIET)
        with Load(self.server.http, past, 1, repeat=True).running(self.run):
            load = Load(
                self.server.http, quiet, 4, rate=2000, seconds=self.run.seconds, repeat=True
            )
            return load.measure(self.run)

    def hot_neighbours(self) -> float:
        return [self.server.entity(user)["tier"] for user in _QUIET[::10].tolist()].count("hot")


@contextmanager
def _busy_user(run: Run, count: int, items: int, more: str = "") -> Iterator[_BusyUser]:
    with serving(run, _DEFINITIONS + more) as server:
        yield _BusyUser(run, server, count, items)


def _read_rows(large: list[float], small: list[float], name: str) -> list[Row]:
    measure = "A read after a write, median in ms"
    return [
        Row(measure, large, target=Target("<", 1)),
        Row(measure, large, Peer(name, small), Target("≤", 3, of_ratio=True)),
    ]


def busy_key(run: Run) -> Table:
    small, large = run.size(10_000), run.size(1_000_000)
    with _busy_user(run, small, small // 4) as user:
        few = [user.write_and_read() for _ in range(run.rounds)]
    with _busy_user(run, large, large // 4) as user:
        many = [user.write_and_read() for _ in range(run.rounds)]
        beside = [user.neighbours() for _ in range(run.rounds)]
    return Table(
        "A busy key with many distinct values",
        f"One user has {large:,} events of {large // 4:,} items. {_FEATURES} One connection writes "
        f"an event and then reads every feature, {_PROBES} times a round. Then it reads at random "
        "times of the last day, while other users are read 2,000 times a second, on the same core.",
        [
            *_read_rows(many, few, f"{small:,} events"),
            Row("Its first read, in ms", [user.fill_ms]),
            Row("Other reads, p99 in ms", [each.p99_ms for each in beside], target=Target("<", 2)),
        ],
    )


def oversized_key(run: Run) -> Table:
    small, large, items = run.size(500_000), run.size(5_000_000), run.size(50_000)
    with _busy_user(run, small, items, _SMALL_TIER) as user:
        few = [user.write_and_read() for _ in range(run.rounds)]
    with _busy_user(run, large, items, _SMALL_TIER) as user:
        many = [user.write_and_read() for _ in range(run.rounds)]
        rows = [
            *_read_rows(many, few, f"{small:,} events"),
            Row("Its first read, in ms", [user.fill_ms]),
            *_memory_rows(user.server),
            Row("Other users still hot, in %", [user.hot_neighbours()], target=Target("≥", 100)),
        ]
    return Table(
        "A key that is larger than the hot tier",
        f"With `hot.memory: 128MiB`, one user has {large:,} events of {items:,} items. {_FEATURES} "
        f"One connection writes an event and then reads every feature, {_PROBES} times a round.",
        rows,
    )


def _memory_rows(server: Hotspring) -> list[Row]:
    hot = server.metric('hotspring_tier_bytes{tier="hot"}') / _MIB
    return [
        Row("The hot tier, in MiB", [hot], target=Target("<", 128)),
        Row("Resident at most, in MiB", [server.memory("VmHWM") / _MIB], target=Target("<", 256)),
    ]


def busy_counter(run: Run) -> Table:
    small, large, batch = run.size(200_000), run.size(2_000_000), 1000
    name = f"feature:user:{key(0)}".encode()
    command = b"*4\r\n$7\r\nHINCRBY\r\n$%d\r\n%b\r\n$4\r\nhits\r\n$1\r\n1\r\n" % (len(name), name)
    with serving(run, _DEFINITIONS + _SMALL_TIER) as server:

        def one_by_one_after(count: int) -> list[float]:
            missing = count - server.entity(0)["features"].get("hits", 0)
            batches = [Request(command * batch, batch)] * (missing // batch)
            Load(server.resp, batches, 1).measure(run)
            server.settle()
            singly = Load(server.resp, [Request(command)] * _PROBES, 1)
            return [singly.measure(run).p50_ms for _ in range(run.rounds)]

        few = one_by_one_after(small)
        many = one_by_one_after(large)
        memory = _memory_rows(server)
        hits = server.entity(0)["features"]["hits"]
        require(hits > large - batch, f"the counter is at {hits}")
        server.restart()
        start = time.perf_counter()
        path = f"/v1/entities/user/{key(0)}/changes?attribute=hits&limit=1"
        last = call(server.http.port, "GET", path)["changes"][0]["value"]
        fill_ms = (time.perf_counter() - start) * 1000
        require(last == hits, f"its last change is {last}, not {hits}")
        refilled = server.memory("VmHWM") / _MIB
    beside = Peer(f"After {small:,}", few)
    return Table(
        "A counter with millions of writes",
        f"With `hot.memory: 128MiB`, `HINCRBY` raises one field {large:,} times in pipelines, and "
        f"then {_PROBES} times a round, each with its own sync. Then the server starts again.",
        [
            Row("`HINCRBY`, median in ms", many, beside, Target("≤", 1.5, of_ratio=True)),
            *memory,
            Row("The first read after a start, in ms", [fill_ms]),
            Row("Resident at most by then, in MiB", [refilled], target=Target("<", 256)),
        ],
    )


def wide_hash(run: Run) -> Table:
    small, large = 100, run.size(200_000)
    with serving(run, _DEFINITIONS) as server:

        def write_and_read(user: int, count: int) -> tuple[list[float], list[float]]:
            name = f"feature:user:{key(user)}"
            batches = [
                wire.command("HSET", name, *(word for n in some for word in (f"f{n}", 0)))
                for some in batched(range(count), wire.BATCH)
            ]
            Load(server.resp, batches, 1).measure(run)
            held: Counter[int] = Counter()
            writes, reads = [], []
            for _ in range(run.rounds):
                requests, expected = [], []
                for n in run.random.integers(count, size=_PROBES).tolist():
                    requests += [wire.command("HINCRBY", name, f"f{n}", 1)]
                    requests += [wire.command("HGET", name, f"f{n}")]
                    held[n] += 1
                    expected.append(held[n])
                server.settle()
                replies = list(Load(server.resp, requests, 1, save=True).measure(run).replies())
                found = [int(reply.content.split()[-1]) for reply in replies[1::2]]
                require(found == expected, f"read {found}, not {expected}")
                writes.append(median(reply.milliseconds for reply in replies[::2]))
                reads.append(median(reply.milliseconds for reply in replies[1::2]))
            return writes, reads

        few, many = write_and_read(0, small), write_and_read(1, large)
    flat = Target("≤", 3, of_ratio=True)
    return Table(
        "A hash with many fields",
        f"One user has {large:,} attributes. One connection raises a random one and then reads "
        f"it, {_PROBES} times a round. Each write has its own sync, and each read is checked.",
        [
            Row(f"`{command}`, median in ms", ours, Peer(f"{small} fields", theirs), flat)
            for command, ours, theirs in zip(("HINCRBY", "HGET"), many, few, strict=True)
        ],
    )
