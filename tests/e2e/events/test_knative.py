"""One server, with the definitions in deploy/knative, behind that folder's Triggers."""

import copy
import json
from contextlib import closing

import pytest

import notices
from client import cloud_event
from harness import reserve_port
from knative import (
    NO_ANSWER,
    NOT_AN_EVENT,
    Broker,
    Operator,
    backoffs,
    click,
    clicks,
    deployed_triggers,
    serve_deployed,
)
from proxy import proxy_to

pytestmark = pytest.mark.needs("deploy")


@pytest.fixture
def server(project):
    return serve_deployed(project)


@pytest.fixture
def operator(server):
    with closing(Operator(server.port)) as client:
        yield client


@pytest.fixture
def waits():
    return []


@pytest.fixture
def broker(server, waits):
    return Broker(lambda _: server.port, sleep=waits.append)


def test_a_write_that_has_not_passed_the_gateway_needs_a_key(server):
    assert server.publish(click("a")).status == 401


def test_only_the_filtered_types_arrive_and_each_counts_once(broker, operator):
    for name in ["a", "größe 100%", "a"]:
        [delivery] = broker.publish(click(name))
        assert delivery.attempts == [202]
    assert broker.publish(click("c") | {"type": "com.example.other"}) == []
    assert clicks(operator) == 2
    assert operator.dead_letters() == []


def test_an_outage_and_a_lost_reply_are_retried_with_backoff(server, operator, waits):
    with proxy_to(server.port) as proxy, reserve_port() as nobody:
        proxy.replies_to_lose = 1

        def port_of(_):
            proxy.down = len(waits) == 1
            return proxy.server_port if waits else nobody.getsockname()[1]

        [delivery] = Broker(port_of, sleep=waits.append).publish(click("a"))
    assert delivery.attempts == [NO_ANSWER, 503, NO_ANSWER, 202]
    assert waits == [1, 2, 3]
    assert clicks(operator) == 1


def test_the_retries_outlast_the_week_for_which_kafka_keeps_events():
    for trigger in deployed_triggers():
        waits = backoffs(trigger["spec"]["delivery"])
        assert sum(waits) > 7 * 86_400
        assert max(waits) <= 20 * 60


def test_after_the_last_retry_the_sink_keeps_the_event_for_a_replay(server, operator, waits):
    triggers = copy.deepcopy(deployed_triggers())
    for trigger in triggers:
        trigger["spec"]["delivery"]["retry"] = 12
    with proxy_to(server.port) as proxy:

        def port_of(_):
            proxy.down = len(waits) <= 12
            return proxy.server_port

        [delivery] = Broker(port_of, triggers, waits.append).publish(click("a"))
    assert delivery.attempts == [503] * 13
    assert delivery.dead_letter_attempts == [503, 202]
    assert not delivery.lost
    [letter] = operator.dead_letters()
    assert "hotspring-gateway.hotspring.svc.cluster.local: status 503" in letter["reason"]
    assert clicks(operator) == 0
    assert operator.post("/v1/dead-letters/replay").json() == {"passed": 1, "remaining": 0}
    assert clicks(operator) == 1


def test_a_rejected_event_goes_straight_to_the_sink_with_its_reason(broker, operator, waits):
    [delivery] = broker.publish(click("a", price="dear"))
    assert (delivery.attempts, delivery.dead_letter_attempts, waits) == ([400], [202], [])
    reasons = [letter["reason"] for letter in operator.dead_letters()]
    assert any("status 400" in reason and "price" in reason for reason in reasons)


def test_a_rejected_event_is_one_dead_letter(broker, operator):
    broker.publish(click("a", price="dear"))
    assert len(operator.dead_letters()) == 1


def test_the_sender_takes_a_body_in_the_reply_for_a_failure(server, waits):
    triggers = copy.deepcopy(deployed_triggers())
    for trigger in triggers:
        trigger["spec"]["subscriber"]["uri"] = "/v1/sources/actions/events"
        trigger["spec"]["delivery"] = {"retry": 1}
    [delivery] = Broker(lambda _: server.port, triggers, waits.append).publish(click("a"))
    assert delivery.attempts == [NOT_AN_EVENT] * 2
    assert delivery.lost


@pytest.mark.parametrize(
    ("notice", "uri"),
    [
        (cloud_event("dev.knative.eventing.aws-sqs", "1", notices.s3("b", "a b")), "s3://b/a b"),
        (notices.eventarc("b", "a b"), "gs://b/a b"),
    ],
    ids=["s3", "gcs"],
)
def test_the_sources_notices_name_their_objects(server, broker, notice, uri):
    [delivery] = broker.publish(notice)
    assert delivery.attempts == [202]
    assert json.dumps(uri) in server.log()  # as refused, since no source covers it
