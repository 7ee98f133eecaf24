"""`events --by` and `waits --by`, on known events and beside the listings of the fixtures."""

import csv
import io
import math
from collections import Counter, defaultdict

import openpyxl
import pytest

from support.machine import CHECKOUT
from support.sessions import Sessions, events_of
from support.tool import Trace, finish

FIGURES = ("count", "sum", "p50", "p90", "p99", "max")


@pytest.fixture(scope="module")
def trace(module_kerntide, programs):
    program = programs.instrumented("providers/grouped_events.c")
    return module_kerntide.record(program, options=["--provider", "Test.Store"])


@pytest.fixture
def fixture(kerntide):
    return lambda name: Trace(kerntide, CHECKOUT / "tests" / "fixtures" / f"{name}.tide")


def groups(trace, key, *arguments):
    return {row[key]: tuple(row[name] for name in FIGURES)
            for row in trace.table("groups", "events", "--by", key, *arguments)}


def figures_of(values):
    values = sorted(values)
    ranks = (values[math.ceil(len(values) * percent / 100) - 1] for percent in (50, 90, 99, 100))
    return (len(values), sum(values), *ranks)


def test_groups_have_percentiles_by_nearest_rank_and_the_largest_sum_first(trace):
    assert list(groups(trace, "path").items()) == [
        ("even", (400, 20_400_000, 50_000, 90_000, 100_000, 100_000)),
        ("odd", (400, 20_000_000, 49_000, 89_000, 99_000, 99_000))]
    assert groups(trace, "path", "--value", "bytes", "--where", "bytes<=4") == {
        "even": (16, 48, 2, 4, 4, 4), "odd": (16, 32, 1, 3, 3, 3)}
    assert "400  20.4 ms  50 us  90 us  100 us  100 us  even" in trace.run(
        "events", "--by", "path").stdout


def test_threads_are_grouped_by_name_and_a_pool_is_one_row(trace):
    assert set(groups(trace, "thread", "-e", "Read")) == {f"worker-{n}" for n in range(1, 9)}
    assert "--by pool" in trace.run("events", "--by", "thread").stdout
    assert groups(trace, "pool", "-e", "Read")["worker-*"][0] == 800
    assert [row[0] for row in groups(trace, "process", "-e", "Read").values()] == [800]
    assert len(groups(trace, "tid", "-e", "Read")) == 8
    assert set(groups(trace, "thread", "--thread", "worker-[12]")) == {"worker-1", "worker-2"}


def test_an_activity_counts_once_with_the_fields_of_both_ends(trace):
    inner, *outer = (event["duration_ns"] for event in events_of(trace, "-e", "Request")
                     if event["opcode"] == "stop")
    assert groups(trace, "route") == {"/outer": figures_of(outer), "/inner": figures_of([inner])}
    assert set(groups(trace, "route", "--where", "status=500")) == {"/inner"}
    assert set(groups(trace, "status", "--where", "route=/outer")) == {200}
    assert groups(trace, "route", "--slower-than", f"{inner}ns")["/outer"][-1] == max(outer)
    answer = trace.answer("events", "--by", "event", "-e", "Request")
    assert answer["tables"]["groups"][0]["count"] == 3
    assert "1 start had no stop" in answer["warnings"][0]
    ends = groups(trace, "opcode", "-e", "Request")
    assert (ends["start"], ends["stop"][0]) == ((4, None, None, None, None, None), 3)


def test_thousands_of_groups_keep_their_own_values_across_a_change_of_sign(trace):
    found = groups(trace, "key", "--value", "change")
    assert list(found.items()) == [
        (key, figures_of([3000 - key, -key, -3000 - key])) for key in range(3000)]


def test_types_may_disagree_and_fields_may_have_the_names_of_columns(trace):
    (row,) = trace.table("groups", "events", "--by", "count", "--value", "amount")
    assert row == {"fields.count": 7, "count": 3, "sum": 1.25, "p50": 0.25, "p90": 4, "p99": 4,
                   "max": 4, "measured": 3}
    assert set(groups(trace, "fields.pid")) == {-5}
    assert "fields.pid" in trace.run("events", "--by", "pid", "-e", "Clash").stderr
    assert groups(trace, "level", "--value", "huge") == {"high": (1, *[str(2**64 - 1)] * 5)}
    text = trace.run("events", "--by", "note", "--value", "huge", "--histogram").stdout
    assert text.count("[2J") == 2 and "\x1b" not in text


