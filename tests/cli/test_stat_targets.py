"""`kerntide stat` on running processes, and for a set time. tests/lab/ has whole CPUs."""

import os
import signal
import subprocess

import pytest

from support.machine import NOBODY, needs_root, needs_user_only_sampling
from support.processes import is_running, read_pid
from support.stat import Counts, stat
from support.tool import finish

FAULTS = "page-faults:u"
# For a fork, and for the first use of some code.
STRAY_FAULTS = 150


class Server:
    def __init__(self, kerntide, programs):
        self.kerntide = kerntide
        self.process = kerntide.spawn(programs.build("faults_on_request.c"), stdin=subprocess.PIPE)
        self.pid, self.child = map(int, self.process.stdout.readline().split())

    def fault(self, who, pages):
        self.process.stdin.write(f"{who} {pages}\n".encode())
        assert self.process.stdout.readline() == b"done\n"

    def attach(self, *options, pids=None):
        """Returns once it is being counted."""
        counter = self.kerntide.start("stat", "--format", "json", "-p", pids or self.pid, *options)
        assert b"counting faults_on_reque (pid" in counter.stderr.readline()
        return counter


def interrupt(counter, status=0):
    counter.send_signal(signal.SIGINT)
    return Counts(finish(counter, status))


@pytest.fixture
def server(kerntide, programs):
    return Server(kerntide, programs)


@pytest.mark.parametrize("sources", [FAULTS, "{task-clock,page-faults}:u"])
def test_old_threads_and_new_children_are_counted_from_the_attach(server, sources):
    server.fault("thread", 8000)
    counter = server.attach("-e", sources)
    server.fault("thread", 1000)
    server.fault("new", 2000)
    counts = interrupt(counter)
    assert 3000 <= counts[FAULTS]["value"] < 3000 + STRAY_FAULTS
    assert counts[FAULTS]["status"] == "counted" and "interrupted" not in counts.warnings
    assert "elapsed-time" in counts and "user-time" not in counts
    assert is_running(server.pid)


@pytest.mark.parametrize("options, expected", [([], 3000), (["--no-children"], 2000)])
def test_running_children_are_counted_unless_left_out(server, options, expected):
    counter = server.attach("-e", FAULTS, *options)
    server.fault("child", 1000)
    server.fault("new", 2000)
    assert expected <= interrupt(counter)[FAULTS]["value"] < expected + STRAY_FAULTS


def test_a_process_that_is_named_twice_is_counted_once(server):
    counter = server.attach("-e", FAULTS, pids=f"{server.pid},{server.child},{server.pid}")
    server.fault("child", 1000)
    server.fault("thread", 2000)
    assert 3000 <= interrupt(counter)[FAULTS]["value"] < 3000 + STRAY_FAULTS


def test_counting_ends_with_the_process(server):
    counter = server.attach("-e", FAULTS)
    server.fault("thread", 1000)
    server.process.stdin.close()
    assert 1000 <= Counts(finish(counter))[FAULTS]["value"] < 1000 + STRAY_FAULTS


def test_a_stopped_process_counts_exactly_nothing_in_each_duration(server):
    for pid in server.pid, server.child:
        os.kill(pid, signal.SIGSTOP)
    os.waitid(os.P_PID, server.pid, os.WSTOPPED)
    counts = Counts(finish(server.attach("-e", FAULTS, "--duration", "50ms", "-r", 3, "--strict")))
    assert [counts[FAULTS][column] for column in ("value", "status", "runs")] == [0, "counted", 3]
    assert counts["elapsed-time"]["min"] >= 50e6


def test_an_interrupted_series_says_so(server):
    counts = interrupt(server.attach("--duration", "100s", "-r", 2), status=128 + signal.SIGINT)
    assert "run 1 was interrupted" in counts.warnings


def test_a_command_is_ended_after_the_duration(kerntide):
    counts = stat(kerntide, "task-clock", "sleep", 100, options=["--duration", "100ms", "-r", 2])
    assert counts["task-clock"]["runs"] == 2 and not counts.warnings
    assert 100e6 <= counts["elapsed-time"]["min"] < 50e9


def test_the_command_keeps_its_limit_on_descriptors_in_every_run(kerntide):
    result = kerntide.run("stat", "-r", 2, "sh", "-c", "ulimit -Sn >&2",
                          under=["prlimit", "--nofile=200:400"])
    assert result.stderr.split()[:2] == ["200", "200"]


@needs_root
def test_hardware_events_follow_each_thread(kerntide, server, mock_pmu):
    pmu = mock_pmu("graviton3")
    kerntide.run("stat", "-e", "{cycles,instructions}", "-p", server.pid, "--duration", "1ms",
                 **pmu.options)
    threads = set(map(int, os.listdir(f"/proc/{server.pid}/task")))
    assert len(threads) == 2 and threads <= {leader.pid for leader, _ in pmu.groups()}
    for leader, member in pmu.groups():
        assert (leader.flags, member.flags) == ({"disabled", "inherit"}, {"inherit"})


@needs_root
@needs_user_only_sampling
def test_another_users_process_is_refused(kerntide, ordinary_kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    refusal = ordinary_kerntide.run("stat", "-p", pid, status=125)
    assert "it is another user's" in refusal.stderr and not refusal.stdout


@needs_root
@needs_user_only_sampling
def test_another_users_child_is_left_out_with_a_warning(kerntide, ordinary_kerntide):
    drop = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    parent = kerntide.spawn("sh", "-c", f"sleep 100 & exec {drop} sh -c 'echo $$; sleep 100'")
    words = ["stat", "-e", FAULTS, "-p", read_pid(parent), "--duration", "1ms"]
    assert "1 running descendant was not counted" in ordinary_kerntide.run(*words).stderr
    assert "another user's" in ordinary_kerntide.run(*words, "--strict", status=125).stderr


@needs_user_only_sampling
def test_whole_cpus_are_refused_to_an_ordinary_user(ordinary_kerntide):
    assert "run with sudo" in ordinary_kerntide.run("stat", "-a", status=125).stderr


@pytest.mark.parametrize("arguments, words", [
    (["-p", 1, "true"], "give only one of them"),
    (["-p", 1, "-a"], "give only one of them"),
    (["-p", 1, "-r", 2], "needs runs that end"),
    (["-p", 1, "--warmup", 1], "--warmup is for a command"),
    (["-C", 0, "true"], "add -a"),
    (["-C", 4000], "has no CPU 4000"),
])
def test_targets_that_make_no_sense_are_wrong_usage(kerntide, arguments, words):
    assert words in kerntide.run("stat", *arguments, status=2).stderr
