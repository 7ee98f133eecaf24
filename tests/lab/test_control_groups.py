"""--cgroup records a group's processes, whenever they join it, and no others."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from lab.rig import PROGRAMS, recording, running, settings
from support.checks import assert_whole_stacks
from support.machine import NOBODY
from support.processes import let_run, read_pid, wait_until
from support.tool import finish

ROOT = Path("/sys/fs/cgroup")


@pytest.fixture
def group():
    """With a group `inner` below it."""
    # As systemd does. Until then, the kernel has not turned on the perf_event controller.
    (ROOT / "cgroup.subtree_control").write_text("+pids")
    path = ROOT / "lab.service"
    (path / "inner").mkdir(parents=True)
    yield path
    for folder in (path / "inner", path):
        if folder.exists():
            folder.rmdir()
    (ROOT / "cgroup.subtree_control").write_text("-pids")


def move(pid, group):
    (group / "cgroup.procs").write_text(str(pid))


def sampled_pids(trace):
    return {row["pid"] for row in trace.rows("process", "--mode", "user,kernel")}


def test_members_below_it_and_later_ones_are_recorded_and_outsiders_are_not(kerntide, group):
    busy = PROGRAMS / "busy"
    with (running(kerntide, busy) as member, running(kerntide, busy) as joiner,
          running(kerntide, busy) as outsider):
        for process in (member, joiner, outsider):
            read_pid(process)
        move(member.pid, group / "inner")
        with recording(kerntide, "--cgroup", "/lab.service") as trace:
            let_run(member.pid, 100)
            move(joiner.pid, group)
            let_run(joiner.pid, 200)
    assert sampled_pids(trace) == {member.pid, joiner.pid}
    assert {row["process"] for row in trace.rows("process", "--mode", "user")} == {"busy"}
    assert_whole_stacks(trace, "main", "keep_busy")


def test_a_program_that_starts_in_an_empty_group_has_its_names(kerntide, group):
    with recording(kerntide, "--cgroup", group) as trace:
        finish(kerntide.spawn("sh", "-c", 'echo $$ >"$0"; exec "$1" 300', group / "cgroup.procs",
                              PROGRAMS / "shares"))
    assert_whole_stacks(trace, "main", "sixty")
    charged_ms = int((group / "cpu.stat").read_text().split()[1]) / 1000
    assert trace.summary()["cpu_ms"] == pytest.approx(charged_ms, rel=0.1)


def test_a_process_that_leaves_is_recorded_no_longer(kerntide, group):
    with running(kerntide, PROGRAMS / "busy") as member:
        move(read_pid(member), group)
        with recording(kerntide, "--cgroup", group) as trace:
            let_run(member.pid, 100)
            move(member.pid, ROOT)
            left = time.monotonic()
            let_run(member.pid, 600)
            outside_s = time.monotonic() - left
    end_s = trace.summary()["duration_ms"] / 1000
    assert sampled_pids(trace) == {member.pid}
    assert not trace.rows("process", "--from", f"{end_s - outside_s / 4}s", "--mode", "user")


def test_a_programs_events_are_recorded_only_while_it_is_a_member(kerntide, group):
    program = kerntide.spawn(PROGRAMS / "rounds", stdin=subprocess.PIPE)
    read_pid(program)

    def is_recorded():
        program.stdin.write(b"\n")
        return int(program.stdout.readline()) > 0

    with recording(kerntide, "--cgroup", group, "--provider", "Acme.Grid") as trace:
        assert not is_recorded()
        move(program.pid, group)
        wait_until(is_recorded, "its events are on")
        move(program.pid, ROOT)
        wait_until(lambda: not is_recorded(), "they are off")
    assert trace.summary()["events"] > 0


def test_a_thread_that_leaves_while_it_runs_stops_running_in_the_trace(kerntide, group):
    with running(kerntide, PROGRAMS / "busy") as member:
        move(read_pid(member), group)
        with recording(kerntide, "--cgroup", group, "--profile", "waits") as trace:
            let_run(member.pid, 100)
            move(member.pid, ROOT)
            let_run(member.pid, 2000)
    (thread,) = trace.table("threads", "waits")
    assert thread["running_ms"] + thread["ready_ms"] < trace.summary()["duration_ms"] - 1000


def test_the_recording_ends_when_the_group_is_removed(kerntide, group):
    with recording(kerntide, "--cgroup", group / "inner") as trace:
        (group / "inner").rmdir()
        wait_until(lambda: trace.summary()["finished"], "it ends")
    assert trace.summary()["ended_by"] == "exit"


def test_the_root_group_is_refused_in_favour_of_the_whole_system(kerntide):
    assert "with -a" in kerntide.run("record", "--cgroup", "/", status=2).stderr


def test_a_user_gets_their_own_processes_of_the_group_and_is_told_what_is_missing(
        kerntide, ordinary_kerntide, group):
    program = shutil.copy(PROGRAMS / "busy", ordinary_kerntide.folder)
    with (settings(perf_event_paranoid=2), running(ordinary_kerntide, program) as own,
          running(kerntide, program) as roots):
        for process in (own, roots):
            move(read_pid(process), group)
        assert os.stat(f"/proc/{own.pid}").st_uid == NOBODY
        with recording(ordinary_kerntide, "--cgroup", group) as trace:
            let_run(own.pid, 200)
        ordinary_kerntide.run("record", "--cgroup", group, "--strict", "-o", "strict", status=1)
    assert sampled_pids(trace) == {own.pid}
    assert "in the group at the start" in trace.warnings()
    assert "1 process was left out" in trace.warnings()
