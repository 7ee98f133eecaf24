"""The manual's pages, and the commands of their ```console blocks."""

import re
import subprocess
import textwrap
from dataclasses import dataclass, field

from support.machine import CHECKOUT

MANUAL = sorted(CHECKOUT.glob("docs/*.md"))
PAGES = [CHECKOUT / "README.md", *MANUAL, *sorted(CHECKOUT.glob("examples/*/README.md"))]
CONSOLE_BLOCK = re.compile(r"^ *```console\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COLUMN_NAME = re.compile(r"[A-Za-z%~(][\w%/()-]*|\d+%|\.\.\.")


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)  # The lines of output on the page.


def is_complete(command):
    """Whether a shell would run the command, and not ask for another line."""
    checked = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True)
    return not command.endswith("\\") and not checked.stderr


def steps_of(text):
    steps = []
    for block in CONSOLE_BLOCK.findall(text):
        assert block.lstrip().startswith("$ "), f"a console block starts with '$ ', not: {block}"
        lines = iter(textwrap.dedent(block).splitlines())
        for line in lines:
            if not line.startswith("$ "):
                steps[-1].shown.append(line)
                continue
            command = line.removeprefix("$ ")
            while not is_complete(command):
                following = next(lines, None)
                assert following is not None, f"the command never ends: {command}"
                command += "\n" + following.removeprefix("> ")
            steps.append(Step(command))
    return steps


def table_headings(lines):
    """The column names of each table: a paragraph's first line in columns, if it has only names."""
    for paragraph in "\n".join(lines).split("\n\n"):
        rows = [line.split() for line in paragraph.splitlines() if re.search(r"\S  +\S", line)]
        if rows and all(COLUMN_NAME.fullmatch(word) for word in rows[0]):
            yield [word for word in rows[0] if word != "..."]
