"""Python programs whose stacks and shares of CPU time are known: scenes.py SCENE [ARGUMENTS]."""

import os
import sys
import time


def spin(ms):
    end = time.thread_time() + ms / 1000
    while time.thread_time() < end:
        for _ in range(5000):  # spinning
            pass


def sixty():
    spin(60)


def thirty():
    spin(30)


def ten():
    spin(10)


def shares(rounds=3):
    for _ in range(int(rounds)):
        sixty()  # first call
        thirty()  # second call
        ten()  # third call


def forever():
    print(os.getpid(), flush=True)
    shares(10**6)


def read_zeros(ms=100):
    end = time.thread_time() + int(ms) / 1000
    with open("/dev/zero", "rb", buffering=0) as zeros:
        room = bytearray(1 << 20)
        while time.thread_time() < end:
            zeros.readinto(room)


def nested(library):
    import ctypes
    call_back = ctypes.CDLL(library).call_back
    kind = ctypes.CFUNCTYPE(None)

    def inner():
        spin(100)

    def outer():
        call_back(kind(inner))

    call_back(kind(outer))


def threads(library):
    import ctypes
    import threading

    def with_lock():
        spin(100)

    def without_lock():
        ctypes.CDLL(library).burn(100)

    for target in (with_lock, without_lock):
        threading.Thread(target=target).start()


def children():
    import multiprocessing
    for method, target in (("fork", by_fork), ("spawn", by_spawn)):
        child = multiprocessing.get_context(method).Process(target=target)
        child.start()
        child.join()


def by_fork():
    spin(100)


def by_spawn():
    spin(100)


def produce():
    for _ in range(10):
        yield spin(10)


def relay():
    yield from produce()


async def awaited():
    spin(100)


async def awaiting():
    await awaited()


def generators():
    sum(1 for _ in relay())
    try:
        awaiting().send(None)
    except StopIteration:
        pass


def descend(depth):
    return descend(depth - 1) if depth > 1 else spin(100)


def deep(depth):
    sys.setrecursionlimit(10000)
    descend(int(depth))


def names():
    for name in ("größe", "размер", "𠀀"):
        exec(compile(f"def {name}(): spin(60)\n{name}()", f"/{name}.py", "exec"), {"spin": spin})


def reuse():
    """Each function is freed before the next is made, and prints where its code was."""
    for index in range(40):
        space = {"spin": spin}
        kind = ("even", "odd")[index // 2 % 2]  # An allocator may take turns with two places.
        exec(f"def {kind}(): spin(3)\ndef made_{kind}(): {kind}()", space)
        print(kind, id(space[f"made_{kind}"].__code__))
        space[f"made_{kind}"]()
        space.clear()


def nap():
    time.sleep(0.01)


def naps():
    for _ in range(5):
        nap()


def asleep():
    import threading

    def waiter():
        threading.Event().wait()

    threading.Thread(target=waiter, daemon=True).start()
    print(os.getpid(), flush=True)
    sorted([600], key=lambda seconds: time.sleep(seconds))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
