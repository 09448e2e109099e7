"""A running inject to give orders to, watched from the wire with opendis and pyproj."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np
import pyproj

from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.fields import parse_entity_type
from opfor.bridge.dis.layouts import PduType
from opfor.cgf.drivers.live.inject import inject
from opfor.cgf.drivers.live.orders.client import give_order, situation
from tests.cgf.live.wire import Wire
from tests.support import opendis_pdu

SPEED = 10
RED, GUARD, RESERVE = 1, 3, 4  # entity numbers; RED has 1 and 2
GUARD_POST_M, TRAINEE_M = (3000, -3000), (0, 1500)
RANGE_M = 1000

TO_MAP = pyproj.Transformer.from_pipeline("+proj=topocentric +ellps=WGS84 +lat_0=36 +lon_0=-117")
TO_DEGREES = pyproj.Transformer.from_crs(4978, 4979)

SCENARIO = """
format = 1
controller = "kite"
origin = { latitude_deg = 36, longitude_deg = -117 }
map = { east_m = [-5000, 5000], north_m = [-5000, 5000] }
dis = { listen_first_s = 0, heartbeat_s = 0.1 }

[unit_types.t72]
domain = "land"
entity_type = "1.1.222.1.2.6.0"
top_speed_mps = 50
acceleration_mps2 = 100
turn_rate_dps = 360
seek_range_m = 1400
weapon = { range_m = 1000, reload_s = 2, hit_probability = 1 }

[unit_types.m1]
like = "t72"
entity_type = "1.1.225.1.1.3.0"
weapon.range_m = 700

[[groups]]
name = "RED"
force = "opposing"
type = "t72"
count = 2
east_m = 0
north_m = 0
spacing_m = 60

[[groups]]
name = "GUARD"
force = "opposing"
type = "t72"
east_m = 3000
north_m = -3000

[[groups]]
name = "RESERVE"
force = "opposing"
type = "t72"
east_m = -3000
north_m = -3000
arrives_s = 100000

[[groups]]
name = "BLUE"
force = "friendly"
type = "m1"
east_m = 0
north_m = 1500

[[orders]]
order = "hold"
"""


def on_map(vector):
    return np.array(TO_MAP.transform(vector.x, vector.y, vector.z))


def gap_m(places_m, place_m):
    return np.linalg.norm(np.subtract(places_m, place_m), axis=-1)


def in_degrees(east_m, north_m):
    return TO_DEGREES.transform(*TO_MAP.transform(east_m, north_m, 0, direction="INVERSE"))[:2]


class Exercise:
    """What it reports was sent since the latest order."""

    def __init__(self, wire, future):
        self.wire, self.future = wire, future
        self.notes, self._heard, self._read = [], [], 0

    def order(self, *words, **details):
        entry = give_order(*words, **details)
        self.watch_afresh()
        return entry

    def watch_afresh(self):
        self.wire.catch_up()
        self._heard, self._read = [], len(self.wire.datagrams)

    def put_trainee(self, east_m, north_m):
        """Another simulator's tank, which stands still and never dies."""
        tank = blank(PduType.ENTITY_STATE, 1, time_s=time.time())
        tank["entity_id"], tank["force"], tank["marking"] = (9, 1, 7), 1, "TRAINEE"
        tank["entity_type"] = parse_entity_type("1.1.225.1.1.3.0")
        tank["location_m"] = TO_MAP.transform(east_m, north_m, 0, direction="INVERSE")
        self.wire.send(encode(tank).payloads())
        self.run_for(0.25)

    def pdus(self, pdu_type):
        fresh = self.wire.datagrams[self._read :]
        self._read += len(fresh)
        self._heard += map(opendis_pdu, fresh)
        return [pdu for pdu in self._heard if pdu.pduType == pdu_type]

    def states(self, entity):
        return [state for state in self.pdus(1) if state.entityID.entityID == entity]

    def track(self, entity=RED):
        return np.reshape(
            [on_map(each.entityLocation)[:2] for each in self.states(entity)], (-1, 2)
        )

    def speeds_mps(self, entity=RED):
        velocities = [each.entityLinearVelocity for each in self.states(entity)]
        return np.array([np.linalg.norm([v.x, v.y, v.z]) / SPEED for v in velocities])

    def kept_to(self, speed_mps):
        """Ticks that make up lost time come a quarter faster, and so do the units."""
        return 0.99 < self.speeds_mps().max() / speed_mps < 1.26

    def fires(self, entity=RED):
        return [fire for fire in self.pdus(2) if fire.firingEntityID.entityID == entity]

    def until(self, condition):
        def met():
            assert not self.future.done(), self.future.result()
            return condition()

        return self.wire.until(met)

    def until_near(self, place_m, within_m=100, entity=RED):
        self.until(lambda: (gap_m(self.track(entity), place_m) < within_m).any())

    def run_for(self, simulated_s):
        end_s = situation().simulated_s + simulated_s
        self.until(lambda: situation().simulated_s >= end_s)
        self.wire.catch_up()


@contextmanager
def exercise(folder, scenario=SCENARIO, play=inject, **options):
    """The result is in `future` afterwards."""
    path, stop, notes = folder / "drill.toml", threading.Event(), []
    path.write_text(scenario)
    with closing(Wire()) as wire, ThreadPoolExecutor(1) as thread:
        settings = {"dis": wire.url, "speed": SPEED, "stop": stop, "notify": notes.append}
        running = Exercise(wire, thread.submit(play, path, **settings | options))
        running.notes = notes
        try:
            running.until(lambda: running.pdus(1))
            running.until(lambda: situation(options.get("force")).simulated_s)
            yield running
        finally:
            stop.set()
    running.future.result()
