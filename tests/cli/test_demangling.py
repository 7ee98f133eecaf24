"""C++ and Rust functions have the names that their authors gave them."""

import re

import pytest

from support import binutils
from support.checks import assert_whole_stacks
from support.known_times import FINE


@pytest.fixture(scope="module", params=["g++", "clang++"])
def program(request, programs):
    return programs.build("overloads.cc", compiler=request.param)


@pytest.fixture(scope="module")
def trace(module_kerntide, program):
    return module_kerntide.record(program, options=FINE)


def test_cxx_overloads_templates_and_operators_are_rows_of_their_own(trace, program):
    hot = trace.shares().most_common(4)
    assert [percent for _, percent in hot] == pytest.approx([25] * 4, abs=4)
    by_nm = [name for name in binutils.functions(program, "-C") if "geometry::" in name]
    assert len(by_nm) == 4
    for name, _ in hot:
        assert len([full_name for full_name in by_nm if name in full_name]) == 1, (name, by_nm)


def test_one_overload_can_be_asked_for(trace):
    calls = trace.table("calls", "report", "--callers", "geometry::Shape::scale(double)")
    assert calls[0]["total_ms"] == pytest.approx(100, rel=0.1)
    assert calls[1]["function"] == "main"


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
def test_rust_names_are_paths_without_hashes(kerntide, programs, flags):
    trace = kerntide.record(programs.build("crate_names.rs", *flags))
    hottest = trace.shares().most_common(1)[0][0]
    assert re.fullmatch(r"<?crate_names::engine::Wheel>?::turn", hottest)
    assert_whole_stacks(trace, "crate_names::main", "crate_names::engine::drive", hottest)
