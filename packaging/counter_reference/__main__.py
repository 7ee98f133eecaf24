"""Writes docs/counter-reference.md, from a kerntide's own list of its system counters.

The preamble, and the remarks on objects that the program's short descriptions leave out, are
written in the two Markdown files beside this one.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
BANNER = ("<!-- Generated from the program's counters and packaging/counter_reference/, by: "
          "python3 packaging/counter_reference build/kerntide -o docs/counter-reference.md -->")

Row = dict[str, str]


def list_counters(kerntide: Path) -> dict[str, list[Row]]:
    """The listing has every system counter, including those that this kernel cannot supply."""
    listing = subprocess.run([kerntide, "counters", "--list", "--format", "json"], check=True,
                             stdout=subprocess.PIPE)
    tables: dict[str, list[Row]] = json.loads(listing.stdout)["tables"]
    return tables


def read_remarks() -> dict[str, str]:
    """The text under each `## OBJECT` heading of objects.md."""
    text = (FOLDER / "objects.md").read_text("utf-8")
    return {name: remarks.strip()
            for name, remarks in re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", text)}


def escape(text: str) -> str:
    return re.sub(r"[\\`*|<\[]|\b_", r"\\\g<0>", text)


def object_section(counter_object: Row, counters: list[Row], remarks: str) -> str:
    name = counter_object["object"]
    own = [counter for counter in counters if counter["object"] == name]
    path = own[0]["path"].removesuffix(own[0]["counter"]) + "*"
    table = ["| Counter | Type | Meaning | Source |", "|---|---|---|---|"] + [
        f"| `{counter['counter']}` | {counter['type']} | {escape(counter['description'])} "
        f"| `{counter['source']}` |" for counter in own]
    summary = f"`{path}`: {escape(counter_object['description'])}"
    return "\n\n".join(filter(None, [f"### {name}", summary, remarks, "\n".join(table)]))


def reference(kerntide: Path) -> str:
    tables, remarks = list_counters(kerntide), read_remarks()
    objects = [row for row in tables["objects"] if row["kind"] == "system"]
    if unknown := remarks.keys() - {row["object"] for row in objects}:
        sys.exit(f"{FOLDER / 'objects.md'}: kerntide has no object {', '.join(sorted(unknown))}; "
                 "rename or remove its heading")
    sections = [object_section(row, tables["counters"], remarks.get(row["object"], ""))
                for row in objects]
    preamble = (FOLDER / "preamble.md").read_text("utf-8").strip()
    return "\n\n".join([BANNER, preamble, *sections]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kerntide", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    arguments = parser.parse_args()
    arguments.output.write_text(reference(arguments.kerntide.resolve()), "utf-8")


main()
