"""The package's systemd unit records the whole machine in periods."""

import re
import shlex

from support.machine import CHECKOUT
from support.rotation import periods, sql, wait_for_periods


def test_the_units_command_writes_periods_that_add_up(sessions):
    unit = (CHECKOUT / "packaging/systemd/kerntide.service.in").read_text()
    (options,) = re.findall(r'OPTIONS=(.*)"', unit)
    sessions.start("always", *shlex.split(options), "--profile", "driver", "--rotate", "1s")
    folder = wait_for_periods(sessions, "always", 2)
    sessions.run("stop", "always")

    for question in ("SELECT count(*) FROM samples WHERE mode != '[not sampled]'",
                     "SELECT sum(count) FROM interrupts"):
        parts = [sql(period, question)[0][0] or 0 for period in periods(folder)]
        assert parts[0] and sql(folder, question) == [[sum(parts)]]
    assert "damaged" not in folder.run("interrupts").stdout
    assert sql(folder, "SELECT count(*) FROM threads WHERE tid = 1") == [[1]]
