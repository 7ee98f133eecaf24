"""An extract answers as its trace does under the same filter, and holds nothing else."""

import json
import resource
import shutil
import subprocess

import pytest

from support import saved_answers
from support.framing import SAMPLES_TABLE, chunks
from support.made_up_traces import HEADER, at_time, counting, repeated, varint
from support.saved_answers import FIXTURES
from support.tool import finish
from support.unpacking import unpacked

MS = 1_000_000
OTHER = "[other]"
QUESTIONS = {
    "info", "report --system", "report --tree", "report --by process,thread,cpu,mode",
    "report --by function,line --inline", "report --by command,service,source,module", "events",
    "events --summary", "events --activities", "waits", "interrupts", "probes --histogram", "pmc",
    "pmc --by cpu", "counters --input", "counters --summary --input",
}
# These describe the file, or may name what is left out. docs/privacy.md has the rules.
OF_THE_FILE = {"extract", "file_bytes", "switches", "target"}
OF_OTHER_PROCESSES = {"lost", "oversized_events"}


def without_hidden(original, extracted):
    """The original's row, with what the extract may hide of other threads hidden too."""
    if original.get("event") == "wakeup" and "stack" not in extracted:
        original = {name: value for name, value in original.items() if name != "stack"}
    return {name: without_hidden(value, extracted[name]) if isinstance(value, dict)
            else extracted[name] if extracted[name] == OTHER
            or (extracted[name] == 0 and name.endswith(("_tid", "_pid", "result")))
            or (name == "stack" and extracted.get("fields", {}).get("waker") is not None) else value
            for name, value in original.items()}


def blocked_ms(waits):
    """Wakers that are hidden share a row."""
    totals = {}
    for row in waits:
        key = row["tid"], row["reason"], row["stack"]
        totals[key] = totals.get(key, 0) + row["ms"]
    return totals


def assert_same_tables(original, extracted, flags, question):
    exempt = OF_THE_FILE | (set() if flags[0] in ("--from", "--cpu", "--mode")
                            else OF_OTHER_PROCESSES)
    for name, rows in original.items():
        if name == "waits":
            assert blocked_ms(extracted[name]) == pytest.approx(blocked_ms(rows), abs=1e-3)
        elif name != "incidents":
            assert len(extracted[name]) == len(rows), (question, flags, name)
            for old, new in zip(rows, extracted[name]):
                for column, value in without_hidden(old, new).items():
                    assert column in exempt or new[column] == value, (question, flags, name, column)


def assert_same_answer(kerntide, words, original, flags):
    answer = kerntide.run(*words, "part.tide", "--format", "json", status=None)
    if answer.returncode:
        # It has none of what the command is about, so the filter must have left none.
        assert all(row.get("value", row.get("mean", "a row")) is None
                   for name, rows in original.items() if name != "calibration" for row in rows)
    else:
        assert_same_tables(original, json.loads(answer.stdout)["tables"], flags, words)


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.tide")), ids=lambda path: path.stem)
def test_an_extract_gives_the_saved_answers_of_its_filter(kerntide, fixture):
    by_filter = {}
    for saved in saved_answers.load(fixture):
        place = saved["question"].index(fixture.name)
        words, flags = saved["question"][:place], saved["question"][place + 1:]
        if flags and not saved["status"] and " ".join(words) in QUESTIONS:
            by_filter.setdefault(tuple(flags), []).append((words, saved["tables"]))
    for flags, questions in by_filter.items():
        kerntide.run("extract", fixture, *flags, "-o", "part.tide")
        for words, tables in questions:
            assert_same_answer(kerntide, words, tables, flags)


@pytest.fixture(scope="module")
def orders(module_kerntide, programs):
    return module_kerntide.record(programs.instrumented("providers/orders.c"), options=[
        "--provider", "Acme.Orders", "--probe-events", "all", "--profile", "waits", "-F", "997",
        "--counter", r"\Memory\Available Bytes", "--counter-interval", "20ms"])


