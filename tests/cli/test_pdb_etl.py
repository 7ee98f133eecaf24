"""From a Windows trace and a driver's files to its names, lines and instructions."""

import uuid

import pytest

from support import etl
from support.windows_drivers import SOURCES, driver


@pytest.fixture
def acme(public_folder):
    return driver(public_folder)


@pytest.fixture
def recording(acme):
    """Three samples in `checksum`, and one in `hidden_leaf`, which that called."""
    log = etl.Log().machine()
    base = log.driver + 0x100000
    log.image(0, etl.AT_START, 0, base, "\\??\\C:\\drivers\\Acme.sys", acme.size)
    log.classic(0, etl.IMAGE_FACTS, 0,
                log.pack("PPII", base, acme.size, 0, acme.stamp) + etl.utf16("Acme.sys"))
    log.pdb(0, 0, base, uuid.UUID(bytes=acme.build_id[:16]), 1, "d:\\build\\Acme.pdb")
    (checksum,), (leaf,) = (acme.procedures()[name] for name in ("checksum", "hidden_leaf"))
    for us, stack in enumerate([*3 * [[checksum[0]]], [leaf[0], checksum[-1]]], 1000):
        log.sample(us, 104, base + stack[0])
        log.stack(us, us, 104, [base + address for address in stack])
    return log.file()


def test_an_archives_pdb_names_its_driver(kerntide, acme, recording):
    trace = kerntide.trace("run.etl.zip")
    trace.path.write_bytes(etl.archive({
        "run.etl": recording,
        f"symbols\\Acme.pdb\\{acme.pdb_key}\\Acme.pdb": acme.pdb.read_bytes()}))
    assert {stack[-2:] for stack in trace.stacks()} >= {("checksum", "hidden_leaf")}
    zoom = trace.run("report", "--zoom", "Acme.sys").stdout
    assert "checksum" in zoom and "hidden_leaf" in zoom
    assert trace.table("result", "query", "SELECT symbol_file FROM modules WHERE symbols") == [
        {"symbol_file": "Acme.pdb, in the archive"}]


def test_an_imported_trace_is_symbolized_later(kerntide, acme, recording):
    (kerntide.folder / "run.etl").write_bytes(recording)
    kerntide.run("import", "run.etl")
    trace = kerntide.trace()
    assert "no symbols for Acme.sys" in trace.warnings()
    trace.run("symbolize", "--symbols", acme.path.parent)
    assert trace.totals("function") == {"checksum": 3, "hidden_leaf": 1}
    listing = kerntide.run("annotate", "checksum", "--source-dir", SOURCES).stdout
    assert "<hidden_leaf>" in listing and "sum = hidden_leaf(size);" in listing
