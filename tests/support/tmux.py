"""A real terminal: a tmux server of the test's own, with a shell that has job control."""

import re
import shlex
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from support.processes import TIMEOUT_S, is_running, wait_until
from support.tool import finish


class Tmux:
    def __init__(self, kerntide, columns=100, rows=24):
        if not shutil.which("tmux"):
            pytest.skip("needs tmux")
        self._kerntide = kerntide
        # A socket's path is too short for a test's own folder.
        self._folder = tempfile.TemporaryDirectory(prefix="kerntide-tmux-")
        Path(self._folder.name).chmod(0o777)
        self._socket = Path(self._folder.name) / "socket"
        self._run("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows,
                  "env", "PS1=$ ", "bash", "--norc", "--noediting", "+o", "history", "-i", ";",
                  "set", "status", "off", ";", "set", "escape-time", 0)
        self.resize(columns, rows)
        self.shell = int(self.ask("pane_pid"))
        self.expect(r"\$")
        self._usual_modes = self.modes()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        started = self._children()
        self._run("kill-server", status=None)
        self._folder.cleanup()
        wait_until(lambda: not any(map(is_running, started)), "the hang-up has ended kerntide")

    def _run(self, *arguments, status=0):
        return finish(self._kerntide.spawn("tmux", "-u", "-S", self._socket, *arguments,
                                           env={"SHELL": "/bin/sh"}), status).stdout

    def _children(self):
        return children_of(self.shell) if is_running(self.shell) else []

    def ask(self, variable):
        return self._run("display", "-p", f"#{{{variable}}}").strip()

    def start(self, *arguments, before=""):
        """Types a command of kerntide, and gives its process ID."""
        command = shlex.join(str(word) for word in (self._kerntide.program, *arguments))
        self.type(f"clear; {before} {command}; echo status $?\n")
        self.expect(r"samples at|blocked in")
        (pid,) = self._children()
        return pid

    def type(self, text):
        self._run("send-keys", "-l", text)

    def press(self, *keys):
        self._run("send-keys", *keys)

    def resize(self, columns, rows):
        self._run("resize-window", "-x", columns, "-y", rows)

    def screen(self, *options):
        return self._run("capture-pane", "-p", *options)

    def expect(self, pattern, *options):
        """Waits until the screen matches, and gives the match."""
        deadline = time.monotonic() + TIMEOUT_S
        while not (match := re.search(pattern, screen := self.screen(*options), re.M)):
            assert time.monotonic() < deadline, f"no {pattern} on:\n{screen}"
            time.sleep(0.02)
        return match

    def modes(self):
        """All that a full-screen program changes: the driver's settings, and the terminal's."""
        settings = finish(self._kerntide.spawn("stty", "-g", "-F", self.ask("pane_tty"))).stdout
        return settings, self.ask("alternate_on} #{cursor_flag} #{keypad_cursor_flag")

    def is_restored(self):
        return self.modes() == self._usual_modes


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
