"""Debug files that a binary points to: split units, packages, dwz's files and debug links."""

import shutil
import subprocess

import pytest

from support import binutils
from support.checks import assert_whole_stacks
from support.machine import find_tool, full, needs_full
from support.programs import C_FLAGS, SOURCES, marked_line
from support.queries import tuples

SOURCE = "two_units.cc"


def run(folder, tool, *arguments):
    subprocess.run([find_tool(tool), *map(str, arguments)], cwd=folder, check=True)


def build(folder, compiler, flags, objects="."):
    """The program, from two objects that are in `objects`."""
    (folder / objects).mkdir(parents=True, exist_ok=True)
    paths = [f"{objects}/main.o", f"{objects}/host.o"]
    options = [*C_FLAGS, "-w", "-fno-exceptions", *flags.split()]
    for part, path in zip(("-DMAIN", "-DHOST"), paths):
        run(folder, compiler, *options, part, "-c", SOURCES / SOURCE, "-o", path)
    run(folder, compiler, *options, *paths, "-o", "program")
    return folder / "program"


def pack(program, tool):
    units = sorted(program.parent.glob("*.dwo"), reverse=True)
    run(program.parent, tool, *units, "-o", "program.dwp")
    for unit in units:
        unit.unlink()
    return program.with_suffix(".dwp")


def share(program, *flags):
    """Moves what the program has in common with a copy into another file."""
    shutil.copy(program, program.with_name("copy"))
    run(program.parent, "dwz", *flags, "-m", "common.debug", "program", "copy")
    program.with_name("copy").unlink()
    return program.with_name("common.debug")


def separate(program, debug_file, *flags):
    binutils.objcopy(program, debug_file, "--only-keep-debug", *flags)
    binutils.objcopy(program, program, "--strip-debug", f"--add-gnu-debuglink={debug_file}")
    return debug_file


def move(path, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(destination)


def assert_complete(trace):
    assert_whole_stacks(trace, "main", "host", "Worker::outer", "Worker::inner")
    places = tuples(trace.kerntide,
                    "SELECT f.function, f.line FROM samples s, frames(s.stack_id) f "
                    "WHERE s.function = 'host' AND f.depth < 3 GROUP BY f.depth, 1, 2 "
                    "ORDER BY count(*) DESC, f.depth LIMIT 3", trace.path)
    assert sorted(places) == [("Worker::inner", marked_line(SOURCE, "the loop")),
                              ("Worker::outer", marked_line(SOURCE, "the inner call")),
                              ("host", marked_line(SOURCE, "the outer call"))]
    assert "--symbols" not in "".join(line for line in trace.warnings().splitlines()
                                      if "program" in line)


@pytest.fixture
def folder(kerntide):
    return kerntide.folder / "build"


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-5 -fdebug-types-section -gz"),
    ("clang", "-gdwarf-4 -gsplit-dwarf=single"),
    full("gcc", "-gdwarf-4"),
    full("gcc", "-gdwarf-4 -fdebug-types-section"),
    full("gcc", "-gdwarf-4 -gz=zlib-gnu"),
    full("gcc", "-gdwarf-5 -gdwarf64"),
    full("gcc", "-gdwarf-5 -ffunction-sections"),
    full("clang", "-gdwarf-4 -ffunction-sections -fdebug-types-section"),
    full("clang", "-gdwarf-5 -ffunction-sections -fdebug-types-section"),
    full("clang", "-gdwarf-5 -gsplit-dwarf=single"),
    full("clang", "-gdwarf-5 -fsplit-dwarf-inlining"),
    full("clang", "-gdwarf-4 -fsplit-dwarf-inlining"),
])
def test_split_units_are_found_after_their_build_folder_has_moved(kerntide, folder, compiler,
                                                                  flags):
    build(folder, compiler, f"-gsplit-dwarf {flags}", "objects/deep")
    assert_complete(kerntide.record(move(folder, kerntide.folder / "moved") / "program"))


@needs_full
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("is_absolute", [False, True])
def test_an_installed_program_finds_units_where_they_were_built(kerntide, folder, compiler,
                                                                is_absolute):
    program = build(folder, compiler, "-gsplit-dwarf", folder / "objects" if is_absolute else ".")
    assert_complete(kerntide.record(move(program, kerntide.folder / "bin" / "program")))


@pytest.mark.parametrize("compiler, flags, tool", [
    ("gcc", "-gdwarf-4", "dwp"),
    ("clang", "-gdwarf-5 -fdebug-types-section", "llvm-dwp"),
    full("gcc", "-gdwarf-4 -fdebug-types-section", "dwp"),
    full("gcc", "-gdwarf-4", "llvm-dwp"),
    full("clang", "-gdwarf-4", "dwp"),
    full("clang", "-gdwarf-4 -fdebug-types-section", "llvm-dwp"),
    full("clang", "-gdwarf-5 -ffunction-sections", "llvm-dwp"),
])
def test_a_package_beside_the_binary_is_read(kerntide, folder, compiler, flags, tool):
    program = build(folder, compiler, f"-gsplit-dwarf {flags}")
    pack(program, tool)
    assert_complete(kerntide.record(program))


