"""What WebDriver leaves to each browser, for Debian's Firefox."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from support.marionette import Marionette
from support.processes import wait_until

PREFERENCES = {
    # Any free port, which Firefox then writes into the profile.
    "marionette.port": 0,
    # No name resolves, so neither a page nor the browser itself can reach the network.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    # Only what a page writes to its console goes to standard output.
    "devtools.console.stdout.content": True,
    "devtools.console.stdout.chrome": False,
    "browser.dom.window.dump.enabled": False,
    # Scrolling is over when the key or the wheel has been handled.
    "general.smoothScroll": False,
    # These only save time.
    "marionette.navigate-after-click.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.file": 1,
    "places.history.enabled": False,
}

# Firefox's own requests and messages are told from a page's by whom they come from. Two warnings
# are no fault of a page: any that draws only the rows in sight gets the first, and one that is
# left while its script runs gets the second. Scripts have no time limit here.
WATCH = """
const found = window.complaints = [];
const harmless = /scroll-linked positioning effect|^Script terminated by timeout/;
for (const topic of ["http-on-opening-request", "file-channel-opened"]) {
  Services.obs.addObserver((subject) => {
    const { URI, loadInfo } = subject.QueryInterface(Ci.nsIChannel);
    const isPage = URI.schemeIs("file") &&
      loadInfo.externalContentPolicyType === Ci.nsIContentPolicy.TYPE_DOCUMENT;
    if (loadInfo.triggeringPrincipal.schemeIs("file") && !isPage)
      found.push(`request for ${URI.spec}`);
  }, topic);
}
Services.console.registerListener((entry) => {
  if (entry instanceof Ci.nsIScriptError && !entry.isFromChromeContext &&
      entry.isForwardedFromContentProcess && !/^(chrome|resource):/.test(entry.sourceName) &&
      !harmless.test(entry.errorMessage))
    found.push(entry.message);
});
"""
SET_VIEWPORT = """
const { style } = gBrowser.selectedBrowser;
style.width = style.minWidth = style.maxWidth = `${arguments[0]}px`;
style.height = style.minHeight = style.maxHeight = `${arguments[1]}px`;
"""
# The bits of Chromium's `modifiers`, and WebDriver's codes for Alt, Control, Meta and Shift.
MODIFIER_KEYS = {1: "\ue00a", 2: "\ue009", 4: "\ue03d", 8: "\ue008"}
BUTTONS = {"left": 0, "middle": 1, "right": 2}


class Firefox:
    name = "firefox"

    def __init__(self, marionette: Marionette, output: TextIO) -> None:
        from selenium import webdriver

        self._marionette: Any = marionette
        self._output = output
        self._pointer: tuple[float, float] | None = None
        self.driver: Any = webdriver.Remote(self._marionette, options=webdriver.FirefoxOptions())
        # Otherwise keys that spell a file's name would upload that file.
        self.driver._is_remote = False
        # Input reaches only the part of a viewport that is inside the window.
        marionette.send("WebDriver:SetWindowRect", {"width": 1920, "height": 1200})
        marionette.run_in_browser(WATCH)

    def _wait_until_true(self, expression: str) -> None:
        """A page is in another process, which hears of a setting a little later."""
        wait_until(lambda: self.driver.execute_script(f"return {expression}"), expression)

    def set_viewport(self, width: int, height: int) -> None:
        self._marionette.run_in_browser(SET_VIEWPORT, width, height)
        self._wait_until_true(f"innerWidth === {width} && innerHeight === {height}")

    def set_colour_scheme(self, scheme: str) -> None:
        self._marionette.run_in_browser(
            "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override',"
            " arguments[0])", ["dark", "light"].index(scheme))
        self._wait_until_true(f"matchMedia('(prefers-color-scheme: {scheme})').matches")

    def _perform(self, device: str, actions: list[dict[str, Any]]) -> None:
        if actions:
            self._marionette.send("WebDriver:PerformActions", {
                "actions": [{"type": device, "id": device, "actions": actions}]})

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        held = [key for bit, key in MODIFIER_KEYS.items() if more.get("modifiers", 0) & bit]
        self._perform("key", [{"type": "keyDown", "value": key} for key in held])
        if kind == "Moved" or self._pointer != (x, y):
            self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}])
            self._pointer = (x, y)
        if kind == "Wheel":
            self._perform("wheel", [{"type": "scroll", "x": round(x), "y": round(y),
                                     "deltaX": more["deltaX"], "deltaY": more["deltaY"]}])
        elif kind != "Moved":
            action = {"Pressed": "pointerDown", "Released": "pointerUp"}[kind]
            self._perform("pointer", [{"type": action, "button": BUTTONS[more["button"]]}])
        self._perform("key", [{"type": "keyUp", "value": key} for key in held])

    def complaints(self) -> list[str]:
        written = [line for line in self._output.read().splitlines() if line.startswith("console.")]
        return [*written, *self._marionette.run_in_browser("return window.complaints.splice(0)")]


@contextmanager
def start_firefox(program: str) -> Iterator[Firefox]:
    with tempfile.TemporaryDirectory(prefix="firefox-") as folder:
        profile = Path(folder)
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        output, port = profile / "output", profile / "MarionetteActivePort"
        environment = {
            "PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder, "LANG": "C.UTF-8",
            "MOZ_HEADLESS_WIDTH": "1920", "MOZ_HEADLESS_HEIGHT": "1200",
            "MOZ_CRASHREPORTER_DISABLE": "1", "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1",
            # An address needs no name. With this, Firefox aborts rather than connect to one.
            "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
        # setpriv ends Firefox even if the tests are killed.
        with output.open("w") as sink:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", program, "--headless", "--marionette",
                 "--no-remote", "--profile", folder], env=environment, stdin=subprocess.DEVNULL,
                stdout=sink, stderr=sink, start_new_session=True)

        def is_listening() -> bool:
            assert process.poll() is None, output.read_text()
            return port.exists() and port.read_text() != ""

        try:
            wait_until(is_listening, "Firefox listens")
            with closing(Marionette(int(port.read_text()))) as marionette, \
                    output.open(errors="replace") as written:
                yield Firefox(marionette, written)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
