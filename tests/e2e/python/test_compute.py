"""Features, backtests and drift from frames, against a store that was given the same frames."""

import json
import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hotspring
from harness import BINARY, REPOSITORY
from onnx_files import bank, weighted_sum

EXAMPLE = REPOSITORY / "examples/card_fraud"
END = datetime(2025, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)
SIMPLE = """\
version: 1
entities: {card: {card_id: string}}
sources:
  payments: {fields: {card_id: string, at: timestamp, cents: int64}, time: at}
views:
  habits: {source: payments, entity: card, features: {total: {op: sum, of: cents}}}
"""
WITH_ID = SIMPLE.replace("time: at", "time: at, id: id").replace(
    "{card_id: string, at", "{id: int64, card_id: string, at"
)
THREE = {"card_id": ["a", "a", "b"], "at": [END - DAY, END, END], "cents": [1, 2, 4]}


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    scratch, working = tmp_path / "scratch", tmp_path / "working"
    scratch.mkdir()
    working.mkdir()
    monkeypatch.setenv("HOTSPRING_BIN", str(BINARY))
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(working)
    yield
    assert list(scratch.iterdir()) == []
    assert {path.suffix for path in working.iterdir()} <= {".onnx", ".yaml"}


@pytest.fixture(scope="module")
def events():
    def frame(source):
        command = [sys.executable, EXAMPLE / "generate_payments.py", source, "--cards=25"]
        text = subprocess.check_output([*command, f"--end={END.isoformat()}"])
        return pl.read_csv(text, try_parse_dates=True).to_pandas()

    return {source: frame(source) for source in ("merchants", "payments", "chargebacks")}


def totals(definitions, frame, **options):
    made = hotspring.compute(definitions, {"payments": frame}, frame, "at", "habits:*", **options)
    assert type(made) is type(frame)
    return pa.table(made)["total"].to_pylist()


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_kind_of_frame(kind, capfd):
    assert totals(SIMPLE, kind(THREE)) == [1, 3, 4]
    assert totals(SIMPLE, kind(THREE), exclude_own_time=True) == [0, 1, 0]
    assert capfd.readouterr().err == ""


def test_versions_joins_lookups_and_attributes_are_as_in_a_store(events, tmp_path):
    file, rows = EXAMPLE / "hotspring.yaml", events["payments"]
    limits = pd.DataFrame({"card_id": ["c1", "c2"], "daily_limit": [1, 10**9]})
    limits.to_parquet(tmp_path / "limits.parquet")
    attributes = {"card": hotspring.Attributes(limits, at=END - 30 * DAY)}
    frames = {"definitions": file, "events": events, "attributes": attributes}
    made = hotspring.compute(rows=rows, time_column="time", features="fraud_model", **frames)
    tried = hotspring.backtest("authorise", END - 40 * DAY, END, label="fraud", **frames)

    with hotspring.local(file) as client:
        for source, frame in events.items():
            client.send(source, frame)
        load = [BINARY, "load-attributes", tmp_path / "limits.parquet", "--entity=card"]
        flags = [f"--at={(END - 30 * DAY).isoformat()}", f"--server={client.url}"]
        subprocess.run([*load, *flags], check=True)
        stored = hotspring.training_set(rows, "time", "fraud_model", server=client.url)
        assert tried == hotspring.backtest(
            "authorise", END - 40 * DAY, END, label="fraud", server=client.url
        )
    pd.testing.assert_frame_equal(made, stored)
    assert (rows["status"] == "reversed").any() and tried["rules"]["over_limit"]["hits"]
    assert made[["card_gaming_7d", "terminal_fraud_rate", "over_limit"]].any().all()


def test_drift_is_that_of_the_values_at_each_events_time():
    random = np.random.default_rng(1)
    baseline, current = random.normal(0, 1, 500), random.normal(1, 1, 300)
    frame = pd.DataFrame({"x": [*baseline, *current], "at": [END - DAY] * 500 + [END] * 300})
    frame["id"] = frame.index
    fields = {"id": "int64", "at": "timestamp", "x": "float64"}
    definitions = {
        "version": 1,
        "sources": {"facts": {"fields": fields, "time": "at", "id": "id"}},
        "views": {"own": {"request": "facts", "features": {"twice": {"expr": "2 * x"}}}},
        "decisions": {
            "judge": {
                "source": "facts",
                "rules": {"high": {"when": '"own:twice" > 1', "then": "no"}},
                "default": "yes",
            }
        },
    }
    ranges = END, END + DAY, END - DAY, END
    found = hotspring.drift("judge", *ranges, definitions=definitions, events={"facts": frame})
    edges = [-np.inf, *np.quantile(baseline, np.arange(1, 10) / 10), np.inf]
    now, then = (np.histogram(each, edges)[0] / len(each) for each in (current, baseline))
    now = np.maximum(now, 0.0001)
    assert found["values"]["own:twice"]["psi"] == pytest.approx(
        sum((now - then) * np.log(now / then))
    )


