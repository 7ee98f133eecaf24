"""`kerntide counters` on the live machine: its formats, its beat, its view and its endings."""

import csv
import io
import json
import os
import re
import signal
import statistics
import subprocess
import time

import pytest

from support.counters import MEMORY, counter_rows, named_process, read_line, read_row_until
from support.processes import TIMEOUT_S, Terminal, catches, wait_until
from support.tool import finish

FAST = ("--interval", "20ms")
CTRL_C = b"\x03"


@pytest.fixture
def name():
    """One that no other process has."""
    return f"kt{os.getpid()}"


def test_each_reading_has_a_row_for_each_path_in_order(kerntide, name):
    pid = named_process(kerntide, name).pid
    rows = counter_rows(kerntide, rf"\PROCESS({name})\id process", MEMORY, *FAST, "--count", 3)
    assert [row["path"] for row in rows] == [rf"\Process({name})\ID Process", MEMORY] * 3
    assert [row["value"] for row in rows[::2]] == [pid] * 3
    assert [row["time"] for row in rows[::2]] == [row["time"] for row in rows[1::2]]
    assert len(counter_rows(kerntide, MEMORY, r"\Memory\*", *FAST, "--top", 5)) == 5


def test_the_interval_does_not_drift(kerntide):
    # Sleeping 20 ms after each reading would spread these evenly over the interval.
    rows = counter_rows(kerntide, r"\Process(*)\Thread Count", *FAST, "--duration", "2s")
    times = sorted({row["time"] for row in rows})
    assert statistics.median(time % 0.02 for time in times[len(times) // 2:]) < 0.006
    assert len(times) <= 100


def test_readings_that_were_missed_are_told_and_not_caught_up_with(kerntide):
    process = kerntide.start("counters", MEMORY, "--interval", "100ms", "--count", 6,
                             "--format", "jsonl")
    read_line(process.stdout)
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.6)
    process.send_signal(signal.SIGCONT)
    result = finish(process)
    times = [json.loads(line)["time"] for line in result.stdout.splitlines()]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) >= 0.049
    assert "could not be taken in time" in result.stderr


def test_a_pipe_gets_plain_rows_as_they_come_and_may_close(kerntide):
    process = kerntide.start("counters", MEMORY, *FAST)
    assert read_line(process.stdout).split() == ["time", "value", "path"]
    assert re.fullmatch(rf" +\d+\.\d{{3}} +\d+  {re.escape(MEMORY)}\n", read_line(process.stdout))
    process.stdout.close()
    assert process.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_whole_json(kerntide, tmp_path, ending):
    path = tmp_path / "run.json"
    process = kerntide.start("counters", MEMORY, *FAST, "-o", path)
    wait_until(lambda: path.exists() and "value" in path.read_text(), "there is a row")
    process.send_signal(ending)
    finish(process)
    assert json.loads(path.read_text())["tables"]["counters"][0]["path"] == MEMORY


def test_ctrl_c_leaves_a_whole_workbook(kerntide, tmp_path):
    openpyxl = pytest.importorskip("openpyxl", reason="needs openpyxl, which scripts/test installs")
    path = tmp_path / "run.xlsx"
    process = kerntide.start("counters", MEMORY, *FAST, "-o", path)
    wait_until(lambda: catches(process.pid, signal.SIGINT), "it has started")
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    finish(process)
    heading, first, *_ = openpyxl.load_workbook(path)["counters"].values
    assert heading == ("time", "path", "value") and first[1] == MEMORY and first[2] > 0


def test_a_full_disk_ends_the_run_with_an_error(kerntide):
    assert "No space left" in kerntide.run("counters", MEMORY, *FAST, "-o", "/dev/full",
                                           status=1).stderr


