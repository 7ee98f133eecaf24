"""Writes perf.data files, for what perf cannot record on the machine that runs the tests."""

import itertools
import struct
import subprocess
from typing import NamedTuple

from support.machine import find_tool

HARDWARE, SOFTWARE, TRACEPOINT = 0, 1, 2

MMAP, LOST, COMM, SAMPLE, LOST_SAMPLES, SWITCH, KSYMBOL = 1, 2, 3, 9, 13, 14, 17
EXIT, FORK, MMAP2, DEFERRED_CHAIN = 4, 7, 10, 22
ATTRIBUTES, TRACING_DATA, FINISHED_ROUND, AUXTRACE, FEATURE = 64, 66, 68, 71, 80
EVENT_TYPE, BUILD_ID, EVENT_UPDATE, TIME_CONVERSION = 65, 67, 78, 79
COMPRESSED, COMPRESSED2 = 81, 83
KERNEL, USER, HAS_BUILD_ID = 1, 2, 1 << 14
MAPS_TIMED_OUT, DATA_MAPPING, BY_EXEC = 1 << 12, 1 << 13, 1 << 13
HOSTNAME, OS_RELEASE, ARCHITECTURE, CPU_MODEL, EVENT_NAMES = 3, 4, 6, 8, 12
TRACING_FEATURE, BUILD_IDS, CPU_ID, COMMAND_LINE = 1, 2, 9, 11
CPU_CAPABILITIES, CLOCK_DATA, PMU_CAPABILITIES = 28, 29, 31

IP, TID, TIME, CALLCHAIN, ID, CPU, PERIOD = 1, 2, 4, 32, 64, 128, 256
RAW, BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = (1 << bit for bit in (10, 11, 12, 13, 16))
USUAL_FIELDS = IP | TID | TIME | CALLCHAIN | CPU | PERIOD | IDENTIFIER
USER_CALL_STACK, BRANCH_INDEX, BRANCH_COUNTERS = 1 | 1 << 11, 1 << 17, 1 << 19

SAMPLE_ID_ALL_BIT, USE_CLOCK_BIT = 18, 25
KERNEL_CONTEXT, USER_CONTEXT, DEFERRED_CONTEXT = 2**64 - 128, 2**64 - 512, 2**64 - 640
KERNEL_CODE = 0xffffffffc0000000
MS = 1_000_000


class Event(NamedTuple):
    name: str = "cpu-clock"  # Empty if the file does not name it.
    type: int = SOFTWARE
    config: int = 0
    period: int = MS
    fields: int = USUAL_FIELDS
    branches: int = 0
    clock: int | None = None


def padded(text):
    data = text.encode(errors="surrogateescape")
    return data + bytes(8 - len(data) % 8)


