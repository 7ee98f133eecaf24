"""One list of conditions and selections gives the same rows in the page and on the command line.

Each view is held to the very lines that its Command bar shows, as a shell runs them.
"""

import json
import math
import shlex
import shutil
from collections import Counter
from functools import cache
from urllib.parse import urlencode

import pytest

from support.machine import CHECKOUT, KERNTIDE
from support.perf_data import HARDWARE, Event, PerfData
from support.tool import Kerntide, finish

# With the number of the events of assorted_values.c that meet each.
CONDITIONS = {
    "path~*.log": 4, "status==0": 3, "sizes>100": 1, "msg=disk full": 1, "bytes >= 4096": 6,
    "http.status=500": 3, "id=9007199254740993": 1,
    # Signs and spaces.
    "status=0": 3, "status!=0": 7, "status<0": 4, "status<=0": 7, "status>0": 3, "status>=-1": 10,
    "status = -1": 4, "status  !=  1": 7, "status =1": 3, "msg= full": 1, "msg = disk full": 1,
    "msg!=disk full": 5, "msg=a=b": 1, "msg=it's \"5\" $HOME": 1, "msg=5": 1, "path=": 1,
    "msg=disk": 1, "msg~* *": 3,
    # Integers.
    "id=9007199254740992": 1, "id>9007199254740992": 3, "id<18446744073709551615": 3,
    "id=0x8000000000000000": 1, "id>-1": 4, "id~*615": 1, "delta=-9007199254740993": 1,
    "delta<-9007199254740992": 2, "delta=-9223372036854775808": 1, "delta>=9223372036854775807": 1,
    "flags=0x1e": 1, "flags>=60": 2, "flags~0x?c": 1, "bytes=1e3": 0, "bytes>1.5e3": 8,
    "ok=true": 1, "ok=false": 3, "ok!=0": 1,
    # Units.
    "bytes>=4K": 6, "bytes=2KiB": 1, "bytes<1M": 10, "wait_ns>1.5ms": 2, "wait_ns=3000us": 1,
    "duration_ns>90min": 2, "duration_ns<1h": 2, "duration_ns>=0": 5,
    # Reals.
    "ratio=0.1": 1, "single=0.1": 1, "single<=0.3": 4, "ratio=0": 1, "ratio>0": 5, "ratio=nan": 1,
    "ratio!=NaN": 7, "ratio=inf": 1, "ratio<=-Infinity": 1, "ratio=5e-324": 1, "ratio>=1e300": 2,
    "ratio<1e999": 6, "ratio=0x1.4p1": 1, "ratio=+2.5": 1, "ratio~*e+300": 1, "ratio~*inf": 2,
    "ratio=nan(7)": 1,
    # Arrays and bytes.
    "sizes=100": 2, "sizes!=100": 2, "sizes<0": 3, "sizes~1?1": 1, "weights=nan": 2,
    "weights>1": 1, "data=00abff": 1, "data~*ab*": 1,
    # Names of fields.
    "größe=3": 1, "two words=4": 1, "__proto__>4": 1, "tid=-6": 1, "a-b/c=7": 1, "missing=1": 0,
    # Patterns, on text that is not all ASCII, or UTF-8.
    "path~/var/?.*": 2, "path~*.[Ll][Oo][Gg]": 5, "path~[!/]*": 6, "path~[^/]*": 6,
    "path~a\\*b": 1, "path~x\\\\y": 1, "path~[[:upper:]]*": 1, "path~[": 0, "path=café.log": 1,
    "path~caf?.log": 2, "path~??.log": 1, "path~*[é]*": 1, "path~CAF[[:upper:]]": 1,
    "path~*日*": 1, "path~caf*": 2, "path~*f*l*": 2, "path~*": 10, "path~CAF[À-Ý]": 1,
    "path~caf??.log": 0,
}
INVALID = ["bytes>many", "=5", "bytes>5ms", "wait_ns>5parsecs", "status<", "ratio>=1,5", "<"]
WORDS = {"open": 10, "acme.values:log": 6, "DISK": 2, "full disk": 1, "café": 1, "500": 3,
         "scribe": 41, "9007199254740993": 1, "nothing-has-this": 0}
