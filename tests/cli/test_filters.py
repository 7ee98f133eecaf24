"""--process, --thread, --within and negative times, on every command that reads a trace."""

import re
import shutil
from collections import Counter

import pytest
from pytest import approx

from support.machine import CHECKOUT
from support.providers import events_of
from support.tool import Trace

SLOW_NS = 45_000_000
SLOW = "Order > 45ms"


@pytest.fixture(scope="module")
def orders(module_kerntide, programs):
    return module_kerntide.record(programs.instrumented("providers/orders.c"), options=[
        "--provider", "Acme.Orders", "--probe-events", "all", "--profile", "waits", "-F", "997",
        "--counter", r"\Process(orders)\Thread Count", "--counter", r"\Memory\Available Bytes",
        "--counter-interval", "20ms"])


@pytest.fixture
def fixture(kerntide):
    return lambda name: Trace(kerntide, CHECKOUT / "tests" / "fixtures" / name)


def slow_orders(trace):
    """(tid, start, stop). A busy machine can make more of them slow than the program does."""
    found = [(event["tid"], event["time_ns"] - event["duration_ns"], event["time_ns"])
             for event in events_of(trace)
             if event["event"] == "Order" and (event.get("duration_ns") or 0) > SLOW_NS]
    assert 4 <= len(found)
    return found


def as_flags(tid, start_ns, stop_ns):
    return ["--tid", tid, "--from", f"{start_ns}ns", "--to", f"{stop_ns + 1}ns"]


def event_counts(trace, *flags):
    counts = Counter()
    for row in trace.table("events", "events", "--summary", "--provider", "Acme.Orders", *flags):
        counts[row["event"]] += row["count"]
    return counts


def test_within_keeps_the_events_of_every_such_activity_and_no_others(orders):
    assert event_counts(orders, "--within", "Order") == {"Order": 40, "Item": 60}
    assert event_counts(orders, "--within", "acme.orders:ord*") == {"Order": 40, "Item": 60}
    slow = len(slow_orders(orders))
    assert event_counts(orders, "--within", SLOW) == {"Order": 2 * slow, "Item": 3 * slow}


def test_within_keeps_the_samples_of_each_slow_activitys_own_thread_and_time(orders):
    expected = Counter()
    for order in slow_orders(orders):
        expected += orders.totals("function", *as_flags(*order))
    assert orders.totals("function", "--within", SLOW) == expected
    on_stacks = {function for stack in orders.stacks("--within", SLOW) for function in stack}
    assert "audit" in on_stacks and "tidy_up" not in on_stacks


def test_within_cuts_a_threads_time_to_exactly_its_activities(orders):
    rows = orders.table("threads", "waits", "--within", SLOW)
    expected = Counter()
    for tid, start_ns, stop_ns in slow_orders(orders):
        expected[tid] += (stop_ns - start_ns) / 1e6
    assert {row["tid"]: row["lifetime_ms"] for row in rows} == approx(expected)
    assert sum(row["blocked_ms"] for row in rows) >= 4 * 19


def test_within_takes_a_probe_and_several_conditions(orders):
    assert event_counts(orders, "--within", "tidy_up") == {"Between": 20}
    assert event_counts(orders, "--within", "tidy_up", "--within", "Order") == {
        "Between": 20, "Order": 40, "Item": 60}


def test_an_activity_that_never_stops_lasts_to_the_end(orders):
    assert event_counts(orders, "--within", "Closing > 15ms") == {"Closing": 1, "Last": 1}
    assert "1 start without a stop" in orders.run("report", "--within", "Closing").stderr
    assert "without a stop" not in orders.run("report", "--within", "Order").stderr


def test_an_activity_whose_stop_was_lost_ends_at_the_loss(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/lost_stop.c"),
                            options=["--provider", "Acme.Orders"])
    assert event_counts(trace) == {"Order": 1, "Item": 1, "Between": 1}
    assert event_counts(trace, "--within", "Order") == {"Order": 1, "Item": 1}


def test_probes_are_counted_again_from_the_passes_within(orders):
    def probes(*flags):
        return {row["name"]: row for row in orders.table("probes", "probes", *flags)}

    assert probes()["price"]["count"] == 80
    counts = {name: row["count"] for name, row in probes("--within", "Order").items()}
    assert counts == {"price": 60}
    whole, recounted = probes()["tidy_up"], probes("--within", "tidy_up")["tidy_up"]
    assert recounted["count"] == 20
    assert recounted["total_cycles"] == approx(whole["total_cycles"], rel=1e-4)


