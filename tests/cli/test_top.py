"""`top` without a screen: a table for each interval."""

import csv
import io
import json
import os
import secrets
import select
import shutil
import signal
import subprocess
from collections import Counter

import openpyxl
import pytest

from support.machine import IS_ROOT
from support.processes import (TIMEOUT_S, anonymous_kib, is_running, let_run, read_pid,
                               wait_until)
from support.tmux import children_of
from support.tool import finish

FULL = os.environ.get("KERNTIDE_TEST_FULL")
QUICKLY = ["--interval", "50ms"]


def read_line(process):
    assert select.select([process.stdout], [], [], TIMEOUT_S)[0]
    return process.stdout.readline().decode()


@pytest.fixture
def busy(kerntide, programs):
    return read_pid(kerntide.spawn(programs.build("busy.c")))


def test_the_intervals_add_up_to_all_that_the_program_did(kerntide, programs):
    program = programs.build("shares.c")
    shell = kerntide.spawn("sh", "-c", f"read go; exec {program} 600", stdin=subprocess.PIPE)
    top = kerntide.start("top", "-p", shell.pid, *QUICKLY, "--format", "csv")
    heading = read_line(top)
    shell.stdin.write(b"\n")
    result = finish(top)
    rows = list(csv.DictReader(io.StringIO(heading + result.stdout)))
    ms = Counter()
    for row in rows:
        ms[row["function"]] += float(row["ms"])
    assert len({row["time"] for row in rows}) > 3
    assert sum(ms.values()) == pytest.approx(600, rel=0.05)
    assert [ms["sixty"], ms["thirty"], ms["ten"]] == pytest.approx([360, 180, 60], abs=25)
    assert "the target has exited" in result.stderr


@pytest.mark.parametrize("count", [1, 3])
def test_json_is_one_document_whose_shares_are_of_each_interval(kerntide, busy, count):
    answer = kerntide.answer("top", "-p", busy, "--interval", "200ms", "--count", count)
    shares = Counter()
    for row in answer["tables"]["samples"]:
        shares[row["time"]] += row["percent"]
    assert list(shares.values()) == pytest.approx([100] * count, abs=0.01)
    first = answer["tables"]["samples"][0]
    assert (first["module"], first["function"]) == ("busy", "keep_busy")
    assert first["time"] >= 0.2 and "warnings" in answer


def test_a_name_selects_every_running_process_that_has_it(kerntide, programs, busy):
    name = "kt" + secrets.token_hex(5)
    program = shutil.copy(programs.build("busy.c"), kerntide.folder / name)
    named = {read_pid(kerntide.spawn(program)) for _ in range(2)}
    answer = kerntide.answer("top", "-n", name, "--by", "process", "--interval", "200ms",
                             "--count", 3)
    assert {row["pid"] for row in answer["tables"]["samples"]} == named


def test_a_name_that_no_process_has_is_refused(kerntide):
    result = kerntide.run("top", "-n", "kt" + secrets.token_hex(5), "--count", 1, status=1)
    assert "no running process" in result.stderr and not result.stdout


def test_text_json_lines_and_workbooks_have_each_interval(kerntide, busy):
    top = ["top", "-p", busy, "--interval", "150ms", "--count", 2, "--top", 1]
    text = kerntide.run(*top).stdout
    assert text.count("samples at 997 Hz") == text.count(" keep_busy\n") == 2 and "\033" not in text
    lines = kerntide.run(*top, "--by", "thread", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["tid"] for line in lines] == [busy, busy]
    kerntide.run(*top, "-o", "top.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(kerntide.folder / "top.xlsx")
             for row in sheet.values for cell in row]
    assert cells.count("keep_busy") == 2


def test_a_window_reaches_back_over_several_intervals(kerntide, busy):
    text = kerntide.run("top", "-p", busy, "--interval", "100ms", "--window", "1h", "--count", 3,
                        "-F", 2000).stdout
    counts = [int(line.split()[0].replace(",", "")) for line in text.splitlines()
              if "samples at 2,000 Hz" in line]
    assert len(counts) == 3 and counts == sorted(counts) and counts[2] > counts[0]


def test_a_signal_completes_the_document_and_leaves_no_process(kerntide, busy):
    top = kerntide.start("top", "-p", busy, *QUICKLY, "--format", "json")
    first = read_line(top)
    (recorder,) = children_of(top.pid)
    top.send_signal(signal.SIGINT)
    assert "samples" in json.loads(first + finish(top).stdout)["tables"]
    assert not is_running(recorder)