# Searches that no event could meet as one condition.
MIXTURES = {"open bytes>4096": 5, "bytes>1024 and status=0": 2, "log http.status=500 disk": 1}

# It makes each change, and says what the page then shows.
VISIT = """
const [changes, done] = arguments;
const cellOf = (cell) => "value" in cell.dataset ? Number(cell.dataset.value)
    : (cell.querySelector("[data-whole]") ?? cell).dataset.whole ?? cell.textContent;
const read = (element) => {
    const titles = [...element.querySelectorAll("th")].map((cell) => cell.textContent);
    return [element.dataset.table, {
        count: element.querySelector("table").getAttribute("aria-rowcount") - 1,
        rows: [...element.querySelectorAll("tbody tr")].map((row) =>
            [...row.cells].map((cell, i) => [titles[i], cellOf(cell)]))}];
};
const all = (selector) => [...document.querySelectorAll(selector)];
(async () => {
    const screens = [];
    for (const {address, typed} of changes) {
        if (address !== undefined) await new Promise((drawn) => {
            addEventListener("hashchange", drawn, {once: true});
            location.hash = `${address}&step=${screens.length}`;
        });
        if (typed !== undefined) {
            const box = document.querySelector("input[type=search]");
            box.value = typed;
            for (const kind of ["input", "blur"]) box.dispatchEvent(new Event(kind));
        }
        screens.push({
            lines: all(".commands code").map((line) => line.textContent),
            refusal: document.querySelector(".refusal")?.textContent,
            tables: all("[data-table]").filter((each) => each.offsetParent).map(read)});
    }
    return JSON.stringify(screens);
})().then(done, (error) => done(JSON.stringify(String(error))));
"""


def visit(browser, page, changes):
    browser.open(page, view="events", command=1)
    screens = json.loads(browser.driver.execute_async_script(VISIT, changes))
    assert len(screens) == len(changes), screens
    return [{**screen, "tables": {name: (table["count"], [dict(row) for row in table["rows"]])
                                  for name, table in screen["tables"]}} for screen in screens]


def address(**state):
    return {"address": urlencode({**state, "command": 1})}


class Shell:
    """Runs lines in a folder. Both browsers show the same ones, so each is run once."""

    def __init__(self, kerntide):
        self.kerntide = kerntide

    @cache
    def run(self, line):
        script = f'kerntide() {{ "$0" "$@"; }}; {line}'
        return finish(self.kerntide.spawn("sh", "-c", script, KERNTIDE), None)

    def tables(self, line):
        """They are empty if the command finds nothing to show."""
        result = self.run(f"{line} --format json")
        assert result.returncode in (0, 1), f"{line}: {result.stderr}"
        return {} if result.returncode else json.loads(result.stdout)["tables"]


@pytest.fixture(scope="module")
def shell(recorder):
    return Shell(recorder)


def fields(*names):
    return lambda row: tuple(row.get(name) for name in names)


def is_alike(cell, value):
    """JSON has six decimals, and the page shows nothing for what is missing."""
    if isinstance(cell, str) or isinstance(value, str) or value is None:
        return cell == ("" if value is None else value)
    return math.isclose(cell, value, abs_tol=1e-6, rel_tol=1e-15)


def assert_rows(table, of_page, rows, of_command, is_whole=True):
    """A long table has only the rows that are in sight. Returns how many were compared."""
    count, shown = table
    expected = list(map(of_command, rows))
    for cells in map(of_page, shown):
        match = next((row for row in expected if all(map(is_alike, cells, row))), None)
        assert match, f"{cells} is not among {expected[:20]}"
        expected.remove(match)
    assert count == len(rows) or (not is_whole and bool(count) == bool(rows))
    return len(shown)


