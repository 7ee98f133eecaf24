"""`why` on programs that are slow for a known cause, against the times that they measured."""

import os
import re
import signal
import subprocess

import pytest

from support.kernel_events import events_of
from support.machine import CHECKOUT, find_tool, needs_copier
from support.paths import WHY, Path, measurements
from support.processes import wait_until
from support.programs import compile_program
from support.tool import Kerntide, finish

pytestmark = needs_copier

REQUEST = ["--slowest", "Request"]
ON_ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]
# A scene is slow for its own cause only if the machine's other work gives way. With autogroups,
# niceness counts only within a session, and the session has a niceness of its own.
FIRST = ["sh", "-c", '{ echo -20 >/proc/self/autogroup; renice -n -20 $$; } >/dev/null 2>&1; '
         'exec "$@"', "sh"]


@pytest.fixture
def kerntide(tmp_path):
    with Kerntide(tmp_path, under=FIRST) as tool:
        yield tool


@pytest.fixture(scope="module")
def slow(programs):
    return programs.instrumented("paths/slow.c")


@pytest.fixture(scope="module")
def play(module_kerntide, slow):
    played = {}

    def record(*scene, options=tuple(WHY)):
        if (scene, options) not in played:
            played[scene, options] = module_kerntide.record(
                slow, *scene, options=options, output=f"scene-{len(played)}.tide", under=FIRST)
        return played[scene, options]
    return record


def true_share(trace, name="cause"):
    measured = measurements(trace)
    return 100 * measured[name] / measured["request"]


@pytest.mark.parametrize("scene, cause, sentence", [
    ("pipes", {"thread": "second"}, "while second ran"),
    ("convoy", {"lock": "stock_lock"}, "waiting for stock_lock.* auditor ran audit"),
    ("cpu", {"state": "ready"}, "slow waited for a CPU that hog had"),
    ("tick", {"thread": "ticker"}, "while ticker waited for a timer"),
    ("child", {"thread": "child"}, "while child ran"),
    ("helper", {"reason": "timer"}, "while slow waited for a timer"),
    ("server", {"thread": "server"}, "while server ran"),
])
def test_the_cause_gets_its_true_share(play, scene, cause, sentence):
    trace = play(scene)
    path = Path(trace, *REQUEST)
    assert path.total_ms == pytest.approx(measurements(trace)["request"], rel=0.05)
    path.assert_share(true_share(trace), **cause)
    assert any(re.match(f"[0-9.]+ .*of [0-9.]+ m?s were spent .*{sentence}", told)
               for told in path.sentences), path.sentences


def test_a_stage_that_sleeps_between_its_pieces_is_not_idle(play):
    trace = play("stream")
    path = Path(trace, *REQUEST)
    assert path.ms(thread="producer", reason="timer") == pytest.approx(
        measurements(trace)["cause"], rel=0.1)
    assert path.ms(thread="slow", reason="timer") < 30


def test_a_job_that_is_killed_is_off_the_path(kerntide, slow):
    trace = kerntide.record("sh", "-c", f"{slow} crunch 9000 & sleep 0.2; kill $!; wait",
                            options=WHY)
    assert Path(trace).ms(thread="sleep", reason="timer") == pytest.approx(200, abs=10)


def test_a_trace_without_samples_or_switches_guesses_nothing(play):
    (row,) = Path(play("pipes", options=("--provider", "Scenes")), *REQUEST).rows
    assert (row["state"], row["reason"]) == (None, "not recorded")


def test_a_request_in_a_queue_waits_for_the_job_before_it(play):
    trace = play("queue")
    path = Path(trace, *REQUEST)
    path.assert_share(true_share(trace) + true_share(trace, "prepare"), thread="worker")
    assert path.rows[0]["function"] == "crunch" and not path.ms(thread="parked")
    assert path.ms(function="prepare") == pytest.approx(40, abs=12)


