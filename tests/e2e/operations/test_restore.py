"""A restored store gives the answers of the one that was backed up, and damage is refused."""

import hashlib
import json
import select
import shutil
import signal
import socket
import tarfile
from itertools import count

import pytest

from backups import assert_refused, assert_whole, files_of, restored, serve_two_payments
from cold_table import cold_values
from format_sample import SAMPLES, answer, post
from onnx_files import bank, scores, weighted_sum
from payments import definitions, payment, totals
from search_feed import feed
from search_mock import search_mock
from spans import Span, send_spans
from times import DAY, HOUR, NOON, stamp
from value_table import read_values


@pytest.fixture
def server(project):
    return serve_two_payments(project)


@pytest.fixture
def backup(server):
    server.project.run("backup", "copy")
    server.kill()
    return server.project.folder / "copy"


@pytest.mark.parametrize("serving", [True, False])
def test_every_table_gives_the_same_answers(project, new_project, serving):
    with tarfile.open(SAMPLES / "1.tar.xz") as archive:
        archive.extractall(project.folder, filter="data")
    sample = json.loads((project.folder / "sample.json").read_text())
    original = project.serve() if serving else None
    written = project.run("backup", "copy", "--json").json()
    if original:
        original.kill()
    shutil.rmtree(project.data)
    sizes = [len(content) for content in files_of(project.folder / "copy").values()]
    listed = sum(sizes) - (project.folder / "copy/CONTENTS").stat().st_size
    taken = "2024-03-04T12:00:00Z"
    assert written == {"backup": "copy", "taken": taken, "files": len(sizes) - 1, "bytes": listed}

    server = restored(new_project, project, "copy").serve()
    for _ in range(2):
        server.maintain()
        assert {path: answer(server, path) for path in sample["answers"]} == sample["answers"]
        # Identities and tombstones came along, or these would count again.
        for request in sample["sent"]:
            post(server, *request)


def test_erasures_and_snapshots(project, new_project):
    server = project.define(definitions(snapshots={"daily": True})).serve()
    cards = ["kept", "early", "pending", "late"]
    rows = [payment(card, 1, NOON - DAY, note=f"secret of {card}") for card in cards]
    server.send("payments", *rows)
    server.maintain()
    server.erase("card", "early")
    server.maintain()
    server.erase("card", "pending")
    project.run("backup", "copy")
    server.erase("card", "late")
    server.maintain()

    backup = project.folder / "copy"
    assert cold_values(backup / "cold/payments", "card") == ["kept", "late", "pending"]
    assert not any(b"secret of early" in content for content in files_of(backup).values())
    copy = restored(new_project, project, "copy").serve()
    copy.send("payments", *rows)
    assert [totals(copy, card)[0] for card in cards] == [1, 0, 0, 1]
    done = copy.maintain()
    assert (done["erasures_finished"], done["snapshots_written"]) == (1, 0)
    cold = copy.project.data / "cold"
    assert cold_values(cold / "payments", "card") == ["kept", "late"]
    values = read_values(cold / "_snapshots/dt=2024-03-03")
    assert set(values) == {("card", "kept"), ("card", "late"), ("terminal", "7")}
    assert values["terminal", "7"] == {"takings": "2"}


def test_a_backfill_goes_on_after_a_restore(server, new_project):
    server.project.define(definitions(features={"notes": {"op": "count", "of": "id"}}))
    server.env = {"HOTSPRING_TEST_PAUSE_AT": "backfill"}
    assert "notes" not in server.restart().features("card", "c1")
    server.project.run("backup", "copy")
    copy = restored(new_project, server.project, "copy").serve()
    copy.maintain()
    assert copy.features("card", "c1")["notes"] == 2


def test_the_tiers_can_be_restored_to_other_places(project, backup):
    places = ["--data", "new", "--warm", "fast/größe 100%", "--cold", "../slow/"]
    project.run("restore", backup.as_uri(), *places)
    shutil.rmtree(project.data)
    assert_whole(project, *places)
    assert cold_values(project.folder / "../slow/payments", "amount") == [1]
    assert "name it with --warm" in project.run("backup", "b", "--data", "new", status=2).stderr
    project.run("backup", "b", *places)


