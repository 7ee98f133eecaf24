"""Recording a Python program with its native frames, beside `py-spy record --native`.

A cost is the recorder's CPU time, plus the time by which the program took longer. py-spy stops the
program for each sample, which no CPU time shows.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from . import measure
from .results import Results

RATES = [100, 1000]  # py-spy's default, and ours.
WORK = Path(__file__).parent / "programs" / "python_work.py"


@dataclass(frozen=True)
class Run:
    elapsed_s: float
    recorder_cpu_s: float


def run_under(recorder: list[str], folder: Path) -> Run:
    times = folder / "times.txt"
    times.unlink(missing_ok=True)
    # py-spy often ends with an error once it has written its output, having reaped its child early.
    whole = measure.run([*recorder, "/usr/bin/python3", "-B", str(WORK), str(times)], folder,
                        may_fail="--native" in recorder)
    elapsed_s, cpu_s = map(float, times.read_text().split())
    return Run(elapsed_s, whole.cpu_s - cpu_s)


def cost_s(name: str, runs: list[Run], alone: list[Run]) -> float:
    slowdown_s = median(each.elapsed_s - base.elapsed_s for each, base in zip(runs, alone))
    recorder_s = median(each.recorder_cpu_s for each in runs)
    print(f"python: {name} took {1000 * recorder_s:.0f} ms of CPU time, and the program "
          f"{1000 * slowdown_s:.0f} ms more than {median(each.elapsed_s for each in alone):.2f} s",
          file=sys.stderr)
    return recorder_s + max(slowdown_s, 0)


def run(kerntide: Path, folder: Path, results: Results, rounds: int, peer: Path | None) -> None:
    if not peer:
        print("python: skipped: py-spy is not in PATH", file=sys.stderr)
        return
    for rate in RATES:
        alone, ours, theirs = [], [], []
        for _ in range(rounds):
            ours.append(run_under([str(kerntide), "record", "-F", str(rate), "--"], folder))
            alone.append(run_under([], folder))
            theirs.append(run_under([str(peer), "record", "--native", "--rate", str(rate),
                                     "--format", "raw", "-o", "py-spy.txt", "--"], folder))
        results.add_ratio(f"Python with native frames at {rate} Hz: cost",
                          cost_s("kerntide", ours, alone), cost_s("py-spy", theirs, alone),
                          "s", 2)