def test_the_holder_of_a_lock_is_blamed_and_not_the_last_to_pass_it_on(play):
    trace = play("convoy")
    wakers = [row["waker"] for row in trace.table("waits", "waits", "--thread", "slow")]
    path = Path(trace, *REQUEST)
    assert "clerk" in wakers
    assert path.ms(thread="clerk", state="running") < 5 < path.ms(function="audit")
    # The auditor had the lock before the request wanted it.
    path.assert_share(true_share(trace, "prepare"), thread="slow")


def test_a_waker_that_was_idle_is_not_blamed_for_the_time_before_the_wait(play):
    trace = play("tick")
    for path in (Path(trace, *REQUEST), Path(trace)):
        path.assert_share(true_share(trace, "prepare"), thread="slow")


@pytest.mark.parametrize("options", [WHY, ["--profile", "waits", "--trace", "file",
                                           "--provider", "Scenes"]])
def test_fsync_waits_for_the_disk_with_its_file(play, module_kerntide, options):
    folder = module_kerntide.folder
    if "tmpfs" in subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True):
        pytest.skip("needs a temporary folder on a disk")
    trace = play("fsync", options=tuple(options))
    path = Path(trace, *REQUEST)
    waited = path.percent(function="commit", reason=f"disk: {folder.resolve()}/journal")
    # The program cannot tell a wait for the disk from one for the CPU.
    assert 0 < waited <= true_share(trace) + 5 <= waited + path.percent(state="ready") + 10


def test_the_path_is_causal(play):
    def span_ms(trace):
        path = Path(trace, *REQUEST)
        return path.total_ms - path.ms(state="ready")

    usual, shorter, tidier = play("pipes"), play("pipes", 100), play("pipes", 200, 10)
    assert not Path(usual, *REQUEST).ms(function="tidy_up")
    predicted_ms = Path(usual, *REQUEST).ms(thread="second", state="running") / 2
    assert span_ms(usual) - span_ms(shorter) == pytest.approx(predicted_ms, abs=15)
    assert span_ms(usual) - span_ms(tidier) == pytest.approx(0, abs=15)


def test_work_that_the_waiter_did_meanwhile_is_off_the_path(play):
    usual, quicker = Path(play("child"), *REQUEST), Path(play("child", 200, 10), *REQUEST)
    assert not usual.ms(function="tidy_up")
    assert usual.ms(state="running") == pytest.approx(quicker.ms(state="running"), abs=15)


def test_a_process_outside_the_recording_that_has_the_cpu_is_named(kerntide, slow):
    kerntide.spawn(*FIRST, *ON_ONE_CPU, "md5sum", "/dev/zero")
    trace = kerntide.record(*ON_ONE_CPU, slow, "alone", options=WHY)
    path = Path(trace, *REQUEST)
    path.assert_share(true_share(trace), state="ready")
    assert path.percent(reason="CPU held by md5sum, not recorded") > 10
    assert "md5sum" not in trace.run("events", "-e", "switch_out").stdout
    trace.run("extract", "--process", "slow", "-o", "part.tide")
    part = Path(kerntide.trace("part.tide"), *REQUEST)
    assert not part.ms(reason="CPU held by md5sum") and part.ms(reason="CPU held by [other]")


MAKEFILE = """
all: c s1 s2 s3
a: ; @JOB 200
b: a ; @JOB 210
c: b ; @JOB 220
s1 s2 s3: ; @sleep 0.03
"""


# make begins a new wait each time that a short job ends.
@pytest.mark.parametrize("scene, state", [("nap", "blocked"), ("crunch", "running")])
def test_a_parallel_build_waits_for_its_long_chain(kerntide, slow, scene, state):
    (kerntide.folder / "Makefile").write_text(MAKEFILE.replace("JOB", f"{slow} {scene}"))
    trace = kerntide.record(find_tool("make"), "-j2", options=WHY, env={"MAKEFLAGS": ""})
    path = Path(trace)
    by_command = {row["command"]: row for row in path.tables["threads"]}
    chain = {f"{slow} {scene} {ms}": ms for ms in (200, 210, 220)}
    for command, ms in chain.items():
        assert by_command[command][f"{state}_ms"] == pytest.approx(ms, rel=0.1), by_command
    assert "sleep 0.03" not in by_command
    rows = trace.table("processes", "processes")
    assert {row["command"] for row in rows[1:] if row["critical"]} == set(chain)


