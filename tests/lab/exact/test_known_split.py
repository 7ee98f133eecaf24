"""The example driver's 60/30/10 split, where equal loops take equal time."""

import pytest

from lab.rig import EDU_LOAD, EDU_SOURCE, assert_known_split, kernrate_section, module_file, running
from support.machine import needs_full
from support.processes import let_run
from support.programs import marked_line


@pytest.fixture(scope="module")
def trace(module_kerntide, edu_driver):
    return module_kerntide.record(EDU_LOAD, "--requests", 60, options=["-a"])


def test_the_known_split_is_found_within_five_points(trace, figure):
    percents = trace.totals("function", "--zoom", "edu_demo", column="percent")
    figure({name: round(percent, 1) for name, percent in percents.most_common(3)})
    assert_known_split(percents)


@needs_full
def test_the_hottest_line_is_in_the_hot_loop(trace, kerntide):
    named = kerntide.trace("symbolized.tide")
    trace.run("symbolize", "--symbols", module_file("edu_demo").parent, "-o", named.path)
    line = marked_line(EDU_SOURCE, "HOT LOOP")
    assert named.rows("line", "--zoom", "edu_demo")[0]["line"] in (
        f"edu_main.c:{line - 1}", f"edu_main.c:{line}")


def test_kernrate_finds_the_known_split(kerntide, edu_driver, figure):
    with running(kerntide, EDU_LOAD, "--requests", 1_000_000) as load:
        let_run(load.pid, 100)
        report = kerntide.run("kernrate", "-s", 2, "-z", "edu_demo").stdout
    rows = kernrate_section(report, "Zoomed module [edu_demo]:")[1:]
    percents = {row[0]: float(row[3].rstrip("%")) for row in rows}
    figure(percents)
    assert_known_split(percents)
