"""The stack copier on arm64, which has other registers and another signal frame."""

import pytest

from lab.arm64.guest import PROGRAMS
from support.stack_shapes import (CALL_EVENTS, assert_callers_take_turns,
                                  assert_every_stack_is_whole)
from support.tool import Trace


def record(guest, host, *arguments, options):
    trace = guest.kerntide.record(PROGRAMS / "stack_shapes", *arguments, options=options)
    return Trace(host, trace.path)


@pytest.mark.parametrize("shape, thread", [("deep", "thread"), ("hole", "main"),
                                           ("signal", "thread")])
def test_every_stack_is_whole(guest, kerntide, shape, thread):
    trace = record(guest, kerntide, shape, thread, 100, options=["--buffer", "64M", "-F", 400])
    assert_every_stack_is_whole(trace, shape)


@pytest.mark.parametrize("event", CALL_EVENTS)
def test_events_with_the_same_registers_keep_their_own_callers(guest, kerntide, event):
    trace = record(guest, kerntide, "calls", "main", options=CALL_EVENTS[event])
    assert_callers_take_turns(trace, event)
