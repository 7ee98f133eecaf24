"""record --repeat makes a set of runs that are alike, and that no other run is mixed into."""

import os
import resource
import signal

import pytest

SPIN = ["sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"]


def repeat(kerntide, count, *command, **options):
    return kerntide.run("record", "--repeat", count, "-o", "run.tide", "--", *command, **options)


def runs(kerntide):
    return sorted(path.name for path in kerntide.folder.glob("*.tide"))


def test_each_run_is_a_file_and_the_name_stands_for_them_all(kerntide):
    repeat(kerntide, 3, *SPIN)
    assert runs(kerntide) == ["run.1.tide", "run.2.tide", "run.3.tide"]
    inputs = kerntide.answer("compare", "run.tide")["tables"]["inputs"]
    assert [row["path"] for row in inputs] == runs(kerntide)


@pytest.mark.parametrize("earlier", [[1, 2, 3, 4], [1, 3, 4]], ids=["whole", "with a gap"])
def test_runs_of_an_earlier_set_are_moved_aside(kerntide, earlier):
    names = ["run.tide", *(f"run.{number}.tide" for number in earlier)]
    for name in names:
        (kerntide.folder / name).write_text(name)
    repeat(kerntide, 2, "true")
    assert runs(kerntide) == ["run.1.tide", "run.2.tide"]
    assert [(kerntide.folder / f"{name}.old").read_text() for name in names] == names


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_what_is_no_trace_is_not_moved_aside(kerntide, make):
    make(kerntide.folder / "run.tide")
    repeat(kerntide, 2, "true", status=None)
    assert (kerntide.folder / "run.tide").exists()


def test_a_failing_command_ends_the_set_with_its_status(kerntide):
    result = repeat(kerntide, 5, "sh", "-c", "[ -e ran ] && exit 7; touch ran", status=7)
    assert "run 2 of 5" in result.stderr
    assert runs(kerntide) == ["run.1.tide", "run.2.tide"]


def test_a_command_that_is_ended_at_the_duration_does_not_end_the_set(kerntide):
    kerntide.run("record", "--repeat", 2, "--duration", "300ms", "-o", "run.tide", "--",
                 "sh", "-c", "trap 'exit 9' TERM; while :; do :; done", status=None)
    assert runs(kerntide) == ["run.1.tide", "run.2.tide"]


def test_every_run_starts_as_the_command_would_without_us(kerntide):
    def set_up():
        os.nice(3)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 400))

    files = ["/proc/self/status", "/proc/self/limits", "/proc/self/sched"]
    command = ["grep", "-hE", "^(SigBlk|SigIgn|Cpus_allowed|Max|prio)", *files]
    alone = kerntide.spawn(*command, preexec_fn=set_up).communicate()[0].decode()
    assert "SigIgn" in alone
    assert repeat(kerntide, 3, *command, preexec_fn=set_up).stdout == alone * 3
