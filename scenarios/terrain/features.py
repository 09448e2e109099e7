"""Cover at a map's posts, from areas, rivers and roads in GeoJSON."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from rasterio.features import rasterize

from opfor.bridge.dis.geodesy import Floats
from opfor.errors import suggest
from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.terrain.ground import Cover
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.tiles import Unusable
from opfor.words import counted

MAX_GEOJSON_BYTES = 50_000_000

_NAMES = {cover.name.lower(): cover for cover in Cover}
_WORDS = _NAMES | {
    word: cover
    for cover, words in {
        Cover.OPEN: "grass grassland meadow farmland",
        Cover.ROUGH: "scrub heath wetland marsh swamp glacier scree orchard vineyard",
        Cover.FOREST: "wood woods",
        Cover.TOWN: "urban village residential industrial commercial retail",
        Cover.WATER: "lake river riverbank canal reservoir sea bay",
        Cover.ROAD: "bridge ford",
    }.items()
    for word in words.split()
}
_KEYS = ("natural", "waterway", "landuse", "type", "kind", "class")  # three are OpenStreetMap's
_NOT_ROADS = ("footway", "path", "steps", "cycleway", "bridleway", "proposed", "construction")
_LAST_PAINTED = (Cover.WATER, Cover.ROAD)  # so a river crosses a wood, and a road the river

Feature = tuple[Cover, dict[str, Any]]  # with a geometry whose places are columns and rows


def paint_features(cover: npt.NDArray[np.uint8], paths: Sequence[Path], site: Site) -> list[str]:
    """Sets `cover` under each feature, and returns notes."""
    shapes, notes = list[Feature](), []
    for path in paths:
        try:
            found, unknown = _read(path, site, cover.shape)
        except Unusable as error:
            raise Unusable(f"{path.name} {error}") from None
        except (TypeError, KeyError, AttributeError, IndexError, ValueError, OverflowError):
            raise Unusable(f"{path.name} is not GeoJSON that holds areas or lines.") from None
        shapes += found
        if unknown:
            notes.append(f"Left out of {path.name}, with no cover: {counted(unknown, 'feature')}.")
    for kinds in (set(Cover) - set(_LAST_PAINTED), *({each} for each in _LAST_PAINTED)):
        if some := [(geometry, int(kind)) for kind, geometry in shapes if kind in kinds]:
            # Every post that it touches, so that nothing slips through a river or off a bridge.
            rasterize(some, out=cover, all_touched=kinds <= set(_LAST_PAINTED))
    return notes


def _read(path: Path, site: Site, shape: tuple[int, ...]) -> tuple[list[Feature], int]:
    """The shapes that reach the map, and the number of features that name no cover."""
    if path.stat().st_size > MAX_GEOJSON_BYTES:
        raise Unusable(f"is over the limit of {MAX_GEOJSON_BYTES:,} bytes. Clip it to the map.")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Unusable(f"is not valid JSON: {error}.") from None
    features = document.get("features", [document])
    parts, lines, unknown = [], list[Floats](), 0
    for number, feature in enumerate(features, 1):
        properties = {tidy_word(k): v for k, v in (feature.get("properties") or {}).items()}
        if (kind := _cover_of(properties, number)) is None:
            unknown += 1
            continue
        for is_area, written in _parts(feature["geometry"]):
            degrees = [np.array([place[:2] for place in line], float) for line in written]
            if not all((np.abs(each) <= (360, 90)).all() for each in degrees):
                cure = "Export it in EPSG:4326, with longitude first."
                raise Unusable(f"has places that are not in degrees, in feature {number}. {cure}")
            parts.append((kind, properties, is_area, slice(len(lines), len(lines) + len(degrees))))
            lines += degrees
    if not parts:
        raise Unusable(f'has no area or line with a property "cover": {", ".join(_NAMES)}.')
    ends = np.cumsum([len(line) for line in lines])
    on_grid = np.split(_to_posts(np.concatenate(lines), site, shape), ends[:-1])
    shapes = list[Feature]()
    for kind, properties, is_area, its in parts:
        posts = on_grid[its]
        if (posts[0].max(axis=0) < 0).any() or (posts[0].min(axis=0) > shape[::-1]).any():
            continue
        if is_area and len(posts[0]) > 2:
            rings = [[*each.tolist(), each[0].tolist()] for each in posts]
            shapes.append((kind, {"type": "Polygon", "coordinates": rings}))
        elif len(posts[0]) > 1:
            shapes += [(kind, each) for each in _strip(posts[0], properties, site, shape)]
    if not shapes:
        raise Unusable(
            f"misses the map, whose origin is at longitude {site.longitude_deg:g}, latitude "
            f"{site.latitude_deg:g}. It begins at longitude {lines[0][0, 0]:g}, latitude "
            f"{lines[0][0, 1]:g}. Move the origin, or see that the file has longitude first."
        )
    return shapes, unknown


def _cover_of(properties: dict[str, Any], number: int) -> Cover | None:
    if word := tidy_word(str(properties.get("cover") or "")):
        if word not in _WORDS:
            raise Unusable(
                f"has the cover {word[:30]!r} in feature {number}. {suggest(word, _NAMES)}"
            )
        return _WORDS[word]
    if properties.get("highway") and properties["highway"] not in _NOT_ROADS:
        return Cover.ROAD
    if properties.get("building"):
        return Cover.TOWN
    words = (tidy_word(str(properties.get(key))) for key in _KEYS)
    return next((_WORDS[word] for word in words if word in _WORDS), None)


def _parts(geometry: Any) -> Iterator[tuple[bool, list[Any]]]:
    """Each area with its rings, and each line alone. A point covers nothing."""
    kind = geometry["type"] if geometry else ""
    if kind == "GeometryCollection":
        for each in geometry["geometries"]:
            yield from _parts(each)
    elif kind.endswith(("Polygon", "LineString")):
        parts = geometry["coordinates"] if kind.startswith("Multi") else [geometry["coordinates"]]
        is_area = kind.endswith("Polygon")
        yield from ((is_area, part if is_area else [part]) for part in parts if part)


def _to_posts(degrees: Floats, site: Site, shape: tuple[int, ...]) -> Floats:
    """Columns and rows, in which each post is the centre of a cell."""
    places_m = np.transpose(site.from_degrees(degrees[:, 1], degrees[:, 0]))
    corner_m = site.east_m[0], site.north_m[0]
    return np.asarray(np.round(places_m - corner_m, 2) / _spacing_m(site, shape) + 0.5)


def _spacing_m(site: Site, shape: tuple[int, ...]) -> Floats:
    return np.asarray(np.divide(site.size_m, np.subtract(shape, 1))[::-1])


def _strip(
    line: Floats, properties: dict[str, Any], site: Site, shape: tuple[int, ...]
) -> Iterator[dict[str, Any]]:
    """The line, and a rectangle along each leg if it has a width."""
    yield {"type": "LineString", "coordinates": line.tolist()}
    width = re.match(r"\d+\.?\d*", str(properties.get("width_m") or properties.get("width")))
    if not width:
        return
    half = min(float(width[0]), 10_000) / 2 / _spacing_m(site, shape).mean()
    for index, (start, end) in enumerate(pairwise(line)):
        if length := np.sqrt(np.square(end - start).sum()):
            along = (end - start) * (half / length)
            aside, back = along[::-1] * (1, -1), start - along * (index > 0)  # over the joint
            ring = np.array([back + aside, end + aside, end - aside, back - aside, back + aside])
            yield {"type": "Polygon", "coordinates": [ring.tolist()]}
