"""Workbooks, as openpyxl reads them back."""

import io
import re
import shutil

import pytest

from support import binutils
from support.processes import TIMEOUT_S, Terminal, read_pid

openpyxl = pytest.importorskip("openpyxl", reason="needs openpyxl, which scripts/test installs")

FORMULA = "=1+1"
CHARTED = ["Processes", "User modules", "Hot modules", "shares", "Hot functions", "Hot lines",
           "Hot buckets"]


def workbook(kerntide, *arguments, **options):
    """What the command writes to standard output, which is a pipe."""
    process = kerntide.start(*arguments, "--format", "xlsx", **options)
    data, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0, errors
    return openpyxl.load_workbook(io.BytesIO(data))


def rows_of(sheet):
    heading, *rows = sheet.values
    if heading == ("name", "value"):
        return [dict(rows)]
    return [dict(zip(heading, row)) for row in rows]


def assert_same_rows(sheet, expected):
    """Numbers must be numbers. JSON rounds its reals, and a sheet does not."""
    found = rows_of(sheet)
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected):
        for name, value in wanted.items():
            if isinstance(value, float):
                value = pytest.approx(value, abs=0.006)
            assert row[name] == value or (value == "" and row[name] is None), (sheet.title, name)


def assert_filterable(sheet):
    assert sheet.freeze_panes == "A2"
    if sheet["A1"].value not in ("name", "note") or sheet.max_column > 2:
        assert sheet.auto_filter.ref == sheet.dimensions


@pytest.fixture(scope="module")
def krview(shares_trace):
    return workbook(shares_trace.kerntide, "report", shares_trace.path)


@pytest.fixture(scope="module")
def hostile(module_kerntide, programs):
    """Programs with names that no sheet can have, each with a function named like a formula."""
    names = [FORMULA, "a:b*c?[d]\\'", "Notes", "RAW DATA", "History", "x" * 40 + "1",
             "x" * 40 + "2", "Ärger", "ärger", "\N{ROCKET}" * 20, "bell\a"]
    folder = module_kerntide.folder
    program = binutils.objcopy(programs.build("shares.c"), folder / "renamed",
                               f"--redefine-sym=sixty={FORMULA}")
    paths = [shutil.copy(program, folder / name) for name in names]
    trace = module_kerntide.record("sh", "-c", 'for each; do "$each" 100; done', "sh", *paths)
    zooms = [word for path in paths for word in ("--zoom", path)]
    return workbook(module_kerntide, "report", trace.path, *zooms), len(names)


@pytest.mark.parametrize("question", [
    "report --by thread,function", "report --by bucket", "report --tree", "report --callers sixty",
    "report --calls shares", "report --system", "annotate sixty", "info",
])
def test_each_table_of_a_trace_is_a_sheet_with_jsons_values(shares_trace, question):
    book = workbook(shares_trace.kerntide, *question.split(), shares_trace.path,
                    "--with-arguments")
    sheets = {sheet.title.lower(): sheet for sheet in book}
    for name, rows in shares_trace.answer(*question.split())["tables"].items():
        assert_same_rows(sheets[name], rows)
        assert_filterable(sheets[name])


@pytest.mark.parametrize("question", ["doctor", "record --dry-run -a --profile driver"])
def test_each_table_about_the_machine_is_a_sheet_with_jsons_values(kerntide, question):
    book = workbook(kerntide, *question.split())
    for name, rows in kerntide.answer(*question.split())["tables"].items():
        assert_same_rows(book[name], rows)
        assert_filterable(book[name])


def test_symbolize_writes_its_table(kerntide, shares_trace):
    arguments = ["symbolize", shares_trace.path, "-o", "new.tide"]
    expected = kerntide.answer(*arguments)["tables"]["modules"]
    assert_same_rows(workbook(kerntide, *arguments)["modules"], expected)


def test_kernrate_writes_its_tables(kerntide, programs):
    pid = read_pid(kerntide.spawn(programs.build("busy.c")))
    book = workbook(kerntide, "kernrate", "-p", pid, "-s", 0.5, "-z", "busy", "-yr", "kept.kv")
    assert {row["function"]: row["hits"] for row in rows_of(book["zoom_busy"])} == (
        kerntide.trace("kept.kv").totals("function", "--zoom", "busy"))


