"""The critical path, the locks and the processes, held to the lines that the Command bar shows."""

import shlex

import pytest

from support import canvas
from support.browser import LABEL_WIDTH
from support.machine import needs_copier

pytestmark = needs_copier

WHY = ["--profile", "why"]
HOSTILE = "<img src=x onerror=alert(1)>"
CHILDREN = 150
PATH_COLUMNS = {"ms": "ms", "State": "state", "Function": "function", "Reason": "reason"}
CELLS = """
const table = document.querySelector(`[data-table="${arguments[0]}"]`);
const titles = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
return [...table.querySelectorAll("tbody tr")].map((row) => arguments[1].map((title) => {
    const {dataset, textContent} = row.cells[titles.indexOf(title)];
    return "value" in dataset ? Number(dataset.value) : (dataset.whole ?? textContent) || null;
}));
"""
# How many pixels of a line across the timeline are.
OPAQUE = """
const [x, y, width] = arguments, pen = new OffscreenCanvas(width, 1).getContext("2d");
pen.drawImage(document.querySelector(".timeline .tall canvas"), -x, -y);
const {data} = pen.getImageData(0, 0, width, 1);
return data.filter((value, i) => i % 4 === 3 && value > 250).length;
"""


@pytest.fixture(scope="module")
def convoy(recorder, programs, paged):
    """A request runs `prepare`, and then waits for stock_lock while auditor runs `audit`."""
    return paged(recorder.record(programs.instrumented("paths/slow.c"), "convoy", options=WHY,
                                 output="convoy.tide"))


@pytest.fixture(scope="module")
def family(recorder):
    """A shell waits for a sleep, and not for the child that fails. Many short ones follow."""
    script = (f'sh -c "exit 3" "$0" & sh -c "sleep 0.2; :"; '
              f"for i in $(seq {CHILDREN}); do /bin/true; done")
    return recorder.record("sh", "-c", script, HOSTILE, options=WHY, output="family.tide")


def shown_lines(browser):
    return [shlex.split(line.text)[1:] for line in browser.all(".commands code")]


def answer_of(browser, recorder):
    """Of the last line, after the extract that it may need."""
    lines = shown_lines(browser)
    if lines[0][0] == "extract":
        recorder.run(*lines[0])
    return recorder.answer(*lines[-1])


def assert_same_rows(browser, name, columns, rows):
    shown = browser.run(CELLS, name, list(columns))
    assert shown and browser.row_count(name) == len(rows)
    for cells, row in zip(shown, rows):
        assert cells == pytest.approx([row[key] for key in columns.values()], abs=1e-6)


def checked_sentences(browser, recorder, has_table=True):
    tables = answer_of(browser, recorder)["tables"]
    sentences = [line.text for line in browser.all(".sentence")]
    assert sentences == [row["sentence"] for row in tables["sentences"]]
    if has_table:
        assert_same_rows(browser, "path", PATH_COLUMNS, tables["path"])
    return sentences


def point(browser, trace, title, time_ms):
    """On the first track whose label starts so, with the whole trace in sight."""
    tall = browser.find(".timeline .tall")
    label = browser.find(f'.track-label[title^="{title}"]').rect
    width = tall.get_property("clientWidth") - LABEL_WIDTH
    return (tall, round(LABEL_WIDTH + width * time_ms / trace.summary()["duration_ms"]),
            round(label["y"] + label["height"] / 2 - tall.rect["y"]))


@pytest.fixture(scope="module")
def held(convoy):
    """The auditor's tid, and the middle of the time that it kept the request waiting, in ms."""
    own = [row for row in convoy.table("chain", "why", "--id", 1, "--chain")
           if row["thread"] == "auditor"]
    return own[0]["tid"], (own[0]["start_ms"] + own[-1]["start_ms"] + own[-1]["ms"]) / 2


def ten_ms_from(start_ms):
    return {"from": round(1e6 * start_ms), "to": round(1e6 * start_ms) + 10_000_000}


