"""Decisions, beside a Lua script in Redis that does the same, and finding one by its id."""

import json
import math
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, starmap
from statistics import median
from typing import Any, NamedTuple

from bench import peers, wire
from bench.events import DAY, HOUR, now
from bench.fleet import PLACES, Fleet
from bench.forest import write_forest
from bench.generator import Endpoint, Load, Outcome, Request, by_load
from bench.hotspring import Hotspring, serving
from bench.process import call
from bench.report import Row, Table, Target
from bench.run import CONNECTIONS, Run, require
from bench.scenarios.rows import p99_row, rate_rows

_ROUTE = "/v1/decisions/authorise"
_TREES = 200
_HISTORY = 3  # payments for each card
_WINDOWS = {"1h": HOUR, "1d": DAY, "7d": 7 * DAY}
# Ten for each entity, in the order in which the script gives them.
_NAMES = [*(f"{op}_{window}" for window in _WINDOWS for op in ("count", "sum", "max")), "avg_7d"]
_VALUES = [f"{view}:{name}" for view in ("cards", "terminals") for name in _NAMES]
# Each rule holds if the sum of its two values is over its bound.
_BOUNDS = [60_000, 19_900, 100_000, 130_000, 37_000, 300_000, 20_030, 500_000, 750_000, 34_000]
_OUTCOMES = ["block", "review"] * 5

_ONE_RULE = """\
version: 1
entities: {card: {card: int64}}
sources:
  payments:
    fields: {id: string, card: int64, cents: int64, at: timestamp}
    id: id
    time: at
    time_format: unix_us
views:
  cards: {source: payments, entity: card, features: {sum_1h: {op: sum, of: cents, window: 1h}}}
decisions:
  authorise:
    source: payments
    rules: {large: {when: '"cards:sum_1h" + cents > 19000', then: review}}
    default: allow
"""

_SCRIPT = """
local id, at, amount = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local first = redis.call('GET', KEYS[3])
if first then return first end
local time = redis.call('TIME')
local now = math.max(time[1] * 1000000 + time[2], at)
local hour, day, week = now - %(1h)d, now - %(1d)d, now - %(7d)d
local v = {}
for k = 1, 2 do
  redis.call('ZADD', KEYS[k], ARGV[2], struct.pack('<dI4', at, amount) .. id)
  local since = string.format('(%%d', week)
  local n1, s1, m1, n2, s2, m2, n3, s3, m3 = 0, 0, 0, 0, 0, 0, 0, 0, 0
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', KEYS[k], since, '+inf')) do
    local t, a = struct.unpack('<dI4', member)
    n3, s3 = n3 + 1, s3 + a
    if a > m3 then m3 = a end
    if t > day then
      n2, s2 = n2 + 1, s2 + a
      if a > m2 then m2 = a end
      if t > hour then
        n1, s1 = n1 + 1, s1 + a
        if a > m1 then m1 = a end
      end
    end
  end
  for _, x in ipairs({n1, s1, m1, n2, s2, m2, n3, s3, m3, s3 / n3}) do v[#v + 1] = x end
end
local outcomes, outcome, hits = {%(outcomes)s}, nil, {}
for rule, bound in ipairs({%(bounds)s}) do
  if v[2 * rule - 1] + v[2 * rule] > bound then
    outcome = outcome or outcomes[rule]
    hits[#hits + 1] = rule
  end
end
local reply = cjson.encode({outcome = outcome or 'allow', hits = hits, values = v})
redis.call('SET', KEYS[3], reply)
return reply
""" % (_WINDOWS | {"outcomes": str(_OUTCOMES)[1:-1], "bounds": str(_BOUNDS)[1:-1]})  # noqa: UP031


def _definitions(with_model: bool) -> str:
    features: dict[str, Any] = {
        op: {"op": op, "windows": list(_WINDOWS)} | ({} if op == "count" else {"of": "cents"})
        for op in ("count", "sum", "max")
    }
    features["avg_7d"] = {"op": "avg", "of": "cents", "window": "7d"}
    views: dict[str, Any] = {
        f"{entity}s": {"source": "payments", "entity": entity, "features": features}
        for entity in ("card", "terminal")
    }
    rules = {
        f"r{n}": {"when": f'"{one}" + "{other}" > {_BOUNDS[n]}', "then": _OUTCOMES[n]}
        for n, (one, other) in enumerate(batched(_VALUES, 2))
    }
    if with_model:
        score = {"model": "forest.onnx", "inputs": _VALUES}
        views["this_payment"] = {"request": "payments", "features": {"score": score}}
        rules["r9"] = {"when": '"this_payment:score" > 0.8', "then": "review"}
    fields = {"id": "string", "card": "int64", "terminal": "int64", "cents": "int64"}
    source = {"fields": fields | {"at": "timestamp"}, "id": "id", "time": "at"}
    return json.dumps(
        {
            "version": 1,
            "entities": {"card": {"card": "int64"}, "terminal": {"terminal": "int64"}},
            "sources": {"payments": source | {"time_format": "unix_us"}},
            "views": views,
            "decisions": {"authorise": {"source": "payments", "rules": rules, "default": "allow"}},
        }
    )


