"""Where function names come from."""

import lzma
import shutil
from pathlib import Path

import pytest

from support import binutils
from support.binutils import objcopy
from support.checks import assert_names_shares_program, assert_whole_stacks, stacks_through
from support.known_times import FINE
from support.machine import needs_root


@pytest.fixture
def original(programs):
    return programs.build("shares.c")


@pytest.fixture
def stripped(original, tmp_path):
    return objcopy(original, tmp_path / "bin" / "shares", "--strip-all")


def debug_file(binary, path):
    return objcopy(binary, path, "--only-keep-debug")


def assert_has_lines(trace, *arguments):
    assert trace.rows("line", *arguments)[0]["line"].startswith("shares.c:")


def test_names_come_from_symtab(kerntide, original, tmp_path):
    program = objcopy(original, tmp_path / "shares", "--strip-debug")
    assert_names_shares_program(kerntide.record(program, 200))


def test_names_come_from_dynsym(kerntide, programs):
    assert_names_shares_program(kerntide.record(programs.build("shares.c", "-s", "-rdynamic"), 200))


def test_a_debug_file_is_found_by_build_id(kerntide, original, stripped, unshare, tmp_path):
    if not Path("/usr/lib/debug").is_dir():
        pytest.skip("needs /usr/lib/debug to mount over")
    build_id = binutils.build_id(original)
    debug_file(original, tmp_path / "debug" / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
    under = [*unshare, "sh", "-c", 'mount --bind debug /usr/lib/debug && exec "$@"', "sh"]
    trace = kerntide.record(stripped, 200, under=under)
    assert_names_shares_program(trace)
    assert_has_lines(trace)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_debug_file_is_found_by_debuglink(kerntide, programs, tmp_path, folder, build_id):
    original = programs.build("shares.c", f"-Wl,--build-id={build_id}")
    debug = debug_file(original, tmp_path / folder / "shares.debug")
    program = objcopy(original, tmp_path / "shares", "--strip-all", f"--add-gnu-debuglink={debug}")
    trace = kerntide.record(program, 200)
    assert_names_shares_program(trace)
    assert_has_lines(trace)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_linked_debug_file_of_another_build_is_ignored(kerntide, programs, tmp_path, build_id):
    flag = f"-Wl,--build-id={build_id}"
    original = programs.build("shares.c", flag)
    debug = debug_file(original, tmp_path / "shares.debug")
    program = objcopy(original, tmp_path / "shares", "--strip-all", f"--add-gnu-debuglink={debug}")
    debug_file(programs.build("shares.c", flag, "-Dsixty=never_ran"), debug)
    assert not {"sixty", "never_ran"} & set(kerntide.record(program, 200).shares())


def test_names_come_from_minidebuginfo(kerntide, original, stripped, tmp_path):
    symbols = objcopy(debug_file(original, tmp_path / "mini"), tmp_path / "mini", "--strip-debug")
    symbols.write_bytes(lzma.compress(symbols.read_bytes()))
    objcopy(stripped, stripped, f"--add-section=.gnu_debugdata={symbols}")
    assert_names_shares_program(kerntide.record(stripped, 200))


def test_record_searches_the_symbols_folder_at_any_depth(kerntide, original, stripped, tmp_path):
    debug_file(original, tmp_path / "symbols" / "v2" / "any-name")
    trace = kerntide.record(stripped, 200, options=["--symbols", "symbols"])
    shutil.rmtree(tmp_path / "symbols")
    assert_names_shares_program(trace)
    assert_has_lines(trace)


def test_report_uses_the_symbols_folder_without_changing_the_trace(kerntide, original, stripped):
    trace = kerntide.record(stripped, 200)
    before = trace.path.read_bytes()
    assert_names_shares_program(trace, "--symbols", original.parent)
    assert_has_lines(trace, "--symbols", original.parent)
    assert trace.path.read_bytes() == before


def test_stripped_code_is_grouped_by_function_with_a_remedy(kerntide, original, stripped):
    trace = kerntide.record(stripped, 300)
    names = {f"shares+{addresses.start:#x}": name
             for name, addresses in binutils.functions(original).items()}
    rows = trace.table("samples", "report", "--zoom", "shares")
    assert [names[row["function"]] for row in rows[:3]] == ["sixty", "thirty", "ten"]
    assert sum(row["percent"] for row in rows[:3]) > 95
    assert "no symbols for shares" in trace.warnings() and "--symbols DIR" in trace.warnings()


def test_stripped_code_is_not_charged_to_an_exported_neighbour(kerntide, programs):
    program = programs.build("shares.c", "-s", "-Wl,--export-dynamic-symbol=sixty")
    assert kerntide.record(program, 300, options=FINE).shares()["sixty"] == pytest.approx(60, abs=5)


def test_symbolize_adds_names_and_lines_for_good(kerntide, original, stripped, tmp_path):
    trace = kerntide.record(stripped, 200)
    before, summary = trace.path.read_bytes(), trace.summary()
    stripped.unlink()
    debug = debug_file(original, tmp_path / "symbols" / "shares.debug")
    trace.run("symbolize", "--symbols", debug.parent)
    debug.unlink()
    assert_names_shares_program(trace)
    assert_has_lines(trace)
    assert_whole_stacks(trace, "main", "sixty")
    assert "no symbols for shares" not in trace.warnings()
    assert {**trace.summary(), "file_bytes": 0} == {**summary, "file_bytes": 0}
    assert (tmp_path / "trace.tide.old").read_bytes() == before
    assert trace.path.stat().st_mode & 0o777 == 0o600


def test_symbolize_to_another_file_leaves_the_trace_alone(kerntide, original, stripped):
    trace = kerntide.record(stripped, 200)
    before = trace.path.read_bytes()
    trace.run("symbolize", "--symbols", original.parent, "-o", "named.tide")
    assert_names_shares_program(kerntide.trace("named.tide"))
    assert trace.path.read_bytes() == before


def test_symbolizing_again_changes_no_answer(kerntide, original, stripped):
    trace = kerntide.record(stripped, 200)
    trace.run("symbolize", "--symbols", original.parent)
    once = trace.stacks()
    trace.run("symbolize", "--symbols", original.parent)
    assert trace.stacks() == once


def test_a_rebuilt_binary_never_lends_its_names(kerntide, programs, stripped):
    trace = kerntide.record(stripped, 200)
    shutil.copy(programs.build("shares.c", "-Dsixty=never_ran"), stripped)
    assert "never_ran" not in trace.shares("function", "--symbols", stripped.parent)
    assert "build ID" in trace.run("symbolize", "--symbols", stripped.parent).stderr
    assert not {"never_ran", "thirty"} & set(trace.shares())


@needs_root
def test_kernel_frames_are_named_from_kallsyms_above_the_user_stack(kerntide, programs):
    trace = kerntide.record(programs.build("system_calls.c"))
    kallsyms = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert trace.rows("function", "--mode", "kernel")[0]["function"] in kallsyms
    for stack in stacks_through(trace, "vfs_read"):
        if "read_zero" in stack:
            assert stack.index("main") < stack.index("in_kernel") < stack.index("vfs_read")
