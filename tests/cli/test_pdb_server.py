"""--symbol-server, against a store on loopback."""

import http.server
import os
import socket
import stat
import threading

import pytest

from support.windows_drivers import driver, write_trace


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answer = self.server.files.get(self.path, 404)
        if callable(answer):
            return answer(self)
        self.send_response({int: answer, str: 302, bytes: 200}[type(answer)])
        if isinstance(answer, str):
            self.send_header("Location", answer)
        self.end_headers()
        if isinstance(answer, bytes):
            self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def store(cache, monkeypatch):
    """A path's answer is its contents, a status, a place to redirect to, or a function."""
    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.option = "--symbol-server", f"{server.url}/store/"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def acme(public_folder):
    return driver(public_folder)


def pdb_path(image):
    return f"/store/Acme.pdb/{image.pdb_key}/Acme.pdb"


def cached(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


def test_a_pdb_is_downloaded_once_on_request_and_if_it_is_on_a_stack(kerntide, acme, store, cache):
    store.files[pdb_path(acme)] = acme.pdb.read_bytes()
    trace = write_trace(kerntide, acme, unused={**acme.module(), "pdb_name": "idle.pdb"})
    assert "checksum" not in trace.totals("function")
    assert "checksum" in trace.totals("function", "--symbols", acme.pdb, *store.option)
    assert store.requests == []
    for _ in range(2):
        assert "checksum" in trace.totals("function", *store.option)
    assert store.requests == [pdb_path(acme)]
    (file,) = cached(cache)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, file)] == [0o700, 0o600]


def test_annotate_downloads_the_image(kerntide, acme, store):
    store.files = {pdb_path(acme): acme.pdb.read_bytes(),
                   f"/store/Acme.sys/{acme.key}/Acme.sys": acme.path.read_bytes()}
    write_trace(kerntide, acme)
    assert "imul" in kerntide.run("annotate", "checksum", *store.option).stdout
    assert store.requests == list(store.files)


def test_later_servers_small_letters_and_redirects_are_tried(kerntide, acme, store):
    store.files = {pdb_path(acme).lower(): "/blob", "/blob": acme.pdb.read_bytes()}
    assert "checksum" in write_trace(kerntide, acme).totals(
        "function", "--symbol-server", f"{store.url}/empty", *store.option)


def test_a_download_is_used_without_a_cache(kerntide, acme, store):
    store.files[pdb_path(acme)] = acme.pdb.read_bytes()
    assert "checksum" in write_trace(kerntide, acme).totals(
        "function", *store.option, env={"KERNTIDE_CACHE_DIR": ""})


def test_a_damaged_copy_in_the_cache_is_replaced(kerntide, acme, store, cache):
    store.files[pdb_path(acme)] = acme.pdb.read_bytes()
    trace = write_trace(kerntide, acme)
    trace.run("report", *store.option)
    os.truncate(cached(cache)[0], 100)
    assert "checksum" in trace.totals("function", *store.option)
    assert cached(cache)[0].read_bytes() == acme.pdb.read_bytes()


def promising(size):
    def answer(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", str(size))
        handler.end_headers()
    return answer


@pytest.mark.parametrize("answer, complaint", [
    (404, "not on the symbol server"),
    (503, "the symbol server answered HTTP 503"),
    (b"<html>Sign in</html>", "the symbol server's Acme.pdb is not a PDB"),
    ("other build", "the symbol server's Acme.pdb is from another build"),
    ("itself", "the symbol server failed: Number of redirects"),
    ("local file", "the symbol server failed: Unsupported protocol"),
    (promising(1000), "the symbol server failed: Transferred a partial file"),
    (promising(5 << 30), "the symbol server's file is past the limit of 4"),
])
def test_a_bad_answer_is_named_and_not_kept(kerntide, public_folder, acme, store, cache, answer,
                                            complaint):
    store.files[pdb_path(acme)] = {
        "other build": driver(public_folder, optimisation="-O1").pdb.read_bytes(),
        "itself": pdb_path(acme), "local file": acme.pdb.as_uri()}.get(answer, answer)
    report = write_trace(kerntide, acme).run("report", *store.option)
    assert complaint in report.stderr and "checksum" not in report.stdout
    assert cached(cache) == []


def test_a_password_is_not_written_to_the_trace(kerntide, acme, store):
    trace = write_trace(kerntide, acme)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        _, port = deaf.getsockname()
        trace.run("symbolize", "--symbol-server", f"http://me:secret@127.0.0.1:{port}")
    assert "the symbol server failed" in trace.warnings() and "secret" not in trace.warnings()


@pytest.mark.parametrize("name, asked", [
    ("../../Acme.pdb", "Acme.pdb"), ("..\\..\\Acme.pdb", "Acme.pdb"),
    ("%2e%2e%2fa?b#c\n.pdb", "%252e%252e%252fa%3Fb%23c%0A.pdb"),
    ("..", None), ("folder/", None), ("a" * 300, None),
], ids=["slashes", "backslashes", "escapes", "parent", "empty", "long"])
def test_a_traces_names_stay_in_the_store_and_the_cache(kerntide, acme, store, cache, name, asked):
    path = f"/store/{asked}/{acme.pdb_key}/{asked}"
    store.files[path] = acme.pdb.read_bytes()
    write_trace(kerntide, acme, pdb_name=name).run("report", *store.option)
    assert store.requests == ([path] if asked else [])
    assert [file.parent for file in cached(kerntide.folder) if file.name != "trace.tide"] == (
        [cache / "downloads"] if asked else [])


def test_only_web_servers_are_taken(kerntide, acme):
    refusal = write_trace(kerntide, acme).run("report", "--symbol-server", "store", status=2)
    assert "for a store in a folder, give --symbols DIR" in refusal.stderr
