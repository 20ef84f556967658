"""Records that change: ingest of their versions, and a read after an update."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import numpy as np

from bench import wire
from bench.events import DAY, HOUR, Numbers, key, now
from bench.generator import Load, Request
from bench.hotspring import Hotspring, serving
from bench.report import Row, Table, Target
from bench.run import CONNECTIONS, Run, require
from bench.scenarios.rows import p99, rate_rows

_DEFINITIONS = """\
version: 1
entities: {user: {user_id: string}}
sources:
  orders:
    fields: {id: int64, user_id: string, cents: int64, placed: timestamp, updated: timestamp}
    id: id
    time: placed
    version: updated
views:
  buying:
    source: orders
    entity: user
    features:
      orders: {op: count}
      spend: {op: sum, of: cents}
      largest: {op: max, of: cents}
      recent: {op: sum, of: cents, windows: [1h, 1d, 7d, 30d]}
"""
_FEATURES = "Users have a count, a sum and a maximum of all time, and sums over four windows."
_LINE = '{"id":%d,"user_id":"%s","cents":%d,"placed":"%sZ","updated":"%sZ"}\n'
_PROBES = 100


class _Orders:
    """Makes versions for one server, and knows the last of each record."""

    def __init__(self, run: Run, server: Hotspring, users: Numbers, placed: Numbers) -> None:
        self.run, self.server, self.users, self.placed = run, server, users, placed
        self.cents = np.zeros(len(users), np.int64)  # zero until it has been sent

    def versions(self, ids: Numbers, updated: Numbers, batch: int = wire.BATCH) -> list[Request]:
        """A record's versions are in order of `updated`."""
        cents = self.run.random.integers(1, 50_000, len(ids))
        self.cents[ids] = cents
        times = [each.astype("datetime64[us]").astype(str) for each in (self.placed[ids], updated)]
        columns = ids.tolist(), map(key, self.users[ids].tolist()), cents.tolist(), *times
        lines = [_LINE % row for row in zip(*columns, strict=True)]
        bodies = ("".join(lines[at : at + batch]).encode() for at in range(0, len(lines), batch))
        path = "/v1/sources/orders/events"
        return [wire.post(path, "application/x-ndjson", body) for body in bodies]

    def send_all(self) -> None:
        requests = self.versions(np.arange(len(self.users)), self.placed)
        Load(self.server.http, requests, 4, expect=wire.ALL_ACCEPTED).measure(self.run)

    def expected(self, user: int) -> dict[str, int]:
        own = self.cents[(self.users == user) & (self.cents > 0)]
        return {"orders": len(own), "spend": int(own.sum()), "largest": int(own.max())}

    def check(self, user: int) -> None:
        _require_values(self.server.entity(user)["features"], self.expected(user))

    def update_and_read(self, ids: Numbers) -> list[float]:
        """Gives the milliseconds of each durable update and the read after it, together."""
        requests, expected = [], []
        for updated, record in enumerate(ids.tolist(), now() - len(ids)):
            requests += self.versions(np.array([record]), np.array([updated]))
            requests += wire.entity_reads(self.users[[record]])
            expected.append(self.expected(self.users[record]))
        self.server.settle()
        replies = list(Load(self.server.http, requests, 1, save=True).measure(self.run).replies())
        writes, reads = replies[::2], replies[1::2]
        for read, values in zip(reads, expected, strict=True):
            _require_values(json.loads(read.content)["features"], values)
        return [a.milliseconds + b.milliseconds for a, b in zip(writes, reads, strict=True)]


def _require_values(features: dict[str, int], expected: dict[str, int]) -> None:
    require(expected.items() <= features.items(), f"read {features}, not {expected}")


@contextmanager
def _orders(run: Run, users: Numbers, placed: Numbers, more: str = "") -> Iterator[_Orders]:
    with serving(run, _DEFINITIONS + more) as server:
        yield _Orders(run, server, users, placed)


def _latency_rows(rounds: list[list[float]], target: Target) -> list[Row]:
    return [
        Row("Update and read, median in ms", [median(each) for each in rounds], target=target),
        Row("Update and read, p99 in ms", [p99(each) for each in rounds], target=target),
    ]


