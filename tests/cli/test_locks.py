"""`locks` on programs in which a keeper holds a lock for long, against what its users measured."""

import re
from pathlib import Path

import pytest

from support.machine import find_tool, needs_copier
from support.paths import WHY, measurements
from support.processes import read_pid, wait_until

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
    rows = static.table("locks", "locks", "--thread", "parked")
    contended_ms = sum(row["wait_ms"] for row in rows)
    assert parked_ms > 6 * HELD_MS and contended_ms < parked_ms / 5
    assert "were idle, on condition variables" in static.run("locks").stdout


def long_waits(trace):
    return [row for row in trace.table("locks", "locks")
            if row["wait_ms"] > 15 and not row["kind"].startswith("kernel")]


def test_a_barrier_and_a_semaphore_of_jobs_are_idle(kerntide, contended):
    trace = kerntide.record(contended, "idle", options=WHY)
    assert not long_waits(trace) and "were idle" in trace.run("locks").stdout


def test_pythons_queues_events_and_joins_are_idle(kerntide):
    script = """
import threading, time
event = threading.Event()
waiter = threading.Thread(target=event.wait)
waiter.start()
threading.Timer(0.2, event.set).start()
waiter.join()"""
    trace = kerntide.record(find_tool("python3"), "-c", script, options=WHY)
    assert not long_waits(trace) and "were idle" in trace.run("locks").stdout


def test_whoever_kills_a_deadlock_is_not_its_holder(kerntide, contended):
    trace = kerntide.record("timeout", 0.5, contended, "deadlock", options=WHY, status=124)
    assert {(row["lock"], row["holder"]) for row in long_waits(trace)} == {
        ("left", None), ("right", None)}


def test_a_deadlock_that_was_there_already_has_its_locks(kerntide, contended):
    pid = read_pid(kerntide.spawn(contended, "deadlock"))

    def waits_for_mutex(task):
        return (task / "syscall").read_text().split()[2:4] == ["0x80", "0x2"]
    wait_until(lambda: all(map(waits_for_mutex, Path(f"/proc/{pid}/task").iterdir())), "it hangs")
    kerntide.run("record", *WHY, "-p", pid, "--duration", "200ms")
    assert {row["lock"] for row in long_waits(kerntide.trace())} == {"left", "right"}


def test_a_file_lock_has_its_file(kerntide):
    script = "exec 9>spool; flock 9; flock spool true 9>&- & sleep 0.3; flock -u 9; wait"
    (row,) = long_waits(kerntide.record("sh", "-c", script, options=WHY))
    assert (row["lock"], row["kind"]) == (str(kerntide.folder.resolve() / "spool"), "file lock")


def test_an_extract_does_not_blame_a_waiter_for_the_holder_that_it_leaves_out(static):
    static.run("extract", "--thread", "user", "-o", "users.tide")
    answer = static.kerntide.trace("users.tide").answer("locks")
    top = answer["tables"]["locks"][0]
    assert (top["lock"], top["holder"]) == ("cache_lock", None)
    assert any("the filters leave out" in warning for warning in answer["warnings"])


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
