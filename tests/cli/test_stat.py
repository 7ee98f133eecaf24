"""`kerntide stat` on the sources that need no PMU. tests/lab/arm64/test_stat.py has the rest."""

import csv
import io
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
from pathlib import Path

import pytest

from support.known_times import Steal
from support.machine import find_tool, needs_root, needs_user_only_sampling
from support.processes import is_running
from support.stat import Counts, stat
from support.tool import finish

PMUS = Path("/sys/bus/event_source/devices")
needs_no_pmu = pytest.mark.skipif(any(PMUS.glob("cpu*")) or any(PMUS.glob("arm*")),
                                  reason="needs a machine without a PMU")
FAULTS = "page-faults:u"


@pytest.fixture(scope="module")
def toucher(programs):
    """With a number after it, the command that faults in so many pages."""
    return f"{programs.build('kernel_work.c')} pages"


def test_children_and_grandchildren_are_counted(kerntide, toucher):
    def faults(pages):
        script = f"{toucher} {pages}; sh -c '{toucher} {pages}; true'; true"
        return stat(kerntide, FAULTS, "sh", "-c", script)[FAULTS]["value"]
    assert faults(5001) - faults(1) == pytest.approx(10_000, abs=50)


def test_the_count_is_perfs(kerntide, toucher):
    command = [*toucher.split(), 3000]
    peer = finish(kerntide.spawn(find_tool("perf"), "stat", "-x,", "-e", FAULTS, *command))
    expected = int(peer.stderr.split(",")[0])
    assert stat(kerntide, FAULTS, *command)[FAULTS]["value"] == pytest.approx(expected, abs=15)


def test_the_clock_agrees_with_the_kernels_accounting(kerntide, programs):
    program, steal = programs.build("shares.c"), Steal()
    counts = stat(kerntide, "task-clock", program, 100)
    clock, elapsed = counts["task-clock"], counts["elapsed-time"]["value"]
    assert clock["unit"] == "ns" and clock["status"] == "counted"
    accounted = counts["user-time"]["value"] + counts["system-time"]["value"]
    assert [accounted / 1e6, clock["value"] / 1e6] == [steal.cpu_time(100)] * 2
    assert clock["value"] <= elapsed
    assert counts.ratios["cpus"]["value"] == pytest.approx(clock["value"] / elapsed, abs=1e-5)


@needs_root
@pytest.mark.skipif(not (PMUS / "msr/events/tsc").exists(), reason="needs the msr PMU")
def test_the_tsc_ticks_at_the_rate_that_perf_sees(kerntide, programs):
    command = [programs.build("shares.c"), 50]
    peer = finish(kerntide.spawn(find_tool("perf"), "stat", "-x,", "-e", "msr/tsc/", *command))
    ticks, _, _, running_ns, *_ = peer.stderr.split(",")
    counts = stat(kerntide, "msr/tsc,task-clock", *command)
    assert counts["msr/tsc"]["ratio"] == pytest.approx(int(ticks) / int(running_ns), rel=0.02)


def test_repeats_give_the_mean_and_spread_and_leave_out_the_warmup(kerntide, toucher):
    pages = [9000, 1000, 2000, 6000]
    script = f'set -- {" ".join(map(str, pages))}; shift $(wc -l <runs); echo >>runs; {toucher} $1'
    (kerntide.folder / "runs").touch()
    row = stat(kerntide, FAULTS, "sh", "-c", script, options=["-r", 3, "--warmup", 1])[FAULTS]
    assert row["runs"] == 3
    assert row["max"] - row["min"] == pytest.approx(5000, abs=50)
    assert row["mean"] - row["min"] == pytest.approx(2000, abs=50)
    assert row["stddev"] == pytest.approx(statistics.stdev(pages[1:]), abs=50)
    assert row["spread_percent"] == pytest.approx(100 * row["stddev"] / row["mean"])


def test_one_run_has_no_spread(kerntide):
    row = stat(kerntide, FAULTS, "true")[FAULTS]
    assert row["runs"] == 1 and row["stddev"] is None and row["spread_percent"] is None