def ingest(run: Run) -> Table:
    count, users, rounds = run.size(900_000), run.size(100_000), []
    new, start = count * 2 // 3, now() - HOUR
    updated = start + np.arange(count * run.rounds)
    is_update = np.arange(len(updated)) % 3 == 2
    made = np.cumsum(~is_update)
    ids = np.where(is_update, run.random.integers(made), made - 1)
    owners = run.random.integers(users, size=new * run.rounds)
    with _orders(run, owners, updated[~is_update]) as orders:
        for part in np.split(np.arange(len(ids)), run.rounds):
            requests = orders.versions(ids[part], updated[part])
            load = Load(orders.server.http, requests, expect=wire.ALL_ACCEPTED, deferred=True)
            rounds.append(load.measure(run))
        for user in owners[:_PROBES].tolist():
            orders.check(user)
    return Table(
        "Durable ingest of versions",
        f"Each round sends {count:,} versions for {users:,} users to one server on one core, as "
        f"JSON Lines, in batches of {wire.BATCH:,} over {CONNECTIONS} connections. Every third "
        f"updates a random earlier record. {_FEATURES} CPU time includes all that the server does "
        "after its last reply, until it is idle.",
        rate_rows("Versions", rounds, target=Target("≥", 150_000), each=wire.BATCH),
    )


def busy(run: Run) -> Table:
    count = run.size(1_000_000)
    placed = np.sort(now() - HOUR - run.random.integers(28 * DAY, size=count))
    with _orders(run, np.zeros(count, np.int64), placed) as orders:
        orders.send_all()
        orders.check(0)
        probes = (run.random.choice(count, _PROBES, replace=False) for _ in range(run.rounds))
        rounds = [orders.update_and_read(ids) for ids in probes]
    return Table(
        "An update to a busy key",
        f"One hot user has {count:,} records in 28 days. One connection updates a random one, and "
        f"then reads every feature, {_PROBES} times a round. {_FEATURES} The time is of both "
        "requests, with the sync, and each read is checked.",
        _latency_rows(rounds, Target("<", 2)),
    )


def oversized(run: Run) -> Table:
    count, memory = run.size(400_000), run.size(16 * 2**20)
    placed = np.sort(now() - HOUR - run.random.integers(28 * DAY, size=count // 2))
    tier = f"tiers: {{hot: {{memory: {memory}}}}}\n"
    with _orders(run, np.zeros(len(placed), np.int64), placed, tier) as orders:
        orders.send_all()
        ids = np.arange(len(placed))
        updates = orders.versions(ids, placed + HOUR // 2)
        Load(orders.server.http, updates, 1, expect=wire.ALL_ACCEPTED).measure(run)
        orders.check(0)
        rounds = [orders.update_and_read(np.tile(ids[-10:], 3)) for _ in range(run.rounds)]
    return Table(
        "Versions that are larger than the hot tier",
        f"With `hot.memory` at {memory / 2**20:.3g} MiB, one user has {len(placed):,} records of "
        "two versions. One connection updates one of the newest, and then reads every feature, "
        f"30 times a round. {_FEATURES} The time is of both requests, and each read is checked.",
        _latency_rows(rounds, Target("<", 2)),
    )


def old(run: Run) -> Table:
    count, each = run.size(1_000_000), 100
    users, probes = count // each, 30
    ages = run.random.integers(365 * DAY, size=count)
    ages[:users] = 365 * DAY + np.arange(users)
    with _orders(run, np.arange(count) % users, now() - HOUR - ages) as orders:
        orders.send_all()
        require(orders.server.maintain()["events_moved_to_cold"], "nothing was summarised")
        chosen = run.random.choice(users, (run.rounds, probes), replace=False)
        rounds = [orders.update_and_read(ids) for ids in chosen]
    return Table(
        "An update to an old record",
        f"{users:,} users each have {each} records over a year, of which the warm tier keeps 30 "
        f"days. One connection updates a user's oldest record, and then reads every feature, for "
        f"{probes} users a round. {_FEATURES} Each read rebuilds the user's summary from the cold "
        "files, one for each day that has any of its records, and is checked.",
        _latency_rows(rounds, Target("<", 100)),
    )
