"""What WebDriver leaves to each browser, for Debian's Chromium."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# No name resolves, so neither a page nor the browser itself can reach the network.
FLAGS = ["headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server",
         "host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost"]


class Chromium:
    name = "chromium"

    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def set_viewport(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def set_colour_scheme(self, scheme: str) -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": f"mouse{kind}", "x": x, "y": y, **more})

    def complaints(self) -> list[str]:
        found = [entry["message"] for entry in self.driver.get_log("browser")]
        for entry in self.driver.get_log("performance"):
            message = json.loads(entry["message"])["message"]
            if message["method"] == "Network.requestWillBeSent":
                request = message["params"]
                url = request["request"]["url"]
                is_page = request["type"] == "Document" and url.startswith("file:")
                if request["documentURL"].startswith("file:") and not is_page and url != "data:,":
                    found.append(f"request for {url}")
        return found


@contextmanager
def start_chromium(program: str, chromedriver: str) -> Iterator[Chromium]:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options: Any = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.ignore_local_proxy_environment_variables()
    service = Service(chromedriver, log_path=os.devnull)
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Chromium(driver)
