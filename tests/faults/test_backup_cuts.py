"""A power cut leaves a backup, or a restored store, whole or else refused."""

import random
import shutil

import pytest

from disk import write_out
from shim import Shim
from times import DAY, NOON
from witness import FEATURES, Witness, Writes, defined

every_length = pytest.mark.parametrize("cuts", [3, pytest.param(40, marks=pytest.mark.slow)])


@pytest.fixture
def witness(project, rng):
    """Of `project`, which has events in every tier, and spans."""
    server, witness, new = project.define(defined(FEATURES)).serve(), Witness(), Writes(rng)
    witness.perform(server, new.events(9, NOON - 50 * DAY), new.events(9, NOON), new.spans(NOON))
    server.maintain()
    witness.perform(server, new.events(5, NOON), new.attribute(), new.dead_letter())
    return witness


def after_cuts(shim, rng, cuts):
    """Gives whether the command had ended, with what the cut left in the place of its files."""
    *records, last = shim.records()
    chosen = {record.end for record in rng.sample(records, cuts - 1)}
    for record in [*records, last]:
        shim.disk.apply(record)
        if record is last or record.end in chosen:
            print(f"cut at {record.end}")
            shutil.rmtree(shim.data, ignore_errors=True)
            chance = None if record is last else random.Random(rng.random())
            write_out(shim.disk.after_cut(chance), shim.root)
            yield record is last


@every_length
def test_a_cut_in_a_backup(project, witness, new_project, rng, cuts):
    shim, after = Shim(project), new_project().define(defined(FEATURES))
    project.run("backup", shim.data, env=shim.env)
    refusals = 0
    for ended in after_cuts(shim, rng, cuts):
        shutil.rmtree(after.folder / "restored", ignore_errors=True)
        done = after.run("restore", shim.data, "--data", "restored", status=0 if ended else None)
        if done.status == 0:
            witness.check(server := after.serve("--data", "restored"), NOON)
            server.kill()
        else:
            assert "CONTENTS" in done.stderr
            refusals += 1
    assert refusals > 0


@every_length
def test_a_cut_in_a_restore(project, witness, new_project, rng, cuts):
    backup = project.folder / "backup"
    project.run("backup", backup)
    shim, after = Shim(project), new_project().define(defined(FEATURES))
    project.run("restore", backup, *shim.flags, env=shim.env)
    for ended in after_cuts(shim, rng, cuts):
        done = after.run("restore", backup, *shim.flags, status=None)
        assert done.status != 0 or not ended
        assert done.status == 0 or "overwrites nothing" in done.stderr
        witness.check(server := after.serve(*shim.flags), NOON)
        server.kill()
