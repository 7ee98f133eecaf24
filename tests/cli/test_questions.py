"""The manual's ten questions, asked of programs whose behaviour is known."""

import re
import shutil

import pytest

from support.machine import CHECKOUT, needs_root
from support.queries import query, record_file_service
from support.saved_answers import FIXTURES

QUERIES = re.findall(r"```sql\n(.*?)```", (CHECKOUT / "docs" / "questions.md").read_text(),
                     re.DOTALL)
(FILES, URLS, WAITS, READS, UNDER_MAIN, INTO_KERNEL, CHANGES, FAILURES, DISK, PEAKS) = QUERIES


def by(key, rows):
    return {row[key]: row for row in rows}


@pytest.fixture(scope="module")
def service(module_kerntide, programs):
    return record_file_service(module_kerntide, programs,
                               options=["--trace", "file", "--profile", "waits"]).path


@needs_root
def test_files_of_slow_requests(kerntide, service):
    rows = query(kerntide, FILES, service)
    reads = {row["path"].rsplit("/", 1)[1]: row["reads"] for row in rows}
    # A busy machine can make other requests slow too.
    ((slow,),) = (row.values() for row in query(
        kerntide, "SELECT count(*) FROM activities WHERE duration_ns > 10e6 "
        "AND thread = 'worker-0'", service))
    assert slow >= 4 and reads == {"large.txt": 12, "small.txt": slow}
    assert all(0 < row["p50_us"] <= row["max_us"] for row in rows)
    filtered = query(kerntide, 'SELECT path, count(*) AS reads FROM "kernel:file_read" GROUP BY 1',
                     service, "--within", "Request > 10ms", "--thread", "worker-0")
    assert {row["path"].rsplit("/", 1)[1]: row["reads"] for row in filtered} == reads


def test_latency_of_each_url(kerntide, programs):
    urls = by("url", query(kerntide, URLS, record_file_service(kerntide, programs).path))
    assert {url: row["requests"] for url, row in urls.items()} == {"/home": 72, "/report": 8}
    assert urls["/report"]["p99_ms"] >= urls["/report"]["p50_ms"] >= 20


@needs_root
def test_waits_of_slow_requests(kerntide, service):
    (backend,) = [row for row in query(kerntide, WAITS, service)
                  if (row["function"], row["reason"]) == ("wait_for_backend", "sleep")]
    # A thread that is preempted as it starts its timer may never block.
    assert 6 <= backend["waits"] <= 8 and backend["ms"] > 80


@needs_root
def test_reads_of_a_request(kerntide, service):
    assert query(kerntide, READS, service) == [{"reads": 1, "requests": 72},
                                               {"reads": 4, "requests": 8}]


def test_time_under_a_function(kerntide):
    rows = query(kerntide, UNDER_MAIN, "program.tide")
    assert {row["function"]: row["percent"] for row in rows[:3]} == pytest.approx(
        {"sixty": 60, "thirty": 30, "ten": 10}, abs=3)


def test_lines_that_lead_into_the_kernel(kerntide):
    rows = query(kerntide, INTO_KERNEL, "program.tide")
    (summary,) = kerntide.answer("info", FIXTURES / "program.tide")["tables"]["summary"]
    assert sum(row["kernel_ms"] for row in rows) == pytest.approx(summary["kernel_ms"])
    # The program's only system call reads its CPU time. The rest is interrupts, and its start.
    assert by("caller", rows)["thread_cpu_us:16"]["kernel_ms"] > 0
    assert {row["caller"].split(":")[0] for row in rows if row["caller"]} <= {
        "thread_cpu_us", "sixty", "thirty", "ten"}


def test_functions_that_take_more_time(kerntide):
    shutil.copy(FIXTURES / "arm64.tide", kerntide.folder / "old.tide")
    shutil.copy(FIXTURES / "program.tide", kerntide.folder / "new.tide")
    rows = kerntide.answer("query", CHANGES, "old.tide", "new.tide")["tables"]["result"]
    assert [(row["function"], row["old_ms"]) for row in rows[:3]] == [
        ("sixty", 0), ("thirty", 0), ("ten", 0)]
    assert rows[0]["new_ms"] == pytest.approx(600, rel=0.05)


def test_failing_system_calls(kerntide):
    calls = by("name", query(kerntide, FAILURES, "kernel.tide"))
    # The loader of each of seven programs looks for /etc/ld.so.preload, and the shell waits once
    # too often for each of its six children.
    assert calls["access"] == {"name": "access", "errno": 2, "calls": 7}
    assert calls["wait4"] == {"name": "wait4", "errno": 10, "calls": 6}


def test_latency_of_the_disk(kerntide):
    # tests/fixtures/record.sh read 20 blocks from a device that takes 5 ms for each.
    (row,) = query(kerntide, DISK, "kernel.tide")
    assert (row["device"], row["operation"], row["requests"], row["kib"]) == (
        "nullb0", "read", 20, 80)
    assert row["queue_p50_ms"] < 1 and 5 < row["device_p50_ms"] < 5.5


def test_peaks_of_counters(kerntide):
    (row,) = query(kerntide, PEAKS, "imported_log.tide")
    assert (row["highest"], row["at_s"], row["gaps"]) == (1000, 0, 1)
