"""`counters --listen` serves what Prometheus expects, and Prometheus reads it back right."""

import gzip
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support.counters import MEMORY
from support.processes import cpu_ms, read_pid, wait_until
from support.prometheus import Exporter, Prometheus, assert_passes_promtool, request, samples_of
from support.tool import finish
from support.triggers import Incidents

# Other programs on this machine, and other runs of these tests, have objects too.
OBJECT = f"Shop{os.getpid()}"
STEM = f"kerntide_{OBJECT.lower()}"
EVERYTHING = rf"\{OBJECT}(*)\*"
HARD_NAMES = ['say "hi"', "back\\slash\\n", "line\nbreak", "{a=b},#1", "größe", b"\xff", b"\xfe"]


@pytest.fixture
def launch(kerntide, programs):
    def launch(source, *arguments):
        program = programs.instrumented(source, f'-DOBJECT="{OBJECT}"')
        process = kerntide.spawn(program, *map(os.fsdecode, arguments), stdin=subprocess.PIPE)
        read_pid(process)
        return process
    return launch


def tell(shop, line):
    shop.stdin.write(f"{line}\n".encode())
    read_pid(shop)


def test_every_system_counter_passes_promtool_and_has_a_name_of_its_own(kerntide):
    objects = kerntide.answer("counters", "--list")["tables"]["objects"]
    exporter = Exporter(kerntide, *(rf"\{row['object']}(*)\*" for row in objects
                                    if row["kind"] == "system"))
    text = exporter.text()
    assert_passes_promtool(text)
    assert "has the name" not in exporter.warnings
    assert "# TYPE kerntide_tcpv4_connection_failures_total counter" in text
    assert 'name="_Total"' not in text and len(samples_of(text)) > 200


def test_values_are_the_kernels_own_in_base_units(kerntide, programs):
    target = Incidents(kerntide, programs.instrumented("incidents.c"))
    target.do("spin 300")
    exporter = Exporter(kerntide, r"\Memory\Total Bytes", r"\Memory\Available MBytes",
                        r"\System\Context Switches/sec", r"\Process(incidents*)\% Processor Time")

    def field(file, name):
        lines = Path("/proc", file).read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name))
    before, samples, after = field("stat", "ctxt"), exporter.samples(), field("stat", "ctxt")
    assert before <= samples["kerntide_system_context_switches_total"] <= after
    assert samples["kerntide_memory_total_bytes"] == field("meminfo", "MemTotal") * 1024
    assert samples["kerntide_memory_available_bytes"] == pytest.approx(
        field("meminfo", "MemAvailable") * 1024, rel=0.5)
    (seconds,) = (value for series, value in samples.items() if f'pid="{target.pid}"' in series)
    assert seconds * 1000 == pytest.approx(cpu_ms(target.pid), abs=25)


def test_the_total_is_served_only_where_it_is_spelled_out(kerntide):
    samples = Exporter(kerntide, r"\Processor(*)\% User Time",
                       r"\processor(_total)\% idle time").samples()
    assert {series for series in samples if "_Total" in series} == {
        f'kerntide_processor_idle_time{part}_seconds_total{{name="_Total"}}'
        for part in ("", "_base")}


def test_each_type_of_application_counter_has_its_shape(kerntide, launch):
    shop = launch("shop.c")
    tell(shop, "s-7")
    tell(shop, "r")
    exporter = Exporter(kerntide, EVERYTHING)
    labels = f'{{name="shop",pid="{shop.pid}"}}'
    wait_until(lambda: exporter.samples()[f"{STEM}_sales_total{labels}"] > 100, "it has sold")
    shop.send_signal(signal.SIGSTOP)
    os.waitpid(shop.pid, os.WUNTRACED)
    text = exporter.text()
    assert_passes_promtool(text)
    value = {series[len(STEM) + 1:-len(labels)]: value
             for series, value in samples_of(text).items()}
    assert (value["level"], value["full_ratio"]) == (-7, 0.25)
    sales = value["sales_total"]
    assert value["avg_sale_bytes_count"] == pytest.approx(sales, abs=1)
    assert value["avg_sale_bytes_sum"] == pytest.approx(300 * sales, abs=300)
    assert value["avg_sale_seconds_sum"] == pytest.approx(0.0025 * sales, abs=0.003)
    assert 0.1 < value["up_time_seconds"] < 600
    assert f"# TYPE {STEM}_avg_sale_bytes summary" in text


def test_programs_come_and_go(kerntide, launch):
    exporter = Exporter(kerntide, rf"\{OBJECT}(*)\Level", "--wait")
    assert "waiting for" in exporter.warnings and exporter.text() == ""
    first, second = launch("shop.c"), launch("shop.c")
    tell(first, "s1")
    tell(second, "s2")
    wait_until(lambda: len(exporter.samples()) == 2, "both are there")
    (kept,) = (series for series, value in exporter.samples().items() if value == 2)
    assert f'pid="{second.pid}"' in kept
    finish(first)
    wait_until(lambda: exporter.samples() == {kept: 2}, "the first has gone")


