"""Writes what Android's simpleperf adds to a perf.data file."""

import struct
from typing import NamedTuple

from support import perf_data as perf

FILES, META_INFO, FILES_2, FIRST_MAPPINGS = 128, 129, 132, 134
KALLSYMS, FILE, SYMBOL, SPLIT, SPLIT_END, EVENT_IDS, CALL_CHAIN = range(32769, 32776)
TRACING_DATA = 32777
KERNEL, KERNEL_MODULE, ELF, DEX, PERF_MAP = range(5)
JIT_SYMBOLS = 0x4000


class File(NamedTuple):
    path: str
    kind: int
    symbols: dict  # The addresses of each.
    code_address: int = 0
    code_offset: int = 0


def sized(data):
    return struct.pack("<I", len(data)) + data


def varint(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)


def message(fields):
    """A protocol buffer, from pairs of a field's number and its value."""
    return b"".join(
        varint(number * 8) + varint(value) if isinstance(value, int)
        else varint(number * 8 + 2) + varint(len(value)) + value
        for number, value in fields if value != 0)


def first_form(file):
    symbols = b"".join(struct.pack("<QI", code.start, len(code)) + name.encode() + b"\0"
                       for name, code in file.symbols.items())
    offset = struct.pack("<Q", file.code_offset)
    rest = {ELF: offset, KERNEL_MODULE: offset, DEX: struct.pack("<IQ", 1, 0x28)}
    return (file.path.encode() + b"\0"
            + struct.pack("<IQI", file.kind, file.code_address, len(file.symbols)) + symbols
            + rest.get(file.kind, b""))


def second_form(file):
    symbols = [(4, message([(1, code.start), (2, len(code)), (3, name.encode())]))
               for name, code in file.symbols.items()]
    offset = message([(1, file.code_offset)])
    rest = {DEX: [(5, message([(1, b"\x28")]))], ELF: [(6, offset)], KERNEL_MODULE: [(7, offset)]}
    return message([(1, file.path.encode()), (2, file.kind), (3, file.code_address), *symbols,
                    *rest.get(file.kind, [])])


class Simpleperf(perf.PerfData):
    """Its events are named only by the meta info."""

    def __init__(self, *events, **meta_info):
        events = events or (perf.Event(),)
        super().__init__(*(event._replace(name="") for event in events), architecture="aarch64")
        types = "\n".join(f"{event.name},{event.type},{event.config}" for event in events)
        meta_info = {"simpleperf_version": "1.made-up", "event_type_info": types, **meta_info}
        self.features[META_INFO] = "".join(
            f"{key}\0{value}\0" for key, value in meta_info.items()).encode()

    def store(self, *files, form=FILES_2):
        """`form` is one of the two features, or FILE for the records that came before those."""
        if form != FILE:
            encode = first_form if form == FILES else second_form
            self.features[form] = b"".join(sized(encode(file)) for file in files)
            return
        for number, file in enumerate(files):
            self.add_own(FILE, self.pack("3Q", file.kind, number, file.code_address)
                         + perf.padded(file.path))
            for name, code in file.symbols.items():
                self.add_own(SYMBOL,
                             self.pack("3Q", code.start, len(code), number) + perf.padded(name))

    def add_own(self, kind, body, piece_size=None):
        whole = self.pack("IHH", kind, *divmod(8 + len(body), 1 << 16)) + body
        if not piece_size:
            self.records.append(whole)
            return
        self.records += [self.record(SPLIT, whole[start:start + piece_size])
                         for start in range(0, len(whole), piece_size)] + [self.record(SPLIT_END)]


def app(form=FILES_2):
    """One sample in each kind of code that an Android app has."""
    data = Simpleperf()
    jit = "/data/local/tmp/perf.data_jit_app_cache:0-600"
    data.store(
        File("[kernel.kallsyms]", KERNEL, {"binder_ioctl": range(2**64 - 2**32 + 0x500,
                                                                 2**64 - 2**32 + 0x600)}),
        File("/data/app/base.apk!/lib/arm64-v8a/libgame.so", ELF,
             {"_ZN4game4stepEv": range(0x25100, 0x25200)}, 0x25000, 0x24000),
        File("/data/app/oat/base.vdex", DEX, {"org.game.Main.loop": range(0x1200, 0x1300)}),
        File(jit, ELF, {"org.game.World.tick": range(0x9000040, 0x9000140)}),
        File("perf-100.map", PERF_MAP, {"lua_trace_7": range(0xa000000, 0xa000100)}), form=form)
    data.map_kernel("[kernel.kallsyms]_stext", 2**64 - 2**32, 2**24)
    data.name_thread("org.game")
    data.map_file("/data/app/base.apk!/lib/arm64-v8a/libgame.so", 0x7000000, 0x2000, 0x24000)
    data.map_file("/data/app/oat/base.vdex", 0x8000000, 0x2000, 0x1000, protection=1,
                  misc=perf.DATA_MAPPING)
    data.map_file("/memfd:jit-cache (deleted)", 0x9000000, 0x10000)
    data.map_file(jit, 0x9000040, 0x100, protection=5 | JIT_SYMBOLS)
    # Each caller is at the last byte of its call, and here that is the first of its function.
    user = [0xa000010, 0x7000100, 0x9000040, 0x8000200]
    kernel = 2**64 - 2**32 + 0x510
    data.sample(kernel, [perf.KERNEL_CONTEXT, kernel, perf.USER_CONTEXT, *user], mode=perf.KERNEL)
    return data


APP_STACK = ("org.game.Main.loop", "org.game.World.tick", "game::step", "lua_trace_7",
             "binder_ioctl")
