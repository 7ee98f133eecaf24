"""Drivers built with clang and lld-link, what LLVM's tools say of them, and traces of them."""

import functools
import json
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import framing, made_up_traces
from support.machine import CHECKOUT, find_tool
from support.made_up_traces import VARINT, chunk, counting, repeated, varint

SOURCES = CHECKOUT / "tests/windows/names"
MODULE_KERNEL, MODULE_PE = 1, 1 << 10


def run(tool, *arguments, **options):
    return subprocess.run([find_tool(tool), *map(str, arguments)], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def compile_for_windows(source, output, architecture, *flags):
    run("clang", f"--target={architecture}-pc-windows-msvc", "-fno-stack-protector", *flags, "-c",
        SOURCES / source, "-o", output)
    return output


@dataclass
class Image:
    """A Windows image and its PDB, as llvm-readobj reads the first."""

    path: Path

    def __post_init__(self):
        self.pdb = self.path.with_suffix(".pdb")
        text = run("llvm-readobj", "--file-headers", "--sections", "--coff-debug-directory",
                   self.path)

        def field(pattern):
            return re.search(pattern, text, re.DOTALL)[1]

        self.stamp = int(field(r"TimeDateStamp: [^(]*\((\w+)\)"), 16)
        self.size = int(field(r"SizeOfImage: (\d+)"))
        start = int(field(r"Name: \.text.*?VirtualAddress: (\w+)"), 16)
        self.code = range(start, start + int(field(r"Name: \.text.*?VirtualSize: (\w+)"), 16))
        guid = struct.unpack("<IHH8s", bytes.fromhex(field(r"PDBGUID: \(([^)]*)\)")))
        age = int(field(r"PDBAge: (\d+)"))
        self.build_id = struct.pack(">IHH8sI", *guid, age)
        self.pdb_key = f"{self.build_id[:16].hex()}{age:x}".upper()
        self.key = f"{self.stamp:08X}{self.size:x}"

    def dump(self, *what):
        return run("llvm-pdbutil", "dump", *what, self.pdb)

    def procedures(self):
        """The code of each function, by name. Overloads have a list of several."""
        found = {}
        for name, offset, size in re.findall(
                r"PROC32 \[.*?\] `(.*)`\n.* addr = 0001:(\d+), code size = (\d+)",
                self.dump("--symbols")):
            start = self.code.start + int(offset)
            found.setdefault(name, []).append(range(start, start + int(size)))
        return found

    def publics(self):
        return {name: self.code.start + int(offset) for name, offset in re.findall(
            r"S_PUB32 \[.*?\] `(.*)`\n.* addr = 0001:(\d+)", self.dump("--publics"))}

    def module(self):
        return {"path": f"C:/Windows/System32/drivers/{self.path.name}", "kind": MODULE_KERNEL,
                "flags": MODULE_PE, "build_id": self.build_id, "pdb_name": self.pdb.name,
                "link_stamp": self.stamp, "image_size": self.size}


def symbolized(path, addresses):
    """Each address's function, file and line, from the innermost inlined call."""
    answers = run("llvm-symbolizer", f"--obj={path}", "--relative-address", "--output-style=JSON",
                  input="\n".join(map(hex, addresses)))
    return {int(answer["Address"], 16):
            [(level["FunctionName"], level["FileName"], level["Line"])
             for level in answer["Symbol"]] for answer in map(json.loads, answers.splitlines())}


def link_driver(folder, architecture, optimisation="-O2", dwarf=False, sources=SOURCES):
    """With `dwarf`, the same code is described by DWARF in the image, and there is no PDB."""
    folder.mkdir(parents=True, exist_ok=True)
    flags = [optimisation, "-g", "-gdwarf" if dwarf else "-gcodeview", "-ffunction-sections",
             "-fno-unroll-loops"]
    objects = [compile_for_windows(sources / source, folder / f"{source}.obj", architecture, *flags)
               for source in ("driver.c", "queues.cc")]
    run("lld-link", "/driver", "/debug:dwarf" if dwarf else "/debug", "/opt:icf",
        "/subsystem:native", "/entry:DriverEntry", "/nodefaultlib", "/Brepro",
        f"/out:{folder}/Acme.sys", *objects)
    for made in objects:
        made.unlink()
    return folder / "Acme.sys"


@functools.cache
def driver(root, architecture="x86_64", optimisation="-O2"):
    """One that is built once, and that no test changes."""
    return Image(link_driver(root / f"driver-{architecture}{optimisation}", architecture,
                             optimisation))


def sampled_trace(module, addresses, unused=None):
    """A trace as the importer leaves it before names: one sample at each address. It has the
    module `unused` too, without a frame."""
    sources, processes, threads, modules, _, frames, stacks, _, samples = range(2, 11)
    count = len(addresses)
    ids = VARINT, b"".join(map(varint, range(1, count + 1)))
    return made_up_traces.HEADER + b"".join([
        repeated(sources, 1, id=1, name="cpu-clock", unit="ns", period=1000),
        repeated(processes, 1, id=1, pid=4, name="System"),
        repeated(threads, 1, id=1, process=1, tid=8, name="System"),
        repeated(modules, 1, id=1, **module),
        repeated(modules, 1, id=2, **unused) if unused else b"",
        chunk(frames, count, id=ids, module=(VARINT, b"\1" * count),
              address=(VARINT, b"".join(map(varint, addresses)))),
        repeated(stacks, count, id=counting(1), frame=counting(1)),
        repeated(samples, count, time_ns=counting(1), source=1, period=1000, thread=1,
                 stack=counting(1))])


def write_trace(kerntide, image, addresses=None, unused=None, **changes):
    trace = kerntide.trace()
    trace.addresses = list(image.code if addresses is None else addresses)
    trace.path.write_bytes(sampled_trace({**image.module(), **changes}, trace.addresses, unused))
    return trace


def levels_of(trace, *options):
    """What `symbolized` gives, but from a trace that `write_trace` made."""
    rows = trace.table("result", "query", "SELECT s.time_ns, f.function, f.file, f.line FROM "
                       "samples s, frames(s.stack_id) f ORDER BY s.time_ns, f.depth", *options)
    first, levels = rows[0]["time_ns"], {}
    for row in rows:
        levels.setdefault(trace.addresses[row["time_ns"] - first], []).append(
            (row["function"], row["file"] or "", row["line"] or 0))
    return levels


def functions_of(trace, *options):
    return {address: levels[-1][0] for address, levels in levels_of(trace, *options).items()}


def signatures_of(trace):
    """By address, from the file itself: a report has parameters only for overloads."""
    data, functions, found = trace.path.read_bytes(), 6, {}
    for part in framing.chunks(data):
        if part.table == functions:
            columns = made_up_traces.columns_of(data, part)
            found.update((address, signature or name) for address, name, signature in zip(
                columns["address"], columns["name"], columns["signature"]))
    return found
