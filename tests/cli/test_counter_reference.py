"""docs/counter-reference.md is what packaging/counter_reference makes of the program."""

import subprocess
import sys

from support.machine import CHECKOUT, KERNTIDE


def test_the_counter_reference_is_current(tmp_path):
    page = tmp_path / "counter-reference.md"
    subprocess.run([sys.executable, "-B", CHECKOUT / "packaging/counter_reference", KERNTIDE,
                    "-o", page], check=True)
    assert (CHECKOUT / "docs/counter-reference.md").read_text() == page.read_text(), (
        "run the command in the page's first line")
