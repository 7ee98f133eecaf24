"""The manual pages, in roff, and the reference, in Markdown."""

import re

import roff
from commands import Command, Option, Program
from notes import WHOLE_PROGRAM, Notes
from roff import bold

INTRODUCTION = """\
kerntide samples call stacks, traces kernel and application events, times regions of code and reads
performance counters. All of it goes in one self-contained trace, on one clock. Commands that read a
trace take trace.tide unless another is named. Results go to standard output; progress, warnings and
errors go to standard error."""

EXIT_STATUSES = {
    "0": "Success",
    "1": "Failure. For compare --vs, that includes a run whose command failed",
    "2": "Wrong usage",
    "3": "compare --fail-above found a regression",
    "125": "record failed, where it runs a command. Otherwise its status is that command's",
    "126": "That command could not be run",
    "127": "That command was not found",
}

ENVIRONMENT = {
    "BROWSER": "What view opens its page with",
    "DEBUGINFOD_URLS": "The servers that --debuginfod asks",
    "KERNTIDE_CACHE_DIR": "Where symbols are cached; if it is empty, they are not",
    "KERNTIDE_SESSION_DIR": "Where sessions are registered, in place of the user's own folder",
    "SUDO_UID, SUDO_GID": "Set by sudo: who is to own a trace that root writes",
    "TMPDIR": "Where a workbook is put together, and where view keeps a page without a name",
    "XDG_CONFIG_HOME": "Where stored profile sources and intervals are kept (~/.config)",
}


def roff_list(items: dict[str, str]) -> str:
    return "\n".join(f".TP\n{term}\n{roff.text(text)}" for term, text in items.items())


def roff_label(option: Option) -> str:
    value = rf" \fI{roff.text(option.value)}\fR" if option.value else ""
    return ", ".join(map(bold, option.spellings)) + value


def roff_page(program: Program, name: str, summary: str, sections: dict[str, str]) -> str:
    head = f'.TH {name.upper()} 1 "" "kerntide {program.version}" "kerntide manual"\n.nh\n.ad l\n'
    sections = {"NAME": rf"{roff.text(name)} \- {roff.text(summary)}", **sections}
    return head + "".join(f".SH {title}\n{body}\n" for title, body in sections.items())


def roff_notes(notes: list[str]) -> dict[str, str]:
    return {"NOTES": "\n".join(map(roff.from_markdown, notes))} if notes else {}


def overview_page(program: Program, notes: list[str]) -> str:
    return roff_page(program, "kerntide", "Show where programs spend their time", {
        "SYNOPSIS": f"{bold('kerntide')} COMMAND [OPTIONS]\n.br\n"
                    f"{bold('kerntide --help')} | {bold('--version')}",
        "DESCRIPTION": roff.text(INTRODUCTION),
        "COMMANDS": roff_list({bold(f"kerntide-{command.name}") + "(1)": command.summary
                               for command in program.commands}),
        "EXIT STATUS": roff_list({bold(status): text for status, text in EXIT_STATUSES.items()}),
        "ENVIRONMENT": roff_list({bold(name): text for name, text in ENVIRONMENT.items()}),
        "EXAMPLES": roff.example("kerntide record -- ./program\nkerntide report"),
        **roff_notes(notes),
    })


def command_page(program: Program, command: Command, notes: list[str]) -> str:
    return roff_page(program, f"kerntide-{command.name}", command.summary, {
        "SYNOPSIS": f"{bold('kerntide ' + command.name)} {roff.text(command.usage)}",
        "DESCRIPTION": roff.text(command.description),
        "OPTIONS": roff_list({roff_label(option): option.help for option in command.options}),
        "EXAMPLES": roff.example(command.examples),
        **roff_notes(notes),
        "SEE ALSO": bold("kerntide") + "(1)",
    })


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_<\[$~]", r"\\\g<0>", text)


def markdown_table(heading: tuple[str, str], rows: dict[str, str]) -> str:
    cells = [heading, ("---", "---"), *((term, markdown(text)) for term, text in rows.items())]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
                     for row in cells)


def markdown_section(command: Command) -> list[str]:
    options = {f"`{', '.join(option.spellings)} {option.value}".rstrip() + "`": option.help
               for option in command.options if option.name != "help"}
    return [
        f"## {command.name}",
        f"```\nkerntide {command.name} {command.usage}\n```",
        markdown(command.description),
        *([markdown_table(("Option", "Meaning"), options)] if options else []),
        f"```sh\n{command.examples}\n```",
    ]


def reference(program: Program, notes: Notes) -> str:
    links = {f"[{command.name}](#{command.name})": command.summary for command in program.commands}
    blocks = [
        "# Command reference",
        "<!-- Generated from src/cli and packaging/manual/notes by: ninja -C build reference -->",
        markdown(INTRODUCTION),
        "`kerntide COMMAND --help` shows a command's options, and `man kerntide-COMMAND` adds its "
        "notes. [General notes](#general-notes) follow the last command.",
        markdown_table(("Command", "Purpose"), links),
        "## Exit status",
        markdown_table(("Status", "Meaning"), EXIT_STATUSES),
        "## Environment",
        markdown_table(("Variable", "Meaning"),
                       {f"`{name}`": text for name, text in ENVIRONMENT.items()}),
    ]
    for command in program.commands:
        blocks += markdown_section(command) + notes[command.name]
    blocks += ["## General notes", *notes[WHOLE_PROGRAM]]
    return "\n\n".join(blocks) + "\n"