def test_the_chain_is_in_order_and_without_gaps(play):
    trace = play("pipes")
    path = Path(trace, *REQUEST, "--chain")
    chain = path.tables["chain"]
    for before, after in zip(chain, chain[1:]):
        assert before["start_ms"] + before["ms"] == pytest.approx(after["start_ms"], abs=1e-3)
    start, stop = (event["time_ns"] / 1e6 for event in events_of(trace, "Request"))
    assert chain[0]["start_ms"] == pytest.approx(start, abs=1e-3)
    assert path.total_ms == pytest.approx(stop - start, abs=1e-3 * len(path.rows))
    long_ones = [row["thread"] for row in chain if row["state"] == "running" and row["ms"] > 1.5]
    assert [name for name in dict.fromkeys(long_ones) if name in ("first", "second")] == [
        "first", "second"]
    assert len(trace.table("chain", "why", *REQUEST, "--chain", "--top", 2)) == 2


def test_slow_instances_are_set_beside_the_usual_ones(play):
    trace = play("many", 100)
    path = Path(trace, "--within", "Request > 90ms")
    assert re.match(r"3 instances took .* The other 27 took", path.sentences[0])
    top = path.rows[0]
    assert (top["function"], top["reason"], top["usual_ms"]) == ("refresh", "timer", 0)
    assert top["each_ms"] == pytest.approx(100, abs=5)
    running = [row for row in path.rows if row["state"] == "running"]
    for column in ("each_ms", "usual_ms"):
        assert sum(row[column] for row in running) == pytest.approx(3.2, abs=1)


def test_a_span_is_chosen_by_its_id_or_by_a_thread_and_times(play):
    trace = play("many", 100)
    assert Path(trace, "--id", 20).sentences[0].startswith("Request 20 took")
    assert Path(trace, "--id", 20).rows[0]["function"] == "refresh"
    assert not Path(trace, "--id", 19, *REQUEST).ms(function="refresh")
    start, stop = (event for event in events_of(trace, "Request") if event["activity"] == 20)
    between = Path(trace, "--tid", start["tid"], "--from", f"{start['time_ns']}ns",
                   "--to", f"{stop['time_ns']}ns")
    assert between.rows == Path(trace, "--id", 20).rows


def test_a_range_that_ends_inside_a_wait_follows_its_waker(play):
    trace = play("pipes")
    longest = max(Path(trace, *REQUEST, "--chain").tables["chain"],
                  key=lambda row: row["ms"] * (row["thread"] == "second"))
    path = Path(trace, "--thread", "slow", "--from", f"{longest['start_ms'] + 0.1:.3f}ms",
                "--to", f"{longest['start_ms'] + longest['ms'] - 0.1:.3f}ms")
    assert {row["thread"] for row in path.rows} == {"second"}


def test_the_slowest_call_is_one_of_all_calls_and_not_only_of_those_with_events(kerntide):
    server = compile_program(CHECKOUT / "examples/tutorial/price_server.c",
                             kerntide.folder / "price_server")
    trace = kerntide.record(server, 500, options=[*WHY, "--function", "handle_request"])
    assert "the slowest of 500" in trace.run("why", "--slowest", "handle_request").stdout


def test_a_timed_call_is_a_span(kerntide, slow):
    trace = kerntide.record(slow, "many", 50, options=[*WHY, "--function", "refresh"])
    path = Path(trace, "--slowest", "refresh")
    assert "the slowest of 3" in path.sentences[0]
    assert path.ms(reason="timer") == pytest.approx(50, abs=5)


def test_a_chain_that_leaves_the_recording_says_so(kerntide):
    fifo = kerntide.folder / "fifo"
    os.mkfifo(fifo)
    kerntide.spawn("sh", "-c", f"exec >{fifo}; sleep 0.2; echo late")
    top = Path(kerntide.record("head", "-n1", fifo, options=WHY)).rows[0]
    assert (top["thread"], top["state"]) == ("head", "blocked")
    assert top["reason"] == f"pipe: {fifo.resolve()}; woken by sh, which was not recorded"


