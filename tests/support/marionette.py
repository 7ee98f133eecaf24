"""Carries Selenium's commands to Firefox, in place of the geckodriver that Debian lacks."""

import json
import socket
from typing import Any

from support.processes import TIMEOUT_S

# Selenium's names, and Marionette's. Their parameters differ only where `execute` says so.
COMMANDS = {
    "newSession": "NewSession", "setTimeouts": "SetTimeouts", "get": "Navigate", "goBack": "Back",
    "goForward": "Forward", "refresh": "Refresh", "getCurrentUrl": "GetCurrentURL",
    "getTitle": "GetTitle", "getPageSource": "GetPageSource", "screenshot": "TakeScreenshot",
    "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
    "actions": "PerformActions", "clearActionState": "ReleaseActions",
    "findElement": "FindElement", "findElements": "FindElements",
    "findChildElement": "FindElement", "findChildElements": "FindElements",
    "w3cGetActiveElement": "GetActiveElement", "clickElement": "ElementClick",
    "clearElement": "ElementClear", "sendKeysToElement": "ElementSendKeys",
    "getElementText": "GetElementText", "getElementTagName": "GetElementTagName",
    "getElementRect": "GetElementRect", "getElementAttribute": "GetElementAttribute",
    "getElementProperty": "GetElementProperty",
    "getElementValueOfCssProperty": "GetElementCSSValue",
    "getElementAriaRole": "GetComputedRole", "getElementAriaLabel": "GetComputedLabel",
    "isElementSelected": "IsElementSelected", "isElementEnabled": "IsElementEnabled",
}


class MarionetteError(Exception):
    pass


class Marionette:
    """A message is its length, a colon and JSON."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), TIMEOUT_S)
        self._reader = self._socket.makefile("rb")
        self._receive()

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _receive(self) -> Any:
        length = b""
        while (byte := self._reader.read(1)) != b":":
            if not byte:
                raise MarionetteError("Firefox has ended")
            length += byte
        return json.loads(self._reader.read(int(length)))

    def send(self, command: str, parameters: dict[str, Any]) -> Any:
        message = json.dumps([0, 0, command, parameters]).encode()
        self._socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        if error:
            raise MarionetteError(f"{command}: {error['error']}: {error['message']}")
        return result["value"] if isinstance(result, dict) and "value" in result else result

    def execute(self, command: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """What Selenium asks of a command executor."""
        if command == "newSession":
            parameters = {}
        elif command.startswith("findChild"):
            parameters["element"] = parameters.pop("id")
        elif command == "screenshot":
            parameters["full"] = False
        return {"value": self.send(f"WebDriver:{COMMANDS[command]}", parameters)}

    def run_in_browser(self, script: str, *arguments: object) -> Any:
        """In Firefox's own window, not in the page."""
        self.send("Marionette:SetContext", {"value": "chrome"})
        try:
            return self.send("WebDriver:ExecuteScript", {"script": script, "args": arguments})
        finally:
            self.send("Marionette:SetContext", {"value": "content"})
