"""Makes the wheel that holds both the Python package and the program."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

# Not manylinux, which promises any x86-64: Arrow is compiled for SSE4.2, so the program's note of
# x86-64-v2 is true. Were it not, auditwheel would still take the packaged libstdc++'s symbol
# versions for the system's and give manylinux_2_39, which pip refuses on Debian 12 and RHEL 9.
TAG = "py3-none-" + sysconfig.get_platform().replace("-", "_")


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], stdout=sys.stderr, check=True)


def unpacked_package(source: Path, scratch: Path) -> Path:
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    copy = shutil.copytree(source, scratch / "source", ignore=leftovers)
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run_module("pip", "wheel", "--quiet", *offline, "--wheel-dir", scratch / "pure", copy)
    run_module("wheel", "unpack", "--dest", scratch / "unpacked", *scratch.glob("pure/*.whl"))
    [tree] = (scratch / "unpacked").iterdir()
    return tree


def make(source: Path, root: Path, version: str, scratch: Path) -> Path:
    """`root` is the assembled program, which moves into the wheel."""
    tree = unpacked_package(source, scratch)
    if tree.name != f"hotspring-{version}":
        sys.exit(f"the program is of version {version}, and the Python package is {tree.name}")
    info = tree / f"{tree.name}.dist-info"
    (info / "licenses").mkdir(exist_ok=True)
    shutil.copyfile(root / "LICENSE", info / "licenses/LICENSE")
    root.rename(tree / "hotspring/_installed")
    command = tree / f"{tree.name}.data/scripts/hotspring"
    command.parent.mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("launcher.py"), command)
    command.chmod(0o755)
    pure = (info / "WHEEL").read_text()
    tagged = re.sub("(?m)^Tag: .*", f"Tag: {TAG}", pure)
    (info / "WHEEL").write_text(tagged.replace("Root-Is-Purelib: true", "Root-Is-Purelib: false"))
    run_module("wheel", "pack", "--dest-dir", scratch, tree)
    return scratch / f"{tree.name}-{TAG}.whl"
