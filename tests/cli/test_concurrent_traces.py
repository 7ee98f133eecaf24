"""A trace that is being written is never replaced, and success means that it is there."""

import signal
import subprocess

import pytest

from support.processes import read_pid
from support.sessions import kill
from support.tool import finish

WAITING = ["sh", "-c", "echo $$; exec cat"]
BUSY = "another kerntide"


def start_recording(kerntide, *options):
    recorder = kerntide.start("record", *options, "--", *WAITING, stdin=subprocess.PIPE)
    read_pid(recorder)
    return recorder


@pytest.fixture
def idle(sessions):
    return sessions.target("sh", "-c", "echo $$; exec sleep 120")


@pytest.mark.parametrize("options", [[], ["--circular", "1M"], ["--repeat", 1]])
def test_of_recordings_that_start_together_one_gets_the_name(kerntide, options):
    recorders = [kerntide.start("record", *options, "--", *WAITING, stdin=subprocess.PIPE)
                 for _ in range(4)]
    ran = [bool(recorder.stdout.readline()) for recorder in recorders]
    assert sum(ran) == 1
    for recorder, has_run in zip(recorders, ran):
        assert (BUSY in finish(recorder, 0 if has_run else 125).stderr) != has_run
    (path,) = kerntide.folder.iterdir()
    assert kerntide.trace(path.name).summary()["finished"]


def test_no_command_takes_the_file_of_a_session(kerntide, sessions, idle):
    kerntide.record("true", output="other.tide")
    sessions.start("one", "-p", idle)
    sessions.start("two", "-p", idle)
    inode = (kerntide.folder / "one.tide").stat().st_ino
    for line in ["record -o one.tide true", "record -o ./one.tide --repeat 2 true",
                 "record -o one.tide --circular 1M true", "symbolize one.tide",
                 "symbolize other.tide -o one.tide", "import other.tide -o one.tide",
                 "save two -o one.tide", "stop two -o one.tide", "report other.tide -o one.tide",
                 f"start three -p {idle} -o one.tide"]:
        result = sessions.run(*line.split(), status=None)
        assert result.returncode and "one.tide" in result.stderr, line
        assert (kerntide.folder / "one.tide").stat().st_ino == inode, line
    assert sessions.stop("one", "one.tide").summary()["finished"]


@pytest.mark.parametrize("running, options", [
    ("trace.tide.old", []), ("trace.2.tide", ["--repeat", 2])])
def test_older_traces_make_room_but_not_one_that_is_being_written(kerntide, running, options):
    recorder = start_recording(kerntide, "-o", running)
    assert BUSY in kerntide.run("record", *options, "true", status=125).stderr
    assert "put back" not in finish(recorder).stderr


def test_a_trace_is_safe_under_a_name_that_it_was_moved_to(kerntide, sessions, idle):
    sessions.start("one", "-p", idle)
    (kerntide.folder / "one.tide").rename(kerntide.folder / "trace.tide")
    assert BUSY in kerntide.run("record", "true", status=125).stderr


@pytest.mark.parametrize("mishap", ["rm out/t.tide", "mv out/t.tide moved", "rm -r out; mkdir out",
                                    "echo other >new; mv new out/t.tide"])
def test_a_trace_that_goes_missing_is_put_back(kerntide, mishap):
    (kerntide.folder / "out").mkdir()
    script = f"until [ -e out/t.tide ]; do sleep 0.01; done; {mishap}"
    trace = kerntide.record("sh", "-c", script, output="out/t.tide")
    assert "put back" in trace.recording.stderr
    assert trace.summary()["finished"] and trace.path.stat().st_mode & 0o777 == 0o600
    if "other" in mishap:
        assert (kerntide.folder / "out/t.tide.old").read_text() == "other\n"


@pytest.mark.parametrize("mishap", ["rm -r out", "echo other >out/t.tide"])
def test_a_trace_that_cannot_be_put_back_is_a_failure(kerntide, mishap):
    (kerntide.folder / "out").mkdir()
    script = f"until [ -e out/t.tide ]; do sleep 0.01; done; {mishap}"
    result = kerntide.run("record", "-o", "out/t.tide", "sh", "-c", script, status=125)
    assert "error: " in result.stderr and "next:" not in result.stderr


def test_a_flight_recorder_that_is_ended_finds_a_free_name(kerntide, sessions, idle):
    pid = sessions.start("trace", "-p", idle, "--circular", "1M")
    recorder = start_recording(kerntide)
    kill(pid, signal.SIGTERM)
    assert "put back" not in finish(recorder).stderr
    assert f"trace.tide.{pid}" in sessions.run("stop", "trace").stderr
    assert kerntide.trace(f"trace.tide.{pid}").summary()["finished"]
