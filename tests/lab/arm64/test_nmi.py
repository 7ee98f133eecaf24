"""Sampling by the cycle counter. This kernel has no pseudo-NMI, so it is told that it has: the
counter, its overflows and idling are then real, and only masked code is still out of sight."""

import pytest
from pytest import approx

INSTRUCTIONS = 600_000_000
WITH_NMI = ('echo irqchip.gicv3_pseudo_nmi=1 >/tmp/cmdline; '
            'mount --bind /tmp/cmdline /proc/cmdline; exec "$@"')


def record(guest, kerntide, *options, nmi=True):
    under = ["unshare", "--mount", "sh", "-c", WITH_NMI, "sh"] if nmi else []
    trace = kerntide.trace()
    trace.recording = guest.run(*under, "kerntide", "record", *options, "--", "sh", "-c",
                                f"counted_shares {INSTRUCTIONS} times; sleep 0.5")
    return trace


def true_times(trace):
    """In ms, by the kernel's clock. Beside its instructions, a function has the interrupts that
    fell in it, which are masked code: 2% to 3% more."""
    lines = trace.recording.stdout.splitlines()
    return {name: float(ms) for name, ms in map(str.split, lines)}


def is_by_nmi(trace):
    return "at 997 Hz by NMI" in trace.run("report").stdout


@pytest.mark.parametrize("options", [["-a"], ["--profile", "driver"]])
def test_cycles_are_reported_as_time(guest, kerntide, options):
    trace = record(guest, kerntide, *options)
    assert is_by_nmi(trace)
    times = trace.totals("function", column="ms")
    truth = true_times(trace)
    assert {name: times[name] for name in truth} == approx(truth, abs=20)
    summary = trace.summary()
    if "-a" in options:
        assert summary["sampled_ms"] + summary["idle_ms"] == approx(summary["duration_ms"], rel=0.1)
        assert summary["idle_ms"] >= 400


def test_without_nmi_the_timer_samples(guest, kerntide):
    assert not is_by_nmi(record(guest, kerntide, "-a", nmi=False))


def test_the_timer_takes_over_when_the_trial_gets_no_counter(guest, kerntide):
    with guest.running("hold_counters"):
        trace = record(guest, kerntide, "-a")
    assert not is_by_nmi(trace)
    assert trace.totals("function", column="ms")["sixty"] == approx(true_times(trace)["sixty"],
                                                                    abs=20)
