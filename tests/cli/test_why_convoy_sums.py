"""A sum of paths shares the intervals that a convoy's waiters all wait through."""

import random
from collections import Counter

from support.made_up_traces import program_definitions, repeated

PROPERTIES, THREADS, SPANS = 1, 4, 34
RUNNING, BLOCKED = 0, 2
US = 1000


def test_each_holder_gets_its_time_once_for_each_waiter(kerntide):
    """The threads hold one mutex by turns, and any that does not hold it waits for it."""
    tids, draw = range(11, 17), random.Random(1)
    spans, free_ns, held_ns = [], dict.fromkeys(tids, 0), Counter()
    now_ns, last = 0, None
    # In the last round, every wait ends.
    turns = [*(draw.choice(tids) for _ in range(60)), *tids]
    for tid in (tid for tid, before in zip(turns, [None, *turns]) if tid != before):
        if last:
            spans.append({"time_ns": free_ns[tid], "span_ns": now_ns - free_ns[tid], "thread": tid,
                          "activity": BLOCKED, "state": "sleeping", "waker": f"w{last}",
                          "waker_kind": "thread", "waker_tid": last, "object_kind": "held futex",
                          "object_name": "mutex", "object_id": 8})
        ns = draw.randrange(1, 100) * US
        spans.append({"time_ns": now_ns, "span_ns": ns, "thread": tid, "activity": RUNNING})
        if tid == tids[0] and len(spans) > 1:
            end_ns, expected = now_ns, held_ns.copy()
        held_ns[tid] += ns
        now_ns = free_ns[tid] = now_ns + ns
        last = tid
    (kerntide.folder / "trace.tide").write_bytes(program_definitions() + b"".join([
        repeated(PROPERTIES, 1, name="extract", value="everything"),
        repeated(PROPERTIES, 1, name="extract_has_spans", value="1"),
        repeated(PROPERTIES, 1, name="whole_duration_ns", value=str(now_ns)),
        *(repeated(THREADS, 1, id=tid, process=1, tid=tid, name=f"w{tid}") for tid in tids),
        *(repeated(SPANS, 1, **span) for span in spans)]))

    rows = kerntide.trace().table("path", "why", "--thread", "w*", "--to", f"{end_ns // US}us")
    found = Counter()
    for row in rows:
        found[row["thread"], row["state"]] += round(row["ms"] * 1e6)
    assert found == {(f"w{tid}", "running"): ns * len(tids) for tid, ns in expected.items()}
