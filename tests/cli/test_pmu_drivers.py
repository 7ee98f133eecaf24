"""What `sources`, `stat` and `record` ask of the PMUs of real CPUs, which mocks stand in for."""

import errno

import pytest

from support.known_times import Steal
from support.machine import needs_root, needs_user_only_sampling
from support.mock_pmu import GHZ, MODES, TYPE_HARDWARE, TYPE_HW_CACHE, TYPE_RAW
from support.sources import planned, sources
from support.stat import stat

pytestmark = needs_root

SPIN = ["sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"]

# How `cycles` must be opened on each PMU: the type, the config and the modes to leave out.
CYCLES = {
    "alder_lake": {"cpu_core": (TYPE_HARDWARE, 4 << 32, set()),
                   "cpu_atom": (TYPE_HARDWARE, 40 << 32, set())},
    "sapphire_rapids": {"cpu": (TYPE_HARDWARE, 0, set())},
    "zen4": {"cpu": (TYPE_HARDWARE, 0, set())},
    "graviton3": {"armv8_pmuv3_0": (TYPE_HARDWARE, 0, set())},
    "apple_m1": {"apple_icestorm_pmu": (40, 2, {"exclude_guest"}),
                 "apple_firestorm_pmu": (41, 2, {"exclude_guest"})},
}


def assert_opened_as(pmu, expected):
    assert {event.pmu for event in pmu.opened()} == set(expected)
    for event in pmu.opened():
        assert (event.type, event.config, event.flags & MODES) == expected[event.pmu]


@pytest.mark.parametrize("linux", ["6.1", "6.12"])
@pytest.mark.parametrize("machine", CYCLES)
def test_cycles_are_sampled_as_each_driver_wants(kerntide, mock_pmu, machine, linux):
    pmu = mock_pmu(machine, linux=linux)
    trace = kerntide.record(*SPIN, options=["--strict", "-e", "cycles"], **pmu.options)
    assert_opened_as(pmu, CYCLES[machine])
    assert {(event.sample_period, event.precise_ip) for event in pmu.opened()} == {(2000003, 0)}
    assert not [event for event in pmu.attempts() if event.pmu and event.errno]
    (row,) = trace.table("sources", "info")
    assert row["samples"] > 0


@pytest.mark.parametrize("linux", ["6.1", "6.12"])
@pytest.mark.parametrize("machine", CYCLES)
def test_cycles_are_counted_as_each_driver_wants(kerntide, mock_pmu, machine, linux):
    pmu = mock_pmu(machine, linux=linux)
    counts = stat(kerntide, "cycles:p,task-clock", *SPIN, **pmu.options)
    assert_opened_as(pmu, CYCLES[machine])
    for event in pmu.opened():
        assert event.flags - MODES == {"disabled", "inherit", "enable_on_exec"}
        assert (event.cpu, event.sample_period, event.precise_ip) == (-1, 0, 0)
    assert counts["cycles:p"]["value"] == pytest.approx(GHZ * counts["task-clock"]["value"],
                                                        rel=0.05)


@pytest.mark.parametrize("machine", CYCLES)
def test_cycles_are_read_on_events_as_each_driver_wants(kerntide, mock_pmu, machine):
    pmu = mock_pmu(machine)
    kerntide.record("true", options=["--strict", "--pmc", "cycles:p"], **pmu.options)
    assert_opened_as(pmu, CYCLES[machine])
    for event in pmu.opened():
        assert (event.pid, event.sample_period, event.precise_ip) == (-1, 0, 0) and event.leader


@pytest.mark.parametrize("machine", CYCLES)
def test_every_event_in_sysfs_is_available(kerntide, mock_pmu, machine):
    rows = sources(kerntide, **mock_pmu(machine).options)
    listed = [row for name, row in rows.items() if name.endswith("/") and "msr" not in name]
    assert len(listed) >= 3 and [row["name"] for row in listed if not row["available"]] == []


