"""Probes side by side, and verdicts on their time, their count and their average."""

import itertools
import os
import re

import pytest

from support.machine import CHECKOUT

SECOND = 1_000_000
USUAL = (f"parse:100:{SECOND}", f"store:100:{SECOND}")


@pytest.fixture(scope="module")
def record(module_kerntide, programs):
    numbers = itertools.count()

    def record_passes(*passes, flags=(), options=(), status=0):
        program = programs.instrumented("probes/scripted.c", f"-I{CHECKOUT}", *flags)
        return module_kerntide.record(program, *passes, options=["--probes", *options],
                                      output=f"{next(numbers)}.tide", status=status).path.name

    return record_passes


@pytest.fixture(scope="module")
def base(record):
    return record(*USUAL)


@pytest.fixture(scope="module")
def changed(record):
    """`parse` is passed twice as often, and each pass of `store` is half as long again."""
    return record(f"parse:200:{SECOND}", f"store:100:{1.5 * SECOND}")


@pytest.fixture
def compare(module_kerntide):
    def rows_and_warnings(*arguments, **options):
        answer = module_kerntide.answer("compare", *arguments, **options)
        return ({row["name"]: row for row in answer["tables"]["comparison"]},
                "\n".join(answer["warnings"]))

    return rows_and_warnings


def verdicts(row):
    return row["verdict"], row["count_verdict"], row["average_verdict"]


def near(value):
    return pytest.approx(value, rel=0.01)


def test_side_by_side_has_time_count_and_average(compare, base, changed):
    rows, _ = compare(base, changed)
    assert list(rows) == ["parse", "store"]
    assert [rows["parse"][f"{path} count"] for path in (base, changed)] == [100, 200]
    assert rows["parse"][f"{changed} ms"] == near(200_000)
    assert rows["store"][f"{changed} average_us"] == near(1.5 * SECOND)


def test_text_shows_the_range_of_many(module_kerntide, compare, base, changed):
    inputs = [base, base, changed, base, base]
    store = compare(*inputs)[0]["store"]
    assert store["median_average_us"] == near(SECOND) and store["max_input"] == 3
    assert store["max_average_us"] == near(1.5 * SECOND) and store[f"{base}#5 count"] == 100
    text = module_kerntide.run("compare", *inputs).stdout
    assert "The range over 5 inputs" in text and max(map(len, text.splitlines())) <= 100


def test_more_passes_and_slower_passes_are_told_apart(compare, base, changed):
    rows, warnings = compare(base, "--vs", changed)
    parse, store = rows["parse"], rows["store"]
    assert verdicts(parse) == ("slower", "more", "unclear")
    assert verdicts(store) == ("slower", "same", "slower")
    assert (parse["base_ms"], parse["new_ms"]) == (near(100_000), near(200_000))
    assert (parse["base_count"], parse["new_count"]) == (100, 200)
    assert 85 < parse["low"] < 100 < parse["high"] < 115
    assert 40 < store["average_low"] < 50 < store["average_high"] < 60
    assert "only the spread of passes is known" in warnings

    rows, _ = compare(changed, "--vs", base)
    assert verdicts(rows["parse"]) == ("faster", "fewer", "unclear")
    assert verdicts(rows["store"]) == ("faster", "same", "faster")


def test_text_has_both_findings(module_kerntide, base, changed):
    text = module_kerntide.run("compare", base, "--vs", changed).stdout
    assert re.search(r"\+(49|50)\.\d% .* slower +store", text)
    assert len(re.findall(" store$", text, re.M)) == 3
    assert re.search(r"100\.0 +200\.0 +more .* unclear +parse", text)


@pytest.mark.parametrize("options, status, culprit", [
    (["--fail-above", 5], 3, "parse"), (["--fail-above", 110], 0, None),
    (["--fail-above", 5, "--probe", "store"], 3, "store"),
    (["--fail-above", 60, "--probe", "store"], 0, None),
])
def test_fail_above_goes_by_the_worst_probe(module_kerntide, base, changed, options, status,
                                            culprit):
    result = module_kerntide.run("compare", base, "--vs", changed, *options, status=status)
    assert re.findall(r"the probe (\w+) is at least", result.stderr) == [culprit] * bool(culprit)


def test_fewer_and_longer_passes_that_save_time_do_not_fail(compare, record, base):
    batched = record(f"parse:40:{2 * SECOND}", USUAL[1])
    rows, _ = compare(base, "--vs", batched, "--fail-above", 0)
    assert verdicts(rows["parse"]) == ("faster", "fewer", "slower")


def test_recordings_that_were_stopped_go_by_the_average(module_kerntide, record, base):
    def stopped(*passes):
        return record(*passes, "stay", options=["--duration", "1s"], status=None)

    busier, slower = stopped(f"parse:300:{SECOND}"), stopped(f"parse:50:{2 * SECOND}")
    result = module_kerntide.run("compare", base, "--vs", busier, "--fail-above", 5)
    assert "go by the average of a pass" in result.stderr
    result = module_kerntide.run("compare", base, "--vs", slower, "--fail-above", 5, status=3)
    assert "a pass of the probe parse" in result.stderr


def test_spread_of_passes_sets_the_interval_of_single_runs(compare, record, base):
    # Both average 1.2 s, but one by way of two passes of 11 s.
    steady = record(f"parse:100:{1.2 * SECOND}")
    uneven = record(f"parse:98:{SECOND}", f"parse:2:{11 * SECOND}")
    assert compare(base, "--vs", steady)[0]["parse"]["average_verdict"] == "slower"
    row = compare(base, "--vs", uneven, "--probe", "parse", "--drift", 0)[0]["parse"]
    # A standard deviation of 1.4 s in 100 passes, and z = 2.81 for a quarter of 2%.
    assert row["average_high"] - row["average_low"] == pytest.approx(2 * 2.81 * 14, rel=0.05)
    assert row["average_verdict"] == "unclear"


