"""A backup has every acknowledged write, holds up only maintenance, and copies no damage."""

import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from backups import LONG_AGO, assert_refused, assert_whole, files_of, restored, serve_two_payments
from cold_table import cold_values
from harness import wait_until
from payments import definitions, payment, totals
from proxy import proxy_to
from spans import Span, report, send_spans
from times import DAY, NOON


@pytest.fixture
def server(project):
    return serve_two_payments(project)


def begin(client, **query):
    """The route of a new backup, and its listing."""
    listing = client.post("/v1/backups", **query).expect(200).json()
    return f"/v1/backups/{listing['id']}", listing


def test_backups_among_writes_and_maintenance(project, new_project):
    server = project.define(definitions()).serve()
    cards = ["c1", "c2"]
    acknowledged = dict.fromkeys([*cards, "spans", "passes"], 0)
    stopping = threading.Event()

    def repeat(name, action):
        with closing(server.client()) as client:
            while not stopping.wait(0.005):
                action(client, acknowledged[name] + 1)
                acknowledged[name] += 1

    def pay(card):
        # Over several days, so that each pass replaces cold files.
        return lambda client, n: client.send("payments", payment(card, n, NOON - n % 4 * 30 * DAY))

    actions = {card: pay(card) for card in cards}
    actions["spans"] = lambda client, n: send_spans(client, [Span(n)])
    actions["passes"] = lambda client, _: client.maintain()
    bounds = []
    with ThreadPoolExecutor(len(actions)) as pool:
        running = [pool.submit(repeat, *each) for each in actions.items()]
        try:
            for number in range(3):
                wanted = acknowledged["passes"] + 2
                wait_until(lambda wanted=wanted: acknowledged["passes"] >= wanted, "maintenance")
                before = dict(acknowledged)
                project.run("backup", f"copy{number}")
                bounds.append((before, dict(acknowledged)))
        finally:
            stopping.set()
            for each in running:
                each.result()
    server.kill()

    for number, (before, after) in enumerate(bounds):
        copy = restored(new_project, project, f"copy{number}").serve()
        amounts = []
        for card in cards:
            # A writer's payments are 1, 2, 3, ..., so the backup must have a first part of them.
            payments, spend = totals(copy, card)
            assert before[card] <= payments <= after[card] + 1
            expected = list(range(1, payments + 1))
            assert sorted(event["amount"] for event in copy.events("card", card)) == expected
            assert spend == sum(expected)
            amounts += expected
        assert copy.features("terminal", 7)["takings"] == sum(amounts)
        copy.maintain()
        assert cold_values(copy.project.data / "cold/payments", "amount") == sorted(amounts)
        [row] = report(copy, "year")
        assert before["spans"] <= row["calls"] <= after["spans"] + 1
        copy.kill()


def test_maintenance_waits_while_all_else_goes_on(server):
    route, listing = begin(server)

    def read_all():
        paths = [each["path"] for each in listing["files"]]
        return [server.get(f"{route}/file", path=path).expect(200).body for path in paths]

    held = read_all()
    assert [len(content) for content in held] == [each["bytes"] for each in listing["files"]]
    with ThreadPoolExecutor(1) as pool, closing(server.client()) as other:
        maintenance = pool.submit(other.maintain)
        server.erase("card", "c1")
        server.send("payments", payment("c2", 5))
        assert (totals(server), totals(server, "c2")) == ((0, 0), (1, 5))
        assert not wait([maintenance], timeout=0.5).done
        assert read_all() == held
        server.request("DELETE", route).expect(204)
        assert maintenance.result()["erasures_finished"] == 1
    assert cold_values(server.project.data / "cold/payments", "amount") == [5]


def test_an_abandoned_backup_is_let_go(server):
    route, _ = begin(server, patience="200ms")
    assert server.maintain()["events_archived"] == 1
    assert "backup abandoned" in server.log()
    assert "is under way" in server.get(f"{route}/file", path="definitions.yaml").error(404)


