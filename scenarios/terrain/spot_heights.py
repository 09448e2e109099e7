"""Lays heights that are given by longitude and latitude on a scenario's map."""

import numpy as np

from opfor.bridge.datagrams import Indices
from opfor.bridge.dis.geodesy import ecef_to_geodetic, geodetic_to_ecef, vectors
from opfor.bridge.dis.map_frame import MapFrame
from opfor.scenarios.schema.terrain import MAX_GROUND_POINTS, Map, Origin
from opfor.scenarios.terrain.height_grid import Numbers, SpotHeights

NODES_A_SIDE = 129  # of a grid made from points, or more where they are dense
_MOST_NODES_A_SIDE = 2049


def grid_from_spot_heights(spots: SpotHeights, origin: Origin, area: Map) -> Numbers:
    """Rows run south to north. A `ValueError` says why the heights do not fit the map."""
    frame = MapFrame(origin.latitude_deg, origin.longitude_deg)
    edges_m = np.array([area.east_m, area.north_m]).T
    centre_m = frame.to_ecef([*edges_m.mean(axis=0), 0])
    middle_deg = spots.angles_deg[len(spots.angles_deg) // 2]
    off_m = [
        np.linalg.norm(geodetic_to_ecef(lat, lon, 0) - centre_m) if abs(lat) <= 90 else np.inf
        for lon, lat in (middle_deg, middle_deg[::-1])
    ]
    lon_deg, lat_deg = spots.angles_deg.T[:: 1 if off_m[0] <= off_m[1] else -1]
    lon_deg = _near(lon_deg, origin.longitude_deg)
    places_m = frame.from_ecef(geodetic_to_ecef(lat_deg, lon_deg, 0))[:, :2]
    lons_deg, column = np.unique(lon_deg, return_inverse=True)
    lats_deg, row = np.unique(lat_deg, return_inverse=True)
    shape = np.array([len(lons_deg), len(lats_deg)])
    is_lattice = shape.min() > 1 and len(np.unique(row * shape[0] + column)) == shape.prod()

    least_m, most_m = places_m.min(axis=0), places_m.max(axis=0)
    spacing_m = (most_m - least_m) / (shape - 1 if is_lattice else np.sqrt(len(places_m)) / 2)
    if (least_m - spacing_m > edges_m[0]).any() or (most_m + spacing_m < edges_m[1]).any():
        raise ValueError(
            "its rows look like longitude, latitude and height, but do not cover the map. From "
            f"the [origin] they span east_m = [{least_m[0]:.0f}, {most_m[0]:.0f}] and "
            f"north_m = [{least_m[1]:.0f}, {most_m[1]:.0f}]"
        )
    if not is_lattice:
        if len(places_m) > MAX_GROUND_POINTS:
            raise ValueError(
                f"its {len(places_m):,} points are no full grid of longitudes and latitudes, and "
                f"the limit for scattered points is {MAX_GROUND_POINTS:,}"
            )
        return grid_from_points(np.column_stack([places_m, spots.heights_m]), area).round(2)

    posts_m = np.zeros(shape[::-1])
    posts_m[row, column] = spots.heights_m
    for at in np.flatnonzero(posts_m[row, column] != spots.heights_m)[:1]:
        raise ValueError(f"it gives two heights at {lat_deg[at]:g}, {lon_deg[at]:g}")
    nodes = np.clip(2 * np.ptp(edges_m, axis=0) / spacing_m, NODES_A_SIDE, _MOST_NODES_A_SIDE)
    east_m, north_m = map(np.linspace, *edges_m, nodes.astype(int))
    rows = []
    for row_m in north_m:
        lat_deg, lon_deg, _ = ecef_to_geodetic(frame.to_ecef(vectors(east_m, row_m, 0)))
        west, eastward = _between(_near(lon_deg, origin.longitude_deg), lons_deg)
        south, northward = _between(lat_deg, lats_deg)
        below_m, above_m = (
            posts_m[at, west] * (1 - eastward) + posts_m[at, west + 1] * eastward
            for at in (south, south + 1)
        )
        rows.append(below_m * (1 - northward) + above_m * northward)
    return np.array(rows).round(2)  # so that another maths library gives the same ground


def grid_from_points(points_m: Numbers, area: Map) -> Numbers:
    """Inverse-distance weighting, steep enough that the nearest points decide."""
    east_m, north_m, up_m = points_m.T
    across_m2 = (np.linspace(area.east_m[0], area.east_m[1], NODES_A_SIDE)[:, None] - east_m) ** 2
    rows = []
    for row_m in np.linspace(area.north_m[0], area.north_m[1], NODES_A_SIDE):
        weights = 1 / np.square(across_m2 + (row_m - north_m) ** 2 + 1)
        rows.append((weights * up_m).sum(axis=1) / weights.sum(axis=1))
    return np.array(rows)


def _near(longitude_deg: Numbers, origin_deg: float) -> Numbers:
    """With no seam at the date line."""
    return np.asarray(longitude_deg - 360 * np.round((longitude_deg - origin_deg) / 360))


def _between(values: Numbers, posts: Numbers) -> tuple[Indices, Numbers]:
    """The post before each value, and how far it is towards the next, from 0 to 1."""
    place = np.interp(values, posts, np.arange(len(posts)))
    before = np.minimum(place.astype(np.int64), len(posts) - 2)
    return before, place - before
