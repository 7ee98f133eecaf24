"""The reading commands on large traces, and on ten times as much.

They take too long to record, so large_trace/ grows them from a short recording of g++.
Its files say how. Times are CPU times, which for these commands is nearly all of the wait.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from . import compiler, measure, workloads
from .results import Results

# For the usual size: rows, threads and libraries. Ten times is ten times each.
SIZES = {
    "samples": (1_000_000, 1000, 100),
    "requests": (10_000_000, 1000, 1),
    "switches": (2_000_000, 1000, 1),
}
TIMES = (1, 10)
# Tables that fit a cache at the usual size do not at ten times. A square law would give 100.
MAX_GROWTH = 20
REPORT_LIMIT_S, REPORT_LIMIT_MB = 2, 1000
REFUSAL_LIMIT_S = 3
COMMANDS = {
    "samples": ["info", "report --by thread", "report --by line", "report --tree",
                "report --callers malloc", "annotate malloc", "export --format folded",
                "compare TRACE --vs"],
    "requests": ["info --from 1s --to 2s", "events --summary"],
    "switches": ["waits"],
}


def prepare_generator(kerntide: Path, folder: Path) -> Path:
    """Builds large_trace, and records its seed.tide."""
    main, *others = sorted((Path(__file__).resolve().parent / "large_trace").glob("*.c"))
    generator = compiler.build(str(main), folder / "large_trace", *map(str, others),
                               *compiler.core_flags(kerntide))
    measure.run([str(kerntide), "record", "-F", "20000", "-o", "seed.tide", "--",
                 "g++", "-O1", "-c", str(workloads.OWN_SOURCE)], folder)
    return generator


def generate(kerntide: Path, folder: Path) -> None:
    """Writes KIND-1.tide and KIND-10.tide for each kind."""
    generator = prepare_generator(kerntide, folder)
    for kind, sizes in SIZES.items():
        for times in TIMES:
            with open(folder / f"{kind}-{times}.tide", "wb") as trace:
                subprocess.run([generator, kind, "seed.tide", *(str(n * times) for n in sizes)],
                               cwd=folder, stdout=trace, check=True)
        info = json.loads(measure.output_of(
            [str(kerntide), "info", f"{kind}-10.tide", "--format", "json"], folder))
        summary = info["tables"]["summary"][0]
        if summary["samples"] + summary["events"] != 10 * sizes[0] or summary["lost"]:
            raise SystemExit(f"{kind}-10.tide is not whole: {summary}")


def cost_of(kerntide: Path, command: str, trace: str, folder: Path) -> measure.Inner:
    words = [trace if word == "TRACE" else word for word in command.split()]
    return measure.run_inside([], [str(kerntide), *words, trace], folder)[1]


def describe(cost: measure.Inner) -> str:
    return f"{cost.cpu_s:.2f} s, {cost.peak_mb:,.0f} MB"


def add_growth(name: str, usual: measure.Inner, large: measure.Inner, results: Results) -> None:
    time_growth, memory_growth = large.cpu_s / usual.cpu_s, large.peak_mb / usual.peak_mb
    results.add(f"Scale, {name}", f"{describe(usual)}; then {describe(large)}", "",
                f"{time_growth:.1f}x time, {memory_growth:.1f}x memory",
                f"under {MAX_GROWTH}x", max(time_growth, memory_growth) < MAX_GROWTH)


def check_refusal(kerntide: Path, folder: Path, results: Results) -> None:
    before = os.times()
    view = subprocess.run([kerntide, "view", "requests-10.tide", "-o", "page.html"], cwd=folder,
                          capture_output=True, text=True)
    after = os.times()
    cpu_s = (after.children_user - before.children_user
             + after.children_system - before.children_system)
    if view.returncode != 1 or not re.search(r"--from \S+ --to \S+", view.stderr):
        raise SystemExit(f"view did not offer a part of 100 million events:\n{view.stderr}")
    results.add("Scale, `view` refuses 100 million events", f"{cpu_s:.2f} s", "", "",
                f"under {REFUSAL_LIMIT_S} s", cpu_s < REFUSAL_LIMIT_S)


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    generate(kerntide, folder)
    usual, large = (
        sorted((cost_of(kerntide, "report", f"samples-{times}.tide", folder)
                for _ in range(rounds)), key=lambda cost: cost.cpu_s)[rounds // 2]
        for times in TIMES)
    results.add("Scale, `report` of 10 million samples", describe(large), "", "",
                f"under {REPORT_LIMIT_S} s, {REPORT_LIMIT_MB:,} MB",
                large.cpu_s < REPORT_LIMIT_S and large.peak_mb < REPORT_LIMIT_MB)
    add_growth("1 to 10 million samples: `report`", usual, large, results)
    for kind, commands in COMMANDS.items():
        millions = SIZES[kind][0] // 1_000_000
        rows = f"{millions} to {10 * millions} million {kind if kind == 'samples' else 'events'}"
        for command in commands:
            usual, large = (cost_of(kerntide, command, f"{kind}-{times}.tide", folder)
                            for times in TIMES)
            add_growth(f"{rows}: `{command.removesuffix(' TRACE --vs')}`", usual, large, results)
    check_refusal(kerntide, folder, results)
    for kind in SIZES:
        for times in TIMES:
            (folder / f"{kind}-{times}.tide").unlink()
