"""Where a careless probe would crash its target, stall it, or report a wrong figure in silence."""

import shutil

import pytest

from support.machine import needs_uprobes
from support.processes import let_run
from support.timed import build_timed, counts_of, fields_of, functions, rows_of

pytestmark = needs_uprobes

TAIL_CALLS = "-foptimize-sibling-calls"


@pytest.fixture(scope="module")
def hazards(programs):
    return programs.build("timed_hazards.cc", TAIL_CALLS, "-Os", "-fno-pie", "-no-pie")


def plugin(programs, *flags):
    return programs.build("plugin.c", "-shared", "-fPIC", "-DWORK=late_work", "-DWORK_MS=2", *flags)


@pytest.mark.parametrize("scene, name", [("table", "dispatch"), ("cancel", "idle")])
def test_a_stack_is_unwound_through_a_timed_call(kerntide, hazards, scene, name):
    assert kerntide.record(hazards, scene, options=functions(name)).recording.stdout == "done\n"


def test_a_handler_on_a_higher_stack_is_timed(kerntide, programs):
    trace = kerntide.record(programs.build("timed_hazards.cc", "-DWITH_SIGNAL_STACK"), "signals",
                            options=functions("count_to", "note_signal"))
    assert trace.recording.stdout == "done\n" and counts_of(trace)["count_to"] == (20, 0)


def test_the_entrys_probe_skips_no_work(kerntide, hazards):
    # 8 MiB of new pages take longer than this on any machine.
    assert rows_of(kerntide.record(hazards, "others", options=functions("clear")))["clear"][
        "total_us"] > 50


def test_a_cycle_of_tail_calls_is_counted_and_gets_a_warning(kerntide, hazards):
    trace = kerntide.record(hazards, "others", options=functions("is_even", "is_odd"))
    assert counts_of(trace) == {"is_even": (11, 0), "is_odd": (10, 0)}
    assert "cycle of tail calls" in trace.recording.stderr


def test_a_name_needs_no_abi_tag(kerntide, hazards):
    assert counts_of(kerntide.record(hazards, "others", options=functions("spell"))) == {
        "spell[abi:cxx11]": (1, 0)}


def test_arguments_that_the_compiler_has_moved_get_no_names(kerntide, programs):
    trace = kerntide.record(programs.build("timed_hazards.cc", compiler="clang++"), "others",
                            options=[*functions("shortened"), "--probe-events", "all"])
    first, _ = fields_of(trace)
    assert (first.get("constant", 5), first.get("last", 22)) == (5, 22)


def test_a_tail_call_through_a_librarys_own_stub_is_followed(kerntide, programs):
    trace = kerntide.record(programs.build("loader.c"), plugin(programs, TAIL_CALLS),
                            options=functions("plugin_main"))
    assert rows_of(trace)["plugin_main"]["min_us"] > 1900


def test_two_names_for_one_function_are_explained(kerntide, programs):
    trace = kerntide.record(build_timed(programs), options=functions("libc.so.6:malloc",
                                                                     "libc.so.6:__libc_malloc"))
    assert "__libc_malloc (as malloc) has the same code" in trace.recording.stderr


def test_a_binary_that_is_overwritten_runs_unharmed(kerntide, programs):
    shutil.copy(build_timed(programs), kerntide.folder / "server")
    trace = kerntide.record("sh", "-c", '"$1" spins 5 && cp "$0" "$1" && "$1" spins 5 && echo done',
                            build_timed(programs, "-O0"), "./server",
                            options=functions("server:*_spin", "server:one_round"))
    assert trace.recording.stdout == "done\n" and counts_of(trace)["one_round"] == (5, 0)
    assert "server was opened for writing" in trace.recording.stderr


def test_leaving_a_busy_program_invents_no_unfinished_calls(kerntide, programs):
    pid = kerntide.spawn(build_timed(programs), "spins", 10 ** 9).pid
    let_run(pid, 10)
    kerntide.run("record", "-p", pid, "--duration", "100ms", *functions("short_spin"))
    count, unfinished = counts_of(kerntide.trace())["short_spin"]
    assert count > 0 and unfinished <= 1


def test_a_loader_waits_unharmed_while_earlier_probes_are_removed(kerntide, programs):
    libraries = [shutil.copy(plugin(programs), kerntide.folder / f"lib{name}.so") for name in "ab"]
    for _ in range(4):
        trace = kerntide.record("sh", "-c", '"$0" "$1"; "$0" "$2"', programs.build("loader.c"),
                                *libraries, options=functions("late_work"))
        assert [row["count"] for row in trace.table("probes", "probes")] == [1, 1]
        assert "warning" not in trace.recording.stderr
