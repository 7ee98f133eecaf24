"""Watching processes through /proc, and running them on a terminal."""

import fcntl
import os
import pty
import select
import struct
import termios
import time
from pathlib import Path

# Only a hang lasts this long, however loaded the machine is.
TIMEOUT_S = 120
# This guest's clock leaps ahead whenever it waits for the host, which has its own limit.
if os.environ.get("KERNTIDE_LAB_GUEST") == "exact":
    TIMEOUT_S = 1_000_000


def wait_until(condition, what, timeout_s=TIMEOUT_S):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)


def _stat_fields(pid):
    """The fields of /proc/PID/stat that follow the name."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def is_running(pid):
    try:
        return _stat_fields(pid)[0] not in (b"Z", b"X")
    except (FileNotFoundError, ProcessLookupError):
        return False


def catches(pid, signal_number):
    """Whether it has a handler for that signal."""
    with open(f"/proc/{pid}/status") as status:
        mask = next(line for line in status if line.startswith("SigCgt:")).split()[1]
    return int(mask, 16) >> (signal_number - 1) & 1


def cpu_ms(pid):
    """The CPU time that the kernel has charged to a process."""
    user_ticks, kernel_ticks = _stat_fields(pid)[11:13]
    return (int(user_ticks) + int(kernel_ticks)) * 1000 / os.sysconf("SC_CLK_TCK")


def exact_cpu_ms(pid):
    """The same from its CPU clock, whose ID is made as clock_getcpuclockid makes it."""
    return 1000 * time.clock_gettime(~pid << 3 | 2)


def let_run(pid, ms):
    """Returns once the process has used `ms` more of CPU time."""
    goal = cpu_ms(pid) + ms
    wait_until(lambda: cpu_ms(pid) >= goal, f"process {pid} has run for {ms} ms")


def read_pid(process):
    """Waits for a test program to announce itself."""
    assert select.select([process.stdout], [], [], TIMEOUT_S)[0], "the program did not start"
    return int(process.stdout.readline())


class Terminal:
    """A pseudo-terminal that controls one run of kerntide."""

    def __init__(self, kerntide, *arguments, rows=24, columns=80):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.output = b""
        self.process = kerntide.start(
            *arguments, stdin=slave, stdout=slave, stderr=slave,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def _read(self):
        assert select.select([self._master], [], [], TIMEOUT_S)[0], self.output
        try:
            data = os.read(self._master, 65536)
        except OSError:  # The last process has closed the other side.
            return False
        self.output += data
        return bool(data)

    def expect(self, pattern):
        """Reads until the compiled pattern matches."""
        while not (match := pattern.search(self.output)):
            assert self._read(), self.output
        return match

    def type(self, keys):
        os.write(self._master, keys)

    def hang_up(self):
        os.close(self._master)

    def finish(self):
        """Reads to the end, and returns everything that was shown."""
        while self._read():
            pass
        self.process.wait(TIMEOUT_S)
        self.hang_up()
        return self.output.decode()


def anonymous_kib(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon:"))
