"""A store whose files were damaged or removed gives the right answer or an error, never another."""

import shutil

import pytest

from times import DAY, NOON
from witness import FEATURES, Witness, Writes, defined

LOST = "has lost acknowledged writes"


@pytest.fixture
def witness(project, rng):
    """Of `project`, whose last writes are only in the log."""
    server, witness, new = project.define(defined(FEATURES)).serve(), Witness(), Writes(rng)
    witness.perform(server, new.events(9, NOON - 50 * DAY), new.events(9, NOON), new.spans(NOON))
    server.maintain()
    server.restart()
    witness.perform(server, new.events(9, NOON), new.attribute(), new.events(9, NOON))
    server.kill()
    return witness


def flip_a_bit(file, rng):
    content = bytearray(file.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    file.write_bytes(content)


def cut_short(file, rng):
    file.write_bytes(file.read_bytes()[: rng.randrange(file.stat().st_size)])


def remove(file, rng):
    file.unlink()


@pytest.mark.parametrize("harm", [flip_a_bit, cut_short, remove])
@pytest.mark.parametrize("trials", [1, pytest.param(15, marks=pytest.mark.slow)])
def test_a_harmed_file(project, witness, rng, tally, harm, trials):
    copy, refusals = project.folder / "copy", 0
    for pattern in ["*.log", "*.sst", "MANIFEST-*", "CURRENT", "*.parquet"] * trials:
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(project.data, copy)
        file = rng.choice([file for file in sorted(copy.rglob(pattern)) if file.stat().st_size])
        print(f"harming {file}")
        harm(file, rng)
        done = project.run("get", "shop", 0, "--data", copy, status=None)
        assert done.status in (0, 1), done
        if done.status == 0:
            server = project.serve("--data", str(copy))
            refusals += not witness.check_unless_refused(server, NOON)
            server.kill()
        refusals += done.status
    tally(trials=5 * trials, refused=refusals)
    assert refusals > 0


def test_a_store_that_is_killed_again_and_again_has_lost_nothing(project, witness):
    for _ in range(2):
        project.serve().kill()
    server = project.serve()
    witness.perform(server, witness.writes[0])
    witness.check(server.restart(kill=True).restart(kill=True), NOON)


def test_a_log_that_is_put_back_is_read(project, witness):
    logs = {file: file.read_bytes() for file in project.data.glob("warm/*.log")}
    for file in logs:
        file.unlink()
    for _ in range(2):
        assert LOST in project.run("get", "shop", 0, status=1).stderr
    for file, content in logs.items():
        file.write_bytes(content)
    witness.check(project.serve(), NOON)


def test_going_on_without_a_log(project, witness, rng):
    for file in project.data.glob("warm/*.log"):
        cut_short(file, rng)
    (project.data / "warm/SYNCED").unlink()
    server = project.serve()
    witness.perform(server, *witness.writes)
    witness.check(server.restart(kill=True), NOON)


def test_a_missing_warm_tier_leaves_the_cold_one(project, witness):
    (project.data / "warm").rename(project.folder / "away")
    project.run("maintain")
    shutil.rmtree(project.data / "warm", ignore_errors=True)
    (project.folder / "away").rename(project.data / "warm")
    witness.check(project.serve(), NOON)
