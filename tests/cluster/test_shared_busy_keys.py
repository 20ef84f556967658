"""A key with many events and many distinct values, on a shared store."""

import pytest

from busy_keys import (
    check_late_events_and_the_past,
    check_reads_after_writes,
    definitions,
    history,
    send,
)
from many_attributes import check_many_attributes

pytestmark = pytest.mark.slow


def test_a_busy_key_equals_brute_force(project):
    server = project.define(definitions("64MiB")).serve()
    events = history(12_000)
    send(server, events)
    check_reads_after_writes(server, events)
    server.maintain()
    check_reads_after_writes(server, events)
    check_late_events_and_the_past(server, events)


def test_an_entity_with_many_attributes(project, rng):
    check_many_attributes(project, rng)
