"""Finds the files that a scenario names for its ground."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.schema.terrain import Terrain
from opfor.scenarios.terrain.built_in import BUILT_IN
from opfor.scenarios.terrain.tiles import Tile, Unusable

MAX_FILES = 20_000  # looked at in one folder, with those below it

RASTERS = (".tif", ".tiff", ".dt0", ".dt1", ".dt2", ".hgt", ".asc", ".xyz")
GEOJSON = (".geojson", ".json")
FORMATS = "DTED, GeoTIFF, SRTM .hgt, ESRI ASCII or XYZ"

Paths = str | Path | Sequence[str | Path]  # one or more files or folders
Source = Path | str  # a file, or the name of built-in ground


def names_of(files: Paths) -> list[str]:
    return [str(files)] if isinstance(files, str | Path) else [str(each) for each in files]


def find_sources(names: Sequence[str], beside: Path, is_cover: bool = False) -> list[Source]:
    found: list[Source] = []
    suffixes = (*RASTERS, ".zip", *(GEOJSON[:1] if is_cover else ()))
    for name in names:
        path = beside / os.path.expanduser(name)
        if os.path.isfile(path):
            found.append(path.absolute())
        elif os.path.isdir(path):
            if not (files := [each for each in _files_in(path) if is_named(each.name, suffixes)]):
                raise Unusable(f"the folder {path} holds no {FORMATS} file.")
            found += sorted(each.absolute() for each in files)
        elif tidy_word(name) in BUILT_IN and not is_cover:
            found.append(tidy_word(name))
        elif "://" in name or name.startswith("/vsi"):
            raise Unusable("opfor reads ground only from files. Download it, and name the file.")
        else:
            raise Unusable(f"there is no file or folder {path}.")
    return found


def is_named(name: str, suffixes: tuple[str, ...]) -> bool:
    """Hidden files do not count: macOS leaves a "._" twin beside each file that it copies."""
    return name.lower().endswith(suffixes) and not name.startswith(".")


def _files_in(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if (count := count + len(names) + 1) > MAX_FILES:
            raise Unusable(f"{folder} holds over {MAX_FILES:,} files. Name a folder within it.")
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def open_tiles(sources: Sequence[Source], terrain: Terrain, is_cover: bool = False) -> list[Tile]:
    tiles = [BUILT_IN[each]() for each in sources if isinstance(each, str)]
    if paths := [each for each in sources if isinstance(each, Path)]:
        from opfor.scenarios.terrain.rasters import open_rasters  # rasterio is slow to import

        tiles += open_rasters(paths, terrain, is_cover)
    return tiles


def table_for(folder: Path, terrain: Terrain, beside: Path = Path()) -> dict[str, Any]:
    """The `[terrain]` of a scenario in `folder`, from one whose names count from `beside`."""
    written = terrain.model_dump(exclude_defaults=True)
    for key in written.keys() & {"elevation", "land_cover"}:
        names = [_seen_from(folder, name, beside) for name in written[key]]
        written[key] = names[0] if len(names) == 1 else names
    return written


def _seen_from(folder: Path, name: str, beside: Path) -> str:
    path = beside / name
    if Path(name).is_absolute() or not path.exists():  # built in
        return Path(name).as_posix()
    place, start = path.parent.resolve() / path.name, folder.resolve()
    return (place if place.drive != start.drive else Path(os.path.relpath(place, start))).as_posix()
