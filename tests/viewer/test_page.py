"""What holds for every view."""

import os
import shutil

import pytest

from support import binutils
from support.browser import Keys
from support.programs import SOURCES, compile_program

VIEWS = ["Overview", "Functions", "Flame graph", "Call tree", "Timeline", "Events", "Waits",
         "Interrupts", "Probes", "Counters", "Compare"]
HOSTILE = "</script><img src=x onerror=alert(1)><!--"
# The same as a file's name, which has no slash, and as a thread's, which is short.
HOSTILE_FILE, HOSTILE_THREAD = "<img src=x onerror=alert(2)>&lt;", "<b>\u202e</b>"


@pytest.mark.parametrize("name", ["calls", "system", "events"])
@pytest.mark.parametrize("width, theme", [(1366, "light"), (1024, "dark")])
def test_every_view_draws_and_fits_the_window(browser, request, name, width, theme):
    browser.resize(width, 700)
    browser.open(request.getfixturevalue(name).page, theme=theme)
    for view in VIEWS:
        browser.go(view)
        assert browser.text('[aria-current="page"]') == view and browser.text("main").strip()
        assert browser.find("html").get_property("scrollWidth") == width
    tabs = browser.find(".tabs")
    assert tabs.get_property("scrollWidth") == tabs.get_property("clientWidth")


@pytest.mark.parametrize("name, view, flag", [
    ("calls", "Events", "--provider"), ("calls", "Waits", "--profile waits"),
    ("calls", "Interrupts", "--profile driver"), ("calls", "Probes", "--probes"),
    ("calls", "Counters", "--counter"), ("calls", "Compare", "--vs"), ("events", "Functions", "-F"),
])
def test_a_view_without_data_says_which_flag_records_it(browser, request, name, view, flag):
    browser.open(request.getfixturevalue(name).page).go(view)
    assert flag in browser.text(".absence")


def test_names_stay_text(browser, recorder, programs):
    folder = recorder.folder
    source = folder / f"{HOSTILE_FILE}.c"
    source.write_text((SOURCES / "shares.c").read_text().replace("sixty's loop", HOSTILE))
    program = binutils.objcopy(compile_program(source, folder / "plain"), folder / HOSTILE_FILE,
                               f"--redefine-sym=sixty={HOSTILE.replace('=', ' ')}")
    trace = recorder.record(
        "sh", "-c", '"$0" 200; "$1" "$2" 50; echo "read 1 $3" | "$4"', program,
        programs.build("threads.c"), HOSTILE_THREAD, HOSTILE.replace(" ", "/"),
        programs.instrumented("incidents.c"), output=f"{HOSTILE_FILE}.tide",
        options=["-F", 997, "--provider", "Test.Disk", "--trace", "cswitch"])
    trace.run("view", trace.path, "--embed-source", "-o", "hostile.html")
    browser.open(folder / "hostile.html")
    assert browser.title() == f"{HOSTILE_FILE}.tide - kerntide"
    assert browser.table("functions")[0]["Function"] == HOSTILE.replace("=", " ")
    assert "<b>\\u202e</b>" in browser.text('[data-table="threads"]')
    browser.click('[data-table="functions"] td')
    seen = ""
    for view in VIEWS:
        browser.go(view)
        seen += browser.text()
        assert not browser.all("img, b")
    assert HOSTILE in seen
    browser.go("Events")
    browser.search("Test.Disk:Read")
    assert HOSTILE.replace(" ", "/") in browser.table("events")[0]["Fields"]


def test_the_address_holds_the_whole_state(browser, system):
    browser.open(system.page, view="code")
    browser.drag(browser.find(".strip"), 300, 900, 20)
    browser.click('[data-table="modules"] td', "[edu_demo]")
    browser.click('[data-table="functions"] th button', "Function")
    browser.click("button", "Per CPU")
    browser.search("e")
    shown = browser.text()
    assert browser.open(system.page, **browser.state()).text() == shown


@pytest.mark.parametrize("view", ["overview", "code", "flame", "tree", "timeline", "events",
                                  "waits", "interrupts", "probes", "counters", HOSTILE])
def test_nonsense_in_the_address_breaks_nothing(browser, events, system, view):
    keys = ["trace", "theme", "sort", "from", "to", "tids", "cpus", "mode", "source", "module",
            "function", "line", "weight", "focus", "zoom", "left", "right", "toggled", "row",
            "event"]
    for trace, nonsense in ((events, HOSTILE), (events, "-1e99"), (system, "99999999999999")):
        browser.open(trace.page, view=view, **dict.fromkeys(keys, nonsense))
        assert len(browser.all(".tabs a")) == len(VIEWS) and not browser.all("img")


def test_the_keyboard_alone_will_do(browser, calls):
    browser.open(calls.page).press("2", Keys.DOWN, Keys.ENTER)
    assert browser.state() == {"view": "code", "module": "calls"}
    browser.press("/")
    browser.press("leaf", Keys.ENTER)
    browser.wait_for(lambda: browser.state().get("search") == "leaf")
    assert [row["Function"] for row in browser.table("functions")] == ["leaf"]
    browser.find(".strip").send_keys(Keys.RIGHT, Keys.RIGHT)
    browser.wait_for(lambda: int(browser.state().get("from", 0)) > 0)
    browser.press(Keys.ESCAPE, Keys.ESCAPE)
    assert browser.state() == {"view": "code", "module": "calls"}
    browser.press("?")
    assert browser.find("dialog").is_displayed()


def test_the_keys_work_after_a_control_was_used(browser, calls):
    browser.open(calls.page, view="flame", direction="up").press(Keys.DOWN, Keys.ENTER)
    browser.click("a", "Zoom out")
    browser.press(Keys.DOWN, Keys.ENTER)
    assert browser.text(".zoomed strong") == "leaf"
    browser.press(Keys.ESCAPE)
    browser.click("option", "Only user")
    browser.find("select").send_keys(Keys.ESCAPE)
    assert "mode" not in browser.state()
    browser.find(".flame .tall").send_keys("C")
    assert browser.state()["view"] == "compare"


def test_the_theme_follows_the_system_until_one_is_chosen(browser, calls):
    def brightness():
        colour = browser.find("body").value_of_css_property("background-color")
        return int(colour.split("(")[1].split(",")[0])

    for scheme, is_dark in (("dark", True), ("light", False)):
        browser.set_colour_scheme(scheme)
        browser.open(calls.page)
        assert (brightness() < 128) == is_dark
        browser.press("t")
        assert (brightness() < 128) != is_dark


def test_a_page_that_is_cut_short_says_so(browser, calls, tmp_path):
    page = tmp_path / "cut.html"
    os.truncate(shutil.copy(calls.page, page), calls.page.stat().st_size - 500)
    assert "cut short" in browser.open(page).text()
