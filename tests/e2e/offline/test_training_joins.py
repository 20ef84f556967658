"""Joins in training sets and exports, which compute them from the stored events."""

import json

import pytest
import yaml

from join_world import DEFINITIONS, KEYS, JoinWorld
from times import DAY, HOUR, NOON, stamp
from training_sets import training_column, training_rows
from value_table import read_values

VIEWS = "terminal_fraud:*,habits:*,takings:*,merchant_facts:*,category_stats:*"


def without_joins():
    definitions = yaml.safe_load(DEFINITIONS)
    for source in definitions["sources"].values():
        source.pop("derived", None)
    definitions["views"] = {"merchant_facts": definitions["views"]["merchant_facts"]}
    return definitions


def check_rows(world, project, *flags):
    rng = world.rng
    events = [event for each in world.events.values() for event in each]
    moments = [rng.choice(events)[rng.choice(["at", "came"])] - n % 2 for n in range(60)]
    rows = [{name: rng.choice(keys) for name, keys in KEYS.items()} | {"ts": at} for at in moments]
    trained = training_rows(project, rows, VIEWS, "--full-feature-names", *flags)
    for row, got in zip(rows, trained, strict=True):
        expected = {}
        for entity in KEYS:
            expected |= world.features(
                entity, row[entity], row["ts"], as_known="--as-known" in flags
            )
        assert {name.partition("__")[2]: value for name, value in got.items()} == expected, row


@pytest.mark.parametrize("in_force", [True, False], ids=["in force", "never seen"])
def test_joins_equal_brute_force_without_maintenance(project, rng, in_force):
    """What is looked up comes last, so no stored join is right."""
    world = JoinWorld(rng)
    for source, events in world.events.items():
        for event in events:
            event["came"] = min(event["at"] + rng.choice([0, rng.randrange(3 * DAY)]), NOON)
        world.store(source, events)
    server = project.define(DEFINITIONS if in_force else without_joins()).serve()
    for source, events in reversed(world.events.items()):
        again = [event | {"came": min(event["came"] + HOUR, NOON)} for event in events[::5]]
        server.send(source, *world.rows(events + again))
    server.kill()
    project.define(DEFINITIONS)
    check_rows(world, project)
    check_rows(world, project, "--as-known", "--memory", "16MiB")

    at = NOON - DAY
    project.run("export", "--at", stamp(at), "--out", "values")
    exported = read_values(project.folder / f"values/dt={stamp(at)[:10]}")
    for card in KEYS["card"]:
        expected = world.features("card", card, at)
        assert exported["card", card] == {
            name: None if value is None else str(value) for name, value in expected.items()
        }
    for terminal in KEYS["terminal"]:
        kinds = exported.get(("terminal", terminal), {"kinds": "{}"})["kinds"]
        assert json.loads(kinds) == world.features("terminal", terminal, at)["kinds"]


def shop(join, **more):
    times = {"at": "timestamp", "came": "timestamp"}
    known = {"time": "at", "arrived": "came"}
    payments = {"card": "string", "merchant": "string", "partners": "string[]"}
    stars = {"stars": {"op": "sum", "of": "stars"}}
    return {
        "version": 1,
        "entities": {"card": {"card": "string"}, "merchant": {"merchant": "string"}},
        "sources": {
            "ratings": {"fields": times | {"merchant": "string", "stars": "int64"}} | known,
            "payments": {"fields": times | payments, "derived": {"stars": join}} | known,
        },
        "views": {
            "rated": {"source": "ratings", "entity": "merchant", "features": stars},
            "habits": {"source": "payments", "entity": "card", "features": stars},
        },
    } | more


def event(at, came=None, **fields):
    return {"at": stamp(at), "came": stamp(came or at), "merchant": "m1"} | fields


