"""`kerntide stat` on a PMU that counts exactly, with six general counters and one for cycles."""

import re

import pytest

from support.stat import Counts, stat

LOOP = 20_000_000
# Eight ways to write events that the emulator counts, each of which takes a counter of its own.
INSTRUCTIONS = [f"r{'0' * zeros}8:u" for zeros in range(1, 9)]


def assert_exact(counts, sources, expected=LOOP):
    for source in sources:
        assert counts[source]["status"] == "counted", source
        assert counts[source]["value"] == pytest.approx(expected, rel=0.001), source


@pytest.fixture(scope="module")
def loop(module_guest):
    """A program that does next to nothing but LOOP instructions."""
    return [module_guest.build("counted_shares.c", "-static"), LOOP]


def test_threads_are_counted_across_context_switches(guest):
    program = guest.build("counted.c", "-static")
    counts = stat(guest.kerntide, "cycles:u,instructions:u,cs", program, LOOP, 3, 10)
    assert_exact(counts, ["cycles:u", "instructions:u"], (1 + 2 + 3) * LOOP)
    assert counts["cs"]["value"] >= 30
    assert counts.ratios["ipc:u"]["value"] == pytest.approx(1, abs=0.001)


def test_what_does_not_fit_is_exact_in_passes(guest, loop):
    counts = stat(guest.kerntide, ",".join([*INSTRUCTIONS, "cycles:u", "page-faults"]), *loop,
                  options=["-r", 2, "--strict"])
    assert_exact(counts, [*INSTRUCTIONS, "cycles:u"])
    assert [counts[source]["pass"] for source in INSTRUCTIONS] == [1] * 6 + [2] * 2
    assert counts["cycles:u"]["runs"] == 2 and counts["page-faults"]["runs"] == 4
    assert f"{', '.join(INSTRUCTIONS[:6])} and {INSTRUCTIONS[6]} cannot" in counts.stderr
    assert "only 6 counters" in counts.stderr


def test_each_pass_makes_use_of_the_cycle_counter(guest, loop):
    # Filling the passes in order would put both kinds of cycles in the first, and need a third.
    sources = ["cycles:u", "r11:u", *INSTRUCTIONS[:4]]
    with guest.running("hold_counters", 4):
        counts = stat(guest.kerntide, ",".join(sources), *loop)
    assert_exact(counts, sources)
    assert {counts[source]["pass"] for source in sources} == {1, 2}
    assert "another program" in counts.stderr


def test_multiplexed_values_are_marked_as_estimates(guest, loop):
    command = ["--multiplex", "-e", ",".join(INSTRUCTIONS), loop[0], 10 * LOOP]
    result = guest.kerntide.run("stat", *command)
    figures = re.findall(r"^r0+8:u +~([\d,]+) +estimate from \d\d\.\d% ", result.stdout, re.M)
    assert [int(figure.replace(",", "")) for figure in figures] == pytest.approx(
        [10 * LOOP] * len(INSTRUCTIONS), rel=0.05)
    assert "estimates" in result.stderr
    assert "together" in guest.kerntide.run("stat", "--strict", *command, status=125).stderr


def test_strict_fails_while_the_counters_are_held_and_succeeds_after(guest, loop):
    sources = "cycles:u,instructions:u,task-clock"
    with guest.running("hold_counters"):
        refusal = guest.kerntide.run("stat", "--strict", "-e", sources, "touch", "ran", status=125)
        lenient = stat(guest.kerntide, sources, *loop)
    assert "no counter is free" in refusal.stderr and not (guest.folder / "ran").exists()
    for row in (lenient["cycles:u"], lenient["instructions:u"]):
        assert row["status"] == "not counted" and row["value"] is None
        assert "another program" in row["reason"]
    assert lenient["task-clock"]["value"] > LOOP and "ipc:u" not in lenient.ratios
    assert_exact(stat(guest.kerntide, sources, *loop, options=["--strict"]),
                 ["cycles:u", "instructions:u"])


def test_the_usual_sources_take_one_run_even_behind_an_exclusive_event(guest):
    with guest.running("hold_counters", "exclusive"):
        counts = stat(guest.kerntide, None, "true")
    assert counts["cycles"]["value"] is None and "another program" in counts["cycles"]["reason"]
    assert counts["task-clock"]["runs"] == 1


