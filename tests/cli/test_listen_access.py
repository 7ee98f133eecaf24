"""Who may read what `start --listen` serves."""

import base64
import os
import stat
import subprocess
from pathlib import Path

import pytest

from support.machine import NOBODY, needs_root
from support.processes import read_pid
from support.scrapes import PROFILE, Served
from support.sessions import kill

AS_NOBODY = {"user": NOBODY, "group": NOBODY}
SUDO = ["env", f"SUDO_UID={NOBODY}", f"SUDO_GID={NOBODY}"]


@pytest.fixture
def own(kerntide):
    return kerntide.spawn("sleep", 600).pid


@pytest.fixture
def nobodys(kerntide):
    return kerntide.spawn("sleep", 600, cwd="/", **AS_NOBODY).pid


def basic(user_info):
    return {"Authorization": "Basic " + base64.b64encode(user_info.encode()).decode()}


def owner_and_mode(path):
    return path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)


def test_ones_own_processes_need_no_token_but_a_host_that_cannot_be_rebound(sessions, own):
    served = Served(sessions, "-p", own)
    assert not served.token and "http://127.0.0.1:" in served.said
    statuses = {host: served.get("/metrics", headers={"Host": host}).status for host in (
        "127.0.0.1:1", "LOCALHOST", "[::1]:1", "web.example", "127.0.0.1.example", "localhost.x:1")}
    assert list(statuses.values()) == [200] * 3 + [403] * 3


def test_a_token_is_taken_as_a_bearer_or_a_password_and_nothing_else_is(sessions, own):
    served = Served(sessions, "-p", own, "--token-file", "token")
    token = served.token
    assert owner_and_mode(served.token_path) == (os.geteuid(), 0o600) and token not in served.said
    for headers in ({"Authorization": f"bearer {token}", "Host": "web.example"},
                    basic(f"anyone:{token}"), basic(f":{token}"), basic(f"{token}:")):
        assert served.get("/metrics", headers=headers).status == 200
    wrong = "", token[:-1], token + "0", token.upper() + "X", token * 20
    for headers in ({}, {"Authorization": token}, {"Authorization": "Basic !"}, basic("no colon"),
                    *({"Authorization": f"Bearer {word}"} for word in wrong),
                    *(basic(f":{word}") for word in wrong)):
        for path in "/", "/metrics", PROFILE, f"{PROFILE}?token={token}":
            response = served.get(path, headers=headers)
            assert response.status == 401 and "Basic" in response.getheader("WWW-Authenticate")
    sessions.stop("web")
    assert Served(sessions, "-p", own, "--token-file", "token").token == token
    assert Served(sessions, "-p", own, "--token-file", "other", name="other").token != token


@pytest.mark.parametrize("text, mode, words", [
    ("sixteen-or-more-characters\n", 0o640, None),
    ("sixteen-or-more-characters", 0o644, "chmod 600"),
    ("", 0o600, "holds no token"),
    ("short", 0o600, "holds no token"),
    ("two words that are long enough", 0o600, "holds no token"),
    ("x" * 5000, 0o600, "holds no token"),
], ids=["group", "public", "empty", "short", "words", "long"])
def test_a_token_file_must_be_private_and_hold_a_token(sessions, own, text, mode, words):
    path = sessions.kerntide.folder / "token"
    path.write_text(text)
    path.chmod(mode)
    if words:
        assert words in sessions.run("start", "web", "-p", own, "--listen", 0, "--token-file", path,
                                     status=1).stderr
    else:
        assert Served(sessions, "-p", own, "--token-file", path).metrics()


@needs_root
def test_another_users_token_file_is_refused(sessions, own):
    path = sessions.kerntide.folder / "token"
    path.write_text("chosen-by-another-user")
    path.chmod(0o600)
    os.chown(path, NOBODY, NOBODY)
    assert "another user" in sessions.run("start", "web", "-p", own, "--listen", 0, "--token-file",
                                          path, status=1).stderr
    assert Served(sessions, "-p", own, "--token-file", path, under=SUDO).metrics()


