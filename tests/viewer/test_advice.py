"""Where a page lacks something, it gives the real cause."""

import os
import platform

import pytest


def test_a_file_that_was_edited_is_not_paired_with_samples(browser, script):
    browser.open(script.page, view="code", module="edited", function="main")
    lines = [row for row in browser.table("lines") if row["Line"].startswith("edited.c:")]
    assert max(lines, key=lambda row: row["Samples"])["Line"] == "edited.c:4"
    assert not any(row.get("Source") for row in lines)
    assert "edited.c was modified" in browser.text(".advice")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")
def test_generated_code_is_not_said_to_need_a_compilers_flag(browser, paged, recorder, programs):
    trace = recorder.record(programs.build("jit.c"), "early", output="jit.tide")
    os.unlink(trace.recording.stdout.strip())
    browser.open(paged(trace).page).click('[data-table="functions"] td', "generated first")
    advice = [each.text for each in browser.all(".advice")]
    assert len(advice) == 2 and all("generated at run time" in text for text in advice)


def test_a_page_made_with_filters_names_them_as_the_cause(browser, events, recorder):
    page = recorder.folder / "filtered.html"
    for flags, warning in ((["--mode", "user"], "--mode user"),
                           (["--pid", "4000000"], "no process 4000000")):
        events.run("view", *flags, "-o", page)
        assert warning in browser.open(page).text(".warnings")
        for key in "123467890":
            browser.press(key)
            shown = browser.text()
            assert f"Made with {' '.join(flags)}" in shown and "kerntide record" not in shown
