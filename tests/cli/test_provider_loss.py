"""Kept plus lost equals written, and neither side can harm the other."""

import os
import signal
from collections import defaultdict

import pytest

from support.machine import CHECKOUT
from support.processes import wait_until
from support.providers import Running, events_of, kept_count
from support.tool import finish

FLOOD = ["--provider", "Acme.Flood"]


@pytest.fixture
def flood(programs):
    return programs.instrumented("providers/flood.c")


def figures(output):
    """The events that flood.c wrote, and its peak resident memory in KiB."""
    return [int(word) for word in output.split()[-2:]]


def assert_balanced(trace, output=None):
    written, _ = figures(output or trace.recording.stdout)
    lost = trace.summary()["lost"]
    assert kept_count(trace) + lost == written
    return lost


def test_each_threads_events_are_whole_and_in_order(kerntide, flood):
    trace = kerntide.record(flood, 4, 20000, options=FLOOD)
    numbers = defaultdict(list)
    for event in events_of(trace):
        assert event["tid"] == event["fields"]["tid"] and 0 <= event["cpu"] < os.cpu_count()
        numbers[event["tid"]].append(event["fields"]["number"])
    assert list(numbers.values()) == [list(range(20000))] * 4


def test_a_full_ring_counts_exactly_what_it_drops(kerntide, flood):
    trace = kerntide.record(flood, 3, 3_000_000, options=[*FLOOD, "--buffer", "128K"])
    assert assert_balanced(trace) > 0


@pytest.mark.parametrize("buffer", ["128K", "32M"])
def test_signal_handlers_can_interrupt_any_write(kerntide, flood, buffer):
    trace = kerntide.record(flood, 2, 1_000_000, 3, "signals", options=[*FLOOD, "--buffer", buffer])
    assert_balanced(trace)
    assert figures(trace.recording.stdout)[0] > 6_000_000
    assert "overwrote" not in trace.recording.stderr


def test_thousands_of_short_threads_reuse_a_few_rings(kerntide, flood):
    trace = kerntide.record(flood, 4, 3, 1000, options=FLOOD)
    assert assert_balanced(trace) == 0
    assert all(event["tid"] == event["fields"]["tid"] for event in events_of(trace))
    # A ring for each would take two pages at least.
    assert figures(trace.recording.stdout)[1] < 4000 * 8 / 2


def test_a_busy_thread_takes_few_page_faults_and_an_idle_one_little_memory(kerntide, programs):
    output = kerntide.record(programs.instrumented("providers/first_lap.c"),
                             options=["--provider", "Acme.Lap"]).recording.stdout
    if "no huge pages" in output:
        pytest.skip("the kernel gives a memfd no huge pages here")
    idle_kib, fewest_faults = map(int, output.split())
    assert idle_kib < 512
    # It wrote 1,758 pages.
    assert fewest_faults < 400


def test_a_stopped_recorder_holds_nothing_up_and_the_loss_has_its_time(kerntide, flood):
    program = Running(kerntide, flood, 1, 1_000_000)
    recorder = program.attach("Acme.Flood", "trace.tide", "--buffer", "1M")
    recorder.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
    output = finish(program.process).stdout
    recorder.send_signal(signal.SIGCONT)
    finish(recorder)
    trace = kerntide.trace()
    # An event is 24 bytes, and the record of a thread or CPU 16.
    assert 0 <= assert_balanced(trace, output) - (1_000_000 - 2**20 // 24) < 100
    assert figures(output)[1] < 8 * 1024
    (loss,) = [row for row in trace.table("incidents", "info") if row["count"]]
    assert loss["time_ms"] >= events_of(trace)[-1]["time_ns"] / 1e6 - 0.001


def test_a_program_turns_off_a_session_whose_recorder_was_killed(kerntide, flood):
    program = Running(kerntide, flood, 1, 5_000_000)
    recorder = program.attach("Acme.Flood")
    recorder.kill()
    recorder.wait()
    assert figures(finish(program.process).stdout)[1] < 8 * 1024


def test_a_request_from_a_recorder_that_is_gone_enables_nothing(kerntide, programs):
    request = kerntide.record("printenv", "KERNTIDE_REQUESTS", options=["--provider", "*"])
    rounds = programs.instrumented("providers/rounds.c")
    for value in (request.recording.stdout.strip(), "junk", ":" * 50, "f" * 9000):
        assert Running(kerntide, "env", f"KERNTIDE_REQUESTS={value}", rounds).ask() == 0


def test_scribbling_cannot_crash_the_recorder_or_spoil_another_process(kerntide, programs, flood):
    scribbler = programs.instrumented("providers/scribbler.c", f"-I{CHECKOUT}")
    script = f"for seed in $(seq 30); do {scribbler} $seed; done; {flood} 1 1000"
    trace = kerntide.record("sh", "-c", script, options=["--provider", "*", "--buffer", "128K"])
    assert "overwrote the memory" in trace.recording.stderr
    assert trace.summary()["finished"]
    assert [e["fields"]["number"] for e in events_of(trace, "Acme.Flood")] == list(range(1000))


def test_a_program_cannot_pose_as_another_process(kerntide, programs):
    scribbler = programs.instrumented("providers/scribbler.c", f"-I{CHECKOUT}")
    trace = kerntide.record("sh", "-c", f"echo $$; {scribbler} 0 $$; true",
                            options=["--provider", "*"])
    events = events_of(trace)
    assert len(events) == 2 and int(trace.recording.stdout) not in {e["pid"] for e in events}


@pytest.mark.parametrize("arguments", [(4, 20000, 20), (2, 100000, 2, "signals")])
def test_thread_sanitizer_finds_no_race_in_the_library(kerntide, programs, arguments):
    sources = sorted(map(str, (CHECKOUT / "sdk").glob("*.c")))
    program = programs.build("providers/flood.c", "-fsanitize=thread", f"-I{CHECKOUT}",
                             f"-I{CHECKOUT / 'include'}", *sources)
    # Its runtime needs fewer random bits in addresses than newer kernels use.
    running = Running(kerntide, "setarch", "-R", program, *arguments)
    recorders = [running.attach("Acme.Flood", f"{i}.tide", "--buffer", "256K") for i in range(2)]
    result = finish(running.process)
    assert "ThreadSanitizer" not in result.stderr
    for i, recorder in enumerate(recorders):
        wait_until(lambda: recorder.poll() is not None, "the recorder ends")
        assert_balanced(kerntide.trace(f"{i}.tide"), result.stdout)
