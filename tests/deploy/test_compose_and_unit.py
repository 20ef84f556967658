"""What can be run of the Compose file and the unit, without an engine or systemd."""

import json
import os
import shutil
import subprocess

import pytest

from certificates import Authority
from deploy_files import DEPLOY, parse_yaml
from harness import BINARY

KEY = "0123456789abcdef"
COMPOSE_DEFINITIONS = DEPLOY / "compose/hotspring.yaml"


@pytest.mark.parametrize("with_tls", [False, True])
def test_the_compose_health_check_tells_a_server_from_none(project, tmp_path, with_tls):
    [compose] = parse_yaml((DEPLOY / "compose/compose.yaml").read_text())
    _, *check = compose["services"]["hotspring"]["healthcheck"]["test"]
    text, context = COMPOSE_DEFINITIONS.read_text(), None
    if with_tls:
        authority = Authority(tmp_path / "authority")
        tls = authority.issue("server").settings() | {"client_ca": str(authority.certificate)}
        text += f"tls: {json.dumps(tls)}\n"
        context = authority.context(authority.issue("client"))
    server = project.define(text).serve(env={"OPERATOR_KEY": KEY}, tls=context)

    def is_healthy():
        command = [word.replace("$$", "$") for word in check]
        return subprocess.run(command, env=os.environ | {"PORT": str(server.port)}).returncode == 0

    assert is_healthy()
    server.stop()
    assert not is_healthy()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_has_no_objection_to_the_unit(tmp_path):
    unit = tmp_path / "hotspring.service"
    text = (DEPLOY / "systemd/hotspring.service").read_text()
    unit.write_text(text.replace("/usr/local/bin/hotspring", str(BINARY)))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    # An unknown setting is only a warning.
    assert "hotspring" not in done.stdout + done.stderr
    assert done.returncode == 0, done.stderr
