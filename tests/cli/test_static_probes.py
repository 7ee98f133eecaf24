"""--usdt records a binary's static probes, wherever its compiler has left their arguments."""

import pytest

from support.machine import needs_uprobes
from support.timed import assert_static_probes_are_read, events_of, fields_of

ORDER = "order=order__start,order__done,order__failed"


@pytest.fixture(scope="module")
def shop(programs):
    return programs.build("static_probes.c")


def test_they_are_listed(kerntide, shop):
    rows = kerntide.answer("functions", shop, "order*", "--kind", "usdt")["tables"]["functions"]
    assert [(row["kind"], row["provider"], row["name"]) for row in rows] == [
        ("usdt", "shop", f"order__{end}") for end in ("done", "failed", "start")]


@needs_uprobes
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -fno-pie"])
def test_every_form_of_argument_is_read(kerntide, programs, compiler, flags):
    assert_static_probes_are_read(
        kerntide, programs.build("static_probes.c", *flags.split(), compiler=compiler))


@needs_uprobes
def test_only_the_semaphores_of_those_that_were_named_are_raised(kerntide, shop):
    trace = kerntide.record(shop, options=["--usdt", "order__done"])
    assert trace.recording.stdout == "0\n"
    assert fields_of(trace) == [{"arg0": number} for number in range(9)]


@needs_uprobes
def test_stacks_are_added_on_request(kerntide, shop):
    (event,) = events_of(kerntide.record(shop, options=["--usdt", "shop:order__failed", "--stacks",
                                                        "usdt"]))
    assert event["stack"][:2] == ["take_order", "main"] and event["stack"][-1] == "_start"


@needs_uprobes
def test_a_pair_is_an_activity(kerntide, shop):
    trace = kerntide.record(shop, options=["--activity", ORDER])
    (row,) = trace.table("activities", "events", "--activities")
    assert (row["activity"], row["count"]) == ("order", 10) and row["max_us"] > 200_000
    assert [fields["arg0"] for fields in fields_of(trace, "--within", "order > 190ms")] == [6, 6]


@needs_uprobes
def test_a_mistyped_name_is_refused(kerntide, shop):
    result = kerntide.run("record", "--usdt", "order__strat", "--", shop, status=125)
    assert "did you mean 'order__start'?" in result.stderr and not result.stdout
