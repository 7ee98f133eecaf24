"""The commands of the manual's ```console blocks succeed, and print the tables that it shows.

A page's `$` lines run in order in one bash, without `sudo`. The page's folder has the checkout's
examples/, include/ and build/, and cc and pkg-config find the libraries as if installed.
"""

import os
import re

import pytest

from support.machine import CHECKOUT, KERNTIDE, needs_full, needs_uprobes
from support.manual import CONSOLE_BLOCK, PAGES, steps_of, table_headings
from support.processes import TIMEOUT_S

# The other pages run with --full.
ALWAYS_RUN = {"README.md", *(f"docs/{name}.md" for name in (
    "tutorial", "reports", "symbols", "python", "coming-from", "events", "sessions", "why",
    "counters", "query", "probes", "profiles"))}

# What a page says that its commands find in the examples, which have these faults planted.
SLOW_REQUEST = r"were spent waiting for price_lock\W.* reloader "
FINDINGS = {
    "README.md": [SLOW_REQUEST],
    "docs/tutorial.md": [r"function\n.* find_book\n", "a binary search would do", SLOW_REQUEST,
                         r"reloader +running +reload_prices"],
    "docs/python.md": [r"difflib.py +SequenceMatcher.find_longest_match"],
    "docs/symbols.md": [r"(?s) stripped\+0x.* find_book\n"],
}

LIBRARIES = f"{CHECKOUT}/build/sdk:{CHECKOUT}/build/src/consumer"

# The trap ends whatever the page left in the background, which is in this shell's own group.
PREAMBLE = "trap 'kill -KILL 0' EXIT\n"
# 141 is SIGPIPE, which `| head` causes.
STEP = """{{ {command}
statuses=${{PIPESTATUS[*]}}; }} >"$OUTPUTS/{number}" 2>&1
for status in $statuses; do [[ $status = 0 || $status = 141 ]] || exit; done
: >"$OUTPUTS/{number}.succeeded"
"""


def has_columns(output, names):
    """Text leaves out an empty column, so the real table may have more columns than the page."""
    def is_heading(words):
        return all(name in words for name in names)
    return any(is_heading(iter(line.split())) for line in output.splitlines())


def run_page(sessions, text):
    """Returns all that the commands printed."""
    folder = sessions.kerntide.folder
    outputs = folder / ".outputs"
    outputs.mkdir()
    for name in "examples", "include", "build":
        (folder / name).symlink_to(CHECKOUT / name)
    steps = steps_of(text)
    script = PREAMBLE + "".join(
        STEP.format(command=re.sub(r"\bsudo ", "", step.command), number=number)
        for number, step in enumerate(steps))
    try:
        sessions.kerntide.spawn("bash", "-c", script, env={
            **sessions.env, "OUTPUTS": str(outputs),
            "PATH": f"{KERNTIDE.parent}:{os.defpath}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": str(CHECKOUT / "build/meson-uninstalled"),
            "CPATH": str(CHECKOUT / "include"),
            "LIBRARY_PATH": LIBRARIES, "LD_LIBRARY_PATH": LIBRARIES,
        }).wait(TIMEOUT_S)
    finally:
        left_running = [name for name in sessions.rows() if sessions.adopt(name)]
    printed = ""
    for number, step in enumerate(steps):
        output = (outputs / str(number)).read_text(errors="replace")
        assert (outputs / f"{number}.succeeded").exists(), f"failed: {step.command}\n{output}"
        for names in table_headings(step.shown):
            assert has_columns(output, names), f"no columns {names}: {step.command}\n{output}"
        printed += output
    assert not left_running, "the page must stop its sessions"
    return printed


def pages_with_commands():
    names = [str(page.relative_to(CHECKOUT)) for page in PAGES
             if CONSOLE_BLOCK.search(page.read_text())]
    return [pytest.param(name, marks=[] if name in ALWAYS_RUN else [needs_full])
            for name in sorted({*names, *FINDINGS})]


@needs_uprobes
@pytest.mark.parametrize("page", pages_with_commands())
def test_page(sessions, page):
    printed = run_page(sessions, (CHECKOUT / page).read_text())
    for finding in FINDINGS.get(page, []):
        assert re.search(finding, printed), printed


@pytest.mark.parametrize("block, complaint", [
    ("$ true\n$ kerntide report absent.tide\n$ true", "failed: kerntide report"),
    ("$ kerntide report absent.tide | head", "failed: kerntide report"),
    ("$ echo 'percent  samples'\nTitle\npercent  hits\n   1.0%     3", "no columns"),
    ("$ echo 'percent  samples'\nsamples  percent", "no columns"),
    ("$ echo 'unclosed", "never ends"),
    ("# kerntide report", "starts with"),
])
def test_a_stale_page_fails(sessions, block, complaint):
    with pytest.raises(AssertionError, match=complaint):
        run_page(sessions, f"```console\n{block}\n```\n")
