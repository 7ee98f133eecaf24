"""`start --listen` serves a session as Go's net/http/pprof does, within limits."""

import contextlib
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest

from support.counters import MEMORY
from support.made_up_traces import counting, program_definitions, repeated
from support.machine import IS_SANITIZED, find_tool, needs_full, needs_root
from support.processes import anonymous_kib, cpu_ms, is_running, let_run, wait_until
from support.prometheus import Prometheus, assert_passes_promtool
from support.scrapes import BLOCKED, PROFILE, Profile, Served, profile_in, reply_to
from support.sessions import kill
from support.tool import finish

CPU_TYPES = [("samples", "count"), ("cpu", "nanoseconds")]
MAX_WORKERS, MAX_CLIENTS = 16, 256


@pytest.fixture
def busy(sessions, programs):
    return sessions.target(programs.build("busy.c"))


@pytest.fixture
def idle(kerntide):
    return kerntide.spawn("sleep", 600).pid


def own_metric(served, name):
    return served.metrics().get(f'kerntide_session_{name}{{session="web"}}')


def wait_for_workers(served, count):
    wait_until(lambda: len(served.workers()) == count, f"the server has {count} workers")


def wait_until_flushed(served):
    """Until the only worker is in the sleep that follows the start of its window."""
    wait_for_workers(served, 1)
    folder = Path("/proc", str(served.workers()[0]))

    def sleeps_without_a_socket():
        with contextlib.suppress(FileNotFoundError):
            return ") S " in (folder / "stat").read_text() and not any(
                os.readlink(link).startswith("socket:") for link in (folder / "fd").iterdir())
    wait_until(sleeps_without_a_socket, "the recorder has answered the worker")


def test_go_tool_pprof_gets_names_and_labels_and_the_reason_for_a_refusal(sessions, busy):
    served = Served(sessions, "-p", busy, "--token-file", "token")

    def pprof(user_info, status=0):
        return finish(sessions.kerntide.spawn(
            find_tool("go"), "tool", "pprof", "-traces", "-seconds=1",
            f"http://{user_info}127.0.0.1:{served.port}",
            env={"PPROF_TMPDIR": str(sessions.kerntide.folder)}), status)
    text = pprof(f":{served.token}@").stdout
    assert "Type: cpu" in text and re.search(r"process: +busy", text) and "service:" in text
    assert re.search(r"keep_busy\n +main\n", text)
    assert "the token is missing or wrong" in pprof("", status=None).stderr


@pytest.mark.parametrize("kind", [[], ["--circular", "8M"]], ids=["file", "circular"])
def test_a_profile_has_the_cpu_time_of_its_window_and_no_other(sessions, busy, kind):
    served = Served(sessions, "-p", busy, *kind)
    sessions.wait_for("web", samples=100)
    suspend(busy)
    before_s, before_ms = time.time(), cpu_ms(busy)
    connection = served.ask(f"{PROFILE}?seconds=1")
    wait_until_flushed(served)
    flushed_s = time.time()
    os.kill(busy, signal.SIGCONT)
    time.sleep(0.3)
    suspend(busy)
    if not served.workers():
        pytest.skip("the machine stalled for longer than the window")
    response = reply_to(connection)
    profile = profile_in(response)
    assert profile.seconds_by("pid")[busy] * 1000 == pytest.approx(cpu_ms(busy) - before_ms, abs=40)
    assert 1 <= profile.duration_s <= time.time() - before_s
    assert before_s - 0.1 <= profile.start_s <= flushed_s + 0.1
    assert (profile.types, profile.period_types) == (CPU_TYPES, CPU_TYPES[1:])
    assert profile.comments == f"busy (pid {busy})"
    assert [response.getheader(name) for name in (
        "Content-Type", "Content-Disposition", "X-Content-Type-Options", "Content-Encoding")] == [
        "application/octet-stream", 'attachment; filename="profile"', "nosniff", None]


def suspend(pid):
    os.kill(pid, signal.SIGSTOP)
    os.waitpid(pid, os.WUNTRACED)


