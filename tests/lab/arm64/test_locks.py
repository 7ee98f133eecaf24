"""The arguments of a call that blocks are in other registers on arm64."""

from support.tool import Trace


def test_a_lock_has_its_name_and_holder(guest, kerntide):
    trace = guest.kerntide.record(guest.build("paths/contended.c"), "static",
                                  options=["--profile", "why", "--strict"])
    rows = Trace(kerntide, trace.path).table("locks", "locks")
    assert [row["holder"] for row in rows if row["lock"] == "cache_lock"] == ["keeper"]
