"""The rates of access keys, on every protocol."""

import json
import time

import grpc
from google.rpc import error_details_pb2, status_pb2

from access_keys import CARD, HASH, ONLINE, ROWS, bearer, export, guarded, key, reload, secret, word
from payments import payment
from redis_wire import Status, Wire, frame
from spans import grpc_channel


def test_a_rate_covers_every_protocol_and_outlasts_a_reload(project):
    settings = guarded(key("slow", ["read", "write"], rate="1/h"))
    server = project.define(settings).serve()
    slow = bearer("slow")
    server.post("/v1/maintenance", headers=slow).expect(403)
    server.post(ROWS, [payment()], headers=slow).expect(200)
    reload(server, settings)

    for reply in [
        server.post(ROWS, [payment()], headers=slow),
        server.post("/get-online-features", ONLINE, headers=slow),
    ]:
        assert "'slow'" in reply.error(429)
        assert 3000 < int(reply.headers["retry-after"]) <= 3600
    server.get("/health", headers=slow).expect(200)
    with Wire(server.resp_port) as wire, grpc_channel(server) as channel:
        assert wire.pipeline([("AUTH", secret("slow")), ("PING",)])[1] == Status("PONG")
        assert word(wire.call("HGETALL", HASH)) == "THROTTLED"
        call = export(channel, slow)
        assert call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        details = dict(call.trailing_metadata())["grpc-status-details-bin"]
    retry = error_details_pb2.RetryInfo()
    assert status_pb2.Status.FromString(details).details[0].Unpack(retry)
    assert 3000 < retry.retry_delay.seconds <= 3600
    assert server.get(CARD, headers=bearer("reader")).json()["features"]["payments"] == 1


def test_a_rate_refills_while_the_clock_is_stopped_and_commands_wait_for_it(project):
    server = project.define(guarded(key("slow", ["admin"], rate="1/s"))).serve()
    with Wire(server.resp_port) as wire:
        wire.call("AUTH", secret("slow"))
        replies = wire.pipeline([("HSET", HASH, f"a{n}", n) for n in range(200)])
    assert replies[0] == 1
    assert {word(reply) for reply in replies if reply != 1} == {"THROTTLED"}
    project.write("rows.json", json.dumps([payment()]))
    project.run("ingest", "payments", "rows.json", "--key", secret("slow"))
    features = server.get(CARD, headers=bearer("reader")).json()["features"]
    assert features["payments"] == 1
    assert sum(name.startswith("a") for name in features) == replies.count(1)


def test_a_pipeline_that_passes_its_rate_is_refused_to_its_end(project):
    server = project.define(guarded(key("slow", ["admin"], rate="1/s"))).serve()
    add = frame("HINCRBY", HASH, "visits", 1)
    with Wire(server.resp_port) as wire:
        wire.call("AUTH", secret("slow"))
        wire.socket.sendall(add * 5 + add[:9])
        replies = [wire.read() for _ in range(5)]
        assert (replies[0], word(replies[-1])) == (1, "THROTTLED")
        time.sleep(1.1)  # for the rate to allow one more
        wire.socket.sendall(add[9:])
        assert word(wire.read()) == "THROTTLED"
        assert wire.call("HINCRBY", HASH, "visits", 1) == 2