# The most that each can happen in a cycle, on the widest cores.
@pytest.mark.parametrize("machine, per_cycle", [
    ("alder_lake", {"TotalCycles": 1, "InstructionRetired": 8, "TotalIssues": 8, "r3c": 1, "rc0": 8,
                    "cpu_core/cycles/": 1, "cpu_core/instructions/": 8, "cpu_core/slots/": 8,
                    "cpu/event=0xc2,umask=2/": 8, "instructions": 8, "branches": 3,
                    "BranchInstructions": 3, "DcacheAccesses": 4, "dTLB-loads": 4,
                    "bus-cycles": 1, "L1-dcache-load-misses": 0.5, "branch-misses": 0.1,
                    "cpu/branch-misses,inv,cmask=1/": 1}),
    ("graviton3", {"cache-references": 4, "cache-misses": 0.5, "CacheMisses": 0.5, "op_spec": 8,
                   "stall_slot": 8, "mem_access": 4, "armv8_pmuv3_0/inst_retired/": 8}),
])
def test_no_default_interval_passes_the_ceiling(kerntide, mock_pmu, machine, per_cycle):
    rows = sources(kerntide, *per_cycle, **mock_pmu(machine).options)
    per_second = {name: 6e9 * per_cycle[name] / rows[name]["default_interval"] for name in rows}
    assert len(rows) == len(per_cycle)
    assert {name: rate for name, rate in per_second.items() if rate > 10_000} == {}


def test_a_rare_event_keeps_a_short_interval_under_any_name(kerntide, mock_pmu):
    names = ["branch-misses", "br_mis_pred", "armv8_pmuv3_0/branch-misses/", "l2d_cache_refill"]
    rows = sources(kerntide, *names, **mock_pmu("graviton3").options)
    assert [rows[name]["default_interval"] for name in names] == [65521, 65521, 65521, 400009]


def test_a_source_that_the_efficient_cores_lack_is_limited(kerntide, mock_pmu):
    pmu = mock_pmu("alder_lake")
    rows = sources(kerntide, "DcacheMisses", "DcacheAccesses", "L1-icache-stores", **pmu.options)
    assert [row["status"] for row in rows.values()] == ["limited", "ok", "unavailable"]
    assert "not counted on cpu_atom" in rows["DcacheMisses"]["reason"]

    trace = kerntide.record(*SPIN, options=["-e", "DcacheMisses"], **pmu.options)
    assert_opened_as(pmu, {"cpu_core": (TYPE_HW_CACHE, 4 << 32 | 1 << 16, set())})
    assert "not counted on cpu_atom" in trace.recording.stderr
    refusal = kerntide.run("record", "--strict", "-e", "DcacheMisses", "--", "true", status=125,
                           **pmu.options)
    assert "not counted on cpu_atom" in refusal.stderr


def test_a_limited_count_says_so_and_makes_no_ratio(kerntide, mock_pmu, programs):
    pmu = mock_pmu("alder_lake")
    on_both = ["sh", "-c", 'taskset -c "$0" "$1" 100; "$1" 300', pmu.cpus[1],
               programs.build("shares.c")]
    steal = Steal()
    counts = stat(kerntide, "DcacheMisses,DcacheAccesses", *on_both, env=pmu.env,
                  under=["taskset", "-c", pmu.cpus[0]])
    misses, accesses = counts["DcacheMisses"], counts["DcacheAccesses"]
    assert misses["status"] == "counted"
    assert misses["running_percent"] == pytest.approx(75, abs=2 + 75 * steal.most_ms() / 400)
    assert 100 * misses["value"] / accesses["value"] == pytest.approx(misses["running_percent"],
                                                                      abs=2)
    assert "not counted on cpu_atom" in counts.warnings and not counts.ratios
    refusal = kerntide.run("stat", "--strict", "-e", "DcacheMisses", "true", status=125,
                           **pmu.options)
    assert "ask for cpu_core/DcacheMisses/" in refusal.stderr
    stat(kerntide, "cpu_core/DcacheMisses/", "true", options=["--strict"], env=pmu.env,
         under=["taskset", "-c", pmu.cpus[0]])


