"""A message about what is missing gives the real cause, and a step that can be taken."""

import shutil

import pytest

from support.machine import CHECKOUT, find_tool
from support.tool import Trace

FIXTURES = CHECKOUT / "tests" / "fixtures"
BUSY_SCRIPT = "function spin() { for (let i = 0; i < 3e8; i++); } spin()"


@pytest.mark.parametrize("name", ["kernel", "system", "events", "program"])
@pytest.mark.parametrize("flags", [["--mode", "user"], ["--pid", "4000000"], ["--cpu", "99"]],
                         ids=" ".join)
def test_a_page_does_not_blame_the_recording_for_what_a_filter_left_out(kerntide, name, flags):
    trace = Trace(kerntide, FIXTURES / f"{name}.tide")
    whole = trace.run("view", "-o", "whole.html").stderr.splitlines()
    part = trace.run("view", *flags, "-o", "part.html").stderr.splitlines()
    assert not [line for line in part if line not in whole and "record with" in line]


@pytest.mark.parametrize("name, command", [
    ("kernel", ["report"]), ("kernel", ["events"]), ("events", ["probes"]),
    ("system", ["report", "--system"]), ("imported_switches", ["waits"]),
])
def test_an_extract_names_its_filter_as_the_cause(kerntide, name, command):
    Trace(kerntide, FIXTURES / f"{name}.tide").run("extract", "--pid", 4000000, "-o", "trace.tide")
    said = kerntide.run(*command, status=None).stderr
    assert "4000000" in said and "kerntide record" not in said and "record some" not in said
    assert "record with -" not in said


def test_a_mode_that_was_not_sampled_is_named(kerntide, programs):
    trace = kerntide.record(programs.build("shares.c"), 50, options=["-e", "cpu-clock:u"])
    assert "the kernel was not sampled" in trace.run("report", "--mode", "kernel").stderr
    assert "record with -a" in trace.run("report", "--mode", "idle").stderr
    assert "not sampled," not in trace.run("report", "--mode", "user,kernel").stderr


def test_a_command_in_a_warning_can_be_pasted(kerntide):
    shutil.copy(FIXTURES / "kernel.tide", kerntide.folder / "my run.tide")
    assert "kerntide events 'my run.tide'" in kerntide.run("report", "my run.tide").stderr


def hottest(trace, module):
    return trace.rows("function", "--zoom", module)[0]["function"]


def test_generated_code_is_not_said_to_need_a_compilers_flag(kerntide):
    trace = kerntide.record(find_tool("node"), "--perf-basic-prof", "-e", BUSY_SCRIPT)
    said = trace.run("annotate", hottest(trace, "[jit]"), status=1).stderr
    assert "generated at run time" in said and "-g" not in said.split()


def test_the_kernel_and_idle_time_have_causes_of_their_own(kerntide):
    trace = Trace(kerntide, FIXTURES / "system.tide")
    assert "vmlinux" in trace.run("annotate", hottest(trace, "kernel"), status=1).stderr
    assert "idle time is not" in trace.run("annotate", "[idle]", status=1).stderr


@pytest.mark.parametrize("flags, cause", [
    (["-g0"], "build it with -g and record again"), (["-s", "-rdynamic"], "is stripped")])
def test_a_binary_without_lines_is_told_from_a_stripped_one(kerntide, programs, flags, cause):
    trace = kerntide.record(programs.build("shares.c", *flags), 100)
    assert cause in trace.run("annotate", hottest(trace, "shares")).stderr
