"""`kerntide wpr` and `kerntide xperf`. Whatever records here keeps to the test's own process."""

import json
import re
import shlex

import pytest

from support.machine import CHECKOUT
from support.processes import let_run
from support.sessions import Sessions, marks_of

PROFILE = """<WindowsPerformanceRecorder><Profiles>
  <SystemCollector Id="C" Name="C"><BufferSize Value="1024"/><Buffers Value="8"/></SystemCollector>
  <SystemProvider Id="Light"><Keywords><Keyword Value="SampledProfile"/></Keywords></SystemProvider>
  <SystemProvider Id="Verbose" Base="Light">
    <Keywords Operation="Add"><Keyword Value="ProcessThread"/></Keywords>
  </SystemProvider>
""" + "".join(f"""
  <Profile Id="Mine.{detail}.File" Name="Mine" DetailLevel="{detail}" LoggingMode="File">
    <Collectors><SystemCollectorId Value="C">
      <SystemProviderId Value="{detail}"/>
    </SystemCollectorId></Collectors>
  </Profile>""" for detail in ("Light", "Verbose")) + "</Profiles></WindowsPerformanceRecorder>"


def documented(heading):
    """The rows of a table in the manual: a Windows command line, and the native ones."""
    manual = (CHECKOUT / "docs/coming-from.md").read_text()
    text = manual.split(f"### {heading}\n")[1].split("\n#")[0]
    rows = [re.findall("`(.*?)`", line) for line in text.splitlines() if line.startswith("| `")]
    assert len(rows) > 10
    return [pytest.param(row[0], row[1:], id=row[0]) for row in rows]


@pytest.fixture
def sessions(kerntide):
    (kerntide.folder / "my.wprp").write_text(PROFILE)
    with Sessions(kerntide) as sessions:
        yield sessions


@pytest.fixture
def busy(sessions, programs):
    return sessions.target(programs.build("busy.c"))


def run(sessions, line, **options):
    return sessions.run(*shlex.split(line), **options)


def table(sessions, line, name):
    return json.loads(run(sessions, f"{line} --format json").stdout)["tables"][name]


def plan(sessions, line):
    return table(sessions, f"{line} --dry-run", "plan")


def intervals(sessions, line):
    return {row["name"]: row["interval"] for row in plan(sessions, line) if row["kind"] == "sample"}


def start(sessions, line, name=None):
    result = run(sessions, line)
    sessions.adopt(name or line.split()[0])
    return result


@pytest.mark.parametrize("windows, native", documented("Starting"))
def test_a_start_has_the_plan_of_its_native_command(sessions, windows, native):
    assert plan(sessions, windows) == plan(sessions, *native)
    assert not sessions.rows()


@pytest.mark.parametrize("windows, native", documented("Steering and listing"))
def test_the_rest_are_their_native_commands(sessions, windows, native):
    printed = run(sessions, f"{windows} --dry-run").stdout
    assert printed.splitlines() == [f"kerntide {line}" for line in native]


@pytest.mark.parametrize("line", [
    "xperf -ON proc_thread+Profile -STACKWALK profile",
    "xperf –on PROC_THREAD+PROFILE+ —stackwalk Profile",
    "xperf --on PROC_THREAD -on PROFILE",
    "xperf -start 'NT Kernel Logger' -on PROC_THREAD -PmcProfile timer",
])
def test_spellings_of_one_line(sessions, line):
    assert plan(sessions, line) == plan(sessions, "record -a --trace process,thread -F 997")


def test_a_group_is_its_flags(sessions):
    assert plan(sessions, "xperf -on Latency") == plan(
        sessions, "xperf -on PROC_THREAD+LOADER+DISK_IO+HARD_FAULTS+DPC+INTERRUPT+CSWITCH+PROFILE")


def test_every_listed_flag_has_a_meaning(sessions):
    flags = [row["name"] for row in table(sessions, "xperf -providers KF", "flags")
             if row["kind"] == "flag"]
    rows = plan(sessions, f"xperf -on {'+'.join(flags)} -PmcProfile page-faults")
    assert len(flags) > 20 and not [row for row in rows if "no meaning" in (row["reason"] or "")]


def test_stacks_can_be_named_in_a_file(sessions):
    (sessions.kerntide.folder / "stacks").write_bytes(b"CSwitch ReadyThread\r\nProfile+FileRead")
    line = "xperf -on PROFILE+CSWITCH+DISPATCHER+FILE_IO -stackwalk"
    assert plan(sessions, f"{line} @stacks") == plan(
        sessions, "record -a -F 997 --stacks cswitch,wakeup,file")
    assert "absent" in run(sessions, f"{line} @absent --dry-run", status=1).stderr


def test_memory_is_the_default_and_has_the_size_of_the_buffers(sessions):
    assert plan(sessions, "wpr -start my.wprp") == plan(
        sessions, "record -a --profile my.wprp --circular 8M")


