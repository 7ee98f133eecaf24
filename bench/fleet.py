"""A session that is left on: its cost with rotation and scrapes, and a report from a day's folder.

Every CPU is kept busy by a loop of sqlite3, and then by a loop of g++, whose ever new stacks make
it a hard target. The recorder's cost includes its HTTP server, and the processes that finish files.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path
from statistics import median

from . import compiler, measure, workloads
from .results import Results
from .top import running

RATE = 99
PERIOD_S, SCRAPE_S = 60, 10
WATCHED_S = 2 * PERIOD_S + SCRAPE_S
CPU_LIMIT_PERCENT, MEMORY_LIMIT_MB = 0.2, 50
SAME_WITHIN = 1.05
CHOSEN = ["--from", "13:30Z", "--to", "13:40Z"]


def family_of(pid: int) -> list[int]:
    try:
        children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                    for child in path.read_text().split()]
    except OSError:
        return []
    return [pid, *(member for child in children for member in family_of(child))]


def read_proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:  # It has ended meanwhile.
        return ""


def cpu_seconds(pid: int) -> float:
    """With its descendants, both those that run and those that have been reaped."""
    ticks = sum(int(field) for member in family_of(pid)
                for field in read_proc(member, "stat").rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mb(pid: int) -> float:
    """The sum of the proportional set sizes, which counts a page that forks share once."""
    return sum(int(kib) for member in family_of(pid) for kib in
               re.findall(r"(?m)^Pss: +(\d+)", read_proc(member, "smaps_rollup"))) * 1024 / 1e6


def scrape(url: str, count: int, sizes: list[int]) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(count):
        sizes.append(len(opener.open(f"{url}/debug/pprof/profile?seconds={SCRAPE_S}").read()))
        opener.open(f"{url}/metrics").read()


def watch_session(kerntide: Path, name: str, target: int, folder: Path, results: Results) -> None:
    def run(*arguments: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run([str(word) for word in (kerntide, *arguments)], cwd=folder, text=True,
                              env={**os.environ, "KERNTIDE_SESSION_DIR": str(folder / "sessions")},
                              check=True, capture_output=True)

    started = run("start", "fleet", "-p", target, "-F", RATE, "--rotate", PERIOD_S, "--keep", "1G",
                  "--listen", 0)
    try:
        (url,) = set(re.findall(r"http://127\.0\.0\.1:\d+", started.stderr))
        recorder = json.loads(run("sessions", "--format", "json").stdout)["tables"]["sessions"][0]
        sizes: list[int] = []
        scraper = threading.Thread(target=scrape, args=(url, WATCHED_S // SCRAPE_S, sizes))
        start_s, start_cpu_s, memory = time.monotonic(), cpu_seconds(recorder["pid"]), []
        scraper.start()
        while scraper.is_alive():
            memory.append(memory_mb(recorder["pid"]))
            time.sleep(0.05)
        percent = (100 * (cpu_seconds(recorder["pid"]) - start_cpu_s) /
                   (time.monotonic() - start_s) / len(os.sched_getaffinity(0)))
    finally:
        run("stop", "fleet")
    shutil.rmtree(folder / "fleet")
    if len(sizes) < WATCHED_S // SCRAPE_S or min(sizes) < 1000:
        raise SystemExit(f"the scrapes gave these sizes: {sizes}")
    results.add(f"Left on at 99 Hz, on {name}: CPU", f"{percent:.2f}% of the machine", "", "",
                f"under {CPU_LIMIT_PERCENT}%", percent < CPU_LIMIT_PERCENT)
    for kind, megabytes in (("usual", median(memory)), ("greatest", max(memory))):
        results.add(f"Left on at 99 Hz, on {name}: {kind} memory", f"{megabytes:.0f} MB", "", "",
                    f"under {MEMORY_LIMIT_MB} MB", megabytes < MEMORY_LIMIT_MB)


def make_day(kerntide: Path, target: int, folder: Path) -> None:
    """Each minute has the samples of one second at 60 times the rate."""
    measure.run([str(kerntide), "record", "-F", str(RATE * PERIOD_S), "-p", str(target),
                 "--duration", "1s", "-o", "minute.tide"], folder)
    generator = compiler.build(
        "day_of_periods.c", folder / "day_of_periods", f"-I{compiler.CHECKOUT / 'src'}",
        str(kerntide.parent / "src" / "libcore.a"), "-lzstd", "-lxxhash", "-lm")
    for name in ("day", "part"):
        (folder / name).mkdir()
    measure.run([str(generator), "minute.tide", "day"], folder)
    for path in (folder / "day").glob("*T13-3?-*"):
        os.link(path, folder / "part" / path.name)


def time_reports(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    report = [str(kerntide), "report"]
    of_day, of_part = [*report, "day", *CHOSEN], [*report, "part"]
    tables = [json.loads(measure.output_of([*command, "--format", "json"], folder))["tables"]
              for command in (of_day, of_part)]
    if tables[0]["samples"] != tables[1]["samples"]:
        raise SystemExit("ten minutes of the day are not the same as their files alone")
    times = [(measure.run(of_day, folder).wall_s, measure.run(of_part, folder).wall_s,
              sum(measure.run([*report, str(path)], folder).wall_s
                  for path in (folder / "part").iterdir())) for _ in range(4 * rounds)]
    day_ms, part_ms, apart_ms = (1000 * median(column) for column in zip(*times))
    for peer, peer_ms in (("a folder of those files", part_ms), ("a report of each", apart_ms)):
        results.add(f"report of 10 minutes of a day, beside {peer}", f"{day_ms:.1f} ms",
                    f"{peer_ms:.1f} ms", f"{day_ms / peer_ms:.2f}x", "no slower",
                    day_ms <= SAME_WITHIN * peer_ms)
    whole = measure.run_inside([], [*report, "day"], folder)[1]
    print(f"fleet: a report of the whole day took {whole.wall_s:.1f} s and {whole.peak_mb:.0f} MB",
          file=sys.stderr)
    shutil.rmtree(folder / "day")


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    commands = workloads.prepare(None, folder)
    for name in ("sqlite", "g++"):
        loop = f"while :; do {shlex.join(commands[name])} >/dev/null; done & "
        with running(["sh", "-c", loop * len(os.sched_getaffinity(0)) + "wait"], folder) as shell:
            watch_session(kerntide, name, shell, folder, results)
            if name == "g++":
                make_day(kerntide, shell, folder)
    time_reports(kerntide, folder, results, rounds)
