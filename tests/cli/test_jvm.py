"""--jvm-map has a running JVM name its compiled code, and signals nothing else."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.machine import find_tool, needs_root
from support.processes import is_running, let_run, read_pid
from support.programs import SOURCES

needs_full = pytest.mark.skipif(not os.environ.get("KERNTIDE_TEST_FULL"),
                                reason="starts several JVMs, so it runs with --full")
LEAF = "long Busy.leaf(long)"


@pytest.fixture(scope="module")
def java(public_folder):
    """The words that run Busy with some options, and with none of its methods inlined."""
    if not shutil.which("javac"):
        pytest.skip("needs a JDK of version 17 or later, such as default-jdk-headless")
    subprocess.run([find_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", public_folder,
                    SOURCES / "Busy.java"], check=True, umask=0o022)
    return lambda *options: (find_tool("java"), "-XX:+UseSerialGC", "-XX:-Inline", *options,
                             "-cp", public_folder, "Busy")


@pytest.fixture
def start_jvm(kerntide, java):
    pids = []

    def start(*options, tool=kerntide):
        process = tool.spawn(*java(*options), 600_000)
        pids.append(read_pid(process))
        let_run(process.pid, 300)
        return process

    yield start
    for pid in pids:
        for name in (f"perf-{pid}.map", f".java_pid{pid}"):
            Path("/tmp", name).unlink(missing_ok=True)


def attach(kerntide, pid, *options):
    kerntide.run("record", "-p", pid, "--duration", "700ms", *options)
    return kerntide.trace()


def assert_printed_nothing(process):
    """A JVM answers a SIGQUIT that it does not expect with a dump of its threads."""
    assert is_running(process.pid)
    process.kill()
    assert process.stdout.read() == b""


def test_a_running_jvm_is_named_on_request_and_only_then(kerntide, start_jvm):
    process = start_jvm()
    trace = attach(kerntide, process.pid)
    assert "--jvm-map" in trace.warnings()
    assert not Path(f"/tmp/.java_pid{process.pid}").exists()
    trace = attach(kerntide, process.pid, "--jvm-map")
    assert trace.shares().most_common(1)[0][0] == LEAF
    assert not Path(f"/tmp/.attach_pid{process.pid}").exists()
    assert_printed_nothing(process)


def test_a_program_that_only_has_a_library_of_that_name_is_not_signalled(kerntide, programs):
    library = shutil.copy(programs.build("trampoline.c", "-DFRAME=8", "-shared", "-fPIC"),
                          kerntide.folder / "libjvm.so")
    trace = kerntide.record("env", f"LD_PRELOAD={library}", "sleep", "0.4", options=["--jvm-map"])
    assert trace.recording.returncode == 0


@needs_full
def test_symbolize_finds_the_map_that_jcmd_has_written_since(kerntide, start_jvm):
    process = start_jvm()
    trace = attach(kerntide, process.pid)
    subprocess.run([find_tool("jcmd"), str(process.pid), "Compiler.perfmap"], check=True)
    trace.run("symbolize")
    assert trace.shares().most_common(1)[0][0] == LEAF


@needs_full
@pytest.mark.parametrize("options", [(), ("-XX:+PreserveFramePointer",),
                                     ("-XX:TieredStopAtLevel=1",)])
def test_a_commands_stacks_run_through_compiled_methods(kerntide, java, options):
    trace = kerntide.record(*java("-Xbatch", *options), 2000, options=["--jvm-map"])
    Path(f"/tmp/perf-{trace.recording.stdout.strip()}.map").unlink()
    stacks = {stack: count for stack, count in trace.stacks().items() if stack[-1] == LEAF}
    right = sum(count for stack, count in stacks.items()
                if "JavaMain" in stack and stack[-2] in ("long Busy.middle(long)", "Interpreter"))
    assert right >= max(500, 0.98 * sum(stacks.values()))


@needs_full
@needs_root
def test_root_asks_another_users_jvm(kerntide, ordinary_kerntide, start_jvm):
    process = start_jvm(tool=ordinary_kerntide)
    assert attach(kerntide, process.pid, "--jvm-map").shares().most_common(1)[0][0] == LEAF


@needs_full
def test_a_containers_jvm_is_asked_in_its_own_tmp(kerntide, java, unshare, public_folder):
    script = 'exec <"$0" && mount -t tmpfs none /tmp && cat >/tmp/Busy.class && exec "$@"'
    trace = kerntide.record(*unshare, "--pid", "--fork", "--mount-proc", "sh", "-c", script,
                            public_folder / "Busy.class", *java()[:-2], "/tmp", "Busy", 1500,
                            options=["--jvm-map"])
    assert trace.shares().most_common(1)[0][0] == LEAF


@needs_full
@pytest.mark.parametrize("perf_data", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_a_jvm_that_refuses_attaching_is_not_signalled(kerntide, start_jvm, perf_data):
    process = start_jvm("-XX:+DisableAttachMechanism", perf_data)
    assert "DisableAttachMechanism" in attach(kerntide, process.pid, "--jvm-map").warnings()
    assert_printed_nothing(process)


@needs_full
def test_a_jvm_that_sigquit_would_end_is_asked_without_it(kerntide, start_jvm):
    process = start_jvm("-Xrs")
    assert attach(kerntide, process.pid, "--jvm-map").shares().most_common(1)[0][0] == LEAF
    assert_printed_nothing(process)
