"""`start --rotate` writes a whole trace for each period, and the seams lose and repeat nothing."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from support.machine import IS_ROOT, IS_SANITIZED, needs_full
from support.processes import anonymous_kib, wait_until
from support.rotation import TICKS, periods, sql, tick_numbers, wait_for_periods
from support.sessions import Sessions, events_of, kill

# A nap of wander.c has about 190 new nodes, and at least two events. A generation has 262,144.
GENERATION_EVENTS = 4500


@pytest.fixture(scope="module")
def known(module_kerntide, programs):
    """2.4 s of the 60/30/10 program, and the CPU time that the kernel charged to it."""
    with Sessions(module_kerntide) as sessions:
        program = module_kerntide.spawn("sh", "-c", 'read _; exec "$0" 2400',
                                        programs.build("shares.c"), stdin=subprocess.PIPE)
        sessions.start("web", "-p", program.pid, "--rotate", "1s", "-F", 2000)
        program.stdin.close()
        _, _, usage = os.wait4(program.pid, 0)
        program.returncode = 0
        sessions.wait_for_state("web", "ended")
        taken = sessions.rows()["web"]["samples"]
        sessions.run("stop", "web")
    return module_kerntide.trace("web"), (usage.ru_utime + usage.ru_stime) * 1000, taken


def test_the_periods_add_up_to_the_kernels_cpu_time(known):
    folder, cpu_ms, taken = known
    summaries = [period.summary() for period in periods(folder)]
    assert len(summaries) >= 3
    assert sum(row["samples"] for row in summaries) == taken
    # The shell had started before the session, which takes a few milliseconds.
    assert sum(row["cpu_ms"] for row in summaries) == approx(cpu_ms, rel=0.01)
    # A seam that lost or repeated one flush would be off by a fifth. Chance is under 1.5%.
    assert sum(row["sampled_ms"] + row["not_sampled_ms"] for row in summaries) == \
        approx(cpu_ms, rel=0.06)


def test_each_period_is_a_whole_trace_by_itself(known, kerntide):
    *whole, _ = periods(known[0])
    for period in whole:
        alone = kerntide.trace(shutil.copy(period.path, kerntide.folder / "alone.tide"))
        summary = alone.summary()
        assert summary["finished"] and not summary["truncated_stacks"]
        assert summary["duration_ms"] == approx(1000, abs=500)
        assert not re.search("unfinished|cut|damaged|circular", alone.warnings())
    hottest = max(alone.table("instructions", "annotate", "sixty"), key=lambda row: row["samples"])
    assert "sixty's loop" in hottest["source"]


def test_the_folder_is_one_trace_with_each_thing_once(known):
    folder, cpu_ms, taken = known
    summary = folder.summary()
    assert (summary["samples"], summary["finished"]) == (taken, True)
    assert summary["cpu_ms"] == approx(cpu_ms, rel=0.01)
    assert summary["file_bytes"] == sum(period.path.stat().st_size for period in periods(folder))
    assert sum((period.stacks() for period in periods(folder)), start=type(folder.stacks())()) == \
        folder.stacks()
    assert [row["function"] for row in folder.rows("function", "--zoom", "shares")][:3] == \
        ["sixty", "thirty", "ten"]
    assert sql(folder, "SELECT count(*) FROM threads WHERE thread = 'shares'") == [[1]]
    assert sql(folder, "SELECT count(*) FROM modules WHERE path LIKE '%/shares'") == [[1]]
    instructions = folder.table("instructions", "annotate", "sixty")
    assert len({row["address"] for row in instructions}) == len(instructions)
    assert "sixty's loop" in max(instructions, key=lambda row: row["samples"])["source"]
    assert "gap" not in folder.warnings()


def test_each_event_is_in_the_one_file_of_its_time(sessions, programs):
    target = sessions.target(programs.instrumented("ticker.c"), 20, 0)
    sessions.start("web", "-p", target, *TICKS, "--counter", r"\Memory\Available Bytes",
                   "--counter-interval", "100ms", "--rotate", "1s")
    folder = wait_for_periods(sessions, "web", 3)
    sessions.run("stop", "web")
    ticks, readings, start_ns = [], [], 0
    for period in periods(folder):
        length_ns = round(period.summary()["duration_ms"] * 1e6)
        own = sql(period, 'SELECT number, time_ns FROM "Test.Ticker:Tick"')
        assert all(0 < time_ns <= length_ns for _, time_ns in own)
        ticks += [[number, start_ns + time_ns] for number, time_ns in own]
        readings += sql(period, "SELECT path, value FROM counter_values")
        start_ns += length_ns
    assert [number for number, _ in ticks] == list(range(ticks[0][0], ticks[-1][0] + 1))
    assert sql(folder, 'SELECT number, time_ns FROM "Test.Ticker:Tick"') == ticks
    assert len(readings) > 10 and sql(folder, "SELECT path, value FROM counter_values") == readings


@pytest.mark.skipif(not IS_ROOT, reason="stacks on tracepoints need root")
def test_stacks_and_a_hung_thread_outlast_seams_and_generations(sessions, programs):
    # Its lines can then be had only from the file that the recorder holds open.
    copy = shutil.copy(programs.build("wander.c"), sessions.kerntide.folder)
    target = sessions.target(copy)
    sessions.start("web", "-p", target, "--trace", "cswitch", "--stacks", "cswitch",
                   "--rotate", "1s")
    os.unlink(copy)
    os.kill(target, signal.SIGUSR1)
    sessions.wait_for("web", events=3 * GENERATION_EVENTS)
    folder = sessions.kerntide.trace("web")
    wait_for_periods(sessions, "web", len(periods(folder)) + 2)
    os.kill(target, signal.SIGSTOP)
    sessions.run("stop", "web")

    hang = "SELECT duration_ns / 1e6 FROM waits WHERE on_stack(stack_id, 'hang')"
    period = periods(folder)[-2]
    assert sql(period, hang) == [[approx(period.summary()["duration_ms"])]]
    assert sql(folder, hang)[0][0] > folder.summary()["duration_ms"] - 1500
    naps = [stack for (stack,) in sql(folder, "SELECT folded(stack_id) FROM waits WHERE "
                                      "on_stack(stack_id, 'wander') AND start_ns % 10 = 0")
            if ";nap_" in stack]
    assert len(naps) > 100
    for names in (stack.split(";") for stack in naps):
        assert names.count("left") + names.count("right") == 200
        assert f"nap_{names.count('left') % 3}" in names
    assert sql(period, "SELECT DISTINCT file LIKE '%wander.c' FROM waits, frames(waits.stack_id) f "
                       "WHERE f.function = 'hang'") == [[1]]


def test_only_the_sessions_own_files_are_deleted_and_the_oldest_first(known, sessions, programs):
    folder = sessions.kerntide.trace("web")
    earlier = Path(shutil.copytree(known[0].path, folder.path))
    first = periods(folder)[0].path
    strangers = [shutil.copy(first, earlier / name) for name in (
        "kept.tide", "web-2001-01-01T00-00-00.000Z.tide", first.name.replace("web", "db"))]
    for name in ("notes.txt", "web-2000-01-01T00-00-00.000Z.tide"):
        strangers.append(earlier / name)
        strangers[-1].write_bytes(b"x" * 500_000)
    strangers.append(earlier / "web-1999-01-01T00-00-00.000Z.tide")
    strangers[-1].symlink_to(known[0].path / first.name)

    keep = 300_000
    target = sessions.target(programs.instrumented("ticker.c"), 1, 100)
    sessions.start("web", "-p", target, *TICKS, "--rotate", "1s", "--keep", keep)
    wait_until(lambda: not first.exists(), "the earlier session's first file is deleted")
    sessions.run("stop", "web")
    assert all(os.path.lexists(path) for path in strangers)
    for path in strangers:
        os.unlink(path)
    assert keep / 5 < sum(period.path.stat().st_size for period in periods(folder)) <= keep
    numbers = tick_numbers(folder)
    assert numbers == list(range(numbers[0], numbers[-1] + 1))


def test_a_period_that_outgrows_the_size_ends_early(sessions, programs):
    target = sessions.target(programs.instrumented("ticker.c"), 1, 1000)
    sessions.start("web", "-p", target, *TICKS, "--rotate", "1h", "--keep", "100K")
    folder = sessions.kerntide.trace("web")
    first = periods(folder)[0].path
    wait_until(lambda: not first.exists(), "the first file is deleted")


def test_a_crash_costs_the_last_second_at_most_and_a_restart_goes_on(sessions, programs):
    target = sessions.target(programs.instrumented("ticker.c"), 1, 0)
    recorder = sessions.start("web", "-p", target, *TICKS, "--rotate", "1s")
    folder = wait_for_periods(sessions, "web", 2)
    sessions.wait_for("web", elapsed_ms=1800)
    elapsed_ms = sessions.rows()["web"]["elapsed_ms"]
    kill(recorder)
    before = tick_numbers(folder)
    assert before == list(range(before[0], before[-1] + 1))
    assert folder.summary()["duration_ms"] > elapsed_ms - 1000
    assert "no source lines" in folder.warnings()

    sessions.start("web", "-p", target, *TICKS, "--rotate", "1s")
    assert "died" in sessions.started.stderr
    sessions.wait_for("web", events=10)
    sessions.run("stop", "web")
    after = tick_numbers(folder)
    assert after[:len(before)] == before and len(after) > len(before)
    assert after == sorted(set(after))
    assert re.search("nothing was recorded for .* in 1 gap", folder.warnings())
    assert sql(folder, "SELECT count(DISTINCT tid), count(*) FROM threads "
                       f"WHERE tid = {target}") == [[1, 1]]


class SmallDisk:
    """A session whose folder is on a tmpfs that only its recorder has mounted."""

    def __init__(self, sessions, unshare, size, *options):
        (sessions.kerntide.folder / "disk").mkdir()
        mount = f'mount -t tmpfs -o size={size} none disk && exec "$@"'
        self.recorder = sessions.start("web", "-o", "disk/web", "--rotate", "1s", *options,
                                       under=[*unshare, "sh", "-c", mount, "sh"])
        self._fd = os.open(f"/proc/{self.recorder}/root{sessions.kerntide.folder}/disk", os.O_PATH)
        self.path = Path(f"/proc/{os.getpid()}/fd/{self._fd}")
        self.folder = sessions.kerntide.trace(self.path / "web")

    def fill(self):
        with pytest.raises(OSError), open(self.path / "filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def free(self):
        (self.path / "filler").unlink()


def warnings_of_sessions(sessions):
    return sessions.run("sessions").stderr


@pytest.mark.skipif(not IS_ROOT, reason="the recorder has to see a target outside its namespace")
def test_a_full_disk_loses_nothing_while_memory_holds_it(sessions, programs, unshare):
    target = sessions.target(programs.instrumented("ticker.c"), 1, 64)
    disk = SmallDisk(sessions, unshare, "8M", "-p", target, *TICKS)
    disk.fill()
    wait_until(lambda: "No space left" in warnings_of_sessions(sessions), "the disk is full")
    sessions.wait_for("web", elapsed_ms=sessions.rows()["web"]["elapsed_ms"] + 1500)
    disk.free()
    wait_until(lambda: "No space left" not in warnings_of_sessions(sessions), "it goes on")
    assert sessions.rows()["web"]["lost"] == 0
    kill(disk.recorder, signal.SIGTERM)
    numbers = tick_numbers(disk.folder)
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert len(numbers) == sessions.rows()["web"]["events"]
    assert all(period.summary()["finished"] for period in periods(disk.folder))


@needs_full
@pytest.mark.skipif(not IS_ROOT, reason="the recorder has to see a target outside its namespace")
def test_past_the_memory_for_a_full_disk_the_oldest_is_dropped_and_counted(sessions, programs,
                                                                           unshare):
    target = sessions.target(programs.instrumented("ticker.c"), 1, 8000)
    disk = SmallDisk(sessions, unshare, "200M", "-p", target, *TICKS, "--buffer", "16M")
    disk.fill()
    sessions.wait_for("web", lost=5000)
    assert IS_SANITIZED or anonymous_kib(disk.recorder) < 80 * 1024
    disk.free()
    wait_until(lambda: "No space left" not in warnings_of_sessions(sessions), "it goes on")
    sessions.wait_for("web", elapsed_ms=sessions.rows()["web"]["elapsed_ms"] + 1500)
    kill(disk.recorder, signal.SIGTERM)
    row, numbers = sessions.rows()["web"], tick_numbers(disk.folder)
    assert numbers == sorted(set(numbers)) and numbers[-1000:] == list(range(numbers[-1000],
                                                                             numbers[-1] + 1))
    assert len(numbers) == row["events"]
    assert "nothing was recorded" in disk.folder.warnings()


def test_symbolize_names_every_finished_period_in_place(sessions, programs):
    program, stripped = programs.build("busy.c"), sessions.kerntide.folder / "busy"
    subprocess.run(["strip", "-o", stripped, program], check=True)
    sessions.start("web", "-p", sessions.target(stripped), "--rotate", "1s")
    folder = wait_for_periods(sessions, "web", 2)
    sessions.run("symbolize", "--session", "web", "--symbols", program.parent, "-o", "copy.tide")
    assert "-o FILE" in sessions.run("symbolize", "session web", status=2).stderr
    assert sessions.kerntide.trace("copy.tide").totals("function")["keep_busy"]
    sessions.run("stop", "web")
    assert not folder.totals("function")["keep_busy"]
    names = sorted(os.listdir(folder.path))
    folder.run("symbolize", "--symbols", program.parent)
    assert periods(folder)[0].totals("function")["keep_busy"]
    assert sorted(os.listdir(folder.path)) == names


def test_the_current_file_is_put_back_if_it_is_deleted(sessions, programs):
    sessions.start("web", "-p", sessions.target(programs.instrumented("ticker.c"), 1, 0), *TICKS,
                   "--rotate", "1h")
    sessions.wait_for("web", events=10)
    shutil.rmtree(sessions.kerntide.folder / "web")
    folder = wait_for_periods(sessions, "web", 1)
    sessions.run("stop", "web")
    numbers = tick_numbers(folder)
    assert len(numbers) >= 10 and numbers == list(range(numbers[0], numbers[-1] + 1))
    assert periods(folder)[0].summary()["finished"]
    assert folder.path.stat().st_mode & 0o777 == 0o700


def test_a_start_that_fails_deletes_nothing_and_leaves_no_folder(known, sessions):
    folder = sessions.kerntide.trace("web")
    shutil.copytree(known[0].path, folder.path)
    before = sorted(os.listdir(folder.path))
    for name in ("web", "other"):
        sessions.run("start", name, "-n", "no such program", "--rotate", "1s", "--keep", "16K",
                     status=1)
    assert sorted(os.listdir(folder.path)) == before
    assert not (sessions.kerntide.folder / "other").exists()


def test_a_reader_sees_no_gap_while_a_period_is_still_open_after_its_seam(sessions, programs):
    sessions.start("web", "-p", sessions.target(programs.build("busy.c")), "--rotate", "1s")
    for count in (2, 3):
        assert "gap" not in wait_for_periods(sessions, "web", count).warnings()


def test_a_session_reads_only_its_own_files_and_says_if_it_died(known, sessions, programs):
    shutil.copytree(known[0].path, sessions.kerntide.folder / "traces")
    recorder = sessions.start("other", "-p", sessions.target(programs.build("busy.c")),
                              "--rotate", "1m", "-o", "traces")
    sessions.wait_for("other", samples=20)
    assert "sixty" not in sessions.run("report", "--session", "other").stdout
    kill(recorder)
    assert "died" in sessions.run("report", "--session", "other").stderr
    assert "different rates" in sessions.kerntide.trace("traces").warnings()


def test_save_stop_and_cancel_keep_the_completed_periods(sessions, programs):
    target = sessions.target(programs.instrumented("ticker.c"), 1, 0)
    for name in ("web", "other"):
        sessions.start(name, "-p", target, *TICKS, "--rotate", "1s")
    folder, other = wait_for_periods(sessions, "web", 2), wait_for_periods(sessions, "other", 2)
    assert sessions.rows()["web"]["mode"] == "rotate"
    sessions.run("mark", "web", "just now")
    saved = sessions.save("web")
    assert events_of(saved, "--event", "kerntide:mark") and saved.summary()["finished"]
    assert tick_numbers(sessions.stop("web", "all.tide")) == tick_numbers(folder)

    *completed, _ = periods(other)
    sessions.run("cancel", "other")
    assert all(period.summary()["finished"] for period in periods(other))
    assert {period.path for period in completed} <= {period.path for period in periods(other)}
    assert periods(other)[-1].summary()["ended_by"] == "save"


@pytest.mark.parametrize("options, advice", [
    (["--keep", "1G"], "--rotate 10m"),
    (["--rotate", "10ms"], "at least 1s"),
    (["--rotate", "1m", "--keep", "10"], "such as 1G"),
    (["--rotate", "1m", "--max-size", "1G"], "--keep"),
    (["--rotate", "1m", "-o", "/dev/null"], "name a folder"),
])
def test_a_mistake_is_refused_with_the_next_step(sessions, options, advice):
    assert advice in sessions.run("start", "web", "-p", os.getpid(), *options, status=2).stderr
    assert not sessions.rows()


def test_two_sessions_cannot_share_a_folder(sessions, programs):
    options = ["-p", sessions.target(programs.build("busy.c")), "--rotate", "1m", "-o", "traces"]
    sessions.start("web", *options)
    assert "folder of session web" in sessions.run("start", "other", *options, status=1).stderr
