"""The walks of docs/tutorial.md find what examples/tutorial/bookshop.c has planted."""

import re
import shlex

import pytest

from support.machine import CHECKOUT
from support.processes import Terminal, wait_until
from support.triggers import wait_for_saves

TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text().replace("\\\n", "")


@pytest.fixture
def bookshop(programs):
    return programs.instrumented(CHECKOUT / "examples/tutorial/bookshop.c")


def typed(start, **words):
    """The arguments of the tutorial's first command that starts so, with `words` replaced."""
    line = re.search(rf"^\$ kerntide ({re.escape(start)}.*)$", TUTORIAL, re.MULTILINE)[1]
    return [words.get(word.lstrip("$"), word) for word in shlex.split(line)]


def test_the_slow_function_is_found_and_each_step_leads_to_the_viewer(kerntide, bookshop):
    recorded = kerntide.run(*typed("record -- bookshop", bookshop=bookshop))
    assert recorded.stderr.endswith("next: kerntide report, or kerntide view\n")
    assert kerntide.trace().shares().most_common(1)[0][0] == "find_book"
    assert "next: kerntide view," in Terminal(kerntide, *typed("report")).finish()
    assert "kerntide view" not in kerntide.run("report").stderr
    assert "a binary search would do" in kerntide.run(*typed("annotate")).stdout


def test_the_spike_is_saved_and_one_command_explains_it(kerntide, sessions, bookshop):
    shop = kerntide.spawn(bookshop, 1_000_000)
    wait_until(lambda: kerntide.run("probes", "-p", shop.pid, status=None).returncode == 0,
               "the shop is open")
    sessions.start(*typed("start spike", shop=shop.pid)[1:], "--save-after", 0, "--cool-down", 0)
    # On a busy machine, an order that was only preempted can be as slow.
    for count in range(1, 11):
        saved = wait_for_saves(sessions, count)[count - 1]["file"]
        report = kerntide.run("report", saved).stdout
        stretch = re.search(r"Saved for probe:order .*; see (--from \S+ --to \S+)", report)[1]
        shares = kerntide.trace(saved).shares("function", *stretch.split())
        if shares["audit_stock"] > 90:
            break
    assert shares["audit_stock"] > 90
    told = kerntide.run(*typed("why", **{"spike-001.tide": saved})).stdout
    assert "order, which the trace was saved for, took" in told
    assert re.search(r"were spent while bookshop ran.* audit_stock\.", told)


def test_a_hint_can_be_pasted_into_a_shell(kerntide):
    told = kerntide.record("true", output="it's $HOME.tide").recording.stderr
    assert shlex.split(told.rsplit(", or ", 1)[1]) == ["kerntide", "view", "it's $HOME.tide"]
