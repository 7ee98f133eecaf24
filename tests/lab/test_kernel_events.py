"""Kernel events that need a device, a module or the whole system."""

import re
from pathlib import Path

import pytest

from lab.rig import (EDU_LOAD, PROGRAMS, driver_counters, loaded, module_file, recording, running,
                     settings)
from support.binutils import output_of
from support.file_paths import check_absolute_paths
from support.kernel_events import (Waits, event_counts, events_of, lost_events, plan_of,
                                   stack_functions)
from support.tool import finish

WORK = PROGRAMS / "kernel_work"
LATENCY_NS = 5_000_000


@pytest.fixture
def slow_disk():
    """A disk that completes every request from a timer, after a known time."""
    output_of("modprobe", "null_blk", "irqmode=2", f"completion_nsec={LATENCY_NS}")
    yield "/dev/nullb0"
    output_of("rmmod", "null_blk")


def test_disk_requests_are_the_targets_with_their_latency_and_stack(kerntide, slow_disk):
    with running(kerntide, WORK, "disk", slow_disk, 1_000_000):
        trace = kerntide.record(WORK, "disk", slow_disk, 20, options=["--stacks", "disk"])
    requests = events_of(trace)
    assert [(event["device"], event["operation"], event["sector"], event["bytes"], event["error"])
            for event in requests] == [("nullb0", "read", 8 * i, 4096, 0) for i in range(20)]
    latencies = sorted(event["latency_ns"] for event in requests)
    assert LATENCY_NS <= latencies[0] and latencies[10] < 4 * LATENCY_NS
    assert all("read_disk" in stack_functions(event) for event in requests)


def test_the_whole_system_has_as_many_requests_as_the_disk_counts(kerntide, slow_disk):
    def completed():
        fields = Path("/sys/block/nullb0/stat").read_text().split()
        return int(fields[0]), int(fields[4])

    before = completed()
    with recording(kerntide, "-a", "--trace", "disk") as trace:
        output_of(WORK, "disk", slow_disk, 10)
        output_of("dd", "if=/dev/zero", f"of={slow_disk}", "bs=64k", "count=40", "conv=fsync")
    operations = [event["operation"] for event in events_of(trace)]
    assert [operations.count("read"), operations.count("write")] == [
        new - old for old, new in zip(before, completed())]


def test_a_wait_for_the_disk_is_named(kerntide, slow_disk):
    trace = kerntide.record(WORK, "disk", slow_disk, 20, options=["--profile", "waits"])
    (row,) = [row for row in Waits(trace).rows if row["function"] == "read_disk"]
    assert (row["reason"], row["waker"], row["count"]) == ("disk", "timer", 20)


def test_a_connection_goes_through_its_states_and_others_are_left_out(kerntide):
    with running(kerntide, "sh", "-c", f"while :; do {WORK} network >/dev/null; done"):
        trace = kerntide.record(WORK, "network", options=["--trace", "network"])
    server = f"127.0.0.1:{int(trace.recording.stdout)}"
    changes = events_of(trace, "tcp_state")
    assert all(server in (event["local"], event["remote"]) for event in changes)
    assert [event["new"] for event in changes if event["remote"] == server][:2] == [
        "SYN_SENT", "ESTABLISHED"]
    assert [event["new"] for event in changes if event["local"] == server][:3] == [
        "LISTEN", "SYN_RECV", "ESTABLISHED"]
    assert any(event["device"] == "lo" and event["bytes"] > 1000
               for event in events_of(trace, "packet_send"))
    if plan_of(kerntide, "--trace", "network")["trace", "network"]["status"] == "ok":
        sent, received = events_of(trace, "socket_*")
        assert (sent["result"], sent["remote"]) == (received["result"], received["local"]) == (
            1000, server)
    else:
        assert "without each socket's sends and receives" in trace.recording.stderr


def test_a_segment_that_is_sent_again_belongs_to_its_sleeping_thread(kerntide):
    trace = kerntide.record(WORK, "retransmit", options=["--trace", "network"])
    *_, late = (event for event in events_of(trace, "tcp_state") if event["new"] == "ESTABLISHED"
                and event["old"] == "SYN_SENT")
    assert late["remote"] == f"127.0.0.1:{int(trace.recording.stdout)}"
    assert [(event["local"], event["remote"], event["tid"])
            for event in events_of(trace, "tcp_retransmit")] == [
        (late["local"], late["remote"], late["tid"])]


def test_the_whole_system_receives_each_packet_that_loopback_sends(kerntide):
    trace = kerntide.record(WORK, "network", options=["-a", "--trace", "network"])
    counts = event_counts(trace)
    assert counts["packet_send"] == counts["packet_receive"] >= 4


@pytest.mark.parametrize("scope", [[], ["-a"]], ids=["command", "system"])
def test_files_have_their_paths(kerntide, scope):
    path = str(kerntide.folder / "data")
    trace = kerntide.record(WORK, "file", path, options=[*scope, "--trace", "file", "--strict"])
    assert [event["event"] for event in events_of(trace) if event["path"] == path] == [
        "file_open", "file_write", "file_sync", "file_read", "file_close"]


def test_each_file_has_its_one_absolute_path(kerntide):
    check_absolute_paths(kerntide)


