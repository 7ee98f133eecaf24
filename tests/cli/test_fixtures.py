"""Traces of format version 1, recorded in the lab. Every later release must read them whole.

program.tide: record --embed-source -- ./shares 1000
system.tide:  record -a --profile driver -F 499 -- ./edu-load --requests 100 --interrupts
events.tide:  record --provider '*' --probe-events 1500us --profile waits --counter PATH
                  -- sh -c './fields; ./shapes; (echo a42; sleep 1) | ./shop'
arm64.tide:   record -F 19997 -- ./small_calls, in the arm64 guest
counters.tide: record -e instructions:u@250000,cache-misses
                  --pmc instructions:u,cycles:u,task-clock@cswitch,irq
                  -- sh -c 'counted 10000000 2 5; counted_shares 40000000', there, with metronome
imported_switches.tide: import, of a PerfData with five records of switches
imported_etl.tide: import, of the made-up Windows trace `etl.every_kind(8)`

tests/fixtures/record.sh has the commands of the others.
"""

import random
import re
from collections import Counter

import pytest

from support import kernel_events
from support.framing import FILE_HEADER_SIZE, SAMPLES_TABLE, chunks
from support.machine import CHECKOUT
from support.made_up_traces import payload_of
from support.providers import events_of
from support.tool import Trace

FIXTURES = sorted((CHECKOUT / "tests" / "fixtures").glob("*.tide"))
each_fixture = pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)


@pytest.fixture
def fixture(kerntide):
    return lambda name: Trace(kerntide, CHECKOUT / "tests" / "fixtures" / name)


def test_a_programs_trace_keeps_its_shares_lines_code_and_source(fixture):
    trace = fixture("program.tide")
    assert trace.summary()["finished"]
    shares = trace.shares("function", "--zoom", "shares")
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert shares[name] == pytest.approx(share, abs=3)
    hottest = max(trace.table("instructions", "annotate", "sixty"), key=lambda row: row["samples"])
    assert "sixty's loop" in hottest["source"]


def test_a_systems_trace_keeps_its_module_interrupts_and_cpus(fixture):
    trace = fixture("system.tide")
    assert trace.summary()["finished"]
    shares = trace.totals("function", "--zoom", "edu_demo", column="percent")
    assert shares["edu_checksum_payload"] == pytest.approx(60, abs=8)
    counts = {row["name"]: row["count"] for row in trace.table("handlers", "interrupts")}
    assert counts["edu_demo"] == counts["TASKLET/edu_tasklet"] == 100
    assert [row["cpu"] for row in trace.table("cpus", "report", "--system")] == [0, 1, None]


def test_a_trace_of_events_keeps_its_fields_loss_waits_probes_and_counters(fixture):
    trace = fixture("events.tide")
    assert trace.summary()["finished"] and trace.summary()["lost"] == 2
    fields = {event["event"]: event["fields"] for event in events_of(trace)}
    assert fields["Arrays"]["i32"] == [-1, 2, -3] and fields["Texts"]["part"] == "abc"
    (sleep,) = [row for row in trace.table("waits", "waits") if row["reason"] == "sleep"]
    assert (sleep["waker"], sleep["ms"]) == ("timer", pytest.approx(1000, abs=1))
    counts = {row["name"]: row["count"] for row in trace.table("probes", "probes")}
    assert (counts["exits"], counts["recursion"], counts["never"]) == (1000, 50, 0)
    rows = trace.kerntide.answer("counters", "--input", trace.path)["tables"]["counters"]
    assert {(row["path"], row["value"]) for row in rows} == {("\\Acme Shop(shop)\\Level", 42)}


def test_an_arm64_trace_keeps_its_stacks_and_code(fixture):
    trace = fixture("arm64.tide")
    assert trace.summary()["architecture"] == "aarch64"
    assert {stack[-3:] for stack in trace.stacks() if stack[-1] == "under_plain"} == {
        ("drive", "plain", "under_plain")}
    texts = [row["text"] for row in trace.table("instructions", "annotate", "plain")]
    assert texts[:3] == ["paciasp", "str x30, [sp, #-0x10]!", "bl 0x9a0 <under_plain>"]


