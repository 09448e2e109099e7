"""The ground under the map: tiles of relief, and what a unit can see. static/ground.js asks."""

import threading
from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from opfor.bridge.dis.map_frame import MapFrame
from opfor.bridge.network.local_http import Reply
from opfor.cgf.skirmish.ground.terrain import EYE_M, Terrain
from opfor.scenarios.load import Scenario, load_scenario
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.terrain.prepare import prepare_ground
from opfor.scenarios.terrain.relief import SCREEN, Relief, as_file
from opfor.scenarios.terrain.site import Site
from opfor.viewer.overlays import Square, sight_pixels

_TILE_PX = 256
_TILES_KEPT = 256
_SIGHT_PX = 500
_CLOSEST_ZOOM = 22


class MapGround:
    def __init__(self, relief: Relief, site: Site, geoid_offset_m: float) -> None:
        self._relief, self._terrain = relief, Terrain(relief.ground)
        self._frame = MapFrame(site.latitude_deg, site.longitude_deg, geoid_offset_m)
        self._tile = lru_cache(_TILES_KEPT)(self._paint_tile)
        self._one_at_a_time = threading.Lock()  # an exercise may be running in this process
        self._terrain.can_see((0, 0, 0), (0, 0, 0))  # and must not wait for the compiler
        latitudes, longitudes = site.lattice_deg(9)
        longitudes = (longitudes - site.longitude_deg + 180) % 360 - 180 + site.longitude_deg
        self.description: dict[str, Any] = {
            "bounds_deg": [
                [latitudes.min(), longitudes.min()],
                [latitudes.max(), longitudes.max()],
            ],
            "contour_m": relief.contour_m if relief.has_hills else None,
        }

    def tile(self, query: Mapping[str, str]) -> Reply:
        zoom, x, y = (int(query.get(name, "")) for name in "zxy")
        if not (0 <= zoom <= _CLOSEST_ZOOM and 0 <= min(x, y) <= max(x, y) < 2**zoom):
            raise ValueError("there is no such tile")
        with self._one_at_a_time:
            return Reply(self._tile(zoom, x, y), "image/png")

    def sight(self, query: Mapping[str, str]) -> Reply:
        """From the middle of a square of the unit Mercator square. Only aircraft give `alt_m`."""
        x, y, size = (float(query.get(name, "")) for name in ("x", "y", "size"))
        alt_m = float(query.get("alt_m", "-inf"))
        if not (-1 <= x <= 2 and 0 <= y <= 1 and 0 < size < 0.1 and alt_m < 1e9):
            raise ValueError("that is no place to look from")
        view = Square(x, y, size).view(self._frame, _SIGHT_PX)
        east_m, north_m = (each.mean() for each in view.places_m())
        ground_m = float(self._terrain.heights_m(east_m, north_m))
        eye = east_m, north_m, max(alt_m - self._frame.geoid_offset_m - ground_m, EYE_M)
        can_see = partial(self._terrain.seen_from, eye, height_m=EYE_M)
        with self._one_at_a_time:
            return Reply(as_file(sight_pixels(self._relief, view, can_see)), "image/png")

    def _paint_tile(self, zoom: int, x: int, y: int) -> bytes:
        size = 0.5**zoom
        view = Square((x + 0.5) * size, (y + 0.5) * size, size).view(self._frame, _TILE_PX)
        return as_file(self._relief.paint(view, SCREEN))


def ground_of(scenario: str | Path | Scenario[Any]) -> MapGround | None:
    """None where there is nothing to draw."""
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    if not isinstance(settings := loaded.settings, Skirmish):
        return None
    ground, origin = prepare_ground(loaded), settings.origin
    relief = Relief.of(ground, [polygon.corners_m for polygon in settings.map.keep_out])
    site = Site(origin.latitude_deg, origin.longitude_deg, ground.east_m, ground.north_m)
    return None if relief.is_bare else MapGround(relief, site, origin.geoid_offset_m or 0)
