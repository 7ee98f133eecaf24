"""A table keeps its columns when it has no rows."""

import pytest

from support.saved_answers import FIXTURES


def lines(kerntide, name, question):
    command, *words = question.split()
    return kerntide.run(command, FIXTURES / name, *words, "--format", "csv").stdout.splitlines()


@pytest.mark.parametrize("name, question", [
    ("program.tide", "report"),
    ("program.tide", "report --by process,command,service,thread,cpu,mode,source"),
    ("program.tide", "report --by module,function,line"),
    ("program.tide", "report --by bucket"),
    ("program.tide", "report --tree"),
    ("program.tide", "report --inclusive"),
    ("counters.tide", "report"),
    ("counters.tide", "report --tree"),
    ("counters.tide", "report --inclusive"),
    ("system.tide", "interrupts"),
    ("counters.tide", "pmc --by process"),
    ("counters.tide", "pmc --by thread"),
    ("counters.tide", "pmc --by cpu"),
    ("events.tide", "waits"),
    ("events.tide", "events --summary"),
    ("events.tide", "events --activities"),
    ("events.tide", "probes"),
    ("events.tide", "probes --histogram"),
])
def test_csv_of_no_rows_has_the_usual_header(kerntide, name, question):
    header, *rows = lines(kerntide, name, question)
    assert rows
    assert lines(kerntide, name, f"{question} --to 1us") == [header]


def test_comparison_of_no_rows_has_the_usual_header(kerntide):
    other = FIXTURES / "program.tide"
    for more in [other], ["--vs", other]:
        words = ["compare", other, *more, "--format", "csv"]
        header, *rows = kerntide.run(*words).stdout.splitlines()
        assert rows
        assert kerntide.run(*words, "--to", "1us").stdout.splitlines() == [header]