def test_a_compressed_package_is_found_beside_the_debug_file(kerntide, folder):
    program = build(folder, "gcc", "-gsplit-dwarf -gdwarf-4")
    package = pack(program, "dwp")
    separate(program, folder / ".debug" / "program.debug", "--compress-debug-sections=zstd")
    binutils.objcopy(package, folder / ".debug" / "program.debug.dwp", "--compress-debug-sections")
    package.unlink()
    assert_complete(kerntide.record(program))


@pytest.mark.parametrize("flags, dwz_flags", [
    ("-gdwarf-5", "--dwarf-5"), full("-gdwarf-4", ""), full("-gdwarf-5", ""),
])
def test_a_debug_file_finds_what_dwz_took_from_it(kerntide, folder, flags, dwz_flags):
    program = build(folder, "gcc", flags)
    move(share(program, *dwz_flags.split()), folder / ".debug" / "common.debug")
    separate(program, folder / ".debug" / "program.debug", "--compress-debug-sections")
    assert_complete(kerntide.record(program))


# Each builds the program, and returns the file that it points to.
KINDS = {
    "dwo": lambda folder, flags: build(
        folder, "gcc", f"-gsplit-dwarf {flags}").with_name("host.dwo"),
    "dwp": lambda folder, flags: pack(
        build(folder, "gcc", f"-gsplit-dwarf -gdwarf-4 {flags}"), "dwp"),
    "altlink": lambda folder, flags: share(build(folder, "gcc", flags)),
    "sup": lambda folder, flags: share(build(folder, "gcc", flags), "--dwarf-5"),
    "link": lambda folder, flags: separate(build(folder, "gcc", flags), folder / "program.debug"),
}
USUAL_FAULTS = {"dwo": "is from another build", "dwp": "is corrupt", "altlink": "is missing",
                "link": "is from another build"}


@pytest.mark.parametrize("kind, fault", [
    (kind, fault) if USUAL_FAULTS.get(kind) == fault else full(kind, fault)
    for kind in KINDS for fault in ("is missing", "is corrupt", "is from another build")
])
def test_a_file_that_cannot_be_used_is_named_and_can_be_given_later(kerntide, folder, kind, fault):
    path = KINDS[kind](folder, "")
    right = move(path, kerntide.folder / "elsewhere" / "any" / "name")
    if fault == "is corrupt":
        path.write_bytes(right.read_bytes()[:right.stat().st_size // 2])
    elif fault == "is from another build":
        other = kerntide.folder / "other"
        move(KINDS[kind](other, "-Dinner=stale -Dhost=guest"), path)
        shutil.rmtree(other)

    trace = kerntide.record(folder / "program")
    assert not any("stale" in function for stack in trace.stacks() for function in stack)
    (warning,) = [line for line in trace.warnings().splitlines() if f"{path.name} {fault}" in line]
    assert "kerntide symbolize" in warning and "--symbols DIR" in warning
    trace.run("symbolize", "--symbols", kerntide.folder / "elsewhere")
    assert_complete(trace)


@needs_full
@pytest.mark.parametrize("kind, section", [
    ("dwo", ".debug_info.dwo"), ("dwo", ".debug_abbrev.dwo"), ("dwp", ".debug_cu_index"),
    ("dwp", ".debug_info.dwo"), ("altlink", ".debug_info"), ("link", ".debug_info"),
    ("link", ".debug_line"),
])
def test_a_file_with_a_damaged_section_is_named(kerntide, folder, kind, section):
    path = KINDS[kind](folder, "")
    shutil.copy(path, right := kerntide.folder / "right")
    offsets = binutils.section_offsets(path, section)
    with open(path, "r+b") as file:
        file.seek(offsets.start)
        file.write(b"\xee" * len(offsets))
    trace = kerntide.record(folder / "program")
    assert f"{path.name} is corrupt" in trace.warnings()
    trace.run("symbolize", "--symbols", move(right, kerntide.folder / "elsewhere" / "a").parent)
    assert_complete(trace)


@needs_full
def test_a_stale_debug_file_is_told_by_its_checksum_without_a_build_id(kerntide, folder):
    path = KINDS["link"](folder, "-Wl,--build-id=none")
    right = move(path, kerntide.folder / "elsewhere" / path.name)
    path.write_bytes(right.read_bytes() + b"\0")
    warnings = kerntide.record(folder / "program").warnings()
    assert "program.debug is from another build" in warnings
    assert "record again with --symbols DIR" in warnings
    assert_complete(kerntide.record(folder / "program", options=["--symbols", right.parent]))


@needs_full
def test_a_damaged_file_in_a_folder_of_build_ids_is_named(kerntide, folder):
    program = build(folder, "gcc", "")
    build_id = binutils.build_id(program)
    path = kerntide.folder / "symbols" / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
    whole = binutils.objcopy(program, path, "--only-keep-debug").read_bytes()
    binutils.objcopy(program, program, "--strip-debug")
    path.write_bytes(whole[:len(whole) // 2])
    trace = kerntide.record(program, options=["--symbols", kerntide.folder / "symbols"])
    assert f"{path} is corrupt" in trace.warnings()
    path.write_bytes(whole)
    trace.run("symbolize", "--symbols", kerntide.folder / "symbols")
    assert_complete(trace)
