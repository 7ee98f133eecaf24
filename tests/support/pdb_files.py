"""Takes a PDB apart and writes it again, in the shapes that lld-link does not make."""

import random
import struct
import zlib

from support.made_up_traces import compress

MSF_MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
MSFZ_MAGIC = b"Microsoft MSFZ Container\r\n\x1aALD\0\0"
INFO, INDEX = 1, 3
NO_STREAM = 0xffff
OMAP_TO_LINKED, SECTIONS, LINKED_SECTIONS = 3, 5, 10


def words(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def pieces(data, size):
    return [data[start:start + size] for start in range(0, len(data), size)]


def read_streams(data):
    block_size, _, _, directory_size, _, map_block = struct.unpack_from("<6I", data, 32)
    blocks = pieces(data, block_size)

    def gather(numbers, size):
        return b"".join(blocks[next(numbers)] for _ in range(-(-size // block_size)))[:size]

    def numbers_in(content):
        return (number for number, in struct.iter_unpack("<I", content))

    directory = numbers_in(gather(numbers_in(blocks[map_block]), directory_size))
    sizes = [next(directory) for _ in range(next(directory))]
    return [bytearray(gather(directory, size % 0xffffffff)) for size in sizes]


def as_msf(streams, block_size=4096):
    """Each stream's blocks are out of order, as after many incremental links."""
    blocks = [b""] * 3

    def store(content):
        parts = pieces(bytes(content), block_size)
        numbers = random.Random(0).sample(range(len(blocks), len(blocks) + len(parts)), len(parts))
        blocks.extend(part for _, part in sorted(zip(numbers, parts)))
        return words(numbers)

    directory = words([len(streams), *map(len, streams)]) + b"".join(map(store, streams))
    map_list = store(store(directory))
    blocks[0] = MSF_MAGIC + words([block_size, 1, len(blocks), len(directory), 0]) + map_list
    return b"".join(block.ljust(block_size, b"\0") for block in blocks)


def as_msfz(streams, chunk_size=1000):
    """The first streams are stored as they are. The rest run through chunks of both codecs."""
    header_size, body, packed, directory = 80, b"", b"", b""
    for number, stream in enumerate(streams):
        for fragment in pieces(stream, 2 * chunk_size + 1):
            if number <= INFO:
                place, body = header_size + len(body), body + fragment
            else:
                place = 1 << 63 | len(packed) // chunk_size << 32 | len(packed) % chunk_size
                packed += fragment
            directory += struct.pack("<IQ", len(fragment), place)
        directory += words([0 if stream else 0xffffffff])
    table, chunks = b"", pieces(packed, chunk_size)
    for number, chunk in enumerate(chunks):
        stored = zlib.compress(chunk)[2:-4] if number % 2 else compress(chunk)
        table += struct.pack("<Q3I", header_size + len(body), 1 + number % 2, len(stored),
                             len(chunk))
        body += stored
    stored, end = compress(directory), header_size + len(body)
    return MSFZ_MAGIC + struct.pack(
        "<3Q6I", 0, end, end + len(stored), len(streams), 1, len(stored), len(directory),
        len(chunks), len(table)) + body + stored + table


def _extra_offset(streams, which):
    (size,) = struct.unpack_from("<I", streams[INDEX], 48)
    return len(streams[INDEX]) - size + 2 * which


def extra_stream(streams, which):
    return streams[struct.unpack_from("<H", streams[INDEX], _extra_offset(streams, which))[0]]


def set_extra_stream(streams, which, content):
    struct.pack_into("<H", streams[INDEX], _extra_offset(streams, which),
                     NO_STREAM if content is None else len(streams))
    streams.append(content or b"")


def set_ages(streams, info, index):
    struct.pack_into("<I", streams[INFO], 8, info)
    struct.pack_into("<I", streams[INDEX], 8, index)


def strip(streams):
    """Leaves the public names, as /PDBSTRIPPED does."""
    index, offset = streams[INDEX], 64
    while offset < 64 + struct.unpack_from("<I", index, 24)[0]:
        struct.pack_into("<H3I", index, offset + 34, NO_STREAM, 0, 0, 0)
        offset = index.index(0, index.index(0, offset + 64) + 1) + 4 & ~3


def rearrange(streams, omap):
    """`omap` has pairs of an address in the image, and where that was linked."""
    sections = extra_stream(streams, SECTIONS)
    set_extra_stream(streams, LINKED_SECTIONS, bytes(sections))
    struct.pack_into("<I", sections, 12, omap[0][0])
    set_extra_stream(streams, OMAP_TO_LINKED, b"".join(map(words, omap)))


def set_publics(streams, offsets):
    """Leaves only these functions, by their offsets in the first section."""
    strip(streams)
    public, is_function, records = 0x110e, 2, b""
    for name, offset in offsets.items():
        body = struct.pack("<HIIH", public, is_function, offset, 1) + name.encode() + b"\0"
        records += struct.pack("<H", len(body)) + body
    streams[struct.unpack_from("<H", streams[INDEX], 20)[0]] = records
