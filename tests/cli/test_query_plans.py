"""However a statement's rows are found, they are those that SQLite finds in ordinary tables."""

import sqlite3
import subprocess

import pytest

from support.machine import find_tool
from support.made_up_traces import HEADER, counting, repeated, timed
from support.queries import query, record_file_service, tuples
from support.random_queries import Copy, Statements, in_fixed_order

TRACES = ["events.tide", "sockets.tide", "program.tide"]
COPIED = {
    "events": "trace TEXT, time_ns INTEGER, duration_ns INTEGER, cpu INTEGER, tid INTEGER, "
              "thread TEXT, event TEXT",
    "waits": "trace TEXT, start_ns INTEGER, duration_ns INTEGER, end_ns INTEGER, tid INTEGER, "
             "waker_tid INTEGER, waker TEXT, reason TEXT",
    "threads": "tid INTEGER, thread TEXT, lifetime_ms REAL",
    "samples": "time_ns INTEGER, function TEXT, line INTEGER, cpu INTEGER",
}
PAIRS = "SELECT e.time_ns, w.start_ns FROM"
STATEMENTS = [
    *(f"SELECT event, count(*), sum(time_ns) FROM events WHERE {test} GROUP BY 1" for test in [
        "tid = 135", "tid = '135'", "tid != 135", "tid > 134.5", "tid < 'a'", "tid IN (132, '135')",
        "tid IN (132, NULL, 'x')", "tid NOT IN (132)", "event IN ('wakeup', 'Order', 7)",
        "tid IN (SELECT waker_tid FROM waits)", "duration_ns IS NULL", "duration_ns IS NOT NULL",
        "duration_ns IS 57166", "duration_ns = NULL", "event LIKE 'SWITCH%'", "event GLOB 's*t'",
        "event = 'ORDER' COLLATE NOCASE", "event > 'switch_in'", "event > 5", "tid LIKE '13_'",
        "time_ns > -5", "time_ns < -5", "time_ns <= 1e30", "time_ns = 43256704",
        "time_ns > 43256704 AND time_ns <= 1926161472", "(tid, cpu) > (135, 0)",
        "time_ns BETWEEN 2 * 1e8 AND 9 * 1e8", "time_ns < 3e8 OR tid = 137"]),
    "SELECT thread, cpu, count(*) FROM events GROUP BY 1, 2 ORDER BY 1 DESC, 2",
    "SELECT duration_ns, count(*) FROM events GROUP BY 1 ORDER BY 1",
    "SELECT lifetime_ms, count(*) FROM threads GROUP BY 1 ORDER BY 1 DESC",
    "SELECT function, line, count(*) FROM samples WHERE time_ns > 5e8 GROUP BY 1, 2",
    "SELECT DISTINCT thread FROM events",
    *(f"{PAIRS} {tables} ON {test}" for tables in [
        "events e JOIN waits w", "waits w CROSS JOIN events e", "events e LEFT JOIN waits w"]
      for test in [
        "e.tid = w.tid AND e.time_ns BETWEEN w.start_ns AND w.start_ns + w.duration_ns",
        "e.tid = w.waker_tid AND e.time_ns > w.start_ns AND e.time_ns < w.end_ns",
        "e.time_ns BETWEEN w.start_ns AND w.start_ns + w.duration_ns / 2 AND e.trace = w.trace",
        "e.time_ns BETWEEN w.start_ns AND 2 * w.start_ns + w.duration_ns AND e.thread = w.waker",
        "e.time_ns = w.end_ns OR (e.time_ns = w.start_ns AND e.tid = w.tid)",
        "(e.time_ns BETWEEN w.start_ns AND w.end_ns) OR e.tid = w.waker_tid",
        "e.duration_ns IS w.waker_tid AND e.event = 'wakeup'",
        "e.tid = w.tid || '' AND e.time_ns = w.start_ns * 1.0"]),
    f"{PAIRS} waits w RIGHT JOIN events e ON e.time_ns = w.start_ns WHERE e.time_ns > 5e8",
    f"{PAIRS} waits w FULL JOIN events e ON e.tid = w.tid AND e.time_ns = w.start_ns",
    "SELECT e.event, count(*) FROM events e JOIN threads t USING (tid) GROUP BY 1",
    "SELECT a.tid, b.tid FROM threads a, threads b WHERE a.lifetime_ms >= b.lifetime_ms",
    "SELECT a.start_ns, b.start_ns FROM waits a, waits b WHERE a.start_ns < b.start_ns + "
    "b.duration_ns AND a.start_ns + a.duration_ns > b.start_ns",
    "SELECT tid, (SELECT count(*) FROM events e WHERE e.tid = t.tid GROUP BY e.event) "
    "FROM threads t",
    "WITH w AS (SELECT start_ns, 5 AS duration_ns, end_ns FROM waits) "
    "SELECT w.start_ns + w.duration_ns FROM w",
    "SELECT (SELECT w.start_ns + w.duration_ns FROM (SELECT 1 AS start_ns, 2 AS duration_ns) w) "
    "FROM waits w",
    *(f"{PAIRS} {tables} ON e.time_ns = w.start_ns AND {test}" for tables in [
        "events e LEFT JOIN waits w", "waits w RIGHT JOIN events e", "events e FULL JOIN waits w"]
      for test in ["e.tid != 135", "e.duration_ns IS NOT NULL", "e.event LIKE 'switch%'"]),
    "SELECT count(*) FROM events WHERE CAST(time_ns AS TEXT) > '5'",
    "SELECT tid FROM events UNION SELECT event FROM events ORDER BY 1",
]


