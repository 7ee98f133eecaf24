"""Writes the first inputs of each fuzz target into FOLDER/TARGET/.

Each file in fuzz/targets/ says how its input is laid out.
"""

import io
import json
import re
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections import Counter
from pathlib import Path

from support import etl, framing, pdb_files, perf_data, simpleperf, windows_drivers, wprp
from support.machine import CHECKOUT

FIXTURES = CHECKOUT / "tests/fixtures"
SEEDS = Path(__file__).parent


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def sized(data):
    return varint(len(data)) + data


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7f | read_varint(stream) << 7


def read_text(stream):
    return b"".join(iter(lambda: stream.read(1), b"\0")) + b"\0"


def first_rows(payload, count):
    """Rows of a chunk, each as the values that the trace target takes."""
    delta, text, run_of_bytes = 1, 2, 3
    stream, columns = io.BytesIO(payload), []
    for _ in range(read_varint(stream)):
        read_text(stream)
        encoding = read_varint(stream)
        values, previous = io.BytesIO(stream.read(read_varint(stream))), 0
        columns.append([])
        for _ in range(count):
            if encoding == text:
                value = read_text(values)
            elif encoding == run_of_bytes:
                value = sized(values.read(read_varint(values))[:400])
            elif encoding == delta:
                coded = read_varint(values)
                previous = (previous + (coded >> 1 ^ -(coded & 1))) % 2**64
                value = varint(previous)
            else:
                value = varint(read_varint(values))
            columns[-1].append(value)
    return zip(*columns)


def trace():
    """The start of every table of each fixture, with each question."""
    rows_of_a_table, step_payload, step_bytes = 12, b"\xfe", b"\xff"
    for number, fixture in enumerate(sorted(FIXTURES.glob("*.tide"))):
        data, taken, recipe, payloads = fixture.read_bytes(), Counter(), b"", b""
        for chunk in framing.chunks(data):
            count = min(chunk.rows, rows_of_a_table - taken[chunk.table])
            if not count:
                continue
            taken[chunk.table] += count
            payload = subprocess.check_output(["zstd", "-d"], input=data[chunk.body:chunk.end])
            for row in first_rows(payload, count):
                recipe += bytes([chunk.table, len(row)]) + b"".join(row)
            if len(payload) < 300:
                numbers = chunk.table, chunk.rows, 0, 10**9
                payloads += step_payload + b"".join(map(varint, numbers)) + sized(payload)
        # The last of the eight is the page, whose selection is in the higher bits.
        for question in [*range(7), 7 + 8 * number, 0xe0, 0xe1, 0xe2]:
            yield bytes([question]) + recipe
        yield b"\0" + payloads + step_bytes + sized(data[framing.FILE_HEADER_SIZE:300])


def made_up_recording(**options):
    fields = perf_data.USUAL_FIELDS | perf_data.REGS_USER | perf_data.STACK_USER
    data = perf_data.PerfData(
        perf_data.Event(), perf_data.Event("cycles", perf_data.HARDWARE, fields=fields), **options)
    data.name_thread("worker")
    data.map("/nowhere/libwork.so", 0x400000)
    data.run("outer", "inner")
    data.sample(0x400010, [0x400010, 0x400020])
    data.sample(0x400010, event=1, rest=data.pack("8Q", 2, 1, 2, 3, 16, 0x400020, 0, 16))
    data.add(perf_data.LOST, data.pack("QQ", 1, 5))
    data.add(perf_data.SWITCH, b"")
    return data


def recording_with_lbr():
    branches = perf_data.USER_CALL_STACK | perf_data.BRANCH_INDEX | perf_data.BRANCH_COUNTERS
    fields = perf_data.USUAL_FIELDS | perf_data.BRANCH_STACK
    data = perf_data.PerfData(perf_data.Event("", perf_data.TRACEPOINT, 9, 1, fields, branches, 1))
    tracing = data.tracing_data({"ftrace": {"print": 5}, "disk": {"flush": 9}})
    data.records.append(
        data.record(perf_data.TRACING_DATA, data.pack("II", len(tracing), 0)) + tracing)
    data.features[perf_data.CLOCK_DATA] = data.pack("IIQQ", 1, 1, 10**18, 10**9)
    data.features[perf_data.CPU_CAPABILITIES] = (
        data.pack("I", 1) + data.string("branches") + data.string("16"))
    data.map_file("/nowhere/program", 0x400000, 0x400000)
    data.map_file("/anon_hugepage (deleted)", 0x600000, 0x200000)
    data.map_file("/memfd:code (deleted)", 0x900000, 0x1000)
    data.sample(0x600010, [perf_data.USER_CONTEXT, 0x600010],
                rest=data.branch_stack([(0x900020, 0x600000), (0x400040, 0x900000)]))
    data.records.append(data.build_id("/nowhere/program", "5a" * 20))
    return data


