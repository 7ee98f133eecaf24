"""Sampling with -e, on the kernel's own sources. tests/lab/arm64 has those of a PMU."""

import json
import os

import pytest

from support.checks import has_calls
from support.known_times import FINE
from support.machine import needs_root, needs_user_only_sampling
from support.processes import wait_until
from support.programs import marked_line
from support.sessions import Sessions

PAGES = 8000
INTERVAL = 20
SPIN_MS = 200
BOTH = ["-F", 997, "-e", f"page-faults@{INTERVAL}"]
# Few PMUs have it.
ABSENT = "L1-icache-prefetch-misses"
# The count towards the next sample is kept for each CPU.
ON_ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]


@pytest.fixture(scope="module")
def program(programs):
    return programs.build("faults_and_spins.c")


@pytest.fixture(scope="module")
def both(module_kerntide, program):
    return module_kerntide.record(*ON_ONE_CPU, program, PAGES, SPIN_MS, 0, options=BOTH)


@pytest.fixture(scope="module")
def absent(module_kerntide):
    if module_kerntide.run("record", "-e", ABSENT, "--", "true", status=None).returncode == 0:
        pytest.skip(f"this CPU counts {ABSENT}")
    return ABSENT


def by(rows, key):
    return {row[key]: row for row in rows}


def sources_of(trace):
    return by(trace.table("sources", "info"), "source")


def about(faults):
    return pytest.approx(faults, abs=2 * INTERVAL)


def test_samples_match_the_interval_and_land_where_the_events_were(both):
    faults = both.totals("function", "--source", "page-faults", column="value")
    assert (faults["touch_many"], faults["touch_few"]) == (about(6000), about(2000))
    source = sources_of(both)["page-faults"]
    assert (source["interval"], source["status"]) == (INTERVAL, "counted")
    assert source["value"] == source["samples"] * INTERVAL
    assert source["value"] == pytest.approx(source["count"], rel=0.02)


def test_each_source_has_its_own_stacks(both):
    stacks = both.stacks("--side-by-side")

    def samples(source, function):
        return sum(count for stack, count in stacks.items()
                   if stack[:2] == (source, "_start") and has_calls(stack, "main", function))
    assert samples("[page-faults]", "touch_many") * INTERVAL == about(6000)
    assert samples("[cpu-clock]", "spin") == pytest.approx(SPIN_MS, rel=0.15)
    assert "counted alike" in both.run("export").stderr


def test_rows_for_programs_keep_their_columns_and_never_add_sources_up(both):
    rows = both.rows("function")
    for source, is_timer in (("cpu-clock", True), ("page-faults", False)):
        own = [row for row in rows if row["source"] == source]
        assert sum(row["percent"] for row in own) == pytest.approx(100, abs=0.5)
        assert all((row["ms"] is not None) == is_timer and not row["estimate"] for row in own)
    assert both.summary()["samples"] == sum(row["samples"] for row in rows)
    assert both.summary()["sampled_ms"] == pytest.approx(
        sum(row["ms"] or 0 for row in rows), abs=0.1)


def test_text_sets_the_sources_side_by_side(both):
    lines = [line.split() for line in both.run("report", "--by", "function").stdout.splitlines()]
    assert ["cpu-clock", "ms", "page-faults", "events", "function"] in lines
    rows = by(both.rows("function", "--side-by-side"), "function")
    assert rows["touch_many"]["page-faults value"] == about(6000)
    assert rows["spin"]["cpu-clock ms"] == pytest.approx(SPIN_MS, rel=0.15)
    assert {"spin", "touch_many"} == set(by(
        both.rows("function", "--side-by-side", "--top", 2, "--mode", "user"), "function"))


@pytest.mark.parametrize("table, words, key, name, faults", [
    ("calls", ["--tree"], "function", "touch_many", 6000),
    ("calls", ["--tree"], "function", "main", 8000),
    ("calls", ["--callers", "touch_few"], "function", "main", 2000),
    ("module_calls", ["--calls", "faults_and_spins"], "function", "touch_few", 2000),
])
def test_calls_are_weighed_for_each_source(both, table, words, key, name, faults):
    rows = [row for row in both.table(table, "report", *words) if row[key] == name]
    assert sum(row["page-faults value"] for row in rows) == about(faults)


def test_a_branch_that_is_hot_in_any_source_is_kept(both):
    rows = both.table("calls", "report", "--tree", "--mode", "user", "--min-percent", 50)
    assert {"spin", "touch_many"} <= set(by(rows, "function"))
    assert "touch_few" not in by(rows, "function")