def label(row):
    return f"{row['thread']} {row['tid']}"


def compare_events(tables, words, answer):
    if "--summary" in words:
        return assert_rows(tables["kinds"], fields("Provider", "Count"), answer.get("events", []),
                           fields("provider", "count"), "functions" not in tables)
    if "--by" in words:
        return compare_groups(tables["groups"], answer.get("groups", []))
    count, shown = tables["events"]
    events = [event for event in answer.get("events", []) if "cpu" in event]
    assert count == len(events)
    assert [row["Time"] for row in shown] == [event["time_ns"] for event in events[:len(shown)]]
    return len(shown)


def compare_groups(table, groups):
    figures = {"Count": "count", "Sum": "sum", "Median": "p50", "90%": "p90", "99%": "p99",
               "Max": "max"}
    count, shown = table
    assert count == len(groups)
    for row, group in zip(shown, groups):
        for title, cell in row.items():
            value = group[figures.get(title, title)]
            if title in figures:
                assert is_alike(cell, value and float(value)), title
            elif value is None or isinstance(value, str):
                assert cell == ("none" if value is None else value or '""'), title
            else:
                assert json.loads(cell) == value, title
    return len(shown)


def compare_calls(tables, words, answer):
    """The tree is open only along its hottest path."""
    table = tables["calls"]
    count = "Samples" if any("Samples" in row for row in table[1]) else "Count"

    def of_page(row):
        return (row["Function"], row[count], row.get("Total", row.get("Total ms")),
                row.get("Self ms", 0))

    def of_command(row):
        total = row["total_value"] if row.get("total_ms") is None else row["total_ms"]
        return row["function"], row["total_samples"], total, row.get("self_ms") or 0

    if "--inclusive" in words:
        # An inverted tree starts from each function that has time of its own.
        return assert_rows(table, fields("Function", count),
                           [row for row in answer.get("samples", []) if row["self_samples"]],
                           fields("function", "self_samples"), False)
    calls = answer.get("calls", [])
    assert all(row["function"] in [own["Function"] for own in table[1]]
               for row in calls if row["depth"] == 0) or len(table[1]) < table[0]
    return assert_rows(table, of_page, calls, of_command, False)


def compare_samples(tables, words, answer):
    rows = answer.get("samples", [])
    if "--system" in words:
        return assert_rows(tables["cpus"], fields("CPU", "User", "Kernel"),
                           [row for row in answer["cpus"] if row["cpu"] is not None],
                           fields("cpu", "user_percent", "kernel_percent"))
    if "--inclusive" in words:
        return assert_rows(tables["totals"], fields("Function", "Share", "Samples"), rows,
                           fields("function", "total_percent", "total_samples"))
    keys = words[words.index("--by") + 1] if "--by" in words else None
    name, of_page, of_command = {
        "module": ("modules", fields("Module"), fields("module")),
        "module,function": ("functions", fields("Module", "Function"),
                            fields("module", "function")),
        "thread": ("threads", fields("Thread"), lambda row: (label(row),)),
    }.get(keys, (None, None, None))
    if not name:
        return 0
    # The samples of the other sources are in columns of their own.
    count, shown = tables[name]
    assert count == len(set(map(of_command, rows))) or "threads" in tables
    shown = [row for row in shown if row["Share"]]
    return assert_rows(
        (len(rows), shown), lambda row: (*of_page(row), row["Share"], row["Samples"]),
        rows, lambda row: (*of_command(row), row["percent"], row["samples"] or 0))


def compare_report(tables, words, answer):
    return (compare_calls if "calls" in tables else compare_samples)(tables, words, answer)


