"""Python's frames on arm64, whose threads keep their state elsewhere."""

from support.python_scenes import DEBIAN_PYTHON, NAP_EVENTS, SCENES, assert_naps_have_frames
from support.tool import Trace


def test_waits_and_events_have_python_frames(guest, kerntide):
    trace = guest.kerntide.record(DEBIAN_PYTHON, "-S", SCENES, "naps", options=NAP_EVENTS)
    assert_naps_have_frames(Trace(kerntide, trace.path))
