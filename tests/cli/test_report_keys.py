"""Grouping and filtering: however the samples are divided, they add up."""

import itertools
import os

import pytest
from pytest import approx

from support import binutils
from support.machine import needs_root

KEYS = ["process", "command", "thread", "cpu", "mode", "source", "module", "function", "line",
        "bucket"]


@pytest.fixture(scope="module")
def mixed(module_kerntide, programs):
    """Three programs at once, with threads and kernel time."""
    script = '"$0" 200 & "$1" alpha 100 beta 50 & "$2" >/dev/null; wait'
    built = map(programs.build, ["shares.c", "threads.c", "system_calls.c"])
    return module_kerntide.record("sh", "-c", script, *built, output="mixed.tide")


@pytest.fixture(scope="module")
def cpus():
    allowed = os.sched_getaffinity(0)
    return min(allowed), max(allowed)


@pytest.fixture(scope="module")
def phases(module_kerntide, programs, cpus):
    return module_kerntide.record(programs.build("phases.c"), *cpus, output="phases.tide")


@pytest.mark.parametrize("size", [1, 2, 3, len(KEYS)])
def test_every_combination_of_keys_adds_up_to_the_same_total(mixed, size):
    summary = mixed.summary()
    for keys in itertools.combinations(KEYS, size):
        rows = mixed.rows(",".join(keys))
        counts = [row["samples"] for row in rows]
        assert sum(counts) == summary["samples"], keys
        assert counts == sorted(counts, reverse=True), keys
        assert sum(row["percent"] for row in rows) == approx(100, abs=0.01), keys
        assert sum(row["ms"] for row in rows) == approx(summary["sampled_ms"], abs=0.01), keys
        assert set(rows[0]) >= {*keys, "value", "unit"}


def test_a_timers_value_is_its_time_in_nanoseconds(mixed):
    (row,) = mixed.rows("source")
    assert (row["source"], row["unit"]) == ("cpu-clock", "ns")
    assert row["value"] / 1e6 == approx(row["ms"]) == approx(row["samples"] * 1000 / 997, rel=1e-3)


def test_each_sample_has_the_cpu_that_it_was_pinned_to(phases, cpus):
    rows = phases.rows("function,cpu")
    for function, cpu in zip(["first_phase", "second_phase"], cpus):
        assert [row["cpu"] for row in rows if row["function"] == function] == [cpu]


def test_the_cpu_filter_keeps_what_ran_there(phases, cpus):
    if cpus[0] == cpus[1]:
        pytest.skip("needs two CPUs")
    shares = phases.shares("function", "--cpu", cpus[1])
    assert shares["second_phase"] > 90 and "first_phase" not in shares


def test_from_and_to_count_from_the_start_of_the_trace(phases):
    # Each phase takes at least 200 ms, and the sleep between them at least 400 ms.
    early = phases.totals("function", "--to", "500ms")
    late = phases.totals("function", "--from", f"{phases.summary()['duration_ms'] - 500:.0f}ms")
    assert early["first_phase"] and "second_phase" not in early
    assert late["second_phase"] and "first_phase" not in late


def test_adjoining_times_share_no_sample_and_miss_none(mixed):
    parts = [["--to", "0.1s"], ["--from", "100ms", "--to", "0.2s"], ["--from", "200ms"]]
    assert sum(mixed.totals("mode", *part).total() for part in parts) == mixed.summary()["samples"]


def test_the_pid_filter_keeps_one_program_and_rescales_percentages(mixed):
    pids = {row["process"]: row["pid"] for row in mixed.rows("process")}
    assert mixed.shares("function", "--pid", pids["shares"])["sixty"] == approx(60, abs=10)
    both = mixed.rows("process", "--pid", f"{pids['shares']},{pids['threads']}")
    assert {row["pid"] for row in both} == {pids["shares"], pids["threads"]}


def test_the_tid_filter_applies_to_every_command(mixed):
    (tid,) = [line.split()[0] for line in mixed.recording.stdout.splitlines() if " 100" in line]
    threads = mixed.totals("thread", "--tid", tid)
    assert threads.most_common(1)[0][0] == "alpha" and "beta" not in threads
    assert mixed.stacks("--tid", tid).total() == threads.total()
    assert mixed.table("summary", "info", "--tid", tid)[0]["samples"] == threads.total()
    calls = mixed.table("calls", "report", "--tree", "--tid", tid)
    assert sum(row["self_samples"] for row in calls) == threads.total()


@needs_root
def test_the_mode_filter_parts_kernel_from_user(mixed):
    assert set(mixed.totals("module", "--mode", "kernel")) >= {"[kernel]"}
    assert "sixty" not in mixed.totals("function", "--mode", "kernel")
    assert "[kernel]" not in mixed.totals("module", "--mode", "user")


def test_a_filter_that_matches_nothing_says_so(mixed):
    answer = mixed.answer("report", "--by", "function", "--from", "1000s")
    assert answer["tables"]["samples"] == []
    assert "no sample passes the filters" in "".join(answer["warnings"])


def test_zoom_lists_the_functions_of_one_module(mixed):
    rows = mixed.table("samples", "report", "--zoom", "shares")
    assert [row["function"] for row in rows[:3]] == ["sixty", "thirty", "ten"]
    assert sum(row["samples"] for row in rows) == mixed.totals("module")["shares"]


@pytest.mark.parametrize("size", [4, 16, 64, 4096])
def test_buckets_are_aligned_and_lie_where_nm_puts_the_functions(shares_trace, programs, size):
    sixty = binutils.functions(programs.build("shares.c"))["sixty"]
    rows = shares_trace.table("samples", "report", "--zoom", "shares", "--bucket", size)
    buckets = {int(row["bucket"], 16): row["percent"] for row in rows}
    assert len(buckets) == len(rows) and all(start % size == 0 for start in buckets)
    assert sum(row["samples"] for row in rows) == shares_trace.totals("module")["shares"]
    over_sixty = sum(percent for start, percent in buckets.items()
                     if sixty.start - size < start < sixty.stop)
    assert over_sixty > 55 and (size > 16 or over_sixty < 65)


def test_an_unknown_module_gets_a_suggestion(shares_trace):
    assert "mean 'shares'" in shares_trace.run("report", "--zoom", "sharez", status=1).stderr
