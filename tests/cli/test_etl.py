"""Windows traces that are made up, so that every answer is known."""

import json
import struct
import uuid

import pytest

from support import etl, windows_drivers
from support.etl import APP, AT_END, END, START, WAITING, Log, utf16


def saved(kerntide, log, name="a.etl", **options):
    (kerntide.folder / name).write_bytes(log if isinstance(log, bytes) else log.file(**options))
    return kerntide.trace(name)


def query(trace, sql, *options):
    return [tuple(row.values()) for row in trace.table("result", "query", *options, sql)]


def fields_of(trace, event, *options):
    return [json.loads(fields) for (fields,) in
            query(trace, f"select fields from events where event = '{event}'", *options)]


def modules_of_stacks(trace, rows="samples"):
    return [text.removesuffix(" [truncated]") for (text,) in query(
        trace, f"select (select group_concat(module, ' ') from frames(s.stack_id)) from {rows} s")]


def sampled(count, **options):
    log = Log(**options).machine()
    for i in range(count):
        log.sample(1000 * (i + 1), 104, APP + i, cpu=i % 2)
    return log


@pytest.mark.parametrize("pointer_size, clock, compressed",
                         [(8, 1, False), (4, 2, True), (8, 3, True)])
def test_samples_of_all_cpus_are_merged_by_time(kerntide, pointer_size, clock, compressed):
    trace = saved(kerntide, sampled(700, pointer_size=pointer_size, clock=clock),
                  compressed=compressed)
    assert query(trace, "select time_ns, cpu, thread, module, mode from samples") == [
        (1_000_000 * (i + 1), i % 2, "main", "app.exe", "user") for i in range(700)]
    summary = trace.summary()
    assert (summary["started"], summary["duration_ms"], summary["cpus"], summary["finished"]) == (
        "2022-06-18T04:26:40Z", 1000, 4, True)


def test_idle_dpc_and_interrupt_time_are_told_apart(kerntide):
    log = Log().machine()
    for i, (tid, flags) in enumerate([(0, 0x58), (0, 1), (0, 2), (104, 0)]):
        log.sample(1000 * (i + 1), tid, log.driver + 8, flags)
    trace = saved(kerntide, log)
    assert query(trace, "select mode from samples") == [("idle",)] + [("kernel",)] * 3
    assert modules_of_stacks(trace) == ["[idle]", "drv.sys [DPC]", "drv.sys [interrupt]", "drv.sys"]


def test_stacks_are_joined_from_late_parts_and_reused_keys(kerntide):
    log = Log().machine()
    log.image(0, START, 100, 0x500000, "\\lib.dll")
    for us in 1000, 2000:
        log.sample(us, 104, log.driver)
        log.stack(us + 1, us, 104, [log.driver, log.driver + 9])
    log.stack(1002, 1000, 104, [7], opcode=38)
    log.define_key(1500, 7, [APP + 1], cpu=2)
    log.stack(600_000, 2000, 104, [7], opcode=38, cpu=1)
    log.define_key(900_000, 7, [0x500001, APP + 1])
    # Two idle threads share a time and an id.
    for cpu in 0, 1:
        log.sample(3000, 0, log.driver, flags=1, cpu=cpu)
    log.stack(3001, 3000, 0, [log.driver, log.driver + 9], cpu=0)
    assert modules_of_stacks(saved(kerntide, log)) == [
        "drv.sys drv.sys app.exe", "drv.sys drv.sys lib.dll app.exe", "drv.sys [DPC]",
        "drv.sys drv.sys [DPC]"]


def test_a_late_user_stack_serves_its_threads_whole_stay_in_the_kernel(kerntide):
    log = Log().machine()
    for us, tid in (1000, 104), (2000, 104), (2500, 108), (3000, 104), (5000, 104):
        log.sample(us, tid, log.driver)
        log.stack(us + 1, us, tid, [log.driver])
    log.stack(4000, 2000, 104, [APP + 1])
    assert modules_of_stacks(saved(kerntide, log)) == [
        "drv.sys", "drv.sys app.exe", "drv.sys", "drv.sys app.exe", "drv.sys"]


