"""Verdicts on whole runs: their CPU time, their elapsed time, and how they ended."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.foreign import written
from support.framing import chunks
from support.known_times import Steal, between
from support.machine import CHECKOUT, needs_full
from support.made_up_traces import HEADER, repeated
from support.perf_data import MS, PerfData
from support.processes import is_running, read_pid, wait_until
from support.tool import finish

GATE = ("--fail-above", 5)
END_TABLE = 16
EXITED, DURATION = 0, 1


@pytest.fixture(scope="module")
def errands(programs):
    return programs.build("errands.c")


def record_set(kerntide, name, *command, options=(), runs=8, status=0):
    kerntide.run("record", "--repeat", runs, "-o", name, *options, "--", *command, status=status)
    return name


@pytest.fixture(scope="module")
def usual(module_kerntide, errands):
    return module_kerntide.folder / record_set(module_kerntide, "usual.tide", errands, "work:50")


def totals(answer):
    return {row["measure"]: row for row in answer["tables"]["totals"]}


def verdicts(answer):
    return tuple(row["verdict"] for row in answer["tables"]["totals"])


def all_verdicts(answer):
    return {row["verdict"] for table in answer["tables"].values() for row in table
            if "verdict" in row}


@pytest.fixture
def made_up(kerntide):
    """Writes a set of runs with the given times in ms, each set later than the last."""
    names, clock = itertools.count(), itertools.count(1)

    def write_run(functions, cpu, elapsed, ready=0, kernel=None, reason=EXITED, start=None):
        parts = [repeated(1, 1, name="start_unix_ns", value=str(start or next(clock))),
                 repeated(2, 1, id=1, name="timer", unit="ns", period=MS,
                          flags=int(kernel is not None)),
                 repeated(3, 1, id=1, pid=9, name="made"),
                 repeated(4, 1, id=1, process=1, tid=9, name="made"),
                 repeated(5, 1, id=1, flags=1, path="/made")]
        for number, (name, ms) in enumerate(functions.items(), 1):
            parts += [repeated(6, 1, id=number, module=1, address=number, size=1, name=name),
                      repeated(7, 1, id=number, module=1, address=number, function=number),
                      repeated(8, 1, id=number, frame=number),
                      repeated(10, ms, source=1, period=MS, thread=1, stack=number)]
        own = {"command_ending": 1, "command_elapsed_ns": round(elapsed * MS),
               "command_ready_ns": round(ready * MS)} if reason == EXITED else {}
        parts += [repeated(11, 1, cpu_ns=round(cpu * MS), kernel_ns=(kernel or 0) * MS),
                  repeated(END_TABLE, 1, time_ns=round(elapsed * MS), reason=reason, **own)]
        path = kerntide.folder / f"{next(names)}.tide"
        path.write_bytes(HEADER + b"".join(parts))
        return path.name

    def write_set(cpu, elapsed=None, functions=None, spread=(-0.3, 0, 0.2, 0.1) * 2, **more):
        return [write_run({"work": round(cpu + each)} if functions is None else functions,
                          cpu + each, (elapsed or cpu) + each, **more) for each in spread]

    return write_set


@pytest.mark.parametrize("user", ["kerntide", "ordinary_kerntide"])
def test_twice_the_work_in_short_threads_is_slower(request, errands, user):
    kerntide = request.getfixturevalue(user)
    old = record_set(kerntide, "old.tide", errands, "work:40")
    new = record_set(kerntide, "new.tide", errands, "farm:80")
    answer = kerntide.answer("compare", old, "--vs", new, *GATE, status=3)
    cpu = totals(answer)["cpu"]
    assert cpu["verdict"] == answer["tables"]["total"][0]["verdict"] == "slower"
    assert 40 <= cpu["base_ms"] < 60 and cpu["new_ms"] >= 80
    assert "faster" not in all_verdicts(answer)


def test_four_times_the_elapsed_time_is_slower(kerntide, errands):
    old = record_set(kerntide, "old.tide", errands, "work:10", "sleep:70")
    new = record_set(kerntide, "new.tide", errands, "work:10", "sleep:310")
    elapsed = totals(kerntide.answer("compare", old, "--vs", new, *GATE, status=3))["elapsed"]
    assert elapsed["verdict"] == "slower"
    assert elapsed["base_ms"] >= 80 and elapsed["new_ms"] >= 320
    assert "elapsed time is at least" in kerntide.run(
        "compare", old, "--vs", new, "--fail-above", 50, status=3).stderr
    assert totals(kerntide.answer("compare", new, "--vs", old))["elapsed"]["verdict"] == "faster"


@needs_full
def test_a_tenth_more_is_slower_nine_times_in_ten(kerntide, errands):
    found = 0
    for _ in range(10):
        old = record_set(kerntide, "old.tide", errands, "work:50")
        new = record_set(kerntide, "new.tide", errands, "work:55")
        found += totals(kerntide.answer("compare", old, "--vs", new))["cpu"]["verdict"] == "slower"
    assert found >= 9


def test_a_stray_run_does_not_hide_a_change(kerntide, made_up):
    old, new = made_up(100), made_up(110, spread=(0, 1, -1, 0, 60, 1, -1, 0))
    cpu = totals(kerntide.answer("compare", *old, "--vs", *new, *GATE, status=3))["cpu"]
    assert (cpu["base_ms"], cpu["new_ms"], cpu["change_percent"]) == (100, 117.5, 17.5)
    assert 5 < cpu["low"] < 10 and cpu["high"] >= 17.5


def test_probes_alone_are_gated_on_whole_runs_too(kerntide, programs):
    program = programs.instrumented("probes/scripted.c", f"-I{CHECKOUT}")
    old, new = (kerntide.record("sh", "-c", f"{program} parse:100:1000000; sleep {seconds}",
                                options=["--probes"], output=f"{seconds}.tide").path
                for seconds in (0, 1))
    answer = kerntide.answer("compare", old, "--vs", new, *GATE, status=3)
    assert totals(answer)["elapsed"]["verdict"] == "slower"
    assert answer["tables"]["comparison"][0]["verdict"] == "unclear"
    kerntide.run("compare", old, "--vs", new, "--probe", "parse", *GATE)


FAILURES = [("raise:11", 139, "killed by signal 11 (SIGSEGV)", (None, 11)),
            ("raise:15", 143, "killed by signal 15 (SIGTERM)", (None, 15)),
            ("exit:7", 7, "exited with status 7", (7, None))]


@pytest.mark.parametrize("step, status, words, fields", FAILURES, ids=[f[0] for f in FAILURES])
def test_a_failed_run_never_passes(kerntide, errands, usual, step, status, words, fields):
    failed = record_set(kerntide, "failed.tide", errands, step, status=status)
    summary = kerntide.trace("failed.1.tide").summary()
    assert (summary["exit_status"], summary["exit_signal"]) == fields
    assert words in summary["command_ended"]
    one = usual.with_name("usual.1.tide")
    for old, new, options in [(usual, failed, GATE), (failed, usual, GATE), (failed, failed, GATE),
                              (one, "failed.1.tide", GATE), (usual, failed, ())]:
        result = kerntide.run("compare", old, "--vs", new, *options, status=1)
        assert words in result.stderr and "failed.1.tide" in result.stderr and not result.stdout


@pytest.mark.parametrize("options", [["--probes"], ["--circular", "8M"], ["-e", "page-faults"]],
                         ids=lambda options: options[0])
def test_every_kind_of_recording_keeps_a_failure(kerntide, programs, options):
    program = programs.instrumented("probes/scripted.c", f"-I{CHECKOUT}")
    good, bad = (kerntide.record(program, "parse:100:1000", *more, options=options, output=name,
                                 status=status).path
                 for name, more, status in [("good", [], 0), ("bad", ["?"], 2)])
    assert "status 2" in kerntide.run("compare", good, "--vs", bad, *GATE, status=1).stderr


def test_failed_runs_can_be_looked_at_or_accepted(kerntide, errands):
    old, new = (kerntide.record(errands, f"work:{ms}", "exit:1", output=f"{ms}.tide", status=1).path
                for ms in (30, 150))
    assert "exited with status 1" in kerntide.run("compare", old, new).stderr
    kerntide.run("compare", old, "--vs", new, *GATE, "--ignore-failure", status=3)


def test_a_command_that_was_ended_at_its_duration_has_not_failed(kerntide):
    # It answers our signal with a status of its own.
    command = ["sh", "-c", "trap 'exit 9' TERM; while :; do :; done"]
    trace = kerntide.record(*command, options=["--duration", "300ms"], status=None)
    assert trace.summary()["command_ended"] == "was stopped with the recording"
    answer = kerntide.answer("compare", trace.path, "--vs", trace.path, *GATE)
    assert verdicts(answer) == ("unclear", "unclear") and totals(answer)["elapsed"]["high"] is None


def test_a_run_that_hangs_until_its_duration_is_slower_and_not_faster(kerntide, made_up):
    old, hung = made_up(100), made_up(20, 1000, reason=DURATION)
    answer = kerntide.answer("compare", *old, "--vs", *hung, *GATE, status=3)
    assert verdicts(answer) == ("unclear", "slower") and "faster" not in all_verdicts(answer)
    answer = kerntide.answer("compare", *hung, "--vs", *old, *GATE)
    assert verdicts(answer) == ("unclear", "faster") and "slower" not in all_verdicts(answer)


@pytest.mark.parametrize("span, verdict", [(1000, "slower"), (2000, "unclear")])
def test_cpu_time_is_compared_over_equal_durations_only(kerntide, made_up, span, verdict):
    old, new = made_up(100, 1000, reason=DURATION), made_up(200, span, reason=DURATION)
    assert verdicts(kerntide.answer("compare", *old, "--vs", *new)) == (verdict, "unclear")


def test_a_run_that_broke_off_does_not_pass_the_gate(kerntide, usual):
    recorder = kerntide.start("record", "-o", "stopped.tide", "--",
                              "sh", "-c", "echo $$; exec sleep 60")
    read_pid(recorder)
    recorder.send_signal(signal.SIGINT)
    finish(recorder, 130)
    data = usual.with_name("usual.1.tide").read_bytes()
    (end,) = [chunk for chunk in chunks(data) if chunk.table == END_TABLE]
    (kerntide.folder / "cut.tide").write_bytes(data[:end.start])
    for name, words in [("stopped.tide", "interrupted by signal 2"), ("cut.tide", "has no end")]:
        assert words in kerntide.run("compare", usual, "--vs", name, *GATE, status=1).stderr
        assert "faster" not in all_verdicts(kerntide.answer("compare", usual, "--vs", name))


def test_elapsed_time_leaves_out_a_recorder_that_wakes_late(kerntide):
    started = time.monotonic()
    recorder = kerntide.start("record", "--", "sh", "-c", "echo $$; read word; exit 0",
                              stdin=subprocess.PIPE)
    pid = read_pid(recorder)
    recorder.send_signal(signal.SIGSTOP)
    wait_until(lambda: ") T" in Path(f"/proc/{recorder.pid}/stat").read_text(), "it to stop")
    time.sleep(0.1)
    recorder.stdin.write(b"\n")
    wait_until(lambda: not is_running(pid), "the command to exit")
    longest_ms = 1000 * (time.monotonic() - started)
    time.sleep(0.5)
    recorder.send_signal(signal.SIGCONT)
    finish(recorder)
    summary = kerntide.trace().summary()
    assert 100 <= summary["elapsed_ms"] <= longest_ms
    assert summary["duration_ms"] - summary["elapsed_ms"] > 490


def test_time_spent_waiting_for_a_cpu_is_stored(kerntide, errands):
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    for _ in range(2):
        kerntide.spawn(*on_one_cpu, errands, "work:60000")
    steal = Steal()
    path = kerntide.record(*on_one_cpu, errands, "work:100").path
    run = kerntide.answer("compare", path, path)["tables"]["inputs"][0]
    # It never sleeps, so it waited whenever it did not run.
    assert run["ready_ms"] > 30
    assert run["ready_ms"] + run["cpu_ms"] == between(0.95 * run["elapsed_ms"] - steal.most_ms(),
                                                      1.05 * run["elapsed_ms"] + steal.most_ms())


def test_load_that_came_between_two_sets_is_no_regression(kerntide, made_up):
    old, delayed, sleepy = made_up(100), made_up(100, 200, ready=100), made_up(100, 300, ready=100)
    answer = kerntide.answer("compare", *old, "--vs", *delayed, *GATE)
    assert verdicts(answer) == ("unclear", "unclear") and "--run" in "\n".join(answer["warnings"])
    answer = kerntide.answer("compare", *old, "--vs", *sleepy, *GATE, status=3)
    assert verdicts(answer) == ("unclear", "slower")


def test_runs_by_turns_measure_drift(kerntide, made_up):
    """The machine slows by half, and the new program takes 2% more throughout."""
    def runs(factor, first_start, step):
        return [made_up(factor * (100 + 7 * turn), spread=[0.1 * ((first_start + turn) % 3)],
                        start=first_start + step * turn)[0] for turn in range(8)]

    result = kerntide.answer("compare", *runs(1, 10, 10), "--vs", *runs(1.02, 15, 10))
    assert verdicts(result) == ("slower", "slower") and 1 < totals(result)["cpu"]["low"] < 2.3
    result = kerntide.answer("compare", *runs(1, 10, 1), "--vs", *runs(1.02, 100, 1))
    assert verdicts(result) == ("unclear", "unclear")


@pytest.mark.parametrize("old, new, expected", [
    # CPU time, samples in `moved` beside 500 in `rest`, and kernel time that may not be sampled.
    ((1000, 500, None), (600, 100, None), "faster"),
    ((1000, 500, None), (1000, 100, None), "unclear"),
    ((1000, 100, None), (1000, 500, None), "unclear"),
    ((1500, 500, None), (1100, 100, None), "unclear"),
    ((550, 50, None), (550, 1, None), "unclear"),
    ((1500, 500, 500), (1100, 100, 500), "faster"),
    ((1000, 500, 0), (1000, 100, 400), "unclear"),
], ids=["all is sampled", "it went out of sight", "it came into sight", "both miss a third",
        "a small part went", "the kernel's part stays", "it went to the kernel"])
def test_rows_claim_nothing_that_unsampled_time_could_explain(kerntide, made_up, old, new,
                                                              expected):
    old, new = (made_up(cpu, functions={"rest": 500, "moved": moved}, kernel=kernel)
                for cpu, moved, kernel in (old, new))
    rows = kerntide.answer("compare", *old, "--vs", *new)["tables"]["comparison"]
    assert {row["function"]: row["verdict"] for row in rows} == {"moved": expected,
                                                                 "rest": "unclear"}


def test_runs_without_a_sample_still_have_totals(kerntide, made_up):
    old, new = made_up(100), made_up(200, functions={})
    for first in (old, made_up(100, functions={})):
        answer = kerntide.answer("compare", *first, "--vs", *new, *GATE, status=3)
        assert verdicts(answer) == ("slower", "slower") and "faster" not in all_verdicts(answer)


def test_under_a_filter_the_gate_goes_by_the_selected_samples(kerntide, made_up):
    old, sleepy, heavy = made_up(100), made_up(100, 400), made_up(200)
    rows = totals(kerntide.answer("compare", *old, "--vs", *sleepy, "--zoom", "made", *GATE))
    assert (rows["cpu"]["basis"], rows["elapsed"]["base_ms"]) == ("samples", None)
    kerntide.run("compare", *old, "--vs", *heavy, "--zoom", "made", *GATE, status=3)


def test_an_import_has_only_its_samples_to_go_by(kerntide, made_up):
    data = PerfData()
    data.run("work", samples=300)
    imported = written(kerntide, data.as_file(), "perf.data").path
    answer = kerntide.answer("compare", *made_up(100), "--vs", imported, *GATE, status=3)
    cpu, elapsed = totals(answer).values()
    assert (cpu["basis"], cpu["new_ms"], elapsed["new_ms"]) == ("samples", 300, None)
    assert "perf.data lacks the kernel's account" in "\n".join(answer["warnings"])


def test_traces_that_do_not_say_how_their_command_ended_are_compared(kerntide, usual):
    released = kerntide.trace(CHECKOUT / "tests" / "fixtures" / "program.tide")
    summary = released.summary()
    assert summary["command_ended"] is None
    rows = totals(kerntide.answer("compare", usual, "--vs", released.path, *GATE, status=3))
    assert rows["cpu"]["new_ms"] == summary["cpu_ms"]
    assert rows["elapsed"]["new_ms"] == pytest.approx(summary["duration_ms"], rel=0.02)


def test_an_attached_process_is_timed_to_its_exit(kerntide):
    process = kerntide.spawn("sh", "-c", "read word", stdin=subprocess.PIPE)
    started = time.monotonic()
    recorder = kerntide.start("record", "-p", process.pid)
    wait_until(kerntide.trace().path.exists, "the recording")
    process.communicate(b"\n")
    longest_ms = 1000 * (time.monotonic() - started)
    finish(recorder)
    elapsed = totals(kerntide.answer("compare", "trace.tide", "--vs", "trace.tide"))["elapsed"]
    assert elapsed["basis"] == "recording" and 0 < elapsed["new_ms"] <= longest_ms
    assert elapsed["new_ms"] < kerntide.trace().summary()["duration_ms"]
