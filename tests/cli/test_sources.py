"""kerntide sources, and the names that every command takes for a source."""

import json
import os
import platform
import re
import shutil
import subprocess

import pytest

from support.machine import CHECKOUT, find_tool, needs_root, needs_user_only_sampling
from support.sessions import Sessions
from support.sources import defining_profile, needs_no_pmu, planned, sources

VENDOR_LISTS = CHECKOUT.parent / "shared" / "data" / "pmu"
needs_vendor_lists = pytest.mark.skipif(
    not VENDOR_LISTS.is_dir(), reason="needs ../shared/data/pmu beside the checkout")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs libpfm4 for x86")

# No CPU is this, so nothing here is ever programmed.
NO_CPU = 'Architecture="AMD" Family="6" Model="158"'
AS_SKYLAKE = {"LIBPFM_FORCE_PMU": "skl"}
# The extended events of Microsoft's article, and the codes that Intel's list gives for Skylake.
ARTICLE = {
    "UOPS_ISSUED.ANY": ('Event="0xE" Unit="0x01"', "0x10e"),
    "DTLB_LOAD_MISSES.WALK_COMPLETED_4K": ('Event="0x8" Unit="0x02"', "0x208"),
    "L1D_PEND_MISS.PENDING_CYCLES_ANY": ('Event="0x48" Unit="0x01" ExtendedBits="01000100"',
                                         "0x1200148"),
}
ARTICLE_CODES = {name: code for name, (_, code) in ARTICLE.items()}


def codes(rows):
    return {name: row["config"] for name, row in rows.items()}