@pytest.mark.both_browsers
def test_a_click_on_an_activity_draws_its_path_to_the_holder(browser, recorder, convoy, held):
    _, middle_ms = held
    browser.resize(1366, 1000)
    browser.open(convoy.page, view="timeline", command=1)
    assert not browser.find(".critical-path").is_displayed()
    browser.click_at(*point(browser, convoy, "activities", middle_ms))
    first, *others = checked_sentences(browser, recorder)
    assert first.startswith("Request 1 took") and "waiting for stock_lock" in " ".join(others)
    assert browser.text(".track-heading").startswith("Critical path")

    tall, x, y = point(browser, convoy, "auditor", middle_ms)
    tip = browser.hover(tall, x, y).splitlines()
    assert tip[0].startswith("On the critical path") and tip[-2:] == ["Lock", "stock_lock"]
    assert browser.hover(*point(browser, convoy, "slow", middle_ms)).startswith("Blocked")

    # Only the path is opaque.
    _, _, waiter_y = point(browser, convoy, "slow", middle_ms)
    assert browser.run(OPAQUE, x - 10, y + 4, 20) > 10
    assert browser.run(OPAQUE, x - 10, waiter_y + 4, 20) < 3

    browser.click("a", "Hide")
    assert not browser.text(".track-heading").startswith("Critical path")


def test_a_range_has_the_path_of_a_thread_or_the_command(browser, recorder, convoy, held):
    tid, middle_ms = held
    times = ten_ms_from(middle_ms)
    browser.open(convoy.page, view="timeline", command=1, **times)
    first, second, *_ = checked_sentences(browser, recorder)
    assert "10.0 ms on slow" in first and "stock_lock" in second
    browser.click('button.track-label[title^="auditor"]')
    first, second, *_ = checked_sentences(browser, recorder)
    assert "10.0 ms on auditor" in first and "stock_lock" not in second

    (process,) = convoy.table("processes", "processes")
    browser.open(convoy.page, view="timeline", command=1, tids=f"{tid}.{process['pid']}", **times)
    assert checked_sentences(browser, recorder)[0].startswith("2 threads took 20.0 ms")
    browser.open(convoy.page, view="timeline", tids=tid, to=1)
    assert "No thread passes the filters" in browser.text(".critical-path")
    browser.open(convoy.page, view="timeline", command=1, within="Request")
    assert checked_sentences(browser, recorder)[0].startswith("1 instance took")


def test_each_of_two_activities_with_one_id_has_its_own_path(browser, recorder, programs, paged):
    (recorder.folder / "twice").write_text("begin 7\nparse 1\nend 7 one\nbegin 7\nend 7 two\n")
    with open(recorder.folder / "twice") as steps:
        trace = paged(recorder.record(programs.instrumented("incidents.c"), stdin=steps,
                                      options=WHY, output="twice.tide"))
    starts = []
    for path in "one", "two":
        browser.open(trace.page, view="events", command=1, search=f"path={path}")
        (row,) = browser.table("events")
        browser.click('[data-table="events"] td')
        first = checked_sentences(browser, recorder, has_table=False)[0]
        starts.append(float(first.split()[-2]))
        assert starts[-1] == pytest.approx((row["Time"] - row["Duration"]) / 1e9, abs=1e-6)
        browser.click("a", "See it on the timeline")
        assert checked_sentences(browser, recorder)[0] == first


def test_a_probes_pass_has_a_path(browser, recorder, events):
    (recorder.folder / events.path.name).write_bytes(events.path.read_bytes())
    browser.open(events.page, view="events", command=1, row="probe:*")
    name = browser.table("events")[0]["Event"]
    browser.click('[data-table="events"] td')
    browser.click("a", "See it on the timeline")
    assert checked_sentences(browser, recorder)[0].startswith(f"{name} took")


def test_a_page_of_a_part_keeps_the_path_and_the_lock(browser, recorder, convoy):
    page = recorder.folder / "convoy-part.html"
    convoy.run("view", "-o", page, "--from", "1ms")
    browser.open(page, view="timeline", within="Request", command=1)
    assert "waiting for stock_lock" in " ".join(checked_sentences(browser, recorder))
    browser.go("Locks")
    assert browser.table("locks")[0]["Lock"] == "stock_lock"
    assert browser.table("holders")[0]["Thread"] == "auditor"
    assert "try_to_wake_up" in browser.text('[data-table="holders"] + .lock-stack')