def test_a_process_that_comes_and_goes_has_gaps_around_it(kerntide, name):
    process = kerntide.start("counters", rf"\Process({name})\ID Process", *FAST,
                             "--format", "jsonl")
    assert json.loads(read_line(process.stdout))["value"] is None
    target = named_process(kerntide, name)
    assert read_row_until(process, lambda row: row["value"])["value"] == target.pid
    target.kill()
    target.wait()
    read_row_until(process, lambda row: row["value"] is None)
    process.send_signal(signal.SIGINT)
    assert "waiting for" in finish(process).stderr


def test_an_application_is_waited_for_on_request(kerntide, programs, name):
    shop = programs.instrumented("shop.c", f'-DOBJECT="{name}"')
    ask = ("counters", rf"\{name}(shop)\% Full", *FAST, "--format", "jsonl")
    assert "--wait" in kerntide.run(*ask, status=2).stderr
    process = kerntide.start(*ask, "--wait")
    assert json.loads(read_line(process.stdout))["value"] is None
    kerntide.spawn(shop, stdin=subprocess.PIPE)
    read_row_until(process, lambda row: row["value"] == 25)


def test_a_path_that_never_matches_is_told(kerntide, name):
    path = rf"\Process({name})\ID Process"
    assert name in kerntide.run("counters", path, *FAST, "--count", 1, status=2).stderr
    answer = kerntide.answer("counters", path, MEMORY, *FAST, "--count", 1)
    assert any("never matched" in warning for warning in answer["warnings"])


@pytest.mark.parametrize("arguments, words", [
    ([], "no counter is named"),
    ([r"\Memroy\Available Bytes"], "'Memory'"),
    ([r"\Memory\Availabel Bytes"], "'Available Bytes'"),
    ([r"\Processor(99999)\% User Time"], "99999"),
    ([MEMORY, "--interval", "1ms"], "from 10ms"),
    ([MEMORY, "--count", "0"], "at least 1"),
    ([MEMORY, "--from", "1s"], "--input"),
    ([MEMORY, "--duration", "10ms"], "before the first reading"),
    (["/etc/passwd"], "--counter-file"),
])
def test_wrong_usage_is_explained_before_a_file_is_touched(kerntide, tmp_path, arguments, words):
    (tmp_path / "kept.csv").write_text("kept")
    assert words in kerntide.run("counters", *arguments, "-o", "kept.csv", status=2).stderr
    assert (tmp_path / "kept.csv").read_text() == "kept"


@pytest.mark.parametrize("odd", ['a"b,c;', "a)(b", "a\nb\r", "a\\b\t", "\x1b[2J", "é#1*"])
def test_odd_names_survive_every_format(kerntide, odd):
    name = f"{os.getpid()}{odd}"
    pid = named_process(kerntide, name).pid
    ask = (rf"\Process({os.getpid()}*)\ID Process", *FAST, "--count", 1)
    (row,) = counter_rows(kerntide, *ask)
    assert row["path"] == rf"\Process({name.replace('*', '%2A')})\ID Process"

    # What each format shows can be given back as a path.
    text = kerntide.run("counters", *ask).stdout
    table = kerntide.run("counters", *ask, "--format", "csv").stdout
    for shown in (text, table):
        assert shown.count("\n") == 2 and not re.search("[\x1b\r\t]", shown)
    for path in (row["path"], text.splitlines()[1].split(maxsplit=2)[2],
                 next(csv.DictReader(io.StringIO(table)))["path"]):
        assert counter_rows(kerntide, path, *ask[1:])[0]["value"] == pid
    for log in ("pdh-csv", "pdh-tsv"):
        kerntide.run("counters", *ask, "--format", log, "-o", "log")
        assert counter_rows(kerntide, "--input", "log", row["path"])[0]["value"] == pid
    kerntide.record("true", options=("--counter", row["path"]))
    assert counter_rows(kerntide, "--input", "trace.tide")[0] | {"time": 0} == row | {"time": 0}


LISTED = [MEMORY, r"\Processor(_Total)\% Idle Time"]


