"""Traces side by side, and verdicts on a change."""

import csv
import io
import re
import zipfile

import pytest

from support import binutils
from support.foreign import perf_record, written
from support.known_times import FINE
from support.perf_data import HARDWARE, MS, Event, PerfData
from support.programs import marked_line

MANY = 70


def made_up(kerntide, name, functions, *events, **options):
    data = PerfData(*events, **options)
    for function, samples in functions.items():
        data.run(function, samples=samples)
    return written(kerntide, data.as_file(), name).path.name


def rows_by(key, answer):
    return {row[key]: row for row in answer["tables"]["comparison"]}


def verdicts(answer):
    return {name: row["verdict"] for name, row in rows_by("function", answer).items()
            if row["verdict"] != "unclear"}


@pytest.fixture(scope="module")
def many(module_kerntide):
    """In the Nth, `grows` takes N ms and `stays` 100."""
    return [made_up(module_kerntide, f"host{number}.data", {"grows": number, "stays": 100})
            for number in range(1, MANY + 1)]


def test_text_stays_readable_with_many_inputs(module_kerntide, many):
    text = module_kerntide.run("compare", *many).stdout
    assert len(text.splitlines()) <= 30 and max(map(len, text.splitlines())) <= 100
    assert re.search(r" 1\.0 +35\.5 +70\.0 +70 +grows", text)


def test_json_and_csv_hold_every_inputs_time_and_share(module_kerntide, many):
    table = csv.DictReader(io.StringIO(
        module_kerntide.run("compare", *many, "--format", "csv").stdout))
    for row in (rows_by("function", module_kerntide.answer("compare", *many))["grows"],
                next(row for row in table if row["function"] == "grows")):
        for number, name in enumerate(many, 1):
            assert float(row[f"{name} ms"]) == number
            assert float(row[f"{name} percent"]) == pytest.approx(100 * number / (100 + number),
                                                                  abs=0.01)


@pytest.mark.parametrize("count", [2, MANY])
def test_a_workbook_holds_every_input_and_charts(module_kerntide, many, count):
    module_kerntide.run("compare", *many[:count], "--format", "xlsx", "-o", "all.xlsx")
    with zipfile.ZipFile(module_kerntide.folder / "all.xlsx") as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    text = "".join(parts.values())
    assert all(f">{name} {unit}<" in text for name in many[:count] for unit in ("ms", "percent"))
    assert sum("<c:ser>" in part for part in parts.values()) == 2


@pytest.mark.parametrize("contents", [None, b"", b"text", b"PERFILE2" + bytes(200),
                                      PerfData().as_file()],
                         ids=["missing", "empty", "text", "malformed", "without samples"])
def test_one_unusable_input_is_named_and_nothing_is_compared(module_kerntide, many, tmp_path,
                                                             contents):
    bad = tmp_path / "bad.data"
    if contents is not None:
        bad.write_bytes(contents)
    result = module_kerntide.run("compare", *many[:40], bad, *many[40:63], status=1)
    assert str(bad) in result.stderr and "host" not in result.stderr
    assert not result.stdout


def test_differences_are_pointed_out_and_rates_allowed_for(kerntide):
    here = made_up(kerntide, "here", {"work.isra.0": 30, "work.cold": 10})
    there = made_up(kerntide, "there", {"work.constprop.3": 10}, Event(period=4 * MS),
                    kernel="6.9.9", cpu_model="Other CPU", architecture="riscv64")
    answer = kerntide.answer("compare", here, there)
    (row,) = answer["tables"]["comparison"]
    assert (row["function"], row["here ms"], row["there ms"]) == ("work", 40, 40)
    for difference in ("6.9.9", "Other CPU", "riscv64", "250 Hz"):
        assert f"{difference} in there" in "\n".join(answer["warnings"])
    assert "differs" not in kerntide.run("compare", here, here).stderr


def test_other_units_have_shares_but_no_verdicts(kerntide):
    time = made_up(kerntide, "time", {"a": 30, "b": 10})
    cycles = made_up(kerntide, "counted", {"a": 10, "b": 10}, Event("cycles", HARDWARE))
    row = rows_by("function", kerntide.answer("compare", time, cycles))["a"]
    assert (row["time percent"], row["counted percent"]) == (75, 50)
    assert "cycles" in kerntide.run("compare", time, "--vs", cycles, status=1).stderr


