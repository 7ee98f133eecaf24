from collections import Counter

import pytest

from support.browser import CONTROL, LABEL_WIDTH, Keys, selection_flags

pytestmark = pytest.mark.both_browsers

PROCESS_TIME = "\\Process(tunable)\\% Processor Time"


def track(browser, title):
    """The timeline's element, and the middle of the track whose label starts so."""
    tall = browser.find(".timeline .tall")
    label = browser.find(f'.track-label[title^="{title}"]').rect
    return tall, label["y"] + label["height"] / 2 - tall.rect["y"]


def x_of(browser, time_ns, from_ns, to_ns):
    width = browser.find(".timeline .tall").get_property("clientWidth") - LABEL_WIDTH
    return LABEL_WIDTH + width * (time_ns - from_ns) / (to_ns - from_ns)


def window(browser):
    browser.wait_for(lambda: "right" in browser.state())
    return [int(browser.state()[edge]) for edge in ("left", "right")]


def test_a_drag_over_a_counter_shows_the_stacks_behind_it(browser, paged, recorder, programs):
    trace = paged(recorder.record(programs.build("tunable.c"), 500, 500, output="spike.tide",
                                  options=["-F", 997, "--counter", PROCESS_TIME]))
    browser.open(trace.page, view="timeline")
    tall, y = track(browser, "\\\\Process")
    assert "% Processor Time" in browser.hover(tall, 800, y)
    browser.drag(tall, 1150, 1300, y)
    expected = Counter()
    for stack, count in trace.stacks(*selection_flags(browser.state())).items():
        expected[stack[-1]] += count
    assert expected["tuned"] and not expected["steady"]
    browser.click("button", "Inverted")
    tip = browser.hover(browser.find(".drawer .tall"), 20, 28).splitlines()
    assert (tip[0], tip[-1]) == ("tuned", f"{expected['tuned']} samples")


def test_a_click_on_a_thread_filters_the_other_views(browser, calls):
    (row,) = [row for row in calls.rows("thread") if row["thread"] == "first"]
    browser.open(calls.page, view="timeline", search="first")
    browser.click(f'button.track-label[title^="first {row["tid"]}"]')
    browser.go("Overview")
    assert browser.text('[data-tile="Samples"] strong') == str(row["samples"])


def test_a_blocked_thread_says_why_and_who_woke_it(browser, events):
    (sleep,) = [row for row in events.table("waits", "waits") if row["reason"] == "sleep"]
    browser.open(events.page, view="timeline", search=f"sleep {sleep['tid']}")
    tall, y = track(browser, "sleep")
    tip = browser.hover(tall, 900, y).splitlines()
    assert tip[0] == "Blocked" and "sleep" in tip and "timer" in tip[-1]
    browser.click_at(tall, 900, y)
    state = browser.state()
    assert int(state["tids"]) == sleep["tid"]
    assert (int(state["to"]) - int(state["from"])) / 1e6 == pytest.approx(sleep["ms"], abs=0.01)


def test_an_interrupt_is_where_its_table_says(browser, system):
    browser.open(system.page, view="interrupts")
    browser.click('[data-table="interrupts"] td', "edu_demo")
    run = browser.table("runs")[0]
    browser.click('[data-table="runs"] td')
    x = x_of(browser, run["Time"] + run["Length"] / 2, *window(browser))
    browser.search(f"CPU {run['CPU']}")
    tall, y = track(browser, "interrupts")
    assert browser.hover(tall, x, y).startswith("edu_demo\n")


def test_a_lost_range_is_where_it_was_lost(browser, events):
    lost = events.table("incidents", "info")[0]
    browser.open(events.page, view="timeline")
    tall, y = track(browser, "Lost ranges")
    x = x_of(browser, 1e6 * lost["time_ms"], 0, 1e6 * events.summary()["duration_ms"])
    assert browser.hover(tall, x, y).startswith(lost["incident"])
    assert browser.hover(tall, x + 100, y) == ""


def test_the_wheel_zooms_about_the_pointer_and_the_keys_pan(browser, calls):
    length = 1e6 * calls.summary()["duration_ms"]
    browser.open(calls.page, view="timeline")
    x = x_of(browser, length / 4, 0, length)
    browser.wheel(browser.find(".timeline .tall"), x, 50, -300, modifiers=CONTROL)
    left, right = window(browser)
    assert right - left < length / 2
    assert left + (right - left) / 4 == pytest.approx(length / 4, rel=0.01)
    browser.press("d", "r")
    state = browser.state()
    assert int(state["from"]) > left
    assert int(state["to"]) - int(state["from"]) == pytest.approx(right - left, abs=2)


def test_the_keys_work_once_the_focused_track_is_out_of_sight(browser, system):
    browser.resize(1366, 400)
    browser.open(system.page, view="timeline")
    browser.find("button.track-label").send_keys(Keys.END)
    browser.wait_for(lambda: not browser.all('button.track-label[title^="CPU 0"]'))
    assert browser.active_element() == browser.find(".timeline .tall")
    browser.press("W")
    left, right = window(browser)
    assert 0 < left < right
