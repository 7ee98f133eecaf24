"""CPython's frames stand in the native stack, where the interpreter's were.

KERNTIDE_TEST_PYTHONS lists more interpreters to try, as PATH lists folders.
"""

import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.checks import assert_no_warnings, has_calls, stacks_through
from support.machine import needs_copier
from support.processes import read_pid, wait_until
from support.python_scenes import (AMPLE, DEBIAN_PYTHON, NAP_EVENTS, NO_OTHERS, OTHERS, SCENES,
                                   assert_naps_have_frames, assert_reaches_the_driver,
                                   assert_stacks, has_in_order, line_of)
from support.stack_shapes import event_stacks
from support.tool import TRUNCATED, finish

pytestmark = needs_copier


@pytest.fixture(scope="module", params=[DEBIAN_PYTHON, *OTHERS])
def python(request):
    return request.param


@pytest.fixture(scope="module")
def library(programs):
    return programs.build("python/native.c", "-shared", "-fPIC")


@pytest.fixture
def record(kerntide, python):
    return lambda *scene, options=(): kerntide.record(python, "-B", SCENES, *scene,
                                                      options=[*AMPLE, *options])


@pytest.fixture(scope="module")
def shares(module_kerntide, python):
    return module_kerntide.record(python, SCENES, "shares", 5, options=AMPLE)


def test_shares_are_those_of_the_program(shares):
    totals = Counter()
    for stack, count in stacks_through(shares, "spin").items():
        totals[stack[stack.index("spin") - 1]] += count
    found = {name: 100 * count / totals.total() for name, count in totals.items()}
    assert found == pytest.approx({"sixty": 60, "thirty": 30, "ten": 10}, abs=6)
    assert_stacks(shares, "sixty", "<module>", "shares", "sixty", "spin")
    assert shares.shares().most_common(1)[0][0] == "spin"
    # As it starts and ends, a sample can fall in the constructors of a stripped library.
    (spun,) = shares.kerntide.answer(
        "query", shares.path, "SELECT min(time_ns) AS first, max(time_ns) AS last FROM samples "
        "WHERE function = 'spin'")["tables"]["result"]
    assert_no_warnings(shares.run("report", "--from", f"{spun['first']}ns",
                                  "--to", f"{spun['last']}ns").stderr)


def test_each_frame_has_its_file_and_line(shares):
    answer = shares.kerntide.answer(
        "query", shares.path, "SELECT DISTINCT f.file, f.line FROM samples, frames(stack_id) f "
        "WHERE f.function = 'shares' AND on_stack(stack_id, 'thirty')")
    assert answer["tables"]["result"] == [{"file": str(SCENES), "line": line_of("# second call")}]


def test_one_stack_runs_from_the_script_to_a_driver(record):
    assert_reaches_the_driver(record("read_zeros"))


def test_python_and_c_call_each_other_in_order(record, library):
    assert_stacks(record("nested", library), "nested.<locals>.inner", "<module>", "nested",
                  "call_back", "nested.<locals>.outer", "call_back", "nested.<locals>.inner",
                  "spin", judge=has_in_order)


def test_threads_have_their_own_frames_with_and_without_the_lock(record, library):
    trace = record("threads", library)
    assert_stacks(trace, "threads.<locals>.with_lock", "Thread.run", "threads.<locals>.with_lock",
                  "spin")
    for stack in stacks_through(trace, "burn"):
        assert has_in_order(stack, "Thread.run", "threads.<locals>.without_lock", "burn")
        assert "spin" not in stack


def test_children_are_followed(record):
    trace = record("children")
    for function in ("by_fork", "by_spawn"):
        assert_stacks(trace, function, "BaseProcess.run", function, "spin")


def test_generators_and_coroutines_stand_under_what_resumed_them(record):
    trace = record("generators")
    assert_stacks(trace, "produce", "generators", "generators.<locals>.<genexpr>", "relay",
                  "produce", "spin", judge=has_in_order)
    assert_stacks(trace, "awaited", "generators", "awaiting", "awaited", "spin", judge=has_in_order)


def test_a_deep_recursion_is_whole(record):
    assert_stacks(record("deep", 2000), "descend", "deep", *["descend"] * 2000, "spin")


def test_one_past_the_limit_is_marked_and_explained(record):
    trace = record("deep", 3000)
    for stack in stacks_through(trace, "spin"):
        assert stack[0] == TRUNCATED and has_calls(stack, *["descend"] * 2000, "spin")
    assert "more than 2,048 Python frames" in trace.warnings()


def test_names_of_every_width_of_character(record):
    trace = record("names")
    for name in ("größe", "размер", "𠀀"):
        assert_stacks(trace, name, "<module>", name, "spin")
    assert {"größe.py", "размер.py", "𠀀.py"} <= {
        row["module"] for row in trace.table("modules", "info")}


def test_code_in_the_place_of_freed_code_has_its_own_name(record):
    trace = record("reuse")
    places = [line.split() for line in trace.recording.stdout.splitlines()]
    assert {at for kind, at in places if kind == "even"} & {
        at for kind, at in places if kind == "odd"}
    for kind in ("even", "odd"):
        assert_stacks(trace, kind, f"made_{kind}", kind, "spin")


def test_waits_and_events_have_python_frames(record):
    assert_naps_have_frames(record("naps", options=NAP_EVENTS))


def test_a_running_program_is_attached_to(kerntide, python):
    pid = read_pid(kerntide.spawn(python, SCENES, "forever"))
    recorder = kerntide.start("record", *AMPLE, "-p", pid)
    wait_until(lambda: kerntide.trace().path.exists() and "forever" in kerntide.trace().run(
        "export", "--format", "folded", status=None).stdout, "there are Python frames")
    recorder.send_signal(signal.SIGINT)
    finish(recorder)
    assert_stacks(kerntide.trace(), "forever", "forever", "shares")


