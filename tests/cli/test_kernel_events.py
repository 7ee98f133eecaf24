"""The kernel's events about one command, against what the command is known to do."""

import errno
import os
import signal
import subprocess

import pytest

from support.file_paths import check_absolute_paths
from support.kernel_events import event_counts, events_of, lost_events, plan_of, stack_functions
from support.machine import needs_root, needs_user_only_sampling
from support.tool import finish

GROUPS = ["process", "thread", "image", "module", "cswitch", "wakeup", "irq", "softirq", "disk",
          "file", "faults", "syscall", "network", "wait", "lock"]


@pytest.fixture
def work(programs):
    return programs.build("kernel_work.c")


def test_every_group_is_a_part_of_the_plan_and_nothing_else_is(kerntide):
    plan = plan_of(kerntide, "--trace", ",".join(GROUPS).upper(), "--stacks", "cswitch")
    assert set(plan) == {("trace", group) for group in GROUPS} | {("stacks", "cswitch")}


@pytest.mark.parametrize("profile, traced, samples", [
    ("WAITS", {"cswitch", "wakeup"}, False),
    ("Io", {"disk", "file", "network"}, False),
    ("general", set(GROUPS) - {"file", "syscall", "network", "wait", "lock"}, True),
    ("why", {"process", "cswitch", "wakeup", "wait", "lock"}, True),
])
def test_profiles(kerntide, profile, traced, samples):
    plan = plan_of(kerntide, "--profile", profile)
    assert {name for kind, name in plan if kind == "trace"} == traced
    assert (("sample", "cpu-clock") in plan) == samples


@pytest.mark.parametrize("name, advice", [
    ("cswich", "'cswitch'"), ("syscalls", "'syscall'"), ("zzzzzzzz", "process, thread"),
    ("irq,,disk", "process, thread"), ("sched:", "SUBSYSTEM:EVENT"), ("../x:y", "SUBSYSTEM:EVENT"),
    pytest.param("sched_switch", "'sched:sched_switch'", marks=needs_root),
    pytest.param("sched:sched_swich", "'sched:sched_switch'", marks=needs_root),
    pytest.param("acme:qqqqqqqq", "load that first", marks=needs_root),
])
def test_a_wrong_name_is_refused_with_advice_before_anything_runs(kerntide, name, advice):
    result = kerntide.run("record", "--trace", name, "--", "touch", "ran", status=2)
    assert advice in result.stderr
    assert not list(kerntide.folder.iterdir())


@needs_root
def test_a_dry_run_expands_patterns_and_marks_a_missing_tracepoint(kerntide):
    plan = plan_of(kerntide, "--trace", "sched:sched_wak*,acme:nothing")
    assert plan["trace", "sched:sched_waking"]["status"] == "ok"
    assert plan["trace", "sched:sched_wakeup"]["status"] == "ok"
    assert plan["trace", "acme:nothing"]["status"] == "unavailable"


def test_processes_and_threads_start_and_end(kerntide, programs):
    trace = kerntide.record("sh", "-c", f"echo $$; {programs.build('waiting.c')}; :",
                            options=["--trace", "process,thread"])
    shell = int(trace.recording.stdout.split()[0])
    assert [(event["event"], event["name"]) for event in events_of(trace, "process_*")] == [
        ("process_start", "sh"), ("process_exec", "sh"), ("process_start", "sh"),
        ("process_exec", "waiting"), ("process_exit", "waiting"), ("process_exit", "sh")]
    assert events_of(trace, "process_start")[1]["parent_pid"] == shell
    counts = event_counts(trace)
    assert (counts["thread_start"], counts["thread_rename"], counts["thread_exit"]) == (6, 4, 6)
    assert trace.summary()["samples"] == 0


@needs_root
def test_a_library_is_loaded_and_unloaded(kerntide, work):
    trace = kerntide.record(work, "library", "libz.so.1", options=["--trace", "image"])
    load, unload = [event for event in events_of(trace) if "libz.so" in event["path"]]
    assert (load["event"], unload["event"]) == ("image_load", "image_unload")
    assert (load["address"], load["size"]) == (unload["address"], unload["size"])


def test_each_page_touched_is_one_fault_with_its_stack(ordinary_kerntide, work):
    trace = ordinary_kerntide.record(work, "pages", 40, options=["--stacks", "faults"])
    start = int(trace.recording.stdout, 16)
    pages = range(start, start + 40 * 4096, 4096)
    faults = [event for event in events_of(trace) if int(event["address"], 16) in pages]
    assert [int(event["address"], 16) for event in faults] == list(pages)
    assert not any(event["major"] or event["in_kernel"] for event in faults)
    assert {tuple(stack_functions(event)[-2:]) for event in faults} == {("main", "touch_pages")}


@needs_root
def test_system_calls_have_names_arguments_results_and_stacks(kerntide, work):
    trace = kerntide.record(work, "calls", 50, options=["--stacks", "syscall"])
    calls = [event for event in events_of(trace) if event["name"] == "getpgid"]
    assert [event["event"] for event in calls] == ["syscall_enter", "syscall_exit"] * 50
    for index, (entry, leaving) in enumerate(zip(calls[::2], calls[1::2])):
        assert int(entry["args"][0], 16) == 2**64 - 1 - index
        assert "make_calls" in stack_functions(entry)
        assert leaving["result"] == -errno.ESRCH
        assert leaving["duration_ns"] == leaving["time_ns"] - entry["time_ns"]