def test_processes_have_each_source(both):
    row = by(both.table("processes", "report", "--system"), "process")["faults_and_spin"]
    assert PAGES - INTERVAL <= row["page-faults value"] <= PAGES + 500


def test_an_instruction_shows_each_source(both):
    rows = both.table("instructions", "annotate", "touch_many")
    store = max(rows, key=lambda row: row["page-faults samples"])
    assert store["line"] == marked_line("faults_and_spins.c", "the faulting store")
    assert store["page-faults value"] == about(6000) and store["page-faults percent"] > 99
    assert all(row["samples"] == row["page-faults samples"] + row["cpu-clock samples"]
               for row in rows)


def test_each_source_is_compared(kerntide, both, program):
    more = kerntide.record(*ON_ONE_CPU, program, 2 * PAGES, SPIN_MS, 0, options=BOTH)
    tables = kerntide.answer("compare", both.path, "--vs", more.path)["tables"]
    row = by(tables["comparison page-faults"], "function")["touch_many"]
    assert (row["change_percent"], row["verdict"]) == (pytest.approx(100, abs=2), "slower")
    spin = by(tables["comparison"], "function")["spin"]
    assert spin["base_ms"] == pytest.approx(SPIN_MS, rel=0.15)
    kerntide.run("compare", both.path, "--vs", more.path, "--source", "page-faults",
                 "--fail-above", 50, status=3)


def test_counts_of_different_things_get_no_verdict(kerntide, program):
    for source in ("page-faults", "minor-faults"):
        kerntide.record(program, 400, 0, 0, options=["-e", f"{source}@10"], output=source)
    result = kerntide.run("compare", "page-faults", "--vs", "minor-faults", status=1)
    assert "no change can be worked out" in result.stderr


def test_only_what_is_named_is_sampled(kerntide, program):
    trace = kerntide.record(program, 400, 20, 0, options=["-e", "page-faults@10,minor-faults@40"])
    assert {name: row["interval"] for name, row in sources_of(trace).items()} == {
        "page-faults": 10, "minor-faults": 40}
    assert trace.summary()["sampled_ms"] is None


def test_two_timers_do_not_count_the_time_twice(kerntide, program):
    trace = kerntide.record(program, 0, 100, 0, options=[*FINE, "-e", "cpu-clock@500000"])
    assert set(sources_of(trace)) == {"cpu-clock", "cpu-clock@500000"}
    assert trace.summary()["sampled_ms"] == pytest.approx(100, rel=0.12)


@needs_root
def test_context_switches_have_the_stack_that_slept(kerntide, program):
    trace = kerntide.record(program, 0, 0, 30, options=["-e", "context-switches@1"])
    assert 30 <= sum(count for stack, count in trace.stacks().items() if "nap" in stack) <= 60


@needs_user_only_sampling
def test_what_happens_only_in_the_kernel_is_not_counted_without_it(ordinary_kerntide, program):
    trace = ordinary_kerntide.record(program, 400, 0, 5, options=["-e", "cs@1,page-faults@10"])
    sources = sources_of(trace)
    assert (sources["cs"]["status"], sources["cs"]["samples"]) == ("not counted", None)
    assert sources["page-faults"]["samples"] + sources["page-faults"]["lost"] >= 38


def test_a_source_that_does_not_work_is_never_replaced(kerntide, absent):
    result = kerntide.run("record", "-e", absent, "--", "touch", "ran", status=125)
    assert absent in result.stderr and "these work here" in result.stderr
    result = kerntide.run("record", "--strict", "-e", f"page-faults:u,{absent}", "--",
                          "touch", "ran", status=125)
    assert absent in result.stderr and not list(kerntide.folder.iterdir())


@pytest.mark.parametrize("option", ["-e", "--pmc"])
def test_a_recording_of_nothing_but_its_context_is_refused(kerntide, absent, option):
    for rest in (["--trace", "process,thread,image,module"], ["-e", absent, "--pmc", absent]):
        kerntide.run("record", option, absent, *rest, "--", "touch", "ran", status=125)
    assert not list(kerntide.folder.iterdir())


