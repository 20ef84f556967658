"""Backups to and from Cassandra."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count

import pytest

from backups import write_by_hand
from doc_reader import Reader
from histories import random_clocks
from moves import (  # noqa: F401
    everything,
    restored,
    test_a_backup_of_format_1_restores_through_kills,
    test_a_backup_while_replicas_write_decide_and_maintain,
    test_a_restore_takes_the_later_erasures,
    test_everything_moves_to_a_shared_store_and_back,
)
from payments import definitions, payment, totals
from times import DAY, HOUR, MINUTE, NOON, stamp
from version_histories import VIEWS, is_due, random_versions
from versions import VersionModel, Versions, versioned


@pytest.fixture
def shared(storage):
    return storage


def test_every_replicas_maintenance_waits_while_erasures_go_on(project):
    project.define(definitions())
    holder, other, eraser = (project.serve("--data", name) for name in "abc")
    holder.send("payments", payment("c1"), payment("c2"))
    route = f"/v1/backups/{holder.post('/v1/backups').expect(200).json()['id']}"
    with ThreadPoolExecutor(1) as pool, closing(other.client()) as client:
        maintenance = pool.submit(client.maintain)
        assert not wait([maintenance], timeout=0.5).done
        eraser.erase("card", "c1")
        assert (totals(other, "c1"), totals(other, "c2")) == ((0, 0), (1, 1))
        assert not maintenance.done() and not list(project.data.glob("cold/*"))
        assert "the next is 0" in holder.get(f"{route}/rows", piece=1).error(400)
        holder.request("DELETE", route).expect(204)
        assert maintenance.result()["events_archived"] == 1


@pytest.mark.parametrize("kinds", [("embedded", "shared"), ("shared", "embedded")], ids="-".join)
def test_an_unfinished_erasure_takes_joined_values_after_a_move(restored, kinds):  # noqa: F811
    limit = {"limit": {"lookup": "card:limit", "key": "note"}}
    wanted = definitions({"derived": limit}, {"limits": {"op": "sum", "of": "limit"}})
    server = (
        restored(kinds[0]).define(wanted | {"attributes": {"card": {"limit": "int64"}}}).serve()
    )
    server.patch("card", "erased", {"limit": 5})
    server.patch("card", "kept", {"limit": 70})
    server.send("payments", payment("erased", 2))
    server.restart(now=NOON + MINUTE)
    server.send("payments", *(payment(at=NOON + MINUTE, note=card) for card in ("erased", "kept")))
    server.maintain()
    assert server.features("card", "c1")["limits"] == 75
    # No pass may finish the erasure before the backup has it.
    server.post("/v1/backups").expect(200)
    server.erase("card", "erased")
    server.send("payments", payment("erased", 3, NOON + 2 * MINUTE))
    server.project.run("backup", "copy")

    project = restored(kinds[1], server.project)
    project.now = NOON + 2 * MINUTE
    project.run("restore", server.project.folder / "copy")
    copy = project.serve()
    assert (copy.features("card", "c1")["limits"], totals(copy, "erased")) == (70, (1, 3))


def test_an_erasure_during_a_backup_keeps_its_records_out(restored):  # noqa: F811
    def order(number, card, version, at=NOON - DAY):
        return {
            "id": number,
            "card": card,
            "total": 1,
            "at": stamp(at),
            "updated": stamp(at + version),
        }

    server = restored("shared").define(everything()).serve()
    retracted_at = NOON - 5 * DAY
    earlier = [order(1, "other", 1), order(2, "other", 1), order(3, "other", 1, retracted_at)]
    server.send("orders", earlier[0], order(1, "erased", 2), order(9, "other", 1))
    server.send("orders", earlier[2], order(3, "erased", 2, retracted_at))
    assert server.retract("orders", retracted_at, retracted_at + HOUR) == 2
    server.send("orders", earlier[1], order(2, "erased", 2))

    listing = server.post("/v1/backups").expect(200).json()
    route = f"/v1/backups/{listing['id']}"
    paths = [each["path"] for each in listing["files"]]
    files = {path: server.get(f"{route}/file", path=path).expect(200).body for path in paths}
    has_erased = False
    for number in count():
        reply = server.get(f"{route}/rows", piece=number)
        if reply.status == 204:
            break
        files[f"rows/{number}"] = reply.expect(200).body
        # The table of versions has been read by now.
        if reply.body.startswith(b"\x07journal") and not has_erased:
            server.erase("card", "erased")
            has_erased = True
    assert has_erased
    write_by_hand(server.project, files, 2)
    server.request("DELETE", route).expect(204)

    for each in server, restored("embedded", server.project, "copy").serve():
        each.maintain()
        each.send("orders", *earlier)
        assert each.features("card", "other")["orders"] == 1


def test_a_mistyped_keyspace_is_refused_and_not_created(project, restored):  # noqa: F811
    assert (
        "no store to back up" in project.define(definitions()).run("backup", "b", status=2).stderr
    )
    other = restored("embedded", project)
    other.run("maintain")
    other.run("backup", "copy")
    flags = ["--data", "new", "--erasures-from", project.env["HOTSPRING_WARM"]]
    assert "no store in that keyspace" in other.run("restore", "copy", *flags, status=1).stderr
    assert "there is no keyspace" in project.run("takeover", status=None).stderr


@pytest.mark.slow
def test_versions_go_on_after_each_move(restored, rng):  # noqa: F811
    clocks, maker = random_clocks(rng, 3), Versions(rng, "both", users=3)
    versions = random_versions(maker, clocks, 60) + maker.of_record(60, clocks, 30)
    model = VersionModel(VIEWS, "both")
    project = restored("embedded").define(versioned("both", VIEWS, tiers={"warm": {"keep": "1d"}}))
    for now, kind in zip(clocks, ["shared", "embedded", "shared"], strict=True):
        project.now = now
        server = project.serve()
        due = [version for version in versions if is_due(version, now)]
        for archived in True, False:
            model.send(server, rng.sample(due, len(due) // 3))
            if archived:
                server.maintain()
        model.check_all(server)
        project.run("backup", "copy")
        server.kill()
        project = restored(kind, project, "copy")
        project.now = now
        server = project.serve()
        for as_of in None, now - DAY, now - 100 * DAY:
            model.check_all(server, as_of)
        server.kill()


def test_the_move_in_the_docs(restored, shared):  # noqa: F811
    project, place = restored("embedded").define(definitions()), shared()
    server = project.serve()
    server.send("payments", payment(amount=5))
    server.stop()
    with closing(Reader(project)) as reader:
        reader.stand_ins = {rf"(?<={name}=)\S+": f"'{value}'" for name, value in place.items()}
        reader.stand_ins[r"(?<=HOTSPRING_COLD=)\S+"] = "shared-cold"
        reader.follow("docs/operations.md", lambda block: block.heading == "Moving to a cluster")
        assert json.loads(reader.run("hotspring get card c1 --json"))["features"]["spend"] == 5
    shutil.rmtree(project.data)
    project.env |= place | {"HOTSPRING_COLD": "shared-cold"}
    assert totals(project.serve()) == (1, 5)
