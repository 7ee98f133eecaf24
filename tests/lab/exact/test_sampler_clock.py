"""The sampler's clock on Debian's kernels, where the host's load has no say."""

import shutil

import pytest
from pytest import approx

from lab.rig import LAB_WORK, PROGRAMS, loaded, settings
from support.known_times import (NOT_SAMPLED, assert_alternating_times, assert_quarter_is_found,
                                 samples_under)
from support.machine import full, needs_full, needs_spare_samples

# Emulation is slow, so these take their samples ten times as fast.
FAST = ["-F", 10_000]


@pytest.fixture
def user(ordinary_kerntide):
    with settings(perf_event_paranoid=2):
        yield ordinary_kerntide


def copy_for(kerntide, name):
    return shutil.copy(PROGRAMS / name, kerntide.folder)


@pytest.mark.parametrize("child", [full("thread"), "fork"])
def test_a_users_inherited_timers_outlive_short_children(user, child):
    trace = user.record("sh", "-c", '"$@"; true', "sh", copy_for(user, "alternating"), 600, child)
    assert_alternating_times(trace, trace.recording.stdout)


@needs_full
def test_periodic_work_gets_its_share_from_the_cpus_timers(kerntide):
    assert_quarter_is_found(kerntide.record(PROGRAMS / "clockwork", 100_000, 300, options=FAST))


def test_and_from_a_users_timers(user):
    program = copy_for(user, "clockwork")
    assert_quarter_is_found(user.record(program, 100_000, 300, options=FAST))


@needs_full
def test_short_threads_are_sampled_for_root_and_shown_as_missing_for_a_user(kerntide, user):
    trace = kerntide.record(PROGRAMS / "short_threads", 600)
    assert samples_under(trace, "short_job") >= 0.9 * 240
    assert NOT_SAMPLED not in trace.totals("function")
    trace = user.record(copy_for(user, "short_threads"), 600)
    assert trace.totals("function", column="percent")[NOT_SAMPLED] >= 90


@needs_spare_samples
def test_no_page_fault_of_a_users_burst_is_lost_or_counted_twice(user):
    trace = user.record(copy_for(user, "fault_burst"), 20, options=["-e", "page-faults"])
    assert trace.totals("function")["burst"] == 20 * 256
    assert trace.summary()["lost"] == 0


@pytest.mark.parametrize("held_us", [100, 10_000])
def test_time_with_interrupts_off_is_under_the_function_that_held_the_lock(kerntide, held_us):
    with loaded("lab_work"):
        trace = kerntide.record("sh", "-c", f"echo {held_us} >{LAB_WORK}/masked_us")
    masked = "[interrupts off] in lab_hold_lock"
    (row,) = [row for row in trace.rows("module,function") if row["function"] == masked]
    assert row["module"] == "[lab_work]"
    summary = trace.summary()
    assert summary["sampled_ms"] == approx(summary["cpu_ms"], rel=0.1)
    # Four standard deviations.
    assert 100 * row["samples"] / samples_under(trace, "run_masked") == approx(25, abs=7)
    assert all(stack[-2] == "lab_hold_lock" for stack in trace.stacks() if masked in stack)
