"""Past a limit of docs/limits.md comes a quick refusal. Ten times the usual size is within them."""

import os
import re
import resource
import struct
import zlib

import pytest

from support import perf_data as perf
from support.binutils import output_of
from support.made_up_traces import (
    chunk_header, compress, counting, program_definitions, repeated)
from support.machine import needs_memory_cap
from support.perf_data import PerfData

pytestmark = needs_memory_cap

MIB = 1 << 20
SOURCES, PROCESSES, THREADS, MODULES, FUNCTIONS, FRAMES, STACKS, INCIDENTS, SAMPLES = range(2, 11)
FILES, INDEX, EVENT_TYPES, EVENT_BLOCKS = 12, 17, 22, 23

# FILE stands for what is read.
READERS = [command.split() for command in (
    "report FILE", "info FILE", "annotate work FILE", "events FILE", "waits FILE", "pmc FILE",
    "interrupts FILE", "probes FILE", "export --format folded FILE", "view -o page.html FILE",
    "compare FILE FILE", "counters --input FILE", "symbolize -o new.tide FILE", "import FILE")]

DEFINITIONS = program_definitions()


def capped(memory_mib=256, cpu_seconds=5):
    """CPU time, unlike the clock's, does not depend on what else the machine is doing."""
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mib * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds,) * 2)
    return {"preexec_fn": cap}


def read(kerntide, command, status=1, **caps):
    words = ["input" if word == "FILE" else word for word in command]
    return kerntide.run(*words, status=status, **capped(**caps))


def assert_refused(kerntide, contents, cause, commands=READERS[:1], but=(), **caps):
    (kerntide.folder / "input").write_bytes(contents)
    assert len(contents) < MIB
    for command in commands:
        result = read(kerntide, command, **caps)
        assert command[0] in but or re.search(f"expands to .*{cause}.*limit", result.stderr), result
        assert not result.stdout and os.listdir(kerntide.folder) == ["input"]


def samples(count, start_ns=0, stack=1):
    return repeated(SAMPLES, count, time_ns=counting(start_ns, 50), source=1, period=50, thread=1,
                    stack=stack)


def event_blocks(count, events, start_ns=0):
    """Each event has one field, and comes 1 ns after the last."""
    return repeated(EVENT_BLOCKS, count, time_ns=counting(start_ns, events), count=events,
                    last_ns=counting(start_ns + events, events), thread=1, layouts=b"\1\1\0",
                    tags=bytes(events), times=b"\1" * events, values=b"\2" * events)


def test_every_command_refuses_a_small_trace_of_a_billion_samples(kerntide):
    assert_refused(kerntide, DEFINITIONS + samples(MIB) * 1000, "", READERS, but=["import"])


@pytest.mark.parametrize("make, cause", [
    (lambda: repeated(SAMPLES, 8 * MIB, source=1) * 8, "samples"),
    (lambda: repeated(FILES, 1, id=1, text=bytes(8 * MIB)) * 500, "bytes"),
    (lambda: repeated(INCIDENTS, 8 * MIB, kind=1), "rows"),
    (lambda: repeated(INDEX, 8 * MIB, rows=1) * 500, "rows"),
    (lambda: event_blocks(500_000, 1), "blocks of events"),
    (lambda: repeated(STACKS, 8 * MIB, frame=1) * 8, "stack nodes"),
], ids=["samples", "source", "incidents", "index", "blocks", "stacks"])
def test_each_kind_of_row_has_a_limit(kerntide, make, cause):
    assert_refused(kerntide, DEFINITIONS + make(), cause)


def test_ten_million_samples_open_however_well_they_compress(kerntide):
    (kerntide.folder / "input").write_bytes(
        DEFINITIONS + b"".join(samples(200_000, part * 10_000_000) for part in range(50)))
    result = read(kerntide, ["report", "FILE", "--by", "function", "--format", "csv"], status=0,
                  memory_mib=1024, cpu_seconds=20)
    assert ",10000000," in result.stdout


def test_a_hundred_million_events_open_however_well_they_compress(kerntide):
    kind = repeated(EVENT_TYPES, 1, id=1, provider="App", name="Step", fields=b"n\0\0\0")
    (kerntide.folder / "input").write_bytes(DEFINITIONS + kind + b"".join(
        event_blocks(50, 8000, part * 400_000) for part in range(250)))
    result = read(kerntide, ["events", "FILE", "--summary", "--format", "csv"], status=0,
                  memory_mib=1024, cpu_seconds=20)
    assert "App,Step,100000000," in result.stdout


@pytest.mark.parametrize("command", ["report FILE", "view -o page.html FILE"])
def test_the_highest_id_of_a_source_costs_little(kerntide, command):
    source = repeated(SOURCES, 1, id=65535, name="last", unit="events", period=1)
    (kerntide.folder / "input").write_bytes(DEFINITIONS + source + samples(10))
    read(kerntide, command.split(), status=0)


def test_headers_that_all_claim_the_rest_of_the_file_are_damage(kerntide):
    (kerntide.folder / "input").write_bytes(
        DEFINITIONS + samples(10) + chunk_header(SAMPLES, 1, 8 * MIB, MIB) * 350_000)
    assert "damage" in read(kerntide, ["report", "FILE"], status=0).stderr