def simpleperf_recordings():
    for form in simpleperf.FILE, simpleperf.FILES, simpleperf.FILES_2:
        data = simpleperf.app(form)
        data.add_own(simpleperf.KALLSYMS, simpleperf.sized(b"ffffffff00000000 T _stext\n"), 24)
        data.add_own(simpleperf.EVENT_IDS, data.pack("3Q", 1, 0, 77))
        data.features[simpleperf.FIRST_MAPPINGS] = data.records[0]
        yield data.as_file()


def perf_files():
    yield recording_with_lbr().as_pipe()
    yield from simpleperf_recordings()
    yield made_up_recording().as_file()
    yield made_up_recording().as_pipe()
    yield made_up_recording(order=">", architecture="aarch64").as_file()
    for kind in perf_data.COMPRESSED, perf_data.COMPRESSED2:
        yield made_up_recording().compress(kind, 100).as_pipe()


def profile():
    for example in sorted(wprp.EXAMPLES.glob("*.wprp")):
        yield example.read_bytes()
    collectors = [
        wprp.system(wprp.items("Keyword", "CSwitch", "DiskIO"), wprp.items("Stack", "CSwitch")),
        wprp.events('<EventProvider Id="E" Name="Acme.Shop" Level="4">'
                    f'{wprp.items("Keyword", "0x3")}</EventProvider>'),
        wprp.hardware(wprp.sampled("TotalCycles", 65536)),
    ]
    for collector in collectors:
        yield wprp.document(wprp.profile(collector)).encode()
    derived = wprp.profile(name="Q.Light.Memory", base="CPU.Verbose.File", operation="Add")
    yield wprp.document(derived, head="").encode("utf-16")
    yield wprp.document(derived).replace('"', "\u201d").encode()


def event_list():
    intel = [{"EventName": "FUZZED", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "Counter": "0,1",
              "CounterMask": "1", "MSRIndex": "0x1a6", "MSRValue": "0x3F", "TakenAlone": "1",
              "SampleAfterValue": "2000003", "BriefDescription": "An event"},
             {"EventName": "FIXED", "EventCode": "0", "UMask": "1", "Counter": "Fixed counter 0"}]
    arm = {"cpu": "Neoverse N1", "cpuid": "0x41d0c", "events": [{"name": "FUZZED", "code": 17}]}
    cpu_map = (b"Family-model,Version,Filename,EventType\n"
               b"GenuineIntel-6-(9E|55)-[0-9A],V1,/events/core.json,core\n"
               b"GenuineIntel-6-97,V1,/events/core.json,hybridcore,0x20,0x1,Atom\n")
    yield b"\0" + json.dumps({"Events": intel}).encode() + b"\0" + cpu_map
    yield b"\0" + json.dumps(intel).encode()
    yield b"\1" + json.dumps(arm).encode()
    yield b"\2" + (FIXTURES / "sources.json").read_bytes()


def counter_path():
    yield b"\\\\host\\Thread(server/worker#2)\\% Processor Time\n\\Thread(*/w*#*)\\*"
    yield b"\\Memory\\Available Bytes\nmemroy\\available bytes"
    yield b"\\Process(a (b)%2A%23\\c)\\IO Read Bytes/sec\n\\\\*\\Process(a*)\\IO%5C"


def debug_links():
    for version in 2, 5:
        yield struct.pack("<4I2Q2I3I3I3I", version, 3, 1, 2, 7, 0, 1, 0, 1, 3, 8, 0, 8, 16, 8, 8, 4)
    yield b"common.debug\0" + bytes(range(20))
    yield b"\5\0\0common.debug\0\4abcd"
    for header in (struct.pack("<3Q", 1, 9, 1), struct.pack("<3I", 1, 9, 1),
                   b"ZLIB" + struct.pack(">Q", 9)):
        yield header + zlib.compress(b"a section")


def demangle():
    """The symbols of the unit test, in a binary that has every language's runtime."""
    test = CHECKOUT / "tests/unit/binary/test_demangle.c"
    marks = (b"__gnat_ shop_E __go_init_main hs_main NimMain __objc_class_name_My_Cart "
             b"caml_call_gc ").replace(b" ", b"\0")
    for symbol in re.findall(rb'assert_named\w*\(\s*(?:\w+,\s*)?"([^"]+)"', test.read_bytes()):
        yield symbol + b"\0" + marks


