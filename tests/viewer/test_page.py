"""What holds for every view."""

import os
import re
import shutil
from urllib.parse import urlencode

import pytest

from support import binutils
from support.browser import Keys
from support.machine import CHECKOUT
from support.programs import SOURCES, compile_program

VIEWS = ["Overview", "Functions", "Flame graph", "Call tree", "Timeline", "Events", "Waits",
         "Interrupts", "Probes", "Counters", "Compare"]
HOSTILE = "</script><img src=x onerror=alert(1)><!--"
# The same as a file's name, which has no slash, and as a thread's, which is short.
HOSTILE_FILE, HOSTILE_THREAD = "<img src=x onerror=alert(2)>&lt;", "<b>\u202e</b>"
HOSTILE_PATH, HOSTILE_INSTANCE = HOSTILE.replace(" ", "/"), "<img src=x><b>"
BROKEN_BY = """
const isBroken = () => document.querySelector("img") || !document.querySelector(".tabs a");
return isBroken() ? [location.hash] : arguments[0].filter((address) => {
    history.replaceState(null, "", `#${address}`);
    dispatchEvent(new Event("hashchange"));
    return isBroken();
});
"""
# The figures and headings that are cut, and the panels that have room for no more than a title.
CRAMPED = """
return [...document.querySelectorAll("main :is(td.number, th.number button, .panel:has(> h2))")]
    .filter((each) => each.offsetParent && (each.matches(".panel")
        ? each.clientHeight < 70 : each.scrollWidth > each.clientWidth))
    .map((each) => each.innerText);
"""


@pytest.mark.parametrize("name", ["calls", "system", "events"])
@pytest.mark.parametrize("width, theme", [(1024, "dark"), (800, "light")])
@pytest.mark.both_browsers
def test_every_view_draws_and_fits_the_window(browser, request, name, width, theme):
    browser.resize(width, 700)
    browser.open(request.getfixturevalue(name).page, theme=theme)
    optional = {"calls": ["Processes"], "events": ["Locks", "Processes"]}.get(name, [])
    for view in VIEWS + optional:
        browser.go(view)
        assert browser.text('[aria-current="page"]') == view and browser.text("main").strip()
        assert browser.find("html").get_property("scrollWidth") == width
        assert browser.run(CRAMPED) == []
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


@pytest.fixture(scope="module")
def hostile(recorder, programs):
    """A page that compares a trace with itself."""
    folder = recorder.folder
    source = folder / f"{HOSTILE_FILE}.c"
    source.write_text((SOURCES / "shares.c").read_text().replace("sixty's loop", HOSTILE))
    program = binutils.objcopy(compile_program(source, folder / "plain"), folder / HOSTILE_FILE,
                               f"--redefine-sym=sixty={HOSTILE.replace('=', ' ')}")
    counting = programs.instrumented("shop.c")
    trace = recorder.record(
        "sh", "-c", '"$0" 200; "$1" "$2" 50; echo "read 1 $3" | "$4"; '
        '(echo "o5 $6"; sleep 0.3) | "$5"', program, programs.build("threads.c"), HOSTILE_THREAD,
        HOSTILE_PATH, programs.instrumented("incidents.c"), counting, HOSTILE_INSTANCE,
        output=f"{HOSTILE_FILE}.tide",
        options=["-F", 997, "--provider", "Test.Disk", "--trace", "cswitch",
                 "--counter", r"\Acme Shop(*)\Stock", "--counter-interval", "20ms"])
    trace.run("view", trace.path, "--embed-source", "-o", "hostile.html")
    return folder / "hostile.html"


