"""The notes that follow a command's options in the reference and in its manual page.

notes/COMMAND.TOPIC.md belongs to that command, and notes/kerntide.TOPIC.md to the whole program.
A note starts with `### Title`, and holds only the Markdown that `roff.from_markdown` converts.
Its links are written as from docs/.
"""

from collections import defaultdict
from pathlib import Path

from commands import Program

FOLDER = Path(__file__).with_name("notes")
WHOLE_PROGRAM = "kerntide"

# The Markdown of each note, by its command.
Notes = dict[str, list[str]]


class BadNote(Exception):
    pass


def files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.md"))


def read(program: Program, folder: Path) -> Notes:
    owners = {WHOLE_PROGRAM, *(command.name for command in program.commands)}
    notes: Notes = defaultdict(list)
    titles: dict[str, Path] = {}
    for path in files(folder):
        owner = path.name.split(".")[0]
        text = path.read_text("utf-8").strip()
        title = text.partition("\n")[0]
        if owner not in owners:
            raise BadNote(f"{path}: kerntide has no command '{owner}'; "
                          f"name the note COMMAND.TOPIC.md or {WHOLE_PROGRAM}.TOPIC.md")
        if not title.startswith("### "):
            raise BadNote(f"{path}: the first line must be '### Title'")
        if titles.setdefault(title.lower(), path) != path:
            raise BadNote(f"{path}: {titles[title.lower()].name} has the same title, and a link "
                          "could lead to either; change one")
        notes[owner].append(text)
    return notes
