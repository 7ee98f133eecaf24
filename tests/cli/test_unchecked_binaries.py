"""A recording without build IDs takes the binary that the user points to, and says so."""

import re
import shlex
import shutil

import pytest

from support import perf_data as perf
from support.binutils import code_segment_bias, functions, objcopy, section_offsets
from support.checks import assert_names_shares_program
from support.foreign import map_program, perf_record, written
from support.perf_data import Event, PerfData

UNCHECKED = "names cannot be checked for shares"
NO_ID = "-Wl,--build-id=none"


def place(program, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(program, path)


def recorded_elsewhere(kerntide, program, identity=None):
    data = PerfData(Event())
    data.name_thread("shares")
    data.sample(map_program(data, program, "/opt/shop/bin/shares", identity)["sixty"])
    return written(kerntide, data.as_file())


def test_perfs_stacks_are_unwound_with_a_copy(kerntide, programs, tmp_path):
    program = place(programs.build("shares.c"), tmp_path / "gone" / "shares")
    trace = perf_record(kerntide, program, 100, options=["--call-graph", "dwarf"], pipe=True)
    shutil.move(tmp_path / "gone", tmp_path / "copy")
    assert "sixty" not in trace.totals("function")
    assert "which kerntide import --symbols DIR mends" in trace.warnings()
    kerntide.run("import", trace.path, "--symbols", "copy")
    assert any(stack[-2:] == ("main", "sixty") for stack in kerntide.trace().stacks())
    assert UNCHECKED in kerntide.trace().warnings()


@pytest.mark.parametrize("name", ["shares", "shares.unstripped"])
def test_an_imported_trace_is_named_later(kerntide, programs, tmp_path, name):
    program = programs.build("shares.c")
    kerntide.run("import", recorded_elsewhere(kerntide, program).path)
    trace = kerntide.trace()
    trace.run("symbolize", "--symbols", place(program, tmp_path / "copy" / name))
    assert trace.totals("function") == {"sixty": 1}
    assert UNCHECKED in trace.warnings()


def test_the_path_decides_between_namesakes_and_otherwise_neither_is_used(kerntide, programs,
                                                                          tmp_path):
    program, other = programs.build("shares.c"), programs.build("shares.c", "-Dsixty=impostor")
    trace = recorded_elsewhere(kerntide, program)
    place(other, tmp_path / "root" / "a" / "shares")
    place(program, tmp_path / "root" / "b" / "shares")
    assert trace.totals("function", "--symbols", "root") == {"[unknown]": 1}
    place(program, tmp_path / "root" / "opt" / "shop" / "bin" / "shares")
    assert trace.totals("function", "--symbols", "root") == {"sixty": 1}


def test_the_command_in_the_warning_works_on_a_perf_data(kerntide, programs, tmp_path):
    program = programs.build("shares.c")
    recording = place(tmp_path / recorded_elsewhere(kerntide, program).path, tmp_path / "my run")
    before = recording.read_bytes()
    place(program, tmp_path / "DIR" / "shares")
    (step,) = re.findall("run: kerntide (.*)", kerntide.run("report", "my run").stderr)
    kerntide.run(*shlex.split(step))
    assert kerntide.trace().totals("function") == {"sixty": 1}
    assert recording.read_bytes() == before


def test_an_object_file_does_not_compete_with_its_program(kerntide, programs, tmp_path):
    program = programs.build("shares.c")
    place(program, tmp_path / "build" / "shares.unstripped")
    place(programs.build("shares.c", "-c"), tmp_path / "build" / "shares.o")
    trace = recorded_elsewhere(kerntide, program)
    assert trace.totals("function", "--symbols", "build") == {"sixty": 1}


@pytest.mark.parametrize("other, name, expected", [
    ("/lib/libc.so.6", "release-7", {"sixty": 1, "[unknown]": 1}),
    ("/bin/launcher", "release-7", {"[unknown]": 2}),
    ("/bin/launcher", "shares", {"sixty": 1, "[unknown]": 1})])
def test_a_file_that_is_given_alone_goes_to_the_only_module_that_it_can_be(
        kerntide, programs, tmp_path, other, name, expected):
    program = programs.build("shares.c")
    data = PerfData(Event())
    data.sample(map_program(data, program, "/opt/shares", None)["sixty"])
    data.sample(map_program(data, program, other, None, base=0x7f0000000000)["sixty"])
    trace = written(kerntide, data.as_file())
    assert trace.totals("function", "--symbols", place(program, tmp_path / name)) == expected


def test_a_name_never_outweighs_a_build_id(kerntide, programs, tmp_path):
    trace = recorded_elsewhere(kerntide, programs.build("shares.c"), "build ID")
    place(programs.build("shares.c", "-Dsixty=impostor"), tmp_path / "copy" / "shares")
    assert trace.totals("function", "--symbols", "copy") == {"[unknown]": 1}


@pytest.mark.parametrize("flags, name", [([], "shares"), (["--only-keep-debug"], "shares.debug")])
def test_our_own_recording_of_a_stripped_program_is_named_later(kerntide, programs, tmp_path, flags,
                                                                name):
    program = programs.build("shares.c", NO_ID)
    objcopy(program, tmp_path / "shares", "--strip-all")
    trace = kerntide.record("./shares", 200)
    assert "has no build ID; with the same build unstripped in DIR" in trace.warnings()
    (tmp_path / "copy").mkdir()
    objcopy(program, tmp_path / "copy" / name, *flags)
    trace.run("symbolize", "--symbols", "copy")
    assert_names_shares_program(trace)
    assert UNCHECKED in trace.warnings()


def test_a_kernel_is_named_from_the_vmlinux_that_is_given(kerntide, programs, tmp_path):
    image = place(programs.build("shares.c", "-no-pie"), tmp_path / "boot" / "vmlinux-6.1")
    data = PerfData(Event())
    text = section_offsets(image, ".text").start + code_segment_bias(image)
    data.map_kernel("[kernel.kallsyms]_text", perf.KERNEL_CODE, 1 << 20, perf.KERNEL_CODE)
    data.sample(perf.KERNEL_CODE + functions(image)["sixty"].start - text, mode=perf.KERNEL)
    trace = written(kerntide, data.as_file())
    assert "vmlinux and .ko files in DIR, run: kerntide symbolize" in trace.warnings()
    assert trace.totals("function", "--symbols", "boot") == {"sixty": 1}


def test_code_in_a_memfd_is_generated_code(kerntide):
    data = PerfData(Event())
    data.map_file("/memfd:doublemapper (deleted)", 0x7f0000000000, 4096, 0, 77)
    data.sample(0x7f0000000010)
    assert written(kerntide, data.as_file()).totals("module") == {"[jit]": 1}