@pytest.mark.parametrize("pointer_size", [4, 8])
def test_a_driver_has_no_pdb_of_a_later_one_at_its_address(kerntide, pointer_size):
    log = Log(pointer_size)
    for us, name in (1000, "one"), (5000, "two"):
        log.image(us, START, 4, log.driver, f"\\{name}.sys")
        log.sample(us + 1000, 8, log.driver)
        log.image(us + 2000, END, 4, log.driver, f"\\{name}.sys")
    log.pdb(5000, 4, log.driver, etl.ACME, 1, "two.pdb")
    assert query(saved(kerntide, log), "select module, build_id is not null from modules "
                 "where module like '%.sys' order by 1") == [("one.sys", 0), ("two.sys", 1)]


def test_a_tree_keeps_unnamed_code_of_two_modules_apart(kerntide):
    log = Log().machine()
    for us, address in (1000, APP), (2000, APP + 64), (3000, log.driver):
        log.sample(us, 104, address)
        log.stack(us + 1, us, 104, [address])
    assert [(row["module"], row["self_ms"]) for row in
            saved(kerntide, log).table("calls", "report", "--tree")] == [
        ("app.exe", 2), ("drv.sys", 1)]


def test_a_cpu_without_samples_is_idle(kerntide):
    log = Log().machine()
    for i in range(1, 1001):
        log.sample(1000 * i, 104, APP)
        if 400 < i <= 500:
            log.sample(1000 * i, 108, APP, cpu=1)
    saved(kerntide, log)
    assert [row["idle_percent"] for row in
            kerntide.answer("kernrate", "--input", "a.etl")["tables"]["cpus"]] == [
        0, 90, 100, 100, 72.5]


def test_a_circular_log_starts_at_its_first_surviving_event(kerntide):
    log, hour_us = Log().machine(), 3_600_000_000
    log.mode = etl.CIRCULAR
    for i in range(1000):
        log.sample(hour_us + 1000 * i, 104, APP)
    trace = saved(kerntide, log, end_us=hour_us + 1_000_000)
    summary = trace.summary()
    assert (summary["started"], summary["duration_ms"]) == ("2022-06-18T05:26:40Z", 1000)
    assert query(trace, "select min(time_ns), max(time_ns), module from samples") == [
        (0, 999_000_000, "app.exe")]


def test_processes_are_listed_and_end_whatever_is_known_of_their_threads(kerntide):
    log = Log().machine()
    log.process(0, etl.AT_START, 200, "quiet.exe")
    log.modern(1000, 1, tid=112)
    log.process(5000, END, 100, "app.exe")
    assert {row["pid"]: row["duration_ms"] for row in
            saved(kerntide, log).table("processes", "processes")} == {100: 5, 200: 1000}


def test_no_file_counts_twice_and_a_bad_member_costs_only_itself(kerntide):
    data = sampled(10).file()
    trace = saved(kerntide, etl.archive({"a.etl": b"", "b.etl": data, "c.etl": data}), "a.zip")
    assert trace.summary()["samples"] == 10
    assert "a.etl was left out" in trace.warnings() and "copy of b.etl" in trace.warnings()
    saved(kerntide, data)
    assert "copy of" in kerntide.run("import", "a.etl", "a.zip", status=1).stderr


def test_closing_rundown_names_what_ran_and_ids_are_reused(kerntide):
    log = Log().machine(900_000, AT_END)
    log.sample(1000, 104, APP)
    for us, name in (2000, "one.exe"), (5000, "two.exe"):
        log.process(us, START, 200, name, parent=100, command=f"{name} /x")
        log.thread(us + 1, START, 200, 204, creator=104)
        log.image(us + 2, START, 200, APP, f"\\{name}")
        log.sample(us + 500, 204, APP)
        log.thread(us + 1000, END, 200, 204)
        log.process(us + 1000, END, 200, name, status=us)
    trace = saved(kerntide, log)
    assert query(trace, "select process, module from samples") == [
        (name, name) for name in ("app.exe", "one.exe", "two.exe")]
    assert [(row["command"], row["parent_pid"], row["duration_ms"], row["exit_status"])
            for row in trace.table("processes", "processes") if row["pid"] == 200] == [
        ("one.exe /x", 100, 1, 2000), ("two.exe /x", 100, 1, 5000)]