class _Payment(NamedTuple):
    id: str
    card: int
    terminal: int
    cents: int
    at: int


class _Bank:
    """Makes payments, each with a new id."""

    def __init__(self, run: Run, cards: int) -> None:
        self.run, self.cards, self.terminals, self.made = run, cards, cards // 10, 0
        count = _HISTORY * cards
        # None is near the edge of a window, so that both servers see the same in a later probe.
        ages = run.random.choice([3 * HOUR, 2 * DAY, 4 * DAY], count).tolist()
        self.history = [
            each._replace(card=n % cards, at=each.at - age)
            for n, (each, age) in enumerate(zip(self.payments(count), ages, strict=True))
        ]

    def payments(self, count: int) -> list[_Payment]:
        bounds = self.cards, self.terminals, 20_000
        columns = (self.run.random.integers(bound, size=count).tolist() for bound in bounds)
        first, start, self.made = self.made, now() - count, self.made + count
        return [
            _Payment(f"p{first + n}", card, terminal, cents, start + n)
            for n, (card, terminal, cents) in enumerate(zip(*columns, strict=True))
        ]

    def describe(self) -> str:
        return (
            f"{self.cards:,} cards and {self.terminals:,} terminals, with {len(self.history):,} "
            f"earlier payments. Each decision has a new id, reads {len(_VALUES)} windowed features "
            f"and applies {len(_BOUNDS)} rules, over {CONNECTIONS} connections."
        )


def _request(payment: _Payment) -> Request:
    return wire.post(_ROUTE, "application/json", json.dumps(payment._asdict()).encode())


@contextmanager
def _deciding(
    bank: _Bank, with_model: bool = False, flags: Sequence[str] = ()
) -> Iterator[Hotspring]:
    """A server that has the history, with every entity in its hot tier."""
    run = bank.run
    with run.folder() as folder:
        if with_model:
            write_forest(folder / "forest.onnx", len(_VALUES), _TREES)
        server = Hotspring(run.binary, folder, run.cores[:1], flags)
        server.define(_definitions(with_model))
        server.start()
        with server:
            port = server.http.port
            if flags:
                server.wait_until(
                    lambda: call(port, "GET", "/v1/entities/card/0")["tier"] == "hot",
                    "use Redis",
                    pause=0.1,
                )
            for some in batched(bank.history, 10_000):
                call(port, "POST", "/v1/sources/payments/events", [p._asdict() for p in some])
            server.maintain()
            for entity, count in ("card", bank.cards), ("terminal", bank.terminals):
                for keys in batched(range(count), 5_000):
                    body = {"entities": {entity: keys}, "features": [f"{entity}s:*"]}
                    call(port, "POST", "/get-online-features", body)
            yield server


@contextmanager
def _scripted(bank: _Bank) -> Iterator[tuple[Endpoint, Callable[[_Payment], Request]]]:
    with peers.redis(bank.run, durable=True) as redis:
        digest = peers.load_script(redis, _SCRIPT)

        def request(each: _Payment) -> Request:
            keys = f"c:{each.card}", f"t:{each.terminal}", f"d:{each.id}"
            return wire.command("EVALSHA", digest, len(keys), *keys, each.id, each.at, each.cents)

        stored = (
            wire.command(
                "ZADD", key, each.at, struct.pack("<dI", each.at, each.cents) + each.id.encode()
            )
            for each in bank.history
            for key in (f"c:{each.card}", f"t:{each.terminal}")
        )
        Load(redis, stored, 4, pipeline=500, expect=wire.ADDED).measure(bank.run)
        yield redis, request


def _decide(run: Run, to: Endpoint, requests: Iterable[Request], rate: int = 0) -> Outcome:
    to.server.settle()
    return Load(to, requests, rate=rate, expect='"outcome"', deferred=True).measure(run)


def _paced(bank: _Bank, server: Hotspring, fastest: Sequence[Outcome]) -> tuple[int, list[Outcome]]:
    run, rate = bank.run, max(round(median(each.rate for each in fastest) / 2), 1)
    count = max(round(rate * run.seconds), CONNECTIONS)
    return rate, [
        _decide(run, server.http, map(_request, bank.payments(count)), rate)
        for _ in range(run.rounds)
    ]


