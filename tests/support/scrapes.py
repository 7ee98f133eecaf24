"""Sessions that listen, and the profiles that they serve."""

import gzip
import http.client
import io
import re
import socket
from collections import Counter, defaultdict
from pathlib import Path

from support.processes import TIMEOUT_S
from support.prometheus import samples_of
from support.unpacking import _read_varint

PROFILE, BLOCKED = "/debug/pprof/profile", "/debug/pprof/blocked"


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def _fields(data):
    fields, stream = defaultdict(list), io.BytesIO(data)
    while stream.tell() < len(data):
        key, value = _read_varint(stream), _read_varint(stream)
        fields[key >> 3].append(stream.read(value) if key & 7 else value)
    return fields


def _packed(data):
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        yield _read_varint(stream)


class Profile:
    """The parts of profile.proto that tests ask about, by its field numbers."""

    def __init__(self, body):
        fields = _fields(gzip.decompress(body))
        self.strings = strings = [text.decode() for text in fields[6]]
        self.types, self.period_types = (
            [(strings[part[1][0]], strings[part[2][0]]) for part in map(_fields, fields[number])]
            for number in (1, 11))
        self.start_s, self.duration_s = sum(fields[9]) / 1e9, sum(fields[10]) / 1e9
        self.comments = "\n".join(strings[index] for index in fields[13])
        self.samples = [
            ({strings[label[1][0]]: strings[label[2][0]] if label[2] else sum(label[3])
              for label in map(_fields, sample[3])}, list(_packed(sample[2][0]))[1] / 1e9)
            for sample in map(_fields, fields[2])]

    def seconds_by(self, label):
        totals = Counter()
        for labels, seconds in self.samples:
            totals[labels.get(label)] += seconds
        return totals


class Served:
    """Starts a session with --listen, and finds its address and token in what `start` says."""

    def __init__(self, sessions, *arguments, name="web", address=0, **options):
        self.recorder = sessions.start(name, "--listen", address, *arguments, **options)
        (self.server,) = children_of(self.recorder)
        self.said = said = sessions.started.stderr
        port, path, token = (re.search(pattern, said) for pattern in (
            r"http://\S+:(\d+)/", r"on the socket (\S+)", r"the token in (\S+),"))
        self.port = port and int(port[1])
        self.socket_path = path and sessions.kerntide.folder / path[1]
        self.token_path = token and sessions.kerntide.folder / token[1]
        self.token = token and self.token_path.read_text().strip()

    def connect(self):
        if self.port:
            return socket.create_connection(("127.0.0.1", self.port), TIMEOUT_S)
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(TIMEOUT_S)
        connection.connect(str(self.socket_path))
        return connection

    def ask(self, path, method="GET", headers=None, body=None):
        """Sends a request, with the token unless `headers` are given, and does not wait."""
        connection = http.client.HTTPConnection("localhost")
        connection.sock = self.connect()
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection.request(method, path, body, headers)
        return connection

    def get(self, path, **options):
        return reply_to(self.ask(path, **options))

    def profile(self, path=PROFILE, seconds=1):
        return profile_in(self.get(f"{path}?seconds={seconds}"))

    def metrics(self):
        return samples_of(self.get("/metrics").body.decode())

    def workers(self):
        return children_of(self.server)


def reply_to(connection):
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def profile_in(response):
    assert response.status == 200, response.body
    return Profile(response.body)
