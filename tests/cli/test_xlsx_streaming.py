"""A workbook takes little memory, and is written whole or not at all."""

import os
import re
import stat
import zipfile

import pytest

from support.machine import needs_memory_cap

openpyxl = pytest.importorskip("openpyxl", reason="needs openpyxl, which scripts/test installs")

MIB = 2**20
COUNTERS = 100
EARLIER = b"the earlier workbook"


def write_log(folder, readings):
    """Each value is its own number among them all."""
    with open(folder / "log.csv", "w") as log:
        paths = (rf"\\HOST\Process(p{index})\Handle Count" for index in range(COUNTERS))
        print("(PDH-CSV 4.0) (UTC)(0)", *paths, sep=",", file=log)
        for row in range(readings):
            print(f"01/31/2024 {row // 3600:02}:{row // 60 % 60:02}:{row % 60:02}.000",
                  *range(row * COUNTERS, (row + 1) * COUNTERS), sep=",", file=log)
    return ["counters", "--input", "log.csv"]


def limit(option, size):
    return ["prlimit", f"--{option}={size}"]


def rows_in(path, sheet=1):
    with zipfile.ZipFile(path) as book:
        return book.read(f"xl/worksheets/sheet{sheet}.xml").count(b"</row>") - 1


def assert_whole_log(path, readings):
    _, *rows = openpyxl.load_workbook(path, read_only=True)["counters"].values
    assert [row[2] for row in rows] == list(range(readings * COUNTERS))
    assert rows[-1][:2] == (readings - 1, rf"\\HOST\Process(p{COUNTERS - 1})\Handle Count")


@pytest.fixture
def earlier(kerntide):
    path = kerntide.folder / "book.xlsx"
    path.write_bytes(EARLIER)
    return path


@needs_memory_cap
def test_a_long_log_takes_little_memory(kerntide):
    kerntide.run(*write_log(kerntide.folder, 3000), "-o", "book.xlsx",
                 under=limit("data", 32 * MIB))
    assert rows_in(kerntide.folder / "book.xlsx") == 3000 * COUNTERS


@needs_memory_cap
def test_a_large_tree_takes_little_memory(kerntide, programs):
    trace = kerntide.record(programs.build("random_stacks.c"), 600)
    nodes = trace.run("report", "--tree", "--format", "csv").stdout.count("\n") - 1
    trace.run("report", "--tree", "--min-percent", 0, "-o", "book.xlsx",
              under=limit("data", 32 * MIB))
    assert rows_in(kerntide.folder / "book.xlsx", sheet=2) == nodes > 30_000


def test_a_huge_tree_is_pruned_in_a_workbook_and_whole_in_csv(kerntide, programs):
    trace = kerntide.record(programs.build("random_stacks.c"), 1200, options=["-F", 2000])
    nodes = trace.run("report", "--tree", "--format", "csv").stdout.count("\n") - 1
    trace.run("report", "--tree", "-o", "book.xlsx")
    rows = rows_in(kerntide.folder / "book.xlsx", sheet=2)
    assert nodes > 150_000 and 0 < rows < 5000
    notes = openpyxl.load_workbook(kerntide.folder / "book.xlsx", read_only=True)["Notes"]
    assert any(f"calls lacks {nodes - rows:,} more rows" in note and "--min-percent 0" in note
               for (note,) in notes.values)


@needs_memory_cap
def test_many_events_take_little_memory(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/flood.c"), 1, 100_000,
                            options=["--provider", "*"])
    events = trace.run("events", "--format", "csv").stdout.count("\n") - 1
    trace.run("events", "-o", "book.xlsx", under=limit("data", 32 * MIB))
    assert rows_in(kerntide.folder / "book.xlsx") == events > 10_000


def sweep(kerntide, earlier, limits, message):
    """Each limit must give the whole workbook, or the message and the earlier file."""
    command = write_log(kerntide.folder, 80)
    for under in limits:
        done = kerntide.run(*command, "-o", earlier, under=under, status=None)
        assert sorted(os.listdir(kerntide.folder)) == ["book.xlsx", "log.csv"] and not done.stdout
        if done.returncode == 0:
            break
        assert done.returncode == 1 and re.fullmatch(f"kerntide: error: {message}\n", done.stderr)
        assert earlier.read_bytes() == EARLIER
    assert under != limits[0]
    assert_whole_log(earlier, 80)


@needs_memory_cap
def test_no_limit_on_memory_crashes_it_or_loses_a_cell(kerntide, earlier):
    sweep(kerntide, earlier, [limit("data", size) for size in range(2 * MIB, 32 * MIB, MIB // 4)],
          ".*memory.*")


def test_no_limit_on_a_files_size_cuts_it_short(kerntide, earlier):
    sweep(kerntide, earlier, [limit("fsize", size) for size in range(MIB // 4, 4 * MIB, MIB // 4)],
          "cannot write a temporary file in .*")


def test_no_size_of_temporary_folder_cuts_it_short(kerntide, earlier, unshare, tmp_path_factory):
    script = 'mount -t tmpfs -o size=$0 none "$TMPDIR" && "$@"; s=$?; ls -A "$TMPDIR"; exit $s'
    small = ["env", f"TMPDIR={tmp_path_factory.mktemp('small')}", *unshare, "sh", "-c", script]
    sweep(kerntide, earlier, [[*small, size] for size in range(MIB // 8, 8 * MIB, MIB // 8)],
          "cannot write a temporary file in .*: No space left on device; set TMPDIR.*")


def test_a_full_disk_leaves_the_earlier_file(kerntide, unshare):
    (kerntide.folder / "disk").mkdir()
    script = ('mount -t tmpfs -o size=16k none disk && echo earlier >disk/book.xlsx && "$@"; '
              "status=$?; ls -A disk; cat disk/book.xlsx; exit $status")
    done = kerntide.run(*write_log(kerntide.folder, 80), "-o", "disk/book.xlsx",
                        under=[*unshare, "sh", "-c", script, "sh"], status=1)
    assert "disk/book.xlsx: No space left" in done.stderr
    assert done.stdout.split() == ["book.xlsx", "earlier"]


@pytest.mark.parametrize("command", [["counters", r"\Memory\*", "--duration", "1h"], ["sources"]])
def test_a_temporary_folder_that_cannot_be_written_is_refused_at_once(kerntide, earlier, command):
    done = kerntide.run(*command, "-o", earlier, env={"TMPDIR": "/proc"}, status=1)
    assert "temporary file in /proc" in done.stderr and "TMPDIR" in done.stderr
    assert earlier.read_bytes() == EARLIER


def test_it_is_written_through_a_link_and_keeps_the_files_mode(kerntide, earlier):
    earlier.chmod(0o600)
    (kerntide.folder / "link.xlsx").symlink_to(earlier)
    kerntide.run(*write_log(kerntide.folder, 2), "-o", "link.xlsx")
    assert_whole_log(earlier, 2)
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o600


def test_a_chart_holds_a_copy_of_its_cells(shares_trace, kerntide):
    kerntide.run("report", shares_trace.path, "-o", "book.xlsx")
    sheet = openpyxl.load_workbook(kerntide.folder / "book.xlsx")["Hot functions"]
    (series,) = sheet._charts[0].series
    heading, *rows = sheet.values
    function, percent = heading.index("function"), heading.index("percent")
    assert [point.v for point in series.cat.strRef.strCache.pt] == [
        row[function] for row in rows[:15]]
    assert [float(point.v) for point in series.val.numRef.numCache.pt] == [
        row[percent] for row in rows[:15]]
