import re

import pytest

from support import canvas
from support.browser import samples_ending_in

ROW_HEIGHT = 19


@pytest.fixture(scope="module")
def runs(recorder, programs):
    """Three runs a side. In the new ones, `tuned` takes three times as long."""
    for name, tuned_ms in (("old.tide", 60), ("new.tide", 180)):
        recorder.record(programs.build("tunable.c"), 100, tuned_ms, options=["--repeat", 3],
                        output=name)
    return recorder


def open_comparison(browser, runs, *arguments, **state):
    runs.run("view", *arguments, "-o", "compared.html")
    return browser.open(runs.folder / "compared.html", view="compare", **state)


@pytest.mark.parametrize("between", [["--vs"], []])
def test_the_table_is_that_of_compare(browser, runs, between):
    expected = runs.answer("compare", "old.tide", "--vs", "new.tide")["tables"]["comparison"]
    rows = open_comparison(browser, runs, "old.tide", *between, "new.tide").table("comparison")
    assert (rows[0]["Function"], rows[0]["Verdict"]) == ("tuned", "slower")
    assert [(row["Function"], row["Old ms"], row["New ms"], row["Low"], row["Verdict"])
            for row in rows] == [
        (row["function"], row["base_ms"], row["new_ms"], row["low"], row["verdict"])
        for row in expected]


def test_the_totals_are_those_of_compare(browser, runs):
    cpu, elapsed = runs.answer("compare", "old.tide", "--vs", "new.tide")["tables"]["totals"]
    text = open_comparison(browser, runs, "old.tide", "--vs", "new.tide").text(".toolbar")
    for label, row in (("CPU time", cpu), ("Elapsed", elapsed)):
        shown = re.search(rf"{label} ([-+\u2212][\d.]+)%", text)[1].replace("\u2212", "-")
        assert float(shown) == pytest.approx(row["change_percent"], abs=0.06)


def test_the_flame_graph_has_each_sides_mean(browser, runs):
    old, new = (sum(samples_ending_in(runs.trace(f"{side}.{run}.tide"), "tuned")
                    for run in (1, 2, 3)) for side in ("old", "new"))
    open_comparison(browser, runs, "old.tide", "--vs", "new.tide", direction="up")
    tip = browser.hover(browser.find(".flame .tall"), 20, 1.5 * ROW_HEIGHT).splitlines()
    assert tip[0] == "tuned"
    assert float(tip[tip.index("Change") + 1].rstrip("%")) == pytest.approx(
        100 * (new / old - 1), abs=0.051)


def test_three_without_sides_stand_side_by_side(browser, runs):
    names = ["old.1.tide", "old.2.tide", "new.1.tide"]
    expected = runs.answer("compare", *names)["tables"]["comparison"]
    rows = open_comparison(browser, runs, *names).table("comparison")
    assert [row["new.1.tide ms"] for row in rows] == [row["new.1.tide ms"] for row in expected]
    assert "--vs" in browser.text(".toolbar")
    assert [row["Max ms"] for row in rows] == [row["max_ms"] for row in expected]
    assert [option.text for option in browser.all(".toolbar option:checked")] == [
        "Old: old.1.tide", "New: new.1.tide"]


def test_a_comparison_of_parts_says_so(browser, runs):
    text = open_comparison(browser, runs, "old.tide", "new.tide", "--mode", "user,kernel").text()
    assert "Made with --mode user,kernel" in text and "Whole runs" not in text


def test_each_trace_can_be_looked_at(browser, runs):
    open_comparison(browser, runs, "old.tide", "new.tide").go("Overview")
    browser.click("option", "new.2.tide (new)")
    assert browser.text('[data-tile="Samples"] strong') == str(
        runs.trace("new.2.tide").summary()["samples"])


def test_traces_without_samples_say_why_they_are_not_compared(browser, runs, events):
    assert "cannot be compared" in open_comparison(browser, runs, events.path, events.path).text()


def test_it_opens_on_verdicts_that_fit_and_a_row_leads_to_its_function(browser, runs):
    runs.run("view", "old.tide", "--vs", "new.tide", "-o", "compared.html")
    browser.resize(800, 600)
    browser.open(runs.folder / "compared.html")
    for shown in browser.find(".tabs [aria-current]", "Compare"), browser.find("td .verdict"):
        assert shown.rect["x"] + shown.rect["width"] < 780 and shown.rect["y"] < 600
    browser.click('[data-table="comparison"] td', "tuned")
    assert browser.text(".crumbs strong") == "tuned" and "tunable.c" in browser.text("main")


def test_a_zoom_keeps_its_function_in_another_trace(browser, recorder, calls, script):
    """The two have little else in common, so no number or place would find it."""
    canvas.watch(open_comparison(browser, recorder, calls.path, script.path)).go("Flame graph")
    canvas.click_text(browser, ".tall", "thread_work")
    browser.find(".filters option:nth-child(2)").click()
    assert browser.state()["trace"] == "1" and browser.text(".zoomed strong") == "thread_work"
