"""Go's own tables give names, lines and stacks."""

import os
import subprocess

from support.checks import assert_whole_stacks
from support.machine import find_tool
from support.programs import SOURCES


def test_a_stripped_program_has_whole_stacks(kerntide, tmp_path):
    subprocess.run([find_tool("go"), "build", "-ldflags=-s -w", SOURCES / "goroutine.go"],
                   cwd=tmp_path, env={**os.environ, "GOCACHE": str(tmp_path / "cache")}, check=True)
    assert_whole_stacks(kerntide.record("./goroutine"), "main.main.func1", "main.spin")
