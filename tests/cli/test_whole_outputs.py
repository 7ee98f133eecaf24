"""A page or an export is written whole or not at all."""

import pytest

COMMANDS = [["view"],
            *(["export", "--format", name] for name in ("folded", "pprof", "trace-event"))]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["earlier", "new"])
def test_a_full_disk_is_left_as_it_was(kerntide, shares_trace, unshare, command, name):
    (kerntide.folder / "disk").mkdir()
    script = ('mount -t tmpfs -o size=1 none disk && echo kept >disk/earlier && "$@"; '
              "status=$?; ls -A disk; cat disk/earlier; exit $status")
    done = kerntide.run(*command, shares_trace.path, "-o", f"disk/{name}",
                        under=[*unshare, "sh", "-c", script, "sh"], status=1)
    assert f"disk/{name}: No space left" in done.stderr
    assert done.stdout.split() == ["earlier", "kept"]


def test_a_file_that_cannot_be_replaced_is_written_in_place(kerntide, shares_trace, unshare):
    script = 'touch real mounted && mount --bind real mounted && "$@"'
    kerntide.run("export", shares_trace.path, "-o", "mounted",
                 under=[*unshare, "sh", "-c", script, "sh"])
    expected = kerntide.run("export", shares_trace.path).stdout
    assert (kerntide.folder / "real").read_text() == expected
