"""Writes formats/VERSION.tar.xz: a data folder with something in every table, and its answers.

With the arguments `cassandra HOST:PORT` or `hbase HOST:PORT`, it writes VERSION-cassandra.tar.xz or
VERSION-hbase.tar.xz, of a store on that server and its cold folder.

Run it once for each new format version, and never again for one that was released.
"""

import json
import signal
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from change_events import UNAVAILABLE, change
from client import cloud_event
from harness import Project
from payments import TYPE, definitions, payment
from spans import Span, as_otlp, as_zipkin
from store_dumps import HBaseTable, Keyspace
from times import DAY, HOUR, MINUTE, NOON, stamp

SAMPLES = Path(__file__).with_name("formats")
FOLDER_SAMPLES = sorted(SAMPLES.glob("*[0-9].tar.xz"))

_OF_AMOUNT = ["avg", "min", "max", "variance", "stddev", "first", "last", "count_distinct"]
_FEATURES = {op: {"op": op, "of": "amount"} for op in _OF_AMOUNT} | {
    "last_n": {"op": "last_n", "of": "note", "n": 3},
    "approx_count_distinct": {"op": "approx_count_distinct", "of": "note"},
    "percentile": {"op": "percentile", "of": "amount", "p": 50},
    "count_by": {"op": "count_by", "of": "note"},
    "decayed_sum": {"op": "decayed_sum", "of": "amount", "half_life": "30d"},
    "time_since_first": {"op": "time_since_first"},
    "time_since_last": {"op": "time_since_last"},
    "avg_gap": {"op": "avg_gap"},
    "visit": {"op": "count", "where": "amount > 1", "session": "2h"},
}
_CARDS = ["c1", "dormant", "erased"]
_QUESTIONS = [
    *(f"/v1/entities/card/{card}" for card in _CARDS),
    *(f"/v1/entities/card/{card}/events" for card in _CARDS),
    f"/v1/entities/card/c1?as_of={stamp(NOON - 50 * DAY)}",
    "/v1/entities/terminal/7",
    "/v1/dead-letters",
    "/v1/traces/1",
    "/v1/traces/2",
    "/v1/calls",
    "/api/v2/services",
    *(f"/v1/reports/calls?grain={grain}&group_by=consumer,uri" for grain in ("minute", "year")),
]


def post(server, path, body):
    kind = "cloudevents+json" if path == "/" else "json"
    assert server.post(path, body, content_type=f"application/{kind}").status < 300


def answer(server, path):
    """Without the members that say where or when it was found."""
    reply = server.get(path).expect(200).json()
    if path == "/v1/dead-letters":  # as the first samples have them
        letters = sorted(reply["dead_letters"], key=lambda letter: letter["id"])
        for letter in letters:
            letter.pop("deliveries", None)
            letter.pop("event_base64", None)
        return {"dead_letters": letters, "next": reply["next"]}
    if isinstance(reply, dict):
        return {name: reply[name] for name in reply.keys() - {"tier", "complete_through"}}
    return reply


def _requests(ages, trace):
    rows = [
        payment(card, amount, NOON - age, note=f"n{amount % 3}")
        for card in _CARDS
        for amount, age in enumerate(ages, 1)
        if card != "dormant" or age > 40 * DAY
    ]
    spans = [
        Span(trace, 1, service="shop", kind="CLIENT"),
        Span(trace, 2, parent=1, error="declined"),
    ]
    return [
        ("/v1/sources/payments/events", [*rows, payment(amount="many")]),
        ("/", cloud_event(TYPE, f"e{trace}", payment(at=NOON - ages[0]))),
        ("/api/v2/spans", as_zipkin(spans[:1])),
        ("/v1/traces", as_otlp(spans[1:])),
    ]


def _add_changes(wanted):
    """Adds versioned sources. Gives requests to archive and to leave journaled, and questions."""
    fields = {"id": "int64", "buyer": "string", "total": "decimal(9,2)", "at": "timestamp"}
    rules = {"id": "id", "time": "at"}
    wanted["entities"]["buyer"] = {"buyer": "string"}
    wanted["sources"] |= {
        "orders": rules
        | {
            "fields": fields | {"updated": "timestamp"},
            "version": "updated",
            "deleted": "total IS NULL",
        },
        "captured": rules | {"fields": fields, "format": "debezium"},
    }
    for name in "orders", "captured":
        features = {f"{name}_{op}": {"op": op, "of": "total"} for op in ("sum", "max", "mode")}
        wanted["views"][name] = {"source": name, "entity": "buyer", "features": features}

    def versions(age, *changes):
        at = NOON - age
        rows = [
            {"id": n, "buyer": buyer, "total": total, "at": stamp(NOON - 70 * DAY + n)}
            for n, buyer, total in changes
        ]
        log = [
            change("u", at, at, after=row | {"buyer": row["buyer"] or UNAVAILABLE})
            if row["total"]
            else change("d", at, at, before=row)
            for row in rows
        ]
        return [
            ("/v1/sources/orders/events", [row | {"updated": stamp(at)} for row in rows]),
            ("/v1/sources/captured/events", log),
        ]

    archived = versions(60 * DAY, (1, "ann", "0.10"), (2, "ann", "0.20"), (3, "ann", "4.00"))
    archived += versions(40 * DAY, (1, "bob", "1.10"), (2, None, "0.25"))
    times = [stamp(NOON - age) for age in (50 * DAY, DAY, 0)]
    return (
        archived,
        versions(HOUR, (3, "ann", None), (1, "ann", "7.00")),
        [
            *(f"/v1/entities/buyer/{buyer}?as_of={at}" for buyer in ("ann", "bob") for at in times),
            *(f"/v1/sources/{name}/versions?record=2" for name in ("orders", "captured")),
        ],
    )


