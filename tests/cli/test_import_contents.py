"""What perf and simpleperf store about stacks, names and time."""

import gzip
import shutil
import time

import pytest

from support import perf_data as perf
from support import simpleperf
from support.binutils import build_id
from support.foreign import map_program, perf_script, written
from support.perf_data import MS, Event, PerfData
from support.simpleperf import Simpleperf

DAYS = 3 * 86_400_000 * MS


def with_lbr(programs, kind=0, **options):
    data = PerfData(Event(fields=perf.USUAL_FIELDS | perf.BRANCH_STACK,
                          branches=perf.USER_CALL_STACK | kind), **options)
    data.name_thread("shares")
    return data, map_program(data, programs.build("shares.c", "-g0"))


def call_with_lbr(data, at, *stack):
    """The chain of frame pointers leads astray, as it does in code without them."""
    calls = [(at[caller], at[callee] - 2) for caller, callee in zip(stack, stack[1:])]
    data.sample(at[stack[-1]], [perf.USER_CONTEXT, at[stack[-1]], 0x1234],
                rest=data.branch_stack(calls[::-1]))


@pytest.mark.parametrize("kind, order", [
    (0, "<"), (perf.BRANCH_INDEX, ">"), (perf.BRANCH_INDEX | perf.BRANCH_COUNTERS, "<")])
def test_user_stacks_come_from_last_branch_records(kerntide, programs, kind, order):
    data, at = with_lbr(programs, kind, order=order)
    call_with_lbr(data, at, "main", "sixty", "ten")
    data.add(perf.KSYMBOL, data.pack("QIHH", perf.KERNEL_CODE, 16, 1, 0) + perf.padded("fault"))
    data.sample(perf.KERNEL_CODE,
                [perf.KERNEL_CONTEXT, perf.KERNEL_CODE, perf.USER_CONTEXT, at["thirty"]],
                mode=perf.KERNEL, rest=data.branch_stack([(at["main"], at["thirty"] - 2)]))
    trace = written(kerntide, data.as_file())
    assert trace.stacks() == {("main", "sixty", "ten"): 1, ("main", "thirty", "fault"): 1}
    assert "frame pointers" not in trace.warnings() and "branch stacks" not in trace.warnings()


def test_perf_finds_the_same_callers_in_last_branch_records(kerntide, programs):
    data, at = with_lbr(programs, perf.BRANCH_INDEX)
    call_with_lbr(data, at, "main", "sixty", "ten")
    trace = written(kerntide, data.as_file())
    (stack,) = trace.stacks()
    assert tuple(perf_script(trace, "-F", "ip,sym").split()[::-2]) == stack


@pytest.mark.parametrize("feature", [perf.CPU_CAPABILITIES, perf.PMU_CAPABILITIES, perf.CPU_ID])
def test_a_stack_that_fills_the_branch_records_is_truncated(kerntide, programs, feature):
    data, at = with_lbr(programs)
    depth = data.pack("I", 1) + data.string("branches") + data.string("16")
    data.features[feature] = {
        perf.CPU_CAPABILITIES: depth, perf.CPU_ID: data.string("GenuineIntel,6,63,2"),
        perf.PMU_CAPABILITIES: data.pack("I", 1) + depth + data.string("cpu_core")}[feature]
    call_with_lbr(data, at, *["ten"] * 16)
    call_with_lbr(data, at, *["sixty"] * 17)
    trace = written(kerntide, data.as_file())
    assert trace.stacks() == {("ten",) * 16: 1, ("[truncated]", *["sixty"] * 17): 1}


@pytest.mark.parametrize("place", ["pipe", "big-endian pipe", "header", "types", "update"])
def test_a_tracepoint_is_named_wherever_its_name_is(kerntide, place):
    data = PerfData(Event("", perf.TRACEPOINT, 311, 1), Event("", perf.TRACEPOINT, 5, 1),
                    order=">" if "big" in place else "<")
    tracing = data.tracing_data(
        {"ftrace": {"print": 5}, "net": {"drop": 31}, "disk": {"seek": 310, "flush": 311}})
    if place == "header":
        data.features[perf.TRACING_FEATURE] = tracing
    elif "pipe" in place:
        data.records.append(
            data.record(perf.TRACING_DATA, data.pack("II", len(tracing), 0)) + tracing)
    for number, (config, name) in enumerate([(311, "disk:flush"), (5, "ftrace:print")], 1):
        if place == "types":
            data.records.append(
                data.record(perf.EVENT_TYPE, data.pack("Q", config) + perf.padded(name)))
        if place == "update":
            data.records.append(
                data.record(perf.EVENT_UPDATE, data.pack("QQ", 2, number) + perf.padded(name)))
    data.run("f", samples=2).run("f", event=1)
    trace = written(kerntide, data.as_file() if place == "header" else data.as_pipe())
    assert trace.totals("source") == {"disk:flush": 2, "ftrace:print": 1}