@pytest.mark.parametrize("arguments, buckets", [
    (["--by", "event", "--value", "bytes", "--thread", "worker-1"],
     [(1, 2, 1), (2, 4, 2), (4, 8, 4), (8, 16, 8), (16, 32, 16), (32, 64, 32), (64, 128, 37)]),
    (["-e", "Read", "--where", "bytes<=10"],
     [(1000, 2000, 8), (2000, 5000, 24), (5000, 10000, 40), (10000, 20000, 8)]),
    (["--value", "amount"],
     [(-5, -2, 1), (-2, -1, 0), (-1, -0.5, 0), (-0.5, -0.2, 0), (-0.2, -0.1, 0), (-0.1, 0, 0),
      (0, 0.1, 0), (0.1, 0.2, 0), (0.2, 0.5, 1), (0.5, 1, 0), (1, 2, 0), (2, 5, 1)]),
])
def test_a_histogram_has_each_bucket_from_the_first_value_to_the_last(trace, arguments, buckets):
    rows = trace.table("histogram", "events", "--histogram", *arguments)
    assert [(row["from"], row["to"], row["count"]) for row in rows] == buckets
    assert all(bool(row["bar"]) == bool(row["count"]) for row in rows)


def test_every_format_has_the_groups(trace):
    text = trace.run("events", "--by", "path", "--format", "csv", "--top", 1).stdout
    assert [row[:3] for row in csv.reader(io.StringIO(text))] == [
        ["path", "count", "sum"], ["even", "400", "20400000"]]
    trace.run("events", "--by", "path", "--histogram", "-o", "groups.xlsx")
    book = openpyxl.load_workbook(trace.kerntide.folder / "groups.xlsx")
    assert [cell.value for cell in book["groups"][2][:3]] == ["even", 400, 20_400_000]
    assert book["histogram"].max_row > 2


@pytest.mark.parametrize("arguments, status, words", [
    (["--by", "paht"], 2, "did you mean 'path'"),
    (["--by", "zzzzzzzz"], 2, "choose from"),
    (["--by", "path,"], 2, "a key is empty"),
    (["--by", "event", "--value", "byts"], 2, "did you mean 'bytes'"),
    (["--by", "event", "--value", "path"], 2, "not a number"),
    (["--by", "event", "--summary"], 2, "leave it out"),
    (["--by", "path", "-e", "Reed"], 0, "did you mean 'Read'"),
    (["--by", "path", "-e", "Many"], 0, "no selected event has path"),
    (["--by", "function"], 0, "--stacks"),
    (["--by", "key", "--histogram"], 0, "--value"),
    (["--where", "duration>10ms"], 2, "write duration_ns>10ms"),
])
def test_a_mistake_is_explained(trace, arguments, status, words):
    assert words in trace.run("events", *arguments, status=status).stderr


def test_the_kernels_events_have_one_duration_for_filters_and_groups(fixture):
    trace = fixture("kernel")
    events = events_of(trace)
    durations = [event["fields"].get("duration_ns", event["fields"].get("latency_ns"))
                 for event in events]
    slow = [event for event, ns in zip(events, durations) if (ns or 0) > 5e6]
    assert {"file_read", "disk_io"} <= {event["event"] for event in slow}
    assert events_of(trace, "--slower-than", "5ms") == slow
    assert events_of(trace, "--where", "duration_ns>5ms") == slow

    by_event = defaultdict(list)
    for event, ns in zip(events, durations):
        by_event[event["event"]].append(ns)
    assert groups(trace, "event") == {
        name: (len(values), *[None] * 5) if None in values else figures_of(values)
        for name, values in by_event.items()}
    assert set(groups(trace, "function", "-e", "disk_io")) == {"read_disk"}


@pytest.mark.parametrize("filters", [[], ["--from", "100ms", "--to", "1s"]])
@pytest.mark.parametrize("keys", ["thread", "reason,function", "tid,waker,stack"])
def test_grouped_waits_add_up_as_the_usual_table_does(fixture, keys, filters):
    trace = fixture("events")
    counts, totals, longest = Counter(), Counter(), Counter()
    for row in trace.table("waits", "waits", *filters):
        key = tuple(row[name] for name in keys.split(","))
        counts[key] += row["count"]
        totals[key] += row["ms"]
        longest[key] = max(longest[key], row["max_ms"])
    tables = trace.answer("waits", "--by", keys, "--histogram", *filters)["tables"]
    found = {tuple(row[name] for name in keys.split(",")): row for row in tables["waits"]}
    assert {key: row["count"] for key, row in found.items()} == counts
    assert sum(row["count"] for row in tables["histogram"]) == sum(counts.values())
    for key, row in found.items():
        assert row["ms"] == pytest.approx(totals[key], abs=0.01)
        assert row["p50_ms"] <= row["p99_ms"] <= row["max_ms"] == longest[key]


def test_a_session_is_grouped_as_it_is_followed(kerntide, programs):
    with Sessions(kerntide) as sessions:
        target = sessions.target(programs.instrumented("ticker.c"), 1, 0)
        sessions.start("one", "-p", target, "--provider", "Test.Ticker")
        rows = []
        # The follower may connect late, and --to counts from the start of the session.
        for seconds in (1, 4, 16, 64):
            follower = sessions.launch("events", "--follow", "one", "--by", "provider", "--value",
                                       "number", "--to", f"{seconds}s", "--format", "csv")
            if rows := list(csv.DictReader(io.StringIO(finish(follower).stdout))):
                break
    (row,) = rows
    count, last = int(row["count"]), int(row["max"])
    assert int(row["sum"]) == sum(range(last - count + 1, last + 1))
