"""An event that meets a condition saves the time around it."""

import datetime
import operator
import os
import signal
import subprocess
import time

import pytest

from support.checks import assert_no_warnings
from support.machine import needs_root
from support.processes import wait_until
from support.sessions import events_of, kill, marks_of
from support.tool import finish
from support.triggers import (AT_ONCE, CIRCULAR, Incidents, causes_of, firings_of, listing,
                              saved_traces, wait_for_saves, when)

FAILED_READ = "Test.Disk:Read status != 0"


@pytest.fixture
def program(programs):
    return programs.instrumented("incidents.c")


@pytest.fixture
def incidents(kerntide, program):
    return Incidents(kerntide, program)


def paths_of(trace):
    return [event["fields"]["path"] for event in events_of(trace, "--event", "Read")]


def record(kerntide, program, lines, *options, status=0):
    (kerntide.folder / "input").write_text("".join(f"{line}\n" for line in lines))
    return kerntide.record("sh", "-c", f"{program} <input; exit {status}", options=options,
                           status=status)


def test_a_save_has_what_came_before_and_after_and_says_what_fired(kerntide, sessions, incidents):
    sessions.start("one", "-p", incidents.pid, *CIRCULAR, *when(FAILED_READ), "--save-after", 1.5)
    incidents.do("read 0 before", "spin 100")
    earliest = time.time()
    incidents.do("read -5 failed", "read 0 after")
    latest = time.time()
    (row,) = wait_for_saves(sessions, 1)
    incidents.do("read 0 too late")

    (trace,) = saved_traces(kerntide)
    assert row["file"] == str(trace.path) == str(kerntide.folder / "one-001.tide")
    assert (row["session"], row["condition"]) == ("one", FAILED_READ)
    fired = datetime.datetime.fromisoformat(row["fired"].replace("Z", "+00:00")).timestamp()
    assert earliest - 0.05 <= fired <= latest + 0.05
    assert paths_of(trace) == ["before", "failed", "after"]
    (firing,) = firings_of(trace)
    assert firing["time_ns"] == events_of(trace, "--where", "path=failed")[0]["time_ns"]
    assert firing["fields"] == {"condition": FAILED_READ, "cause": "Test.Disk:Read with status=-5",
                                "held_ns": 0, "pid": incidents.pid, "tid": incidents.pid}
    summary = trace.summary()
    assert summary["finished"] and summary["samples"] > 20
    assert summary["duration_ms"] >= firing["time_ns"] / 1e6 + 1500
    assert trace.path.stat().st_mode & 0o777 == 0o600
    assert f"saved {trace.path}" in sessions.stop("one").recording.stderr


def test_only_the_time_that_was_asked_for_is_saved(kerntide, sessions, incidents):
    sessions.start("one", "-p", incidents.pid, *AT_ONCE, *when(FAILED_READ), "--save-before", 0.5)
    incidents.do("read 0 long ago")
    time.sleep(1.5)
    incidents.do("read 1 failed")
    wait_for_saves(sessions, 1)
    (trace,) = saved_traces(kerntide)
    assert paths_of(trace) == ["failed"]
    assert 0.5e9 <= firings_of(trace)[0]["time_ns"] <= 1.1e9
    assert paths_of(sessions.stop("one")) == ["long ago", "failed"]


@pytest.mark.parametrize("condition, lines, cause", [
    ("test.disk:read", ["read 0 x"], "Test.Disk:Read"),
    ("*:Re?d where status>=3 and path ~ *.log", ["read 3 a.txt", "read 2 a.log", "read 4 b.log"],
     'Test.Disk:Read with status=4, path="b.log"'),
    ('Test.Disk:Read path = "a and b"', ["read 0 a", "read 0 a and b"],
     'Test.Disk:Read with path="a and b"'),
    ("Test.Disk:Read path=c:\\x", ["read 0 c:\\x"], 'Test.Disk:Read with path="c:\\x"'),
    ("Test.Disk:Read status > 1K", ["read 1024 x", "read 1025 x"],
     "Test.Disk:Read with status=1025"),
    ("Test.Disk:Noise number = 7777", ["flood 100000"], "Test.Disk:Noise with number=7777"),
])
def test_a_command_that_fires_as_it_exits_is_saved(kerntide, program, condition, lines, cause):
    trace = record(kerntide, program, lines, *CIRCULAR, *when(condition), status=7)
    (saved,) = saved_traces(kerntide)
    assert causes_of(saved) == causes_of(trace) == [cause]
    assert "saved trace-001.tide" in trace.recording.stderr
    assert_no_warnings(trace.recording.stderr)


