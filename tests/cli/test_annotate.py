"""Source beside disassembly, checked against objdump and addr2line."""

import platform
import shutil

import pytest

from support import binutils
from support.made_up_traces import program_definitions, repeated
from support.programs import SOURCES, compile_program, marked_line

PROPERTIES, SAMPLES, CODE = 1, 10, 14
HOT_SOURCE = "SPIN(60);"
SYNONYMS = {"movabs": "mov", "je": "jz", "jne": "jnz", "jg": "jnle", "jge": "jnl"}


@pytest.fixture
def own_build(tmp_path):
    """A program and its source, which the test may remove."""
    (tmp_path / "src").mkdir()
    shutil.copy(SOURCES / "shares.c", tmp_path / "src")
    return compile_program(tmp_path / "src" / "shares.c", tmp_path / "shares")


def annotate(trace, *arguments, function="sixty"):
    return trace.table("instructions", "annotate", function, *arguments)


def addresses(rows):
    return [int(row["address"], 16) for row in rows]


def test_instructions_are_those_that_objdump_shows(shares_trace, programs):
    program = programs.build("shares.c")
    expected = binutils.instructions(program, binutils.functions(program)["sixty"])
    rows = annotate(shares_trace)
    assert addresses(rows) == list(expected)
    for row, text in zip(rows, expected.values()):
        mnemonic = text.split()[0]
        # Padding has too many spellings to list.
        if "nop" not in row["text"]:
            assert row["text"].split()[0] in (mnemonic, SYNONYMS.get(mnemonic)), text


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_32_bit_code_is_decoded_as_objdump_does_even_without_its_file(kerntide, tmp_path):
    program = compile_program(SOURCES / "count_32_bit.c", tmp_path / "count", "-m32", "-Os",
                              "-nostdlib", "-static", "-fno-pie")
    expected = binutils.instructions(program, binutils.functions(program)["work"])
    trace = kerntide.record(program)
    program.unlink()
    rows = annotate(trace, function="work")
    assert addresses(rows) == list(expected)
    assert "inc eax" in [row["text"] for row in rows]


def test_code_that_does_not_name_its_machine_is_32_bit_if_its_samples_were(kerntide):
    (kerntide.folder / "trace.tide").write_bytes(
        program_definitions() + repeated(PROPERTIES, 1, name="architecture", value="x86_64")
        + repeated(CODE, 1, module=1, address=16, bytes=b"\x40" * 16)
        + repeated(SAMPLES, 1, source=1, period=1000, thread=1, stack=1, ending=7))
    assert {row["text"] for row in annotate(kerntide.trace(), function="work")} == {"inc eax"}


def test_lines_are_those_that_addr2line_gives(shares_trace, programs):
    rows = annotate(shares_trace)
    expected = binutils.source_lines(programs.build("shares.c"), addresses(rows))
    assert [row["line"] for row in rows] == [line for _, line in expected]


def test_the_samples_are_on_the_loop_and_add_up(shares_trace):
    rows = annotate(shares_trace)
    total = sum(row["samples"] for row in rows)
    assert total == shares_trace.totals("function")["sixty"]
    (start,) = [index for index, row in enumerate(rows) if row["text"].startswith("dec ")]
    assert rows[start]["samples"] + rows[start + 1]["samples"] > 0.9 * total
    assert rows[start]["line"] == marked_line("shares.c", "sixty's loop")


def test_text_shows_source_beside_the_instructions(shares_trace):
    text = shares_trace.run("annotate", "sixty").stdout
    assert HOT_SOURCE in text and "dec " in text


def test_it_works_after_the_binary_is_deleted(kerntide, own_build):
    expected = binutils.instructions(own_build, binutils.functions(own_build)["sixty"])
    trace = kerntide.record(own_build, 100)
    own_build.unlink()
    assert addresses(annotate(trace)) == list(expected)
    assert HOT_SOURCE in trace.run("annotate", "sixty").stdout


def test_a_stripped_function_is_annotated_by_its_reported_name(kerntide, programs, tmp_path):
    original = programs.build("shares.c")
    sixty = binutils.functions(original)["sixty"]
    trace = kerntide.record(binutils.objcopy(original, tmp_path / "shares", "--strip-all"), 100)
    rows = annotate(trace, function=f"shares+{sixty.start:#x}")
    assert addresses(rows) == list(binutils.instructions(original, sixty))


def test_source_is_in_the_trace_only_on_request(kerntide, own_build, tmp_path):
    plain = kerntide.record(own_build, 100, output="plain.tide")
    embedded = kerntide.record(own_build, 100, options=["--embed-source"])
    plain.run("symbolize", "--embed-source", "-o", "later.tide")
    shutil.rmtree(tmp_path / "src")
    assert HOT_SOURCE not in plain.run("annotate", "sixty").stdout
    for trace in (embedded, kerntide.trace("later.tide")):
        assert HOT_SOURCE in trace.run("annotate", "sixty").stdout


@pytest.mark.parametrize("mebibytes", [9, 33])
def test_a_large_source_is_embedded_or_named(kerntide, own_build, tmp_path, mebibytes):
    with open(tmp_path / "src" / "shares.c", "a") as source:
        source.write(("//" + "-" * 1021 + "\n") * 1024 * mebibytes)
    trace = kerntide.record(own_build, 100, options=["--embed-source"])
    shutil.rmtree(tmp_path / "src")
    assert (HOT_SOURCE in trace.run("annotate", "sixty").stdout) == (mebibytes == 9)
    assert ("limit of 32 MiB" in trace.warnings()) == (mebibytes == 33)


def test_moved_source_is_found_with_source_dir(kerntide, own_build, tmp_path):
    trace = kerntide.record(own_build, 100)
    (tmp_path / "src").rename(tmp_path / "moved")
    assert "--source-dir" in trace.run("annotate", "sixty").stderr
    assert HOT_SOURCE in trace.run("annotate", "sixty", "--source-dir", "moved").stdout


def test_an_unknown_function_gets_a_suggestion(shares_trace):
    assert "did you mean 'sixty'" in shares_trace.run("annotate", "sixtu", status=1).stderr