@needs_no_pmu
def test_what_cannot_be_counted_says_so_and_is_never_0(kerntide):
    counts = stat(kerntide, f"cycles,{FAULTS}", "true")
    assert counts["cycles"]["status"] == "not counted" and counts["cycles"]["value"] is None
    assert "no PMU" in counts["cycles"]["reason"] and "task-clock" in counts.warnings
    assert counts[FAULTS]["value"] > 0
    usual = kerntide.run("stat", "true")
    assert re.search(r"^instructions +not counted$", usual.stdout, re.M)
    assert usual.stderr.count("no PMU") == 1


@needs_no_pmu
def test_strict_refuses_before_the_command_runs(kerntide):
    result = kerntide.run("stat", "--strict", "-e", "task-clock,cycles", "touch", "ran", status=125)
    assert "cycles" in result.stderr and not (kerntide.folder / "ran").exists()
    kerntide.run("stat", "--strict", "-e", "task-clock", "true")


@needs_user_only_sampling
def test_an_ordinary_user_is_told_what_is_left_out(ordinary_kerntide):
    counts = stat(ordinary_kerntide, "page-faults,context-switches,task-clock", "sleep", 0.01)
    assert counts["page-faults"]["mode"] == "user" and "only user mode" in counts.warnings
    assert counts["task-clock"]["mode"] == "all"
    assert counts["context-switches"]["value"] is None
    refusal = ordinary_kerntide.run("stat", "--strict", "-e", "page-faults", "true", status=125)
    assert "page-faults:u" in refusal.stderr


@needs_root
@needs_user_only_sampling
def test_a_command_that_the_kernel_shields_is_not_counted(ordinary_kerntide):
    unreadable = Path(shutil.copy(find_tool("true"), ordinary_kerntide.folder))
    unreadable.chmod(0o711)
    row = stat(ordinary_kerntide, FAULTS, unreadable)[FAULTS]
    assert row["value"] is None and "unreadable" in row["reason"]
    stat(ordinary_kerntide, FAULTS, unreadable, options=["--strict"], status=125)


@needs_root
@needs_user_only_sampling
def test_a_child_that_the_kernel_shields_is_missed_aloud(ordinary_kerntide, programs):
    unreadable = Path(shutil.copy(programs.build("shares.c"), ordinary_kerntide.folder))
    unreadable.chmod(0o711)
    counts = stat(ordinary_kerntide, FAULTS, "sh", "-c", f"{unreadable} 200; true")
    assert "miss most" in counts.warnings


@pytest.mark.parametrize("script, status", [("exit 42", 42), ("kill -KILL $$", 128 + 9)])
def test_the_status_is_the_commands_and_a_steady_failure_is_repeated(kerntide, script, status):
    counts = stat(kerntide, FAULTS, "sh", "-c", script, options=["-r", 2], status=status,
                  under=["env", "--ignore-signal=CHLD"])
    assert counts[FAULTS]["runs"] == 2


@pytest.mark.parametrize("command, status", [("./missing", 127), ("/", 126)])
def test_a_command_that_cannot_run_exits_as_with_env(kerntide, command, status):
    result = kerntide.run("stat", command, status=status)
    assert command in result.stderr and result.stdout == ""


def test_a_run_that_ends_differently_stops_the_repeats(kerntide):
    counts = stat(kerntide, FAULTS, "mkdir", "once", options=["-r", 5], status=1)
    assert counts[FAULTS]["runs"] == 1 and "run 2" in counts.warnings


def test_a_signal_ends_the_command_and_the_counts_are_shown(kerntide):
    process = kerntide.start("stat", "--format", "json", "-r", 3, "-e", FAULTS, "sh", "-c",
                             "echo $$ >&2; exec sleep 100")
    pid = int(process.stderr.readline())
    process.send_signal(signal.SIGTERM)
    counts = Counts(finish(process, 128 + signal.SIGTERM))
    assert counts[FAULTS]["runs"] == 1 and "interrupted" in counts.warnings
    assert not is_running(pid)