def test_the_recorder_ends_when_top_is_killed_and_top_fails_when_the_recorder_is(kerntide, busy):
    for victim in ("top", "recorder"):
        top = kerntide.start("top", "-p", busy, *QUICKLY)
        read_line(top)
        (recorder,) = children_of(top.pid)
        os.kill(top.pid if victim == "top" else recorder, signal.SIGKILL)
        result = finish(top, -signal.SIGKILL if victim == "top" else 1)
        wait_until(lambda: not is_running(recorder), "the recorder has ended")
    assert "the process that records has died" in result.stderr


def test_it_ends_when_its_reader_does(kerntide, busy):
    top = kerntide.start("top", "-p", busy, *QUICKLY, "--format", "jsonl")
    read_line(top)
    top.stdout.close()
    assert top.wait(TIMEOUT_S) == 0


def test_lost_samples_are_warned_of(kerntide, busy):
    top = kerntide.start("top", "-p", busy, *QUICKLY, "-F", 10000, "--buffer", "128K")
    read_line(top)
    (recorder,) = children_of(top.pid)
    os.kill(recorder, signal.SIGSTOP)
    let_run(busy, 300)
    os.kill(recorder, signal.SIGCONT)
    let_run(busy, 100)
    top.terminate()
    assert "were lost because a ring was full" in finish(top).stderr


def test_blocked_time_is_all_of_a_sleepers_time(kerntide):
    sleeper = kerntide.spawn("sleep", 150)
    wait_until(lambda: "nanosleep" in open(f"/proc/{sleeper.pid}/wchan").read(), "it sleeps")
    rows = kerntide.answer("top", "-p", sleeper.pid, "--source", "blocked", "--by", "thread",
                           "--interval", "100ms", "--count", 2)["tables"]["samples"]
    assert [row["thread"] for row in rows] == ["sleep", "sleep"]
    assert sum(row["ms"] for row in rows) == pytest.approx(rows[1]["time"] * 1000, rel=0.02)


def test_an_ordinary_user_watches_only_their_own_processes(ordinary_kerntide, programs):
    pid = read_pid(ordinary_kerntide.spawn(programs.build("busy.c")))
    answer = ordinary_kerntide.answer("top", "-p", pid, "--interval", "200ms", "--count", 1)
    assert answer["tables"]["samples"][0]["function"] == "keep_busy"
    if IS_ROOT:
        refusal = ordinary_kerntide.run("top", "-p", os.getpid(), "--count", 1, status=1)
        assert "sudo" in refusal.stderr and not refusal.stdout


@pytest.mark.skipif(not FULL, reason="takes half a minute; run with --full")
def test_memory_and_descriptors_stay_flat(kerntide):
    shell = kerntide.spawn("sh", "-c", "while :; do ls /usr/bin >/dev/null; sleep 0.01; done")
    top = kerntide.start("top", "-p", shell.pid, "--interval", "20ms", "--top", 1)

    def use_after(tables):
        for _ in range(tables):
            while "samples at" not in read_line(top):
                pass
        pids = [top.pid, *children_of(top.pid)]
        return (sum(map(anonymous_kib, pids)),
                sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids))

    (early_kib, early_files), (late_kib, late_files) = use_after(500), use_after(1000)
    assert late_kib < early_kib + 4096 and late_files < early_files + 10


@pytest.mark.parametrize("arguments, status, named", [
    ("", 2, "-p PID"),
    ("nginx", 2, "-n NAME"),
    ("-p 4194305 -n x", 2, "only one"),
    ("-p 4194305 --count 0", 2, "--count"),
    ("-p 4194305 --interval 1ms", 2, "10ms"),
    ("-p 4194305 --interval 2s --window 1s", 2, "--window"),
    ("-p 4194305 --by functoin", 2, "function"),
    ("-p 4194305 --by line", 2, "report --by line"),
    ("-p 4194305 -o top.tide", 2, "trace"),
    ("-p 4194305", 1, "4194305"),
    ("-n no-such-program", 1, "no-such-program"),
])
def test_a_mistake_is_named(kerntide, arguments, status, named):
    result = kerntide.run("top", *arguments.split(), status=status)
    assert named in result.stderr and not result.stdout