def test_a_trace_of_hardware_counters_keeps_its_counts_and_samples(fixture):
    trace = fixture("counters.tide")
    threads = {row["thread"]: row for row in trace.table("threads", "pmc")}
    for name, instructions in (("loop-1", 10_000_000), ("loop-2", 20_000_000)):
        assert threads[name]["instructions:u"] == pytest.approx(instructions, rel=0.001)
        assert threads[name]["ipc:u"] == 1 and not threads[name]["inexact"]
    handlers = {row["name"]: row for row in trace.table("handlers", "pmc")}
    assert handlers["arch_timer"]["task-clock"] > handlers["arch_timer"]["instructions:u"] == 0

    events = trace.totals("function", "--source", "instructions:u", column="value")
    assert (events["sixty"], events["thirty"]) == (24_000_000, 12_000_000)
    sources = {row["source"]: row for row in trace.table("sources", "info")}
    assert sources["instructions:u"]["count"] == pytest.approx(70_000_000, rel=0.01)
    assert sources["cache-misses"]["status"] == "not counted"


def test_only_annotating_arm64_code_needs_capstone(fixture, tmp_path):
    for version in (4, 5):
        (tmp_path / f"libcapstone.so.{version}").touch()
    broken = {"LD_LIBRARY_PATH": str(tmp_path)}
    refusal = fixture("arm64.tide").run("annotate", "plain", status=1, env=broken)
    assert "install libcapstone" in refusal.stderr and not refusal.stdout
    assert fixture("arm64.tide").rows("function", env=broken)
    assert fixture("program.tide").table("instructions", "annotate", "sixty", env=broken)


def test_a_trace_of_kernel_events_keeps_its_files_requests_and_tasks(fixture):
    events = kernel_events.events_of(fixture("kernel.tide"))

    def values(name, field):
        return [event[field] for event in events if event["event"] == name]

    assert [event["event"] for event in events if event.get("path") == "data"] == [
        "file_open", "file_write", "file_sync", "file_read", "file_close"]
    assert values("disk_io", "sector") == list(range(0, 160, 8))
    assert min(values("disk_io", "latency_ns")) >= 5_000_000
    assert all("read_disk" in stack for stack in values("disk_io", "stack"))
    assert values("module_load", "name") == values("module_unload", "name") == ["lab_work"]
    assert values("thread_rename", "name") == ["renamed"]
    assert values("sched_process_exec", "filename").count("./kernel_work") == 4


def test_a_trace_of_the_network_keeps_its_connection_and_packets(fixture):
    trace = fixture("network.tide")
    assert [event["new"] for event in kernel_events.events_of(trace, "tcp_state")
            if event["remote"] == "127.0.0.1:49649"][:2] == ["SYN_SENT", "ESTABLISHED"]
    counts = kernel_events.event_counts(trace)
    assert counts["packet_send"] == counts["packet_receive"] >= 4


def test_a_trace_of_sockets_keeps_its_transfers_and_how_it_found_its_thread(fixture):
    trace = fixture("sockets.tide")
    sent, received = kernel_events.events_of(trace, "socket_*")
    assert (sent["result"], received["result"], sent["remote"]) == (1000, 1000, received["local"])
    assert kernel_events.event_counts(trace)["tcp_retransmit"] == 1
    (found,) = kernel_events.events_of(trace, "thread_state")
    assert found["state"] == "sleeping"


def test_a_circular_trace_keeps_its_marks_its_trigger_and_what_it_overwrote(fixture):
    trace = fixture("circular.tide")
    assert [event["text"] for event in kernel_events.events_of(trace, "mark")] == [
        "load begins", "stall seen"]
    (trigger,) = kernel_events.events_of(trace, "trigger")
    assert trigger["condition"] == "mark text ~ stall*"
    assert "circular recording" in trace.warnings()
    assert all("main" in stack for stack in trace.stacks())


