"""Runs kerntide on mock PMUs, which refuse what Linux's drivers refuse, and lists what it opened.

    pmu = mock_pmu("sapphire_rapids")
    kerntide.record("true", options=["-e", "cycles"], **pmu.options)
    assert {event.sample_period for event in pmu.opened()} == {2000003}

tests/programs/mock_pmu/preload.c says how an accepted event behaves.
"""

import os
import struct
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.machine import KERNTIDE
from support.programs import SOURCES
from support.sources import DEVICES

# Of every event that `rates` does not name. It is not 1, so that cycles cannot pass for time.
GHZ = 2

MODES = {"exclude_user", "exclude_kernel", "exclude_hv", "exclude_idle", "exclude_host",
         "exclude_guest"}
TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_HW_CACHE, TYPE_RAW = 0, 1, 3, 4
SAMPLE_TIME = 1 << 2
# The bits of perf_event_attr, from the lowest. precise_ip has the two without a name.
FLAGS = """disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle
    mmap comm freq inherit_stat enable_on_exec task watermark - - mmap_data sample_id_all
    exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec
    use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup
    text_poke build_id""".split()


@dataclass
class Pmu:
    """A folder of sysfs, and the driver of drivers.c that is behind it."""

    name: str
    driver: str
    type: int
    counters: int
    formats: dict
    events: dict
    files: dict = field(default_factory=dict)


X86_FORMATS = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
               "inv": "config:23", "cmask": "config:24-31"}
INTEL_EVENTS = {
    "cpu-cycles": "event=0x3c", "instructions": "event=0xc0", "branch-instructions": "event=0xc4",
    "branch-misses": "event=0xc5", "cache-references": "event=0x2e,umask=0x4f",
    "cache-misses": "event=0x2e,umask=0x41", "ref-cycles": "event=0x00,umask=0x03",
}
METRICS = ["retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops", "br-mispredict",
           "fetch-lat", "mem-bound"]
ARM_EVENTS = {
    "l1d_cache_refill": 0x03, "l1d_cache": 0x04, "inst_retired": 0x08, "br_mis_pred": 0x10,
    "cpu_cycles": 0x11, "mem_access": 0x13, "l2d_cache_refill": 0x17, "bus_cycles": 0x1d,
    "br_retired": 0x21, "stall_frontend": 0x23, "stall_backend": 0x24, "ll_cache_rd": 0x36,
    "ll_cache_miss_rd": 0x37, "op_retired": 0x3a, "op_spec": 0x3b, "stall_slot_backend": 0x3d,
    "stall_slot_frontend": 0x3e, "stall_slot": 0x3f,
}


def golden_cove(name):
    metrics = {f"topdown-{metric}": f"event=0x00,umask={0x80 + index:#x}"
               for index, metric in enumerate(METRICS)}
    return Pmu(name, "golden_cove", TYPE_RAW, 8, X86_FORMATS,
               {**INTEL_EVENTS, "slots": "event=0x00,umask=0x4", **metrics})


def apple(name, number):
    return Pmu(name, "apple", number, 10, {"event": "config:0-7"},
               {"cycles": "event=0x0002", "instructions": "event=0x008c"})


GRACEMONT = Pmu("cpu_atom", "gracemont", 40, 6, X86_FORMATS, {
    **INTEL_EVENTS, **{f"topdown-{metric}": f"event={code:#x},umask=0x0"
                       for metric, code in zip(METRICS, (0xc2, 0x73, 0x71, 0x74))}})
ZEN4 = Pmu("cpu", "zen4", TYPE_RAW, 6, {**X86_FORMATS, "event": "config:0-7,32-35"},
           {"cpu-cycles": "event=0x76", "instructions": "event=0xc0",
            "branch-misses": "event=0xc3"})
IBS = Pmu("ibs_op", "ibs", 41, 1, {"cnt_ctl": "config:19"}, {})
RAPL = Pmu("power", "rapl", 42, 4, {"event": "config:0-7"},
           {"energy-pkg": "event=0x02", "energy-pkg.scale": "2.3283064365386962890625e-10",
            "energy-pkg.unit": "Joules"}, {"cpumask": "0"})
NEOVERSE_V1 = Pmu("armv8_pmuv3_0", "pmuv3", 40, 6, {"event": "config:0-15"},
                  {name: f"event={code:#06x}" for name, code in ARM_EVENTS.items()},
                  {"caps/slots": "0x00000008"})

# The vendor, family and model of an x86 CPU, or the MIDR of each kind of arm64 core; the PMU of
# each kind of core; and other PMUs.
MACHINES = {
    "alder_lake": (("GenuineIntel", 6, 151), [golden_cove("cpu_core"), GRACEMONT], []),
    "sapphire_rapids": (("GenuineIntel", 6, 143), [golden_cove("cpu")], [RAPL]),
    "zen4": (("AuthenticAMD", 25, 17), [ZEN4], [IBS]),
    "graviton3": ((0x411fd401,), [NEOVERSE_V1], []),
    "apple_m1": ((0x611f0221, 0x611f0231),
                 [apple("apple_icestorm_pmu", 40), apple("apple_firestorm_pmu", 41)], []),
}