@pytest.mark.parametrize("contents", [
    "\n".join(LISTED).encode(),
    "\r\n\r\n".join(["# Mine", *LISTED, ""]).encode("utf-8-sig"),
    "\r\n".join([*LISTED, "", "The command completed successfully."]).encode("utf-16"),
    "\r".join(f" {path}\u00a0" for path in LISTED).encode("utf-16-be"),
    "".join(f'"{path}",,\n,,\n' for path in LISTED).encode(),
], ids=["plain", "Notepad", "PowerShell", "padded", "spreadsheet"])
def test_a_file_of_paths_is_read_as_people_save_it(kerntide, tmp_path, contents):
    (tmp_path / "paths.txt").write_bytes(contents)
    rows = counter_rows(kerntide, "--counter-file", "paths.txt", *FAST, "--count", 1)
    assert [row["path"] for row in rows] == LISTED


def test_a_file_of_paths_may_be_a_pipe(kerntide):
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write("\n".join(LISTED))
    with open(reading) as pipe:
        rows = counter_rows(kerntide, "--counter-file", "/dev/stdin", *FAST, "--count", 1,
                            stdin=pipe)
    assert [row["path"] for row in rows] == LISTED


@pytest.mark.parametrize("contents, words", [
    ("\n# Nothing\n", "has no paths"),
    (f"{MEMORY}\n\nMy counters", "line 3: 'My counters'"),
    (",".join(LISTED), "line 1: there is more than a path"),
])
def test_a_wrong_file_of_paths_names_the_line(kerntide, tmp_path, contents, words):
    (tmp_path / "paths.txt").write_text(contents)
    assert words in kerntide.run("counters", "--counter-file", "paths.txt", status=2).stderr


def last_view(shown):
    """The lines that were drawn after the cursor last went up."""
    view = re.split(r"\r\x1b\[\d+A", shown)[-1]
    return re.findall(r"([^\n]*)\x1b\[K\r\n", view)


def test_a_terminal_shows_figures_and_sparklines_in_place(kerntide, name):
    pid = named_process(kerntide, name).pid
    terminal = Terminal(kerntide, "counters", rf"\Process({name})\ID Process", *FAST, columns=100)
    terminal.expect(re.compile("▄▄▄▄▄".encode()))
    terminal.type(CTRL_C)
    *_, heading, line = last_view(terminal.finish())
    assert terminal.process.returncode == 0
    assert heading.split() == ["counter", "last", "mean", "minimum", "maximum"]
    assert line.split()[2:6] == [str(pid)] * 4


@pytest.mark.parametrize("columns", [30, 80])
def test_the_view_fits_a_small_terminal(kerntide, columns):
    lines = last_view(Terminal(kerntide, "counters", r"\Memory\*", *FAST, "--count", 3, rows=10,
                               columns=columns).finish())
    assert len(lines) == 9 and max(map(len, lines)) < columns
    assert " more;" in lines[-1]


def test_of_one_counters_instances_the_highest_are_shown(kerntide):
    _, heading, *lines, rest = last_view(Terminal(
        kerntide, "counters", r"\Process(*)\ID Process", *FAST, "--count", 2, "--top", 2).finish())
    assert heading.startswith(r"\Process(*)\ID Process") and "that are lower" in rest
    first, second = (int(line.split()[-5]) for line in lines)
    assert first > second


def test_list_browses_objects_then_counters_and_instances(kerntide):
    assert "Memory" in {row["object"] for row in
                        kerntide.answer("counters", "--list")["tables"]["objects"]}
    tables = kerntide.answer("counters", "--list", "processor")["tables"]
    assert r"\Processor(*)\% Processor Time" in {row["path"] for row in tables["counters"]}
    assert "_Total" in {row["instance"] for row in tables["instances"]}
    assert "'Processor'" in kerntide.run("counters", "--list", "Procesor", status=2).stderr
