"""`restore --erasures-from` between embedded stores, and tombstones after they have settled."""

import shutil

import pytest

from cold_table import cold_values
from deciding import decide, deciding, find
from moves import check_later_erasures, restored  # noqa: F401
from payments import definitions, payment, totals
from times import DAY, HOUR, MINUTE, NOON


def test_a_restore_takes_the_later_erasures(restored):  # noqa: F811
    check_later_erasures(restored, "embedded", "embedded")


@pytest.mark.parametrize("still_defined", [True, False])
def test_a_later_erasure_takes_decisions_that_no_stored_event_leads_to(project, still_defined):
    # The decision has no view of its own. A note is a card's key only in another source.
    wanted = deciding({"large": {"when": "amount > 100", "then": "block"}})
    del wanted["views"]["approvals"]
    wanted["sources"]["memos"] = {"fields": {"note": "string"}}
    memos = {"source": "memos", "entity": "card", "key": "note"}
    wanted["views"]["memos"] = memos | {"features": {"memos": {"op": "count"}}}
    server = project.define(wanted).serve()
    retracted, rival = payment("erased", at=NOON - HOUR), payment("erased")
    kept = payment("kept", note="erased")
    server.send("payments", rival | {"card": "kept"})
    for row in retracted, rival, kept:
        decide(server, row)
    assert server.retract("payments", NOON - HOUR, NOON - HOUR + 1) == 1
    if not still_defined:
        project.define({name: each for name, each in wanted.items() if name != "decisions"})
    server.restart(now=NOON + MINUTE).maintain()
    project.run("backup", "copy")
    server.erase("card", "erased")
    server.maintain()

    project.run("restore", "copy", "--data", "new", "--erasures-from", server.url)
    for data in "data", "new":
        assert cold_values(project.folder / data / "cold/decisions.authorise", "card") == ["kept"]
    copy = project.define(wanted).serve("--data", "new")
    assert [find(copy, row["id"]).status for row in (retracted, rival, kept)] == [404, 404, 200]


def test_a_later_erasure_reaches_a_snapshot_that_has_outlived_its_events(project):
    tiers = {"cold": {"keep": "40d"}}
    server = project.define(definitions(tiers=tiers, snapshots={"daily": True})).serve()
    server.send("payments", *(payment(card, at=NOON - 2 * DAY) for card in ("erased", "kept")))
    server.maintain()
    project.define(definitions(tiers=tiers))
    assert server.restart(now=NOON + 50 * DAY).maintain()["files_expired"] == 1
    assert set(cold_values(project.data / "cold/_snapshots", "entity_id")) >= {"erased", "kept"}
    project.run("backup", "copy")
    server.erase("card", "erased")
    project.run("restore", "copy", "--data", "new", "--erasures-from", server.url)
    assert set(cold_values(project.folder / "new/cold/_snapshots", "entity_id")) == {"7", "kept"}


def test_erasures_that_cannot_be_had_stop_a_restore_before_it_begins(project):
    keys = [{"name": n, "key": f"hush-{n}-0123456789", "scopes": [n]} for n in ("read", "admin")]
    server = project.define(definitions(auth={"keys": keys})).serve()
    project.run("backup", "copy")
    command = ["restore", "copy", "--data", "new", "--erasures-from"]
    assert "admin" in project.run(*command, server.url, "--key", keys[0]["key"], status=1).stderr
    error = project.run(*command, project.env["AWS_ENDPOINT_URL"], status=1).stderr
    assert "--erasures-from" in error
    assert not (project.folder / "new").exists()
    project.run(*command, server.url, "--key", keys[1]["key"])


def test_many_erasures_hold_through_a_restart_and_a_restore(project):
    server = project.define(definitions()).serve()
    cards = [f"c{n}" for n in range(150)]
    rows = [payment(card, amount) for card in cards for amount in (1, "bad")]
    server.rows("payments", rows)
    project.run("backup", "copy")
    for card in cards[10:]:
        server.erase("card", card)
    server.restart(kill=True)
    project.run("restore", "copy", "--data", "new", "--erasures-from", server.url)
    shutil.rmtree(project.folder / "copy")
    for each in server, project.serve("--data", "new"):
        each.rows("payments", [*rows, payment("c20", 5, NOON)])
        assert (totals(each, "c9"), totals(each, "c10"), totals(each, "c20")) == (
            (1, 1),
            (0, 0),
            (1, 5),
        )
        assert (each.features("terminal", 7)["takings"], len(each.dead_letters())) == (15, 10)


def test_an_erased_row_without_a_time_stays_out_after_its_day_has_expired(project):
    project.define(definitions({"time": None, "id": None}, tiers={"cold": {"keep": "40d"}}))
    project.write("rows.csv", "card,amount\nerased,1\nkept,2\n")
    project.run("ingest", "payments", "rows.csv")
    project.now += DAY
    project.run("erase", "card", "erased")
    project.now += 50 * DAY
    project.run("maintain")
    project.run("ingest", "payments", "rows.csv")
    server = project.serve()
    assert (totals(server, "erased"), totals(server, "kept")) == ((0, 0), (1, 2))
