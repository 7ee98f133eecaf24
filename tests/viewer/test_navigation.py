"""A row leads to its next question, and there is a way back."""

import pytest

from support import canvas
from support.browser import Keys
from support.machine import needs_root


@pytest.fixture(scope="module")
def waiting(recorder, programs, paged):
    return paged(recorder.record(programs.build("waiting.c"), options=["--profile", "waits"],
                                 output="waiting.tide"))


@needs_root
def test_a_blocked_stretch_shows_its_stack_and_leads_to_its_waker(browser, waiting):
    canvas.watch(browser.open(waiting.page, view="waits", search="pipe"))
    browser.click('[data-table="waits"] td', "producer")
    browser.click("a", "See the longest on the timeline")
    ((x, y),) = canvas.frames(browser, ".tall")
    browser.click(".marked-item a", "Close")
    browser.click_at(browser.find(".timeline .tall"), round(x), round(y))
    stack = [frame.get_attribute("title") for frame in browser.all(".marked-item .frames li")]
    assert stack[stack.index("read_the_pipe") + 1] == "play"
    assert browser.text(".track-label.marked").startswith("reader")
    browser.click(".marked-item .links a")
    assert browser.text(".track-label.marked").startswith("producer")
    browser.click("a", "Back to the wait")
    assert "read_the_pipe" in browser.text(".marked-item .frames")


def test_an_events_link_scrolls_to_its_thread(browser, events):
    browser.resize(1024, 560)
    browser.open(events.page, view="events")
    browser.find('[data-table="events"]').send_keys(Keys.END)
    thread = browser.table("events")[-1]["Thread"]
    browser.click(".details a")
    browser.settle()
    tall, label = browser.find(".timeline .tall"), browser.find("button.track-label.marked")
    assert label.get_attribute("title").startswith(thread) and tall.get_property("scrollTop") > 0
    assert 0 <= label.rect["y"] - tall.rect["y"] < tall.rect["height"] - label.rect["height"]


def test_functions_without_time_of_their_own_are_found(browser, shapes):
    browser.open(shapes.page, view="code", search="__libc_start_main")
    assert browser.table("totals")[0]["Function"].startswith("__libc_start_main")
    browser.press(Keys.ESCAPE)
    browser.search("outer_inline")
    (row,) = browser.table("totals")
    assert row["Samples"] == sum(
        count for stack, count in shapes.stacks().items() if "outer_inline" in stack)
    browser.click('[data-table="totals"] td')
    assert [row["Function"] for row in browser.table("callers")] == ["host"]
    browser.click("a", "Source")
    assert browser.text(".crumbs strong") == "host"


def test_each_view_keeps_its_search_and_back_undoes_one(browser, calls):
    def search_of(view=None):
        if view:
            browser.go(view)
        return browser.find("input[type=search]").get_property("value")

    browser.open(calls.page, view="code").search("leaf")
    assert search_of("Flame graph") == ""
    browser.search("often")
    assert (search_of("Functions"), search_of("Flame graph")) == ("leaf", "often")
    browser.press("/")
    browser.press("seldom")
    browser.wait_for(lambda: browser.state().get("search") == "seldom")
    for expected in ("often", "leaf"):
        browser.back().wait_for(lambda: search_of() == expected)
    browser.press("/")
    browser.press(Keys.ESCAPE)
    browser.wait_for(lambda: "search" not in browser.state())


def test_runs_follow_the_chosen_handler_and_the_search(browser, system):
    browser.open(system.page, view="interrupts").click("button", "Per CPU")
    browser.search("timer")
    rows = browser.table("interrupts")
    assert len(rows) > 1 and browser.row_count("runs") == sum(row["Count"] for row in rows)
    assert {run["Handler"] for run in browser.table("runs")} <= {row["Handler"] for row in rows}
    browser.click('[data-table="interrupts"] tr:nth-child(2) td')
    assert browser.row_count("runs") == rows[1]["Count"]
    assert {(run["Handler"], run["CPU"]) for run in browser.table("runs")} == {
        (rows[1]["Handler"], rows[1]["CPU"])}


def test_the_keys_do_what_the_help_says(browser, system):
    def window():
        state = browser.state()
        return [int(state.get(edge, 0)) for edge in ("left", "right")]

    def change(read, *keys):
        """How both ends move."""
        before = read()
        browser.press(*keys)
        browser.wait_for(lambda: read() != before)
        return "".join("-=+"[(new >= old) + (new > old)] for old, new in zip(before, read()))

    def selected():
        return [int(browser.state().get(edge, 0)) for edge in ("from", "to")]

    browser.open(system.page, **{"from": 400_000_000, "to": 500_000_000})
    # The trace cannot tell of locks, and so has no tab for them until it is asked for.
    for key, tab in zip("1234567890ock", [*(tab.text for tab in browser.all(".tabs a")), "Locks"]):
        browser.press(key)
        assert browser.text('[aria-current="page"]') == tab
    browser.press("5")
    assert [change(window, key) for key in "fwsad"] == ["++", "+-", "-+", "--", "++"]
    browser.run("document.querySelector('.strip').focus()")
    assert change(selected, Keys.LEFT) == "--"
    assert change(selected, Keys.SHIFT, Keys.RIGHT) == "=+"
    browser.press("l")
    assert browser.text(".commands").startswith("kerntide report")
