"""The commands and options, as the program itself declares them (src/cli/description.h)."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Option:
    name: str
    letter: str
    value: str  # Empty for a flag.
    help: str

    @property
    def spellings(self) -> list[str]:
        long = self.name if self.name.startswith("-") else f"--{self.name}"
        return [f"-{self.letter}", long] if self.letter else [long]


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    description: str
    examples: str
    options: list[Option]


@dataclass
class Program:
    version: str
    commands: list[Command]


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], encoding="utf-8",
                                   env={**os.environ, "KERNTIDE_HELP_AS_JSON": "1"})


def describe_command(kerntide: Path, name: str) -> Command:
    members = json.loads(output_of(kerntide, name, "--help"))
    members["options"] = [Option(**option) for option in members["options"]]
    members["options"].append(Option("help", "h", "", "Show the command's help"))
    members["examples"] = textwrap.dedent(members["examples"]).rstrip()
    return Command(**members)


def describe(kerntide: Path) -> Program:
    names = json.loads(output_of(kerntide, "--help"))["commands"]
    return Program(version=output_of(kerntide, "--version").split()[-1],
                   commands=[describe_command(kerntide, name) for name in names])
