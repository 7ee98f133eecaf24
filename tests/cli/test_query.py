"""kerntide query: where its SQL comes from, what that may do, and what a user is shown."""

import json
import re
import shutil
import subprocess

import pytest

from support.processes import Terminal
from support.queries import query, tuples
from support.saved_answers import FIXTURES

COUNT = "SELECT count(*) AS n FROM samples"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(autouse=True)
def default_trace(kerntide):
    shutil.copy(FIXTURES / "program.tide", kerntide.folder / "trace.tide")


@pytest.mark.parametrize("words, piped", [
    ([COUNT], False), ([f"-- How many?\n{COUNT}"], False),
    (["trace.tide", COUNT], False), (["q.sql"], False),
    (["q.sql", "trace.tide"], False), (["--file", "q.sql", "-i", "trace.tide"], False),
    ([], True), (["trace.tide"], True), (["-", "trace.tide"], True), (["-f", "-"], True),
])
def test_sql_comes_from_an_argument_a_file_or_standard_input(kerntide, words, piped):
    path = kerntide.folder / "q.sql"
    path.write_text(f"\ufeff-- How many?\r\n/* ; */ {COUNT}; -- That is all.")
    with open(path if piped else "/dev/null") as stdin:
        assert kerntide.run("query", *words, "--format", "csv", stdin=stdin).stdout.split() == [
            "n", "994"]


def test_a_trace_comes_from_standard_input(kerntide):
    with open(FIXTURES / "program.tide") as trace:
        assert tuples(kerntide, COUNT, "-", stdin=trace) == [(994,)]


def test_a_counter_log_is_imported(kerntide):
    (kerntide.folder / "log.csv").write_text(
        '"(PDH-CSV 4.0) (UTC)(0)","\\\\A\\Memory\\Bytes"\n'
        '"01/13/2025 10:00:00.000","1"\n"01/13/2025 10:00:01.000","2.5"\n')
    assert tuples(kerntide, "SELECT value FROM counter_values", "log.csv") == [(1,), (2.5,)]


def test_statements_run_in_order_and_each_result_is_a_table(kerntide):
    sql = "CREATE TEMP VIEW v AS SELECT 1 AS a UNION SELECT 2; SELECT a FROM v; DROP VIEW v; " \
          "CREATE VIEW v AS SELECT 3 AS b; SELECT * FROM v"
    assert kerntide.answer("query", sql, "--top", 1)["tables"] == {
        "result": [{"a": 1}], "result_2": [{"b": 3}]}
    assert "holds one table" in kerntide.run("query", sql, "--format", "csv", status=2).stderr


def test_text_says_that_there_are_no_rows(kerntide):
    assert "result has no rows" in kerntide.run("query", "SELECT * FROM waits").stderr


def test_a_result_streams(kerntide):
    assert tuples(kerntide, ENDLESS + "SELECT i FROM n", "--top", 2) == [(1,), (2,)]
    process = kerntide.start("query", ENDLESS + "SELECT i FROM n", "--format", "jsonl")
    assert json.loads(process.stdout.readline()) == {"i": 1}


def test_a_failure_after_some_rows_leaves_no_whole_document(kerntide):
    result = kerntide.run("query", "SELECT json(column1) FROM (VALUES ('1'), ('{'))", "--format",
                          "json", status=2)
    assert "malformed JSON" in result.stderr and "warnings" not in result.stdout


@pytest.mark.parametrize("sql", [
    "ATTACH 'made' AS x", "ATTACH ':memory:' AS x", "VACUUM INTO 'made'", "CREATE TABLE x(a)",
    "CREATE TEMP TABLE x AS SELECT 1", "CREATE VIRTUAL TABLE x USING fts5(a)",
    "INSERT INTO samples(cpu) VALUES (1)", "UPDATE samples SET cpu = 1", "DELETE FROM samples",
    "DROP TABLE samples", "PRAGMA temp_store_directory = '.'", "PRAGMA writable_schema = 1",
    "DELETE FROM sqlite_master", "SELECT load_extension('libm.so.6')", "COMMIT; VACUUM INTO 'made'",
    "SELECT fts3_tokenizer('simple')",
])
def test_queries_only_read(kerntide, sql):
    assert "can only read" in kerntide.run("query", f"{sql}; SELECT 1", status=2).stderr
    assert [path.name for path in kerntide.folder.iterdir()] == ["trace.tide"]


