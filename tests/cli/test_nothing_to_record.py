"""A request of which nothing can be recorded fails, before it runs or replaces anything."""

import pytest

from support.sessions import Sessions


@pytest.mark.parametrize("line", [
    "record --profile heap -p PID", "record --profile HeapSnapshot -p PID",
    "start one --profile Heap -p PID", "wpr -start Heap -p PID"])
def test_heaps_are_not_recorded(sessions, line):
    pid = sessions.target("sh", "-c", "echo $$; exec sleep 120")
    result = sessions.run(*line.replace("PID", str(pid)).split(), status=1)
    assert "does not record heaps" in result.stderr and "no meaning" not in result.stderr
    assert not sessions.rows() and not list(sessions.kerntide.folder.glob("*.tide"))


@pytest.mark.parametrize("line", [
    "record --trace file", "record --trace sched:sched_switch", "record --profile FileIO",
    "record --profile io", "start one --trace file", "wpr -start DiskIO", "xperf -on FILE_IO"])
def test_an_ordinary_user_is_told_what_it_takes(ordinary_kerntide, line):
    with Sessions(ordinary_kerntide) as sessions:
        pid = sessions.target("sh", "-c", "echo $$; exec sleep 120")
        result = sessions.run(*line.split(), "-p", pid, status=1)
        assert "nothing that" in result.stderr and "sudo" in result.stderr


@pytest.mark.parametrize("options", [
    "--trace file -F 997", "--trace file,process", "--profile heap --trace process",
    "--profile heap --profile cpu"])
def test_a_part_is_enough(ordinary_kerntide, options):
    assert "warning" in ordinary_kerntide.record("true", options=options.split()).recording.stderr
