"""Profiles as editors and web pages leave them, and profiles with mistakes."""

import os

import pytest

from support.wprp import (EXAMPLES, HEAD, document, events, hardware, items, kernel, profile,
                          sampled)

DESCRIPTION = "Größe “quoted” it’s"
PROFILE = f'<Profile Id="P.Light.Memory" Name="P" Description="{DESCRIPTION}" DetailLevel="Light"/>'
ROW = {"id": "P.Light.Memory", "name": "P", "detail": "Light", "mode": "Memory",
       "description": DESCRIPTION}


def store(kerntide, contents):
    (kerntide.folder / "p.wprp").write_bytes(
        contents if isinstance(contents, bytes) else contents.encode())
    return "p.wprp"


def load(kerntide, contents):
    answer = kerntide.answer("profiles", store(kerntide, contents))
    assert answer["tables"]["profiles"] == [ROW]
    return answer["warnings"]


def refusal(kerntide, contents):
    path = store(kerntide, contents)
    message = kerntide.run("profiles", path, status=1).stderr
    assert kerntide.run("record", "--dry-run", "--profile", path, status=1).stderr == message
    return message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("head", [HEAD, HEAD.replace("utf-8", "UTF-16"), "", "\n " + HEAD])
def test_the_bytes_decide_the_encoding(kerntide, encoding, mark, head):
    text = mark + document(PROFILE, head=head).replace("\n", "\r\n")
    assert load(kerntide, text.encode(encoding)) == []


def test_a_code_page_is_taken_from_the_declaration_or_guessed_aloud(kerntide):
    text = document(PROFILE)
    assert load(kerntide, text.replace("utf-8", "windows-1250").encode("cp1250")) == []
    (warning,) = load(kerntide, text.encode("cp1252"))
    assert "p.wprp:3" in warning and "--encoding" in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("pasted", ["”P”", "“P”", "‘P’", '"P”', '“P"'])
def test_curly_quotes_are_accepted_with_a_warning(kerntide, encoding, pasted):
    text = document("<!-- a=“b” isn't -->", PROFILE.replace('"P"', pasted))
    (warning,) = load(kerntide, text.encode(encoding))
    assert warning.startswith("p.wprp:4: curly quotes")


def test_no_break_spaces_and_stray_text_are_accepted_with_warnings(kerntide):
    spaces, text = load(kerntide, document(PROFILE.replace(" Name", "\u00a0Name"), "oops"))
    assert spaces.startswith("p.wprp:3: no-break") and text.startswith("p.wprp:4: text")


@pytest.mark.parametrize("line, cause", [
    (profile(kernel('<SystemProviderId Value="Nope"/>')), "no SystemProvider has the id 'Nope'"),
    (profile(events('<EventProviderId Value="Storag"/>')), "did you mean 'Storage'"),
    (profile(base="Gone.Verbose.File"), "no Profile has the id 'Gone.Verbose.File'"),
    ('<Profile Name="P"/>', "has no Id"),
    (profile(events('<EventProvider Id="X"/>')), "has no Name"),
    (profile(base="P.Verbose.File"), "cycle: P.Verbose.File -> P.Verbose.File"),
    ('<SystemProvider Id="A" Base="B"/><SystemProvider Id="B" Base="A"/>', "cycle: A -> B -> A"),
    (profile(hardware(sampled("CacheMisses", 0))), "out of range; give from 4096 to"),
    (profile(hardware(sampled("CacheMisses", -5))), "out of range"),
    (profile(hardware(sampled("CacheMisses", 10**30))), "out of range"),
    (profile(hardware(sampled("Timer", 1))), "out of range; give from 100 to"),
    (profile(hardware(sampled("cpu-clock", 1))), "out of range"),
    (profile(hardware(sampled("CacheMisses", "1e6"))), "no whole number"),
    (profile(hardware(items("Counter", "cycles"),
                      items("Event", "CSwitch", "DPC", "Interrupt", "a:b", "c:d"))), "up to 4"),
    (profile(hardware('<MicroArchitecturalConfig><ProfileSources Architecture="AMD">'
                      '<ProfileSource Name="S" Event="1" ExtendedBits="0102"/></ProfileSources>'
                      "</MicroArchitecturalConfig>")), "ExtendedBits '0102'"),
    (profile(events('<EventProvider Name="A" Level="256"/>')), "out of range"),
    (profile(operation="Merge"), "choose from Set, Add, Remove"),
    (profile(name="P.Heavy.File"), "choose from Verbose, Light"),
    ("<Profile></Profil>", "the Profile of line 4 is not closed"),
    ('<Profile Id="R&D"/>', "&amp;"),
    ("<Profile Id=P/>", "needs quotes"),
    ("<!-- run with --strict -->", "may not hold --"),
    ("<a>\0</a>", "not text"),
    ("<a>" * 40, "depth limit of 32"),
    ("".join(f'<Profile Id="{n}" Base="{n + 1}"/>' for n in range(70)) + '<Profile Id="70"/>',
     "depth limit of 64"),
])
def test_a_mistake_is_given_with_its_file_line_and_cause(kerntide, line, cause):
    message = refusal(kerntide, document('<EventProvider Id="Storage" Name="S"/>', line))
    assert "p.wprp:4: " in message and cause in message


