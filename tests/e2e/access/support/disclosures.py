"""What a server keeps from its readers, and what it puts on record."""

import csv
import os
import pwd
import socket

from access_keys import bearer, guarded, logged, secret
from harness import wait_until
from openapi_document import check_reply, operations
from payments import definitions, payment
from spans import Span, send_spans
from times import DAY, NOON, stamp

VARIABLES = {"SALT": "pepper}${", "LEAST": "7031337313377"}
ERASURE = "DELETE /v1/entities/{entity}/{key}"


def salted():
    derived = {"salted": {"expr": "'$${x=61}' || '${SALT}' || note"}}
    features = {
        "token": {"op": "last", "of": "salted"},
        "large": {"op": "count", "where": "amount >= ${LEAST}"},
        "over": {"expr": "spend - 2 * ${LEAST}"},
    }
    rules = {"staff": {"when": "note = '${SALT}'", "then": "allow"}}
    decisions = {"pay": {"source": "payments", "rules": rules, "default": "deny"}}
    return definitions({"derived": derived}, features, decisions=decisions, auth=guarded()["auth"])


def test_no_reply_to_a_reader_has_a_variables_value(project):
    server = project.define(salted()).serve(env=VARIABLES)
    made = server.post("/v1/decisions/pay", payment(id="p"), headers=bearer("boss")).expect(200)
    names = {"source": "payments", "entity": "card", "key": "c1", "decision": "pay"}
    names |= {"hash": made.json()["definitions"], "event_id": "p"}
    names |= dict.fromkeys(["id", "trace_id", "file", "backup"], "1")
    spellings = [
        each for text in ("pepper", VARIABLES["LEAST"]) for each in (text, text.encode().hex())
    ]
    reader = bearer("reader")
    document = server.get("/openapi.json", headers=reader).json()
    for method, path, operation in operations(document).values():
        if method != "GET":
            continue
        for query in {}, {"feature": "large"}, {"feature": "over"}, {"features": "by_card:*"}:
            reply = server.get(path.format(**names), headers=reader, **query)
            assert not [each for each in spellings if each.encode() in reply.body], (path, query)
            if path == "/v1/manifest":
                check_reply(document, operation, reply)

    manifest = server.get("/v1/manifest", headers=reader).json()
    assert manifest["withheld"]["variables"] == ["LEAST", "SALT"]
    server.get("/v1/manifest?%76ariables=true", headers=reader).expect(403)
    whole = server.get("/v1/manifest", variables="true", headers=bearer("boss")).json()
    assert b"pepper".hex() in whole["definitions"]


def test_a_training_set_needs_the_same_variables_or_an_admin(project):
    server = project.define(salted()).serve(env=VARIABLES)
    rows = [payment(amount=amount, note="n") for amount in (7031337313376, 7031337313377)]
    server.rows("payments", rows, headers=bearer("boss"))
    project.write("rows.csv", f"card,at\nc1,{stamp(NOON)}\n")
    command = ["training-set", "--server", server.url, "--rows", "rows.csv", "--out", "out.csv"]
    command += ["--time-column", "at", "--features", "by_card:token,by_card:large,by_card:over"]

    wrong = VARIABLES | {"LEAST": "1"}
    for name, variables in ("reader", VARIABLES), ("boss", {}), ("boss", wrong):
        project.run(*command, env=variables | {"HOTSPRING_KEY": secret(name)})
        out = project.folder / "out.csv"
        (row,) = csv.DictReader(out.read_text().splitlines())
        assert (row["token"], row["large"], row["over"]) == ("${x=61}pepper}${n", "1", "-1")
        out.unlink()
    for variables in {}, wrong:
        failed = project.run(
            *command, status=1, env=variables | {"HOTSPRING_KEY": secret("reader")}
        )
        assert "set these to the server's values: LEAST, SALT" in failed.stderr


def actions(server):
    lines = logged(server, "admin action")
    return [(line["key"], line["route"], line["subject"], line["status"]) for line in lines]


def test_a_server_logs_what_commands_did_without_it(project):
    server = project.define(definitions()).serve()
    server.rows("payments", [payment("private"), payment("other"), payment(amount="lots")])
    send_spans(server, [Span(1)])
    server.request("PUT", "/v1/traces/1/keep").expect(204)
    server.erase("card", "nobody")
    server.maintain()
    span = ["--from", stamp(NOON - DAY), "--to", stamp(NOON)]
    project.run("retract", "payments", *span, "--dry-run")
    assert actions(server) == [("(anonymous)", ERASURE, "card", 204)]
    server.stop()

    project.run("erase", "card", "private")
    project.run("get", "card", "other")
    project.run("retract", "payments", *span, "--dry-run")
    project.run("retract", "payments", *span, "--where", "colour = 1", status=2)
    project.run("retract", "payments", *span)
    project.run("dead-letters", "discard", "--all")
    project.run("trace", "1", "--release")
    server.start()
    wait_until(lambda: len(actions(server)) >= 5, "the commands' lines")
    retraction = "POST /v1/sources/{source}/retractions"
    assert actions(server) == [
        ("(command)", ERASURE, "card", 204),
        ("(command)", retraction, "payments", 400),
        ("(command)", retraction, "payments", 200),
        ("(command)", "DELETE /v1/dead-letters", None, 200),
        ("(command)", "DELETE /v1/traces/{trace_id}/keep", "1", 204),
    ]
    first = logged(server, "admin action")[0]
    assert (first["user"], first["host"]) == (
        pwd.getpwuid(os.getuid()).pw_name,
        socket.gethostname(),
    )
    assert "private" not in server.log()

    server.stop()
    project.run("erase", "terminal", "7")
    server.start()
    wait_until(lambda: actions(server), "the last command's line")
    assert actions(server) == [("(command)", ERASURE, "terminal", 204)]
