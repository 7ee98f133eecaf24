"""Lets samply sample on a machine without a PMU."""

import ctypes
import os
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
PARANOIA = b"/proc/sys/kernel/perf_event_paranoid"


def _enter_namespace(stand_in: Path) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if (libc.unshare(CLONE_NEWNS)
            or libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)
            or libc.mount(bytes(stand_in), PARANOIA, None, ctypes.c_ulong(MS_BIND), None)):
        raise SystemExit("cannot make a mount namespace for samply: "
                         f"{os.strerror(ctypes.get_errno())}; run the benchmark as root")


def launcher(folder: Path) -> Executor:
    """A thread whose children read perf_event_paranoid as 1. No setting is changed.

    Above 1, samply does not try the timer, even as root. A wrapper such as unshare(1) would add its
    own CPU time to samply's.
    """
    stand_in = folder / "perf_event_paranoid"
    stand_in.write_text("1\n")
    thread = ThreadPoolExecutor(max_workers=1)
    thread.submit(_enter_namespace, stand_in).result()
    return thread