def test_report_has_krviews_sheets(krview):
    assert {"Summary", "Kernel modules", "Per CPU", "Raw data", "Notes", *CHARTED} <= set(
        krview.sheetnames)
    for sheet in krview:
        assert_filterable(sheet)


@pytest.mark.parametrize("sheet, question", [
    ("Kernel modules", "module --mode kernel"),
    ("User modules", "module --mode user"),
    ("Hot modules", "module,mode"),
    ("shares", "function --zoom shares"),
    ("Hot functions", "function,module"),
    ("Hot lines", "line,function,module"),
    ("Hot buckets", "bucket,module"),
    ("Per CPU", "cpu,mode,module"),
    ("Raw data", "process,cpu,mode,module,function"),
])
def test_each_sheet_is_the_report_that_its_name_says(krview, shares_trace, sheet, question):
    assert_same_rows(krview[sheet], shares_trace.rows(*question.split()))


@pytest.mark.parametrize("name", CHARTED)
def test_charts_are_native_and_drawn_from_their_sheets_cells(krview, name):
    sheet = krview[name]
    (chart,) = sheet._charts
    assert chart.series
    for series in chart.series:
        title, cells = series.val.numRef.f.rsplit("!", 1)
        assert title.strip("'") == name
        first = sheet[cells.replace("$", "").split(":")[0]]
        assert first.row == 2 and sheet.cell(1, first.column).value in (
            "percent", "user_ms", "kernel_ms")


def test_rows_with_few_hits_are_noted(kerntide, programs):
    trace = kerntide.record(programs.build("shares.c"), 100)
    notes = {row["function"]: row["note"]
             for row in rows_of(workbook(kerntide, "report", trace.path)["shares"])}
    assert notes["sixty"] is None and "too few hits" in notes["ten"]


def test_rows_left_out_by_top_are_noted(shares_trace):
    book = workbook(shares_trace.kerntide, "report", shares_trace.path, "--top", 1)
    assert len(rows_of(book["shares"])) == 1
    assert any(re.match(r"shares lacks \d+ more rows", row["note"])
               for row in rows_of(book["Notes"]))


def test_a_name_like_a_formula_stays_text(hostile):
    book, _ = hostile
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == FORMULA} == {"s"}
    assert not [cell for cell in cells if cell.data_type == "f"]


def test_each_zoomed_module_has_a_sheet_with_a_legal_name(hostile):
    book, count = hostile
    zoomed = [sheet for sheet in book
              if [cell.value for cell in sheet["A"][:2]] == ["function", FORMULA]
              and sheet.title != "Hot functions"]
    assert len(zoomed) == count
    for name in book.sheetnames:
        assert not re.search(r"[][:*?/\\\x00-\x1f]|^'|'$", name) and name.lower() != "history"


def test_sheet_names_fit_in_31_utf16_units(hostile):
    assert not [name for name in hostile[0].sheetnames if len(name.encode("utf-16-le")) > 2 * 31]


def test_sheet_names_differ_in_more_than_letter_case(hostile):
    book, _ = hostile
    # openpyxl renames a duplicate as it reads it, by adding a bare number.
    assert {"Ärger", "ärger (2)", "RAW DATA", "Raw data (2)"} <= set(book.sheetnames)
    assert len({name.lower() for name in book.sheetnames}) == len(book.sheetnames)


def test_the_files_name_chooses_the_format(kerntide, shares_trace):
    kerntide.run("report", shares_trace.path, "-o", "out.xlsx")
    assert "Raw data" in openpyxl.load_workbook(kerntide.folder / "out.xlsx").sheetnames


def test_a_workbook_is_not_written_to_a_terminal(kerntide, shares_trace):
    terminal = Terminal(kerntide, "report", shares_trace.path, "--format", "xlsx")
    assert "-o FILE.xlsx" in terminal.finish() and terminal.process.returncode == 2
