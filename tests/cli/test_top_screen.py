"""`top` in a real terminal."""

import contextlib
import os
import re
import resource
import shutil
import signal

import pytest

from support.machine import IS_ROOT, IS_SANITIZED
from support.processes import is_running, let_run, read_pid, wait_until
from support.tmux import Tmux, children_of

QUICKLY = ["--interval", "100ms"]


@pytest.fixture
def tmux(kerntide):
    with Tmux(kerntide) as terminal:
        yield terminal


@pytest.fixture
def busy(kerntide, programs):
    return read_pid(kerntide.spawn(programs.build("busy.c")))


def test_the_first_table_does_not_wait_for_the_interval(tmux, busy):
    tmux.start("top", "-p", busy, "--interval", "1h")
    tmux.expect(r"% .* busy +keep_busy$")
    tmux.expect(r"^q quit  \? help")


def test_keys_open_each_view(tmux, kerntide, programs):
    shares = kerntide.spawn(programs.build("shares.c"), 150000).pid
    tmux.start("top", "-p", shares, *QUICKLY)
    tmux.expect(r"sixty\n.* thirty\n.* ten$")
    assert re.search(r"\033\[3[12]m.*%\033.* thirty", tmux.screen("-e"))
    tmux.press("Down", "c")
    tmux.expect(r"^Callers of thirty\n.*\n.* thirty\n.*  main$")
    tmux.press("Left", "i")
    tmux.expect(r"^Instructions of thirty in shares")
    tmux.expect(r"% .*0x[0-9a-f]+  \w+")
    tmux.expect(r"shares\.c:\d+|spin\.h:\d+")
    tmux.press("m")
    tmux.expect(r"^Samples by module\n.*\n.*% .* shares$")
    tmux.press("Enter")
    tmux.expect(r"^Samples by function, in shares\n.*\n.* sixty$")
    tmux.press("t")
    tmux.expect(rf"^ *100.0% .* shares +{shares} +shares +{shares}$")
    tmux.press("Enter")
    tmux.expect(rf"^Samples by function, in thread shares \({shares}\)\n.*\n.* sixty$")
    tmux.type("f/THIRTY\n")
    assert "sixty" not in tmux.expect(r"matching 'THIRTY'\n.*\n.* thirty\n\n").string
    tmux.press("Escape")
    tmux.expect(r"^Samples by function\n.*\n.* sixty$")
    tmux.press("?")
    tmux.expect(r"^s +Save the window")


def test_a_paused_window_is_saved_as_shown_after_its_program_is_gone(tmux, kerntide, programs):
    program = shutil.copy(programs.build("busy.c"), kerntide.folder / "gone")
    pid = read_pid(kerntide.spawn(program))
    (kerntide.folder / "top-001.tide").write_text("mine")
    tmux.start("top", "-p", pid, *QUICKLY, "--window", "200ms")
    let_run(pid, 400)
    tmux.press("Space")
    shown = tmux.expect(r"^([\d,]+ samples at .*)\n[\s\S]*PAUSED[\s\S]*% +([\d,]+) .* keep_busy$")
    let_run(pid, 200)
    os.kill(pid, signal.SIGKILL)
    os.unlink(program)
    tmux.expect("The target has exited")
    tmux.press("s")
    tmux.expect("Saved top-002.tide")
    assert shown[1] in tmux.screen() and (kerntide.folder / "top-001.tide").read_text() == "mine"
    trace = kerntide.trace("top-002.tide")
    assert shown[1] in trace.run("report").stdout
    assert trace.totals("function")["keep_busy"] == int(shown[2].replace(",", ""))
    assert any(row["line"] for row in trace.table("instructions", "annotate", "keep_busy"))


def perf_events_of(top):
    (recorder,) = children_of(top)
    links = []
    for fd in os.listdir(f"/proc/{recorder}/fd"):
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(f"/proc/{recorder}/fd/{fd}"))
    return links.count("anon_inode:[perf_event]")


