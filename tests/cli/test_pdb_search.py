"""Where a Windows image's PDB and its own file are found, and what each adds."""

import re
import shutil

import pytest

from support.windows_drivers import (
    Image, compile_for_windows, driver, functions_of, run, write_trace)

LINUX_ADVICE = re.compile(r"debuginfod|package|build ID|vmlinux|\.ko\b|readelf| -g\b")


@pytest.fixture
def acme(public_folder):
    return driver(public_folder)


@pytest.fixture
def other_build(public_folder):
    return driver(public_folder, optimisation="-O1")


def place(kerntide, source, path):
    path = kerntide.folder / path
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


@pytest.mark.parametrize("path", [
    "flat/Acme.pdb", "flat/x64/ACME.PDB", "flat/acme.pdb/{}/acme.pdb"])
def test_a_pdb_is_found_in_any_layout_and_case(kerntide, acme, other_build, path):
    place(kerntide, acme.pdb, path.format(acme.pdb_key.lower()))
    place(kerntide, other_build.pdb, f"flat/Acme.pdb.old/{other_build.pdb_key}/Acme.pdb")
    trace = write_trace(kerntide, acme, pdb_name="d:\\build\\Acme.pdb")
    report = trace.run("report", "--symbols", "flat")
    assert "checksum" in report.stdout and "another build" not in report.stderr


def test_a_pdb_that_is_given_alone_may_have_any_name(kerntide, acme):
    renamed = place(kerntide, acme.pdb, "release-7")
    assert "checksum" in write_trace(kerntide, acme).totals("function", "--symbols", renamed)


def test_another_builds_pdb_is_refused_until_the_right_one_comes(kerntide, acme, other_build):
    trace = write_trace(kerntide, acme)
    mismatch = (f"Acme.pdb is from another build: its GUID and age are {other_build.pdb_key}, "
                f"and not {acme.pdb_key}")
    (row,) = trace.table("modules", "symbolize", "--symbols", other_build.pdb.parent)
    assert row["result"] == mismatch and mismatch in trace.warnings()
    assert set(trace.totals("function")) == {"[unknown]"}

    (row,) = trace.table("modules", "symbolize", "--symbols", acme.pdb)
    assert row["result"] == "added names and lines" and "Acme" not in trace.warnings()


def test_a_compressed_pdb_is_named(kerntide, acme):
    place(kerntide, acme.path, f"store/Acme.pdb/{acme.pdb_key}/Acme.pd_")
    assert "Acme.pd_ must be unpacked" in write_trace(kerntide, acme).run(
        "report", "--symbols", "store").stderr


@pytest.mark.parametrize("kind", [0, 1])
def test_advice_speaks_of_pdb_files(kerntide, acme, kind):
    trace = write_trace(kerntide, acme, kind=kind)
    said = [trace.run("report").stderr, trace.run("report", "--by", "line").stderr,
            trace.run("symbolize").stderr]
    trace.run("symbolize", "--symbols", acme.pdb)
    said.append(kerntide.run("annotate", "checksum", status=1).stderr)
    assert f"link stamp is {acme.stamp:08X}" in said[-1]
    for text in said:
        assert "PDB" in text and "--symbols DIR" in text and not LINUX_ADVICE.search(text)


@pytest.mark.parametrize("lacking", [{"build_id": b"", "pdb_name": ""}, {"link_stamp": 0}])
def test_the_image_is_known_by_its_stamp_or_its_guid(kerntide, acme, lacking):
    trace = write_trace(kerntide, acme, **lacking)
    trace.run("symbolize", "--symbols", acme.path.parent)
    assert "imul" in kerntide.run("annotate", "checksum").stdout


def test_an_image_with_another_stamp_is_refused(kerntide, acme):
    trace = write_trace(kerntide, acme, build_id=b"", link_stamp=acme.stamp ^ 1)
    report = trace.run("report", "--symbols", acme.path.parent)
    assert "Acme.sys is from another build: its link stamp" in report.stderr
    assert "SendPacket" not in report.stdout


@pytest.mark.parametrize("architecture", ["x86_64", "i686", "aarch64"])
def test_exports_name_their_own_code_alone(kerntide, public_folder, architecture):
    image = driver(public_folder, architecture)
    trace = write_trace(kerntide, image)
    found = functions_of(trace, "--symbols", image.path)
    procedures = image.procedures()
    for name in "ReadRegister", "SendPacket":
        assert [address for address in found if found[address] == name] == list(procedures[name][0])
    assert {name for name in found.values() if "+0x" not in name} == {
        "ReadRegister", "SendPacket", "[unknown]"}
    (code,) = procedures["checksum"]
    assert {found[address] for address in code} == {
        "[unknown]" if architecture == "i686" else f"Acme.sys+{code.start:#x}"}
    assert "only exported names for Acme.sys" in trace.run("report", "--symbols", image.path).stderr


@pytest.mark.parametrize("files", [["split.dll"], ["split.dll", "split.pdb"]])
def test_chained_entries_of_pdata_are_one_function(kerntide, tmp_path, files):
    built = compile_for_windows("chained.s", tmp_path / "split.obj", "x86_64", "-w")
    run("lld-link", "/dll", "/noentry", "/debug", "/export:Split", f"/out:{tmp_path}/split.dll",
        built)
    trace = write_trace(kerntide, Image(tmp_path / "split.dll"))
    found = functions_of(trace, *(f"--symbols={file}" for file in files))
    assert list(found.values()) == 3 * ["Split"] + 2 * ["split.dll+0x1003"] + 2 * ["Split"]


@pytest.mark.parametrize("architecture", ["x86_64", "i686"])
def test_annotate_has_objdumps_instructions(kerntide, public_folder, architecture):
    image = driver(public_folder, architecture)
    (code,) = image.procedures()["checksum"]
    listing = run("llvm-objdump", "-d", "--no-show-raw-insn", image.path)
    starts = [int(address, 16) & 0xffff for address in re.findall(r"^ *(\w+): ", listing, re.M)]
    starts = [address for address in starts if address in code]
    trace = write_trace(kerntide, image, starts)

    # The image comes after the PDB, and both are gone by the time of the question.
    for file, result in (image.pdb, "added names and lines"), (image.path, "added code"):
        copy = place(kerntide, file, f"symbols/{file.name}")
        assert trace.table("modules", "symbolize", "--symbols", copy)[0]["result"] == result
    shutil.rmtree(kerntide.folder / "symbols")
    rows = kerntide.answer("annotate", "checksum")["tables"]["instructions"]
    assert [int(row["address"], 16) for row in rows] == starts
    assert all(row["line"] and row["samples"] == 1 for row in rows)
    assert any(re.fullmatch(r"call .*<hidden_leaf>", row["text"]) for row in rows)