@needs_root
def test_another_users_process_gets_a_token_that_goes_with_the_session(sessions, nobodys):
    served = Served(sessions, "-p", nobodys)
    assert served.token_path == sessions.directory / "web.token"
    assert owner_and_mode(served.token_path) == (0, 0o600)
    assert served.get("/metrics", headers={}).status == 401 and served.metrics()
    sessions.stop("web")
    assert not os.listdir(sessions.directory)


@needs_root
def test_a_descendant_or_a_counter_of_another_user_needs_a_token_too(sessions, nobodys):
    child = f"setpriv --reuid={NOBODY} sh -c 'echo $PPID; sleep 600'"
    parent = sessions.target("sh", "-c", f"{child}; :")
    assert Served(sessions, "-p", parent).token
    assert not Served(sessions, "-p", parent, "--no-children", name="alone").token
    assert Served(sessions, "--counter", r"\Process(sleep*)\Thread Count", name="counters").token


@needs_root
def test_under_sudo_the_caller_is_the_invoking_user(sessions, own, nobodys):
    assert not Served(sessions, "-p", nobodys, under=SUDO).token
    assert Served(sessions, "-p", own, name="roots", under=SUDO).token
    private = Served(sessions, "-p", own, "--token-file", "token", name="private",
                     address="unix:web.sock", under=SUDO)
    assert owner_and_mode(private.socket_path) == (NOBODY, 0o600)
    assert owner_and_mode(private.token_path) == (NOBODY, 0o600)


@needs_root
def test_without_a_token_a_child_that_becomes_another_user_is_left_out(sessions, programs):
    busy = programs.build("busy.c")
    parent = sessions.kerntide.spawn(
        "sh", "-c", f"read go; setpriv --reuid={NOBODY} {busy} & {busy}; :", stdin=subprocess.PIPE)
    served = Served(sessions, "-p", parent.pid, "--counter", r"\Process(busy*)\Thread Count")
    assert not served.token
    parent.stdin.write(b"\n")
    pids = {Path(f"/proc/{pid}").stat().st_uid: pid for pid in (read_pid(parent), read_pid(parent))}
    profile, series = served.profile(), " ".join(served.metrics())
    assert pids[0] in profile.seconds_by("pid") and pids[NOBODY] not in profile.seconds_by("pid")
    assert "other users are left out" in profile.comments
    assert f'pid="{pids[0]}"' in series and f'pid="{pids[NOBODY]}"' not in series


@pytest.mark.parametrize("address", ["unix:web.sock", "./web.sock"])
def test_a_socket_is_private_and_goes_with_the_session(sessions, own, address):
    served = Served(sessions, "-p", own, address=address)
    assert owner_and_mode(served.socket_path) == (os.geteuid(), 0o600) and not served.token
    assert "a file or a server has that path" in sessions.run(
        "start", "other", "-p", own, "--listen", address, status=1).stderr
    assert served.metrics()
    sessions.stop("web")
    assert not served.socket_path.exists()


def test_a_socket_replaces_a_killed_servers_and_no_other_file(sessions, own):
    served = Served(sessions, "-p", own, address="unix:web.sock")
    kill(served.server)
    assert Served(sessions, "-p", own, name="next", address="unix:web.sock").metrics()
    kept = sessions.kerntide.folder / "kept"
    kept.write_text("kept")
    sessions.run("start", "other", "-p", own, "--listen", kept, status=1)
    assert kept.read_text() == "kept"


def test_a_host_other_than_loopback_always_gets_a_token_and_a_warning(sessions):
    # In a network of its own, which nothing can reach.
    alone = ["unshare", "--user", "--map-root-user", "--net"]
    if subprocess.run([*alone, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    served = Served(sessions, "--counter", r"\Memory\Total Bytes", address="0.0.0.0:7071",
                    under=alone)
    assert served.token and "unencrypted" in served.said
