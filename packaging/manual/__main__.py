"""Makes the manual pages, the reference and completion from a kerntide's help and the notes."""

import argparse
import re
import shutil
import sys
from pathlib import Path

import completion
import notes
import pages
from commands import Program, describe


def write_installable(program: Program, all_notes: notes.Notes, folder: Path) -> None:
    manual = folder / "man1"
    shutil.rmtree(manual, ignore_errors=True)
    manual.mkdir(parents=True)
    overview = pages.overview_page(program, all_notes[notes.WHOLE_PROGRAM])
    (manual / "kerntide.1").write_text(overview, "utf-8")
    for command in program.commands:
        page = pages.command_page(program, command, all_notes[command.name])
        (manual / f"kerntide-{command.name}.1").write_text(page, "utf-8")
    (folder / "kerntide").write_text(completion.for_bash(program), "utf-8")
    (folder / "_kerntide").write_text(completion.for_zsh(program), "utf-8")


def write_depfile(depfile: Path, installable: Path, notes_folder: Path) -> None:
    """The folder is listed too, because adding a note changes the folder's time."""
    target, *inputs = (re.sub(r"[ #]", r"\\\g<0>", str(path)).replace("$", "$$") for path in
                       [installable / "man1", notes_folder, *notes.files(notes_folder)])
    depfile.write_text(f"{target}: {' '.join(inputs)}\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntide", type=Path)
    parser.add_argument("--installable", type=Path, metavar="FOLDER",
                        help="write man1/, kerntide (for bash) and _kerntide (for zsh) there")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="write Markdown there")
    parser.add_argument("--notes", type=Path, metavar="FOLDER", default=notes.FOLDER)
    parser.add_argument("--depfile", type=Path, metavar="FILE",
                        help="with --installable, list the notes there for ninja")
    arguments = parser.parse_args()
    program = describe(arguments.kerntide.resolve())
    try:
        all_notes = notes.read(program, arguments.notes)
    except notes.BadNote as error:
        sys.exit(str(error))
    if arguments.installable:
        write_installable(program, all_notes, arguments.installable)
        if arguments.depfile:
            write_depfile(arguments.depfile, arguments.installable, arguments.notes)
    if arguments.reference:
        arguments.reference.write_text(pages.reference(program, all_notes), "utf-8")


main()
