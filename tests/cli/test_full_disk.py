"""When the file can grow no more, it is finished, and the command is ended."""

import re
import subprocess

import pytest
from pytest import approx

from support.checks import assert_whole_stacks
from support.processes import is_running, wait_until
from support.providers import events_of
from support.tool import finish

LIMIT = 8192


@pytest.fixture
def busy(programs):
    return programs.build("busy.c")


def assert_stopped_in_order(trace, recording, ended_by, remedy):
    assert not is_running(int(recording.stdout))
    assert trace.path.stat().st_size <= LIMIT
    assert trace.summary()["ended_by"] == ended_by
    assert remedy in trace.warnings() and "damaged" not in trace.warnings()
    assert_whole_stacks(trace, "main", "keep_busy")


def test_a_full_disk_keeps_what_came_before(kerntide, busy, unshare, tmp_path):
    (tmp_path / "disk").mkdir()
    script = (f'mount -t tmpfs -o size={LIMIT} none disk && "$@"; status=$?; '
              "cp disk/trace.tide .; exit $status")
    recording = kerntide.run("record", "-o", "disk/trace.tide", "--", busy,
                             under=[*unshare, "sh", "-c", script, "sh"], status=125)
    assert "No space left" in recording.stderr
    assert_stopped_in_order(kerntide.trace(), recording, "write error", "disk was full")


def test_a_file_size_limit_keeps_what_came_before(kerntide, busy):
    trace = kerntide.record(busy, under=["prlimit", f"--fsize={LIMIT}"], status=125)
    assert "ulimit -f" in trace.recording.stderr
    assert_stopped_in_order(trace, trace.recording, "write error", "stopped early")


def test_max_size_is_kept_to_and_is_no_failure(kerntide, busy):
    trace = kerntide.record(busy, options=["--max-size", LIMIT])
    assert "--max-size" in trace.recording.stderr
    assert_stopped_in_order(trace, trace.recording, "size limit", "--max-size")
    assert trace.summary()["finished"]


def test_with_no_room_at_all_the_old_trace_stays(kerntide):
    old = kerntide.record("true").path.read_bytes()
    kerntide.run("record", "--", "true", under=["prlimit", "--fsize=0"], status=125)
    assert kerntide.trace().path.read_bytes() == old


def test_symbolize_without_room_leaves_the_trace_as_it_was(kerntide, programs, tmp_path):
    trace = kerntide.record(programs.build("shares.c"), 100)
    before = trace.path.read_bytes()
    trace.run("symbolize", under=["prlimit", "--fsize=512"], status=1)
    assert trace.path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [trace.path]


ROOM = 60 << 10
FLOOD = ["--provider", "Acme.Flood"]


@pytest.fixture
def flood(programs):
    return programs.instrumented("providers/flood.c")


@pytest.fixture(params=["disk", "ulimit"])
def record_cramped(request, kerntide, tmp_path):
    """Records with only `room` for the trace. The command itself has no limit."""
    def record(room, options, *command):
        (tmp_path / "disk").mkdir()
        under, mount = ["prlimit", f"--fsize={room}:"], ""
        if request.param == "disk":
            under = request.getfixturevalue("unshare")
            mount = f"mount -t tmpfs -o size={room} none disk &&"
        script = f'{mount} "$@"; status=$?; cp disk/trace.tide .; exit $status'
        trace = kerntide.trace()
        trace.recording = kerntide.run(
            "record", "-o", "disk/trace.tide", *options, "--", "prlimit", "--fsize=unlimited",
            *command, under=[*under, "sh", "-c", script, "sh"], status=125)
        return trace
    return record


def said_count(trace, noun):
    return int(re.search(rf"kerntide: ([\d,]+) {noun}", trace.recording.stderr)[1].replace(",", ""))


def assert_figures_are_the_files(trace, written):
    events, summary = events_of(trace), trace.summary()
    assert said_count(trace, "events") == len(events) > 0
    assert len(events) + summary["lost"] == written and summary["unwritten_events"] > 0
    assert summary["duration_ms"] == approx(events[-1]["time_ns"] / 1e6, abs=50)


def whole_flood(flood):
    """The recorder is held until all is written, so that its stopping cuts nothing off."""
    return "sh", "-c", f"kill -STOP $PPID; {flood} 1 400000; sleep 0.2; kill -CONT $PPID"


def test_events_without_room_are_counted_as_lost(record_cramped, flood):
    assert_figures_are_the_files(record_cramped(ROOM, FLOOD, *whole_flood(flood)), 400000)


def test_events_past_max_size_are_counted_as_lost(kerntide, flood):
    trace = kerntide.record(*whole_flood(flood), options=[*FLOOD, "--max-size", ROOM])
    assert_figures_are_the_files(trace, 400000)


def test_a_flight_recorder_keeps_its_newest_events(record_cramped, flood):
    trace = record_cramped(ROOM, [*FLOOD, "--circular", "8M"], flood, 1, 400000)
    numbers = [event["fields"]["number"] for event in events_of(trace)]
    assert numbers == list(range(400000 - said_count(trace, "events"), 400000))
    assert ROOM / 3 < trace.path.stat().st_size <= ROOM
    assert "newest part" in trace.recording.stderr and "no room" in trace.warnings()
    assert trace.summary()["finished"] and trace.summary()["lost"] == 0


def test_a_flight_recorder_keeps_its_newest_samples(record_cramped, programs):
    trace = record_cramped(LIMIT, ["--circular", "8M", "-F", 5000], programs.build("shares.c"), 800)
    summary = trace.summary()
    assert said_count(trace, "samples") == summary["samples"] > 50
    assert "this is the last" in trace.warnings() and summary["ended_by"] == "exit"


@pytest.mark.parametrize("verb", ["save", "stop", "mark"])
def test_a_session_writes_its_newest_part_and_keeps_the_whole(kerntide, sessions, flood, verb):
    target = kerntide.spawn("sh", "-c", f"{flood} 1 400000; exec sleep 60", stdin=subprocess.PIPE)
    recorder = sessions.start("one", "-p", int(target.stdout.readline()), *FLOOD, "--circular",
                              "8M", "--save-when", "mark", "--save-after", "0s", "-p", target.pid)
    finish(kerntide.spawn("prlimit", "--pid", recorder, f"--fsize={ROOM}:"))
    target.stdin.close()
    sessions.wait_for("one", events=400000)
    if verb == "mark":
        sessions.run("mark", "one", "now")
        part = kerntide.trace("one-001.tide")
        wait_until(part.path.exists, "the mark has been saved")
    else:
        part = kerntide.trace("part.tide")
        said = sessions.run(verb, "one", "-o", part.path, status=1).stderr
        assert "newest part" in said and f"kerntide {verb} one -o FILE" in said

    def numbers(trace):
        return [event["fields"]["number"] for event in events_of(trace)
                if "number" in event["fields"]]
    kept = numbers(part)
    assert 0 < len(kept) < 400000 and kept == list(range(400000 - len(kept), 400000))
    finish(kerntide.spawn("prlimit", "--pid", recorder, "--fsize=unlimited:"))
    whole = sessions.stop("one", "whole.tide")
    assert "400,00" in whole.recording.stderr and "in the last" not in whole.recording.stderr
    assert ("newest part" in whole.recording.stderr) == (verb == "mark")