@pytest.mark.parametrize("line, told", [
    ("wpr", "nothing to do"),
    ("wpr -strat CPU", "did you mean '-start'"),
    ("wpr /start CPU", "did you mean '-start'"),
    ("wpr start CPU", "did you mean '-start'"),
    ("wpr -start", "-start needs a value"),
    ("wpr -start -filemode", "-start needs a value"),
    ("wpr -start CPU DiskIO", "'DiskIO' is not a flag"),
    ("wpr -start CPU -stop out.etl", "two actions"),
    ("wpr -start Bogus", "error: 'Bogus' is not known"),
    ("wpr -start CPU --pids 1", "--pid"),
    ("wpr -start CPU -filemode --circular 1M", "only one"),
    ("wpr -start CPU -instancename ../up", "cannot name a session"),
    ("wpr -start CPU -onoffscenario Boot", "-onoffscenario has no meaning here"),
    ("wpr -stop", "-stop needs a value"),
    ("wpr -stop ''", "-stop needs a value"),
    ("wpr -stop a.etl -stop b.etl", "twice"),
    ("wpr -stop out.etl -filemode", "-filemode goes only with -start"),
    ("wpr -HeapTracingConfig a.exe enable", "-HeapTracingConfig has no meaning here"),
    ("wpr -status everything", "everything"),
    ("wpr -setprofint 5", "from 100 to 10000000"),
    ("wpr -setprofint cached", "[SOURCE] N"),
    ("wpr -setprofint TotalCycle 100000", "TotalCycles"),
    ("wpr -resetprofint TotalCycle", "TotalCycles"),
    ("xperf -on CSWICH", "did you mean 'CSWITCH'"),
    ("xperf -start mine -on CSWICH", "did you mean 'CSWITCH'"),
    ("xperf -on ProcessThread", "did you mean 'PROC_THREAD'"),
    ("xperf -on Moby", "'*Moby'"),
    ("xperf -on REGISTRY", "none of that can be recorded"),
    ("xperf -on Acme.Storage:many", "no mask of keywords"),
    ("xperf -on PROFILE -stackwalk Profle", "did you mean 'Profile'"),
    ("xperf -on PROFILE -stakwalk Profile", "did you mean '-stackwalk'"),
    ("xperf -on PMC_PROFILE", "add -PmcProfile"),
    ("xperf -on CSWITCH -Pmc page-faults RegOpenKey", "cannot be read on RegOpenKey"),
    ("xperf -on CSWITCH -Pmc page-faults CSWITCH DPC", "one word too many"),
    ("xperf -on CSWITCH -Pmc page-faults CSWITCH+DPC+INTERRUPT+ReadyThread+HardFault", "up to 4"),
    ("xperf -on PROFILE -FileMode Circular", "-MaxFile"),
    ("xperf -on PROFILE -FileMode Append", "Append has no meaning"),
    ("xperf -on PROFILE -BufferSize 0", "-BufferSize"),
    ("xperf -on PROFILE -start user -on Acme.Storage", "several loggers"),
    ("xperf -stop user -stop -d out.etl", "several loggers"),
    ("xperf -stackwalk Profile", "goes only with -on"),
    ("xperf -flush", "-f FILE"),
    ("xperf -i in.etl -a dumper", "kerntide report"),
])
def test_wrong_usage_is_told_what_to_do(sessions, line, told):
    assert told in run(sessions, f"{line} --dry-run", status=2).stderr


@pytest.mark.parametrize("line", ["wpr -sto", "wpr -cancle", "xperf -sto", "xperf -cancle"])
def test_a_misspelt_flag_is_never_guessed_to_end_the_session(sessions, line):
    said = run(sessions, line, status=2).stderr
    assert "is not a flag" in said and "-stop" not in said and "-cancel" not in said


def test_a_misspelt_harmless_flag_is_guessed(sessions):
    assert "did you mean '-status'" in run(sessions, "wpr -statsu", status=2).stderr


@pytest.mark.parametrize("tool", ["wpr", "xperf"])
def test_help_has_an_example(sessions, tool):
    text = sessions.run(tool, "--help").stdout
    assert text == sessions.run(tool, "-?").stdout
    assert f"kerntide {tool}" in text.partition("Examples")[2]
    assert max(map(len, text.splitlines())) <= 80


def test_wpr_from_start_to_stop(sessions, busy):
    assert "not recording" in run(sessions, "wpr -status").stdout
    assert "kerntide wpr -stop FILE" in start(sessions, f"wpr -start my.wprp -p {busy}").stderr
    assert "-instancename" in run(sessions, f"wpr -start my.wprp -p {busy}", status=1).stderr
    run(sessions, "wpr -marker '--- half way ---'")
    let_run(busy, 100)
    run(sessions, "wpr -stop out.etl --dry-run")
    assert "-o" not in run(sessions, "wpr -stop absent/out.etl", status=1).stderr.split()
    (row,) = table(sessions, "wpr -status", "sessions")
    assert (row["state"], row["mode"]) == ("recording", "circular")

    assert "-skipPdbGen" in run(sessions, "wpr -stop out.etl 'slow login' -skipPdbGen").stderr
    trace = sessions.kerntide.trace("out.etl")
    assert marks_of(trace) == ["--- half way ---", "slow login"]
    assert list(trace.totals("process")) == ["busy"]
    for line in "wpr -stop again.etl", "wpr -cancel", "wpr -marker late":
        assert "wpr is not recording" in run(sessions, line, status=1).stderr