@pytest.mark.parametrize("flags", [
    ["--within", "Order > 45ms"], ["--within", "price", "--from", "50ms"], ["--process", "orders"],
    ["--thread", "clerk-a"], ["--from", "-100ms", "--to", "-20ms"],
    ["--source", "blocked", "--to", "100ms"], ["--source", "Acme.Orders:Item"],
], ids=" ".join)
def test_each_other_kind_of_filter_gives_the_same_answers(kerntide, orders, flags):
    kerntide.run("extract", orders.path, *flags, "-o", "part.tide")
    asked = 0
    for words in (question.split() for question in sorted(QUESTIONS)):
        original = kerntide.run(*words, orders.path, *flags, "--format", "json", status=None)
        if not original.returncode:
            assert_same_answer(kerntide, words, json.loads(original.stdout)["tables"], flags)
            asked += 1
    assert asked > 5


@pytest.mark.parametrize("first, then", [
    (["--source", "blocked"], ["--from", "50ms", "--to", "90ms"]),
    (["--from", "50ms", "--to", "90ms"], ["--source", "blocked"]),
    (["--within", "Order > 45ms"], ["--within", "price"]),
])
def test_further_filters_add_to_those_of_an_extract(kerntide, orders, first, then):
    kerntide.run("extract", orders.path, *first, "-o", "part.tide")
    part = kerntide.trace("part.tide")
    if "--within" in first:
        events = part.table("events", "events", "--event", "price")
        assert events and part.table("events", "events", "--event", "price", *then) == events
    else:
        assert part.rows("thread,function", *then) == orders.rows("thread,function", *first, *then)


def test_code_keeps_its_lines_and_the_names_of_its_callees(kerntide):
    whole = kerntide.trace(FIXTURES / "program.tide")
    part = extract(whole, "--from", "300ms")
    listing = part.table("instructions", "annotate", "sixty")
    assert listing == whole.table("instructions", "annotate", "sixty", "--from", "300ms")
    assert any("<clock_gettime@plt>" in row["text"] for row in listing)


def extract(trace, *flags, name="part.tide"):
    trace.run("extract", *flags, "-o", name)
    return trace.kerntide.trace(name)


def made_up(kerntide, *parts):
    """A second of one process, whose threads 11 and 12 run `first` and `second`."""
    text = "".join(f"{'first' if line < 10 else 'second'} line {line}\n" for line in range(1, 30))
    names = [
        repeated(3, 1, id=1, pid=10, name="program"),
        repeated(5, 1, id=1, path="/made/up"),
        repeated(7, 2, id=counting(1), module=1, address=counting(16, 16), function=counting(1)),
        repeated(8, 2, id=counting(1), frame=counting(1)),
        repeated(12, 1, id=1, path="/made/up.c", text=text.encode()),
        repeated(13, 2, frame=counting(1), file=1, line=counting(2, 20))]
    for number, name in enumerate(("first", "second"), 1):
        names += [repeated(4, 1, id=number, process=1, tid=10 + number, name=f"{name}_thread"),
                  repeated(6, 1, id=number, module=1, address=16 * number, size=16, name=name)]
    trace = kerntide.trace()
    trace.path.write_bytes(b"".join([HEADER, *names, *parts, repeated(16, 1, time_ns=1000 * MS),
                                     repeated(17, 1, offset=0)]))
    return trace


def samples(source, period, thread=1):
    return repeated(10, 100, time_ns=counting(5 * MS, 10 * MS), source=source, period=period,
                    thread=thread, stack=thread)


TIMER = repeated(2, 1, id=1, name="cpu-clock", unit="ns", period=MS, flags=8 | 64)


def test_time_that_was_not_sampled_is_neither_lost_nor_found_again(kerntide):
    whole = made_up(kerntide, TIMER, samples(1, MS),
                    repeated(11, 2, time_ns=counting(500 * MS, 500 * MS),
                             cpu_ns=counting(150 * MS, 150 * MS)))
    half = extract(whole, "--to", "500ms")
    for trace in half, extract(half, name="again.tide"):
        assert trace.totals("function", column="ms") == {"first": 50, "[not sampled]": 100}
    assert extract(whole, "--tid", 11).totals("function", column="ms") == {"first": 100}


def test_a_source_that_shared_its_counter_is_scaled_once(kerntide):
    whole = made_up(kerntide, TIMER, samples(1, MS), samples(2, 1001),
                    repeated(2, 1, id=2, name="cycles", period=1001),
                    repeated(29, 1, source=2, count=100100, running_ns=MS, waiting_ns=2 * MS))
    part = extract(whole, "--to", "500ms", "--source", "cycles")
    (source,) = part.table("sources", "info")
    assert (source["samples"], source["value"], source["status"]) == (50, 50 * 3003, "estimate")


