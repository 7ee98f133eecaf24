"""The two command lines of Microsoft's "Analyze Driver Performance", on the example driver."""

import time

import pytest

from lab.rig import EDU_LOAD, EDU_SPLIT, kernrate_section, module_file, recording, running

COMMON = "kernrate -v 3 -b 4 -f -m -ts".split()


def run_under_load(kerntide, options, output, *more_options):
    with running(kerntide, EDU_LOAD, "--seconds", 100, "--interrupts"):
        with recording(kerntide, *more_options, output=output, command=[*options, "-yr"]) as trace:
            time.sleep(3)
    return trace


def section(trace, title):
    return kernrate_section(trace.recording.stdout, title)


@pytest.fixture(scope="module")
def baseline(module_kerntide, edu_driver):
    return run_under_load(module_kerntide, COMMON, "baseline.kv")


@pytest.fixture(scope="module")
def zoomed(module_kerntide, edu_driver):
    options = [*COMMON, "-j", module_file("edu_demo").parent]
    return run_under_load(module_kerntide, options, "driverbase.kv",
                          "-z", "edu_demo", "-z", "kernel", "-z", "overlay")


def test_the_baseline_has_kernrates_sections_in_its_order(baseline):
    titles = ["Machine:", "Command line: kernrate -v 3 -b 4 -f -m -ts -yr baseline.kv",
              "Source: Time", "Overall Summary", "Context Switches", "Page Faults", "I/O Read",
              "Process Summary", "Results for Kernel Mode:", "Results for Kernel Mode, per CPU"]
    places = [baseline.recording.stdout.index(title) for title in titles]
    assert places == sorted(places)
    assert "Results for User Mode" not in baseline.recording.stdout
    assert [row[0] for row in section(baseline, "Overall Summary")[1:]] == ["0", "1", "all"]


def test_the_baselines_hits_are_those_of_the_trace_that_it_keeps(baseline):
    heading, *rows = section(baseline, "Results for Kernel Mode:")
    assert heading[:5] == ["Module", "Hits", "msec", "%Total", "Events/Sec"]
    hits = {row[0]: int(row[1]) for row in rows}
    assert hits == baseline.totals("module", "--mode", "kernel,idle")
    assert hits["[edu_demo]"] > 200


def test_the_trace_is_finished_and_has_the_interrupts(baseline):
    assert baseline.summary()["finished"]
    assert "[edu_demo]" in [row["module"] for row in baseline.table("modules", "interrupts")]


def test_the_second_line_as_printed_is_told_of_its_missing_dash(kerntide):
    result = kerntide.run(*COMMON, "j", r"c:\mydriver\symbols", "-yr", "driverbase.kv",
                          "-z", "edu_demo", status=2)
    assert "did you mean -j" in result.stderr and not list(kerntide.folder.iterdir())


def test_the_second_line_has_the_hits_of_the_drivers_functions(zoomed):
    rows = section(zoomed, "Zoomed module [edu_demo]:")[1:]
    hits = {row[0]: int(row[1]) for row in rows}
    assert hits == zoomed.totals("function", "--zoom", "edu_demo") and set(EDU_SPLIT) <= set(hits)


def test_each_zoomed_module_is_reported_even_without_hits(zoomed):
    for title in ("Zoomed module [kernel]:", "Zoomed module [overlay]:",
                  "Zoomed module [edu_demo], per CPU", "Buckets of [edu_demo]: 4 bytes"):
        assert title in zoomed.recording.stdout


def test_the_symbol_folder_is_used_and_named(zoomed):
    assert str(module_file("edu_demo")) in zoomed.recording.stdout
    assert zoomed.rows("line", "--zoom", "edu_demo")[0]["line"].startswith("edu_main.c:")


def test_user_mode_is_added_on_request(kerntide):
    tables = kerntide.answer("kernrate", "-a", "-s", 1)["tables"]
    assert "user_modules" in tables and "kernel_modules" in tables