def test_a_windows_trace_keeps_its_pdb_and_handlers(fixture):
    trace = fixture("imported_etl.tide")
    assert trace.table("modules", "info")[0]["build_id"] == (
        "6996f090c5de5082a81e5841acc3a63500000001")
    assert {row["name"]: row["total_us"] for row in trace.table("handlers", "interrupts")} == {
        "drv.sys+0x20": 8, "drv.sys+0x40": 2}


def test_imported_traces_keep_their_samples_and_values(fixture):
    trace = fixture("imported_perf.tide")
    assert (trace.summary()["ended_by"], trace.summary()["frequency_hz"]) == ("import", 499)
    assert trace.totals("function")["make_calls"]
    assert fixture("imported_switches.tide").summary()["switches"] == 5
    rows = trace.kerntide.answer("counters", "--input", fixture("imported_log.tide").path)
    assert [(row["time"], row["value"]) for row in rows["tables"]["counters"]] == [
        (0, 1000), (1, None), (2, 2.5)]


def test_an_extract_keeps_the_calls_and_the_waits_within_them(fixture):
    calls = fixture("syscalls.tide").table("events", "events", "--provider", "syscall")
    assert Counter(call["event"] for call in calls) == {"openat": 4, "write": 2, "fsync": 1}
    extract = fixture("extract_within.tide")
    assert extract.table("events", "events", "--provider", "syscall") == calls
    assert sum(row["lifetime_ms"] for row in extract.table("threads", "waits")) == pytest.approx(
        sum(call["fields"]["duration_ns"] for call in calls) / 1e6)


def test_an_extract_keeps_the_time_that_was_not_sampled(fixture):
    shares = fixture("extract_unsampled.tide").totals("function", column="percent")
    assert shares["[not sampled]"] > shares["syscall"] > 0


def test_every_table_is_in_a_fixture():
    tables = re.findall(r"(?m)^    TRACE_\w+ = (\d+),", (CHECKOUT / "src/trace/rows.h").read_text())
    kept = {chunk.table for path in FIXTURES for chunk in chunks(path.read_bytes()) if chunk.rows}
    assert set(map(int, tables)) == kept


def test_every_kind_of_kernel_event_is_in_a_fixture(kerntide):
    page = (CHECKOUT / "docs/kernel-events.md").read_text()
    table = page[page.index("| Group | Event |"):].split("\n\n")[0].splitlines()[2:]
    documented = {name for row in table for name in re.findall(r"`(\w+)`", row.split("|")[2])}
    kept = sum((kernel_events.event_counts(Trace(kerntide, path)) for path in FIXTURES), Counter())
    assert documented and not documented - set(kept)


@each_fixture
def test_a_fixture_holds_no_path_of_the_machine_that_made_it(path):
    data = path.read_bytes()
    for chunk in chunks(data):
        paths = rb"(?<![\w./-])/(?:home/|root/|work/|tmp/[^/\0]+/(?:build|tests))[\w./-]*"
        assert not re.findall(paths, payload_of(data, chunk))


@each_fixture
def test_a_prefix_opens_with_the_samples_of_its_whole_chunks(kerntide, path):
    data, generator = path.read_bytes(), random.Random(path.name)
    prefix = kerntide.trace()
    for size in generator.sample(range(FILE_HEADER_SIZE, len(data)), 2):
        prefix.path.write_bytes(data[:size])
        summary = prefix.summary()
        assert not summary["finished"] and summary["samples"] == sum(
            chunk.rows for chunk in chunks(data)
            if chunk.table == SAMPLES_TABLE and chunk.end <= size), size
        for command in ("report", "events", "waits", "why", "locks", "processes", "interrupts",
                        "probes", "pmc", "export"):
            assert prefix.run(command, status=None).returncode in (0, 1, 2), (command, size)
