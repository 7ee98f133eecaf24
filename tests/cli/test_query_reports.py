"""Each fixed report that SQL can express gives the figures of its query, on every fixture."""

import json
from collections import Counter

import pytest

from support.queries import query, tuples
from support.saved_answers import FIXTURES

TRACES = sorted(path.name for path in FIXTURES.glob("*.tide"))
pytestmark = pytest.mark.parametrize("name", TRACES)

KEYS = {
    "process": "process, pid", "command": "process AS command", "service": "service",
    "thread": "thread, tid", "cpu": "cpu", "mode": "mode", "source": "source", "module": "module",
    "function": "function",
}


def report(kerntide, name, table, *words):
    """No rows, if the command says that the trace has nothing for it."""
    result = kerntide.run(*words, FIXTURES / name, "--format", "json", status=None)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)["tables"].get(table, []) if result.stdout else []


def assert_same(asked, reported):
    """In the query's columns, and to the six decimals that reports have."""
    assert len(asked) == len(reported)
    columns = list(asked[0]) if asked else []

    def order(row):
        return [(0, round(row[column], 3)) if isinstance(row[column], (int, float))
                else (1, str(row[column])) for column in columns]

    for ours, theirs in zip(sorted(asked, key=order), sorted(reported, key=order)):
        assert ours == pytest.approx({column: theirs[column] for column in columns}, abs=2e-6)


@pytest.fixture
def check(kerntide, name):
    def compare(words, table, sql, *filters):
        assert_same(query(kerntide, sql, name, *filters),
                    report(kerntide, name, table, *filters_after(words.split(), filters)))
    return compare


def filters_after(words, filters):
    return [words[0], *filters, *words[1:]]


def sources_of(kerntide, name):
    return [row[0] for row in tuples(kerntide, "SELECT DISTINCT source FROM samples", name)]


def each_source(kerntide, name):
    return [["--source", source] for source in sources_of(kerntide, name)] or [[]]


def test_report_by_each_key(kerntide, check, name):
    for source in each_source(kerntide, name):
        for key, columns in KEYS.items():
            groups = "1, 2" if "," in columns else "1"
            check(f"report --by {key}", "samples",
                  f"SELECT {columns}, sum(samples) AS samples, sum(value) AS value FROM samples "
                  f"GROUP BY {groups}", *source)


def test_report_by_line_and_bucket(kerntide, name):
    for source in each_source(kerntide, name):
        lines = report(kerntide, name, "samples", "report", "--by", "line", *source)
        assert {(row["file"], int(row["line"].rsplit(":", 1)[1])): row["value"]
                for row in lines if row["file"]} == {
            (file, line): value for file, line, value in tuples(
                kerntide, "SELECT file, line, sum(value) FROM samples WHERE file IS NOT NULL "
                "GROUP BY 1, 2", name, *source)}
        buckets = report(kerntide, name, "samples", "report", "--by", "module,bucket", "--bucket",
                         "64", *source)
        assert {(row["module"], int(row["bucket"] or "0", 16)): row["value"]
                for row in buckets} == {
            (module, int(bucket, 16)): value for module, bucket, value in tuples(
                kerntide, "SELECT module, printf('%x', address & ~63), sum(value) FROM samples "
                "GROUP BY 1, 2", name, *source)}


@pytest.mark.parametrize("filters", ["--from 100ms --to 600ms", "--cpu 0 --mode kernel",
                                     "--from -500ms", "--thread *e*"])
def test_filters_select_the_same_rows(check, filters):
    check("report --by source,thread", "samples",
          "SELECT source, thread, tid, sum(samples) AS samples FROM samples GROUP BY 1, 2, 3",
          *filters.split())
    check("events", "events", "SELECT time_ns, provider, event, tid FROM events", *filters.split())


def test_inclusive_report(kerntide, name):
    for source in each_source(kerntide, name):
        rows = report(kerntide, name, "samples", "report", "--inclusive", "--inline", *source)
        assert_same(query(kerntide, """
            WITH stacks AS (SELECT stack_id, sum(value) AS value FROM samples GROUP BY 1)
            SELECT function, sum(value) AS total_value, sum(value * is_leaf) AS self_value FROM (
                SELECT function, value, min(depth) = 0 AS is_leaf
                FROM stacks s, frames(s.stack_id) GROUP BY s.stack_id, function)
            WHERE function != '[truncated]' GROUP BY 1""", name, *source), rows)
        for row in rows[:3] + rows[-3:]:
            function = row["function"].replace("'", "''")
            assert tuples(kerntide, "SELECT sum(value) FROM samples "
                          f"WHERE on_stack(stack_id, '{function}')", name, *source) == [
                (row["total_value"],)]


def test_folded_export(kerntide, name):
    for source in each_source(kerntide, name):
        exported = Counter()
        for line in kerntide.run("export", FIXTURES / name, *source).stdout.splitlines():
            stack, count = line.rsplit(" ", 1)
            exported[stack] += int(count)
        exported.pop("[not sampled]", None)
        assert exported == dict(tuples(
            kerntide, "SELECT folded(stack_id), coalesce(nullif(sum(samples), 0), sum(value)) "
            "FROM samples WHERE function != '[not sampled]' GROUP BY 1 HAVING sum(value)", name,
            *source))


def test_summary_of_events(check):
    check("events --summary", "events", """
        SELECT provider, event, opcode, count(*) AS count, min(time_ns) / 1e6 AS first_ms,
               max(time_ns) / 1e6 AS last_ms,
               100.0 * count(*) / (SELECT count(*) FROM events) AS percent
        FROM events GROUP BY 1, 2, 3""")


