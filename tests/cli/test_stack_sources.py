"""Blocked time and events' stacks, in the place of samples."""

import gzip
import json
from collections import Counter

import pytest
from pytest import approx

from support.machine import CHECKOUT, needs_root
from support.tool import Trace

BLOCKED = ["--source", "blocked"]


@pytest.fixture
def fixture(kerntide):
    return lambda name: Trace(kerntide, CHECKOUT / "tests" / "fixtures" / name)


def blocked_ms(trace, key, *flags):
    totals = Counter()
    for row in trace.table("waits", "waits", *flags):
        totals[row[key] or "[unknown]"] += row["ms"]
    return totals


@pytest.mark.parametrize("flags", [[], ["--from", "1s", "--to", "1.5s"], ["--within", "timed"]])
def test_blocked_time_is_that_of_waits(fixture, flags):
    trace = fixture("events.tide")
    expected = blocked_ms(trace, "thread", *flags)
    assert trace.totals("thread", *BLOCKED, *flags, column="ms") == approx(expected, abs=1e-3)
    assert sum(trace.stacks(*BLOCKED, *flags).values()) / 1000 == approx(
        sum(expected.values()), abs=0.1)


def test_a_second_of_sleep_has_its_stack_in_every_export(fixture):
    trace = fixture("events.tide")
    (us,) = [us for stack, us in trace.stacks(*BLOCKED).items() if "do_nanosleep" in stack]
    assert us == approx(1_000_000, abs=1000)
    trace.run("export", *BLOCKED, "--format", "pprof", "-o", "blocked.pb.gz")
    assert b"blocked" in gzip.decompress((trace.kerntide.folder / "blocked.pb.gz").read_bytes())
    items = json.loads(trace.run("export", *BLOCKED, "--format", "trace-event").stdout)
    begin, end = [item["ts"] for item in items["traceEvents"] if item.get("name") == "do_nanosleep"]
    assert end - begin == approx(us, abs=1)
    (woken_ns,) = [event["time_ns"] for event in trace.table("events", "events", "-e", "wakeup")
                   if event["fields"]["waker"] == "timer" and event["time_ns"] > 1e9]
    assert end == approx(woken_ns / 1000, abs=1)


def test_blocked_time_of_an_imported_trace_is_that_of_waits(fixture):
    trace = fixture("imported_switches.tide")
    expected = blocked_ms(trace, "thread")
    assert expected and trace.totals("thread", *BLOCKED, column="ms") == approx(expected)


@needs_root
def test_a_wait_is_charged_to_the_function_that_asked_for_it(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/orders.c"),
                            options=["--provider", "Acme.Orders", "--profile", "waits"])
    rows = {row["function"]: row for row in trace.rows("function", *BLOCKED, "--within", "Order")}
    assert rows["wait_for_stock"]["samples"] == 4
    assert rows["wait_for_stock"]["ms"] == approx(blocked_ms(trace, "function")["wait_for_stock"])
    assert "main" not in rows
    share = trace.totals("function", *BLOCKED, column="percent")["wait_for_stock"]
    assert f"{share:.1f}% of the total" in trace.run("annotate", "wait_for_stock", *BLOCKED).stdout


@needs_root
def test_compare_finds_a_longer_sleep_and_does_not_call_it_cpu_time(kerntide):
    for name, seconds in (("old", 0.02), ("new", 0.4)):
        kerntide.record("sleep", seconds, output=f"{name}.tide", options=["--profile", "waits"])
    tables = kerntide.answer("compare", "old.tide", "--vs", "new.tide", *BLOCKED, "--by", "command")
    (row,) = [row for row in tables["tables"]["comparison"] if row["command"] == "sleep"]
    assert row["verdict"] == "slower" and row["new_ms"] >= 399
    assert [total["new_ms"] for total in tables["tables"]["totals"]] == [None, None]


@needs_root
def test_faults_are_charged_to_the_code_that_touched_the_pages(kerntide, programs):
    trace = kerntide.record(programs.build("fault_burst.c"), 2, options=["--stacks", "faults"])
    events = trace.table("events", "events", "--event", "page_fault")
    assert len(events) >= 512
    stacks = trace.stacks("--source", "kernel:page_fault", "--no-inline")
    assert sum(stacks.values()) == len(events)
    assert sum(count for stack, count in stacks.items() if "main" in stack) >= 512
    (hottest, *_) = trace.rows("module", "--source", "page_fault")
    assert (hottest["module"], hottest["unit"]) == ("fault_burst", "events")
    assert trace.totals("function", "--source", "page_fault", "--mode", "user")["burst"] == 512


def test_each_event_weighs_one_under_its_own_stack(fixture):
    trace = fixture("events.tide")
    expected = Counter(tuple(reversed(event["stack"]))
                       for event in trace.table("events", "events", "--event", "switch_out")
                       if event.get("stack"))
    stacks = trace.stacks("--source", "kernel:switch_out")
    assert expected and {stack: stacks[stack] for stack in expected} == expected
    assert sum(stacks.values()) == 145


def test_a_source_that_is_missing_is_explained(fixture):
    assert "--profile waits" in fixture("program.tide").run("report", *BLOCKED, status=1).stderr
    trace = fixture("events.tide")
    assert "'blocked'" in trace.run("report", "--source", "blockd", status=1).stderr
    assert "'kernel:wakeup'" in trace.run("report", "--source", "kernel:wakup", status=1).stderr
    assert "--stacks" in trace.run("report", "--source", "Acme.Shop:Order").stderr
