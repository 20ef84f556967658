"""Spark and Hive in processes of their own, each with a real metastore on an embedded Derby."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
SMALL_JVM = [
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",  # that level's default fills with the code of Spark's queries
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
]
HIVE_SETTINGS = {
    "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "datanucleus.schema.autoCreateAll": "true",
    "hive.metastore.schema.verification": "false",
    "hive.metastore.try.direct.sql": "false",
    # With no cluster, a query may filter and select, but not group.
    "hive.execution.engine": "mr",
    "hive.fetch.task.conversion.threshold": "-1",
    "hive.fetch.task.caching": "false",
    "hive.cbo.enable": "false",
    "hive.materializedview.rewriting": "false",
    "hive.server2.materializedviews.registry.impl": "DUMMY",
}


class QueryFailed(Exception):
    pass


class Engine:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = next((line for line in self.process.stdout if line.startswith("answer:")), None)
        assert line, f"the session ended:\n{self.log.read_text()[-4000:]}"
        reply = json.loads(line.removeprefix("answer:"))
        if "error" in reply:
            raise QueryFailed(f"{request}: {reply['error']}")
        return reply["rows"]

    def rows(self, sql):
        """Sorted tuples of text, in which a null is NULL."""
        return sorted(map(tuple, self.ask(sql=sql)))

    def column(self, sql):
        return [value for (value,) in self.rows(sql)]

    def run_script(self, script):
        """Cuts it as the simplest of shells would."""
        for statement in filter(str.strip, script.split(";")):
            self.ask(sql=statement.strip())


@contextmanager
def session(command, folder, variables):
    log = folder / "session.log"
    inherited = {name: value for name, value in os.environ.items() if "HADOOP" not in name}
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            command,
            cwd=folder,
            env=inherited | {"LC_ALL": "C.UTF-8", "TZ": "UTC"} | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            start_new_session=True,
        ) as process,
    ):
        try:
            yield Engine(process, log)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def spark_session(folder, **variables):
    prefix = Path(os.environ["HOTSPRING_SPARK_ENV"])
    (home,) = {path.resolve() for path in prefix.glob("lib/python3*/site-packages/pyspark")}
    variables |= {
        "JAVA_HOME": str(prefix / "lib/jvm"),
        "JAVA_TOOL_OPTIONS": " ".join([*SMALL_JVM, f"-Djava.io.tmpdir={folder}"]),
        "PYSPARK_PYTHON": str(prefix / "bin/python"),
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }
    return session([prefix / "bin/python", HERE / "spark_session.py"], folder, variables)


def hive_session(folder, **variables):
    cache = Path(os.environ["HOTSPRING_CACHE"])
    assert (cache / "hive/lib").is_dir(), "Hive is not installed: `./dev test connectors` does that"
    settings = HIVE_SETTINGS | {
        "java.io.tmpdir": folder,
        "hive.exec.scratchdir": folder / "scratch",
        "hive.metastore.warehouse.dir": folder / "warehouse",
    }
    # Some classes are in two jars, and a wildcard would take those in the disk's order.
    jars = sorted(
        (cache / "hive/lib").iterdir(), key=lambda jar: ("hive-exec" not in jar.name, jar)
    )
    packages = ["java.lang", "java.net", "java.nio", "java.util", "java.util.concurrent.atomic"]
    command = [
        *[cache / "java/bin/java", "-Xmx768m", *SMALL_JVM],
        *[f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages],
        *[f"-D{name}={value}" for name, value in settings.items()],
        *["-cp", ":".join(map(str, jars)), HERE / "HiveSession.java"],
    ]
    return session(command, folder, variables)
