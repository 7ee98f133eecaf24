"""Names come from the file that ran, not from whatever is at its path."""

import os
import shutil
import signal
import subprocess

import pytest

from support.checks import assert_names_shares_program, assert_whole_stacks
from support.known_times import FINE
from support.processes import let_run, read_pid, wait_until
from support.tool import finish


@pytest.fixture
def impostor(programs):
    """A build of busy.c with another name at the same address."""
    return programs.build("busy.c", "-Dkeep_busy=never_ran")


def change(path, how, impostor):
    os.unlink(path)
    if how == "replaced":
        shutil.copy(impostor, path)


def stop_after_a_while(recorder, pid, status):
    let_run(pid, 150)
    recorder.send_signal(signal.SIGTERM)
    finish(recorder, status)


@pytest.mark.parametrize("how", ["deleted", "replaced"])
def test_a_binary_changed_before_attaching_keeps_its_names(kerntide, programs, impostor, how):
    program = shutil.copy(programs.build("busy.c"), kerntide.folder)
    pid = read_pid(kerntide.spawn(program))
    change(program, how, impostor)
    recorder = kerntide.start("record", "-p", pid)
    wait_until(kerntide.trace().path.exists, "it attaches")
    stop_after_a_while(recorder, pid, 0)
    assert_whole_stacks(kerntide.trace(), "main", "keep_busy")
    assert "never_ran" not in kerntide.trace().totals("function")


@pytest.mark.parametrize("how", ["deleted", "replaced"])
def test_a_binary_changed_while_recording_keeps_names_and_lines(kerntide, programs, impostor, how):
    program = shutil.copy(programs.build("busy.c"), kerntide.folder)
    recorder = kerntide.start("record", "--", program)
    pid = read_pid(recorder)
    change(program, how, impostor)
    stop_after_a_while(recorder, pid, 128 + signal.SIGTERM)
    assert_whole_stacks(kerntide.trace(), "main", "keep_busy")
    assert kerntide.trace().rows("line")[0]["line"].startswith("busy.c:")


@pytest.mark.parametrize("install", ["rm app; cp", "cp"], ids=["new file", "overwritten"])
def test_two_builds_run_from_one_path_each_keep_their_names(kerntide, programs, install):
    old, new = programs.build("shares.c"), programs.build("shares.c", "-Dsixty=rebuilt")
    script = f'cp "$0" app; ./app 300; {install} "$1" app; ./app 300'
    shares = kerntide.record("sh", "-c", script, old, new, options=FINE).shares()
    assert [shares["sixty"], shares["rebuilt"]] == pytest.approx([30, 30], abs=4), shares


def test_a_binary_in_another_mount_namespace_is_found_there(kerntide, programs, unshare, tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(programs.build("shares.c", "-Dsixty=never_ran"), tmp_path / "bin")
    script = 'mount -t tmpfs none bin && cp "$0" bin && exec bin/shares 500'
    trace = kerntide.record(*unshare, "sh", "-c", script, programs.build("shares.c"))
    assert_names_shares_program(trace)
    assert_whole_stacks(trace, "main", "sixty")


def test_a_binary_overwritten_in_place_never_lends_the_new_names(kerntide, programs):
    """The overwrite races with the recorder's reading, so the names are right or are absent."""
    original = programs.build("shares.c")
    other = programs.build("inlined.c")
    trace = kerntide.record("sh", "-c", 'cp "$0" run; ./run 1; cp "$1" run', original, other)
    named = set(trace.totals("function", "--zoom", "run")) - {"[unknown]"}
    assert named <= set(defined_functions(original))
    assert named or "overwritten in place" in trace.warnings()


# Root samples on whole CPUs, which the mock keeps from seeing the command.
def test_no_build_ids_are_asked_of_a_kernel_that_leaks_them(ordinary_kerntide, programs, mock_pmu):
    kernel = mock_pmu("zen4", leaks_build_ids=True)
    trace = ordinary_kerntide.record(programs.build("shares.c"), 300, env=kernel.env)
    watchers = [event for event in kernel.attempts() if event.pid and "mmap2" in event.flags]
    assert watchers and not any("build_id" in event.flags for event in watchers)
    assert_names_shares_program(trace)


@pytest.mark.parametrize("leaks", [False, True], ids=["by build ID", "by inode"])
def test_a_binary_overwritten_before_it_is_opened_is_not_used(ordinary_kerntide, programs, mock_pmu,
                                                              leaks):
    old, new = programs.build("shares.c"), programs.build("shares.c", "-Dsixty=never_ran")
    script = 'cp "$0" app; kill -STOP $PPID; ./app 50; cp "$1" app; kill -CONT $PPID'
    trace = ordinary_kerntide.record("sh", "-c", script, old, new,
                                     env=mock_pmu("zen4", leaks_build_ids=leaks).env)
    assert "never_ran" not in trace.totals("function")
    assert "replaced before it could be opened" in trace.warnings()


def test_two_programs_with_one_name_are_told_apart(kerntide, programs, tmp_path):
    for folder, flag in (("first", "-DFIRST"), ("second", "-O1")):
        (tmp_path / folder).mkdir()
        shutil.copy(programs.build("shares.c", flag), tmp_path / folder / "app")
    trace = kerntide.record("sh", "-c", "first/app 100; second/app 300", options=FINE)
    shares = trace.shares("module")
    assert shares[str(tmp_path / "first/app")] == pytest.approx(25, abs=4)
    assert shares[str(tmp_path / "second/app")] == pytest.approx(75, abs=4)


def defined_functions(program):
    listing = subprocess.run(["nm", "--defined-only", program], capture_output=True, text=True,
                             check=True).stdout
    return [line.split()[-1] for line in listing.splitlines()] + ["clock_gettime@plt", "[plt]"]
