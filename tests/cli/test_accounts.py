"""A trace says how much it missed, and what to do about that."""

import os
import re
import signal

import pytest
from pytest import approx

from support.known_times import FINE, Steal, assert_time_is_sampled_or_lost, samples_under
from support.machine import WITHOUT_BPF, needs_root, needs_user_only_sampling
from support.processes import exact_cpu_ms, let_run, read_pid, wait_until
from support.tool import finish

GAP_WARNING = "samples cover only"


def test_cpu_time_is_what_the_kernel_charged(kerntide, programs):
    program, steal = programs.build("system_calls.c"), Steal()
    trace = kerntide.record(program)
    assert trace.summary()["cpu_ms"] == steal.cpu_time(int(trace.recording.stdout))


def test_cpu_time_includes_threads_and_children(kerntide, programs):
    family, threads, steal = programs.build("family.c"), programs.build("threads.c"), Steal()
    trace = kerntide.record(family, threads, "alpha", 100, "beta", 100)
    assert trace.summary()["cpu_ms"] == steal.cpu_time(500)


def test_cpu_time_of_an_attached_process_starts_at_the_attachment(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    let_run(pid, 400)

    def stop():
        os.kill(pid, signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED)
        return exact_cpu_ms(pid)

    before_ms, steal = stop(), Steal()
    recorder = kerntide.start("record", "-p", pid)
    wait_until(kerntide.trace().path.exists, "it attaches")
    os.kill(pid, signal.SIGCONT)
    let_run(pid, 300)
    used_ms = stop() - before_ms
    recorder.send_signal(signal.SIGINT)
    finish(recorder)
    assert kerntide.trace().summary()["cpu_ms"] == steal.cpu_time(used_ms)


def test_sleep_is_duration_and_not_cpu_time(kerntide):
    steal = Steal()
    summary = kerntide.record("sleep", 0.4).summary()
    assert summary["duration_ms"] >= 400 and summary["cpu_ms"] < 20 + steal.most_ms()


@needs_root
def test_a_full_account_has_kernel_time_and_no_gap(kerntide, programs):
    trace = kerntide.record(programs.build("system_calls.c"), options=FINE)
    modes = trace.totals("mode", column="percent")
    assert [modes["user"], modes["kernel"]] == approx([40, 60], abs=10)
    summary = trace.summary()
    assert summary["sampled_ms"] == approx(int(trace.recording.stdout), rel=0.08)
    assert summary["lost"] == 0
    has_gap = summary["sampled_ms"] < 0.9 * summary["cpu_ms"]
    assert (GAP_WARNING in trace.warnings()) == has_gap


@needs_user_only_sampling
def test_an_ordinary_user_is_told_of_missing_kernel_time(ordinary_kerntide, programs):
    program, steal = programs.build("system_calls.c"), Steal()
    trace = ordinary_kerntide.record(program)
    assert trace.summary()["cpu_ms"] == steal.cpu_time(int(trace.recording.stdout))
    assert samples_under(trace, "in_user") == approx(200, rel=0.15)
    assert not trace.totals("mode")["kernel"]
    assert re.search(f"{GAP_WARNING}.*kernel time.*sudo", trace.warnings())
    assert "sudo" in trace.recording.stderr


def test_thousands_of_short_processes_are_sampled_or_the_gap_is_explained(kerntide, programs):
    program, steal = programs.build("short_lives.c"), Steal()
    trace = kerntide.record(program, 3000)
    summary = trace.summary()
    assert summary["cpu_ms"] == steal.cpu_time(int(trace.recording.stdout))
    if summary["sampled_ms"] < 0.85 * summary["cpu_ms"]:
        assert re.search(f"{GAP_WARNING}.*short processes.*-F", trace.warnings())


@pytest.mark.parametrize("resumed_ms", [100, 0], ids=["midway", "at the end"])
def test_samples_lost_while_the_recorder_is_stopped_are_counted(without_bpf, programs, resumed_ms):
    target = without_bpf.spawn(programs.build("busy.c"))
    pid, steal = read_pid(target), Steal()
    recorder = without_bpf.start("record", "--buffer", "256K", *FINE, "-p", pid)
    wait_until(without_bpf.trace().path.exists, "it attaches")
    recorder.send_signal(signal.SIGSTOP)
    let_run(pid, 400)
    if resumed_ms:
        recorder.send_signal(signal.SIGCONT)
        let_run(pid, resumed_ms)
    target.kill()
    target.wait()
    recorder.send_signal(signal.SIGCONT)
    assert "samples were lost" in finish(recorder).stderr

    summary = without_bpf.trace().summary()
    assert summary["lost"] > 1200
    assert_time_is_sampled_or_lost(summary, steal)
    assert re.search("lost.*--buffer", without_bpf.trace().warnings())


def test_a_tiny_buffer_loses_nothing_unannounced(kerntide, programs):
    trace = kerntide.record(programs.build("shares.c"), 500, options=["--buffer", "128K"])
    summary = trace.summary()
    assert summary["samples"] + summary["lost"] == approx(500, rel=0.1)
    assert not summary["lost"] or "--buffer" in trace.warnings()


@pytest.fixture(scope="module")
def flawed(module_kerntide, programs):
    """A trace with truncated stacks, and a module without symbols."""
    program = programs.build("deep.c", "-s", "-Wl,--export-dynamic-symbol=bottom")
    return module_kerntide.record(program, 200, under=WITHOUT_BPF)


@pytest.mark.parametrize("question", ["report", "report --by thread", "report --tree",
                                      "report --callers bottom", "annotate bottom"])
def test_every_report_states_the_accounts(flawed, question):
    result = flawed.run(*question.split())
    assert re.search(r"covering .* of .* CPU time\n.*\d+ lost; \d+ stacks truncated", result.stdout)
    assert "64 KiB" in result.stderr and "no symbols for deep" in result.stderr
    answer = flawed.answer(*question.split())
    assert answer["tables"]["summary"] == [flawed.summary()]
    assert "64 KiB" in "".join(answer["warnings"])


def test_a_trace_without_samples_says_why(kerntide):
    trace = kerntide.record("true", options=["-F", 1])
    assert trace.summary()["samples"] == 0
    assert "no samples" in trace.warnings()
    for question in (["report"], ["report", "--tree"], ["export"], ["symbolize"]):
        trace.run(*question)
