"""Runs kerntide as a user would, and parses what it prints."""

import contextlib
import json
import os
import signal
import subprocess
from collections import Counter

from support.machine import KERNTIDE
from support.processes import TIMEOUT_S

TRUNCATED = "[truncated]"


class Kerntide:
    """The program and a folder to work in. On exit, it ends whatever it started."""

    def __init__(self, folder, program=KERNTIDE, user=None, under=()):
        self.folder = folder
        self.is_ordinary = bool(user)
        self._under = under
        self.program = program
        self._identity = {"user": user, "group": user, "extra_groups": []} if user else {}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            # Until it is reaped, its ID cannot have passed to another process group.
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def spawn(self, *command, env=None, **options):
        """Starts any command in the background, in a process group of its own."""
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                    "stderr": subprocess.PIPE, "cwd": self.folder, **self._identity}
        process = subprocess.Popen(
            [str(word) for word in command], env={**os.environ, **(env or {})}, bufsize=0,
            start_new_session=True, **{**defaults, **options},
        )
        self._started.append(process)
        return process

    def start(self, *arguments, under=(), **options):
        """Starts kerntide in the background, after the words of `under`."""
        return self.spawn(*under, *self._under, self.program, *arguments, **options)

    def run(self, *arguments, status=0, **options):
        return finish(self.start(*arguments, **options), status)

    def answer(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def trace(self, name="trace.tide"):
        return Trace(self, self.folder / name)

    def record(self, *command, options=(), output="trace.tide", **run_options):
        trace = self.trace(output)
        trace.recording = self.run("record", "-o", output, *options, "--", *command, **run_options)
        return trace


def finish(process, status=0):
    """Waits for a process, and checks its exit status unless `status` is None."""
    stdout, stderr = (
        (data or b"").decode() for data in process.communicate(timeout=TIMEOUT_S)
    )
    assert status is None or process.returncode == status, f"{process.args}: {stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


class Trace:
    """A trace file, and the questions that tests ask of it."""

    def __init__(self, kerntide, path):
        self.kerntide = kerntide
        self.path = path
        self.recording = None  # What `record` printed.

    def run(self, *arguments, **options):
        return self.kerntide.run(*arguments, self.path, **options)

    def answer(self, *arguments, **options):
        return self.kerntide.answer(*arguments, self.path, **options)

    def table(self, name, *arguments, **options):
        return self.answer(*arguments, **options)["tables"][name]

    def summary(self):
        (row,) = self.table("summary", "info")
        return row

    def warnings(self):
        return "\n".join(self.answer("report")["warnings"])

    def rows(self, keys, *arguments, **options):
        return self.table("samples", "report", "--by", keys, *arguments, **options)

    def totals(self, key, *arguments, column="samples", **options):
        """A column of `report --by KEY`, summed for each value of the key."""
        totals = Counter()
        for row in self.rows(key, *arguments, **options):
            totals[row[key]] += row[column]
        return totals

    def shares(self, key="function", *arguments, **options):
        """Percentages of user time, which every user may sample."""
        return self.totals(key, "--mode", "user", *arguments, column="percent", **options)

    def stacks(self, *arguments):
        """The samples of each stack, a tuple of functions from the root."""
        stacks = Counter()
        for line in self.run("export", "--format", "folded", *arguments).stdout.splitlines():
            path, count = line.rsplit(" ", 1)
            stacks[tuple(path.split(";"))] += int(count)
        return stacks
