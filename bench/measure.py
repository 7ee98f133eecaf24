"""What one run of a command costs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from . import compiler


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float  # With every process that it waited for.
    output_size: int = 0


def run(command: list[str], folder: Path, may_fail: bool = False,
        counts_output: bool = False) -> Cost:
    """Runs `command` to its end, discarding its output. A failure ends the benchmark.

    Output that is counted goes to a file, and writing that is part of the cost.
    """
    with tempfile.TemporaryFile() as errors, tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=errors,
                                   stdout=output if counts_output else subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode and not may_fail:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read().decode()}")
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, os.fstat(output.fileno()).st_size)


@dataclass(frozen=True)
class Inner:
    """What a command cost, from inside whatever ran it."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def run_inside(outer: list[str], command: list[str], folder: Path) -> tuple[Cost, Inner]:
    """Runs `outer` around `command`, and gives the cost of the whole and of the command."""
    timed, figures = folder / "timed", folder / "time.txt"
    if not timed.exists():
        compiler.build("timed.c", timed)
    figures.unlink(missing_ok=True)
    cost = run([*outer, str(timed), str(figures), *command], folder)
    wall_s, cpu_s, peak_kib = map(float, figures.read_text().split())
    return cost, Inner(wall_s, cpu_s, peak_kib * 1024 / 1e6)


def output_of(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def can_record(benchmark: str, kerntide: Path, options: list[str], folder: Path) -> bool:
    """If not, says why the benchmark is skipped."""
    plan = json.loads(output_of(
        [str(kerntide), "record", "--dry-run", *options, "--format", "json"], folder))
    for part in plan["tables"]["plan"]:
        if part["status"] != "ok":
            print(f"{benchmark}: skipped: {part['reason']}", file=sys.stderr)
            return False
    return True
