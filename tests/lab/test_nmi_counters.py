"""The cycle counters that -a opens on each mock PMU."""

import pytest

from lab.rig import PROGRAMS
from support.mock_pmu import GHZ


@pytest.mark.parametrize("machine", ["alder_lake", "sapphire_rapids", "zen4"])
def test_each_cpu_gets_pinned_counters_around_the_rate(kerntide, mock_pmu, machine):
    pmu = mock_pmu(machine)
    trace = kerntide.record(PROGRAMS / "shares", 300, options=["-a"], **pmu.options)
    assert "by NMI" in trace.run("report").stdout
    events = pmu.opened()
    assert {event.cpu for event in events} == set(pmu.cpus)
    assert all(event.pid == -1 and "pinned" in event.flags for event in events)
    assert all(0.6 <= GHZ * 1e9 / event.sample_period / 997 <= 1.5 for event in events)
    assert trace.shares().most_common(1)[0][0] == "sixty"


def test_a_counter_that_was_asked_for_is_not_competed_with(kerntide, mock_pmu):
    pmu = mock_pmu("zen4")
    kerntide.record("true", options=["-a", "-F", 997, "-e", "instructions"], **pmu.options)
    assert len({event.code for event in pmu.opened()}) == 1
