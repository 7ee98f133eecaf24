"""The scenes of tests/programs/paths, and what `why` and `locks` say of them."""

from collections import Counter

import pytest

WHY = ["--profile", "why"]
POINTS = 5


def measurements(trace):
    """The milliseconds that a scene has printed, summed by name."""
    sums = Counter()
    for line in trace.recording.stdout.splitlines():
        name, ms = line.split()
        sums[name] += float(ms)
    return sums


class Path:
    def __init__(self, trace, *options):
        answer = trace.answer("why", *options)
        self.tables = answer["tables"]
        self.rows = self.tables["path"]
        self.sentences = [row["sentence"] for row in self.tables["sentences"]]
        self.warnings = "\n".join(answer["warnings"])
        self.total_ms = sum(row["ms"] for row in self.rows)
        assert sum(row["percent"] for row in self.rows) == pytest.approx(100, abs=0.1)

    def ms(self, **wanted):
        """Of the rows whose text in each of those columns starts so."""
        return sum(row["ms"] for row in self.rows if all(
            (row[column] or "").startswith(text) for column, text in wanted.items()))

    def percent(self, **wanted):
        return 100 * self.ms(**wanted) / self.total_ms

    def assert_share(self, percent, **wanted):
        assert self.percent(**wanted) == pytest.approx(percent, abs=POINTS), self.rows
