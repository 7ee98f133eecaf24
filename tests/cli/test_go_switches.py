"""A Go program's stacks are whole across the runtime's changes of stack, and through C.

KERNTIDE_TEST_GO may list the `go` programs of other releases.
"""

import os

import pytest

from support.checks import assert_whole_stacks, stacks_through
from support.go_builds import Build
from support.machine import needs_copier
from support.programs import SOURCES, compile_program
from support.tool import TRUNCATED

FAST = ["-F", 4000]
RELEASES = ["go", *os.environ.get("KERNTIDE_TEST_GO", "").split()]
ROOT = "main.runParts"
NESTED = ("main.goLevel", "runtime.asmcgocall", "c_level", "runtime.cgocallback")


@pytest.fixture(scope="module", params=RELEASES)
def switches(request):
    return Build(linker="bfd", go=request.param, source="switches")


def assert_in_order(trace, *calls):
    """99% of the stacks with the last of `calls` are whole, and have the others before it."""
    stacks = stacks_through(trace, calls[-1])
    assert sum(stacks.values()) >= 20

    def is_right(stack):
        rest = (name.removesuffix(".abi0") for name in stack)
        return stack[0] != TRUNCATED and all(name in rest for name in calls)

    wrong = {stack: count for stack, count in stacks.items() if not is_right(stack)}
    assert sum(wrong.values()) <= max(1, sum(stacks.values()) / 100), wrong


@needs_copier
@pytest.mark.parametrize("part, calls", [
    ("systemstack", [ROOT, "main.onSystemStack", "runtime.systemstack", "runtime.traceback"]),
    ("morestack", ["main.grow", "main.recurse", "runtime.morestack", "runtime.copystack"]),
    ("vdso", [ROOT, "main.readClock", "time.Now", "time.now"]),
    ("signal", [ROOT, "main.takeSignals", "runtime.sigtramp"]),
    ("call", [ROOT, "main.callC", "runtime.asmcgocall", "call_leaf", "c_spin"]),
    ("short-calls", [ROOT, "main.callOften", "call_back", "crosscall2"]),
    ("nested-go", [ROOT, *NESTED * 3, "main.spin"]),
    ("nested-c", [ROOT, *NESTED * 2, *NESTED[:3], "c_spin"]),
    ("thread", ["start_thread", "c_thread", "c_level", "runtime.cgocallback", *NESTED,
                "main.spin"]),
    ("handler", [ROOT, "main.raiseInC", "raise_signal", "c_handler", "c_spin"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_stack_crosses_each_switch(kerntide, go, switches, part, calls):
    trace = kerntide.record(go.build(switches), part, options=FAST)
    assert_in_order(trace, *calls)
    summary = trace.summary()
    assert summary["complete_stacks"] >= 0.99 * summary["samples"]


@needs_copier
def test_a_stripped_program_has_the_same_go_frames(kerntide, go, switches):
    trace = kerntide.record(go.build(switches, "-s -w"), "nested-go", options=FAST)
    assert_in_order(trace, ROOT, *["main.goLevel", "runtime.cgocallback"] * 3, "main.spin")


@needs_copier
def test_a_c_program_calls_a_library_in_go(kerntide, go, switches, tmp_path):
    library = go.build(switches._replace(mode="c-shared"))
    host = compile_program(SOURCES / "go_host.c", tmp_path / "host", library)
    trace = kerntide.record(host, options=FAST)
    assert_in_order(trace, "c_level", "runtime.cgocallback", *NESTED, "main.spin")
    roots = {"main" in stack for stack in stacks_through(trace, "main.spin")}
    assert roots == {True, False}


def test_without_bpf_a_stack_ends_at_the_switch_and_the_warning_says_why(without_bpf, go, switches):
    trace = without_bpf.record(go.build(switches), "call", "nested-go")
    assert {stack[0] for stack in stacks_through(trace, "c_spin")} == {TRUNCATED}
    assert "another of the Go runtime's stacks, which only BPF copies" in trace.warnings()


def test_without_bpf_a_goroutines_own_stack_is_whole(without_bpf, go):
    assert_whole_stacks(without_bpf.record(go.build()), "runtime.goexit", "runtime.main",
                        "main.main", "main.Work", "main.repeat[...]", "main.roomy", "main.leaf")
