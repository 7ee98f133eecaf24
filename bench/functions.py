"""Timing a function that has no compiled probe, beside bpftrace with the same measurement."""

import json
import platform
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import compiler, measure
from .results import Results

# For each function: the count, the total and a histogram.
SCRIPT = """uprobe:BINARY:NAME { @start[tid] = nsecs; }
uretprobe:BINARY:NAME /@start[tid]/ {
    $ns = nsecs - @start[tid]; @ns = stats($ns); @spread = hist($ns); delete(@start[tid]);
}"""
PEER = ["env", "BPFTRACE_MAX_PROBES=2000", "BPFTRACE_MAX_BPF_PROGS=2000", "bpftrace"]
DEFINITIONS = Path("/sys/kernel/tracing/dynamic_events")


@dataclass(frozen=True)
class Timing:
    each_us: float  # As the program saw it, with the probes' cost.
    count: int = 0
    average_us: float = 0


def each_us(output: str) -> float:
    return float(re.findall(r"each_ns (\S+)", output)[0]) / 1000


@dataclass(frozen=True)
class Rivals:
    kerntide: Path
    program: Path
    folder: Path

    def ours(self, name: str, *arguments: object) -> list[str]:
        return [str(self.kerntide), "record", "--function", name, "--", str(self.program),
                *map(str, arguments)]

    def theirs(self, name: str, *arguments: object) -> list[str]:
        script = SCRIPT.replace("BINARY", str(self.program)).replace("NAME", name)
        return [*PEER, "-e", script, "-c", " ".join(map(str, [self.program, *arguments]))]

    def time(self, name: str, ns: int, calls: int, threads: int = 1) -> tuple[Timing, ...]:
        """The calls alone, under kerntide, and under bpftrace."""
        arguments = [name, ns, calls, threads]
        alone, ours, theirs = (measure.output_of(command, self.folder) for command in (
            [str(self.program), *map(str, arguments)], self.ours(name, *arguments),
            self.theirs(name, *arguments)))
        (row,) = json.loads(measure.output_of([str(self.kerntide), "probes", "--format", "json"],
                                              self.folder))["tables"]["probes"]
        count, average_ns = map(int, re.findall(r"count (\d+), average (\d+)", theirs)[0])
        return (Timing(each_us(alone)), Timing(each_us(ours), row["count"], row["average_us"]),
                Timing(each_us(theirs), count, average_ns / 1000))


def accuracy_and_cost(rivals: Rivals, results: Results, rounds: int) -> None:
    for name, ns, cost_target in [("push_first", 0, 1), ("lea_first", 0, 2), ("lea_alone", 0, 1),
                                  *((name, ns, 0) for ns in (10_000, 200_000)
                                    for name in ("push_first", "lea_first"))]:
        alone, ours, theirs = zip(*(rivals.time(name, ns, 200_000_000 // (ns + 5000))
                                    for _ in range(rounds)))
        true_us = median(run.each_us for run in alone)
        ours_us, theirs_us = (median(run.average_us for run in runs) for runs in (ours, theirs))
        results.add(f"Time reported for {name}, which takes {true_us:.3f} µs", f"{ours_us:.3f} µs",
                    f"{theirs_us:.3f} µs", f"{ours_us - true_us:+.3f} µs", "1.5 µs or 5%",
                    abs(ours_us - true_us) <= max(1.5, true_us / 20))
        if cost_target:
            results.add_ratio(f"Cost of timing a call of {name}",
                              median(run.each_us for run in ours) - true_us,
                              median(run.each_us for run in theirs) - true_us, "µs", cost_target)


def until_removed_s(command: list[str], folder: Path) -> tuple[float, float]:
    """The time until the command has ended, and until the kernel has none of its probes."""
    before, start = set(DEFINITIONS.read_text().splitlines()), time.perf_counter()
    wall_s = measure.run(command, folder).wall_s
    while set(DEFINITIONS.read_text().splitlines()) - before:
        time.sleep(0.005)
    return wall_s, time.perf_counter() - start


def start_and_stop(rivals: Rivals, results: Results, rounds: int) -> None:
    ours = [until_removed_s(rivals.ours("push_first"), rivals.folder) for _ in range(rounds)]
    theirs = [measure.run(rivals.theirs("push_first"), rivals.folder).wall_s for _ in range(rounds)]
    results.add_ratio("Start and stop around an empty program",
                      1000 * median(wall_s for wall_s, _ in ours), 1000 * median(theirs), "ms", 3)
    print(f"functions: the probes were removed {1000 * median(gone for _, gone in ours):.0f} ms "
          "after the start", file=sys.stderr)
    # Once, as the peer takes minutes.
    results.add_ratio("1,000 functions: attach and detach",
                      until_removed_s(rivals.ours("many_*"), rivals.folder)[1],
                      measure.run(rivals.theirs("many_*"), rivals.folder).wall_s, "s", 2)


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    if platform.machine() != "x86_64":
        print("functions: skipped: its program is for x86-64", file=sys.stderr)
        return
    if not measure.can_record("functions", kerntide, ["--function", "main"], folder):
        return
    rivals = Rivals(kerntide, folder / "function_calls", folder)
    compiler.build("function_calls.c", rivals.program, "-rdynamic")
    accuracy_and_cost(rivals, results, rounds)
    _, ours, theirs = rivals.time("push_first", 0, 250_000, threads=2)
    results.add("Calls counted of 500,000 on two threads", f"{ours.count:,}", f"{theirs.count:,}",
                f"{500_000 - ours.count} missing", "exact", ours.count == 500_000)
    start_and_stop(rivals, results, rounds)