def test_hard_names_pass_promtool_and_lose_no_value(kerntide, launch):
    launch("named_counters.c", *HARD_NAMES)
    exporter = Exporter(kerntide, EVERYTHING)
    text = exporter.text()
    assert_passes_promtool(text)
    assert {*range(1, len(HARD_NAMES) + 1), *range(101, 111), 0.25} <= {*samples_of(text).values()}
    assert exporter.warnings.count("has the name") == 1 and "a z" in exporter.warnings


def test_a_real_prometheus_scrapes_it_and_gets_names_and_rates_back(kerntide, launch):
    shop = launch("shop.c")
    tell(shop, "r")
    launch("named_counters.c", *HARD_NAMES)
    exporter = Exporter(kerntide, EVERYTHING, r"\Processor(*)\*", r"\Memory\*")
    prometheus = Prometheus(kerntide, exporter.port)
    query = prometheus.query
    wait_until(lambda: query("sum_over_time(up[5m]) >= 5"), "it has scraped five times")
    levels = {value: metric["name"] for metric, value in query(f"{STEM}_level > 0")}
    assert levels == {place: name if isinstance(name, str) else "?"
                      for place, name in enumerate(HARD_NAMES, 1)}
    wait_until(lambda: query(f"abs(irate({STEM}_sales_total[1m]) - 1000) < 20"),
               "it shows 1,000 sales a second")
    ((_, size),) = query(f"rate({STEM}_avg_sale_bytes_sum[5m]) / "
                         f"rate({STEM}_avg_sale_bytes_count[5m])")
    assert size == pytest.approx(300, rel=0.02)
    assert "level=warn" not in "".join(line for line in prometheus.log.open() if "scrape" in line)


def test_it_speaks_http(kerntide):
    port = Exporter(kerntide, r"\Memory\Total Bytes").port
    plain = request(port, "/metrics?ignored=1", headers={"Accept-Encoding": "gzip;q=0"})
    assert plain.getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
    packed = request(port, "/metrics", headers={"Accept-Encoding": "br, gzip"})
    assert gzip.decompress(packed.body) == plain.body != b""
    assert request(port, "/metrics", "HEAD").body == b""
    assert b"/metrics" in request(port, "/").body
    assert request(port, "/other").status == 404
    assert request(port, "/metrics", "POST").status == 405


def test_a_client_that_stalls_or_talks_nonsense_holds_up_nobody(kerntide):
    exporter = Exporter(kerntide, MEMORY)
    with socket.create_connection(("127.0.0.1", exporter.port)) as stalled:
        stalled.sendall(b"GET /metr")
        with socket.create_connection(("127.0.0.1", exporter.port)) as confused:
            confused.sendall(b"\x16\x03\x01 hello\r\n\r\n")
        assert len(exporter.samples()) == 1


@pytest.mark.parametrize("address", ["0", ":0", "localhost:0"])
def test_it_is_on_loopback_unless_told_otherwise(kerntide, address):
    exporter = Exporter(kerntide, MEMORY, address=address)
    assert exporter.host == "127.0.0.1" and not exporter.warnings
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                 if line.split()[3] == "0A" and line.split()[1].endswith(f":{exporter.port:04X}")]
    assert listening == [f"0100007F:{exporter.port:04X}"]


def test_another_address_gets_a_warning(kerntide):
    # In a network of its own, which nothing can reach.
    alone = ["unshare", "--user", "--map-root-user", "--net"]
    if subprocess.run([*alone, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    result = kerntide.run("counters", MEMORY, "--listen", "0.0.0.0:9184", "--duration", "10ms",
                          under=alone)
    assert "whoever can reach 0.0.0.0:9184" in result.stderr


def test_a_signal_ends_it_and_its_port_is_free_at_once(kerntide):
    exporter = Exporter(kerntide, MEMORY)
    assert "another port" in kerntide.run("counters", MEMORY, "--listen", exporter.port,
                                          status=1).stderr
    exporter.text()
    idle_ms = cpu_ms(exporter.process.pid)
    time.sleep(0.3)
    assert cpu_ms(exporter.process.pid) - idle_ms <= 20
    exporter.process.terminate()
    finish(exporter.process)
    assert Exporter(kerntide, MEMORY, address=exporter.port).samples()


@pytest.mark.parametrize("arguments, words", [
    ([MEMORY, "--listen", "http"], "does not end in a port"),
    ([MEMORY, "--listen", "70000"], "no port 70000"),
    ([MEMORY, "--listen", "::1:0"], "[::1]:9184"),
    ([MEMORY, "--listen", "http://localhost:0"], "is no address"),
    ([MEMORY, "--listen", "0", "--interval", "5s"], "scrape_interval"),
    ([MEMORY, "--listen", "0", "--format", "json"], "prints no table"),
    ([MEMORY, "--listen", "0", "--input", "x.tide"], "leave out --input"),
    (["--listen", "0"], "no counter is named"),
    ([r"\Memroy\Available Bytes", "--listen", "0"], "did you mean 'Memory'"),
    ([r"\Memory\Availble Bytes", "--listen", "0"], "did you mean 'Available Bytes'"),
])
def test_a_bad_request_gets_its_cause(kerntide, arguments, words):
    assert words in kerntide.run("counters", *arguments, status=2).stderr


def test_no_other_command_loads_the_http_library(kerntide):
    loaded = kerntide.run("--version", env={"LD_DEBUG": "files"}).stderr
    assert "libzstd" in loaded and "microhttpd" not in loaded and "gnutls" not in loaded
