"""The height, slope and cover of the ground. Past the map's edge, they are those of the edge."""

from typing import Any

import numpy as np

from opfor.cgf.skirmish.ground.tables import Land
from opfor.jit.kernel import inline
from opfor.jit.lanes import Floats, Ints, floats, floor, ints, lane
from opfor.jit.maths import clip, minimum
from opfor.jit.runs import two_from
from opfor.jit.table import shifted

Number = float | np.float32


@inline
def height_m(land: Land, east_m: Floats, north_m: Floats) -> Floats:
    if land.lie[0].post_columns == 1:
        return floats(land.posts[0].up_m)
    south_west, eastward, northward = _cell(land, east_m, north_m)
    return _within(*_corners_m(land, south_west), eastward, northward)


@inline
def slope(land: Land, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats]:
    """The metres that the ground rises in a metre eastward, and in a metre northward."""
    lie = land.lie[0]
    if lie.post_columns == 1:
        return floats(0), floats(0)
    south_west, eastward, northward = _cell(land, east_m, north_m)
    (south_west_m, south_east_m), (north_west_m, north_east_m) = _corners_m(land, south_west)
    across_m = blend(south_east_m - south_west_m, north_east_m - north_west_m, northward)
    along_m = blend(north_west_m - south_west_m, north_east_m - south_east_m, eastward)
    return across_m * lie.columns_per_m, along_m * lie.rows_per_m


@inline
def cover_at(land: Land, east_m: Floats, north_m: Floats) -> Ints:
    """The `Cover` of the nearest post."""
    columns = land.lie[0].post_columns
    if columns == 1:
        return ints(land.posts[0].cover)
    south_west, eastward, northward = _cell(land, east_m, north_m)
    return land.posts[south_west + ints(eastward >= 0.5) + ints(northward >= 0.5) * columns].cover


@inline
def one_height_m(land: Land, east_m: Number, north_m: Number) -> np.float32:
    posts, columns = land.posts, land.lie[0].post_columns
    if columns == 1:
        return np.float32(posts[0].up_m)
    cell = _cell(land, floats(np.float32(east_m)), floats(np.float32(north_m)))
    south = lane(cell[0], 0)
    near_m = posts[south].up_m, posts[south + 1].up_m
    far_m = posts[south + columns].up_m, posts[south + columns + 1].up_m
    return np.float32(_within(near_m, far_m, lane(cell[1], 0), lane(cell[2], 0)))


@inline
def one_slope(land: Land, east_m: Number, north_m: Number) -> tuple[np.float32, np.float32]:
    eastward, northward = slope(land, floats(np.float32(east_m)), floats(np.float32(north_m)))
    return lane(eastward, 0), lane(northward, 0)


@inline
def one_cover_at(land: Land, east_m: Number, north_m: Number) -> np.int32:
    return np.int32(
        lane(cover_at(land, floats(np.float32(east_m)), floats(np.float32(north_m))), 0)
    )


@inline
def blend(a: Floats, b: Floats, share: Floats) -> Floats:
    return a + (b - a) * share


@inline
def _within(south_m: Any, north_m: Any, eastward: Floats, northward: Floats) -> Floats:
    return blend(
        blend(south_m[0], south_m[1], eastward), blend(north_m[0], north_m[1], eastward), northward
    )


@inline
def _corners_m(land: Land, south_west: Ints) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    next_row = shifted(land.posts, land.lie[0].post_columns)
    return two_from(land.posts, south_west), two_from(next_row, south_west)


@inline
def _cell(land: Land, east_m: Floats, north_m: Floats) -> tuple[Ints, Floats, Floats]:
    """The post south-west of a place, and how far the place is across the cell each way."""
    lie = land.lie[0]
    column, eastward = _post(east_m, lie.least_east_m, lie.most_east_m, lie.post_columns)
    row, northward = _post(north_m, lie.least_north_m, lie.most_north_m, lie.post_rows)
    return row * lie.post_columns + column, eastward, northward


@inline
def _post(place_m: Floats, least_m: float, most_m: float, posts: int) -> tuple[Ints, Floats]:
    along = clip((place_m - least_m) / (most_m - least_m), 0, 1) * (posts - 1)
    post = minimum(floor(along), posts - 2)
    return ints(post), along - post
