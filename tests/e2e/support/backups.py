"""What the tests of backups and of restores share."""

import hashlib
import shutil

from payments import definitions, payment, totals
from times import DAY, NOON, stamp

LONG_AGO = NOON - 100 * DAY


def files_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def restored(new_project, original, backup):
    """A project with the original's definitions, and no file of its store."""
    project = new_project()
    shutil.copy(original.folder / "hotspring.yaml", project.folder)
    project.run("restore", original.folder / backup)
    return project


def assert_whole(project, *flags):
    server = project.serve(*flags)
    assert (totals(server), totals(server, as_of=LONG_AGO)) == ((2, 3), (1, 1))
    server.kill()


def assert_refused(project, backup, *causes):
    for flags in ["--verify-only"], ["--data", "new"]:
        error = project.run("restore", backup, *flags, status=1).stderr
        assert all(cause in error for cause in causes), error
    assert not (project.folder / "new").exists()


def serve_two_payments(project):
    """The card c1 has one payment in the cold tier, and one in the journal."""
    server = project.define(definitions()).serve()
    server.send("payments", payment(amount=1, at=LONG_AGO))
    server.maintain()
    server.send("payments", payment(amount=2))
    return server


def write_by_hand(project, files, version):
    """Makes the backup `copy` of those contents, by their paths."""
    text = f"hotspring backup {version}\ndata format {version}\ntaken {stamp(NOON)}\n"
    for name, content in files.items():
        project.write(f"copy/{name}", content)
        text += f"{hashlib.sha256(content).hexdigest()} {len(content)} {name}\n"
    project.write("copy/CONTENTS", f"{text}end {hashlib.sha256(text.encode()).hexdigest()}\n")
