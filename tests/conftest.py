import os
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

# gRPC's own handlers for a fork make the programs that tests start write to standard error.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
pytest.register_assert_rewrite("backups", "change_logs", "confined_keys", "format_sample", "moves")
pytest.register_assert_rewrite(
    "client",
    "harness",
    "type_changes",
    "case_runner",
    "histories",
    "model",
    "spans",
    "call_reference",
    "traffic",
    "late_histories",
    "version_histories",
)
pytest.register_assert_rewrite("loaded_histories")
pytest.register_assert_rewrite("deciding", "decision_histories")
pytest.register_assert_rewrite("join_histories", "lookup_histories", "operator_histories")
pytest.register_assert_rewrite("attribute_changes", "backtests", "derived_fields")
pytest.register_assert_rewrite("search_feed_cases", "disclosures")

from buckets import bucket, seaweedfs  # noqa: E402, F401
from harness import BINARY, REPOSITORY, Project  # noqa: E402

FOLDER_NEEDS = {
    "cluster": ["cassandra", "deploy", "valkey"],
    "connectors": [
        "cassandra",
        "clickhouse",
        "hbase",
        "hdfs",
        "hive",
        "kafka",
        "spark",
        "zookeeper",
    ],
    "deploy": ["deploy"],
}


def pytest_sessionstart() -> None:
    if not BINARY.is_file():
        raise pytest.UsageError(f"there is no binary at {BINARY}: build it, or set HOTSPRING_BIN")


def pytest_itemcollected(item: pytest.Item) -> None:
    if names := FOLDER_NEEDS.get(item.path.parent.name):
        item.add_marker(pytest.mark.needs(*names))


def pytest_collection_finish(session: pytest.Session) -> None:
    """Installs what the chosen tests need."""
    marks = (mark for item in session.items for mark in item.iter_markers("needs"))
    names = sorted({name for mark in marks for name in mark.args})
    if names and not session.config.option.collectonly:
        subprocess.run([REPOSITORY / "dev", "install", *names], check=True)


@pytest.fixture
def storage() -> Callable[[], dict[str, str]]:
    """Gives the variables that place a new project's tiers."""
    return dict


@pytest.fixture
def new_project(
    tmp_path: Path, storage: Callable[[], dict[str, str]]
) -> Iterator[Callable[[], Project]]:
    """Makes projects, and ends their servers after the test. A failure shows the servers' logs."""
    projects: list[Project] = []
    with ExitStack() as stack:

        def make() -> Project:
            projects.append(Project(tmp_path / f"project{len(projects)}"))
            projects[-1].env |= storage()
            stack.callback(projects[-1].close)
            return projects[-1]

        yield make
        for server in (server for project in projects for server in project.servers):
            print(f"{server.log_path}:\n{server.log()[-4000:]}")


@pytest.fixture
def project(new_project: Callable[[], Project]) -> Project:
    return new_project()


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> random.Random:
    seed = os.environ.get("HOTSPRING_TEST_SEED", "1")
    print(f"HOTSPRING_TEST_SEED={seed}")
    return random.Random(f"{seed} {request.node.name}")
