"""What one command prints leads to the next: from a recording or a saved spike to its cause."""

import re
import shlex

from support.machine import CHECKOUT
from support.processes import Terminal, wait_until
from support.triggers import AT_ONCE, wait_for_saves, when

BOOKSHOP = CHECKOUT / "examples/tutorial/bookshop.c"


def test_each_step_leads_to_the_viewer(kerntide, programs):
    recorded = kerntide.record(programs.instrumented(BOOKSHOP), 3000).recording
    assert recorded.stderr.endswith("next: kerntide report, or kerntide view\n")
    assert "next: kerntide view," in Terminal(kerntide, "report").finish()
    assert "kerntide view" not in kerntide.run("report").stderr


def test_the_spike_is_saved_and_one_command_explains_it(kerntide, sessions, programs):
    shop = kerntide.spawn(programs.instrumented(BOOKSHOP), 1_000_000)
    wait_until(lambda: kerntide.run("probes", "-p", shop.pid, status=None).returncode == 0,
               "the shop is open")
    sessions.start("spike", "-p", shop.pid, "--profile", "why", *AT_ONCE,
                   *when("probe:order > 100ms"))
    # On a busy machine, an order that was only preempted can be as slow.
    for count in range(1, 11):
        saved = wait_for_saves(sessions, count)[count - 1]["file"]
        report = kerntide.run("report", saved).stdout
        stretch = re.search(r"Saved for probe:order .*; see (--from \S+ --to \S+)", report)[1]
        shares = kerntide.trace(saved).shares("function", *stretch.split())
        if shares["audit_stock"] > 90:
            break
    assert shares["audit_stock"] > 90
    told = kerntide.run("why", saved).stdout
    assert "order, which the trace was saved for, took" in told
    assert re.search(r"were spent while bookshop ran.* audit_stock\.", told)


def test_a_hint_can_be_pasted_into_a_shell(kerntide):
    told = kerntide.record("true", output="it's $HOME.tide").recording.stderr
    assert shlex.split(told.rsplit(", or ", 1)[1]) == ["kerntide", "view", "it's $HOME.tide"]