def embedded_elf():
    name, page = "libseed.so", 4096
    for architecture, hash_style in ("x86_64", "gnu"), ("i386", "sysv"):
        library = subprocess.check_output(
            ["clang", f"--target={architecture}-linux-gnu", "-O1", "-nostdlib", "-shared", "-s",
             "-fuse-ld=lld", f"-Wl,-n,--build-id,--eh-frame-hdr,--hash-style={hash_style}",
             "-xc", "-", "-o", "-"], input=b"int twice(int n) { return 2 * n; }")
        yield library
        yield bytes(page) + library
        for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
            member, stream = zipfile.ZipInfo(name), io.BytesIO()
            member.extra = bytes(page - 30 - len(name))
            with zipfile.ZipFile(stream, "w") as archive:
                archive.writestr(member, library, method)
                member.extra = b""  # The directory need not repeat the padding.
            yield stream.getvalue()


def python_frames():
    """Each function of this file as a stack, laid out as in capture/python/records.h."""
    for function, (width, encoding) in zip(TARGETS.values(), 9 * [(1, "latin-1"), (4, "utf-32le")]):
        code = function.__code__
        parts = [code.co_name.encode(encoding), "größe.py".encode(encoding), code.co_linetable]
        yield b"".join([struct.pack("<IIQ", 1, 11, len(code.co_code) // 2 - 1),
                        *(struct.pack("<QIHH", 0, len(part), width, 1) for part in parts),
                        struct.pack("<Q", code.co_firstlineno), *parts,
                        *(struct.pack("<IIQ", kind, 11, 0) for kind in (2, 3, 4))])


def counter_log():
    native = ('"(PDH-CSV 4.0) (Pacific Standard Time)(480)","\\\\PC\\Memory\\Available MBytes",'
              '"\\\\PC\\Process(a#1)\\% Processor Time"\r\n'
              '"01/31/2024 23:59:59.000","1024"," "\r\n"02/01/2024 00:00:00.000","1e3","2.5"\r\n')
    yield b"\0" + native.encode()
    yield b"\0" + native.replace("CSV", "TSV").replace('","', '"\t"').encode("utf-16")
    for zone in "W. Europe Daylight Time", "Летнее время":
        yield b"\0" + (f"(PDH-CSV 4.0) ({zone})(-120),\\Memory\\Pages\n2024-10-27 02:59:59,1\n"
                       "2024-10-27 02:00:00,#REF!\n2025-03-30 03:00:00,3\n").encode("cp1251")
    heading = b"(PDH-CSV 4.0);\\Memory\\Pages/sec\n"
    yield b"\0" + heading + b"31.01.2024 23:59;1.024,5\n01.02.2024 00:00;2,5E+03\n"
    yield b"\0" + heading + b"59:59.0;1\n00:00.0;2\n"
    yield b"\1" + heading + b"1/2/24 1:00:00 PM;1\n2024-01-02T13:00:01;2\n"


def provider_memory():
    (counts, _, entries, numbers, segments, catalog, places, instances, ring, records,
     counter_words, probe_area, fronts, probe_records, baselines, read) = range(16)

    def write(region, layout, *values, offset=0):
        return bytes([region]) + varint(offset) + sized(struct.pack("<" + layout, *values))

    def entry(number, kind, text, level=4, opcode=0):
        return (write(entries, "I", 64 * number + 1, offset=4 * number)
                + write(catalog, f"QHBBB3x{len(text)}s", 0, len(text), kind, level, opcode, text,
                        offset=64 * number))

    def segment(number, kind, offset_mib, units):
        return write(segments, "Q", kind | offset_mib * 16 << 8 | units << 36, offset=8 * number)

    def record(number, time_ns):
        return number << 48 | time_ns

    events = (
        entry(1, 1, b"Acme\0Order\0" b"00id\0", opcode=1)
        + entry(2, 1, b"Acme\0Note\0" b"60text\0" b"14list\0") + segment(0, 1, 6, 4)
        + write(ring, "QI", 1, 7)
        + write(records, "8QQ8sQ2i", record(0xffff, 5), 1 << 32 | 8, record(1, 10), 1,
                record(1, 20), 2, record(1, 25), 3, record(2, 30), b"\0" * 8, 0, 0, 0)
        + write(records, "Q8sQ2i", 5, b"hello", 8, 1, -1, offset=72)
        + write(ring, "Q", 48, offset=128) + bytes([read])
        + write(ring, "4Q", 104, 3, 40, 50, offset=128))
    probes = (
        entry(3, 2, b"parse\0Reads a line\0", level=0) + write(numbers, "H", 1, offset=6)
        + segment(1, 2, 8, 483) + write(probe_area, "II16s8Q3B", 0, 1, b"main", *[9] * 8, 0, 0, 1)
        + write(fronts, "3Q", 1, 9, 4) + write(probe_records, "7Q", 9, 2**64 - 2, 3, 0, 1, 1, 2)
        + write(baselines, "5Q", 1, 2**64 - 2, 1, 0, 1))
    counters = (
        entry(4, 3, b"Shop\0Orders\0Taken\0", level=1) + segment(2, 3, 7, 4)
        + write(places, "QQII", 5, 1, 2, 4) + write(instances, "QQII8s", 5, 1, 2, 4, b"north")
        + write(counter_words, "4Q", 0, 0, 3, 1))
    claimed = [0, 0, 1, 1, 0, 0, 0, 0]
    header = write(counts, "14IQ2I", 4, 320, 3, *claimed, 0, 0, 1, 0, 1, 0)
    yield from (header + part for part in (events, probes, counters))
    yield write(counts, "64s", b"\xff" * 64)


def jitdump():
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 1) + body

    code = 0x10000
    cfi = (struct.pack("<II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
           + struct.pack("<4i", 16, 28, -40, 8) + b"\0\x41\x0e\x10" + bytes(4) + b"\1\xff\xff\xff")
    load = record(0, struct.pack("<II4Q", 1, 1, code, code, 8, 1) + b"name\0" + b"\x90" * 8)
    yield (struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 0, 0)
           + record(2, struct.pack("<3Q2I", code, 1, code, 7, 0) + b"a.js\0")
           + record(4, struct.pack("<3Q", len(cfi), 4, 0) + cfi) + load
           + record(1, struct.pack("<II5Q", 1, 1, code + 4, code, code + 4, 8, 1)) + load)


