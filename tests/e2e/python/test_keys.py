"""The package against a server that has access keys."""

import pandas as pd
import pytest

from harness import BINARY
from hotspring import Client, RequestError, TrainingError, training_set
from payments import RECENTLY, definitions, payment
from times import as_datetime

READER, WRITER = "reader-0123456789", "writer-0123456789"


@pytest.fixture
def server(project, monkeypatch):
    monkeypatch.delenv("HOTSPRING_KEY", raising=False)
    keys = [
        {"name": "reader", "key": READER, "scopes": ["read"]},
        {"name": "writer", "key": WRITER, "scopes": ["write"], "rate": "1/s"},
    ]
    return project.define(definitions(auth={"keys": keys})).serve()


def test_the_client_sends_its_key_and_waits_for_its_rate(server, monkeypatch):
    with Client(server.url) as client, pytest.raises(RequestError) as refused:
        client.get("card", "c1")
    assert (refused.value.status, refused.value.code) == (401, "unauthenticated")

    monkeypatch.setenv("HOTSPRING_KEY", READER)
    with Client(server.url, key=WRITER) as client:
        client.send("payments", payment())
    with Client(server.url, headers={"authorization": f"Bearer {WRITER}"}) as client:
        client.send("payments", payment())
    with Client(server.url) as client:
        assert client.get("card", "c1")["payments"] == 2


@pytest.mark.parametrize(
    "given",
    [
        {"key": READER + "\n"},
        {"headers": {"Authorization": f"Bearer {READER}\n"}},
        {"url": f"http://user:{READER}@127.0.0.1:1"},
        {"url": f"http://user:{READER}/x@127.0.0.1:1"},
    ],
)
def test_a_key_that_cannot_be_sent_is_not_shown(given):
    with pytest.raises(ValueError, match="line break|not in the address") as refused:
        Client(**{"url": "http://127.0.0.1:1"} | given)
    assert READER not in str(refused.value)


def test_a_training_set_takes_a_key(server):
    with Client(server.url, key=WRITER) as client:
        client.send("payments", payment(amount=5))
    rows = pd.DataFrame({"card": ["c1"], "at": [as_datetime(RECENTLY)]})
    options = {"server": server.url, "program": BINARY}
    with pytest.raises(TrainingError, match="access key"):
        training_set(rows, "at", "by_card:spend", **options)
    assert training_set(rows, "at", "by_card:spend", key=READER, **options)["spend"].tolist() == [5]
