"""A circular session keeps its size while processes come and go. SESSION_MINUTES is its length."""

import os
import time

from support.processes import anonymous_kib

MINUTES = float(os.environ.get("SESSION_MINUTES", "10"))


def least_kib(pid, seconds):
    """What it keeps, as opposed to what passes through its queue."""
    readings = []
    for _ in range(10):
        time.sleep(seconds / 10)
        readings.append(anonymous_kib(pid))
    return min(readings)


def test_memory_is_flat_and_no_sample_changes_hands(sessions, programs):
    pid = sessions.target(programs.build("crowd.c"), "processes", 12)
    recorder = sessions.start("long", "-p", pid, "--circular", "64K")
    sizes_kib = []
    for _ in range(10):
        sizes_kib.append(least_kib(recorder, MINUTES * 6))
    trace = sessions.stop("long")
    print("RssAnon in KiB:", *sizes_kib, "; the trace:", trace.summary()["duration_ms"], "ms")

    # Keeping just the name of every process would pass this limit.
    assert max(sizes_kib[5:]) - max(sizes_kib[:5]) < 2048, sizes_kib
    named = [row for row in trace.rows("process,thread", "--top", 0)
             if row["process"].startswith("p")]
    assert len(named) > 100
    for row in named:
        assert row["process"] == row["thread"] == f"p{row['pid']}" == f"p{row['tid']}"
