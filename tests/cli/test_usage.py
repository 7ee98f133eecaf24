"""Exit statuses, help, and what wrong usage is told."""

import json
import re
import signal

import pytest

COMMANDS = ["record", "report", "top", "annotate", "info", "export", "symbolize", "doctor"]


@pytest.mark.parametrize("script, status", [
    ("exit 0", 0),
    ("exit 1", 1),
    ("exit 42", 42),
    ("kill -KILL $$", 128 + signal.SIGKILL),
    ("kill -TERM $$", 128 + signal.SIGTERM),
])
def test_record_exits_with_the_commands_status(kerntide, script, status):
    assert kerntide.record("sh", "-c", script, status=status).summary()["finished"]


def test_the_status_survives_a_parent_that_ignores_sigchld(kerntide):
    kerntide.record("sh", "-c", "exit 42", under=["env", "--ignore-signal=CHLD"],
                    options=["--duration", "5s"], status=42)


@pytest.mark.parametrize("command, status", [("./missing", 127), ("./data", 126), ("/", 126)])
def test_a_command_that_cannot_run_exits_as_with_env(kerntide, tmp_path, command, status):
    (tmp_path / "data").touch()
    assert command in kerntide.run("record", "--", command, status=status).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help_with_an_example(kerntide, command):
    assert f"\n  {command} " in kerntide.run("--help").stdout
    result = kerntide.run(command, "--help")
    assert result.stdout.startswith(f"Usage: kerntide {command}") and result.stderr == ""
    assert f"  kerntide {command}" in result.stdout.partition("Example")[2]
    assert max(map(len, result.stdout.splitlines())) <= 80


def listed_commands(kerntide):
    return re.findall(r"(?m)^  (\w+)  +\S", kerntide.run("--help").stdout)


def test_help_begins_with_the_five_most_used_commands(kerntide):
    assert listed_commands(kerntide)[:5] == ["record", "report", "view", "top", "why"]


def test_programs_get_the_commands_that_help_lists_each_once(kerntide):
    listing = kerntide.run("--help", under=["env", "KERNTIDE_HELP_AS_JSON=1"]).stdout
    names = json.loads(listing)["commands"]
    assert names == listed_commands(kerntide) and len(set(names)) == len(names) > 30


@pytest.mark.parametrize("typed", ["stp", "sto", "stopp", "STOP", "cancle", "can", "s"])
def test_a_command_that_ends_a_session_is_never_suggested(kerntide, typed):
    advice = kerntide.run(typed, status=2).stderr.partition(";")[2]
    assert advice and "stop" not in advice and "cancel" not in advice


@pytest.mark.parametrize("arguments, named", [
    ("", "record"),
    ("reprot", "report"),
    ("record", "COMMAND"),
    ("record --bogus -- true", "--bogus"),
    ("record -o", "-o"),
    ("record -F 0 -- true", "0"),
    ("record -F fast -- true", "fast"),
    ("record --duration soon -- true", "soon"),
    ("record --duration -1s -- true", "-1s"),
    ("record --buffer big -- true", "big"),
    ("record --buffer 2G -- true", "to 1"),
    ("record --max-size 99999999999999999999G -- true", "9999G"),
    ("record --profile bogus -- true", "bogus"),
    ("record -p abc", "abc"),
    ("record --dry-run -p 4194305 -- true", "-p"),
    ("report --by functoin", "function"),
    ("report --bucket 2", "power of two"),
    ("report --bucket 24", "power of two"),
    ("report --tree --by function", "--tree"),
    ("report --format yaml", "yaml"),
    ("report --mode both", "both"),
    ("report --top many", "many"),
    ("report --cpu 3-1", "3-1"),
    ("report --from 2s --to 1s", "--from"),
    ("report one.tide two.tide", "two.tide"),
    ("annotate", "FUNCTION"),
    ("export --format yaml", "yaml"),
    ("doctor extra", "extra"),
])
def test_wrong_usage_exits_2_and_names_the_mistake(kerntide, tmp_path, arguments, named):
    result = kerntide.run(*arguments.split(), status=2)
    assert result.stdout == "" and named.lower() in result.stderr.lower()
    assert not list(tmp_path.iterdir())


def test_perfs_flags_are_understood(kerntide, programs):
    kerntide.run("record", "-g", "-F99", "-o", "run.tide", programs.build("shares.c"), 100)
    assert "sixty" in kerntide.run("report", "-i", "run.tide").stdout
