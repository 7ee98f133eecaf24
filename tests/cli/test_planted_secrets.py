"""What is made for sending has no argument, no written data, and nothing that a filter left out."""

import json
import os
import re
import shutil

import pytest

from support.kernel_events import events_of
from support.machine import CHECKOUT, needs_root
from support.made_up_traces import HEADER, counting, repeated
from support.programs import SOURCES, compile_program
from support.unpacking import page_numbers, unpacked

ARGUMENT, NEIGHBOUR, BUFFER = b"planted-argument", b"neighbour", b"planted-buffer"
PASSWORD = f"--password={ARGUMENT.decode()}"
FIXTURES = CHECKOUT / "tests" / "fixtures"
WRITE = "syscalls:sys_enter_write"

# TRACE stands for the trace.
OUTPUTS = {
    "part.tide": ["extract", "TRACE"],
    "page.html": ["view", "TRACE", "--embed-source"],
    "versus.html": ["view", "TRACE", "--vs", "TRACE"],
    "three.html": ["view", "TRACE", "TRACE", "TRACE"],
    "cpu.pb.gz": ["export", "TRACE", "--format", "pprof"],
    "stacks.folded": ["export", "TRACE", "--format", "folded"],
    "timeline.json": ["export", "TRACE", "--format", "trace-event"],
    "report.xlsx": ["report", "TRACE"],
    "tree.xlsx": ["report", "TRACE", "--tree"],
    "info.xlsx": ["info", "TRACE"],
    "annotate.xlsx": ["annotate", "wanted_work", "TRACE"],
    "waits.xlsx": ["waits", "TRACE"],
    "why.xlsx": ["why", "TRACE", "--chain"],
    "locks.xlsx": ["locks", "TRACE"],
    "processes.xlsx": ["processes", "TRACE"],
    "events.xlsx": ["events", "TRACE", "--details"],
    "summary.xlsx": ["events", "TRACE", "--summary"],
    "query.xlsx": ["query", "; ".join(f"SELECT * FROM {table}" for table in (
        "samples", "events", "waits", "counter_values", "processes", "threads", "modules",
        "losses")), "TRACE"],
    "compare.xlsx": ["compare", "TRACE", "TRACE", "--by", "process"],
    "versus.xlsx": ["compare", "TRACE", "--vs", "TRACE"],
}


def write(trace, name, *options):
    words = [trace.path if word == "TRACE" else word for word in OUTPUTS[name]]
    trace.kerntide.run(*words, *options, "-o", name)
    return unpacked(trace.kerntide.folder / name)


def secrets_in(data):
    return {secret for secret in (ARGUMENT, NEIGHBOUR, BUFFER) if secret in data}


def record(kerntide, output, *options):
    """The neighbour's name is also that of its binary, its source file and its hot function."""
    for name in ("neighbour", "wanted", "finale"):
        source = shutil.copy(SOURCES / "confidant.c", kerntide.folder / f"{name}.c")
        compile_program(source, kerntide.folder / name, f"-DWORK={name}_work")
    trace = kerntide.record(
        "sh", "-c",
        f"./neighbour writer | ./wanted {PASSWORD} >/dev/null; ./finale writer >/dev/null",
        output=output, options=[
            "--profile", "why", "--counter-interval", "20ms",
            "--trace", f"process,thread,image,sched:sched_switch,{WRITE}",
            "--counter", r"\Process(neighbour*)\ID Process",
            "--counter", r"\Process(wanted*)\ID Process", "--provider", "neighbour", *options])
    trace.pids = {name: int(pid)
                  for name, pid in re.findall(r"\./(\w+)=(\d+)", trace.recording.stderr)}
    return trace


@pytest.fixture(scope="module")
def planted(module_kerntide):
    return record(module_kerntide, "planted.tide")


@needs_root
@pytest.mark.parametrize("flag", ["--pid", "--tid"])
@pytest.mark.parametrize("name", OUTPUTS)
def test_no_secret_is_in_a_filtered_output(planted, name, flag):
    data = write(planted, name, flag, planted.pids["wanted"])
    assert secrets_in(data) == set()
    assert b"wanted" in data or name == "summary.xlsx"
    other = planted.pids["neighbour"]
    if name.endswith(".html"):
        ids = page_numbers((planted.kerntide.folder / name).read_bytes(),
                           "pid", "parent_pid", "tid", "waker_tid")
        assert ids - {0} == {planted.pids["wanted"]}
    assert not re.search(rb'(id":|id=|pid )%d\b' % other, data)


@needs_root
@pytest.mark.parametrize("flag", ["--process", "--thread"])
@pytest.mark.parametrize("name", ["part.tide", "page.html", "events.xlsx"])
def test_no_secret_is_in_an_output_that_is_filtered_by_name(planted, name, flag):
    data = write(planted, name, flag, "wanted")
    assert secrets_in(data) == set() and b"wanted" in data