def test_nothing_is_saved_if_nothing_fires(kerntide, program):
    trace = record(kerntide, program, ["read 0 x"], *CIRCULAR, *when(FAILED_READ))
    assert not saved_traces(kerntide) and not firings_of(trace)
    assert "no condition of --save-when fired" in trace.recording.stderr


def test_a_slow_pass_fires_and_quick_ones_are_not_even_recorded(kerntide, program):
    trace = record(kerntide, program, ["parse 0"] * 20 + ["parse 600"], *CIRCULAR,
                   *when("probe:parse > 500ms"))
    (saved,) = saved_traces(kerntide)
    (slow,) = events_of(saved, "--provider", "probe")
    assert slow["fields"]["duration_ns"] > 599e6
    assert firings_of(saved)[0]["time_ns"] == slow["time_ns"]
    assert trace.table("probes", "probes")[0]["count"] == 21


def test_a_condition_takes_nothing_from_probe_events(kerntide, program):
    trace = record(kerntide, program, ["parse 0"] * 5, *CIRCULAR, "--probe-events", "all",
                   *when("probe:parse > 1min"))
    assert len(events_of(trace, "--provider", "probe")) == 5 and not saved_traces(kerntide)


def test_a_mark_fires(kerntide, sessions, incidents):
    sessions.start("one", "-p", incidents.pid, *AT_ONCE, *when("mark text ~ stall*"))
    sessions.run("mark", "one", "all is well")
    sessions.run("mark", "one", "stall \x1b[2J")
    wait_for_saves(sessions, 1)
    assert "\x1b" not in sessions.run("sessions").stdout + sessions.stop("one").recording.stderr
    (trace,) = saved_traces(kerntide)
    assert marks_of(trace) == ["all is well", "stall \x1b[2J"]


def test_a_kernel_event_fires_but_not_for_what_was_there_already(kerntide, sessions):
    shell = kerntide.spawn("sh", "-c", "read line; /bin/true; read line", stdin=subprocess.PIPE)
    sessions.start("one", "-p", shell.pid, *AT_ONCE, *when("kernel:process_start"))
    shell.stdin.write(b"go\n")
    wait_for_saves(sessions, 1)
    (firing,) = firings_of(sessions.stop("one"))
    assert firing["fields"]["pid"] not in (0, shell.pid)


@needs_root
def test_a_tracepoint_fires(kerntide):
    kerntide.record("sh", "-c", "kill -0 $$; kill -WINCH $$",
                    options=[*CIRCULAR, *when(f"syscalls:sys_enter_kill sig = {signal.SIGWINCH}")])
    (trace,) = saved_traces(kerntide)
    assert causes_of(trace)[0].startswith("syscalls:sys_enter_kill with sig=")


def test_conditions_that_fire_together_share_a_save(kerntide, program):
    record(kerntide, program, ["read 1 x", "read 2 x", "parse 5", "parse 5"], *CIRCULAR,
           "--save-after", "1min", *when(FAILED_READ, "probe:parse"))
    (trace,) = saved_traces(kerntide)
    assert causes_of(trace) == ["Test.Disk:Read with status=1", "probe:parse"]


def test_nothing_fires_in_the_cool_down(kerntide, program):
    trace = record(kerntide, program, ["read 1 x", "read 2 x", "parse 2100", "read 3 x"],
                   *CIRCULAR, "--save-after", 0, "--cool-down", 2, *when(FAILED_READ))
    assert [cause[-1] for cause in causes_of(trace)] == ["1", "3"]
    assert len(saved_traces(kerntide)) == 2


