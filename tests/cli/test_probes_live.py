"""Reading the probes of a program while it runs."""

import json
import signal

import pytest

from support.processes import wait_until
from support.providers import Running
from support.regions import parse_dump
from support.tool import finish


@pytest.fixture
def server(ordinary_kerntide, programs):
    return Running(ordinary_kerntide, programs.instrumented("probes/server.c"))


def count(server, *arguments):
    (row,) = server.kerntide.answer("probes", "-p", server.pid, *arguments)["tables"]["probes"]
    return row["count"]


def recorded_count(kerntide):
    result = kerntide.run("probes", "--format", "json", status=None)
    return None if result.returncode else json.loads(result.stdout)["tables"]["probes"][0]["count"]


def test_reset_shows_the_figures_and_then_counts_from_zero(server):
    assert count(server) == 0
    server.ask(500)
    assert count(server, "--reset") == 500
    assert count(server) == 0
    server.ask(7)
    assert count(server) == 7
    server.ask(0)
    server.ask(-1)
    assert count(server) == 0
    assert parse_dump(finish(server.process).stderr).counts == {"request": 7}


def test_watch_goes_on_until_the_program_ends_and_shows_its_last_figures(server):
    watcher = server.kerntide.start("probes", "-p", server.pid, "--watch", "--interval", "20ms",
                                    "--format", "csv")
    assert watcher.stdout.readline().startswith(b"name,")
    server.ask(42)
    finish(server.process)
    assert finish(watcher).stdout.splitlines()[-1].startswith("request,,request,42,")


def test_a_recording_has_only_its_own_passes_whoever_resets(server):
    kerntide = server.kerntide
    server.ask(1000)
    recorder = kerntide.start("record", "--probes", "-p", server.pid)
    wait_until(lambda: recorded_count(kerntide) == 0, "the recording has begun")
    server.ask(20)
    count(server, "--reset")
    server.ask(3)
    wait_until(lambda: recorded_count(kerntide) == 23, "the passes are in the unfinished trace")
    server.ask(100)
    recorder.send_signal(signal.SIGINT)
    finish(recorder)
    assert recorded_count(kerntide) == 123


@pytest.mark.parametrize("arguments, status, advice", [
    (["-p", "999999999"], 1, "ps -e"),
    (["--reset"], 2, "-p PID"),
    (["--module", "m", "trace.tide"], 2, "only one"),
    (["--by", "core"], 2, "cpu"),
])
def test_bad_requests_get_the_next_step(kerntide, arguments, status, advice):
    assert advice in kerntide.run("probes", *arguments, status=status).stderr


def test_a_process_without_probes_is_told_how_to_get_them(kerntide):
    sleeper = kerntide.spawn("sleep", "100")
    assert "PERF_ENTRY" in kerntide.run("probes", "-p", sleeper.pid, status=1).stderr
