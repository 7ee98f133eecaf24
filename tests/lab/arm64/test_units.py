"""The unit tests of the layers that handle raw bytes, built for arm64, where `char` is unsigned.

They need no kernel of their own, and qemu-user runs them several times as fast as the guest does.
"""

import subprocess

import pytest

from lab.arm64.emulator import BUILD
from lab.arm64.guest import sysroot
from support.machine import full


@pytest.mark.parametrize("layer",
                         ["base", full("trace"), "binary", full("system"), full("capture")])
def test_unit_tests_pass(layer):
    result = subprocess.run(
        ["qemu-aarch64", "-cpu", "cortex-a57", "-L", sysroot(), BUILD / f"tests/unit/test_{layer}"],
        capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
