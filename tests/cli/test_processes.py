"""`processes` on shell scripts whose tree, arguments and statuses are known."""

import resource
import shlex
import zipfile

import pytest

from support.machine import find_tool, needs_copier
from support.paths import WHY
from support.processes import read_pid

SECRET = "hunter2-f00d"
SCRIPT = f"""
sh -c 'env sleep 0.1; exit 3' {SECRET}
sh -c 'kill -9 $$'
env true 'a b' ''
exit 0"""


@pytest.fixture(scope="module")
def family(module_kerntide):
    (module_kerntide.folder / "family.sh").write_text(SCRIPT)
    return module_kerntide.record("sh", "family.sh", options=WHY)


@needs_copier
def test_the_tree_has_each_process_once_with_its_arguments_and_status(family):
    rows = family.table("processes", "processes")
    assert [(row["depth"], row["name"], shlex.split(row["command"]), row["exit_status"])
            for row in rows] == [
        (0, "sh", ["sh", "family.sh"], 0),
        (1, "sh", ["sh", "-c", "env sleep 0.1; exit 3", SECRET], 3),
        (2, "sleep", ["sleep", "0.1"], 0),
        (1, "sh", ["sh", "-c", "kill -9 $$"], 137),
        (1, "true", ["true", "a b", ""], 0),
    ]
    assert [row["parent_pid"] for row in rows[1:]] == [rows[i]["pid"] for i in (0, 1, 0, 0)]
    assert [row["signal"] for row in rows] == [None, None, None, 9, None]
    assert all(row["critical"] for row in rows)
    assert sum(row["path_ms"] for row in rows) == pytest.approx(rows[0]["duration_ms"], abs=0.01)
    assert rows[1]["duration_ms"] >= rows[2]["duration_ms"] >= 100
    assert rows[3]["start_ms"] >= rows[1]["start_ms"] + rows[1]["duration_ms"]


@needs_copier
def test_sql_has_the_same_columns(family):
    columns = "pid parent_pid name command start_ms duration_ms cpu_ms exit_status".split()
    rows = family.kerntide.answer("query", family.path, f"SELECT DISTINCT {', '.join(columns)} "
                                  "FROM processes ORDER BY start_ms")["tables"]["result"]
    assert rows == [pytest.approx({name: row[name] for name in columns}, abs=1e-3)
                    for row in family.table("processes", "processes")]


@needs_copier
@pytest.mark.parametrize("options, shown", [([], False), (["--with-arguments"], True),
                                            (["--with-arguments", "--process", "true"], False)])
def test_what_is_made_for_sending_has_arguments_only_on_request(family, options, shown):
    family.run("extract", *options, "-o", "part.tide")
    assert (SECRET in family.kerntide.trace("part.tide").run("processes").stdout) == shown
    for command in ("processes", "why"):
        family.run(command, *options, "-o", "book.xlsx")
        with zipfile.ZipFile(family.kerntide.folder / "book.xlsx") as book:
            assert any(SECRET.encode() in book.read(name) for name in book.namelist()) == shown


@needs_copier
def test_the_last_thread_of_a_process_gives_its_status_and_wakes_its_parent(kerntide):
    script = ("import os, threading, time; "
              "threading.Thread(target=lambda: (time.sleep(0.2), os._exit(7))).start()")
    trace = kerntide.record("sh", "-c", '"$@"; true', "sh", find_tool("python3"), "-c", script,
                            options=WHY)
    _, python = trace.table("processes", "processes")
    assert python["exit_status"] == 7 and python["path_ms"] >= 200


@pytest.mark.parametrize("options", [["--trace", "process,cswitch"], ["-F", "997"]])
def test_cpu_time_is_the_kernels(kerntide, programs, options):
    program = programs.instrumented("paths/slow.c")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    trace = kerntide.record(program, "child", options=options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    parent, child = trace.table("processes", "processes")
    assert child["name"] == "child" and parent["cpu_ms"] < 30 and parent["exit_status"] == 0
    used_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    assert 170 <= child["cpu_ms"] <= 1000 * used_s + 30


TITLES = """
for my $role ("writer", "checker") {
    fork and next;
    $0 = "server: $role";
    select undef, undef, undef, $ARGV[0];
    exit;
}
$| = 1;
print "$$\\n";
1 while wait > 0;"""


def test_titles_tell_a_servers_processes_apart(kerntide):
    trace = kerntide.record(find_tool("perl"), "-e", TITLES, 0.3, options=["--trace", "process"])
    assert [row["command"] for row in trace.table("processes", "processes")[1:]] == [
        "server: writer", "server: checker"]


def test_a_server_that_was_running_has_its_tree_and_titles(kerntide):
    pid = read_pid(kerntide.spawn(find_tool("perl"), "-e", TITLES, 30))
    kerntide.run("record", "--trace", "process", "-p", pid, "--duration", "300ms")
    rows = kerntide.trace().table("processes", "processes")
    assert [(row["depth"], row["exit_status"]) for row in rows] == [(0, None), (1, None), (1, None)]
    assert {row["command"] for row in rows[1:]} == {"server: writer", "server: checker"}


def test_a_plain_profile_has_the_tree_and_no_arguments_of_children(kerntide):
    (kerntide.folder / "family.sh").write_text(SCRIPT)
    answer = kerntide.record("sh", "family.sh").answer("processes")
    assert [row["depth"] for row in answer["tables"]["processes"]] == [0, 1, 2, 1, 1]
    assert SECRET not in str(answer)
    assert any("--trace process" in warning for warning in answer["warnings"])


@needs_copier
def test_a_command_line_of_any_length_is_cut_and_stays_text(kerntide):
    trace = kerntide.record("sh", "-c", 'env true "$(printf "\\033[2J")" $(seq 20000); true',
                            options=["--trace", "process"])
    command = trace.table("processes", "processes")[-1]["command"]
    assert command.startswith("true ") and command.endswith(" ...") and len(command) < 17000
    assert "\x1b" not in trace.run("processes").stdout