@pytest.mark.both_browsers
def test_names_stay_text(browser, hostile):
    def shows(text, selector):
        return text in browser.text(selector) and not browser.all("img, b")

    function, thread = HOSTILE.replace("=", " "), "<b>\\u202e</b>"
    browser.open(hostile, command=1)
    assert browser.title() == f"{HOSTILE_FILE}.tide - kerntide"
    assert shows(function, '[data-table="comparison"]') and shows(HOSTILE_FILE, ".commands")
    browser.go("Overview")
    assert shows(thread, '[data-table="threads"]')
    browser.click('[data-table="functions"] td', function)
    assert shows(HOSTILE, '[data-table="lines"]') and shows(function, ".commands")
    for view in VIEWS:
        browser.go(view)
        assert not browser.all("img, b")
    browser.go("Counters")
    assert shows(HOSTILE_INSTANCE, '[data-table="counters"]')
    assert shows(HOSTILE_INSTANCE, ".fixed h2")
    browser.go("Events")
    browser.search("Test.Disk:Read")
    browser.click("option", "Grouped by path")
    assert shows(HOSTILE_PATH, '[data-table="groups"]')
    browser.click('[data-table="groups"] td')
    assert shows(HOSTILE_PATH, '[data-table="events"]') and shows(HOSTILE_PATH, ".toolbar")
    browser.click('[data-table="events"] td')
    browser.click(".details a")
    assert shows(HOSTILE_PATH, ".marked-item")
    browser.press("p")
    browser.click('[data-table="tasks"] td', thread)
    assert shows(thread, ".filters")


@pytest.mark.both_browsers
def test_the_address_holds_the_whole_state(browser, system):
    browser.open(system.page, view="code")
    browser.drag(browser.find(".strip"), 300, 900, 20)
    browser.click('[data-table="modules"] td', "[edu_demo]")
    browser.click('[data-table="functions"] th button', "Function")
    browser.click("button", "Per CPU")
    browser.search("e")
    shown = browser.text()
    assert browser.open(system.page, **browser.state()).text() == shown


@pytest.mark.parametrize("name, nonsense", [
    ("events", HOSTILE), ("events", "-1e99"), ("system", "99999999999999")])
def test_nonsense_in_the_address_breaks_nothing(browser, request, name, nonsense):
    state = (CHECKOUT / "viewer" / "src" / "state.ts").read_text()
    keys = set(re.findall(r'^  (\w+): "\w*",$', state, re.MULTILINE))
    assert {"view", "mark", "against"} <= keys
    # What is refused, or leaves no rows, would hide what the rest does.
    narrowing = [{"from", "to"}, {"pids", "tids", "cpus"}, {"within", "mode"}, {"search", "where"}]
    states = [dict.fromkeys(some, nonsense) for some in (keys.difference(*narrowing), *narrowing)]
    states.append({"pids": 1, "programs": f"1={nonsense}", "where": f"s={nonsense}"})
    states = [{**each, "view": view} for each in states for view in (
        "overview", "code", "flame", "tree", "timeline", "events", "waits", "interrupts", "probes",
        "locks", "processes", "counters", "compare")]
    states += [{"view": "timeline", "mark": f"{kind}.{nonsense}"}
               for kind in ("event", "span", "waker", "run")]
    browser.open(request.getfixturevalue(name).page, **dict.fromkeys(keys, nonsense))
    assert browser.run(BROKEN_BY, list(map(urlencode, states))) == []


@pytest.mark.both_browsers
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


@pytest.mark.both_browsers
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


@pytest.mark.both_browsers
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


@pytest.mark.both_browsers
def test_a_page_that_is_cut_short_says_so(browser, calls, tmp_path):
    page = tmp_path / "cut.html"
    os.truncate(shutil.copy(calls.page, page), calls.page.stat().st_size - 500)
    assert "cut short" in browser.open(page).text()


@pytest.mark.both_browsers
def test_a_page_with_a_changed_byte_says_so(browser, calls, tmp_path):
    text, page = calls.page.read_text(), tmp_path / "changed.html"
    blocks = list(re.finditer(r'id="(?:block\d+|engine)">([^<]+)', text))
    assert len(blocks) == 4
    for block in blocks:
        at = (block.start(1) + block.end(1)) // 2
        page.write_text(text[:at] + "AB"[text[at] == "A"] + text[at + 1:])
        assert "may be damaged" in browser.open(page).text()
        assert browser.complaints()
