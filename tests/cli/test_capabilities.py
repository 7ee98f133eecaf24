"""doctor, --dry-run and --strict: what can be recorded here, before it is."""

import pytest

from support.machine import PARANOIA, kernel_setting, needs_root, needs_user_only_sampling


def checks(kerntide, **options):
    return {row["check"]: row for row in kerntide.answer("doctor", **options)["tables"]["checks"]}


def plan(kerntide, *options):
    rows = kerntide.answer("record", "--dry-run", *options)["tables"]["plan"]
    return {row["name"]: row for row in rows}


@needs_root
def test_doctor_finds_that_root_can_sample_everything(kerntide):
    found = checks(kerntide)
    assert found["sample programs"]["status"] == found["sample kernel time"]["status"] == "ok"


@needs_user_only_sampling
def test_doctor_gives_an_ordinary_user_the_fix_for_each_gap(ordinary_kerntide):
    found = checks(ordinary_kerntide)
    assert found["sample programs"]["status"] == "ok"
    assert "perf_event_paranoid" in found["sample kernel time"]["fix"]
    text = " ".join(ordinary_kerntide.run("doctor").stdout.split())
    for row in found.values():
        assert row["status"] == "ok" or (row["reason"] and row["fix"] in text), row


@pytest.mark.skipif(PARANOIA <= 2, reason="needs perf_event_paranoid=3, as on Debian's kernels")
def test_where_sampling_is_forbidden_the_error_names_the_fix(ordinary_kerntide):
    error = ordinary_kerntide.run("record", "--", "true", status=125).stderr
    assert "perf_event_paranoid" in error and "sudo" in error
    assert checks(ordinary_kerntide, status=1)["sample programs"]["status"] != "ok"
    assert plan(ordinary_kerntide)["cpu-clock"]["status"] == "unavailable"


def test_the_default_plan_is_a_timer_at_997_hz(kerntide):
    timer = plan(kerntide)["cpu-clock"]
    assert set(timer) >= {"kind", "name", "interval", "status", "reason"}
    assert (timer["interval"], timer["status"]) == (10**9 // 997, "ok")
    assert plan(kerntide, "--profile", "CPU") == plan(kerntide)
    assert plan(kerntide, "-F", 100)["cpu-clock"]["interval"] == 10**7


def test_a_dry_run_runs_and_writes_nothing(kerntide, tmp_path):
    kerntide.run("record", "--dry-run", "--", "touch", "ran")
    assert not list(tmp_path.iterdir())


@needs_user_only_sampling
@pytest.mark.parametrize("keep, kept", [([], "every trace"),
                                        (["--keep", "1G"], "the latest 1 GiB")])
def test_a_dry_run_of_a_session_shows_its_rotation(kerntide, keep, kept):
    answer = kerntide.answer("start", "web", "--dry-run", "--rotate", "10m", *keep)
    rows = {row["kind"]: row for row in answer["tables"]["plan"]}
    assert (rows["rotate"]["interval"], rows["keep"]["name"]) == (600 * 10**9, kept)
    assert not (kerntide.folder / "web").exists()


def test_a_dry_run_shows_what_is_unavailable_and_still_succeeds(ordinary_kerntide):
    kernel = plan(ordinary_kerntide, "--strict")["kernel"]
    assert kernel["status"] == "unavailable" and "perf_event_paranoid" in kernel["reason"]


@needs_user_only_sampling
def test_strict_refuses_to_go_without_kernel_time(ordinary_kerntide):
    result = ordinary_kerntide.run("record", "--strict", "--", "touch", "ran", status=125)
    assert "perf_event_paranoid" in result.stderr
    assert not {"ran", "trace.tide"} & {path.name for path in ordinary_kerntide.folder.iterdir()}


@needs_root
def test_strict_records_when_everything_can_be(kerntide):
    assert kerntide.record("true", options=["--strict"]).summary()["finished"]


def test_strict_refuses_a_rate_above_the_kernels_limit(kerntide):
    too_fast = kernel_setting("perf_event_max_sample_rate") + 1000
    assert plan(kerntide, "-F", too_fast)["cpu-clock"]["status"] == "limited"
    result = kerntide.run("record", "--strict", "-F", too_fast, "--", "true", status=125)
    assert "lower -F" in result.stderr
