"""Every command that reads a trace reads a running session too."""

import json
import stat

import pytest

from support.machine import IS_ROOT
from support.rotation import TICKS
from support.sessions import Sessions, kill

KINDS = {"file": [], "circular": ["--circular", "8M"], "rotate": ["--rotate", "1s"]}
WORDS = {
    "annotate": ["main"], "compare": ["--session", "web"], "export": ["--format", "folded"],
    "extract": ["-o", "part.tide"], "view": ["-o", "page.html"],
    "query": ["SELECT count(*) FROM samples"],
}
# These have a trace as input, but write another or stand for a Windows tool.
NOT_READING = {"import", "symbolize", "kernrate"}


@pytest.fixture(scope="module", params=KINDS)
def running(request, module_kerntide, programs):
    with Sessions(module_kerntide) as sessions:
        target = sessions.target(programs.instrumented("ticker.c"), 50, 4000)
        sessions.start("web", "-p", target, "--profile", "cpu", *TICKS[:1], "Test.Ticker:error",
                       "--counter", r"\Memory\Available Bytes", *KINDS[request.param],
                       *(["--profile", "why"] if IS_ROOT else []))
        sessions.wait_for("web", elapsed_ms=1200, samples=50)
        yield sessions
        sessions.run("cancel", "web")


def reading_commands(kerntide):
    def help_of(*command):
        shown = kerntide.run(*command, "--help", env={"KERNTIDE_HELP_AS_JSON": "1"})
        return json.loads(shown.stdout)
    return [name for name in help_of()["commands"] if name not in NOT_READING
            and {"from", "input"} & {option["name"] for option in help_of(name)["options"]}]


def test_each_reading_command_treats_the_session_as_it_does_a_save(running):
    running.run("save", "web", "-o", "saved.tide")
    commands = reading_commands(running.kerntide)
    assert {"report", "query", "why", "view", "counters", "compare"} < set(commands)
    for name in commands:
        words = [name, *WORDS.get(name, [])]
        of_file = running.run(*words, *([] if name == "compare" else ["-i"]), "saved.tide",
                              status=None)
        of_session = running.run(*words, "--session", "web", status=of_file.returncode)
        assert of_file.returncode != 2 and "unfinished" not in of_session.stderr


def test_a_session_is_read_up_to_now_and_goes_on(running):
    running.run("mark", "web", "just now")
    answer = json.loads(running.run("query", "--session", "web", "--format", "json",
                                    "SELECT text FROM \"kerntide:mark\"").stdout)
    assert answer["tables"]["result"] == [{"text": "just now"}]
    assert running.rows()["web"]["state"] == "recording"


def test_the_last_half_second_is_that_long_and_has_source_lines(running):
    (row,) = json.loads(running.run(
        "query", "--session", "web", "--from", "-500ms", "--format", "json",
        "SELECT min(time_ns) AS first, max(time_ns) AS last, sum(f.file LIKE '%ticker.c') AS lines "
        "FROM samples, frames(samples.stack_id) f").stdout)["tables"]["result"]
    assert row["first"] > 700e6 and row["last"] - row["first"] <= 500e6 and row["lines"]


def test_a_result_from_a_session_is_private(running):
    running.run("report", "--session", "web", "-o", "out.txt")
    assert stat.S_IMODE((running.kerntide.folder / "out.txt").stat().st_mode) == 0o600


def test_a_dead_session_is_read_as_far_as_it_got(sessions, programs):
    recorder = sessions.start("web", "-p", sessions.target(programs.build("busy.c")))
    sessions.wait_for("web", samples=20)
    sessions.save("web")
    kill(recorder)
    report = sessions.run("report", "--session", "web")
    assert "keep_busy" in report.stdout and "unfinished" in report.stderr
    assert sessions.rows()["web"]["state"] == "dead"


def test_a_mistake_is_refused_with_the_next_step(sessions):
    assert "kerntide sessions" in sessions.run("report", "--session", "web", status=1).stderr
    assert "just one" in sessions.run("report", "--session", "web", "a.tide", status=2).stderr