def test_a_model_is_found_from_the_working_folder():
    with open("m.onnx", "wb") as file:
        file.write(weighted_sum(3, 1))
    rows = pd.DataFrame({"id": ["p1"], "card_id": ["c1"], "amount": [2.0], "at": [END]})
    made = hotspring.compute(bank(), {"payments": rows}, rows, "at", "now:score")
    assert made["score"].tolist() == [3 * 2 + 2]


def test_a_mistake_has_its_line():
    wrong = SIMPLE.replace("of: cents", "of: cent")
    with pytest.raises(hotspring.DefinitionsError, match="^line 6: .*'cents'") as raised:
        totals(wrong, pa.table(THREE))
    assert (raised.value.file, raised.value.line) == (None, 6)
    with open("wrong.yaml", "w") as file:
        file.write(wrong)
    with pytest.raises(hotspring.DefinitionsError) as raised, hotspring.local("wrong.yaml"):
        pass
    assert (raised.value.file, raised.value.line) == ("wrong.yaml", 6)


def test_no_row_is_dropped_in_silence(capfd):
    rows = pa.table(THREE)
    with pytest.raises(hotspring.TrainingError, match="'payments': 2 rows .* row 2,.*'cents'"):
        totals(SIMPLE, pa.table(THREE | {"cents": [1, 2.5, 4.5]}))
    with pytest.raises(hotspring.TrainingError, match="did you mean 'payments'"):
        hotspring.compute(SIMPLE, {"payment": rows}, rows, "at", "habits:*")
    flags = pa.table({"card_id": ["a", None], "event_time": [END, END], "blocked": [True, True]})
    with pytest.raises(hotspring.TrainingError, match="attributes of 'card': 1 rejected.* row 2,"):
        totals(SIMPLE, rows, attributes={"card": flags})
    hotspring.compute(SIMPLE, {}, rows, "at", "habits:*")
    assert "source 'payments'" in capfd.readouterr().err


def after_maintenance(definitions, frame, rows):
    with hotspring.local(definitions) as client:
        client.send("payments", frame)
        subprocess.run([BINARY, "maintain", f"--server={client.url}"], check=True)
        return hotspring.training_set(rows, "at", "habits:*", server=client.url)


def test_threads_that_share_a_frame_keep_the_order_of_its_rows(capfd):
    count = 70_000
    ids, cents = np.arange(count), np.arange(count) % 7.0
    ids[[9_000, 12_500]] = 5_000, 100
    frame = pd.DataFrame({"id": ids, "card_id": "a", "at": END, "cents": cents})
    made = hotspring.compute(WITH_ID, {"payments": frame}, frame, "at", "habits:*", threads=2)
    assert (made["total"] == np.delete(cents, [9_000, 12_500]).sum()).all()
    assert "row 9001, counting from 1, differs from row 5001" in capfd.readouterr().err
    frame.loc[[5_000, 9_000, 13_000], "cents"] = 0.5
    with pytest.raises(hotspring.TrainingError, match="3 rows rejected; the first is row 5001,"):
        totals(WITH_ID, frame, threads=2)


@pytest.mark.parametrize("count", [3, 70_000])
def test_a_result_is_writable_and_keeps_no_file(count):
    frame = pd.DataFrame({"card_id": "a", "at": END, "cents": np.arange(count)})
    made, table = (
        hotspring.compute(SIMPLE, {"payments": frame}, rows, "at", "habits:*")
        for rows in (frame, pa.table(frame))
    )
    assert "out.arrow" not in Path("/proc/self/maps").read_text()
    made.loc[0, "total"] = -1
    assert made["total"].tolist() == [-1, *table["total"].to_pylist()[1:]]


def test_a_conflict_counts_under_no_key_and_is_named(capfd):
    frame = pa.table(
        {
            "id": [1, 1, 1, 1, 2],
            "card_id": ["a", "a", "b", "a", "b"],
            "at": [END] * 5,
            "cents": [1, None, 1, 2, 4],
        }
    )
    assert totals(WITH_ID, frame) == [1, 1, 4, 1, 4]
    [warning] = capfd.readouterr().err.splitlines()
    assert "2 rows left out" in warning
    assert "row 3, counting from 1, differs from row 1 in the field 'card_id'" in warning


@pytest.mark.parametrize(
    "settings",
    ["time: at", "time: at, arrived: came", "time: at, arrived: came, version: v", "arrived: came"],
)
def test_repeated_deliveries_are_as_in_a_store(settings):
    fields = "{id: int64, v: int64, card_id: string, at: timestamp, came: timestamp, cents: int64}"
    old = "{card_id: string, at: timestamp, cents: int64}, time: at"
    definitions = SIMPLE.replace(old, f"{fields}, id: id, {settings}")
    random, count = np.random.default_rng(1), 300
    frame = pa.table(
        {
            "id": random.integers(40, size=count),
            "v": random.integers(1, 4, size=count),
            "card_id": random.choice(["a", "b", "c", None], count).tolist(),
            "at": [END - int(days) * DAY for days in random.integers(3, size=count)],
            "came": [END + timedelta(seconds=int(each)) for each in random.permutation(count)],
            "cents": random.integers(1, 1000, size=count),
        }
    )
    times = [END - DAY, END, END + timedelta(seconds=100), END + DAY]
    rows = pa.Table.from_pylist([{"card_id": card, "at": at} for card in "abc" for at in times])
    made = hotspring.compute(definitions, {"payments": frame}, rows, "at", "habits:*")
    assert made == after_maintenance(definitions, frame, rows)
    assert all(made["total"].to_pylist()[3::4])


