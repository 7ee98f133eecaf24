"""An output is as private as its input."""

import os
import shutil

import pytest

from support.machine import CHECKOUT, NOBODY, needs_root

FIXTURES = CHECKOUT / "tests" / "fixtures"
PUBLIC_UMASK = {"umask": 0o022}

READERS = [
    ["report", "in"], ["report", "in", "--format", "xlsx"], ["info", "in"], ["view", "in"],
    ["annotate", "sixty", "in"], ["events", "in"], ["export", "in", "--format", "pprof"],
    ["compare", "public", "in"], ["view", "in", "public"],
]


@pytest.fixture
def source(kerntide):
    for name in ("public", "in"):
        shutil.copyfile(FIXTURES / "program.tide", kerntide.folder / name)
        (kerntide.folder / name).chmod(0o644)
    return kerntide.folder / "in"


def mode_after(kerntide, *words, **options):
    kerntide.run(*words, "-o", "out", **PUBLIC_UMASK, **options)
    return (kerntide.folder / "out").stat().st_mode & 0o777


@pytest.mark.parametrize("words", READERS, ids=" ".join)
def test_an_output_has_no_more_readers_than_any_input(kerntide, source, words):
    # From the second on, the output exists, and is more public.
    for mode in (0o644, 0o640, 0o600):
        source.chmod(mode)
        assert mode_after(kerntide, *words) == mode
    (kerntide.folder / "out").unlink()
    assert mode_after(kerntide, *words) == 0o600


def test_counters_of_a_private_log_are_private(kerntide):
    log = kerntide.folder / "log.csv"
    kerntide.run("counters", r"\System\System Up Time", "--count", 2, "--interval", "10ms",
                 "--format", "pdh-csv", "-o", log)
    log.chmod(0o600)
    assert mode_after(kerntide, "counters", "--input", log) == 0o600


def test_standard_input_counts_as_the_file_that_it_is(kerntide, source):
    source.chmod(0o600)
    with source.open() as file:
        assert mode_after(kerntide, "report", "-", stdin=file) == 0o600


def test_the_list_of_sessions_is_private(kerntide, sessions):
    assert mode_after(kerntide, "sessions") == 0o600


@needs_root
@pytest.mark.parametrize("format", ["text", "xlsx"])
def test_another_group_may_not_read_it(kerntide, source, format):
    os.chown(source, 0, NOBODY)
    source.chmod(0o640)
    assert mode_after(kerntide, "report", "in", "--format", format) == 0o600


@needs_root
def test_another_users_file_is_refused_and_kept(kerntide, source):
    source.chmod(0o600)
    out = kerntide.folder / "out"
    out.write_text("theirs")
    os.chown(out, NOBODY, NOBODY)
    assert "another user's" in kerntide.run("report", "in", "-o", out, status=1).stderr
    assert out.read_text() == "theirs"


@needs_root
@pytest.mark.parametrize("owner", [None, 0, NOBODY])
def test_under_sudo_it_is_private_to_the_user(kerntide, source, owner):
    source.chmod(0o600)
    out = kerntide.folder / "out"
    if owner is not None:
        out.touch(0o644)
        os.chown(out, owner, owner)
    sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
    assert (mode_after(kerntide, "view", "in", env=sudo), out.stat().st_uid) == (0o600, NOBODY)