@pytest.mark.parametrize("sql, expected", [
    ("SELECT 1;\nSELECT 'é', fuction FROM samples",
     "no such column: fuction, at line 2, column 13 .* did you mean 'function'"),
    ("SELECT * FROM sample", "no such table: sample, at line 1, column 15 .* mean 'samples'"),
    ("SELECT percentil(1, 2)", "no such function: percentil, .* mean 'percentile'"),
    ("SELECT 1 AS total ORDER BY totl", "did you mean 'total'"),
    ('SELECT * FROM "kernel:file_red"', "did you mean 'kernel:file_read'"),
    ("SELECT * FROM kernel:file_read", 'double quotes: "kernel:file_read"'),
    ("SELECT 1 FRM samples", 'near "samples": syntax error, at line 1, column 14'),
    ('SELECT 1 FROM events WHERE event = "Xyzzy"', "text goes in single quotes"),
    ("SELECT 1 FROM events WHERE duration_ns > 10ms", "times are in nanoseconds"),
    ("SELECT * FROM frames", "frames takes a stack"),
    ("SELECT percentile(1, 101)", "P from 0 to 100"),
    ("SELECT percentile(event, 1) FROM events", "takes numbers"),
    ("-- nothing", "no SELECT"),
])
def test_a_mistake_is_explained(kerntide, sql, expected):
    result = kerntide.run("query", "--", sql, FIXTURES / "kernel.tide", status=None)
    assert result.returncode and re.search(expected, result.stderr) and not result.stdout


def test_percentile_is_by_nearest_rank(kerntide):
    thousand = ENDLESS.replace("FROM n)", "FROM n LIMIT 1000)")
    percents = {0: 1, 0.1: 1, 0.11: 2, 7: 70, 50: 500, 99.9: 999, 99.91: 1000, 100: 1000}
    columns = ", ".join(f"percentile(i * 337 % 1000 + 1, {percent})" for percent in percents)
    assert tuples(kerntide, f"{thousand} SELECT {columns} FROM n") == [tuple(percents.values())]
    assert tuples(kerntide, "SELECT percentile(column1, 50), percentile(NULL, 50) "
                  "FROM (VALUES (NULL), (9), (2.5), (NULL), (1))") == [(2.5, None)]
    for values, expected in [("(3), (-7), (-2)", (-7, -2)), ("(0.5), (-1.5), (-1)", (-1.5, -1))]:
        assert tuples(kerntide, "SELECT percentile(column1, 0), percentile(column1, 50) "
                      f"FROM (VALUES {values})") == [expected]
    assert tuples(kerntide, "SELECT percentile(column1, 0) OVER (ROWS 1 PRECEDING) "
                  "FROM (VALUES (1), (5), (3), (4))") == [(1,), (1,), (3,), (3,)]


@pytest.mark.parametrize("rows", ["samples, frames(stack_id) f", "samples s, frames(s.stack_id) f",
                                  "samples JOIN frames f USING (stack_id)",
                                  "frames f JOIN samples s ON f.stack_id = s.stack_id"])
def test_frames_are_joined_in_any_way(kerntide, rows):
    assert tuples(kerntide, f"SELECT count(*) FROM {rows} WHERE f.function = 'sixty' "
                  "AND depth = 0") == [(571,)]


def test_patterns_and_missing_stacks(kerntide):
    assert tuples(kerntide, "SELECT sum(on_stack(stack_id, 'T[EH]*')) FROM samples "
                  "WHERE mode = 'user' AND function IN ('sixty', 'thirty', 'ten')") == [(384,)]
    assert tuples(kerntide, "SELECT count(*) FROM samples WHERE NOT on_stack(stack_id, function)"
                  ) == [(0,)]
    assert tuples(kerntide, "SELECT folded(NULL), folded(-1), folded(1e15), on_stack(NULL, '*'), "
                  "on_stack(1e15, '*'), (SELECT count(*) FROM frames('x'))") == [
        (None, None, None, 0, 0, 0)]


def test_several_traces_keep_their_own_rows_and_stacks(kerntide):
    names = ["program.tide", "arm64.tide", "events.tide"]
    sql = "SELECT folded(stack_id), count(*) FROM samples %s GROUP BY stack_id"
    for name in names:
        assert tuples(kerntide, sql % f"WHERE trace = '{FIXTURES / name}'", *names) == tuples(
            kerntide, sql % "", name)
    assert tuples(kerntide, 'SELECT DISTINCT trace FROM "Acme.Shop:Order"', *names) == [
        (str(FIXTURES / "events.tide"),)]
    answer = kerntide.answer("query", "--schema", *(FIXTURES / name for name in names))["tables"]
    assert {row["table"] for row in answer["schema"] if row["column"] == "trace"} == {
        row["table"] for row in answer["tables"]}


def test_the_schema_explains_exactly_the_columns_of_each_table(kerntide):
    trace = FIXTURES / "events.tide"
    schema = kerntide.answer("query", "--schema", trace)["tables"]["schema"]
    assert all(row["description"].endswith(".") for row in schema)
    for table in {row["table"] for row in schema}:
        source = "frames(2)" if table == "frames" else f'"{table}"'
        header = kerntide.run("query", f"SELECT * FROM {source} LIMIT 0", trace, "--format", "csv")
        assert header.stdout.strip().split(",") == [
            row["column"] for row in schema if row["table"] == table]


def test_probes_under_within_are_those_of_the_passes_that_are_kept(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/orders.c"),
                            options=["--provider", "Acme.Orders", "--probe-events", "all"])
    sql, flags = "SELECT name, count FROM probes", ["--within", "Order"]
    shown = [(row["name"], row["count"]) for row in trace.table("probes", "probes", *flags)]
    assert shown and tuples(kerntide, sql, trace.path, *flags) == shown


