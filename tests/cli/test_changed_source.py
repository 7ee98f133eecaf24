"""Samples are never shown beside a text other than the one that the code was built from."""

import os
import shutil
import time

import pytest

from support.framing import chunks
from support.made_up_traces import repeated
from support.programs import SOURCES, compile_program
from support.unpacking import unpacked

HOT_SOURCE = "SPIN(60);"
FILES_TABLE = 12
NO_COLUMNS = "-gno-column-info"


def touch(path):
    later = time.time() + 5
    os.utime(path, (later, later))


def move_lines(path):
    path.write_text("// One more line.\n" + path.read_text())
    touch(path)


def change_in_place(path):
    """Neither its size, its time nor any position in it shows the change."""
    before = path.stat()
    path.write_text(path.read_text().replace("SPIN(30)", "SPIN(31)"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def source(tmp_path):
    (tmp_path / "src").mkdir()
    return shutil.copy(SOURCES / "shares.c", tmp_path / "src" / "shares.c")


def build(source, *flags, compiler="gcc"):
    return compile_program(source, source.parent.parent / "shares", *flags, compiler=compiler)


def listing(trace, *options):
    """The text of shares.c that stands beside the instructions, and the warnings."""
    answer = trace.answer("annotate", "sixty", *options)
    rows = [row for row in answer["tables"]["instructions"] if "shares.c" in (row["file"] or "")]
    assert rows
    return "".join(row["source"] or "" for row in rows), "\n".join(answer["warnings"])


def without_digests(trace, source):
    """Names its first files again, as a release that kept no digests did."""
    data = trace.path.read_bytes()
    last = list(chunks(data))[-1].start
    rows = b"".join(repeated(FILES_TABLE, 1, id=id, path=str(source)) for id in range(1, 4))
    trace.path.write_bytes(data[:last] + rows + data[last:])


@pytest.mark.parametrize("edit", [move_lines, change_in_place])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_reader_gives_a_file_that_changed_after_the_recording(kerntide, source, compiler, edit):
    trace = kerntide.record(build(source, compiler=compiler), 100)
    edit(source)
    for options in [], ["--source-dir", "src"]:
        lines, warnings = listing(trace, *options)
        assert not lines and f"{source} " in warnings and "not shown" in warnings
    assert f"{source} " in trace.run("view", "--embed-source", "-o", "page.html").stderr
    assert HOT_SOURCE.encode() not in unpacked(kerntide.folder / "page.html")
    assert f"{source} was not embedded" in trace.run("symbolize", "--embed-source").stderr
    assert not listing(trace)[0]


@pytest.mark.parametrize("compiler, flags, edit", [
    ("gcc", [], move_lines), ("gcc", [NO_COLUMNS], move_lines), ("clang", [], change_in_place)])
def test_nor_one_that_changed_between_build_and_recording(kerntide, source, compiler, flags, edit):
    program = build(source, *flags, compiler=compiler)
    edit(source)
    trace = kerntide.record(program, 100, options=["--embed-source"])
    assert f"{source} was not embedded" in trace.warnings()
    assert not listing(trace)[0]
    program.unlink()
    os.utime(source, (1, 1))
    assert not listing(trace)[0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_file_that_was_only_touched_or_copied_is_shown(kerntide, source, compiler):
    program = build(source, compiler=compiler)
    touch(source)
    trace = kerntide.record(program, 100)
    program.unlink()
    lines, warnings = listing(trace)
    assert HOT_SOURCE in lines and "shares.c" not in warnings

    for folder in "edited", "windows":
        shutil.copytree(source.parent, kerntide.folder / folder)
    move_lines(kerntide.folder / "edited" / "shares.c")
    (kerntide.folder / "windows" / "shares.c").write_bytes(
        source.read_bytes().replace(b"\n", b"\r\n"))
    source.unlink()
    assert "edited/shares.c is not the text" in listing(trace, "--source-dir", "edited")[1]
    assert HOT_SOURCE in listing(trace, "--source-dir", "edited", "--source-dir", "windows")[0]


def test_a_trace_without_digests_is_checked_against_its_binary(kerntide, source):
    program = build(source)
    trace = kerntide.record(program, 100)
    without_digests(trace, source)
    change_in_place(source)
    touch(source)
    assert HOT_SOURCE in listing(trace)[0]
    move_lines(source)
    assert "was modified after the recording" in listing(trace)[1]
    program.unlink()
    assert not listing(trace)[0]
