"""32-bit x86 processes have the stacks, names and lines of any other."""

import platform

import pytest

from support.checks import assert_whole_stacks, has_calls, stacks_through
from support.foreign import perf_record
from support.programs import SOURCES, compile_program

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")

LIBRARIES = "/usr/i686-linux-gnu/lib"


def build(programs, source, *flags):
    if "-static" not in flags:
        flags += (f"-Wl,--dynamic-linker={LIBRARIES}/ld-linux.so.2,-rpath,{LIBRARIES}",)
    return programs.build(source, *flags, compiler="i686-linux-gnu-gcc")


@pytest.mark.parametrize("flags", ["", "-static", "-O0 -fno-omit-frame-pointer -no-pie"])
def test_stacks_are_whole(kerntide, programs, flags):
    trace = kerntide.record(build(programs, "deep.c", *flags.split()), 3)
    assert_whole_stacks(trace, "main", "descend", "descend", "descend", "bottom")
    assert_whole_stacks(trace, "_start")


@pytest.mark.parametrize("kind, calls", [
    ("thread", ("thread", "work")), ("context", ("coroutine", "work")),
    ("signal", ("main", "interrupted")), ("siginfo", ("main", "interrupted")),
    ("kernel", ("main", "calls_kernel")),
])
def test_threads_coroutines_signals_and_system_calls_are_unwound(kerntide, programs, kind, calls):
    trace = kerntide.record(build(programs, "roots.c"), kind)
    assert_whole_stacks(trace, *calls)
    assert "__kernel_vsyscall" not in {stack[0] for stack in trace.stacks()}


def test_the_vdso_is_named_and_unwound(kerntide, programs):
    trace = kerntide.record(build(programs, "frames.c"), "vdso")
    assert trace.shares("module")["[vdso]"] > 10
    assert_whole_stacks(trace, "main", "reads_clock")
    assert_whole_stacks(trace, "_start")
    assert any("clock_gettime" in row["function"]
               for row in trace.rows("module,function") if row["module"] == "[vdso]")


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie"])
def test_plt_entries_are_named_and_unwound(kerntide, programs, flags):
    trace = kerntide.record(build(programs, "frames.c", "-fno-builtin", *flags.split()), "plt")
    in_plt = [stack for stack in trace.stacks() if "labs@plt" in stack]
    assert in_plt, trace.shares()
    for stack in in_plt:
        assert stack[0] == "_start" and has_calls(stack, "main", "calls_library", "labs@plt")


def test_a_program_without_a_c_library_is_whole_and_has_lines(kerntide, tmp_path):
    program = compile_program(SOURCES / "count_32_bit.c", tmp_path / "count", "-m32", "-Os",
                              "-nostdlib", "-static", "-fno-pie")
    trace = kerntide.record(program)
    assert {stack[:2] for stack in stacks_through(trace, "work")} == {("_start", "work")}
    assert trace.rows("line")[0]["file"].endswith("count_32_bit.c")


def test_stack_copies_in_perf_data_are_unwound(kerntide, programs):
    trace = perf_record(kerntide, build(programs, "roots.c"), "kernel",
                        options=["--call-graph", "dwarf"])
    assert_whole_stacks(trace, "main", "calls_kernel")
    assert_whole_stacks(trace, "_start")