def test_waits_have_their_reason_waker_and_the_stack_that_resumed(kerntide):
    log = Log().machine()
    log.switch(1000, 0, 104, counters=[100, 1000])
    log.switch(2000, 104, 108, WAITING, etl.USER_REQUEST, counters=[130, 1500])
    log.ready(9000, 104, waker=108)
    log.switch(10_000, 108, 104, counters=[200, 3500])
    log.stack(10_001, 10_000, 104, [log.driver + 1, APP + 1])
    log.switch(11_000, 104, 0, etl.TERMINATED, counters=[205, 3600])
    log.perfinfo(0, 15, 48, struct.pack("<I", 2) + utf16("Misses") + utf16("Cycles"))
    trace = saved(kerntide, log)
    assert query(trace, "select start_ns, duration_ns, reason, waker_tid from waits "
                 "where tid = 104 and waker_tid") == [(2_000_000, 7_000_000, "UserRequest", 108)]
    assert modules_of_stacks(trace, "(select * from waits where waker_tid)") == ["drv.sys app.exe"]
    assert {"main", "worker"} <= {
        row["thread"] for row in trace.table("path", "why", "--tid", 104)}
    assert query(trace, "select tid, sum(Misses), sum(Cycles) from pmc_intervals group by tid") == [
        (104, 35, 600), (108, 70, 2000)]


def test_packed_switches_are_read_as_plain_ones(kerntide):
    log = Log().machine()
    table, delay, ready = [104, 108] + [0] * 14, etl.DELAY_EXECUTION, 40 + etl.READY
    log.perfinfo(50_000, 5, 37, log.pack("Q16I16xHI", log.stamp(1000), *table, 300 << 2,
                                         2 | delay << 9 | 3000 << 15))
    log.perfinfo(60_000, 5, 37, log.pack("Q16I16xQI", log.stamp(2100), *table,
                                         3 | 3000 << 2 | 1 << 32 | ready << 36, 1 | 30_000 << 2))
    assert query(saved(kerntide, log), "select time_ns / 1000, tid, event, json_extract(fields, "
                 "'$.state') from events where event like 'switch%'") == [
        (1100, 104, "switch_in", None), (2100, 104, "switch_out", "sleeping"),
        (2100, 108, "switch_in", None), (3100, 108, "switch_out", "ready")]


def test_payloads_that_windows_wrote_are_understood(kerntide):
    """The bytes are from real traces, as the tests of TracingTools' libtrace quote them."""
    log = Log()
    log.image(0, etl.AT_START, 0, 0xfffff800_00930000, "\\storport.sys")
    log.image(0, etl.AT_START, 0, 0xfffff800_74960000, "\\ntoskrnl.exe")
    entry = struct.pack("<Q", log.stamp(10))
    log.perfinfo(12, 15, 50, entry + bytes.fromhex("207e930000f8ffff0191000000000000"))
    log.perfinfo(15, 15, 68, entry + bytes.fromhex("e4bc967400f8ffff"), cpu=1)
    log.perfinfo(20, 5, 50, bytes.fromhex("cc08000001000100"))
    log.perfinfo(21, 5, 36, bytes.fromhex("cc08000000000000080001000000020401000000876d8834"))
    trace = saved(kerntide, log)
    assert [(row["name"], row["irq"], row["total_us"])
            for row in trace.table("handlers", "interrupts")] == [
        ("ntoskrnl.exe+0xbce4", None, 5), ("storport.sys+0x7e20", 145, 2)]
    assert query(trace, "select event, json_extract(fields, '$.waker_kind') from events "
                 "where tid = 2252") == [("wakeup", "interrupt"), ("switch_in", None)]


def test_an_interrupt_is_taken_out_of_the_dpc_around_it(kerntide):
    log = Log().machine()
    log.handler(100, 200, log.driver + 0x10)
    log.handler(120, 150, log.driver + 0x20, vector=81, handled=False)
    assert [(row["module"], row["kind"], row["total_us"], row["unhandled"])
            for row in saved(kerntide, log).table("handlers", "interrupts")] == [
        ("drv.sys", "softirq", 70, 0), ("drv.sys", "irq", 30, 1)]


