"""A trace or a binary from someone else cannot pull in the reader's files."""

import os
import shutil

import pytest

from support.framing import chunks
from support.machine import NOBODY, needs_root
from support.made_up_traces import repeated
from support.programs import SOURCES, compile_program
from support.unpacking import unpacked

SECRET = b"planted-line"
FILES_TABLE = 12


@pytest.fixture
def program(tmp_path):
    return compile_program(shutil.copy(SOURCES / "shares.c", tmp_path / "own.c"), tmp_path / "own")


def plant(path):
    path.write_bytes((SECRET + b"\n") * 500)
    path.chmod(0o600)
    os.utime(path, (1, 1))  # Older than the binary, and so taken for what that was built from.
    return path


def page_in_browser(trace):
    folder = trace.kerntide.folder
    result = trace.run("view", env={"BROWSER": "cp %s shown.html"})
    return unpacked(folder / "shown.html"), result.stderr


def ways_to_read(trace, *options):
    """All that the commands which read source files make of a trace."""
    trace.run("view", "--embed-source", *options, "-o", "page.html")
    trace.run("symbolize", "--embed-source", "-o", "copy.tide")
    return b"".join([
        page_in_browser(trace)[0], unpacked(trace.kerntide.folder / "page.html"),
        trace.run("annotate", "sixty", *options).stdout.encode(),
        trace.kerntide.run("annotate", "sixty", "copy.tide").stdout.encode()])


def test_an_own_recording_shows_its_source_and_so_does_a_copy(kerntide, program):
    trace = kerntide.record(program, 100)
    copy = kerntide.trace(shutil.copy(trace.path, kerntide.folder / "copy.tide"))
    assert "with source code" in page_in_browser(copy)[1]
    program.unlink()
    assert "with source code" in page_in_browser(trace)[1]


@pytest.mark.parametrize("name", ["id_rsa", "unreleased.c"])
def test_a_path_in_a_forged_trace_is_not_believed(kerntide, program, name):
    data = kerntide.record(program, 100).path.read_bytes()
    (kerntide.folder / "sources").mkdir()
    path = f"{plant(kerntide.folder / name).parent}/sources/../{name}"
    renamed = b"".join(repeated(FILES_TABLE, 1, id=id, path=path) for id in range(1, 4))
    last = list(chunks(data))[-1].start
    forged = kerntide.trace("forged.tide")
    forged.path.write_bytes(data[:last] + renamed + data[last:])
    made = ways_to_read(forged, "--source-dir", "sources")
    assert name.encode() in made and SECRET not in made


@pytest.mark.parametrize("name, is_read", [("id_rsa", False), ("link.c", False), ("a.c", True)])
def test_debug_information_can_name_only_source_code(kerntide, program, name, is_read):
    source = kerntide.folder / "own.c"
    source.unlink()
    if name == "link.c":
        (kerntide.folder / name).symlink_to("id_rsa")
    source.symlink_to(plant(kerntide.folder / name))
    assert (SECRET in ways_to_read(kerntide.record(program, 100))) == is_read


@needs_root
def test_another_users_trace_gets_no_source_by_default(kerntide, program):
    trace = kerntide.record(program, 100)
    os.chown(trace.path, NOBODY, NOBODY)
    assert "with source code" not in page_in_browser(trace)[1]


@needs_root
def test_another_users_binary_cannot_name_a_private_file(kerntide, program):
    plant(kerntide.folder / "own.c")
    for owner in (0, NOBODY):
        os.chown(program, owner, owner)
        trace = kerntide.record(program, 100, options=["--embed-source"])
        trace.run("view", "-o", "page.html")
        assert (SECRET in unpacked(kerntide.folder / "page.html")) == (owner == 0)
