"""A jitdump gives generated code the names, lines and unwind rules that it had at each time."""

import platform
import subprocess

import pytest

from support.checks import assert_whole_stacks, stacks_through
from support.foreign import perf_record
from support.machine import find_tool
from support.processes import wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")

CALLEES = {"run_first": "first", "run_second": "second", "run_moved": "second",
           "run_third": "third"}


def assert_named_in_time(trace, least=0.97):
    for caller, callee in CALLEES.items():
        leaves = [stack[-1] for stack, count in stacks_through(trace, caller).items()
                  for _ in range(count) if stack[-1] in (*CALLEES.values(), "[unknown]")]
        assert leaves.count(callee) >= max(20, least * len(leaves)), (caller, leaves)


@pytest.mark.parametrize("clock", ["monotonic", "cycles"])
def test_code_that_is_replaced_or_moves_has_the_name_of_its_time(kerntide, programs, clock):
    trace = kerntide.record(programs.build("jitdump.c"), clock)
    assert_named_in_time(trace)
    assert "generated code" not in trace.warnings()


def test_a_log_that_is_written_only_at_exit_is_replayed_to_each_sample(kerntide, programs):
    assert_named_in_time(kerntide.record(programs.build("jitdump.c"), "buffered"), least=0.6)


def generated_lines(trace):
    query = ("select distinct f.function, f.file, f.line from samples s, frames(s.stack_id) f "
             "where f.module = '[jit]'")
    rows = trace.kerntide.answer("query", query, trace.path)["tables"]["result"]
    return {(row["function"], row["file"], row["line"]) for row in rows}


@pytest.mark.parametrize("options", [(), ("--circular", "8M")])
def test_its_lines_and_cfi_are_used(kerntide, programs, options):
    trace = kerntide.record(programs.build("jitdump.c"), "cfi", options=options)
    loops = {(name, "/scripts/shop.toy", line)
             for name, line in (("first", 11), ("second", 21), ("third", 31))}
    entries = {(name, file, line - 1) for name, file, line in loops}
    assert generated_lines(trace) - entries == loops
    assert_whole_stacks(trace, "main", "run_third", "third")


def test_a_containers_jitdump_is_found_though_it_is_gone_at_the_end(kerntide, programs, unshare):
    script = ('exec <"$0" && mount -t tmpfs none /tmp && cd /tmp && cat >jit && chmod +x jit && '
              "exec ./jit")
    assert_named_in_time(kerntide.record(*unshare, "--pid", "--fork", "sh", "-c", script,
                                         programs.build("jitdump.c")))


def test_a_damaged_record_is_skipped_and_named_in_a_warning(kerntide, programs):
    trace = kerntide.record(programs.build("jitdump.c"), "damaged")
    assert "a record in it is damaged" in trace.warnings()
    assert_named_in_time(trace)


def test_what_a_forked_child_writes_again_costs_no_name(kerntide, programs):
    assert_named_in_time(kerntide.record(programs.build("jitdump.c"), "repeated"))


DWARF_STACKS = ["--call-graph", "dwarf,2048"]


def recorded_by_perf(kerntide, programs, *options):
    return perf_record(kerntide, programs.build("jitdump.c"), "cfi",
                       options=[*DWARF_STACKS, *options])


def test_perfs_samples_get_the_names_lines_and_cfi_of_their_time(kerntide, programs):
    trace = recorded_by_perf(kerntide, programs, "-k", "mono")
    assert_named_in_time(trace)
    assert ("third", "/scripts/shop.toy", 31) in generated_lines(trace)
    assert "generated code" not in trace.warnings()


def test_on_perfs_own_clock_an_address_that_was_reused_has_no_name(kerntide, programs):
    trace = recorded_by_perf(kerntide, programs)
    assert not {"first", "third"} & set(trace.shares())
    assert all("run_moved" in stack for stack in stacks_through(trace, "second"))
    assert "perf record -k mono" in trace.warnings()


def test_a_jitdump_that_has_moved_since_perf_ran_is_asked_for(kerntide, programs):
    trace = recorded_by_perf(kerntide, programs, "-k", "mono")
    (dump,) = kerntide.folder.glob("jit-*.dump")
    (kerntide.folder / "copies").mkdir()
    dump.rename(kerntide.folder / "copies" / dump.name)
    assert f"{dump} is not here" in trace.warnings()
    kerntide.run("import", trace.path, "--symbols", "copies")
    assert_named_in_time(kerntide.trace())


def test_symbolize_takes_a_later_jitdump_but_not_for_an_address_that_was_reused(kerntide, programs):
    recorder = kerntide.start("record", "--", programs.build("jitdump.c"), "buffered", "held",
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL)
    assert recorder.wait() == 0
    trace = kerntide.trace()
    assert "had not written all of its jitdump" in trace.warnings()
    recorder.stdin.close()
    (dump,) = kerntide.folder.glob("jit-*.dump")
    wait_until(lambda: dump.stat().st_size, "the log is written")
    trace.run("symbolize", "--symbols", kerntide.folder)
    assert_whole_stacks(trace, "main", "run_moved", "second")
    assert not {"first", "third"} & set(trace.shares())
    assert ("second", "/scripts/shop.toy", 21) in generated_lines(trace)


SCRIPT = """function leaf(seed) {
  for (let i = 0; i < 1e5; i++) seed = (seed * 31 + i) | 0;
  return seed;
}
while (process.cpuUsage().user < 400000) leaf(1);
"""


def test_node_gives_names_and_lines(kerntide):
    script = kerntide.folder / "busy.js"
    script.write_text(SCRIPT)
    trace = kerntide.record(find_tool("node"), "--perf-prof", "--no-turbo-inlining", script)
    row = next(row for row in trace.rows("function,line") if "leaf" in row["function"])
    assert row["percent"] > 15
    assert "busy.js:2" in row["line"]


def test_perfs_recording_of_node_without_a_map_gets_nodes_own_step(kerntide):
    trace = perf_record(kerntide, find_tool("node"), "-e", SCRIPT)
    assert "no perf map was found on this machine" in trace.warnings()
    assert "--perf-basic-prof" in trace.warnings()
