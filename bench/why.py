"""`why` beside `waits`, on 1 and on 10 million switches of 1,000 threads.

In `switches`, the path stays on one thread. In `handoffs`, it goes through most switches.
"""

import subprocess
from pathlib import Path
from statistics import median

from . import scale
from .results import Results

EVENTS_A_SWITCH = 3
THREADS = 1000
MILLIONS = (1, 10)
MAX_GROWTH = 15


def median_cpu_s(kerntide: Path, commands: list[str], folder: Path, rounds: int) -> list[float]:
    costs = [[scale.cost_of(kerntide, command, "turns.tide", folder).cpu_s for command in commands]
             for _ in range(rounds)]
    return [median(times) for times in zip(*costs)]


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    generator = scale.prepare_generator(kerntide, folder)
    for kind in ("switches", "handoffs"):
        times = []
        for millions in MILLIONS:
            events = millions * 1_000_000 * EVENTS_A_SWITCH
            with open(folder / "turns.tide", "wb") as trace:
                subprocess.run([generator, kind, "seed.tide", str(events), str(THREADS), "1"],
                               cwd=folder, stdout=trace, check=True)
            times.append(median_cpu_s(kerntide, ["why", "waits"], folder, rounds))
        (small_s, _), (why_s, waits_s) = times
        results.add(f"`why` on 10 million {kind}, beside `waits`", f"{why_s:.2f} s",
                    f"{waits_s:.2f} s", f"{why_s / waits_s:.2f}x", "1x", why_s <= waits_s)
        results.add(f"`why` from 1 to 10 million {kind}", f"{small_s:.2f} s; then {why_s:.2f} s",
                    "", f"{why_s / small_s:.1f}x time", f"under {MAX_GROWTH}x",
                    why_s / small_s < MAX_GROWTH)
    (folder / "turns.tide").unlink()
