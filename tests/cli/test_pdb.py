"""Names, lines and inlined calls from PDB files, held to LLVM's readers."""

import re
import struct

import pytest

from support import pdb_files
from support.windows_drivers import (
    SOURCES, Image, compile_for_windows, driver, functions_of, levels_of, link_driver, run,
    signatures_of, symbolized, write_trace)

ARCHITECTURES = ["x86_64", "i686", "aarch64"]
UNKNOWN = "[unknown]"


@pytest.fixture
def acme(public_folder):
    return driver(public_folder)


def bare(name):
    """Without parameters, and without what tools spell differently."""
    return re.sub(r"\(.*|\b(struct|class) | ", "", name)


def rewritten(kerntide, image, change=lambda streams: None, write=pdb_files.as_msf):
    streams = pdb_files.read_streams(image.pdb.read_bytes())
    change(streams)
    path = kerntide.folder / image.pdb.name
    path.write_bytes(write(streams))
    return path


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_byte_has_the_function_that_pdbutil_lists(kerntide, public_folder, architecture):
    image = driver(public_folder, architecture)
    expected = dict.fromkeys(image.code, UNKNOWN)
    # Of two that were folded, the first is shown.
    for name, codes in reversed(image.procedures().items()):
        expected.update({address: name for code in codes for address in code})
    assert {"checksum", "ReadRegister", "hidden_leaf", "net::weigh"} < set(expected.values())
    found = functions_of(write_trace(kerntide, image), "--symbols", image.pdb)
    assert {address: re.sub(r"\(.*", "", name) for address, name in found.items()} == expected


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_lines_and_inlined_calls_are_those_of_llvm(kerntide, public_folder, architecture):
    image = driver(public_folder, architecture)
    addresses = [address for name, codes in image.procedures().items() for code in codes
                 for address in code if not name.endswith("_port")]
    found = levels_of(write_trace(kerntide, image, addresses), "--symbols", image.pdb)
    from_pdb = symbolized(image.path, addresses)
    from_dwarf = symbolized(link_driver(kerntide.folder, architecture, dwarf=True), addresses)
    starts = {code.start for codes in image.procedures().values() for code in codes}
    compared = set()
    for address in addresses:
        assert ([(bare(name), file) for name, file, _ in found[address]]
                == [(bare(name), file) for name, file, _ in from_pdb[address]]), hex(address)
        # Of several lines at one address, LLVM takes the first, which has no code.
        if address not in starts:
            assert found[address][-1][2] == from_pdb[address][-1][2], hex(address)
        # LLVM 14 reads one line too far in a PDB's inlined calls, so theirs come from DWARF.
        # CodeView has no line 0, and lets the line before go on instead.
        lines = [line for _, _, line in from_dwarf[address][:-1]]
        if all(lines) and len(from_dwarf[address]) == len(found[address]):
            assert [line for _, _, line in found[address][:-1]] == lines, hex(address)
            compared.update(name for name, _, _ in found[address][:-1])
    assert {"mix", "rotate", "net::Packet::padded", "net::poll"} <= compared


def test_overloads_have_parameters_and_folded_functions_both_names(kerntide, acme):
    rows = write_trace(kerntide, acme).rows("function", "--symbols", acme.pdb)
    names = {row["function"]: row.get("other_names") for row in rows}
    assert {"net::weigh(net::Packet const&)", "net::weigh(unsigned int, bool)"} < set(names)
    assert {name: others for name, others in names.items() if others} == {
        "net::open_port": "net::close_port(unsigned int)"}


@pytest.mark.parametrize("architecture", ["x86_64", "i686"])
def test_public_names_do_not_cover_static_functions(kerntide, public_folder, architecture):
    image = driver(public_folder, architecture)
    pdb = rewritten(kerntide, image, pdb_files.strip)
    trace = write_trace(kerntide, image)
    found = functions_of(trace, "--symbols", pdb)
    if architecture == "i686":
        assert {"_ReadRegister@4", "@hidden_leaf@4", "_SendPacket"} < set(image.publics())
    for name, codes in image.procedures().items():
        expected = {"checksum": UNKNOWN, "net::open_port": "net::close_port"}.get(name, name)
        assert {bare(found[address]) for code in codes for address in code} == {expected}

    # The full PDB adds the rest later.
    trace.run("symbolize", "--symbols", pdb)
    assert trace.table("modules", "symbolize")[0]["result"] == "no PDB with lines found"
    trace.run("symbolize", "--symbols", pdb, "--symbols", image.pdb.parent)
    assert functions_of(trace)[image.procedures()["checksum"][0].start] == "checksum"


@pytest.mark.parametrize("write, padding", [
    # Even the map of the directory then takes several blocks.
    (lambda streams: pdb_files.as_msf(streams, 512), 9 << 20),
    (lambda streams: pdb_files.as_msf(streams, 1024), 0),
    (lambda streams: pdb_files.as_msf(streams, 32768), 0),
    (pdb_files.as_msfz, 0),
], ids=["512", "1024", "32768", "msfz"])
def test_every_container_gives_the_same(kerntide, acme, write, padding):
    def pad(streams):
        streams.append(bytes(padding))

    trace = write_trace(kerntide, acme)
    assert (levels_of(trace, "--symbols", rewritten(kerntide, acme, pad, write))
            == levels_of(trace, "--symbols", acme.pdb))


