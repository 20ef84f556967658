"""Erasing an entity: from every read at once, and from every file by the next maintenance."""

import json

import pytest

from client import cloud_event
from cold_table import cold_values
from payments import TYPE, definitions, payment, totals
from times import DAY, HOUR, MINUTE, NOON

# Text with no runs or common pairs, which a compressor therefore leaves as it is.
CARD, NOTE, ADDRESS, TYPO = "Zq8xK2vW9j", "Yp7wJ1uT5h", "Xn6vH3sR4g", "Wm5uG0rQ8f"
TIMES = [NOON - 100 * DAY, NOON - DAY, NOON - MINUTE, NOON + 30 * MINUTE]
THEIRS = [payment(CARD, 1, at, note=NOTE) for at in TIMES]
OTHERS = [payment("other", 100, at, note="kept") for at in TIMES]
NOTHING = {"payments": 0, "spend": 0, "spend_1h": 0, "last_note": None}


@pytest.fixture
def server(project):
    """Has the card in every tier, in the journal, in attributes and in dead letters."""
    project.define(definitions(features={"last_note": {"op": "last", "of": "note"}}))
    server = project.serve()
    server.send("payments", *THEIRS[:2], *OTHERS)
    server.patch("card", CARD, {"address": ADDRESS})
    server.patch("card", "other", {"address": "kept"})
    server.maintain()
    server.send("payments", *THEIRS[2:])
    server.rows("payments", [payment(CARD, TYPO), payment("other", "lots")])
    server.publish(cloud_event(TYPE, "bad", payment(CARD, TYPO))).expect(400)
    assert totals(server, CARD) == (3, 3)
    assert server.features("terminal", 7) == {"takings": 303}
    return server


def assert_erased(server):
    for as_of in None, NOON - 50 * DAY, NOON + HOUR:
        assert server.features("card", CARD, as_of) == NOTHING
    assert server.events("card", CARD) == []
    with server.redis() as client:
        assert client.hmget(f"feature:card:{CARD}", "spend", "address") == ["0", None]
    assert [letter["event"]["card"] for letter in server.dead_letters()] == ["other"]

    assert server.features("terminal", 7, NOON + HOUR) == {"takings": 400}
    assert server.features("terminal", 7, NOON - 50 * DAY) == {"takings": 100}
    assert {event["amount"] for event in server.events("terminal", 7)} == {100}
    assert totals(server, "other", NOON + HOUR) == (4, 400)
    assert server.features("card", "other")["address"] == "kept"


def found_in_files(project):
    contents = [path.read_bytes() for path in project.data.rglob("*") if path.is_file()]
    secrets = CARD, NOTE, ADDRESS, TYPO
    return {secret for secret in secrets if any(secret.encode() in data for data in contents)}


def test_no_read_shows_the_entity(server):
    server.erase("card", CARD)
    assert_erased(server)
    assert_erased(server.restart(kill=True))
    server.maintain()
    assert_erased(server)
    server.restart(now=NOON + 400 * DAY).maintain()
    assert_erased(server.restart())


@pytest.mark.parametrize("by", ["route", "command"])
def test_no_file_holds_the_entity_after_maintenance(server, by):
    project = server.project
    assert found_in_files(project) == {CARD, NOTE, ADDRESS, TYPO}
    if by == "route":
        server.erase("card", CARD)
        server.maintain()
    else:
        server.stop()
        project.run("erase", "card", CARD)
        project.run("maintain")
    assert cold_values(project.data / "cold/payments", "card") == ["other"] * 4
    assert cold_values(project.data / "cold/_attributes/card", "key") == ["other"]
    assert found_in_files(project) == set()
    assert CARD not in server.log()


def test_no_file_holds_what_a_retraction_took_from_another_entity(project):
    config = definitions()
    config["views"]["by_terminal"]["features"]["last_note"] = {"op": "last", "of": "note"}
    server = project.define(config).serve()
    server.send("payments", payment(CARD, 1, note=NOTE), payment("other", 100, note="kept"))
    server.erase("card", "nobody")  # its maintenance puts the timelines in files
    server.maintain()
    assert server.retract("payments", NOON - DAY, NOON, where="amount = 1") == 1
    server.restart(kill=True).erase("card", CARD)
    server.maintain()
    assert found_in_files(project) == set()
    assert server.features("terminal", 7) == {"takings": 100, "last_note": "kept"}


