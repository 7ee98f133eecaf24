"""Go's own tables give names, lines and stacks, with or without the linker's symbols.

KERNTIDE_TEST_GO may list the `go` programs of other releases, to run the comparisons with DWARF on.
"""

import bisect
import json
import os
import platform
import random
import re
import socket
import struct

import pytest

from support import perf_data as perf
from support.binutils import (code_segment_bias, functions, instructions, output_of,
                              section_offsets)
from support.checks import assert_whole_stacks
from support.foreign import perf_record
from support.go_builds import Build, drop_section_headers, stripped
from support.machine import find_tool
from support.programs import marked_line

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 programs")

# lld leaves the runtime's pointers for the loader to fill in.
WITH_C = Build(mode="pie", linker="lld")
CALLS = ("runtime.goexit", "runtime.main", "main.main", "main.Work", "main.repeat[...]",
         "main.roomy", "main.leaf")
USUAL_BUILDS = [Build(), WITH_C]
ALL_BUILDS = [
    *(Build(architecture, mode, linker) for architecture in ("amd64", "arm64", "386")
      for mode, linker in [("exe", ""), ("pie", "bfd"), ("c-shared", "bfd")]),
    Build(mode="pie"), Build("arm64", "pie"), Build(linker="bfd"), WITH_C,
    Build(mode="c-shared", linker="gold"), Build(mode="plugin", linker="bfd"),
    Build(mode="plugin", linker="lld"), Build("386", "plugin", "bfd"),
]
SLOW = pytest.mark.skipif(not os.environ.get("KERNTIDE_TEST_FULL"),
                          reason="compiles Go's runtime again; scripts/test --full runs it")
LOADED_AT = 0x10000000


def builds(wanted):
    releases = os.environ.get("KERNTIDE_TEST_GO", "").split()
    return [*(pytest.param(build, marks=[] if build in USUAL_BUILDS else SLOW) for build in wanted),
            *(build._replace(go=go) for go in releases for build in wanted)]


class Recording(perf.PerfData):
    """Samples in a binary of any architecture. Each is of a thread of its own, numbered from 1."""

    def __init__(self, binary, build, fields=perf.USUAL_FIELDS):
        self.is_arm = build.architecture == "arm64"
        super().__init__(perf.Event(fields=fields),
                         architecture="aarch64" if self.is_arm else "x86_64")
        self.texts[perf.HOSTNAME] = socket.gethostname()
        self.name_thread("tables")
        self.bias = LOADED_AT - code_segment_bias(binary)
        self.count = 0
        status = binary.stat()
        self.add(perf.MMAP2, self.pack("IIQQQIIQQII", 100, 100, LOADED_AT, status.st_size, 0, 8, 1,
                                       status.st_ino, 0, 5, 2) + perf.padded(str(binary)),
                 perf.USER)

    def _attributes(self, event):
        data = bytearray(super()._attributes(event))
        if event.fields & perf.REGS_USER:
            struct.pack_into("<Q", data, 80, (1 << 33) - 1 if self.is_arm else 0xff01ff)
        return bytes(data)

    def sample_at(self, address, rest=b""):
        self.count += 1
        self.sample(self.bias + address, tid=1000 + self.count, rest=rest)

    def frames(self, kerntide):
        """For each sample, its functions with their files and lines, from the innermost."""
        (kerntide.folder / "perf.data").write_bytes(self.as_file())
        found = [[] for _ in range(self.count)]
        for row in kerntide.trace("perf.data").table(
                "result", "query", "SELECT tid, f.function, f.file, f.line FROM samples s, "
                "frames(s.stack_id) f WHERE f.function != '[truncated]' ORDER BY tid, depth"):
            found[row["tid"] - 1001].append((row["function"], row["file"], row["line"]))
        return found


def comparable(frames):
    """Before Go 1.21, the runtime's table does not have a generic function's type arguments."""
    return [(re.sub(r"\[.*\]", "[...]", name.replace("·", ".")), os.path.normpath(path), line)
            for name, path, line in frames]


def go_addresses(binary, count):
    """All of the program's own code, and some from all over the runtime."""
    code = {name: place for name, place in functions(binary).items()
            if re.match(r"(local\.)?(main|runtime|example\.com/tables)\.", name)}
    own = [address for name, place in code.items() if "runtime." not in name for address in place]
    others = [address for place in code.values() for address in place[::4]]
    return sorted({*own[::4], *random.Random(1).sample(others, count)})


