"""`waits` on threads whose waits are known, against what they measured and what getrusage says."""

import csv
import io
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.foreign import perf_record
from support.kernel_events import Waits, events_of, own_measurements
from support.known_times import Steal, between
from support.machine import WITHOUT_BPF, find_tool, needs_root, needs_user_only_sampling
from support.processes import let_run, wait_until
from support.tool import finish

WAITS = ["--profile", "waits"]
NAPS, NAPS_MS = 10, 200
PARTS = ("running_ms", "ready_ms", "blocked_ms")


@pytest.fixture(scope="module")
def waiting(module_kerntide, programs):
    return record_waiting(module_kerntide, programs)


def record_waiting(kerntide, programs):
    program, steal = programs.build("waiting.c"), Steal()
    trace = kerntide.record(program, options=WAITS)
    trace.stolen_ms = steal.most_ms()
    return trace


def assert_times_are_the_programs(trace):
    waits, measured = Waits(trace), own_measurements(trace)
    assert set(measured) == {"reader", "follower", "producer", "spinner"}
    for name, (cpu_ms, age_ms) in measured.items():
        thread = waits.threads[name]
        # A hypervisor's stolen time is on the CPU, but is not charged to the thread.
        assert thread["running_ms"] == between(cpu_ms * 0.95 - 2,
                                               cpu_ms * 1.03 + 2 + trace.stolen_ms), name
        assert sum(thread[part] for part in PARTS) >= age_ms, name
    assert waits.threads["producer"]["blocked_ms"] >= NAPS_MS * 0.98
    assert waits.threads["spinner"]["blocked_ms"] < NAPS_MS / 4


def test_running_and_blocked_times_are_those_that_the_threads_measured(waiting):
    assert_times_are_the_programs(waiting)


def test_the_parts_add_up_to_the_time_from_start_to_exit(kerntide, programs):
    trace = kerntide.record(programs.build("waiting.c"), options=[*WAITS, "--trace", "thread"])
    starts, exits = ({event["tid"]: event["time_ns"] for event in events_of(trace, name)}
                     for name in ("thread_start", "thread_exit"))
    waits = Waits(trace)
    assert len(waits.threads) == 5
    for thread in waits.threads.values():
        tid = thread["tid"]
        assert sum(thread[part] for part in PARTS) == pytest.approx(
            (exits[tid] - starts[tid]) / 1e6, abs=0.01)
        assert sum(row["ms"] for row in waits.rows if row["tid"] == tid) == pytest.approx(
            thread["blocked_ms"], abs=0.01)


@needs_root
@pytest.mark.parametrize("thread, function, reason, waker, kind", [
    ("producer", "take_a_nap", "sleep", "timer", "timer"),
    ("reader", "read_the_pipe", "pipe", "producer", "thread"),
    ("follower", "await_the_post", "futex", "producer", "thread"),
])
def test_a_wait_has_its_function_reason_and_waker(waiting, thread, function, reason, waker, kind):
    waits = Waits(waiting)
    row = waits.longest(thread)
    assert (row["function"], row["reason"], row["waker"], row["waker_kind"]) == (
        function, reason, waker, kind)
    assert row["waker_tid"] == (waits.threads[waker]["tid"] if kind == "thread" else None)
    assert "start_thread;play;" in row["stack"] and not row["stack"].startswith("[truncated]")
    assert row["count"] == NAPS if thread == "producer" else NAPS / 2 <= row["count"] <= NAPS
    assert not waits.warnings


def test_two_spinners_on_one_cpu_are_ready_while_the_other_runs(kerntide, programs):
    cpu = min(os.sched_getaffinity(0))
    program = programs.build("waiting.c")
    trace = kerntide.record("taskset", "-c", cpu, "sh", "-c", f"{program} & {program}; wait",
                            options=WAITS)
    spinners = [row for row in trace.table("threads", "waits") if row["thread"] == "spinner"]
    assert len(spinners) == 2
    assert all(row["ready_ms"] > NAPS_MS / 2 and row["preemptions"] for row in spinners)


def test_waits_are_as_many_as_the_kernel_counts(kerntide):
    script = ("import resource, time, os\n"
              "for _ in range(300): time.sleep(0.0002)\n"
              "print(resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw, flush=True); os._exit(0)")
    trace = kerntide.record(find_tool("python3"), "-c", script, options=WAITS)
    (thread,) = trace.table("threads", "waits")
    # It also waited once or twice for the recorder, before its exec.
    assert thread["waits"] > 250 and abs(thread["waits"] - int(trace.recording.stdout)) <= 5


def test_exec_does_not_split_a_thread(kerntide):
    trace = kerntide.record("sh", "-c", "exec sleep 0.1", options=WAITS)
    (thread,) = trace.table("threads", "waits")
    assert thread["thread"] == "sleep" and thread["blocked_ms"] >= 99


def attach(kerntide, pid, duration="300ms"):
    kerntide.run("record", *WAITS, "-p", pid, "--duration", duration)
    return kerntide.trace()


