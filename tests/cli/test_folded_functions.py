"""Identical functions that were folded into one are told apart, or else all named."""

import re

import subprocess

import pytest

from support.binutils import functions, objcopy
from support.programs import SOURCES, compile_program

LLD = ["-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"]
GOLD = ["-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all", "-fno-ipa-icf"]
FAST = ["-F", 4000]


def folded(programs, compiler, *flags):
    program = programs.build("twins.c", *flags, compiler=compiler)
    assert len({code.start for name, code in functions(program, "-C").items()
                if "idle" in name or "_called" in name}) == 1
    return program


@pytest.mark.parametrize("compiler, flags", [
    ("clang", LLD), ("clang", [*LLD, "-gdwarf-4"]), ("clang", [*LLD, "-gsplit-dwarf"]),
    ("gcc", GOLD), ("gcc", [*GOLD, "-gdwarf-4"]), ("g++", GOLD)])
def test_the_caller_decides(kerntide, programs, compiler, flags):
    trace = kerntide.record(folded(programs, compiler, *flags), options=FAST)
    shares = trace.shares()
    assert "idle" not in shares
    assert shares["often_called"] == pytest.approx(75, abs=5)
    assert shares["seldom_called"] == pytest.approx(25, abs=5)
    assert not any("other_names" in row for row in trace.rows("module,function")
                   if row["module"] == "twins")
    assert trace.table("result", "query", """SELECT DISTINCT file LIKE '%twins.c' AS found
        FROM samples WHERE function LIKE '%called'""") == [{"found": 1}]
    assert "twins.c" in trace.kerntide.run("annotate", "seldom_called", trace.path).stdout


def test_a_call_through_a_pointer_keeps_all_the_names(kerntide, programs):
    trace = kerntide.record(folded(programs, "clang", *LLD), "indirect", options=FAST)
    rows = {row["function"]: row for row in trace.rows("function")}
    assert rows["idle"]["other_names"] == "often_called, seldom_called"
    assert rows["idle"]["percent"] == pytest.approx(75, abs=8)
    assert "other_names" not in rows["seldom_called"]


def test_without_debug_information_every_report_has_all_the_names(kerntide, programs):
    trace = kerntide.record(folded(programs, "clang", *LLD, "-g0"))
    trace.run("extract", "-o", "part.tide", "--from", "10ms")
    for each in trace, kerntide.trace("part.tide"):
        for options in [], ["--tree"], ["--inclusive"], ["--callers", "often_called"]:
            assert re.search(r" idle\n +same code as: often_called, seldom_called\n",
                             each.run("report", *options).stdout)


def test_a_debug_file_decides_later(kerntide, programs, tmp_path):
    program = folded(programs, "clang", *LLD)
    trace = kerntide.record(objcopy(program, tmp_path / "twins", "--strip-debug"), options=FAST)
    assert "idle" in trace.shares()
    for _ in range(2):
        trace.run("symbolize", "--symbols", program.parent)
        assert {"idle", "often_called", "seldom_called"} & set(trace.shares()) == {
            "often_called", "seldom_called"}
        assert "often_called," not in trace.run("report", "--tree").stdout


def test_a_split_unit_decides_later(kerntide, tmp_path):
    program = compile_program(SOURCES / "twins.c", tmp_path / "twins", *GOLD, "-gsplit-dwarf",
                              "-gdwarf-4", compiler="gcc")
    (unit,) = tmp_path.glob("*.dwo")
    unit.rename(tmp_path / "unit")
    trace = kerntide.record(program, options=FAST)
    assert "other_names" in trace.rows("function")[0]
    trace.run("symbolize", "--symbols", "unit")
    rows = trace.rows("function")[:2]
    assert [row["function"] for row in rows] == ["often_called", "seldom_called"]
    assert not any("other_names" in row for row in rows)


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_static_functions_that_gold_has_dropped_get_their_names_from_dwarf(kerntide, programs,
                                                                           level):
    program = programs.build("twins.c", *GOLD, level, "-DLINKAGE=static", compiler="gcc")
    assert "often_called" not in functions(program)
    rows = kerntide.record(program, options=FAST).rows("function")
    if level == "-O0":
        assert rows[0]["other_names"] == "often_called, seldom_called"
    else:
        assert [row["function"] for row in rows[:2]] == ["often_called", "seldom_called"]


def test_gold_drops_a_static_function_for_one_in_another_file(kerntide, tmp_path):
    flags = [*GOLD, "-O1", "-DLINKAGE=static"]
    unused = compile_program(SOURCES / "twins.c", tmp_path / "unused.o", *flags, "-c",
                             "-Dmain=unused", "-Didle=a", "-Doften_called=b", "-Dseldom_called=c",
                             compiler="gcc")
    used = compile_program(SOURCES / "twins.c", tmp_path / "used.o", *flags, "-c", compiler="gcc")
    subprocess.run(["gcc", *GOLD, unused, used, "-o", tmp_path / "twins"], check=True)
    assert "often_called" not in functions(tmp_path / "twins")
    rows = kerntide.record(tmp_path / "twins", options=FAST).rows("function")
    assert [row["function"] for row in rows[:2]] == ["often_called", "seldom_called"]


def hottest_row(kerntide, programs, compiler, *flags):
    program = programs.build("twin_chains.c", *flags, compiler=compiler)
    code = functions(program)
    assert code["idle_caller"].start == code["busy_caller"].start
    trace = kerntide.record(program, options=FAST)
    assert any("busy_caller" in stack for stack in trace.stacks())
    return trace.rows("function")[0]


@pytest.mark.parametrize("leaf", ["busy", "_idle_no_more"])
def test_the_calls_of_a_function_that_did_not_run_decide_nothing(kerntide, programs, leaf):
    row = hottest_row(kerntide, programs, "clang", *LLD, f"-DBUSY_LEAF={leaf}")
    assert {row["function"], row["other_names"]} == {"idle", leaf}


def test_a_folded_caller_decides_where_the_linker_has_kept_its_calls(kerntide, programs):
    row = hottest_row(kerntide, programs, "gcc", *GOLD)
    assert row["function"] in ("busy", "busy_inlined")
    assert "other_names" not in row
