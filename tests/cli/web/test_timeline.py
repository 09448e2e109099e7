import tempfile
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.bridge.dis.encode import blank
from opfor.bridge.dis.layouts import DEACTIVATED, PduType
from opfor.bridge.traffic.source import open_source
from opfor.cli.web import timeline as module
from opfor.cli.web.timeline import FORGET_S, Timeline
from opfor.errors import OpforError
from tests.cli.web.traffic import START_S, crowd, heard, shot, states

REPORTS = st.lists(st.tuples(st.sampled_from([0, 1, 7, 90]), st.integers(1, 4), st.booleans()))


@given(REPORTS)
def test_any_moment_matches_a_plain_replay_across_chapters(script):
    with tempfile.TemporaryFile() as spool, patch.object(module, "_MIN_CHAPTER_ROWS", 2):
        timeline, time_s, sent = Timeline(spool), START_S, []
        for serial, (gap_s, number, leaves) in enumerate(script):
            time_s += gap_s
            fields = {"entity_id": (1, 1, number), "appearance": DEACTIVATED * leaves}
            timeline.add(heard(time_s, states([(0, 0, 0)], time_s, capabilities=serial, **fields)))
            sent.append((time_s, number, leaves, serial))
        for asked_s in {at_s + offset_s for at_s, *_ in sent for offset_s in (-0.5, 0, 100)}:
            last = {report[1]: report for report in sent if report[0] <= asked_s}
            expected = [
                serial
                for _, (at_s, _, leaves, serial) in sorted(last.items())
                if not leaves and asked_s - at_s <= FORGET_S
            ]
            assert timeline.entities(asked_s)["state"]["capabilities"].tolist() == expected


def test_an_update_moves_an_entity_and_a_late_report_does_not():
    timeline = Timeline()
    update = blank(PduType.ENTITY_STATE_UPDATE, 1, time_s=START_S + 2)
    update["entity_id"], update["location_m"] = (1, 10, 1), (1, 2, 3)
    timeline.add(heard(START_S, states([(0, 0, 0)], START_S)))
    timeline.add(heard(START_S + 2, update, states([(5, 5, 0)], START_S + 1)))
    (state,) = timeline.entities(START_S + 3)["state"]
    assert (state["marking"], state["location_m"].tolist()) == (b"T1", [1, 2, 3])


def test_without_a_spool_only_the_recent_past_is_kept(monkeypatch):
    monkeypatch.setattr(module, "MAX_MEMORY_BYTES", 4 << 20)
    timeline = Timeline()
    for time_s in START_S + np.arange(40):
        tanks = crowd(2000, time_s)
        timeline.add(heard(time_s, tanks, *shot(tanks[0], tanks[1], time_s)))
    assert len(timeline.entities(START_S + 5)) == 0
    assert len(timeline.entities(START_S + 35)) == 2000
    assert len(timeline.shots(START_S + 39)) == 80


@pytest.mark.linux
def test_a_full_disk_is_explained():
    with open("/dev/full", "wb", buffering=0) as spool, pytest.raises(OpforError, match="TMPDIR"):
        Timeline(spool).add(heard(START_S, crowd(9000, START_S)))


def test_a_missile_leaves_the_map_at_its_detonation(shared):
    timeline = Timeline()
    with open_source(shared / "cases/traffic/missile-ends.pcap") as source:
        for pdus in source.pdus():
            timeline.add(pdus)
    assert [len(timeline.entities(timeline.start_s + at_s)) for at_s in (5.9, 6.1)] == [3, 2]