@needs_root
def test_a_tracepoint_by_name_has_the_fields_of_its_format(kerntide, work):
    trace = kerntide.record(work, "calls", 3, options=[
        "--trace", "sched:sched_process_exec,syscalls:sys_*_getpgid", "--stacks",
        "syscalls:sys_enter_getpgid"])
    started, *calls = events_of(trace)
    assert (started["provider"], started["filename"]) == ("sched", str(work))
    assert [event["fields"]["pid"] for event in calls[::2]] == [-1, -2, -3]
    assert [event["ret"] for event in calls[1::2]] == [-errno.ESRCH] * 3
    assert all("make_calls" in stack_functions(event) for event in calls[::2])
    assert not any(event.get("stack") for event in calls[1::2])


@needs_root
def test_kept_plus_lost_is_what_was_written(kerntide, work):
    recorder = kerntide.start("record", "--trace", "syscalls:sys_enter_getpgid", "--buffer", "128K",
                              "--", work, "cued-calls", 50_000, stdin=subprocess.PIPE)
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write(b"x")
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    finish(recorder)
    kept, lost = event_counts(kerntide.trace())["sys_enter_getpgid"], lost_events(kerntide.trace())
    assert kept and lost and kept + lost == 50_000


@needs_root
def test_file_events_follow_a_descriptor_through_fork_dup_and_reuse(kerntide, work):
    path = str(kerntide.folder / ("long-name-" * 12))
    trace = kerntide.record(work, "file", path, options=["--trace", "file", "--strict"])
    events = events_of(trace)
    events = events[[event["path"] for event in events].index(path):]
    fd = events[0]["fd"]
    assert [(event["event"], event["path"], event["result"]) for event in events] == [
        ("file_open", path, fd), ("file_write", path, 7), ("file_sync", path, 0),
        ("file_read", path, 5), ("file_open", "/no/such/file", -errno.ENOENT),
        ("file_close", path, 0), ("file_write", "", 3), ("file_read", "", 3)]
    assert events[-1]["fd"] == fd and events[3]["pid"] != events[0]["pid"]


@needs_root
def test_each_file_has_its_one_absolute_path(kerntide):
    check_absolute_paths(kerntide)


@needs_root
def test_a_descriptor_keeps_its_path_while_thousands_of_others_are_forgotten(kerntide):
    script = ("import os\nkept = os.open('kept', os.O_CREAT | os.O_WRONLY)\n"
              "for i in range(5000):\n"
              "    os.close(os.open(str(i), os.O_CREAT))\n"
              "os.write(kept, b'.')")
    trace = kerntide.record("python3", "-c", script, options=["--trace", "file", "--strict"])
    assert [event["path"] for event in events_of(trace, "file_write")][-1] == str(
        kerntide.folder / "kept")
    closed = {event["path"] for event in events_of(trace, "file_close")}
    assert closed >= {str(kerntide.folder / str(i)) for i in range(5000)}


@needs_user_only_sampling
def test_an_ordinary_user_is_told_what_is_missing_and_strict_refuses(ordinary_kerntide):
    plan = plan_of(ordinary_kerntide, "--profile", "waits", "--trace", "process,sched:sched_switch")
    assert {part: row["status"] for part, row in plan.items()} == {
        ("trace", "process"): "ok", ("trace", "cswitch"): "limited",
        ("stacks", "cswitch"): "unavailable", ("trace", "wakeup"): "unavailable",
        ("trace", "sched:sched_switch"): "unavailable"}
    assert all("sudo" in row["reason"] for row in plan.values() if row["status"] != "ok")

    options = ["--trace", "process,syscall"]
    trace = ordinary_kerntide.record("true", options=options)
    assert "syscall events were not recorded" in trace.recording.stderr
    assert event_counts(trace)["process_exit"] == 1
    strict = ordinary_kerntide.record("touch", "ran", options=[*options, "--strict"], status=125)
    assert "--strict" in strict.recording.stderr
    assert not (ordinary_kerntide.folder / "ran").exists()


@needs_root
def test_a_programs_event_sorts_between_the_system_calls_around_it(kerntide, programs):
    trace = kerntide.record(programs.instrumented("announced_calls.c"),
                            options=["--provider", "Acme.Calls", "--trace", "syscall"])
    order = [event["event"] for event in events_of(trace)
             if event["event"] == "About" or event["name"] == "getppid"]
    assert order == ["About", "syscall_enter", "syscall_exit"] * 2000


@needs_root
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_file_opened_on_a_cpu_that_is_left_out_still_has_its_path(kerntide):
    first, second = sorted(os.sched_getaffinity(0))[:2]
    (kerntide.folder / "data").write_text("x")
    trace = kerntide.record("taskset", "-c", first, "sh", "-c", f"taskset -c {second} wc -l <data",
                            options=["--trace", "file", "-C", second])
    events = events_of(trace)
    assert {event["cpu"] for event in events} == {second}
    path = str(kerntide.folder / "data")
    assert {event["event"] for event in events if event["path"] == path} - {"file_close"} == {
        "file_read"}
