import json

import numpy as np
import pyproj
import pytest

from opfor.bridge.dis.fields import id_text
from opfor.bridge.traffic.arrays import read_arrays
from opfor.bridge.traffic.filters import Filter
from opfor.errors import OpforError
from tests.bridge.packets import read_packets
from tests.support import opendis_pdu


@pytest.mark.parametrize("folder", ["faults", "forms"])
def test_each_entitys_last_row_is_its_expected_state(shared, folder):
    folder = shared / "captures" / folder
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        states = read_arrays(folder / name).states
        last = {(row["exercise"], id_text(row["entity_id"])): row for row in states}
        assert len(last) == len(expected["entities"]), name
        for entity in expected["entities"]:
            row = last[entity["exercise"], entity["id"]]
            assert (row["marking"], row["force"]) == (entity["marking"], entity["force"]), name
            assert row["deactivated"] == entity.get("deactivated", False)
            place = np.array([entity["lat"], entity["alt"]], float)
            assert row["lat_deg"] == pytest.approx(place[0], abs=1e-6, nan_ok=True), name
            assert row["height_m"] == pytest.approx(place[1], abs=0.05, nan_ok=True), name


def test_a_real_recording_agrees_with_opendis_and_pyproj(shared):
    arrays = read_arrays(shared / "dis-corpus/recordings/kdis-log1.log")
    packets = read_packets(shared / "dis-corpus/pcap/kdis-log1.pcap")
    theirs = [opendis_pdu(bytes(p.payload)) for p in packets if p.pdu_type == 1]
    to_geodetic = pyproj.Transformer.from_crs(4978, 4979)
    for row, pdu in zip(arrays.states, theirs, strict=True):
        place, velocity = pdu.entityLocation, pdu.entityLinearVelocity
        geodetic = to_geodetic.transform(place.x, place.y, place.z)
        assert row[["lat_deg", "lon_deg", "height_m"]].tolist() == pytest.approx(geodetic, abs=1e-6)
        assert row["velocity_mps"].tolist() == [velocity.x, velocity.y, velocity.z]
        assert row["appearance"] == pdu.entityAppearance
        assert row["entity_type"][2] == pdu.entityType.country
    [fire], [detonation] = arrays.fires, arrays.detonations
    assert id_text(fire["target_id"]) == id_text(detonation["target_id"]) == "1:3001:15"
    assert detonation["result"] == 1


def test_an_update_is_completed_from_a_state_that_the_filter_leaves_out(shared):
    capture = shared / "captures/faults/entity-state-update.pcap"
    states = read_arrays(capture, Filter(start_s=0.1)).states
    assert states["marking"].tolist() == ["BLUE-1", "BLUE-1"]


def test_notes_empty_results_and_urls(shared):
    arrays = read_arrays(shared / "captures/forms/cut-off.pcap", Filter(exercises=[9]))
    assert (len(arrays.states), len(arrays.fires), len(arrays.notes)) == (0, 0, 1)
    with pytest.raises(OpforError, match="takes a capture file"):
        read_arrays("udp://127.0.0.1:3000")
