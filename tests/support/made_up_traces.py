"""Writes .tide files and unpacks their chunks, without the program's own code."""

import ctypes
import io
import itertools
import struct

from support.framing import CHUNK_HEADER, CHUNK_SYNC, MAGIC

VARINT, DELTA, TEXT, BYTES = range(4)

_xxhash, _zstd = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("libzstd.so.1")
_xxhash.XXH3_64bits.restype = ctypes.c_uint64
_zstd.ZSTD_compress.restype = _zstd.ZSTD_decompress.restype = ctypes.c_size_t


def _sized(data):
    return data, ctypes.c_size_t(len(data))


def _checksum(data):
    return _xxhash.XXH3_64bits(*_sized(data)) & 0xffffffff


def _sealed(header):
    return header + struct.pack("<I", _checksum(header))


HEADER = _sealed(MAGIC + struct.pack("<QI", 0, 1))


def compress(data):
    out = ctypes.create_string_buffer(len(data) + len(data) // 64 + 128)
    size = _zstd.ZSTD_compress(*_sized(out), *_sized(data), 1)
    return ctypes.string_at(out, size)


def payload_of(data, chunk):
    out = ctypes.create_string_buffer(CHUNK_HEADER.unpack_from(data, chunk.start)[4])
    assert _zstd.ZSTD_decompress(*_sized(out), *_sized(data[chunk.body:chunk.end])) == len(out)
    return out.raw


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def columns_of(data, chunk):
    """The values of each column of numbers or of text."""
    def number(stream):
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte & 127 | number(stream) << 7

    payload, columns = io.BytesIO(payload_of(data, chunk)), {}
    for _ in range(number(payload)):
        name = b"".join(iter(lambda: payload.read(1), b"\0")).decode()
        encoding, values = number(payload), io.BytesIO(payload.read(number(payload)))
        if encoding == TEXT:
            columns[name] = values.read().decode().split("\0")[:-1]
        elif encoding != BYTES:
            numbers = [number(values) for _ in range(chunk.rows)]
            columns[name] = numbers if encoding == VARINT else list(
                itertools.accumulate(coded >> 1 ^ -(coded & 1) for coded in numbers))
    return columns


def chunk_header(table, rows, stored_size, payload_size, checksum=0):
    return _sealed(CHUNK_HEADER.pack(CHUNK_SYNC, table, rows, stored_size, payload_size, 0, 0,
                                     checksum, 0)[:-4])


def chunk(table, rows, /, **columns):
    """Each column is its encoding, and the bytes of its values."""
    payload = varint(len(columns)) + b"".join(
        name.encode() + b"\0" + varint(encoding) + varint(len(values)) + values
        for name, (encoding, values) in columns.items())
    stored = compress(payload)
    return chunk_header(table, rows, len(stored), len(payload), _checksum(stored)) + stored


def repeated(table, rows, /, **values):
    """A chunk of rows that are all alike. A range counts on from its start."""
    def encode(value):
        if isinstance(value, range):
            return DELTA, varint(2 * value.start) + varint(2 * value.step) * (rows - 1)
        if isinstance(value, str):
            return TEXT, (value.encode() + b"\0") * rows
        if isinstance(value, bytes):
            return BYTES, (varint(len(value)) + value) * rows
        return VARINT, varint(value) * rows
    return chunk(table, rows, **{name: encode(value) for name, value in values.items()})


def at_time(time_ns, data):
    """The chunk, with a header that says when its rows are."""
    fields = list(CHUNK_HEADER.unpack_from(data))
    fields[5:7] = time_ns, time_ns
    return _sealed(CHUNK_HEADER.pack(*fields)[:-4]) + data[CHUNK_HEADER.size:]


def counting(start, step=1):
    return range(start, 2**63, step)


def timed(made, first_ns, last_ns):
    """The same chunk, with the range of its times in its header."""
    header = list(CHUNK_HEADER.unpack_from(made))
    header[5:7] = first_ns, last_ns
    return _sealed(CHUNK_HEADER.pack(*header)[:-4]) + made[CHUNK_HEADER.size:]


def program_definitions():
    """The start of a trace with one of everything. Its stack is in the function `work`."""
    sources, processes, threads, modules, functions, frames, stacks = range(2, 9)
    return HEADER + b"".join([
        repeated(sources, 1, id=1, name="cpu-clock", unit="ns", period=1000),
        repeated(processes, 1, id=1, pid=1, name="app"),
        repeated(threads, 1, id=1, process=1, tid=1, name="app"),
        repeated(modules, 1, id=1, path="/made-up/app"),
        repeated(functions, 1, id=1, module=1, address=16, size=16, name="work"),
        repeated(frames, 1, id=1, module=1, address=16, function=1),
        repeated(stacks, 1, id=1, frame=1)])
