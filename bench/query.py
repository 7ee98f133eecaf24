"""`query` on 10 million samples and on 10 million events, beside the sqlite3 shell.

sqlite3 has a ready database of the same rows, and must give the same answers. kerntide's times
include loading the trace. All are CPU times.
"""

import csv
import subprocess
from pathlib import Path

from . import measure, scale
from .results import Results

MAX_JOIN_GROWTH, PART_TARGET, MAX_MEMORY_GROWTH = 15, 10, 1.5
# Each trace's generator, with its rows, threads and libraries.
TRACES = {
    "samples": ("samples", 10_000_000, 10_000, 1000),
    "events": ("requests", 10_000_000, 1000, 1),
    "fewer": ("requests", 1_000_000, 1000, 1),
}
COLUMNS = {
    "samples": "time_ns INTEGER, cpu INTEGER, pid INTEGER, tid INTEGER, process TEXT, thread TEXT, "
               "mode TEXT, source TEXT, value INTEGER, module TEXT, function TEXT, "
               "stack_id INTEGER",
    "events": "time_ns INTEGER, duration_ns INTEGER, cpu INTEGER, pid INTEGER, tid INTEGER, "
              "process TEXT, thread TEXT, provider TEXT, event TEXT, fields TEXT",
    "activities": "name TEXT, id INTEGER, start_ns INTEGER, duration_ns INTEGER, tid INTEGER",
}
# {} stands for a further condition.
QUESTIONS = {
    "samples": "SELECT function, count(*), sum(value) FROM samples WHERE mode = 'user' {} "
               "GROUP BY function",
    "events": "SELECT thread, count(*), sum(duration_ns) FROM events WHERE event = 'Request' {} "
              "GROUP BY thread",
}
# One that keeps few rows, so that loading is most of its time.
NARROW_QUESTIONS = {
    "samples": "SELECT function, count(*) FROM samples WHERE tid = 1005 GROUP BY function",
    "events": "SELECT event, sum(duration_ns) FROM events WHERE tid = 1005 GROUP BY event",
}
# Of a million events, that is 10,000 requests.
JOIN = ("SELECT e.event, count(*) FROM events e JOIN activities a ON e.tid = a.tid AND e.time_ns "
        "BETWEEN a.start_ns AND a.start_ns + a.duration_ns WHERE a.name = 'Request' "
        "AND a.id % 20 = 0 GROUP BY e.event")


class Queries:
    def __init__(self, kerntide: Path, folder: Path, rounds: int) -> None:
        self.kerntide, self.folder, self.rounds = kerntide, folder, rounds

    def ours(self, trace: str, sql: str) -> list[str]:
        return [str(self.kerntide), "query", sql, f"{trace}.tide", "--format", "csv"]

    def cost(self, command: list[str]) -> measure.Inner:
        runs = [measure.run_inside([], command, self.folder) for _ in range(self.rounds)]
        # time(1) gives only hundredths of a second.
        cost, inner = sorted(runs, key=lambda run: run[0].cpu_s)[self.rounds // 2]
        return measure.Inner(cost.wall_s, cost.cpu_s, inner.peak_mb)

    def copy_table(self, trace: str, table: str) -> None:
        names = [column.split()[0] for column in COLUMNS[table].split(", ")]
        measure.run([*self.ours(trace, f"SELECT {', '.join(names)} FROM {table}"), "-o",
                     "rows.csv"], self.folder)
        nulls = [f"UPDATE {table} SET duration_ns = NULL WHERE duration_ns = ''"]
        measure.run(["sqlite3", f"{trace}.db", "PRAGMA journal_mode = OFF",
                     f"CREATE TABLE {table}({COLUMNS[table]})",
                     f".import --csv --skip 1 rows.csv {table}",
                     *(nulls if table == "events" else [])], self.folder)
        (self.folder / "rows.csv").unlink()

    def check(self, trace: str, sql: str) -> None:
        ours = measure.output_of(self.ours(trace, sql), self.folder).splitlines()[1:]
        theirs = measure.output_of(["sqlite3", "-csv", f"{trace}.db", sql], self.folder)
        if not ours or list(csv.reader(ours)) != list(csv.reader(theirs.splitlines())):
            raise SystemExit(f"kerntide and sqlite3 disagree on: {sql}")

    def grouping(self, table: str, results: Results) -> None:
        self.copy_table(table, table)
        end_ns = int(measure.output_of(
            self.ours(table, f"SELECT max(time_ns) FROM {table}"), self.folder).split()[1])
        whole_sql = QUESTIONS[table].format("")
        part_sql = QUESTIONS[table].format(
            f"AND time_ns BETWEEN {end_ns * 70 // 100} AND {end_ns * 71 // 100}")
        narrow_sql = NARROW_QUESTIONS[table]
        for sql in (whole_sql, part_sql, narrow_sql):
            self.check(table, sql)
        whole, part = (self.cost(self.ours(table, sql)) for sql in (whole_sql, part_sql))
        peer = self.cost(["sqlite3", f"{table}.db", whole_sql])
        results.add_ratio(f"`query` of 10 million {table}: a filter and `GROUP BY`, beside sqlite3",
                          whole.cpu_s, peer.cpu_s, "s", 1)
        results.add_ratio("The same of 1% of the time, beside the whole", part.cpu_s, whole.cpu_s,
                          "s", PART_TARGET)
        results.add_ratio("The same of one thread, beside sqlite3",
                          self.cost(self.ours(table, narrow_sql)).cpu_s,
                          self.cost(["sqlite3", f"{table}.db", narrow_sql]).cpu_s, "s", 1)
        (self.folder / f"{table}.db").unlink()

    def join(self, results: Results) -> None:
        self.copy_table("fewer", "events")
        self.copy_table("fewer", "activities")
        measure.run(["sqlite3", "fewer.db", "CREATE INDEX moments ON events(tid, time_ns)"],
                    self.folder)
        self.check("fewer", JOIN)
        (self.folder / "fewer.db").unlink()
        usual, large = (self.cost(self.ours(trace, JOIN)) for trace in ("fewer", "events"))
        growth = large.cpu_s / usual.cpu_s
        results.add("`query` joins 10,000 activities to a million events; then ten times each",
                    f"{scale.describe(usual)}; then {scale.describe(large)}", "", f"{growth:.1f}x",
                    f"under {MAX_JOIN_GROWTH}x", growth < MAX_JOIN_GROWTH)

    def memory(self, results: Results) -> None:
        sql = QUESTIONS["events"].format("")
        usual, large = (self.cost(self.ours(trace, sql)).peak_mb for trace in ("fewer", "events"))
        results.add("Memory of that `GROUP BY`, from 1 to 10 million events",
                    f"{usual:.0f} MB; then {large:.0f} MB", "", f"{large / usual:.2f}x",
                    f"under {MAX_MEMORY_GROWTH}x", large / usual < MAX_MEMORY_GROWTH)


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    generator = scale.prepare_generator(kerntide, folder)
    for name, (kind, *sizes) in TRACES.items():
        with open(folder / f"{name}.tide", "wb") as trace:
            subprocess.run([generator, str(kind), "seed.tide", *map(str, sizes)], cwd=folder,
                           stdout=trace, check=True)
    queries = Queries(kerntide, folder, rounds)
    for table in QUESTIONS:
        queries.grouping(table, results)
    queries.memory(results)
    queries.join(results)
    for name in TRACES:
        (folder / f"{name}.tide").unlink()
