"""`kerntide events`, and the other readers, on a program whose events are known."""

import csv
import hashlib
import io
import json
import os
import re
import uuid
from collections import Counter

import openpyxl
import pytest

from support.framing import chunks
from support.machine import KERNTIDE
from support.sessions import events_of
from support.tool import finish

COUNTS = {"Read": 100, "Failed": 2, "Odd": 1, "AfterLarge": 1, "Order": 8}
KEPT = sum(COUNTS.values())
EVENT_BLOCKS_TABLE = 23


@pytest.fixture(scope="module")
def trace(module_kerntide, programs):
    program = programs.instrumented("providers/known_events.c")
    return module_kerntide.record(program, options=["--provider", "*"])


@pytest.fixture(scope="module")
def events(trace):
    return events_of(trace)


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def csv_rows(trace, *arguments):
    return list(csv.DictReader(io.StringIO(trace.run("events", "--format", "csv",
                                                     *arguments).stdout)))


def indexes(trace, *arguments):
    return [event["fields"]["index"] for event in events_of(trace, *arguments)]


def test_json_lines_have_each_event_in_order(trace, events):
    pid = int(trace.recording.stdout)
    assert Counter(event["event"] for event in events) == COUNTS
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    assert list(events[7]) == ["time_ns", "cpu", "pid", "tid", "provider", "event", "fields"]
    assert (events[7]["pid"], events[7]["tid"], events[7]["provider"]) == (pid, pid, "Acme.Storage")
    assert events[7]["fields"] == {"index": 7, "offset": -43, "path": "/data/a.db", "share": 0.07,
                                   "cached": True, "parts": [7, -7]}
    assert [event["fields"] for event in events[100:102]] == [{"status": "0xc0de"},
                                                              {"sense": "01ab"}]


def test_odd_values_make_strict_json_that_no_reader_rounds(trace):
    line = trace.run("events", "-e", "Odd", "--format", "jsonl").stdout
    assert json.loads(line, parse_constant=refuse)["fields"] == {
        "text": "\x1b[2J\ufffd\0\"\\\n\u2028\xe9\ufffd", "formula": "=1+1", "exact": 2**53,
        "large": str(2**53 + 1), "low": str(-2**63), "nan": "NaN", "infinite": "-Infinity",
        "third": 1 / 3, "pid": 1, "pid#2": 2}


def test_text_has_a_line_for_each_event_and_no_control_character(trace, events):
    text = trace.run("events").stdout
    lines = [line for line in text.splitlines() if "***" not in line]
    assert [round(float(line.split()[0]) * 1e9) for line in lines] == [
        event["time_ns"] for event in events]
    assert lines[7].endswith('Acme.Storage:Read  index=7 offset=-43 path="/data/a.db" share=0.07 '
                             "cached=true parts=[7,-7]")
    assert r'text="\x1b[2J\xff\x00\"\\\n\u2028' + 'é' + r'\xc3"' in text
    assert all(line.isprintable() for line in lines)


def test_json_and_csv_have_the_same_events(trace, events):
    assert trace.table("events", "events") == events
    rows = csv_rows(trace)
    assert [(int(row["time_ns"]), int(row["tid"]), row["event"], json.loads(row["fields"]))
            for row in rows] == [
        (event["time_ns"], event["tid"], event["event"], event["fields"]) for event in events]


def test_chosen_fields_have_columns_that_are_never_formulas(trace):
    rows = csv_rows(trace, "--fields", "offset,formula,pid", "--details")
    assert (rows[0]["offset"], rows[0]["formula"], rows[0]["level"]) == ("-50", "", "5")
    assert (rows[102]["formula"], rows[102]["fields.pid"]) == ("'=1+1", "1")
    assert rows[102]["process"] == rows[102]["thread"] == "known_events"


def test_the_duration_of_an_activity_can_be_chosen_as_a_field(trace, events):
    expected = [event.get("duration_ns") for event in events]
    assert sum(ns is not None for ns in expected) == 3
    chosen = ["--fields", "duration_ns"]
    for column in "duration_ns", "fields.duration_ns":
        assert [row[column] for row in csv_rows(trace, *chosen)] == [
            "" if ns is None else str(ns) for ns in expected]
    assert [event["fields"].get("duration_ns") for event in events_of(trace, *chosen)] == expected
    done = trace.run("events", *chosen)
    assert [int(ns) for ns in re.findall(r"duration_ns=(\d+)", done.stdout)] == [
        ns for ns in expected if ns is not None]
    assert "duration_ns" not in done.stderr


