"""With BPF, a stack is whole however it lies in memory, and is the one that perf's copy gives."""

import json
import subprocess
from pathlib import Path

import pytest

from support.checks import has_calls, stacks_through
from support.machine import find_tool, needs_copier
from support.processes import read_pid, wait_until
from support.stack_shapes import (AMPLE, CALL_EVENTS, FLAGS, SHAPES, assert_callers_take_turns,
                                  assert_every_stack_is_whole, event_stacks)
from support.tool import TRUNCATED

pytestmark = needs_copier


@pytest.fixture(scope="module")
def shapes(programs):
    return programs.build("stack_shapes.c", *FLAGS)


@pytest.mark.parametrize("thread", ["main", "thread"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_stack_is_whole_from_the_first(kerntide, shapes, shape, thread):
    assert_every_stack_is_whole(kerntide.record(shapes, shape, thread, options=AMPLE), shape)


def test_so_is_a_childs_in_a_namespace_of_pids(kerntide, shapes, unshare):
    trace = kerntide.record("sh", "-c", '"$0" hole thread; true', shapes,
                            under=[*unshare, "--pid", "--fork", "--mount-proc"])
    assert_every_stack_is_whole(trace, "hole")


def test_a_stack_past_the_limit_is_marked_and_explained(kerntide, shapes):
    trace = kerntide.record(shapes, "too_deep", "main", options=AMPLE)
    for stack in stacks_through(trace, "bottom"):
        assert stack[0] == TRUNCATED and has_calls(stack, *["descend"] * 1100, "bottom")
    assert "deeper than the limit of 1.25 MiB" in trace.warnings()


def test_a_deep_coroutine_is_whole_once_its_depth_is_known(kerntide, shapes):
    stacks = stacks_through(kerntide.record(shapes, "coroutine", "main", options=AMPLE), "bottom")
    whole = {stack for stack in stacks if stack[0] != TRUNCATED}
    assert whole and all(has_calls(stack, "coroutine", *["descend"] * 200) for stack in whole)


@pytest.mark.parametrize("more", [[], ["--trace", "syscall,file", "--stacks", "file"]],
                         ids=["alone", "with other tracers"])
@pytest.mark.parametrize("event", CALL_EVENTS)
def test_events_with_the_same_registers_keep_their_own_callers(kerntide, shapes, event, more):
    trace = kerntide.record(shapes, "calls", "main", options=[*CALL_EVENTS[event], *more])
    assert_callers_take_turns(trace, event)


def test_both_ways_of_copying_give_the_same_samples(kerntide, without_bpf, programs):
    def faults(tool):
        trace = tool.record(programs.build("fault_burst.c"), 2,
                            options=["-e", "page-faults", "--buffer", "64M"])
        return stacks_through(trace, "burst")

    assert faults(kerntide) == faults(without_bpf)


@pytest.mark.parametrize("group, event", [("cswitch", "switch_out"), ("wakeup", "wakeup"),
                                          ("file", "file_read")])
def test_both_ways_of_copying_give_the_same_events(kerntide, without_bpf, programs, group, event):
    def user_stacks(tool):
        trace = tool.record(programs.build("ping_pong.c"),
                            options=["--trace", "cswitch", "--stacks", group])
        return {stack[:stack.index("turn") + 1] for stack in event_stacks(trace, event)
                if "turn" in stack}

    found = user_stacks(kerntide)
    assert {stack[-2] for stack in found} == {"ping", "pong"}
    assert found == user_stacks(without_bpf)


@pytest.mark.parametrize("options, event", [
    (["--profile", "waits"], "switch_out"), (["--syscall", "wait4", "--stacks", "syscall"], "wait4")
])
def test_events_keep_their_stacks_after_a_child_has_exited(kerntide, options, event):
    trace = kerntide.record("sh", "-c", "for i in 1 2 3 4 5 6; do sleep 0.01; done",
                            options=options)
    stacks = [stack for stack in event_stacks(trace, event) if any("wait4" in f for f in stack)]
    assert len(stacks) >= 6 and not any(stack[0] == TRUNCATED for stack in stacks)


def test_a_stopped_recorder_loses_stacks_but_no_samples(kerntide, shapes):
    trace = kerntide.record("sh", "-c", 'kill -STOP $PPID; "$0" deep main; kill -CONT $PPID',
                            shapes)
    stacks = stacks_through(trace, "bottom")
    assert sum(stacks.values()) > 100 and trace.summary()["lost"] == 0
    cut = {stack for stack in stacks if stack[0] == TRUNCATED}
    assert cut and all(has_calls(stack, "run", *["descend"] * 1024) for stack in set(stacks) - cut)
    assert "came too fast" in trace.warnings()


def test_a_killed_recorder_leaves_nothing_in_the_kernel(kerntide, programs):
    def loaded(kind):
        listing = subprocess.check_output([find_tool("bpftool"), "--json", kind, "show"])
        return {str(item["id"]) for item in json.loads(listing)}

    recorder = kerntide.start("record", "--profile", "waits", "--", programs.build("busy.c"))
    read_pid(recorder)
    fields = [line.split() for path in Path(f"/proc/{recorder.pid}/fdinfo").iterdir()
              if path.exists() for line in path.read_text().splitlines()]
    held = {kind: {field[1] for field in fields if field[:1] == [f"{kind}_id:"]}
            for kind in ("prog", "map", "link")}
    assert all(ids and ids <= loaded(kind) for kind, ids in held.items())
    recorder.kill()  # Its command runs on.
    wait_until(lambda: not any(ids & loaded(kind) for kind, ids in held.items()), "they are gone")


def test_doctor_says_what_is_lacking_without_bpf(kerntide, without_bpf):
    def check(tool):
        rows = tool.answer("doctor")["tables"]["checks"]
        return next(row for row in rows if row["check"] == "copy whole stacks")

    assert check(kerntide)["status"] == "ok"
    assert "64 KiB" in check(without_bpf)["reason"] and "BPF" in check(without_bpf)["fix"]
