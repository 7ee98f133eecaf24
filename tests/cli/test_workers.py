"""Threads that share the draining and the unwinding change nothing that is recorded."""

import os
import signal
from collections import Counter
from pathlib import Path

import pytest

from support.checks import assert_whole_stacks
from support.known_times import FINE, Steal, assert_time_is_sampled_or_lost
from support.processes import let_run, read_pid, wait_until
from support.tool import finish

# Samples then come in batches that are large enough to be shared.
SHARED = ["--workers", 4, "-F", 4000, "--buffer", "16M"]


def thread_names(pid):
    return Counter((task / "comm").read_text().strip()
                   for task in Path(f"/proc/{pid}/task").iterdir())


def test_stacks_are_whole_while_processes_come_and_go(kerntide, programs):
    deep = programs.build("deep.c")
    trace = kerntide.record("sh", "-c", f"{deep} 50 & for i in $(seq 30); do env true; done; wait",
                            options=SHARED)
    assert_whole_stacks(trace, "main", *["descend"] * 50, "bottom")


def test_what_is_lost_is_counted(without_bpf, programs):
    target = without_bpf.spawn(programs.build("busy.c"))
    pid, steal = read_pid(target), Steal()
    recorder = without_bpf.start("record", "--workers", 4, *FINE, "-p", pid)
    wait_until(without_bpf.trace().path.exists, "it attaches")
    recorder.send_signal(signal.SIGSTOP)
    let_run(pid, 400)
    recorder.send_signal(signal.SIGCONT)
    let_run(pid, 200)
    target.kill()
    target.wait()
    finish(recorder)
    summary = without_bpf.trace().summary()
    assert summary["lost"] > 200 and summary["samples"] > 150
    assert_time_is_sampled_or_lost(summary, steal)


def test_a_session_is_saved_and_goes_on(sessions, programs):
    pid = sessions.target(programs.build("busy.c"))
    recorder = sessions.start("shared", "-p", pid, "--circular", "1M", *SHARED)
    names = thread_names(recorder)
    assert names["drainer"] == names["unwinder"] == 3
    let_run(pid, 100)
    saved = sessions.save("shared")
    let_run(pid, 100)
    stopped = sessions.stop("shared")
    assert saved.summary()["samples"] < stopped.summary()["samples"]
    for trace in (saved, stopped):
        assert_whole_stacks(trace, "main")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) >= 16, reason="needs under 16 CPUs")
def test_a_small_machine_gets_no_more_threads(sessions, programs):
    recorder = sessions.start("alone", "-p", sessions.target(programs.build("busy.c")))
    assert thread_names(recorder).total() == 2


@pytest.mark.parametrize("count", [0, 65])
def test_a_count_out_of_range_is_refused(kerntide, count):
    assert "from 1 to 64" in kerntide.run("record", "--workers", count, "true", status=2).stderr