@needs_root
@pytest.mark.parametrize("name", OUTPUTS)
def test_the_search_finds_what_is_asked_for(planted, name):
    """Without this, the test above could pass by looking in the wrong place."""
    expected = {NEIGHBOUR, ARGUMENT}
    if name in ("stacks.folded", "timeline.json", "events.xlsx", "summary.xlsx"):
        expected.remove(ARGUMENT)
    assert secrets_in(write(planted, name, "--with-arguments")) == expected
    assert ARGUMENT not in write(planted, name)


@needs_root
def test_written_bytes_are_recorded_only_on_request(planted, module_kerntide):
    asked = record(module_kerntide, "asked.tide", "--with-data")
    if "__buf_val" not in events_of(asked, WRITE)[0]:
        pytest.skip("this kernel does not copy the bytes of a write")
    for name in ("page.html", "timeline.json", "events.xlsx"):
        assert BUFFER in write(asked, name)
    assert set(events_of(planted, WRITE)[0]["fields"]) == {"__syscall_nr", "fd", "buf", "count"}


@needs_root
@pytest.mark.parametrize("name", ["part.tide", "page.html", "timeline.json", "cpu.pb.gz",
                                  "report.xlsx", "events.xlsx"])
def test_a_process_that_is_outside_the_times_is_not_named(planted, name):
    (start,) = [event for event in events_of(planted, "process_exec")
                if event["name"] == "finale"]
    assert b"finale" not in write(planted, name, "--to", f"{start['time_ns'] // 2}ns")
    assert NEIGHBOUR not in write(planted, name, "--from", f"{start['time_ns'] + 100_000_000}ns")


@needs_root
def test_what_is_selected_keeps_its_own_counters_and_waits(planted):
    only = ["--pid", planted.pids["wanted"]]
    items = json.loads(write(planted, "timeline.json", *only))["traceEvents"]
    assert {item["args"]["value"] for item in items if item["ph"] == "C"} == {
        planted.pids["wanted"]}
    assert b"[other]" in write(planted, "waits.xlsx", *only)
    assert "neighbour" in planted.run("waits", *only).stdout


@pytest.mark.parametrize("target, shown", [
    (f"./tool {PASSWORD}", "./tool"),
    (rf"'./it'\''s a tool' {PASSWORD}", r"'./it'\''s a tool'"),
    (f"tool '{PASSWORD} (pid 1)'", "tool"),
    (f"the whole system, during: tool {PASSWORD}", "the whole system, during: tool"),
    ("web server (pid 7), db (pid 8)", "web server (pid 7), db (pid 8)"),
    ("the control group /a b", "the control group /a b"),
])
def test_each_form_of_target_loses_only_its_arguments(kerntide, target, shown):
    (kerntide.folder / "trace.tide").write_bytes(HEADER + repeated(1, 1, name="target",
                                                                   value=target))
    kerntide.run("export", "--format", "pprof", "-o", "out")
    assert unpacked(kerntide.folder / "out").endswith(bytes([len(shown)]) + shown.encode())


def test_a_page_lacks_the_paths_and_groups_that_no_view_shows(kerntide):
    """The one sample is in `work`, which `main` called. No stack is in the third module."""
    (kerntide.folder / "trace.tide").write_bytes(b"".join([
        HEADER, repeated(2, 1, id=1, name="cpu-clock", unit="ns", period=1000),
        repeated(3, 1, id=1, pid=7, name="web", cgroup="/planted.slice/web.service"),
        repeated(4, 1, id=1, process=1, tid=7, name="web"),
        repeated(5, 1, id=1, path="/bin/web"), repeated(5, 1, id=2, path="/lib/work.so"),
        repeated(5, 1, id=3, path="/planted/idle.so", symbol_file="/planted/idle.debug"),
        repeated(6, 1, id=1, module=1, name="main"), repeated(6, 1, id=2, module=2, name="work"),
        repeated(7, 2, id=counting(1), module=counting(1), function=counting(1)),
        repeated(8, 2, id=counting(1), parent=counting(0), frame=counting(1)),
        repeated(12, 1, id=1, path="/planted/main.c"), repeated(12, 1, id=2, path="/src/work.c"),
        repeated(13, 2, frame=counting(1), function=counting(1), file=counting(1), line=3),
        repeated(10, 1, time_ns=5, source=1, period=1000, thread=1, stack=2)]))
    assert unpacked(kerntide.folder / "trace.tide").count(b"planted") == 4
    kerntide.run("view", "-o", "page.html")
    page = unpacked(kerntide.folder / "page.html")
    assert b"planted" not in page and b"idle.so\0" in page and b"/src/work.c" in page