def _require_alike(
    bank: _Bank, server: Hotspring, redis: Endpoint, script: Callable[[_Payment], Request]
) -> None:
    probes = bank.payments(100)
    replies = Load(redis, map(script, probes), 1, save=True).measure(bank.run).replies()
    for payment, reply in zip(probes, replies, strict=True):
        theirs = json.loads(reply.content.split(b"\r\n")[1])
        ours = call(server.http.port, "POST", _ROUTE, payment._asdict())
        pairs = zip((ours["values"][name] for name in _VALUES), theirs["values"], strict=True)
        same = ours["outcome"] == theirs["outcome"] and all(starmap(math.isclose, pairs))
        require(same, f"Hotspring decided {ours}, and Redis {theirs}")


def rate(run: Run) -> Table:
    bank, count = _Bank(run, run.size(100_000)), run.size(30_000)
    with (
        _deciding(bank) as server,
        _deciding(bank, with_model=True) as scoring,
        _scripted(bank) as (redis, script),
    ):
        ours, theirs, scored = by_load(
            [
                [
                    _decide(run, server.http, map(_request, payments)),
                    _decide(run, redis, map(script, payments)),
                    _decide(run, scoring.http, map(_request, payments)),
                ]
                for payments in (bank.payments(count) for _ in range(run.rounds))
            ]
        )
        _require_alike(bank, server, redis, script)
        pace, paced = _paced(bank, server, ours)
    return Table(
        "Decisions",
        f"{bank.describe()} A round has {count:,}, and each is durable before its reply. Redis has "
        "`appendfsync always`, and runs one Lua script that looks the id up, adds the payment to "
        "two sorted sets, computes the same values and rules, and stores the reply. Afterwards "
        f"both decided 100 more alike. The model has {_TREES} trees of depth 6 over the same "
        "features, and takes the place of one rule. CPU time includes all that a server does after "
        "its last reply, until it is idle.",
        [
            *rate_rows("Decisions", ours, ("Redis", theirs), Target("≥", 2, of_ratio=True)),
            p99_row(f"At {pace:,} a second", paced, target=Target("<", 5)),
            *rate_rows(
                "With the model, decisions",
                scored,
                ("without it", ours),
                Target("≥", 0.7, of_ratio=True),
            ),
        ],
    )


def on_a_replica(fleet: Fleet) -> Table:
    run = fleet.run
    bank, count = _Bank(run, run.size(10_000)), run.size(3_000)
    with _deciding(bank, flags=fleet.backends.flags("decisions")) as replica:
        # The first round warms Cassandra's conditional writes.
        _, *fastest = (
            _decide(run, replica.http, map(_request, bank.payments(count)))
            for _ in range(run.rounds + 1)
        )
        pace, paced = _paced(bank, replica, fastest)
    return Table(
        "Decisions on a replica",
        f"{PLACES} {bank.describe()} A round has {count:,}.",
        [
            Row("Decisions a second", [each.rate for each in fastest]),
            p99_row(f"At {pace:,} a second", paced, target=Target("<", 10)),
        ],
    )


def _numbered_payments(run: Run, first: int, count: int) -> Iterator[Request]:
    """All of one length, so that each is one substitution. They are older than the window."""
    row = b'{"id":"p%08d","card":1%05d,"cents":1%04d,"at":%16d}'
    content = wire.post(_ROUTE, "application/json", row % (0, 0, 0, 0)).content
    request = content.removesuffix(row % (0, 0, 0, 0)) + row
    cards, cents = (run.random.integers(bound, size=count).tolist() for bound in (10_000, 10_000))
    start = now() - DAY - count
    numbers, times = range(first, first + count), range(start, start + count)
    for values in zip(numbers, cards, cents, times, strict=True):
        yield Request(request % values)


def by_id(run: Run) -> Table:
    """Making the decisions takes minutes, so they have one rule, and every core."""
    count, step = (20_000, 20_000) if run.quick else (10_000_000, 500_000)
    with serving(run, _ONE_RULE, cores=len(run.cores)) as server:
        for first in range(0, count, step):
            requests = _numbered_payments(run, first, step)
            Load(server.http, requests, 512, expect='"outcome"').measure(run)
        server.maintain()
        server.cores = run.cores[:1]
        server.restart()
        rounds = []
        for _ in range(run.rounds):
            ids = [f"p{n:08}" for n in run.random.integers(count, size=1_000).tolist()]
            reads = [
                Request(f"GET {_ROUTE}/{each} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                for each in ids
            ]
            server.settle()
            rounds.append(Load(server.http, reads, 1, save=True).measure(run))
            found = [json.loads(reply.content)["event"]["id"] for reply in rounds[-1].replies()]
            require(found == ids, "another decision was found")
    return Table(
        "Finding a decision",
        f"{count:,} decisions of one rule were made through the route, and the server was "
        "restarted. A round gets 1,000 random ones by id, one at a time, and checks each.",
        [
            Row("By id, median in ms", [each.p50_ms for each in rounds]),
            p99_row("By id", rounds, target=Target("<", 10)),
        ],
    )