@pytest.fixture(scope="module")
def copy(module_kerntide):
    database = sqlite3.connect(":memory:")
    for table, columns in COPIED.items():
        names = [column.split()[0] for column in columns.split(", ")]
        database.execute(f"CREATE TABLE {table} ({columns})")
        database.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(names))})",
            tuples(module_kerntide, f"SELECT {', '.join(names)} FROM {table}", *TRACES))
    return database


@pytest.mark.parametrize("sql", STATEMENTS)
def test_the_rows_are_those_of_an_ordinary_table(kerntide, copy, sql):
    ours, theirs = tuples(kerntide, sql, *TRACES), copy.execute(sql).fetchall()
    if "ORDER BY" not in sql:
        ours, theirs = sorted(ours, key=str), sorted(theirs, key=str)
    assert ours == theirs


def test_an_outer_join_in_a_view_keeps_its_rows(kerntide, copy):
    assert tuples(kerntide, "CREATE TEMP VIEW v AS SELECT 1 FROM events e LEFT JOIN waits w ON "
                  "w.tid = 0 AND e.tid != 135; SELECT count(*) FROM v", *TRACES) == copy.execute(
                      "SELECT count(*) FROM events").fetchall()


@pytest.mark.parametrize("kind", ["of_one_table", "of_two_tables"])
def test_random_statements_give_the_rows_of_ordinary_tables(kerntide, kind):
    traces = ["events.tide", "imported_switches.tide", "imported_log.tide"]
    tables = Copy(kerntide, ["events", "activities", "waits", "threads", "counter_values"], traces)
    statements = Statements(tables, seed=1)
    for sql in (getattr(statements, kind)() for _ in range(100)):
        ours, theirs = tuples(kerntide, sql, *traces), tables.database.execute(sql).fetchall()
        assert in_fixed_order(sql, ours) == in_fixed_order(sql, theirs), sql


REQUESTS = 20_000  # Of each of two threads, with ten events each.


@pytest.fixture(scope="module")
def busy(module_kerntide, programs):
    """Enough for indexes to go to files, and for a quadratic join to outlast a test."""
    return record_file_service(module_kerntide, programs, REQUESTS,
                               options=["--buffer", "32M", "--strict"]).path


IN_REQUEST = "e.tid = a.tid AND e.time_ns BETWEEN a.start_ns AND a.start_ns + a.duration_ns"


@pytest.mark.parametrize("rows", [
    f"activities a JOIN events e ON {IN_REQUEST} WHERE e.event = 'Step'",
    f'"Acme.Files:Step" e JOIN activities a ON {IN_REQUEST}',
    f'"Acme.Files:Step" e LEFT JOIN activities a ON {IN_REQUEST} WHERE a.id = e.request + 0',
    f'"Acme.Files:Step" e WHERE EXISTS (SELECT 1 FROM activities a WHERE {IN_REQUEST})',
    '"Acme.Files:Step" e, (SELECT * FROM activities LIMIT 1e6) a WHERE e.thread = a.thread '
    "AND e.time_ns >= a.start_ns AND e.time_ns <= a.start_ns + a.duration_ns",
    '"Acme.Files:Step" e JOIN activities a ON a.id = e.request',
    "events e JOIN activities a ON a.id = json_extract(e.fields, '$.request')",
])
def test_a_join_is_not_quadratic(kerntide, busy, rows):
    # Events of one moment can lie on the border of two requests, so each is counted once.
    assert tuples(kerntide, "SELECT count(DISTINCT e.fields) FROM " + rows, busy) == [
        (2 * REQUESTS * 8,)]


def test_many_groups_are_merged_in_order(kerntide, busy):
    rows = tuples(kerntide, 'SELECT request, count(*), sum(step) FROM "Acme.Files:Step" GROUP BY 1 '
                  "ORDER BY 1", busy)
    assert rows == sorted(rows) and [row[1:] for row in rows] == [(8, 28)] * 2 * REQUESTS


def test_a_full_temporary_folder_is_an_error(kerntide, busy):
    result = kerntide.run("query", "SELECT event, max(time_ns) FROM events GROUP BY 1", busy,
                          env={"TMPDIR": "/nonexistent"}, status=1)
    assert "set TMPDIR" in result.stderr and not result.stdout


