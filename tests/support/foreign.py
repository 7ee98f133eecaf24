"""Gives perf.data files to kerntide, whether made up or recorded by perf."""

import csv
import re
import socket
from collections import Counter

import pytest

from support import perf_data
from support.binutils import build_id, code_pages, functions
from support.machine import CHECKOUT, find_tool
from support.tool import finish

DATA = CHECKOUT.parent / "shared" / "data"


def public_recordings():
    """Test parameters: each file from another machine, and the samples that it is known to hold."""
    if not (DATA / "perfdata").is_dir():
        reason = "needs ../shared/data/perfdata beside the checkout"
        return [pytest.param(None, 0, marks=pytest.mark.skip(reason=reason))]
    with open(DATA / "MANIFEST.tsv") as manifest:
        return [pytest.param(DATA / row["file"], int(row["holds"].split()[0]), id=row["file"])
                for row in csv.DictReader(manifest, delimiter="\t")
                if row["file"].startswith("perfdata/")]


def written(kerntide, data, name="perf.data"):
    trace = kerntide.trace(name)
    trace.path.write_bytes(data)
    return trace


def start_perf(kerntide, *arguments, **options):
    """Its cache of binaries and its settings are those of the test's folder."""
    return kerntide.spawn(find_tool("perf"), *arguments, env={"HOME": str(kerntide.folder)},
                          **options)


def perf(kerntide, *arguments, **options):
    return finish(start_perf(kerntide, *arguments, **options)).stdout


def record_words(events="cpu-clock:u"):
    return ["record", "--no-buildid-cache", "--no-bpf-event", "-e", events, "-F", 997]


def perf_record(kerntide, *command, options=(), events="cpu-clock:u", name="perf.data", pipe=False):
    trace = kerntide.trace(name)
    words = [*record_words(events), *options]
    if pipe:
        with open(trace.path, "wb") as output:
            perf(kerntide, *words, "-o", "-", "--", *command, stdout=output)
    else:
        perf(kerntide, *words, "-o", name, "--", *command)
    return trace


def perf_script(trace, *arguments):
    return perf(trace.kerntide, "script", "-i", trace.path, *arguments)


def functions_by_perf(trace):
    """The samples in each function."""
    return Counter(re.findall(r"^ *\w+ (.+)$", perf_script(trace, "-G", "-F", "ip,sym"), re.M))


def map_program(data, program, path=None, identity="build ID", base=0x555500000000, **options):
    """Maps a program's code as the kernel does, and returns an address in each function.

    `identity` is what the file has to recognise it by: "build ID", "inode" or None.
    """
    path, (offset, address, size) = path or program, code_pages(program)
    if identity == "build ID":
        listed = data.features.get(perf_data.BUILD_IDS, b"")
        data.features[perf_data.BUILD_IDS] = listed + data.build_id(path, build_id(program))
    if identity == "inode":
        data.texts[perf_data.HOSTNAME] = socket.gethostname()
    data.map_file(path, base + address, size, offset,
                  program.stat().st_ino if identity == "inode" else 0, **options)
    return {name: base + code.start + 2 for name, code in functions(program).items()}
