"""The inputs. Each shape makes a small one, and one with ten times as much of something."""

import subprocess
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Callable

from .. import compiler, etl, measure

TIMES = (1, 10)


@dataclass(frozen=True)
class Shape:
    kind: str  # Recipes name the kinds that they read.
    suffix: str
    make: Callable[[Path, Path, int], None]  # Takes kerntide, the file to write, and the scale.
    threads: int = 0  # In the small input, if their names are worker0, worker1 and so on.
    scales_threads: bool = False

    def thread_count(self, times: int) -> int:
        return self.threads * (times if self.scales_threads else 1)


# A small trace has 18,000 events and 4,000 samples, and 2,000 rows of each other table.
USUAL = {"turns": 2000, "threads": 8, "depth": 12, "kinds": 20, "name_length": 0}


def write_trace(sizes: dict[str, int], scaled: list[str], kerntide: Path, path: Path,
                times: int) -> None:
    generator = path.with_name("shaped_trace")
    if not generator.exists():
        compiler.build("shaped_trace.c", generator,
                       str(compiler.CHECKOUT / "bench/large_trace/packing.c"),
                       *compiler.core_flags(kerntide))
    numbers = [str(size * (times if name in scaled else 1)) for name, size in sizes.items()]
    with open(path, "wb") as trace:
        subprocess.run([generator, *numbers], stdout=trace, check=True)


def made_up(*scaled: str, **changes: int) -> Shape:
    sizes = USUAL | changes
    return Shape("trace", ".tide", partial(write_trace, sizes, list(scaled)), sizes["threads"],
                 "threads" in scaled)


def busy_program(times: int) -> list[str]:
    return ["awk", f"BEGIN {{ for (i = 0; i < {times * 4_000_000}; i++) sum += i % 7 }}"]


def record(kerntide: Path, path: Path, times: int) -> None:
    measure.run([str(kerntide), "record", "-F", "10000", "-o", str(path), "--",
                 *busy_program(times)], path.parent)


def record_with_perf(_: Path, path: Path, times: int) -> None:
    measure.run(["perf", "record", "-e", "cpu-clock", "-F", "10000", "--call-graph", "dwarf",
                 "--no-buildid-cache", "-o", str(path), "--", *busy_program(times)], path.parent)


def write_etl(_: Path, path: Path, times: int) -> None:
    etl.generate(path, times * 5_000_000)


def write_counter_log(_: Path, path: Path, times: int) -> None:
    paths = [rf"\\HOST\Process(worker{i})\% Processor Time" for i in range(50)]
    rows = [["(PDH-CSV 4.0) (Coordinated Universal Time)(0)", *paths]]
    for second in range(400 * times):
        time = datetime(2020, 1, 20) + timedelta(seconds=second)
        rows.append([f"{time:%m/%d/%Y %H:%M:%S}.000",
                     *(f"{second * column % 997 / 9.97:.6f}" for column in range(len(paths)))])
    path.write_text("".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows))


SHAPES = {
    "long": made_up("turns"),
    "deep": made_up("depth", depth=100),
    # More threads or kinds come with more turns, so that a product of the two shows as a square.
    "threads": made_up("threads", "turns", threads=500),
    "kinds": made_up("kinds", "turns", kinds=500),
    "names": made_up("name_length", name_length=100),
    "recorded": Shape("recording", ".tide", record),
    "perf": Shape("perf.data", ".data", record_with_perf),
    "etl": Shape("etl", ".etl", write_etl),
    "log": Shape("log", ".csv", write_counter_log),
}
# For the commands that read no file.
NO_INPUT = "machine"
