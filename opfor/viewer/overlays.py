"""Pictures that lie on the map. Its places are x and y on the unit Mercator square."""

import base64
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from opfor.bridge.dis.geodesy import Floats, ecef_to_geodetic, geodetic_to_ecef
from opfor.bridge.dis.map_frame import MapFrame
from opfor.scenarios.terrain.relief import SCREEN, Pixels, Relief, View, as_file, tinted
from opfor.scenarios.terrain.sheets import Flags

_TILE_PX, _TILES_A_SIDE = 512, 4
_MARGIN = 0.6  # of the battle's width, on each side
_LEAST_MARGIN_M = 2000


class Square(NamedTuple):
    x: float  # of its middle
    y: float
    size: float

    @classmethod
    def round(cls, frame: MapFrame, east_m: float, north_m: float, reach_m: float) -> "Square":
        places_m = [(east_m, north_m, 0), (east_m, north_m + reach_m, 0)]
        latitudes, longitudes = np.radians(ecef_to_geodetic(frame.to_ecef(places_m))[:2])
        ys = 0.5 - np.arcsinh(np.tan(latitudes)) / math.tau
        return cls(
            float(longitudes[0] / math.tau + 0.5), float(ys[0]), 2 * float(abs(ys[0] - ys[1]))
        )

    def view(self, frame: MapFrame, pixels: int) -> View:
        """Both projections keep angles, so a small square of one is a square of the other."""
        x, y, size = self
        xs, ys = np.array([x, x + size / pixels, x]), np.array([y, y, y + size / pixels])
        latitudes = np.degrees(np.arctan(np.sinh(math.pi * (1 - 2 * ys))))
        places_m = frame.from_ecef(geodetic_to_ecef(latitudes, 360 * xs - 180, 0))[:, :2]
        right_m, down_m = places_m[1:] - places_m[0]
        corner_m = places_m[0] - (right_m + down_m) * pixels / 2
        return View(corner_m.tolist(), right_m.tolist(), down_m.tolist(), pixels, pixels)


class Overlay(NamedTuple):
    square: Square
    url: str

    @classmethod
    def of(cls, square: Square, pixels: Pixels, form: str = "png") -> "Overlay":
        data = base64.b64encode(as_file(pixels, form)).decode()
        return cls(square, f"data:image/{form};base64,{data}")


def sight_pixels(relief: Relief, view: View, can_see: Callable[[Floats, Floats], Flags]) -> Pixels:
    """A tint on what is seen of the circle that fills a square view, as far as it is on the map."""
    east_m, north_m = view.places_m()
    away = np.linspace(-1, 1, view.width)
    is_seen = (np.hypot(away, away[:, None]) <= 1) & relief.holds(east_m, north_m)
    is_seen[is_seen] = can_see(east_m[is_seen], north_m[is_seen])
    return tinted(is_seen, SCREEN)


def relief_round(relief: Relief, frame: MapFrame, places_m: Floats) -> Overlay | None:
    """Of the ground round these places, given as rows of east and north."""
    places_m = places_m[relief.holds(*places_m.T)]
    if relief.is_bare or not len(places_m):
        return None
    least_m, most_m = places_m.min(axis=0), places_m.max(axis=0)
    margin_m = max(_MARGIN * (most_m - least_m).max(), _LEAST_MARGIN_M)
    edges_m = np.transpose([relief.ground.east_m, relief.ground.north_m])
    least_m, most_m = np.clip([least_m - margin_m, most_m + margin_m], *edges_m)
    east_m, north_m = (least_m + most_m) / 2
    whole = Square.round(frame, east_m, north_m, 0.51 * (most_m - least_m).max())
    size = whole.size / _TILES_A_SIDE
    offsets = (np.arange(_TILES_A_SIDE) - (_TILES_A_SIDE - 1) / 2) * size

    def tile(right: float, down: float) -> Pixels:
        square = Square(whole.x + right, whole.y + down, size)
        return relief.paint(square.view(frame, _TILE_PX), SCREEN)

    rows = [np.hstack([tile(right, down) for right in offsets]) for down in offsets]
    return Overlay.of(whole, np.vstack(rows), "webp")
