"""The text of a scenario made from a recording."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from opfor.scenarios.from_capture.ground import FoundGround
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.unit_types import EstimatedType
from opfor.scenarios.from_capture.units import Unit
from opfor.scenarios.noted_toml import Noted, Table, table_text

TIME_TO_FIGHT_S = 600
LONGEST_BATTLE_S = 86_400
_TOP = "top_speed_mps"

_OPENING = """\
# Made by `opfor scenario from-capture`. After editing it, run `opfor scenario check` on it.
# Places are metres east and north of the origin. Headings are degrees clockwise from north.
# A "recorded" value is what the units were seen to do, which may be less than they can do.
# A weapon's value with no remark is the usual one for its type."""
_GROUPS = """\
# Each unit starts where it was first reported. Its track moves with it if you move it.
# A unit that is not on its track, and detects no enemy, follows its route."""


def scenario_text(
    top: Table,
    recording: Table,
    origin: Table,
    ground: FoundGround,
    exercise: int,
    recorded_s: float,
    types: Mapping[Kind, EstimatedType],
    units: Sequence[Unit],
    groups: Sequence[Unit],
) -> str:
    weapons = [weapon for each in types.values() for weapon in each.weapons]
    lowest_m = ground.lowest_m
    journeys_s = [
        unit.onward_m / (types[unit.kind].values.get(_TOP) or unit.kind.kept(_TOP)).value
        for unit in units
        if unit.kind.force == top["force"].value and types[unit.kind].weapons
    ]
    to_meet_s = min(journeys_s, default=0)
    duration_s = min(math.ceil(recorded_s + to_meet_s) + TIME_TO_FIGHT_S, LONGEST_BATTLE_S)
    remark = f"the {recorded_s:,.0f} s recorded, and time to meet and fight it out"
    rules = {"duration_s": Noted(duration_s, remark)}
    if all(weapon["reload_s"].value >= 2 for weapon in weapons):
        rules["step_s"] = Noted(0.2, "fine enough for these weapons, and quicker to evolve")
    parts = [
        table_text(_OPENING, {"format": Noted(1)} | top),
        table_text("[recording]", recording),
        table_text("[origin]", origin),
        table_text("[map]", _extent(units, ground, "geoid_offset_m" in origin) | ground.map),
        *([table_text("[terrain]", ground.terrain)] if ground.terrain else []),
        table_text("[rules]", rules),
        table_text("[dis]", {"exercise": Noted(exercise or 1, "the one that `inject` joins")}),
        *(_with_ceiling(each, kind, units, lowest_m).text() for kind, each in types.items()),
        _GROUPS,
    ]
    for unit in groups:
        names = {"name": unit.marking, "force": unit.kind.force, "type": types[unit.kind].name}
        values = {key: Noted(name) for key, name in names.items()} | unit.values
        parts.append(table_text(f"# {unit.remark}\n[[groups]]", values))
    return "\n\n".join(parts) + "\n"


def margin_m(types: Mapping[Kind, EstimatedType]) -> float:
    """Of the map, round the tracks."""
    ranges_m = [weapon["range_m"].value for each in types.values() for weapon in each.weapons]
    return float(np.clip(2 * max(ranges_m, default=0), 2000, 50_000))


def _extent(units: Sequence[Unit], ground: FoundGround, has_offset: bool) -> Table:
    heights_m = np.concatenate([unit.path_m[:, 2] for unit in units])
    lowest_m = math.floor(min(heights_m.min(), ground.lowest_m, 0))
    up_m = [lowest_m - 500, max(math.ceil(heights_m.max()) + 1000, 20_000)]
    datum = "those of the elevation" if has_offset else "above the WGS84 ellipsoid, as in DIS"
    return {
        "east_m": Noted(ground.east_m, "the tracks, and room to manoeuvre"),
        "north_m": Noted(ground.north_m),
        "up_m": Noted(up_m, f"heights are {datum}"),
    }


def _with_ceiling(
    estimated: EstimatedType, kind: Kind, units: Sequence[Unit], ground_m: float
) -> EstimatedType:
    if kind.family != "air":
        return estimated
    flown_m = max(unit.path_m[:, 2].max() for unit in units if unit.kind == kind) - ground_m
    if flown_m <= kind.usual.top_height_m:
        return estimated
    ceiling = Noted(math.ceil(flown_m), "recorded: its highest, above the lowest ground")
    return replace(estimated, values=estimated.values | {"top_height_m": ceiling})
