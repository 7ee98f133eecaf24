"""Builds Go programs from tests/programs, in each of the ways in which they are linked."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

from support.binutils import output_of
from support.machine import find_tool
from support.programs import SOURCES

C_COMPILERS = {"amd64": "gcc", "386": "i686-linux-gnu-gcc", "arm64": "aarch64-linux-gnu-gcc"}


class Build(NamedTuple):
    architecture: str = "amd64"
    mode: str = "exe"
    linker: str = ""  # With one, the program has C code too.
    go: str = "go"
    source: str = "tables"

    def __str__(self):
        return "-".join(filter(None, [*self[:3], *Path(self.go).parts[-3:-2]]))


class GoBuilds:
    def __init__(self, folder):
        self._folder = folder
        self._built = {}

    def _go(self, build, *arguments):
        compiler = find_tool(C_COMPILERS[build.architecture]) if build.linker else "gcc"
        folder = SOURCES / f"go_{build.source}"
        return output_of(find_tool(build.go), *arguments, cwd=folder, env={
            **os.environ, "GOCACHE": str(self._folder / "cache"), "GOARCH": build.architecture,
            "GOFLAGS": "", "GOTOOLCHAIN": "local", "GOPROXY": "off", "CC": compiler,
            "CGO_ENABLED": "1" if build.linker else "0"})

    def build(self, build=Build(), flags=""):
        """The binary, linked with these flags too. Tests change only copies."""
        if (build, flags) not in self._built:
            binary = self._folder / f"build-{len(self._built)}" / build.source
            linking = f"-linkmode=external -extldflags=-fuse-ld={build.linker}" * bool(build.linker)
            # Go 1.18 began to ask git about the folder, which fails in another user's checkout.
            no_git = ["-buildvcs=false"] * ("-buildvcs" in self._go(build, "help", "build"))
            self._go(build, "build", *no_git, f"-buildmode={build.mode}",
                     f"-ldflags={linking} {flags}", "-o", binary)
            self._built[build, flags] = binary
        return self._built[build, flags]


def stripped(binary, copy, *flags):
    output_of(find_tool("llvm-objcopy"), *(flags or ["--strip-all"]), binary, copy)
    return copy


def drop_section_headers(binary):
    """As sstrip does."""
    data = bytearray(binary.read_bytes())
    offset, counts = ((0x28, "<Q"), 0x3c) if data[4] == 2 else ((0x20, "<I"), 0x30)
    struct.pack_into(offset[1], data, offset[0], 0)
    struct.pack_into("<HH", data, counts, 0, 0)
    binary.write_bytes(data)
    return binary
