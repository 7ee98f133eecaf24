"""`kerntide stat` on whole CPUs, against the kernel's own accounting."""

import re
from pathlib import Path

import pytest

from lab.rig import PROGRAMS
from support.mock_pmu import GHZ
from support.stat import Counts, stat


def switches():
    return int(re.search(r"^ctxt (\d+)", Path("/proc/stat").read_text(), re.M)[1])


def test_every_cpu_is_counted_while_a_command_runs(kerntide):
    before = switches()
    counts = stat(kerntide, None, "sh", "-c", "for i in $(seq 10); do sleep 0.05; done",
                  options=["-a"])
    assert 20 <= counts["context-switches"]["value"] <= switches() - before
    assert counts["cpu-clock"]["value"] == pytest.approx(2 * counts["elapsed-time"]["value"],
                                                         rel=0.2)
    assert "cpus" not in counts.ratios and "user-time" not in counts


def test_a_cpu_counts_what_runs_there_and_nothing_else(kerntide):
    def faults(cpu):
        command = ["taskset", "-c", 1, PROGRAMS / "kernel_work", "pages", 5000]
        return stat(kerntide, "{page-faults,cpu-clock}", *command, options=["-a", "-C", cpu],
                    under=["taskset", "-c", 1])["page-faults"]["value"]
    assert faults(0) < 1000 and 5000 <= faults(1) < 6000


def test_an_offline_cpu_is_left_out(kerntide):
    online = Path("/sys/devices/system/cpu/cpu1/online")
    online.write_text("0")
    try:
        counts = Counts(kerntide.run("stat", "-a", "--duration", "500ms", "--format", "json"))
    finally:
        online.write_text("1")
    assert counts["cpu-clock"]["status"] == "counted"
    assert counts["cpu-clock"]["value"] == pytest.approx(counts["elapsed-time"]["value"], rel=0.2)


def test_a_source_of_one_kind_of_core_is_not_scaled_to_the_others(kerntide, mock_pmu):
    pmu = mock_pmu("alder_lake")
    counts = stat(kerntide, "{cycles,DcacheMisses}", "sleep", 0.5, options=["-a"], env=pmu.env)
    expected = GHZ * counts["elapsed-time"]["value"]
    assert counts["DcacheMisses"]["value"] == pytest.approx(expected, rel=0.2)
    assert counts["cycles"]["value"] == pytest.approx(2 * expected, rel=0.2)
