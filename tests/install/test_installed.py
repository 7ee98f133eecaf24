"""What `meson install` and the package give, used outside the checkout by an ordinary user."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.machine import CHECKOUT, IS_ROOT, KERNTIDE, NOBODY, PARANOIA, find_tool
from support.tool import Kerntide, finish

BUILDER = CHECKOUT.stat()


def build(*command):
    """Runs a step as the checkout's owner, so that root leaves nothing of its own there."""
    identity = {}
    if IS_ROOT and BUILDER.st_uid != 0:
        identity = {"user": BUILDER.st_uid, "group": BUILDER.st_gid,
                    "env": {**os.environ, "HOME": pwd.getpwuid(BUILDER.st_uid).pw_dir}}
    return subprocess.check_output(command, text=True, umask=0o022, **identity).strip()


def new_folder(parent, owner):
    folder = Path(tempfile.mkdtemp(dir=parent))
    folder.chmod(0o755)
    if IS_ROOT:
        os.chown(folder, owner, -1)
    return folder


@pytest.fixture(scope="module")
def package(public_folder):
    """The package of a clone of the last commit, in that clone's build folder."""
    if not os.environ.get("KERNTIDE_TEST_FULL"):
        pytest.skip("builds everything again; scripts/test --full runs it")
    clone = new_folder(public_folder, BUILDER.st_uid)
    build(find_tool("git"), "clone", "--quiet", CHECKOUT.as_uri(), clone)
    return Path(build(clone / "scripts" / "package"))


@dataclass
class Installation:
    prefix: Path
    user: Kerntide
    # What stands in for being at the prefix that it was built for.
    pkg_config_flags: list

    def output_of(self, *command):
        return finish(self.user.spawn(*command)).stdout

    def pkg_config(self, *arguments):
        (file,) = self.prefix.glob("**/pkgconfig/kerntide.pc")
        return self.output_of("env", f"PKG_CONFIG_PATH={file.parent}", find_tool("pkg-config"),
                              *self.pkg_config_flags, *arguments).split()

    def compile(self, source, library, compiler=("gcc", "-std=c11")):
        copy = shutil.copy(CHECKOUT / source, self.user.folder)
        Path(copy).chmod(0o644)
        self.output_of(find_tool(compiler[0]), *compiler[1:], "-O1", "-Wall", "-Werror", copy,
                       *self.pkg_config("--cflags", "--libs", library), "-o", f"{copy}.out")
        return f"{copy}.out"


@pytest.fixture(scope="module", params=["staged", "clone", "package"])
def installed(request, public_folder):
    root = new_folder(public_folder, BUILDER.st_uid)
    if request.param == "staged":
        build("meson", "install", "-C", KERNTIDE.parent, "--no-rebuild", "--destdir", root)
    elif request.param == "clone":
        folder = request.getfixturevalue("package").parent
        build("meson", "configure", folder, "--prefix", root, "--libdir", "lib")
        build("meson", "install", "-C", folder)
    else:
        build("dpkg-deb", "--extract", request.getfixturevalue("package"), root)
    (program,) = root.glob("**/bin/kerntide")
    prefix = program.parents[1]
    flags = [] if request.param == "clone" else [f"--define-variable=prefix={prefix}"]
    with (Kerntide(new_folder(public_folder, NOBODY), program, NOBODY if IS_ROOT else None) as user,
          pytest.MonkeyPatch.context() as patch):
        if request.param == "package":
            patch.setenv("LD_LIBRARY_PATH", str(next(prefix.glob("lib/*/libkerntide.so")).parent))
        yield Installation(prefix, user, flags)


def test_every_part_is_there(installed):
    patterns = ["share/man/man1/kerntide.1*", "share/man/man1/kerntide-record.1*",
                "share/bash-completion/completions/kerntide", "share/zsh/*/_kerntide",
                "share/doc/kerntide/copyright", "share/doc/kerntide/CHANGELOG.md",
                "share/doc/kerntide/docs/tutorial.md", "lib/systemd/system/kerntide.service"]
    assert [pattern for pattern in patterns if not list(installed.prefix.glob(pattern))] == []
    (kernel,) = installed.pkg_config("--variable=kerneldir", "kerntide")
    for system in ("linux", "windows"):
        source = Path(kernel, f"kerntide_probes_{system}.c").read_text()
        headers = re.findall(r"#include <(kerntide/.*)>", source)
        assert headers and all(Path(kernel, "include", header).exists() for header in headers)


@pytest.mark.parametrize("compiler", [("gcc", "-std=c11"), ("g++", "-xc++", "-std=c++17")])
def test_an_instrumented_program_is_built_recorded_and_read(installed, compiler):
    program = installed.compile("tests/programs/installed.c", "kerntide", compiler)
    assert f"libkerntide.so.0 => {installed.prefix}/" in installed.output_of("ldd", program)
    installed.output_of(program)
    if PARANOIA > 2:
        pytest.skip("perf_event_paranoid keeps an ordinary user from recording")
    trace = installed.user.record(
        program, options=["--profile", "cpu", "--provider", "Acme.Installed", "--probes"])
    assert trace.shares().most_common(1)[0][0] == "main"
    assert [(row["name"], row["count"]) for row in trace.table("probes", "probes")] == [
        ("serve", 10)]
    trace.run("view", "-o", "page.html")
    assert "<script" in (installed.user.folder / "page.html").read_text()

    reader = installed.compile("examples/read_events.c", "kerntide-trace", ("gcc",))
    assert f"libkerntide-trace.so.0 => {installed.prefix}/" in installed.output_of("ldd", reader)
    assert "Served" in installed.output_of(reader, trace.path)


def test_the_package_names_the_libraries_that_it_needs_and_those_that_it_loads(package):
    def named(field):
        return set(re.findall(r"(?:^|, )([^ ,]+)", build("dpkg-deb", "--field", package, field)))

    assert {"libc6", "libdw1", "libzstd1"} <= named("Depends")
    assert {"libdebuginfod1", "libmicrohttpd12", "libpfm4"} <= named("Recommends")
    assert not named("Depends") & named("Recommends")


def test_the_package_has_a_changelog_for_its_version(package, tmp_path):
    build("dpkg-deb", "--extract", package, tmp_path)
    changelog = tmp_path / "usr/share/doc/kerntide/changelog.gz"
    for field in ("Version", "Maintainer"):
        assert build("dpkg-parsechangelog", "-l", changelog, "-S", field) == build(
            "dpkg-deb", "--field", package, field)
