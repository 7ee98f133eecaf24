"""Under sudo, what is written is the invoking user's, and follows none of that user's links."""

import grp
import json
import os
import pwd
import signal
from pathlib import Path

import pytest

from support.machine import CHECKOUT, NOBODY, needs_root
from support.perf_data import PerfData
from support.processes import is_running, read_pid, wait_until
from support.kernel_events import events_of
from support.sessions import Sessions
from support.sources import defining_profile

pytestmark = needs_root

SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
TRACE = CHECKOUT / "tests/fixtures/program.tide"
UPTIME = r"\System\System Up Time"
UNTOUCHED = {"precious": b"root's own"}

# OUT stands for the file.
WRITERS = {
    "record": ["record", "-o", "OUT", "--", "true"],
    "circular": ["record", "--circular", "1M", "-o", "OUT", "--", "true"],
    "symbolize": ["symbolize", TRACE, "-o", "OUT"],
    "import": ["import", "perf.data", "-o", "OUT"],
    "export": ["export", "--format", "folded", TRACE, "-o", "OUT"],
    "report": ["report", TRACE, "-o", "OUT"],
    "workbook": ["report", TRACE, "--format", "xlsx", "-o", "OUT"],
    "events": ["events", TRACE.with_name("events.tide"), "-o", "OUT"],
    "view": ["view", TRACE, "-o", "OUT"],
    "stat": ["stat", "-o", "OUT", "--", "true"],
    "counters": ["counters", UPTIME, "--count", 1, "--interval", "10ms", "-o", "OUT"],
    "typeperf": ["typeperf", "-q", "Memory", "-y", "-o", "OUT"],
}


@pytest.fixture
def vault(tmp_path):
    """Root's folder, beside `home`, the user's. Nothing in it may change."""
    folder = tmp_path / "vault"
    folder.mkdir()
    (folder / "precious").write_bytes(UNTOUCHED["precious"])
    (tmp_path / "perf.data").write_bytes(PerfData().run("work").as_file())
    yield folder
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == UNTOUCHED
    assert (folder / "precious").stat().st_uid == folder.stat().st_uid == 0


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "home"
    folder.mkdir()
    os.chown(folder, NOBODY, NOBODY)
    return folder


@pytest.fixture
def sessions(kerntide):
    with Sessions(kerntide) as sessions:
        sessions.env.update(SUDO)
        yield sessions


def link(path, target):
    path.symlink_to(target)
    os.lchown(path, NOBODY, NOBODY)
    return path


def write(kerntide, writer, path, **options):
    words = [path if word == "OUT" else word for word in WRITERS[writer]]
    return kerntide.run(*words, env=SUDO, **options)


def assert_is_the_users(path):
    status = path.lstat()
    assert not path.is_symlink() and status.st_size
    assert (status.st_uid, status.st_gid) == (NOBODY, NOBODY)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_link_is_replaced_by_a_file_of_the_users(kerntide, home, vault, writer):
    link(home / "out.txt.old", vault / "precious")
    for target in ("precious", "absent"):
        path = link(home / "out.txt", vault / target)
        write(kerntide, writer, path)
        assert_is_the_users(path)
        path.unlink()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_link_to_a_folder_is_refused(kerntide, home, vault, writer):
    result = write(kerntide, writer, link(home / "folder", vault) / "precious", status=None)
    assert result.returncode in (1, 125) and "symbolic link" in result.stderr


@pytest.mark.parametrize("writer", ["record", "report"])
def test_neither_a_hard_link_nor_a_link_to_a_pipe_is_written_through(kerntide, home, vault, writer):
    os.link(vault / "precious", home / "hard")
    os.mkfifo(home / "pipe")
    for path in (home / "hard", link(home / "soft", "pipe")):
        write(kerntide, writer, path)
        assert_is_the_users(path)


def test_only_the_systems_own_links_to_folders_are_followed(kerntide, tmp_path, home, vault):
    (tmp_path / "mounted").symlink_to("home")
    write(kerntide, "report", tmp_path / "mounted/out")
    assert_is_the_users(home / "out")
    (tmp_path / "onward").symlink_to(link(home / "folder", vault))
    write(kerntide, "report", tmp_path / "onward/out", status=1)


def test_a_report_stays_as_private_as_the_one_that_it_replaces(kerntide, home):
    (home / "out").touch(0o600)
    for _ in ("root's", "the user's"):
        (home / "out").write_text("x" * 100_000)
        write(kerntide, "report", home / "out", umask=0)
        assert (home / "out").stat().st_mode & 0o777 == 0o600
        assert (home / "out").read_text() == write(kerntide, "report", "-").stdout


@pytest.mark.parametrize("writer", ["record", "report"])
def test_descriptors_devices_and_pipes_are_written_to_as_they_are(kerntide, home, writer):
    write(kerntide, writer, "/dev/null")
    for name in ("/dev/stdout", "/dev/fd/1"):
        with open(home / "redirected", "wb") as output:
            write(kerntide, writer, name, stdout=output)
        assert (home / "redirected").stat().st_size
    os.mkfifo(home / "pipe")
    reader = kerntide.spawn("cat", home / "pipe")
    write(kerntide, writer, home / "pipe")
    assert reader.stdout.read()
    for path in (Path("/dev/null"), home / "pipe", home / "redirected"):
        assert path.stat().st_uid == 0


def test_no_browser_is_started_and_no_page_is_left(kerntide, home):
    result = kerntide.run("view", TRACE, env={**SUDO, "TMPDIR": str(home)}, status=1)
    assert "-o FILE.html" in result.stderr and not list(home.glob("kerntide-*"))


