"""A timed function serves wherever a compiled probe does."""

import json
import signal

import pytest
from pytest import approx

from support.machine import needs_uprobes
from support.processes import is_running, let_run, read_pid, wait_until
from support.timed import (build_timed, defined_probes, events_of, fields_of, functions,
                           has_breakpoints, rows_of)
from support.tool import finish
from support.triggers import CIRCULAR, causes_of, saved_traces, when

pytestmark = needs_uprobes

HANDLE = functions("handle")


@pytest.fixture(scope="module")
def timed(programs):
    return build_timed(programs)


@pytest.fixture
def server(kerntide, timed):
    return read_pid(kerntide.spawn(timed, "serve", 10 ** 6))


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2")])
def test_a_call_has_its_arguments_result_and_stack(kerntide, programs, compiler, level):
    trace = kerntide.record(build_timed(programs, level, compiler=compiler), "handle", 3,
                            options=[*HANDLE, "--probe-events", "all", "--string", "path"])
    for number, event in enumerate(calls := events_of(trace)):
        assert event["stack"][:3] == ["handle", "one_round", "main"]
        assert event["fields"].items() >= {
            "result": -number, "id": number, "path": "/odd" if number % 2 else "/even",
            "flags": 200, "is_last": number == 2, "colour": -1, "sixth": str(-2 ** 63),
            "seventh": -7}.items()
    assert len(calls) == 3


def test_calls_that_end_together_each_have_a_stack(kerntide, timed):
    trace = kerntide.record(timed, "tail", 5, options=[*functions("tail_caller", "indirect_spin"),
                                                       "--probe-events", "all"])
    assert [event["stack"][-1] for event in events_of(trace)] == ["_start"] * 10


def test_a_string_is_read_only_on_request(kerntide, timed):
    trace = kerntide.record(timed, "handle", 2, options=[*HANDLE, "--probe-events", "all"])
    assert [int(str(call["path"]), 0) > 4096 for call in fields_of(trace)] == [True, True]


def test_without_debug_information_arguments_have_numbers(kerntide, programs):
    trace = kerntide.record(build_timed(programs, "-g0"), "tiny", 3,
                            options=[*functions("tiny"), "--probe-events", "all"])
    assert [(int(str(call["arg0"]), 0), int(str(call["result"]), 0))
            for call in fields_of(trace)] == [(0, 1), (1, 2), (2, 3)]


def test_slow_calls_are_events_and_select_samples(kerntide, timed):
    trace = kerntide.record(timed, "handle", 50,
                            options=[*HANDLE, "--probe-events", "25ms", "-F", 2000])
    (call,) = fields_of(trace)
    assert call["id"] == 3 and call["duration_ns"] > 29.9e6
    assert rows_of(trace)["handle"]["count"] == 50
    within = trace.stacks("--within", "handle > 25ms")
    assert within and all("handle" in stack for stack in within)


def test_a_slow_call_saves_a_trace(kerntide, timed):
    kerntide.record(timed, "handle", 50, options=[*HANDLE, *CIRCULAR, *when("probe:handle > 25ms")])
    (saved,) = saved_traces(kerntide)
    assert causes_of(saved)[0].startswith("probe:handle")
    assert [call["id"] for call in fields_of(saved, "--provider", "probe")] == [3]
    assert rows_of(saved)["handle"]["max_us"] > 29_900


def test_sql_has_the_unfinished_calls(kerntide, timed):
    trace = kerntide.record(timed, "jump", 8, options=functions("maybe_jump"))
    sql = "SELECT count, unfinished, overhead_us > 0 FROM probes"
    assert trace.run("query", sql, "--format", "csv").stdout.splitlines()[1] == "6,2,1"


def test_the_histogram_has_every_call(kerntide, timed):
    trace = kerntide.record(timed, "handle", 50, options=HANDLE)
    assert sum(row["count"] for row in trace.table("histogram", "probes", "--histogram")) == 50


def test_two_builds_are_compared_whatever_their_names(kerntide, timed):
    (kerntide.folder / "rebuilt").write_bytes(timed.read_bytes())
    (kerntide.folder / "rebuilt").chmod(0o755)
    kerntide.record(timed, "spins", 100, options=functions("long_spin"), output="base.tide")
    kerntide.record("./rebuilt", "spins", 300, options=functions("long_spin"), output="new.tide")
    (row,) = kerntide.answer("compare", "base.tide", "--vs", "new.tide")["tables"]["comparison"]
    assert (row["name"], row["base_count"], row["new_count"]) == ("long_spin", 100, 300)


def test_only_the_process_that_was_named_gets_probes(kerntide, timed, server):
    bystander = read_pid(kerntide.spawn(timed, "serve", 10 ** 6))
    recorder = kerntide.start("record", "-p", server, *functions("short_spin"))
    wait_until(lambda: has_breakpoints(server), "the probes are there")
    let_run(server, 20)
    assert not has_breakpoints(bystander)
    recorder.send_signal(signal.SIGINT)
    finish(recorder)
    assert not has_breakpoints(server)
    (row,) = [row for row in kerntide.trace().table("probes", "probes", "--by", "process")
              if row["count"]]
    assert row["pid"] == server and row["min_us"] == approx(20, abs=1.5)


def test_a_recorder_that_is_killed_leaves_nothing_attached(kerntide, server):
    before = defined_probes()
    recorder = kerntide.start("record", "-p", server, *functions("short_spin", "one_round"))
    wait_until(lambda: has_breakpoints(server), "the probes are there")
    its_own = defined_probes() - before
    recorder.kill()
    recorder.wait()
    wait_until(lambda: not has_breakpoints(server) and not its_own & defined_probes(),
               "the probes are gone")
    let_run(server, 20)
    assert its_own and is_running(server)


def test_a_session_times_functions(sessions, server):
    sessions.start("one", "-p", server, *functions("short_spin"))
    let_run(server, 20)
    saved = rows_of(sessions.save("one"))["short_spin"]["count"]
    let_run(server, 20)
    assert 0 < saved < rows_of(sessions.stop("one"))["short_spin"]["count"]
    assert not has_breakpoints(server)


def test_a_running_program_is_watched(kerntide, server):
    lines = kerntide.run("probes", "-p", server, *functions("short_spin"), "--watch", "--count", 3,
                         "--interval", "100ms", "--format", "jsonl").stdout.splitlines()
    counts = [row["count"] for row in map(json.loads, lines) if row.get("name") == "short_spin"]
    assert len(counts) == 3 and 0 < counts[0] < counts[1] < counts[2]
    assert not has_breakpoints(server)
