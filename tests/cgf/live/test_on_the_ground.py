"""Vehicles on real ground, judged from their PDUs with opendis, pyproj and rasterio alone."""

import numpy as np
import pyproj
import pytest
import rasterio

from opfor.cgf.drivers.live.inject import inject
from opfor.evolve.evaluation.evaluate import evaluate
from tests.cgf.live.exercise import SCENARIO, exercise
from tests.cgf.live.wire import xyz
from tests.skirmishes import group, write_scenario
from tests.support import opendis_pdu

TO_DEGREES = pyproj.Transformer.from_crs(4978, 4979, always_xy=True)
GROUNDS = {
    "zion-srtm.tif": (37.215, -113.10),
    "sierra.tif": (37.47, -119.29),
    "mongon.tif": (-9.6367, -78.2994),
    "n00_e006.dt1": (0.375, 6.715),
}


def reports(wire):
    """Each Entity State's place in ECEF, and its body's forward, right and down axes."""
    wire.catch_up()
    states = [opendis_pdu(data) for data in wire.datagrams if data[2] == 1]
    angles = [(o.psi, o.theta, o.phi) for o in (state.entityOrientation for state in states)]
    (cz, cy, cx), (sz, sy, sx) = np.cos(angles).T, np.sin(angles).T
    forward = np.column_stack([cy * cz, cy * sz, -sy])
    right = np.column_stack([sx * sy * cz - cx * sz, sx * sy * sz + cx * cz, sx * cy])
    return np.array([xyz(state.entityLocation) for state in states]), forward, right


def east_north_up(places):
    longitude, latitude, _ = np.radians(TO_DEGREES.transform(*places.T))
    east = np.column_stack([-np.sin(longitude), np.cos(longitude), 0 * longitude])
    up = np.column_stack(
        [*(np.cos(latitude) * [np.cos(longitude), np.sin(longitude)]), np.sin(latitude)]
    )
    return east, np.cross(up, east), up


def sample(path, places, is_smooth=True):
    with rasterio.open(path) as raster:
        to_raster = pyproj.Transformer.from_crs(4326, raster.crs.to_wkt(), always_xy=True)
        eastings, northings = to_raster.transform(*TO_DEGREES.transform(*places.T)[:2])
        x, y = (
            (eastings - raster.bounds.left) / raster.res[0],
            (raster.bounds.top - northings) / raster.res[1],
        )
        cells = raster.read(1).astype(float)
    if not is_smooth:
        return cells[y.astype(int), x.astype(int)]
    (column, across), (row, down) = (np.divmod(each - 0.5, 1) for each in (x, y))
    column, row = column.astype(int), row.astype(int)
    upper, lower = (
        cells[r, column] * (1 - across) + cells[r, column + 1] * across for r in (row, row + 1)
    )
    return upper * (1 - down) + lower * down


@pytest.mark.parametrize("name", GROUNDS)
def test_hulls_lie_on_the_ground_and_keep_off_water_and_steep_slopes(tmp_path, shared, wire, name):
    elevation, cover = shared / "terrain" / name, shared / "terrain" / "zion-nlcd.tif"
    route_m = [[1400, 1400], [-1400, 1200], [1400, -1400]]
    path = write_scenario(
        tmp_path,
        preset="modern",
        origin=dict(zip(("latitude_deg", "longitude_deg"), GROUNDS[name], strict=True)),
        map={"east_m": [-1500, 1500], "north_m": [-1500, 1500]},
        terrain={"elevation": str(elevation)}
        | ({"land_cover": str(cover)} if "zion" in name else {}),
        rules={"duration_s": 700, "step_s": 0.2},
        dis={"listen_first_s": 0},
        groups=[
            group("opposing", "t72", -1300, -1300, count=3, formation="wedge", route_m=route_m),
            group("friendly", "m1083", -1300, -1000),
        ],
        orders=[{"order": "move"}, {"order": "hold-fire"}],
    )
    played = inject(path, force="all", dis=wire.url, speed=1000, until_decided=True)
    assert played.digest == evaluate(path, battles=1).digest

    places, forward, right = reports(wire)
    east, north, up = east_north_up(places)
    heights_m = sample(elevation, places)
    assert np.ptp(heights_m) > 30
    assert np.percentile(np.abs(TO_DEGREES.transform(*places.T)[2] - heights_m), 95) < 1
    rises = [sample(elevation, places + d) - sample(elevation, places - d) for d in (east, north)]
    normal = 2 * up - rises[0][:, None] * east - rises[1][:, None] * north
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    errors_deg = np.degrees(np.arccos((np.cross(right, forward) * normal).sum(axis=1).clip(-1, 1)))
    slopes = np.hypot(*rises) / 2
    assert np.median(errors_deg) < 1 < np.degrees(np.median(slopes))
    assert slopes.max() < 0.65
    assert heights_m.min() > 0
    assert "zion" not in name or (sample(cover, places, is_smooth=False) != 11).all()


def test_an_aircraft_banks_into_its_turn(tmp_path, wire):
    path = write_scenario(
        tmp_path,
        rules={"duration_s": 20},
        dis={"listen_first_s": 0},
        unit_types={"air": {"least_speed_mps": 50, "turn_rate_dps": 10, "weapon": False}},
        groups=[group("opposing", "air"), group("friendly", "air", 900)],
    )
    inject(path, force="all", dis=wire.url, speed=1000, until_decided=True)
    places, _, right = reports(wire)
    right_wing_up = (right * east_north_up(places)[2]).sum(axis=1)  # it circles to the left
    assert np.tan(np.arcsin(right_wing_up[-1])) == pytest.approx(
        50 * np.radians(10) / 9.81, rel=0.02
    )


def test_an_order_that_falls_short_says_so(tmp_path):
    lake = "keep_out = [{ corners_m = [[900, -300], [1500, -300], [1500, 300], [900, 300]] }] }"
    with exercise(tmp_path, SCENARIO.replace("5000] }", f"5000], {lake}")) as drill:
        said = drill.order("move", "RED", places_m=[(1100, 0)]).text
        assert "RED cannot reach 1100,0, and goes to the nearest place that it can, 2" in said
        drill.until_near((890, 0), within_m=60)
