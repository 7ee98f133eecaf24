"""The manual's links lead somewhere, and its commands take the options that it gives them."""

import functools
import re

from support.machine import CHECKOUT
from support.manual import MANUAL, PAGES

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
PASS_OPTIONS_ON = {"wpr", "xperf"}


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each link within the checkout, as its file and its anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def command_lines(page):
    """What follows `kerntide` in each piece of code, up to where another command begins."""
    pieces = [*FENCED.findall(page.read_text()), *re.findall(r"`([^`]+)`", prose(page))]
    for piece in pieces:
        for line in re.findall(r"(?:^|\$ |# |sudo |  )kerntide ([a-z].*)",
                               piece.replace("\\\n", ""), re.MULTILINE):
            yield re.split(r" -- |[|;#]", line)[0]


def test_every_link_has_its_file_and_one_heading():
    broken = [f"{page.name}: {path.name}#{anchor}" for page in PAGES for path, anchor in links(page)
              if not path.exists() or anchor and anchors(path).count(anchor) != 1]
    assert not broken


def test_the_readme_lists_every_page():
    assert not set(MANUAL) - {path for path, _ in links(CHECKOUT / "README.md")}


def test_every_command_and_long_option_exists(kerntide):
    @functools.cache
    def options_of(command):
        return set(re.findall(r"--[a-z-]+", kerntide.run(command, "--help").stdout))

    lines = [(page.name, line) for page in PAGES for line in command_lines(page)]
    unknown = [f"{page}: {line}" for page, line in lines
               if set(re.findall(r" (--[a-z-]+)", line)) - options_of(line.split()[0])
               and line.split()[0] not in PASS_OPTIONS_ON]
    assert lines and not unknown
