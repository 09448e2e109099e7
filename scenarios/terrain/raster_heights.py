"""Heights straight from rasters, wherever they are asked for: `--terrain` where there is no map."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from opfor.bridge.dis.geodesy import Floats
from opfor.errors import OpforError
from opfor.scenarios.load import load_scenario
from opfor.scenarios.places import Degrees
from opfor.scenarios.schema.base import Problem
from opfor.scenarios.schema.terrain import Terrain
from opfor.scenarios.terrain.ground import Ground
from opfor.scenarios.terrain.real_ground import reading, real_ground
from opfor.scenarios.terrain.sheets import bilinear, turns
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.siting import choose_site
from opfor.scenarios.terrain.sources import Paths, find_sources, names_of, open_tiles, table_for
from opfor.scenarios.terrain.tiles import Cells

_BLOCK = 256  # cells a side, read at once
_BLOCKS_KEPT = 256


class RasterHeights:
    """Elevation in files or folders, or that of a scenario, which may say how to read them."""

    def __init__(self, files: Paths) -> None:
        names = names_of(files)
        self.name = ", ".join(Path(name).name or name for name in names)
        self._terrain, self._folder = _described(names)
        with _as_an_option():
            sources = find_sources(self._terrain.elevation, self._folder)
            tiles = open_tiles(sources, self._terrain)
        self._tiles = sorted(tiles, key=lambda tile: abs(tile.transform[0]))
        self._turned = [turned for tile in self._tiles for turned in turns(tile)]
        self._block = lru_cache(_BLOCKS_KEPT)(self._read_block)

    def heights_m(self, latitudes_deg: Floats, longitudes_deg: Floats) -> Floats:
        """Of a row of places: bilinear between cell centres, or NaN where none is known."""
        heights_m = np.full(len(latitudes_deg), np.nan)
        systems = {tile.crs.name: tile.crs for tile in self._tiles} if len(heights_m) else {}
        places = {
            name: crs.from_degrees(longitudes_deg, latitudes_deg) for name, crs in systems.items()
        }
        for number, tile in enumerate(self._turned if places else ()):
            cells, shape = np.array(tile.to_cells(*places[tile.crs.name])), np.c_[list(tile.shape)]
            wanted = np.flatnonzero(
                ((cells >= 0) & (cells <= shape)).all(axis=0) & np.isnan(heights_m)
            )
            blocks, within = np.divmod(np.clip(cells[:, wanted] - 0.5, 0, shape - 1), _BLOCK)
            codes = blocks[0].astype(np.int64) << 32 | blocks[1].astype(np.int64)
            for code in np.unique(codes).tolist():
                here = codes == code
                values = self._block(number, *divmod(code, 1 << 32))
                heights_m[wanted[here]] = bilinear(values, within[0, here], within[1, here])
        return heights_m

    def site_round(self, origin: Degrees, reach_m: int) -> Site:
        """A map with that origin, as far each way as the tiles allow."""
        with _as_an_option():
            return choose_site(self._tiles, origin, reach_m)

    def ground_of(self, site: Site) -> Ground:
        with _as_an_option():
            return real_ground(self._terrain, site, self._folder)

    def table(self, folder: Path) -> dict[str, Any]:
        """The `[terrain]` that names these files, for a scenario in that folder."""
        return table_for(folder, self._terrain, self._folder)

    def _read_block(self, number: int, row: int, column: int) -> Cells:
        tile = self._turned[number]
        rows, columns = (
            slice(block * _BLOCK, min((block + 1) * _BLOCK + 1, count), 1)
            for block, count in zip((row, column), tile.shape, strict=True)
        )
        with _as_an_option():
            return np.ascontiguousarray(tile.read(rows, columns))


def _described(names: list[str]) -> tuple[Terrain, Path]:
    if not all(name.strip() for name in names):
        raise OpforError("--terrain needs the name of a file or a folder.")
    if len(names) > 1 or not names[0].lower().endswith(".toml"):
        return Terrain(elevation=names), Path()
    scenario = load_scenario(names[0])
    terrain = getattr(scenario.settings, "terrain", None)
    if not terrain or not terrain.elevation:
        raise OpforError(f"--terrain cannot be used: {names[0]} names no terrain.elevation.")
    return terrain, scenario.file.path.parent


@contextmanager
def _as_an_option() -> Iterator[None]:
    try:
        with reading("elevation"):
            yield
    except Problem as problem:
        cure = " To do so, name a scenario that has these files in its [terrain]."
        raise OpforError(f"--terrain {problem}{cure * (' terrain.' in str(problem))}") from None
