"""With few descriptors or little locked memory, a recording does what it can, and says so."""

import os
import shutil
from pathlib import Path

import pytest
from pytest import approx

from support.checks import assert_whole_stacks
from support.machine import IS_ROOT
from support.processes import wait_until
from support.tool import Kerntide


@pytest.fixture(scope="module")
def libraries(programs, tmp_path_factory):
    plugin = programs.build("plugin.c", "-shared", "-fPIC", "-DWORK=work", "-DWORK_MS=3")
    folder = tmp_path_factory.mktemp("libraries")
    return [shutil.copy(plugin, folder / f"lib{number}.so") for number in range(120)]


def test_the_soft_limit_on_descriptors_is_no_obstacle(kerntide, programs, libraries):
    trace = kerntide.record(programs.build("crowd.c"), "libraries", *libraries,
                            under=["prlimit", "--nofile=64:"])
    assert_whole_stacks(trace, "run_libraries", "plugin_main", "work")
    assert "too many" not in trace.warnings()


def with_room_for_some(kerntide):
    """For about 25 binaries more than a shell has. The recorder keeps a quarter in reserve."""
    listing = kerntide.record("sh", "-c", "sleep 0.2; ls /proc/$PPID/fd").recording.stdout
    if (used := len(listing.split())) > 150:
        pytest.skip("the events alone would take most of the descriptors")
    return ["prlimit", f"--nofile={(used + 25) * 4 // 3}"]


def test_binaries_beyond_the_hard_limit_cost_their_stacks_but_no_sample(kerntide, programs,
                                                                        libraries):
    trace = kerntide.record(programs.build("crowd.c"), "libraries", *libraries,
                            under=with_room_for_some(kerntide))
    assert "ulimit -n" in trace.recording.stderr and "ulimit -n" in trace.warnings()
    summary = trace.summary()
    assert summary["complete_stacks"] > 20 and summary["truncated_stacks"] > 20
    assert summary["samples"] + summary["lost"] > 250
    assert len([module for module in trace.totals("module") if module.startswith("lib")]) > 100


def test_a_session_that_has_run_out_can_be_saved(kerntide, sessions, programs, libraries):
    script = 'echo $$; until [ -e go ]; do sleep 0.05; done; "$@"; : >done; exec sleep 120'
    pid = sessions.target("sh", "-c", script, "sh", programs.build("crowd.c"), "libraries",
                          *libraries)
    sessions.start("full", "-p", pid, "--circular", "1M", under=with_room_for_some(kerntide))
    (kerntide.folder / "go").touch()
    wait_until((kerntide.folder / "done").exists, "every library is loaded")
    for trace in (sessions.save("full"), sessions.stop("full")):
        assert trace.summary()["samples"] > 100 and "ulimit -n" in trace.warnings()


def test_too_few_for_the_events_is_refused_with_the_remedy(kerntide):
    result = kerntide.run("record", "true", under=["prlimit", "--nofile=12"], status=125)
    assert "too many open files; raise the limit" in result.stderr
    assert not kerntide.trace().path.exists()


@pytest.fixture
def lone_user(ordinary_kerntide):
    """All of a user's recordings share one allowance, so if possible it is one who has no other."""
    user = 60000 + os.getpid() % 4000 if IS_ROOT else None
    if user:
        os.chown(ordinary_kerntide.folder, user, user)
    with Kerntide(ordinary_kerntide.folder, ordinary_kerntide.program, user) as tool:
        yield tool


@pytest.mark.parametrize("options, remedy", [
    ([], "mlock_kb"), (["--buffer", "64M"], "--memlock=unlimited")], ids=["chosen", "given"])
def test_rings_shrink_to_the_memory_that_can_be_locked(lone_user, programs, options, remedy):
    if Path("/proc/sys/kernel/perf_event_mlock_kb").read_text().strip() != "516":
        pytest.skip("needs the default kernel.perf_event_mlock_kb")
    trace = lone_user.record(programs.build("shares.c"), 300, options=options,
                             under=["prlimit", "--memlock=0"])
    assert "each ring held" in trace.recording.stderr and remedy in trace.warnings()
    summary = trace.summary()
    assert summary["samples"] + summary["lost"] == approx(300, rel=0.15)
