"""Counters on events across the whole system, and on CPUs that go away."""

import time
from pathlib import Path

import pytest

from lab.rig import EDU_LOAD, recording
from support.binutils import output_of


def test_every_nanosecond_of_every_cpu_is_a_threads_or_a_handlers(kerntide, edu_driver):
    options = ["-a", "--pmc", "cpu-clock@irq,softirq", "--profile", "driver"]
    with recording(kerntide, *options) as trace:
        output_of(EDU_LOAD, "--requests", 100, "--interrupts", "--work", 0)
        time.sleep(2)  # The counters start and stop a little within the recording.
    tables = trace.answer("pmc")["tables"]
    (edu,) = [row for row in tables["handlers"] if row["name"] == "edu_demo"]
    assert edu["module"] == "[edu_demo]"
    (timed,) = [row for row in trace.table("handlers", "interrupts") if row["irq"] == edu["irq"]]
    assert edu["count"] == timed["count"] == 100
    assert "swapper" in {row["thread"] for row in tables["threads"]}
    assert len(tables["cpus"]) == 2
    for cpu in tables["cpus"]:
        assert not cpu["inexact"]
        assert cpu["cpu-clock"] / 1e6 == pytest.approx(trace.summary()["duration_ms"], rel=0.2)
    assert (sum(row["cpu-clock"] for row in tables["cpus"])
            == sum(row["cpu-clock"] for row in tables["threads"] + tables["handlers"]))


def test_counting_goes_on_when_a_cpu_returns_and_the_gap_is_marked(kerntide):
    online = Path("/sys/devices/system/cpu/cpu1/online")
    with recording(kerntide, "-a", "--pmc", "page-faults") as trace:
        try:
            online.write_text("0")
        finally:
            online.write_text("1")
        output_of("sleep", 1)
        output_of("taskset", "-c", 1, "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1",
                  "status=none")
    answer = trace.answer("pmc")
    assert "the counters were stopped" in "\n".join(answer["warnings"])
    assert [row["inexact"] for row in answer["tables"]["cpus"]] == [False, True], answer["warnings"]
    (row,) = [row for row in answer["tables"]["processes"] if row["process"] == "dd"]
    assert 256 <= row["page-faults"] < 600 and not row["inexact"]
