"""A rotating, scraped session keeps its size while processes come and go.

SESSION_MINUTES is its length.
"""

import os
import re
import time
import urllib.request

from support.processes import anonymous_kib
from support.rotation import periods

MINUTES = float(os.environ.get("SESSION_MINUTES", "10"))
KEEP = 2_000_000


def test_memory_and_the_folder_keep_their_size(sessions, programs):
    pid = sessions.target(programs.build("crowd.c"), "processes", 12)
    recorder = sessions.start("long", "-p", pid, "-F", 99, "--rotate", "20s", "--keep", KEEP,
                              "--listen", 0)
    url = re.search(r"http://127\.0\.0\.1:\d+", sessions.started.stderr)[0]
    folder, sizes_kib = sessions.kerntide.trace("long"), []
    for _ in range(10):
        readings, deadline = [], time.monotonic() + MINUTES * 6
        while time.monotonic() < deadline:
            assert urllib.request.urlopen(f"{url}/debug/pprof/profile?seconds=7").read()
            readings.append(anonymous_kib(recorder))
        sizes_kib.append(min(readings))
    sessions.run("stop", "long")
    print("RssAnon in KiB:", *sizes_kib)

    # Keeping just the name of every process would pass this limit.
    assert max(sizes_kib[5:]) - max(sizes_kib[:5]) < 2048, sizes_kib
    assert sum(period.path.stat().st_size for period in periods(folder)) <= KEEP
    named = [row for row in folder.rows("process,thread", "--top", 0)
             if row["process"].startswith("p")]
    assert len(named) > 100
    for row in named:
        assert row["process"] == row["thread"] == f"p{row['pid']}" == f"p{row['tid']}"
