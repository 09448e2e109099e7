"""The entities of an exercise at one instant, dead-reckoned and put on the globe."""

import numpy as np
from numpy.typing import ArrayLike

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.dead_reckoning import predict_motion, predict_orientation
from opfor.bridge.dis.geodesy import LOWEST_PLACE_M, Floats, ecef_to_geodetic, euler_to_attitude
from opfor.cli.web.timeline import take

SILENT_S = 12.0  # the usual timeout; dead reckoning stops here
_HIGHEST_PLACE_M = 1e9


def locate(location_m: ArrayLike) -> tuple[Floats, Floats]:
    """Latitude and longitude [..., 2], NaN where a location is no place on Earth, and height."""
    lat, lon, height_m = ecef_to_geodetic(location_m)
    sound = (height_m > LOWEST_PLACE_M) & (height_m < _HIGHEST_PLACE_M)
    return np.where(sound[..., None], np.stack([lat, lon], axis=-1), np.nan), height_m


class Moment:
    """Every attribute has a row for each of the reports."""

    def __init__(self, reports: Records, time_s: float) -> None:
        self.keys = np.ascontiguousarray(reports["key"])
        self.states = reports["state"]
        self.age_s = time_s - reports["time_s"]
        self._reckoned_s = np.minimum(self.age_s, SILENT_S)
        location_m, self.velocity_mps = predict_motion(self.states, self._reckoned_s)
        self.place_deg, self.height_m = locate(location_m)

    def heading_deg(self) -> Floats:
        lat, lon = self.place_deg.T
        angles_rad = predict_orientation(self.states, self._reckoned_s)
        return np.nan_to_num(euler_to_attitude(lat, lon, angles_rad)[:, 0])

    def row(self, key: int) -> int | None:
        row = int(np.searchsorted(self.keys, key))
        return row if row < len(self.keys) and self.keys[row] == key else None


def places_deg(reports: Records, keys: Records, time_s: float) -> Floats:
    """Where these entities are at that time [n, 2], or NaN for those without a report."""
    rows = np.searchsorted(reports["key"], keys)
    found = np.append(reports["key"], -1)[rows] == keys
    places = np.full((len(keys), 2), np.nan)
    places[found] = Moment(take(reports, rows[found]), time_s).place_deg
    return places
