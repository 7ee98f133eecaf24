"""Times a page in Debian's Chromium, from an input to the frame that shows its result."""

import os
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

WIDTH, HEIGHT = 1366, 768
FLAGS = ["headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server",
         "host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost"]

# A task that is queued from an animation frame runs once that frame has been painted.
STOPWATCH = """
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
const time = (start, ready = Promise.resolve()) => {
  window.measured = ready.then(painted).then(() => performance.now() - start);
};
const started = () => new Promise((done) => {
  const observer = new MutationObserver(() => look());
  const look = () => {
    if (document.getElementById("app")?.textContent === "Loading the trace…") return;
    observer.disconnect();
    done();
  };
  observer.observe(document, { childList: true, subtree: true });
  look();
});
addEventListener("load", () => time(0, started()));
for (const kind of ["pointerup", "keydown"]) addEventListener(kind, (e) => time(e.timeStamp), true);
"""


def descendants(pid: int) -> list[int]:
    children = [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children")
                for child in task.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


class Chromium:
    """Each method that acts returns the milliseconds until the picture."""

    def __init__(self) -> None:
        options: Any = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        options.ignore_local_proxy_environment_variables()
        for flag in FLAGS:
            options.add_argument(f"--{flag}")
        self.driver: Any = webdriver.Chrome(
            service=Service("/usr/bin/chromedriver", log_path=os.devnull), options=options)
        self.send("Emulation.setDeviceMetricsOverride", width=WIDTH, height=HEIGHT,
                  deviceScaleFactor=1, mobile=False)
        self.send("Page.addScriptToEvaluateOnNewDocument", source=STOPWATCH)

    def __enter__(self) -> "Chromium":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def send(self, command: str, **parameters: object) -> None:
        self.driver.execute_cdp_cmd(command, parameters)

    def measured(self) -> float:
        elapsed = self.driver.execute_async_script("window.measured.then(arguments[0])")
        if not self.driver.find_elements("css selector", "main canvas, main td"):
            raise SystemExit(f"{self.driver.current_url} shows nothing")
        return float(elapsed)

    def open(self, page: Path, state: str = "") -> float:
        self.driver.get("about:blank")
        self.driver.get(f"{page.as_uri()}#{state}")
        return self.measured()

    def press(self, key: str) -> float:
        self.send("Input.dispatchKeyEvent", type="rawKeyDown", key=key)
        return self.measured()

    def select(self, from_share: float, to_share: float) -> float:
        """Drags on the graph that is above every view."""
        # A drag that starts on the edge of the last selection would only move that edge.
        self.press("Escape")
        y = self.driver.find_element("css selector", ".strip").rect["y"] + 20
        for kind, share in (("Pressed", from_share), ("Moved", to_share), ("Released", to_share)):
            self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=share * WIDTH, y=y,
                      button="left", clickCount=1)
        return self.measured()

    def peak_mb(self) -> float:
        """The most resident memory that any of its processes has had."""
        lines = [line for pid in descendants(self.driver.service.process.pid)
                 for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
        return max(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6
