"""Probes on arm64, which has its own instructions, registers and operands."""

import pytest

from support.timed import assert_static_probes_are_read, counts_of, events_of, functions
from support.tool import Trace


def record(guest, kerntide, *command, options):
    return Trace(kerntide, guest.kerntide.record(*command, options=options).path)


def test_calls_are_counted_however_they_end(guest, kerntide):
    timed = guest.build("timed.c", "-foptimize-sibling-calls")
    script = '"$0" tail 3; "$0" recurse 1; "$0" jump 8; "$0" handle 2'
    expected = {"tail_caller": (3, 0), "indirect_spin": (3, 0), "recurse": (200, 0),
                "maybe_jump": (6, 2), "handle": (2, 0)}
    trace = record(guest, kerntide, "sh", "-c", script, timed,
                   options=[*functions(*expected), "--probe-events", "all", "--string", "path"])
    assert counts_of(trace) == expected
    call = events_of(trace, "--event", "probe:handle")[1]
    assert call["stack"][:3] == ["handle", "one_round", "main"]
    assert call["fields"].items() >= {"result": -1, "id": 1, "path": "/odd", "flags": 200,
                                      "is_last": True, "seventh": -7}.items()


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_form_of_argument_is_read(guest, level):
    # The header is the same for every architecture, but Debian files it under the host's.
    assert_static_probes_are_read(guest.kerntide, guest.build(
        "static_probes.c", level, "-idirafter", "/usr/include/x86_64-linux-gnu"))


def test_an_interrupt_handler_is_timed(guest, kerntide):
    with guest.loaded("edu_demo"):
        trace = record(guest, kerntide, "edu-load", "--requests", 10, "--interrupts", "--work", 0,
                       options=functions("edu_demo:edu_interrupt", "kernel:__arm64_sys_ioctl"))
    counts = counts_of(trace)
    assert counts["edu_interrupt"] == (10, 0) and counts["__arm64_sys_ioctl"][0] >= 10
