"""What binutils says about a binary, and variants of binaries made with it."""

import re
import subprocess


def output_of(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE,
                          text=True, **options).stdout


def objcopy(source, destination, *flags):
    destination.parent.mkdir(parents=True, exist_ok=True)
    output_of("objcopy", *flags, source, destination)
    return destination


def build_id(binary):
    return re.search(r"Build ID: (\w+)", output_of("readelf", "-n", binary))[1]


def functions(binary, *flags):
    """The addresses of each function, by nm."""
    found = re.findall(r"^(\w+) (\w+) [tTwW] (.+)$", output_of("nm", "-S", *flags, binary), re.M)
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, name in found}


def instructions(binary, addresses):
    """The text of each instruction in a range of addresses, by objdump."""
    listing = output_of("objdump", "-d", "-Mintel", "--no-show-raw-insn", binary,
                        f"--start-address={addresses.start}", f"--stop-address={addresses.stop}")
    return {int(address, 16): text
            for address, text in re.findall(r"^ *([0-9a-f]+):\t(.+)$", listing, re.M)}


def source_lines(binary, addresses):
    """The file and line of each address, by addr2line."""
    places = output_of("addr2line", "-e", binary, *map(hex, addresses))
    return [(path, int(line)) for path, line in re.findall(r"^(.+):(\d+)", places, re.M)]


def unwind_ranges(binary):
    """The addresses that each entry of .eh_frame covers, in order."""
    frames = output_of("readelf", "--debug-dump=no-follow-links", "--debug-dump=frames", binary)
    bounds = re.findall(r" FDE .* pc=(\w+)\.\.(\w+)", frames)
    return sorted((range(int(start, 16), int(end, 16)) for start, end in bounds),
                  key=lambda addresses: addresses.start)


def code_segment_bias(binary):
    """What turns a file offset in the code into an address."""
    segments = output_of("readelf", "-lW", binary)
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", segments).groups()
    return int(address, 16) - int(offset, 16)


def section_offsets(binary, name):
    sections = output_of("readelf", "-SW", binary)
    offset, size = re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", sections).groups()
    return range(int(offset, 16), int(offset, 16) + int(size, 16))


def code_pages(binary):
    """The offset, address and size of the 4 KiB pages that hold the code."""
    found = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) .* R E ", output_of("readelf", "-lW", binary))
    offset, address, size = (int(number, 16) for number in found.groups())
    return offset & -4096, address & -4096, (offset % 4096 + size + 4095) & -4096
