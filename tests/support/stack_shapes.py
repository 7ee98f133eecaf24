"""What programs/stack_shapes.c must give, on any machine."""

from support.checks import has_calls, stacks_through
from support.tool import TRUNCATED

FLAGS = ["-pthread", "-fno-stack-clash-protection"]
# Room for every sample of a test, so that none depends on when the recorder is scheduled.
AMPLE = ["--buffer", "128M", "-F", 400]
# The chains of calls that each stack holds. The last ends in the function that is sampled.
SHAPES = {
    "deep": [["run", *["descend"] * 1024, "bottom"]],
    "hole": [["run", "below_hole", "bottom"]],
    "holes": [["run", "between_holes", "below_hole", "bottom"]],
    "red_zone": [["run", "in_red_zone"]],
    "signal": [["run", "interrupted"], ["handler", "bottom"]],
}


def assert_every_stack_is_whole(trace, shape):
    for stack in stacks_through(trace, SHAPES[shape][-1][-1]):
        assert stack[0] != TRUNCATED, trace.warnings()
        assert all(has_calls(stack, *calls) for calls in SHAPES[shape]), stack


def event_stacks(trace, event):
    answer = trace.kerntide.answer("query", trace.path, "SELECT folded(stack_id) AS stack "
                                   f"FROM events WHERE event = '{event}' ORDER BY time_ns")
    (table,) = answer["tables"].values()
    return [tuple((row["stack"] or "").split(";")) for row in table]


def assert_callers_take_turns(trace, event):
    """Of the shape `calls`, whose events differ only in what is on the stack."""
    stacks = [stack for stack in event_stacks(trace, event) if "call" in stack]
    # The first call has page faults of its own.
    assert [stack[stack.index("call") - 1] for stack in stacks[-1000:]] == ["even", "odd"] * 500


# Each is a way in which the copier meets an event: a tracepoint whose fields it reads, one whose
# fields it cannot, and an event of perf's own.
CALL_EVENTS = {
    "lseek": ["--syscall", "lseek", "--stacks", "syscall"],
    "signal_generate": ["--stacks", "signal:signal_generate"],
    "page_fault": ["--stacks", "faults"],
}
