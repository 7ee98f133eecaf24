"""A circular recording holds its latest part whole, and says how much that is."""

import datetime
import os
import signal
import time

import pytest

from support.checks import assert_whole_stacks
from support.known_times import Steal
from support.machine import IS_ROOT, IS_SANITIZED
from support.processes import anonymous_kib, let_run, wait_until
from support.sessions import events_of, marks_of

TICKS = ["--provider", "Test.Ticker"]


@pytest.fixture
def ticker(programs):
    return programs.instrumented("ticker.c")


def test_what_fits_is_all_there(kerntide, programs):
    program, steal = programs.build("shares.c"), Steal()
    trace = kerntide.record(program, 300, options=["--circular", "8M"])
    assert trace.summary()["cpu_ms"] == steal.cpu_time(300)
    assert "circular" not in trace.warnings()


def test_the_end_of_a_command_is_kept_with_names_from_its_start(kerntide, programs):
    trace = kerntide.record("sh", "-c", f"{programs.build('shares.c')} 2500; exit 7", status=7,
                            options=["--circular", "16K", "-F", 5000])
    summary = trace.summary()
    assert summary["finished"] and 0 < summary["sampled_ms"] < 2000
    assert "in the last" in trace.recording.stderr
    assert "of a circular recording" in trace.warnings()
    assert_whole_stacks(trace, "main", "ten")


def test_times_and_cpu_time_are_of_the_part_that_is_held(sessions, programs):
    sessions.start("one", "-p", sessions.target(programs.build("busy.c")), "--circular", "16K",
                   "-F", 1500)
    sessions.wait_until_overwritten("one", 1500)
    before = time.time()
    summary = sessions.save("one").summary()
    assert summary["cpu_ms"] <= summary["duration_ms"] + 10
    assert summary["sampled_ms"] <= summary["cpu_ms"] * 1.1 + 10
    # The start is given in whole seconds.
    started = datetime.datetime.fromisoformat(summary["started"].replace("Z", "+00:00"))
    assert before - 1.1 <= started.timestamp() + summary["duration_ms"] / 1000 <= time.time()


def test_the_latest_events_are_kept_without_a_gap(sessions, ticker):
    sessions.start("one", "-p", sessions.target(ticker, 20, 16), *TICKS, "--circular", "256K")
    sessions.run("mark", "one", "overwritten")
    marked_ms = sessions.rows()["one"]["elapsed_ms"]
    sessions.wait_until_overwritten("one", marked_ms + 600)
    sessions.run("mark", "one", "kept")
    written = sessions.rows()["one"]["events"] - 2
    trace = sessions.save("one")
    numbers = [event["fields"]["number"] for event in events_of(trace, "--event", "Tick")]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert numbers[0] > 0 and numbers[-1] >= written - 1
    assert marks_of(trace) == ["kept"]
    assert 64 * 1024 < trace.path.stat().st_size < 400 * 1024


def test_a_loss_that_was_overwritten_is_not_counted(sessions, ticker):
    target = sessions.target(ticker, 2, 256)
    recorder = sessions.start("one", "-p", target, *TICKS, "--circular", "256K", "--buffer", "128K")
    sessions.wait_for("one", events=1)
    os.kill(recorder, signal.SIGSTOP)
    let_run(target, 20)
    time.sleep(1)
    os.kill(recorder, signal.SIGCONT)
    sessions.wait_for("one", lost=1)
    sessions.wait_until_overwritten("one", sessions.rows()["one"]["elapsed_ms"] + 100)
    events = events_of(sessions.save("one"), "--lost")
    numbers = [event["fields"]["number"] for event in events if event["event"] == "Tick"]
    lost = sum(event["fields"]["count"] for event in events if event["event"] == "lost")
    assert lost < sessions.rows()["one"]["lost"]
    assert len(numbers) + lost >= numbers[-1] - numbers[0] + 1


def test_a_thread_that_hung_long_ago_still_shows_where(sessions, programs):
    target = sessions.target(programs.build("hang.c"))
    sessions.start("one", "-p", target, "--trace", "cswitch", "--stacks", "cswitch",
                   "--circular", "16K")
    os.kill(target, signal.SIGUSR1)
    sessions.wait_until_overwritten("one", sessions.rows()["one"]["elapsed_ms"] + 500)
    trace = sessions.stop("one")
    assert "next: kerntide waits" in trace.recording.stderr
    tables, duration_ms = trace.answer("waits")["tables"], trace.summary()["duration_ms"]
    threads = {row["thread"]: row for row in tables["threads"]}
    assert set(threads) == {"hang", "restless"}
    assert threads["hang"]["blocked_ms"] == pytest.approx(duration_ms, abs=0.01)
    assert threads["restless"]["lifetime_ms"] == pytest.approx(duration_ms, abs=0.01)
    if IS_ROOT:
        assert [row["function"] for row in tables["waits"] if row["thread"] == "hang"] == ["hang"]


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer holds on to freed memory")
def test_memory_stays_flat_as_the_ring_goes_round(sessions, ticker):
    recorder = sessions.start("one", "-p", sessions.target(ticker, 10, 4000), *TICKS,
                              "--circular", "4M")
    sessions.wait_for("one", events=5_000)
    before_kib = anonymous_kib(recorder)
    sessions.wait_for("one", events=sessions.rows()["one"]["events"] + 25_000)
    # 100 MB have passed through. The queue keeps up to 8 MiB of spare blocks, and holds more for a
    # moment whenever the resolver has had to wait for a CPU.
    wait_until(lambda: anonymous_kib(recorder) < before_kib + 12 * 1024, "memory is as it was",
               timeout_s=10)
    assert sessions.rows()["one"]["bytes"] <= 4 * 1024 * 1024


@pytest.mark.parametrize("options, words", [
    (["--circular", "1K"], "at least"),
    (["--circular", "100000G"], "more memory"),
    (["--circular", "1M", "--max-size", "1M"], "only one"),
])
def test_a_size_that_cannot_work_is_refused(kerntide, options, words):
    assert words in kerntide.run("record", *options, "--", "true", status=2).stderr
