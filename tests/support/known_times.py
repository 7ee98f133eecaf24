"""Checks of samples against programs that know their own time, for this machine and the lab."""

from pytest import approx

NOT_SAMPLED = "[not sampled]"


def samples_under(trace, function):
    return sum(count for stack, count in trace.stacks().items() if function in stack)


def assert_alternating_times(trace, output):
    """`output` is that of programs/alternating.c, whose rounds are each a quarter of a period."""
    between_ms, alone_ms = map(int, output.splitlines()[-1].split())
    for function, ms in (("between_children", between_ms), ("alone", alone_ms)):
        # Four standard deviations of a count.
        assert samples_under(trace, function) == approx(ms * 0.997, abs=4 * ms ** 0.5), function


def error_in_quarter(trace):
    """Points by which the samples miss the share that programs/clockwork.c printed."""
    quarter, rest = (samples_under(trace, name) for name in ("quarter", "remainder_of_period"))
    return abs(100 * quarter / (quarter + rest) - float(trace.recording.stdout))


def assert_quarter_is_found(record):
    """Four points are over three standard deviations, which chance passes once in some hundreds.
    So one miss is allowed, if the next two runs do not repeat it."""
    errors = [error_in_quarter(record())]
    if errors[0] > 4:
        errors = [error_in_quarter(record()) for _ in range(2)]
    assert max(errors) <= 4
