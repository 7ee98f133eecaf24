"""Debian's own binaries, stripped and without frame pointers, sampled by perf in the same run."""

import bisect
import math
import re
import sys
from collections import Counter
from typing import NamedTuple

import pytest

from support import binutils
from support.machine import WORKLOADS, find_tool, full, needs_workloads
from support.tool import TRUNCATED, Trace, finish

pytestmark = needs_workloads


class Run(NamedTuple):
    trace: Trace
    command: str  # The process that does the work.
    module: str  # The file with most of its code.
    perf_report: str


def prepare(name, folder):
    if name == "sqlite3":
        return [find_tool(name), ":memory:", "-init", WORKLOADS / "index-and-join.sql", ".quit"]
    if name == "zstd":
        words = binutils.output_of(sys.executable, WORKLOADS / "words.py")
        (folder / "words.txt").write_text(words)
        return [find_tool(name), "-19", "--single-thread", "-qf", "words.txt"]
    return [find_tool("g++"), "-O1", "-c", WORKLOADS / "regex.cc"]


@pytest.fixture(scope="module", params=[full("sqlite3"), "zstd", "cc1plus"])
def run(request, module_kerntide):
    kerntide, name, perf = module_kerntide, request.param, find_tool("perf")
    home = {"HOME": str(kerntide.folder)}
    # A rate of its own keeps perf's timer out of step with ours.
    under = [perf, "record", "-q", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "1499", "--"]
    trace = kerntide.record(*prepare(name, kerntide.folder), under=under, env=home)
    report = finish(kerntide.spawn(perf, "report", "-i", "perf.data", "--stdio", "-q", "-n",
                                   "-t", "\t", "--comms", name, "--sort", "dso,sym", env=home))
    module = max(trace.table("modules", "info"), key=lambda row: row["samples"])
    return Run(trace, name, module["path"], report.stdout)


def perf_samples(run):
    """perf's samples by module and function, with its bare addresses grouped by .eh_frame."""
    starts = [addresses.start for addresses in binutils.unwind_ranges(run.module)]
    bias = binutils.code_segment_bias(run.module)
    samples = Counter()
    for count, module, name in re.findall(r"% *\t *(\d+) *\t(\S+) *\t\[\.\] (.*?) *$",
                                          run.perf_report, re.M):
        if name.startswith("0x") and run.module.endswith("/" + module):
            name = f"{module}+{starts[bisect.bisect(starts, int(name, 16) + bias) - 1]:#x}"
        samples[module, name] += int(count)
    return samples


def our_samples(run):
    samples = Counter()
    for row in run.trace.rows("command,module,function", "--mode", "user"):
        if row["command"] == run.command:
            # perf leaves out the parameters of C++ functions.
            samples[row["module"], row["function"].partition("(")[0]] += row["samples"]
    return samples


def assert_same_share(key, ours, perfs):
    """The shares differ by no more than two honest samplers' can: five deviations and a point."""
    our_share, perf_share = ours[key] / ours.total(), perfs[key] / perfs.total()
    mean = (our_share + perf_share) / 2
    deviation = math.sqrt(mean * (1 - mean) * (1 / ours.total() + 1 / perfs.total()))
    assert our_share == pytest.approx(perf_share, abs=5 * deviation + 0.01), key


def by_module(samples):
    return Counter(module for module, _ in samples.elements())


def test_hot_functions_and_modules_agree_with_perf(run):
    ours, perfs = our_samples(run), perf_samples(run)
    for samples in (ours, perfs):
        # libc's functions have several names each, and either tool may pick any.
        hot = [key for key, _ in samples.most_common() if run.module.endswith("/" + key[0])][:5]
        assert len(hot) == 5
        assert ours[hot[0]] and perfs[hot[0]], hot[0]
        for key in hot:
            assert_same_share(key, ours, perfs)
    for module, _ in by_module(perfs).most_common(3):
        assert_same_share(module, by_module(ours), by_module(perfs))


def test_99_percent_of_stacks_that_fit_the_copy_reach_their_root(run):
    stacks = run.trace.stacks()
    truncated = sum(count for stack, count in stacks.items() if stack[0] == TRUNCATED)
    too_deep = re.search(r"([\d,]+) went beyond the 64 KiB", run.trace.warnings())
    excused = int(too_deep[1].replace(",", "")) if too_deep else 0
    assert excused <= stacks.total() * 0.1
    assert truncated - excused <= stacks.total() * 0.01, run.trace.warnings()
