"""What is cached between recordings changes no answer, and tells nobody anything new."""

import os
import re
import stat
from pathlib import Path

import pytest

from support.machine import NOBODY, needs_root
from support.processes import TIMEOUT_S

KERNEL_ENTRY = "kernel-symbols.kerntide-cache"


@pytest.fixture
def record(kerntide, programs):
    """Records system calls, with each path in `hidden` replaced by a text."""
    def run(under=(), hidden=None):
        script = ""
        for number, (path, text) in enumerate((hidden or {}).items()):
            (kerntide.folder / f"stand-in-{number}").write_text(text)
            script += f"mount --bind stand-in-{number} {path} && "
        return kerntide.record(programs.build("system_calls.c"),
                               under=[*under, "sh", "-c", f'{script}exec "$@"', "-"])
    return run


def kernel_functions(trace):
    return set(trace.totals("function", "--mode", "kernel"))


def kernel_text():
    """The kernel's own symbols, as pairs of address and name."""
    return [(int(address, 16), name) for address, name in
            re.findall(r"(?m)^(\w+) \w (\S+)$", Path("/proc/kallsyms").read_text())]


@needs_root
def test_a_later_recording_is_named_without_the_kernels_list(record, cache, unshare):
    record()
    head = "".join(Path("/proc/kallsyms").read_text().partition(" _stext\n")[:2])
    trace = record(unshare, {"/proc/kallsyms": head})
    assert any("vfs_read" in stack for stack in trace.stacks())


@needs_root
def test_the_cache_is_private_and_holds_no_address(record, cache):
    record()
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    assert stat.S_IMODE((cache / KERNEL_ENTRY).stat().st_mode) == 0o600
    stored = (cache / KERNEL_ENTRY).read_bytes()
    assert b"vfs_read\0" in stored
    for address, name in kernel_text():
        if name in ("_stext", "vfs_read"):
            assert address.to_bytes(8, "little") not in stored
            assert b"%x" % address not in stored


@needs_root
def test_the_cache_is_not_used_once_addresses_are_hidden(record, cache, unshare):
    record()
    trace = record(unshare, {"/proc/kallsyms": "0000000000000000 T _stext\n"})
    assert kernel_functions(trace) == {"[unknown]"}


@needs_root
def test_the_cache_of_another_boot_is_not_used(record, cache, unshare):
    record()
    renamed = Path("/proc/kallsyms").read_text().replace(" vfs_read\n", " since_the_boot\n")
    trace = record(unshare, {"/proc/kallsyms": renamed, "/proc/sys/kernel/random/boot_id": "new\n"})
    assert any("since_the_boot" in stack for stack in trace.stacks())


@needs_root
def test_another_users_folder_is_left_alone(record, cache):
    cache.mkdir(mode=0o700)
    os.chown(cache, NOBODY, NOBODY)
    assert any("vfs_read" in stack for stack in record().stacks())
    assert not list(cache.iterdir())


def test_cached_debug_information_gives_the_same_lines(kerntide, cache):
    # A recording to a pipe has no lines yet.
    trace = kerntide.trace()
    recorder = kerntide.start("record", "-o", "/dev/stdout", "--", "sh", "-c",
                              "seq 100000 | sort -g >/dev/null")
    trace.path.write_bytes(recorder.communicate(timeout=TIMEOUT_S)[0])
    answers, files = [], []
    for setting in ("", cache, cache):
        copy = kerntide.trace("copy.tide")
        copy.path.write_bytes(trace.path.read_bytes())
        copy.run("symbolize", env={"KERNTIDE_CACHE_DIR": str(setting)})
        answers.append((copy.rows("module,function,line"), copy.stacks()))
        files.append({path: path.stat().st_ino for path in cache.glob("lines-*")})
    if not any(row["module"].startswith("libc") and row["line"] for row in answers[0][0]):
        pytest.skip("needs libc6-dbg")
    assert answers[0] == answers[1] == answers[2]
    assert not files[0] and files[1] and files[1] == files[2]
