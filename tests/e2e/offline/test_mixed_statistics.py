"""Statistics of an attribute that is a number for some entities and text for others."""

import pytest

from payments import definitions


def test_text_stays_text_when_an_erasure_rereads_a_snapshot(project):
    server = project.define(definitions(snapshots={"daily": True})).serve()
    # So many that every file has both kinds.
    cards = [{"card": f"c{n}", "score": [n, str(10**6 + n), "true"][n % 3]} for n in range(900)]
    server.post("/v1/attributes", cards, entity="card", at="2024-03-01").expect(200)
    numbers = set(range(0, 900, 3))
    for erased in [], range(0, 60, 3), range(60, 120, 3):
        for n in erased:
            server.erase("card", f"c{n}")
        numbers -= set(erased)
        server.maintain()
        row = server.get("/v1/stats", feature="score").expect(200).json()["stats"][-1]
        assert (row["min"], row["max"]) == (min(numbers), max(numbers))
        assert row["mean"] == pytest.approx(sum(numbers) / len(numbers))
