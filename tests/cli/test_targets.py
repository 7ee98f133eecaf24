"""What gets recorded: a command with its threads and children, or running processes."""

import os
import secrets
import shutil
import signal

import pytest
from pytest import approx

from support.checks import assert_names_shares_program, assert_whole_stacks
from support.known_times import FINE
from support.machine import needs_root, needs_user_only_sampling
from support.processes import is_running, let_run, read_pid, wait_until
from support.tool import finish


def attach(kerntide, *target):
    """Starts a recorder, and returns once its trace is in place and it is sampling."""
    recorder = kerntide.start("record", *target)
    wait_until(lambda: kerntide.trace().path.exists() or recorder.poll() is not None, "it attaches")
    return recorder


def detach(recorder):
    recorder.send_signal(signal.SIGINT)
    finish(recorder)


def test_each_thread_has_its_name_id_and_time(kerntide, programs):
    trace = kerntide.record(programs.build("threads.c"), "alpha", 300, "beta", 100, options=FINE)
    tids = {int(ms): int(tid) for tid, ms in map(str.split, trace.recording.stdout.splitlines())}
    rows = {row["thread"]: row for row in trace.rows("thread")}
    for name, ms in (("alpha", 300), ("beta", 100)):
        assert rows[name]["tid"] == tids[ms]
        assert rows[name]["ms"] == approx(ms, rel=0.1)
    assert_whole_stacks(trace, "thread_work")


def test_children_and_grandchildren_are_followed(kerntide, programs):
    trace = kerntide.record(programs.build("family.c"), "/bin/true")
    pids = {name: int(pid) for name, pid in map(str.split, trace.recording.stdout.splitlines())}
    rows = trace.rows("process,function")
    for name in ("parent", "child", "grandchild"):
        assert [row["pid"] for row in rows if row["function"] == name] == [pids[name]]
        assert_whole_stacks(trace, "main", name)


def test_exec_changes_names_only_from_then_on(kerntide, programs):
    # Without PIE, the two programs have different functions at the same addresses.
    first, second = programs.build("family.c", "-no-pie"), programs.build("shares.c", "-no-pie")
    rows = kerntide.record(first, second, 200).rows("process,module,function")
    (before,) = [row for row in rows if row["function"] == "parent"]
    (after,) = [row for row in rows if row["function"] == "sixty"]
    assert (before["process"], before["module"]) == ("family", "family")
    assert (after["process"], after["module"]) == ("shares", "shares")
    assert before["pid"] == after["pid"]


def test_a_script_is_followed_into_what_it_runs(kerntide, programs):
    trace = kerntide.record("sh", "-c", '"$0" 100 & "$0" 100; wait', programs.build("shares.c"))
    assert len({row["pid"] for row in trace.rows("process") if row["process"] == "shares"}) == 2
    assert_names_shares_program(trace)


def test_the_command_keeps_its_input_output_and_environment(kerntide, tmp_path):
    (tmp_path / "input").write_text("in\n")
    with open(tmp_path / "input") as stdin:
        trace = kerntide.record("sh", "-c", 'cat; echo "$WORD" "$1"; echo err >&2', "sh", "--help",
                                stdin=stdin, env={"WORD": "word"})
    assert trace.recording.stdout == "in\nword --help\n"
    assert trace.recording.stderr.startswith("err\n")


def test_the_command_inherits_no_descriptor_signal_mask_or_priority(kerntide):
    for command in (["ls", "/proc/self/fd"], ["grep", "^Sig[BI]", "/proc/self/status"], ["nice"]):
        assert kerntide.record(*command).recording.stdout == finish(kerntide.spawn(*command)).stdout


