"""CPU times and durations, to the few percent that a real machine's noise would hide."""

import shutil

import pytest
from pytest import approx

from lab.rig import LAB_WORK, PROGRAMS, loaded, running, settings
from support.kernel_events import Waits
from support.known_times import FINE, between
from support.processes import read_pid
from support.stat import Counts


@pytest.fixture
def busy(kerntide):
    """The ID of a process that keeps the CPU from idling, when the clock would leap ahead."""
    with running(kerntide, PROGRAMS / "busy") as process:
        yield read_pid(process)


@pytest.mark.parametrize("user", ["kerntide", "ordinary_kerntide"])
def test_samples_and_cpu_time_are_those_of_the_program(request, user):
    kerntide = request.getfixturevalue(user)
    with settings(perf_event_paranoid=2):
        trace = kerntide.record(shutil.copy(PROGRAMS / "shares", kerntide.folder), 200,
                                options=FINE)
    summary = trace.summary()
    assert summary["cpu_ms"] == between(200, 208)
    assert summary["sampled_ms"] == approx(summary["cpu_ms"], rel=0.05)


def test_a_kernel_thread_has_its_time(kerntide):
    with loaded("lab_work"):
        trace = kerntide.record("sh", "-c", f"echo 200 >{LAB_WORK}/thread_ms",
                                options=["-a", "--trace", "cswitch", *FINE])
    (row,) = [row for row in trace.table("processes", "report", "--system")
              if row["process"] == "lab_thread"]
    # The scheduler's account, by which it stops, leaves out the time that it takes to yield.
    running_ms = Waits(trace).threads["lab_thread"]["running_ms"]
    assert running_ms >= 200 and row["kernel_ms"] == approx(running_ms, rel=0.05)


def test_a_recording_and_its_counters_last_for_the_duration(kerntide, busy):
    kerntide.run("record", "-a", "--pmc", "cpu-clock", "--duration", "300ms")
    duration_ms = kerntide.trace().summary()["duration_ms"]
    (cpu,) = kerntide.trace().table("cpus", "pmc")
    assert duration_ms == approx(300, rel=0.05)
    assert cpu["cpu-clock"] / 1e6 == approx(duration_ms, rel=0.05)


def test_stat_counts_the_cpu_for_the_duration(kerntide, busy):
    counts = Counts(kerntide.run("stat", "-a", "--duration", "200ms", "--format", "json"))
    assert counts["elapsed-time"]["value"] == approx(200e6, rel=0.05)
    assert counts["cpu-clock"]["value"] == approx(counts["elapsed-time"]["value"], rel=0.02)