def test_the_warnings_of_the_trace_are_given(kerntide):
    for name, sql, command in [("arm64.tide", COUNT, "report"),
                               ("events.tide", "SELECT * FROM events", "events")]:
        expected = kerntide.answer(command, FIXTURES / name)["warnings"]
        assert expected and expected == kerntide.answer(
            "query", sql, FIXTURES / name, "--top", 1)["warnings"]


def test_neither_a_trace_nor_the_sql_is_overwritten(kerntide):
    (kerntide.folder / "q.sql").write_text(COUNT)
    for output in ("trace.tide", "q.sql"):
        assert "overwrite" in kerntide.run("query", "q.sql", "-o", output, status=2).stderr


@pytest.fixture(scope="module")
def odd(module_kerntide, programs):
    program = programs.instrumented("providers/odd_names.c")
    return [module_kerntide.record(program, *arguments, options=["--provider", "Acme.Odd"],
                                   output=f"{len(arguments)}.tide").path
            for arguments in ([], ["lower"])]


def test_names_that_differ_only_in_case_stay_apart(kerntide, odd):
    assert tuples(kerntide, 'SELECT n, "N#2", "fields.tid", "fields.trace" FROM "Acme.Odd:Case"',
                  *odd) == [(1, 2, 3, 4)]
    assert tuples(kerntide, 'SELECT n FROM "Acme.Odd:case#2"', *odd) == [(5,), (5,)]
    assert query(kerntide, "SELECT 1 AS a, 2 AS a, 3 AS A") == [{"a": 1, "a#2": 2, "A#3": 3}]


def test_hostile_names_stay_text(kerntide, odd):
    sql = 'SELECT * FROM "Acme.Odd:x""); DROP TABLE events; --"'
    (row,) = query(kerntide, sql, odd[0])
    assert list(row.values())[-3:] == [6, "\x1b[31m\ufffd", 7] and 'a" HIDDEN, "b' in row
    for words in ([sql], [sql, "--format", "csv"], ["--schema"]):
        assert "\x1b" not in kerntide.run("query", *words, odd[0]).stdout
    formulas = kerntide.run("query", """SELECT '=1+1' AS "=2+2" """, "--format", "csv").stdout
    assert [line.lstrip('"')[:2] for line in formulas.split()] == ["'=", "'="]


def test_large_unsigned_numbers_keep_their_digits_and_order(kerntide, odd):
    def ask(sql):
        rows = tuples(kerntide, sql.replace("Big", '"Acme.Odd:Big"'), odd[0])
        return [tuple(int(str(value), 0) for value in row) for row in rows]

    top, half = 2**64 - 1, 2**63
    assert ask("SELECT n, count(*) FROM Big GROUP BY 1") == [
        (5, 1), (half, 1), (top - 1, 1), (top, 2)]
    assert ask("SELECT n FROM Big WHERE n > 5 ORDER BY n") == [(half,), (top - 1,), (top,), (top,)]
    assert ask("SELECT max(n), percentile(n, 40) FROM Big") == [(top, half)]
    assert ask(f"SELECT count(*) FROM Big WHERE n = '{top - 1}'") == [(1,)]
    assert ask("SELECT count(*) FROM Big a JOIN Big b USING (n)") == [(7,)]
    assert ask("SELECT at FROM Big WHERE at = 0xfffffffffffffffe") == [(top - 1,)]


def test_json_has_a_number_for_every_integer_that_sqlite_can_hold(kerntide, odd):
    assert tuples(kerntide, "SELECT json_extract(fields, '$.epoch_ns') = 1700000000000000001, "
                  'ends FROM "Acme.Odd:Wide"', odd[0]) == [(1, f"[{-2**63},{2**63 - 1}]")]


def test_the_prompt_outlasts_mistakes_and_interruptions(kerntide):
    terminal = Terminal(kerntide, "query")

    def enter(keys, expected, prompt=b"kerntide> "):
        terminal.output = b""
        terminal.type(keys)
        terminal.expect(re.compile(expected + b".*" + re.escape(prompt), re.DOTALL))

    terminal.expect(re.compile(b"kerntide> "))
    enter(b"CREATE TEMP VIEW v AS\n", b"", b"...> ")
    enter(b"SELECT count(*) FROM samples;\n", b"samples;")
    enter(b"SELECT fuction FROM samples;\n", b"did you mean")
    terminal.type(ENDLESS.encode() + b"\nSELECT max(i) FROM n;\n")
    terminal.expect(re.compile(rb"\.\.\.> .*FROM n;\r*\n", re.DOTALL))
    enter(b"\x03", b"interrupted")
    enter(b"SELECT * FROM v;\n", b"994")
    enter(b"\x1b[A\n", b"994")
    enter(b".schema\n", b"on_stack")
    terminal.type(b".quit\n")
    terminal.finish()
    assert terminal.process.returncode == 0


def test_other_commands_do_not_load_sqlite(kerntide):
    libraries = subprocess.run(["ldd", kerntide.program], capture_output=True, text=True).stdout
    assert "libc.so" in libraries and "sqlite" not in libraries and "libedit" not in libraries