def test_the_program_starts_once(tmp_path):
    program = tmp_path / "counting"
    program.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/starts\nexec {BINARY} "$@"\n')
    program.chmod(0o755)
    assert totals(SIMPLE, pa.table(THREE), program=program) == [1, 3, 4]
    assert (tmp_path / "starts").read_text() == "training-set\n"


def test_an_index_categories_and_nullable_columns():
    frame = pd.DataFrame(THREE | {"cents": [2**53 + 1, None, 4]}, dtype=object)
    frame = frame.astype({"card_id": "category", "cents": "Int64"})
    for indexed in frame.set_axis([9, 9, 0]), frame.set_index(["card_id", "at"]):
        rows = indexed.assign(other=[object(), 1, "a"])
        made = hotspring.compute(SIMPLE, {"payments": indexed}, rows, "at", "habits:*")
        assert made.pop("total").tolist() == [2**53 + 1, 2**53 + 1, 4]
        pd.testing.assert_frame_equal(made, rows)
    for kind in pl.Categorical, pl.Enum(["b", "a"]):
        assert totals(SIMPLE, pl.DataFrame(THREE).cast({"card_id": kind})) == [1, 3, 4]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_empty_frames(kind):
    for empty in kind(THREE)[:0], kind({name: [] for name in THREE}):
        assert totals(SIMPLE, empty) == []
        made = hotspring.compute(SIMPLE, {"payments": empty}, kind(THREE), "at", "habits:*")
        assert pa.table(made)["total"].to_pylist() == [0, 0, 0]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_decimals_keep_their_digits(kind):
    definitions = SIMPLE.replace("cents: int64", 'cents: "decimal(18,2)"')
    large, cent = Decimal("1234567890123456.78"), Decimal("0.01")
    frame = kind(THREE | {"cents": [large, cent, cent]})
    assert totals(definitions, frame) == [large, large + cent, cent]


def test_a_time_without_a_zone_is_in_that_of_the_definitions():
    definitions = SIMPLE + "timezone: Asia/Tokyo\n"
    aware = pd.DataFrame(THREE)
    aware["at"] = aware["at"].dt.tz_convert("America/Lima")
    naive = aware.assign(at=aware["at"].dt.tz_convert("Asia/Tokyo").dt.tz_localize(None))
    for frame, rows in (aware, naive), (naive, aware):
        for excluded, wanted in (False, [1, 3, 4]), (True, [0, 1, 0]):
            made = hotspring.compute(
                definitions, {"payments": frame}, rows, "at", "habits:*", exclude_own_time=excluded
            )
            assert made["total"].tolist() == wanted


def test_neither_settings_nor_variables_reach_a_real_store(tmp_path, monkeypatch):
    real = tmp_path / "real"
    for name in "DATA", "WARM", "COLD", "CONFIG", "SERVER", "MANIFEST", "RESP_LISTEN", "NOW":
        monkeypatch.setenv(f"HOTSPRING_{name}", str(real))
    monkeypatch.setenv("HOTSPRING_EXCLUDE_OWN_TIME", "true")
    definitions = SIMPLE + (
        f"storage: {{warm: {real}, cold: '${{UNSET_BUCKET}}'}}\n"
        "kafka: {brokers: '${UNSET_BROKERS}'}\n"
        "tiers: {cold: {keep: 40d}}\n"
    )
    assert totals(definitions, pa.table(THREE)) == [1, 3, 4]
    with hotspring.local(definitions) as client:
        client.send("payments", pa.table(THREE))
        assert client.get("card", "a")["total"] == 3
    assert not real.exists()


def test_the_notebook():
    cells = json.loads((EXAMPLE / "from_frame_to_rule.ipynb").read_text())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    script = "\n".join([*code, "import json; print(json.dumps([tried, shift, decided]))"])
    env = os.environ | {"PYTHONPATH": f"{EXAMPLE}:{REPOSITORY / 'python/src'}"}
    tried, shift, decided = json.loads(
        subprocess.check_output([sys.executable, "-c", script], env=env)
    )
    spree, large = tried["rules"]["spree"], tried["rules"]["large"]
    assert large["precision"] < spree["precision"] < 0.9 and 0.2 < spree["recall"] < 0.9
    assert shift["values"]["this_payment:over_usual"]["psi"] < 0.1
    assert (decided["outcome"], decided["rule"]) == ("review", "spree")
