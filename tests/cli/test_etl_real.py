"""Traces that Windows wrote, against the counts that other readers find in them."""

import csv
import json
import zipfile
from collections import Counter, defaultdict

import pytest

from support.machine import CHECKOUT

DATA = CHECKOUT.parent / "shared" / "data" / "etl"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason=f"{DATA} is absent")

FACTS = {"events": "records", "cswitch": "context_switches", "ready": "ready_events",
         "dpc": "dpcs", "isr": "interrupts", "pmc": "counter_samples",
         "tracelogging": "tracelogging_events", "manifest": "manifest_events"}
EVENTS = {
    "process_starts": "process_start 0", "process_stops": "process_exit",
    "thread_starts": "thread_start 0", "thread_stops": "thread_exit",
    "image_loads": "image_load 0", "image_unloads": "image_unload",
    "image_rundown_start": "image_load 1", "image_rundown_end": "image_rundown",
    "pdb_identities": "image_pdb", "disk_reads": "disk_io read", "disk_writes": "disk_io write",
    "hard_faults": "page_fault", "process_start_events": "1", "process_stop_events": "2"}


def expected_counts():
    counts = defaultdict(dict)
    if DATA.exists():
        for row in csv.DictReader((DATA / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"):
            if row["count"] != "bytes":
                counts[row["file"], row["member"]][row["count"]] = float(row["value"])
    return counts


def unpack(kerntide, file, member):
    if member == "-":
        return DATA / file
    if file.endswith(".7z"):
        if kerntide.spawn("sh", "-c", 'cmake -E tar xf "$0" || 7z x "$0"', DATA / file).wait():
            pytest.skip("neither cmake nor 7z is installed")
        return kerntide.folder / member
    with zipfile.ZipFile(DATA / file) as archive:
        return archive.extract(member, kerntide.folder)


@pytest.mark.parametrize("file, member", list(expected_counts()) or [("", "")])
def test_counts_are_exact(kerntide, file, member):
    kerntide.run("import", unpack(kerntide, file, member))
    trace = kerntide.trace()
    tables = trace.answer("info")["tables"]
    (summary,) = tables["summary"]
    facts = Counter({row["in_the_file"]: row["count"] for row in tables["imported"]})
    events = Counter({row["kind"]: row["n"] for row in trace.table("result", "query", """
        select event || coalesce(' ' || json_extract(fields, '$.existing'),
            ' ' || json_extract(fields, '$.operation'), '') as kind, count(*) as n
        from events group by kind""")})
    found = {"cpus": summary["cpus"], "samples": summary["samples"],
             "duration_s": summary["duration_ms"] / 1e3,
             "last_event_s": facts["last_record_ns"] / 1e9,
             **{name: facts[fact] for name, fact in FACTS.items()},
             **{name: events[kind] for name, kind in EVENTS.items()}}
    expected = expected_counts()[file, member]
    assert {name: found.get(name, facts[name]) for name in expected} == pytest.approx(
        expected, abs=1.5e-6, rel=0)
    assert summary["finished"] and not tables["incidents"]
    # Nothing is dropped.
    assert facts["records"] == summary["events"] + summary["samples"] + sum(
        facts[name] for name in ("stack_walks", "stack_key_references", "stack_key_definitions"))


def test_the_pdbs_in_an_archive_name_frames(kerntide):
    rows = kerntide.answer("report", "--inclusive", "--top", 0,
                           DATA / "net.4.5.x86.etl.zip")["tables"]["samples"]
    assert any((row["module"] or "").endswith("mscorlib.ni.dll")
               and row["function"].startswith("System.") for row in rows)


def test_tracelogging_values_are_those_that_traceevent_prints(kerntide):
    row = kerntide.answer("query", "select fields from events where provider = 'solar_system'",
                          DATA / "primitive-types.etl.zip")["tables"]["result"][0]
    assert json.loads(row["fields"]).items() >= {
        "string_type": "Mercury", "boolean_type": False, "int16_type": -51, "uint32_type": 102,
        "file_time_type": "2021-09-09T14:59:35.7990000Z"}.items()
