"""perf.data files from other machines and other versions of perf."""

import socket

import pytest

from support import perf_data as perf
from support.binutils import code_segment_bias, functions
from support.foreign import perf_script, public_recordings, written
from support.perf_data import MS, Event, PerfData

STACKS = {("start", "parse"): 30, ("start", "parse", "scan"): 20, ("start", "emit"): 10}
FORMS = [PerfData.as_file, PerfData.as_pipe]


def known(*events, **options):
    data = PerfData(*events, **options)
    data.name_thread("worker")
    for stack, samples in STACKS.items():
        data.run(*stack, samples=samples)
    return data


def assert_known(trace):
    assert trace.stacks() == STACKS
    (row,) = trace.rows("thread")
    assert (row["thread"], row["tid"], row["ms"]) == ("worker", 100, 60)
    assert trace.summary()["finished"]


@pytest.mark.parametrize("path, samples", public_recordings())
def test_a_public_recording_gives_every_sample(kerntide, path, samples):
    kerntide.run("import", path)
    summary = kerntide.trace().summary()
    assert (summary["samples"], summary["finished"]) == (samples, True)
    assert sum(kerntide.trace(path).totals("source").values()) == samples


@pytest.mark.parametrize("order", "<>")
def test_perf_reads_the_files_that_these_tests_write(kerntide, order):
    trace = written(kerntide, known(order=order).as_file())
    assert perf_script(trace, "-F", "comm,tid,period").split() == ["worker", "100", str(MS)] * 60


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order, size", [("<", 64), ("<", 72), ("<", 96), ("<", 136), ("<", 256),
                                         (">", 80), (">", 128)])
def test_byte_order_and_attribute_size_make_no_difference(kerntide, form, order, size):
    assert_known(written(kerntide, form(known(order=order, attribute_size=size))))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("header_size", [72, 104])
def test_the_first_version_of_the_format_is_read(kerntide, order, header_size):
    data = known(order=order, attribute_size=64).as_file(header_size, magic=b"PERFFILE")
    assert_known(written(kerntide, data))


def test_events_may_be_described_after_the_data(kerntide):
    assert_known(written(kerntide, known().as_file(events_last=True)))


@pytest.mark.parametrize("features_first", [False, True])
def test_a_pipe_may_name_its_events_before_or_after_describing_them(kerntide, features_first):
    data = PerfData(Event("first/a/", 8, 1), Event("second/b/", 9, 2))
    data.run("f", samples=2).run("f", samples=3, event=1)
    trace = written(kerntide, data.as_pipe(features_first))
    assert trace.totals("source") == {"first/a/": 2, "second/b/": 3}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", [perf.COMPRESSED, perf.COMPRESSED2])
@pytest.mark.parametrize("chunk_size", [13, 60000])
def test_records_may_straddle_compressed_chunks(kerntide, form, kind, chunk_size):
    assert_known(written(kerntide, form(known().compress(kind, chunk_size))))


@pytest.mark.parametrize("identity", [perf.ID, perf.IDENTIFIER])
def test_each_kind_of_core_is_a_source_of_its_own(kerntide, identity):
    fields = perf.USUAL_FIELDS & ~perf.IDENTIFIER | identity
    data = PerfData(Event("cpu_atom/cycles/", perf.HARDWARE, 8 << 32, 1000, fields),
                    Event("cpu_core/cycles/", perf.HARDWARE, 4 << 32, 5000, fields),
                    Event("dummy:HG", perf.SOFTWARE, 9, 1, fields))
    data.run("f", samples=3).run("f", samples=7, event=1)
    assert written(kerntide, data.as_file()).totals("source", column="value") == {
        "cpu_atom/cycles/": 3000, "cpu_core/cycles/": 35000}


@pytest.mark.parametrize("form", FORMS)
def test_payloads_outside_their_records_are_passed_over(kerntide, form):
    data = known()
    payload = data.records[-1] * 2
    data.records[5:5] = [
        data.record(perf.AUXTRACE, data.pack("Q32x", len(payload))) + payload,
        data.record(perf.TRACING_DATA, data.pack("I4x", len(payload))) + payload,
        data.record(200, bytes(16)),
    ]
    trace = written(kerntide, form(data))
    assert_known(trace)
    assert "processor traces" in trace.warnings()


def test_what_cannot_be_carried_over_is_named(kerntide):
    fields = perf.USUAL_FIELDS | perf.RAW | perf.BRANCH_STACK | perf.REGS_USER | perf.STACK_USER
    data = PerfData(Event("sched:sched_switch", perf.TRACEPOINT, 300, 1, fields),
                    architecture="riscv64")
    data.map("/made-up/libarm.so", 0x10000)
    raw, branches = data.pack("I4x", 4), data.pack("Q48x", 2)
    registers, stack = data.pack("Q24x", 2), data.pack("Q64xQ", 64, 64)
    data.sample(0x10010, rest=raw + branches + registers + stack)
    warnings = kerntide.run("import", written(kerntide, data.as_file()).path).stderr
    for omission in ("tracepoint fields", "branch stacks", "stack copies"):
        assert omission in warnings
    assert kerntide.trace().totals("module") == {"libarm.so": 1}


