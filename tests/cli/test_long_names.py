"""A terminal shows the method of a long C++ name, and tells different functions apart."""

import re

import pytest

from support.processes import Terminal


@pytest.fixture(scope="module")
def trace(module_kerntide, programs):
    return module_kerntide.record(programs.build("long_names.cc"))


def shown(trace, *arguments, columns=80):
    text = Terminal(trace.kerntide, *arguments, trace.path, columns=columns, rows=50).finish()
    return [line for line in text.splitlines() if not line.startswith(("warning:", "kerntide:"))]


@pytest.mark.parametrize("columns", [80, 120])
@pytest.mark.parametrize("question", [
    ["report"], ["report", "--tree"], ["report", "--inclusive"], ["compare", "trace.tide"],
    ["query", "SELECT function, count(*) FROM samples GROUP BY 1"],
], ids=" ".join)
def test_rows_show_their_methods_and_differ(trace, question, columns):
    rows = [line for line in shown(trace, *question, columns=columns) if "advance" in line]
    assert sorted(re.search(r"true|false", row)[0] for row in rows) == ["false", "true"]
    assert max(map(len, rows)) <= columns


def test_a_folded_name_can_be_given_back(trace):
    # How much of its start is left depends on the modules that happened to be sampled.
    (name,) = re.findall(r"\S*Matcher<…false>::advance", "\n".join(shown(trace, "report")))
    first, second, *_ = trace.table("calls", "report", "--callers", name)
    assert first["function"].endswith("false>::advance") and "std::map" in first["function"]
    assert second["function"].endswith("false>::search")


def test_annotate_folds_its_heading_and_its_callees(trace):
    lines = shown(trace, "annotate", "…true>::search", columns=120)
    assert any(line.startswith("engine::detail::Matcher<…>::search() in long_") for line in lines)
    assert any(re.search(r"<.*::advance>", line) for line in lines)


def test_a_pipe_gets_whole_names(trace):
    assert "…" not in trace.run("report", "--tree").stdout