def test_a_workbook_has_a_typed_column_for_each_field(trace, kerntide):
    kerntide.run("events", trace.path, "-o", "events.xlsx")
    sheet = openpyxl.load_workbook(kerntide.folder / "events.xlsx")["events"]
    names, *values = sheet.iter_rows(values_only=True)
    rows = [dict(zip(names, row)) for row in values]
    assert len(rows) == KEPT
    assert [rows[7][name] for name in ("index", "offset", "share", "path")] == [
        7, -43, 0.07, "/data/a.db"]
    assert (rows[102]["large"], rows[102]["other fields"]) == (str(2**53 + 1), "pid=2")
    assert not any(cell.data_type == "f" for row in sheet.iter_rows() for cell in row)


def test_the_summary_counts_by_name_whatever_the_site(trace):
    rows = trace.table("events", "events", "--summary")
    assert [(row["provider"], row["event"], row["opcode"], row["count"]) for row in rows[:4]] == [
        ("Acme.Storage", "Read", None, 100), ("Acme.Shop", "Order", "start", 4),
        ("Acme.Shop", "Order", "stop", 4), ("Acme.Storage", "Failed", None, 2)]
    assert (rows[3]["level"], rows[3]["keywords"], rows[3]["fields"]) == (2, "0x6", "status sense")
    assert events_of(trace, "--summary") == rows


@pytest.mark.parametrize("arguments, names", [
    (["--provider", "acme.storage"], {"Read", "Failed"}),
    (["--provider", "*.Shop:warning,Acme.Storage:5:0x1"], {"Odd", "Read"}),
    (["--event", "Odd,Acme.Storage:F*", "-e", "afterlarge"], {"Odd", "Failed", "AfterLarge"}),
    (["--level", "warning"], {"Odd", "Failed"}),
    (["--level", "2"], {"Failed"}),
    (["--keywords", "0x3"], {"Read", "Failed"}),
    (["--mode", "user"], set(COUNTS)),
    (["--mode", "kernel"], set()),
])
def test_filters_by_name_level_and_keywords(trace, events, arguments, names):
    assert events_of(trace, *arguments) == [event for event in events if event["event"] in names]


@pytest.mark.parametrize("conditions, expected", [
    (["index=7"], [7]),
    (["index >= 0x62"], [98, 99]),
    (["index<-1"], []),
    (["offset<-47"], [0, 1, 2]),
    (["offset>47.5"], [98, 99]),
    (["share=0.07"], [7]),
    (["cached=true", "index>7"], [8, 9]),
    (["path~*.log", "index<=8"], [0, 4, 8]),
    (["path!=/data/a.db", "index<5"], [0, 4]),
    (["path=/data"], []),
    (["parts=-12"], [12]),
])
def test_filters_by_the_values_of_fields(trace, conditions, expected):
    assert indexes(trace, *(f"--where={condition}" for condition in conditions)) == expected


@pytest.mark.parametrize("arguments, expected", [
    (["--search", ".LOG", "--where", "index<=8"], [0, 4, 8]),
    (["--search", "read .log", "--search", "0x60"], [96]),
    (["--search", "read 97 .log"], []),
    (["--search", ":read  a.db", "--where", "index<4"], [1, 2, 3]),
    (["--search", "known_events read", "--where", "index<2"], [0, 1]),
    (["--search", "*.log"], []),
])
def test_each_word_of_a_search_is_in_a_name_or_a_field(trace, arguments, expected):
    assert indexes(trace, *arguments) == expected


def test_filters_by_time_and_task_agree_with_info(trace, events):
    worker = next(event for event in events if event["tid"] != event["pid"])
    start_ns, end_ns = events[10]["time_ns"], worker["time_ns"]
    for arguments, passes in [
        (["--tid", worker["tid"]], lambda event: event["tid"] == worker["tid"]),
        (["--pid", worker["pid"]], lambda event: event["pid"] == worker["pid"]),
        (["--cpu", worker["cpu"]], lambda event: event["cpu"] == worker["cpu"]),
        (["--from", f"{start_ns}ns", "--to", f"{end_ns}ns"],
         lambda event: start_ns <= event["time_ns"] < end_ns),
    ]:
        expected = list(filter(passes, events))
        assert events_of(trace, *arguments) == expected
        assert trace.table("summary", "info", *arguments)[0]["events"] == len(expected)
    assert indexes(trace, "--top", 3) == [0, 1, 2]


def test_a_provider_can_be_named_by_its_guid(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/known_events.c"),
                            options=["--provider", "Acme.Storage"])
    assert len(events_of(trace, "--provider", "{" + guid_of("Acme.Storage").upper() + "}")) == 102


def guid_of(name):
    """As .NET's EventSource derives it."""
    digest = bytearray(hashlib.sha1(bytes.fromhex("482c2db2c39047c887f81a15bfc130fb")
                                    + name.upper().encode("utf-16-be")).digest()[:16])
    digest[7] = digest[7] & 0x0f | 0x50
    return str(uuid.UUID(bytes_le=bytes(digest)))


