"""Groups of events in `kerntide stat`, and top-down analysis, on mock PMUs."""

import pytest

from support.machine import needs_root, needs_user_only_sampling
from support.mock_pmu import GHZ, MODES, TYPE_SOFTWARE
from support.sources import needs_no_pmu
from support.stat import stat

pytestmark = needs_root

SPIN = ["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"]
SLOTS, RETIRING, BAD_SPECULATION, FRONTEND, BACKEND = 0x400, 0x8000, 0x8100, 0x8200, 0x8300
CATEGORIES = ["retiring", "bad_speculation", "frontend_bound", "backend_bound", "smt_contention"]


def codes(pmu):
    return [[event.code for event in group] for group in pmu.groups()]


def per_cycle(pmu, counts):
    return {(pmu, code): GHZ * count for code, count in counts.items()}


def shares(row):
    return [row[f"{category}_percent"] for category in CATEGORIES]


def topdown(kerntide, pmu, *command):
    return stat(kerntide, None, *(command or SPIN), options=["--topdown"], **pmu.options)


def test_braces_open_a_group_that_its_leader_starts(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids")
    counts = stat(kerntide, "branches,{page-faults,cycles,cpu/event=0xc0,umask=0/}:u,cache-misses",
                  *SPIN, **pmu.options)
    assert [(row["source"], row["group"], row["mode"]) for row in counts.rows[:5]] == [
        ("branches", None, "all"), ("page-faults:u", 1, "user"), ("cycles:u", 1, "user"),
        ("cpu/event=0xc0,umask=0/u", 1, "user"), ("cache-misses", None, "all")]
    assert codes(pmu) == [[0xc4], [0x3c, 0xc0, 0], [0x412e]]
    leader, *members = pmu.groups()[1]
    user_mode = {"inherit", "exclude_kernel", "exclude_hv"}
    assert leader.flags == user_mode | {"disabled", "enable_on_exec"}
    assert [member.flags for member in members] == [user_mode] * 2
    assert members[-1].type == TYPE_SOFTWARE and counts["page-faults:u"]["value"] > 0


def test_passes_keep_each_group_whole_and_its_ratio_within_it(kerntide, mock_pmu):
    pmu = mock_pmu("zen4", counters=3)
    counts = stat(kerntide, "{branches,branch-misses},{cycles,instructions},{r1,branches}", "true",
                  options=["--strict"], **pmu.options)
    assert [row["pass"] for row in counts.rows[:6]] == [1, 1, 2, 2, 3, 3]
    assert codes(pmu) == [[0xc2, 0xc3], [0x76, 0xc0], [1, 0xc2]]
    assert not counts.ratios["ipc"]["across_passes"]
    assert not counts.ratios["branch_miss_percent"]["across_passes"]


@pytest.mark.parametrize("options", [[], ["--multiplex"]])
def test_a_group_that_cannot_fit_is_not_counted(kerntide, mock_pmu, options):
    pmu = mock_pmu("zen4", counters=2)
    counts = stat(kerntide, "{r1,r2,r3},cycles", "true", options=options, **pmu.options)
    assert [row["status"] for row in counts.rows[:4]] == ["not counted"] * 3 + ["counted"]
    assert counts.warnings == ("r1, r2 and r3 cannot be counted together: a core has only 2 "
                               "counters for them; leave one out")
    kerntide.run("stat", "--strict", "-e", "{r1,r2,r3}", *options, "true", status=125,
                 **pmu.options)


def test_a_hybrid_cpu_has_the_group_on_each_kind_of_core(kerntide, mock_pmu):
    pmu = mock_pmu("apple_m1")
    on_both = ["sh", "-c", 'taskset -c "$0" "$@"; "$@"', pmu.cpus[1], *SPIN]
    counts = stat(kerntide, "{cycles,instructions,task-clock}", *on_both, env=pmu.env,
                  under=["taskset", "-c", pmu.cpus[0]])
    assert [[event.pmu for event in group] for group in pmu.groups()] == [
        [name, name, None] for name in ("apple_icestorm_pmu", "apple_firestorm_pmu")]
    assert counts.ratios["ghz"]["value"] == pytest.approx(GHZ, rel=0.02)
    assert counts["task-clock"]["running_percent"] > 95


@pytest.mark.parametrize("text, words", [
    ("{cycles", "not a list of sources and groups"),
    ("cycles}", "not a list of sources and groups"),
    ("{a,{b,c}}", "not a list of sources and groups"),
    ("{cycles}x", "not a list of sources and groups"),
    ("{cycles}:W", "not a modifier of a group"),
    ("{}", "lacks a name"),
    ("{cycles},", "lacks a name"),
])
def test_wrong_braces_are_wrong_usage(kerntide, text, words):
    assert words in kerntide.run("stat", "-e", text, "true", status=2).stderr


@pytest.mark.parametrize("sources, expected", [
    ("topdown-retiring", [[SLOTS, RETIRING]]),
    ("topdown-be-bound,cycles,slots,topdown-retiring", [[SLOTS, BACKEND, RETIRING], [0x3c]]),
    ("{cycles,topdown-fe-bound}", [[SLOTS, 0x3c, FRONTEND]]),
    ("r8100", [[SLOTS, BAD_SPECULATION]]),
])
def test_slots_leads_the_metrics(kerntide, mock_pmu, sources, expected):
    pmu = mock_pmu("sapphire_rapids")
    counts = stat(kerntide, sources, "true", options=["--strict"], **pmu.options)
    assert codes(pmu) == expected
    assert [row["source"] for row in counts.rows[:-3]] == sources.strip("{}").split(",")


def test_metrics_of_two_modes_need_two_passes(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids")
    sources = "topdown-retiring:u,topdown-be-bound:k"
    counts = stat(kerntide, sources, "true", **pmu.options)
    assert [row["pass"] for row in counts.rows[:2]] == [1, 2]
    assert [(group[0].code, group[0].flags & MODES) for group in pmu.groups()] == [
        (SLOTS, {"exclude_kernel", "exclude_hv"}), (SLOTS, {"exclude_user", "exclude_hv"})]
    assert "same modifier" in stat(kerntide, f"{{{sources}}}", "true", **pmu.options).warnings


def intel_rates(pmu):
    return per_cycle(pmu, {SLOTS: 6, RETIRING: 2.4, BAD_SPECULATION: 0.6, FRONTEND: 1.2,
                           BACKEND: 1.8})


def test_top_down_by_intels_metrics(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids", rates=intel_rates("cpu"))
    counts = topdown(kerntide, pmu)
    assert codes(pmu) == [[SLOTS, RETIRING, BAD_SPECULATION, FRONTEND, BACKEND]]
    row = counts.topdown["cpu"]
    assert shares(row) == pytest.approx([40, 10, 20, 30, None], abs=0.5)
    assert row["slots"] == pytest.approx(6 * GHZ * counts["task-clock"]["value"], rel=0.05)
    text = kerntide.run("stat", "--topdown", *SPIN, **pmu.options).stdout
    assert "bad speculation" in text and "SMT" not in text and "topdown-" not in text


def test_top_down_has_a_row_for_each_kind_of_core(kerntide, mock_pmu):
    rates = per_cycle("cpu_atom", {0xc2: 1, 0x73: 0.25, 0x71: 2.5, 0x74: 1.25})
    pmu = mock_pmu("alder_lake", rates={**rates, **intel_rates("cpu_core")})
    on_core = {"env": pmu.env, "under": ["taskset", "-c", pmu.cpus[0]]}
    rows = stat(kerntide, None, "sh", "-c", 'taskset -c "$0" "$@"; "$@"', pmu.cpus[1], *SPIN,
                options=["--topdown"], **on_core).topdown
    assert codes(pmu)[1] == [0xc2, 0x73, 0x71, 0x74]
    assert shares(rows["cpu_core"]) == pytest.approx([40, 10, 20, 30, None], abs=0.5)
    assert shares(rows["cpu_atom"]) == pytest.approx([20, 5, 50, 25, None], abs=0.5)
    assert sum(row["running_percent"] for row in rows.values()) == pytest.approx(100, abs=2)

    counts = stat(kerntide, None, *SPIN, options=["--topdown", "--strict"], **on_core)
    assert counts.topdown["cpu_atom"]["status"] == "not counted" and not counts.warnings
    assert shares(counts.topdown["cpu_atom"]) == [None] * 5


@pytest.mark.parametrize("cpu, expected", [
    (("AuthenticAMD", 25, 0x61), [40, 10, 20, 20, 10]),
    (("AuthenticAMD", 26, 0x44), [30, 7.5, 15, 15, 32.5]),
])
def test_top_down_on_zen_leaves_a_counter_for_the_watchdog(kerntide, mock_pmu, cpu, expected):
    rates = per_cycle("cpu", {0xc1: 2.4, 0x7aa: 3, 0x1000001a0: 1.2, 0x100001ea0: 1.2})
    pmu = mock_pmu("zen4", cpu=cpu, counters=5, rates=rates)
    assert shares(topdown(kerntide, pmu).topdown["cpu"]) == pytest.approx(expected, abs=0.5)
    assert codes(pmu) == [[0x76, 0xc1, 0x7aa, 0x1000001a0, 0x100001ea0]]


# Worked by hand from Arm's formulas, with 2 slots a cycle stalled at each end, 3 operations retired
# of 4 issued, and a mispredicted branch in 100 cycles.
@pytest.mark.parametrize("midr, expected", [
    (0x411fd401, [37.5, 16.5, 21, 25]),  # V1
    (0x410fd4f0, [37.5, 16.5, 24, 22]),  # V2
    (0x410fd493, [15, 9, 39, 37]),  # N2 r0p3
    (0x410fd490, [30, 14, 19, 37]),  # N2 r0p0, which counts a stall too many
])
def test_top_down_on_neoverse(kerntide, mock_pmu, midr, expected):
    rates = per_cycle("armv8_pmuv3_0", {0x3e: 2, 0x3d: 2, 0x3a: 3, 0x3b: 4, 0x10: 0.01})
    pmu = mock_pmu("graviton3", cpu=(midr,), rates=rates)
    (row,) = topdown(kerntide, pmu).topdown.values()
    assert shares(row) == pytest.approx([*expected, None], abs=0.5)


@needs_user_only_sampling
def test_top_down_for_an_ordinary_user_is_of_user_mode(ordinary_kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids", rates=intel_rates("cpu"))
    counts = topdown(ordinary_kerntide, pmu)
    assert counts.topdown["cpu"]["mode"] == "user" and "only user mode" in counts.warnings
    assert all("exclude_kernel" in event.flags for event in pmu.opened())


@pytest.mark.parametrize("machine, options, words", [
    ("apple_m1", {}, "that takes Intel's Ice Lake"),
    ("zen4", {"cpu": ("AuthenticAMD", 25, 0x21)}, "AMD family 25 model 33"),
    ("graviton3", {"cpu": (0x413fd0c1,)}, "arm64 family 8 model 0xd0c"),
    ("graviton3", {"counters": 2}, "cannot be counted together"),
])
def test_top_down_is_refused_before_the_command_runs(kerntide, mock_pmu, machine, options, words):
    refusal = kerntide.run("stat", "--topdown", "touch", "ran", status=125,
                           **mock_pmu(machine, **options).options)
    assert "--topdown: " in refusal.stderr and words in refusal.stderr
    assert not (kerntide.folder / "ran").exists()


@needs_no_pmu
def test_top_down_needs_a_pmu(kerntide):
    assert "has no PMU" in kerntide.run("stat", "--topdown", "true", status=125).stderr


def test_whole_cpus_get_only_the_events_that_they_have(kerntide, mock_pmu):
    pmu = mock_pmu("alder_lake")
    counts = stat(kerntide, "{cycles,DcacheMisses}", "true",
                  options=["-C", ",".join(map(str, pmu.cpus)), "-a"], **pmu.options)
    assert [[(event.pmu, event.pid, event.cpu, event.flags) for event in group]
            for group in pmu.groups()] == [
        [("cpu_core", -1, pmu.cpus[0], {"disabled"}), ("cpu_core", -1, pmu.cpus[0], set())],
        [("cpu_atom", -1, pmu.cpus[1], {"disabled"})]]
    assert counts["cycles"]["status"] == "counted"


def test_a_source_of_the_package_is_counted_once_and_only_with_all_cpus(kerntide, mock_pmu):
    pmu = mock_pmu("sapphire_rapids")
    energy = "power/energy-pkg/"
    assert "with -a" in stat(kerntide, energy, "true", **pmu.options)[energy]["reason"]
    assert stat(kerntide, energy, "true", options=["-a"], **pmu.options)[energy]["runs"] == 1
    assert [(event.pmu, event.pid, event.cpu) for event in pmu.opened()] == [("power", -1, 0)]
    mixed = stat(kerntide, f"{{cycles,{energy}}}", "true", options=["-a"], **pmu.options)
    assert "of another PMU" in mixed.warnings