@pytest.mark.parametrize("command", [
    "report --tree", "report --callers work", "export --format folded", "export --format pprof",
    "view"])
def test_a_stack_of_over_a_million_frames_is_cut(kerntide, command):
    depth = 1_100_000
    (kerntide.folder / "input").write_bytes(
        DEFINITIONS + repeated(STACKS, depth, id=counting(1), parent=counting(0), frame=1)
        + samples(1, stack=depth))
    result = read(kerntide, [*command.split(), "-o", "out", "FILE"], status=0)
    assert re.search("deeper than .*limit", result.stderr)


def expanding_perf_data(record, times):
    """Each compressed record holds a whole frame, of 8 MiB."""
    data = PerfData()
    record(data)
    frame = compress(data.records[-1] * (8 * MIB // len(data.records[-1])))
    data.records[-1:] = [data.record(perf.COMPRESSED, frame)
                         + data.record(perf.FINISHED_ROUND)] * times
    return data.as_file()


def test_a_small_perf_data_of_a_hundred_million_samples_is_refused(kerntide):
    assert_refused(kerntide, expanding_perf_data(lambda data: data.run("work"), 1000), "records",
                   [READERS[0], READERS[-1]], memory_mib=512)


def test_every_command_refuses_a_small_perf_data_of_many_gigabytes(kerntide):
    contents = expanding_perf_data(
        lambda data: data.records.append(data.record(perf.FINISHED_ROUND, bytes(60_000))), 400)
    assert_refused(kerntide, contents, "records", READERS, but=["counters", "symbolize"])


def test_every_command_refuses_a_small_log_of_a_hundred_million_gaps(kerntide):
    header = '"(PDH-CSV 4.0)"' + "".join(f',"\\A\\{number}"' for number in range(20_000))
    assert_refused(kerntide, (header + "\n01/13/2025 10:00:00,1" * 5000 + "\n").encode(), "values",
                   READERS, but=["symbolize"])


def test_a_huge_log_is_not_read(kerntide):
    with open(kerntide.folder / "input", "wb") as log:
        log.write(b'"(PDH-CSV 4.0)","\\A\\B"\n')
        log.truncate(3 << 30)
    assert "limit for a counter log" in read(kerntide, ["counters", "--input", "FILE"]).stderr


def test_a_pipe_may_fill_only_half_of_the_memory(kerntide):
    source = kerntide.spawn("head", "-c", "100M", "/dev/zero")
    result = kerntide.run("report", "-", stdin=source.stdout, status=1, **capped(64))
    assert re.search("pipe .*32.* MiB.*limit", result.stderr)


@pytest.mark.parametrize("section", [".debug_info", ".debug_str", ".debug_frame"])
def test_a_debug_section_that_expands_hugely_costs_only_its_lines(kerntide, programs, section):
    program = kerntide.folder / "shares"
    built = programs.build("shares.c", "-g", "-fno-asynchronous-unwind-tables")
    output_of("objcopy", "--compress-debug-sections=zlib-gabi", built, program)
    squeezer = zlib.compressobj(9)
    start, more = (squeezer.compress(bytes(MIB)) + squeezer.flush(zlib.Z_FULL_FLUSH)
                   for _ in range(2))
    stored = struct.pack("<IIQQ", 1, 0, 1024 * MIB, 1) + start + more * 1023
    number = int(re.search(rf"\[ *(\d+)\] {section} ", output_of("readelf", "-SW", program))[1])
    image = bytearray(program.read_bytes())
    image += bytes(-len(image) % 8)
    header = struct.unpack_from("<Q", image, 40)[0] + 64 * number
    image[header + 9] |= 8  # SHF_COMPRESSED
    struct.pack_into("<QQ", image, header + 24, len(image), len(stored))
    program.write_bytes(image + stored)

    trace = kerntide.record(program, 100, **capped(512))
    assert trace.shares().most_common(1)[0][0] == "sixty"
    assert re.search("no lines for shares: .*expands to .*limit", trace.warnings())
    assert re.search("expands to .*limit", trace.run("symbolize", **capped()).stdout)


def test_every_command_refuses_a_small_profile_that_expands_hugely(kerntide):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    (kerntide.folder / "a.wprp").write_text(
        f'<!DOCTYPE a [<!ENTITY e0 "0123456789">{entities}]>'
        '<WindowsPerformanceRecorder Version="&e9;"/>')
    for command in ("profiles a.wprp", "record --profile a.wprp -- true", "wpr -profiles a.wprp",
                    "start one --dry-run --profile a.wprp"):
        result = kerntide.run(*command.split(), status=None, **capped())
        assert result.returncode in (1, 2, 125)
        assert re.search("a.wprp.*(limit|expand)", result.stderr)


@pytest.mark.parametrize("command", ["counters", "record --dry-run"])
def test_a_huge_file_of_counter_paths_is_refused(kerntide, command):
    with open(kerntide.folder / "paths.txt", "wb") as file:
        file.truncate(4096 * MIB)
    result = kerntide.run(*command.split(), "--counter-file", "paths.txt", status=2, **capped(512))
    assert "paths.txt is past the size limit of 64 MiB" in result.stderr
