from itertools import pairwise

import pytest

from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.pacing import Pacer


def begin_times(stall_s, ticks):
    pacer, times = Pacer(0.0), []
    for tick in range(ticks):
        times.append(pacer.begin(pacer.due_s + 0.001 + stall_s * (tick == 5), 0.1)[0])
    return pacer, times


def test_an_overrun_is_made_up_without_a_burst():
    pacer, times = begin_times(1.0, 100)
    assert pacer.overruns == 1
    assert min(b - a for a, b in pairwise(times)) == pytest.approx(0.08)
    assert times[-1] == pytest.approx(9.9)


@pytest.mark.parametrize("tick_s, most_overruns", [(0.001, 1), (0.006, 15)])
def test_the_reports_that_follow_an_overrun_do_not_cause_the_next(tick_s, most_overruns):
    pacer, clock_s = Pacer(0.0), 0.0
    for tick in range(500):
        clock_s, before = max(clock_s, pacer.due_s) + 0.5 * (tick == 5), pacer.overruns
        _, span_s = pacer.begin(clock_s, 0.005)
        worked_s = 0.05 if pacer.overruns > before else tick_s
        pacer.excuse(worked_s - span_s)
        clock_s += worked_s
    assert 1 <= pacer.overruns <= most_overruns


def test_only_ten_seconds_of_a_long_stall_are_made_up():
    _, times = begin_times(3600.0, 1000)
    assert times[-1] == pytest.approx(99.9 + 3590, abs=0.01)


def test_percentiles():
    pacer = Pacer(0.0)
    for milliseconds in range(1, 101):
        pacer.record(milliseconds / 1000)
    assert pacer.percentile_s(99) == pytest.approx(0.099, rel=0.011)


def test_an_hour_of_trouble_takes_a_few_lines():
    lines = []
    notices = Notices(lines.append)
    for second in range(3600):
        notices.trouble("Malformed", second * 1000 + 1, "skipped", second)
        notices.trouble("Clashes", 0, "none", second)
    assert lines[0] == "Malformed: 1 so far; skipped."
    assert 5 < len(lines) < 15