def test_a_session_and_its_saves_are_the_users(kerntide, sessions, home, vault):
    pid = kerntide.spawn("sleep", 1000).pid
    folder = link(home / "folder", vault)
    sessions.run("start", "one", "-p", pid, "-o", folder / "one.tide", status=1)
    for name in ("one.tide", "saved.tide", "last.tide", "two-001.tide"):
        link(home / name, vault / "precious")
    sessions.start("one", "-p", pid, "-o", home / "one.tide")
    sessions.start("two", "-p", pid, "-o", home / "two.tide", "--circular", "1M",
                   "--save-when", "mark", "--save-after", "1ms")
    for verb, name in (("save", "saved.tide"), ("stop", "last.tide")):
        sessions.run(verb, "one", "-o", folder / name, status=1)
        sessions.run(verb, "one", "-o", home / name)
    sessions.run("mark", "two", "now")
    wait_until((home / "two-002.tide").exists, "it has saved")
    sessions.run("stop", "two")
    for name in ("saved.tide", "last.tide", "two-002.tide", "two.tide"):
        assert_is_the_users(home / name)


def test_a_folder_that_becomes_a_link_during_a_recording_is_not_followed(kerntide, home, vault):
    (home / "folder").mkdir()
    kerntide.run("record", "--circular", "1M", "--repeat", 2, "-o", home / "folder/precious", "--",
                 "sh", "-c", f"cd {home} && mv folder moved && ln -s {vault} folder",
                 env=SUDO, status=125)
    assert [path.stat().st_uid for path in (home / "moved").iterdir()] == [NOBODY]


def test_stored_sources_belong_to_whoever_owns_the_settings(kerntide, tmp_path, home, vault):
    profile = defining_profile(tmp_path, 'Architecture="AMD" Family="6" Model="158"',
                               {"Kept": 'Event="0xF4" Persist="true"'})

    def store(settings, status=0):
        return kerntide.run("record", "--profile", profile, "--", "true", status=status,
                            env={**SUDO, "XDG_CONFIG_HOME": str(settings)})

    for parent, owner in ((home, NOBODY), (tmp_path, 0)):
        store(parent / "config")
        made = [parent / "config", *(parent / "config").rglob("*")]
        assert [path.stat().st_uid for path in made] == [owner] * 3
    assert "symbolic link" in store(link(home / "linked", vault), status=125).stderr


@pytest.mark.parametrize("command", ["record", "stat"])
@pytest.mark.parametrize("user", [["nobody"], [NOBODY], []], ids=["name", "number", "of sudo"])
def test_the_command_runs_as_the_user_and_as_nothing_more(kerntide, command, user):
    account = pwd.getpwuid(NOBODY)
    output = kerntide.run(command, "-o", "out", "--user", *user, "--", "sh", "-c",
                          "cat /proc/self/status; env | sed 's/=/:/'", extra_groups=[0, 4],
                          env={**SUDO, "MAIL": "/var/mail/root", "KEPT": "yes"}).stdout
    seen = {name: value.split() for name, _, value in
            (line.partition(":") for line in output.splitlines())}
    assert seen["Uid"] == [str(NOBODY)] * 4 and seen["Gid"] == [str(account.pw_gid)] * 4
    assert set(map(int, seen["Groups"])) == {account.pw_gid} | {
        group.gr_gid for group in grp.getgrall() if account.pw_name in group.gr_mem}
    assert [int(seen[name][0], 16) for name in ("CapPrm", "CapEff", "CapAmb")] == [0] * 3
    assert seen["USER"] == seen["LOGNAME"] == [account.pw_name]
    assert (seen["HOME"], seen["KEPT"]) == ([account.pw_dir], ["yes"])
    assert not seen.keys() & {"SUDO_UID", "SUDO_GID", "MAIL"}


def test_a_command_of_another_user_is_sampled_counted_and_heard(kerntide, programs):
    shares = programs.build("shares.c")
    trace = kerntide.record(shares, 200, options=["--user", "nobody"])
    assert trace.shares().most_common(1)[0][0] == "sixty"
    answer = kerntide.run("stat", "--user", "nobody", "-e", "page-faults", "--format", "json", "--",
                          shares, 1)
    assert json.loads(answer.stdout)["tables"]["counts"][0]["value"] > 10
    program = programs.instrumented("incidents.c")
    trace = kerntide.record("sh", "-c", f"echo read 0 heard | {program}",
                            options=["--user", "nobody", "--provider", "*"])
    assert [event["path"] for event in events_of(trace, "Read")] == ["heard"]


def test_a_command_of_another_user_ends_when_the_recorder_is_killed(kerntide):
    recorder = kerntide.start("record", "--user", "nobody", "--", "sh", "-c",
                              "echo $$; exec sleep 100")
    pid = read_pid(recorder)
    recorder.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_running(pid), "the command has ended")


def test_a_user_that_cannot_be_had_stops_the_command(kerntide, ordinary_kerntide):
    for tool, words, status, cause in (
        (kerntide, ["--user", "no-such-user", "--", "echo", "ran"], 2, "no-such-user"),
        (kerntide, ["--user", "--", "echo", "ran"], 2, "sudo"),
        (kerntide, ["--user", "nobody", "-p", os.getpid()], 2, "COMMAND"),
        (ordinary_kerntide, ["--user", "root", "--", "echo", "ran"], 125, "only root"),
    ):
        result = tool.run("record", *words, status=status)
        assert cause in result.stderr and not result.stdout