def frames_by_dwarf(binary, addresses):
    answers = output_of(find_tool("llvm-symbolizer"), "--output-style=JSON", "--functions=short",
                        f"--obj={binary}", *map(hex, addresses))
    return [[(level["FunctionName"], level["FileName"], level["Line"])
             for level in answer["Symbol"]] for answer in json.loads(answers)]


def is_padding(binary, address):
    """On x86, the assembler aligns jumps with instructions that have no line in DWARF."""
    function = next(code for code in functions(binary).values() if address in code)
    listing = instructions(binary, range(function.start, address + 16))
    return re.match("nop|xchg +ax,ax", listing[max(at for at in listing if at <= address)])


def frames_by_kerntide(kerntide, binary, build, addresses):
    recording = Recording(binary, build)
    for address in addresses:
        recording.sample_at(address)
    return recording.frames(kerntide)


@pytest.mark.parametrize("build", builds(ALL_BUILDS), ids=str)
def test_names_lines_and_inlined_calls_are_those_of_dwarf(kerntide, go, build, tmp_path):
    binary = go.build(build)
    addresses = go_addresses(binary, 1500)
    bare = stripped(binary, tmp_path / "bare")
    ours = frames_by_kerntide(kerntide, bare, build, addresses)
    assert max(map(len, ours)) >= 3
    for address, found, expected in zip(addresses, ours, frames_by_dwarf(binary, addresses)):
        if comparable(found) != comparable(expected):
            assert is_padding(binary, address), (hex(address), found, expected)
    assert frames_by_kerntide(kerntide, binary, build, addresses) == ours
    assert frames_by_kerntide(kerntide, drop_section_headers(bare), build, addresses) == ours


def frame_sizes_by_dwarf(binary):
    """From each address at which that changes, how far the caller's stack pointer is."""
    rows = re.findall(r"^(\w+) [er]?sp\+(\d+) ",
                      output_of("readelf", "--debug-dump=frames-interp", binary), re.M)
    sizes = {int(address, 16): int(size) for address, size in rows}
    starts = sorted(sizes)
    return lambda address: sizes[starts[bisect.bisect(starts, address) - 1]]


@pytest.mark.parametrize("build", builds([Build(), Build("arm64"), Build("386")]), ids=str)
def test_callers_are_found_where_dwarf_has_them(kerntide, go, build, tmp_path):
    binary = go.build(build)
    code, size_at = functions(binary), frame_sizes_by_dwarf(binary)
    recording = Recording(stripped(binary, tmp_path / "bare"), build,
                          perf.USUAL_FIELDS | perf.REGS_USER | perf.STACK_USER)
    word = "<I" if build.architecture == "386" else "<Q"
    in_work = max(code["main.Work"][::4], key=size_at) + 12
    in_root = recording.bias + (code.get("runtime.goexit.abi0") or code["runtime.goexit"]).start + 4
    addresses = go_addresses(binary, 500)
    for address in addresses:
        # The stack is empty but for two return addresses.
        stack, link, bottom = bytearray(size_at(address) + 256 & ~7), 0, 0
        for size, caller in [(size_at(address), recording.bias + in_work),
                             (size_at(in_work), in_root)]:
            if size:
                slot = bottom if recording.is_arm else bottom + size - struct.calcsize(word)
                struct.pack_into(word, stack, slot, caller)
            else:
                link = caller
            bottom += size
        top = [0x70000000, recording.bias + address]
        registers = [0] * 30 + [link, *top] if recording.is_arm else [0] * 7 + top + [0] * 8
        recording.sample_at(address, recording.pack(
            f"{len(registers) + 2}Q{len(stack)}sQ", 1 if word == "<I" else 2, *registers,
            len(stack), stack, len(stack)))
    checked = 0
    for address, frames in zip(addresses, recording.frames(kerntide)):
        names = [name for name, _, _ in frames]
        # Some assembly changes stacks, and a signal handler fakes the call of sigpanic.
        if frames[0][1].endswith(".go") and "runtime.sigpanic" not in names:
            assert names[-1] == "runtime.goexit" and "main.Work" in names[1:], (hex(address), names)
            checked += 1
    assert checked > 500


@pytest.mark.parametrize("build", [Build(), WITH_C, pytest.param(Build("386"), marks=SLOW)],
                         ids=str)
