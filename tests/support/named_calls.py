"""What --syscall must record of `known_calls each`, on any architecture."""

import errno
import os

from support.kernel_events import events_of

CALLS = "openat,pwrite64,lseek,read,fstat,nanosleep,rt_sigreturn,clone,exit_group"


def check_known_calls(trace):
    fd, child = map(int, trace.recording.stdout.split())
    events = events_of(trace)
    assert {event["provider"] for event in events} == {"syscall"}
    events = events[[event["event"] for event in events].index("pwrite64") - 1:]
    expected = [
        ("openat", {"dfd": -100, "flags": hex(os.O_CREAT | os.O_RDWR), "mode": 0o600,
                    "result": fd}),
        ("pwrite64", {"fd": fd, "count": 9, "pos": 2**33, "result": 9}),
        ("lseek", {"fd": fd, "offset": -4, "whence": os.SEEK_END, "result": 2**33 + 5}),
        ("read", {"fd": fd, "count": 16, "result": 4}),
        ("read", {"fd": -1, "count": 7, "result": -errno.EBADF}),
        ("fstat", {"fd": fd, "result": 0}),
        ("nanosleep", {"rmtp": "0x0", "result": 0}),
        ("rt_sigreturn", {"result": 0}),
    ]
    for event, (name, fields) in zip(events, expected):
        assert (event["event"], {key: event["fields"][key] for key in fields}) == (name, fields)
    assert 30e6 <= events[6]["fields"]["duration_ns"] <= events[6]["time_ns"] - events[5]["time_ns"]
    assert [event["result"] for event in events if event["event"] == "clone"] == [child]
    exits = [event for event in events if event["event"] == "exit_group"]
    assert [(event["pid"], event["error_code"]) for event in exits] == [(child, 3),
                                                                        (events[0]["pid"], 0)]
    assert not any("result" in event["fields"] for event in exits)