def test_every_kind_of_event_has_its_rows_and_fields(kerntide, name):
    events = report(kerntide, name, "events", "events")
    # A report writes the integers above 2^53 as text.
    assert [json.loads(text, parse_int=lambda word: word if abs(int(word)) > 2**53 else int(word))
            for (text,) in tuples(kerntide, "SELECT fields FROM events", name)
            ] == [event["fields"] for event in events]
    for kind in {(event["provider"], event["event"]) for event in events}:
        rows = query(kerntide, 'SELECT * FROM "%s:%s"' % kind, name)
        own = [event["fields"] for event in events if (event["provider"], event["event"]) == kind]
        assert len(rows) == len(own)
        for row, fields in zip(rows, own):
            for field, value in fields.items():
                cell = row.get(f"fields.{field}", row.get(field))
                assert (json.loads(cell) if isinstance(value, list) else cell) == (
                    pytest.approx(value) if isinstance(value, float) else value)


def test_groups_of_events(check):
    for keys in ("event", "process", "thread,cpu", "function"):
        # To --by, an activity is one row.
        check(f"events --by {keys}", "groups", f"""
            SELECT {keys}, count(*) AS count, sum(duration_ns) AS sum, max(duration_ns) AS max,
                   percentile(duration_ns, 50) AS p50, percentile(duration_ns, 90) AS p90,
                   percentile(duration_ns, 99) AS p99
            FROM events WHERE opcode IS NOT 'start' GROUP BY {keys}""")


def test_groups_of_waits(check):
    for keys in ("reason", "thread,function", "waker"):
        check(f"waits --by {keys}", "waits", f"""
            SELECT {keys}, count(*) AS count, sum(duration_ns) / 1e6 AS ms,
                   percentile(duration_ns, 90) / 1e6 AS p90_ms, max(duration_ns) / 1e6 AS max_ms
            FROM waits GROUP BY {keys}""")


def test_activities(check):
    check("events --activities", "activities", """
        SELECT provider, name AS activity, count(*) AS count, sum(duration_ns) / 1e6 AS total_ms,
               avg(duration_ns) / 1e3 AS mean_us, min(duration_ns) / 1e3 AS min_us,
               percentile(duration_ns, 50) / 1e3 AS p50_us,
               percentile(duration_ns, 90) / 1e3 AS p90_us,
               percentile(duration_ns, 99) / 1e3 AS p99_us, max(duration_ns) / 1e3 AS max_us
        FROM activities GROUP BY 1, 2""")


def test_waits(kerntide, check, name):
    check("waits", "threads", """
        SELECT thread, tid, pid, running_ms, ready_ms, blocked_ms, lifetime_ms, waits, preemptions
        FROM threads WHERE waits IS NOT NULL""")
    check("waits", "waits", """
        SELECT thread, tid, reason, waker, stack, count(*) AS count, sum(duration_ns) / 1e6 AS ms,
               max(duration_ns) / 1e6 AS max_ms
        FROM waits GROUP BY 1, 2, 3, 4, 5""")


def test_interrupts(check):
    figures = """count(*) AS count, sum(duration_ns) / 1e3 AS total_us,
                 percentile(duration_ns, 50) / 1e3 AS median_us,
                 percentile(duration_ns, 99) / 1e3 AS p99_us, max(duration_ns) / 1e3 AS max_us"""
    check("interrupts", "interrupts", "SELECT * FROM interrupts")
    check("interrupts", "handlers",
          f"SELECT kind, module, irq, name, {figures} FROM interrupt_runs GROUP BY 1, 2, 3, 4")
    check("interrupts", "modules",
          f"SELECT kind, module, {figures} FROM interrupt_runs GROUP BY 1, 2")


def test_probes(kerntide, name):
    # A report has these columns only if it has a timed function.
    reported = [{"overhead_us": None, "unfinished": None, **row}
                for row in report(kerntide, name, "probes", "probes")]
    assert_same(query(kerntide, "SELECT * FROM probes", name), reported)


def test_counts_of_the_pmu(kerntide, check, name):
    counted = report(kerntide, name, "cpus", "pmc")
    sources = [source for source in ("instructions:u", "cycles:u", "task-clock")
               if counted and source in counted[0]]
    sums = "".join(f', sum("{source}") AS "{source}"' for source in sources)
    for table, keys, rows in [("cpus", "cpu", "1"), ("threads", "tid, thread", "kind IS NULL"),
                              ("handlers", "kind, module, name", "kind IS NOT NULL")]:
        check("pmc", table, f"SELECT {keys}, sum(duration_ns) / 1e6 AS ms {sums} "
              f"FROM pmc_intervals WHERE {rows} GROUP BY {keys}")


def test_summary_of_counters(check):
    check("counters --summary --input", "summary", """
        SELECT path, min(value) AS minimum, max(value) AS maximum, count(value) AS "values",
               count(*) - count(value) AS gaps
        FROM counter_values GROUP BY 1""")


def test_counts_of_info(check):
    check("info", "summary", """
        SELECT (SELECT coalesce(sum(samples), 0) FROM samples) AS samples,
               (SELECT count(*) FROM events) AS events,
               (SELECT coalesce(sum(count), 0) FROM losses) AS lost,
               (SELECT coalesce(sum(samples), 0) FROM samples
                WHERE on_stack(stack_id, '[[]truncated]')) AS truncated_stacks""")
    check("info", "modules", "SELECT * FROM modules")