def test_the_list_has_windows_ids_and_intervals(kerntide):
    rows = sources(kerntide)
    columns = ("id", "default_interval", "min_interval", "max_interval")
    assert [rows["TotalCycles"][column] for column in columns] == [19, 2000003, 4096, 2147483647]
    assert rows["InstructionRetired"]["id"] == 26
    timer = rows["Timer"]
    assert (timer["id"], timer["default_interval"], timer["unit"]) == (0, 10**9 // 997, "ns")
    assert timer["available"] and timer["status"] == "ok" and timer["session"] is None
    assert len({row["id"] for row in rows.values()}) == len(rows)


@needs_root
def test_names_are_encoded_and_work_as_in_perf(kerntide):
    names = ["task-clock", "faults", "cs", "major-faults", "migrations", "cgroup-switches",
             "cycles", "branch-misses"]
    names += [name for name in sources(kerntide) if name.startswith("msr/")]
    rows = sources(kerntide, *names)
    for name in names:
        said = subprocess.run([find_tool("perf"), "stat", "-vv", "-e", name, "true"],
                              capture_output=True, text=True).stderr
        assert rows[name]["available"] == ("<not supported>" not in said), name
        if rows[name]["available"]:
            field = dict(re.findall(r"(?m)^  (type|config) +(\w+)", said))
            ours = re.findall(r"type=(\d+),config=(\w+)", rows[name]["encoding"])
            assert (int(field.get("type", "0")), int(field.get("config", "0"), 0)) in [
                (int(kind), int(config, 0)) for kind, config in ours], name


@needs_no_pmu
@pytest.mark.parametrize("option", ["-e", "--pmc"])
def test_without_a_pmu_cycles_are_refused_with_what_does_work(kerntide, option):
    error = kerntide.run("record", option, "cycles", "--", "true", status=125).stderr
    assert "no PMU" in error or "perf_event_paranoid" in error
    (row,) = (row for (_, name), row in planned(kerntide, option, "cycles").items()
              if name == "cycles")
    assert row["status"] == "unavailable" and "no PMU" in row["reason"]
    working = row["reason"].split("these work here: ")[1].split(", ")
    assert "task-clock" in working
    assert all(row["available"] for row in sources(kerntide, *working).values())


@needs_no_pmu
def test_doctor_says_that_there_is_no_pmu(kerntide):
    checks = {row["check"]: row for row in kerntide.answer("doctor")["tables"]["checks"]}
    assert checks["count hardware events"]["reason"] == "this machine has no PMU"


@needs_user_only_sampling
def test_what_would_read_zero_for_an_ordinary_user_is_unavailable(ordinary_kerntide):
    rows = sources(ordinary_kerntide)
    assert rows["page-faults"]["available"] and not rows["context-switches"]["available"]
    assert "perf_event_paranoid" in rows["context-switches"]["reason"]
    rows = planned(ordinary_kerntide, "-e", "faults", "--pmc", "faults")
    assert rows["sample", "faults"]["status"] == "limited"
    assert rows["pmc", "faults"]["status"] == "unavailable"


@needs_root
def test_a_dry_run_has_a_row_for_each_source_and_event(kerntide):
    rows = planned(kerntide, "-e", "faults@50,task-clock@5,cylces", "--pmc", "cs,msr/tsc,faults")
    faults = rows["sample", "faults"]
    assert (faults["status"], faults["interval"], faults["unit"]) == ("ok", 50, "events")
    assert "out of range" in rows["sample", "task-clock"]["reason"]
    assert "did you mean 'cycles'" in rows["sample", "cylces"]["reason"]
    assert [name for kind, name in rows if kind == "pmc"] == ["cs", "msr/tsc", "faults"]
    assert rows["pmc", "cs"]["status"] == rows["pmc-event", "cswitch"]["status"] == "ok"


@pytest.mark.parametrize("typed, words", [
    ("TotalCycels", "did you mean 'TotalCycles'"),
    ("page-fault", "did you mean 'page-faults'"),
    ("nothing*", "no source matches"),
    ("\x1bc", "no source named"),
])
def test_a_wrong_name_is_a_usage_error(kerntide, typed, words):
    error = kerntide.run("sources", typed, status=2).stderr
    assert words in error and "\x1b" not in error


def test_a_pattern_also_finds_the_rare_names(kerntide):
    assert "dTLB-load-misses" not in sources(kerntide)
    assert "dTLB-load-misses" in sources(kerntide, "dtlb-*")


def test_the_session_that_uses_a_source_is_named_under_each_of_its_names(kerntide):
    with Sessions(kerntide) as sessions:
        pid = sessions.target("sh", "-c", "echo $$; exec sleep 60")
        sessions.start("mine", "-e", "cpu-clock:u", "-p", pid)
        used = {name for name, row in sources(kerntide, env=sessions.env).items()
                if row["session"] == "mine"}
        assert used == {"Timer", "TimerFixed", "cpu-clock"}
        sessions.run("cancel", "mine")
        assert not any(row["session"] for row in sources(kerntide, env=sessions.env).values())


def test_the_articles_events_encode_to_intels_values_and_stay_off_other_cpus(kerntide):
    profile = defining_profile(kerntide.folder, NO_CPU,
                               {name: bits for name, (bits, _) in ARTICLE.items()})
    rows = sources(kerntide, "--profile", profile, *ARTICLE)
    assert codes(rows) == ARTICLE_CODES
    for row in rows.values():
        assert not row["available"] and row["encoding"] is None
        assert "for AMD family 6 model 158" in row["reason"]


@needs_x86
def test_libpfm4_agrees_on_them_and_is_not_trusted_when_forced(kerntide):
    rows = sources(kerntide, *ARTICLE, env=AS_SKYLAKE)
    assert codes(rows) == ARTICLE_CODES
    assert all(row["origin"] == "libpfm4" and not row["encoding"] for row in rows.values())


def test_libpfm4_is_loaded_only_for_a_name_that_needs_it(kerntide):
    def loads_it(*names):
        result = kerntide.run("sources", *names, env={"LD_DEBUG": "files"}, status=None)
        return "libpfm" in result.stderr
    assert not loads_it() and not loads_it("cycles", "r3c")
    assert loads_it("ANYTHING.ELSE")


@needs_vendor_lists
def test_the_vendors_lists_load_whole(kerntide):
    for path in VENDOR_LISTS.glob("*/*.json"):
        document = json.loads(path.read_text())
        names = {event.get("EventName") or event["name"]
                 for event in document.get("Events") or document["events"]}
        rows = sources(kerntide, "--event-file", path)
        assert {name.lower() for name in names} <= {name.lower() for name in rows}
    skylake = VENDOR_LISTS / "intel/skylake_core.json"
    assert codes(sources(kerntide, "--event-file", skylake, *ARTICLE)) == ARTICLE_CODES


@pytest.fixture
def settings(tmp_path):
    return {"XDG_CONFIG_HOME": str(tmp_path / "new" / "config")}


def test_a_source_persists_from_a_recording_until_it_is_forgotten(kerntide, settings):
    profile = defining_profile(kerntide.folder, NO_CPU, {
        "Kept": 'Event="0xF4" Unit="0x10" Persist="true"', "Lost": 'Event="1" Persist="false"'})
    kerntide.run("record", "--dry-run", "--profile", profile, env=settings)
    assert not os.path.exists(settings["XDG_CONFIG_HOME"])
    kerntide.run("record", "--profile", profile, "--", "true", env=settings)
    profile.unlink()
    assert codes(sources(kerntide, "--stored", env=settings)) == {"Kept": "0x10f4"}
    assert sources(kerntide, env=settings)["Kept"]["origin"] == "stored"
    kerntide.run("sources", "--forget", "kept", env=settings)
    assert not sources(kerntide, "--stored", env=settings)
    kerntide.run("sources", "--forget", "kept", env=settings, status=2)


def test_the_first_releases_store_opens(kerntide, settings):
    folder = os.path.join(settings["XDG_CONFIG_HOME"], "kerntide")
    os.makedirs(folder)
    shutil.copy(CHECKOUT / "tests/fixtures/sources.json", folder)
    (row,) = sources(kerntide, "--stored", env=settings).values()
    assert (row["config"], row["default_interval"]) == ("0x1200148", 2000003)
    assert row["description"] == "For Intel family 6 model 158, from extended.wprp:4"


def test_a_bad_event_file_is_noticed_though_no_source_is_named(kerntide):
    options = ["record", "--event-file", "absent.json"]
    assert "absent.json" in kerntide.run(*options, "--", "true", status=125).stderr
    assert "absent.json" in kerntide.answer(*options, "--dry-run")["warnings"][0]
