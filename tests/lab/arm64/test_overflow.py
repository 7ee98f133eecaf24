"""Sampling on the overflow of counters, which the emulator makes exact."""

import pytest

from support.checks import has_calls

INSTRUCTIONS = 40_000_000
SHARES = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
# At its default period it ticks as fast as the kernel allows, and can be throttled.
METRONOME = ["metronome", 40_000]
# Eight names for two things, on a core with seven counters.
TOO_MANY = ["cycles:u", "cpu-cycles:u", "r11:u", "r011:u", "instructions:u", "r8:u", "r08:u",
            "r008:u"]


def record(guest, kerntide, *options, instructions=INSTRUCTIONS):
    """Records in the guest. The trace is then read on the host, which is quicker."""
    recording = guest.kerntide.record("counted_shares", instructions, options=options).recording
    trace = kerntide.trace()
    trace.recording = recording
    return trace


def sources_of(trace):
    return {row["source"]: row for row in trace.table("sources", "info")}


def assert_samples_match(trace, source, interval):
    samples = trace.totals("function", "--source", source)
    for function, share in SHARES.items():
        expected = pytest.approx(INSTRUCTIONS * share / interval, abs=2)
        assert samples[function] == expected, trace.run("info").stdout
    assert sources_of(trace)[source]["status"] == "counted"


def test_samples_match_the_interval_and_land_in_the_right_function(guest, kerntide):
    trace = record(guest, kerntide, "-e", "cycles:u@200000", "--strict")
    assert_samples_match(trace, "cycles:u", 200_000)
    assert sum(count for stack, count in trace.stacks().items()
               if stack[0] == "_start" and has_calls(stack, "main", "sixty")) >= 118
    loop = [row for row in trace.table("instructions", "annotate", "sixty") if row["samples"]]
    assert 1 <= len(loop) <= 2


def test_each_of_several_sources_keeps_its_own_interval(guest, kerntide):
    with guest.running(*METRONOME):
        trace = record(guest, kerntide, "-e", "instructions:u@250000,r11:u@1000000", "-F", 997)
    assert_samples_match(trace, "instructions:u", 250_000)
    assert_samples_match(trace, "r11:u", 1_000_000)
    assert trace.totals("function", "--source", "cpu-clock")["sixty"] >= 20


def test_late_interrupts_are_not_passed_off_as_few_events(guest, kerntide):
    trace = record(guest, kerntide, "-e", "instructions:u@20000")
    assert sources_of(trace)["instructions:u"]["count"] == pytest.approx(INSTRUCTIONS, rel=0.01)
    assert "samples of instructions:u cover only" in trace.warnings()


def test_sources_that_share_counters_are_scaled_estimates(guest, kerntide):
    options = ["-e", ",".join(f"{source}@1000000" for source in TOO_MANY), "--buffer", "1M"]
    refusal = guest.kerntide.run("record", "--strict", *options, "--", "true", status=125)
    assert "cannot be counted together" in refusal.stderr
    with guest.running(*METRONOME):
        trace = record(guest, kerntide, *options, instructions=200_000_000)
    assert "had to share counters" in trace.recording.stderr
    sources = sources_of(trace).values()
    # The kernel does not deal out the turns evenly, but the six free counters are always in use.
    assert sum(source["running_percent"] for source in sources) == pytest.approx(600, rel=0.03)
    for source in sources:
        assert source["status"] == "estimate"
        assert source["running_percent"] == pytest.approx(100 * 6 / 8, abs=12)
        assert source["count"] == pytest.approx(200_000_000, rel=0.03)
        assert source["value"] == pytest.approx(200_000_000, rel=0.05)


def test_a_source_that_never_gets_a_counter_is_not_counted(guest, kerntide):
    options = ["-e", "instructions:u@100000,page-faults@1"]
    with guest.running("hold_counters"):
        guest.kerntide.run("record", "--strict", *options, "--", "true", status=125)
        trace = record(guest, kerntide, *options, instructions=2_000_000)
    sources = sources_of(trace)
    assert (sources["instructions:u"]["status"], sources["instructions:u"]["value"]) == (
        "not counted", None)
    assert sources["page-faults"]["status"] == "counted"
    assert "never got a counter" in trace.warnings()


def test_a_throttled_source_is_an_estimate(guest, kerntide):
    with guest.settings(perf_event_max_sample_rate=1000):
        trace = record(guest, kerntide, "-e", "cycles:u@100000,page-faults@10")
    sources = sources_of(trace)
    assert sources["cycles:u"]["status"] == "estimate" and sources["cycles:u"]["throttles"]
    assert sources["page-faults"]["status"] == "counted"


def test_a_strict_command_keeps_its_counter_from_a_later_perf_stat(guest, kerntide):
    rival = ["perf", "stat", "-a", "-e", ",".join(["instructions"] * 6), "--"]
    guest.kerntide.record(*rival, "counted_shares", INSTRUCTIONS,
                          options=["--strict", "-e", "instructions:u@10000000"])
    source = sources_of(kerntide.trace())["instructions:u"]
    assert source["status"] == "counted" and source["count"] > INSTRUCTIONS


def test_a_strict_recording_says_that_its_counter_was_taken(guest, kerntide):
    with guest.running(guest.build("seize_counters.c")) as rival:
        script = f"kill -USR1 {rival.pid}; sleep 0.1; counted_shares {INSTRUCTIONS}"
        options = ["--strict", "-e", "instructions:u@10000000"]
        recording = guest.kerntide.record("sh", "-c", script, options=options).recording
    assert "instructions:u is not exact" in recording.stderr
    assert sources_of(kerntide.trace())["instructions:u"]["status"] != "counted"
