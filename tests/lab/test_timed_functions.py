"""--function in the kernel, in drivers, and on the whole machine."""

import re
from pathlib import Path

import pytest
from pytest import approx

from lab.rig import EDU_LOAD, PROGRAMS, driver_counters, loaded, recording, running
from support.binutils import output_of
from support.processes import wait_until
from support.timed import counts_of, defined_probes, events_of, fields_of, functions, rows_of

TIMED = PROGRAMS / "timed"
# dd writes once for each block.
COPY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=123", "count=50", "status=none"]
SPIN = ["sh", "-c", "while :; do :; done"]


def raise_interrupts(count):
    return [EDU_LOAD, "--requests", count, "--work", 0, "--handler-us", 500]


def kernel_count(file, label):
    """The sum of a row of /proc/interrupts or /proc/softirqs."""
    row = re.search(rf"^ *{label}: +(\d+) +(\d+)", Path("/proc", file).read_text(), re.M)
    return sum(map(int, row.groups()))


def test_the_kernel_and_its_modules_are_listed(kerntide):
    def listed(*arguments):
        return {(row["module"], row["name"])
                for row in kerntide.answer("functions", *arguments)["tables"]["functions"]}
    with loaded("edu_plain"):
        assert listed("kernel", "edu_int*") == {("edu_plain", "edu_interrupt")}
        assert ("kernel", "vfs_read") in listed("kernel", "vfs_*")


def test_a_kernel_function_has_only_the_targets_calls_with_their_arguments(kerntide):
    with running(kerntide, *COPY[:4]):
        trace = kerntide.record(*COPY, options=[*functions("kernel:vfs_write", "write_null"),
                                                "--probe-events", "all"])
    assert counts_of(trace) == {"vfs_write": (50, 0), "write_null": (50, 0)}
    calls = fields_of(trace, "--event", "probe:vfs_write")
    assert [(call["count"], call["result"]) for call in calls] == [(123, 123)] * 50
    for call in events_of(trace, "--event", "probe:write_null"):
        assert call["stack"][:3] == ["write_null", "vfs_write", "ksys_write"]
        assert "write" in call["stack"]


def test_an_interrupt_handler_is_timed_whatever_it_interrupts(kerntide, figure):
    with loaded("edu_plain"), running(kerntide, *SPIN), running(kerntide, *SPIN):
        trace = kerntide.record(*raise_interrupts(100),
                                options=functions("edu_plain:edu_interrupt"))
    row, measured = rows_of(trace)["edu_interrupt"], driver_counters(trace.recording.stdout)
    figure(f"{row['total_us']} us; by the driver {measured['handler_ns'] / 1000} us")
    assert (row["module"], row["count"]) == ("[edu_plain]", 100)
    assert row["min_us"] == approx(500, rel=0.05)


def test_the_kernels_own_handlers_are_timed_when_they_interrupt_another_program(kerntide):
    # The kernel calls the first for each interrupt of a device, and the second for each softirq
    # that runs tasklets.
    options = [*functions("kernel:add_interrupt_randomness", "kernel:tasklet_action"),
               "--probe-events", "all"]
    with loaded("edu_plain"), running(kerntide, "taskset", "-c", 0, *SPIN):
        irq = int(re.search(r"^ *(\d+):.*edu_plain$", Path("/proc/interrupts").read_text(),
                            re.M)[1])
        Path(f"/proc/irq/{irq}/smp_affinity_list").write_text("0")
        before = kernel_count("interrupts", irq), kernel_count("softirqs", "TASKLET")
        trace = kerntide.record("taskset", "-c", 1, *raise_interrupts(100), options=options)
        interrupts = kernel_count("interrupts", irq) - before[0]
        softirqs = kernel_count("softirqs", "TASKLET") - before[1]
    assert interrupts == 100 and softirqs > 0
    calls = fields_of(trace, "--event", "probe:add_interrupt_randomness")
    assert sum(call["irq"] == irq for call in calls) == interrupts
    assert counts_of(trace)["tasklet_action"] == (softirqs, 0)


@pytest.mark.parametrize("name", ["edu_interrupt", "edu_interr*"])
def test_a_module_that_is_loaded_later_is_timed(kerntide, name):
    before = defined_probes()
    options = ["-a", *functions(f"edu_plain:{name}"), "--probe-events", "all"]
    with recording(kerntide, *options) as trace:
        with loaded("edu_plain"):
            wait_until(lambda: any("edu_interrupt" in line and line.startswith("p")
                                   for line in defined_probes() - before), "it has its probes", 30)
            output_of(*raise_interrupts(20))
    assert counts_of(trace) == {"edu_interrupt": (20, 0)}
    assert {int(str(call["result"]), 0) for call in fields_of(trace)} == {1}


def test_a_pattern_past_the_limit_is_refused(kerntide):
    error = kerntide.run("record", *functions("kernel:*"), "--", "true", status=125).stderr
    assert "the limit is 256" in error


def test_the_whole_machine_has_every_process_of_a_program(kerntide):
    trace = kerntide.record("sh", "-c", '"$0" threads 200 & "$0" fork 100; wait', TIMED,
                            options=["-a", *functions(f"{TIMED}:tiny")])
    assert counts_of(trace) == {"tiny": (607, 0)}


def test_this_kernel_keeps_a_programs_probes_as_its_threads_end(kerntide):
    trace = kerntide.record("sh", "-c", '"$0" threads 500; "$0" jump 100', TIMED,
                            options=[*functions("tiny", "maybe_jump"), "--probe-events", "all"])
    assert counts_of(trace) == {"tiny": (1000, 0), "maybe_jump": (75, 25)}
    assert {tuple(call["stack"][:2]) for call in events_of(trace)} == {
        ("tiny", "call_tiny"), ("maybe_jump", "one_round")}
