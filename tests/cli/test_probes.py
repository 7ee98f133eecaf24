"""Probes count exactly, and time what they are around."""

import re
import subprocess

import pytest

from support.machine import CHECKOUT, find_tool
from support.programs import SOURCES
from support.providers import events_of
from support.regions import parse_dump

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
ELSEWHERE = str(SOURCES / "probes" / "elsewhere.c")
COUNTS = {"exits": 1000, "scope": 1000, "recursion": 50, "is_a_macro": 5, "shared": 10,
          "timed": 200, "never": 0}
INCLUDE = f"-I{CHECKOUT / 'include'}"


def by_name(trace, *arguments):
    return {row["name"]: row for row in trace.table("probes", "probes", *arguments)}


@pytest.fixture(scope="module")
def shapes(module_kerntide, programs):
    return module_kerntide.record(programs.instrumented("probes/shapes.c", ELSEWHERE),
                                  options=["--probes"], output="shapes.tide")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-std=c11"]),
    ("gcc", ["-O0", "-DKT_PROBES_FAST", "-masm=intel"]),
    ("gcc", ["-flto", "-Wl,--gc-sections"]),
    ("clang", ["-std=c11", "-fuse-ld=lld", "-Wl,--gc-sections"]),
    ("g++", ["-std=c++17"]),
    ("clang++", ["-std=c++17", "-Wno-deprecated"]),
])
def test_every_shape_of_code_is_counted(ordinary_kerntide, programs, compiler, flags):
    program = programs.instrumented("probes/shapes.c", ELSEWHERE, *STRICT, *flags,
                                    compiler=compiler)
    trace = ordinary_kerntide.record(program, options=["--probes"])
    assert {name: row["count"] for name, row in by_name(trace).items()} == COUNTS


def test_the_programs_own_table_agrees_with_the_trace(shapes):
    dump = parse_dump(shapes.recording.stderr)
    assert len(dump.rows) == len(COUNTS) and "\033" not in shapes.recording.stderr
    for row in by_name(shapes).values():
        own = dump.rows[row["description"].replace("\033", "?")]
        assert own.count == row["count"]
        assert own.total == pytest.approx(row["total_cycles"], abs=2 + own.count / 2, rel=0.001)
        assert own.total_us == pytest.approx(row["total_us"], abs=0.3, rel=0.001)
    (calibration,) = shapes.table("calibration", "probes")
    assert dump.cycles_per_second == pytest.approx(calibration["cycles_per_second"], rel=0.001)
    assert calibration["pair_cycles"] > calibration["fast_pair_cycles"] > 0


def test_a_description_is_shown_in_place_of_the_name(shapes):
    text = shapes.run("probes").stdout
    assert "Several exits" in text and "\033" not in text and not re.search(r"  exits$", text, re.M)


def test_times_agree_with_the_system_clock(shapes):
    """190 passes last 20 microseconds by that clock, and 10 last 2,000; any may be preempted."""
    timed = by_name(shapes)["timed"]
    assert timed["min_us"] == pytest.approx(20, abs=1)
    assert timed["median_us"] == pytest.approx(20, abs=1.5)
    assert 2000 * 0.96 <= timed["p99_us"] <= timed["max_us"]
    assert timed["total_us"] >= 190 * 20 + 10 * 2000 - 20
    bars = shapes.table("histogram", "probes", "--histogram", "--probe", "timed")
    assert sum(bar["count"] for bar in bars) == 200
    assert bars[0]["from_cycles"] <= timed["min_cycles"] <= bars[0]["to_cycles"]
    assert bars[-1]["from_cycles"] <= timed["max_cycles"] <= bars[-1]["to_cycles"]


def test_a_region_that_is_too_short_is_warned_of(shapes):
    (warning,) = [text for text in shapes.answer("probes")["warnings"] if "too short" in text]
    assert "scope" in warning or "exits" in warning
    assert "timed" not in warning


def test_a_mistyped_probe_gets_its_near_match(shapes):
    assert "did you mean 'timed'" in shapes.run("probes", "--probe", "timd", status=1).stderr


def test_the_cost_of_probes_is_taken_off_also_when_they_are_nested(kerntide, programs):
    """By medians, which preemption does not move; the benchmark measures the averages."""
    trace = kerntide.record(programs.instrumented("probes/chains.c"), options=["--probes"])
    median = {name: row["median_cycles"] for name, row in by_name(trace).items()}
    (calibration,) = trace.table("calibration", "probes")
    pair = calibration["pair_cycles"]
    assert median["empty"] < pair / 5
    assert median["short_chain"] == pytest.approx(median["long_chain"] / 5, rel=0.07, abs=pair / 5)
    assert median["outer"] == pytest.approx(median["long_chain"], abs=20 * pair / 3)


@pytest.mark.parametrize("flags", [[], ["-DKT_PROBES_FAST"]])
def test_counts_are_exact_under_threads_signals_migration_and_fork(kerntide, programs, flags):
    program = programs.instrumented("probes/crowd.c", *flags)
    trace = kerntide.record(program, 3, 1_000_000, 2, options=["--probes"])
    total = int(trace.recording.stdout)
    assert by_name(trace)["crowded"]["count"] == total > 6_000_001
    threads = trace.table("probes", "probes", "--by", "thread", "--probe", "crowded")
    assert sum(row["count"] for row in threads) == total
    assert len([row for row in threads if row["count"] >= 1_000_000]) == 6
    processes = trace.table("probes", "probes", "--by", "process", "--probe", "crowded")
    assert sorted(row["count"] for row in processes) == [1, total - 1]


