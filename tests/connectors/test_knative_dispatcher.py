"""Knative's own dispatcher delivers by the Trigger of deploy/knative, through its gateway."""

import json
import os
import pwd
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from client import Client
from deploy_files import DEPLOY
from knative import KEYS, Operator, click, clicks, deployed_triggers, serve_deployed
from proxy import proxy_to
from tools.clickhouse import installed
from tools.ports import LOOPBACK, free_port
from tools.recipe import Recipe
from tools.services import launch

pytestmark = pytest.mark.needs("deploy", "go", "nginx")


@pytest.fixture(scope="module")
def dispatcher(tmp_path_factory):
    program = tmp_path_factory.mktemp("dispatcher") / "dispatcher"
    subprocess.run(
        ["go", "build", "-gcflags=all=-N -l", "-o", program, "."],  # which builds much sooner
        cwd=Path(__file__).parent / "support/knative_dispatcher",
        env=os.environ | {"CGO_ENABLED": "0"},
        check=True,
    )
    return program


@pytest.fixture
def server(project):
    return serve_deployed(project)


@pytest.fixture
def operator(server):
    with closing(Operator(server.port)) as client:
        yield client


@pytest.fixture
def service(server):
    """What Knative Serving has in front of the replicas."""
    with proxy_to(server.port) as proxy:
        yield proxy


@pytest.fixture
def gateway(service, tmp_path):
    port, replicas = free_port(), f"{LOOPBACK}:{service.server_port}"
    site = (DEPLOY / "knative/base/gateway.conf.template").read_text()
    for old, new in {
        "server hotspring.${NAMESPACE}.svc.cluster.local": f"server {replicas}",
        "listen 8080": f"listen {LOOPBACK}:{port}",
        "${NAMESPACE}": "hotspring",
        "${BROKER_KEY}": KEYS["BROKER_KEY"],
    }.items():
        assert old in site
        site = site.replace(old, new)
    kinds = "client_body", "proxy", "fastcgi", "scgi", "uwsgi"
    scratch = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"user {pwd.getpwuid(os.getuid()).pw_name}; daemon off; master_process off;"
        f"pid {tmp_path}/pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )
    [program] = installed("nginx").glob("sbin/nginx")
    command = [str(program), "-e", "stderr", "-c", str(tmp_path / "nginx.conf")]
    nginx = launch("nginx", Recipe(command, port, {}, lambda _: None), tmp_path)
    yield port
    nginx.stop()


@pytest.fixture
def deliver(dispatcher, gateway):
    """Gives the last status of each event, which is the sink's if it went there."""
    delivery = deployed_triggers()[0]["spec"]["delivery"]
    delivery = delivery | {"retry": 3, "backoffDelay": "PT0.1S"}

    def run(*events):
        done = subprocess.run(
            [dispatcher, f"http://{LOOPBACK}:{gateway}", json.dumps(delivery)],
            input="\n".join(
                json.dumps(e | {"datacontenttype": "application/json"}) for e in events
            ),
            env={},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        outcomes = [json.loads(line) for line in done.stdout.splitlines()]
        assert not any(outcome["lost"] for outcome in outcomes), outcomes
        return [outcome["status"] for outcome in outcomes]

    return run


def test_each_event_counts_once(deliver, operator, service):
    assert deliver(*map(click, ["a", "größe 100%", "a"])) == [202] * 3
    assert service.requests == ["POST /"] * 3
    assert (clicks(operator), operator.dead_letters()) == (2, [])


def test_a_refusal_and_a_lost_reply_are_retried(deliver, operator, service):
    service.intercept = lambda _: (503, {}) if len(service.requests) == 1 else None
    service.replies_to_lose = 1
    assert deliver(click("a")) == [202]
    assert service.requests == ["POST /"] * 3
    assert (clicks(operator), operator.dead_letters()) == (1, [])


@pytest.mark.parametrize("status", [401, 403])
def test_an_event_is_retried_while_the_gateways_key_is_refused(deliver, operator, service, status):
    service.intercept = lambda _: (status, {}) if len(service.requests) < 3 else None
    assert deliver(click("a")) == [202]
    assert service.requests == ["POST /"] * 3
    assert (clicks(operator), operator.dead_letters()) == (1, [])


def test_after_the_last_retry_the_sink_keeps_the_event_for_a_replay(deliver, operator, service):
    service.intercept = lambda request: (503, {}) if request.path == "/" else None
    assert deliver(click("a")) == [202]
    assert service.requests == ["POST /"] * 4 + ["POST /v1/dead-letters"]
    [letter] = operator.dead_letters()
    assert letter["event"]["id"] == "a"
    assert clicks(operator) == 0
    assert operator.post("/v1/dead-letters/replay").json() == {"passed": 1, "remaining": 0}
    assert clicks(operator) == 1


def test_a_rejected_event_is_not_retried_and_is_one_dead_letter(deliver, operator, service):
    assert deliver(click("a", price="dear")) == [202]
    assert service.requests == ["POST /", "POST /v1/dead-letters"]
    [letter] = operator.dead_letters()
    assert "status 400" in letter["reason"] and "price" in letter["reason"]


def test_the_gateway_lends_its_key_to_no_other_route(gateway, service):
    with closing(Client(gateway)) as client:
        assert client.post("/v1/sources/actions/events", {}).status == 403
        assert client.request("PATCH", "/v1/entities/user/ann", {"limit": 1}).status == 403
        assert client.get("/v1/dead-letters").status == 403
    assert service.requests == []
