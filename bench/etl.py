"""The import of Windows traces: a real one beside its bare decompression, and 2 GB of made-up ones.

The made-up file has 8 CPUs. Each takes samples with keyed stacks, and switches with inline ones.
"""

import struct
import subprocess
import sys
import zipfile
from array import array
from pathlib import Path
from statistics import median

from . import measure, scale
from .compiler import CHECKOUT
from .results import Results

REAL = CHECKOUT.parent / "shared/data/etl/net.4.5.2.x64.etl.zip"
CPUS = 8
BUFFER_SIZE = 65536
TICKS_A_BUFFER = 1_000_000
APP = 0x400000
MAX_MB = 500


def record(group: int, opcode: int, stamp: int, payload: bytes, version: int = 2) -> bytes:
    return struct.pack("<HHHBBQ", version, 0xc011, 16 + len(payload), opcode, group,
                       stamp) + payload + bytes(-len(payload) % 8)


def buffer(cpu: int, records: bytes) -> bytes:
    return (struct.pack("<I36xH6xIH18x", BUFFER_SIZE, cpu, 72 + len(records), 0x20)
            + records).ljust(BUFFER_SIZE, b"\xff")


def opening() -> bytes:
    header = struct.pack("<I4xII28xI208xQQI4x", BUFFER_SIZE, 19041, CPUS, 8, 10**7, 133 * 10**15, 1)
    records = struct.pack("<HHH10xQ8x", 2, 0xc002, 32 + len(header), 1) + header
    records += record(3, 3, 1, struct.pack("<8xI28x", 100) + b"app.exe\0\0\0", 4)
    records += record(20, 3, 1, struct.pack("<QQI36x", APP, 2**20, 100) + b"a\0\0\0")
    for tid in range(1, 2 * CPUS + 1):
        records += record(5, 3, 1, struct.pack("<II", 100, 4 * tid))
    return buffer(0, records)


def turn(cpu: int, stamp: int) -> bytes:
    """One buffer of one CPU."""
    records = b""
    for step in range(200):
        now, key = stamp + 5000 * step, 100 * cpu + step % 10
        old, new = (4 * (2 * cpu + 1 + (step + i) % 2) for i in (0, 1))
        frames = struct.pack("<12Q", *(APP + 64 * (step * depth % 97) for depth in range(1, 13)))
        records += record(15, 46, now, frames[:8] + struct.pack("<IH2x", old, 1))
        records += record(24, 38, now + 1, struct.pack("<QIIQ", now, 100, old, key))
        records += record(5, 36, now + 2, struct.pack("<II4xBxB9x", new, old, 6, 5))
        records += record(24, 32, now + 3, struct.pack("<QII", now + 2, 100, new) + frames)
        if step % 50 >= 40:
            records += record(24, 35, now + 4, struct.pack("<Q", key) + frames)
    return buffer(cpu, records)


def generate(path: Path, size: int) -> None:
    """The words that differ between two turns are their stamps, which later ones only advance."""
    turns = [array("Q", turn(cpu, 2)) for cpu in range(CPUS)]
    stamps = [i for i, word in enumerate(array("Q", turn(0, 3))) if word != turns[0][i]]
    numbers = [int.from_bytes(words.tobytes(), "little") for words in turns]
    advance = sum(TICKS_A_BUFFER << 64 * i for i in stamps)
    with open(path, "wb") as file:
        file.write(opening())
        for _ in range(size // BUFFER_SIZE // CPUS):
            file.writelines(number.to_bytes(BUFFER_SIZE, "little") for number in numbers)
            numbers = [number + advance for number in numbers]


def run_real(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    with zipfile.ZipFile(REAL) as archive:
        name = archive.extract(REAL.stem, folder)
    subprocess.run(["cc", "-O2", CHECKOUT / "bench/programs/expand_etl.c", "-lfwnt", "-o",
                    folder / "expand_etl"], check=True)
    costs = [(measure.run([str(kerntide), "import", name], folder).cpu_s,
              measure.run(["./expand_etl", name], folder).cpu_s) for _ in range(3 * rounds)]
    ours, bare = (median(times) for times in zip(*costs))
    results.add(f"`import` of {REAL.stem}, beside decompressing it", f"{ours:.3f} s",
                f"{bare:.3f} s", f"{ours / bare:.1f}x", "under 3x, or 0.1 s",
                ours < max(3 * bare, 0.1))


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    if REAL.exists():
        run_real(kerntide, folder, results, rounds)
    else:
        print(f"{REAL} is absent, so it is not measured", file=sys.stderr)
    costs = []
    for size in 2 * 10**8, 2 * 10**9:
        generate(folder / "made-up.etl", size)
        costs.append(scale.cost_of(kerntide, "import", "made-up.etl", folder))
    (folder / "made-up.etl").unlink()
    small, large = costs
    results.add("`import` from 0.2 to 2 GB of .etl",
                f"{small.cpu_s:.2f} s; then {large.cpu_s:.2f} s", "",
                f"{large.cpu_s / small.cpu_s:.1f}x time", "under 15x",
                large.cpu_s < 15 * small.cpu_s)
    results.add("Memory for 2 GB of .etl", f"{large.peak_mb:.0f} MB", "", "", f"under {MAX_MB} MB",
                large.peak_mb < MAX_MB)
