"""`events --by` with percentiles on 10 million events, beside the sqlite3 shell and DuckDB.

sqlite3 has a ready database of the rows, and DuckDB reads kerntide's CSV of them. All three write
every group as CSV, and must agree. Times are of the wall clock, as DuckDB uses every core.
"""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from . import scale
from .results import Results

EVENTS, THREADS = 10_000_000, 8
KEYS = {"shard": "16 numbers", "volume": "16 texts", "block": "a million numbers",
        "path": "a million texts"}
VALUE = "latency_ns"
PERCENTS = (50, 90, 99)
SQLITE_TARGET, DUCKDB_TARGET = 10, 2

Groups = dict[str, list[int]]


def sqlite_query(key: str) -> str:
    """The shell has no percentile(), so a window numbers the values of each group."""
    ranks = ", ".join(f"max(iif(place = (size * {percent} + 99) / 100, {VALUE}, NULL))"
                      for percent in PERCENTS)
    return (f"SELECT {key}, count(*), sum({VALUE}), {ranks}, max({VALUE}) FROM ("
            f"SELECT {key}, {VALUE}, row_number() OVER ranked AS place, "
            f"count(*) OVER ranked AS size FROM reads"
            f" WINDOW ranked AS (PARTITION BY {key} ORDER BY {VALUE}"
            f" ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) GROUP BY {key}")


def duckdb_query(key: str) -> str:
    shares = [percent / 100 for percent in PERCENTS]
    ranks = ", ".join(f"ranks[{index + 1}]" for index in range(len(PERCENTS)))
    return (f"COPY (SELECT {key}, size, total, {ranks}, largest FROM ("
            f"SELECT {key}, count(*) AS size, sum({VALUE}) AS total, max({VALUE}) AS largest,"
            f" quantile_disc({VALUE}, {shares}) AS ranks FROM 'reads.csv' GROUP BY {key}))"
            " TO '/dev/stdout' (FORMAT csv)")


def answer_of(command: list[str], folder: Path, rounds: int) -> tuple[float, Groups]:
    """The median time, and each key's count, sum, percentiles and maximum."""
    times_s = []
    for _ in range(rounds):
        with open(folder / "groups.csv", "wb") as output:
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, stdout=output, check=True)
            times_s.append(time.perf_counter() - start)
    with open(folder / "groups.csv", newline="") as file:
        _, *rows = csv.reader(file)
    figures = 3 + len(PERCENTS)
    return statistics.median(times_s), {row[0]: list(map(int, row[1:1 + figures])) for row in rows}


def prepare(kerntide: Path, folder: Path) -> None:
    generator = scale.prepare_generator(kerntide, folder)
    with open(folder / "reads.tide", "wb") as trace:
        subprocess.run([generator, "reads", "seed.tide", str(EVENTS), str(THREADS), "1"],
                       cwd=folder, stdout=trace, check=True)
    subprocess.run([kerntide, "events", "reads.tide", "--fields", ",".join([*KEYS, VALUE]),
                    "-o", "reads.csv"], cwd=folder, check=True)
    with open(folder / "reads.csv", newline="") as file:
        columns = ", ".join(f"{name} NUMERIC" for name in next(csv.reader(file)))
    subprocess.run(["sqlite3", "reads.db", f"CREATE TABLE reads({columns})",
                    ".import --csv --skip 1 reads.csv reads"], cwd=folder, check=True)


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    duckdb = shutil.which(os.environ.get("DUCKDB", "duckdb"))
    if not duckdb:
        print("grouping: DuckDB is skipped: put duckdb on PATH, or in DUCKDB", file=sys.stderr)
    prepare(kerntide, folder)
    for key, kind in KEYS.items():
        ours_s, ours = answer_of(
            [str(kerntide), "events", "reads.tide", "--by", key, "--format", "csv"], folder, rounds)
        # One round of sqlite3 takes most of a minute.
        peers = [("sqlite3", ["sqlite3", "-csv", "-header", "reads.db", sqlite_query(key)], 1,
                  SQLITE_TARGET)]
        if duckdb:
            peers.append(("DuckDB", [duckdb, "-c", duckdb_query(key)], rounds, DUCKDB_TARGET))
        for name, command, peer_rounds, target in peers:
            peer_s, theirs = answer_of(command, folder, peer_rounds)
            if theirs != ours or sum(figures[0] for figures in ours.values()) != EVENTS:
                raise SystemExit(f"events --by {key} and {name} disagree")
            results.add_ratio(f"`events --by`, {kind}, beside {name}", ours_s, peer_s, "s", target)
    for name in ("reads.tide", "reads.csv", "reads.db", "groups.csv"):
        (folder / name).unlink()
