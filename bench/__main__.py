"""Runs the benchmarks, and prints the table. The exit status is 1 if a target was missed."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import (counter_adds, counters, etl, events, fleet, functions, grouping, pmc, probes, python,
               query, scale, stat, top, waits, why, workloads)
from .commands.timing import Timing
from .comparing import Comparing
from .compiler import CHECKOUT
from .results import Results
from .sampling import Sampling
from .viewer import Viewer

# These bring their own programs.
MODULES = {
    "events": events.run,
    "lap": events.run_first_lap,
    "grouping": grouping.run,
    "query": query.run,
    "probes": probes.run,
    "functions": functions.run,
    "adds": counter_adds.run,
    "counters": counters.run,
    "waits": waits.run,
    "why": why.run,
    "stat": stat.run,
    "pmc": pmc.run,
    "scale": scale.run,
    "etl": etl.run,
    "top": top.run,
    "fleet": fleet.run,
}
SAMPLING_PARTS = ["sqlite", "zstd", "g++", "true", "sample", "compare", "viewer"]
PARTS = [*SAMPLING_PARTS, "verdicts", "python", *MODULES, "commands"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="runs of each workload (5)")
    parser.add_argument("--trials", type=int, default=20, help="of each kind of verdict (20)")
    parser.add_argument("--workloads", type=Path, metavar="DIR", help="the folder of inputs")
    parser.add_argument("--samply", type=Path, metavar="FILE", help="the program (from PATH)")
    parser.add_argument("--py-spy", type=Path, metavar="FILE", help="the program (from PATH)")
    parser.add_argument("--only", choices=PARTS, action="append",
                        help="run only this part; may be repeated")
    parser.add_argument("--command", action="append", default=[], metavar="NAME",
                        help="of the part `commands`, time only this one, or api, engine or page")
    parser.add_argument("--shape", action="append", default=[], metavar="NAME",
                        help="of the part `commands`, use only this shape of input")
    parser.add_argument("--cpu-time", action="store_true",
                        help="on a busy machine, judge commands by CPU time and not by the clock")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.trials < 1:
        parser.error("--rounds and --trials must be at least 1")
    for peer in (arguments.samply, arguments.py_spy):
        if peer and not os.access(peer, os.X_OK):
            parser.error(f"{peer} is not a program")
    parts = arguments.only or (["commands"] if arguments.command or arguments.shape else PARTS)

    results = Results()
    with tempfile.TemporaryDirectory(prefix="kerntide-bench.") as name:
        folder = Path(name)
        program = CHECKOUT / "build" / "kerntide"
        sampling = Sampling(program, arguments.samply, folder, results)
        comparing = Comparing(program, folder, results)
        commands = {}
        if set(parts) & set(SAMPLING_PARTS):
            commands = workloads.prepare(arguments.workloads, folder)
        for workload, command in commands.items():
            if workload in parts:
                sampling.workload(workload, command, arguments.rounds)
        if "true" in parts:
            sampling.start_up()
        if "sample" in parts:
            sampling.one_sample(arguments.rounds)
        if "compare" in parts:
            comparing.cost(commands["g++"])
        if "verdicts" in parts:
            comparing.accuracy(arguments.trials)
        if "viewer" in parts:
            Viewer(program, folder, results, arguments.rounds).run(commands["g++"])
        if "python" in parts:
            python.run(program, folder, results, arguments.rounds, arguments.py_spy)
        for part, run in MODULES.items():
            if part in parts:
                run(program, folder, results, arguments.rounds)
        if "commands" in parts:
            Timing(program, folder, results, arguments.command, arguments.shape,
                   arguments.cpu_time).run()
    print(results.markdown())
    return 1 if results.missed else 0


if __name__ == "__main__":
    sys.exit(main())
