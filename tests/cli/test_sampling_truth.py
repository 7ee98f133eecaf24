"""Under the default settings, samples agree with what programs know of their own time."""

import json
import os
import re
import signal

import pytest
from pytest import approx

from support.checks import has_calls, stacks_through
from support.known_times import (NOT_SAMPLED, assert_alternating_times, assert_quarter_is_found,
                                 samples_under)
from support.machine import (WITHOUT_BPF, find_tool, full, needs_root, needs_spare_samples,
                             needs_user_only_sampling)
from support.processes import let_run, read_pid, wait_until
from support.tool import TRUNCATED, finish

# The kernel swaps two threads' timers only when one follows the other on a CPU.
ON_ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]


@pytest.fixture(params=[pytest.param("root", marks=needs_root),
                        pytest.param("ordinary", marks=needs_user_only_sampling)])
def anyone(request):
    """The program as root, whose timers are the CPUs', and as a user whose are the threads'."""
    return request.getfixturevalue("kerntide" if request.param == "root" else "ordinary_kerntide")


@pytest.mark.parametrize("child", ["thread", "fork"])
def test_work_between_short_children_is_sampled_like_any_other(anyone, programs, child):
    # As the shell's child, it has only inherited its timers.
    trace = anyone.record(*ON_ONE_CPU, "sh", "-c", '"$@"; true', "sh",
                          programs.build("alternating.c"), 1200, child)
    assert_alternating_times(trace, trace.recording.stdout)


@pytest.mark.parametrize("child", ["thread", full("fork")])
def test_and_so_it_is_in_an_attached_process(anyone, programs, child):
    target = anyone.spawn(*ON_ONE_CPU, programs.build("alternating.c"), 1200, child, "wait")
    recorder = anyone.start("record", "-p", read_pid(target))
    wait_until(anyone.trace().path.exists, "it attaches")
    target.send_signal(signal.SIGUSR1)
    output = finish(target).stdout
    finish(recorder)
    assert_alternating_times(anyone.trace(), output)


def test_a_shell_that_starts_subshells_has_its_own_time_sampled(anyone):
    script = 'for ((i = 0; i < 1000; i++)); do for ((j = 0; j < 150; j++)); do :; done; (:); done'
    trace = anyone.record(*ON_ONE_CPU, "bash", "-c", script + "; echo $$; times")
    pid, user_s, kernel_s = re.match(r"(\d+)\n0m(\S+)s 0m(\S+)s", trace.recording.stdout).groups()
    user_ms, all_ms = 1000 * float(user_s), 1000 * (float(user_s) + float(kernel_s))
    sampled_ms = trace.totals("process", "--pid", pid, column="ms")["bash"]
    # The kernel divides the time between the modes by its own few ticks.
    if trace.summary()["kernel_ms"] is None:
        assert 0.6 * user_ms <= sampled_ms <= 1.1 * all_ms
    else:
        assert sampled_ms == approx(all_ms, abs=4 * all_ms ** 0.5)


@pytest.mark.parametrize("period_ns, mode",
                         [(1_003_009, []), full(501_504, []), (2_006_018, ["sleep"])])
def test_work_in_step_with_the_rate_gets_its_true_share(anyone, programs, period_ns, mode):
    program = programs.build("clockwork.c")
    assert_quarter_is_found(anyone.record(program, period_ns, 3000, *mode))