def test_no_more_than_the_cap_are_saved_and_no_file_is_replaced(kerntide, sessions, incidents):
    (kerntide.folder / "one-001.tide").write_text("older")
    (kerntide.folder / "one-003.tide").symlink_to("nowhere")
    sessions.start("one", "-p", incidents.pid, *AT_ONCE, "--max-saves", 2, *when(FAILED_READ))
    incidents.do(*(f"read {status} x" for status in range(1, 6)))
    rows = wait_for_saves(sessions, 2)
    assert [(os.path.basename(row["file"]), row["cause"][-1]) for row in rows] == [
        ("one-002.tide", "1"), ("one-004.tide", "2")]
    assert "--max-saves" in listing(sessions)["warnings"][0]
    assert "--max-saves" in sessions.stop("one").recording.stderr
    assert (kerntide.folder / "one-001.tide").read_text() == "older"
    assert sorted(os.listdir(kerntide.folder)) == [
        *(f"one-00{number}.tide" for number in range(1, 5)), "one.tide", "sessions"]


@pytest.mark.parametrize("ending, count", [("stop", 1), ("cancel", 0)])
def test_stop_saves_what_is_pending_and_cancel_does_not(kerntide, sessions, incidents, ending,
                                                        count):
    sessions.start("one", "-p", incidents.pid, *CIRCULAR, "--save-after", "1h", *when(FAILED_READ))
    incidents.do("read 1 x")
    assert sessions.run(ending, "one").stderr.count("one-001.tide") == count
    assert len(saved_traces(kerntide)) == count


def test_a_dead_session_still_lists_its_saves_and_its_successor_does_not(sessions, incidents):
    recorder = sessions.start("one", "-p", incidents.pid, *AT_ONCE, *when(FAILED_READ))
    incidents.do("read 1 x")
    wait_for_saves(sessions, 1)
    kill(recorder)
    assert len(listing(sessions)["tables"]["saves"]) == 1
    sessions.start("one", "-p", incidents.pid, *CIRCULAR)
    assert listing(sessions)["tables"]["saves"] == []


def test_a_flood_brings_the_save_forward_instead_of_pushing_out_its_cause(kerntide, sessions,
                                                                          incidents):
    sessions.start("one", "-p", incidents.pid, "--circular", "1M", "--save-after", "1h",
                   *when(FAILED_READ))
    incidents.do("read 1 failed")

    def flood():
        incidents.do("flood 5000")
        sessions.run("mark", "one", "paces the flood")
        time.sleep(0.1)
        return listing(sessions)["tables"]["saves"]
    wait_until(flood, "it is saved")
    assert paths_of(saved_traces(kerntide)[0]) == ["failed"]
    assert "a larger --circular" in listing(sessions)["warnings"][0]


def test_a_trace_too_small_for_its_cause_still_names_it(kerntide, program):
    record(kerntide, program, ["read 1 x", "flood 300000"], "--circular", "16K", *when(FAILED_READ))
    (trace,) = saved_traces(kerntide)
    assert "saved for Test.Disk:Read with status=1" in trace.warnings()


def test_a_save_that_fails_is_told_and_the_session_goes_on(kerntide, sessions, incidents):
    folder = kerntide.folder / "out"
    folder.mkdir()
    sessions.start("one", "-p", incidents.pid, "-o", "out/x.tide", *AT_ONCE, *when(FAILED_READ))
    folder.rmdir()
    incidents.do("read 1 x")
    wait_until(lambda: listing(sessions)["warnings"], "it has failed")
    assert "nothing was saved for Test.Disk:Read with status=1" in listing(sessions)["warnings"][0]
    folder.mkdir()
    incidents.do("read 2 x")
    assert wait_for_saves(sessions, 1)[0]["cause"].endswith("status=2")


def test_saves_are_not_taken_for_part_of_the_command(kerntide, program):
    recorder = kerntide.start("record", *AT_ONCE, *when(FAILED_READ), "--", "sh", "-c",
                              f"{program}; exit 3", stdin=subprocess.PIPE)
    for count in (1, 2, 3):
        recorder.stdin.write(b"spin 30\nread 1 x\n")
        wait_until(lambda: len(saved_traces(kerntide)) == count, "it is saved")
    assert_no_warnings(finish(recorder, 3).stderr)
    assert 90 <= kerntide.trace().summary()["cpu_ms"] < 140