def perf_map():
    yield b"1000 20 first\n0x0000000000001010 0x0000000000000040 long A.b(int)\r\n1018 4 last"


def unwind():
    code, stack = 0x10000, 0x7000
    registers = struct.pack("<32Q", *[stack] * 30, code + 0x24, stack)
    words = struct.pack("<32Q", *(code + 4 * i if i % 2 else stack + 8 * i + 16 for i in range(32)))
    variants = [["-DWITH_CFI", "-fasynchronous-unwind-tables", "-Wl,--eh-frame-hdr"],
                ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"],
                ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-s",
                 "-fno-omit-frame-pointer"]]
    for architecture in "x86_64", "aarch64":
        for flags in variants:
            yield registers + words + subprocess.check_output(
                ["clang", f"--target={architecture}-linux-gnu", "-O1", "-nostdlib", "-static",
                 "-fuse-ld=lld", f"-Wl,-n,-Ttext={code:#x},--build-id=none", *flags,
                 SEEDS / "frames.c", "-o", "-"])


def go_tables():
    yield subprocess.check_output(
        ["clang", "--target=x86_64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-s",
         "-Wl,-n,--build-id=none", SEEDS / "go_table.s", "-o", "-"])


def probing():
    for target in "x86_64-linux-gnu", "aarch64-linux-gnu":
        yield subprocess.check_output(
            ["clang", f"--target={target}", "-O2", "-nostdlib", "-static", "-fuse-ld=lld",
             "-idirafter", "/usr/include/x86_64-linux-gnu", "-Wl,-n,-e,caller,--build-id=none",
             SEEDS / "probed.c", "-o", "-"])


def windows_drivers_built():
    with tempfile.TemporaryDirectory() as folder:
        for architecture in "x86_64", "i686", "aarch64":
            yield windows_drivers.link_driver(Path(folder), architecture)


def pdb():
    for image in windows_drivers_built():
        streams = pdb_files.read_streams(image.with_suffix(".pdb").read_bytes())
        yield b"".join(map(sized, streams))
    yield pdb_files.as_msfz(streams)
    yield pdb_files.as_msf(streams, 512)
    pdb_files.rearrange(streams, [(0x1000, 0x1100), (0x1080, 0x1000), (0x1180, 0)])
    yield b"".join(map(sized, streams))
    pdb_files.strip(streams)
    pdb_files.set_extra_stream(streams, pdb_files.LINKED_SECTIONS, None)
    yield b"".join(map(sized, streams))


def pe():
    for image in windows_drivers_built():
        yield image.read_bytes()


def etl_files():
    for pointer_size in 4, 8:
        log = etl.every_kind(pointer_size)
        yield log.file()
        yield log.file(compressed=True)
    yield etl.archive({"a.etl": log.file(), "symbols\\drv.pdb": b"MSF", "drv.sys": b"MZ"})
    yield etl.MANIFEST.encode()


TARGETS = {
    "etl": etl_files,
    "counter_log": counter_log, "counter_path": counter_path, "event_list": event_list,
    "perf_data": perf_files, "profile": profile, "provider_memory": provider_memory,
    "debug_links": debug_links, "demangle": demangle, "embedded_elf": embedded_elf,
    "jitdump": jitdump, "perf_map": perf_map, "python_frames": python_frames,
    "pdb": pdb, "pe": pe,
    "go_tables": go_tables, "probing": probing, "trace": trace, "unwind": unwind,
}

if __name__ == "__main__":
    for target, make_seeds in TARGETS.items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(make_seeds()):
            (folder / str(index)).write_bytes(seed)
