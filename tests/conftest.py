"""Fixtures for every test that runs the program. KERNTIDE names the program to test."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from support.go_builds import GoBuilds
from support.machine import KERNTIDE, NOBODY, IS_ROOT, WITHOUT_BPF, mount_namespace_command
from support.mock_pmu import MockPmu, mock_library
from support.programs import Programs
from support.sessions import Sessions
from support.tool import Kerntide


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory):
    """Keeps the developer's settings from the program and its peers, and both off the network."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DEBUGINFOD_URLS", "SUDO_UID", "SUDO_GID", "LINES", "COLUMNS"):
            patch.delenv(name, raising=False)
        patch.setenv("LC_ALL", "C.UTF-8")
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("KERNTIDE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TERM", "xterm")
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A background job ignores SIGINT, and nohup SIGHUP. Every program here would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda number, frame: None)


@pytest.fixture(scope="session")
def public_folder():
    """A folder that every user can read, which pytest's own temporary folders are not."""
    with tempfile.TemporaryDirectory(prefix="kerntide-tests-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def programs(public_folder):
    return Programs(public_folder)


@pytest.fixture(scope="session")
def go(tmp_path_factory):
    return GoBuilds(tmp_path_factory.mktemp("go"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A folder for kerntide's cache that no other test shares."""
    monkeypatch.setenv("KERNTIDE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def kerntide(tmp_path):
    """The program, working in the test's own folder."""
    with Kerntide(tmp_path) as tool:
        yield tool


@pytest.fixture
def without_bpf(tmp_path):
    """The program with all that it had but BPF, so that perf copies its stacks."""
    with Kerntide(tmp_path, under=WITHOUT_BPF) as tool:
        yield tool


@pytest.fixture
def sessions(kerntide):
    """A directory of sessions for the test alone. They end with it."""
    with Sessions(kerntide) as sessions:
        yield sessions


@pytest.fixture(scope="module")
def module_kerntide(tmp_path_factory):
    """The program, for recordings that the tests of a file share."""
    with Kerntide(tmp_path_factory.mktemp("recordings")) as tool:
        yield tool


@pytest.fixture
def ordinary_kerntide(public_folder):
    """The program, run by a user without privileges."""
    folder = Path(tempfile.mkdtemp(dir=public_folder))
    program = Path(shutil.copy(KERNTIDE, folder))
    program.chmod(0o755)
    if IS_ROOT:
        os.chown(folder, NOBODY, NOBODY)
    with Kerntide(folder, program, user=NOBODY if IS_ROOT else None) as tool:
        yield tool


@pytest.fixture
def mock_pmu(programs, public_folder):
    """Makes a `MockPmu` from the name of a machine, and its options."""
    def make(machine, **options):
        folder = Path(tempfile.mkdtemp(dir=public_folder))
        folder.chmod(0o755)
        return MockPmu(mock_library(programs), folder, machine, **options)
    return make


@pytest.fixture(scope="session")
def unshare():
    """The words that run a command in a mount namespace of its own."""
    return mount_namespace_command() or pytest.skip("needs root or user namespaces, to mount")


@pytest.fixture(scope="session")
def shares_trace(programs, tmp_path_factory):
    """A second of the 60/30/10 program. Tests must not change it."""
    with Kerntide(tmp_path_factory.mktemp("shares")) as tool:
        yield tool.record(programs.build("shares.c"), 1200)
