"""A log that crosses a change of summer time has the times that Python's zoneinfo gives."""

from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

# A zone, a moment in UTC when its clocks changed, and Windows' name for it just before.
CHANGES = [
    ("Europe/Berlin", "2024-03-31T01:00", "W. Europe Standard Time"),
    ("Europe/Berlin", "2024-10-27T01:00", "W. Europe Daylight Time"),
    ("Europe/Berlin", "2024-03-31T01:00", "Mitteleuropäische Zeit"),
    ("Europe/Paris", "2024-10-27T01:00", "Paris, Madrid (heure d’été)"),
    ("Europe/London", "2024-10-27T01:00", "GMT Summer Time"),
    ("America/Los_Angeles", "2024-03-10T10:00", "Pacific Standard Time"),
    ("America/Denver", "2006-04-02T09:00", "Hora estándar, Montañas"),
    ("America/New_York", "2024-11-03T06:00", "Eastern Daylight Time"),
    ("Australia/Sydney", "2024-10-05T16:00", "AUS Eastern Standard Time"),
    ("Australia/Sydney", "2024-04-06T16:00", "Ostaustralische Sommerzeit"),
    ("Australia/Lord_Howe", "2024-10-05T15:30", "Lord Howe Standard Time"),
    ("America/Santiago", "2024-09-08T04:00", "Hora est. Sudamérica Pacífico"),
    ("Europe/Berlin", "2024-03-31T01:00", "CET"),
    ("Europe/Berlin", "2024-10-27T01:00", "CEST"),
    ("Europe/Berlin", "2024-03-31T01:00", "MEZ"),
    ("America/Chicago", "2024-03-10T08:00", "CST"),
    ("America/Santiago", "2024-09-08T04:00", "-04"),
]


def around(moment, seconds, before=3, after=3):
    change = datetime.fromisoformat(moment).replace(tzinfo=timezone.utc)
    return [change + timedelta(seconds=i * seconds) for i in range(-before, after)]


def log_of(times, zone, name):
    zone = ZoneInfo(zone)
    bias = -times[0].astimezone(zone).utcoffset() // timedelta(minutes=1)
    corner = f"(PDH-CSV 4.0) ({name})({bias})" if name else "Time"
    return f'"{corner}","\\\\PC\\Memory\\Pages"\n' + "".join(
        f'"{time.astimezone(zone):%m/%d/%Y %T}.000","1"\n' for time in times)


def replay(kerntide, text, *options, status=0):
    (kerntide.folder / "log.csv").write_text(text, encoding="utf-8")
    words = ["counters", "--input", "log.csv", "--clock", "--dates", "mdy", *options]
    if status:
        return kerntide.run(*words, status=status).stderr
    return [datetime.fromisoformat(row["clock"])
            for row in kerntide.answer(*words)["tables"]["counters"]]


@pytest.mark.parametrize("zone, moment, name", CHANGES)
def test_the_header_gives_the_zone(kerntide, zone, moment, name):
    for seconds, count in (1, 3), (600, 20), (3600, 5), (4 * 3600, 5):
        times = around(moment, seconds, count, count)
        assert replay(kerntide, log_of(times, zone, name)) == times, seconds


def test_a_pause_over_the_change_needs_an_english_name_or_the_option(kerntide):
    times = around("2024-03-30T12:00", 1) + around("2024-04-01T12:00", 1)
    assert replay(kerntide, log_of(times, "Europe/Berlin", "W. Europe Standard Time")) == times
    german = log_of(times, "Europe/Berlin", "Mitteleuropäische Zeit")
    message = replay(kerntide, german, status=1)
    assert "line 8" in message and "--time-zone" in message
    for zone in "Europe/Berlin", "W. Europe Standard Time":
        assert replay(kerntide, german, "--time-zone", zone) == times
    lagos = log_of(times, "Africa/Lagos", "Westafrikanische Zeit")
    assert replay(kerntide, lagos, "--time-zone", "+01:00") == times