class Attempt:
    """One call of perf_event_open. `pmu` and `code` are None and 0 unless a mock PMU got it."""

    def __init__(self, line):
        pmu, *numbers, attributes = line.split()
        self.pmu = None if pmu == "-" else pmu
        # `leader` is the `id` of another, or 0.
        self.code, self.pid, self.cpu, self.id, self.leader, self.errno = map(int, numbers)
        (self.type, _, self.config, self.sample_period, self.sample_type, self.read_format, bits,
         _, self.config1, self.config2) = struct.unpack_from("<IIQQQQQQQQ",
                                                             bytes.fromhex(attributes))
        self.flags = {name for bit, name in enumerate(FLAGS) if bits >> bit & 1} - {"-"}
        self.precise_ip = bits >> 15 & 3
        # kerntide tries events on its own thread, and never reads those that it tries on a CPU.
        self.is_trial = self.pid == 0 or not (self.read_format or self.sample_type & SAMPLE_TIME)

    def __repr__(self):
        return f"Attempt({vars(self)})"


class MockPmu:
    """One of MACHINES. `env` makes a program see it.

    A hybrid one has its first kind of core on `cpus[0]`, and its second on `cpus[1]`; the words of
    `under` keep a program on those two. `rates` gives events in a nanosecond, by PMU and raw code.
    `cpu` replaces the machine's identity, and `counters` the number of its general counters.
    With `leaks_build_ids`, the kernel seems to have the fault of src/system/build_id_leak.h.
    """

    def __init__(self, library, folder, machine, linux="6.12", rates=None, cpu=None,
                 counters=None, leaks_build_ids=False):
        identity, cores, others = MACHINES[machine]
        self.folder = Path(folder)
        self.cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(self.cpus) < len(cores):
            pytest.skip("needs two CPUs")
        self.under = ["taskset", "-c", ",".join(map(str, self.cpus))]
        self.env = {"LD_PRELOAD": str(library), "MOCK_PMU": str(folder),
                    "ASAN_OPTIONS": "verify_asan_link_order=0"}
        if leaks_build_ids:
            self.env["MOCK_PMU_LEAKS_BUILD_IDS"] = "1"

        last = os.cpu_count() - 1
        spans = ([(self.cpus[0], self.cpus[1] - 1), (self.cpus[1], last)] if len(cores) > 1
                 else [(-1, -1)])
        major, minor = map(int, linux.split("."))
        lines = [f"{100 * major + minor} {GHZ} {len(cores + others)}"]
        for pmu, span in zip(cores + others, spans + [(-1, -1)] * len(others)):
            lines.append(f"{pmu.name} {pmu.driver} {pmu.type} {counters or pmu.counters} "
                         f"{span[0]} {span[1]}")
            self._add_to_sysfs(pmu)
            if pmu in cores and pmu.name != "cpu":
                first, end = span if len(cores) > 1 else (0, last)
                self._write(DEVICES / pmu.name / "cpus", f"{first}-{end}" if end > first else first)
        lines += [f"{pmu} {code} {rate}" for (pmu, code), rate in (rates or {}).items()]
        self._write("/machine", "\n".join(lines))
        self._identify(cpu or identity, [max(first, 0) for first, _ in spans])
        for name in ("software", "tracepoint", "kprobe", "uprobe", "msr"):
            if (DEVICES / name).exists():
                Path(f"{folder}{DEVICES}", name).symlink_to(DEVICES / name)
        (self.folder / "log").touch()
        (self.folder / "log").chmod(0o666)

    def _write(self, path, text):
        path = Path(f"{self.folder}{path}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")

    def _add_to_sysfs(self, pmu):
        files = {"type": pmu.type, **pmu.files,
                 **{f"format/{name}": bits for name, bits in pmu.formats.items()},
                 **{f"events/{name}": terms for name, terms in pmu.events.items()}}
        for name, text in files.items():
            self._write(DEVICES / pmu.name / name, text)

    def _identify(self, identity, first_cpus):
        if isinstance(identity[0], str):
            self._write("/proc/cpuinfo", "processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\n"
                        "model\t\t: {}\nstepping\t: 1".format(*identity))
            return
        for cpu, midr in zip(first_cpus, identity):
            self._write(f"/sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1",
                        f"{midr:#018x}")

    @property
    def options(self):
        """For `Kerntide.run` and its like."""
        return {"env": self.env, "under": self.under}

    def attempts(self):
        """Every call so far, in order."""
        return [Attempt(line) for line in (self.folder / "log").read_text().splitlines()]

    def groups(self):
        """Each group with a hardware event that was opened in earnest, as a list."""
        groups = {}
        for event in self.attempts():
            if not event.errno and not event.is_trial:
                groups.setdefault(event.leader or event.id, []).append(event)
        return [group for group in groups.values() if any(event.pmu for event in group)]

    def opened(self):
        """The hardware events that were opened in earnest."""
        return [event for event in self.attempts()
                if event.pmu and not event.errno and not event.is_trial]


def mock_library(programs):
    if "KERNTIDE_LAB" in os.environ:  # Compiling there is too slow.
        return KERNTIDE.parent / "tests" / "lab" / "mock-pmu.so"
    return programs.build("mock_pmu/preload.c", str(SOURCES / "mock_pmu" / "drivers.c"),
                          "-shared", "-fPIC")