@pytest.mark.parametrize("arguments, hint", [
    (["--provider", "Acme.Storag"], "'Acme.Storage'"), (["-e", "Raed"], "'Read'"),
    (["--where", "ofset=1"], "'offset'"), (["--where", "index=500"], "no event passes"),
])
def test_a_filter_that_selects_nothing_says_why(trace, arguments, hint):
    result = trace.run("events", "--format", "jsonl", *arguments)
    assert not result.stdout and hint in result.stderr


@pytest.mark.parametrize("arguments, words", [
    (["--where", "index"], "no condition"), (["--where", "path<b"], "not a number"),
    (["--level", "loud"], "verbose"), (["--keywords", "-1"], "no mask"),
    (["--follow", "web"], "leave one"), (["--event", "a,,b"], "empty"),
])
def test_wrong_usage_is_explained(trace, arguments, words):
    assert words in trace.run("events", *arguments, status=2).stderr


def orders(events):
    """The slow order, the inner and the outer, each as its start and its stop."""
    slow, _, slow_stop, outer, inner, inner_stop, outer_stop, _ = (
        event for event in events if event["event"] == "Order")
    return [(slow, slow_stop), (inner, inner_stop), (outer, outer_stop)]


def test_a_stop_has_the_time_since_its_own_start(trace, events):
    pairs = orders(events)
    assert [event for event in events if "duration_ns" in event] == [stop for _, stop in pairs]
    assert all(stop["duration_ns"] == stop["time_ns"] - start["time_ns"] for start, stop in pairs)
    slow_stop = pairs[0][1]
    assert slow_stop["duration_ns"] >= 30e6
    assert events_of(trace, "--from", f"{slow_stop['time_ns']}ns", "--top", 1) == [slow_stop]
    limit_ns = max(stop["duration_ns"] for _, stop in pairs) - 1
    assert len(events_of(trace, "--slower-than", f"{limit_ns}ns")) == 1


def test_a_condition_on_the_duration_finds_the_stop_of_an_activity(trace, events):
    stops = [stop for _, stop in orders(events)]
    slowest = max(stops, key=lambda stop: stop["duration_ns"])
    assert events_of(trace, "--where", "duration_ns>=0") == stops
    assert events_of(trace, "--where", f"duration_ns>={slowest['duration_ns']}ns") == [slowest]
    rows = trace.table("activities", "events", "--activities", "--where", "duration_ns>=0")
    assert [row["count"] for row in rows] == [len(stops)]


def test_activities_have_their_times_and_the_unmatched_are_reported(trace, events):
    durations_us = sorted(stop["duration_ns"] / 1000 for _, stop in orders(events))
    answer = trace.answer("events", "--activities")
    (row,) = answer["tables"]["activities"]
    assert (row["activity"], row["count"], row["unstarted"], row["unstopped"]) == ("Order", 3, 1, 1)
    assert [row["min_us"], row["p50_us"], row["max_us"]] == pytest.approx(durations_us)
    assert row["total_ms"] == pytest.approx(sum(durations_us) / 1000)
    assert [row["duration_us"] for row in answer["tables"]["slowest"]] == pytest.approx(
        durations_us[::-1])
    assert [(row["id"], row["missing"]) for row in answer["tables"]["unmatched"]] == [
        (1, "start"), (3, "stop")]
    assert any("1 start had no stop" in warning for warning in answer["warnings"])


def test_an_activity_is_selected_by_either_end(trace, events):
    start, stop = orders(events)[0]
    for arguments in (["--where", "customer=slow"], ["--tid", stop["tid"]],
                      ["--to", f"{start['time_ns'] + 1}ns"]):
        (row,) = trace.table("activities", "events", "--activities", *arguments)
        assert (row["count"], row["max_us"]) == (1, pytest.approx(stop["duration_ns"] / 1000))


def test_a_loss_is_shown_but_poses_as_an_event_only_on_request(trace):
    listing = trace.run("events")
    assert len(re.findall(r"\*\*\* 1 event lost.*oversized", listing.stdout)) == 1
    assert "1 oversized event was lost" in listing.stderr
    (loss,) = (event for event in events_of(trace, "--lost") if event["provider"] == "kerntide")
    assert (loss["event"], loss["fields"]["count"]) == ("lost", 1)
    assert len(csv_rows(trace)) == KEPT and len(csv_rows(trace, "--lost")) == KEPT + 1


def test_info_accounts_for_every_event(trace):
    answer = trace.answer("info")
    (summary,) = answer["tables"]["summary"]
    assert [summary[name] for name in ("events", "lost", "oversized_events", "lost_events")] == [
        KEPT, 1, 1, 0]
    (odd,), (after,) = events_of(trace, "-e", "Odd"), events_of(trace, "-e", "AfterLarge")
    (incident,) = answer["tables"]["incidents"]
    assert incident["tid"] == odd["tid"]
    assert incident["time_ms"] <= after["time_ns"] / 1e6
    assert incident["time_ms"] + (incident["span_ms"] or 0) >= odd["time_ns"] / 1e6
    assert len(answer["warnings"]) == 1