def test_a_session_is_named_as_the_holder_by_those_it_is_in_the_way_of(guest):
    env = {"KERNTIDE_SESSION_DIR": "/run/holders"}
    all_general = ["-e", ",".join(INSTRUCTIONS[:6]), "--buffer", "128K"]

    def run(*arguments, status=0):
        return guest.kerntide.run(*arguments, env=env, status=status).stderr

    def record_strictly(*target, status=0):
        return run("record", "--strict", "-e", "instructions:u", "--buffer", "128K", "--duration",
                   "1ms", *target, status=status)

    with guest.running("echo; exec sleep 1000") as target:
        # A session on one process takes counters only while that runs.
        run("start", "one", "-p", target.pid, *all_general)
        try:
            assert "session one holds r08:u, r008:u" in record_strictly("-p", target.pid, status=1)
            assert "kerntide stop one" in record_strictly("-a", status=1)
            run("stat", "--strict", "-e", "instructions:u", "true")
        finally:
            run("cancel", "one")
        run("start", "all", "-a", *all_general)
        try:
            assert "session all holds" in run("stat", "--strict", "-e", "r08", "true", status=125)
        finally:
            run("cancel", "all")
        record_strictly("-p", target.pid)


def test_counters_that_are_taken_during_the_run_make_an_estimate(guest, loop):
    script = (f"{loop[0]} {5 * LOOP}; read < <(exec hold_counters); {loop[0]} {15 * LOOP}; "
              "kill $!; wait $!")
    counts = stat(guest.kerntide, "instructions:u", "bash", "-c", script, options=["--strict"],
                  status=125)
    assert counts["instructions:u"]["status"] == "estimate"
    assert counts["instructions:u"]["running_percent"] == pytest.approx(25, abs=3)


def test_a_group_is_never_divided_between_passes(guest, loop):
    first, second = (f"{{{','.join(half)}}}" for half in (INSTRUCTIONS[:4], INSTRUCTIONS[4:]))
    counts = stat(guest.kerntide, f"{first},{second}", *loop, options=["--strict"])
    assert_exact(counts, INSTRUCTIONS)
    assert [counts[source]["pass"] for source in INSTRUCTIONS] == [1] * 4 + [2] * 4

    shared = stat(guest.kerntide, f"{first},{second}", loop[0], 10 * LOOP, options=["--multiplex"])
    for half in INSTRUCTIONS[:4], INSTRUCTIONS[4:]:
        assert len({shared[source]["running_percent"] for source in half}) == 1
        assert shared[half[0]]["status"] == "estimate"
        assert shared[half[0]]["value"] == pytest.approx(10 * LOOP, rel=0.05)

    too_many = stat(guest.kerntide, f"{{{','.join(INSTRUCTIONS)}}}", *loop)
    assert {too_many[source]["status"] for source in INSTRUCTIONS} == {"not counted"}
    assert "only 6 counters" in too_many.warnings


def test_the_whole_system_is_counted(guest, loop):
    counts = stat(guest.kerntide, "{cycles,instructions}:u", loop[0], 10 * LOOP, options=["-a"])
    assert counts["instructions:u"]["value"] == pytest.approx(10 * LOOP, rel=0.005)
    assert counts.ratios["ipc:u"]["value"] == pytest.approx(1, abs=0.001)


def test_a_running_process_is_counted_until_it_exits(guest, loop):
    script = f"""mkfifo go said
        (read <go; exec {loop[0]} {10 * LOOP}) &
        kerntide stat -e '{{cycles,instructions}}:u' --format json -p $! 2>said &
        exec 3<said; read <&3; echo >go; wait"""
    counts = Counts(guest.run(script, cwd="/tmp"))
    guest.run("rm /tmp/go /tmp/said")
    assert counts["instructions:u"]["value"] == pytest.approx(10 * LOOP, rel=0.005)


def test_a_core_without_slots_has_no_top_down(guest):
    refusal = guest.kerntide.run("stat", "--topdown", "true", status=125)
    assert "model 0xd07" in refusal.stderr