def test_a_module_is_loaded_and_unloaded(kerntide):
    trace = kerntide.record("sh", "-c", f"insmod {module_file('lab_work')} && rmmod lab_work",
                            options=["--trace", "module"])
    assert [(event["event"], event["name"]) for event in events_of(trace)] == [
        ("module_load", "lab_work"), ("module_unload", "lab_work")]


def test_a_drivers_tracepoint_is_there_once_it_is_loaded(kerntide):
    options = ["--stacks", "edu:edu_request"]
    assert "edu:edu_request" in kerntide.record("true", options=options, status=2).recording.stderr
    with loaded("edu_demo"):
        trace = kerntide.record(EDU_LOAD, "--requests", 20, "--work", 3, "--interrupts",
                                options=options)
    requests = events_of(trace)
    assert [(event["provider"], event["number"], event["work"], event["interrupt"])
            for event in requests] == [("edu", number, 3, True) for number in range(1, 21)]
    assert sum(event["handler_ns"] for event in requests) == driver_counters(
        trace.recording.stdout)["handler_ns"]
    assert all("edu_submit" in event["stack"] and "main" in event["stack"] for event in requests)


def test_each_raised_interrupt_and_its_softirq_is_an_event(kerntide):
    with loaded("edu_demo"):
        trace = kerntide.record(EDU_LOAD, "--requests", 30, "--work", 0, "--handler-us", 500,
                                options=["-a", "--stacks", "irq", "--trace", "softirq"])
    handled = [event for event in events_of(trace, "irq") if event["name"] == "edu_demo"]
    assert len(handled) == 30 and all(event["duration_ns"] >= 500_000 for event in handled)
    assert all(event["stack"] for event in handled)
    assert sum(event["name"] == "TASKLET" for event in events_of(trace, "softirq")) >= 30
    assert {row["name"]: row["count"] for row in trace.table("handlers", "interrupts")}[
        "edu_demo"] == 30


def test_a_wait_for_a_driver_is_ended_by_its_softirq(kerntide):
    with loaded("edu_demo"):
        irq = re.search(r"^ *(\d+):.*edu_demo$", Path("/proc/interrupts").read_text(), re.M)[1]
        Path(f"/proc/irq/{irq}/smp_affinity_list").write_text("0")
        trace = kerntide.record("taskset", "-c", 1, EDU_LOAD, "--requests", 20, "--work", 0,
                                "--softirq-us", 5000, options=["--profile", "waits"])
    row = Waits(trace).longest("edu-load")
    assert (row["waker"], row["waker_kind"]) == ("TASKLET", "interrupt")
    assert row["reason"].startswith("edu_") and row["count"] >= 15


def test_every_thread_of_the_system_is_accounted_for(kerntide):
    trace = kerntide.record(PROGRAMS / "waiting", options=["-a", "--profile", "waits"])
    waits, duration_ms = Waits(trace), trace.summary()["duration_ms"]
    assert not lost_events(trace)
    assert (waits.longest("reader")["waker"], waits.longest("reader")["reason"]) == (
        "producer", "pipe")
    assert waits.threads["kthreadd"]["lifetime_ms"] == pytest.approx(duration_ms, abs=0.01)
    threads = trace.table("threads", "waits")
    assert all(row["tid"] > 0 for row in threads)
    assert sum(row["running_ms"] for row in threads) <= 2 * duration_ms


def test_one_cpu_alone_comes_with_a_warning(kerntide):
    trace = kerntide.record("true", options=["-a", "-C", 0, "--trace", "cswitch"])
    assert {event["cpu"] for event in events_of(trace, "switch_*")} == {0}
    assert "without -C" in Waits(trace).warnings


def test_the_general_profile_records_all_of_its_parts(kerntide):
    trace = kerntide.record("sleep", 0.2, options=["-a", "--profile", "general", "--strict"])
    assert {"process_exit", "thread_start", "image_load", "switch_out", "wakeup", "irq", "softirq",
            "page_fault"} <= set(event_counts(trace))
    assert trace.summary()["samples"]


@pytest.mark.parametrize("level, function", [(2, None), (1, "take_a_nap")])
def test_what_an_ordinary_user_learns_of_waits(ordinary_kerntide, level, function):
    program = ordinary_kerntide.folder / "waiting"
    output_of("cp", PROGRAMS / "waiting", program)
    with settings(perf_event_paranoid=level):
        trace = ordinary_kerntide.record(program, options=["--profile", "waits"])
    waits = Waits(trace)
    row = waits.longest("producer")
    assert (row["function"], row["waker"]) == (function, None)
    assert waits.threads["producer"]["blocked_ms"] >= 190 and "as root" in waits.warnings


def test_without_any_access_the_remedy_is_given(ordinary_kerntide):
    with settings(perf_event_paranoid=3):
        recorder = ordinary_kerntide.start("record", "--profile", "waits", "--", "true")
        assert "perf_event_paranoid" in finish(recorder, status=125).stderr


@pytest.mark.parametrize("name", ["faults", "exceptions:page_fault_user"])
def test_page_faults_with_stacks_do_not_feed_on_those_of_the_recorder(kerntide, name):
    with recording(kerntide, "-a", "--stacks", name) as trace:
        recorder = int(output_of("pgrep", "--newest", "--exact", "kerntide"))
    faults = events_of(trace)
    own = [fault for fault in faults if fault["pid"] == recorder]
    assert 0 < len(own) < 3000 and not any(fault.get("stack") for fault in own)
    assert sum(bool(fault.get("stack")) for fault in faults) > 20