def test_services_and_containers_are_labelled_by_their_control_groups(kerntide):
    key = "0123456789abcdef" * 4
    expected = {
        "/system.slice/cron.service": ("cron.service", None),
        f"/system.slice/docker-{key}.scope": (f"docker-{key}.scope", key),
        f"/docker/{key}/inner": (f"/docker/{key}/inner", key),
        f"/kubepods.slice/cri-containerd-{key}.scope": (f"cri-containerd-{key}.scope", key),
        f"/system.slice/k3s.service/pod1.slice:cri-containerd:{key}": ("k3s.service", key),
        f"/machine.slice/libpod-conmon-{key}.scope": (f"libpod-conmon-{key}.scope", None),
        "/lxc.payload.db/system.slice/pg.service": ("pg.service", "db"),
        "/lxc/101/ns": ("/lxc/101/ns", "101"),
        "/machine.slice/systemd-nspawn@box.service/payload": ("systemd-nspawn@box.service", "box"),
        f"/jobs/{key}0": (f"/jobs/{key}0", None),
        "": (None, None),
    }
    processes, threads, samples, ids = 3, 4, 10, counting(2)
    (kerntide.folder / "trace.tide").write_bytes(b"".join([
        program_definitions(),
        *(repeated(processes, 1, id=number, pid=number, name="app", cgroup=cgroup)
          for number, cgroup in zip(ids, expected)),
        repeated(threads, len(expected), id=ids, process=ids, tid=ids, name="app"),
        repeated(samples, len(expected), time_ns=ids, source=1, period=1000, thread=ids, stack=1)]))
    kerntide.run("export", "--format", "pprof", "-o", "profile")
    found = Profile((kerntide.folder / "profile").read_bytes()).samples
    assert [(labels.get("service"), labels.get("container")) for labels, _ in found] == list(
        expected.values())


def test_an_idle_target_has_an_empty_profile_and_is_blocked_throughout(sessions, idle):
    served = Served(sessions, "-p", idle, "--profile", "waits")
    first, second = (served.ask(f"{path}?seconds=1") for path in (PROFILE, BLOCKED))
    cpu, blocked = profile_in(reply_to(first)), profile_in(reply_to(second))
    assert (cpu.types, cpu.period_types, cpu.samples) == (CPU_TYPES, CPU_TYPES[1:], [])
    assert blocked.types[1] == ("blocked", "nanoseconds")
    assert blocked.seconds_by("process") == {"sleep": pytest.approx(blocked.duration_s, abs=0.01)}


def test_a_window_that_was_partly_overwritten_says_so(sessions, programs):
    target = sessions.target(programs.build("busy.c"))
    served = Served(sessions, "-p", target, "-F", 10000, "--circular", "16K")
    for seconds in 2, 8, 32:
        profile = served.profile(seconds=seconds)
        if found := re.search(r"the first ([\d.]+) (m?)s of the .* overwritten", profile.comments):
            break
    overwritten_s = float(found[1]) / (1000 if found[2] else 1)
    assert profile.duration_s < seconds <= profile.duration_s + overwritten_s + 0.06
    assert profile.seconds_by("pid")[target] <= profile.duration_s * 1.05


def test_a_target_that_exits_leaves_what_there_is(sessions, busy):
    served = Served(sessions, "-p", busy, "--circular", "8M")
    connection = served.ask(f"{PROFILE}?seconds=1")
    wait_until_flushed(served)
    kill(busy)
    profile = profile_in(reply_to(connection))
    assert ("the recording ended" in profile.comments) == (profile.duration_s < 0.98)
    sessions.wait_for_state("web", "ended")
    later = served.get(PROFILE)
    assert later.status == 503 and b"no longer recording" in later.body
    assert own_metric(served, "recording") == 0


@needs_root
def test_it_serves_no_command_line_and_no_mark(sessions, programs):
    target = sessions.target(programs.build("busy.c"), 1, "--password=planted")
    served = Served(sessions, "-p", target, "--counter", r"\Process(busy*)\*", "--profile", "why")
    connections = [served.ask(f"{path}?seconds=1") for path in (PROFILE, BLOCKED)]
    sessions.run("mark", "web", "planted mark")
    strings = [text for asked in connections for text in profile_in(reply_to(asked)).strings]
    assert "keep_busy" in strings and not [text for text in strings if "planted" in text]
    assert served.get("/debug/pprof/cmdline").status == 404
    assert b"planted" not in served.get("/metrics").body
    assert "planted" in sessions.stop("web").run("processes").stdout


