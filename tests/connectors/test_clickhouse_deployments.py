"""Passwords, TLS, a named cluster, and replicas of Hotspring."""

import re
import ssl
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote

import pytest

import clickhouse_fixtures
from clickhouse_fixtures import ClickHouse, catch_up, feed, relay_to
from payments import definitions, payment
from times import DAY, NOON
from tools import cassandra, clickhouse
from tools.services import launch

PASSWORD = "p@ss/w%rd:1"
SETTINGS = """
<zookeeper><node><host>127.0.0.1</host><port>{zookeeper}</port></node></zookeeper>
<macros><shard>s1</shard><replica>r1</replica></macros>
<users_config>config.xml</users_config>
<profiles><default/></profiles>
<users>
  <default><password/></default>
  <ann><password>{password}</password></ann>
</users>
"""

database = clickhouse_fixtures.database


@pytest.fixture(scope="module")
def clickhouse_server(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("zookeeper")
        zookeeper = launch("zookeeper", clickhouse.zookeeper(folder), folder)
        stack.callback(zookeeper.stop)
        settings = SETTINGS.format(zookeeper=zookeeper.port, password=PASSWORD)
        server = ClickHouse(tmp_path_factory.mktemp("clickhouse"), settings)
        stack.callback(server.kill)
        yield server


def test_a_password_is_sent_and_never_shown(project, database):
    project.define(definitions())
    server = database.attach(project, user="ann:wrong-secret@").serve()
    refusal = server.post("/v1/analytics").error(503)
    assert "Authentication failed" in refusal
    shown = [server.get(path).text for path in ("/v1/analytics", "/v1/overview", "/v1/manifest")]
    assert "wrong-secret" not in "".join(
        [refusal, *shown, project.run("check").output, server.log()]
    )

    database.attach(project, user=f"ann:{quote(PASSWORD, safe='')}@")
    server.restart().send("payments", payment())
    catch_up(server)
    database.assert_has_cold(project)


def test_tls_checks_both_ends(project, database):
    """The relay ends TLS, which clickhouse-local cannot."""
    for name in "server", "client":
        cassandra.make_certificate(project.folder, name)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(project.folder / "server.pem", project.folder / "server.key")
    context.load_verify_locations(project.folder / "client.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    own = {"tls_cert": "client.pem", "tls_key": "client.key"}
    project.define(definitions())
    with relay_to(database.server, context) as relay:
        untrusted = database.attach(project, relay.port, **own).run("analytics", "feed", status=1)
        assert "certificate" in untrusted.stderr
        database.attach(project, relay.port, tls_ca="server.pem").run("analytics", "feed", status=1)
        assert database.tables() == {}
        database.attach(project, relay.port, tls_ca="server.pem", **own).run("analytics", "feed")
    assert "features" in database.tables()


def test_a_named_cluster_gets_replicated_tables(project, database):
    """clickhouse-local parses ON CLUSTER but does not run it, so the relay takes the clause out."""
    clause, spread = rb" ON CLUSTER 'it\x27s'", []

    def run_here(statement, send):
        if clause in statement:
            spread.append(send(b"EXPLAIN AST " + statement)[0])
        return send(statement.replace(clause, b""))

    with relay_to(database.server) as relay:
        relay.handle = run_here
        database.attach(project.define(definitions()), relay.port, cluster="it's", ttl=None)
        server = project.serve()
        server.send("payments", payment())  # past the TTL: these tables cannot take rows
        for _ in range(2):
            catch_up(server)
        server.stop()
    assert database.tables() == {
        **dict.fromkeys(["events_payments", "features", "calls"], "ReplicatedMergeTree"),
        "feature_stats_data": "ReplicatedAggregatingMergeTree",
        "feature_stats": "MaterializedView",
    }
    assert spread == [200] * 6  # those and the database, once
    paths = "SELECT replica_path FROM system.replicas WHERE database = 'DB' AND table = 'calls'"
    assert database.column(paths) == [f"/clickhouse/tables/s1/{database.name}/calls/replicas/r1"]


def test_plain_tables_are_not_taken_for_replicated_ones(project, database):
    database.attach(project.define(definitions())).run("analytics", "feed")
    done = database.attach(project, cluster="main").run("analytics", "feed", status=1)
    assert "is not replicated" in done.stderr
    assert re.search(r"run DROP TABLE \S+ SYNC", done.stderr)


def test_the_advice_for_a_changed_column_mends_a_replicated_table(project, database):
    clause = " ON CLUSTER 'main'"
    with relay_to(database.server) as relay:
        relay.handle = lambda statement, send: send(statement.replace(clause.encode(), b""))
        database.attach(project.define(definitions()), relay.port, cluster="main", ttl=None)
        project.run("analytics", "feed")
        database.rows("DROP TABLE DB.calls SYNC")
        database.rows(
            "CREATE TABLE DB.calls (dt Date) ENGINE = ReplicatedMergeTree("
            "'/clickhouse/tables/{shard}/{database}/{table}', '{replica}') ORDER BY dt "
            "COMMENT 'Fed by Hotspring'"
        )
        [advice] = re.findall(
            "DROP TABLE .* SYNC", project.run("analytics", "feed", status=1).stderr
        )
        assert clause in advice
        database.rows("EXPLAIN AST " + advice)
        database.rows(advice.replace(clause, ""))
        project.run("analytics", "feed")
    assert database.tables()["calls"] == "ReplicatedMergeTree"


def test_replicas_of_hotspring_take_turns(project, database, tmp_path):
    (tmp_path / "cassandra").mkdir()
    with cassandra.running(tmp_path / "cassandra", restartable=False) as cluster:
        warm = f"cassandra://{cluster.hosts}/t{uuid.uuid4().hex}?timeout=60s&silence=60s"
        project.env |= {"HOTSPRING_WARM": warm, "HOTSPRING_COLD": "data/cold"}
        database.attach(project.define(definitions(snapshots={"daily": True})), every="1s")
        first, second = project.serve(), project.serve()
        for replica, card in (first, "kept"), (second, "secret"):
            replica.send("payments", *(payment(card, n, NOON - DAY) for n in range(20)))
        first.maintain()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(feed, [first, second]))
        assert (database.count("events_payments"), database.count("features")) == (40, 7)
        second.erase("card", "secret")
        second.maintain()
        feed(first)
        assert first.get("/v1/stats", feature="takings").json()["stats"][0]["max"] == 190
        for replica in first, second:
            assert "cannot feed" not in replica.log()
            replica.stop()
    database.assert_has_cold(project)
    assert database.column("SELECT DISTINCT card FROM DB.events_payments") == ["kept"]
    assert database.count("features") == 4
