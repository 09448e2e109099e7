"""What an entity type alone says of a unit."""

import functools
from typing import NamedTuple

from opfor.bridge.dis.layouts import PLATFORM
from opfor.bridge.dis.names import AIR, LAND, SPACE, SUBSURFACE, SURFACE
from opfor.scenarios.noted_toml import Noted
from opfor.scenarios.presets import complete_unit_types, default_unit_types
from opfor.scenarios.schema.entity_types import fields_of
from opfor.scenarios.schema.units import UnitType

FIGHTING_FORCES = ("opposing", "friendly")
PRESET = "modern"
MODEL_FIELDS = 5  # of an entity type; the rest tell a model's variants apart

_DEFAULT_FOR_DOMAIN = {AIR: "air", SPACE: "air", SURFACE: "sea", SUBSURFACE: "sea"}
# Platform categories, as in `names.py`.
_FIRST_CIVIL = 80
_UNARMED = {
    LAND: {*range(6, 10), *range(11, 28), *range(29, 41)},
    AIR: {4, 6, 7, 8, 9, 21, 23, 40, 50, 57},
    SURFACE: {16, 17, 18, 53, 55, 57, 58, 59, 61},
}
_HOVERING = {0, *range(20, 26), 50, 90, 91, 92, 100, 101}  # or may be: unspecified, and UAVs
# The preset's types that stand for a whole class, of eastern make and of any other.
_CLASSES = (
    (LAND, {1}, "t72", "m1a2"),
    (LAND, {2}, "bmp2", "m2a2"),
    (LAND, {3}, "scout", "scout"),
    (LAND, {4, 5, 10}, "mortar", "mortar"),
    (LAND, {6, 7, *range(80, 90)}, "ural", "m1083"),
    (LAND, {28}, "sam", "sam"),
    (AIR, {20}, "mi24", "ah64"),
    (SURFACE, {7, 62, 63, 64}, "type022", "patrol-ship"),
    (SURFACE, {17, 81, 82}, "cargo-ship", "cargo-ship"),
)
_EASTERN = {45, 101, 102, 119, 207, 222, 246, 260}


class Kind(NamedTuple):
    """The units that share a unit type."""

    force: str
    entity_type: tuple[int, ...]

    @property
    def family(self) -> str:
        """One of the default unit types."""
        kind, domain = self.entity_type[:2]
        return _DEFAULT_FOR_DOMAIN.get(domain, "land") if kind == PLATFORM else "infantry"

    @property
    def like(self) -> str:
        """The type that it starts from: the preset's for its model or class, or its family."""
        return _like(self)

    @property
    def usual(self) -> UnitType:
        return ready_made_types()[self.like]

    @property
    def is_recognised(self) -> bool:
        return self.like != self.family

    @property
    def is_usually_armed(self) -> bool:
        if self.is_recognised:
            return bool(self.usual.weapons)
        kind, domain, _, category = self.entity_type[:4]
        is_harmless = category >= _FIRST_CIVIL or category in _UNARMED.get(domain, ())
        return kind != PLATFORM or not is_harmless

    @property
    def has_fixed_wings(self) -> bool:
        return self.family == "air" and self.entity_type[3] not in _HOVERING

    def kept(self, key: str, because: str = "") -> Noted:
        return Noted(getattr(self.usual, key), f"as {self.like}{because and ': '}{because}")


@functools.cache
def ready_made_types() -> dict[str, UnitType]:
    return {name: UnitType(**table) for name, table in complete_unit_types({}, PRESET).items()}


@functools.cache
def _models() -> dict[tuple[int, ...], str]:
    named = ((name, fields_of(each.entity_type)) for name, each in ready_made_types().items())
    return {
        fields[:MODEL_FIELDS]: name
        for name, fields in named
        if name not in default_unit_types() and fields[0] == PLATFORM and fields[MODEL_FIELDS - 1]
    }


@functools.lru_cache(4096)
def _like(kind: Kind) -> str:
    _, domain, country, category = kind.entity_type[:4]
    if kind.family == "infantry":
        is_crew = kind.entity_type == fields_of(ready_made_types()["atgm-team"].entity_type)
        return "atgm-team" if is_crew else "rifleman" if domain == LAND else kind.family
    is_eastern = country in _EASTERN if country else kind.force == "opposing"
    of_class = (
        eastern if is_eastern else other
        for its_domain, categories, eastern, other in _CLASSES
        if its_domain == domain and category in categories
    )
    return _models().get(kind.entity_type[:MODEL_FIELDS]) or next(of_class, kind.family)