def test_generated_code_matches_whatever_the_process_id(kerntide):
    for pid in (100, 200):
        data = PerfData()
        data.map("//anon", 0x10000, pid)
        data.sample(0x10010, pid=pid)
        written(kerntide, data.as_file(), str(pid))
    assert len(rows_by("module", kerntide.answer("compare", 100, 200, "--by", "module"))) == 1


def test_other_builds_rates_and_recorders_match_by_name(kerntide, programs, shares_trace):
    clone = binutils.objcopy(programs.build("shares.c", "-O1"), kerntide.folder / "new" / "shares",
                             "--redefine-sym=sixty=sixty.isra.0")
    traces = [shares_trace, kerntide.record(clone, 200, options=["-F", 2000]),
              perf_record(kerntide, clone, 200)]
    loop = marked_line("shares.c", "thirty's loop")
    for key, name, reported in [("module", "shares", "shares"), ("function", "sixty", "sixty"),
                                ("line", f"shares.c:{loop}", f"shares.c:{loop}")]:
        answer = kerntide.answer("compare", *(trace.path for trace in traces), "--by", key)
        (row,) = [row for label, row in rows_by(key, answer).items() if label.endswith(name)]
        for trace in traces:
            expected = sum(ms for label, ms in trace.totals(key, column="ms").items()
                           if reported in str(label))
            assert row[f"{trace.path} ms"] == pytest.approx(expected, abs=0.01) and expected > 0


def test_cxx_clones_match_their_originals(kerntide):
    old = made_up(kerntide, "old", {"_ZN4shop4cart3addEi": 10})
    new = made_up(kerntide, "new", {"_ZN4shop4cart3addEi.isra.0": 7, "_ZN4shop4cart3addEi.cold": 3})
    (row,) = kerntide.answer("compare", old, new)["tables"]["comparison"]
    assert (row["old ms"], row["new ms"]) == (10, 10)


def test_stripped_code_matches_by_address_only_within_a_build(kerntide, programs):
    first, second = (kerntide.record(programs.build("shares.c", "-s", level), 100, output=name).path
                     for name, level in [("first", "-O2"), ("second", "-O1")])
    shares = [row["mean_percent"] for row in
              kerntide.answer("compare", first, first, "--zoom", "shares")["tables"]["comparison"]]
    assert len(shares) >= 3 and shares[0] < 90
    answer = kerntide.answer("compare", first, second, "--zoom", "shares")
    assert list(rows_by("function", answer)) == ["[unnamed in shares]"]
    assert "--symbols" in "\n".join(answer["warnings"])


def test_real_runs_show_which_function_became_slower(kerntide, programs):
    for name, ms in [("old.tide", 40), ("new.tide", 120)]:
        kerntide.run("record", "--repeat", 8, "-o", name, *FINE, "--", programs.build("tunable.c"),
                     40, ms)
    answer = kerntide.answer("compare", "old.tide", "--vs", "new.tide", "--zoom", "tunable")
    assert verdicts(answer) == {"tuned": "slower"}
    row = rows_by("function", answer)["tuned"]
    assert row["low"] < row["change_percent"] < row["high"]
    assert row["change_percent"] == pytest.approx(200, abs=25)


@pytest.mark.parametrize("new_ms, limit, status", [
    (1500, 20, 3), (1500, 50, 0), (1500, 80, 0), (1000, 0, 0), (500, 0, 0)])
def test_fail_above_trips_only_on_a_sure_excess(kerntide, new_ms, limit, status):
    old, new = ([made_up(kerntide, f"{side}{noise}", {"work": ms + noise}) for noise in (-9, 0, 9)]
                for side, ms in [("old", 1000), ("new", new_ms)])
    result = kerntide.run("compare", *old, "--vs", *new, "--fail-above", limit, status=status)
    assert "work" in result.stdout


def test_one_run_a_side_says_that_only_sampling_error_is_known(kerntide):
    old = made_up(kerntide, "old", {"same": 300, "mended": 300})
    new = made_up(kerntide, "new", {"same": 310, "mended": 100, "added": 100})
    answer = kerntide.answer("compare", old, "--vs", new)
    assert verdicts(answer) == {"mended": "faster", "added": "slower"}
    assert "only sampling error" in "\n".join(answer["warnings"])


@pytest.mark.parametrize("words", ["a", "a --vs", "--vs a b", "a --vs b --vs c",
                                   "a b --fail-above 5", "a b --by cpu"])
def test_wrong_usage_is_refused(kerntide, words):
    kerntide.run("compare", *words.split(), status=2)