def test_a_pass_begins_before_the_overhead_of_the_probes_in_it(orders):
    rows = orders.table("probes", "probes", "--within", "tidy_up", "--probe", "touch")
    assert [row["count"] for row in rows] == [40_000]


def test_within_says_when_only_some_passes_were_recorded(fixture):
    trace = fixture("events.tide")  # Of passes, it has only those over 1.5 ms.
    answer = trace.answer("probes", "--within", "timed")
    assert any("were recorded as events" in warning for warning in answer["warnings"])
    assert not any("were recorded as events" in warning
                   for warning in trace.answer("report", "--within", "timed > 2ms")["warnings"])
    assert "--probe-events all" in trace.run("report", "--within", "exits", status=1).stderr


def test_a_trace_without_counts_has_no_warning_about_them(fixture):
    answer = fixture("events.tide").answer("info", "--within", "timed > 2ms", "--mode", "user")
    assert not [warning for warning in answer["warnings"]
                if "two readings" in warning or "applied to counts" in warning]


def test_a_name_that_nothing_can_be_within_is_explained(orders):
    assert "did you mean 'Order'" in orders.run("report", "--within", "Ordr", status=1).stderr
    assert "without a duration" in orders.run("report", "--within", "Item", status=1).stderr
    assert "the longest took" in orders.run("report", "--within", "Order > 1h").stderr
    assert "events --summary" in orders.run("report", "--source", "No:Such", status=1).stderr


def test_a_thread_is_chosen_by_name_pattern_or_id(orders):
    tids = {row["thread"]: row["tid"] for row in orders.rows("thread")}
    of_one = orders.rows("function", "--tid", tids["clerk-a"])
    assert of_one == orders.rows("function", "--thread", "clerk-a")
    assert of_one == orders.rows("function", "--thread", tids["clerk-a"])
    for names in ("CLERK-?", "clerk-a,clerk-b"):
        assert set(orders.totals("thread", "--thread", names)) == {"clerk-a", "clerk-b"}
    assert event_counts(orders, "--thread", "clerk-b", "--within", "Order")["Item"] == 30
    assert "did you mean 'clerk-" in orders.run("report", "--thread", "clerk-c").stderr


def test_probes_takes_a_name_for_a_trace(orders):
    rows = orders.table("probes", "probes", "--process", "orders", "--thread", "clerk-a")
    assert {row["name"]: row["count"] for row in rows} == {"price": 40, "tidy_up": 10,
                                                           "touch": 20_000}


@pytest.mark.parametrize("question", [
    ["report", "--by", "function"], ["events"], ["waits"], ["info"]])
def test_a_process_by_name_is_that_process_by_id(fixture, question):
    trace = fixture("events.tide")
    (pid,) = {event["pid"] for event in trace.table("events", "events", "--event", "timed")}
    # From its exec on, as until then it had its parent's name.
    first_ns = min(event["time_ns"] for event in trace.table("events", "events", "--details")
                   if event["process"] == "shapes")
    by_name = trace.answer(*question, "--process", "shapes", "--from", f"{first_ns}ns")["tables"]
    assert by_name == trace.answer(*question, "--pid", pid, "--from", f"{first_ns}ns")["tables"]
    assert by_name != trace.answer(*question, "--from", f"{first_ns}ns")["tables"]


def test_a_name_that_the_kernel_cut_is_found_by_the_whole(kerntide, programs):
    program = kerntide.folder / "a-program-with-a-long-name"
    program.symlink_to(programs.instrumented("providers/orders.c"))
    trace = kerntide.record(program, options=["--provider", "Acme.Orders"])
    assert event_counts(trace, "--process", program.name)["Item"] == 60