@pytest.mark.parametrize("user", ["kerntide", "ordinary_kerntide"])
def test_switches_are_recorded_only_once_blocked_time_is_asked_for(request, user):
    kerntide = request.getfixturevalue(user)
    script = "import time\nwhile True: time.sleep(0.02)"
    pid = kerntide.spawn("/usr/bin/python3", "-c", script).pid
    with Tmux(kerntide) as tmux:
        top = tmux.start("top", "-p", pid, *QUICKLY)
        before = perf_events_of(top)
        tmux.press("b")
        # Only root gets the stacks of waits.
        key = "function" if IS_ROOT and not kerntide.is_ordinary else "thread"
        tmux.expect(rf"blocked in \d+ waits.*\nBlocked time by {key}\n.*\n.*% .*(<module>|python3)")
        assert perf_events_of(top) > before


def test_any_size_is_survived_and_names_stay_text(tmux, kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("odd_names.c")))
    tmux.start("top", "-p", pid, *QUICKLY, before="LINES=24 COLUMNS=100")
    tmux.expect("計算する関数の名前はとても長いのです$")
    tmux.resize(30, 8)
    tmux.expect(r"^percent  function\n.*%  計算.*….*\n(.*\n)*q quit")
    for size in ((1, 1), (2, 2), (7, 3), (200, 1), (1, 50)):
        tmux.resize(*size)
        tmux.type("c?x/名\nfw?t")
    tmux.resize(100, 24)
    tmux.expect(rf"% .* 名\\x1b\[2J\\(n|x0a)x +{pid}$")
    tmux.type("f/関数\n")
    tmux.expect(r"matching '関数'\n.*\n.*計算する")


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("C-c", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
    (signal.SIGABRT, 128 + signal.SIGABRT), (signal.SIGSEGV, 128 + signal.SIGSEGV),
    ("target", 0), ("recorder", 1),
])
def test_the_terminal_is_restored_however_it_ends(tmux, busy, ending, status):
    top = tmux.start("top", "-p", busy, *QUICKLY, before="ulimit -c 0;")
    (recorder,) = children_of(top)
    tmux.expect("keep_busy")
    assert not tmux.is_restored()
    if ending in ("q", "C-c"):
        tmux.press(ending)
    elif ending in ("target", "recorder"):
        os.kill(busy if ending == "target" else recorder, signal.SIGKILL)
    else:
        os.kill(top, ending)
    screen = tmux.expect(rf"status {status}$").string
    assert tmux.is_restored()
    assert ("keep_busy" in screen) == (ending == "target")
    assert ("error" in screen) == (ending == "recorder")
    wait_until(lambda: not is_running(recorder), "the recorder has ended")


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer's allocator ends the process itself")
def test_running_out_of_memory_restores_the_terminal(tmux, busy):
    top = tmux.start("top", "-p", busy, *QUICKLY)
    tmux.expect("keep_busy")
    resource.prlimit(top, resource.RLIMIT_DATA, (1, 1))
    tmux.press("i")
    tmux.expect(r"error: out of memory.*\n(.*\n)?status 1$")
    assert tmux.is_restored()


def test_ctrl_z_gives_the_terminal_back_and_costs_no_samples(tmux, busy):
    tmux.start("top", "-p", busy, *QUICKLY, "--window", "1h")
    tmux.press("C-z")
    tmux.expect("Stopped")
    assert tmux.is_restored()
    let_run(busy, 500)
    tmux.type("fg\n")
    tmux.expect(r"^([5-9]\d\d|\d+,\d+) samples at .*\n.*; 0 lost")
    tmux.press("m")
    tmux.expect("Samples by module")


@pytest.mark.parametrize("name", ["dumb", "no-such-terminal", ""])
def test_a_terminal_that_cannot_be_drawn_on_gets_tables(tmux, busy, name):
    tmux.start("top", "-p", busy, *QUICKLY, before=f"TERM={name}")
    tmux.expect(r"printing tables, because .*TERM[\s\S]*keep_busy[\s\S]*keep_busy", "-J", "-S", "-")
    assert tmux.is_restored()
