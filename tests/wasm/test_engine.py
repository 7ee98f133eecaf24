"""The engine gives the same answers as WebAssembly, where size_t and pointers have 32 bits."""

import subprocess
import tempfile
from pathlib import Path

import pytest

from support.machine import CHECKOUT, KERNTIDE
from support.saved_answers import FIXTURES, ask

NATIVE = [KERNTIDE.parent / "tests" / "wasm" / "answers"]
WASM = ["node", "--no-warnings", "--experimental-wasi-unstable-preview1",
        Path(__file__).with_name("host.js"), CHECKOUT / "build" / "tests" / "wasm" / "answers.wasm"]

pytestmark = pytest.mark.skipif(not NATIVE[0].exists(), reason="needs a kerntide in its build")


@pytest.fixture(scope="module", autouse=True)
def built():
    subprocess.run([CHECKOUT / "scripts" / "build-wasm"], check=True)


def run(command, trace):
    """Its status and lines. node's WASI gives up on a pipe that is not ready, so it gets files."""
    with trace.open("rb") as source, tempfile.TemporaryFile() as output:
        status = subprocess.run(command, stdin=source, stdout=output, check=False).returncode
        output.seek(0)
        return status, output.read().decode(errors="replace").splitlines()


@pytest.mark.parametrize("trace", sorted(FIXTURES.glob("*.tide")), ids=lambda path: path.stem)
def test_every_cell_is_the_native_one(trace):
    status, lines = run(WASM, trace)
    assert status == 0
    assert lines == run(NATIVE, trace)[1]
    rows = [dict(cell.split("=", 1) for cell in line.split("\t")[1:])
            for line in lines if line.startswith("module,function\t")]
    report = ask(["report", "--by", "module,function", "--top", "0", trace])["tables"]["samples"]
    assert ([(row["function"], int(row["samples"] or 0)) for row in rows]
            == [(row["function"], row["samples"] or 0) for row in report])


def test_a_damaged_trace_is_read_alike(tmp_path):
    data = bytearray((FIXTURES / "program.tide").read_bytes())
    data[len(data) // 2] ^= 0xFF
    trace = tmp_path / "damaged.tide"
    trace.write_bytes(data[:-100])
    status, lines = run(WASM, trace)
    assert (status, lines) == run(NATIVE, trace)
    assert any(line.startswith("warning\t") and "damaged" in line for line in lines)


def test_what_is_no_trace_is_refused():
    status, (line,) = run(WASM, Path(__file__))
    assert status == 1 and "is not a kerntide trace" in line
