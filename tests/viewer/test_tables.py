"""The tables of events, waits, interrupts, probes and counters have the command line's numbers."""

import json
from collections import Counter

import pytest

from support.browser import Keys, selection_flags
from support.machine import needs_root


def listed(trace, *flags):
    lines = map(json.loads, trace.run("events", "--format", "jsonl", *flags).stdout.splitlines())
    return [line for line in lines if (line["provider"], line["event"]) != ("kerntide", "lost")]


def histogram_total(browser):
    return sum(int(bar.get_attribute("data-count")) for bar in browser.all(".histogram-bar"))


@pytest.fixture(scope="module")
def known(recorder, programs, paged):
    return paged(recorder.record(programs.instrumented("providers/known_events.c"),
                                 options=["--provider", "*"], output="known.tide"))


@pytest.mark.parametrize("is_dragged", [False, True])
def test_events_are_counted_by_kind(browser, events, is_dragged):
    browser.open(events.page, view="events")
    if is_dragged:
        browser.drag(browser.find(".strip"), 200, 700, 20)
    expected = listed(events, *selection_flags(browser.state()))
    shown = Counter()
    for row in browser.table("kinds"):
        shown[row["Provider"], row["Event"].split(" (")[0]] += row["Count"]
    assert shown == Counter((line["provider"], line["event"]) for line in expected)
    assert browser.row_count("events") == len(expected)


@pytest.mark.both_browsers
def test_fields_keep_every_digit(browser, events):
    shown = browser.open(events.page, view="events", search="Acme.Shop").text()
    numbers = [(name, value) for line in listed(events, "--provider", "Acme.Shop")
               for name, value in line["fields"].items() if type(value) in (int, str)
               and str(value).lstrip("-").isdigit()]
    assert any(abs(int(value)) > 2 ** 53 for _, value in numbers)
    for name, value in numbers:
        assert f"{name}={value}" in shown


@pytest.mark.parametrize("query, flags", [
    ("offset<0", ["--where", "offset<0"]),
    ("index>=90 b.log", ["--where", "index>=90", "--where", "path~*b.log"]),
    ("path=/data/a.db", ["--where", "path=/data/a.db"]),
    ("status=0xc0de", ["--where", "status=0xc0de"]),
    ("share=0.1", ["--where", "index=10"]),
    ("storage:failed", ["--event", "Failed"]),
])
def test_a_search_finds_what_the_flags_do(browser, known, query, flags):
    browser.open(known.page, view="events").search(query)
    assert 0 < browser.row_count("events") == len(listed(known, *flags))


@pytest.mark.both_browsers
def test_a_long_table_has_few_elements_and_reaches_its_last_row(browser, paged, recorder, programs):
    trace = paged(recorder.record(programs.instrumented("providers/flood.c"), 1, 400_000,
                                  options=["--provider", "Acme.Flood", "--buffer", "64M"],
                                  output="flood.tide"))
    browser.open(trace.page, view="events")
    assert browser.row_count("events") == 400_000 and len(browser.table("events")) < 40
    browser.click('[data-table="events"] td')
    browser.press(Keys.END)
    assert browser.table("events")[-1]["Fields"].startswith("number=399999 ")
    browser.press(Keys.HOME)
    browser.click('[data-table="events"] th button', "Time")
    times = [row["Time"] for row in browser.table("events")]
    assert times == sorted(times, reverse=True)
    assert times[0] == listed(trace, "--where", "number=399999")[0]["time_ns"]


def test_activities_last_as_long_as_the_command_says(browser, known):
    longest = known.table("slowest", "events", "--activities")[0]
    browser.open(known.page, view="events", sort="-events:Duration")
    rows = browser.table("events")
    shown = next(row["Duration"] for row in rows if not row["Event"].endswith("(start)"))
    assert shown == pytest.approx(1000 * longest["duration_us"], abs=1)


@pytest.mark.parametrize("is_dragged", [False, True])
def test_waits_and_threads(browser, events, is_dragged):
    browser.open(events.page, view="waits")
    if is_dragged:
        browser.drag(browser.find(".strip"), 200, 700, 20)
    tables = events.answer("waits", *selection_flags(browser.state()))["tables"]
    assert {(row["Thread"], name): row[f"{name.title()} ms"] for row in browser.table("threads")
            for name in ("running", "ready", "blocked")} == pytest.approx({
                (f"{row['thread']} {row['tid']}", name): row[f"{name}_ms"]
                for row in tables["threads"] for name in ("running", "ready", "blocked")}, abs=0.01)
    shown = Counter((row["Reason"], row["Waker"], row["Count"]) for row in browser.table("waits"))
    assert shown == Counter(
        (row["reason"] or "", row["waker"] or "", row["count"]) for row in tables["waits"])
    assert histogram_total(browser) == sum(row["count"] for row in tables["waits"])


