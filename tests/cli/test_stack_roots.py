"""A stack is whole if it reaches its first frame, though no CFI says so; and only then."""

import platform

import pytest

from support import binutils
from support.checks import assert_whole_stacks, stacks_through
from support.tool import TRUNCATED

ON_X86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


@pytest.mark.parametrize("kind, flags", [
    ("context", ""), ("context", "-static"),
    *[pytest.param(kind, "", marks=ON_X86_64)
      for kind in ("planted", "marked", "null", "trampoline")],
])
def test_a_coroutine_is_whole(kerntide, programs, kind, flags):
    trace = kerntide.record(programs.build("roots.c", *flags.split()), kind)
    assert_whole_stacks(trace, "coroutine", "work")
    assert {stack.index("coroutine") for stack in stacks_through(trace, "coroutine")} == {
        0 if kind == "null" else 1}


def test_a_coroutine_within_a_threads_stack_is_not_taken_for_its_top(kerntide, programs):
    trace = kerntide.record(programs.build("roots.c"), "lent")
    assert_whole_stacks(trace, "returning_coroutine")
    assert_whole_stacks(trace, "lending_thread", "lends_stack", "resumed")


@ON_X86_64
@pytest.mark.parametrize("kind", ["false-null", "false-planted"])
def test_wrong_cfi_that_leads_to_what_looks_like_a_root_is_truncated(kerntide, programs, kind):
    trace = kerntide.record(programs.build("roots.c"), kind)
    assert {stack[0] for stack in stacks_through(trace, "work")} == {TRUNCATED}


@ON_X86_64
def test_a_leaf_whose_cfi_leads_nowhere_is_unwound_by_its_instructions(kerntide, programs):
    trace = kerntide.record(programs.build("roots.c"), "stale")
    assert_whole_stacks(trace, "calls_stale", "spins_with_stale_cfi")


@pytest.mark.parametrize("kind, calls", [
    ("main", ("main", "work")), ("thread", ("thread", "work")),
    ("signal", ("main", "interrupted")),
])
@pytest.mark.parametrize("flags", ["-static", ""])
def test_a_musl_program_is_whole(kerntide, programs, flags, kind, calls):
    trace = kerntide.record(programs.build("roots.c", *flags.split(), compiler="musl-gcc"), kind)
    assert_whole_stacks(trace, *calls)
    # _start and the C library's start, or clone() and the thread's start.
    assert {stack.index(calls[0]) for stack in stacks_through(trace, "work")} == {2}


@pytest.mark.parametrize("kind", ["main", "thread"])
def test_a_stripped_musl_program_has_the_same_frames(kerntide, programs, tmp_path, kind):
    program = programs.build("roots.c", "-static", compiler="musl-gcc")
    named, stripped = [
        kerntide.record(path, kind).stacks("--no-inline").most_common(1)[0][0]
        for path in (program, binutils.objcopy(program, tmp_path / "stripped", "--strip-all"))]
    assert stripped[0] != TRUNCATED and len(stripped) == len(named), (stripped, named)
