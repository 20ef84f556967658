"""What replicas keep from their readers, and what they put on record."""

from disclosures import (  # noqa: F401
    ERASURE,
    actions,
    test_a_training_set_needs_the_same_variables_or_an_admin,
)
from harness import wait_until
from payments import definitions, payment, totals


def test_a_running_replica_logs_the_erasure_of_a_command_elsewhere(project):
    server = project.define(definitions()).serve()
    server.send("payments", payment("private"))
    project.run("erase", "card", "private", "--data", "elsewhere")
    assert totals(server, "private") == (0, 0)
    wait_until(lambda: ("(command)", ERASURE, "card", 204) in actions(server), "its line")
    assert "private" not in server.log()