@pytest.mark.parametrize("verb", ["save", "stop"])
def test_a_killed_client_leaves_no_temporary_file(kerntide, sessions, incidents, verb):
    recorder = sessions.start("one", "-p", incidents.pid, *CIRCULAR)
    os.kill(recorder, signal.SIGSTOP)
    client = sessions.launch(verb, "one", "-o", "out.tide")

    def has_its_file():
        folder = f"/proc/{client.pid}/fd"
        links = (os.path.realpath(f"{folder}/{fd}") for fd in os.listdir(folder))
        return any(os.path.dirname(link) == str(kerntide.folder) and "sessions" not in link
                   for link in links)
    wait_until(has_its_file, "it has made its file")
    client.kill()
    client.wait()
    assert os.listdir(kerntide.folder) == ["sessions"]


@pytest.mark.parametrize("has_tmpfile", [True, False])
def test_a_burst_without_a_cool_down_is_saved_in_order(kerntide, programs, program, has_tmpfile):
    preload = "" if has_tmpfile else str(programs.build("no_tmpfile.c", "-shared", "-fPIC"))
    (kerntide.folder / "input").write_text("".join(f"read {n} x\n" for n in range(1, 20)))
    env = {"LD_PRELOAD": preload, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    trace = kerntide.record("sh", "-c", f"ls -a; {program} <input", env=env,
                            options=[*AT_ONCE, "--provider", "Test.Disk", *when(FAILED_READ)])
    assert (".kerntide-" in trace.recording.stdout) != has_tmpfile
    saved = [line for line in trace.recording.stderr.splitlines() if "saved" in line]
    assert [(line.split()[2], line.split("=")[1]) for line in saved] == [
        (f"trace-{n:03}.tide,", str(n)) for n in range(1, 11)]
    assert len(saved_traces(kerntide)) == 10 and not list(kerntide.folder.glob(".*"))


@pytest.mark.parametrize("sign", ["=", "!=", "<", "<=", ">", ">="])
@pytest.mark.parametrize("limit", [-2**63, -1, 2**63 - 1])
def test_whole_numbers_are_compared_exactly(kerntide, program, sign, limit):
    statuses = [-2**63, -2, -1, 0, 2**63 - 2, 2**63 - 1]
    meets = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
             ">": operator.gt, ">=": operator.ge}[sign]
    trace = record(kerntide, program, [f"read {status} x" for status in statuses], *AT_ONCE,
                   "--provider", "Test.Disk", *when(f"Test.Disk:Read status {sign} {limit}"))
    assert [int(cause.split("=")[1]) for cause in causes_of(trace)] == [
        status for status in statuses if meets(status, limit)]


def test_an_ordinary_user_who_presses_ctrl_c_keeps_the_pending_save(ordinary_kerntide, program):
    recorder = ordinary_kerntide.start("record", *CIRCULAR, "--provider", "Test.Disk",
                                       "--save-after", "1h", *when(FAILED_READ), "--", program,
                                       stdin=subprocess.PIPE)
    recorder.stdin.write(b"read 1 x\n")
    assert [recorder.stdout.readline() for _ in "12"][1] == b"read 1 x\n"
    recorder.send_signal(signal.SIGINT)
    assert "saved trace-001.tide" in finish(recorder, None).stderr
    assert paths_of(saved_traces(ordinary_kerntide)[0]) == ["x"]


def test_a_slow_activity_fires_at_its_stop(kerntide, program):
    lines = ["begin 1", "begin 2", "spin 150", "end 1 other", "end 3 wanted", "end 2 wanted"]
    trace = record(kerntide, program, lines, *CIRCULAR,
                   *when("Test.Disk:Job > 100ms and path = wanted", "Test.Disk:Job > 1h"))
    (firing,) = events_of(trace, "--event", "trigger")
    assert firing["time_ns"] == events_of(trace, "--event", "Job")[-1]["time_ns"]
    assert firing["fields"]["cause"].startswith("Test.Disk:Job with duration_ns=")
    assert_no_warnings(trace.recording.stderr)
