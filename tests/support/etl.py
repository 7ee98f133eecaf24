"""Writes made-up .etl files, from the public definitions of their buffers and records."""

import io
import struct
import uuid
import zipfile
from collections import defaultdict

START_FILETIME = 133_000_000_000_000_000  # 2022-06-18T04:26:40Z
FIRST_STAMP = 5_000_000_000
BUFFER_SIZE = 8192
IMAGE_FACTS = uuid.UUID("b3e675d7-2554-4f18-830b-2762732560de")
SYSTEM_FACTS = uuid.UUID("9b79ee91-b5fd-41c0-a243-4248e266e9d0")
ACME = uuid.UUID("6996f090-c5de-5082-a81e-5841acc3a635")
NO_GUID = uuid.UUID(int=0)
START, END, AT_START, AT_END = 1, 2, 3, 4
READY, TERMINATED, WAITING = 1, 4, 5
DELAY_EXECUTION, USER_REQUEST = 4, 6
SEQUENTIAL, CIRCULAR = 1, 2
APP = 0x400000

MANIFEST = f"""<instrumentationManifest><instrumentation><events>
<provider name="Acme-Disk" guid="{{{ACME}}}">
 <events>
  <event value="1" symbol="Queued" template="request"/>
  <event value="2" version="1" task="Flush" opcode="win:Start"/>
  <event value="3" version="1" task="Flush" opcode="win:Stop"/>
 </events>
 <templates><template tid="request">
  <data name="Name" inType="win:UnicodeString"/><data name="Count" inType="win:UInt16"/>
  <struct name="Runs" count="Count"><data name="At" inType="win:Int32"/></struct>
  <data name="Port" inType="win:UInt16" outType="win:Port"/>
 </template></templates>
</provider></events></instrumentation></instrumentationManifest>"""


def utf16(text):
    return (text + "\0").encode("utf-16-le")


def padded(data):
    return data + bytes(-len(data) % 8)


def xpress(data):
    """Plain LZ77 of [MS-XCA], with matches only for short runs of one byte."""
    out, at = b"", 0
    while True:
        flags, body = 0, b""
        for bit in range(31, -1, -1):
            if at == len(data):
                return out + struct.pack("<I", flags | (2 << bit) - 1) + body
            if at and data[at:at + 4] == data[at - 1:at] * 4:
                flags, body, at = flags | 1 << bit, body + struct.pack("<H", 4 - 3), at + 4
            else:
                body, at = body + data[at:at + 1], at + 1
        out += struct.pack("<I", flags) + body


def buffer(cpu, records, compressed=False, flags=0, size=BUFFER_SIZE):
    stored = xpress(records) if compressed else records.ljust(size - 72, b"\xff")
    return struct.pack("<I36xH6xIH18x", 72 + len(stored), cpu, 72 + len(records),
                       flags | 0x20 | 0x40 * compressed) + stored


