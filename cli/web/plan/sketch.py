"""A draft as the page draws it: each table with its places in degrees, and each group's units."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from opfor.bridge.dis import names
from opfor.cli.web.plan.changes import tables_in
from opfor.cli.web.plan.fields import Field, Table, fields_of, unwanted_keys
from opfor.cli.web.plan.setting import Setting
from opfor.scenarios.formations import form_up, spacing_of
from opfor.scenarios.schema.base import Place, tidy_word
from opfor.scenarios.schema.units import FORCE_NUMBERS, Group
from opfor.viewer.symbols import symbol_code

_MOST_DRAWN = 300  # units of a group
_ANY = TypeAdapter[Any](Any)


def sketch(data: Table, setting: Setting) -> Table:
    items = []
    for place, table in [((), data), *tables_in(data)]:
        part = str(place[0]) if place else ""
        fields = fields_of(part)
        item = {
            "place": place,
            "part": part,
            "values": _ANY.dump_python(_values(table, fields), mode="json", fallback=str),
            "unwanted": unwanted_keys(part, table) if part in ("orders", "objective") else [],
            "shapes": list(_shapes(place, table, fields, setting)),
        }
        items.append(item | (_units(table, int(place[1]), setting) if part == "groups" else {}))
    (west, east), (south, north) = setting.settings.map.east_m, setting.settings.map.north_m
    return {
        "items": items,
        "force": setting.settings.force,
        "unit_types": sorted(setting.unit_types),
        "corners_deg": setting.in_degrees(
            [(west, south), (east, south), (east, north), (west, north)]
        ),
    }


def _values(table: Table, fields: list[Field]) -> Table:
    values = {each.key: table[each.key] for each in fields if each.key in table}
    words = {each.key for each in fields if each.kind == "choice"} | {"type"}
    return {key: tidy_word(value) if key in words else value for key, value in values.items()}


def _shapes(place: Place, table: Any, fields: list[Field], setting: Setting) -> Iterator[Table]:
    if not isinstance(table, dict):
        return
    if any(each.key == "east_m" for each in fields):
        yield from _shape("site", place, table, setting)
    for field in fields:
        within, value = (*place, field.key), table.get(field.key)
        listed = [((*within, i), each) for i, each in enumerate(_as_list(value))]
        for where, each in listed if field.kind in ("tables", "routes") else [(within, value)]:
            if field.kind in ("table", "tables"):
                yield from _shapes(where, each, field.parts, setting)
            elif field.kind in ("route", "routes", "area", "point"):
                yield from _shape(field.kind.removesuffix("s"), where, each, setting)


def _shape(kind: str, place: Place, value: Any, setting: Setting) -> Iterator[Table]:
    """Nothing, unless all its places can be read."""
    places = [setting.place_of(each) for each in (_as_list(value) if kind == "route" else [value])]
    if not (places and all(places)):
        return
    radius = value.get("radius_m") if kind == "area" and isinstance(value, dict) else 0
    radii_m = [
        r for r in _as_list(radius) or [radius] if isinstance(r, int | float) and 0 < r < 1e7
    ]
    yield {
        "kind": kind,
        "place": place,
        "deg": setting.in_degrees(np.array(places)),
        "radius_m": sum(radii_m) / max(len(radii_m), 1),  # of a range, its middle
    }


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _units(table: Table, index: int, setting: Setting) -> Table:
    """What is wrong in a group is left out, so that it can still be seen and mended."""
    if not (here := setting.place_of(table)):
        return {}
    group = _sound_part(
        {key: table[key] for key in table.keys() - {"at", "route_m"}} | here._asdict()
    )
    unit_type = setting.unit_types.get(group.type, setting.unit_types["land"])
    spacing_m = spacing_of(group, unit_type)
    places, headings_rad = (
        each[:: group.count // _MOST_DRAWN + 1] for each in form_up(group, index, spacing_m)
    )
    numbers, force = list(map(int, unit_type.entity_type.split("."))), FORCE_NUMBERS[group.force]
    return {
        "units_deg": setting.in_degrees(np.column_stack([places.real, places.imag])),
        "headings_rad": headings_rad.round(3).tolist(),
        "look": {
            "symbol": symbol_code(numbers, force, 0),
            "side": names.force_side(force),
            "destroyed": False,
        },
        "range_m": unit_type.weapon.range_m if unit_type.weapon else 0,
    }


def _sound_part(table: Table) -> Group:
    with suppress(ValidationError):
        return Group.model_validate(table)
    sound: Table = {"force": "other", "type": "land", "east_m": 0, "north_m": 0}
    for key in [*table] * 2:  # some are sound only beside another
        with suppress(ValidationError):
            Group.model_validate(sound | {key: table[key]})
            sound[key] = table[key]
    return Group.model_validate(sound)