def test_median_shows_what_a_few_long_passes_hide(compare, record):
    old, new = (record(f"parse:98:{each * SECOND}", f"parse:2:{200 * SECOND}") for each in (1, 1.3))
    row = compare(old, "--vs", new)[0]["parse"]
    assert (row["average_verdict"], row["median_verdict"]) == ("unclear", "slower")
    assert row["median_low"] < 30 < row["median_high"]
    assert row["base_median_us"] == pytest.approx(SECOND, rel=0.04)


@pytest.mark.parametrize("shift, options, verdict", [
    (1.2, [], "unclear"), (1.2, ["--drift", 0], "slower"), (1.6, [], "slower")])
def test_a_median_may_drift_where_passes_can_be_shorter(compare, record, shift, options, verdict):
    """As for a copy of memory, which is a fifth slower for a while and then recovers."""
    old, new = ([record(f"parse:3:{0.9 * each * SECOND}", f"parse:997:{each * SECOND}")] * 8
                for each in (1, shift))
    assert compare(*old, "--vs", *new, *options)[0]["parse"]["median_verdict"] == verdict


def test_waiting_for_a_cpu_does_not_make_a_probe_slower(kerntide, programs):
    program = programs.instrumented("probes/working.c")
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    kerntide.record(*on_one_cpu, program, options=["--probes", "--repeat", 5], output="idle.tide")
    for _ in range(2):
        kerntide.spawn(*on_one_cpu, programs.build("errands.c"), "work:60000")
    kerntide.record(*on_one_cpu, program, options=["--probes", "--repeat", 5], output="busy.tide")
    answer = kerntide.answer("compare", "idle.tide", "--vs", "busy.tide", "--fail-above", 5)
    (row,) = answer["tables"]["comparison"]
    assert row["new_ms"] > 1.3 * 50 and "slower" not in verdicts(row)


def test_runs_that_vary_widen_the_interval(compare, record):
    def runs(*seconds):
        return [record(f"parse:{round(100 * each)}:{each * SECOND}") for each in seconds]

    rows, warnings = compare(*runs(0.7, 1, 1.3), "--vs", *runs(0.9, 1.2, 1.5))
    assert verdicts(rows["parse"]) == ("unclear",) * 3 and "one run" not in warnings
    assert rows["parse"]["average_change_percent"] == pytest.approx(20, abs=1)
    rows, _ = compare(*runs(0.99, 1, 1.01), "--vs", *runs(1.19, 1.2, 1.21))
    assert verdicts(rows["parse"]) == ("slower", "more", "slower")


def test_one_pass_in_one_run_gets_no_verdict(compare, record):
    old, new = record(f"parse:1:{SECOND}"), record(f"parse:1:{3 * SECOND}")
    rows, warnings = compare(old, "--vs", new, "--fail-above", 5)
    assert verdicts(rows["parse"]) == ("unclear", "same", "unclear")
    assert rows["parse"]["low"] is None and "under 30 passes" in warnings
    assert compare(old, old, old, "--vs", new, new, new)[0]["parse"]["verdict"] == "slower"


def test_probe_that_is_not_passed_differs_from_one_that_is_not_there(compare, record, base):
    added = record(*USUAL, f"extra:100:{SECOND}", flags=["-DEXTRA"])
    rows, warnings = compare(base, "--vs", added, "--fail-above", 5)
    assert rows["extra"]["base_ms"] is None and verdicts(rows["extra"]) == ("unclear",) * 3
    assert "extra: not in every trace" in warnings
    assert compare(base, added)[0]["extra"][f"{base} count"] is None

    idle = record(*USUAL, flags=["-DEXTRA"])
    rows, _ = compare(idle, "--vs", added, "--fail-above", 5, status=3)
    assert rows["extra"]["base_ms"] == 0 and rows["extra"]["change_percent"] is None
    assert verdicts(rows["extra"]) == ("slower", "more", "unclear")


def test_difference_in_fences_is_pointed_out(compare, record, base):
    _, warnings = compare(base, record(*USUAL, flags=["-DKT_PROBES_FAST"]))
    assert "KT_PROBES_FAST in only some" in warnings


def test_samples_are_compared_unless_probes_are_asked_for(module_kerntide, compare, record, base):
    both = record(*USUAL, "parse:3000000:0", options=["-F", 997])
    assert "function" in module_kerntide.answer("compare", both, both)["tables"]["comparison"][0]
    assert set(compare(both, both, "--by", "probe")[0]) == {"parse", "store"}
    assert set(compare(base, both)[0]) == {"parse", "store"}
    assert "--by probe" in module_kerntide.run("compare", both, base, status=1).stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["--probe", "prase"], 1, "did you mean 'parse'"),
    (["--pid", 1], 1, "was passed in any trace"),
    ([CHECKOUT / "tests" / "fixtures" / "program.tide"], 1, "holds no probes"),
    (["--by", "probe,thread"], 2, "by name alone"),
    (["--by", "probe", "--zoom", "libc"], 2, "are for samples"),
    (["--by", "function"], 1, "--by probe"),
])
def test_mistakes_are_explained(module_kerntide, base, changed, arguments, status, message):
    result = module_kerntide.run("compare", base, changed, *arguments, status=status)
    assert message in result.stderr
