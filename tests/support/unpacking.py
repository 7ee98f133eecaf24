"""All that a recipient can get out of a file, without the program's own code."""

import base64
import gzip
import io
import json
import re
import zipfile

from support.framing import MAGIC, chunks
from support.made_up_traces import DELTA, payload_of


def page_blocks(page):
    return [gzip.decompress(base64.b64decode(text))
            for text in re.findall(rb'id="block\d+">([^<]*)<', page)]


def page_parts(page, kind):
    """For each trace of a page, its "trace", "accounts" or "code"."""
    blocks = page_blocks(page)
    manifest = json.loads(re.search(rb'id="manifest">([^<]*)<', page)[1])
    return [b"".join(blocks[trace[kind]["first"]:trace[kind]["end"]])
            for trace in manifest["traces"]]


def _read_varint(stream):
    number = shift = 0
    while (byte := stream.read(1)[0]) & 128:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift


def page_columns(page):
    """The table, name, encoding and bytes of each column in a page's traces."""
    for trace in page_parts(page, "trace"):
        for chunk in chunks(trace):
            payload = io.BytesIO(trace[chunk.body:chunk.end])
            for _ in range(_read_varint(payload)):
                name = b"".join(iter(lambda: payload.read(1), b"\0")).decode()
                yield chunk.table, name, _read_varint(payload), payload.read(_read_varint(payload))


def page_numbers(page, *columns):
    """Every value of the columns that have these names, in any table."""
    found = set()
    for _, name, encoding, values in page_columns(page):
        stream, value = io.BytesIO(values), 0
        while name in columns and stream.tell() < len(values):
            number = _read_varint(stream)
            value = value + (number >> 1 ^ -(number & 1)) if encoding == DELTA else number
            found.add(value)
    return found


def unpacked(path):
    """The bytes of a trace, page, pprof profile, workbook or text, with every part inflated."""
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(MAGIC):
        return b"\n".join(payload_of(data, chunk) for chunk in chunks(data))
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"\n".join(archive.read(name) for name in archive.namelist())
    return b"\n".join([data, *page_blocks(data)])