def test_a_peer_outside_the_recording_is_named(kerntide):
    python = find_tool("python3")
    server = kerntide.spawn(python, "-uc", """
import socket, time
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1])
connection, _ = listener.accept()
time.sleep(0.3)
connection.send(b"x")""")
    port = int(server.stdout.readline())
    client = f"import socket; socket.create_connection(('127.0.0.1', {port})).recv(1)"
    path = Path(kerntide.record(python, "-c", client, options=WHY))
    assert path.ms(reason=f"network: 127.0.0.1:{port}") > 200


def test_lost_records_are_said_to_be_lost(kerntide):
    script = """
import os, time
cpus = os.sched_getaffinity(0)
os.sched_setaffinity(0, [min(cpus)])
print(flush=True)
os.read(0, 1)
for _ in range(6000):
    time.sleep(0.00005)
# A ring tells of its loss with its next record, and the CPU that is left now may have none.
os.sched_setaffinity(0, [max(cpus)])
print(flush=True)
os.read(0, 1)
time.sleep(0.2)"""
    recorder = kerntide.start("record", *WHY, "--buffer", "128K", "--", find_tool("python3"), "-c",
                              script, stdin=subprocess.PIPE)
    recorder.stdout.readline()
    wait_until(kerntide.trace().path.exists, "it records")
    recorder.send_signal(signal.SIGSTOP)
    recorder.stdin.write(b"x")
    recorder.stdout.readline()
    size = kerntide.trace().path.stat().st_size
    recorder.send_signal(signal.SIGCONT)
    wait_until(lambda: kerntide.trace().path.stat().st_size > size, "it has caught up")
    recorder.stdin.write(b"x")
    finish(recorder)
    path = Path(kerntide.trace())
    assert path.ms(reason="records were lost") > 100
    assert all(row["function"] is None for row in path.rows if row["reason"] == "records were lost")
    assert path.ms(reason="timer") >= 195 and "lost" in path.warnings


@pytest.mark.parametrize("options, flags", [
    (["-F", "997"], ["--stacks cswitch"]),
    (["--profile", "waits"], ["--trace wait", "-F 997"]),
    (["--trace", "cswitch", "-F", "997"], ["--stacks wakeup", "--stacks cswitch"]),
])
def test_a_trace_that_lacks_something_gives_what_it_can(play, options, flags):
    path = Path(play("tick", options=tuple(options)))
    assert all(f"add {flag}, or record everything with: sudo kerntide record --profile why"
               in path.warnings for flag in flags)
    assert path.ms(state="running") == pytest.approx(100, abs=20)
    assert path.total_ms >= 300


def test_a_whole_recording_needs_no_warning(play):
    assert "the trace has no" not in Path(play("pipes")).warnings
    assert "next: kerntide why" in play("pipes").recording.stderr


def test_an_extract_of_some_time_has_the_same_path(play, module_kerntide):
    trace = play("convoy")
    times = ["--from", "20ms", "--to", "150ms"]
    trace.run("extract", *times, "-o", "part.tide")
    whole, part = Path(trace, *times), Path(module_kerntide.trace("part.tide"))
    for wanted in ({"state": "running"}, {"thread": "slow"}):
        assert part.ms(**wanted) == pytest.approx(whole.ms(**wanted), abs=0.5)


@pytest.mark.parametrize("options, status, message", [
    (["--slowest", "Reqest"], 1, "did you mean 'Request'"),
    (["--slowest", "Request > 1ms"], 2, "--within 'Request > 1ms'"),
    (["--id", "99"], 1, "no such activity has the id 99"),
    (["--id", "x"], 2, "no number"),
    (["--tid", "1"], 1, "no thread passes"),
    (["--within", "Request", "--chain"], 2, "--slowest"),
    (["--within", "Request", *REQUEST], 2, "give one of them"),
    (["--cpu", "0"], 2, "unknown option --cpu"),
    (["--from", "100s"], 1, "earlier --from"),
])
def test_a_wrong_request_names_the_next_step(play, options, status, message):
    assert message in play("pipes").run("why", *options, status=status).stderr
