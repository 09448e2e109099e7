"""Where a draft is played, and with what. That is known even while a group or an order is wrong."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opfor.bridge.dis.geodesy import ecef_to_geodetic, vectors
from opfor.bridge.dis.map_frame import MapFrame
from opfor.cli.web.ground import ground_of
from opfor.errors import OpforError
from opfor.scenarios.load import Scenario
from opfor.scenarios.places import Degrees, Metres, NotAPlace, parse_degrees
from opfor.scenarios.presets import complete_unit_types
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import UnitType
from opfor.scenarios.terrain.prepare import prepare_ground
from opfor.scenarios.toml_file import TomlFile

PRESET = "modern"  # whose types are offered to a scenario that has no preset
_FAR_M = 1e9  # nothing further can be drawn


class Setting:
    def __init__(self, file: TomlFile, before: "Setting | None" = None) -> None:
        """The ground is prepared again only if it differs from that of the setting `before`."""
        self.settings = settings = _settings_of(file)
        self.origin = Degrees(settings.origin.latitude_deg, settings.origin.longitude_deg)
        self._frame = MapFrame(*self.origin)
        self._site: tuple[Any, ...] = settings.origin, settings.map, settings.terrain
        scenario = Scenario(file, "skirmish", settings)
        same = before if before and before._site == self._site else None
        self.ground: Any = same.ground if same else prepare_ground(scenario)
        self.drawn: Any = same.drawn if same else ground_of(replace(scenario, ground=self.ground))
        self.number: int = before.number + (not same) if before else 0  # of its ground
        self.unit_types = dict(settings.unit_types)
        offered = {} if settings.preset else complete_unit_types({}, PRESET)
        # A type of the same name would begin to inherit from the preset's.
        if offered.keys().isdisjoint(file.data.get("unit_types", {})):
            for name in offered.keys() - self.unit_types.keys():
                self.unit_types[name] = UnitType.model_validate(offered[name])

    def in_degrees(self, places_m: ArrayLike) -> list[list[float]]:
        east_m, north_m = np.reshape(places_m, (-1, 2)).T
        lat, lon, _ = ecef_to_geodetic(self._frame.to_ecef(vectors(east_m, north_m, 0)))
        # Leaflet draws a line across the date line only if its longitudes run on.
        lon = (lon - self.origin.longitude_deg + 180) % 360 - 180 + self.origin.longitude_deg
        return list(np.column_stack([lat, lon]).round(7).tolist())

    def on_map(self, place: Degrees | Metres) -> Metres:
        return place.on_map(self._frame)

    def place_of(self, written: Any) -> Metres | None:
        """Of a table or a route's point, in whichever way the file gives it."""
        if isinstance(written, dict):
            written = written.get("at") or [written.get(key) for key in Metres._fields]
        match written:
            case [int() | float() as east_m, int() | float() as north_m]:
                return Metres(east_m, north_m) if abs(east_m) + abs(north_m) < _FAR_M else None
            case str():
                try:
                    return self.on_map(parse_degrees(written))
                except NotAPlace:
                    return None
        return None


def _settings_of(file: TomlFile) -> Skirmish:
    try:
        return file.parse(Skirmish)
    except OpforError as error:
        match file.data.get("map"):
            case {"east_m": [east_m, _], "north_m": [north_m, _]}:
                force = file.data.get("force", "opposing")
                anyone = {"force": force, "type": "land", "east_m": east_m, "north_m": north_m}
                bare = {"groups": [anyone], "orders": [], "objective": {}, "rules": {}}
                return replace(file, data=file.data | bare).parse(Skirmish)
        raise error from None