def test_instances_in_file_mode_are_apart_and_leave_only_their_traces(sessions, busy):
    folder = sessions.kerntide.folder
    (folder / "spool").mkdir()
    line = f"wpr -start my.wprp -filemode -recordtempto spool -p {busy}"
    start(sessions, line)
    start(sessions, f"{line} -instancename two", "two")
    assert sorted(path.name for path in folder.glob("spool/*")) == ["two.tide", "wpr.tide"]
    assert [row["session"] for row in table(sessions, "wpr -status", "sessions")] == ["wpr"]
    run(sessions, "wpr -cancel")
    run(sessions, "wpr -stop two.etl -instancename two")
    assert sessions.kerntide.trace("two.etl").summary()["finished"]
    assert not list(folder.glob("spool/*"))


def test_xperf_from_on_to_d_names_what_it_leaves_out(sessions, busy):
    line = f"xperf -on PROFILE+REGISTRY+MEMINFO -stackwalk Profile+HeapAlloc -p {busy}"
    assert "REGISTRY" in run(sessions, f"{line} --strict", status=1).stderr
    said = start(sessions, f"{line} -ClockType Cycle -f raw.etl").stderr
    for name in "REGISTRY", "MEMINFO", "HeapAlloc", "-ClockType":
        assert said.count(name) == 1
    run(sessions, "xperf -m first")
    run(sessions, "xperf -flush -f early.etl")
    run(sessions, "xperf -mark second")
    run(sessions, "xperf -stop -d out.etl")
    assert marks_of(sessions.kerntide.trace("early.etl")) == ["first"]
    assert marks_of(sessions.kerntide.trace("out.etl")) == ["first", "second"]
    assert not (sessions.kerntide.folder / "raw.etl").exists()


def test_sources_in_use_are_listed_with_their_sessions(sessions, busy):
    assert "None of your" in run(sessions, "wpr -pmcsession").stdout
    start(sessions, f"xperf -on PMC_PROFILE -PmcProfile page-faults -p {busy}")
    (row,) = table(sessions, "wpr -pmcsessions", "pmc_sessions")
    assert (row["session"], row["source"], row["use"]) == ("xperf", "page-faults", "sample")
    assert row["pid"] == sessions.rows()["xperf"]["pid"]
    run(sessions, "xperf -cancel")
    assert not table(sessions, "xperf -pmcsessions", "pmc_sessions")


def test_a_source_that_is_not_here_is_never_replaced(sessions, busy):
    line = "xperf -on PMC_PROFILE -PmcProfile TotalCycles"
    if [row["status"] for row in plan(sessions, line) if row["name"] == "TotalCycles"] == ["ok"]:
        pytest.skip("needs a machine without a PMU")
    assert "TotalCycles" in run(sessions, f"{line} -p {busy}", status=1).stderr
    assert not sessions.rows()


def test_an_interval_set_alone_holds_until_it_is_reset(sessions):
    line = "xperf -on PROFILE -PmcProfile page-faults"
    defaults = intervals(sessions, line)
    run(sessions, "wpr -setprofint 5000 --dry-run")
    assert intervals(sessions, line) == defaults

    run(sessions, "wpr -setprofint 5000")
    run(sessions, "xperf -SetProfInt faults 12345 cached")
    assert intervals(sessions, line) == {"cpu-clock": 500_000, "page-faults": 12345}
    assert "-resetprofint" in run(sessions, f"{line} --dry-run").stderr
    assert intervals(sessions, f"{line} -SetProfInt Timer 2000")["cpu-clock"] == 200_000
    assert intervals(sessions, f"{line} --freq 100")["cpu-clock"] == 10_000_000
    assert intervals(sessions, "record -F 997 -e page-faults") == defaults

    run(sessions, "wpr -resetprofint page-faults")
    assert table(sessions, "wpr -profint", "intervals") == [
        {"source": "Timer", "interval": 5000, "unit": "100 ns"}]
    (sessions.directory / "intervals").write_text("damaged")
    assert "-resetprofint" in run(sessions, f"{line} --dry-run", status=1).stderr
    run(sessions, "wpr -resetprofint")
    assert intervals(sessions, line) == defaults


def test_an_interval_for_what_is_not_sampled_is_not_dropped_quietly(sessions):
    said = run(sessions, "xperf -on CSWITCH -SetProfInt 5000 --dry-run").stderr
    assert "no effect on Timer" in said
