"""A circular session keeps its size under ever new stacks, and each stack stays right.

The waits count events, and so hold on a machine of any speed.
"""

import json
import os
import shutil
import signal

import pytest

from support.machine import IS_ROOT, IS_SANITIZED
from support.processes import anonymous_kib, wait_until
from support.sessions import events_of
from support.tool import finish

pytestmark = pytest.mark.skipif(not IS_ROOT, reason="stacks on tracepoints need root")

# A nap has about 190 new nodes, and at least two events. A generation has 262,144 nodes.
GENERATION_EVENTS = 4500
NAPS = ["--trace", "cswitch", "--stacks", "cswitch"]


def start_wandering(sessions, programs, size):
    # Its lines can then be had only from the file that the recorder holds open.
    copy = shutil.copy(programs.build("wander.c"), sessions.kerntide.folder)
    target = sessions.target(copy)
    recorder = sessions.start("one", "-p", target, *NAPS, "--circular", size)
    os.unlink(copy)
    os.kill(target, signal.SIGUSR1)
    return recorder


def pass_generations(sessions, count):
    sessions.wait_for("one", events=sessions.rows()["one"]["events"] + count * GENERATION_EVENTS)


def check_naps(events):
    """Returns how many there are."""
    count = 0
    for event in events:
        stack = event.get("stack") or []
        naps = [name for name in stack if name.startswith("nap_")]
        if not naps or "wander" not in stack:
            continue
        assert naps == [f"nap_{stack.count('left') % 3}"]
        assert stack.count("left") + stack.count("right") == 200
        count += 1
    return count


def paths_of(events):
    """Without inlined calls, which only a saved trace has."""
    return [[name for name in event.get("stack") or [] if name in ("left", "right")]
            for event in events]


def test_memory_is_flat_and_a_save_has_every_stack_right(sessions, programs):
    recorder = start_wandering(sessions, programs, "64K")
    pass_generations(sessions, 3)
    before_kib = anonymous_kib(recorder)
    pass_generations(sessions, 12)
    # Those stacks would take 25 MiB. The queue keeps up to 8 MiB, and more for a moment.
    wait_until(lambda: IS_SANITIZED or anonymous_kib(recorder) < before_kib + 10 * 1024,
               "memory is as it was", timeout_s=3)
    trace = sessions.save("one")
    events = events_of(trace)
    assert check_naps(events) > 500
    assert any("go_on" in (event.get("stack") or []) for event in events)
    assert "hang" in [row["function"] for row in trace.answer("waits")["tables"]["waits"]]


def test_a_follower_has_every_stack_right_across_generations(sessions, programs):
    start_wandering(sessions, programs, "8M")
    pass_generations(sessions, 1)
    followed = sessions.kerntide.folder / "followed.jsonl"
    with followed.open("w") as output:
        follower = sessions.launch("events", "--follow", "one", "--format", "jsonl", stdout=output)
    wait_until(lambda: followed.stat().st_size, "the follower has printed")
    pass_generations(sessions, 2)
    trace = sessions.stop("one")
    finish(follower)
    events = [json.loads(line) for line in followed.read_text().splitlines()]
    assert check_naps(events) > 1000
    # The ring may have lost what the follower saw first.
    assert paths_of(events[-1000:]) == paths_of(events_of(trace)[-1000:])