def test_a_build_id_may_come_after_its_mapping_in_a_pipe(kerntide, programs):
    data, program = PerfData(), programs.build("shares.c", "-g0")
    at = map_program(data, program, identity=None)
    data.sample(at["ten"])
    data.records += [data.record(perf.FINISHED_ROUND)] * 3
    data.records.append(data.build_id(program, build_id(program)))
    assert written(kerntide, data.as_pipe()).totals("function") == {"ten": 1}


@pytest.mark.parametrize("path, copy", [("/gone/shares", "elf"), ("/gone/shares", ""),
                                        ("[vdso]", "vdso")])
def test_perfs_cache_has_the_binaries_that_are_gone(kerntide, programs, path, copy):
    data, program = PerfData(), programs.build("shares.c", "-g0", "-Wl,-z,noseparate-code")
    data.sample(map_program(data, program, path)["ten"])
    digits = build_id(program)
    cached = kerntide.folder / ".debug/.build-id" / digits[:2] / digits[2:] / copy
    cached.parent.mkdir(parents=True)
    shutil.copy(program, cached)
    trace = written(kerntide, data.as_file())
    assert trace.totals("function", env={"HOME": str(kerntide.folder)}) == {"ten": 1}


def test_perfs_cache_names_the_kernel_of_another_machine_and_boot(kerntide):
    data, start, digits = PerfData(), 0xffffffff93000000, "5a" * 20
    data.features[perf.BUILD_IDS] = data.build_id("[kernel.kallsyms]", digits, perf.KERNEL)
    data.map_kernel("[kernel.kallsyms]_text", start, 0x1000000, start)
    data.sample(start + 0x210, mode=perf.KERNEL)
    cached = kerntide.folder / ".debug/[kernel.kallsyms]" / digits / "kallsyms"
    cached.parent.mkdir(parents=True)
    cached.write_text("".join(f"{0xffffffff81000000 + offset:x} T {name}\n" for offset, name in [
        (0, "_stext"), (0x100, "before"), (0x200, "wanted"), (0x300, "after"), (0x400, "_etext")]))
    trace = written(kerntide, data.as_file())
    assert trace.totals("function", env={"HOME": str(kerntide.folder)}) == {"wanted": 1}


@pytest.mark.parametrize("kind", [PerfData, Simpleperf])
@pytest.mark.parametrize("offset", [-DAYS, DAYS])
def test_a_description_from_another_day_does_not_lengthen_the_trace(kerntide, kind, offset):
    data = kind()
    data.time = 2 * DAYS
    data.run("f", samples=20)
    data.map("/jit/code", 0x1000, time=data.time + offset)
    data.add(perf.COMM, data.pack("II", 7, 7) + perf.padded("idler"), time=data.time + offset)
    data.run("f", samples=21)
    summary = written(kerntide, data.as_file()).summary()
    assert (summary["duration_ms"], summary["samples"]) == (41, 41)


@pytest.mark.parametrize("source", ["clock data", "real time", "simpleperf"])
def test_the_start_has_its_date(kerntide, source):
    start = 1_700_000_000
    data = (Simpleperf(timestamp=start + 2) if source == "simpleperf" else
            PerfData(Event(clock=time.CLOCK_REALTIME if source == "real time" else 1)))
    data.time = (start if source == "real time" else 50) * 1000 * MS
    if source == "clock data":
        data.features[perf.CLOCK_DATA] = data.pack("IIQQ", 1, 1, (start - 10) * 1000 * MS,
                                                   40_000 * MS)
    data.run("f")
    data.time += 1998 * MS
    trace = written(kerntide, data.run("f").as_file())
    trace.run("export", "--format", "pprof", "-o", "profile")
    time_nanos = simpleperf.message([(9, start * 1000 * MS)])
    assert time_nanos in gzip.decompress((kerntide.folder / "profile").read_bytes())


