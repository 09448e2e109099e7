"""What an entity type alone says of a unit."""

import functools
from typing import Any, NamedTuple

from opfor.bridge.dis.layouts import PLATFORM
from opfor.bridge.dis.names import AIR, LAND, SPACE, SUBSURFACE, SURFACE
from opfor.scenarios.from_capture.text import Noted
from opfor.scenarios.presets import complete_unit_types

FIGHTING_FORCES = ("opposing", "friendly")

_DEFAULT_FOR_DOMAIN = {AIR: "air", SPACE: "air", SURFACE: "sea", SUBSURFACE: "sea"}
# Platform categories, as in `names.py`.
_FIRST_CIVIL = 80
_UNARMED = {
    LAND: {*range(6, 10), *range(11, 28), *range(29, 41)},
    AIR: {4, 6, 7, 8, 9, 21, 23, 40, 57},
    SURFACE: {16, 17, 18, 53, 55, 57, 58, 59, 61},
}
_HOVERING = {0, *range(20, 26), 50, 90, 91, 92, 100, 101}  # or may be: unspecified, and UAVs


class Kind(NamedTuple):
    """The units that share a unit type."""

    force: str
    entity_type: tuple[int, ...]

    @property
    def like(self) -> str:
        """The default unit type that fills in what was not recorded."""
        kind, domain = self.entity_type[:2]
        return _DEFAULT_FOR_DOMAIN.get(domain, "land") if kind == PLATFORM else "infantry"

    @property
    def defaults(self) -> dict[str, Any]:
        table: dict[str, Any] = _default_types()[self.like]
        return table

    @property
    def is_usually_armed(self) -> bool:
        kind, domain, _, category = self.entity_type[:4]
        is_harmless = category >= _FIRST_CIVIL or category in _UNARMED.get(domain, ())
        return kind != PLATFORM or not is_harmless

    @property
    def has_fixed_wings(self) -> bool:
        return self.like == "air" and self.entity_type[3] not in _HOVERING

    def default(self, key: str, because: str = "") -> Noted:
        """A default value of the type or of its weapon."""
        value = (self.defaults | self.defaults["weapon"])[key]
        return Noted(value, f"default for {self.like}{because and ': '}{because}")


@functools.cache
def _default_types() -> dict[str, Any]:
    return complete_unit_types({}, None)