def start_blocked(kerntide, programs):
    process = kerntide.spawn(programs.build("waiting.c"), "wait", stdin=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    wait_until(lambda: ") S " in Path(f"/proc/{process.pid}/stat").read_text(), "it blocks")
    return process


@needs_root
def test_a_thread_that_is_stuck_throughout_shows_where(kerntide, programs):
    trace = attach(kerntide, start_blocked(kerntide, programs).pid)
    waits = Waits(trace)
    (row,) = waits.rows
    assert (row["function"], row["reason"], row["waker"]) == ("await_input", "pipe", None)
    assert row["ms"] == pytest.approx(trace.summary()["duration_ms"], abs=0.01)


def test_a_thread_that_spins_throughout_is_never_blocked(kerntide):
    spinner = kerntide.spawn("sh", "-c", "while :; do :; done")
    let_run(spinner.pid, 20)
    (thread,) = attach(kerntide, spinner.pid).table("threads", "waits")
    assert thread["blocked_ms"] == 0 and thread["running_ms"] + thread["ready_ms"] >= 300


@needs_root
def test_a_waker_outside_the_target_is_named_but_not_recorded(kerntide):
    os.mkfifo(kerntide.folder / "fifo")
    trace = kerntide.trace()
    recorder = kerntide.start("record", *WAITS, "--", "sh", "-c", "echo $$; exec cat fifo")
    pid = int(recorder.stdout.readline())
    wait_until(lambda: "cat" in Path(f"/proc/{pid}/comm").read_text()
               and "partner" in Path(f"/proc/{pid}/wchan").read_text(), "cat opens the FIFO")
    finish(kerntide.spawn("tee", "fifo"))
    finish(recorder)
    assert "tee" in {row["waker"] for row in Waits(trace).rows}
    assert {event["pid"] for event in events_of(trace)} == {pid}


@needs_root
def test_wakers_are_found_in_a_pid_namespace(kerntide, programs, unshare):
    trace = kerntide.record(programs.build("waiting.c"), options=WAITS,
                            under=[*unshare, "--pid", "--fork", "--mount-proc"])
    waits = Waits(trace)
    assert (waits.longest("reader")["waker"], waits.longest("producer")["waker"]) == (
        "producer", "timer")


@needs_user_only_sampling
def test_an_ordinary_user_gets_the_times_and_is_told_what_root_adds(ordinary_kerntide, programs):
    trace = record_waiting(ordinary_kerntide, programs)
    waits = Waits(trace)
    assert_times_are_the_programs(trace)
    assert {(row["waker"], row["function"]) for row in waits.rows} == {(None, None)}
    assert "as root" in waits.warnings and "wakers, reasons and stacks" in waits.warnings
    assert "sudo" in trace.recording.stderr


def test_switches_that_perf_recorded_give_the_same_times(kerntide, programs):
    trace = perf_record(kerntide, programs.build("waiting.c"), options=["--switch-events"])
    threads = Waits(trace).threads
    assert threads["producer"]["blocked_ms"] >= NAPS_MS * 0.98
    assert threads["producer"]["waits"] >= NAPS
    assert threads["spinner"]["running_ms"] >= NAPS_MS * 0.9


@needs_root
def test_stacks_that_perf_took_at_switches_give_the_functions(kerntide, programs):
    trace = perf_record(kerntide, programs.build("waiting.c"), options=[
        "--switch-events", "-e", "context-switches/period=1/", "--call-graph", "dwarf,1024"])
    assert Waits(trace).longest("reader")["function"] == "read_the_pipe"


def test_a_range_of_time_clips_each_span(waiting):
    whole = Waits(waiting).threads["producer"]
    early, late = (Waits(waiting, option, "100ms").threads.get("producer", dict.fromkeys(PARTS, 0))
                   for option in ("--to", "--from"))
    for part in PARTS:
        assert early[part] + late[part] == pytest.approx(whole[part], abs=0.01)
    assert sum(early[part] for part in PARTS) <= 100.01


def test_filters_and_formats(waiting):
    reader = Waits(waiting).threads["reader"]
    assert Waits(waiting, "--tid", reader["tid"]).threads == {"reader": reader}
    assert "no thread passes" in Waits(waiting, "--pid", 1).warnings
    rows = list(csv.DictReader(io.StringIO(waiting.run("waits", "--format", "csv").stdout)))
    assert len(rows) == len(Waits(waiting).rows)
    assert {"thread", "tid", "function", "reason", "waker", "count", "ms"} <= set(rows[0])
    assert "running_ms" in waiting.run("waits").stdout


def test_a_trace_without_switches_says_how_to_get_them(shares_trace):
    assert "--profile waits" in shares_trace.run("waits", status=1).stderr


@needs_root
@pytest.mark.parametrize("under", [(), WITHOUT_BPF], ids=["as it is", "without BPF"])
def test_lost_stacks_cost_no_time_and_are_reported(kerntide, under):
    script = ("import sys, time\nprint(flush=True); sys.stdin.read(1)\n"
              "for _ in range(100): time.sleep(0.001)\nprint(flush=True); sys.stdin.read(1)")
    recorder = kerntide.start("record", "--stacks", "cswitch", "--buffer", "128K", "--",
                              find_tool("python3"), "-c", script, stdin=subprocess.PIPE,
                              under=under)
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write(b"x")
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    finish(recorder)
    waits = Waits(kerntide.trace())
    (thread,) = waits.threads.values()
    assert thread["waits"] >= 100 and thread["blocked_ms"] >= 99
    assert "lost their stacks" in waits.warnings


@needs_root
@pytest.mark.parametrize("options, expected", [([], False), (["--stacks", "cswitch"], True)])
def test_preemptions_have_stacks_only_on_request(kerntide, programs, options, expected):
    program = programs.build("waiting.c")
    trace = kerntide.record("taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                            f"{program} & {program}; wait", options=[*options, *WAITS])
    switches = events_of(trace, "switch_out")
    assert {"stack" in event for event in switches if event["state"] == "ready"} == {expected}
    assert {"stack" in event for event in switches if event["state"] == "sleeping"} == {True}