def test_a_stripped_program_has_whole_stacks_and_lines(kerntide, go, build):
    trace = kerntide.record(go.build(build, "-s -w"))
    assert_whole_stacks(trace, *CALLS)
    hottest = trace.table("result", "query", """
        SELECT f.function, f.line
        FROM frames((SELECT s.stack_id FROM samples s, frames(s.stack_id) i
        WHERE i.function = 'main.mix' AND i.depth = 0 LIMIT 1)
       ) f WHERE depth < 3 ORDER BY depth""")
    assert [tuple(row.values()) for row in hottest] == [
        (function, marked_line("go_tables/main.go", mark)) for function, mark
        in [("main.mix", "in mix"), ("main.step", "calls mix"), ("main.leaf", "calls step")]]
    assert "total*31" in trace.kerntide.run("annotate", "main.leaf", trace.path).stdout
    if not build.linker:
        assert "tables" not in trace.warnings()


def test_the_c_code_of_a_stripped_program_is_named_from_a_copy(kerntide, go, tmp_path):
    binary = go.build(WITH_C)
    trace = kerntide.record(stripped(binary, tmp_path / "tables"))
    (warning,) = [line for line in trace.warnings().splitlines() if "C code of tables" in line]
    assert "--symbols DIR" in warning and "install" not in warning
    before = trace.totals("function")["main.leaf"]
    trace.run("symbolize", "--symbols", binary.parent)
    assert "tables" not in trace.warnings()
    assert trace.totals("function")["main.leaf"] == before > 0
    assert trace.table("result", "query", """
        SELECT DISTINCT f.file LIKE '%/with_c.go' AS found FROM samples s, frames(s.stack_id) f
        WHERE f.function = 'spin_in_c'""") == [{"found": 1}]


def test_perfs_recording_of_a_stripped_program_has_whole_stacks(kerntide, go):
    assert_whole_stacks(perf_record(kerntide, go.build(flags="-s -w"),
                                    options=["--call-graph", "dwarf,49152", "-m", 1024]), *CALLS)


def table_with(go, tmp_path, offset, patch, flags="-s -w"):
    """A copy of the program with other bytes at an offset in its table."""
    original = go.build(flags=flags)
    data = bytearray(original.read_bytes())
    start = section_offsets(original, ".gopclntab").start
    place = start + offset(data[start:])
    data[place:place + len(patch)] = patch
    (tmp_path / "tables").write_bytes(data)
    return tmp_path / "tables"


def function_index(table):
    return struct.unpack_from("<Q", table, 64)[0]


@pytest.mark.parametrize("offset, patch, cause", [
    (lambda _: 0, b"\xf2", "has the unknown version 0xfffffff2"),
    (lambda _: 0, b"\xfb", "is from before Go 1.16"),
    (lambda _: 8, b"\xff" * 8, "is damaged"),
    (lambda table: function_index(table) + 80, bytes(4), "is damaged"),
    (lambda table: function_index(table) + 84, b"\xff" * 4, "is damaged"),
], ids=["newer", "older", "count", "order", "entry"])
def test_a_table_that_cannot_be_read_is_named_as_the_cause(kerntide, go, tmp_path, offset, patch,
                                                           cause):
    recording = Recording(table_with(go, tmp_path, offset, patch), Build())
    recording.sample_at(functions(go.build())["main.leaf"].start)
    assert recording.frames(kerntide) == [[("[unknown]", None, None)]]
    warnings = kerntide.trace("perf.data").warnings()
    assert re.search(f"no symbols for tables.*its Go function table {cause}.* without -s", warnings)
    assert "install" not in warnings

    recording = Recording(table_with(go, tmp_path, offset, patch, flags=""), Build())
    recording.sample_at(functions(go.build())["main.leaf"].start)
    assert recording.frames(kerntide)[0][0][0] == "main.leaf"
    assert "Go function table" not in kerntide.trace("perf.data").warnings()


def test_symbolize_finds_a_copy_by_gos_own_build_id(kerntide, go, tmp_path):
    binary = table_with(go, tmp_path, lambda _: 0, b"\xf2", flags="")
    recording = Recording(stripped(binary, binary), Build())
    recording.sample_at(functions(go.build())["main.leaf"].start)
    (tmp_path / "perf.data").write_bytes(recording.as_file())
    kerntide.run("import", "perf.data")
    trace = kerntide.trace()
    trace.run("symbolize", "--symbols", go.build(flags="-X main.other=build").parent)
    assert "main.leaf" not in trace.totals("function")
    trace.run("symbolize", "--symbols", go.build().parent)
    assert trace.totals("function") == {"main.leaf": 1}
    assert "tables" not in trace.warnings()
