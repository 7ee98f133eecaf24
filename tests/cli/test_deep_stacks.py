"""Recursion of any depth costs a reader its number of levels, and not that times its samples."""

import random
import resource
from collections import Counter

import pytest

from support.machine import needs_memory_cap
from support.made_up_traces import (
    DELTA, VARINT, chunk, counting, program_definitions, repeated, varint)

PROPERTIES, FUNCTIONS, FRAMES, STACKS, SAMPLES, SPANS = 1, 6, 7, 8, 10, 34
NAMES = {1: "work", 2: "left", 3: "right"}
DEPTH = 65_536


def numbers(values):
    return VARINT, b"".join(map(varint, values))


def recursion(kerntide, frames, levels):
    """`work` calls down through `frames`. A sample and a wait of 1 µs are at each of `levels`."""
    stacks = numbers(level + 1 for level in levels)
    count = len(levels)
    times = DELTA, varint(2000) * count
    (kerntide.folder / "trace.tide").write_bytes(program_definitions() + b"".join([
        repeated(PROPERTIES, 1, name="extract", value="everything"),
        repeated(PROPERTIES, 1, name="extract_has_spans", value="1"),
        *(repeated(FUNCTIONS, 1, id=id, module=1, address=16 * id, size=16, name=NAMES[id])
          + repeated(FRAMES, 1, id=id, module=1, address=16 * id, function=id) for id in (2, 3)),
        chunk(STACKS, len(frames), id=numbers(range(2, len(frames) + 2)),
              parent=numbers(range(1, len(frames) + 1)), frame=numbers(frames)),
        chunk(SAMPLES, count, time_ns=times, source=numbers([1] * count), stack=stacks,
              period=numbers([1000] * count), thread=numbers([1] * count)),
        chunk(SPANS, count, time_ns=times, span_ns=numbers([1000] * count), stack=stacks,
              thread=numbers([1] * count), activity=numbers([2] * count))]))
    return kerntide.trace()


def patternless(depth):
    return random.Random(1).choices([2, 3], k=depth)


def scattered(count):
    return random.Random(2).sample(range(1, DEPTH + 1), count)


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10,) * 2)


@needs_memory_cap
@pytest.mark.parametrize("command", [
    ["report", "--tree"], ["report", "--inclusive"], ["report", "--callers", "left"],
    ["report", "--source", "blocked"], ["compare", "trace.tide", "trace.tide"], ["waits"],
    ["why"], ["locks"],
    ["export", "--format", "folded"], ["export", "--format", "pprof"],
    ["export", "--format", "trace-event"], ["view"],
    ["query", "select function, count(*) from waits where on_stack(stack_id, 'work') group by 1"],
], ids=" ".join)
def test_every_reader_is_cheap_on_deep_stacks_of_many_depths(kerntide, command):
    recursion(kerntide, [2, 3] * (DEPTH // 2), scattered(20_000))
    kerntide.run(*command, "-o", "out", preexec_fn=capped)


@pytest.mark.parametrize("frames", [
    [2] * 600, [2, 2, 3] * 200, [2] * 290 + patternless(20) + [2] * 290])
def test_the_callers_of_a_recursive_function_are_its_stacks_reversed(kerntide, frames):
    levels = range(1, len(frames) + 1, 7)
    expected = Counter()
    for level in levels:
        path = [NAMES[frame] for frame in reversed(frames[:level])] + ["work"]
        path = "".join(name[0] for name in path[path.index("left"):])
        expected.update(path[:length + 1] for length in range(len(path)))
    found, path = {}, ""
    for row in recursion(kerntide, frames, levels).table("calls", "report", "--callers", "left"):
        path = path[:row["depth"]] + row["function"][0]
        found[path] = row["total_samples"]
    assert found == expected


@needs_memory_cap
def test_the_callers_in_a_recursion_without_a_pattern_end_early_and_say_so(kerntide):
    trace = recursion(kerntide, patternless(DEPTH), scattered(20_000))
    result = trace.run("report", "--callers", "left", preexec_fn=capped)
    assert "ends at depth" in result.stderr and "100.0%" in result.stdout


def test_a_few_deep_stacks_are_written_whole(kerntide):
    trace = recursion(kerntide, [2] * DEPTH, [DEPTH, 10_000])
    expected = {("work", *["left"] * depth) for depth in (DEPTH, 10_000)}
    assert set(trace.stacks()) == expected
    assert {tuple(row["stack"].split(";")) for row in trace.table("waits", "waits")} == expected


@needs_memory_cap
def test_a_query_of_the_innermost_frames_reads_no_others(kerntide):
    trace = recursion(kerntide, [2, 3] * (DEPTH // 2), range(DEPTH // 2, DEPTH))
    rows = trace.table("result", "query", "select f.function, count(*) n from samples s, "
                       "frames(s.stack_id) f where f.depth <= 1 group by 1", preexec_fn=capped)
    assert rows == [{"function": name, "n": DEPTH // 2} for name in ("left", "right")]


def test_folding_recursion_keeps_the_time_in_and_under_each_function(kerntide):
    frames = [2] * 30_000 + [3] + [2] * (DEPTH - 30_001)
    levels = [30_001] + [level for level in scattered(700) if level != 30_001]
    trace = recursion(kerntide, frames, levels)
    assert "--whole-stacks" in trace.run("export").stderr
    stacks = trace.stacks()
    assert max(map(len, stacks)) < 100 and sum(stacks.values()) == len(levels)
    assert sum(count for stack, count in stacks.items() if stack[-1] == "right") == 1
    assert sum(count for stack, count in stacks.items() if "right" in stack) == sum(
        level > 30_000 for level in levels)
    trace.run("export", "--whole-stacks", "-o", "whole")
    assert (kerntide.folder / "whole").stat().st_size > len("left;") * sum(levels)


def test_many_deep_recursions_open_however_well_they_compress(kerntide):
    (kerntide.folder / "trace.tide").write_bytes(program_definitions() + b"".join(
        repeated(STACKS, 1, id=first, frame=1)
        + repeated(STACKS, DEPTH - 1, id=counting(first + 1), parent=counting(first), frame=1)
        + repeated(SAMPLES, 1, source=1, period=1000, thread=1, stack=first + DEPTH - 1)
        for first in range(2, 40 * DEPTH, DEPTH)))
    assert kerntide.trace().summary()["complete_stacks"] == 40