def test_what_outlives_the_command_is_not_waited_for(kerntide):
    counts = stat(kerntide, FAULTS, "sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $! >pid")
    os.kill(int((kerntide.folder / "pid").read_text()), signal.SIGKILL)
    assert "left processes running" in counts.warnings


@pytest.mark.parametrize("command, status", [("true", 0), ("kill $PPID; exec sleep 100", 143)])
def test_a_child_inherited_from_the_shell_is_neither_blamed_nor_ended(kerntide, command, status):
    through_cat = ["bash", "-c", 'exec > >(exec cat); exec "$@"', "bash"]
    counts = stat(kerntide, FAULTS, "sh", "-c", command, under=through_cat, status=status)
    assert counts[FAULTS]["runs"] == 1 and "left processes" not in counts.warnings


def test_each_run_reads_all_of_a_file_and_a_pipe_is_warned_of(kerntide):
    (kerntide.folder / "input").write_text("line\n")
    with (kerntide.folder / "input").open() as file:
        assert stat(kerntide, FAULTS, "cat", options=["-r", 3], stdin=file).stderr == "line\n" * 3
    assert "pipe" in stat(kerntide, FAULTS, "cat", options=["-r", 2],
                          stdin=subprocess.PIPE).warnings


def test_the_commands_output_stays_out_of_what_programs_read(kerntide):
    def run(*options):
        return kerntide.run("stat", "-e", FAULTS, *options, "echo", "hello")
    as_csv = run("--format", "csv")
    assert next(csv.DictReader(io.StringIO(as_csv.stdout)))["source"] == FAULTS
    assert as_csv.stderr == "hello\n"
    assert json.loads(run("--format", "jsonl").stdout.splitlines()[0])["source"] == FAULTS
    assert run().stdout.startswith("hello\n")
    assert run("-o", "counts.json").stdout == "hello\n"
    assert json.loads((kerntide.folder / "counts.json").read_text())["tables"]["counts"]


def test_a_workbook_holds_the_counts_as_numbers(kerntide):
    openpyxl = pytest.importorskip("openpyxl", reason="needs openpyxl, which scripts/test installs")
    kerntide.run("stat", "-e", FAULTS, "-o", "counts.xlsx", "true")
    rows = openpyxl.load_workbook(kerntide.folder / "counts.xlsx")["counts"].values
    (value,) = [row[1] for row in rows if row[0] == FAULTS]
    assert value > 10


def test_the_command_line_is_shown_as_text(kerntide):
    assert "\x1b" not in kerntide.run("stat", "true", "\x1b[2J").stdout


@pytest.mark.parametrize("arguments, status, named", [
    ("", 2, "COMMAND"),
    ("-e cycels touch ran", 2, "'cycles'"),
    ("-e cycles,,faults touch ran", 2, "lacks a name"),
    ("-e cycles@1000 touch ran", 2, "@"),
    ("-r 0 touch ran", 2, "--repeat"),
    ("-r 18446744073709551615 touch ran", 2, "too many"),
    ("-o missing/counts.json touch ran", 125, "missing/counts.json"),
    ("-o . touch ran", 125, "directory"),
    ("-o counts.json ./missing", 127, "./missing"),
])
def test_a_mistake_is_named_before_anything_runs(kerntide, arguments, status, named):
    assert named in kerntide.run("stat", *arguments.split(), status=status).stderr
    assert not list(kerntide.folder.iterdir())


def test_help_has_an_example(kerntide):
    text = kerntide.run("stat", "--help").stdout
    assert "  kerntide stat" in text.partition("Example")[2]
    assert max(map(len, text.splitlines())) <= 80


def test_a_clock_is_not_passed_off_as_of_one_mode(kerntide):
    counts = stat(kerntide, "task-clock:u", "true")
    assert counts["task-clock:u"]["mode"] == "all" and "both modes" in counts.warnings
    refusal = kerntide.run("stat", "--strict", "-e", "task-clock:u", "true", status=125)
    assert "both modes" in refusal.stderr
