"""ELF code in mappings that are no plain ELF file. programs/odd_loader.c makes each kind."""

import shlex
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.checks import has_calls
from support.machine import IS_ROOT
from support.processes import read_pid, wait_until
from support.programs import marked_line
from support.tool import TRUNCATED, finish

MOVED = ["text", "text_part", "text_late", "text_memfd", "text_file", "text_whole", "text_forked",
         "program", "program_file", "program_whole"]
# The file can be had through a descriptor or a new name.
REACHABLE = ["memfd", "tmpfile", "renamed"]
GONE = ["deleted", "replaced", "memfd_closed"]
INSIDE = ["zip", "pack", "appended"]
GENERATED = ["jit_inside", "jit_after"]
MEMBER = "lib/any/libbare.so"
# So that it suits pages of any size.
OFFSET = 1 << 16
LOOP = f"bare_library.c:{marked_line('bare_library.c', 'the loop')}"


def build_library(programs, *flags):
    return programs.build("bare_library.c", "-shared", "-fPIC", "-nostdlib",
                          "-Wl,-e,library_entry,-Bsymbolic", *flags)


def pack(folder, library, loader):
    """Puts the library into other files, and returns each way's file and offset."""
    contents = library.read_bytes()
    with zipfile.ZipFile(folder / "app.apk", "w") as archive:
        member = zipfile.ZipInfo(MEMBER)
        padding = OFFSET - 30 - len(MEMBER) - 4
        member.extra = b"\x35\xd9" + padding.to_bytes(2, "little") + bytes(padding)
        archive.writestr(member, contents)
    (folder / "assets.pack").write_bytes(bytes(OFFSET) + contents)
    (folder / "launcher").write_bytes(loader.read_bytes().ljust(4 * OFFSET, b"\0") + contents)
    for name in "app.apk", "assets.pack", "launcher":
        (folder / name).chmod(0o755)
    return {"zip": ("app.apk", OFFSET), "pack": ("assets.pack", OFFSET),
            "appended": ("launcher", 4 * OFFSET), "read": (library, 0)}


def record_ways(kerntide, programs, library, ways, attaches):
    """One recording of a process for each way."""
    loader = programs.build("odd_loader.c")
    places = pack(kerntide.folder, library, loader)
    commands = [shlex.join(map(str, [loader, way, *places.get(way, [library])])) for way in ways]
    script = "exec 3<&0; ({}) 2>&1 | cat".format("".join(f"{each} <&3 & " for each in commands))
    record = ["record", "-F", 1999]
    if attaches:
        target = kerntide.spawn("sh", "-c", script, stdin=subprocess.PIPE)
    else:
        target = kerntide.start(*record, "--", "sh", "-c", script, stdin=subprocess.PIPE)
    pids = [read_pid(target) for _ in ways]
    if attaches:
        recorder = kerntide.start(*record, "-p", ",".join(map(str, pids)))
        wait_until(kerntide.trace().path.exists, "it attaches")
    target.stdin.write(bytes(len(ways)))
    wait_until(lambda: target.poll() is not None, "all have run")
    if attaches:
        recorder.send_signal(signal.SIGTERM)
        finish(recorder)
    finish(target)
    for pid in pids:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return kerntide.trace()


def assert_mostly(trace, way, *calls):
    """Most of its samples are in the last of `calls`, which is unnamed if None."""
    stacks = trace.stacks("--process", way, "--mode", "user")
    named = tuple(filter(None, calls))
    right = sum(count for stack, count in stacks.items()
                if stack[0] != TRUNCATED and has_calls(stack, *named)
                and stack[-1 if calls[-1] else -2] == named[-1])
    assert right >= 20 and right > 0.8 * sum(stacks.values()), (way, stacks)


def assert_named(trace, ways):
    for way in ways:
        assert_mostly(trace, way, "main", "call_library", "library_entry", "hidden_leaf")
        assert trace.rows("line", "--process", way, "--mode", "user")[0]["line"] == LOOP, way


@pytest.mark.parametrize("attaches", [False, True], ids=["launched", "attached"])
def test_an_ordinary_user_gets_names_lines_and_stacks(ordinary_kerntide, programs, attaches):
    if attaches:
        skip_unless_memory_is_readable()
    ways = MOVED + REACHABLE + INSIDE
    trace = record_ways(ordinary_kerntide, programs, build_library(programs), ways + GENERATED,
                        attaches)
    assert_named(trace, ways)
    assert "generated" not in trace.warnings().replace("generated code without a frame", "")
    paths = {row["path"] for row in trace.table("modules", "info")}
    assert {f"{trace.path.parent}/{name}" for name in
            [f"app.apk!/{MEMBER}", f"assets.pack!{OFFSET:#x}"]} <= paths
    for way in GENERATED:
        shares = trace.shares("function", "--process", way)
        assert shares["generated_loop"] > 80 and "library_entry" not in shares, shares


def skip_unless_memory_is_readable():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > 1:
        pytest.skip("Yama lets no ordinary user read another process")


@pytest.mark.skipif(not IS_ROOT, reason="only root can open a deleted file through its mapping")
def test_root_opens_a_library_that_is_gone(kerntide, programs):
    assert_named(record_ways(kerntide, programs, build_library(programs), GONE, True), GONE)


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none,--hash-style=sysv",)],
                         ids=["build ID", "none"])
def test_a_library_that_is_gone_is_read_from_memory(ordinary_kerntide, programs, flags):
    skip_unless_memory_is_readable()
    library, ways = build_library(programs, *flags), GONE + ["read"]
    trace = record_ways(ordinary_kerntide, programs, library, ways, True)
    for way in ways:
        assert_mostly(trace, way, "main", "call_library", "library_entry", None)
    warnings = trace.warnings()
    assert "read from the process's memory" in warnings and "debug symbols" not in warnings
    assert "--symbols DIR" in warnings and ("under the same name" in warnings) == bool(flags)
    if flags:
        return
    # As a JNI library is shipped.
    jar = ordinary_kerntide.folder / "app.jar"
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(library, MEMBER)
    jar.chmod(0o644)
    trace.run("symbolize", "--symbols", jar)
    assert_named(trace, ways)
    assert "memory" not in trace.warnings()