class PerfData:
    """Records are added in the order of the file. Event N has the id N + 1."""

    def __init__(self, *events, order="<", attribute_size=128, architecture="x86_64",
                 kernel="5.0.0-made-up", cpu_model="Made-up CPU"):
        self.events = events or (Event(),)
        self.order = order
        self.attribute_size = attribute_size
        self.texts = {HOSTNAME: "elsewhere.invalid", OS_RELEASE: kernel,
                      ARCHITECTURE: architecture, CPU_MODEL: cpu_model}
        self.features = {}  # Those that are not texts.
        self.records = []
        self.time = 1000 * MS
        self._addresses = {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def _fields(self, event, *parts):
        return b"".join(data for bit, data in parts if self.events[event].fields & bit)

    def add(self, kind, body, misc=0, pid=100, time=None):
        """Adds one of the kernel's records, with the fields that say where it came from."""
        origin = self._fields(
            0, (TID, self.pack("II", pid, pid)),
            (TIME, self.pack("Q", self.time if time is None else time)), (ID, self.pack("Q", 1)),
            (CPU, bytes(8)), (IDENTIFIER, self.pack("Q", 1)))
        self.records.append(self.record(kind, body + origin, misc))

    def name_thread(self, name, pid=100, tid=None):
        self.add(COMM, self.pack("II", pid, tid or pid) + padded(name), pid=pid)

    def map(self, path, start, pid=100, **options):
        self.add(MMAP, self.pack("IIQQQ", pid, pid, start, 0x1000, 0) + padded(path), USER, pid,
                 **options)

    def map_file(self, path, start, size, offset=0, inode=0, protection=5, misc=0, pid=100,
                 **options):
        self.add(MMAP2, self.pack("IIQQQIIQQII", pid, pid, start, size, offset, 254, 1, inode, 0,
                                  protection, 2) + padded(str(path)), USER | misc, pid, **options)

    def map_kernel(self, path, start, size, offset=0):
        self.add(MMAP, self.pack("iIQQQ", -1, 0, start, size, offset) + padded(path), KERNEL)

    def build_id(self, path, digits, mode=USER):
        """A record for a pipe, which is also an entry of the feature BUILD_IDS."""
        identity = bytes.fromhex(digits).ljust(24, b"\0")
        return self.record(BUILD_ID, self.pack("i", -1) + identity + padded(str(path)), mode)

    def branch_stack(self, calls):
        """The field of a sample of the first event. Each call is its address and its target."""
        kind = self.events[0].branches
        return b"".join([self.pack("Q", len(calls)), self.pack("Q", 7) * bool(kind & BRANCH_INDEX),
                         *(self.pack("3Q", *call, 0) for call in calls),
                         self.pack("Q", 3) * (len(calls) if kind & BRANCH_COUNTERS else 0)])

    def tracing_data(self, systems):
        """`systems` has, for each system, the id of each tracepoint."""
        def sized(text):
            return self.pack("Q", len(text)) + text.encode()

        def formats(ids):
            return self.pack("I", len(ids)) + b"".join(
                sized(f"name: {name}\nID: {number}\nformat:\n"
                      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                      'print fmt: "none"\n') for name, number in ids.items())

        page = "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
        others = {name: ids for name, ids in systems.items() if name != "ftrace"}
        data = b"".join([
            b"\x17\x08\x44tracing0.6\0", self.pack("?BI", self.order == ">", 8, 4096),
            b"header_page\0", sized(page), b"header_event\0", sized(""),
            formats(systems.get("ftrace", {})), self.pack("I", len(others)),
            *(name.encode() + b"\0" + formats(ids) for name, ids in others.items()), bytes(16)])
        return data + bytes(-len(data) % 8)

    def sample(self, ip, chain=(), event=0, mode=USER, pid=100, tid=None, rest=b""):
        """`rest` is the fields that follow the call chain."""
        period, number = self.events[event].period, self.pack("Q", event + 1)
        self.time += period
        body = self._fields(
            event, (IDENTIFIER, number), (IP, self.pack("Q", ip)),
            (TID, self.pack("II", pid, tid or pid)), (TIME, self.pack("Q", self.time)),
            (ID, number), (CPU, self.pack("II", 1, 0)), (PERIOD, self.pack("Q", period)),
            (CALLCHAIN, self.pack(f"{len(chain) + 1}Q", len(chain), *chain)))
        self.records.append(self.record(SAMPLE, body + rest, mode))

    def _address_of(self, function):
        if function not in self._addresses:
            start = self._addresses[function] = KERNEL_CODE + 0x100 * len(self._addresses)
            self.add(KSYMBOL, self.pack("QIHH", start, 0x100, 1, 0) + padded(function))
        return self._addresses[function] + 0x10

    def run(self, *stack, samples=1, cookie=None, **options):
        """Samples a stack, from its root. As generated kernel code, its names need no binary.

        With a `cookie`, its user part is deferred.
        """
        chain = [self._address_of(function) for function in reversed(stack)]
        chain += [DEFERRED_CONTEXT, cookie] if cookie else []
        for _ in range(samples):
            self.sample(chain[0], [KERNEL_CONTEXT, *chain], mode=KERNEL, **options)
        return self

    def deliver(self, cookie, *chain, pid=100):
        """Adds the deferred user part of a chain, from its leaf."""
        self.add(DEFERRED_CHAIN, self.pack(f"{len(chain) + 2}Q", cookie, len(chain), *chain), USER,
                 pid)

    def compress(self, kind, chunk_size):
        """Makes the records one zstd stream, which is split without regard to where they end."""
        stream = subprocess.run([find_tool("zstd"), "-c", "--target-compressed-block-size=300"],
                                input=b"".join(self.records), capture_output=True,
                                check=True).stdout
        chunks = [stream[start:start + chunk_size] for start in range(0, len(stream), chunk_size)]
        if kind == COMPRESSED2:
            chunks = [self.pack("Q", len(chunk)) + chunk + bytes(-len(chunk) % 8)
                      for chunk in chunks]
        self.records = [self.record(kind, chunk) + self.record(FINISHED_ROUND) for chunk in chunks]
        return self

    def _attributes(self, event):
        bits = [SAMPLE_ID_ALL_BIT] + [USE_CLOCK_BIT] * (event.clock is not None)
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        user_registers = 0b111 if event.fields & REGS_USER else 0
        data = self.pack("IIQQQQQ24xQQ4xi", event.type, self.attribute_size, event.config,
                         event.period, event.fields, 0, flags, event.branches, user_registers,
                         event.clock or 0)
        return data.ljust(self.attribute_size, b"\0")[:self.attribute_size]

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def _features(self):
        names = self.pack("II", len(self.events), self.attribute_size) + b"".join(
            self._attributes(event) + self.pack("I", 1) + self.string(event.name)
            + self.pack("Q", number) for number, event in enumerate(self.events, 1))
        features = {bit: self.string(text) for bit, text in self.texts.items()} | self.features
        if any(event.name for event in self.events):
            features[EVENT_NAMES] = names
        return dict(sorted(features.items()))

    def _magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def as_pipe(self, features_first=False):
        events = [self.record(ATTRIBUTES, self._attributes(event) + self.pack("Q", number))
                  for number, event in enumerate(self.events, 1)]
        features = [self.record(FEATURE, self.pack("Q", bit) + data)
                    for bit, data in self._features().items()]
        opening = features + events if features_first else events + features
        return b"".join([self._magic(), self.pack("Q", 16), *opening, *self.records])

    def as_file(self, header_size=104, magic=None, events_last=False):
        """With `events_last`, it is laid out as by perf inject when it reads a pipe."""
        count, data = len(self.events), b"".join(self.records)
        ids = self.pack(f"{count}Q", *range(1, count + 1))
        events = b"".join(self._attributes(event) + self.pack("QQ", header_size + 8 * index, 8)
                          for index, event in enumerate(self.events))
        before = ids + (b"" if events_last else events)
        data_start = header_size + len(before)

        features = self._features() if header_size == 104 else {}
        starts = list(itertools.accumulate(
            map(len, features.values()), initial=data_start + len(data) + 16 * len(features)))
        places = [self.pack("QQ", start, len(contents))
                  for start, contents in zip(starts, features.values())]
        header = (magic or self._magic()) + self.pack(
            "6Q16x4Q", header_size, self.attribute_size + 16,
            starts[-1] if events_last else header_size + len(ids), len(events), data_start,
            len(data), *(sum(1 << bit % 64 for bit in features if bit // 64 == word)
                         for word in range(4)))
        return b"".join([header[:header_size], before, data, *places, *features.values(),
                         events if events_last else b""])


def mutate(data, random):
    """A copy with a few bytes changed, more often near the ends, where the descriptions are."""
    changed = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        reach = min(len(data), random.choice([128, 1024, 8192, len(data)]))
        place = random.randrange(reach)
        place = (place if random.random() < 0.7 else len(data) - 1 - place) & ~1
        patch = random.choice([random.randbytes(1), random.randbytes(8), bytes(2), bytes(8),
                               b"\xff" * 4, b"\xff" * 8, b"\xff\xff\xff\x7f"])
        changed[place:place + len(patch)] = patch
    return bytes(changed)
