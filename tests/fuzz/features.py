"""Land cover in GeoJSON, as far as the posts that it is painted on."""

import json

import numpy as np

from opfor.scenarios.terrain.features import paint_features
from opfor.scenarios.terrain.ground import Cover
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.tiles import Unusable
from tests.fuzz.edges import IN_JSON, as_file, with_other_values

MAX_BYTES = 2000

_SITE = Site(35.3, -116.6, (-1000, 1000), (-1000, 1000))
_RING = [[-116.6, 35.3], [-116.595, 35.3, 700], [-116.595, 35.305], [-116.6, 35.3]]
_GEOMETRIES = [
    {"type": "Polygon", "coordinates": [_RING, _RING]},
    {"type": "MultiPolygon", "coordinates": [[_RING]]},
    {"type": "LineString", "coordinates": _RING},
    {"type": "MultiLineString", "coordinates": [_RING[:2], _RING[2:]]},
]
_PROPERTIES = (
    {"cover": "forest"},
    {"cover": "water", "width_m": 40},
    {"highway": "primary", "width": "7 m"},
    {"natural": "wood"},
    {"building": "yes"},
)


def seeds(shared):
    for geometry in [*_GEOMETRIES, {"type": "GeometryCollection", "geometries": _GEOMETRIES}]:
        for properties in _PROPERTIES:
            feature = {"type": "Feature", "properties": properties, "geometry": geometry}
            yield json.dumps({"type": "FeatureCollection", "features": [feature]}).encode()


def mutate(data, random):
    return with_other_values(data, [*IN_JSON, b"63.4", b"-35.3", b"[63.4, -35.3]", b"NaN"], random)


def run(data):
    cover = np.zeros((41, 41), np.uint8)
    with as_file(data, "fuzz.geojson") as path:
        try:
            paint_features(cover, [path], _SITE)
        except Unusable as error:
            assert str(error).startswith(path.name)
    assert cover.max() < len(Cover)
