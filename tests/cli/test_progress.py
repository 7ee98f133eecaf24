"""Long work shows a line on a terminal, and erases it."""

import os
import re
import time

import pytest

from support.processes import Terminal
from support.tool import finish

LINE = re.compile(r"\rreading events: (\d+)%, ([\d.]+) s\x1b\[K\r")
DELAY_S = 0.5


@pytest.fixture
def slow_listing(kerntide, programs):
    """A command that lists several chunks of events into a FIFO, which `drain` is late to read."""
    trace = kerntide.record(programs.instrumented("providers/flood.c"), 1, 1_000_000,
                            options=["--provider", "*", "--buffer", "64M"])
    os.mkfifo(kerntide.folder / "fifo")
    return ["events", trace.path, "--format", "csv", "-o", "fifo"]


def drain(kerntide):
    with open(kerntide.folder / "fifo", "rb") as fifo:
        fifo.read(2**20)
        time.sleep(DELAY_S)
        while fifo.read(2**20):
            pass


def test_a_terminal_shows_how_far_the_work_is_and_then_nothing(kerntide, slow_listing):
    terminal = Terminal(kerntide, *slow_listing)
    drain(kerntide)
    shown = terminal.finish()
    figures = [(int(percent), float(seconds)) for percent, seconds in LINE.findall(shown)]
    assert figures and all(percent <= 100 and seconds >= DELAY_S for percent, seconds in figures)
    assert shown.rpartition("\x1b[K\r")[2].startswith("\x1b[K")


def test_a_pipe_gets_no_progress(kerntide, slow_listing):
    process = kerntide.start(*slow_listing)
    drain(kerntide)
    assert "\r" not in finish(process).stderr