def test_a_backup_does_not_keep_the_server_from_stopping(server):
    begin(server)
    with ThreadPoolExecutor(1) as pool, closing(server.client()) as other:
        maintenance = pool.submit(other.post, "/v1/maintenance")
        assert not wait([maintenance], timeout=0.5).done
        server.stop()
        assert "stopping" in maintenance.result().error(503)
    assert_whole(server.project)


def test_the_routes_refuse_bad_requests(server):
    route, _ = begin(server)
    assert "needs 'path'" in server.get(f"{route}/file", path="").error(400)
    for path in "warm/LOCK", "warm/../format", "cold/../hotspring.yaml":
        assert "has no file" in server.get(f"{route}/file", path=path).error(404)
    for offset in -1, "x", 10**6:
        reply = server.get(f"{route}/file", path="definitions.yaml", offset=offset)
        assert "offset" in reply.error(400)
    assert "patience" in server.post("/v1/backups", patience="2h").error(400)
    assert "the last is 255" in server.get("/v1/erasures", page=256).error(400)
    for _ in range(7):
        begin(server)
    assert "8 backups" in server.post("/v1/backups").error(503)
    server.request("DELETE", route).expect(204)
    server.request("DELETE", route).error(404)
    begin(server)


def test_a_large_file_goes_in_pieces(project, new_project, rng):
    server = project.define(definitions(features={"note": {"op": "last", "of": "note"}})).serve()
    rows = [payment(f"c{n}", note=rng.randbytes(250_000).hex()) for n in range(20)]
    server.send("payments", *rows)
    project.run("backup", "copy")
    assert list((project.folder / "copy/warm").glob("*.1"))
    copy = restored(new_project, project, "copy").serve()
    assert all(copy.features("card", row["card"])["note"] == row["note"] for row in rows)


def test_a_remote_backup_needs_only_an_admin_key(project, new_project):
    keys = [{"name": n, "key": f"hush-{n}-0123456789", "scopes": [n]} for n in ("read", "admin")]
    project.define(definitions(auth={"keys": keys}))
    project.run("ingest", "payments", "-", stdin=json.dumps(payment(amount=5)).encode())
    server = project.serve()
    project.run("backup", "by-the-folders-key")
    elsewhere = new_project()
    command = ["backup", "copy", "--server", server.url, "--key"]
    assert "admin" in elsewhere.run(*command, keys[0]["key"], status=1).stderr
    elsewhere.run(*command, keys[1]["key"])
    assert not any(b"hush" in content for content in files_of(elsewhere.folder / "copy").values())

    elsewhere.run("restore", "copy", "-c", "copy/definitions.yaml")
    found = elsewhere.run("get", "card", "c1", "--json", "-c", "copy/definitions.yaml").json()
    assert found["features"]["spend"] == 5


def test_an_interrupted_backup_is_refused(server):
    project = server.project
    with proxy_to(server.port) as proxy:
        proxy.budget = 4000
        error = project.run("backup", "cut", "--server", proxy.url, status=1).stderr
    assert "lost the connection" in error
    assert_refused(project, "cut", "CONTENTS is missing")
    server.maintain()  # the command let go

    project.run("backup", "killed", status=-signal.SIGKILL, env={"HOTSPRING_TEST_KILL_AT": "3"})
    assert_refused(project, "killed", "CONTENTS is missing")