def test_what_it_cannot_serve_gets_a_reason_that_pprof_shows(sessions, idle):
    served = Served(sessions, "-p", idle)
    for path, options, status, words in [
        (f"{PROFILE}?seconds=301", {}, 400, b"at most 300 seconds"),
        (f"{PROFILE}?seconds={'9' * 30}", {}, 400, b"at most 300 seconds"),
        (BLOCKED, {}, 404, b"--profile waits"),
        ("/debug/pprof/block", {}, 404, BLOCKED.encode()),
        (PROFILE, {"method": "POST"}, 405, b"GET"),
        (PROFILE, {"headers": {"Content-Length": str(10**12)}}, 413, b"no body"),
    ]:
        response = served.get(path, **options)
        assert (response.status, response.getheader("X-Go-Pprof")) == (status, "1"), path
        assert words in response.body
        assert response.getheader("Content-Type").startswith("text/plain")
    assert own_metric(served, "refused_requests_total") == 6
    with contextlib.suppress(ConnectionError):
        assert served.get("/metrics", headers={"Cookie": "x" * 20000}).status == 431
    counters = Served(sessions, "--counter", MEMORY, name="counters")
    assert b"takes no samples" in counters.get(PROFILE).body and "/metrics" in counters.said


@needs_full
def test_seconds_that_go_would_not_take_mean_thirty(sessions, idle):
    served = Served(sessions, "-p", idle)
    queries = "", "?seconds=", "?seconds=0", "?seconds=-5", "?seconds=1.5", "?seconds=2s"
    for connection in [served.ask(PROFILE + query) for query in queries]:
        assert 30 <= profile_in(reply_to(connection)).duration_s < 60


def test_scrapes_overlap_up_to_a_limit_and_one_that_leaves_is_dropped(sessions, busy):
    served = Served(sessions, "-p", busy)
    long = [served.ask(f"{PROFILE}?seconds=300") for _ in range(MAX_WORKERS)]
    wait_for_workers(served, MAX_WORKERS)
    refused = served.get(PROFILE)
    assert refused.status == 429 and own_metric(served, "recording") == 1
    for connection in long:
        connection.close()
    wait_for_workers(served, 0)
    time.sleep(int(refused.getheader("Retry-After")))
    for connection in [served.ask(f"{PROFILE}?seconds=1") for _ in range(4)]:
        profile = profile_in(reply_to(connection))
        assert profile.duration_s >= 1 and profile.seconds_by("pid")[busy] > 0
    assert sessions.stop("web").summary()["lost_samples"] == 0


def test_idle_connections_make_room_for_a_scraper(sessions, idle):
    served = Served(sessions, "-p", idle)
    waiting = served.ask(f"{PROFILE}?seconds=300")
    wait_for_workers(served, 1)
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(served.connect()) for _ in range(MAX_CLIENTS + 100)]
        assert own_metric(served, "refused_requests_total") >= 100
        assert silent[0].recv(1) == b"" and len(served.workers()) == 1
    waiting.close()


@needs_full
def test_a_request_that_trickles_in_is_cut_off(sessions, idle):
    with Served(sessions, "-p", idle).connect() as slow, pytest.raises(ConnectionError):
        slow.sendall(b"GET /metrics HTTP/1.1\r\nCookie: ")
        for _ in range(2 * 20):
            slow.sendall(b"x")
            time.sleep(0.5)


def test_an_idle_server_does_not_run_and_scrapes_leave_nothing_in_it(sessions, idle):
    served = Served(sessions, "-p", idle, "--counter", MEMORY)

    def after(scrapes):
        for _ in range(scrapes):
            served.metrics()
        wait_until(lambda: Path(f"/proc/{served.server}/wchan").read_text() != "0"
                   and len(os.listdir(f"/proc/{served.server}/fd")) == descriptors, "it is idle")
        return anonymous_kib(served.server)
    descriptors = len(os.listdir(f"/proc/{served.server}/fd"))
    after(0)
    runs = Path(f"/proc/{served.server}/schedstat").read_text()
    time.sleep(0.3)
    assert Path(f"/proc/{served.server}/schedstat").read_text() == runs
    if not IS_SANITIZED:
        assert -after(20) + after(300) < 100


@pytest.mark.parametrize("ending", ["stop", "cancel", "kill"])
def test_it_ends_with_its_session_and_frees_its_port(sessions, idle, ending):
    served = Served(sessions, "-p", idle)
    connection = served.ask(f"{PROFILE}?seconds=300")
    wait_until_flushed(served)
    processes = served.server, *served.workers()
    if ending == "kill":
        kill(served.recorder)
        wait_until(lambda: not is_running(served.server), "the server has gone")
    else:
        sessions.run(ending, "web")
    assert not any(map(is_running, processes))
    response = reply_to(connection)
    assert response.status == 503 and b"the session ended" in response.body
    assert Served(sessions, "-p", idle, address=served.port).metrics()


