"""Recordings made up for tests."""

import io

import numpy as np

from opfor.bridge.capture.writer import CaptureWriter
from opfor.bridge.datagrams import Datagrams
from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.fields import parse_entity_type
from opfor.bridge.dis.layouts import DEACTIVATED, PduType
from opfor.bridge.dis.map_frame import MapFrame
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.scenarios.load import load_scenario

FRAME = MapFrame(35.3, -116.6)
EPOCH_S = 1.7e9
TANK = "1.1.222.1.2.6.0"


def record_inject(scenario_path, capture, force="all", **options):
    """Write what `inject` would send, without waiting for the wall clock. Returns the outcome."""
    scenario, now_s = load_scenario(scenario_path), EPOCH_S
    membership = membership_for(scenario.settings.dis, force)
    world = LiveSkirmish(scenario, None, force, membership, seed=0, hold_fire=False)
    player, said = Player(world, membership, PlayOptions(**options), Notices(print)), []
    while not player.finished:
        span_s = player.period_s
        said.append((now_s, player.turn(Datagrams.from_payloads([]), now_s, span_s)))
        now_s += span_s
    said.append((now_s, player.leave(now_s)))
    for time_s, datagrams in said:
        datagrams.time_s[:] = time_s
    _write(capture, [datagrams for _, datagrams in said])
    return world.outcome()


class Script:
    """Entities that go in straight lines, and shots at chosen times."""

    def __init__(self):
        self._sent = []

    def unit(self, number, force, start_m, times_s, mps=(0, 0, 0), last=0, **fields):
        """`last` is the appearance of its last report."""
        for time_s in times_s:
            place_m = np.add(start_m, np.multiply(mps, time_s - times_s[0]))
            state = blank(PduType.ENTITY_STATE, 1, time_s=time_s)
            state["entity_id"], state["force"] = (1, 1, number), force
            state["entity_type"], state["marking"] = parse_entity_type(TANK), f"U{number}"
            state["location_m"] = FRAME.to_ecef(place_m)
            state["velocity_mps"] = FRAME.velocity_to_ecef(place_m, mps)
            state["orientation_rad"] = FRAME.orientation_to_ecef(place_m, 90)
            state["appearance"] = last if time_s == times_s[-1] else 0
            self._add(time_s, state, fields)
        return self

    def leaver(self, *arguments, **fields):
        return self.unit(*arguments, last=DEACTIVATED, **fields)

    def shot(
        self, time_s, shooter, target, result=3, munition="2.2.222.2.11.0.0", flight_s=0, **fields
    ):
        event = len(self._sent) + 1
        for kind, more in ((PduType.FIRE, fields), (PduType.DETONATION, {"result": result})):
            sent_s = time_s + flight_s * (kind == PduType.DETONATION)
            sent = blank(kind, 1, time_s=sent_s)
            sent["shooter_id"], sent["target_id"] = (1, 1, shooter), (1, 1, target)
            sent["munition_type"], sent["event_id"] = parse_entity_type(munition), (1, 1, event)
            self._add(sent_s, sent, more)
        return self

    def write(self, path):
        _write(path, sorted(self._sent, key=lambda datagrams: datagrams.time_s[0]))
        return path

    def _add(self, time_s, records, fields):
        for name, value in fields.items():
            records[name] = value
        self._sent.append(encode(records, time_s=EPOCH_S + time_s))


def _write(path, batches):
    with io.FileIO(path, "w") as file:
        CaptureWriter(file).write(Datagrams.concatenate(batches))
