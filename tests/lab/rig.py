"""The guest's programs, modules and settings. Nothing here acts until a test calls it."""

import contextlib
import os
import re
import signal
from pathlib import Path

from support.binutils import output_of
from support.machine import CHECKOUT
from support.processes import wait_until
from support.tool import finish

EDU_LOAD = CHECKOUT / "build/examples/edu/edu-load"
EDU_SOURCE = CHECKOUT / "examples/edu/edu_main.c"
EDU_SPLIT = {"edu_checksum_payload": 60, "edu_encode_frame": 30, "edu_validate_header": 10}
PROGRAMS = CHECKOUT / "build/tests/lab"
LAB_WORK = Path("/sys/module/lab_work/parameters")

# The guest cannot tell when the host takes its CPU away: it charges that time to whatever was
# running, while a timer fires once however many periods have passed. Tests that set samples against
# CPU time therefore use a period that is longer than a busy host's time slices.
LONG_PERIOD = ["-F", 29]


def module_file(name):
    return Path(os.environ["KERNTIDE_LAB_MODULES"], f"{name}.ko")


@contextlib.contextmanager
def loaded(name):
    assert os.environ.get("KERNTIDE_LAB") == "1", "this is the host; use guest.loaded"
    output_of("insmod", module_file(name))
    try:
        yield
    finally:
        output_of("rmmod", name)


@contextlib.contextmanager
def running(kerntide, *command):
    """A process that is gone afterwards, so that it holds no module and takes no CPU."""
    process = kerntide.spawn(*command)
    try:
        yield process
    finally:
        process.kill()
        finish(process, status=None)


@contextlib.contextmanager
def recording(kerntide, *arguments, output="trace.tide", command=("record", "-o")):
    """Records the body of the `with`, and then stops as Ctrl-C does."""
    trace = kerntide.trace(output)
    recorder = kerntide.start(*command, output, *arguments)
    wait_until(lambda: trace.path.exists() or recorder.poll() is not None, "it records")
    try:
        yield trace
    finally:
        recorder.send_signal(signal.SIGINT)
        trace.recording = finish(recorder)


@contextlib.contextmanager
def settings(**values):
    """Sets the sysctls kernel.NAME, and puts back their old values whatever happens meanwhile."""
    assert os.environ.get("KERNTIDE_LAB") == "1", "this is the host; use guest.settings"
    files = {name: Path("/proc/sys/kernel", name) for name in values}
    before = {name: file.read_text() for name, file in files.items()}
    try:
        for name, file in files.items():
            file.write_text(str(values[name]))
        yield
    finally:
        for name, file in files.items():
            file.write_text(before[name])


def driver_counters(text):
    """What edu-load printed."""
    return {name: int(value) for name, value in (word.split("=") for word in text.split())}


def kernrate_section(report, title):
    """The words of each row under a title of the printed report."""
    text = re.search(rf"^{re.escape(title)}.*?\n(.*?)(\n\n|\Z)", report, re.M | re.S)
    assert text, report
    return [re.findall(r"\[interrupts off\] in \S+|\S+", line) for line in text[1].splitlines()]


def assert_known_split(percents):
    """Only for the guests that count instructions."""
    for function, expected in EDU_SPLIT.items():
        assert abs(percents[function] - expected) <= 5, percents
