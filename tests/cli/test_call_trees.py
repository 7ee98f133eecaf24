"""--tree, --callers and folded stacks, on a program whose calls are known."""

import re
from collections import Counter

import pytest
from pytest import approx


@pytest.fixture(scope="module")
def trace(module_kerntide, programs):
    return module_kerntide.record(programs.build("calls.c"))


def by_path(trace, *arguments):
    """The rows of a tree, by the functions that lead to each."""
    rows, path = {}, ()
    for row in trace.table("calls", "report", *arguments):
        assert row["depth"] <= len(path)
        path = (*path[:row["depth"]], row["function"])
        rows[path] = row
    return rows


def test_the_tree_divides_time_between_callers(trace):
    tree = {path[path.index("main"):]: row
            for path, row in by_path(trace, "--tree").items() if "main" in path}
    for path, percent in [(["often"], 50), (["seldom"], 16.7), (["recurse"] * 5, 33.3)]:
        leaf = tree[("main", *path, "leaf")]
        assert leaf["total_ms"] / tree[("main",)]["total_ms"] * 100 == approx(percent, abs=6)
        assert leaf["self_ms"] > 0.8 * leaf["total_ms"]


def test_each_total_is_its_own_time_plus_its_childrens(trace):
    tree = by_path(trace, "--tree")
    for path, row in tree.items():
        children = sum(child["total_ms"] for key, child in tree.items() if key[:-1] == path)
        assert row["total_ms"] == approx(row["self_ms"] + children, abs=0.001), path
    roots = sum(row["total_ms"] for row in tree.values() if row["depth"] == 0)
    assert roots == approx(trace.summary()["sampled_ms"], abs=0.001)


def test_callers_lead_from_the_function_up(trace):
    callers = by_path(trace, "--callers", "leaf")
    total_ms = callers[("leaf",)]["total_ms"]
    for path, share in [(["often"], 0.5), (["seldom"], 0.167), (["recurse"] * 5, 0.333)]:
        assert callers[("leaf", *path, "main")]["total_ms"] / total_ms == approx(share, abs=0.06)


def test_callers_of_one_modules_function_leave_out_its_namesakes(kerntide, programs):
    trace = kerntide.record("sh", "-c", '"$0"; "$1" 100', programs.build("calls.c"),
                            programs.build("shares.c"))
    totals = {}
    for module in ("calls", "shares"):
        root = by_path(trace, "--callers", f"{module}:main")["main", ]
        alone = by_path(trace, "--callers", "main", "--process", module)["main", ]
        assert (root["module"], root["total_samples"]) == (module, alone["total_samples"])
        totals[module] = root["total_samples"]
    assert by_path(trace, "--callers", "main")["main", ]["total_samples"] == sum(totals.values())
    assert "main" in trace.run("report", "--callers", "calls:mian", status=1).stderr
    assert "cals" in trace.run("report", "--callers", "cals:main", status=1).stderr
    assert trace.table("calls", "report", "--callers", "libc.so.6:main") == []


def test_a_recursive_function_is_counted_once_for_each_sample(trace):
    callers = by_path(trace, "--callers", "recurse")
    assert callers[("recurse",)]["percent"] == approx(33.3, abs=6)
    into_main = sum(row["total_ms"] for path, row in callers.items() if path[-1] == "main")
    assert into_main == approx(callers[("recurse",)]["total_ms"], abs=0.001)


@pytest.mark.parametrize("options", [[], ["--no-inline"], ["--to", "200ms"]])
def test_inclusive_times_agree_with_the_folded_stacks(trace, options):
    total, own = Counter(), Counter()
    for line in trace.run("export", "--format", "folded", *options).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        names = [name for name in stack.split(";") if name != "[truncated]"]
        total.update(dict.fromkeys(names, int(count)))
        own[names[-1]] += int(count)
    rows = trace.table("samples", "report", "--inclusive", *options)
    assert {row["function"]: (row["total_samples"], row["self_samples"]) for row in rows
            if row["total_samples"]} == {name: (total[name], own[name]) for name in total}
    times = [row["total_ms"] for row in rows]
    assert times == sorted(times, reverse=True)
    assert trace.table("samples", "report", "--inclusive", "--top", 2, *options) == rows[:2]


def test_inclusive_with_zoom_divides_the_modules_time(trace):
    rows = trace.table("samples", "report", "--inclusive", "--zoom", "calls")
    flat = trace.table("samples", "report", "--zoom", "calls")
    assert sum(row["self_ms"] for row in rows) == approx(sum(row["ms"] for row in flat), abs=0.001)
    assert "main" in [row["function"] for row in rows]


def test_min_percent_leaves_out_small_branches(trace):
    text = trace.run("report", "--tree", "--min-percent", 25).stdout
    assert "often" in text and "seldom" not in text


def test_text_folds_a_deep_recursion_and_keeps_its_fork_and_ends(kerntide, programs):
    trace = kerntide.record(programs.build("deep_recursion.c"))
    nodes = len(trace.table("calls", "report", "--tree"))
    text = trace.run("report", "--tree").stdout
    # The first call, the fork, and the branch of it that goes on down.
    assert 3 <= len(re.findall(r" descend$", text, re.M)) < 50
    assert " bottom\n" in text and " halfway\n" in text
    omitted = re.search(r"\(([\d,]+) more rows; .*recursive.*--min-percent 0", text)[1]
    assert len(re.findall(r"^ *[\d.]+%  ", text, re.M)) == nodes - int(omitted.replace(",", ""))
    assert trace.run("report", "--tree", "--min-percent", 0).stdout.count(" descend\n") >= 1501
    assert trace.run("report", "--callers", "bottom").stdout.count("\n") < 50


def test_an_unknown_function_gets_a_suggestion(trace):
    assert "seldom" in trace.run("report", "--callers", "seldum", status=1).stderr


def test_folded_stacks_are_names_from_the_root_and_a_count(trace):
    lines = trace.run("export", "--format", "folded").stdout.splitlines()
    assert all(re.fullmatch(r"[^;]+(;[^;]+)* [1-9]\d*", line) for line in lines)
    stacks = trace.stacks()
    assert len(stacks) == len(lines) and stacks.total() == trace.summary()["samples"]
    hottest = stacks.most_common(1)[0][0]
    assert (hottest[0], *hottest[-3:]) == ("_start", "main", "often", "leaf")