ORDERS = repeated(22, 2, id=counting(1), provider="Shop", name="Order", level=4, opcode=counting(1),
                  fields=b"id\0\0\0note\0\6\0")


def order(opcode, time_ms, thread, number, note):
    return at_time(time_ms * MS, repeated(
        23, 1, time_ns=time_ms * MS, last_ns=time_ms * MS, count=1, thread=thread,
        layouts=bytes([opcode, 2, 2]), tags=b"\0", times=b"\0",
        values=varint(2 * number) + varint(len(note)) + note.encode()))


@pytest.mark.parametrize("flags, notes, durations_ms", [
    (["--from", "200ms", "--to", "600ms"], ["stop-1", "start-2"], [200, 300]),
    (["--tid", "11"], ["start-1", "stop-1", "start-2"], [200, 300]),
    (["--tid", "12"], ["stop-2"], [300]),
])
def test_an_activity_keeps_its_duration_but_not_the_end_that_is_left_out(kerntide, flags, notes,
                                                                         durations_ms):
    whole = made_up(
        kerntide, ORDERS, order(1, 100, 1, 1, "start-1"), order(2, 300, 1, 1, "stop-1"),
        order(1, 500, 1, 2, "start-2"), order(2, 800, 2, 2, "stop-2"))
    part = extract(whole, *flags)
    assert [event["fields"]["note"] for event in part.table("events", "events")] == notes
    assert part.summary()["events"] == len(notes)
    slowest = part.table("slowest", "events", "--activities")
    assert sorted(row["duration_us"] / 1000 for row in slowest) == durations_ms
    data = unpacked(part.path)
    for note in "start-1", "stop-1", "start-2", "stop-2":
        assert (note.encode() in data) == (note in notes)
    assert (b"first_thread" in data) != (b"second_thread" in data)


def test_a_stop_ends_its_own_threads_start_however_early_that_was(kerntide):
    whole = made_up(kerntide, ORDERS, order(1, 100, 1, 7, ""), order(1, 795, 2, 7, ""),
                    order(2, 810, 1, 7, ""), order(2, 820, 2, 7, ""))
    stops = extract(whole, "--from", "800ms").table("events", "events")
    assert [stop["duration_ns"] for stop in stops] == [710 * MS, 25 * MS]


def test_a_later_stop_does_not_take_the_start_of_another_thread(kerntide):
    whole = made_up(kerntide, ORDERS, order(1, 100, 1, 7, ""), order(1, 805, 2, 7, ""),
                    order(2, 900, 1, 7, ""), order(2, 950, 2, 7, ""))
    part = extract(whole, "--from", "800ms", "--to", "810ms")
    (slowest,) = part.table("slowest", "events", "--activities")
    assert slowest["duration_us"] == 145_000


def test_a_name_that_is_suggested_is_not_in_the_file(kerntide):
    result = made_up(kerntide).run("extract", "--thread", "first_threat", "-o", "part.tide")
    assert "did you mean" in result.stderr and "nothing passes" in result.stderr
    assert b"first_thread" not in unpacked(kerntide.folder / "part.tide")


def test_names_and_source_of_what_is_left_out_are_not_in_the_file(kerntide):
    whole = made_up(kerntide, TIMER, samples(1, MS), samples(1, MS, thread=2),
                    repeated(22, 1, id=1, provider="Shop", name="second_event", level=4))
    assert b"second line 22" in unpacked(extract(whole).path)
    data = unpacked(extract(whole, "--tid", 11).path)
    assert b"first line 2\n" in data and b"second" not in data


def test_a_rate_is_of_the_time_that_was_extracted(kerntide):
    part = extract(kerntide.trace(FIXTURES / "kernel.tide"), "--from", "10ms", "--to", "210ms")
    rows = part.table("events", "events", "--summary")
    assert rows and all(row["per_second"] == pytest.approx(row["count"] / 0.2) for row in rows)


