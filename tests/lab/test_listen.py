"""A session of the whole system serves profiles, to those who have its token."""

from pathlib import Path

from lab.rig import LONG_PERIOD, PROGRAMS, running
from support.processes import read_pid
from support.scrapes import PROFILE, Served
from support.sessions import Sessions

CONTAINER = "0123456789abcdef" * 4


def test_the_whole_system_needs_a_token_and_has_containers_but_no_idle_time(kerntide):
    group = Path(f"/sys/fs/cgroup/docker-{CONTAINER}.scope")
    group.mkdir()
    try:
        with Sessions(kerntide) as sessions, running(kerntide, PROGRAMS / "busy") as process:
            (group / "cgroup.procs").write_text(str(read_pid(process)))
            served = Served(sessions, "-a", *LONG_PERIOD, "--circular", "8M")
            assert served.get(PROFILE, headers={}).status == 401
            profile = served.profile(seconds=2)
            sessions.run("cancel", "web")
    finally:
        group.rmdir()
    assert profile.seconds_by("container")[CONTAINER] == profile.seconds_by("process")["busy"] > 0
    assert profile.seconds_by("service")[group.name] > 0
    assert not [labels for labels, _ in profile.samples
                if not labels["pid"] and labels["process"] != "[not sampled]"]
