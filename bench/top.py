"""`top -p` on a looping g++, beside `perf top` with DWARF call graphs at the same rate.

Each runs on a terminal, for the same time. kerntide redraws each second, and perf every two.
`perf top -p` does not follow children, so on a shell's loop it has no samples. Both tools therefore
watch one long cc1plus, and kerntide the loop as well.

Debian 12's `perf top` copies the stacks, but unwinds none in user code: it does not know the
mappings that hold the unwind tables. So `perf record` and `perf report`, which do unwind, are
measured too, on as much of the same compiler.
"""

import fcntl
import os
import pty
import select
import shlex
import signal
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from . import measure, workloads
from .compiler import CHECKOUT
from .results import Results

RATE = "997"
STACKS = ["-e", "cpu-clock", "--call-graph", "dwarf"]
WATCHED_S = 15
ROWS, COLUMNS = 40, 120
LONG_SOURCE = CHECKOUT / "bench" / "programs" / "many_matchers.cc"


def read_screen(master: int, until: float) -> bytes:
    """All that is drawn until then, or until the program has closed the terminal."""
    drawn = b""
    while select.select([master], [], [], max(until - time.monotonic(), 0))[0]:
        try:
            drawn += os.read(master, 65536)
        except OSError:
            break
    return drawn


def watch(command: list[str], folder: Path) -> float:
    """The CPU time of `command` and all its processes, in percent of one CPU."""
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    process = subprocess.Popen(
        command, cwd=folder, stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.close(slave)
    drawn = read_screen(master, time.monotonic() + WATCHED_S)
    os.kill(process.pid, signal.SIGTERM)
    read_screen(master, time.monotonic() + WATCHED_S)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    os.close(master)
    if b"cc1plus" not in drawn:
        raise SystemExit(f"{shlex.join(command)} did not show the compiler:\n{drawn[-2000:]!r}")
    cpu_s: float = usage.ru_utime + usage.ru_stime
    return 100 * cpu_s / WATCHED_S


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[int]:
    with subprocess.Popen(command, cwd=folder, start_new_session=True) as process:
        try:
            yield process.pid
            if process.poll() is not None:
                raise SystemExit(f"{shlex.join(command)} ended while it was being watched")
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def one_compiler(folder: Path) -> Iterator[list[str]]:
    """Gives the options that attach to it."""
    with running(["g++", "-O1", "-S", "-o", os.devnull, str(LONG_SOURCE)], folder) as driver:
        time.sleep(1)
        children = Path(f"/proc/{driver}/task/{driver}/children").read_text()
        yield ["-F", RATE, "-p", children.split()[0]]


def record_and_report(perf: list[str], folder: Path) -> float:
    with one_compiler(folder) as target:
        record = measure.run([*perf, "record", "--no-buildid-cache", *STACKS, *target, "--",
                              "sleep", str(WATCHED_S)], folder)
    report = measure.run([*perf, "report", "--stdio", "--no-inline", "-g", "none"], folder)
    (folder / "perf.data").unlink()
    return 100 * (record.cpu_s + report.cpu_s) / WATCHED_S


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    loop = f"while :; do {shlex.join(workloads.prepare(None, folder)['g++'])}; done"
    top = [str(kerntide), "top"]
    perf = ["perf", "--buildid-dir", str(folder / "perf-cache")]
    ours, loops, perf_tops, perf_reports = [], [], [], []
    for _ in range(rounds):
        with one_compiler(folder) as target:
            ours.append(watch([*top, *target], folder))
        with one_compiler(folder) as target:
            perf_tops.append(watch([*perf, "top", *STACKS, *target], folder))
        perf_reports.append(record_and_report(perf, folder))
        with running(["sh", "-c", loop], folder) as shell:
            loops.append(watch([*top, "-F", RATE, "-p", str(shell)], folder))
    results.add_ratio("top on g++: CPU, beside perf top", median(ours), median(perf_tops), "%", 5)
    results.add_ratio("top on g++: CPU, beside perf record and report", median(ours),
                      median(perf_reports), "%", 5)
    print(f"top: on a shell's loop of g++, kerntide took {median(loops):.2f}% of a CPU",
          file=sys.stderr)
