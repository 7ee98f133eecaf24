"""Checks of samples against programs that know their own time, for this machine and the lab."""

import os
from pathlib import Path

from pytest import approx

NOT_SAMPLED = "[not sampled]"
# Each time slice can gain or lose a sample, which at this rate hardly counts.
FINE = ["-F", 4000]


def between(low, high):
    return approx((low + high) / 2, abs=(high - low) / 2)


class Steal:
    """What a hypervisor takes from now on. perf's clocks count that, and a thread's own do not."""

    def __init__(self):
        self._start = self._ticks()

    @staticmethod
    def _ticks():
        return int(Path("/proc/stat").read_text().split()[8])

    def most_ms(self):
        return (self._ticks() - self._start + 1) * 1000 / os.sysconf("SC_CLK_TCK")

    def cpu_time(self, own_ms):
        """What perf counts for work that took `own_ms` by its own clock, with a start and exit."""
        return between(0.97 * own_ms - 1, 1.03 * own_ms + 5 + self.most_ms())


def assert_time_is_sampled_or_lost(summary, steal):
    """No timer ticks in stolen time."""
    ms = 1000 * (summary["samples"] + summary["lost"]) / summary["frequency_hz"]
    assert ms == between(0.92 * (summary["cpu_ms"] - steal.most_ms()), 1.08 * summary["cpu_ms"])


def samples_under(trace, function):
    return sum(count for stack, count in trace.stacks().items() if function in stack)


def assert_alternating_times(trace, output):
    """`output` is that of programs/alternating.c, whose rounds are each a quarter of a period."""
    between_ms, alone_ms = map(int, output.splitlines()[-1].split())
    for function, ms in (("between_children", between_ms), ("alone", alone_ms)):
        # Four standard deviations of a count.
        assert samples_under(trace, function) == approx(ms * 0.997, abs=4 * ms ** 0.5), function


def assert_quarter_is_found(trace):
    """With 3,000 samples, five points are nearly five standard deviations. A timer that keeps
    step with the program is 25 or 75 points out."""
    quarter, rest = (samples_under(trace, name) for name in ("quarter", "remainder_of_period"))
    assert 100 * quarter / (quarter + rest) == approx(float(trace.recording.stdout), abs=5)
