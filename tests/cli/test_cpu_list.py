"""`record -C` with a command, and the plans for the whole system, which tests/lab records."""

import os

import pytest

from support.known_times import FINE, Steal


def test_a_command_is_sampled_only_on_the_listed_cpus(kerntide, programs):
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("needs two CPUs")
    first, second = min(allowed), max(allowed)
    program, steal = programs.build("phases.c"), Steal()
    # It starts on the CPU that is left out, so that the other has only the second phase.
    trace = kerntide.record(program, first, second, options=["-C", second, *FINE],
                            under=["taskset", "-c", first])
    assert set(trace.totals("cpu")) == {second} and set(trace.totals("command")) == {"phases"}
    functions = trace.totals("function")
    assert "first_phase" not in functions and functions.most_common(1)[0][0] == "second_phase"
    assert trace.summary()["sampled_ms"] == pytest.approx(200, rel=0.1)
    assert trace.summary()["cpu_ms"] == steal.cpu_time(200)


@pytest.mark.parametrize("cpus, message", [("4000", "no CPU 4000"), ("1-0", "1-0"), ("x", "x")])
def test_a_bad_list_of_cpus_is_wrong_usage(kerntide, cpus, message):
    assert message in kerntide.run("record", "-C", cpus, "--", "true", status=2).stderr
    assert not kerntide.trace().path.exists()


@pytest.mark.parametrize("options, parts", [
    ("-a", {"cpus"}),
    ("-C 0", {"cpus"}),
    ("--profile DRIVER", {"cpus", "irq", "softirq"}),
])
def test_a_dry_run_lists_what_the_options_add(kerntide, options, parts):
    rows = kerntide.answer("record", "--dry-run", *options.split())["tables"]["plan"]
    assert {row["name"] for row in rows} == {"cpu-clock", "user", "kernel"} | parts
    assert not kerntide.trace().path.exists()


def test_the_whole_system_and_a_process_are_two_targets(kerntide):
    result = kerntide.run("record", "--dry-run", "-a", "-p", os.getpid(), status=2)
    assert "only one" in result.stderr
