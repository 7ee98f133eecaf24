"""The examples that need _GNU_SOURCE compile both by a bare cc and with the flags of the build."""

import pytest

from support.machine import CHECKOUT
from support.tool import finish


@pytest.mark.parametrize("flags", [[], ["-D_GNU_SOURCE"]])
@pytest.mark.parametrize("source", ["events/warehouse.c", "tutorial/price_server.c"])
def test_an_example_compiles_without_a_warning(kerntide, source, flags):
    compiler = kerntide.spawn("cc", "-fsyntax-only", "-Wall", *flags, "-I", CHECKOUT / "include",
                              CHECKOUT / "examples" / source)
    assert finish(compiler).stderr == ""
