"""What depends on the kernel's architecture: system calls, interrupts, waits, clocks and probes.

The guest records and the host reads, which is faster, and shows that a trace can be carried over.
"""

import errno
import json

import pytest

from lab.probe_rig import by_name
from lab.rig import assert_known_split, driver_counters
from support.kernel_events import Waits, events_of, stack_functions
from support.machine import needs_full
from support.named_calls import CALLS, check_known_calls

# Of the guest's counter, which runs at 62.5 MHz.
INSTRUCTIONS_A_TICK = 16


@pytest.fixture
def record(guest, kerntide):
    def record_in_guest(options, *command):
        recorded = guest.kerntide.record(*command, options=options.split())
        trace = kerntide.trace()
        trace.recording = recorded.recording
        return trace
    return record_in_guest


def test_the_trace_names_the_machine_as_lscpu_does(guest, record):
    lscpu = {row["field"]: row["data"] for row in json.loads(guest.run("lscpu -J").stdout)["lscpu"]}
    summary = record("", "true").summary()
    assert summary["architecture"] == "aarch64"
    assert summary["cpu_model"] == f"{lscpu['Vendor ID:']} {lscpu['Model name:']}"


def test_system_calls_have_arm64s_names_and_their_arguments(record):
    trace = record("--stacks syscall", "kernel_work", "calls", 10)
    calls = [event for event in events_of(trace) if event["name"] == "getpgid"]
    assert [int(entry["args"][0], 16) for entry in calls[::2]] == [2**64 - 1 - i for i in range(10)]
    assert [leaving["result"] for leaving in calls[1::2]] == [-errno.ESRCH] * 10
    assert all("make_calls" in stack_functions(entry) for entry in calls[::2])


def test_named_calls_have_arm64s_numbers(guest, record):
    check_known_calls(record(f"--syscall {CALLS}", guest.build("known_calls.c"), "each"))


def test_files_are_followed_without_the_calls_that_only_x86_has(record):
    path = "/tmp/followed"
    events = events_of(record("--trace file --strict", "kernel_work", "file", path))
    events = events[[event["path"] for event in events].index(path):]
    assert [(event["event"], event["path"], event["result"]) for event in events] == [
        ("file_open", path, events[0]["fd"]), ("file_write", path, 7), ("file_sync", path, 0),
        ("file_read", path, 5), ("file_open", "/no/such/file", -errno.ENOENT),
        ("file_close", path, 0), ("file_write", "", 3), ("file_read", "", 3)]


def test_each_page_touched_is_one_fault(record):
    trace = record("--stacks faults", "kernel_work", "pages", 40)
    start = int(trace.recording.stdout, 16)
    pages = range(start, start + 40 * 4096, 4096)
    faults = [event for event in events_of(trace) if int(event["address"], 16) in pages]
    assert [int(event["address"], 16) for event in faults] == list(pages)
    assert {tuple(stack_functions(event)[-2:]) for event in faults} == {("main", "touch_pages")}


def test_waits_have_their_stack_reason_and_waker(record):
    waits = Waits(record("--profile waits", "counted", 1000, 1, 20))
    found = {(row["thread"], row["reason"], row["waker"]): row for row in waits.rows}
    naps = found["loop-1", "sleep", "timer"]
    assert naps["count"] == 20 and "run_loop" in naps["stack"]
    assert "main" in found["counted", "futex", "loop-1"]["stack"]


def test_the_generic_timer_puts_events_between_the_system_calls_around_them(guest, record):
    trace = record("--provider Acme.Calls --trace syscall", guest.instrumented("announced_calls.c"))
    order = [event["event"] for event in events_of(trace)
             if event["event"] == "About" or event["name"] == "getppid"]
    assert order == ["About", "syscall_enter", "syscall_exit"] * 2000


def test_a_driver_has_its_samples_interrupts_and_probes(guest, record, edu_driver):
    # Enough work that the handler's time, which is charged to edu_submit, is only 1% of it all.
    trace = record("-a --profile driver -F 5000", "edu-load", "--requests", 50, "--work", 40,
                   "--handler-us", 100, "--softirq-us", 0)
    assert_known_split(trace.totals("function", "--zoom", "edu_demo", column="percent"))

    handlers = {row["name"]: row for row in trace.table("handlers", "interrupts")}
    own_us = driver_counters(trace.recording.stdout)["handler_ns"] / 1000
    assert (handlers["edu_demo"]["module"], handlers["edu_demo"]["count"]) == ("[edu_demo]", 50)
    assert own_us <= handlers["edu_demo"]["total_us"] <= 1.05 * own_us
    assert handlers["arch_timer"]["module"] == "[kernel]"

    probes = by_name(guest.kerntide.answer("probes", "--module", "edu_demo"))
    assert probes["edu_interrupt"]["count"] == probes["edu_settle"]["count"] == 50
    assert abs(probes["edu_settle"]["average_cycles"] - 1000 / INSTRUCTIONS_A_TICK) <= 1


def test_an_interrupt_of_a_device_on_the_chip_has_its_driver(record):
    alarm = "echo +1 >/sys/class/rtc/rtc0/wakealarm; sleep 1.1"
    trace = record("-a --profile driver -F 100", "sh", "-c", alarm)
    handlers = {row["name"]: row for row in trace.table("handlers", "interrupts")}
    assert (handlers["rtc-pl031"]["module"], handlers["rtc-pl031"]["count"]) == ("[kernel]", 1)


def test_the_interrupt_counters_are_the_rows_of_proc_interrupts(guest):
    output = guest.kerntide.run("counters", r"\Interrupts(*)\IRQ Number", "--count", 1,
                                "--interval", "100ms", "--format", "jsonl").stdout
    numbers = {row["path"]: row["value"] for row in map(json.loads, output.splitlines())}
    timer = guest.run("grep arch_timer /proc/interrupts").stdout
    assert numbers[r"\Interrupts(arch_timer)\IRQ Number"] == int(timer.split(":")[0])


@needs_full
def test_a_session_records_in_the_background(guest, kerntide):
    guest.kerntide.run("start", "lab", "-a", "-o", "session.tide")
    try:
        guest.run("counted_shares", 500_000_000)
    finally:
        guest.kerntide.run("stop", "lab")
    # Each turn that the recorder takes on the only CPU can gain or cost the program a sample.
    samples = kerntide.trace("session.tide").totals("function")
    assert samples["sixty"] == pytest.approx(300, rel=0.06)
