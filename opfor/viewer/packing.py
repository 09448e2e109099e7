"""Makes a playback's arrays small enough for a page. static/recording.js unpacks them."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opfor.bridge.datagrams import Mask, Records
from opfor.bridge.dis.geodesy import Floats, ecef_to_geodetic, short_turn_deg
from opfor.viewer.playback import LEAPS, Playback

MOST_POINTS = 2_000_000  # more are thinned, by allowing a larger error
_MANY_POINTS = 300_000  # more are given to a metre, and not a tenth
_ERROR_M = 0.25  # that one pass may add
_DEGREES_A_METRE = 20  # how an error of heading counts
_MOST_PASSES = 24
_NOWHERE_DEG = 99  # a latitude


def pack_points(playback: Playback) -> dict[str, Any]:
    points = thinned(playback.points)
    latitudes_deg, longitudes_deg, heights_m = ecef_to_geodetic(points["location_m"])
    flies = np.array([unit.flies for unit in playback.units])[points["unit"]]
    if playback.relief:
        east_m, north_m, up_m = playback.frame.from_ecef(points["location_m"][flies]).T
        heights_m[flies] = up_m - playback.relief.heights_m(east_m, north_m)
    step_deg = 1e-5 if len(points) > _MANY_POINTS else 1e-6
    return {
        "starts": _column(np.searchsorted(points["unit"], np.arange(len(playback.units) + 1))),
        "time_s": _column(points["time_s"], 0.01),
        "lat": _column(latitudes_deg, step_deg),
        "lon": _column(longitudes_deg, step_deg),
        "height_m": _column(heights_m * flies),
        "heading_deg": _column(points["heading_deg"], 4),
        "state": _column(points["state"]),
    }


def pack_shots(playback: Playback) -> dict[str, Any]:
    shots = playback.shots
    columns = {name: _column(shots[name], 0.01) for name in ("fired_s", "landed_s")}
    columns |= {name: _column(shots[name]) for name in ("shooter", "result")}
    for end, locations_m in zip(("from", "to"), playback.shot_ends_m, strict=True):
        for axis, degrees in zip(("lat", "lon"), ecef_to_geodetic(locations_m), strict=False):
            columns[f"{end}_{axis}"] = _column(np.nan_to_num(degrees, nan=_NOWHERE_DEG), 1e-5)
    return columns


def thinned(points: Records) -> Records:
    """Without those that lie on the way between their neighbours."""
    error_m = _ERROR_M
    for number in range(_MOST_PASSES):
        before = len(points)
        points = points.compress(_needed(points, 1 + number % 2, error_m))
        if len(points) > 0.9 * before:
            if len(points) <= MOST_POINTS:
                break
            error_m *= 3
    return points


def _needed(points: Records, first: int, error_m: float) -> Mask:
    """Only every other point is tried, so that the neighbours of each are kept."""
    before, here, after = points[first - 1 : -2 : 2], points[first:-1:2], points[first + 1 :: 2]
    share = (here["time_s"] - before["time_s"]) / np.maximum(
        after["time_s"] - before["time_s"], 1e-9
    )
    way_m = after["location_m"] - before["location_m"]
    off_m = before["location_m"] + way_m * share[:, None] - here["location_m"]
    turned_deg = _turn_deg(before, after) * share - _turn_deg(before, here)
    needed = np.ones(len(points), np.bool_)
    needed[first:-1:2] = (
        (np.einsum("ij,ij->i", off_m, off_m) > error_m**2)
        | (np.abs(turned_deg) > _DEGREES_A_METRE * error_m)
        | (before["unit"] != after["unit"])
        | (before["state"] != here["state"])
        | (here["state"] >= LEAPS)
    )
    return needed


def _turn_deg(start: Records, end: Records) -> Floats:
    return short_turn_deg(end["heading_deg"] - start["heading_deg"])


def _column(values: ArrayLike, step: float = 1) -> dict[str, Any]:
    """Whole steps, as differences with the sign in the lowest bit, a byte of each at a time."""
    steps = np.rint(np.divide(values, step)).clip(-(2**31), 2**31 - 1).astype(np.int32)
    changes = np.diff(steps, prepend=np.int32(0))
    planes = (changes << 1 ^ changes >> 31).astype("<i4").view(np.uint8).reshape(-1, 4).T
    return {"step": step, "data": base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()}