def test_report_points_to_events_and_events_to_report(trace, shares_trace):
    report = trace.run("report")
    assert f"{KEPT} events" in report.stdout and "kerntide events" in report.stderr
    assert "CPU time" not in report.stderr
    listing = shares_trace.run("events")
    assert not listing.stdout and "--provider" in listing.stderr


def test_the_timeline_has_events_activities_and_losses(trace, events):
    export = trace.run("export", "--format", "trace-event")
    items = json.loads(export.stdout, parse_constant=refuse)["traceEvents"]
    drawn = [item for item in items if item["ph"] != "M" and item["cat"] != "kerntide"]
    assert [(round(item["ts"] * 1000), item["tid"], item["name"], item["args"])
            for item in drawn] == [
        (event["time_ns"], event["tid"], event["event"], event["fields"]) for event in events]
    starts = {item["id2"]["local"]: item["ts"] for item in items if item["ph"] == "b"}
    assert [round((item["ts"] - starts[item["id2"]["local"]]) * 1000)
            for item in items if item["ph"] == "e"] == [
        stop["duration_ns"] for _, stop in orders(events)]
    assert [item["args"]["count"] for item in items if item["name"] == "lost"] == [1]
    assert "no samples" not in export.stderr


def test_symbolize_keeps_events(trace, events, kerntide):
    kerntide.run("symbolize", trace.path, "-o", "copy.tide")
    assert events_of(kerntide.trace("copy.tide")) == events


@pytest.mark.parametrize("cut_out", [False, True])
def test_damaged_events_are_never_missing_quietly(trace, kerntide, cut_out):
    data = bytearray(trace.path.read_bytes())
    chunk = next(chunk for chunk in chunks(data) if chunk.table == EVENT_BLOCKS_TABLE)
    data[chunk.body + 20] ^= 1
    if cut_out:
        del data[chunk.start:chunk.end]
    (kerntide.folder / "trace.tide").write_bytes(data)
    for command in ("events", "info"):
        assert "of events could not be read" in kerntide.run(command).stderr
    kerntide.run("symbolize")
    assert "an unknown number of events" in kerntide.run("events").stderr


@pytest.mark.parametrize("arguments", [[], ["--summary"], ["--format", "json"]])
def test_a_closed_pipe_ends_it_quietly(trace, arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = trace.kerntide.start("events", trace.path, *arguments, stdout=write_end)
    os.close(write_end)
    assert "error" not in finish(process).stderr


def test_a_full_disk_is_an_error(trace):
    assert "incomplete" in trace.run("events", "-o", "/dev/full", status=1).stderr


def test_text_shortens_deep_stacks_and_says_so(kerntide, programs):
    trace = kerntide.record(programs.build("deep_recursion.c"), options=["--stacks", "faults"])
    stacks = [event.get("stack", []) for event in events_of(trace)]
    deep = [stack for stack in stacks if len(stack) > 128]
    text = trace.run("events").stdout
    assert deep and re.findall(r"\[([\d,]+) more: see --max-frames]", text) == [
        f"{len(stack) - 128:,}" for stack in deep]
    assert text.count(" descend ") == sum(stack[:128].count("descend") for stack in stacks)
    assert trace.run("events", "--max-frames", 0).stdout.count(" descend ") == sum(
        stack.count("descend") for stack in stacks)
    assert [event.get("stack", [])[:2] for event in events_of(trace, "--max-frames", 2)] == [
        stack[:2] for stack in stacks]


def test_a_kernel_events_stack_is_the_same_in_every_reader(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/known_events.c"), status=None,
                            options=["--strict", "--trace", "syscall", "--stacks", "syscall"])
    if trace.recording.returncode:
        pytest.skip(f"needs to trace system calls: {trace.recording.stderr}")
    sleep = ["-e", "syscall_enter", "--where", "name~*nanosleep", "--mode", "kernel"]
    (event,) = events_of(trace, *sleep)
    assert event["stack"].index("write_activities") < event["stack"].index("main")
    (row,) = csv_rows(trace, *sleep)
    assert row["stack"].split(";") == event["stack"][::-1]
    assert [line.split()[0] for line in trace.run("events", *sleep).stdout.splitlines()[1:]] == (
        event["stack"])
    assert "stack" not in events_of(trace, *sleep, "--no-stacks")[0]
    example = KERNTIDE.parent / "src" / "consumer" / "read-events"
    assert "\n    ".join(event["stack"]) in finish(kerntide.spawn(example, trace.path)).stdout
