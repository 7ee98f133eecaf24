"""Comparing traces: the cost beside perf diff, and how often verdicts are false or missed."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from . import compiler, measure
from .results import Results

INPUTS = 64
DISTINCT_RECORDINGS = 4
RUNS_A_SIDE = 8
MOST_FALSE, MOST_MISSED = 0.05, 0.10

# The arguments of stages.c. A quarter more of `parse` is about a tenth more in all.
AS_IT_IS, A_TENTH_MORE = "100 100 100", "125 100 100"
ONE_SLOWER, ALL_SLOWER = "100 300 100", "200 200 200"
SAMPLES_AND_PROBES = ["-F", "997", "--probes"]


class Comparing:
    def __init__(self, kerntide: Path, folder: Path, results: Results) -> None:
        self.kerntide, self.folder, self.results = str(kerntide), folder, results

    def make_inputs(self, record: list[str], command: list[str], suffix: str) -> list[str]:
        """Both tools get a few real recordings at 1 kHz, each copied several times."""
        names = [f"input{number}{suffix}" for number in range(INPUTS)]
        for number, name in enumerate(names):
            if number < DISTINCT_RECORDINGS:
                measure.run([*record, "-F", "997", "-o", name, "--", *command], self.folder)
            else:
                shutil.copy(self.folder / names[number % DISTINCT_RECORDINGS], self.folder / name)
        return names

    def cost(self, command: list[str]) -> None:
        print(f"comparing {INPUTS} inputs", file=sys.stderr)
        perf = ["perf", "--buildid-dir", str(self.folder / "perf-cache")]
        perf_record = [*perf, "record", "-e", "cpu-clock", "--call-graph", "dwarf"]
        traces = self.make_inputs([self.kerntide, "record"], command, ".tide")
        commands = [
            [self.kerntide, "compare", *traces],
            [*perf, "diff", *self.make_inputs(perf_record, command, ".data")],
        ]
        runs = [[measure.run_inside([], each, self.folder) for each in commands] for _ in range(3)]
        ours_s, perf_s = (median(run[i][0].wall_s for run in runs) for i in (0, 1))
        ours_mb, perf_mb = (median(run[i][1].peak_mb for run in runs) for i in (0, 1))
        self.results.add_ratio(f"Time to compare {INPUTS} inputs", ours_s, perf_s, "s", 10)
        self.results.add_ratio(f"Memory to compare {INPUTS} inputs", ours_mb, perf_mb, "MB", 10)

    def record_set(self, name: str, work: str) -> str:
        measure.run([self.kerntide, "record", *SAMPLES_AND_PROBES, "--repeat", str(RUNS_A_SIDE),
                     "-o", name, "--", "./stages", *work.split()], self.folder)
        return name

    def in_sets(self, work: str) -> tuple[str, str]:
        """Against the set that was last recorded as base.tide."""
        return "base.tide", self.record_set("changed.tide", work)

    def by_turns(self, work: str) -> tuple[str, str]:
        measure.run([self.kerntide, "compare", "--run", f"./stages {AS_IT_IS}", "--vs",
                     f"./stages {work}", "--save", "turns", "--", *SAMPLES_AND_PROBES], self.folder)
        return "turns/old.tide", "turns/new.tide"

    def verdicts(self, sides: tuple[str, str], key: str) -> set[tuple[str, str]]:
        """Each total, function or probe that has a verdict of any kind, with that verdict."""
        tables = json.loads(measure.output_of(
            [self.kerntide, "compare", sides[0], "--vs", sides[1], "--by", key, "--format", "json"],
            self.folder))["tables"]
        return {(row.get("measure") or row.get("function") or row["name"], value)
                for row in tables["totals"] + tables["comparison"] for column, value in row.items()
                if column.endswith("verdict") and value not in ("unclear", "same")}

    @contextlib.contextmanager
    def neighbours(self) -> Iterator[None]:
        """One more than there are CPUs, so that the load comes and goes."""
        program = compiler.build("neighbour.c", self.folder / "neighbour")
        with contextlib.ExitStack() as stack:
            for seed in range(len(os.sched_getaffinity(0)) + 1):
                stack.callback(stack.enter_context(subprocess.Popen([program, str(seed)])).kill)
            yield

    def error_rates(self, machine: str, trials: int) -> None:
        """Each trial records afresh, as a user would."""
        methods = {"in sets": self.in_sets, "by turns": self.by_turns}
        errors: Counter[tuple[str, str, str]] = Counter()
        for trial in range(trials):
            print(f"verdicts, {machine}: trial {trial + 1} of {trials}", file=sys.stderr)
            self.record_set("base.tide", AS_IT_IS)
            for method, record in methods.items():
                sides = record(AS_IT_IS)
                for key in ("function", "probe"):
                    errors["False", method, key] += bool(self.verdicts(sides, key))
                sides = record(A_TENTH_MORE)
                for key, changed in (("function", "cpu"), ("probe", "parse")):
                    found = (changed, "slower") in self.verdicts(sides, key)
                    errors["Missed", method, key] += not found
        for kind, limit in (("False", MOST_FALSE), ("Missed", MOST_MISSED)):
            for method in methods:
                samples, probes = (errors[kind, method, key] for key in ("function", "probe"))
                self.results.add(f"{kind} verdicts, {machine}, {method}",
                                 f"{samples} of {trials}; by probe, {probes}", "", "",
                                 f"{limit:.0%} or less", max(samples, probes) <= limit * trials)

    def large_changes(self, trials: int) -> None:
        only_one = uniform = 0
        for _ in range(trials):
            self.record_set("base.tide", AS_IT_IS)
            flagged = self.verdicts(self.in_sets(ONE_SLOWER), "function")
            only_one += flagged - {("cpu", "slower"), ("elapsed", "slower")} == {("plan", "slower")}
            uniform += ("cpu", "slower") in self.verdicts(self.in_sets(ALL_SLOWER), "function")
        for name, count in (("One function 3x slower is the only one flagged", only_one),
                            ("A uniform 2x slowdown is found", uniform)):
            self.results.add(name, f"{count} of {trials}", "", "", "all", count == trials)

    def accuracy(self, trials: int) -> None:
        compiler.build("stages.c", self.folder / "stages", *compiler.sdk_flags(Path(self.kerntide)))
        self.error_rates("idle", trials)
        self.large_changes(max(1, trials // 4))
        with self.neighbours():
            self.error_rates("busy", trials)
