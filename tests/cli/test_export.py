"""Totals survive each export, as the format's own readers see them."""

import json
import re
from collections import Counter

import pytest

from support.binutils import output_of
from support.checks import has_calls
from support.foreign import written
from support.machine import CHECKOUT, find_tool
from support.perf_data import Event, PerfData
from support.scrapes import Profile

SPEEDSCOPE = CHECKOUT / "build" / "test-tools" / "node_modules" / "speedscope"
HOSTILE = ['a;b,"c"\\d', "=1+1", "hot\x1b[31m\r\n\u202e", "no encoding\udcff", "</script>"]


def pprof(trace, *arguments, export=()):
    path = trace.kerntide.folder / "profile.pb.gz"
    trace.run("export", "--format", "pprof", "-o", path, *export)
    return output_of(find_tool("go"), "tool", "pprof", "-symbolize=none", *arguments, path)


def pprof_top(trace, *arguments, **options):
    """The flat and the cumulative value of each function."""
    text = pprof(trace, "-top", "-nodefraction=0", "-unit=ns", *arguments, **options)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+?)(?: \(inline\))?$", text,
                      re.M)
    return ({name: int(flat) for flat, _, name in rows if int(flat)},
            {name: int(total) for _, total, name in rows})


def speedscope(trace, *export):
    """The milliseconds in each stack of each track."""
    if not SPEEDSCOPE.is_dir():
        pytest.skip("needs speedscope, which scripts/test installs")
    path = trace.kerntide.folder / "timeline.json"
    trace.run("export", "--format", "trace-event", "-o", path, *export)
    reader = CHECKOUT / "tests" / "tools" / "read_with_speedscope.js"
    tracks = json.loads(output_of(find_tool("node"), reader, SPEEDSCOPE, path))
    return {name: {tuple(stack): us / 1000 for stack, us in stacks}
            for name, stacks in tracks.items()}


@pytest.fixture(scope="module")
def trace(module_kerntide, programs):
    """Several processes and threads, with inlined and recursive calls."""
    return module_kerntide.record(
        "sh", "-c", '"$0"; "$1" left 60 right 120; "$2"; true', programs.build("inlined.c"),
        programs.build("threads.c"), programs.build("calls.c"))


@pytest.fixture
def two_sources(kerntide):
    data = PerfData(Event(), Event("page-faults", config=2, period=50))
    data.name_thread("worker")
    data.run("start", "compute", samples=30).run("start", "touch", samples=4, event=1)
    return written(kerntide, data.as_file())


@pytest.fixture
def hostile(kerntide):
    data = PerfData()
    data.name_thread('"\x1b\\\udcff')
    for count, name in enumerate(HOSTILE, 1):
        data.run("start", name, samples=count)
    return written(kerntide, data.as_file())


def test_pprof_has_each_functions_time_and_samples(trace):
    for index, column in [("cpu", "value"), ("samples", "samples")]:
        flat, _ = pprof_top(trace, f"-sample_index={index}", export=["--no-inline"])
        assert flat == trace.totals("function", column=column)


def test_pprof_has_inlined_calls_inside_their_host(trace):
    flat, total = pprof_top(trace)
    assert total["host"] >= total["outer_inline"] >= flat["inner_inline"] > 0.8 * total["host"]
    assert pprof_top(trace, "-noinlines")[0]["host"] == trace.totals("function",
                                                                     column="value")["host"]


def test_pprof_tells_threads_apart(trace):
    flat, _ = pprof_top(trace, "-tagfocus=thread=^right$")
    assert sum(flat.values()) == trace.totals("thread", column="value")["right"]


def test_pprof_keeps_sources_apart(two_sources):
    assert pprof_top(two_sources, "-sample_index=cpu")[0] == {"compute": 30_000_000}
    assert pprof_top(two_sources, "-sample_index=page-faults")[0] == {"touch": 200}


def test_pprof_reads_hostile_names_and_prints_no_controls(hostile):
    flat, _ = pprof_top(hostile, "-sample_index=samples")
    assert sorted(flat.values()) == [1, 2, 3, 4, 5] and flat[HOSTILE[0]] == 1
    assert not re.search("[\x1b\r\u202e]", pprof(hostile, "-raw"))


def test_speedscope_has_each_functions_time(trace):
    functions = Counter()
    for stacks in speedscope(trace, "--no-inline").values():
        for stack, ms in stacks.items():
            functions[stack[-1]] += ms
    assert functions == pytest.approx(trace.totals("function", column="ms"), abs=0.01)


def test_speedscope_has_threads_and_inlined_calls(trace):
    tracks = speedscope(trace)
    (right,) = [stacks for name, stacks in tracks.items() if "right" in name]
    assert sum(right.values()) == pytest.approx(trace.totals("thread", column="ms")["right"],
                                                abs=1.1)
    assert any(has_calls(stack, "main", "host", "outer_inline", "inner_inline")
               for stacks in tracks.values() for stack in stacks)


def test_speedscope_follows_a_function_that_ends_and_begins_at_once(kerntide):
    stacks = [("main", "wrap", "copy"), ("main", "copy"), ("main", "wrap", "copy", "deep"),
              ("main", "copy", "deep"), ("deep",), ("main", "main"), ("main",)]
    data = PerfData()
    for stack in stacks:
        data.run(*stack, samples=5)
    (track,) = speedscope(written(kerntide, data.as_file())).values()
    assert track == pytest.approx(dict.fromkeys(stacks, 5))


def test_speedscope_has_a_track_for_each_source(two_sources):
    tracks = {"page-faults" in name: stacks for name, stacks in speedscope(two_sources).items()}
    assert tracks[False] == pytest.approx({("start", "compute"): 30})
    assert list(tracks[True]) == [("start", "touch")]
    events = json.loads((two_sources.kerntide.folder / "timeline.json").read_text())["traceEvents"]
    assert [event["args"] for event in events if event["name"] == "touch" and event["ph"] == "E"
            ] == [{"samples": 4, "value": 200}]


def test_speedscope_reads_hostile_names(hostile):
    (track,) = speedscope(hostile).values()
    assert sorted(track.values()) == pytest.approx([1, 2, 3, 4, 5])
    assert track["start", HOSTILE[0]] == pytest.approx(1)


def test_a_profile_of_a_part_has_the_start_and_the_duration_of_that_part(kerntide):
    def export(*times):
        kerntide.run("export", CHECKOUT / "tests/fixtures/program.tide", *times, "-o", "out.pb.gz",
                     "--format", "pprof")
        return Profile((kerntide.folder / "out.pb.gz").read_bytes())

    whole, part = export(), export("--from", "250ms", "--to", "750ms")
    assert part.duration_s == 0.5
    assert part.start_s - whole.start_s == pytest.approx(0.25, abs=1e-5)
