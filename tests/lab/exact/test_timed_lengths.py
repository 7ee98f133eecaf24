"""The lengths that --function reports, where the clock advances by one for each instruction."""

from pytest import approx

from lab.probe_rig import probes_of
from lab.rig import EDU_LOAD, loaded
from support.binutils import output_of
from support.timed import functions, rows_of


def test_a_handler_without_probes_reads_what_its_compiled_probe_does(kerntide, figure):
    load = [EDU_LOAD, "--requests", 100, "--work", 0, "--handler-us", 5]
    with loaded("edu_demo"):
        output_of(*load)
        compiled = probes_of(kerntide, "edu_demo")["edu_interrupt"]
    with loaded("edu_plain"):
        timed = rows_of(kerntide.record(*load, options=functions("edu_interrupt")))["edu_interrupt"]
    figure(f"compiled {compiled['average_us']} us, timed {timed['average_us']} us, with "
           f"{timed['overhead_us']} us taken off")
    assert timed["count"] == compiled["count"] == 100
    assert timed["average_us"] == approx(compiled["average_us"], rel=0.02)
