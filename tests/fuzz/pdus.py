"""Datagrams through decoding, the entity table, the monitor, the doctor and all that reads them.

An input is datagrams with `SEPARATOR` between. Each starts with a byte that says how long after
the last it came, from which host, whether it was cut, and whether it ends a batch.
"""

import io
import json
from dataclasses import asdict, replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np

from opfor.bridge.datagrams import Datagrams, pack_address
from opfor.bridge.dis.comments import comment_pdu, read_comments
from opfor.bridge.dis.decode import decode
from opfor.bridge.dis.map_frame import MapFrame
from opfor.bridge.doctor.doctor import Doctor
from opfor.bridge.exercise.member import Member
from opfor.bridge.exercise.publisher import Roster
from opfor.bridge.export import acmi, csv, geojson, kml
from opfor.bridge.monitor.describe import describe_pdus
from opfor.bridge.monitor.summary import Monitor
from opfor.bridge.recording.entities import read_recording
from opfor.bridge.replay.rewrite import Rewriter
from opfor.bridge.traffic.arrays import array_batches
from opfor.bridge.traffic.filters import EVERYTHING
from opfor.bridge.traffic.pieces import join, split
from opfor.bridge.traffic.source import open_source
from opfor.cgf.drivers.live.inject import membership_for
from opfor.review.recorded import as_playback
from opfor.scenarios.schema.dis import DisSettings
from opfor.viewer.packing import pack_points, pack_shots
from opfor.viewer.tallies import Tallies
from tests.fuzz.edges import REALS, WHOLES, with_edges

MAX_BYTES = 4096
SEPARATOR = b"\xfe\xed\xfa\xce"

_GAPS_S = np.array([0, 0.001, 0.1, 1, 6, 30, 4000, -2])
_HOSTS = np.array([pack_address("192.0.2.1"), pack_address("2001:db8::2")])
_OTHER_HOST, _CUT, _ENDS_BATCH = 8, 16, 32


def seeds(shared):
    yield b"\2" + comment_pdu("Bookmark: contact", (1, 2), 0, exercise=1, version=7)
    for path in sorted((shared / "dis-corpus/pdus").iterdir()):
        yield b"\2" + path.read_bytes()
    for path in sorted([*shared.glob("captures/faults/*.pcap"), *shared.glob("dis-corpus/pcap/*")]):
        with open_source(path) as source:
            payloads = next(filter(len, source)).payloads()
        yield SEPARATOR.join(b"\3" + payload for payload in payloads[:8])
        one_of_each = {payload[2:3]: payload for payload in payloads}
        yield SEPARATOR.join(b"\x22" + payload for payload in list(one_of_each.values())[:8])


def mutate(data, random):
    """Repeats a datagram with changes, as a sender would, or changes it where it is."""
    parts = data.split(SEPARATOR)
    index = random.randrange(len(parts))
    values = random.choice([REALS, WHOLES])
    changed = bytes([random.randrange(256) & ~random.choice([0, _CUT, _CUT])])
    changed += with_edges(parts[index][1:], values, random)
    parts[index + random.randrange(2) : index + 1] = [changed]
    return SEPARATOR.join(parts)


def run(data):
    batches, monitor, doctor = [decode(batch) for batch in _batches(data)], Monitor(), Doctor()
    for pdus in batches:
        monitor.update(pdus)
        doctor.feed(pdus)
        assert join(split(pdus))[0].payloads() == pdus.datagrams.payloads()
    summary = monitor.summary()
    assert summary["pdus"] == sum(map(len, batches))
    json.dumps([summary, [asdict(finding) for finding in doctor.findings()]], allow_nan=False)
    _LESS_OFTEN[len(data) % len(_LESS_OFTEN)](batches)


def _batches(data):
    parts = [part or b"\0" for part in data.split(SEPARATOR)]
    flags = np.array([part[0] for part in parts])
    times_s = 1.8e9 + np.cumsum(_GAPS_S[flags % len(_GAPS_S)])
    datagrams = Datagrams.from_payloads([part[1:] for part in parts], times_s)
    datagrams.source_address[:] = _HOSTS[np.sign(flags & _OTHER_HOST)]
    datagrams.cut[:] = flags & _CUT
    ends = np.flatnonzero(flags & _ENDS_BATCH)[:3] + 1
    return [datagrams.select(rows) for rows in np.split(np.arange(len(parts)), ends)]


def _describe(batches):
    json.dumps([list(describe_pdus(pdus)) for pdus in batches], allow_nan=False)


def _replay(batches):
    rewriter = Rewriter(exercise=2, velocity_scale=10)
    for pieces in filter(len, map(split, batches)):
        sent = rewriter.rewrite(pieces, pieces.time_s)
        assert (sent.length == pieces.datagrams.length).all()


def _take_part(batches):
    ours = membership_for(DisSettings(max_remote_entities=4), "opposing")
    roster = Roster(np.array([1]), np.array([2]), np.array([0]), np.array([b"RED"]))
    member = Member(replace(ours, exercise=_exercise(batches)), MapFrame(35.3, -116.6), roster)
    for pdus in batches:
        member.hear(pdus.datagrams, now_s := pdus.datagrams.time_s.max(initial=1.8e9))
        member.remote.bearings.now_deg(member.remote.active_rows(), now_s)
        member.management.due(now_s)


def _exercise(batches):
    return next((int(pdus.header["exercise"][0]) for pdus in batches if len(pdus)), 1)


def _review(batches):
    for pdus in batches:
        assert all(text for _, _, text in read_comments(pdus))
    recording = read_recording(SimpleNamespace(pdus=lambda: batches, notes=[]), EVERYTHING)
    if recording.entities:
        playback, _ = as_playback(recording, 1.8e9, 1.8e9 + 60, [])
        Tallies(playback).hit_rates()
        json.dumps([pack_points(playback), pack_shots(playback)])


def _export(write, check=str):
    def export(batches):
        write(array_batches(SimpleNamespace(pdus=lambda: batches)), out := io.StringIO())
        check(out.getvalue())

    return export


def _is_json(text):
    json.dumps(json.loads(text), allow_nan=False)


_LESS_OFTEN = [
    _describe,
    _replay,
    _take_part,
    _review,
    _export(acmi.write),
    _export(csv.write_states),
    _export(csv.write_shots),
    _export(geojson.write, _is_json),
    _export(kml.write, ElementTree.fromstring),
]