def test_the_recording_outlives_a_server_that_is_stopped_or_killed(sessions, busy):
    served = Served(sessions, "-p", busy)
    connection = served.ask(f"{PROFILE}?seconds=300")
    wait_until_flushed(served)
    kill(served.workers()[0])
    assert reply_to(connection).status == 500
    os.kill(served.server, signal.SIGSTOP)
    sessions.wait_for("web", samples=sessions.rows()["web"]["samples"] + 50)
    assert sessions.stop("web").summary()["samples"] and not is_running(served.server)


@needs_full
def test_a_suspended_recorder_gets_a_scrape_an_error(sessions, idle):
    served = Served(sessions, "-p", idle)
    os.kill(served.recorder, signal.SIGSTOP)
    connection = served.ask(f"{PROFILE}?seconds=1")
    assert (own_metric(served, "recording"), own_metric(served, "samples_total")) == (0, None)
    response = reply_to(connection)
    assert response.status == 503 and b"suspended" in response.body


def test_a_start_that_fails_leaves_nothing(sessions, idle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "another port" in sessions.run("start", "web", "-p", idle, "--listen", port,
                                              status=1).stderr
    result = sessions.run("start", "web", "-p", 2**22 + 1, "--listen", port, status=1)
    assert "cannot attach" in result.stderr and "serving" not in result.stderr
    assert not os.listdir(sessions.directory)
    assert os.listdir(sessions.kerntide.folder) == ["sessions"]
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize("arguments, words", [
    (["--listen", "http"], "does not end in a port"),
    (["--listen", "unix:"], "names no file"),
    (["--listen", "unix:" + "x" * 108], "only 107 bytes"),
    (["--token-file", "token"], "add --listen"),
])
def test_a_bad_option_gets_its_cause(sessions, arguments, words):
    assert words in sessions.run("start", "web", "-p", os.getpid(), *arguments, "--dry-run",
                                 status=2).stderr


def test_a_dry_run_shows_the_address(kerntide):
    plan = kerntide.answer("start", "web", "--listen", "unix:web.socket", "--dry-run")
    rows = {row["kind"]: row["name"] for row in plan["tables"]["plan"]}
    assert rows["listen"] == "unix:web.socket" and not (kerntide.folder / "web.socket").exists()


def test_quiet_still_tells_a_port_that_the_kernel_chose(sessions, idle):
    served = Served(sessions, "-p", idle, "-q")
    assert served.said.count("\n") == 1
    sessions.stop("web")
    assert Served(sessions, "-p", idle, "-q", address=served.port).said == ""


def test_prometheus_scrapes_the_sessions_totals_and_counters_with_its_token(sessions, busy):
    served = Served(sessions, "-p", busy, "--counter", MEMORY, "--token-file", "token",
                    "--duration", "1s", "--circular", "8M")
    prometheus = Prometheus(sessions.kerntide, served.port,
                            authorization={"credentials_file": "token"})
    wait_until(lambda: prometheus.query("kerntide_session_recording == 0"), "it sees the end")
    assert_passes_promtool(served.get("/metrics").body.decode())
    ((labels, samples),) = prometheus.query("kerntide_session_samples_total")
    assert prometheus.query("kerntide_memory_available_bytes > 0") and labels["session"] == "web"
    lost = own_metric(served, "lost_samples_total")
    summary = sessions.stop("web").summary()
    assert (samples, lost) == (summary["samples"], summary["lost_samples"])


@needs_root
def test_lost_samples_are_counted_and_the_profile_tells_of_them(sessions, busy):
    served = Served(sessions, "-p", busy, "-F", 10000, "--buffer", "128K")
    connection = served.ask(f"{PROFILE}?seconds=1")
    wait_until_flushed(served)
    (worker,) = served.workers()
    for pid in worker, served.recorder:
        os.kill(pid, signal.SIGSTOP)
    let_run(busy, 300)
    os.kill(served.recorder, signal.SIGCONT)
    wait_until(lambda: own_metric(served, "lost_samples_total"), "the loss is known")
    os.kill(worker, signal.SIGCONT)
    assert "the recorder lost" in profile_in(reply_to(connection)).comments


def test_a_rotating_session_keeps_a_whole_window_across_its_seams(sessions, programs):
    served = Served(sessions, "-p", sessions.target(programs.build("busy.c")), "--rotate", "1s")
    profile = served.profile(seconds=3)
    assert profile.duration_s >= 2.99 and "overwritten" not in profile.comments
    assert profile.seconds_by("process")
