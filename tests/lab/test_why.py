"""`why`, `locks` and `processes` on a driver, a control group's limit and the whole system."""

import re
from pathlib import Path as File

import pytest

from lab.rig import EDU_LOAD, PROGRAMS, driver_counters, loaded, running
from support.machine import NOBODY
from support.paths import Path
from support.processes import wait_until

WHY = ["--profile", "why", "--strict"]
# The handler's time is then a wait for the load, which is on the other CPU.
SLOW_INTERRUPTS = ["taskset", "-c", 1, EDU_LOAD, "--requests", 60, "--work", 0,
                   "--handler-us", 10000, "--softirq-us", 10000]


@pytest.fixture
def interrupts_on_cpu_0(edu_driver):
    irq = re.search(r"(\d+):.*edu_demo", File("/proc/interrupts").read_text())[1]
    File(f"/proc/irq/{irq}/smp_affinity_list").write_text("0")


def test_a_request_waits_for_the_drivers_interrupt(kerntide, interrupts_on_cpu_0):
    trace = kerntide.record(*SLOW_INTERRUPTS, options=WHY)
    counters = driver_counters(trace.recording.stdout)
    path = Path(trace)
    true_ms = (counters["handler_ns"] + counters["tasklet_ns"]) / 1e6
    path.assert_share(100 * true_ms / path.total_ms, state="blocked", reason="device: /dev/edu")
    assert re.search(r"waited for a device \(/dev/edu\w*, interrupt TASKLET/edu_tasklet\)",
                     path.sentences[1]), path.sentences


def test_a_drivers_mutex_has_its_waiters_and_holders(kerntide, interrupts_on_cpu_0):
    load = " ".join(map(str, SLOW_INTERRUPTS)).replace("60", "15")
    trace = kerntide.record("sh", "-c", f"{load} & {load}; wait", options=WHY)
    top = trace.table("locks", "locks")[0]
    assert (top["kind"], top["holder"]) == ("kernel mutex", "edu-load")
    assert top["waiter_function"].startswith("edu_") and top["holder_function"].startswith("edu_")
    assert top["wait_ms"] > 150 and "waited for a device" in top["meanwhile"]


@pytest.mark.parametrize("ms, doing", [(400, "waited for a timer"), (-400, "ran lab_compute")])
def test_a_static_lock_of_a_driver_has_its_name(kerntide, ms, doing):
    with loaded("lab_work"):
        trace = kerntide.record("taskset", "-c", 1, "sh", "-c",
                                f"echo {ms} >/sys/module/lab_work/parameters/gate_ms",
                                options=["-a", *WHY])
    (gate,) = [row for row in trace.table("locks", "locks") if row["lock"] == "lab_gate"]
    assert (gate["count"], gate["waiter_function"], gate["holder"]) == (1, "run_gate", "lab_keeper")
    assert gate["wait_ms"] > 200 and doing in gate["meanwhile"]
    assert "0xffff" not in trace.run("events", "--where", "name=lab_gate").stdout


def test_a_control_groups_limit_is_named(kerntide):
    root = File("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    group = root / "limited"
    group.mkdir()
    try:
        (group / "cpu.max").write_text("20000 100000")
        trace = kerntide.record("sh", "-c", f"echo $$ >{group}/cgroup.procs; exec timeout 2 "
                                f"{PROGRAMS / 'busy'}", options=WHY, status=None)
        throttled_us = int(re.search(r"throttled_usec (\d+)", (group / "cpu.stat").read_text())[1])
    finally:
        group.rmdir()
        (root / "cgroup.subtree_control").write_text("-cpu")
    path = Path(trace, "--process", "busy")
    assert throttled_us > 1e6
    path.assert_share(80, state="ready",
                      reason="throttled by cgroup limited (20 ms of each 100 ms)")


@pytest.mark.parametrize("options, shown", [([], False), (["--with-arguments"], True)])
def test_other_users_arguments_are_recorded_only_on_request(kerntide, options, shown):
    as_other = ["setpriv", f"--reuid={NOBODY}"]
    (kerntide.folder / "later.sh").write_text(" ".join([*as_other, "sleep 0.1234; sleep 0.0123"]))
    with running(kerntide, *as_other, "sleep", 4321) as earlier:
        wait_until(lambda: File(f"/proc/{earlier.pid}/comm").read_text() == "sleep\n", "it sleeps")
        trace = kerntide.record("sh", "later.sh", options=["-a", "--trace", "process", *options])
    commands = {row["command"] for row in trace.table("processes", "processes")}
    assert "sleep 0.0123" in commands
    assert ("sleep 4321" in commands, "sleep 0.1234" in commands) == (shown, shown)
