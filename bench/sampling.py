"""Recording and reporting, beside perf with DWARF call graphs and samply with names, at 10 kHz."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median, stdev
from typing import TypeVar
from unittest.mock import patch

from . import compiler, measure, samply
from .results import Results

# The report is the costly part for perf, and the targets name this workload's.
REPORTED_WORKLOAD = "g++"
TRUE_RUNS = 11
RATE = "10000"

Result = TypeVar("Result")


@dataclass
class Tool:
    record: list[str]
    report: list[str]
    trace: str
    launcher: Executor | None = None

    def launch(self, start: Callable[[], Result]) -> Result:
        return self.launcher.submit(start).result() if self.launcher else start()


@dataclass
class Runs:
    recorder_cpu_s: list[float] = field(default_factory=list)
    program_wall_s: list[float] = field(default_factory=list)
    file_mb: list[float] = field(default_factory=list)
    report_cpu_s: list[float] = field(default_factory=list)
    report_peak_mb: list[float] = field(default_factory=list)

    def total_cpu_s(self) -> float:
        return median(a + b for a, b in zip(self.recorder_cpu_s, self.report_cpu_s))


class Sampling:
    def __init__(self, kerntide: Path, samply_program: Path | None, folder: Path,
                 results: Results) -> None:
        self.kerntide, self.folder, self.results = str(kerntide), folder, results
        self.ours = Tool(
            [self.kerntide, "record", "-F", RATE, "--"],
            [self.kerntide, "report", "--tree"],
            "trace.tide",
        )
        # perf keeps copies of binaries in a cache, which is not counted in its file size.
        perf = ["perf", "--buildid-dir", str(folder / "perf-cache")]
        self.perf = Tool(
            [*perf, "record", "-e", "cpu-clock", "-F", RATE, "--call-graph", "dwarf", "-z",
             "-o", "perf.data", "--"],
            [*perf, "report", "--stdio", "--no-inline"],
            "perf.data",
        )
        self.samply = samply_program and Tool(
            [str(samply_program.absolute()), "record", "--save-only", "--unstable-presymbolicate",
             "-r", RATE, "--"],
            [],
            "profile.json.gz",
            samply.launcher(folder),
        )

    def record(self, tool: Tool, command: list[str], runs: Runs) -> None:
        whole, program = tool.launch(lambda: measure.run_inside(tool.record, command, self.folder))
        runs.recorder_cpu_s.append(whole.cpu_s - program.cpu_s)
        runs.program_wall_s.append(program.wall_s)
        runs.file_mb.append((self.folder / tool.trace).stat().st_size / 1e6)

    def report(self, tool: Tool, runs: Runs) -> None:
        whole, report = measure.run_inside([], tool.report, self.folder)
        runs.report_cpu_s.append(whole.cpu_s)
        runs.report_peak_mb.append(report.peak_mb)

    def summary(self) -> dict[str, int]:
        info = subprocess.run([self.kerntide, "info", "--format", "json"], cwd=self.folder,
                              capture_output=True, check=True)
        summary: dict[str, int] = json.loads(info.stdout)["tables"]["summary"][0]
        return summary

    def add_slowdown(self, name: str, alone: list[float], ours: Runs, perf: Runs) -> None:
        """Run times drift, so each is set against the other tool's in the same round."""
        def slowdown(runs: Runs) -> str:
            ratio = geometric_mean(a / b for a, b in zip(runs.program_wall_s, alone))
            return f"{100 * (ratio - 1):+.1f}%"

        ratios = [a / b for a, b in zip(ours.program_wall_s, perf.program_wall_s)]
        ratio = geometric_mean(ratios)
        error = f" ± {stdev(ratios) / len(ratios) ** 0.5:.3f}" if len(ratios) > 1 else ""
        self.results.add(f"Slowdown, {name}", slowdown(ours), slowdown(perf),
                         f"{ratio:.3f}{error} of perf's run time", "1 or less", ratio <= 1)

    def add_beside_samply(self, name: str, ours: list[float], peer: list[float],
                          target: float) -> None:
        if self.samply:
            self.results.add_ratio(name, median(ours), median(peer), "s", target)
        else:
            self.results.add(name, f"{median(ours):.3g} s", "",
                             "no samply; name it with --samply FILE", f"{target:g}x", False)

    def workload(self, name: str, command: list[str], rounds: int) -> None:
        ours, perf, fastest_peer = Runs(), Runs(), Runs()
        alone, summaries = [], []
        measure.run(command, self.folder)
        for number in range(rounds):
            print(f"{name}: round {number + 1} of {rounds}", file=sys.stderr)
            alone.append(measure.run_inside([], command, self.folder)[1].wall_s)
            tools = [(self.ours, ours), (self.perf, perf), (self.samply, fastest_peer)]
            turns = [(tool, runs) for tool, runs in tools if tool][::-1 if number % 2 else 1]
            for tool, runs in turns:
                self.record(tool, command, runs)
            summaries.append(self.summary())
            if name == REPORTED_WORKLOAD:
                for tool, runs in turns:
                    if tool.report:
                        self.report(tool, runs)

        self.add_beside_samply(f"CPU of recorder beside samply, {name}", ours.recorder_cpu_s,
                               fastest_peer.recorder_cpu_s, 4)
        add_ratio = self.results.add_ratio
        if name == REPORTED_WORKLOAD:
            add_ratio(f"CPU of recorder and report, {name}", ours.total_cpu_s(),
                      perf.total_cpu_s(), "s", 40)
            add_ratio(f"Peak memory of report, {name}", median(ours.report_peak_mb),
                      median(perf.report_peak_mb), "MB", 20)
        add_ratio(f"File size, {name}", median(ours.file_mb), median(perf.file_mb), "MB", 10)
        self.add_slowdown(name, alone, ours, perf)
        samples, lost, skipped, complete = (
            sum(summary[column] for summary in summaries)
            for column in ("samples", "lost", "skipped", "complete_stacks")
        )
        self.results.add(f"Samples lost, {name}", f"{lost} of {samples + lost:,}", "", "", "none",
                         lost == 0)
        self.results.add(f"Samples that the kernel skipped, with room in the ring, {name}",
                         f"{skipped} of {samples + lost + skipped:,}", "", "", "none", skipped == 0)
        self.results.add(f"Stacks that reach their root, {name}", f"{complete / samples:.2%}", "",
                         "", "99%", complete >= 0.99 * samples)

    def record_true(self, tool: Tool) -> measure.Cost:
        return tool.launch(lambda: measure.run([*tool.record, "true"], self.folder))

    def start_up(self) -> None:
        ours, perf, samply_cpu_s, first_cpu_s = [], [], [], []
        for number in range(TRUE_RUNS):
            with patch.dict(os.environ, KERNTIDE_CACHE_DIR=str(self.folder / f"cache-{number}")):
                first_cpu_s.append(self.record_true(self.ours).cpu_s)
            ours.append(self.record_true(self.ours))
            perf.append(self.record_true(self.perf).wall_s)
            if self.samply:
                samply_cpu_s.append(self.record_true(self.samply).cpu_s)
        self.results.add_ratio("Recording `true`", median(cost.wall_s for cost in ours),
                               median(perf), "s", 10)
        self.add_beside_samply("CPU of recording `true` beside samply",
                               [cost.cpu_s for cost in ours], samply_cpu_s, 5)
        self.results.add("CPU of recording `true` with an empty cache",
                         f"{median(first_cpu_s):.3g} s", "", "once for each boot", "", True)

    def one_sample(self, rounds: int) -> None:
        """The interrupt's own cost drifts, so each round has its own measure of that."""
        program = [str(compiler.build("sample_gap.c", self.folder / "sample_gap")), RATE]
        commands = {"bare": [*program, "bare"], "ours": [*self.ours.record, *program],
                    "perf": [*self.perf.record, *program]}
        gaps_us = [
            {name: float(measure.output_of(command, self.folder))
             for name, command in list(commands.items())[::-1 if number % 2 else 1]}
            for number in range(rounds)
        ]
        ours, perf = (median(gap[name] - gap["bare"] for gap in gaps_us)
                      for name in ("ours", "perf"))
        bare = median(gap["bare"] for gap in gaps_us)
        self.results.add("Time that a sample adds to the bare interrupt, 3 KB of stack",
                         f"{ours:.2f} µs", f"{perf:.2f} µs", f"on top of {bare:.1f} µs",
                         "perf's or less", ours <= perf)
