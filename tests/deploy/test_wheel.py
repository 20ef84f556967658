"""What pip makes of the repository's root, in a new environment outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BINARY, REPOSITORY

OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
SCRIPT = """
import hotspring, pyarrow
definitions = {
    "version": 1,
    "entities": {"card": {"card": "int64"}},
    "sources": {"payments": {"fields": {"card": "int64", "at": "timestamp"}, "time": "at"}},
    "views": {"all": {"source": "payments", "entity": "card", "features": {"n": {"op": "count"}}}},
}
frame = pyarrow.table({"card": [7, 7], "at": ["2024-01-01", "2024-01-02"]})
print(hotspring.compute(definitions, {"payments": frame}, frame, "at", "all:n")["n"].to_pylist())
with hotspring.local(definitions) as client:
    client.send("payments", frame)
    print(client.get("card", 7))
"""


def pip(python, command, program, *arguments):
    variables = os.environ | {"HOTSPRING_BIN": str(program)}
    subprocess.run([python, "-m", "pip", command, *OFFLINE, *arguments], env=variables, check=True)


def installed(folder, program, *what):
    """The environment's bin/. It borrows the dependencies from the toolchain."""
    venv = [sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder]
    subprocess.run(venv, check=True)
    pip(folder / "bin/python", "install", program, *what)
    return folder / "bin"


def assert_needs_only_glibc(wheel):
    packages = Path(os.environ["HOTSPRING_CACHE"], "auditwheel/packages")
    show = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
    audit = json.loads(subprocess.check_output(show, env={"PYTHONPATH": packages}))
    assert wheel.name.endswith(f"-{audit['overall_tag']}.whl")
    assert audit["external_libs"] == {}
    versions = [each for of_one in audit["versioned_symbols"].values() for each in of_one]
    assert max(int(each.split(".")[1]) for each in versions if each.startswith("GLIBC_")) <= 34


@pytest.mark.needs("auditwheel")
def test_the_wheel_has_the_command_and_needs_no_other_program(tmp_path):
    pip(sys.executable, "wheel", BINARY, "--wheel-dir", tmp_path, REPOSITORY)
    [wheel] = tmp_path.glob("*.whl")
    assert_needs_only_glibc(wheel)
    programs = installed(tmp_path / "env", tmp_path / "absent", wheel)

    def output(*command):
        return subprocess.check_output(command, cwd=tmp_path, env={"PATH": "/bin"}, text=True)

    assert output(programs / "hotspring", "--version") == output(BINARY, "--version")
    assert output(programs / "python", "-c", SCRIPT) == "[1, 2]\n{'n': 2}\n"
    [root] = tmp_path.glob("env/lib/python3.??/site-packages/hotspring/_installed")
    assert (root / "lib/libonnxruntime.so.1").exists()
    assert "onnxruntime" in (root / "share/licenses/index.tsv").read_text()


def test_an_editable_install_needs_no_program(tmp_path):
    programs = installed(tmp_path / "env", tmp_path / "absent", "--editable", REPOSITORY)
    script = "import hotspring; print(hotspring.__file__)"
    file = subprocess.check_output([programs / "python", "-c", script], cwd=tmp_path, text=True)
    assert Path(file.strip()) == REPOSITORY / "python/src/hotspring/__init__.py"