def test_as_known_a_joined_value_follows_late_arrivals_and_retractions(project):
    start = NOON - DAY
    server = project.define(shop({"lookup": "rated:stars"})).serve()
    server.send("payments", event(start, card="c"))
    delays = {1: 0, 10: HOUR, 100: 2 * HOUR}
    ratings = [event(start - stars, start + delay, stars=stars) for stars, delay in delays.items()]
    server.send("ratings", *ratings, event(start + 1, stars=1000))
    server.retract("ratings", start - 10, start - 9)
    moments = [start, start + HOUR - 1, start + HOUR, start + 2 * HOUR, NOON]
    rows = [{"card": "c", "ts": at} for at in moments]
    assert training_column(project, rows, "habits:stars", "--as-known") == [1, 1, 11, 111, 101]
    assert training_column(project, rows, "habits:stars") == [101] * 5


def test_a_join_past_the_fan_out_limit_is_null_as_it_is_online(project):
    join = {"lookup": "rated:stars", "key": "partners", "op": "sum"}
    server = project.define(shop(join, limits={"rows": 3})).serve()
    server.send("ratings", event(NOON - DAY, stars=5))
    few, many = ["m1", "m2", "m1"], ["m1", "m2", "m3", "m4"]
    server.send("payments", *(event(NOON - HOUR, card="c", partners=each) for each in (many, few)))
    assert server.features("card", "c") == {"stars": 10}
    assert training_column(project, [{"card": "c", "ts": NOON}], "habits:stars") == [10]


def test_a_join_past_the_fan_out_limit_leaves_the_others(project):
    definitions = shop({"lookup": "rated:stars"}, limits={"rows": 3})
    past = {"lookup": "rated:stars", "key": "partners", "op": "sum"}
    definitions["sources"]["payments"]["derived"]["past"] = past
    server = project.define(definitions).serve()
    server.send("ratings", event(NOON - DAY, stars=5))
    server.send("payments", event(NOON - HOUR, card="c", partners=["m1", "m2", "m3", "m4"]))
    assert training_column(project, [{"card": "c", "ts": NOON}], "habits:stars") == [5]


@pytest.mark.parametrize("limit", [3, 70])
@pytest.mark.parametrize(
    "feature",
    [
        {"op": "count_distinct", "of": "stars"},
        {"op": "count", "by": "stars", "top": 1},
        {"op": "count_distinct", "of": "stars", "by": "merchant"},
    ],
    ids=["distinct", "groups", "within a group"],
)
def test_a_join_past_the_distinct_limit_is_null_as_it_is_online(project, feature, limit):
    definitions = shop({"lookup": "rated:stars"}, limits={"distinct": limit})
    size = "CASE WHEN kinds IS NULL THEN 0 ELSE 1 END" if "by" in feature else "kinds"
    definitions["views"]["rated"]["features"] = {
        "stars": {"op": "count"},
        "kinds": feature | {"window": "1h"},
        "size": {"expr": size},
    }
    definitions["sources"]["payments"]["derived"]["size"] = {"lookup": "rated:size", "default": 9}
    definitions["views"]["habits"]["features"] = {
        name: {"op": "last_n", "of": name, "n": 5} for name in ("stars", "size")
    }
    server = project.define(definitions).serve()
    start = NOON - DAY
    server.send("ratings", *(event(start + n, stars=n) for n in range(limit + 1)))
    # Within the limit, twice past it, and within it again once two have left the window.
    moments = [start + limit - 1, start + limit, start + limit + 1, start + HOUR + 1]
    server.send("payments", *(event(at, card="c") for at in moments))
    sizes = [1, 1] if "by" in feature else [limit - 1, limit]
    expected = {"stars": [limit + 1] * 3 + [limit], "size": sizes}
    assert server.features("card", "c") == expected
    for flags in [(), ("--as-known",)]:
        [row] = training_rows(project, [{"card": "c", "ts": NOON}], "habits:*", *flags)
        assert {name: row[name] for name in expected} == expected