def test_damage_to_any_file_is_refused(project, backup, rng):
    files = files_of(backup)
    assert {name.split("/")[0] for name in files} == {
        "CONTENTS",
        "definitions.yaml",
        "warm",
        "cold",
    }
    for name, content in files.items():
        changes = [content + b"\n"]
        if content:
            flipped = bytearray(content)
            flipped[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
            changes += [flipped, content[:-1]]
        for changed in changes:
            (backup / name).write_bytes(changed)
            assert name in project.run("restore", backup, "--data", "new", status=1).stderr
        (backup / name).unlink()
        assert_refused(project, backup, name, "is missing")
        (backup / name).write_bytes(content)
    assert project.run("restore", backup, "--verify-only").stdout.startswith("Verified")


def test_a_wrong_list_is_refused_though_its_checksum_holds(project, backup):
    *lines, _ = (backup / "CONTENTS").read_text().splitlines()
    empty = f"{hashlib.sha256().hexdigest()} 0"
    cases = [
        (["hotspring backup 3", *lines[1:]], "use a newer release"),
        ([lines[0], "data format 999", *lines[2:]], "use a newer release"),
        ([*lines[:2], "taken soon", *lines[3:]], "no line 'taken TIME'"),
        ([*lines, "words"], "is not a checksum"),
        ([*lines, f"{empty} cold/../../beside"], "cannot have the path"),
        ([*lines, f"{empty} warm/../format.0"], "cannot have the path"),
        ([*lines, f"{empty} warm/000099.sst.1"], "out of place"),
        ([*lines, f"{empty} rows/1"], "out of place"),
        ([*lines, f"{empty} rows/0"], "lists two warm stores"),
        ([line for line in lines if " warm/" not in line], "lists no warm store"),
    ]
    for changed, cause in cases:
        text = "".join(f"{line}\n" for line in changed).encode()
        end = f"end {hashlib.sha256(text).hexdigest()}\n".encode()
        (backup / "CONTENTS").write_bytes(text + end)
        assert_refused(project, backup, "CONTENTS", cause)


def test_nothing_is_overwritten(project, backup):
    before = files_of(project.data), files_of(backup)
    assert "new or empty" in project.run("backup", backup, status=1).stderr
    assert "the warm tier has" in project.run("restore", backup, status=1).stderr
    flags = ["--data", "new", "--cold", "data/cold"]
    assert "the cold tier has" in project.run("restore", backup, *flags, status=1).stderr
    assert (files_of(project.data), files_of(backup)) == before

    project.serve("--data", "held")
    flags = ["--data", "held", "--warm", "other"]
    assert "holds the data folder" in project.run("restore", backup, *flags, status=1).stderr


def test_a_backup_has_the_models_that_are_served(project, new_project):
    project.write("m.onnx", weighted_sum(1, 1))
    project.define(bank()).run("maintain")
    project.run("backup", "copy")
    copy = new_project().define(bank())
    assert "Restored the model" in copy.run("restore", project.folder / "copy").stderr
    assert scores(copy.serve(), card_id=["c1"], amount=[2]) == [2]

    other = new_project().define(bank(score={"model": "new.onnx", "inputs": ["amount"]}))
    note = other.run("restore", project.folder / "copy").stderr
    assert "new.onnx', which the backup does not have" in note


def test_an_interrupted_restore_serves_nothing_and_can_be_run_again(project, backup):
    shutil.rmtree(project.data)
    for step in count(1):
        done = project.run(
            "restore", backup, status=None, env={"HOTSPRING_TEST_KILL_AT": str(step)}
        )
        if done.status == 0:
            break
        assert done.status == -signal.SIGKILL, done.stderr
        assert "has not finished" in project.run("get", "card", "c1", status=1).stderr
    # Each run went on from the one before.
    assert 2 < step < len(files_of(backup))
    assert_whole(project)


@pytest.mark.parametrize("view_of_calls", [False, True])
def test_the_backups_own_definitions_keep_what_the_original_would(
    project, new_project, view_of_calls
):
    traces = {"keep": "100d", "keep_minutes": "2401h", "index": ["order.id"], "dimensions": ["a'b"]}
    wanted = definitions(
        traces=traces,
        snapshots={"daily": True, "keep": "forever"},
        tiers={"cold": {"keep": "70d"}},
        dead_letters={"keep": "forever"},
    )
    if view_of_calls:
        wanted["entities"]["service"] = {"service": "string"}
        wanted["views"]["called"] = {
            "source": "calls",
            "entity": "service",
            "features": {"calls": {"op": "count"}},
        }
    server = project.define(wanted).serve()
    server.rows("payments", [payment(at=NOON - DAY), payment(amount="many")])
    send_spans(server, [Span(1, tags={"order.id": "A17", "a'b": "x"})])
    server.maintain()
    project.run("backup", "copy")

    copy = new_project()
    shutil.copy(project.folder / "copy/definitions.yaml", copy.folder / "hotspring.yaml")
    copy.run("restore", project.folder / "copy")
    copy.now += 80 * DAY
    later = copy.serve()
    later.get("/v1/traces/1").expect(200)
    during = {"from": stamp(NOON - HOUR), "to": stamp(NOON + HOUR)}
    [call] = later.get("/v1/calls", **during, **{"attr.order.id": "A17"}).json()["calls"]
    assert call["attr.a'b"] == "x"
    later.maintain()
    assert len(later.get("/v1/reports/calls", grain="minute", **during).json()["rows"]) == 1
    assert (totals(later), len(later.dead_letters())) == ((0, 0), 1)
    assert ("card", "c1") in read_values(copy.data / "cold/_snapshots/dt=2024-03-03")


def test_a_restored_store_feeds_nothing_until_it_is_told_to(project, new_project):
    def traces_fed():
        return sorted(int(each["trace_id"], 16) for each in mock.documents())

    with search_mock() as mock:
        project.env["HOTSPRING_SEARCH"] = mock.url()
        server = project.define(definitions()).serve()
        send_spans(server, [Span(1)])
        server.maintain()
        feed(server)
        project.run("backup", "copy")
        send_spans(server, [Span(2)])
        server.maintain()
        feed(server)
        server.kill()

        # The restore itself is not told of the search server.
        copy = restored(new_project, project, "copy")
        copy.env["HOTSPRING_SEARCH"] = mock.url()
        trial = copy.serve()
        send_spans(trial, [Span(3)])
        trial.maintain()
        assert "run `hotspring search rebuild`" in trial.post("/v1/search-feed").error(503)
        assert traces_fed() == [1, 2]

        copy.run("search", "rebuild")
        send_spans(trial.restart(), [Span(4)])
        trial.maintain()
        feed(trial)
        assert traces_fed() == [1, 3, 4]


def test_a_restored_store_sends_clickhouse_nothing_until_it_is_told_to(project, backup):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"clickhouse://127.0.0.1:{listener.getsockname()[1]}/shop?timeout=1s"
        flags = ["--data", "new", "--analytics", url]
        assert "analytics rebuild" in project.run("restore", backup, *flags).stderr
        assert "analytics rebuild" in project.run("maintain", *flags).stderr
        assert select.select([listener], [], [], 0)[0] == []
    assert "restored" not in project.run("analytics", "rebuild", *flags, status=1).stderr
    assert "restored" not in project.run("analytics", "feed", *flags, status=1).stderr


def test_wrong_usage(project):
    project.define(definitions())
    flags = ["--server", project.env["AWS_ENDPOINT_URL"]]
    assert "cannot use --server" in project.run("restore", "copy", *flags, status=2).stderr
    assert "this is no backup" in project.run("restore", "copy", status=1).stderr
    assert [path.name for path in project.folder.iterdir()] == ["hotspring.yaml"]
