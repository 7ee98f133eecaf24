"""Kept plus lost equals written, whatever the program has run out of."""

import pytest

from support.providers import events_of, kept_count
from support.tool import finish

STRICT = ["--strict", "--provider", "Acme.Starved"]
ADDRESSES = f"--as={400 << 20}"


@pytest.fixture
def starved(programs):
    return programs.instrumented("providers/starved.c")


def test_workers_of_a_server_without_descriptors_keep_their_events(kerntide, starved):
    trace = kerntide.record("prlimit", "--nofile=64", starved, "descriptors", options=STRICT)
    events = events_of(trace)
    assert len(events) == 101 and all(event["pid"] == event["fields"]["pid"] for event in events)
    assert trace.summary()["lost"] == 0


@pytest.mark.parametrize("limit, shortage, kept", [
    ("--nofile=64", "closed", 1), ("--fsize=4096", "descriptors", 0), (ADDRESSES, "addresses", 1)])
def test_what_cannot_be_kept_is_counted_and_fails_strict(kerntide, starved, limit, shortage, kept):
    trace = kerntide.record("prlimit", "--nofile=64", limit, starved, shortage, options=STRICT,
                            status=125)
    assert "error: --strict" in trace.recording.stderr and "ulimit" in trace.recording.stderr
    assert "not counted" not in trace.recording.stderr
    assert (kept_count(trace), trace.summary()["lost"]) == (kept, 101 - kept)


def test_a_strict_session_that_lost_events_fails_at_stop(kerntide, sessions, programs):
    flood = kerntide.spawn("prlimit", f"--fsize={(6 << 20) + 4096}", "sh", "-c", 'exec "$@"', "sh",
                           programs.instrumented("providers/flood.c"), 1, 1000, stdin=-1)
    sessions.start("one", "-p", int(flood.stdout.readline()), "--strict", "--provider", "*")
    finish(flood)
    assert "--strict" in sessions.run("stop", "one", status=1).stderr
    assert kerntide.trace("one.tide").summary()["lost"] == 1000


def test_rings_fit_under_a_limit_on_file_size(kerntide, starved):
    trace = kerntide.record("prlimit", "--nofile=64", f"--fsize={8 << 20}", starved, "descriptors",
                            options=STRICT)
    assert kept_count(trace) == 101


def test_rings_leave_the_address_space_to_the_program(kerntide, starved):
    command = ["prlimit", ADDRESSES, starved, "heap"]
    alone = int(finish(kerntide.spawn(*command)).stdout.split()[0])
    trace = kerntide.record(*command, options=STRICT)
    recorded, written = map(int, trace.recording.stdout.split())
    assert alone - recorded <= 400 / 50
    assert kept_count(trace) == written


def test_threads_that_outgrow_their_first_ring_keep_every_event_in_order(kerntide, programs):
    trace = kerntide.record("prlimit", ADDRESSES, programs.instrumented("providers/flood.c"), 4,
                            5000, options=["--strict", "--provider", "Acme.Flood"])
    numbers = {}
    for event in events_of(trace):
        assert event["tid"] == event["fields"]["tid"]
        numbers.setdefault(event["tid"], []).append(event["fields"]["number"])
    assert list(numbers.values()) == [list(range(5000))] * 4


def test_the_probes_of_ended_threads_leave_the_address_space_alone(kerntide, programs):
    program = programs.instrumented("providers/passing_threads.c")
    assert finish(kerntide.spawn("prlimit", ADDRESSES, program)).stdout == "allocated\n"


def test_a_small_buffer_suits_a_program_that_lowers_its_own_limit(kerntide, starved):
    assert kept_count(kerntide.record(starved, "lowered", options=[*STRICT, "--buffer", "1M"])) == 1