def test_thousands_of_short_threads_are_all_counted(kerntide, programs):
    trace = kerntide.record(programs.instrumented("probes/crowd.c"), 4, 10, 500,
                            options=["--probes"])
    assert by_name(trace)["crowded"]["count"] == int(trace.recording.stdout)
    assert len(trace.table("probes", "probes", "--by", "thread")) < 1000


def test_thread_sanitizer_finds_no_race(kerntide, programs):
    program = programs.build("probes/crowd.c", "-fsanitize=thread", f"-I{CHECKOUT}", INCLUDE,
                             *sorted(map(str, (CHECKOUT / "sdk").glob("*.c"))))
    trace = kerntide.record("setarch", "-R", program, 4, 60000, 3, options=["--probes"])
    assert "ThreadSanitizer" not in trace.recording.stderr
    assert by_name(trace)["crowded"]["count"] == int(trace.recording.stdout)


def test_passes_become_events_all_or_only_the_slow(kerntide, programs):
    program = programs.instrumented("probes/shapes.c", ELSEWHERE)
    every = events_of(kerntide.record(program, options=["--probe-events", "all"]), "probe")
    assert len(every) == sum(COUNTS.values())
    slow = events_of(kerntide.record(program, options=["--probe-events", "1.9ms"]), "probe")
    assert all(event["fields"]["duration_ns"] >= 1_900_000 for event in slow)
    timed = [event for event in slow if event["event"] == "timed"]
    assert 10 <= len(timed) < 100
    # An event is at the exit, so the next pass of this loop fits between two of them.
    for before, event in zip(timed, timed[1:]):
        assert event["time_ns"] - before["time_ns"] >= event["fields"]["duration_ns"] * 0.999


def test_a_program_without_probes_is_told_so(kerntide):
    trace = kerntide.record("true", options=["--probes"])
    assert "had probes" in trace.recording.stderr
    assert "record --probes" in trace.run("probes", status=1).stderr


def compile_text(folder, compiler, text, *flags):
    source = folder / ("code.cc" if "+" in compiler else "code.c")
    source.write_text(text)
    return subprocess.run([find_tool(compiler), INCLUDE, *flags, source, "-S", "-o", "-"],
                          capture_output=True, text=True)


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_performance_0_leaves_the_same_code_as_no_probes(tmp_path, compiler, level):
    body = "int f(int x) { %s x *= 3; %s return x; }\n"
    probed = "#include <kerntide/probe.h>\n" + body % (
        'PERF_ENTRY(a, "A"); PERF_ISR_ENTRY(b); PERF_SCOPE(c); InitPerfCounters();',
        "PERF_ISR_EXIT(b); PERF_EXIT(a); DumpPerfCounters();")
    results = [compile_text(tmp_path, compiler, text, level, "-DPERFORMANCE=0", *STRICT)
               for text in (probed, body % ("", ""))]
    assert results[0].stdout == results[1].stdout != "", results[0].stderr


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
@pytest.mark.parametrize("setting", ["-DPERFORMANCE=0", "-DPERFORMANCE=1"])
@pytest.mark.parametrize("body, is_right", [
    ("PERF_ENTRY(a); PERF_EXIT(a);", True),
    ("PERF_EXIT(a);", False),
    ("PERF_ENTRY(a); PERF_EXIT(b);", False),
    ("{ PERF_ENTRY(a); } PERF_EXIT(a);", False),
    ("PERF_ISR_EXIT(a); PERF_ISR_ENTRY(a);", False),
])
def test_an_exit_with_no_entry_does_not_compile(tmp_path, compiler, setting, body, is_right):
    result = compile_text(tmp_path, compiler,
                          f"#include <kerntide/probe.h>\nvoid f(void) {{ {body} }}\n", setting)
    assert (result.returncode == 0) == is_right, result.stderr


JUMP = "int work(void); int f(int bad) { %s if (bad) goto out; %s work(); %s out: %s return 0; }"


@pytest.mark.parametrize("parts, accepted_by", [
    (("PERF_ENTRY(a);", "", "", "PERF_EXIT(a);"), {"gcc", "clang"}),
    (("", "PERF_ENTRY(b);", "PERF_EXIT(b);", ""), {"gcc"}),
    (("", "PERF_ENTRY(b);", "", "PERF_EXIT(b);"), set()),
    (("", "PERF_SCOPE(b);", "", ""), set()),
])
def test_a_goto_cannot_skip_an_entry_and_reach_its_exit(tmp_path, parts, accepted_by):
    text = "#include <kerntide/probe.h>\n" + JUMP % parts
    assert {compiler for compiler in ("gcc", "clang")
            if not compile_text(tmp_path, compiler, text, "-O2").returncode} == accepted_by


def test_a_pass_may_end_on_another_thread(kerntide, programs):
    trace = kerntide.record(programs.instrumented("probes/fiber.c"), options=["--probes"])
    row = by_name(trace)["journey"]
    assert row["count"] == 1 and 20_000 <= row["total_us"] < 1000 * trace.summary()["duration_ms"]
