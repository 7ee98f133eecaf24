"""`locks` on programs in which a keeper holds a lock for long, against what its users measured."""

import re

import pytest

from support.machine import needs_copier
from support.paths import WHY, measurements

pytestmark = needs_copier

HELD_MS = 5 * 20


@pytest.fixture(scope="module")
def contended(programs):
    return programs.build("paths/contended.c")


@pytest.fixture(scope="module")
def static(module_kerntide, contended):
    return module_kerntide.record(contended, "static", options=WHY)


def assert_keeper_is_blamed(trace):
    """Returns the row of the worst lock."""
    tables = trace.answer("locks")["tables"]
    top = tables["locks"][0]
    # The users' own figure has their waits for a CPU too.
    assert 2 * HELD_MS <= top["wait_ms"] <= measurements(trace)["waited"]
    assert top["count"] >= 10 and top["max_ms"] >= 19
    assert top["holder"] == "keeper"
    assert top["meanwhile"] == "keeper waited for a timer in rebuild"
    holders = [row for row in tables["holders"] if row["lock"] == top["lock"]]
    assert sum(row["wait_ms"] for row in holders) == pytest.approx(top["wait_ms"], rel=0.01)
    assert sum(row["wait_ms"] for row in holders if row["thread"] == "keeper") >= 2 * HELD_MS
    return top


@pytest.mark.parametrize("scene, lock, kind", [
    ("static", "cache_lock", "mutex"),
    ("member", r"table\+0x40", "mutex"),
    ("inheriting", "cache_lock", "mutex"),
    ("shared", r"0x\w+ \(first waited on by \w+ in take_mutex\)", "mutex"),
    ("rwlock", "index_lock", "rwlock"),
    ("futex", "gate", "mutex"),
    ("posix", r"0x\w+ \(first waited on by \w+ in take_posix\)", "semaphore"),
    ("system-v", r"semaphore 1 of set \d+", "semaphore"),
    ("queued", "semaphores in take_queue < look_up", "semaphore"),
])
def test_each_kind_of_lock_has_its_name_waits_and_holder(kerntide, contended, scene, lock, kind):
    top = assert_keeper_is_blamed(kerntide.record(contended, scene, options=WHY))
    assert re.fullmatch(lock, top["lock"]) and top["kind"] == kind


def test_a_lock_without_a_name_has_its_address(kerntide, contended):
    trace = kerntide.record(contended, "heap", options=WHY)
    address = re.search(r"at (0x\w+)", trace.recording.stderr)[1]
    assert assert_keeper_is_blamed(trace)["lock"].startswith(f"{address} (first waited on by")


def test_waiters_and_holders_have_their_stacks(static):
    tables = static.answer("locks")["tables"]
    top = tables["locks"][0]
    assert (top["waiter_function"], top["holder_function"]) == ("take_mutex", "give_mutex")
    assert "look_up;take_mutex;" in tables["waiters"][0]["stack"]
    assert "rebuild;give_mutex;" in tables["holders"][0]["stack"]
    assert tables["holding"][0]["ms"] == pytest.approx(HELD_MS, rel=0.15)
    assert "rebuild;give_mutex;" in static.run("locks", "--stacks").stdout


def test_a_holder_that_unlocks_by_a_tail_call_is_named(kerntide, programs):
    program = programs.build("paths/contended.c", "-foptimize-sibling-calls")
    trace = kerntide.record(program, "static", options=WHY)
    assert "rebuild" not in trace.table("holders", "locks")[0]["stack"]
    assert assert_keeper_is_blamed(trace)["holder_function"] == "rebuild"


def test_threads_on_a_condition_variable_are_idle(static):
    parked_ms = sum(row["ms"] for row in static.table("waits", "waits", "--thread", "parked"))
    contended_ms = sum(row["wait_ms"] for row in static.table("locks", "locks", "--thread", "parked"))
    assert parked_ms > 6 * HELD_MS and contended_ms < parked_ms / 5
    assert "were idle, on condition variables" in static.run("locks").stdout


def test_a_program_without_names_is_told_by_how_it_uses_the_futex(kerntide, programs):
    program = programs.build("paths/contended.c", "-static", "-s")
    rows = kerntide.record(program, "static", options=WHY).table("locks", "locks")
    assert (rows[0]["kind"], rows[0]["holder"]) == ("mutex", "keeper")
    assert sum(row["wait_ms"] for row in rows[1:]) < rows[0]["wait_ms"] / 2


def test_the_filters_choose_the_waiters_and_cut_their_waits(static):
    def cache_lock_ms(*options):
        return sum(row["wait_ms"] for row in static.table("locks", "locks", *options)
                   if row["lock"] == "cache_lock")

    assert cache_lock_ms("--to", "55ms") + cache_lock_ms("--from", "55ms") == pytest.approx(
        cache_lock_ms(), abs=0.01)
    assert cache_lock_ms("--thread", "parked") == 0
    assert static.table("locks", "locks", "--thread", "user")[0]["holder"] == "keeper"


def test_without_wait_events_a_lock_is_known_by_its_waiters(kerntide, contended):
    trace = kerntide.record(contended, "static", options=["--profile", "waits"])
    answer = trace.answer("locks")
    top = answer["tables"]["locks"][0]
    assert top["lock"].startswith("a lock in take_mutex") and top["holder"] == "keeper"
    assert any("--trace wait" in warning for warning in answer["warnings"])


def test_a_trace_that_cannot_tell_does_not_say_that_there_were_none(kerntide, contended):
    trace = kerntide.record(contended, "static", options=["--trace", "cswitch"])
    assert "cannot tell" in trace.run("locks").stdout
    assert "--profile why" in kerntide.record("true").run("locks", status=1).stderr