def test_processes_left_behind_by_the_command_are_mentioned(kerntide):
    trace = kerntide.record("sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
    os.kill(int(trace.recording.stdout), signal.SIGKILL)
    assert "left processes running" in trace.warnings()


def test_attaching_samples_every_thread_and_leaves_the_process_running(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c"), 2))
    recorder = attach(kerntide, "-p", pid)
    let_run(pid, 400)
    detach(recorder)
    assert is_running(pid)
    assert_whole_stacks(kerntide.trace(), "main", "keep_busy")
    assert_whole_stacks(kerntide.trace(), "extra_thread")


def test_a_process_whose_main_thread_has_exited_is_sampled(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("leaderless.c")))
    recorder = attach(kerntide, "-p", pid)
    let_run(pid, 200)
    detach(recorder)
    assert_whole_stacks(kerntide.trace(), "carry_on")


def test_a_thread_started_after_attaching_is_sampled(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    recorder = attach(kerntide, "-p", pid)
    os.kill(pid, signal.SIGUSR1)
    let_run(pid, 400)
    detach(recorder)
    assert_whole_stacks(kerntide.trace(), "extra_thread")


def test_only_the_listed_processes_are_sampled(kerntide, programs):
    first, second, _ = (read_pid(kerntide.spawn(programs.build("busy.c"))) for _ in range(3))
    recorder = attach(kerntide, "-p", f"{first},{second}")
    let_run(first, 50)
    let_run(second, 50)
    detach(recorder)
    assert {row["pid"] for row in kerntide.trace().rows("process")} == {first, second}


def busy_family(kerntide, programs):
    """An idle shell, whose child and grandchild are busy. Returns all three pids."""
    shell = kerntide.spawn("sh", "-c", '"$0" & sh -c \'"$0"; true\' "$0" & wait',
                           programs.build("busy.c"))
    return shell.pid, read_pid(shell), read_pid(shell)


def test_descendants_that_run_already_are_sampled(kerntide, programs):
    shell, *descendants = busy_family(kerntide, programs)
    read_pid(kerntide.spawn(programs.build("busy.c")))
    recorder = attach(kerntide, "-p", shell)
    for pid in descendants:
        let_run(pid, 200)
    detach(recorder)
    assert {row["pid"] for row in kerntide.trace().rows("process")} == set(descendants)
    assert_whole_stacks(kerntide.trace(), "main", "keep_busy")


@needs_user_only_sampling
def test_an_ordinary_user_gets_them_too(ordinary_kerntide, programs):
    shell, *descendants = busy_family(ordinary_kerntide, programs)
    recorder = attach(ordinary_kerntide, "-p", shell)
    for pid in descendants:
        let_run(pid, 200)
    detach(recorder)
    rows = ordinary_kerntide.trace().rows("process", "--mode", "user")
    assert {row["pid"] for row in rows} == set(descendants)


def test_no_children_leaves_them_out(kerntide, programs):
    shell, child, _ = busy_family(kerntide, programs)
    recorder = attach(kerntide, "-p", shell, "--no-children")
    let_run(child, 100)
    detach(recorder)
    assert kerntide.trace().summary()["samples"] == 0


def test_the_recorder_is_not_a_descendant_that_it_records(kerntide):
    script = '"$@" -p $$ -F 10000 --duration 300ms; true'
    kerntide.run("record", under=["sh", "-c", script, "sh"])
    assert "kerntide" not in kerntide.trace().totals("command")


@pytest.mark.parametrize("options, status, message", [
    (["--no-children", "--", "true"], 2, "give -p PID"),
    (["--cgroup", "kt-no-such-group"], 1, "no control group kt-no-such-group"),
    (["--cgroup", "/tmp"], 1, "no control group /tmp"),
    (["--cgroup", "a", "-p", 1], 2, "only one of them"),
])
def test_a_target_that_makes_no_sense_is_explained(kerntide, options, status, message):
    assert message in kerntide.run("record", *options, status=status).stderr


def test_a_name_selects_every_process_that_has_it(kerntide, programs, tmp_path):
    name = "kt" + secrets.token_hex(5)
    program = shutil.copy(programs.build("busy.c"), tmp_path / name)
    similar = shutil.copy(program, tmp_path / (name + "x"))
    pids = {read_pid(kerntide.spawn(program)) for _ in range(2)}
    read_pid(kerntide.spawn(similar))
    recorder = attach(kerntide, "-n", name)
    for pid in pids:
        let_run(pid, 50)
    detach(recorder)
    assert {row["pid"] for row in kerntide.trace().rows("process")} == pids


def test_recording_ends_when_the_attached_process_does(kerntide, programs):
    target = kerntide.spawn(programs.build("busy.c"))
    recorder = attach(kerntide, "-p", read_pid(target))
    let_run(target.pid, 50)
    target.kill()
    finish(recorder)
    assert kerntide.trace().summary()["ended_by"] == "exit"


def test_duration_leaves_an_attached_process_running(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    kerntide.run("record", "-p", pid, "--duration", "300ms")
    summary = kerntide.trace().summary()
    assert (summary["finished"], summary["ended_by"]) == (True, "duration")
    assert summary["duration_ms"] >= 300
    assert is_running(pid)


def test_duration_ends_a_command_and_that_is_no_failure(kerntide, programs):
    trace = kerntide.record(programs.build("busy.c"), options=["--duration", "0.5s"])
    assert trace.summary()["ended_by"] == "duration"
    assert not is_running(int(trace.recording.stdout))


def test_the_rate_is_per_second_of_cpu_time(kerntide, programs):
    summary = kerntide.record(programs.build("shares.c"), 500, options=["-F", 3000]).summary()
    assert summary["samples"] == approx(1500, rel=0.08)


def test_a_missing_process_or_name_is_an_error_and_leaves_no_trace(kerntide, tmp_path):
    beyond_any_pid = 2**22 + 1
    for flag, target in (("-p", beyond_any_pid), ("-n", "kt" + secrets.token_hex(5))):
        assert str(target) in kerntide.run("record", flag, target, status=1).stderr
    assert not list(tmp_path.iterdir())


@needs_root
@needs_user_only_sampling
def test_attaching_to_another_users_process_names_sudo(kerntide, ordinary_kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    assert "sudo" in ordinary_kerntide.run("record", "-p", pid, status=1).stderr


@pytest.mark.parametrize("options, command", [([], "true"), (["--duration", "50ms"], "sleep 9")])
def test_a_child_inherited_from_the_shell_is_neither_blamed_nor_ended(kerntide, options, command):
    through_cat = ["bash", "-c", 'exec 2> >(cat; echo survived); exec "$@"', "bash"]
    result = kerntide.run("record", *options, "--", *command.split(), under=through_cat)
    assert result.stdout.endswith("survived\n") and "next: kerntide" in result.stdout
    assert "left processes" not in result.stdout and "was killed" not in result.stdout