def _add_decisions(wanted):
    """Adds a source with a join, and a decision on it. Gives what _add_changes does."""
    fields = {"id": "string", "payer": "string", "amount": "int64", "at": "timestamp"}
    level = {"level": {"lookup": "payer:level", "key": "payer"}}
    wanted["entities"]["payer"] = {"payer": "string"}
    wanted["attributes"] = {"payer": {"level": "int64"}}
    wanted["sources"]["transfers"] = {"fields": fields, "id": "id", "time": "at", "derived": level}
    for view, source, features in [
        (
            "transfers",
            "transfers",
            {"sent": {"op": "sum", "of": "amount"}, "levels": {"op": "sum", "of": "level"}},
        ),
        ("screened", "decisions.screen", {"outcomes": {"op": "count_by", "of": "outcome"}}),
    ]:
        wanted["views"][view] = {"source": source, "entity": "payer", "features": features}
    rules = {"large": {"when": '"transfers:sent" > 20', "then": "block"}}
    wanted["decisions"] = {"screen": {"source": "transfers", "rules": rules, "default": "allow"}}

    def transfer(name, amount, age, payer="ann"):
        return {"id": name, "payer": payer, "amount": amount, "at": stamp(NOON - age)}

    events, decide = "/v1/sources/transfers/events", "/v1/decisions/screen"
    wrong = {"from": stamp(NOON - 4 * DAY), "to": stamp(NOON - 2 * DAY)}
    archived = [
        (events, [transfer("old", 1, 60 * DAY), transfer("wrong", 1000, 3 * DAY)]),
        ("/v1/sources/transfers/retractions", wrong),
        (decide, transfer("first", 10, 0)),
    ]
    return (
        archived,
        [(decide, transfer("second", 30, 0)), (events, [transfer("third", 100, 0)])],
        ["/v1/entities/payer/ann", decide, f"{decide}/first", f"{decide}/second"],
    )


def _place(project, store):
    project.env |= {"HOTSPRING_WARM": store.url, "HOTSPRING_COLD": "data/cold"}


def write_sample(project, store=None):
    if store:
        _place(project, store)
    wanted = definitions({"id": None}, _FEATURES)
    added = zip(_add_changes(wanted), _add_decisions(wanted), strict=True)
    archived, journaled, questions = (changes + decisions for changes, decisions in added)
    archived += _requests([90 * DAY, 60 * DAY, 45 * DAY, 2 * DAY], 1)
    journaled += _requests([HOUR, MINUTE], 2)
    server = project.define(wanted).serve()
    server.patch("payer", "ann", {"level": 5})
    for request in archived:
        post(server, *request)
    server.patch("card", "c1", {"limit": 500, "plan": "gold"}, ttl="30d")
    server.maintain()
    for request in journaled:
        post(server, *request)
    server.erase("card", "erased")
    server.kill()

    version = store.format() if store else (project.data / "format").read_text().strip()
    name = f"{version}-{store.kind}" if store else version
    # Repeating a retraction would hide that its event had come back.
    sent = [request for request in archived + journaled if "retractions" not in request[0]]
    sample = {"sent": sent} | ({"store": store.dump(project)} if store else {})
    with tarfile.open(SAMPLES / f"{name}.tar.xz", "x:xz") as archive:
        folder = "data/cold" if store else "data"
        archive.add(
            project.folder / folder,
            folder,
            filter=lambda each: None if "LOG" in each.name else each,
        )
        server.start().maintain()
        sample["answers"] = {path: answer(server, path) for path in _QUESTIONS + questions}
        project.write("sample.json", json.dumps(sample))
        for name in "hotspring.yaml", "sample.json":
            archive.add(project.folder / name, name)


def unpack_sample(project, path, store=None):
    """Makes it the project's store, in `store` if it is a shared one."""
    with tarfile.open(path) as archive:
        archive.extractall(project.folder, filter="data")
    sample = json.loads((project.folder / "sample.json").read_text())
    if store:
        _place(project, store)
        store.load(sample["store"])
    return sample


def kill_while_opening(project):
    """At each of the first steps that a new release takes in the store."""
    for step in "123":
        project.run("maintain", env={"HOTSPRING_TEST_KILL_AT": step}, status=-signal.SIGKILL)


def check_whole(project, sample):
    server = project.serve()

    def check():
        server.maintain()
        assert {path: answer(server, path) for path in sample["answers"]} == sample["answers"]

    check()
    assert server.features("card", "c1")["payments"] == 8
    # Identities and tombstones must still match, or these would count again.
    for request in sample["sent"]:
        post(server, *request)
    check()


def check_shared_sample(project, path, store, killed):
    sample = unpack_sample(project, path, store)
    assert store.format() == int(path.name.split("-")[0])
    if killed:
        kill_while_opening(project)
    check_whole(project, sample)
    assert store.format() == max(int(each.name.split(".")[0]) for each in FOLDER_SAMPLES)


if __name__ == "__main__":
    stores = {store.kind: store for store in (Keyspace, HBaseTable)}
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder))) as project:
        write_sample(project, stores[sys.argv[1]](sys.argv[2]) if sys.argv[1:] else None)
