"""The ground of a scenario made from a recording: a raster's, or else what the units show of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from opfor.bridge.dis.geodesy import Floats, ecef_to_geodetic
from opfor.bridge.recording.entities import Entity
from opfor.bridge.traffic.height_offset import height_offset
from opfor.errors import OpforError
from opfor.scenarios.catalogue import as_text
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.selection import Area
from opfor.scenarios.from_capture.sight_lines import SightLines, cleared
from opfor.scenarios.from_capture.units import Unit
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.places import Degrees
from opfor.scenarios.schema.terrain import Map
from opfor.scenarios.terrain.raster_heights import RasterHeights
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.spot_heights import grid_from_points
from opfor.words import counted

LEVEL_M = 1.0  # ground that varies less than this is level
_SQUARES_A_SIDE = 16
_REPORTS_A_UNIT = 200
_MOST_OFFSET_M = 200
_CONSTANT_M = 3
_LEAST_MARGIN_M = 100


@dataclass(frozen=True)
class FoundGround:
    """What the scenario says of its ground."""

    east_m: list[float]
    north_m: list[float]
    lowest_m: float
    map: Table = field(default_factory=dict)
    terrain: Table = field(default_factory=dict)
    files: dict[Path, bytes] = field(default_factory=dict)
    notes: Sequence[str] = ()


def measured_offset(
    rasters: RasterHeights, entities: Sequence[Entity], notes: list[str]
) -> Noted | None:
    """How far the recorded land units stood above the raster."""
    on_land = [
        each
        for each in entities
        if Kind(each.force, each.entity_type).family in ("land", "infantry")
    ]
    if not on_land:
        return None
    reports = np.concatenate(
        [each.reports[:: len(each.reports) // _REPORTS_A_UNIT + 1] for each in on_land]
    )
    latitudes_deg, longitudes_deg, heights_m = ecef_to_geodetic(reports["location_m"])
    above_m = heights_m - rasters.heights_m(latitudes_deg, longitudes_deg)
    if not (offset := height_offset(above_m, reports["key"])):
        return None
    side = "above" if offset.offset_m > 0 else "below"
    gap = f"{abs(offset.offset_m):,.1f} m {side} {rasters.name}"
    if abs(offset.offset_m) > _MOST_OFFSET_M:
        raise OpforError(
            f"its land units stand {gap}, which no geoid explains. Give --terrain the elevation "
            "that the exercise used, and check that its heights are in metres."
        )
    if offset.spread_m > _CONSTANT_M:
        notes.append(
            f"The land units stood {gap}, give or take {offset.spread_m:,.0f} m, so their ground "
            "was not quite this one. `opfor doctor --terrain` tells more."
        )
    count = counted(len(np.unique(reports["key"][np.isfinite(above_m)])), "land unit")
    return Noted(round(offset.offset_m, 1), f"recorded: the height of {count} above the elevation")


def raster_ground(
    rasters: RasterHeights, origin: Area, units: Sequence[Unit], margin_m: float, path: Path
) -> FoundGround:
    """The map has as much of its margin as the raster covers."""
    centre = Degrees(origin.latitude_deg, origin.longitude_deg)
    wanted_m, needed_m = _spans_m(units, margin_m), _spans_m(units, _LEAST_MARGIN_M)
    covered = rasters.site_round(centre, int(np.abs(wanted_m).max()))
    least_m, most_m = np.transpose([covered.east_m, covered.north_m])
    east_m, north_m = np.transpose(
        [
            np.clip(least_m, wanted_m[:, 0], needed_m[:, 0]),
            np.clip(most_m, needed_m[:, 1], wanted_m[:, 1]),
        ]
    ).tolist()
    ground = rasters.ground_of(Site(*centre, tuple(east_m), tuple(north_m)))
    table = {key: Noted(value) for key, value in rasters.table(path.parent).items()}
    return FoundGround(
        east_m, north_m, float(ground.heights_m.min()), terrain=table, notes=ground.notes
    )


def inferred_ground(
    units: Sequence[Unit], lines: SightLines, margin_m: float, path: Path
) -> FoundGround:
    """As surface units found it, but nowhere in the way of a recorded shot."""
    east_m, north_m = _spans_m(units, margin_m).tolist()
    paths_m = [unit.path_m for unit in units if unit.tracks and unit.kind.family != "air"]
    if not paths_m:
        lowest_m = float(np.floor(min(0, *(unit.path_m[:, 2].min() for unit in units))))
        table = {"ground_m": Noted(lowest_m, "assumed: only aircraft were recorded")}
        return FoundGround(east_m, north_m, lowest_m, table)
    points_m = np.concatenate(paths_m)
    evidence = f"recorded: under {counted(len(paths_m), 'surface unit')}"
    if np.ptp(points_m[:, 2]) < LEVEL_M:
        level_m = round(float(points_m[:, 2].mean()), 1)
        return FoundGround(east_m, north_m, level_m, {"ground_m": Noted(level_m, evidence)})
    rows = [[round(e), round(n), round(up, 1)] for e, n, up in _thinned(points_m).tolist()]
    heights_m = grid_from_points(np.array(rows), Map(east_m=east_m, north_m=north_m))
    if (lowered_m := cleared(heights_m, east_m, north_m, lines)) is None:
        table = {"ground_points_m": Noted(rows, evidence)}
        return FoundGround(east_m, north_m, float(points_m[:, 2].min()), table)
    text = "".join(
        ",".join(f"{up_m:.2f}" for up_m in row_m) + "\n" for row_m in lowered_m[::-1]
    ).encode()
    name = f"{as_text(path.stem)}.{hashlib.sha256(text).hexdigest()[:8]}.ground.csv"
    table = {"height_grid": Noted(name, f"{evidence}, and under every shot; copy it too")}
    return FoundGround(
        east_m, north_m, float(lowered_m.min()), table, files={path.with_name(name): text}
    )


def _spans_m(units: Sequence[Unit], margin_m: float) -> Floats:
    """[east or north, least or most], in round hundreds."""
    least = np.min([unit.path_m[:, :2].min(axis=0) for unit in units], axis=0)
    most = np.max([unit.path_m[:, :2].max(axis=0) for unit in units], axis=0)
    hundreds = [np.floor((least - margin_m) / 100), np.ceil((most + margin_m) / 100)]
    return np.asarray(100 * np.transpose(hundreds))


def _thinned(points_m: Floats) -> Floats:
    """One point in each square of a grid over them all."""
    from_corner_m = points_m[:, :2] - points_m[:, :2].min(axis=0)
    side_m = max(from_corner_m.max() / (_SQUARES_A_SIDE - 1), 20)
    squares = (from_corner_m // side_m) @ (1, _SQUARES_A_SIDE)
    return points_m[np.unique(squares, return_index=True)[1]]
