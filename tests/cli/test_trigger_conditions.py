"""A condition turns on what it needs, and one that cannot fire says why."""

import re

import pytest

from support.machine import CHECKOUT, needs_root
from support.triggers import CIRCULAR, Incidents, when


def plan_of(kerntide, *options):
    rows = kerntide.answer("record", "--dry-run", *CIRCULAR, *options)["tables"]["plan"]
    return {(row["kind"], row["name"]): row for row in rows}


def test_a_plan_gives_people_exact_times_in_large_units_and_scripts_nanoseconds(kerntide):
    options = [*when("probe:parse > 5ms"), "--save-before", "10s", "--save-after", "1500ms"]
    text = kerntide.run("record", "--dry-run", *CIRCULAR, *options).stdout
    for row in ("before +10  s ", "after +1,500  ms ", "cpu-clock +1,003,009  ns "):
        assert re.search(row, text)
    before = plan_of(kerntide, *options)["saves", "before"]
    assert (before["interval"], before["unit"]) == (10**10, "ns")


@pytest.mark.parametrize("condition, needed", [
    ("Acme.Storage:ReadDone status != 0", ("provider", "Acme.Storage")),
    ("Acme.*:ReadDone", ("provider", "*")),
    ("probe:parse > 5ms", ("probes", "passes")),
    ("kernel:disk_io > 50ms", ("trace", "disk")),
    ("kernel:page_fault major = true", ("trace", "faults")),
])
def test_a_condition_adds_to_the_default_profile(kerntide, condition, needed):
    plan = plan_of(kerntide, *when(condition))
    assert {needed, ("trigger", condition), ("sample", "cpu-clock")} <= set(plan)


def test_every_documented_kernel_event_and_field_can_be_waited_for(kerntide):
    table = (CHECKOUT / "docs/kernel-events.md").read_text().split("| Group | Event | Fields |")[1]
    conditions = []
    for row in table.split("\n\n")[0].splitlines()[2:]:
        _, events, fields = (re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:4])
        comparisons = " and ".join(f"{field} ~ *" for field in fields)
        conditions += [f"kernel:{event} {comparisons}" for event in events
                       if event != "thread_state"]
    assert len(conditions) > 25
    assert {("trigger", text) for text in conditions} <= set(plan_of(kerntide, *when(*conditions)))


@pytest.mark.parametrize("condition, words", [
    ("", "PROVIDER:EVENT"),
    ("slow", "'slow' is neither a counter's path nor PROVIDER:EVENT"),
    ("Process(x)% Processor Time > 90", "single quotes"),
    ("probe:parse > 5", "give it a unit, as in 5ms"),
    ("probe:parse > 5 parsecs", "give it a unit"),
    ("probe:parse > 5ms for 3s", "'for' is only for counters"),
    ("probe:parse duration > 5", "did you mean 'duration_ns'"),
    ("A:B status", "'status' needs a sign and a value"),
    ("A:B status >", "a value must follow >"),
    ("A:B status => 1", "'=>' is no comparison"),
    ("A:B status > high", "'high' is not a number"),
    ("A:B path = two words", "put a value with spaces in quotes"),
    ("A:B path = 'open", "never closed"),
    ("A:B a = 1 or b = 2", "once for each"),
    ("A:B a = 1 and", "needs a sign"),
    ("A:B " + " and ".join(["a=1"] * 9), "more than 8"),
    ("kernel:disk_oi", "did you mean 'kernel:disk_io'"),
    ("kernel:page_fault > 1ms", "has no field 'duration_ns'; compare one of address, major"),
    ("kernel:file_open path > 3", "is no number"),
    ("kernel:file_open result = ENOENT", "is a number, and 'ENOENT' is none"),
    ("kerntide:trigger", "kerntide:mark"),
    (r"\Memory\Available MBytes", "compared with nothing"),
    (r"\Memory\Available MBytes <", "a number must follow <"),
    (r"\Memory\Available MBytes < nan", "'nan' is no number"),
    (r"\Memory\Available MBytes < 5 for ever", "'ever' is not a time"),
    (r"\Memory\Available MBytes < 5 and > 3", "one comparison"),
])
def test_a_bad_condition_gets_its_cause(kerntide, condition, words):
    result = kerntide.run("record", "--dry-run", *CIRCULAR, *when(condition), status=2)
    assert words in result.stderr


@pytest.mark.parametrize("options, words", [
    (when("A:B"), "--circular 64M"),
    ([*CIRCULAR, "--cool-down", "5s"], "--cool-down needs a condition"),
    ([*CIRCULAR, *when("A:B"), "--max-saves", "0"], "from 1 to"),
    ([*CIRCULAR, *when("mark")], "only a session can be marked"),
    ([*CIRCULAR, *when("A:B"), "-o", "/dev/null"], "which is no file"),
])
def test_options_that_do_not_fit_stop_the_command_from_running(kerntide, options, words):
    assert words in kerntide.run("record", *options, "--", "touch", "ran", status=2).stderr
    assert not list(kerntide.folder.iterdir())


@needs_root
@pytest.mark.parametrize("condition, words", [
    ("sched:sched_swich", "did you mean 'sched:sched_switch'"),
    ("sched:sched_switch next_pdi = 1", "did you mean 'next_pid'"),
])
def test_a_tracepoint_is_checked_against_the_kernel(kerntide, condition, words):
    result = kerntide.run("record", "--dry-run", *CIRCULAR, *when(condition), status=2)
    assert words in result.stderr


@pytest.mark.parametrize("condition", ["kernel:disk_io", "sched:sched_switch"])
def test_what_the_user_may_not_record_is_refused_and_not_waited_for(ordinary_kerntide, condition):
    row = plan_of(ordinary_kerntide, *when(condition))["trigger", condition]
    assert row["status"] == "unavailable"
    result = ordinary_kerntide.run("record", *CIRCULAR, *when(condition), "--", "true", status=1)
    assert row["reason"] in result.stderr


@pytest.mark.parametrize("condition, options, status, words", [
    ("Test.Disk:Read status > 1", [], 0, "no condition"),
    ("Test.Disk:Raed", [], 0, "the target has no Test.Disk:Raed; did you mean 'Test.Disk:Read'"),
    ("Test.Disk:Raed", ["--strict"], 2, "did you mean"),
    ("Test.Disk:Read stauts > 1", [], 2, "did you mean 'status'"),
    ("Test.Disk:Read", ["--provider", "Test.Disk:error"], 0, "that --provider lets through"),
])
def test_a_running_target_is_asked_what_it_has(kerntide, programs, condition, options, status,
                                               words):
    target = Incidents(kerntide, programs.instrumented("incidents.c"))
    result = kerntide.run("record", "-p", target.pid, "--duration", "10ms", *CIRCULAR, *options,
                          *when(condition), status=status)
    assert words in result.stderr


@pytest.mark.parametrize("condition, words", [
    ("Test.Disk:Raed", "did you mean 'Test.Disk:Read'"),
    ("Test.Disk:Read stauts > 1", "did you mean 'status'"),
])
def test_a_command_that_had_nearly_that_event_says_so(kerntide, programs, condition, words):
    trace = kerntide.record("sh", "-c", f"echo read 1 x | {programs.instrumented('incidents.c')}",
                            options=[*CIRCULAR, *when(condition)])
    assert "never fired" in trace.recording.stderr and words in trace.recording.stderr
