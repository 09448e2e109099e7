"""A recorded battle's ground, and from where on it each victim could have been seen."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from opfor.bridge.dis.geodesy import ecef_to_geodetic, geodetic_to_ecef
from opfor.bridge.dis.map_frame import MapFrame, middlemost
from opfor.bridge.recording.entities import Recording
from opfor.cgf.skirmish.ground.terrain import EYE_M, Terrain
from opfor.errors import OpforError
from opfor.scenarios.from_capture.ground import measured_offset
from opfor.scenarios.places import Degrees
from opfor.scenarios.terrain.raster_heights import RasterHeights
from opfor.scenarios.terrain.relief import Relief
from opfor.viewer.overlays import Overlay, Square, sight_pixels
from opfor.viewer.playback import Playback

LEAST_SIGHT_M, MOST_SIGHT_M = 4000, 12_000  # between these, a little further than the killer was
_MOST_REACH_M = 40_000
_PLACES_TRIED = 20_000
_LINES_IN_ALL = 12e6
_FEWEST_PX, _MOST_PX = 48, 500


def on_ground(
    playback: Playback, recording: Recording, rasters: RasterHeights, notes: list[str]
) -> Playback:
    """With the relief round its units. An error's text follows the capture's name."""
    places_m = playback.points["location_m"][:: len(playback.points) // _PLACES_TRIED + 1]
    latitudes_deg, longitudes_deg, _ = ecef_to_geodetic(places_m)
    is_on_it = np.isfinite(rasters.heights_m(latitudes_deg, longitudes_deg))
    if not is_on_it.any():
        raise OpforError(
            f"no unit is on {rasters.name}. One is at {latitudes_deg[0]:.3f}, "
            f"{longitudes_deg[0]:.3f}: give --terrain the elevation of that place."
        )
    places_deg = np.column_stack([latitudes_deg, longitudes_deg])[is_on_it]
    places_m = geodetic_to_ecef(places_deg[:, 0], places_deg[:, 1], 0)
    middle = middlemost(places_m)
    reach_m = np.linalg.norm(places_m - places_m[middle], axis=1).max() + LEAST_SIGHT_M
    origin = Degrees(*places_deg[middle].tolist())
    site = rasters.site_round(origin, min(math.ceil(reach_m), _MOST_REACH_M))
    ground, offset = rasters.ground_of(site), measured_offset(rasters, recording.entities, notes)
    notes += ground.notes
    frame = MapFrame(site.latitude_deg, site.longitude_deg, offset.value if offset else 0)
    return replace(playback, frame=frame, relief=Relief.of(ground))


def sights(playback: Playback, relief: Relief) -> list[Overlay | None]:
    """For each kill on this ground. They are coarser when there are many."""
    if not (kills := playback.kills):
        return []
    terrain, frame = Terrain(relief.ground), playback.frame
    times_s, victims, _ = zip(*kills, strict=True)
    places_m = frame.from_ecef(playback.locations_m(victims, times_s)).tolist()
    pixels = int(np.clip(math.sqrt(_LINES_IN_ALL / len(kills)), _FEWEST_PX, _MOST_PX))

    def sight(victim: int, shot: int | None, place_m: list[float]) -> Overlay | None:
        east_m, north_m, up_m = place_m
        if not relief.holds(np.array(east_m), np.array(north_m)):
            return None
        range_m = 0 if shot is None else np.nan_to_num(playback.ranges_m[shot])
        reach_m = np.clip(1.2 * range_m, LEAST_SIGHT_M, MOST_SIGHT_M)
        square = Square.round(frame, east_m, north_m, reach_m)
        # Another simulator's ground never quite matches, so a vehicle is stood on this one.
        above_m = (up_m - float(terrain.heights_m(east_m, north_m))) * playback.units[victim].flies
        can_see = partial(terrain.seen_from, (east_m, north_m, max(above_m, EYE_M)), height_m=EYE_M)
        return Overlay.of(square, sight_pixels(relief, square.view(frame, pixels), can_see))

    return [sight(kill.victim, kill.shot, at) for kill, at in zip(kills, places_m, strict=True)]