def test_a_name_keeps_only_its_own_programs_side_of_an_exec(kerntide):
    trace = kerntide.record("/bin/sh", "-c", "/bin/sleep 0.5; exec /bin/true",
                            options=["--profile", "waits"])

    def lives(*flags):
        return [row for row in trace.table("threads", "waits", *flags) if row["tid"] == tid]

    [tid] = [row["tid"] for row in trace.table("threads", "waits") if row["thread"] == "true"]
    [whole], [shell], [last] = lives(), lives("--process", "sh"), lives("--process", "true")
    assert shell["thread"] == "sh" and shell["blocked_ms"] > 0
    for column in "running_ms", "blocked_ms", "lifetime_ms", "waits":
        assert shell[column] + last[column] == approx(whole[column], abs=1e-5)
    for name, question in (("waits", ["waits"]), ("samples", ["report", "--source", "blocked"])):
        rows = trace.table(name, *question, "--tid", tid, "--process", "*", "--by", "process")
        assert {row["process"]: row["ms"] for row in rows}["sh"] == approx(shell["blocked_ms"])


def test_counters_are_chosen_by_their_process_and_by_time_within(orders):
    def rows(*flags):
        answer = orders.kerntide.answer("counters", "--input", orders.path, *flags)
        return answer["tables"]["counters"]

    assert {row["path"] for row in rows("--process", "orders")} == {
        "\\Process(orders)\\Thread Count"}
    closing_s = next(event["time_ns"] for event in events_of(orders)
                     if event["event"] == "Closing") / 1e9
    kept = rows("--within", "Closing")
    assert all(row["time"] >= closing_s - 1e-6 for row in kept) and len(kept) < len(rows())


def test_interrupts_say_that_they_belong_to_no_process(fixture):
    assert "not applied" in fixture("system.tide").run("interrupts", "--process", "edu-load").stderr


def test_a_negative_time_counts_back_from_the_end(fixture):
    trace = fixture("program.tide")
    end_ns = round(trace.summary()["duration_ms"] * 1e6)
    rows = trace.rows("function", "--from", "-700ms", "--to", "-100ms")
    assert rows == trace.rows("function", "--from", f"{end_ns - 700_000_000}ns", "--to",
                              f"{end_ns - 100_000_000}ns")
    assert rows and rows != trace.rows("function")
    assert trace.rows("function", "--from", "-1h") == trace.rows("function")
    assert not trace.rows("function", "--from", "-0s")
    assert not fixture("events.tide").run("events", "--from", "-0s").stdout
    assert "not after" in trace.run("report", "--from", "-1ms", "--to", "-2ms", status=1).stderr


@pytest.fixture(scope="module")
def execed(module_kerntide, programs):
    """One pid is a shell, and then a program whose name is as long as the kernel allows."""
    program = module_kerntide.folder / "fifteen_letters"
    shutil.copy(programs.build("shares.c"), program)
    return module_kerntide.record(
        "bash", "-c", f"for ((i = 0; i < 40000; i++)); do :; done; {program} 60; exec {program} 60",
        output="execed.tide")


@pytest.mark.parametrize("flag", ["--process", "--thread"])
def test_a_name_with_an_id_keeps_that_id_only_while_it_has_the_name(execed, flag):
    def tasks(*flags):
        return {(row["process"], row["pid"]) for row in execed.rows("process", *flags)}

    pid = execed.rows("process", "--process", "bash")[0]["pid"]
    assert tasks(flag, f"fifteen_letters:{pid}") == {("fifteen_letters", pid)}
    assert tasks(flag, f"bash:{pid}") == {("bash", pid)}
    assert tasks(flag, f"bash:{pid},fifteen_letters:{pid}") == tasks("--pid", pid)
    assert not tasks(flag, f"ba*:{pid}") and not tasks(flag, f"BASH:{pid}")


@pytest.mark.parametrize("flag, cause", [
    ("--pid", r"no process 4000000; it has \d+ \(orders\)"),
    ("--tid", r"no thread 4000000; it has \d+ \("),
    ("--cpu", r"no CPU 4000000; it has (only CPU 0|CPUs 0-\d+)"),
])
@pytest.mark.parametrize("command", [
    ["report"], ["info"], ["events"], ["waits"], ["probes"], ["query", "SELECT * FROM samples"],
    ["extract", "-o", "part.tide"],
], ids=lambda command: command[0])
def test_a_mistyped_id_is_named_as_the_cause(orders, command, flag, cause):
    assert re.search(cause, orders.run(*command, flag, 4000000).stderr)


def test_a_file_for_others_does_not_list_what_a_mistyped_id_left_out(orders):
    orders.run("extract", "--pid", 4000000, "-o", "none.tide")
    warnings = orders.kerntide.trace("none.tide").warnings()
    assert "the trace has no process 4000000" in warnings and "orders" not in warnings
