"""The flame graph and the call tree."""

from collections import Counter

import pytest

from support.browser import Keys, samples_ending_in, selection_flags

ROW_HEIGHT = 19


def frame_at(browser, depth, x=20):
    """The lines of the tooltip of the frame there."""
    return browser.hover(browser.find(".flame .tall"), x, (depth + 0.5) * ROW_HEIGHT).splitlines()


def heaviest_path(trace):
    """Of `report --tree`, the rows from the first root down through each first child."""
    rows = trace.table("calls", "report", "--tree")
    length = next(index for index, row in enumerate([*rows, {}]) if row.get("depth") != index)
    return rows[:length]


def test_the_left_edge_is_the_heaviest_path(browser, calls):
    browser.open(calls.page, view="flame")
    for row in heaviest_path(calls)[:6]:
        tip = frame_at(browser, row["depth"] + 1)
        assert (tip[0], tip[-1]) == (row["function"], f"{row['total_samples']:,} samples")


def test_inverted_it_starts_from_the_hottest_function(browser, calls):
    browser.open(calls.page, view="flame")
    browser.click("button", "Inverted")
    tip = frame_at(browser, 1)
    samples = samples_ending_in(calls, "leaf")
    assert (tip[0], tip[-1]) == ("leaf", f"{samples} samples")
    assert frame_at(browser, 2)[0] == "often"


def test_an_inverted_tree_follows_one_selection_after_another(browser, calls):
    browser.open(calls.page, view="tree", direction="up", search="leaf")
    for from_x, to_x in ((50, 300), (200, 1300), (100, 700)):
        browser.drag(browser.find(".strip"), from_x, to_x, 20)
        expected = Counter()
        for stack, count in calls.stacks(*selection_flags(browser.state())).items():
            if stack[-1] == "leaf":
                expected[stack[-2]] += count
        browser.click('[data-table="calls"] .twisty')
        shown = {row["Function"]: row["Samples"] for row in browser.table("calls")}
        assert {name: shown[name] for name in expected} == expected != {}


def test_a_click_zooms_and_back_undoes_it(browser, calls):
    browser.open(calls.page, view="flame", direction="up")
    assert frame_at(browser, 2, x=1300)[:1] != ["often"]
    browser.click_at(browser.find(".flame .tall"), 20, 2.5 * ROW_HEIGHT)
    assert frame_at(browser, 2, x=1300)[0] == browser.text(".zoomed strong") == "often"
    browser.back()
    assert frame_at(browser, 2, x=1300)[:1] != ["often"]


def test_the_keys_move_and_zoom(browser, calls):
    browser.open(calls.page, view="flame", direction="up")
    browser.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert browser.text(".zoomed strong") == "recurse"
    browser.press(Keys.BACKSPACE)
    assert browser.text(".zoomed strong") == "leaf"
    browser.press(Keys.ESCAPE)
    assert "zoom" not in browser.state()


def test_a_search_counts_each_sample_once(browser, calls):
    stacks = calls.stacks()
    share = 100 * sum(count for stack, count in stacks.items() if "recurse" in stack)
    browser.open(calls.page, view="flame").search("recurse")
    assert browser.text(".matches").endswith(f"{share / stacks.total():.1f}%")


def test_kernel_and_user_are_told_apart(browser, system):
    browser.open(system.page, view="flame", focus="edu_checksum_payload", direction="up")
    places = [frame_at(browser, depth)[2] for depth in range(8)]
    assert places[0] == "[edu_demo], kernel" and any(", user" in place for place in places)


def test_the_tree_has_the_reports_figures(browser, calls):
    browser.open(calls.page, view="tree")
    for row, known in zip(browser.table("calls"), heaviest_path(calls)[:6]):
        assert (row["Function"], row["Samples"]) == (known["function"], known["total_samples"])
        assert (row["Total ms"], row["Self ms"]) == pytest.approx(
            (known["total_ms"], known["self_ms"]), abs=0.01)


def test_the_tree_opens_and_closes_by_keys(browser, calls):
    browser.open(calls.page, view="tree", direction="up")
    closed = browser.row_count("calls")
    browser.press(Keys.RIGHT)
    assert [row["Function"] for row in browser.table("calls")[:4]] == [
        "leaf", "often", "recurse", "seldom"]
    browser.press(Keys.DOWN, Keys.LEFT, Keys.LEFT)
    assert browser.row_count("calls") == closed


@pytest.mark.parametrize("function", ["leaf", "recurse"])
def test_callers_are_those_of_the_report(browser, calls, function):
    expected = {row["function"]: row["total_ms"]
                for row in calls.table("calls", "report", "--callers", function)
                if row["depth"] == 1}
    browser.open(calls.page, view="tree", focus=function, direction="up")
    assert {row["Function"]: row["Total ms"] for row in browser.table("callers")} == pytest.approx(
        expected, abs=0.01)


def test_callees_count_recursion_once(browser, calls):
    inside = sum(count for stack, count in calls.stacks().items() if "recurse" in stack)
    browser.open(calls.page, view="tree", focus="recurse")
    assert browser.table("calls")[0]["Samples"] == inside


def test_waiting_is_weighed_by_blocked_time(browser, events):
    (sleep,) = [row for row in events.table("waits", "waits") if row["reason"] == "sleep"]
    browser.open(events.page, view="tree", focus="do_nanosleep")
    assert browser.find('button[aria-pressed="true"]').text == "Waiting"
    assert browser.table("calls")[0]["Total ms"] == pytest.approx(sleep["ms"], abs=0.01)


def test_a_search_without_a_match_has_no_callers(browser, calls):
    browser.open(calls.page, view="tree", search="no such function")
    assert browser.table("calls") == browser.table("callers") == browser.table("callees") == []