def test_disk_file_fault_and_network_events_become_the_kernels(kerntide):
    log = Log().machine()
    log.system(10, 4, 64, log.pack("PPI12x", 1, 2, 104) + utf16("\\Device\\HarddiskVolume2\\é"), 3,
               pid=100, tid=104)
    log.system(15, 4, 76, log.pack("PPI", 1, 1, 0))
    log.system(20, 4, 67, log.pack("QPPPIII", 0, 1, 2, 3, 104, 4096, 0), 3, pid=100, tid=104)
    log.system(22, 1, 12, log.pack("PI", 9, 104), 3, pid=100, tid=104)
    log.perfinfo(30, 1, 10, log.pack("4IQPPQI", 1, 0, 4096, 0, 1024, 3, 9, 15, 104), 3)
    log.system(32, 4, 76, log.pack("PPI", 1, 100, 0))
    log.perfinfo(40, 2, 32, log.pack("QQPPII", 0, 0, APP, 0, 104, 4096))
    log.perfinfo(50, 6, 10, struct.pack("<II", 100, 5) + bytes([10, 0, 0, 2, 10, 0, 0, 1])
                 + struct.pack(">HH", 80, 5000))
    trace = saved(kerntide, log)
    assert fields_of(trace, "file_read") == [
        {"path": "C:/é", "fd": -1, "result": 100, "duration_ns": 12_000}]
    assert fields_of(trace, "disk_io") == [
        {"device": "disk1", "operation": "read", "sector": 2, "bytes": 4096, "queued_ns": 3000,
         "latency_ns": 5000, "error": 0}]
    assert query(trace, 'select tid, major from "kernel:page_fault"') == [(104, 1)]
    assert fields_of(trace, "socket_send") == [
        {"protocol": "tcp", "result": 5, "local": "10.0.0.1:5000", "remote": "10.0.0.2:80"}]


def test_tracelogging_has_typed_fields_and_activities(kerntide):
    log = Log().machine()
    log.tracelogging(10, "Kinds", {
        "text": [1], "small": [5], "real": [12], "numbers": [0x48], "point": [0x98, 2], "x": [7],
        "id": [15], "names": [0x42]},
        utf16("=😀\x1b") + struct.pack("<hdH2Ii", -2, 1.5, 2, 7, 8, -9) + etl.ACME.bytes_le
        + b'\2\0a"\0b\0')
    for us, opcode, number in (100, 1, 1), (110, 1, 2), (150, 2, 1), (190, 2, 2):
        log.tracelogging(us, "Load", {}, b"", opcode=opcode, activity=uuid.UUID(int=number))
    trace = saved(kerntide, log)
    assert fields_of(trace, "Kinds") == [{
        "text": "=😀\x1b", "small": -2, "real": 1.5, "numbers": [7, 8], "point.x": -9,
        "point.id": str(etl.ACME), "names": '["a\\"","b"]'}]
    assert "\x1b" not in trace.run("events").stdout
    assert query(trace, "select provider, name, duration_ns from activities order by start_ns") == [
        ("Acme", "Load", 50_000), ("Acme", "Load", 80_000)]


@pytest.mark.parametrize("is_embedded", [False, True])
def test_a_manifest_decodes_what_is_otherwise_bytes(kerntide, is_embedded):
    log = Log().machine()
    log.modern(10, 1, utf16("a") + struct.pack("<H2i", 2, -1, 5) + struct.pack(">H", 443))
    log.modern(11, 1, utf16("cut"))
    log.modern(20, 2, version=1, opcode=1)
    log.modern(50, 3, version=1, opcode=2)
    assert query(saved(kerntide, log), "select provider, count(*) from events where event = '1'") \
        == [(str(etl.ACME), 2)]
    options = [] if is_embedded else ["--manifest", "acme.man"]
    (kerntide.folder / "acme.man").write_text(etl.MANIFEST, "utf-16")
    for index, part in enumerate([etl.MANIFEST[:99], etl.MANIFEST[99:]] * is_embedded):
        log.modern(900, 0xfffe, struct.pack("<4BHH", 1, 1, 0, 0x5b, 2, index) + part.encode())
    trace = saved(kerntide, log)
    assert fields_of(trace, "Queued", *options) == [
        {"Name": "a", "Count": 2, "Runs": '[{"At":-1},{"At":5}]', "Port": 443}]
    assert query(trace, "select provider, name, duration_ns from activities", *options) == [
        ("Acme-Disk", "Flush", 30_000)]
    assert "did not fit 1 event" in trace.run("info", *options).stderr


