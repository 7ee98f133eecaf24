"""Long names, long lines and deep stacks can be read, in a small window too."""

import pytest

from support import canvas

COPY = """
const [first, last] = arguments, event = new Event("copy", {bubbles: true});
let copied;
event.clipboardData = {setData: (_, text) => { copied = text; }};
getSelection().setBaseAndExtent(first, 0, last, 0);
first.dispatchEvent(event);
getSelection().removeAllRanges();
return copied;
"""
# Whether the last character of its text is drawn, and so is within all that could clip it.
ENDS_IN_SIGHT = """
const walker = document.createTreeWalker(arguments[0], NodeFilter.SHOW_TEXT), range = new Range();
while (walker.nextNode());
const node = walker.currentNode;
range.setStart(node, node.length - 1);
range.setEnd(node, node.length);
const {right, bottom} = range.getBoundingClientRect();
for (let up = node.parentElement; up; up = up.parentElement) {
    const box = up.getBoundingClientRect();
    if (getComputedStyle(up).overflow !== "visible" && (right > box.right || bottom > box.bottom))
        return false;
}
return right <= innerWidth && bottom <= innerHeight;
"""


def ends_in_sight(browser, element):
    return browser.run(ENDS_IN_SIGHT, element)


@pytest.fixture(scope="module")
def twins(shapes):
    """The two functions whose names differ only in their last template argument."""
    names = [name for name in shapes.totals("function") if name.endswith("::advance")]
    assert len(names) == 2 and min(map(len, names)) > 300
    return names


def test_tables_keep_the_method_and_tell_twins_apart(browser, shapes, twins, recorder):
    compared = recorder.folder / "twins.html"
    shapes.run("view", shapes.path, "-o", compared)
    browser.resize(1024, 768)
    browser.open(compared)
    for view, table in (("Compare", "comparison"), ("Overview", "functions"),
                        ("Functions", "functions")):
        browser.go(view)
        browser.search("::advance")
        cells = browser.all(f'[data-table="{table}"] td:first-child')
        assert sorted(cell.get_attribute("title") for cell in cells) == sorted(twins)
        assert len({cell.text for cell in cells}) == 2
        for cell in cells:
            assert cell.text.endswith("…>::advance") or cell.text.endswith("e>::advance")
            assert ends_in_sight(browser, cell)


@pytest.mark.both_browsers
def test_a_folded_name_is_whole_in_its_tooltip_and_in_a_copy(browser, shapes, twins):
    canvas.watch(browser.open(shapes.page, view="code"))
    browser.search("::advance")
    first, second = browser.all('[data-table="functions"] td:first-child')
    beyond = browser.find('[data-table="functions"] tr:last-child td:nth-child(2)')
    assert browser.run(COPY, second, beyond).strip() == second.get_attribute("title")
    copied = browser.run(COPY, first, beyond)
    assert all(name in copied for name in twins) and "…" not in copied

    browser.click('[data-table="functions"] td')
    browser.click("a", "Callers")
    assert any(row["Function"].endswith(">::search") for row in browser.table("calls"))
    browser.go("Flame graph")
    (_, x, y), (caller, _, _), *_ = canvas.placed_texts(browser, ".tall")
    assert caller.endswith("Matcher<…>::search")
    title, *_, whole = browser.hover(browser.find(".tall"), x, y).splitlines()
    assert title.endswith("Matcher<…>::advance") and whole in twins
    assert ends_in_sight(browser, browser.find(".tooltip"))
    browser.run("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    browser.click("button", "Copy name")
    assert browser.run("return window.copied") == whole


def test_a_listing_has_its_line_numbers_and_whole_lines(browser, script):
    browser.resize(1024, 768)
    browser.open(script.page, view="code", module="request_parser", function="main")
    place = browser.find('[data-table="lines"] td', "request_parser.c:4")
    assert ends_in_sight(browser, place)
    browser.run("document.querySelector('[data-table=lines]').scrollLeft = 1e4")
    source = browser.find('[data-table="lines"] .cursor .code')
    assert source.text.endswith("to the end of request_parser") and ends_in_sight(browser, source)


def test_a_deep_tree_has_names_to_its_end(browser, shapes):
    for width in (1024, 800):
        browser.resize(width, 768)
        browser.open(shapes.page, view="tree", search="bottom")
        cell = browser.find('[data-table="calls"] td', "bottom")
        browser.run("arguments[0].parentElement.cells[0].scrollIntoView({block: 'center'})", cell)
        assert [row["Function"] for row in browser.table("calls")].count("descend") == 30
        assert ends_in_sight(browser, cell)
