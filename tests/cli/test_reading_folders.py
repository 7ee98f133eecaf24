"""A folder of periods reads as the one trace that holds the same rows.

tests/fixtures/rotated/ has four periods of a second: see tests/fixtures/record.sh.
"""

import datetime
import shutil
import stat

import pytest

from support.machine import CHECKOUT
from support.rotation import periods, sql

ROWS = ("SELECT time_ns, tid, folded(stack_id) FROM samples WHERE mode != '[not sampled]' "
        "UNION ALL SELECT time_ns, tid, event FROM events WHERE event != 'thread_state'")


@pytest.fixture
def folder(kerntide):
    return kerntide.trace(shutil.copytree(CHECKOUT / "tests/fixtures/rotated",
                                          kerntide.folder / "rotated"))


@pytest.fixture(scope="module")
def whole(module_kerntide):
    """Every row, when the first period began, and how long the folder lasts."""
    folder = module_kerntide.trace(CHECKOUT / "tests/fixtures/rotated")
    first, second, *_ = periods(folder)
    start = datetime.datetime.strptime(second.path.name, "web-%Y-%m-%dT%H-%M-%S.%f%z.tide")
    start -= datetime.timedelta(milliseconds=first.summary()["duration_ms"])
    return sql(folder, ROWS), start, round(folder.summary()["duration_ms"] * 1e6)


def between(rows, from_ns, to_ns):
    return [row for row in rows if from_ns <= row[0] < to_ns]


def assert_chosen(chosen, rows, from_ns, to_ns, margin_ns):
    inner = (from_ns + margin_ns, to_ns - margin_ns)
    assert between(chosen, *inner) == between(rows, *inner) != []
    assert between(chosen, from_ns - margin_ns, to_ns + margin_ns) == chosen


def test_the_stored_folder_opens_whole(folder, whole):
    summaries = [period.summary() for period in periods(folder)]
    assert len(summaries) == 4 and all(row["finished"] for row in summaries)
    assert len(whole[0]) == sum(len(sql(period, ROWS)) for period in periods(folder)) > 1000
    assert folder.summary()["cpu_ms"] == pytest.approx(sum(row["cpu_ms"] for row in summaries))
    assert "gap" not in folder.warnings()


@pytest.mark.parametrize("first, last", [(0.2, 0.7), (1.5, 2.5), (2.2, 9), (0, 1.3)])
def test_times_count_from_the_oldest_file(folder, whole, first, last):
    assert sql(folder, ROWS, "--from", first, "--to", last) == \
        between(whole[0], first * 1e9, last * 1e9) != []


def test_negative_times_count_from_the_end_of_the_newest_file(folder, whole):
    rows, _, end_ns = whole
    # The duration includes the last reading of CPU time, which follows the end.
    assert_chosen(sql(folder, ROWS, "--from", "-2500ms", "--to", "-2s"), rows, end_ns - 2500e6,
                  end_ns - 2e9, margin_ns=20e6)


@pytest.mark.parametrize("zone, hours, spelling", [
    ("UTC", 0, "%H:%M:%S.%f"),
    ("Asia/Kolkata", 5.5, "%H:%M:%S.%f"),
    ("Asia/Kolkata", 0, "%H:%M:%S.%fZ"),
    ("UTC", -8, "%Y-%m-%dT%H:%M:%S.%f%z"),
    ("Asia/Tokyo", 9, "%Y-%m-%d %H:%M:%S,%f"),
])
def test_a_time_of_day_selects_as_the_clock_showed_it(folder, whole, zone, hours, spelling):
    rows, start, _ = whole
    shown = start.astimezone(datetime.timezone(datetime.timedelta(hours=hours)))
    first, last = ((shown + datetime.timedelta(seconds=s)).strftime(spelling) for s in (1.4, 2.6))
    chosen = sql(folder, ROWS, "--from", first, "--to", last, env={"TZ": zone})
    # A file's name has whole milliseconds.
    assert_chosen(chosen, rows, 1.4e9, 2.6e9, margin_ns=2e6)


def test_a_single_file_takes_a_time_of_day_too(folder, whole):
    first = periods(folder)[0]
    half = (whole[1] + datetime.timedelta(seconds=0.5)).strftime("%H:%M:%S.%fZ")
    times = [row[0] for row in sql(first, ROWS, "--from", half)]
    assert 0.498e9 <= min(times) < 0.6e9 and max(times) > 0.9e9


@pytest.mark.parametrize("hours", [-3, 3])
def test_a_time_of_day_outside_the_trace_is_refused_with_its_span(folder, whole, hours):
    time = (whole[1] + datetime.timedelta(hours=hours)).strftime("%H:%MZ")
    message = folder.run("report", "--from" if hours > 0 else "--to", time, env={"TZ": "UTC"},
                         status=1).stderr
    assert f"runs from {whole[1]:%Y-%m-%d %H:%M:%S}" in message


@pytest.mark.parametrize("command", [["waits", "--by", "thread,reason,waker"], ["processes"]])
def test_what_crosses_the_edges_of_the_chosen_time_is_whole(folder, command):
    folder.run("extract", "--with-arguments", "-o", "all.tide")
    times = ["--from", "1.2s", "--to", "2s"]
    assert folder.answer(*command, *times)["tables"] == \
        folder.kerntide.trace("all.tide").answer(*command, *times)["tables"]


def test_only_the_files_of_the_chosen_time_are_read(folder):
    first = periods(folder)[0].path
    data = bytearray(first.read_bytes())
    data[len(data) // 2:] = bytes(len(data) - len(data) // 2)
    first.write_bytes(data)
    assert "damaged" in folder.warnings()
    assert "damaged" not in folder.run("report", "--from", "2.5s").stderr


def test_the_headline_gives_the_time_of_the_files_that_were_read(folder):
    second = periods(folder)[1]
    line = folder.run("report", "--from", "1.4s", "--to", "1.6s").stdout.splitlines()[1]
    assert line == second.run("report").stdout.splitlines()[1]


def test_copies_renamed_files_and_other_traces_change_no_row(folder, whole):
    paths = [period.path for period in periods(folder)]
    shutil.copy(paths[1], folder.path / "copy.tide")
    paths[2].rename(folder.path / "the incident.tide")
    folder.kerntide.run("extract", paths[0], "--to", "0.3s", "-o", folder.path / "part.tide")
    shutil.copy(CHECKOUT / "tests/fixtures/program.tide", folder.path)
    (folder.path / "web-2000-01-01T00-00-00.000Z.tide").touch()
    assert sql(folder, ROWS) == whole[0]
    assert "left out" in folder.warnings()


def test_a_missing_file_is_a_gap_that_no_wait_spans(folder, whole):
    second = periods(folder)[1]
    lost = len(sql(second, ROWS))
    second.path.unlink()
    assert len(sql(folder, ROWS)) == len(whole[0]) - lost
    assert "nothing was recorded for" in folder.warnings()
    assert sql(folder, "SELECT count(*) FROM waits WHERE start_ns < 1.5e9 AND "
                       "start_ns + duration_ns > 1.5e9") == [[0]]


def test_a_result_is_as_private_as_the_files_whatever_the_folder(folder):
    folder.path.chmod(0o755)
    folder.run("report", "-o", "out.txt")
    assert stat.S_IMODE((folder.kerntide.folder / "out.txt").stat().st_mode) == 0o600


def test_a_folder_without_periods_is_refused_with_the_next_step(kerntide):
    message = kerntide.run("report", CHECKOUT / "tests/fixtures", status=1).stderr
    assert "--rotate" in message and "name a trace" in message