def test_without_wake_ups_a_path_is_shown_on_request_and_names_the_flag(browser, calls):
    browser.open(calls.page, view="timeline", **{"from": 10_000_000})
    assert not browser.find(".critical-path").is_displayed()
    assert "Locks" not in browser.text(".tabs")
    browser.click("button", "Critical path")
    assert "--profile why" in browser.text(".critical-path .warnings")


def test_a_lock_has_its_waiters_and_holders_in_the_selection(browser, recorder, convoy, held):
    times = ten_ms_from(held[1])
    browser.open(convoy.page, view="locks", command=1, **times)
    browser.click('[data-table="locks"] td', "stock_lock")
    tables = answer_of(browser, recorder)["tables"]
    assert_same_rows(browser, "locks", {"Wait ms": "wait_ms", "Count": "count", "Lock": "lock",
                                        "Holder": "holder"}, tables["locks"])
    assert browser.table("locks")[0]["Longest"] == pytest.approx(10e6)
    parties = {"Wait ms": "wait_ms", "Thread": "thread", "Function": "function"}
    for name, columns in ("waiters", parties), ("holders", parties), ("holding", PATH_COLUMNS):
        own = [row for row in tables[name] if row["lock"] == "stock_lock"]
        assert_same_rows(browser, name, columns, own)
    browser.click('[data-table="waiters"] td', "slow")
    assert "wait_in_a_convoy" in browser.text('[data-table="waiters"] + .lock-stack')


def test_processes_have_bars_in_the_order_of_the_tree(browser, recorder, family, paged):
    browser.open(paged(family, "--with-arguments").page, view="processes", command=1)
    rows = answer_of(browser, recorder)["tables"]["processes"]
    assert_same_rows(browser, "processes", {
        "Process": "name", "Start ms": "start_ms", "Duration ms": "duration_ms",
        "CPU ms": "cpu_ms", "Status": "exit_status", "Command": "command"}, rows)
    assert len(browser.all(".life")) < CHILDREN < len(rows)
    assert HOSTILE in browser.text("main") and not browser.all("img")

    sleep = [row["name"] for row in rows].index("sleep")
    assert rows[sleep]["critical"] and 3 in [row["Status"] for row in browser.table("processes")]
    bars, room = browser.all(".life > span"), browser.find(".life").rect
    assert [bar.get_attribute("class") == "critical" for bar in bars[:5]] == [
        row["critical"] for row in rows[:5]]
    pixels_per_ms = room["width"] / family.summary()["duration_ms"]
    assert (bars[sleep].rect["x"] - room["x"], bars[sleep].rect["width"]) == pytest.approx(
        (pixels_per_ms * rows[sleep]["start_ms"], pixels_per_ms * rows[sleep]["duration_ms"]),
        abs=2)
    lefts = [name.rect["x"] for name in browser.all("td:first-child > *")[:sleep + 1]]
    assert lefts[0] < lefts[sleep - 1] < lefts[sleep]

    browser.click("td", "sleep")
    assert browser.state()["pids"] == str(rows[sleep]["pid"])
    browser.click("button", "On the critical path")
    assert_same_rows(browser, "processes", {"Start ms": "start_ms"},
                     [row for row in rows if row["critical"]])
    assert "--critical" in shown_lines(browser)[0]


def test_command_lines_are_in_a_page_only_on_request(browser, family, paged):
    browser.open(paged(family).page, view="processes")
    assert "--with-arguments" in browser.text(".toolbar")
    assert not any("0.2" in row.get("Command", "") for row in browser.table("processes"))
    assert HOSTILE not in browser.text("main")


def test_a_row_of_the_path_leads_to_its_track(browser, family, paged):
    canvas.watch(browser.open(paged(family).page, view="timeline", why="on"))
    assert any(text.startswith("timer") for text in canvas.texts(browser, ".timeline .tall"))
    browser.run("document.querySelector('.timeline .tall').scrollTop = 3000")
    browser.wait_for(lambda: not browser.all('.track-label[title^="sleep"]'))
    thread = next(row["Thread"] for row in browser.table("path") if row["Reason"] == "timer")
    browser.click('[data-table="path"] td', thread)
    browser.wait_for(lambda: browser.all(f'.track-label[title*="{thread.split()[1]}:"]'))
