"""`top -a`."""

from lab.rig import LONG_PERIOD, PROGRAMS, running
from support.processes import read_pid


def test_the_whole_system_shows_a_program_that_was_running(kerntide):
    with running(kerntide, PROGRAMS / "busy") as process:
        read_pid(process)
        rows = kerntide.answer("top", "-a", *LONG_PERIOD, "--interval", "500ms", "--count", 2,
                               "--mode", "user")["tables"]["samples"]
    last = [row for row in rows if row["time"] == rows[-1]["time"]]
    assert rows[0] not in last
    assert (last[0]["module"], last[0]["function"]) == ("busy", "keep_busy")
