from collections import Counter, defaultdict

import pytest


@pytest.fixture
def tally(record_property):
    """What a test counts here is added up over its cases, and shown after the run."""
    record_property("tally", counts := {})
    return lambda **more: counts.update(more)


def pytest_terminal_summary(terminalreporter):
    totals = defaultdict(Counter)
    for report in terminalreporter.stats.get("passed", []):
        if "slow" in report.keywords and (counts := dict(report.user_properties).get("tally")):
            totals[report.nodeid.partition("[")[0]].update(counts)
    for name, counts in sorted(totals.items()):
        terminalreporter.write_line(f"{name}: {dict(counts)}")
