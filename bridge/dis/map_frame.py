"""Map metres around an origin, to and from ECEF."""

import numpy as np
from numpy.typing import ArrayLike

from opfor.bridge.dis import geodesy
from opfor.bridge.dis.geodesy import Floats, components, vectors

_HALF_STEP_S = 0.05  # velocities are central differences, so they fit the positions exactly


class MapFrame:
    """East and north of an origin, and up from a surface that follows the Earth's curve.

    Height above the ellipsoid is `up + geoid_offset_m`. The map is a stereographic projection
    of the local vertical, so it has no seam at a pole or the date line and holds every point but
    the antipode. Within 100 km of the origin its scale is true to 0.02 %.
    Positions and velocities are arrays [..., 3], and map vectors are (east, north, up).
    """

    def __init__(
        self, latitude_deg: float, longitude_deg: float, geoid_offset_m: float = 0.0
    ) -> None:
        self.geoid_offset_m = geoid_offset_m
        north, east, down = geodesy.local_axes(latitude_deg, longitude_deg).T
        self._origin_axes = np.array([east, north, -down])
        east_radius_m = geodesy.prime_vertical_radius_m(down[2])
        flatness = (east_radius_m / geodesy.EQUATOR_RADIUS_M) ** 2
        self._east_span_m = 2 * east_radius_m
        self._north_span_m = 2 * east_radius_m * flatness * (1 - geodesy.ECCENTRICITY_SQUARED)

    def to_ecef(self, position_m: ArrayLike) -> Floats:
        east_m, north_m, up_m = components(position_m)
        u, v, shrink = self._plane(east_m, north_m)
        up_x, up_y, up_z = _turn(self._origin_axes.T, u * shrink, v * shrink, shrink - 1)
        return geodesy.vertical_to_ecef(up_x, up_y, up_z, up_m + self.geoid_offset_m)

    def from_ecef(self, xyz: ArrayLike) -> Floats:
        up_x, up_y, up_z, height_m = geodesy.ecef_to_vertical(xyz)
        east, north, up = _turn(self._origin_axes, up_x, up_y, up_z)
        shrink = np.maximum(1 + up, 1e-12)
        return vectors(
            self._east_span_m * east / shrink,
            self._north_span_m * north / shrink,
            height_m - self.geoid_offset_m,
        )

    def velocity_to_ecef(self, position_m: ArrayLike, velocity_mps: ArrayLike) -> Floats:
        here, step = np.asarray(position_m, float), np.asarray(velocity_mps, float) * _HALF_STEP_S
        return (self.to_ecef(here + step) - self.to_ecef(here - step)) / (2 * _HALF_STEP_S)

    def velocity_from_ecef(self, xyz: ArrayLike, velocity_mps: ArrayLike) -> Floats:
        here, step = np.asarray(xyz, float), np.asarray(velocity_mps, float) * _HALF_STEP_S
        return (self.from_ecef(here + step) - self.from_ecef(here - step)) / (2 * _HALF_STEP_S)

    def axes(self, position_m: ArrayLike) -> Floats:
        """Matrices [..., 3, 3] whose columns are the map's north, east and down in ECEF."""
        east_m, north_m, _ = components(position_m)
        u, v, shrink = self._plane(east_m, north_m)
        north = -u * v * shrink, 1 - v * v * shrink, -v * shrink
        east = 1 - u * u * shrink, -u * v * shrink, -u * shrink
        down = -u * shrink, -v * shrink, 1 - shrink
        columns = [vectors(*_turn(self._origin_axes.T, *axis)) for axis in (north, east, down)]
        return np.stack(columns, axis=-1)

    def orientation_to_ecef(
        self,
        position_m: ArrayLike,
        heading_deg: ArrayLike,
        pitch_deg: ArrayLike = 0.0,
        roll_deg: ArrayLike = 0.0,
    ) -> Floats:
        """DIS Euler angles of a body. Headings are clockwise from map north."""
        body = geodesy.euler_to_matrix(np.radians(vectors(heading_deg, pitch_deg, roll_deg)))
        return geodesy.matrix_to_euler(self.axes(position_m) @ body)

    def heading_from_ecef(self, xyz: ArrayLike, angles_rad: ArrayLike) -> Floats:
        """Degrees clockwise from map north, 0 to 360, of a body with these DIS Euler angles."""
        forward = geodesy.euler_to_matrix(angles_rad)[..., :, :1]
        north, east, _ = components((self.axes(self.from_ecef(xyz)) * forward).sum(axis=-2))
        return geodesy.compass_deg(np.degrees(np.arctan2(east, north)))

    def _plane(self, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats, Floats]:
        u, v = east_m / self._east_span_m, north_m / self._north_span_m
        return u, v, 2 / (1 + u * u + v * v)


def middlemost(locations_m: Floats) -> int:
    """The row of the ECEF location nearest their median, which a few far ones do not move."""
    return int(np.linalg.norm(locations_m - np.median(locations_m, axis=0), axis=1).argmin())


def _turn(matrix: Floats, x: Floats, y: Floats, z: Floats) -> list[Floats]:
    return [row[0] * x + row[1] * y + row[2] * z for row in matrix]
