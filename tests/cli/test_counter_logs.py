"""PDH-CSV and TSV logs are read as people save them, or refused with the cause."""

import csv
import io
import json
from datetime import datetime, timedelta

import pytest

from support.machine import needs_memory_cap

CORNER = "(PDH-CSV 4.0) (W. Europe Standard Time)(-60)"
CPU = r"\\WEB-1\Processor(_Total)\% Processor Time"
MEMORY = r"\\WEB-1\Memory\Available MBytes"
PROCESS = r"\\WEB-1\Process(café (x86), a;b#1)\Handle Count"
PATHS = [CPU, MEMORY, PROCESS]
START = datetime(2024, 1, 31, 23, 59, 58)
VALUES = [[None, 4096, 7], [12.5, 4000, 8], [0.125, 3900, None], [100, 1234567.25, 10]]
EXPECTED = [{"time": time, "path": path, "value": value}
            for time, row in enumerate(VALUES) for path, value in zip(PATHS, row)]


def native(time):
    return f"{time:%m/%d/%Y %H:%M:%S}.{time.microsecond // 1000:03}"


def log_text(spell_time=native, spell_number=str, separator=",", quoting=csv.QUOTE_ALL,
             ending="\r\n", corner=CORNER, times=None, values=VALUES):
    times = times or [START + timedelta(seconds=i) for i in range(len(values))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerow([corner, *PATHS[:len(values[0])]])
    for time, row in zip(times, values):
        writer.writerow([spell_time(time),
                         *(" " if value is None else spell_number(value) for value in row)])
    return text.getvalue()


def in_german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def replay(kerntide):
    def run(contents, *arguments, status=0):
        data = contents.encode() if isinstance(contents, str) else contents
        (kerntide.folder / "log.csv").write_bytes(data)
        result = kerntide.run("counters", "--input", "log.csv", "--format", "json", *arguments,
                              status=status)
        if status:
            assert result.stdout == ""
            return result.stderr
        return json.loads(result.stdout)
    return run


def rows(answer):
    return answer["tables"]["counters"]


def series(answer):
    return [(row["time"], row["value"]) for row in rows(answer)]


SAVED = {
    "as Windows writes it": log_text(),
    "TSV": log_text(separator="\t", corner=CORNER.replace("CSV", "TSV")),
    "with a mark": log_text().encode("utf-8-sig"),
    "UTF-16": log_text().encode("utf-16"),
    "UTF-16 without a mark": log_text().encode("utf-16-le"),
    "big-endian UTF-16": ("\ufeff" + log_text()).encode("utf-16-be"),
    "UTF-32": log_text().encode("utf-32"),
    "LF": log_text(ending="\n"),
    "CR": log_text(ending="\r"),
    "blank lines": "\r\n" + log_text(ending="\r\n,,,\r\n\r\n"),
    "no last line ending": log_text().rstrip(),
    "a title": "sep=;\nWeb server, January\n" + log_text(separator=";"),
    "typeperf's farewell":
        log_text() + "\nExiting, please wait...\nThe command completed successfully.\n",
    "a cut-off corner": log_text(corner="(PDH-CSV 4.0) ("),
    "another corner": log_text(corner="Time"),
    "zeros after a crash": log_text() + "\0" * 100,
    "German Excel": log_text(lambda time: f"{time:%d.%m.%Y %H:%M:%S}", in_german, ";",
                             csv.QUOTE_MINIMAL),
    "thousands": log_text(spell_number=lambda value: f"{value:,}"),
    "French thousands":
        log_text(spell_number=lambda value: in_german(value).replace(".", "\u202f")),
    "commas in one column": log_text().replace("1234567.25", "1.234.567,25"),
    "exponents": log_text(spell_number=lambda value: f"{value:.10E}"),
    **{pattern: log_text(lambda time, pattern=pattern: time.strftime(pattern)) for pattern in (
        "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%dT%H:%M:%S+01:00", "%Y/%m/%d %T",
        "%d/%m/%Y %T", "%-m/%-d/%y %-I:%M:%S %p", "%d-%b-%Y %T", "%A, %B %-d, %Y %r")},
    "a spreadsheet's days": log_text(
        lambda time: (time - datetime(1899, 12, 30)) / timedelta(days=1)),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_values(replay, way):
    assert replay(SAVED[way]) == {"tables": {"counters": EXPECTED}, "warnings": []}


def test_a_code_page_is_guessed_aloud_or_given(replay):
    guessed = replay(log_text().encode("cp1252"))
    assert rows(guessed) == EXPECTED and "--encoding" in guessed["warnings"][0]
    japanese = log_text().replace("café", "表計算").encode("cp932")
    answer = replay(japanese, "--encoding", "cp932")
    assert rows(answer)[2]["path"] == PROCESS.replace("café", "表計算") and not answer["warnings"]


def test_dates_that_could_be_either_way_round_are_refused(replay):
    text = log_text(lambda time: f"{time:%d/%m/%Y %H:%M}", values=[[1], [2]],
                    times=[datetime(2024, 2, 1, 23, 59), datetime(2024, 2, 2)])
    message = replay(text, status=1)
    assert "line 2: '01/02/2024 23:59'" in message and "--dates dmy" in message
    assert series(replay(text, "--dates", "dmy")) == [(0, 1), (60, 2)]
    assert series(replay(text, "--dates", "mdy")) == [(0, 1), (30 * 86400 + 60, 2)]


def test_within_one_day_only_the_date_is_in_doubt(replay):
    times = [datetime(2024, 1, 2, 8), datetime(2024, 1, 2, 9)]
    resaved = replay(log_text(lambda time: f"{time:%m/%d/%Y %T}", times=times, values=[[1], [2]]))
    assert series(resaved) == [(0, 1), (3600, 2)] and "month first" in resaved["warnings"][0]
    assert replay(log_text(times=times, values=[[1], [2]]))["warnings"] == []


def test_a_mark_that_could_be_for_thousands_is_refused(replay):
    text = log_text(values=[["1,234"], ["5"]])
    message = replay(text, status=1)
    assert "line 2" in message and "'1,234'" in message and "--decimal" in message
    assert series(replay(text, "--decimal", "comma")) == [(0, 1.234), (1, 5)]
    assert series(replay(text, "--decimal", "point")) == [(0, 1234), (1, 5)]
    assert "--decimal" in replay(log_text(values=[["1.234"]], separator=";"), status=1)
    assert series(replay(log_text(values=[["1.234"]]))) == [(0, 1.234)]


@pytest.mark.parametrize("contents, cause", [
    ("", "it is empty"),
    ("time,value\n1,2\n", "no line names counters"),
    (log_text().splitlines()[0], "no line has a time"),
    (b"PK\3\4" + bytes(40), "save the sheet as CSV"),
    (b"\0\x20\0\0" + bytes(400), "relog"),
    (log_text(lambda time: f"{time:%M:%S}.0"), "line 2: '59:58.0' has lost its date and hour"),
    (log_text().replace("01/31/2024 23:59:59", "02/31/2024 23:59:59"), "line 3: '02/31/2024"),
    (log_text().replace("12.5", "12 MB"), f"line 3: '12 MB', of {CPU}, is no number"),
    (log_text().replace("12.5", "12,5"), "decimal mark of the rest"),
    (log_text().replace('"12.5"', "12,5"), "line 3 has 5 cells, but there are 4 headings"),
    (log_text().replace("4096", "11.296.813.511.113.400"), "took a decimal point for thousands"),
], ids=range(11))
def test_what_cannot_be_read_is_refused_with_its_cause(replay, contents, cause):
    assert cause in replay(contents, status=1)


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_a_value_that_was_cut_in_two_is_a_gap(replay, quoting):
    text = log_text(quoting=quoting)
    answer = replay(text[:text.index("4567.25")])
    assert [row["value"] for row in rows(answer)[-3:]] == [100, None, None]
    assert "line 5 of the log is cut short" in answer["warnings"][0]


def test_joined_logs_may_have_different_counters(replay):
    later = f'"{CORNER}","{MEMORY}"\n"{native(START + timedelta(seconds=9))}","1"\n'
    answer = replay(log_text().encode("utf-8-sig") + later.encode("utf-8-sig"))
    assert rows(answer) == [*EXPECTED, {"time": 9, "path": MEMORY, "value": 1}]


def test_what_is_left_out_is_named(replay):
    header, *lines = log_text().splitlines()
    answer = replay("\n".join([header + ',"Our nightly collector"', *lines, "Average,1,2,3"]))
    assert rows(answer) == EXPECTED
    column, line = answer["warnings"]
    assert "column 5" in column and "line 6" in line


def test_rows_are_sorted_and_the_end_of_summer_time_is_undone(replay):
    header, *lines = log_text().splitlines()
    answer = replay("\n".join([header, *reversed(lines)]))
    assert rows(answer) == EXPECTED and "sorted by time" in answer["warnings"][0]

    times = [datetime(2024, 10, 27, 2, minute) for minute in (30, 45, 0, 15)]
    answer = replay(log_text(times=times, values=[[1], [2], [3], [4]]))
    assert series(answer) == [(0, 1), (900, 2), (1800, 3), (2700, 4)]
    assert "summer time" in answer["warnings"][0]


def test_the_bias_gives_the_time_in_utc(replay):
    assert rows(replay(log_text(), "--clock"))[0]["clock"] == "2024-01-31T22:59:58.000Z"
    unzoned = log_text(corner="(PDH-CSV 4.0) (")
    assert rows(replay(unzoned, "--clock"))[0]["clock"] == "2024-01-31T23:59:58.000"


def test_paths_and_times_filter(replay):
    answer = replay(log_text(), r"\memory\*", "--from", "1s", "--to", "3s")
    assert series(answer) == [(1, 4000), (2, 3900)]
    assert {row["path"] for row in rows(replay(log_text(), r"\Process(caf*)\*"))} == {PROCESS}
    assert replay(log_text(), "--list", "memory")["tables"]["paths"] == [{"path": MEMORY}]
    assert "from 0.000 to 3.000 s" in replay(log_text(), "--from", "1h")["warnings"][0]
    message = replay(log_text(), r"\Memory\Availble MBytes", status=2)
    assert "Availble MBytes" in message and "'Available MBytes'" in message


def test_resampling_averages_what_is_known_despite_jitter(replay):
    times = [START + timedelta(milliseconds=ms) for ms in (0, 1004, 1997, 3001, 3998, 5000, 6002)]
    text = log_text(times=times, values=[[1], [3], [None], [8], [None], [None], [5]])
    assert series(replay(text, "--interval", "2s")) == [(0, 2), (2, 8), (4, None), (6, 5)]
    assert "makes up no more" in replay(text, "--interval", "100ms")["warnings"][0]


def test_the_summary_passes_over_gaps(replay):
    assert replay(log_text(), PROCESS, "--summary")["tables"]["summary"] == [
        {"path": PROCESS, "last": 10, "mean": pytest.approx(25 / 3), "minimum": 7, "maximum": 10,
         "values": 3, "gaps": 1, "minimum_time": 0, "maximum_time": 3}]


def test_the_summary_has_the_first_time_of_each_extreme(replay):
    values = [[57, -60, None], [3, -52, None], [57, -52, None], [3, -60, None]]
    rows = replay(log_text(values=values), "--summary")["tables"]["summary"]
    assert [(row["maximum"], row["maximum_time"], row["minimum_time"]) for row in rows] == [
        (57, 0, 1), (-52, 1, 0), (None, None, None)]


@pytest.mark.parametrize("start, minutes, peak", [
    (datetime(2024, 1, 31, 9), [0, 1, 2, 3], "09:02:00"),
    (datetime(2024, 1, 31, 23, 59), [0, 1, 2, 3], "02-01 00:01:00"),
    (datetime(2024, 3, 31, 1, 58), [0, 1, 62, 63], "03:00:00"),  # Summer time begins.
])
def test_text_gives_the_time_of_the_peak_as_the_log_does(kerntide, start, minutes, peak):
    (kerntide.folder / "log.csv").write_text(log_text(
        times=[start + timedelta(minutes=minute) for minute in minutes],
        values=[[1, 1], [2, 2], [99.996, 399e9], [3, 3]]))
    *_, cpu, memory = kerntide.run("counters", "-i", "log.csv", "--summary").stdout.splitlines()
    assert f" 99.996  {peak}  " in cpu and f" 399.0G  {peak}  " in memory


def test_a_sparkline_keeps_a_spike_in_a_long_log(kerntide):
    values = [[100 if i == 750 else 0] for i in range(1000)]
    (kerntide.folder / "log.csv").write_text(log_text(values=values))
    *_, line = kerntide.run("counters", "-i", "log.csv", "--summary").stdout.splitlines()
    *_, last, mean, low, high, _day, _time, sparkline = line.split()
    assert [float(figure) for figure in (last, mean, low, high)] == [0, 0.1, 0, 100]
    assert sparkline.replace("▁", "") == "█"
    assert sparkline.index("█") / len(sparkline) == pytest.approx(0.75, abs=0.03)


def test_a_log_becomes_a_trace_and_a_log_again(kerntide):
    (kerntide.folder / "log.csv").write_bytes(SAVED["German Excel"].encode("utf-16"))
    assert "3 counters" in kerntide.run("import", "log.csv").stderr
    assert rows(kerntide.answer("counters", "--input", "trace.tide")) == EXPECTED
    again = kerntide.run("counters", "--input", "trace.tide", "--format", "pdh-csv",
                         env={"TZ": "CET-1"})
    assert again.stdout == log_text(ending="\n", corner="(PDH-CSV 4.0) (CET)(-60)")


def test_the_log_is_not_overwritten(replay):
    assert "would overwrite" in replay(log_text(), "-o", "log.csv", status=2)


@pytest.mark.parametrize("cell", ["#DIV/0!", "#VALUE!", "#NAME?", "#ДЕЛ/0!", "#¡REF!", "Err:502"])
def test_a_spreadsheets_error_is_a_gap(replay, cell):
    assert rows(replay(log_text().replace('" "', cell))) == EXPECTED


@needs_memory_cap
def test_a_tall_log_is_read_in_under_100_mb(kerntide):
    clock = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in range(86400)]
    with open(kerntide.folder / "tall.csv", "w") as log:
        log.write(f'"{CORNER}","{MEMORY}"\n')
        for day in range(15, 26):
            log.writelines(f'"01/{day}/2024 {time}.000","41"\n' for time in clock)
    assert (kerntide.folder / "tall.csv").stat().st_size > 28e6
    answer = kerntide.answer("counters", "--input", "tall.csv", "--summary",
                             under=["prlimit", "--data=100000000"])
    assert answer["tables"]["summary"][0]["values"] == 11 * 86400
