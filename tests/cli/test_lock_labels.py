"""The long label of a lock without a name keeps the columns after it in line."""

from support.saved_answers import FIXTURES


def test_each_kind_is_under_its_heading(kerntide):
    lines = kerntide.run("locks", FIXTURES / "locks.tide").stdout.splitlines()
    heading, named, unnamed = lines[lines.index("Locks") + 1:][:3]
    assert "first waited on by" in unnamed
    assert heading.index("kind") == named.index("mutex") == unnamed.index("kernel rwsem")