def test_beside_others_it_is_not_counted_and_never_zero(kerntide, program, absent):
    trace = kerntide.record(program, 400, 0, 0, options=["-e", f"{absent},page-faults@10"])
    assert f"{absent} was not counted" in trace.recording.stderr
    assert f"{absent}: not counted" in trace.run("report").stdout
    source = sources_of(trace)[absent]
    assert [source[column] for column in ("samples", "value", "count")] == [None] * 3
    for rows in (trace.rows("function", "--side-by-side"),
                 trace.table("instructions", "annotate", "touch_many")):
        assert {row[f"{absent} samples"] for row in rows} == {None}
    result = trace.run("compare", "--source", absent, trace.path, status=1)
    assert "was not counted in" in result.stderr
    assert f"{absent} is not compared" in trace.run("compare", trace.path).stderr


def test_a_source_that_lost_samples_is_an_estimate_and_the_others_are_not(without_bpf, program):
    trace = without_bpf.record(program, 20_000, 0, 0,
                               options=["-e", "page-faults@2,major-faults@1", "--buffer", "128K"])
    sources = sources_of(trace)
    flooded = sources["page-faults"]
    assert (flooded["status"], sources["major-faults"]["status"]) == ("estimate", "counted")
    left_over = flooded["count"] - 2 * (flooded["samples"] + flooded["lost"])
    assert 0 <= left_over <= os.cpu_count()
    assert "~page-faults" in trace.run("report").stdout


def test_every_event_is_kept_or_counted_as_lost_while_the_recorder_is_stopped(kerntide, programs):
    trace = kerntide.record("sh", "-c", 'kill -STOP $PPID; "$0" 100; kill -CONT $PPID',
                            programs.build("fault_burst.c"),
                            options=["-e", "page-faults", "--buffer", "512K"])
    faults = sources_of(trace)["page-faults"]
    assert faults["lost"] > 0 and faults["samples"] + faults["lost"] == faults["count"]
    assert trace.summary()["lost"] == faults["lost"]


def test_an_interval_that_was_never_reached_is_explained(kerntide):
    trace = kerntide.record("true", options=["-e", "page-faults@1000000"])
    assert "its interval is 1,000,000; lower that" in trace.warnings()
    assert "-F" not in trace.warnings()


@pytest.mark.parametrize("request_, message", [
    ("page-fualts", "page-faults"),
    ("page-faults@0", "SOURCE[@INTERVAL]"),
    ("page-faults@often", "often"),
    ("page-faults,", "SOURCE[@INTERVAL]"),
    ("cpu-clock@1", "from 10000"),
])
def test_a_wrong_request_is_explained_before_the_command_runs(kerntide, request_, message):
    result = kerntide.run("record", "-e", request_, "--", "touch", "ran", status=2)
    assert message in result.stderr
    assert not list(kerntide.folder.iterdir())


@pytest.fixture
def faulting_pid(kerntide, program):
    return kerntide.spawn("sh", "-c", f"while :; do {program} 400 0 5; done").pid


def test_a_session_samples_and_can_be_saved(kerntide, faulting_pid):
    with Sessions(kerntide) as sessions:
        sessions.start("faults", "-p", faulting_pid, "-e", "page-faults@10", "--circular", "1M")
        sessions.wait_for("faults", samples=200)
        for trace in (sessions.save("faults"), sessions.stop("faults")):
            assert trace.totals("function").most_common(1)[0][0] == "touch_many"
            assert sources_of(trace)["page-faults"]["count"] >= 2000


def test_kernrate_has_hits_for_each_source(kerntide, faulting_pid):
    def zoomed():
        result = kerntide.run("kernrate", "-p", faulting_pid, "-s", 0.4, "-i", "page-faults", 10,
                              "-z", "faults_and_spins", "--format", "json", status=None)
        return json.loads(result.stdout)["tables"].get("zoom_faults_and_spins")

    rows = []
    wait_until(lambda: rows.extend(zoomed() or []) or rows, "the program has run")
    row = by(rows, "function")["touch_many"]
    assert row["page-faults hits"] > row["hits"] and row["page-faults percent"] > 60
    assert row["page-faults events_per_s"] == row["page-faults hits"] * 10 * 1000 // row["msec"]


@needs_root
def test_tracepoints_of_one_subsystem_are_not_of_one_unit(kerntide):
    names = ["sched:sched_process_fork", "sched:sched_process_exec"]
    trace = kerntide.record("sh", "-c", "/bin/true; :", options=["-e", ",".join(names)])
    assert [row["unit"] for row in sources_of(trace).values()] == names


def test_a_clock_of_one_mode_is_not_blamed_for_missing_the_other(kerntide):
    trace = kerntide.record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000",
                            options=["-e", "task-clock:u"])
    assert "samples cover only" not in trace.warnings()
