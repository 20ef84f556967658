"""Disk, memory and start-up time."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bench.events import json_lines, make_events, now
from bench.lake import bytes_at_rest, check_archive
from bench.process import Server
from bench.report import MIB, Peer, Row, Table, Target
from bench.restarts import time_restarts
from bench.run import Run, require
from bench.store import HISTORY, Store, active_store, empty_store

HOT_BYTES = 'hotspring_tier_bytes{tier="hot"}'
EVICTIONS = 'hotspring_hot_demotions_total{reason="memory"}'

_SAMPLE_SECONDS = 0.01


def disk(store: Store) -> Table:
    warm, cold = bytes_at_rest(store.server)
    text = sum(len(lines) for events in store.sent for lines in json_lines(events, 10_000))
    peer = Peer("JSON Lines", [text / store.events])
    sizes = {"Warm tier": warm, "Cold tier": cold, "Both": warm + cold}
    return Table(
        "Bytes an event on disk",
        f"The files of {store.events:,} events of {store.users:,} users, after maintenance and a "
        "clean stop. The events are under 30 days old, so both tiers hold each one.",
        [
            Row(f"{name}, bytes an event", [size / store.events], peer)
            for name, size in sizes.items()
        ],
    )


def memory(store: Store) -> Table:
    rows = _memory_rows(store)
    with active_store(store.run, users=20_000, events_each=100) as longer:
        rows += _memory_rows(longer)
    return Table(
        "Memory an event",
        "The growth of the process's resident memory from a restart until every user has been "
        f"read, divided by the events ({store.events:,}, then {longer.events:,}). It includes "
        "keys, finished values and what the warm store cached on the way. An event has a time "
        "and three small fields.",
        rows,
    )


def _memory_rows(store: Store) -> list[Row]:
    server = store.server
    server.restart()
    server.settle()
    before = server.memory()
    store.make_hot(store.shuffled_users())
    server.settle()
    resident, counted = server.memory() - before, server.metric(HOT_BYTES)
    store.check()
    shape = f"{store.events / store.users:.0f} events a user"
    return [
        Row(f"{shape}, resident bytes an event", [resident / store.events], None, Target("<", 64)),
        Row(f"{shape}, hot tier's bytes an event by `/metrics`", [counted / store.events]),
    ]


def startup(store: Store) -> Table:
    events, recent = store.events, store.run.size(100_000)
    times = time_restarts(store, lambda: store.random_users(recent), then=store.check)
    return Table(
        "Start-up",
        f"From starting the process to its first right answer, on a store of {events:,} events "
        f"or more, with the page cache warm. {recent:,} more are acknowledged just before each "
        "SIGTERM or SIGKILL, and the first read is of the last of them.",
        [Row(f"After {how}, in ms", ms, target=Target("<", 100)) for how, ms in times.items()],
    )


def limit(run: Run) -> Table:
    allowed, steps, text = 256 * MIB, 24, 0
    count, reads = run.size(1_000_000), run.size(4_000)
    start, span = now() - HISTORY, HISTORY // steps
    with (
        empty_store(run, run.size(100_000), tiers="hot: {memory: 128MiB}") as store,
        _sampling_private_memory(store.server) as private,
    ):
        while text < run.size(10 * allowed):
            times = start + run.random.integers(span, size=count)
            text += store.send(make_events(run.random, store.random_users(count), times))
            start += span
            store.check_totals(store.random_users(reads))
        hot = store.server.metric(HOT_BYTES)
        require(run.quick or store.server.metric(EVICTIONS), "the hot tier never filled up")
        store.server.maintain()
        check_archive(store.server, store.events)
        store.check()
        resident = store.server.memory("VmHWM")
    within = Target("≤", allowed / MIB)
    return Table(
        "Within a memory limit",
        "`tiers.hot.memory` is 128MiB, which the default gives in a 256 MiB container; no limit "
        f"is enforced from outside. {text / MIB:,.0f} MiB of requests ({store.events:,} events "
        f"of {store.users:,} users, as JSON Lines) stream in over 8 connections. After each "
        f"{count:,} events, {reads:,} random users are read, and their counts checked. Then all "
        "of maintenance runs, with the hot tier full. A container is killed for anonymous "
        f"memory, which is sampled every {_SAMPLE_SECONDS * 1000:.0f} ms. The kernel's own peak "
        "also counts the program's files, which it can drop.",
        [
            Row("Peak anonymous memory in MiB", [max(private) / MIB], target=within),
            Row("Peak resident memory in MiB", [resident / MIB], target=within),
            Row("Hot tier before maintenance by `/metrics`, in MiB", [hot / MIB]),
        ],
    )


@contextmanager
def _sampling_private_memory(server: Server) -> Iterator[list[int]]:
    samples, done = [server.memory("RssAnon")], threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(server.memory("RssAnon"))

    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample)
        try:
            yield samples
        finally:
            done.set()
        sampler.result()
