"""Timing functions that were compiled without probes."""

from pathlib import Path

from support.machine import TRACEFS


def build_timed(programs, *flags, compiler=None):
    # With tail calls, as distributions build.
    return programs.build("timed.c", "-foptimize-sibling-calls", *flags, compiler=compiler)


def functions(*names):
    return [word for name in names for word in ("--function", name)]


def rows_of(trace, *arguments):
    return {row["name"]: row for row in trace.table("probes", "probes", *arguments)}


def counts_of(trace):
    """The finished and the unfinished calls of each function."""
    return {name: (row["count"], row["unfinished"] or 0) for name, row in rows_of(trace).items()}


def warnings_of(trace):
    return "\n".join(trace.answer("probes")["warnings"])


def events_of(trace, *arguments):
    return trace.table("events", "events", "--top", 0, *arguments)


def fields_of(trace, *arguments):
    return [event["fields"] for event in events_of(trace, *arguments)]


def defined_probes():
    """The lines with which recorders have defined probes in the kernel."""
    lines = Path(TRACEFS, "dynamic_events").read_text().splitlines()
    return {line for line in lines if ":kerntide_" in line}


def has_breakpoints(pid):
    """Whether a program's code in memory differs from its file."""
    program = Path(f"/proc/{pid}/exe")
    (words,) = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                if " r-xp " in line and line.endswith(str(program.readlink()))]
    start, end = (int(address, 16) for address in words[0].split("-"))
    code = program.read_bytes()[int(words[2], 16):][:end - start]
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(len(code)) != code


def assert_static_probes_are_read(kerntide, program):
    """For a build of programs/static_probes.c."""
    trace = kerntide.record(program, options=["--usdt", "shop:*", "--string", "order__start:arg1"])
    assert trace.recording.stdout == "10\n" and "warning" not in trace.recording.stderr
    values = {}
    for event in events_of(trace, "--provider", "shop"):
        values.setdefault(event["event"], []).append(list(event["fields"].values()))
    assert values == {
        "constants": [[5, -6, 0x7123456789]],
        "widths": [[-1, 255, -1, 65535, -1, 2 ** 32 - 1, -1, str(2 ** 64 - 1)]],
        "memory": [[-41, -8, 300, -8, 300, 401, 5, 78]],
        "real": [[2.5, -0.25]],
        "guarded": [[number] for number in range(10)],
        "order__start": [[number, "odd" if number % 2 else "even"] for number in range(10)],
        "order__done": [[number] for number in range(9)],
        "order__failed": [[]]}
