"""What the other tests rely on in a browser, tried on small pages of known behaviour."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.browser import CONTROL

pytestmark = pytest.mark.both_browsers

HEAD = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">'


@pytest.fixture
def show(browser, tmp_path):
    def opened(body):
        page = tmp_path / "page.html"
        page.write_text(HEAD + body)
        return browser.open(page)
    return opened


class NoContent(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()


@pytest.fixture
def server_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), NoContent) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("body, word", [
    ("<script>console.error('written')</script>", "written"),
    ("<script>throw new Error('thrown')</script>", "thrown"),
    ("<script>Promise.reject(new Error('rejected'))</script>", "rejected"),
    ("""<meta http-equiv="Content-Security-Policy" content="style-src 'none'">
        <style>p {}</style>""", "style-src"),
], ids=["console", "exception", "rejection", "policy"])
def test_an_error_is_a_complaint(show, body, word):
    assert word in "".join(show(body).complaints())


def test_reading_another_file_is_a_complaint(show, tmp_path):
    (tmp_path / "other.js").touch()
    assert show('<script src="other.js"></script>').complaints() == [
        f"request for {tmp_path.as_uri()}/other.js"]


def test_a_request_is_a_complaint(show, server_url):
    browser = show(f"""<div id="app">Loading the trace…</div><script>
        const end = () => app.textContent = "";
        fetch("{server_url}", {{ mode: "no-cors" }}).then(end, end)</script>""")
    assert f"request for {server_url}" in browser.complaints()


def test_the_viewport_is_exact(browser, show):
    for size in ([1366, 768], [1024, 768], [800, 600], [1366, 400]):
        browser.resize(*size)
        assert show("").run("return [innerWidth, innerHeight, devicePixelRatio]") == [*size, 1]


def test_a_page_is_open_once_it_has_started(show):
    browser = show("""<div id="app"><p>Loading the trace…</p></div><script>
        onload = () => setTimeout(() => app.textContent = "ready", 300)</script>""")
    assert browser.text() == browser.reload().text() == "ready"


def test_the_mouse_reaches_the_far_corner(show):
    browser = show("""<body style="margin: 0; height: 100vh"><script>
        var seen = [];
        for (const kind of ["pointerdown", "pointerup", "dblclick", "wheel"])
          addEventListener(kind, (event) => {
            event.preventDefault();
            seen.push([kind, event.clientX, event.clientY, event.ctrlKey, event.deltaY ?? 0]);
          }, { passive: false });</script>""")
    body = browser.find("body")
    browser.wheel(body, 1360, 760, -300, modifiers=CONTROL)
    browser.drag(body, 10, 1360, 760)
    browser.click_at(body, 1360, 760)
    assert browser.run("return window.seen") == [
        ["wheel", 1360, 760, True, -300], ["pointerdown", 10, 760, False, 0],
        *([kind, 1360, 760, False, 0] for kind in ("pointerup", "pointerdown", "pointerup"))]
