"""--function finds a function wherever reports would name it, or says why it cannot."""

import shutil

import pytest

from support.binutils import output_of
from support.machine import WITHOUT_BPF, needs_uprobes
from support.processes import read_pid
from support.timed import build_timed, counts_of, defined_probes, functions, rows_of


@pytest.fixture(scope="module")
def timed(programs):
    return build_timed(programs)


@pytest.fixture(scope="module")
def store(programs):
    return programs.build("timed_throw.cc")


def listed(kerntide, *arguments):
    rows = kerntide.answer("functions", *arguments)["tables"]["functions"]
    return {row["name"]: row for row in rows}


def test_an_ordinary_user_can_list_a_binary(ordinary_kerntide, store):
    rows = listed(ordinary_kerntide, store, "store::*")
    assert {name: (row["module"], row["kind"], row["places"]) for name, row in rows.items()} == {
        "store::Table::insert": ("timed_throw", "function", 2),
        "store::fill<int>": ("timed_throw", "function", 1),
        "store::fill<char const*>": ("timed_throw", "function", 1)}


def test_a_process_is_listed_with_its_libraries(kerntide, timed):
    rows = listed(kerntide, "-p", read_pid(kerntide.spawn(timed, "serve", 10 ** 6)))
    assert (rows["short_spin"]["module"], rows["usleep"]["module"]) == ("timed", "libc.so.6")


def test_a_file_that_is_no_binary_is_refused(kerntide):
    (kerntide.folder / "notes").write_text("words")
    assert "notes" in kerntide.run("functions", "./notes", status=1).stderr
    assert "./missing" in kerntide.run("functions", "./missing", status=1).stderr


@needs_uprobes
@pytest.mark.parametrize("name, count", [
    ("store::Table::insert", 76), ("store::Table::insert(int)", 75),
    ("_ZN5store5Table6insertEi", 75), ("timed_throw:store::Table::ins?rt", 76)])
def test_a_method_has_several_spellings(kerntide, store, name, count):
    assert counts_of(kerntide.record(store, options=functions(name))) == {
        "store::Table::insert": (count, 25)}


@needs_uprobes
def test_a_function_that_is_inlined_too_gets_a_warning(kerntide, store):
    trace = kerntide.record(store, options=functions("sometimes_inlined"))
    assert counts_of(trace) == {"sometimes_inlined": (1, 0)}
    assert "sometimes_inlined (inlined at 2 places)" in trace.recording.stderr


@needs_uprobes
def test_a_separate_debug_file_has_the_names(kerntide, timed):
    folder = kerntide.folder
    output_of("objcopy", "--only-keep-debug", timed, folder / "timed.debug")
    output_of("objcopy", "--strip-all", "--add-gnu-debuglink=timed.debug", timed, "timed",
              cwd=folder)
    assert counts_of(kerntide.record("./timed", "tiny", 9, options=functions("tiny"))) == {
        "tiny": (9, 0)}


@needs_uprobes
def test_the_variant_that_the_loader_chooses_is_timed(kerntide, programs):
    program = build_timed(programs, "-fno-builtin")

    def calls(rounds):
        trace = kerntide.record(program, "spins", rounds, options=functions("libc.so.6:strcmp"))
        return rows_of(trace)["strcmp"]["count"]
    assert calls(30) - calls(10) == 20


@needs_uprobes
@pytest.mark.parametrize("name", ["late_work", "plugin:late_*"])
def test_the_first_call_in_a_library_that_is_loaded_later_is_timed(kerntide, programs, name):
    plugin = programs.build("plugin.c", "-shared", "-fPIC", "-DWORK=late_work", "-DWORK_MS=1")
    trace = kerntide.record("sh", "-c", '"$0" "$1" "$1"; "$0" "$1"', programs.build("loader.c"),
                            shutil.copy(plugin, kerntide.folder), options=functions(name))
    assert counts_of(trace) == {"late_work": (3, 0)}


@needs_uprobes
def test_a_program_that_only_a_container_sees_is_timed(kerntide, timed, unshare):
    (kerntide.folder / "inside").mkdir()
    script = 'mount -t tmpfs none inside && cp "$0" inside/server && exec inside/server serve 99999'
    pid = read_pid(kerntide.spawn(*unshare, "sh", "-c", script, timed))
    kerntide.run("record", "-p", pid, "--duration", "300ms", *functions("server:short_spin"))
    assert rows_of(kerntide.trace())["short_spin"]["count"] > 0


@needs_uprobes
def test_a_recorder_in_a_namespace_of_pids_counts_right(kerntide, timed, unshare):
    trace = kerntide.record(timed, "threads", 1000, options=functions("tiny"),
                            under=[*unshare, "--pid", "--fork", "--mount-proc"])
    assert counts_of(trace) == {"tiny": (2000, 0)}


@needs_uprobes
@pytest.mark.parametrize("name, advice", [
    ("timed:tinny", "did you mean 'tiny'?"),
    ("timed:spin_for", "is inlined at all its 5 places")])
def test_a_name_that_cannot_be_timed_is_refused_before_the_program_runs(kerntide, timed, name,
                                                                        advice):
    result = kerntide.run("record", *functions(name), "--", timed, "serve", 1, status=125)
    assert advice in result.stderr and not result.stdout


@needs_uprobes
def test_a_pattern_past_the_limit_attaches_nothing(kerntide):
    lines = [f".type many_{i},@function\nmany_{i}: ret\n.size many_{i},.-many_{i}\n"
             for i in range(10_001)]
    (kerntide.folder / "many.s").write_text("".join([*lines, ".globl main\nmain: ret\n"]))
    output_of("gcc", "-Wl,-z,noexecstack", "many.s", "-o", "many", cwd=kerntide.folder)
    before = defined_probes()
    result = kerntide.run("record", *functions("many_*"), "--", "./many", status=125)
    assert "matches 10,001 functions" in result.stderr and "the limit is 10,000" in result.stderr
    assert len(defined_probes() - before) < 10_000


@pytest.mark.parametrize("option", ["--function", "--usdt"])
def test_the_missing_privilege_is_named(ordinary_kerntide, timed, option):
    error = ordinary_kerntide.run("record", option, "tiny", "--", timed, status=125).stderr
    assert option in error and "CAP_" in error and "sudo" in error


@needs_uprobes
def test_so_is_one_that_root_lacks(kerntide, timed):
    error = kerntide.run("record", *functions("tiny"), "--", timed, under=WITHOUT_BPF, status=125)
    assert "CAP_" in error.stderr
