"""A counter log is drawn as graphs on its own clock, with its true figures."""

from datetime import datetime, timedelta

import pytest

from support import canvas
from support.browser import LABEL_WIDTH

ROWS, START, STEP = 400, datetime(2026, 3, 4, 20, 0), timedelta(minutes=1)
COLUMNS = {
    r"Processor(_Total)\% Processor Time": lambda row: 99.957 if row == 300 else 20 + row % 7,
    r"Memory\Committed Bytes": lambda row: 399_000_000_000 - row,
    r"System\Processor Queue Length": lambda row: row % 4 if row else 57,
    r"Wifi(wlan0)\Signal": lambda row: -52 - row % 9,
    r"Process(early)\Private Bytes": lambda row: 1000 if row < ROWS / 4 else " ",
    r"Process(late)\Private Bytes": lambda row: row if row >= ROWS / 2 else " ",
}


@pytest.fixture(scope="module")
def log(recorder, paged):
    rows = [["(PDH-CSV 4.0) (Pacific Standard Time)(480)", *(rf"\\WEB\{name}" for name in COLUMNS)]]
    rows += [[f"{START + row * STEP:%m/%d/%Y %H:%M:%S}.000", *(of(row) for of in COLUMNS.values())]
             for row in range(ROWS)]
    (recorder.folder / "log.csv").write_text(
        "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    recorder.run("import", "log.csv", "--dates", "mdy", "-o", "log.tide")
    return paged(recorder.trace("log.tide"))


def test_a_log_opens_on_a_graph_with_its_own_clock(browser, log):
    browser.resize(1024, 768)
    canvas.watch(browser.open(log.page))
    assert "highest 99.957, at 2026-03-05 01:00:00" in browser.text("main")
    assert {"100", "23:00", "2026-03-05 00:00"} <= set(canvas.texts(browser, ".counter-graph"))
    graph = browser.find(".counter-graph canvas")
    middle = canvas.coloured(browser, graph, 100, graph.rect["height"] - 35, 800, 1)
    assert len(middle) == 800 and graph.rect["height"] > 200

    cell = browser.find('[data-table="counters"] td', "399,000,000,000")
    assert cell.get_property("scrollWidth") == cell.get_property("clientWidth")
    cell.click()
    assert "highest 399,000,000,000, at 2026-03-04 20:00:00" in browser.text("main")
    expected = log.table("summary", "counters", "--summary", "--input")
    assert [(row["Last"], row["Maximum"]) for row in browser.table("counters")] == [
        (row["last"] or "", row["maximum"]) for row in expected]
    browser.go("Overview")
    assert browser.text('[data-tile="Duration"] strong') == "6 h 39 min"


def test_the_timeline_names_and_draws_the_true_maximum(browser, log):
    canvas.watch(browser.open(log.page, view="timeline"))
    labels = {text: x for text, x, _ in canvas.placed_texts(browser, ".tall")}
    assert list(labels) == [f"max {value}" for value in (
        "99.957", "399,000,000,000", "57", "-52", "1,000", "399")]
    # The last counter has its peak at the right, where a label would hide it.
    assert labels["max 399"] < LABEL_WIDTH + 20 < labels["max 57"]

    picture = browser.find(".timeline .tall canvas")
    for name, is_high in (("System", True), ("Wifi", False)):
        label = browser.find(f'.track-label[title*="{name}"]').rect
        top = label["y"] - picture.rect["y"]
        rows = {y - top for _, y in canvas.coloured(browser, picture, LABEL_WIDTH, top, 3, 40)}
        assert min(rows) < 6 and max(rows) > (34 if is_high else 25)


def test_sparklines_share_the_time_axis(browser, paged, recorder, programs):
    trace = paged(recorder.record(
        "sh", "-c", 'for name in early late; do (echo o5 $name; sleep 0.4) | "$0"; done',
        programs.instrumented("shop.c"), output="shops.tide",
        options=["--counter", r"\Acme Shop(*)\Stock", "--counter-interval", "20ms"]))
    browser.open(trace.page, view="counters")
    spans = []
    for outline in browser.all('[data-table="counters"] canvas'):
        width, height = outline.rect["width"], outline.rect["height"]
        xs = [x / width for x, _ in canvas.coloured(browser, outline, 0, 0, width, height)]
        spans.append((min(xs), max(xs)))
    (_, early_end), (late_start, _) = spans
    assert early_end - 0.02 < late_start