@pytest.mark.parametrize("table, time", [("events", "time_ns"), ("activities", "start_ns")])
def test_a_part_of_the_time_has_its_durations(kerntide, busy, table, time):
    # The bounds are the stop and the start of requests near the end.
    ((first, last),) = tuples(kerntide, "SELECT percentile(end_ns, 97), percentile(start_ns, 98) "
                              "FROM activities", busy)
    sql = f"SELECT {time}, tid, duration_ns FROM {table} WHERE %s{time} BETWEEN {first} AND {last}"
    part = tuples(kerntide, sql % "", busy)
    assert len(part) > 100 and part == tuples(kerntide, sql % "+", busy)


def test_memory_does_not_grow_with_the_events(kerntide, programs, busy):
    longer = record_file_service(kerntide, programs, 5 * REQUESTS, options=["--buffer", "64M"])

    def peak_kib(trace):
        sql = f"SELECT e.event, max(e.time_ns) FROM activities a JOIN events e ON {IN_REQUEST} " \
              "WHERE a.id % 100 = 0 GROUP BY 1; SELECT thread, max(fields) FROM events GROUP BY 1"
        return int(subprocess.run([find_tool("time"), "-f", "%M", kerntide.program, "query", sql,
                                   trace], capture_output=True, check=True).stderr.split()[-1])

    # The further 1.6 million events would take 50 MB or more.
    assert peak_kib(longer.path) < peak_kib(busy) + 20_000


def many_samples(kerntide, cpu_ms):
    """400 ms with a sample every microsecond, each with a stack of its own."""
    timer_flags, rows = 1 << 3 | 1 << 6, 100_000
    path = kerntide.folder / "many.tide"
    path.write_bytes(b"".join([
        HEADER, repeated(2, 1, id=1, name="cpu-clock", unit="ns", period=1000, flags=timer_flags),
        repeated(3, 1, id=1, pid=7, name="p"), repeated(4, 1, id=1, process=1, tid=7, name="t"),
        repeated(5, 1, id=1, path="/m"), repeated(6, 1, id=1, module=1, name="f"),
        repeated(7, 1, id=1, module=1, function=1), repeated(8, rows, id=counting(1), frame=1),
        *(timed(repeated(10, rows, time_ns=counting(start, 1000), source=1, period=1000, thread=1,
                         stack=counting(1)), start, start + 1000 * (rows - 1))
          for start in range(0, 4 * rows * 1000, rows * 1000)),
        repeated(11, 1, time_ns=400_000_000, cpu_ns=cpu_ms * 1_000_000),
        repeated(16, 1, time_ns=400_000_000)]))
    return path


@pytest.mark.parametrize("cpu_ms, unsampled_ms", [(400, 0), (800, 50)])
def test_a_part_of_many_samples_has_its_time_that_was_not_sampled(kerntide, cpu_ms, unsampled_ms):
    trace = many_samples(kerntide, cpu_ms)
    sql = "SELECT sum(samples), sum(value) / 1e6 FROM samples"
    expected = [(50_000, pytest.approx(50 + unsampled_ms, abs=unsampled_ms / 7))]
    assert tuples(kerntide, f"{sql} WHERE time_ns >= 275e6 AND time_ns < 325e6", trace) == expected
    assert tuples(kerntide, sql, trace, "--from", "275ms", "--to", "325ms") == expected
    assert tuples(kerntide, sql, trace, "--from", "-125ms", "--to", "-75ms") == expected


def test_samples_that_any_use_wants_are_kept(kerntide):
    trace = many_samples(kerntide, 400)
    count = "(SELECT count(*) FROM samples WHERE %s)"
    for tests, counts in [(["stack_id = 10", "stack_id = 12"], (4, 4)),
                          (["stack_id < 21 AND thread = 't'", "stack_id < 21"], (40, 40)),
                          (["stack_id = 10 OR time_ns = 0", "tid = 8"], (5, 0)),
                          (["function LIKE 'F' AND tid = '7'"], (400_000,)), (["cpu = 1"], (0,))]:
        assert tuples(kerntide, "SELECT " + ", ".join(count % test for test in tests),
                      trace) == [counts]
    assert tuples(kerntide, f"SELECT {count % 'cpu = 1'}, samples FROM processes", trace) == [
        (0, 400_000)]


def test_samples_and_stacks_are_loaded_for_every_use(kerntide):
    trace = many_samples(kerntide, 400)
    assert tuples(kerntide, "SELECT (SELECT count(*) FROM samples WHERE time_ns < 1e6), count(*) "
                  "FROM samples", trace) == [(1000, 400_000)]
    for sql in ["SELECT function FROM samples WHERE time_ns = 399e6", "SELECT folded(2)",
                "SELECT function FROM frames(2)"]:
        assert tuples(kerntide, sql, trace) == [("f",)]
    assert query(kerntide, "SELECT samples FROM processes", trace) == [{"samples": 400_000}]
