"""Runs the benchmarks, and prints their results as Markdown."""

import argparse
import os
import platform
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.fleet import loaded_fleet
from bench.lake import loaded_lake
from bench.report import Table
from bench.run import BenchError, Run, require
from bench.scenarios import (
    backtests,
    business_ids,
    busy,
    clickhouse,
    decisions,
    erasures,
    footprint,
    freshness,
    hbase,
    ingest,
    joins,
    kafka,
    lookups,
    maintenance,
    notice,
    reads,
    replica_cache,
    replica_footprint,
    replica_reads,
    replica_writes,
    retraction,
    savings,
    scoring,
    search,
    tiers,
    traces,
    training,
    training_frames,
    training_lookups,
    training_versions,
    versions,
)
from bench.store import active_store

BUILD = Path(__file__).resolve().parent.parent / "build"


@dataclass(frozen=True)
class Group[Shared]:
    """Scenarios that share what `load` sets up. Those that change it come last."""

    load: Callable[[Run], AbstractContextManager[Shared]]
    scenarios: Mapping[str, Callable[[Shared], Table]]

    def measure(self, run: Run, wanted: Collection[str], failed: list[str]) -> None:
        names = [name for name in self.scenarios if name in wanted]
        if not names:
            return
        progress(f"setting up for {', '.join(names)}")
        with noting_failure(f"the set-up of {names[0]}", failed), self.load(run) as shared:
            for name in names:
                progress(name)
                with noting_failure(name, failed):
                    print(self.scenarios[name](shared).markdown(name), flush=True)


@contextmanager
def noting_failure(step: str, failed: list[str]) -> Iterator[None]:
    """A whole run is long, so the other steps go on."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        failed.append(step)


GROUPS: list[Group[Any]] = [
    Group(
        active_store,
        {
            "disk": footprint.disk,
            "memory": footprint.memory,
            "reads": reads.reads,
            "feast": reads.feast,
            "threads": reads.threads,
            "mixed": freshness.mixed,
            "uncached": freshness.uncached,
            "startup": footprint.startup,
        },
    ),
    Group(
        nullcontext,
        {
            "many-users": reads.many_users,
            "busy": freshness.busy,
            "request-view": lookups.request_view,
            "lookup": lookups.neighbours,
            "ranking": lookups.ranking,
            "decisions": decisions.rate,
            "decision-by-id": decisions.by_id,
            "ingest": ingest.ingest,
            "join-ingest": joins.ingest,
            "join-mending": joins.mending,
            "single-events": ingest.single_events,
            "scoring": scoring.single_events,
            "flink": scoring.beside_flink,
            "versions": versions.ingest,
            "versions-busy": versions.busy,
            "versions-oversized": versions.oversized,
            "versions-old": versions.old,
            "busy-key": busy.busy_key,
            "busy-counter": busy.busy_counter,
            "wide-hash": busy.wide_hash,
            "oversized-key": busy.oversized_key,
            "kafka": kafka.kafka,
            "archiver": ingest.archiver,
            "erasures": erasures.in_a_row,
            "erasure-letters": erasures.beside_letters,
            "retraction": retraction.retraction,
            "maintenance-idle": maintenance.idle,
            "history-order": maintenance.history,
            "clickhouse-feed": clickhouse.feed,
            "clickhouse-stats": clickhouse.stats,
            "limit": footprint.limit,
            "training": training.training,
            "training-budget": training.training_budget,
            "training-one-key": training.training_one_key,
            "compute": training_frames.compute,
            "training-lookups": training_lookups.training_lookups,
            "training-lookups-budget": training_lookups.training_lookups_budget,
            "training-versions": training_versions.training_versions,
            "backtest": backtests.backtest,
            "backtest-budget": backtests.backtest_budget,
            "span-ingest": traces.span_ingest,
            "span-reads": traces.span_reads,
            "order-ingest": business_ids.order_ingest,
            "order-reads": business_ids.order_reads,
            "span-services": business_ids.many_services,
            "search-feed": search.feed,
        },
    ),
    Group(
        loaded_lake,
        {
            "cold-size": savings.cold_size,
            "cost": savings.cost,
            "memory-saved": savings.memory_saved,
            "tiers": tiers.tiers,
            "notice": notice.notice,
            "during-archive": tiers.during_archive,
            "during-backfill": tiers.during_backfill,
        },
    ),
    Group(
        loaded_fleet,
        {
            "replica-hot": replica_reads.hot,
            "replica-cached": replica_cache.beside_embedded,
            "replica-across": replica_reads.across,
            "replica-startup": replica_footprint.startup,
            "replica-events": replica_writes.events,
            "replica-spans": replica_writes.spans,
            "replica-indexing": business_ids.shared_indexing,
            "replica-memory": replica_footprint.memory,
            "replica-lookup": lookups.replica_neighbours,
            "replica-decisions": decisions.on_a_replica,
            "replica-maintenance": maintenance.on_replicas,
            "replica-erasures": erasures.after_erasures,
            "replica-warm": replica_reads.warm,
            "replica-busy": replica_cache.busy_key,
        },
    ),
    Group(nullcontext, {"hbase-warm": hbase.warm}),
]
SCENARIOS = [name for group in GROUPS for name in group.scenarios]
STARTED = time.monotonic()


def progress(message: str) -> None:
    print(f"[{time.monotonic() - STARTED:4.0f} s] {message}", file=sys.stderr)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def preface(run: Run) -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    redis = output_of("redis-server", "--version").partition("v=")[2].split()[0]
    quick = "**A quick run at small sizes: its figures mean nothing.**\n\n" if run.quick else ""
    return (
        f"{quick}Measured on {processor.strip(' \t:') or platform.machine()}, {len(run.cores)} "
        f"cores, {memory:.0f} GiB of memory, Linux {platform.release()}, with Redis {redis}. "
        "Each server is pinned to one core and the load to another. A figure is the median of "
        f"{run.rounds} rounds, with the least and the greatest in brackets. A timed round lasts "
        f"{run.seconds:g} s, servers take turns, and ratios are taken round by round. At a fixed "
        "rate, latency counts from when a request was due.\n"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help=f"default: all of {', '.join(SCENARIOS)}"
    )
    parser.add_argument("--quick", action="store_true", help="only prove that the scenarios work")
    parser.add_argument(
        "--sales", type=Path, metavar="FOLDER", help="Online Retail's CSV files, for cold-size"
    )
    arguments = parser.parse_args()
    for name in set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"unknown scenario '{name}'; choose from {', '.join(SCENARIOS)}")
    if arguments.sales and not any(arguments.sales.glob("*.csv")):
        parser.error(f"{arguments.sales} has no CSV file")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # Unwinding stops the servers and removes their data.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("bench: terminated"))
    binary = Path(os.environ.get("HOTSPRING_BIN", BUILD / "release/hotspring")).resolve()
    cores = sorted(os.sched_getaffinity(0))
    require(len(cores) >= 2, "one core is needed for the server, and another for the load")
    os.sched_setaffinity(0, cores[-1:])
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as scratch:
        run = Run(binary, Path(scratch), cores, arguments.quick, arguments.sales)
        print(preface(run), flush=True)
        failed: list[str] = []
        for group in GROUPS:
            group.measure(run, arguments.scenarios or SCENARIOS, failed)
    require(not failed, f"these failed: {', '.join(failed)}")
    progress("done")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
