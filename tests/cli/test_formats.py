"""Text, JSON and CSV: their shapes, and how many rows each holds."""

import csv
import io
import json
import math
import os
import shutil

import pytest

from support import binutils
from support.processes import Terminal
from support.tool import finish

PROGRAM_COUNT = 45  # More than text shows by default.

QUESTIONS = {
    "info": ("summary", "samples lost complete_stacks sampled_ms cpu_ms duration_ms finished"),
    "report --by module,function": ("samples", "module function samples percent value unit ms"),
    "report --zoom shares --bucket 4": ("samples", "bucket samples percent"),
    "report --tree": ("calls", "depth function self_ms total_ms"),
    "report --callers sixty": ("calls", "depth function self_ms total_ms"),
    "annotate sixty": ("instructions", "address line text samples"),
}


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


@pytest.fixture(scope="module")
def crowded(module_kerntide, programs):
    """Like a build: many stripped programs, short processes and a deep stack, so three warnings."""
    folder = module_kerntide.folder
    for index in range(PROGRAM_COUNT):
        binutils.objcopy(programs.build("threads.c", "-s"), folder / "bin" / f"program{index}")
    shutil.copy(programs.build("short_lives.c"), folder)
    shutil.copy(programs.build("deep.c"), folder)
    script = "for p in bin/*; do $p work 8; done; ./short_lives 1000; ./deep 200"
    return module_kerntide.record("sh", "-c", script)


@pytest.mark.parametrize("question", QUESTIONS)
def test_json_has_one_shape_and_the_promised_columns(shares_trace, question):
    table, columns = QUESTIONS[question]
    answer = shares_trace.answer(*question.split())
    assert set(answer) == {"tables", "warnings"} and isinstance(answer["warnings"], list)
    row = answer["tables"][table][0]
    for column in columns.split():
        if column in ("address", "bucket"):
            assert row[column] == hex(int(row[column], 16))
        elif column == "finished":
            assert row[column] is True
        else:
            is_text = column in ("module", "function", "unit", "text")
            assert type(row[column]) in ((str,) if is_text else (int, float)), column


@pytest.mark.parametrize("question", QUESTIONS)
def test_csv_holds_what_json_does(shares_trace, question):
    expected = shares_trace.table(QUESTIONS[question][0], *question.split())
    rows = csv_rows(shares_trace.run(*question.split(), "--format", "csv").stdout)
    assert len(rows) == len(expected)
    for row, values in zip(rows, expected):
        # JSON leaves this one out of a row that has none.
        assert [column for column in row if column != "other_names" or row[column]] == list(values)
        for column, value in values.items():
            if isinstance(value, (bool, type(None))):
                assert row[column] == {True: "true", False: "false", None: ""}[value]
            else:
                assert type(value)(row[column]) == value


def test_json_and_csv_hold_every_row_and_text_says_what_it_left_out(crowded):
    question = ["report", "--by", "module"]
    modules = crowded.totals("module")
    assert len(modules) >= PROGRAM_COUNT
    assert len(csv_rows(crowded.run(*question, "--format", "csv").stdout)) == len(modules)
    assert "more" in crowded.run(*question).stdout
    assert set(modules) <= set(crowded.run(*question, "--top", 0).stdout.split())


@pytest.mark.parametrize("command, table, operands", [
    ("profiles", "profiles", []), ("doctor", "checks", []), ("stat", "counts", ["--", "true"])])
def test_lists_that_need_no_trace_take_top_too(kerntide, command, table, operands):
    result = kerntide.run(command, "--format", "json", "--top", 2, *operands, status=None)
    assert len(json.loads(result.stdout)["tables"][table]) == 2


def test_symbolize_takes_top(crowded):
    assert len(crowded.table("modules", "symbolize", "-o", "named.tide", "--top", 1)) == 1


def test_top_keeps_the_first_rows_in_every_format(shares_trace):
    question = ["report", "--by", "function", "--top", 2]
    as_csv = csv_rows(shares_trace.run(*question, "--format", "csv").stdout)
    for rows in (shares_trace.table("samples", *question), as_csv):
        assert [row["function"] for row in rows] == ["sixty", "thirty"]
    words = shares_trace.run(*question).stdout.split()
    assert "thirty" in words and "ten" not in words


@pytest.mark.parametrize("question", ["report --format text", "report --format json",
                                      "info --format csv", "export --format folded"])
def test_output_to_a_file_is_what_standard_output_gets(shares_trace, tmp_path, question):
    assert shares_trace.run(*question.split(), "-o", tmp_path / "out").stdout == ""
    assert (tmp_path / "out").read_text() == shares_trace.run(*question.split()).stdout


@pytest.mark.parametrize("name", ["text", "csv"])
def test_warnings_go_to_standard_error(crowded, name):
    result = crowded.run("report", "--format", name)
    assert "no symbols" in result.stderr and "no symbols" not in result.stdout


def test_the_overview_has_the_summary_then_modules_then_functions(shares_trace):
    text = shares_trace.run("report").stdout
    places = [text.index(words) for words in ("CPU time", "lost", "module", "function", "sixty")]
    assert places == sorted(places)


def test_the_overview_fits_24_lines_on_a_pipe(crowded):
    assert len(crowded.run("report").stdout.splitlines()) <= 24


def test_the_overview_and_its_warnings_fit_a_terminal_of_80_by_24(crowded):
    shown = Terminal(crowded.kerntide, "report").finish()
    assert sum(max(1, math.ceil(len(line) / 80)) for line in shown.splitlines()) <= 24, shown


def test_info_describes_the_machine_and_each_module(shares_trace, programs):
    program = programs.build("shares.c")
    tables = shares_trace.answer("info")["tables"]
    (summary,) = tables["summary"]
    assert (summary["kernel"], summary["cpus"]) == (os.uname().release, os.cpu_count())
    assert summary["target"] == f"{program} 1200"
    assert summary["file_bytes"] == shares_trace.path.stat().st_size
    (module,) = [row for row in tables["modules"] if row["path"] == str(program)]
    assert module["build_id"] == binutils.build_id(program)
    assert module["symbols"] and module["lines"]


@pytest.mark.parametrize("command", ["report", "info", "export"])
def test_output_that_cannot_be_written_is_a_failure(shares_trace, command):
    with open("/dev/full", "w") as full:
        process = shares_trace.kerntide.start(command, shares_trace.path, stdout=full)
    assert "No space left" in finish(process, status=1).stderr
