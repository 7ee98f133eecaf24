"""Picking processes and threads, and what the views then show."""

from support import canvas
from support.browser import Keys


def samples_shown(browser):
    return int(browser.text('[data-tile="Samples"] strong').replace(",", ""))


def tick(browser, name):
    browser.click('[data-table="tasks"] td', name)


def ticked(browser):
    return [cell.text for cell in browser.all('.picker [aria-selected="true"] td:first-child')]


def test_source_and_callers_are_those_of_the_picked_program(browser, script):
    canvas.watch(browser.open(script.page, view="flame"))
    for program in ("request_parser", "al,pha"):
        browser.press("p")
        browser.click("button", "Untick all")
        tick(browser, program)
        browser.click(".picker button", "Close")
        canvas.click_text(browser, ".tall", "main")
        browser.click("a", "Source")
        assert f"to the end of {program}" in browser.text('[data-table="lines"]')
        browser.back().click("a", "Callers")
        expected = sum(count for stack, count in script.stacks(
            "--process", program.replace(",", "?")).items() if "main" in stack)
        tip = browser.hover(browser.find(".tall"), 20, 8).splitlines()
        assert (tip[0], tip[-1]) == ("main", f"{expected} samples")
        browser.back()


def test_a_program_is_picked_without_the_one_that_it_replaced(browser, script):
    row = next(row for row in script.rows("thread") if row["thread"] == "al,pha")
    assert script.totals("process", "--tid", row["tid"])["bash"]
    for view, selector, text in (("overview", '[data-table="threads"] td', f"al,pha {row['tid']}"),
                                 ("timeline", 'button.track-label[title^="al,pha"]', None)):
        browser.open(script.page, view=view).click(selector, text)
        browser.go("Overview")
        assert samples_shown(browser) == row["samples"]


def test_processes_and_threads_are_mixed_from_any_view(browser, script):
    processes, threads = script.totals("process"), script.totals("thread")
    browser.open(script.page)
    for key in "234567890":
        browser.press(key, "p")
        assert set(processes) | set(threads) <= {row["Name"] for row in browser.table("tasks")}
        browser.press(Keys.ESCAPE)
    browser.press("1", "p")
    tick(browser, "al,pha")
    browser.find(".picker input").send_keys("two", Keys.DOWN)
    browser.press(Keys.ENTER)
    assert samples_shown(browser) == processes["al,pha"] + threads["two"]
    browser.find(".picker input").send_keys("x")
    assert "No process or thread has that name" in browser.text(".picker")
    browser.press(Keys.BACKSPACE * 4)
    assert set(ticked(browser)) == {"al,pha", "two"}
    tick(browser, "threads")
    tick(browser, "one")
    assert samples_shown(browser) == processes["al,pha"] + processes["threads"] - threads["one"]


def test_one_of_thousands_of_threads_is_found_and_left_out(browser, paged, recorder, programs):
    trace = paged(recorder.record(programs.build("short_threads.c"), 2000, output="many.tide"))
    row = min(trace.rows("thread")[1:], key=lambda row: row["tid"])
    browser.open(trace.page).press("p")
    assert browser.row_count("tasks") > 1000 and len(browser.table("tasks")) < 50
    tick(browser, "short_threads")
    whole = samples_shown(browser)
    browser.find(".picker input").send_keys(str(row["tid"]))
    browser.click(f'[data-table="tasks"] td:nth-child(3)[data-value="{row["tid"]}"]')
    assert samples_shown(browser) == whole - row["samples"]
