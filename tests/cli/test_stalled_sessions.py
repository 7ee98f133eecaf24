"""No client waits for ever on a recorder that is getting nowhere."""

import fcntl
import os
import select
import signal
import time

import pytest

from support.processes import wait_until
from support.sessions import marks_of
from support.tool import finish


@pytest.fixture
def idle(sessions):
    return sessions.target("sh", "-c", "echo $$; exec sleep 120")


def test_clients_of_a_suspended_recorder_say_so_and_change_nothing(sessions, idle):
    pid = sessions.start("one", "-p", idle)
    follower = sessions.launch("events", "--follow", "one")
    wait_until(lambda: sessions.run("mark", "one", "early") and
               select.select([follower.stdout], [], [], 0.2)[0], "it follows")
    os.kill(pid, signal.SIGSTOP)
    clients = [sessions.launch(*line.split()) for line in [
        "mark one late", "save one -o saved.tide", "stop one", "cancel one", "events --follow one"]]
    for client in clients:
        assert f"kill -CONT {pid}" in finish(client, 1).stderr
    assert b"suspended" in follower.stderr.readline()
    os.kill(pid, signal.SIGCONT)
    sessions.run("mark", "one", "resumed")
    assert set(marks_of(sessions.stop("one"))) == {"early", "resumed"}
    assert not (sessions.kerntide.folder / "saved.tide").exists()


def test_a_slow_save_is_waited_for(kerntide, sessions, idle):
    sessions.start("one", "-p", idle)
    for _ in range(4):
        sessions.run("mark", "one", os.urandom(2000).hex())
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    client = sessions.launch("save", "one", "-o", f"/dev/fd/{writer}", pass_fds=[writer])
    os.close(writer)
    time.sleep(5.5)
    assert client.poll() is None
    with open(reader, "rb") as pipe:
        (kerntide.folder / "trace.tide").write_bytes(pipe.read())
    finish(client)
    assert len(marks_of(kerntide.trace())) == 4