def test_an_interrupted_backup_goes_on_and_drops_what_the_store_has_since(server, new_project):
    project = server.project
    server.send("payments", payment("gone", 5, LONG_AGO + DAY))
    server.maintain()
    server.stop()
    pieces = project.run("backup", "whole", "--json").json()["files"]
    kept = project.folder / "copy/cold/payments"
    for step in count(pieces - 4):
        env = {"HOTSPRING_TEST_KILL_AT": str(step)}
        project.run("backup", "copy", status=-signal.SIGKILL, env=env)
        if len(list(kept.glob("*/*"))) >= 2:
            break
    oldest = min(kept.glob("*/*"))
    written = oldest.stat().st_ino, oldest.stat().st_mtime_ns
    project.run("erase", "card", "gone")
    project.run("maintain")

    assert project.run("backup", "copy", "--json").json()["files"] + 1 == len(
        files_of(project.folder / "copy")
    )
    assert (oldest.stat().st_ino, oldest.stat().st_mtime_ns) == written
    assert cold_values(kept, "card") == ["c1", "c1"]
    assert_whole(restored(new_project, project, "copy"))


def test_a_store_that_lacks_a_cold_file_gives_no_backup(server):
    [lost] = server.project.data.glob("cold/payments/*/*.parquet")
    lost.unlink()
    assert lost.name in server.project.run("backup", "copy", status=1).stderr
    assert_refused(server.project, "copy", "CONTENTS is missing")


def flip_a_bit(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 4
    path.write_bytes(content)


def test_damage_anywhere_in_a_cold_file_gives_no_backup(server, new_project, rng):
    project = server.project
    [file] = project.data.glob("cold/payments/*/*.parquet")
    size = file.stat().st_size
    for place in 0, size - 5, size - 1, *rng.sample(range(size), 8):
        flip_a_bit(file, place)
        assert f"{file.name}: it is damaged" in project.run("backup", "copy", status=1).stderr
        flip_a_bit(file, place)
    assert_refused(project, "copy", "CONTENTS is missing")

    # Nor is a damaged copy kept from an earlier attempt.
    earlier = project.write(f"copy/{file.relative_to(project.data)}", file.read_bytes())
    flip_a_bit(project.folder / earlier, 20)
    project.run("backup", "copy")
    assert_whole(restored(new_project, project, "copy"))


@pytest.mark.parametrize("pattern", ["*.sst", "MANIFEST-*"])
def test_a_damaged_file_of_the_warm_store_gives_no_backup(server, pattern):
    project = server.project
    route, listing = begin(server)
    names = [each["path"] for each in listing["files"] if Path(each["path"]).match(pattern)]
    assert names
    for name in names:
        server.get(f"{route}/file", path=name).expect(200)
        flip_a_bit(project.data / name, 10)
        assert name in server.get(f"{route}/file", path=name).error(503)
        flip_a_bit(project.data / name, 10)


def test_a_snapshot_is_copied_whole_or_not_at_all(project, new_project):
    server = project.define(definitions(snapshots={"daily": True})).serve()
    server.send("payments", *(payment(card, 1, NOON - DAY) for card in ("c1", "c2")))
    server.maintain()
    day = project.data / "cold/_snapshots/dt=2024-03-03"
    file = max(day.glob("*.parquet"), key=lambda each: each.stat().st_size)
    whole = file.read_bytes()
    column = pq.read_metadata(file).row_group(0).column(0)
    in_a_page = (
        (column.dictionary_page_offset or column.data_page_offset)
        + column.total_compressed_size
        - 1
    )
    for damage in partial(flip_a_bit, file, in_a_page), partial(file.write_bytes, b""), file.unlink:
        damage()
        assert file.name in project.run("backup", "copy", status=1).stderr
        file.write_bytes(whole)
    project.run("backup", "copy")
    assert files_of(project.folder / "copy/cold/_snapshots" / day.name) == files_of(day)

    shutil.rmtree(day)
    project.run("backup", "without")
    assert totals(restored(new_project, project, "without").serve()) == (1, 1)


def test_wrong_usage(project):
    project.define(definitions())
    assert "no data folder" in project.run("backup", "copy", status=2).stderr
    error = project.run("backup", "ftp://ann:secret@a/b", status=2).stderr
    assert "expected a path" in error
    assert "secret" not in error
    assert [path.name for path in project.folder.iterdir()] == ["hotspring.yaml"]