@pytest.mark.parametrize("maintained", [False, True], ids=["at_once", "after_maintenance"])
def test_a_redelivery_cannot_bring_it_back(server, maintained):
    server.erase("card", CARD)
    if maintained:
        server.maintain()
    server.restart(now=NOON + 2 * HOUR)
    server.send("payments", *THEIRS, payment(CARD, at=NOON - 2 * HOUR))
    assert_erased(server)
    server.maintain()
    assert cold_values(server.project.data / "cold/payments", "card") == ["other"] * 4


def test_later_events_and_attributes_count(server):
    server.erase("card", CARD)
    server.restart(now=NOON + HOUR).send("payments", payment(CARD, 50, NOON + HOUR))
    server.patch("card", CARD, {"plan": "new"})
    expected = {"payments": 1, "spend": 50, "spend_1h": 50, "last_note": None, "plan": "new"}
    assert server.features("card", CARD) == expected
    server.maintain()
    assert server.restart().features("card", CARD) == expected
    assert server.features("terminal", 7) == {"takings": 450}

    server.erase("card", CARD)
    assert_erased(server)


def test_a_backfill_cannot_bring_it_back(server):
    server.erase("card", CARD)
    server.kill()
    changed = definitions(features={"last_note": {"op": "last", "of": "note", "where": "id <> ''"}})
    server.project.define(changed).run("maintain")
    assert_erased(server.start())


def test_a_view_that_is_added_later_cannot_bring_it_back(project):
    without_cards = definitions(feature_services={})
    del without_cards["views"]["by_card"]
    server = project.define(without_cards).serve()
    server.send("payments", *THEIRS[:3], *OTHERS[:3])
    server.maintain()
    server.erase("card", CARD)
    server.restart(now=NOON + HOUR).send("payments", payment(CARD, 50, NOON + HOUR))

    project.define(definitions())
    server.restart()
    for _ in range(2):
        server.maintain()
        assert totals(server, CARD) == (1, 50)
        assert totals(server, "other") == (3, 300)
        assert server.features("terminal", 7) == {"takings": 350}
    assert sorted(cold_values(project.data / "cold/payments", "amount")) == [50, 100, 100, 100]


def test_an_entity_with_an_integer_key(server):
    server.send("payments", payment("other", 5000, terminal=70))
    server.erase("terminal", 7)
    assert totals(server, "other") == (1, 5000)
    server.maintain()
    assert cold_values(server.project.data / "cold/payments", "terminal") == [70]


def test_a_cloud_event_with_broken_data_is_erased_by_its_text(project):
    server = project.define(definitions()).serve()
    for number, card in enumerate([CARD, "other"]):
        headers = {"ce-specversion": "1.0", "ce-type": TYPE, "ce-source": "/", "ce-id": str(number)}
        server.post("/", f'{{"card": "{card}", ', headers=headers).expect(400)
    server.erase("card", CARD)
    assert [letter["event"]["id"] for letter in server.dead_letters()] == ["1"]


@pytest.mark.parametrize(
    ("before", "kept"), [("\n", 0), ("\t", 0), ("\x06", 0), ("\\\n", 0), ("\\n", 1), ("\nx", 1)]
)
def test_a_control_character_before_the_key_is_no_part_of_it(project, before, kept):
    server = project.define(definitions()).serve()
    server.publish(cloud_event(TYPE, "1", f"card{before}{CARD}")).expect(400)
    server.erase("card", CARD)
    assert len(server.dead_letters()) == kept


def test_a_letter_is_erased_wherever_it_holds_the_key(project):
    def row(**more):
        return json.dumps(payment("other", "lots", **more)).encode()

    key = CARD.encode()
    theirs = [
        row(order={"buyers": [{"card": CARD}]}),
        row(limits={CARD: 5}),
        row(note=json.dumps({"card": CARD})),
        row(note="张伟"),
        b"card=" + key + b";",
        b'{"card": "\\u5f20\\u4f1f", ',
        b"\x00\xffA" + key + b"B",
        b"\x00\x02A" + key + b"B",
        b"\xff ann\x00",
    ]
    others = [row(note=f"not {CARD}"), row(note="anna"), b"A" + key + b"B", b"\x00\xffjoanna"]
    server = project.define(definitions()).serve()
    body = b"\n".join([json.dumps(payment("other")).encode(), *others, *theirs])
    server.rows("payments", body, content_type="application/x-ndjson")
    server.publish(cloud_event(TYPE, "1", payment("other", "lots"), subject=CARD)).expect(400)
    before = server.dead_letters()
    assert len(before) == len(theirs) + len(others) + 1
    for card in CARD, "张伟", "ann":
        server.erase("card", card)
    assert server.dead_letters() == before[-len(others) :]
    server.rows("payments", body, content_type="application/x-ndjson")
    assert len(server.dead_letters()) == len(others)