@pytest.mark.parametrize("source, precision, interval", [
    ("cycles:p", 1, 2000000), ("r76:pp@1000003", 2, 1000000),
])
def test_precise_cycles_go_to_ibs_on_zen(kerntide, mock_pmu, source, precision, interval):
    pmu = mock_pmu("zen4")
    trace = kerntide.record(*SPIN, options=["--strict", "-e", source], **pmu.options)
    assert {(event.pmu, event.precise_ip, event.sample_period, len(event.flags & MODES))
            for event in pmu.opened()} == {("ibs_op", precision, interval, 0)}
    (row,) = trace.table("sources", "info")
    assert row["interval"] == interval and row["samples"] > 0


def test_ibs_leaves_the_counters_to_other_sources(kerntide, mock_pmu):
    pmu = mock_pmu("zen4", counters=1)
    kerntide.record("true", options=["--strict", "-e", "cycles:p,instructions"], **pmu.options)
    assert {event.pmu for event in pmu.opened()} == {"ibs_op", "cpu"}


@pytest.mark.parametrize("source, words", [
    ("cycles:up", "cannot leave out a mode"),
    ("cycles:ppp", "use fewer p modifiers"),
    ("instructions:p", "use fewer p modifiers"),
])
def test_what_ibs_cannot_do_is_explained(kerntide, mock_pmu, source, words):
    pmu = mock_pmu("zen4")
    assert words in kerntide.run("record", "-e", source, "--", "true", status=125,
                                 **pmu.options).stderr


@needs_user_only_sampling
def test_ibs_is_not_for_an_ordinary_user(ordinary_kerntide, mock_pmu):
    rows = sources(ordinary_kerntide, "cycles", "cycles:p", **mock_pmu("zen4").options)
    assert [row["status"] for row in rows.values()] == ["ok", "count only"]
    assert "need kernel mode" in rows["cycles:p"]["reason"]


def test_ibs_needs_whole_cpus_on_an_older_kernel(kerntide, mock_pmu):
    pmu = mock_pmu("zen4", linux="6.1")
    refusal = kerntide.run("record", "-e", "cycles:p", "--", "true", status=125, **pmu.options)
    assert "record the whole system with -a" in refusal.stderr
    for target, status in (["-a"], "ok"), (["-p", "1"], "unavailable"):
        plan = planned(kerntide, "-e", "cycles:p", *target, **pmu.options)
        assert plan["sample", "cycles:p"]["status"] == status


@pytest.mark.parametrize("machine, words", [
    ("sapphire_rapids", "constant skid"), ("zen4", "IBS"), ("graviton3", "ignores p"),
])
def test_the_list_says_what_p_does_here(kerntide, mock_pmu, machine, words):
    row = sources(kerntide, "cycles:p", **mock_pmu(machine).options)["cycles:p"]
    assert row["status"] == "ok" and words in row["description"]


def test_top_down_metrics_are_tried_behind_slots_and_only_counted(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids")
    row = sources(kerntide, "topdown-retiring", **pmu.options)["topdown-retiring"]
    assert (row["status"], row["default_interval"]) == ("count only", None)
    leader, metric = [event for event in pmu.attempts() if event.pmu]
    assert (leader.type, leader.config, metric.config) == (TYPE_RAW, 0x400, 0x8000)
    assert metric.leader == leader.id and not metric.errno
    for option in "-e", "--pmc":
        refusal = kerntide.run("record", option, "topdown-retiring", "--", "true", status=125,
                               **pmu.options)
        assert "with kerntide stat" in refusal.stderr


def test_a_ninth_source_takes_turns_on_eight_counters(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids")
    codes = [f"r{umask:x}c4" for umask in range(1, 10)]
    for count, status in (8, "ok"), (9, "limited"):
        plan = planned(kerntide, "-e", ",".join(codes[:count]), "-a", **pmu.options)
        assert plan["sample", codes[0]]["status"] == status
    assert errno.EINVAL in {event.errno for event in pmu.attempts()}


def test_samples_come_at_the_interval_in_cycles(kerntide, mock_pmu, programs):
    pmu = mock_pmu("sapphire_rapids")
    trace = kerntide.record(programs.build("shares.c"), 300, options=["-e", "cycles"],
                            **pmu.options)
    (row,) = trace.table("sources", "info")
    assert row["value"] == pytest.approx(300e6 * GHZ, rel=0.1)
