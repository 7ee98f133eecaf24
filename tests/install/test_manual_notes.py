"""The notes of packaging/manual/notes reach the reference and the manual pages."""

import subprocess
import sys

import pytest

from support.machine import CHECKOUT, KERNTIDE, find_tool

NOTE = r"""### A `note`

A paragraph with `a|b`, **weight**, \*stars\* and
[a `link`](recording.md#stacks).
.hidden starts a line.

- One item
  on two lines
- `'\Memory\*'`

| Key | Meaning | Unit |
|---|---|---|
| `x\|y` | .5 of it | µs |

```sh
.first --line

second
```
"""


def generate(folder, notes):
    (folder / "notes").mkdir()
    for name, text in notes.items():
        (folder / "notes" / name).write_text(text)
    return subprocess.run(
        [sys.executable, "-B", CHECKOUT / "packaging/manual", KERNTIDE, "--notes", folder / "notes",
         "--installable", folder, "--reference", folder / "reference.md"],
        capture_output=True, text=True)


def test_a_note_follows_its_command_in_both_forms(tmp_path):
    assert generate(tmp_path, {"record.a.md": NOTE, "kerntide.b.md": "### Other"}).returncode == 0
    reference = (tmp_path / "reference.md").read_text()
    assert NOTE in reference.split("\n## record\n")[1].split("\n## ")[0]
    assert reference.endswith("## General notes\n\n### Other\n")
    assert ".SS Other" in (tmp_path / "man1/kerntide.1").read_text()
    shown = subprocess.run([find_tool("groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=999n",
                            tmp_path / "man1/kerntide-record.1"], capture_output=True, text=True)
    assert shown.stderr == ""
    assert " ".join(shown.stdout.split("\nNOTES\n")[1].split("\nSEE ALSO\n")[0].split()) == (
        "A note A paragraph with a|b, weight, *stars* and a link (recording.md). .hidden starts a "
        r"line. • One item on two lines • '\Memory\*' Key / Meaning / Unit x|y Meaning: .5 of it "
        "Unit: µs .first --line second")


@pytest.mark.parametrize("notes, message", [
    ({"recrod.a.md": NOTE}, "no command 'recrod'"),
    ({"record.a.md": "No title"}, "must be '### Title'"),
    ({"record.a.md": NOTE, "report.a.md": NOTE}, "record.a.md has the same title"),
])
def test_a_bad_note_is_refused(tmp_path, notes, message):
    result = generate(tmp_path, notes)
    assert result.returncode == 1 and message in result.stderr