def test_a_rearranged_image_is_named_through_omap(kerntide, acme):
    step, start = 24, 0x3000
    blocks = list(reversed(acme.code[::step]))
    omap = [(start + step * i, linked) for i, linked in enumerate([*blocks, 0])]
    pdb = rewritten(kerntide, acme, lambda streams: pdb_files.rearrange(streams, omap))
    moved = {address + offset: linked + offset for address, linked in omap[:-1]
             for offset in range(step) if linked + offset in acme.code}
    added, before = omap[-1][0], acme.code.start
    expected = levels_of(write_trace(kerntide, acme), "--symbols", acme.pdb)
    found = levels_of(write_trace(kerntide, acme, [*moved, added, before]), "--symbols", pdb)
    assert found.pop(added) == found.pop(before) == [(UNKNOWN, "", 0)]
    assert found == {address: expected[linked] for address, linked in moved.items()}


def test_without_section_headers_the_sizes_must_fill_the_image(kerntide, acme):
    pdb = rewritten(kerntide, acme, lambda streams: pdb_files.set_extra_stream(
        streams, pdb_files.SECTIONS, None))
    trace = write_trace(kerntide, acme)
    assert levels_of(trace, "--symbols", pdb) == levels_of(trace, "--symbols", acme.pdb)
    trace = write_trace(kerntide, acme, image_size=acme.size + 0x1000)
    assert "do not fill the image" in trace.run("report", "--symbols", pdb).stderr


@pytest.mark.parametrize("info, index, is_used", [(7, 1, True), (1, 2, False)])
def test_the_age_is_that_of_the_dbi_stream(kerntide, acme, info, index, is_used):
    pdb = rewritten(kerntide, acme, lambda streams: pdb_files.set_ages(streams, info, index))
    report = write_trace(kerntide, acme).run("report", "--symbols", pdb)
    assert ("checksum" in report.stdout) == is_used
    assert ("Acme.pdb is from another build" in report.stderr) != is_used


@pytest.mark.parametrize("spoil, complaint", [
    (lambda data: data[:len(data) // 2], "is cut short or corrupt"),
    (lambda data: data[:32] + struct.pack("<I", 3) + data[36:], "is cut short or corrupt"),
    (lambda data: b"<html>Sign in</html>", "is not a PDB"),
    (lambda data: b"BSJB" + data, "is a portable PDB"),
    (lambda data: pdb_files.MSFZ_MAGIC + b"\1" + data, "is in a newer version of MSFZ"),
], ids=["cut", "block size", "other", "portable", "newer"])
def test_an_unusable_pdb_is_named(kerntide, acme, spoil, complaint):
    (kerntide.folder / "acme.pdb").write_bytes(spoil(acme.pdb.read_bytes()))
    assert f"acme.pdb {complaint}" in write_trace(kerntide, acme).run(
        "report", "--symbols", ".").stderr


def test_a_small_pdb_cannot_unpack_to_much(kerntide, acme):
    """Its bytes count both as they are unpacked and as they are read."""

    def inflate(streams):
        streams[pdb_files.INDEX] += bytes(40 << 20)

    pdb = rewritten(kerntide, acme, inflate, lambda streams: pdb_files.as_msfz(streams, 64 << 20))
    assert pdb.stat().st_size < 200_000
    assert "Acme.pdb is cut short or corrupt" in write_trace(kerntide, acme).run(
        "report", "--symbols", pdb).stderr


def normalised(name):
    name = re.sub(r"\b(class|struct|union|enum) |__(cdecl|stdcall|thiscall|fastcall)|\s", "",
                  name.replace("dtor", "destructor"))
    return name.replace("(void)", "()").replace("&int", "&")


@pytest.mark.parametrize("architecture", ["x86_64", "i686"])
def test_mangled_names_are_those_of_undname(kerntide, acme, tmp_path, architecture):
    """Each function takes the place of the driver's public symbols, at a byte of its own."""
    built = compile_for_windows("manglings.cc", tmp_path / "all.obj", architecture, "-std=c++17")
    symbols = re.findall(r" [Tt] (\?\S+)", run("llvm-nm", built))
    assert len(symbols) > 35

    code = max((code for codes in acme.procedures().values() for code in codes), key=len)
    addresses = code[:len(symbols)]
    pdb = rewritten(kerntide, acme, lambda streams: pdb_files.set_publics(
        streams, {symbol: address - acme.code.start
                  for symbol, address in zip(symbols, addresses)}))
    trace = write_trace(kerntide, acme, addresses)
    trace.run("symbolize", "--symbols", pdb)
    found = signatures_of(trace)
    answers = run("llvm-undname", "--no-access-specifier", "--no-member-type", *symbols)
    for address, answer in zip(addresses, answers.strip().split("\n\n"), strict=True):
        symbol, declaration = answer.split("\n")
        # The result and the calling convention come first, and we leave them out.
        expected = re.sub(r"^.*?__(cdecl|stdcall|thiscall|fastcall) ", "", declaration)
        assert normalised(found[address]) == normalised(expected), symbol


def test_source_is_checked_by_its_md5_with_either_line_ending(kerntide, tmp_path):
    windows = tmp_path / "windows"
    windows.mkdir()
    for source in SOURCES.iterdir():
        (windows / source.name).write_bytes(source.read_bytes().replace(b"\n", b"\r\n"))
    image = Image(link_driver(tmp_path / "built", "x86_64", sources=windows))
    trace = write_trace(kerntide, image, image.procedures()["hidden_leaf"][0])
    trace.run("symbolize", "--symbols", image.pdb.parent)
    statement = "sum = sum * 31 + device_register;"

    def annotate(*options):
        return kerntide.run("annotate", "hidden_leaf", *options)

    assert statement in annotate("--source-dir", SOURCES).stdout
    # A PDB can come from a stranger, so its paths open no file.
    assert statement not in annotate().stdout
    (windows / "driver.c").write_text("\n" + (SOURCES / "driver.c").read_text())
    assert "is not the text that the binary was built from" in annotate(
        "--source-dir", windows).stderr