def test_lost_samples_are_counted_once(kerntide):
    data = known()
    data.add(perf.LOST, data.pack("QQ", 1, 40))
    data.add(perf.LOST, data.pack("QQ", 1, 2))
    # perf ends with each event's total, which has no time.
    data.add(perf.LOST_SAMPLES, data.pack("Q", 42), time=0)
    trace = written(kerntide, data.as_file())
    assert trace.summary()["lost"] == 42
    assert "lost" in trace.warnings()


def test_a_mapping_applies_from_its_time_wherever_it_is_in_the_file(kerntide):
    data = PerfData()
    data.map("/made-up/first.so", 0x10000)
    for _ in range(10):
        data.sample(0x10010)
    data.records.append(data.record(perf.FINISHED_ROUND))
    data.map("/made-up/second.so", 0x10000, time=data.time - 3 * MS + 1)
    assert written(kerntide, data.as_file()).totals("module") == {"first.so": 7, "second.so": 3}


def test_messages_that_perf_printed_after_a_pipe_cost_no_samples(kerntide):
    data = known().as_pipe() + b"[ perf record: Woken up 1 times to write data ]\n"
    assert written(kerntide, data).stacks() == STACKS


@pytest.mark.parametrize("symbol, distance", [("_stext", 0), ("_text", 0x10000)])
def test_an_arm64_kernels_addresses_count_from_the_start_of_its_code(kerntide, symbol, distance):
    data, start = PerfData(architecture="aarch64", kernel="6.1.0-made-up"), 0xffff800008000000
    data.add(perf.MMAP, data.pack("iIQQQ", -1, 0, start, 0x1000000, start)
             + perf.padded(f"[kernel.kallsyms]{symbol}"), perf.KERNEL)
    data.sample(start + distance + 0x1234, mode=perf.KERNEL)
    (row,) = written(kerntide, data.as_file()).table("samples", "report", "--zoom", "[kernel]",
                                                     "--bucket", 4)
    assert row["bucket"] == "0x1234"


def running_shares(programs, misc=0, major=254, **options):
    """Processes 100 and 200 with shares.c mapped by its inode, and an address in each function."""
    program, start = programs.build("shares.c", "-g0"), 0x10000
    data = PerfData(**options)
    data.texts[perf.HOSTNAME] = socket.gethostname()
    for pid in 100, 200:
        data.name_thread("shares", pid)
        data.add(perf.MMAP2, data.pack("IIQQQIIQQII", pid, pid, start, 0x10000, 0, major, 1,
                                       program.stat().st_ino, 0, 5, 2)
                 + perf.padded(str(program)), perf.USER | misc, pid)
    bias = start - code_segment_bias(program)
    return data, {name: bias + code.start + 2 for name, code in functions(program).items()}


@pytest.mark.parametrize("order", "<>")
def test_deferred_user_chains_join_their_samples_by_cookie(kerntide, programs, order):
    data, at = running_shares(programs, order=order)
    # The cookies look like addresses, so that taking one for a frame would show.
    first, second, third = at["main"], at["main"] + 1, at["main"] + 2
    data.run("read", "copy", samples=3, cookie=first)
    data.run("write", pid=200, cookie=second)
    data.sample(at["ten"], [perf.DEFERRED_CONTEXT, third])
    data.run("tick")
    data.deliver(second, at["thirty"], at["main"], pid=200)
    data.deliver(first, at["sixty"], at["main"])
    data.deliver(third, at["ten"], at["main"])
    trace = written(kerntide, data.as_file())
    assert trace.stacks() == {("main", "sixty", "read", "copy"): 3, ("main", "thirty", "write"): 1,
                              ("main", "ten"): 1, ("tick",): 1}
    assert "other kinds" not in trace.warnings() and "never came" not in trace.warnings()
    assert trace.totals("function", "--from", "3.5ms", "--to", "4.5ms") == {"write": 1}


def test_a_deferred_chain_that_never_comes_leaves_the_stack_truncated(kerntide, programs):
    data, at = running_shares(programs)
    trace = written(kerntide, data.run("exit", cookie=at["main"]).as_file())
    assert trace.stacks() == {("[truncated]", "exit"): 1}
    assert "deferred user stack of 1 sample never came" in trace.warnings()


@pytest.mark.parametrize("major", [0, 254])
def test_an_inode_that_was_flagged_as_a_build_id_still_names_its_file(kerntide, programs, major):
    data, at = running_shares(programs, misc=perf.HAS_BUILD_ID, major=major)
    data.sample(at["sixty"])
    assert written(kerntide, data.as_file()).totals("function") == {"sixty": 1}