def compare_waits(tables, words, answer):
    assert_rows(tables["threads"],
                fields("Running ms", "Ready ms", "Blocked ms", "Waits", "Preempted"),
                answer.get("threads", []),
                fields("running_ms", "ready_ms", "blocked_ms", "waits", "preemptions"))
    return assert_rows(tables["waits"], fields("Thread", "ms", "Count", "Reason", "Waker", "Call"),
                       [{**row, "thread": label(row)} for row in answer.get("waits", [])],
                       fields("thread", "ms", "count", "reason", "waker", "call"))


def compare_listing(tables, words, answer):
    """Of the rows that have samples."""
    compared = 0
    for name, title, key in ("lines", "Line", "location"), ("instructions", "Address", "address"):
        totals = Counter()
        for row in answer.get("instructions", []):
            totals[row[key]] += row["samples"]
        assert {row[title]: row["Samples"] for row in tables[name][1] if row["Samples"]} == +totals
        compared += len(+totals)
    return compared


def comparer(table, own_table, **columns):
    """`columns` has the title in the page of each column of the command."""
    return lambda tables, words, answer: assert_rows(
        tables[table], fields(*columns.values()), answer.get(own_table, []), fields(*columns))


COMPARERS = {
    "events": compare_events,
    "report": compare_report,
    "annotate": compare_listing,
    "waits": compare_waits,
    "interrupts": comparer("interrupts", "handlers", name="Handler", count="Count",
                           total_us="Total µs", median_us="Median µs", p99_us="99% µs"),
    "probes": comparer("probes", "probes", name="Probe", count="Count", total_us="Total µs",
                       min_cycles="Min", median_cycles="Median", p99_cycles="99%"),
    "counters": comparer("counters", "summary", path="Counter", last="Last", mean="Mean",
                         minimum="Minimum", maximum="Maximum", maximum_time="Maximum at"),
    "pmc": comparer("pmc", "threads", ms="ms", **{"task-clock": "task-clock"}),
    "info": lambda *_: 0,
}


def compare(shell, screen):
    """Returns how many rows were compared."""
    lines, compared = list(screen["lines"]), 0
    if lines and lines[0].startswith("kerntide extract "):
        assert not shell.run(lines.pop(0)).returncode
    assert lines, screen
    for line in lines:
        words = shlex.split(line)
        if screen.get("refusal"):
            assert screen["refusal"] in shell.run(line).stderr
            return 0
        try:
            compared += COMPARERS[words[1]](screen["tables"], words, shell.tables(line))
        except AssertionError as error:
            raise AssertionError(f"{line}\n{error}") from error
    return compared


@pytest.fixture(scope="module")
def values(recorder, programs, paged):
    return paged(recorder.record(programs.instrumented("providers/assorted_values.c"),
                                 options=["--provider", "Acme.Values"], output="values.tide"))


def search_for(browser, values, searches):
    return zip(searches, visit(browser, values.page, [{"typed": text} for text in searches]))


def test_a_condition_keeps_the_events_that_where_does(browser, shell, values):
    differences = {}
    for condition, screen in search_for(browser, values, CONDITIONS):
        line = screen["lines"][0]
        assert shlex.split(line) == ["kerntide", "events", "values.tide", "--where", condition]
        expected = [event["time_ns"] for event in shell.tables(line)["events"]]
        shown = [row["Time"] for row in screen["tables"]["events"][1]]
        if shown != expected or len(shown) != CONDITIONS[condition]:
            differences[condition] = len(shown), len(expected)
    assert differences == {}


def test_an_invalid_condition_gets_the_message_of_where(browser, shell, values):
    for condition, screen in search_for(browser, values, INVALID):
        result = shell.run(f"kerntide events values.tide --where {shlex.quote(condition)}")
        assert result.returncode == 2
        assert f"error: {screen['refusal']}" in result.stderr
        assert screen["tables"]["events"] == (0, [])


def test_words_keep_the_events_that_search_does(browser, shell, values):
    for text, screen in search_for(browser, values, {**WORDS, **MIXTURES}):
        assert screen["tables"]["events"][0] == {**WORDS, **MIXTURES}[text], text
        assert text in MIXTURES or shlex.split(screen["lines"][0])[3:] == ["--search", text]
        compare(shell, screen)


