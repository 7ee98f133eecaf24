"""--function gives right counts and times, however a call ends, and does not harm the program."""

import pytest
from pytest import approx

from support.checks import assert_whole_stacks, stacks_through
from support.go_builds import Build
from support.machine import needs_uprobes
from support.timed import build_timed, counts_of, fields_of, functions, rows_of, warnings_of

pytestmark = needs_uprobes


@pytest.fixture(scope="module", params=["gcc -O2", "gcc -O0", "clang -O2"])
def timed(programs, request):
    compiler, level = request.param.split()
    return build_timed(programs, level, compiler=compiler)


@pytest.fixture(scope="module")
def spins(module_kerntide, timed):
    return module_kerntide.record(timed, "spins", 300, output=f"{timed.parent.name}.tide",
                                  options=functions("timed:*_spin", "timed:*tiny*"))


def test_a_time_is_the_functions_own(spins):
    # The quickest call is one that nothing interrupted.
    rows = rows_of(spins)
    assert rows["tiny"]["median_us"] < 1.5
    assert rows["short_spin"]["min_us"] == approx(20, abs=1.5)
    assert rows["long_spin"]["min_us"] == approx(200, rel=0.05)
    assert rows["indirect_spin"]["min_us"] == approx(200, rel=0.05)
    assert {row["module"] for row in rows.values()} == {"timed"}


def test_the_probes_inside_a_call_are_taken_off_and_shown(spins):
    rows = rows_of(spins)
    assert rows["around_tiny_calls"]["median_us"] == approx(200, rel=0.1)
    assert rows["around_tiny_calls"]["overhead_us"] > 20 * rows["tiny"]["overhead_us"] > 0


def test_only_a_function_that_is_too_short_is_called_so(spins):
    assert warnings_of(spins).count("tiny: most calls are too short to measure") == 1
    assert "_spin" not in "".join(line for line in warnings_of(spins).splitlines()
                                  if "too short" in line)


def test_a_function_that_is_never_called_has_a_row(spins):
    assert counts_of(spins)["call_tiny"] == (0, 0)


@pytest.mark.parametrize("scene, count, expected", [
    ("threads", 20_000, {"tiny": (40_000, 0)}),
    ("recurse", 5, {"recurse": (1000, 0), "one_round": (5, 0)}),
    ("jump", 1000, {"maybe_jump": (750, 250), "one_round": (1000, 0)}),
    ("die", 0, {"die_inside": (0, 2)}),
    ("coroutines", 1000, {"yield_inside": (998, 2)}),
    # The call of fork returns in both processes, and was made in one.
    ("fork", 100, {"call_fork": (1, 0), "call_exec": (0, 1), "tiny": (207, 0)}),
])
def test_counts_are_exact(kerntide, timed, scene, count, expected):
    trace = kerntide.record(timed, scene, count, options=functions(*expected))
    assert counts_of(trace) == expected
    assert ("did not return" in warnings_of(trace)) == any(left for _, left in expected.values())


@pytest.mark.parametrize("others", [[], ["indirect_spin"]])
def test_a_call_lasts_until_its_tail_call_returns(kerntide, timed, others):
    rows = rows_of(kerntide.record(timed, "tail", 100, options=functions("tail_caller", *others)))
    assert {name: (row["count"], row["min_us"]) for name, row in rows.items()} == {
        "tail_caller": (100, approx(400, rel=0.05)),
        **{name: (100, approx(200, rel=0.05)) for name in others}}


def test_each_thread_has_its_own_figures(kerntide, programs):
    trace = kerntide.record(build_timed(programs), "threads", 5000, options=functions("tiny"))
    assert [row["count"] for row in trace.table("probes", "probes", "--by", "thread")
            if row["count"]] == [5000, 5000]


def test_a_hot_function_does_not_grow_the_trace(kerntide, programs):
    trace = kerntide.record(build_timed(programs), "tiny", 100_000, options=functions("tiny"))
    assert trace.path.stat().st_size < 20_000


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions_pass_through_and_are_counted(kerntide, programs, compiler):
    trace = kerntide.record(programs.build("timed_throw.cc", compiler=compiler),
                            options=functions("store::*"))
    assert trace.recording.stdout == "25\n"
    assert counts_of(trace) == {"store::Table::insert": (76, 25), "store::fill<int>": (75, 25),
                                "store::fill<char const*>": (1, 0)}


def test_so_do_rusts_panics(kerntide, programs):
    trace = kerntide.record(programs.build("timed_crate.rs"), options=functions("*::Book::post"))
    assert trace.recording.stdout == "320\n"
    assert counts_of(trace) == {"timed_crate::ledger::Book::post": (20, 10)}


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go_is_timed_while_its_stacks_move(kerntide, go, flags):
    trace = kerntide.record(go.build(Build(source="timed"), flags),
                            options=functions("main.descend", "main.nap", "main.panicAtOdd"))
    assert trace.recording.stdout == f"[{' '.join(['44853'] * 8)}]\n"
    assert counts_of(trace) == {"main.descend": (2400, 0), "main.nap": (8, 0),
                                "main.panicAtOdd": (16, 16)}
    # The probes of the goroutines that ran meanwhile did not lengthen its sleep.
    assert rows_of(trace)["main.nap"]["min_us"] > 19_990


def test_gos_arguments_are_in_its_own_registers(kerntide, go):
    trace = kerntide.record(go.build(Build(source="timed")),
                            options=[*functions("main.nap"), "--probe-events", "all"])
    assert sorted((call["number"], call["result"]) for call in fields_of(trace)) == [
        (number, number + 3) for number in range(8)]


def test_sampled_stacks_are_whole_through_probed_functions(kerntide, timed):
    trace = kerntide.record(timed, "spins", 1000,
                            options=["-F", 2000, *functions("*_spin", "tiny", "one_round")])
    assert_whole_stacks(trace, "main", "one_round", "indirect_spin", "long_spin")
    assert_whole_stacks(trace, "main", "one_round")
    # Nearly all of its samples are in its probes.
    assert {stack[stack.index("tiny") - 1] for stack in stacks_through(trace, "tiny")} <= {
        "one_round", "around_tiny_calls"}
