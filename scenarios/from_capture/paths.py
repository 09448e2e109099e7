"""A unit's recorded path, as a track to replay and as a route to read."""

from typing import Any

import numpy as np

from opfor.bridge.datagrams import Indices, Records
from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.tracks import POINT

TRACK_TOLERANCE_M = 2.0
ROUTE_TOLERANCE_M = 50.0
MOST_WAYPOINTS = 8
_ARM_M = 12  # a turn counts as much as it moves a point this far ahead: 10 degrees is 2 m


def track_of(time_s: Floats, place_m: Floats, heading_deg: Floats, shots_s: Floats) -> Records:
    """A few points that keep within the tolerance, and one for each shot."""
    heading_rad = np.radians(heading_deg)
    axes = np.array([*(place_m - place_m[0]).T, np.sin(heading_rad), np.cos(heading_rad)])
    axes[3:] *= _ARM_M
    kept = _corners(time_s, axes, TRACK_TOLERANCE_M)
    kept_s = time_s[kept]
    times_s = np.concatenate([kept_s, shots_s.clip(min=time_s[0])])
    order = np.argsort(times_s, kind="stable")
    points = np.zeros(len(order), POINT)
    points["time_s"], points["fires"] = times_s[order], order >= len(kept_s)
    *offsets_m, east, north = (np.interp(times_s[order], kept_s, axis[kept]) for axis in axes)
    points["east_m"], points["north_m"], points["up_m"] = offsets_m
    points["heading_deg"] = np.degrees(np.arctan2(east, north))
    return points


def route_of(place_m: Floats) -> Any:
    """A few waypoints after the start, in whole metres. A unit that stayed put has none."""
    axes = place_m[:, :2].T
    if np.ptp(axes, axis=1).max() < ROUTE_TOLERANCE_M:
        return []
    along_m = np.append(0, np.cumsum(np.hypot(*np.diff(axes))))
    corners = _corners(along_m, axes, ROUTE_TOLERANCE_M, MOST_WAYPOINTS + 1)
    return np.rint(axes.T[corners[1:]]).tolist()


def _corners(along: Floats, axes: Floats, tolerance: float, most: int | None = None) -> Indices:
    """Douglas and Peucker's simplification, splitting all the stretches of a level at once."""
    kept = np.unique([0, len(along) - 1])
    while most is None or len(kept) < most:
        error = np.zeros(len(along))
        for axis in axes:
            error += (axis - np.interp(along, along[kept], axis[kept])) ** 2
        error[kept] = 0
        worst = np.repeat(np.maximum.reduceat(error, kept), np.diff(kept, append=len(along)))
        strays = np.flatnonzero((error == worst) & (error > tolerance**2))
        if not len(strays):
            break
        if most:
            strays = strays[np.argsort(-error[strays])[: most - len(kept)]]
        kept = np.union1d(kept, strays)
    return kept