def test_searches_that_are_kept_all_hold(browser, shell, values):
    kept = urlencode([("s", "path~*.log"), ("s", "bytes >= 1K"), ("s", "open")])
    screens = visit(browser, values.page, [
        address(view="events", where=kept), {"typed": "status=-1"},
        address(view="events", search="stage~*s", row="Acme.Values:Job"),
        address(view="events", search="bytes>0", row="Acme.Values:Log"),
        address(view="events", row="*:GRÖ?E")])
    assert [screen["tables"]["events"][0] for screen in screens] == [3, 2, 2, 0, 1]
    for screen in screens:
        compare(shell, screen)


def test_groups_have_the_figures_of_by(browser, shell, values):
    groupings = [("event", ""), ("status", "bytes"), ("event,status", "bytes"), ("path", "status"),
                 ("http.status,msg", ""), ("id", "delta"), ("ok,flags", "id"), ("stage", ""),
                 ("thread", "ratio"), ("ratio", "single"), ("single", ""), ("sizes", ""),
                 ("__proto__,data", "größe"), ("fields.tid,tid", ""), ("pool,cpu", "wait_ns")]
    screens = visit(browser, values.page,
                    [address(view="events", by=by, value=value) for by, value in groupings])
    for grouping, screen in zip(groupings, screens):
        assert "groups" in screen["tables"] and compare(shell, screen), grouping


OVERVIEW, FUNCTIONS, EVENTS = {"view": "overview"}, {"view": "code"}, {"view": "events"}
TOTALS, TREE = {"view": "code", "inclusive": 1}, {"view": "tree"}
INVERTED, WAITING = {**TREE, "direction": "up"}, {**TREE, "weight": "waiting"}
WAITS, PROBES, COUNTERS = {"view": "waits"}, {"view": "probes"}, {"view": "counters"}
INTERRUPTS = {"view": "interrupts"}


def between(from_ms, to_ms):
    return {"from": int(from_ms * 1e6), "to": int(to_ms * 1e6)}


def assert_views_follow(browser, shell, page, views, selections):
    """Each view must have rows under some selection, and not the same ones under all."""
    states = [{**view, **selection} for view in views for selection in selections]
    screens = iter(visit(browser, page, [address(**state) for state in states]))
    for view in views:
        own = [next(screens) for _ in selections]
        assert sum(compare(shell, screen) for screen in own), view
        assert len({json.dumps(screen["tables"]) for screen in own}) > 1, view


@pytest.fixture(scope="module")
def orders(recorder, programs, paged):
    """A shell that counts for a while, and then becomes the program."""
    return paged(recorder.record(
        "sh", "-c", 'i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; exec "$0"',
        programs.instrumented("providers/orders.c"), output="the orders.tide",
        options=["-F", 997, "--provider", "Acme.Orders", "--probes", "--probe-events", "all"]))


def test_each_selection_of_a_program(browser, shell, orders):
    threads = {row["thread"]: row["tid"] for row in orders.rows("thread")}
    pid, clerk = threads["sh"], threads["clerk-a"]
    selections = [
        between(20, 150), {"within": "Order > 10ms"}, {"within": '"probe:tidy_up"'},
        {"tids": f"{clerk}.{pid}"}, {"pids": pid, "programs": f"{pid}=orders"},
        {"tids": pid, "programs": f"{pid}=sh"}, {"within": "Nothing"},
        {"within": "Order", "tids": clerk, "mode": "user", "from": 50_000_000, "cpus": "0.1"}]
    views = [FUNCTIONS, TOTALS, TREE, PROBES, {**EVENTS, "search": "acme"},
             {**EVENTS, "by": "thread,event"},
             {**INVERTED, "focus": "serve", "focusModule": "orders"}]
    assert_views_follow(browser, shell, orders.page, views, selections)


