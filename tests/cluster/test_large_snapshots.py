"""A snapshot whose statistics are more than Cassandra takes in one write."""

import pytest

from payments import definitions, payment
from times import DAY, NOON

FEATURES = 3000
CARDS = 400


@pytest.mark.slow
def test_a_snapshot_of_thousands_of_features(project):
    names = [f"spend_{number:058}" for number in range(FEATURES)]
    features = dict.fromkeys(names, {"op": "sum", "of": "amount"})
    server = project.define(definitions(features=features, snapshots={"daily": True})).serve()
    server.send("payments", *(payment(f"c{n}", n, NOON - DAY) for n in range(CARDS)))
    assert server.maintain()["snapshots_written"] == 1
    [row] = server.get("/v1/stats", feature=names[-1]).json()["stats"]
    assert (row["entities"], row["min"], row["max"]) == (CARDS, 0, CARDS - 1)
