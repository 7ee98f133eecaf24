"""The stack copier on the guest's kernel, whose verifier and order of events may differ."""

import pytest

from lab.rig import PROGRAMS
from support.machine import full
from support.stack_shapes import (AMPLE, CALL_EVENTS, SHAPES, assert_callers_take_turns,
                                  assert_every_stack_is_whole)


@pytest.mark.parametrize("shape", [shape if shape in ("deep", "signal") else full(shape)
                                   for shape in SHAPES])
def test_every_stack_of_a_thread_is_whole(kerntide, shape):
    trace = kerntide.record(PROGRAMS / "stack_shapes", shape, "thread", 400, options=AMPLE)
    assert_every_stack_is_whole(trace, shape)


@pytest.mark.parametrize("event", CALL_EVENTS)
def test_events_with_the_same_registers_keep_their_own_callers(kerntide, event):
    trace = kerntide.record(PROGRAMS / "stack_shapes", "calls", "main", options=CALL_EVENTS[event])
    assert_callers_take_turns(trace, event)