def test_a_description_that_merging_added_decodes_earlier_events(kerntide):
    names = [utf16(name) for name in ("Acme ", "Disk ", "Read", "Size", "Data")]
    provider, task, opcode, size, data = (
        160 + len(b"".join(names[:i])) for i in range(len(names)))
    log = Log().machine()
    log.modern(10, 7, b"\2\0\xab\xcd\xef", opcode=10)
    log.classic(20, uuid.UUID("bbccf6c1-6cd1-48c4-80ff-839482e37671"), 32, struct.pack(
        "<16s16xH3xB14xI12xII24xII4x" + "IIH6xHH4x" * 2, etl.ACME.bytes_le, 7, 10, provider, task,
        opcode, 2, 2, 0, size, 6, 1, 2, 2, data, 14, 1, 0) + b"".join(names))
    assert query(saved(kerntide, log), 'select Size, length(Data), length(more_data) '
                 'from "Acme:Disk/Read"') == [(2, 2, 1)]


def test_rare_headers_and_unknown_records_are_kept(kerntide):
    log = Log().machine()
    log.add(10, 0, struct.pack("<HBBHH16sQII", 42, 0, 0x90, 12, 2 | 8 | 32, etl.ACME.bytes_le,
                               log.stamp(10), 104, 100) + b"ab")
    log.add(20, 0, struct.pack("<HBBHBBIIQ", 2, 4, 0xc0, 27, 10, 9, 104, 100, log.stamp(20))
            + b"abc")
    log.add(30, 0, struct.pack("<HBBB3xIIQ16s32x", 76, 21, 0xc0, 40, 108, 100, log.stamp(30),
                               etl.ACME.bytes_le) + b"abcd")
    assert query(saved(kerntide, log), "select time_ns / 1000, tid, provider, event, length("
                 "json_extract(fields, '$.data')) / 2 from events where time_ns") == [
        (10, 104, str(etl.ACME), "12", 2), (20, 104, "kernel", "registry_10", 3),
        (30, 108, str(etl.ACME), "40", 4)]


def test_counter_samples_and_soft_faults_have_their_thread(kerntide):
    log = Log().machine()
    log.system(0, 15, 73, struct.pack("<III", 10, 5000, 65536) + utf16("CacheMisses"), 3)
    log.perfinfo(10, 15, 47, log.pack("PIH2x", log.driver, 108, 10))
    log.system(20, 2, 11, log.pack("PP", 0x1000, APP), pid=100, tid=104)
    trace = saved(kerntide, log)
    assert query(trace, "select tid, source, value, module from samples") == [
        (108, "CacheMisses", 5000, "drv.sys")]
    assert query(trace, 'select tid, address, major from "kernel:page_fault"') == [
        (104, "0x1000", False)]


def test_a_buffer_may_be_in_lznt1(kerntide):
    log = sampled(1)
    records = b"".join(record for _, record in log.records[0])
    first = bytearray(etl.buffer(0, log.header(2, 2000), size=512))
    first[44] = 2
    groups = b"".join(b"\0" + records[at:at + 8] for at in range(0, len(records), 8))
    chunk = struct.pack("<H", 0xb000 | len(groups) - 1) + groups
    data = bytes(first) + struct.pack("<I44xIH18x", 72 + len(chunk), 72 + len(records), 0x40)
    assert saved(kerntide, data + chunk).totals("module") == {"app.exe": 1}


def test_dotnet_methods_name_generated_code(kerntide):
    log = Log().machine()
    log.sample(1000, 104, 0x900010)
    log.modern(9000, 144, struct.pack("<16xQI4xI", 0x900000, 32, 8) + utf16("A.B") + utf16("Run"),
               provider=uuid.UUID("a669021c-c450-4609-a035-5af59af4df18"))
    assert saved(kerntide, log).totals("function") == {"A.B.Run": 1}


