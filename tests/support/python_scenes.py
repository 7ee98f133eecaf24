"""What programs/python/scenes.py must give, with any interpreter on any machine."""

import os

import pytest

from support.checks import has_calls, stacks_through
from support.programs import SOURCES
from support.stack_shapes import event_stacks
from support.tool import TRUNCATED

SCENES = SOURCES / "python" / "scenes.py"
DEBIAN_PYTHON = "/usr/bin/python3"
OTHERS = [path for path in os.environ.get("KERNTIDE_TEST_PYTHONS", "").split(":") if path]
NO_OTHERS = pytest.param("others", marks=pytest.mark.skip(
    reason="needs CPython 3.12 and 3.13 in KERNTIDE_TEST_PYTHONS"))
# Room for every sample, so that none depends on when the recorder is scheduled.
AMPLE = ["--buffer", "64M"]
# The copier runs before the record of the first, and after that of the second.
NAP_EVENTS = ["--profile", "waits", "--stacks", "timer:hrtimer_start"]


def line_of(text):
    lines = SCENES.read_text().splitlines()
    (number,) = [index + 1 for index, line in enumerate(lines) if text in line]
    return number


def has_in_order(stack, *functions):
    rest = iter(stack)
    return all(function in rest for function in functions)


def assert_stacks(trace, function, *calls, judge=has_calls):
    """Those in `spin` under `function` are whole, have `calls`, and no interpreter's frame."""
    stacks = {stack: count for stack, count in stacks_through(trace, function).items()
              if "spin" in stack}
    wrong = {stack: count for stack, count in stacks.items()
             if stack[0] == TRUNCATED or not judge(stack, *calls)
             or "_PyEval_EvalFrameDefault" in stack}
    assert sum(stacks.values()) >= 20 and sum(wrong.values()) <= 1, wrong


def assert_reaches_the_driver(trace):
    stacks = stacks_through(trace, "read_zero")
    wrong = [stack for stack in stacks if stack[0] == TRUNCATED or not has_in_order(
        stack, "Py_BytesMain", "<module>", "read_zeros", "vfs_read", "read_zero")]
    assert wrong == []


def assert_naps_have_frames(trace):
    for event in ("switch_out", "hrtimer_start"):
        stacks = event_stacks(trace, event)
        assert sum(has_calls(stack, "<module>", "naps", "nap") for stack in stacks) >= 5, stacks
