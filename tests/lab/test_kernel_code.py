"""Kernel code that comes and goes during a recording keeps its names."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab.rig import EDU_LOAD, EDU_SPLIT, LAB_WORK, PROGRAMS, loaded, recording, running
from support.binutils import output_of
from support.processes import let_run, read_pid, wait_until
from support.tool import finish


def wait_until_read(trace, module):
    """On a busy host, an emulated recorder needs many seconds to read kallsyms."""
    wait_until(lambda: module in trace.totals("module"), f"{module} is in the trace")


@pytest.fixture(scope="module")
def transient(module_kerntide):
    """Two modules in turn, which the kernel is free to put at the same address."""
    with recording(module_kerntide, "-a", "--profile", "driver", output="modules.tide") as trace:
        with loaded("edu_demo"):
            finish(module_kerntide.spawn(EDU_LOAD, "--seconds", 3, "--interrupts"))
            wait_until_read(trace, "[edu_demo]")
        with loaded("lab_work"):
            (LAB_WORK / "thread_ms").write_text("2000")
            wait_until_read(trace, "[lab_work]")
    return trace


@pytest.fixture(scope="module")
def bpf_rows(module_kerntide):
    with running(module_kerntide, PROGRAMS / "bpf_spin", "loaded_before", 100_000) as early:
        pid = read_pid(early)
        with recording(module_kerntide, "-a", output="bpf.tide") as trace:
            let_run(pid, 300)
            finish(module_kerntide.spawn(PROGRAMS / "bpf_spin", "loaded_during", 500))
    return trace.rows("process,module,function")


@pytest.mark.parametrize("process, module, functions", [
    ("edu-load", "[edu_demo]", list(EDU_SPLIT)),
    ("lab_thread", "[lab_work]", ["lab_compute"]),
])
def test_a_module_loaded_and_unloaded_keeps_its_names(transient, process, module, functions):
    rows = [row for row in transient.rows("process,module,function") if row["process"] == process]
    assert {(row["module"], row["function"]) for row in rows[:len(functions)]} == {
        (module, function) for function in functions}, transient.warnings()
    named = sum(row["samples"] for row in rows if row["function"] in functions)
    assert named > 0.75 * sum(row["samples"] for row in rows), rows[:8]


@pytest.fixture
def on_freed_code():
    """Loads lab_work where kallsyms still lists the start-up code of configfs."""
    for _ in range(10):
        with ExitStack() as modules:
            output_of("modprobe", "configfs")
            modules.callback(output_of, "rmmod", "configfs")
            modules.enter_context(loaded("lab_work"))
            symbols = Path("/proc/kallsyms").read_text()
            freed, new = (re.findall(rf"(?m)^(\w+)\w{{3}} \w {name}\t", symbols)
                          for name in ("configfs_init", "lab_compute"))
            if freed == new:
                yield
                return
    pytest.skip("this kernel lists no start-up code where it puts a newer module")


def test_a_module_is_not_taken_for_the_freed_code_of_an_older_one(kerntide, on_freed_code):
    with recording(kerntide, "-a") as trace:
        (LAB_WORK / "thread_ms").write_text("500")
    assert "lab_compute" in trace.totals("function") and "[configfs]" not in trace.totals("module")


def test_cached_symbols_follow_modules_and_bpf_programs(kerntide, cache):
    entry = cache / "kernel-symbols.kerntide-cache"

    def key():
        kerntide.record("true")
        return entry.read_bytes()[:16]

    keys = [key()]
    with loaded("lab_work"):
        keys.append(key())
    with loaded("lab_work"):
        keys.append(key())
        stored = entry.stat().st_ino
        with running(kerntide, PROGRAMS / "bpf_spin", "not_cached", 100_000) as program:
            read_pid(program)
            with recording(kerntide, "-a", output="all.tide") as trace:
                wait_until_read(trace, "[bpf]")
                (LAB_WORK / "thread_ms").write_text("2000")
                wait_until_read(trace, "[lab_work]")
        assert entry.stat().st_ino == stored
    assert len(set(keys)) == 3
    functions = trace.totals("function")
    assert "lab_compute" in functions
    assert any(function.endswith("_not_cached") for function in functions)


def test_the_handler_of_an_unloaded_module_keeps_its_module(transient):
    rows = transient.table("handlers", "interrupts")
    assert [row["module"] for row in rows if row["name"] == "edu_demo"] == ["[edu_demo]"]


def test_a_kernel_thread_has_its_name_and_only_kernel_time(transient):
    (row,) = [row for row in transient.table("processes", "report", "--system")
              if row["process"] == "lab_thread"]
    assert row["user_ms"] == 0 and 0 < row["kernel_ms"] < 2300
    stacks = [stack for stack in transient.stacks() if "lab_compute" in stack]
    assert stacks and all("kthread" in stack and "[truncated]" not in stack for stack in stacks)


@pytest.mark.parametrize("name", ["loaded_before", "loaded_during"])
def test_a_bpf_program_has_its_name(bpf_rows, name):
    (row,) = [row for row in bpf_rows
              if re.fullmatch(rf"bpf_prog_\w{{16}}_{name}", row["function"])]
    assert (row["module"], row["process"]) == ("[bpf]", "bpf_spin")
    assert row["samples"] >= 20
    assert [other for other in bpf_rows if other["pid"] == row["pid"]
            and other["module"] in ("[bpf]", "[unknown]")] == [row]