def make_perf_data(path):
    data = PerfData(Event(), Event("cycles", HARDWARE))
    data.name_thread("worker")
    data.run("main", "parse", samples=5)
    data.run("main", "emit", "parse", samples=3, tid=101)
    data.run("main", "emit", samples=4, event=1)
    data.run("main", "parse", samples=2, event=1, tid=101)
    path.write_bytes(data.as_file())


def make_log(path):
    """One counter ends before the other, and one has a gap last."""
    cells = [("57", "-52", "1"), ("3", "-60", "2"), (" ", "-55.5", "99.957"), (" ", "-70", " ")]
    path.write_text("\n".join([
        r'"(PDH-CSV 4.0) (UTC)(0)","\\LAB\A\Early","\\LAB\A\Negative","\\LAB\A\Gap"',
        *(f'"01/13/2025 10:00:0{second}.000",' + ",".join(f'"{cell}"' for cell in row)
          for second, row in enumerate(cells))]) + "\n")


MADE = {"perf.data": make_perf_data, "log.csv": make_log}
# An input, the options of its page, views, and selections.
PAGES = {
    "system": ("system.tide", [], [OVERVIEW, TOTALS, INVERTED, INTERRUPTS], [
        {}, {"cpus": 1}, {"mode": "kernel", "pids": 138, **between(200, 600)}]),
    "waits": ("events.tide", [], [WAITS, WAITING, EVENTS, COUNTERS], [
        {}, between(230, 1200), {"tids": "132.136", "cpus": 0}, {"within": "Order"}]),
    "calls": ("syscalls.tide", [], [WAITS, WAITING, {**WAITING, "direction": "up"}, FUNCTIONS], [
        {}, {"within": "syscall:*"}]),
    "event stacks": ("kernel.tide", [], [
        {**TREE, "weight": "events", "stacks": "kernel:disk_io"},
        {**EVENTS, "by": "event,cpu"}, {**EVENTS, "by": "path", "value": "bytes"}, INTERRUPTS], [
        {}, {"cpus": 0}, {"pids": 140, "mode": "kernel"}]),
    "sources": ("counters.tide", [], [FUNCTIONS, TREE, COUNTERS], [
        {"source": "instructions:u"}, {"tids": "123.125", **between(10, 170)}]),
    "filtered": ("events.tide", ["--process", "sh,shop", "--from", "0.1s"],
                 [WAITS, WAITING, EVENTS, COUNTERS], [{}, {"tids": 138, **between(500, 1200)}]),
    "blocked": ("events.tide", ["--source", "blocked"], [FUNCTIONS, TOTALS, TREE, WAITS], [
        {}, between(230, 1200), {"tids": 137}]),
    "some blocked": ("events.tide", ["--source", "blocked", "--mode", "user"], [TREE, WAITING], [
        {}, between(0, 1900)]),
    "perf": ("perf.data", [], [OVERVIEW, TOTALS, TREE], [
        {}, {"source": "cycles"}, {"source": "cycles", "tids": 101}]),
    "listing": ("program.tide", [], [{**FUNCTIONS, "module": "shares", "function": "sixty"}], [
        {}, between(100, 400)]),
    "log": ("log.csv", [], [COUNTERS], [{}, between(0, 1500), between(1500, 2500)]),
}


@pytest.fixture(scope="module", params=PAGES)
def page(request, tmp_path_factory):
    """Its shell, in a folder of its own for part.tide; and then its path, views and selections."""
    name, options, views, selections = PAGES[request.param]
    with Kerntide(tmp_path_factory.mktemp("rows")) as tool:
        if name in MADE:
            MADE[name](tool.folder / name)
        else:
            shutil.copy(CHECKOUT / "tests" / "fixtures" / name, tool.folder)
        tool.run("view", name, *options, "-o", "page.html")
        yield Shell(tool), tool.folder / "page.html", views, selections


def test_each_view_follows_each_selection(browser, page):
    assert_views_follow(browser, *page)
