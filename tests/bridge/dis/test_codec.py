import math
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opfor.bridge.datagrams import Datagrams
from opfor.bridge.dis import timestamps
from opfor.bridge.dis.decode import Fault, decode
from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.entities import EntityTable
from opfor.bridge.dis.fields import entity_type_text, parse_entity_type
from opfor.bridge.dis.layouts import LAYOUTS
from opfor.bridge.dis.objects import from_opendis, to_opendis
from opfor.errors import OpforError

# Fixed size, and the offsets of the parameter count and the location.
BODIES = {1: (144, 19, 48), 2: (96, None, 40), 3: (104, 101, 48), 67: (72, 19, 32)}


def plain_decode(data):
    """The documented rules, one PDU at a time: the valid PDUs, and whether any was malformed."""
    found, at = [], 0
    while True:
        if len(data) - at < 12 or not 1 <= data[at] <= 7:
            return found, True
        length = int.from_bytes(data[at + 8 : at + 10]) or len(data) - at
        pdu = data[at : at + length]
        if not 12 <= length <= len(pdu):
            return found, True
        if pdu[2] in BODIES:
            size, count_at, location_at = BODIES[pdu[2]]
            if length < size or (count_at and length < size + 16 * pdu[count_at]):
                return found, True
            if not all(map(math.isfinite, struct.unpack_from(">3d", pdu, location_at))):
                return found, True
        found.append(pdu)
        at += length
        if not any(data[at:]):
            return found, False
        if not any(data[at : at + -at % 8]):
            at += -at % 8


@st.composite
def damaged_bundles(draw):
    pieces = st.sampled_from(sorted(LAYOUTS)).map(lambda number: blank(number, 1).tobytes())
    data = bytearray().join(draw(st.lists(pieces | st.integers(1, 9).map(bytes), max_size=4)))
    for at in draw(st.lists(st.sampled_from([0, 2, 8, 9, 19, 32, 40, 48, 101, 153]), max_size=2)):
        data[at : at + 2] = draw(st.sampled_from([b"\0\0", b"\x7f\xf8", b"\x01\0", b"\x0c\0"]))
    return bytes(data[: draw(st.none() | st.integers(0, 300))])


@settings(max_examples=200)
@given(st.lists(damaged_bundles(), max_size=6))
def test_decoding_follows_the_rules(payloads):
    pdus, expected = decode(Datagrams.from_payloads(payloads)), list(map(plain_decode, payloads))
    assert pdus.payloads() == [pdu for found, _ in expected for pdu in found]
    assert (pdus.fault != 0).tolist() == [malformed for _, malformed in expected]


def test_each_fault_has_its_reason():
    state = blank(1, 1).tobytes()
    cases = {
        Fault.NONE: state,
        Fault.NO_HEADER: state + b"\7\1",
        Fault.BAD_VERSION: b"\x08" + state[1:],
        Fault.LENGTH_UNDER_HEADER: state[:9] + b"\x08" + state[10:],
        Fault.LENGTH_PAST_END: state[:-1],
        Fault.BODY_TOO_SHORT: state[:19] + b"\1" + state[20:],
        Fault.LOCATION_NOT_FINITE: state[:56] + b"\x7f\xf0" + state[58:],
    }
    assert decode(Datagrams.from_payloads(list(cases.values()))).fault.tolist() == list(cases)


@pytest.mark.parametrize("pdu_type", LAYOUTS)
def test_bundles_fit_ethernet_and_opendis_reads_them(pdu_type):
    records = blank(pdu_type, 100, exercise=9, time_s=np.arange(100))
    datagrams = encode(records, bundle=True)
    pdus = decode(datagrams)
    assert datagrams.length.max() <= 1472 and len(datagrams) <= 10 and not pdus.malformed
    assert not ((pdus.offset - datagrams.offset[pdus.datagram]) % 8).any()
    assert pdus.records(pdu_type).tobytes() == records.tobytes()
    pytest.importorskip("opendis")
    objects = to_opendis(pdus)
    assert {(pdu.exerciseID, pdu.pduType) for pdu in objects} == {(9, pdu_type)}
    assert from_opendis(objects).payloads() == encode(records).payloads()


def test_a_new_opendis_object_is_completed():
    pdu = pytest.importorskip("opendis.dis7").EntityStatePdu()
    pdu.entityID.entityID, pdu.entityLocation.y, pdu.entityType.country = 7, 6.4e6, 225
    (state,) = decode(from_opendis([pdu])).records(1)
    assert (state["family"], state["length"], state["entity_id"][2]) == (1, 144, 7)
    assert state["location_m"][1] == 6.4e6
    assert entity_type_text(state["entity_type"]) == "0.0.225.0.0.0.0"


def test_timestamps():
    assert timestamps.to_timestamp([1800, 3599.999, 7200]).tolist() == [2**31, 0xFFFFFB56, 0]
    before, after = timestamps.to_timestamp([3599.9, 0.1])
    assert timestamps.seconds_between(before, after) == pytest.approx(0.2, abs=1e-5)


@pytest.mark.parametrize("text", ["1.1.225", "256.1.1.1.1.1.1", "1.1.70000.1.1.1.1", "tank"])
def test_bad_entity_types(text):
    with pytest.raises(OpforError, match="not an entity type"):
        parse_entity_type(text)


REPORTS = st.tuples(
    st.sampled_from([1, 67]), st.integers(1, 4), st.sampled_from([0, 1, 2, 4, 7, 13, 3597, 3599])
)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.lists(REPORTS, max_size=15), st.integers(1, 8)), max_size=4))
def test_the_table_is_as_if_reports_came_one_by_one(batches):
    table, expected, serial, refused = EntityTable(capacity=3), {}, 0, 0
    for reports, leaving in batches:
        arrays = []
        for pdu_type, number, stamp_s in reports:
            serial += 1
            record = blank(pdu_type, 1, exercise=0, time_s=stamp_s)
            record["entity_id"], record["appearance"] = (0, 0, number), serial
            arrays.append(record)
            if number in expected:
                if not 0 < (expected[number][0] - stamp_s) % 3600 <= 5:
                    expected[number] = (stamp_s, serial)
            elif pdu_type == 1 and len(expected) < 3:
                expected[number] = (stamp_s, serial)
            else:
                refused += pdu_type == 1
        table.update(decode(encode(*arrays)))
        rows = table.rows()
        assert table.key[rows].tolist() == sorted(expected)
        assert table.state["appearance"][rows].tolist() == [
            expected[n][1] for n in sorted(expected)
        ]
        assert table.refused == refused
        if expected.pop(leaving, None):
            table.drop(table.find(np.array([leaving])))
