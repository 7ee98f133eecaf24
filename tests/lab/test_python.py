"""Python's frames on the guest's kernel, whose verifier may differ."""

from support.python_scenes import (AMPLE, DEBIAN_PYTHON, NAP_EVENTS, SCENES,
                                   assert_naps_have_frames, assert_reaches_the_driver)


def test_one_stack_runs_from_the_script_to_a_driver(kerntide):
    trace = kerntide.record(DEBIAN_PYTHON, "-S", SCENES, "read_zeros", 400, options=AMPLE)
    assert_reaches_the_driver(trace)


def test_waits_and_events_have_python_frames(kerntide):
    trace = kerntide.record(DEBIAN_PYTHON, "-S", SCENES, "naps", options=NAP_EVENTS)
    assert_naps_have_frames(trace)
