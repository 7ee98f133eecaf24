"""How to run each command. The benchmark fails if the program has a command that is not here.

In a recipe, INPUT is the file, THREADS is a list of the names of all its threads, PID is a process
of the benchmark's own, and NAME is that process's name.
"""

from dataclasses import dataclass

from ..compiler import CHECKOUT

TRACE = ("trace",)
SAMPLES = ("trace", "recording")
FOREIGN = ("perf.data", "etl")
ANY_SAMPLES = (*SAMPLES, *FOREIGN)
COUNTERS = ("trace", "log")


@dataclass(frozen=True)
class Recipe:
    words: str
    reads: tuple[str, ...] = ()  # Kinds of input. Without any, it asks the machine.
    in_every_format: bool = False
    waits_s: float = 0  # The time that it is told to take, which is not held against it.
    before: str = ""  # These two are run around it, and are not timed.
    after: str = ""


def every_format(words: str, reads: tuple[str, ...] = (), waits_s: float = 0) -> Recipe:
    return Recipe(words, reads, True, waits_s)


def variants(command: str, reads: tuple[str, ...], *options: str) -> list[Recipe]:
    """They differ in the rows that they compute, and not in how a format writes those."""
    return [Recipe(f"{command} INPUT {each}".strip(), reads) for each in options]


START, CANCEL = "start bench -p PID -o session.tide", "cancel bench"
COUNTER = r"'\Processor(*)\*' '\Memory\*'"
PROFILES = CHECKOUT / "examples/profiles/storage.wprp"

RECIPES = [
    every_format("info INPUT", SAMPLES),
    every_format("report INPUT", SAMPLES),
    every_format("report INPUT --tree", TRACE),
    *variants("report", FOREIGN, ""),
    *variants("report", SAMPLES, "--inclusive", "--system", "--by process,thread,function,line"),
    *variants("report", TRACE, "--callers hot", "--calls app", "--zoom app", "--source blocked",
              "--within 'Request > 200us'", "--thread THREADS"),
    every_format("annotate hot INPUT", TRACE),
    every_format("events INPUT", TRACE),
    *variants("events", TRACE, "--summary", "--activities", "--details", "--search worker1",
              "--by event,thread --value bytes --histogram", "--where 'bytes > 60000'"),
    every_format("why INPUT", TRACE),
    *variants("why", TRACE, "--slowest Queued --chain", "--within 'Request > 200us'",
              "--within Queued"),
    every_format("waits INPUT", TRACE),
    *variants("waits", TRACE, "--stacks", "--by reason,function --histogram"),
    every_format("locks INPUT", TRACE),
    *variants("locks", TRACE, "--stacks"),
    every_format("processes INPUT", TRACE),
    *variants("processes", TRACE, "--critical"),
    every_format("interrupts INPUT", TRACE),
    every_format("probes INPUT", TRACE),
    *variants("probes", TRACE, "--by thread --histogram"),
    every_format("pmc INPUT", TRACE),
    every_format("counters --input INPUT", COUNTERS),
    *variants("counters --input", COUNTERS, "--summary", "--list"),
    every_format("query 'SELECT * FROM samples' INPUT", TRACE),
    *(Recipe(f"query '{sql}' INPUT", TRACE) for sql in (
        "SELECT event, thread, percentile(duration_ns, 99) FROM events GROUP BY 1, 2",
        "SELECT folded(stack_id), sum(duration_ns) FROM waits GROUP BY stack_id",
        "SELECT count(*) FROM activities a JOIN samples s ON s.tid = a.tid AND s.time_ns "
        "BETWEEN a.start_ns AND a.start_ns + a.duration_ns")),
    Recipe("query --schema INPUT", TRACE),
    every_format("compare INPUT --vs INPUT", SAMPLES),
    every_format("export INPUT", SAMPLES),
    *variants("extract", SAMPLES, "--from 10ms -o out.tide"),
    *variants("view", (*ANY_SAMPLES, "log"), "-o out.html"),
    *variants("import", (*FOREIGN, "log"), "-o out.tide"),
    every_format("symbolize INPUT", ("recording",)),
    Recipe("kernrate --input INPUT -a", ANY_SAMPLES),

    Recipe("record -o out.tide -- true"),
    every_format("record --dry-run -- true"),
    every_format("stat -o counts -- true"),
    every_format("top -p PID --count 1 --interval 100ms", waits_s=0.1),
    Recipe(START, after=CANCEL),
    Recipe("mark bench here", before=START, after=CANCEL),
    Recipe("save bench -o out.tide", before="start bench -p PID --circular 8M", after=CANCEL),
    Recipe("stop bench", before=START),
    Recipe(CANCEL, before=START),
    Recipe("sessions", in_every_format=True, before=START, after=CANCEL),
    every_format(f"counters {COUNTER} --count 1 --interval 100ms", waits_s=0.1),
    Recipe("counters --list"),
    every_format("providers"),
    every_format("functions -p PID"),
    every_format("sources"),
    every_format(f"profiles {PROFILES}"),
    every_format("doctor"),
    every_format("wpr -start CPU -n NAME --dry-run"),
    every_format("xperf -on Latency -n NAME --dry-run"),
    Recipe(f"typeperf {COUNTER} -sc 1", waits_s=1),
]

# The arguments of bench/programs/read_trace.c.
API_RECIPES = [
    *(Recipe(f"{what} INPUT", TRACE) for what in ("events", "selected", "fields", "stacks")),
    Recipe(r"counters '\Processor(*)\*'"),
]

# The page's questions, in an order in which a page could ask them. The first loads the trace.
IN_SIGHT = "left 0 right 400000000 width 1200"
QUESTIONS = [
    "trace", "selection", "strip count 400", "report by module,function", "report by thread",
    "selection from 10ms", "code by line module app function hot", "inclusive",
    "cpus", "stack-sources",
    "branches least 200000 count 60", "branches upward 1 least 200000 count 60", "path item 1",
    "event-kinds", "events first 0 count 50", "events sort -bytes first 0 count 50",
    "search name worker1", "events search worker1 first 0 count 50", "event-spread",
    "event-groups by event,thread", "event item 1", "waits", "wait-spread", "span item 1",
    "interrupts", "runs first 0 count 50", "run-spread", "run item 1", "probes", "counters", "pmc",
    "tracks", f"plot track 1 count 1 {IN_SIGHT}", f"hit track 1 count 1 lane 0 {IN_SIGHT}",
    "subject", "why", "path-threads", f"stretches {IN_SIGHT}", f"stretch item 1 {IN_SIGHT}",
    "locks", "processes", "command name report", "fold name hot width 20",
]

# Besides the one that a page opens with, the views that draw the most.
VIEWS = ["view=flame", "view=timeline", "view=events"]