def test_off_cpu_totals_have_names_and_leave_the_duration_alone(kerntide, programs):
    data = PerfData(Event(), Event("offcpu-time", perf.SOFTWARE, 10, 250 * MS))
    at = map_program(data, programs.build("shares.c", "-g0"))
    data.run("f", samples=11)
    data.add(perf.EXIT, data.pack("4IQ", 100, 1, 100, 1, data.time))
    data.time = 2**64 - 2**32 - 250 * MS
    data.sample(at["ten"], [perf.USER_CONTEXT, at["ten"], at["main"]], event=1)
    trace = written(kerntide, data.as_file())
    assert trace.totals("function", "--source", "offcpu-time", column="ms") == {"ten": 250}
    assert trace.summary()["duration_ms"] == 11


def test_a_list_of_mappings_that_perf_cut_short_is_named(kerntide):
    data = PerfData()
    data.map_file("/gone/lib.so", 0x1000, 0x1000, misc=perf.MAPS_TIMED_OUT, time=0)
    data.sample(0x9000)
    assert "--proc-map-timeout" in written(kerntide, data.as_file()).warnings()


@pytest.mark.parametrize("form", [simpleperf.FILES, simpleperf.FILES_2, simpleperf.FILE])
def test_simpleperfs_own_symbols_name_every_kind_of_code(kerntide, form):
    trace = written(kerntide, simpleperf.app(form).as_file())
    assert trace.stacks() == {simpleperf.APP_STACK: 1}
    assert trace.warnings() == ""


def test_simpleperfs_first_mappings_and_data_may_be_compressed(kerntide):
    data = simpleperf.app()
    sample = data.records.pop()
    data.features[simpleperf.FIRST_MAPPINGS] = b"".join(data.compress(perf.COMPRESSED, 99).records)
    data.records = [sample]
    trace = written(kerntide, data.compress(perf.COMPRESSED, 99).as_file())
    assert trace.stacks() == {simpleperf.APP_STACK: 1}


@pytest.mark.parametrize("piece_size", [None, 60_000])
def test_simpleperfs_kallsyms_may_be_long_or_split(kerntide, piece_size):
    data, start, module = Simpleperf(), 0xffffffc008000000, 0xffffffc001000000
    text = f"{start:x} T _stext\n" + "".join(
        f"{start + 16 * number:x} t kernel_{number}\n" for number in range(1, 4000))
    text += f"{module:x} t wifi_poll\t[wifi]\n{module + 64:x} t wifi_stop\t[wifi]\n"
    data.add_own(simpleperf.KALLSYMS, simpleperf.sized(text.encode()), piece_size)
    data.map_kernel("[kernel.kallsyms]", 0, 2**64 - 1)
    data.map_kernel("/vendor/lib/modules/wifi.ko", module, 0x1000)
    data.add_own(simpleperf.CALL_CHAIN, data.pack("II3Q", 100, 100, 0, data.time, 0))
    data.sample(module + 8, [module + 8, start + 16 * 3900], mode=perf.KERNEL)
    assert written(kerntide, data.as_file()).stacks() == {("kernel_3900", "wifi_poll"): 1}


def test_simpleperf_names_its_events_and_adds_ids_later(kerntide):
    data = Simpleperf(Event("cpu-cycles", perf.HARDWARE), Event("raw-l1d-cache", 4, 4))
    data.add_own(simpleperf.EVENT_IDS, data.pack("3Q", 1, 1, 77))
    data.run("f").run("f", event=1, samples=2)
    data.records[-1] = data.records[-1][:8] + data.pack("Q", 77) + data.records[-1][16:]
    trace = written(kerntide, data.as_file())
    assert trace.totals("source") == {"cpu-cycles": 1, "raw-l1d-cache": 2}


def test_a_thread_that_simpleperf_saw_switched_out_waits_until_its_next_sample(kerntide):
    data = Simpleperf(Event(), Event("sched:sched_switch", perf.TRACEPOINT, 90, 1),
                      trace_offcpu="true")
    data.run("f").run("schedule", event=1)
    data.time += 29 * MS
    trace = written(kerntide, data.run("f").as_file())
    assert trace.summary()["switches"] == 2
    assert "each wait lasts until its thread's next sample" in trace.warnings()
