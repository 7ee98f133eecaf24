"""`counters --listen` on loopback, and Prometheus' own programs to judge it."""

import http.client
import json
import re
import subprocess
import urllib.parse

from support.counters import read_line
from support.machine import CHECKOUT, find_tool
from support.processes import TIMEOUT_S, wait_until

_UNPACKED = CHECKOUT / "build" / "test-tools" / "prometheus" / "usr" / "bin"


def prometheus_program(name):
    return _UNPACKED / name if (_UNPACKED / name).exists() else find_tool(name)


def assert_passes_promtool(text):
    result = subprocess.run([prometheus_program("promtool"), "check", "metrics"],
                            input=text.encode(), capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, b"")


def request(port, path, method="GET", headers=None, host="127.0.0.1"):
    """The response, with its `body` read. No proxy is asked."""
    connection = http.client.HTTPConnection(host, port, timeout=TIMEOUT_S)
    try:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def samples_of(text):
    """The value of each series, which is spelled as it was served. None may come twice."""
    pairs = [line.rsplit(" ", 1) for line in text.split("\n") if line and line[0] != "#"]
    assert len(pairs) == len(dict(pairs))
    return {series: float(value) for series, value in pairs}


class Exporter:
    def __init__(self, kerntide, *arguments, address=0):
        self.process = kerntide.start("counters", *arguments, "--listen", address)
        self.warnings = ""
        while not (found := re.search(r"serving http://(.*):(\d+)/metrics",
                                      line := read_line(self.process.stderr))):
            assert line, self.warnings
            self.warnings += line
        self.host, self.port = found[1], int(found[2])

    def text(self):
        return request(self.port, "/metrics", host=self.host.strip("[]")).body.decode()

    def samples(self):
        return samples_of(self.text())


class Prometheus:
    """The real server, scraping one port of loopback. `settings` go into its scrape_config."""

    def __init__(self, kerntide, port, **settings):
        (kerntide.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "kerntide", "scrape_interval": "500ms",
            "static_configs": [{"targets": [f"127.0.0.1:{port}"]}], **settings}]}))
        self.log = log = kerntide.folder / "prometheus.log"
        with log.open("w") as stderr:
            kerntide.spawn(prometheus_program("prometheus"), "--config.file=prometheus.yml",
                           "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0",
                           "--web.external-url=http://127.0.0.1/", stderr=stderr)
        wait_until(lambda: all(words in log.read_text()
                               for words in ("Server is ready", "Listening on")),
                   "Prometheus has started")
        self.port = int(log.read_text().split('"Listening on" address=127.0.0.1:')[1].split()[0])

    def query(self, expression):
        response = request(self.port, f"/api/v1/query?query={urllib.parse.quote(expression)}")
        results = json.loads(response.body)["data"]["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]
