"""A file of heights in text: a spreadsheet's grid or points, or an ESRI or XYZ raster."""

import re

import numpy as np

from opfor.scenarios.schema.terrain import Map, Origin, Terrain
from opfor.scenarios.terrain.elevation import sample_heights
from opfor.scenarios.terrain.height_grid import SpotHeights, read_height_grid
from opfor.scenarios.terrain.sheets import join_tiles
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.sources import open_tiles
from opfor.scenarios.terrain.spot_heights import grid_from_spot_heights
from opfor.scenarios.terrain.tiles import Unusable
from tests.fuzz.edges import as_file

MAX_BYTES = 1000

_SITE = Site(35.3, -116.6, (-500, 500), (-500, 500))
_GRID = "700,710.5,720\n705,1730,725\n690,700,741\n"
_POINTS = "".join(
    f"{-116.61 + 0.01 * x:.2f},{35.31 - 0.01 * y:.2f},{700 + x * y}\n" for y, x in np.ndindex(3, 3)
)
_ESRI = "ncols,3\nnrows,3\nxllcorner,-116.615\nyllcorner,35.285\ncellsize,0.01\nNODATA_value,-99\n"
_CELLS = b'|0|1|-1|90|-180|360|1e-30|1e39|1e308|-1e308|nan|inf|-32768|9999|1.234|"1,5"|x|z|ft|\n|,'


def seeds(shared):
    for text in (_GRID, _POINTS, f"lon,lat,height\n{_POINTS}", f"Range 4\n\n{_GRID}", _POINTS[19:]):
        yield from (text.replace(",", mark).encode() for mark in ",;\t ")
    yield from ((_ESRI + rows).replace(",", " ").encode() for rows in (_GRID, "0,0,0\n" * 3))


def mutate(data, random):
    for _ in range(random.randint(1, 3)):
        if cells := list(re.finditer(rb"[^\s,;]+", data)):
            start, end = random.choice(cells).span()
            cell = random.choice([random.choice(_CELLS.split(b"|")), random.choice(cells)[0]])
            data = data[:start] + cell + data[end:]
    return data


def run(data):
    with as_file(data, "fuzz.txt") as path:
        for read in (_as_table, _as_raster):
            assert np.isfinite(read(path)).all()


def _as_table(path):
    try:
        heights = read_height_grid(path)
        if isinstance(heights, SpotHeights):
            area = Map(east_m=list(_SITE.east_m), north_m=list(_SITE.north_m))
            return grid_from_spot_heights(heights, Origin(), area)
    except ValueError as error:
        assert re.match("its? ", str(error)), "the message is not ours"
        return 0
    return heights


def _as_raster(path):
    try:
        tiles = open_tiles([path], Terrain(elevation=path.name))
        return sample_heights(tiles, join_tiles(tiles, _SITE), _SITE, (9, 9), None)[0]
    except Unusable:
        return 0
