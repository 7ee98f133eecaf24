"""Drives a page of `kerntide view` in Chromium or Firefox, as a user would."""

import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.processes import TIMEOUT_S

LAPTOP = (1366, 768)
LABEL_WIDTH = 200
# Bits of a mouse event's `modifiers`.
ALT, CONTROL, SHIFT = 1, 2, 8

READ_TABLE = """
const table = document.querySelector(`[data-table="${arguments[0]}"]`);
const titles = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
return [...table.querySelectorAll("tbody tr")].map((row) => [...row.cells].map((cell, i) =>
    [titles[i], "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent]));
"""
NEXT_FRAME = "requestAnimationFrame(() => setTimeout(arguments[0]))"
FIRST_PICTURE = """
const look = () => document.getElementById("app")?.textContent === "Loading the trace…"
    ? setTimeout(look, 5) : requestAnimationFrame(() => setTimeout(arguments[0]));
look();
"""


class Keys:
    """As WebDriver codes them."""

    BACKSPACE, ENTER, ESCAPE, END, HOME = "\ue003", "\ue007", "\ue00c", "\ue010", "\ue011"
    LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
    SHIFT = "\ue008"


def selection_flags(state):
    """The range in a page's address, for the command line."""
    return [word for key in ("from", "to") if key in state
            for word in (f"--{key}", f"{state[key]}ns")]


def samples_ending_in(trace, function, *flags):
    """As an inverted tree counts them. A flat report adds those of what is inlined there."""
    return sum(count for stack, count in trace.stacks(*flags).items() if stack[-1] == function)


class Browser:
    def __init__(self, backend):
        """Of a Chromium or a Firefox, whose settings an earlier test may have changed."""
        self.backend, self.name, self.driver = backend, backend.name, backend.driver
        self.resize(*LAPTOP)
        self.set_colour_scheme("light")

    def resize(self, width, height):
        self.backend.set_viewport(width, height)

    def set_colour_scheme(self, scheme):
        """The system's: "light" or "dark"."""
        self.backend.set_colour_scheme(scheme)

    def _once_drawn(self):
        self.driver.execute_async_script(FIRST_PICTURE)
        return self

    def open(self, path, **state):
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{urlencode(state)}")
        return self._once_drawn()

    def reload(self):
        self.driver.refresh()
        return self._once_drawn()

    def back(self):
        self.driver.back()
        return self._once_drawn()

    def forward(self):
        self.driver.forward()
        return self._once_drawn()

    def title(self):
        return self.driver.title

    def active_element(self):
        return self.driver.switch_to.active_element

    def run(self, script, *arguments):
        """What the body of a function returns in the page."""
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        self.driver.execute_async_script(NEXT_FRAME)

    def wait_for(self, condition):
        """Small changes reach the address only after a pause."""
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, self.driver.current_url
            time.sleep(0.02)

    def state(self):
        return dict(parse_qsl(urlsplit(self.driver.current_url).fragment))

    def find(self, selector, text=None):
        """The first element that the selector matches, and that has exactly this text."""
        found = self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".find((each) => arguments[1] === null || each.textContent === arguments[1])",
            selector, text)
        assert found, f"no {selector} {text or ''} in: {self.text()}"
        return found

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector="#app"):
        return self.driver.execute_script(
            "return document.querySelector(arguments[0]).innerText", selector)

    def click(self, selector, text=None):
        self.find(selector, text).click()

    def go(self, title):
        self.click(".tabs a", title)

    def press(self, *keys):
        self.active_element().send_keys(*keys)

    def search(self, query):
        box = self.find("input[type=search]")
        box.click()
        box.send_keys(query)
        self.wait_for(lambda: self.state().get("search", "").endswith(query))

    def mouse(self, kind, element, x, y, **more):
        """Moved, Pressed, Released or Wheel, at a point in pixels from the element's top left.

        The rest is named as in Chromium's Input.dispatchMouseEvent.
        """
        box = element.rect
        self.backend.mouse(kind, box["x"] + x, box["y"] + y, **more)

    def wheel(self, element, x, y, delta_y, delta_x=0, modifiers=0):
        self.mouse("Wheel", element, x, y, deltaX=delta_x, deltaY=delta_y, modifiers=modifiers)
        self.settle()

    def hover(self, element, x, y):
        """The tooltip there."""
        self.mouse("Moved", element, x, y)
        self.settle()
        return self.find(".tooltip").text

    def drag(self, element, from_x, to_x, y):
        held = {"button": "left", "buttons": 1}
        self.mouse("Moved", element, from_x, y)
        self.mouse("Pressed", element, from_x, y, clickCount=1, **held)
        self.mouse("Moved", element, to_x, y, **held)
        self.mouse("Released", element, to_x, y, clickCount=1, button="left")

    def click_at(self, element, x, y):
        self.drag(element, x, x, y)

    def table(self, name):
        """The rows that are on the page. A number has all its digits."""
        return [dict(row) for row in self.driver.execute_script(READ_TABLE, name)]

    def row_count(self, name):
        return int(self.find(f'[data-table="{name}"] table').get_attribute("aria-rowcount")) - 1

    def complaints(self):
        """Since the last call: what the console got, and each request that was not for a page."""
        self.settle()
        return self.backend.complaints()
