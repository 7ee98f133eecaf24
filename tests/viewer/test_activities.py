"""Activities that overlap on one thread, and one that never stops."""

import json

import pytest

from support import canvas
from support.browser import LABEL_WIDTH

UNSTOPPED = 20


def jobs_in_flight(recorder, programs, paged, count):
    """Job 1 starts first and stops last. The others stop in the order of their starts."""
    steps = [*(f"begin {job}" for job in range(1, count + 1)),
             *(f"end {job} job{job}" for job in [*range(2, count + 1), 1] if job != UNSTOPPED)]
    (recorder.folder / "steps").write_text("".join(f"{step}\nparse 1\n" for step in steps))
    with open(recorder.folder / "steps") as given:
        return paged(recorder.record(programs.instrumented("incidents.c"), stdin=given,
                                     options=["--provider", "Test.Disk"],
                                     output=f"jobs{count}.tide"))


@pytest.fixture(scope="module")
def thirty(recorder, programs, paged):
    return jobs_in_flight(recorder, programs, paged, 30)


@pytest.fixture(scope="module")
def seventy(recorder, programs, paged):
    return jobs_in_flight(recorder, programs, paged, 70)


def job_at(browser, x, y):
    tip = browser.hover(browser.find(".timeline .tall"), round(x), round(y)).splitlines()
    return int(tip[tip.index("activity") + 1])


def test_the_bar_under_the_pointer_is_the_one_that_is_named(browser, thirty):
    times = [json.loads(line)["time_ns"]
             for line in thirty.run("events", "--format", "jsonl").stdout.splitlines()]

    def bars_between(left, right):
        """The middles of those that are there."""
        browser.open(thirty.page, view="timeline", left=left, right=right)
        picture = browser.find(".timeline .tall canvas")
        top = browser.find('.track-label[title^="activities"]').rect["y"] - picture.rect["y"]
        rows = [y for _, y in canvas.coloured(browser, picture, 900, top, 1, 520)]
        return [y + 8 for y in rows if y - 1 not in rows]

    browser.resize(1366, 900)
    (longest,) = bars_between(times[0], times[1])
    (endless,) = bars_between(times[-1], times[-1] + 500_000)
    assert len(bars_between(times[29], times[30])) == 30
    assert (job_at(browser, 900, longest), job_at(browser, 900, endless)) == (1, UNSTOPPED)
    assert "never stopped" in browser.text(".tooltip")


def test_one_that_never_stops_is_warned_of_and_sorted_as_the_longest(browser, thirty):
    assert "1 start had no stop" in browser.open(thirty.page).text()
    browser.click("a", "sorted as the longest")
    first, second, *_ = (row["Fields"].split()[0] for row in browser.table("events"))
    assert (first, second) == (f"activity={UNSTOPPED}", "activity=1")


def test_an_events_link_scrolls_to_its_bar_and_marks_it(browser, seventy):
    """There are more than the track has lanes for, and more lanes than the window has room for."""
    canvas.watch(browser.open(seventy.page, view="timeline"))
    assert "ends of 22 short ones" in browser.text(".timeline")
    browser.click(".track-heading button")
    browser.go("Events")
    browser.search("path~job*")
    for _ in "down", "up":
        browser.click('[data-table="events"] th button', "Duration")
    rows = browser.table("events")
    for row in rows[0], rows[30], rows[-1]:
        browser.click('[data-table="events"] td', row["Fields"])
        browser.click(".details a")
        ((x, y),) = canvas.frames(browser, ".tall")
        tall = browser.find(".timeline .tall").rect
        label = browser.find('.marked[title^="activities"]').rect
        assert x > LABEL_WIDTH and 0 < y < tall["height"]
        is_in_last_lane = label["y"] + label["height"] - tall["y"] - y < 17
        assert is_in_last_lane == (row is rows[0])
        assert is_in_last_lane or row["Fields"].split()[0] == f"activity={job_at(browser, x, y)}"
        browser.back()