def test_an_extract_can_be_narrowed_further(kerntide):
    whole = kerntide.trace(FIXTURES / "events.tide")
    part = extract(extract(whole, "--from", "10ms"), "--to", "200ms", name="less.tide")
    assert part.table("threads", "waits") == whole.table("threads", "waits", "--from", "10ms",
                                                         "--to", "200ms")
    assert "other times" in part.run("extract", "--from", "201ms", "-o", "no.tide", status=1).stderr


def test_it_says_what_it_is_and_is_not_compared_as_a_whole_run(kerntide):
    whole = kerntide.trace(FIXTURES / "program.tide")
    part = extract(whole, "--to", "500ms")
    assert part.summary()["extract"] == "--to 0.5s" and "extract" not in whole.summary()
    assert "extract, which holds only: --to 0.5s" in part.run("report").stdout
    for old, new in (whole, part), (part, whole):
        answer = new.answer("compare", old.path, "--vs")
        assert any("it is an extract" in warning for warning in answer["warnings"])
        assert [row["basis"] for row in answer["tables"]["totals"]] == ["samples", None]
    gate = ["--fail-above", 5, "--vs"]
    assert "whole runs" in part.run("compare", whole.path, *gate, status=1).stderr
    part.run("compare", part.path, *gate)


def test_damage_and_a_missing_end_stay_known(kerntide):
    data = bytearray((FIXTURES / "program.tide").read_bytes())
    damaged = next(chunk for chunk in chunks(data) if chunk.table == SAMPLES_TABLE)
    end = next(chunk for chunk in chunks(data) if chunk.table == 16)
    data[damaged.body] ^= 1
    whole = kerntide.trace()
    whole.path.write_bytes(data[:end.start])
    part = extract(whole, "--mode", "user")
    summary = part.summary()
    assert (summary["lost_samples"], summary["finished"]) == (damaged.rows, False)
    assert summary["duration_ms"] == whole.summary()["duration_ms"]
    assert "damaged" in part.warnings()


def test_it_is_about_as_small_as_the_selection(kerntide):
    whole = kerntide.trace(FIXTURES / "system.tide")
    assert extract(whole, "--to", "5ms").path.stat().st_size < whole.path.stat().st_size / 5


@pytest.mark.parametrize("name, output", [("a.tide", "./a.tide"), ("a.tide.old", "a.tide")])
def test_the_input_is_never_replaced(kerntide, name, output):
    shutil.copy(FIXTURES / "program.tide", kerntide.folder / name)
    assert "name another file" in kerntide.run("extract", name, "-o", output, status=2).stderr
    assert [path.name for path in kerntide.folder.iterdir()] == [name]


def test_a_trace_that_is_being_written_is_not_replaced(kerntide):
    recorder = kerntide.start("record", "--", "sh", "-c", "echo; exec cat", stdin=subprocess.PIPE)
    recorder.stdout.readline()
    result = kerntide.run("extract", FIXTURES / "program.tide", "-o", "trace.tide", status=1)
    assert "another kerntide" in result.stderr
    finish(recorder)


def test_it_is_private_and_written_whole_or_not_at_all(kerntide):
    whole = kerntide.trace(FIXTURES / "system.tide")
    part = extract(whole, "--to", "5ms")
    before = part.path.read_bytes()
    assert part.path.stat().st_mode & 0o077 == 0
    result = whole.run("extract", "-o", part.path, status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert "cannot write" in result.stderr
    assert list(kerntide.folder.iterdir()) == [part.path] and part.path.read_bytes() == before


def test_a_counter_log_is_extracted_into_a_pipe(kerntide):
    (kerntide.folder / "log.csv").write_text(
        '"(PDH-CSV 4.0) (UTC)(0)","\\\\host\\Memory\\Available Bytes"\n' + "".join(
            f'"01/15/2024 10:00:0{second}.000","{second}00"\n' for second in range(5)))
    writer = kerntide.start("extract", "log.csv", "--from", "3s", "-o", "-")
    answer = kerntide.answer("counters", "--input", "-", stdin=writer.stdout)
    assert [row["value"] for rows in answer["tables"].values() for row in rows] == [300, 400]
    assert writer.wait() == 0


def test_an_output_must_be_named(kerntide):
    assert "-o FILE" in kerntide.run("extract", FIXTURES / "program.tide", status=2).stderr