def archive(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, data in members.items():
            zipped.writestr(name, data)
    return out.getvalue()


def item(kind, data, more=False):
    return padded(struct.pack("<4H", len(padded(data)) + 8, kind, more, len(data)) + data)


class Log:
    """Times are in microseconds. Each CPU's records are written together, the last CPU's first."""

    def __init__(self, pointer_size=8, clock=1, start_us=0):
        self.pointer_size, self.clock, self.start_us = pointer_size, clock, start_us
        self.ticks_per_us = {1: 3, 2: 10, 3: 2400}[clock]
        self.is_wide = pointer_size == 8
        self.driver = 0xfffff800_10000000 if self.is_wide else 0x90000000
        self.records = defaultdict(list)
        self.events_lost = self.buffers_lost = 0
        self.mode = SEQUENTIAL

    def stamp(self, us):
        return FIRST_STAMP + us * self.ticks_per_us

    def pack(self, layout, *values):
        return struct.pack("<" + layout.replace("P", "Q" if self.is_wide else "I"), *values)

    def add(self, us, cpu, record):
        self.records[cpu].append((us, padded(record)))

    def system_record(self, us, group, opcode, payload, version=2, pid=0, tid=0):
        return struct.pack("<HBBHBBIIQ8x", version, 1 + self.is_wide, 0xc0, 32 + len(payload),
                           opcode, group, tid, pid, self.stamp(us)) + payload

    def system(self, us, *arguments, cpu=0, **options):
        self.add(us, cpu, self.system_record(us, *arguments, **options))

    def perfinfo(self, us, group, opcode, payload, version=2, cpu=0, counters=()):
        payload = struct.pack(f"<{len(counters)}Q", *counters) + payload
        self.add(us, cpu, struct.pack("<HBBHBBQ", version | len(counters) << 8, 16 + self.is_wide,
                                      0xc0, 16 + len(payload), opcode, group, self.stamp(us))
                 + payload)

    def classic(self, us, guid, opcode, payload):
        self.add(us, 0, struct.pack("<HBBBBHIIQ16s8x", 48 + len(payload), 10 + 10 * self.is_wide,
                                    0xc0, opcode, 0, 0, 0, 0, self.stamp(us), guid.bytes_le)
                 + payload)

    def modern(self, us, number, payload=b"", items=b"", version=0, opcode=0, activity=NO_GUID,
               tid=104, provider=ACME):
        self.add(us, 0, struct.pack(
            "<HBBHHIIQ16sHBBBBHQ8x16s", 80 + len(items + payload), 18 + self.is_wide, 0xc0,
            bool(items), 0, tid, 100, self.stamp(us), provider.bytes_le, number, version, 0, 4,
            opcode, 0, 0, activity.bytes_le) + items + payload)

    def tracelogging(self, us, name, fields, payload, **options):
        """`fields` has the bytes of each one's type."""
        schema = b"\0" + name.encode() + b"\0" + b"".join(
            field.encode() + b"\0" + bytes(kind) for field, kind in fields.items())
        self.modern(us, 0, payload, item(12, b"\7\0Acme\0", more=True)
                    + item(11, struct.pack("<H", len(schema) + 2) + schema), **options)

    def process(self, us, opcode, pid, name, parent=4, status=0, command=""):
        self.system(us, 3, opcode, self.pack("PIIIIPII", 0, pid, parent, 1, status, 0, 0, 0)
                    + name.encode() + b"\0" + utf16(command), 4)

    def thread(self, us, opcode, pid, tid, name="", creator=0):
        self.system(us, 5, opcode, self.pack("II7P8x", pid, tid, *[0] * 7) + utf16(name), 3,
                    pid=pid, tid=creator)

    def image(self, us, opcode, pid, base, path, size=0x10000):
        self.system(us, *((3, 10) if opcode == START else (20, opcode)),
                    self.pack("PPIIIIP16x", base, size, pid, 0, 0, 0, 0) + utf16(path))

    def pdb(self, us, pid, base, guid, age, name):
        self.classic(us, IMAGE_FACTS, 36,
                     self.pack("PI16sI", base, pid, guid.bytes_le, age) + name.encode() + b"\0")

    def machine(self, us=0, opcode=AT_START):
        """app.exe with the threads 104 and 108, and the driver drv.sys."""
        self.classic(us, SYSTEM_FACTS, 35, utf16("\\Device\\HarddiskVolume2\\") + utf16("C:\\"))
        self.system(us, 15, 73, struct.pack("<III", 0, 10000, 10000))
        self.process(us, opcode, 100, "app.exe", command="app.exe --secret")
        self.thread(us, opcode, 100, 104, "main")
        self.thread(us, opcode, 100, 108, "worker")
        self.image(us, opcode, 100, APP, "\\Device\\HarddiskVolume2\\bin\\app.exe")
        self.image(us, opcode, 0, self.driver, "\\??\\C:\\drivers\\drv.sys")
        return self

    def sample(self, us, tid, address, flags=0, cpu=0):
        self.perfinfo(us, 15, 46, self.pack("PIHBx", address, tid, 1, flags), cpu=cpu)

    def stack(self, us, owner_us, tid, addresses, cpu=0, opcode=32):
        """With the opcode 37 or 38, the one address is a key."""
        self.perfinfo(us, 24, opcode, self.pack(f"QII{len(addresses)}P", self.stamp(owner_us),
                                                100 if tid else 0, tid, *addresses), cpu=cpu)

    def define_key(self, us, key, addresses, cpu=0):
        self.perfinfo(us, 24, 35, self.pack(f"{1 + len(addresses)}P", key, *addresses), cpu=cpu)

    def switch(self, us, old, new, state=READY, reason=0, **options):
        self.perfinfo(us, 5, 36, struct.pack("<II4xBxB9x", new, old, reason, state), **options)

    def ready(self, us, tid, waker, flags=0, cpu=0):
        self.system(us, 5, 50, struct.pack("<I2xBx", tid, flags), pid=100 if waker else 0,
                    tid=waker, cpu=cpu)

    def handler(self, entry_us, us, routine, vector=None, handled=True):
        payload = self.pack("QP", self.stamp(entry_us), routine)
        if vector is None:
            self.perfinfo(us, 15, 68, payload)
        else:
            self.perfinfo(us, 15, 67, payload + struct.pack("<BHx", handled, vector))

    def header(self, buffers, end_us, size=BUFFER_SIZE):
        payload = self.pack(
            "I4BIIQ6III2P176xQQQII", size, 10, 0, 1, 5, 19041, 4, START_FILETIME + end_us * 10,
            0, 0, self.mode, buffers, 1, self.pointer_size, self.events_lost, 2400, 0, 0, 0,
            3_000_000, START_FILETIME + self.start_us * 10, self.clock, self.buffers_lost)
        return padded(self.system_record(self.start_us, 0, 0, payload + utf16("s") + utf16("f")))

    def file(self, compressed=False, end_us=1_000_000):
        buffers = []
        for cpu, records in sorted(self.records.items(), reverse=True):
            pieces = [b""]
            for _, record in sorted(records, key=lambda pair: pair[0]):
                if len(pieces[-1] + record) > BUFFER_SIZE - 72:
                    pieces.append(b"")
                pieces[-1] += record
            buffers += [buffer(cpu, piece, compressed, size=BUFFER_SIZE) for piece in pieces]
        return buffer(0, self.header(len(buffers) + 1, end_us), size=512) + b"".join(buffers)


def every_kind(pointer_size):
    log = Log(pointer_size).machine()
    log.pdb(0, 0, log.driver, ACME, 1, "drv.pdb")
    log.sample(10, 104, log.driver + 16)
    log.stack(11, 10, 104, [log.driver + 16, log.driver + 99])
    log.stack(12, 10, 104, [7], opcode=38)
    log.define_key(13, 7, [APP + 5])
    log.switch(20, 104, 108, WAITING, counters=[1, 2])
    log.ready(21, 104, 108)
    log.switch(22, 108, 104, counters=[5, 9])
    log.stack(23, 22, 104, [APP + 9])
    log.perfinfo(30, 5, 37, log.pack("Q16I16xHIQ", log.stamp(24), *[104] * 16, 4, 1 << 15 | 2, 7))
    log.handler(40, 50, log.driver + 32)
    log.handler(42, 44, log.driver + 64, vector=81)
    log.system(60, 4, 64, log.pack("PPI12x", 1, 2, 104) + utf16("\\a"), 3)
    log.system(61, 4, 76, log.pack("PPI", 1, 0, 0))
    log.perfinfo(62, 1, 10, log.pack("4IQPPQI", 0, 0, 512, 0, 0, 2, 1, 9, 104), 3)
    log.perfinfo(63, 6, 10, struct.pack("<II20x", 100, 5))
    log.tracelogging(70, "E", {"s": [0xd8, 2], "a": [1], "b": [7]}, b"\1\0" + utf16("x") + bytes(4))
    log.modern(80, 0xfffe, b"\1\1\0\x5b\1\0\0\0" + MANIFEST.encode())
    log.modern(81, 1, utf16("n") + struct.pack("<HiH", 1, -1, 80))
    return log
