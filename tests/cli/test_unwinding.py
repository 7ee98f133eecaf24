"""Stacks reach their root without frame pointers, or say that they do not."""

import pytest

from support import binutils
from support.checks import assert_whole_stacks, has_calls, stacks_through
from support.known_times import FINE
from support.programs import SOURCES
from support.tool import TRUNCATED

BARE_FUNCTIONS = ["bare_leaf", "bare_with_frame", "bare_with_decoy", "bare_with_variable_frame",
                  "bare_in_the_middle"]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""),
    ("gcc", "-O0 -fno-omit-frame-pointer"),
    ("gcc", "-no-pie"),
    ("gcc", "-static"),
    ("gcc", "-static-pie"),
    ("gcc", "-fuse-ld=lld"),
    ("gcc", "-Wl,--no-eh-frame-hdr"),
    ("gcc", "-Wl,--build-id=none"),
    ("gcc", "-fno-asynchronous-unwind-tables"),  # Leaves only .debug_frame.
    ("clang", "-fuse-ld=lld"),
])
def test_stacks_are_whole_however_the_program_is_built(kerntide, programs, compiler, flags):
    trace = kerntide.record(programs.build("deep.c", *flags.split(), compiler=compiler), 3)
    assert_whole_stacks(trace, "main", "descend", "descend", "descend", "bottom")
    assert_whole_stacks(trace, "_start")


def test_a_stack_just_under_60_kb_is_whole(without_bpf, programs):
    trace = without_bpf.record(programs.build("deep.c"), 56)
    assert_whole_stacks(trace, "main", *["descend"] * 56, "bottom")


def test_a_deeper_stack_is_marked_counted_and_explained(without_bpf, programs):
    trace = without_bpf.record(programs.build("deep.c"), 200)
    stacks = stacks_through(trace, "bottom")
    for stack in stacks:
        assert stack[0] == TRUNCATED and has_calls(stack, *["descend"] * 56, "bottom")
    summary = trace.summary()
    assert summary["samples"] - summary["complete_stacks"] >= sum(stacks.values())
    assert "64 KiB" in trace.warnings()
    assert TRUNCATED in trace.run("report", "--tree").stdout


def test_a_signal_handler_is_unwound_into_the_interrupted_code(kerntide, programs):
    trace = kerntide.record(programs.build("frames.c"), "signal")
    assert_whole_stacks(trace, "handler", "work")
    for stack in stacks_through(trace, "work"):
        assert has_calls(stack, "main", "interrupted")


def test_a_signal_at_a_functions_first_byte_belongs_to_that_function(kerntide, programs):
    trace = kerntide.record(programs.build("frames.c"), "fault")
    assert_whole_stacks(trace, "fault_handler", "work")
    assert all("faults_at_entry" in stack for stack in stacks_through(trace, "work"))


def test_a_realigned_frame_of_variable_size_is_unwound(kerntide, programs):
    trace = kerntide.record(programs.build("frames.c"), "alloca")
    assert_whole_stacks(trace, "main", "variable_frame", "work")


def test_a_call_that_ends_its_function_is_charged_to_it(kerntide, programs):
    trace = kerntide.record(programs.build("frames.c"), "noreturn")
    assert_whole_stacks(trace, "ends_in_call", "never_returns", "work")


def test_the_vdso_is_unwound(kerntide, programs):
    trace = kerntide.record(programs.build("frames.c"), "vdso")
    assert trace.shares("module")["[vdso]"] > 10
    assert_whole_stacks(trace, "main", "reads_clock")
    assert_whole_stacks(trace, "_start")
    summary = trace.summary()
    assert summary["complete_stacks"] >= summary["samples"] * 0.98


@pytest.mark.parametrize("flags", ["", "-fuse-ld=lld", "-fcf-protection -Wl,-z,ibtplt"])
def test_plt_entries_are_named_and_unwound(kerntide, programs, flags):
    trace = kerntide.record(programs.build("frames.c", "-fno-builtin", *flags.split()), "plt")
    in_plt = [stack for stack in trace.stacks() if "labs@plt" in stack]
    assert in_plt, trace.shares()
    for stack in in_plt:
        assert stack[0] == "_start" and has_calls(stack, "main", "calls_library", "labs@plt")


def test_libraries_loaded_in_turn_at_one_address_keep_their_own_names(kerntide, programs, tmp_path):
    names = ["first", "second"]
    libraries = [
        binutils.objcopy(programs.build("plugin.c", "-shared", "-fPIC", f"-DWORK={name}"),
                         tmp_path / f"{name}.so")
        for name in names
    ]
    trace = kerntide.record(programs.build("loader.c"), *libraries, options=FINE)
    rows = trace.rows("module,function", "--mode", "user")
    for name in names:
        (row,) = [row for row in rows if row["function"] == name]
        assert row["module"] == f"{name}.so"
        assert row["percent"] == pytest.approx(50, abs=5)
        assert_whole_stacks(trace, "main", "plugin_main", name)


@pytest.fixture(scope="module", params=["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def bare_trace(request, module_kerntide, programs):
    return module_kerntide.record(
        programs.build("no_cfi_caller.c", SOURCES / "no_cfi.S", request.param)
    )


@pytest.mark.parametrize("function", BARE_FUNCTIONS)
def test_code_without_cfi_never_gives_a_stack_that_skips_or_invents_a_caller(bare_trace, function):
    callers = ("main", "outer", "inner")
    for stack in stacks_through(bare_trace, function):
        above = stack[:stack.index(function)]
        if stack[0] == TRUNCATED:
            known = tuple(name for name in above[1:] if "start" not in name)
            assert known == callers[len(callers) - len(known):], stack
            assert "[truncated]: " in bare_trace.warnings()
        else:
            assert above[0] == "_start" and above[-3:] == callers, stack


def test_an_untouched_page_of_the_stack_ends_only_the_first_stacks(without_bpf, programs):
    program = programs.build("untouched_stack.c", "-fno-stack-clash-protection")
    stacks = without_bpf.record(program, 600).stacks()
    below = {stack: count for stack, count in stacks.items() if "below_buffer" in stack}
    whole = sum(count for stack, count in below.items() if stack[0] == "_start")
    assert 0.4 * sum(below.values()) < whole < sum(below.values())