@pytest.mark.parametrize("contents, cause", [
    (b"", "empty"),
    (b"<html/>", "no .wprp profile"),
    (document(PROFILE).encode()[:-40], "p.wprp:"),
    (document(PROFILE).encode("utf-16")[:-1], "not text in UTF-16"),
    (b" " * (4 * 2**20 + 1), "size limit of 4 MiB"),
], ids=["empty", "html", "cut", "odd", "large"])
def test_what_is_no_profile_is_refused(kerntide, contents, cause):
    assert cause in refusal(kerntide, contents)


def with_doctype(doctype, line):
    return document(line, head=f"{HEAD}<!DOCTYPE WindowsPerformanceRecorder {doctype}>")


def test_an_entity_in_the_file_is_expanded(kerntide):
    text = with_doctype('[<!ENTITY name "P">]', PROFILE.replace('"P"', '"&name;"'))
    assert load(kerntide, text) == []


@pytest.mark.parametrize("doctype", [
    '[<!ENTITY e SYSTEM "pipe">]', '[<!ENTITY % e SYSTEM "pipe"> %e;]', 'SYSTEM "pipe"'])
def test_an_external_entity_is_never_opened(kerntide, doctype):
    os.mkfifo(kerntide.folder / "pipe")  # Opening it would hang.
    message = refusal(kerntide, with_doctype(doctype, "&e;"))
    assert "p.wprp:2: " in message and "never loaded" in message


def entities(count, width):
    return '[<!ENTITY e0 "0123456789">' + "".join(
        f'<!ENTITY e{n + 1} "{f"&e{n};" * width}">' for n in range(count)) + "]"


@pytest.mark.parametrize("doctype, line, limit", [
    (entities(10, 10), '<Profile Id="&e10;"/>', "limit of 16 MiB"),
    (entities(300, 1), "&e300;", "limit of 256 entities"),
    (f'[<!ATTLIST a b CDATA "{"x" * 100_000}">]', "<a/>" * 1000, "limit of 16 MiB"),
], ids=["wide", "deep", "defaults"])
def test_expansion_has_a_limit(kerntide, doctype, line, limit):
    assert limit in refusal(kerntide, with_doctype(doctype, line))


def test_inheritance_cannot_multiply_the_work_without_limit(kerntide):
    base = profile(events(*(f'<EventProvider Id="{n}" Name="N{n}"/>' for n in range(1000))))
    heirs = [f'<Profile Id="{n}" Base="P.Verbose.File"/>' for n in range(900)]
    assert "steps" in refusal(kerntide, document(base, *heirs))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.wprp")), ids=lambda path: path.name)
def test_the_examples_load_without_a_warning(kerntide, path):
    answer = kerntide.answer("profiles", path)
    assert len(answer["tables"]["profiles"]) == path.read_text().count("<Profile ")
    assert answer["warnings"] == []