def test_a_jump_in_a_log_without_a_zone_is_refused(kerntide):
    times = around("2024-03-31T01:00", 1)
    text = log_of(times, "Europe/Berlin", None)
    assert "--time-zone" in replay(kerntide, text, status=1)
    assert replay(kerntide, text, "--time-zone", "Europe/Berlin") == times
    assert "no time zone 'Berlin'" in replay(kerntide, text, "--time-zone", "Berlin", status=2)
    assert "line 2 " in replay(kerntide, text, "--time-zone", "Europe/London", status=1)


@pytest.mark.parametrize("name", ["W. Europe Standard Time", "Mitteleuropäische Zeit", "CET"])
def test_a_clock_that_was_not_changed_keeps_its_offset(kerntide, name):
    for moment in "2024-03-31T01:00", "2024-10-27T01:00":
        times = around(moment, 1800, 8, 8)
        assert replay(kerntide, log_of(times, "Africa/Lagos", name)) == times
    paused = around("2024-03-24T00:59:57", 1) + around("2024-03-24T02:00:03", 1)
    assert replay(kerntide, log_of(paused, "Europe/Berlin", name)) == paused


def test_a_log_may_start_in_the_repeated_hour_be_joined_or_be_upside_down(kerntide):
    summer, winter = around("2024-10-27T00:30", 600), around("2024-10-27T01:30", 600, after=9)
    first = log_of(summer, "Europe/Berlin", "W. Europe Daylight Time")
    second = log_of(winter, "Europe/Berlin", "W. Europe Standard Time")
    assert replay(kerntide, second, "--time-zone", "Europe/Berlin") == winter
    assert replay(kerntide, first + second) == replay(kerntide, second + first) == summer + winter
    header, *lines = log_of(summer + winter, "Europe/Berlin", "Sommerzeit").splitlines(True)
    assert replay(kerntide, "".join([header, *reversed(lines)])) == summer + winter


def warnings_of(kerntide, **options):
    return kerntide.answer("counters", "--input", "log.csv", **options)["warnings"]


@pytest.mark.parametrize("zone, name", [("UTC", "UTC"), ("Africa/Lagos", "WAT")])
def test_an_abbreviation_rules_out_the_zones_that_do_not_use_it(kerntide, zone, name):
    times = around("2024-03-31T01:00", 1, after=0) + around("2024-03-31T02:00", 1, before=0)
    assert replay(kerntide, log_of(times, zone, name)) == times


@pytest.mark.parametrize("moment", ["2024-03-31T00:58", "2024-10-27T00:58"])
def test_our_own_logs_keep_their_offset(kerntide, moment):
    paused = around(moment, 1) + [time + timedelta(days=1) for time in around(moment, 1)]
    for times in *(around(moment, 60 * minutes) for minutes in (1, 60, 65, 120, 1440)), paused:
        replay(kerntide, log_of(times, "UTC", "UTC"))
        written = kerntide.run("counters", "--input", "log.csv", "--format", "pdh-csv",
                               env={"TZ": "Europe/Berlin"}).stdout
        assert "(CE" in written and replay(kerntide, written) == times
        assert ("--time-zone" in "".join(warnings_of(kerntide))) == (times is paused)


def test_a_jump_under_an_abbreviation_asks_for_tzdata(kerntide):
    replay(kerntide, log_of(around("2024-03-31T01:00", 1), "Europe/Berlin", "CET"))
    (warning,) = warnings_of(kerntide, env={"TZDIR": str(kerntide.folder)})
    assert "install tzdata" in warning


def test_an_offset_that_is_out_of_season_is_used_aloud(kerntide):
    times = around("2024-07-15T09:00", 1)
    # In summer, Windows writes summer's offset, under either name.
    for name in "Pacific Daylight Time", "Pacific Standard Time":
        text = log_of(times, "America/Los_Angeles", name)
        assert replay(kerntide, text) == times and not warnings_of(kerntide)
    text = text.replace("(420)", "(480)")
    assert replay(kerntide, text) == [time + timedelta(hours=1) for time in times]
    (warning,) = warnings_of(kerntide)
    assert "--time-zone America/Los_Angeles" in warning
    assert replay(kerntide, text, "--time-zone", "America/Los_Angeles") == times
