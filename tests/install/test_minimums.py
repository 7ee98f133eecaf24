"""What is built here must also load on the oldest distributions that the manual names."""

import platform
import re
import subprocess

import pytest

from support.machine import KERNTIDE, find_tool

OLDEST_GLIBC = (2, 34)


def version(text):
    return tuple(map(int, text.split(".")))


def too_new(path, oldest):
    """Versions that the loader insists on, and the symbols that bring them in."""
    dump = subprocess.check_output([find_tool("objdump"), "-p", "-T", path], text=True)
    needs = [(found[1], line.split()[-1]) for line in dump.splitlines()
             if (found := re.search(r"\bGLIBC_([\w.]+)", line))]
    assert needs
    # Those without a number, such as GLIBC_ABI_DT_RELR, are all newer or private.
    return sorted(name for needed, name in needs
                  if not needed[0].isdigit() or version(needed) > oldest)


@pytest.mark.skipif(version(platform.libc_ver()[1]) >= (2, 38),
                    reason="from glibc 2.38, even strtol is linked to a new version")
@pytest.mark.parametrize("path", ["kerntide", "sdk/libkerntide.so.0",
                                  "src/consumer/libkerntide-trace.so.0"])
def test_nothing_needs_a_newer_glibc(path):
    assert too_new(KERNTIDE.parent / path, OLDEST_GLIBC) == []


def test_the_check_names_a_function_that_is_too_new():
    assert "__libc_start_main" in too_new(KERNTIDE, (2, 33))
