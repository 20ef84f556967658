"""How long a server takes from its start to its first right answer."""

import time
from collections.abc import Callable

from bench.events import Numbers, new_events
from bench.store import Store


def time_restarts(
    store: Store, users: Callable[[], Numbers], then: Callable[[], None] = lambda: None
) -> dict[str, list[float]]:
    """Milliseconds, by how the process before ended. That one has just acknowledged an event for
    each of `users()`, and the read is of the last. `then` runs after each measurement."""
    server = store.server
    times: dict[str, list[float]] = {"a clean stop": [], "a kill": []}
    for _ in range(store.run.rounds):
        for figures, end in zip(times.values(), (server.stop, server.kill), strict=True):
            latest = new_events(store.run.random, users())
            store.send(latest)
            end()
            server.start()
            user = int(latest["user"][-1])
            answer = server.entity(user)
            figures.append((time.perf_counter() - server.launched_at) * 1000)
            store.check_answers([(user, answer)])
            then()
    return times
