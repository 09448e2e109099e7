import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from opfor.bridge.dis import geodesy
from opfor.bridge.dis.map_frame import MapFrame

POSES = [
    ((0, 0, 0), (90, 0, 0), (1.570796, 0, -1.570796)),
    ((36.6, -121.9, 100), (45, 10, -20), (-0.179680, -0.724267, -2.630526)),
    ((-33.9, 151.2, 50), (270, -5, 30), (0.995652, -0.048630, 1.504492)),
    ((52, 21, 120), (0, 0, 0), (-2.775074, -0.663225, 3.141593)),
]
ORIGINS = [(0, 0), (36, -123), (90, 0), (-90, 45), (-17, 180), (89.99, -179.99)]


def test_positions_agree_with_pyproj():
    place = np.random.default_rng(1).uniform((-90, -180, -1e4), (90, 180, 4e7), (2000, 3)).T
    place[0, :2], place[2, 2:1000] = (90, -90), 100
    theirs = np.transpose(pyproj.Transformer.from_crs(4979, 4978).transform(*place))
    assert_allclose(geodesy.geodetic_to_ecef(*place), theirs, rtol=0, atol=1e-6)
    back = geodesy.geodetic_to_ecef(*geodesy.ecef_to_geodetic(theirs))
    assert_allclose(back, theirs, rtol=0, atol=1e-5)


@pytest.mark.filterwarnings("error")
def test_odd_positions_raise_no_warning():
    lat, _, height = geodesy.ecef_to_geodetic([[0, 0, 0], [np.inf, 0, np.nan], [1e300, 0, 0]])
    assert (lat[0], height[0]) == (0, pytest.approx(-6378137))
    assert not np.isfinite(height[1:]).any()


@pytest.mark.parametrize(("place", "attitude", "euler"), POSES)
def test_orientation_vectors(place, attitude, euler):
    ours = geodesy.attitude_to_euler(*place[:2], attitude)
    assert_allclose(geodesy.euler_to_matrix(ours), geodesy.euler_to_matrix(euler), atol=2e-6)
    back = geodesy.euler_to_attitude(*place[:2], euler)
    assert_allclose((back - attitude + 180) % 360 - 180, 0, atol=1e-3)


@given(st.floats(-180, 180), st.sampled_from([0, 180]), st.sampled_from([0, 1e-12, 1e-7, 1e-3]))
def test_facing_a_pole_on_the_equator_keeps_the_rotation(lon, heading, lat):
    angles = geodesy.attitude_to_euler(lat, lon, (heading, 0, 0)).astype("f4")
    wanted = geodesy.local_axes(lat, lon) @ geodesy.euler_to_matrix((np.radians(heading), 0, 0))
    assert_allclose(geodesy.euler_to_matrix(angles), wanted, atol=1e-6)


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_map_inverts_follows_the_curve_and_keeps_its_scale(origin):
    frame = MapFrame(*origin, geoid_offset_m=-34.5)
    points = np.random.default_rng(2).uniform((-7e4, -7e4, 0), (7e4, 7e4, 9e3), (500, 3))
    xyz = frame.to_ecef(points)
    assert_allclose(frame.from_ecef(xyz), points, rtol=0, atol=1e-6)
    lat, lon, height = geodesy.ecef_to_geodetic(xyz)
    assert_allclose(height, points[:, 2] - 34.5, rtol=0, atol=1e-6)
    _, _, metres = pyproj.Geod(ellps="WGS84").inv(lon[1:], lat[1:], lon[:-1], lat[:-1])
    assert_allclose(np.hypot(*np.diff(points[:, :2], axis=0).T), metres, rtol=2e-4)


@pytest.mark.parametrize("origin", ORIGINS)
def test_a_body_points_the_way_that_it_moves(origin):
    frame, place, velocity = MapFrame(*origin), (3e4, -2e4, 500), (30, -30, 0)
    xyz, moving = frame.to_ecef(place), frame.velocity_to_ecef(place, velocity)
    angles = frame.orientation_to_ecef(place, 135)
    forward = geodesy.euler_to_matrix(angles)[:, 0]
    assert_allclose(forward, moving / np.linalg.norm(moving), atol=1e-4)
    assert_allclose(frame.velocity_from_ecef(xyz, moving), velocity, atol=1e-5)
    assert frame.heading_from_ecef(xyz, angles) == pytest.approx(135)


def test_map_north_is_true_north_at_the_origin():
    angles = MapFrame(36.6, -121.9).orientation_to_ecef((0, 0, 0), 45, 10)
    assert_allclose(geodesy.euler_to_attitude(36.6, -121.9, angles), (45, 10, 0), atol=1e-9)