def test_the_files_of_a_recording_are_merged_and_its_archive_gives_names(kerntide, tmp_path):
    image = windows_drivers.driver(tmp_path)
    module = image.module()
    name, (code, *_) = min(image.procedures().items(), key=lambda pair: pair[1][0].start)
    address = code.start
    kernel, identities = Log().machine(), Log(start_us=500)
    kernel.image(600, START, 0, kernel.driver, "\\a.sys", module["image_size"])
    kernel.sample(1000, 104, kernel.driver + address)
    kernel.handler(2000, 2010, kernel.driver + address)
    identities.pdb(600, 0, kernel.driver, uuid.UUID(bytes=module["build_id"][:16]),
                   int.from_bytes(module["build_id"][16:], "big"), "C:\\out\\" + image.pdb.name)
    members = {"k.etl": kernel.file(), "ids.etl": identities.file()}
    for member, data in members.items():
        saved(kerntide, data, member)
    kerntide.run("import", *members, "--symbols", image.pdb.parent)
    assert kerntide.trace().totals("function") == {name: 1}

    (tmp_path / "scratch").mkdir()
    trace = saved(kerntide, etl.archive({**members, f"..\\..\\{image.pdb.name}":
                                         image.pdb.read_bytes()}), "a.etl.zip")
    assert trace.totals("function", env={"TMPDIR": str(tmp_path / "scratch")}) == {name: 1}
    assert not list((tmp_path / "scratch").iterdir())
    assert [row["name"] for row in trace.table("handlers", "interrupts")] == [name]


def test_kernrates_report_is_made_from_a_file(kerntide):
    log = Log().machine()
    for i in range(100):
        log.sample(1000 * (i + 1), 0, log.driver, flags=i < 25)
    saved(kerntide, log, end_us=100_000)
    tables = kerntide.answer("kernrate", "--input", "a.etl", "-z", "DRV")["tables"]
    assert [(row["module"], row["hits"], row["msec"]) for row in tables["kernel_modules"]] == [
        ("[idle]", 75, 100), ("drv.sys", 25, 100)]
    assert tables["cpus"][0]["softirq_percent"] == 25 and tables["zoom_DRV"][0]["hits"] == 25


def test_losses_are_counted(kerntide):
    log = sampled(1)
    log.events_lost, log.buffers_lost = 12, 3
    trace = saved(kerntide, log)
    assert trace.summary()["lost_events"] == 12
    assert "3 buffers were lost" in trace.warnings()


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_or_damaged_file_gives_what_it_has(kerntide, compressed):
    whole = sampled(1400).file(compressed, end_us=2_000_000)
    per_buffer = (etl.BUFFER_SIZE - 72) // 32
    for data, said in (whole[:-3000], "cut short"), (
            whole[:512] + b"\xee" * 72 + whole[584:], "damaged in 1 place, the first at byte 512"):
        trace = saved(kerntide, data)
        assert 1400 - per_buffer <= trace.summary()["samples"] <= 1400
        assert said in trace.warnings()
    assert trace.summary()["samples"] == 1400 - per_buffer


def overstated_archive():
    data = bytearray(etl.archive({"a.etl": Log().file()}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 2**31)
    return bytes(data)


@pytest.mark.parametrize("name, data, said", [
    ("a.blg", Log().file(), "relog a.blg -f csv -o a.csv"),
    ("a.etl", Log().file()[:200], "ends within its header"),
    ("a.zip", etl.archive({"a.txt": b""}), "without an .etl file"),
    ("a.zip", etl.archive({"a.etl": b"text"}), "a.etl: it does not start with"),
    ("a.zip", etl.archive({"a.etl": Log().file()})[:-30], "cut short"),
    ("a.zip", overstated_archive(), "expands to more than"),
    ("a.etl", Log().file() + struct.pack("<I44xIH18x", 72, 2**24, 0x40) * 20, "expands to more"),
], ids=range(7))
def test_what_cannot_be_read_is_refused(kerntide, name, data, said):
    assert said in saved(kerntide, data, name).run("info", status=1).stderr


def test_advice_is_for_windows_and_arguments_stay_out_of_an_extract(kerntide):
    trace = saved(kerntide, sampled(3))
    said = trace.warnings() + "".join(
        trace.run(*command.split(), status=None).stderr for command in (
            "waits", "why --tid 104", "interrupts", "pmc", "processes", "report --source blocked"))
    assert "wpr -start CPU" in said and "sudo" not in said and "perf record" not in said
    trace.run("extract", "-o", "part.tide")
    assert "--secret" in trace.run("processes").stdout
    assert "--secret" not in kerntide.trace("part.tide").run("processes").stdout