def test_a_search_keeps_the_threads_whose_waits_it_finds(browser, events):
    tables = events.answer("waits")["tables"]
    browser.open(events.page, view="waits", search="timer")
    shown = {row["Thread"] for row in browser.table("threads")}
    assert 0 < len(shown) < len(tables["threads"]) and shown == {
        f"{row['thread']} {row['tid']}" for row in tables["waits"] if row["waker"] == "timer"}


def test_a_chosen_wait_shows_its_stack(browser, events):
    browser.open(events.page, view="waits", search="timer")
    browser.click('[data-table="waits"] td', "sleep")
    assert "do_nanosleep" in browser.text(".frames") and histogram_total(browser) == 1


@pytest.mark.parametrize("is_dragged", [False, True])
def test_interrupts(browser, system, is_dragged):
    browser.open(system.page, view="interrupts")
    if is_dragged:
        browser.drag(browser.find(".strip"), 300, 900, 20)
    expected = system.table("handlers", "interrupts", *selection_flags(browser.state()))
    names = {"Count": "count", "Total µs": "total_us", "Median µs": "median_us",
             "99% µs": "p99_us", "Max µs": "max_us"}
    assert {(row["Handler"], name): row[title] for row in browser.table("interrupts")
            for title, name in names.items()} == pytest.approx(
        {(row["name"], name): row[name] for row in expected for name in names.values()}, abs=0.01)
    browser.click('[data-table="interrupts"] td', "edu_demo")
    (device,) = [row for row in expected if row["name"] == "edu_demo"]
    assert histogram_total(browser) == browser.row_count("runs") == device["count"]


def test_probes(browser, events):
    browser.open(events.page, view="probes")
    expected = {row["name"]: row for row in events.table("probes", "probes")}
    rows = {row["Probe"]: row for row in browser.table("probes")}
    assert rows.keys() == expected.keys()
    for name, known in expected.items():
        assert [rows[name][title] for title in ("Count", "Min", "Median", "99%", "Max")] == [
            "" if known[column] is None else known[column]
            for column in ("count", "min_cycles", "median_cycles", "p99_cycles", "max_cycles")]
        assert rows[name]["Total µs"] == pytest.approx(known["total_us"], abs=0.01)
    browser.click('[data-table="probes"] td', "exits")
    assert histogram_total(browser) == 1000


def test_counters(browser, events):
    (row,) = browser.open(events.page, view="counters").table("counters")
    assert (row["Counter"], row["Mean"], row["Maximum"]) == ("\\Acme Shop(shop)\\Level", 42, 42)


def assert_counts_are_those_of_pmc(browser, trace, names):
    def marked(name, row):
        return name + "inexact" * row["inexact"]

    tables = trace.answer("pmc", *selection_flags(browser.state()))["tables"]
    columns = ["ms", *names]
    for shown, title, expected in (
            ("pmc", "Thread", {marked(f"{row['thread']} {row['tid']}", row): row
                               for row in tables["threads"]}),
            ("pmcHandlers", "Handler", {marked(row["name"], row): row
                                        for row in tables.get("handlers", [])})):
        if expected or shown == "pmc":
            assert {(row[title], name): row[name] for row in browser.table(shown)
                    for name in columns} == pytest.approx(
                {(key, name): row[name] for key, row in expected.items() for name in columns},
                abs=0.001, rel=0)


def test_counts_of_threads_and_handlers(browser, paged):
    trace = paged("counters.tide")
    browser.open(trace.page, view="counters")
    assert len(browser.table("pmcHandlers")) == 5
    assert_counts_are_those_of_pmc(browser, trace, ["instructions:u", "task-clock"])
    browser.drag(browser.find(".strip"), 200, 500, 20)
    assert_counts_are_those_of_pmc(browser, trace, ["instructions:u", "task-clock"])
    assert browser.table("pmc")[0]["ipc:u"] == 1
    browser.go("Timeline")
    assert "ipc:u" in browser.text(".timeline")


@needs_root
def test_counts_with_lost_readings_are_marked(browser, paged, recorder):
    # The command stops the recorder, and then switches more often than the ring has room for.
    script = ("import os, signal, time; os.kill(os.getppid(), signal.SIGSTOP)\n"
              "for _ in range(3000): time.sleep(1e-6)\n"
              "os.kill(os.getppid(), signal.SIGCONT); time.sleep(0.3)")
    trace = paged(recorder.record("/usr/bin/python3", "-c", script, output="pmc.tide",
                                  options=["--pmc", "task-clock,page-faults", "--buffer", "128K"]))
    browser.open(trace.page, view="counters")
    assert browser.table("pmc")[0]["Thread"].endswith("inexact")
    assert_counts_are_those_of_pmc(browser, trace, ["page-faults"])
