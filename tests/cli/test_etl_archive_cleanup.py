"""The symbols that are unpacked from an .etl.zip do not outlive an import that is killed."""

import os
import signal
import socket
import uuid

import pytest

from support import etl
from support.etl import START, Log
from support.processes import TIMEOUT_S, wait_until


@pytest.mark.parametrize("kill, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_a_signal_leaves_no_temporary_folder(kerntide, tmp_path_factory, kill, number):
    log = Log().machine()
    log.pdb(600, 0, log.driver, uuid.uuid4(), 1, "a.pdb")
    log.image(600, START, 0, log.driver, "\\a.sys")
    log.sample(1000, 104, log.driver + 16)
    (kerntide.folder / "a.etl.zip").write_bytes(
        etl.archive({"a.etl": log.file(), "a.pdb": b"of another build"}))
    scratch = tmp_path_factory.mktemp("scratch")

    # The import waits for a server that never answers.
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIMEOUT_S)
        process = kerntide.start(
            "import", "a.etl.zip", "--symbol-server", f"http://127.0.0.1:{server.getsockname()[1]}",
            env={"TMPDIR": str(scratch), "no_proxy": "127.0.0.1"})
        with server.accept()[0]:
            assert list(scratch.rglob("a.pdb"))
            kill(process.pid, number)
            assert process.wait(TIMEOUT_S) == -number
    wait_until(lambda: not list(scratch.iterdir()), "the folder is removed")
