"""What the tests in tests/cli and tests/lab share."""

import pytest

pytest.register_assert_rewrite("support.checks", "support.programs", "support.stack_shapes",
                               "support.tool")
