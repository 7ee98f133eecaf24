"""The folders that `start --rotate` writes."""

from support.processes import wait_until

TICKS = ["--provider", "Test.Ticker"]


def periods(folder):
    """The traces in a folder, which is a `Trace` itself, from the oldest."""
    return [folder.kerntide.trace(path) for path in sorted(folder.path.glob("*.tide"))]


def wait_for_periods(sessions, name, count):
    folder = sessions.kerntide.trace(name)
    wait_until(lambda: len(periods(folder)) >= count, f"{name} has {count} files")
    return folder


def sql(trace, statement, *options, env=None):
    rows = trace.table("result", "query", statement, *options, env=env)
    return [list(row.values()) for row in rows]


def tick_numbers(trace, *options):
    """Those of the events of ticker.c."""
    return [number for (number,) in sql(trace, 'SELECT number FROM "Test.Ticker:Tick"', *options)]
