"""The example opponent, on a clock of our own, as its PDUs show it."""

import importlib
import math
import struct

import numpy as np
import pytest
import rasterio

from tests.support import opendis_pdu

GPS = pytest.importorskip("opendis.RangeCoordinates").GPS
blue_force = importlib.import_module("examples.blue_force")


class Scripted(blue_force.BlueForce):
    def __init__(self, *words):
        usual = ["--at", 36, -117, "--tanks", 1, "--spot", 0, "--listen", "127.0.0.1:0"]
        super().__init__(blue_force.parse_options(map(str, [*usual, *words])))
        self.socket.close()
        self.socket, self.clock_s, self.sent = self, 0.0, []

    def now(self):
        return self.clock_s

    def listen(self, until):
        self.clock_s = until

    def sendto(self, data, _):
        self.sent.append((self.clock_s, bytes(data)))

    def of_type(self, pdu_type):
        return [(at_s, opendis_pdu(data)) for at_s, data in self.sent if data[2] == pdu_type]

    def meet(self, east_m, north_m):
        """An enemy that stands there for good."""
        self.report(self.tanks[0], 0)
        state = opendis_pdu(self.sent.pop()[1])
        state.forceId, state.entityID.siteID = blue_force.OPPOSING, 9
        place = np.array([east_m, north_m, self.ground.up(*np.array([east_m, north_m], float))])
        state.entityLocation = self.location(place)
        self.follow(state)
        self.enemies["9:1:1"].heard_at = 1e6
        return state


def ridge_m(latitude_deg):
    """40 m high, and 555 m north of the start."""
    return 500 + np.maximum(40 - abs(latitude_deg - 36.005) * 20_000, 0)


@pytest.fixture
def ridge(tmp_path):
    heights = np.repeat(ridge_m(36.05 - (np.arange(400) + 0.5) / 4000)[:, None], 400, axis=1)
    place = {
        "crs": "EPSG:4326",
        "transform": rasterio.Affine(1 / 4000, 0, -117.05, 0, -1 / 4000, 36.05),
    }
    with rasterio.open(
        path := tmp_path / "ridge.tif", "w", "GTiff", 400, 400, 1, dtype="float64", **place
    ) as file:
        file.write(heights, 1)
    return path


def test_it_climbs_a_ridge_before_it_fires_across_it(ridge):
    force = Scripted("--terrain", ridge, "--duration", 100)
    force.meet(0, 2000)
    force.run()
    states = [state.entityLocation for _, state in force.of_type(blue_force.ENTITY_STATE)]
    latitude_deg, _, up_m = np.array([GPS().ecef2lla(blue_force.xyz(at)) for at in states]).T
    assert abs(up_m - ridge_m(latitude_deg)).max() < 4  # a sharp crest, resampled
    assert np.median(abs(up_m - ridge_m(latitude_deg))) < 0.5
    first = force.of_type(blue_force.FIRE)[0][1]
    assert GPS().ecef2lla(blue_force.xyz(first.location))[2] > 535


def test_its_turret_turns_before_it_fires_and_its_round_takes_time():
    force = Scripted("--duration", 4)
    force.meet(1600, 0)
    force.run()
    (fired_s, _), (burst_s, _) = (force.of_type(kind)[0] for kind in (2, 3))
    assert fired_s == pytest.approx(90 / (30 + 40), abs=0.15)  # the hull turns too
    assert burst_s - fired_s == pytest.approx(1, abs=0.15)
    shown = [data for at_s, data in force.sent if data[2] == 1 and at_s <= fired_s][-1]
    part, azimuth = struct.unpack_from(">If", shown, 148)
    assert (shown[19], part) == (1, 4107)
    assert math.degrees(azimuth) == pytest.approx(90 - 30 * fired_s, abs=3)


@pytest.mark.parametrize(("east_m", "north_m", "health"), [(0, 2000, 0.7), (2000, 0, 0.5)])
def test_its_front_is_better_armoured(east_m, north_m, health):
    other = Scripted("--duration", 3, "--accuracy", 1)
    other.meet(0, 1000)
    other.run()
    hit, force = other.of_type(blue_force.DETONATION)[0][1], Scripted()
    hit.targetEntityID, hit.firingEntityID = (
        hit.firingEntityID,
        force.meet(east_m, north_m).entityID,
    )
    force.assess(hit)
    assert force.tanks[0].health == pytest.approx(health)
