"""What an entity with few events costs, in memory and on disk."""

import random

from payments import definitions, payment, totals
from prometheus_text import Metrics
from times import DAY, NOON

CARDS = [f"c{n}" for n in range(3000)]


def spends(server):
    return server.online({"card": CARDS}, ["by_card:spend"]).json()["results"][1]["values"]


def hot_bytes(server):
    return Metrics(server).total("tier_bytes", tier="hot") / len(CARDS)


def test_an_entity_is_packed_until_it_is_written_and_again_after_a_rest(project):
    server = project.define(definitions()).serve()
    server.send("payments", *(payment(card, n) for n, card in enumerate(CARDS)))
    for _ in range(2):
        assert spends(server) == list(range(len(CARDS)))
        assert hot_bytes(server) < 300

    server.send("payments", *(payment(card, 1) for card in CARDS))
    expected = list(range(1, len(CARDS) + 1))
    assert spends(server) == expected
    for _ in range(2):
        server.maintain()
    assert spends(server) == expected
    assert hot_bytes(server) < 340
    assert Metrics(server).total("reads_total", tier="warm") == len(CARDS)


def test_an_entity_whose_events_have_left_keeps_few_bytes_warm(project):
    choose = random.Random(1)
    server = project.define(definitions()).serve()
    for _ in range(4):
        times = {card: NOON - choose.randrange(40 * DAY, 50 * DAY) for card in CARDS}
        server.send(
            "payments", *(payment(card, 2, at, terminal=None) for card, at in times.items())
        )
    server.maintain()
    assert Metrics(server.restart()).total("tier_bytes", tier="warm") / len(CARDS) < 46
    assert totals(server, "c7") == (4, 8)