def test_threads_that_were_blocked_already_have_python_frames(kerntide, python):
    pid = read_pid(kerntide.spawn(python, SCENES, "asleep"))
    wait_until(lambda: "nanosleep" in Path(f"/proc/{pid}/wchan").read_text(), "it sleeps")
    kerntide.run("record", "--profile", "waits", "-p", pid, "--duration", "100ms")
    folded = kerntide.trace().run("export", "--source", "blocked", "--format", "folded").stdout
    stacks = [line.rsplit(" ", 1)[0].split(";") for line in folded.splitlines()]
    for calls in (("<module>", "asleep", "asleep.<locals>.<lambda>"),
                  ("Thread.run", "asleep.<locals>.waiter", "Event.wait", "Condition.wait")):
        assert any(has_in_order(stack, *calls) for stack in stacks), stacks


def test_a_circular_session_has_frames_and_lines(sessions):
    sessions.start("python", "--circular", "8M", "-p",
                   sessions.target(DEBIAN_PYTHON, SCENES, "forever"))
    sessions.wait_for("python", samples=200)
    trace = sessions.save("python")
    assert_stacks(trace, "forever", "forever", "shares")
    assert f"scenes.py:{line_of('# spinning')}" in trace.totals("line")


def test_an_interpreter_in_a_library_of_any_program(kerntide, programs):
    host = programs.build("python/host.c", "-l:libpython3.11.so.1.0")
    trace = kerntide.record(host, SCENES, "shares", options=AMPLE)
    assert_stacks(trace, "ten", "<module>", "shares", "ten", "spin")


def test_a_script_that_is_run_by_its_own_name_has_frames_from_the_start(kerntide):
    script = kerntide.folder / "tool"
    script.write_text(f"#!{DEBIAN_PYTHON} -S\nfor _ in range(10**6): pass\n")
    script.chmod(0o755)
    stacks = kerntide.record(script, options=[*AMPLE, "-F", 5000]).stacks()
    assert sum(count for stack, count in stacks.items() if "<module>" in stack) >= 20
    assert sum(count for stack, count in stacks.items() if "_PyEval_EvalFrameDefault" in stack) <= 2


def test_annotate_shows_the_lines_of_a_function(shares):
    rows = {row["line"]: row for row in shares.table("lines", "annotate", "shares")}
    for mark, percent in (("# first call", 60), ("# second call", 30), ("# third call", 10)):
        assert rows[line_of(mark)]["total_percent"] == pytest.approx(percent, abs=6)
        assert rows[line_of(mark)]["source"].endswith(mark)
    assert min(rows) == line_of("def shares")


@pytest.mark.parametrize("mode, is_embedded", [(0o644, True), (0o600, False)])
def test_only_a_script_that_everyone_can_read_is_embedded(kerntide, mode, is_embedded):
    script = kerntide.folder / "copy.py"
    shutil.copy2(SCENES, script)
    script.chmod(mode)
    trace = kerntide.record(DEBIAN_PYTHON, script, "shares", 1, options=["--embed-source"])
    script.unlink()
    assert ("# spinning" in trace.run("annotate", "spin").stdout) == is_embedded


def test_without_bpf_the_warning_names_the_cause(without_bpf):
    trace = without_bpf.record(DEBIAN_PYTHON, SCENES, "shares", 1)
    assert stacks_through(trace, "_PyEval_EvalFrameDefault")
    assert "no Python frames" in trace.warnings() and "sudo" in trace.warnings()
    assert "debug symbols" not in trace.warnings()


def test_a_sampled_tracepoint_gets_a_step_that_gives_frames(kerntide):
    event, command = "timer:hrtimer_start", (DEBIAN_PYTHON, SCENES, "naps")
    warnings = kerntide.record(*command, options=["-e", event]).warnings()
    assert f"samples of {event} have no Python frames" in warnings and "--stacks" in warnings
    assert "sudo" not in warnings
    trace = kerntide.record(*command, options=["--stacks", event])
    assert any(has_calls(stack, "naps", "nap") for stack in event_stacks(trace, "hrtimer_start"))


def test_an_unknown_version_gets_native_frames_and_the_reason(kerntide):
    """The copy's Py_Version says 3.99."""
    listing = subprocess.check_output(["objdump", "-F", "-D", "--disassemble=Py_Version",
                                       "-j", ".rodata", DEBIAN_PYTHON], text=True)
    offset = int(listing.split("File Offset: ")[1].split(")")[0], 16)
    copy = shutil.copy(DEBIAN_PYTHON, kerntide.folder)
    with open(copy, "r+b") as file:
        file.seek(offset + 2)
        file.write(bytes([99]))
    trace = kerntide.record(copy, SCENES, "shares", 1)
    assert not any("spin" in stack for stack in trace.stacks())
    assert "only from CPython 3.11 to 3.13" in trace.warnings()
    assert "debug symbols" not in trace.warnings()


@pytest.mark.parametrize("other", OTHERS or [NO_OTHERS])
def test_a_function_with_a_trampoline_shows_once(kerntide, other):
    if subprocess.run([other, "-c", "import sys; sys.activate_stack_trampoline"]).returncode:
        pytest.skip("needs Python 3.12")
    trace = kerntide.record(other, "-X", "perf", SCENES, "shares", 1, options=AMPLE)
    counts = Counter()
    for stack, count in trace.stacks().items():
        counts[sum("sixty" in function for function in stack)] += count
    assert counts[1] >= 20 and set(counts) <= {0, 1}
