"""compare --run records two commands by turns, and compares them."""

import signal

import pytest

from support.machine import CHECKOUT
from support.processes import wait_until
from support.tool import finish


@pytest.fixture
def scratch(kerntide):
    """The environment that puts temporary files in a folder, which must be left empty."""
    folder = kerntide.folder / "scratch"
    folder.mkdir()
    yield {"TMPDIR": str(folder)}
    assert not list(folder.iterdir())


def test_it_finds_the_slower_command_and_leaves_nothing(kerntide, programs, scratch):
    program = programs.build("errands.c")
    answer = kerntide.answer("compare", "--run", f"{program} work:20", "--vs",
                             f"{program} work:60", "--fail-above", 50, status=3, env=scratch)
    cpu = answer["tables"]["totals"][0]
    assert (cpu["measure"], cpu["verdict"]) == ("cpu", "slower")
    assert cpu["new_ms"] - cpu["base_ms"] == pytest.approx(40, abs=8)
    assert [row["side"] for row in answer["tables"]["inputs"]] == ["base"] * 10 + ["new"] * 10
    assert [path.name for path in kerntide.folder.iterdir()] == ["scratch"]


def test_the_sides_take_turns_and_neither_reads_or_writes_ours(kerntide):
    (kerntide.folder / "input").write_text("for us")
    old, new = (f"printf {side} >>order; cat >>order; echo noise" for side in "on")
    with open(kerntide.folder / "input") as ours:
        kerntide.answer("compare", "--run", old, "--vs", new, "--repeat", 4, stdin=ours)
    assert (kerntide.folder / "order").read_text() == "onnoonno"


@pytest.mark.parametrize("old, new, words", [
    ("true", "exit 7", "run 1 of the new command failed: 'exit 7' exited with status 7"),
    ("kill -KILL $$", "true", "signal 9 (SIGKILL)"),
    ("true", "sh -c 'kill -KILL $$'; exit", "signal 9 (SIGKILL)"),
    ("true", "./missing", "status 127"),
    ("true", "mkdir once", "run 2 of the new"),
])
def test_a_failed_run_ends_it(kerntide, scratch, old, new, words):
    result = kerntide.run("compare", "--run", old, "--vs", new, "--fail-above", 5, status=1,
                          env=scratch)
    assert words in result.stderr and not result.stdout


def test_failures_can_be_accepted(kerntide):
    kerntide.run("compare", "--run", "false", "--vs", "false", "--repeat", 2, "--ignore-failure")


def test_an_interruption_compares_nothing(kerntide, scratch):
    process = kerntide.start("compare", "--run", "true", "--vs", "touch began; exec sleep 60",
                             env=scratch)
    wait_until((kerntide.folder / "began").exists, "the new command")
    process.send_signal(signal.SIGINT)
    result = finish(process, 130)
    assert "interrupted" in result.stderr and not result.stdout


def test_saved_runs_give_the_same_answer_again(kerntide):
    for count in (3, 2):
        first = kerntide.run("compare", "--run", "true", "--vs", "sleep 0.01", "--repeat", count,
                             "--save", "runs/")
    assert "2 runs against 2, by turns" in first.stdout
    assert kerntide.run("compare", "runs/old.tide", "--vs", "runs/new.tide").stdout == first.stdout


def test_options_of_record_follow_two_dashes(kerntide):
    kerntide.run("compare", "--run", "true", "--vs", "sleep 60", "--repeat", 2, "--save", ".",
                 "--", "-F", 250, "--duration", "200ms")
    summary = kerntide.trace("new.2.tide").summary()
    assert (summary["frequency_hz"], summary["ended_by"]) == (250, "duration")


def test_probes_are_recorded_when_they_are_asked_for(kerntide, programs):
    program = programs.instrumented("probes/scripted.c", f"-I{CHECKOUT}")
    answer = kerntide.answer("compare", "--run", f"{program} parse:1000:1000000", "--vs",
                             f"{program} parse:1000:1020000", "--by", "probe")
    (row,) = answer["tables"]["comparison"]
    assert (row["verdict"], row["change_percent"]) == ("slower", pytest.approx(2, abs=0.2))


@pytest.mark.parametrize("words", [
    "--run a", "--run a --vs", "--run a b", "--run a --vs b c", "x --run a --vs b",
    "--run a --vs b --repeat 0", "--run a --vs b --repeat 9999999999", "a --vs b --repeat 3",
    "a --vs b --save c", "--run a --vs b -- c", "--run a --vs b -- -o c",
    "--run a --vs b -- --repeat 2", "--run a --vs b -- -p 1"])
def test_wrong_usage_is_refused(kerntide, words):
    kerntide.run("compare", *words.split(), status=2)
