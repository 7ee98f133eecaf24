"""Application events, beside LTTng-UST and babeltrace2."""

import sys
from pathlib import Path
from statistics import median

from . import compiler, measure
from .results import FLAT, Results
from .tracers import Kerntide, Lttng, Tracer

MILLION = 1_000_000
# The rates that are tried, from full speed down, until one loses nothing.
RATES = [0, *(millions * MILLION for millions in (50, 40, 30, 25, 20, 15, 10, 5, 2, 1))]
STARTS = 300
# Of 24 bytes each, they just fit a ring of 32 MiB.
FIRST_LAP_EVENTS = 1_300_000


def off_ns(tracer: Tracer) -> float:
    return float(tracer.run(tracer.program, "1", str(500 * MILLION), "0").split()[0])


def kept_cost(tracer: Tracer, threads: int, events: int, rate: int) -> tuple[float, float]:
    """The writer's CPU time for each event that was kept, and that of an rdtsc."""
    recording = tracer.record(tracer.program, str(threads), str(events), str(rate))
    event_ns, rdtsc_ns = map(float, recording.output.split())
    return event_ns / (1 - recording.lost / (threads * events)), rdtsc_ns


def add_costs(ours: Tracer, peer: Tracer, results: Results, rounds: int) -> None:
    """Each tool is paced to leave its recorder time, so that the cost is of events that stay."""
    costs = []
    for threads in (1, 2):
        runs = [(kept_cost(ours, threads, 30 * MILLION, 12 * MILLION),
                 kept_cost(peer, threads, 5 * MILLION, 2 * MILLION)) for _ in range(rounds)]
        cost_ns = median(run[0][0] for run in runs)
        in_rdtsc = median(run[0][0] / run[0][1] for run in runs)
        costs.append(cost_ns)
        name = f"Event kept, {threads} thread{'s' * (threads > 1)}"
        results.add_ratio(name, cost_ns, median(run[1][0] for run in runs), "ns", 8)
        results.add(f"{name}, beside rdtsc", f"{cost_ns:.3g} ns", f"{cost_ns / in_rdtsc:.3g} ns",
                    f"{in_rdtsc:.2f} rdtsc", "1.5", in_rdtsc <= 1.5)
    results.add("Event kept, 2 threads beside 1", f"{costs[1]:.3g} ns", f"{costs[0]:.3g} ns",
                f"{costs[1] / costs[0]:.2f}x", f"{FLAT}x", costs[1] <= FLAT * costs[0])


def run_first_lap(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    """A run lasts 20 ms, and a neighbour can only add to it, so this takes the least of many."""
    print("lap: a thread's first events", file=sys.stderr)
    ours = Kerntide(kerntide, folder)
    for name, rate in (("in bursts", 12 * MILLION), ("at full speed", 0)):
        runs = [kept_cost(ours, 1, FIRST_LAP_EVENTS, rate) for _ in range(4 * rounds)]
        cost_ns, rdtsc_ns = (min(figures) for figures in zip(*runs))
        results.add(f"First lap of a ring, {name}, beside rdtsc", f"{cost_ns:.3g} ns",
                    f"{rdtsc_ns:.3g} ns", f"{cost_ns / rdtsc_ns:.2f} rdtsc", "1.5",
                    cost_ns <= 1.5 * rdtsc_ns)


def sustained(tracer: Tracer, events: int) -> tuple[float, float]:
    """The best rate without loss, in millions a second, and the bytes for each event."""
    for rate in RATES:
        recording = tracer.record(tracer.program, "1", str(events), str(rate))
        if not recording.lost:
            return events / recording.wall_s / MILLION, recording.size / events
    return 0, recording.size / (events - recording.lost)


def add_throughput(ours: Tracer, peer: Tracer, results: Results, rounds: int) -> None:
    runs = [(sustained(ours, 100 * MILLION), sustained(peer, 20 * MILLION)) for _ in range(rounds)]
    rate, size, peer_rate, peer_size = (
        median(run[tool][figure] for run in runs) for tool in (0, 1) for figure in (0, 1))
    results.add("Sustained to a file, no loss", f"{rate:.1f} M/s", f"{peer_rate:.1f} M/s",
                f"{rate / peer_rate:.1f}x" if peer_rate else "", "20 M/s or 2.5x",
                rate >= 20 or rate >= 2.5 * peer_rate > 0)
    results.add("Bytes for an event", f"{size:.2f}", f"{peer_size:.2f}",
                f"{peer_size / size:.1f}x less", "7", size <= 7)


def add_decoding(tracers: list[Tracer], folder: Path, results: Results, rounds: int) -> None:
    events = 5 * MILLION
    counting: list[float] = []
    printing: list[float] = []
    for tracer in tracers:
        kept = events - tracer.record(tracer.program, "1", str(events), str(2 * MILLION)).lost
        for costs, command in ((counting, tracer.count_command), (printing, tracer.print_command)):
            costs.append(median(measure.run(command, folder).cpu_s for _ in range(min(rounds, 3)))
                         / kept * 1e9)
    results.add_ratio("Decoding an event", counting[0], counting[1], "ns", 10)
    results.add_ratio("Printing an event", printing[0], printing[1], "ns", 10)


def add_start_up(ours: Tracer, peer: Tracer, kerntide: Path, folder: Path,
                 results: Results) -> None:
    starts = compiler.build("starts.c", folder / "starts")
    # With our search path, which an installed library would not need.
    plain = compiler.build("events.c", folder / "events-plain", "-Wl,--as-needed",
                           *compiler.sdk_flags(kerntide))
    for name, recorded in (("no session", False), ("recorded", True)):
        added = []
        for tracer in (ours, peer):
            command: list[str | Path] = [starts, str(STARTS), plain, tracer.program]
            output = tracer.record(*command).output if recorded else tracer.run(*command)
            without, with_events = map(float, output.split())
            added.append(with_events - without)
        results.add(f"Added to process start, {name}", f"{added[0]:.0f} µs", f"{added[1]:,.0f} µs",
                    f"{added[1] / added[0]:.0f}x less", "200 µs", added[0] < 200)


def run(kerntide: Path, folder: Path, results: Results, rounds: int) -> None:
    print("events: beside LTTng", file=sys.stderr)
    lttng = Lttng(folder)
    ours: Tracer = Kerntide(kerntide, folder)
    peer: Tracer = lttng
    with lttng.daemon():
        # The loop itself is in both figures. A test holds the site to one branch.
        off, peer_off = (median(off_ns(tracer) for _ in range(rounds)) for tracer in (ours, peer))
        results.add("Site that is off, with its loop", f"{off:.2f} ns", f"{peer_off:.2f} ns",
                    f"{off / peer_off:.2f}x", "under 1 ns more", off < peer_off + 1)
        add_costs(ours, peer, results, rounds)
        add_throughput(ours, peer, results, rounds)
        add_decoding([ours, peer], folder, results, rounds)
        add_start_up(ours, peer, kerntide, folder, results)