def test_the_rate_holds_and_every_sample_weighs_the_same(anyone, programs):
    trace = anyone.record(programs.build("shares.c"), 1000)
    row = trace.rows("function")[0]
    assert row["function"] == "sixty"
    assert row["samples"] == approx(600 * 0.997, rel=0.1)
    assert row["value"] == row["samples"] * (10**9 // 997)


@needs_root
def test_root_samples_threads_that_are_shorter_than_a_period(kerntide, programs):
    trace = kerntide.record(programs.build("short_threads.c"), 3000)
    summary = trace.summary()
    assert summary["sampled_ms"] >= 0.9 * summary["cpu_ms"] >= 0.9 * 1200
    assert samples_under(trace, "short_job") >= 0.9 * 1200


@needs_root
def test_nothing_is_kept_of_the_processes_that_share_the_cpus(kerntide, programs, tmp_path):
    bystander = tmp_path / "bystander"
    bystander.write_bytes(programs.build("busy.c").read_bytes())
    bystander.chmod(0o755)
    pids = {read_pid(kerntide.spawn(bystander)) for _ in range(2)}
    trace = kerntide.record(programs.build("short_threads.c"), 500)
    assert {row["process"] for row in trace.rows("process")} == {"short_threads"}
    assert not pids & {row["pid"] for row in trace.rows("process")}
    assert not re.search("bystander|keep_busy", json.dumps(trace.answer("info")))
    assert samples_under(trace, "keep_busy") == 0


@needs_root
def test_the_lost_samples_of_other_processes_are_not_the_targets(kerntide, programs):
    sleeper = kerntide.spawn("sleep", 600)
    bystander = read_pid(kerntide.spawn(programs.build("busy.c")))
    recorder = kerntide.start("record", "-p", sleeper.pid)
    wait_until(kerntide.trace().path.exists, "it attaches")
    let_run(bystander, 50)
    recorder.send_signal(signal.SIGSTOP)
    let_run(bystander, 400)
    recorder.send_signal(signal.SIGCONT)
    let_run(bystander, 50)
    recorder.send_signal(signal.SIGINT)
    finish(recorder)
    assert kerntide.trace().summary()["lost"] == 0


# While the recorder is stopped, the target overfills the ring of task records, ends one child and
# starts another. Afterwards a stranger is given the pid of the first.
LOSE_TASK_RECORDS = """
mkfifo go
"$1" record -- sh -c '
    sleep 600 & echo $! >ended
    sleep 0.3; kill -STOP $PPID
    for i in $(seq 2500); do /bin/true; done
    kill $(cat ended); wait
    "$0" 600 &
    sleep 0.1; kill -CONT $PPID; sleep 0.4
    echo >go; wait; cat go' "$2" &
cat go
echo $(($(cat ended) - 1)) >/proc/sys/kernel/ns_last_pid
"$3" 700000 400 & stranger=$!
wait $stranger; echo >go; wait
test $stranger = $(cat ended)
"""


@needs_root
def test_lost_task_records_neither_hide_a_child_nor_let_a_stranger_in(kerntide, programs):
    # In a namespace of its own, the script can choose the next pid.
    finish(kerntide.spawn("unshare", "--pid", "--fork", "--mount-proc", *ON_ONE_CPU, "sh", "-c",
                          LOSE_TASK_RECORDS, "sh", kerntide.program, programs.build("shares.c"),
                          programs.build("clockwork.c")))
    trace = kerntide.trace()
    assert "records of processes and mappings were lost" in trace.warnings()
    assert trace.totals("command", column="ms")["shares"] >= 300
    assert trace.totals("command", column="ms")["sleep"] < 50


@pytest.fixture
def half_missed(ordinary_kerntide, programs):
    """400 ms that a thread's timer can sample, and then 400 that it cannot."""
    return ordinary_kerntide.record("sh", "-c", '"$0" 400; exec "$1" 1000',
                                    programs.build("shares.c"), programs.build("short_threads.c"))


@needs_user_only_sampling
def test_time_that_a_user_cannot_sample_is_a_row_and_lowers_the_shares(half_missed):
    rows = {row["function"]: row for row in half_missed.rows("function")}
    summary, missing = half_missed.summary(), rows[NOT_SAMPLED]
    assert missing["samples"] == 0
    assert missing["ms"] == approx(summary["cpu_ms"] - summary["sampled_ms"], abs=0.01)
    assert missing["ms"] == approx(summary["not_sampled_ms"]) and missing["ms"] >= 380
    assert rows["sixty"]["percent"] == approx(100 * 240 / summary["cpu_ms"], abs=3)
    assert summary["samples"] == sum(row["samples"] for row in rows.values())


@needs_user_only_sampling
def test_the_missing_time_is_in_trees_and_exports_but_not_in_a_mode(half_missed):
    stacks, missing_ms = half_missed.stacks(), half_missed.summary()["not_sampled_ms"]
    assert stacks[(NOT_SAMPLED,)] == approx(missing_ms * 0.997, abs=1)
    assert NOT_SAMPLED in half_missed.run("report", "--tree").stdout
    assert NOT_SAMPLED not in half_missed.shares()


@needs_user_only_sampling
def test_every_reader_gives_a_share_of_the_whole(half_missed):
    share = half_missed.totals("function", column="percent")["sixty"]
    title = re.search(r"([\d.]+)% of the total", half_missed.run("annotate", "sixty").stdout)
    assert float(title[1]) == approx(share, abs=0.1)
    assert half_missed.totals("line", column="ms")[NOT_SAMPLED] == approx(
        half_missed.summary()["not_sampled_ms"])
    rows = {row["function"]: row
            for row in half_missed.table("comparison", "compare", half_missed.path)}
    assert NOT_SAMPLED in rows
    assert [value for name, value in rows["sixty"].items() if "percent" in name] == approx(
        [share] * sum("percent" in name for name in rows["sixty"]), abs=0.01)


@needs_user_only_sampling
def test_naming_the_timer_does_not_open_the_gate_to_unsampled_work(ordinary_kerntide, programs):
    ordinary_kerntide.record(programs.build("shares.c"), 100, output="old.tide")
    ordinary_kerntide.record(programs.build("short_threads.c"), 1000, output="new.tide")
    ordinary_kerntide.run("compare", "old.tide", "--vs", "new.tide", "--source", "cpu-clock",
                          "--fail-above", 5, status=3)


def test_what_an_overflow_source_misses_in_short_threads_is_such_a_row_too(kerntide, programs):
    trace = kerntide.record(programs.build("short_threads.c"), 500, options=["-e", "task-clock"])
    (source,) = trace.table("sources", "info")
    missing = trace.totals("function", column="value")[NOT_SAMPLED]
    assert missing == source["count"] - source["value"] >= 0.8 * 200e6


def test_a_program_that_hardly_ran_gets_no_such_row(anyone):
    assert NOT_SAMPLED not in anyone.record("sleep", 0.1).totals("function")


@needs_root
def test_an_unlock_is_not_blamed_for_the_time_that_interrupts_were_off(kerntide):
    trace = kerntide.record(*ON_ONE_CPU, find_tool("perf"), "bench", "sched", "pipe", "-l", 100_000)
    functions = trace.totals("function")
    assert not [name for name in functions if re.match(r"_raw_spin_unlock_irq|finish_task", name)]
    masked = [stack for stack in trace.stacks() if stack[-1].startswith("[interrupts off]")]
    assert masked and all(stack[-1] == f"[interrupts off] in {stack[-2]}" for stack in masked)


@needs_spare_samples
def test_no_page_fault_of_a_burst_is_lost(anyone, programs):
    trace = anyone.record(programs.build("fault_burst.c"), 400, options=["-e", "page-faults"])
    (source,) = trace.table("sources", "info")
    assert (source["lost"], source["samples"]) == (0, source["count"])
    assert trace.totals("function")["burst"] == 400 * 256
    assert all(has_calls(stack, "main", "burst") or stack == (TRUNCATED, "burst")
               for stack in trace.stacks() if "burst" in stack)


@needs_spare_samples
def test_nor_while_the_recorder_is_stopped_though_stacks_are_then_cut(anyone, programs):
    # The rings of two CPUs would have room for the top of every stack.
    trace = anyone.record(*ON_ONE_CPU, "sh", "-c", 'kill -STOP $PPID; "$0" 40; kill -CONT $PPID',
                          programs.build("fault_burst.c"), options=["-e", "page-faults"],
                          under=() if anyone.is_ordinary else WITHOUT_BPF)
    stacks = stacks_through(trace, "burst")
    assert sum(stacks.values()) == 40 * 256
    assert 0 < stacks[(TRUNCATED, "burst")] < 40 * 256
    assert "came too fast" in trace.warnings()
