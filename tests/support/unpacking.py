"""All that a recipient can get out of a file, without the program's own code."""

import base64
import gzip
import io
import json
import re
import zipfile
import zlib

from support.framing import MAGIC, chunks
from support.made_up_traces import payload_of


def page_blocks(page):
    return [zlib.decompress(base64.b64decode(text), wbits=-15)
            for text in re.findall(rb'id="block\d+">([^<]*)<', page)]


def page_numbers(page, *columns):
    """Every value of the columns that have these names, in any table."""
    blocks = page_blocks(page)
    manifest = json.loads(re.search(rb'id="manifest">([^<]*)<', page)[1])
    found = set()
    for table in manifest["tables"].values():
        for name in table["columns"].keys() & set(columns):
            for block in (blocks[number - 1] for number in table["columns"][name][1] if number):
                value = 0
                for code in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", block[1:]):
                    number = sum((byte & 127) << 7 * i for i, byte in enumerate(code))
                    value = value + (number >> 1 ^ -(number & 1)) if block[0] else number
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
