"""On an entity with only attributes, every reply must be the one that redis-server gives."""

import subprocess

import pytest

from harness import wait_until
from redis_wire import Wire
from tools.ports import free_ports

DEFINITIONS = {"version": 1, "entities": {"thing": {"name": "string"}}}
FIELDS = ["a", "b", "c", "é"]
VALUES = ["", "0", "7", "-3", "007", "2.5", "1.0", "1.50", "1e3", "x y", "\r\n", 2**63 - 1]
STEPS = [1, -7, 2**63 - 1, "x", "01", "1.5"]
REAL_STEPS = ["0.1", "-2.5", "3", "5e3", "x", "inf", "nan", " 1"]
FAR = 4_000_000_000  # Unix seconds; ahead of both clocks


@pytest.fixture
def redis_port(tmp_path):
    [port] = free_ports(1)
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    log = tmp_path / "redis.log"
    with log.open("wb") as out, subprocess.Popen(command, cwd=tmp_path, stdout=out) as process:
        try:
            wait_until(lambda: "Ready to accept" in log.read_text(), "redis-server")
            yield port
        finally:
            process.kill()


def expiry_command(rng, key):
    """Only absolute times are compared, because the two servers do not share a clock."""
    words = rng.sample(["NX", "XX", "GT", "LT", "ZZ"], rng.choice([0, 0, 1, 1, 1, 2]))
    return rng.choice(
        [
            ["EXPIREAT", key, FAR + rng.randrange(3), *words],
            ["PEXPIREAT", key, FAR * 1000 + rng.randrange(3000), *words],
            [rng.choice(["EXPIRE", "PEXPIRE", "EXPIREAT"]), key, rng.choice([0, -5, "x"]), *words],
            ["EXPIRE", key, 2**63 - 1],
            ["PERSIST", key],
            ["EXPIRETIME", key],
            ["PEXPIRETIME", key],
        ]
    )


def hash_command(rng, key):
    field, other = rng.choices(FIELDS, k=2)
    value, second = rng.choices(VALUES, k=2)
    return rng.choice(
        [
            ["HSET", key, field, value],
            [rng.choice(["hset", "HMSET"]), key, field, value, other, second],
            ["HSET", key, field, value, other],
            ["HSETNX", key, field, value],
            ["HDEL", key, field, other],
            ["HINCRBY", key, field, rng.choice(STEPS)],
            ["HINCRBYFLOAT", key, field, rng.choice(REAL_STEPS)],
            [rng.choice(["HGET", "HEXISTS", "HSTRLEN"]), key, field],
            ["HMGET", key, field, other],
            [rng.choice(["HGETALL", "HKEYS", "HVALS", "HLEN"]), key],
        ]
    )


def string_command(rng, key):
    options = [["NX"], ["XX"], ["GET"], ["KEEPTTL"], ["EXAT", FAR], ["EX", 0], ["PX", "x"], ["EX"]]
    chosen = [word for option in rng.sample(options, rng.randrange(3)) for word in option]
    value = rng.choice(VALUES)
    return rng.choice(
        [
            ["SET", key, value],
            ["SET", key, value, *chosen],
            ["SET", key, value, *chosen],
            ["SETNX", key, value],
            ["SETEX", key, -1, value],
            ["MSET", key, value, "feature:thing:s:a", 1],
            ["GET", key],
            ["MGET", key, "feature:thing:s:b"],
        ]
    )


def random_command(rng):
    is_hash = rng.random() < 0.6
    keys = [f"feature:thing:{'' if is_hash else 's:'}{name}" for name in "ab"]
    key = rng.choice(keys)
    roll = rng.random()
    if roll < 0.65:
        return (hash_command if is_hash else string_command)(rng, key)
    if roll < 0.9:
        return expiry_command(rng, key)
    return rng.choice(
        [["DEL", key], ["UNLINK", *keys], ["EXISTS", key, *keys], ["TYPE", key], ["PING"]]
    )


def comparable(command, reply):
    """Fields have no order."""
    if command[0] == "HGETALL" and isinstance(reply, list):
        return sorted(zip(reply[::2], reply[1::2], strict=True))
    return sorted(reply) if command[0] in ("HKEYS", "HVALS") else reply


@pytest.mark.parametrize(("version", "deleted"), [(2, 0), (3, 0), (2, 300)])
def test_random_pipelines_and_transactions(project, redis_port, rng, version, deleted):
    server = project.define(DEFINITIONS).serve()
    with Wire(server.resp_port) as ours, Wire(redis_port) as theirs:
        assert set(map(str, ours.call("HELLO", version))) >= {"proto", "mode", "role"}
        theirs.call("HELLO", version)
        # An entity that has had so many reads only the attributes that a command names.
        for key in "abs":
            named = [(f"feature:thing:{key}", f"gone{n}") for n in range(deleted)]
            ours.pipeline([["HSET", *each, 1] for each in named])
            ours.pipeline([["HDEL", *each] for each in named])
        for _ in range(300):
            commands = [random_command(rng) for _ in range(rng.choice([1, 3, 30]))]
            if rng.random() < 0.3:
                block = [["MULTI"], *commands, ["EXEC"]]
                got, wanted = ours.pipeline(block)[-1], theirs.pipeline(block)[-1]
            else:
                got, wanted = ours.pipeline(commands), theirs.pipeline(commands)
            for command, mine, real in zip(commands, got, wanted, strict=True):
                assert comparable(command, mine) == comparable(command, real), command


def test_connection_and_transaction_commands(project, redis_port):
    key = "feature:thing:a"
    script = f"""
        PING | PING hi | PING a b | ECHO hi | SELECT 0 | SELECT 99 | SELECT x | HELLO 4 | UNWATCH
        CLIENT GETNAME | CLIENT SETNAME me | CLIENT GETNAME | CLIENT SETINFO LIB-NAME x
        RESET | CLIENT GETNAME | EXEC | DISCARD | MULTI | EXEC | TTL {key} | PTTL {key}
        MULTI | HSET {key} a 1 | MULTI | DISCARD | HGET {key} a
        MULTI | HSET {key} a 1 | HGET {key} | HSET {key} b 1 | EXEC | HLEN {key}
        MULTI | HSET {key} a 1 | RESET | EXEC | HLEN {key}
        MULTI | HSET {key} a x | HINCRBY {key} a 1 | ECHO hi | HSET {key} b 2 | TTL {key} | EXEC
        MULTI | EXPIRE {key} 100 | HSET {key} c 1 | TTL {key} | EXEC
        MULTI | SETEX {key}:s 50 v | TTL {key}:s | SET {key}:s v PX 9000 | TTL {key}:s | EXEC | QUIT
    """
    commands = [part.split() for line in script.strip().splitlines() for part in line.split("|")]
    server = project.define(DEFINITIONS).serve()
    with Wire(server.resp_port) as ours, Wire(redis_port) as theirs:
        replies = zip(commands, ours.pipeline(commands), theirs.pipeline(commands), strict=True)
        for command, mine, real in replies:
            assert mine == real, command
        assert ours.stream.read() == b""
