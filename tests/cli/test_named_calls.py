"""--syscall, against a program whose calls are known."""

import errno
import json
import os
import platform
import subprocess
from pathlib import Path

import pytest

from support.kernel_events import events_of, lost_events, plan_of, stack_functions
from support.machine import needs_root
from support.named_calls import CALLS, check_known_calls
from support.processes import wait_until
from support.programs import SOURCES, compile_program

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


@pytest.fixture
def known(programs):
    return programs.build("known_calls.c")


@pytest.mark.parametrize("names, advice", [
    ("read,futx", "'futex'"), ("zzzzzzzz", "read,futex"), ("read,,write", "read,futex"),
    ("syscall_99999", "syscall_NUMBER")])
def test_a_wrong_name_is_refused_before_anything_runs(kerntide, names, advice):
    result = kerntide.run("record", "--syscall", names, "--", "touch", "ran", status=2)
    assert advice in result.stderr
    assert not list(kerntide.folder.iterdir())


def test_the_plan_has_each_call_once_and_only_what_was_asked_for(kerntide):
    rows = kerntide.answer("record", "--dry-run", "--syscall", "read,READ", "--syscall",
                           "futex,read")["tables"]["plan"]
    assert [(row["kind"], row["name"]) for row in rows] == [("syscall", "read"),
                                                            ("syscall", "futex")]
    assert set(plan_of(kerntide, "--stacks", "syscall", "--syscall", "read")) == {
        ("syscall", "read"), ("stacks", "read")}
    assert plan_of(kerntide, "--syscall", "mmap2")["syscall", "mmap2"]["status"] != "ok"


@needs_root
def test_each_call_is_one_event_with_its_arguments_result_and_stack(kerntide, known):
    trace = kerntide.record(known, "each", options=["--syscall", CALLS, "--stacks", "syscall"])
    check_known_calls(trace)
    assert "make_calls" in stack_functions(events_of(trace, "lseek")[0])
    assert "main" in stack_functions(events_of(trace, "exit_group")[0])
    slow = events_of(trace, options=["--where", "duration_ns>=30ms"])
    assert "nanosleep" in {event["event"] for event in slow}
    assert "swordfish" not in trace.run("events").stdout


@needs_root
def test_the_group_beside_it_has_the_same_calls(kerntide, known):
    trace = kerntide.record(known, "each", options=["--syscall", "read,close", "--trace",
                                                    "syscall"])
    returns = [(event["name"], event["result"]) for event in events_of(trace, "syscall_exit")]
    assert {"openat", "lseek"} < {name for name, _ in returns}
    assert [(event["event"], event["result"]) for event in events_of(trace, "read", "close")] == [
        call for call in returns if call[0] in ("read", "close")]


@needs_root
def test_an_exec_by_a_second_thread_returns_in_the_first(kerntide, known):
    [call] = events_of(kerntide.record(known, "exec", options=["--syscall", "execveat"]))
    assert (call["fd"], call["result"], call["tid"]) == (-100, 0, call["pid"])


@needs_root
def test_other_calls_do_not_reach_the_recorder(kerntide, known):
    # The ring holds a few thousand records, and the recorder cannot read it while it is stopped.
    script = f"kill -STOP $PPID; {known} others 100000; kill -CONT $PPID"
    trace = kerntide.record("sh", "-c", script, options=["--syscall", "lseek", "--buffer", "256K"])
    assert lost_events(trace) == 0


@needs_root
@on_x86
def test_a_call_is_not_taken_for_the_32_bit_one_of_its_number(kerntide, known):
    trace = kerntide.record(known, "others", 20000, options=["--syscall", "read"])
    assert [event["count"] for event in events_of(trace) if event["fd"] == -1] == [7]


@needs_root
@on_x86
def test_a_32_bit_process_has_its_own_numbers(kerntide, tmp_path):
    program = compile_program(SOURCES / "count_32_bit.c", tmp_path / "count", "-m32", "-Os",
                              "-nostdlib", "-static", "-fno-pie")
    # Its one call is exit, whose number is that of write in a 64-bit process.
    trace = kerntide.record("sh", "-c", f"{program}; echo", options=["--syscall", "exit,write"])
    leaving, writing = events_of(trace)
    assert (leaving["event"], int(leaving["arg0"], 16)) == ("exit", 0)
    assert (writing["event"], writing["fd"], writing["result"]) == ("write", 1, 1)


def wait_until_reading(pid):
    wait_until(lambda: Path(f"/proc/{pid}/syscall").read_text().split()[1:2] == ["0x0"],
               "it waits for its input")


@needs_root
def test_calls_at_the_ends_of_a_session_have_only_what_was_seen(kerntide, sessions):
    with subprocess.Popen(["dd", "bs=5", "status=none"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as copier:
        wait_until_reading(copier.pid)
        sessions.start("ends", "-p", copier.pid, "--syscall", "read", "-o", "trace.tide")
        os.write(copier.stdin.fileno(), b"hello")
        assert copier.stdout.read(5) == b"hello"
        wait_until_reading(copier.pid)
        sessions.run("stop", "ends")
    first, last = events_of(kerntide.trace())
    assert first["fields"] == {"result": 5}
    assert (last["fd"], last["count"]) == (0, 5) and "result" not in last["fields"]
    assert 0 < last["fields"]["duration_ns"] <= last["time_ns"] - first["time_ns"]


@needs_root
def test_an_export_of_one_process_does_not_give_away_its_child(kerntide, known):
    trace = kerntide.record(known, "each", options=["--syscall", "wait4"])
    [call] = events_of(trace)
    assert call["result"] == call["upid"] > 0
    exported = trace.run("export", "--format", "trace-event", "--pid", call["pid"], "-o", "-")
    [shown] = [event["args"] for event in json.loads(exported.stdout)["traceEvents"]
               if event["name"] == "wait4"]
    assert shown["result"] == shown["upid"] == 0


@needs_root
def test_a_condition_turns_its_call_on(kerntide, known):
    kerntide.record(known, "each", options=[
        "--circular", "4M", "--save-when", f"syscall:read result = {-errno.EBADF}"])
    assert "syscall:read with result=-9" in kerntide.run("report", "trace-001.tide").stdout
