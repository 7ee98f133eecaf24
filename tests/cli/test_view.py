"""The command. tests/viewer/ has what the page does."""

import re
import shutil
import signal
from pathlib import Path

import pytest

from support.machine import CHECKOUT
from support.tool import finish

SYSTEM = CHECKOUT / "tests" / "fixtures" / "system.tide"


@pytest.fixture
def opener(kerntide):
    """It writes down its arguments, and exits before the page is read."""
    program = kerntide.folder / "browser"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >opened\n'
                       'stat -c %a "$2" "${2%/*}" >modes\n(sleep 0.2; cp "$2" shown) &\n')
    program.chmod(0o755)
    return program


def test_without_o_the_browser_gets_a_private_page_that_is_then_removed(kerntide, opener):
    trace = shutil.copy(SYSTEM, kerntide.folder / "a b; $(c).tide")
    kerntide.run("view", trace, env={"BROWSER": f"missing:{opener} --new %s",
                                     "TMPDIR": str(kerntide.folder)})
    flag, page = (kerntide.folder / "opened").read_text().splitlines()
    assert (flag, Path(page).name) == ("--new", "a b; $(c).tide.html")
    assert (kerntide.folder / "shown").read_text().startswith("<!doctype html>")
    assert (kerntide.folder / "modes").read_text().split() == ["600", "700"]
    assert not Path(page).parent.exists()


def test_an_interrupt_leaves_no_page(kerntide):
    view = kerntide.start("view", SYSTEM, env={"BROWSER": "true", "TMPDIR": str(kerntide.folder)})
    assert any(b"opening" in line for line in view.stderr)
    view.send_signal(signal.SIGINT)
    finish(view, -signal.SIGINT)
    assert not list(kerntide.folder.iterdir())


def test_with_o_no_browser_is_opened(kerntide, opener):
    kerntide.run("view", SYSTEM, "-o", "page.html", env={"BROWSER": str(opener)})
    assert not (kerntide.folder / "opened").exists()
    assert kerntide.run("view", SYSTEM, "-o", "-").stdout == (
        kerntide.folder / "page.html").read_text()


@pytest.mark.parametrize("browser", ["missing", "false"])
def test_if_no_browser_opens_it_fails_and_leaves_no_page(kerntide, browser):
    errors = kerntide.run("view", SYSTEM, status=1,
                          env={"BROWSER": browser, "TMPDIR": str(kerntide.folder)}).stderr
    assert "set BROWSER" in errors and not list(kerntide.folder.iterdir())


def test_a_reader_without_scripts_gets_the_report(kerntide):
    page = kerntide.run("view", SYSTEM, "-o", "-").stdout
    assert "edu_checksum_payload" in page.split("<noscript>")[1].split("</noscript>")[0]


def test_a_page_too_large_is_refused_with_a_part_that_fits(kerntide, programs):
    trace = kerntide.record(programs.instrumented("providers/flood.c"), 1, 3_000_000,
                            options=["--provider", "Acme.Flood", "--buffer", "128M"])
    page = kerntide.folder / "page.html"
    trace.run("view", "-o", page)
    limit, before = page.stat().st_size * 3 // 4, page.read_bytes()
    errors = trace.run("view", "-o", page, "--max-size", limit, status=1).stderr
    assert page.read_bytes() == before
    trace.run("view", "-o", page, "--max-size", limit,
              *re.search(r"--from \S+ --to [\d.]+s", errors)[0].split())
    assert page.stat().st_size <= limit


@pytest.mark.parametrize("arguments, status, words", [
    (["missing.tide"], 1, "missing.tide"),
    ([SYSTEM, "--vs"], 2, "both sides"),
    ([SYSTEM, "--from", "2s", "--to", "1s"], 2, "--to is not after"),
    ([SYSTEM, "--from", "1000s"], 1, "lasts only"),
    ([SYSTEM, "-o", SYSTEM], 2, "would overwrite"),
    ([SYSTEM, "-o", "no/such/page.html"], 1, "cannot create"),
])
def test_bad_input(kerntide, arguments, status, words):
    assert words in kerntide.run("view", "-o", "page.html", *arguments, status=status).stderr
    assert not (kerntide.folder / "page.html").exists()