def test_a_trace_of_the_release_loses_its_arguments(kerntide):
    for options in ([], ["--with-arguments"]):
        kerntide.run("view", FIXTURES / "program.tide", *options, "-o", "out")
        assert (b"shares 1000" in unpacked(kerntide.folder / "out")) == bool(options)


@pytest.mark.parametrize("words", [
    ["stat", "-o", "out.xlsx", "--", "true", PASSWORD],
    ["compare", "-o", "out.xlsx", "--repeat", 2, "--run", f"SHARES {PASSWORD}", "--vs", "SHARES"],
])
def test_a_workbook_of_a_run_has_arguments_only_on_request(kerntide, programs, words):
    words = [str(word).replace("SHARES", f"{programs.build('shares.c')} 20 #") for word in words]
    for options in ([], ["--with-arguments"]):
        kerntide.run(words[0], *options, *words[1:])
        assert (ARGUMENT in unpacked(kerntide.folder / "out.xlsx")) == bool(options)


def test_the_command_line_of_perf_is_withheld(kerntide, programs):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    perf = kerntide.spawn("perf", "record", "-N", "-e", "cpu-clock:u", "-o", "perf.data",
                          "sh", "-c", f"{programs.build('shares.c')} 50", PASSWORD)
    if perf.wait():
        pytest.skip("perf cannot record here")
    for options in ([], ["--with-arguments"]):
        kerntide.run("view", "perf.data", *options, "-o", "out")
        assert (ARGUMENT in unpacked(kerntide.folder / "out")) == bool(options)


SENT = ["part.tide", "page.html", "cpu.pb.gz", "timeline.json", "report.xlsx", "info.xlsx",
        "waits.xlsx", "query.xlsx"]


@needs_root
def test_a_program_that_never_ran_on_the_cpu_is_not_named(planted, module_kerntide):
    """It is started on that CPU by taskset, and it wakes a program that runs there."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    here, there = sorted(os.sched_getaffinity(0))[:2]
    trace = module_kerntide.record(
        "taskset", "-c", here, "sh", "-c",
        f"taskset -c {there} ./neighbour writer | ./wanted >/dev/null",
        output="cpus.tide", options=["--profile", "cpu", "--profile", "waits"])
    for name in [*SENT, "events.xlsx"]:
        assert NEIGHBOUR not in write(trace, name, "--cpu", here), name
    for name in ("page.html", "waits.xlsx"):
        assert b"wanted" in write(trace, name, "--cpu", here)
        assert NEIGHBOUR in write(trace, name, "--cpu", there)
    assert b"taskset" in write(trace, "waits.xlsx", "--cpu", here)


@needs_root
def test_a_waker_that_starts_after_the_times_is_not_named(planted, module_kerntide):
    """The reader starts to wait long before the writer's exec."""
    trace = module_kerntide.record(
        "sh", "-c", "(sleep 0.3; exec ./finale writer) | ./wanted >/dev/null",
        output="late.tide", options=["--profile", "waits", "--trace", "process"])
    (start,) = [event for event in events_of(trace, "process_exec") if event["name"] == "finale"]
    for name in ("part.tide", "page.html", "waits.xlsx"):
        assert b"finale" not in write(trace, name, "--to", f"{start['time_ns'] - 1_000_000}ns")


@needs_root
def test_a_command_that_became_another_program_is_not_the_target(planted, module_kerntide):
    shutil.copy("/bin/sh", module_kerntide.folder / "launcher")
    trace = module_kerntide.record(
        "./launcher", "-c", "exec ./wanted writer >/dev/null", output="exec.tide",
        options=["--profile", "cpu", "--profile", "waits", "--trace", "process"])
    (start,) = [event for event in events_of(trace, "process_exec") if event["name"] == "wanted"]
    for name in SENT:
        data = write(trace, name, "--from", f"{start['time_ns'] + 50_000_000}ns")
        assert b"launcher" not in data and b"wanted" in data, name
    assert b"./launcher" in write(trace, "info.xlsx", "--to", f"{start['time_ns']}ns")


@needs_root
def test_a_system_call_does_not_return_a_hidden_pid(module_kerntide):
    trace = module_kerntide.record(
        "sh", "-c", "true & echo $$ $! >pids; wait", output="calls.tide",
        options=["--trace", "syscall,syscalls:sys_exit_wait4"])
    parent, child = (module_kerntide.folder / "pids").read_text().split()
    for name, value in ("timeline.json", r'"(result|ret)": ?%s\b'), ("events.xlsx", r"[=>]%s\b"):
        found = re.compile((value % child).encode()).search
        assert not found(write(trace, name, "--pid", parent))
        assert found(write(trace, name, "--pid", f"{parent},{child}"))
