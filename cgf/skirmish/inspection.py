"""What `scenario check` has to say of a skirmish."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from opfor.cgf.skirmish.arena import SkirmishArena
from opfor.cgf.skirmish.build.match_ups import unarmed_missions, unhurt_types
from opfor.scenarios.formations import stop_at_edges
from opfor.scenarios.layout import Layout
from opfor.scenarios.misspellings import misspelt_types
from opfor.scenarios.notes import Remark, as_notes
from opfor.scenarios.schema.base import Place
from opfor.scenarios.schema.orders import Area
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.terrain.ground import Ground

_HIGHEST_SHORE_M = 10


def inspect_skirmish(
    arena: SkirmishArena,
) -> tuple[dict[str, dict[str, int]], list[str], list[str]]:
    """Its units by force and type, its warnings, and its adjustments."""
    loaded, field, units = arena.scenario, arena.field, dict[str, Counter[str]]()
    settings, ground, layout = field.settings, field.ground, field.layout
    for group in settings.groups:
        units.setdefault(group.force, Counter())[group.type] += group.count
    remarks = [*_areas_off_the_map(settings), *_stranded(settings, layout, ground)]
    remarks += [*unhurt_types(settings), *unarmed_missions(settings)]
    warnings = [*ground.notes, *_doubts(settings, layout), *as_notes(loaded.file, remarks)]
    warnings += misspelt_types(loaded, loaded.controller_path("controller"))
    counts = {force: dict(types) for force, types in units.items()}
    return counts, warnings, layout.adjustments + field.shortfalls


def _areas_off_the_map(settings: Skirmish) -> Iterator[Remark]:
    areas: dict[Place, Area | None] = {("objective", "area"): settings.objective.area}
    for index, order in enumerate(settings.orders):
        areas |= {("orders", index, key): getattr(order, key) for key in ("area", "trigger_area")}
    for place, area in areas.items():
        if area:
            centre = np.array([complex(area.east_m, area.north_m)])
            if abs(stop_at_edges(centre, settings.map) - centre)[0] > area.radius_m:
                yield place, "is off the map, where nobody can enter it. Move it, or widen the map."


def _stranded(settings: Skirmish, layout: Layout, ground: Ground) -> Iterator[Remark]:
    is_vessel = np.array([settings.unit_types[g.type].domain == "sea" for g in settings.groups])
    depth_m = ground.height_at(layout.east_m, layout.north_m)
    is_buried = is_vessel[layout.group] & np.isnan(layout.up_m) & (depth_m > _HIGHEST_SHORE_M)
    for index in np.unique(layout.group[is_buried]).tolist():
        yield ("groups", index), "has vessels at sea level, under the ground. On a lake, give up_m."


def _doubts(settings: Skirmish, layout: Layout) -> list[str]:
    ours, theirs = (
        [settings.unit_types[name] for name in settings.types_in(force)]
        for force in (settings.force, settings.enemy_force)
    )
    if not theirs:
        return [
            f"There are no {settings.enemy_force} units, so it can be injected but not evolved."
        ]
    lethal = [weapon for each in ours for weapon in each.weapons if not weapon.is_smoke]
    reached = {domain for weapon in lethal for domain in weapon.engages}
    doubts = [
        f"No {settings.force} weapon engages {domain} units, so the battle cannot be won."
        for domain in sorted({each.domain for each in theirs} - reached)
    ]
    forces = np.array([group.force for group in settings.groups])[layout.group]
    places = np.stack([layout.east_m, layout.north_m], axis=1)
    us, them = places[forces == settings.force], places[forces == settings.enemy_force]
    # The gap between the forces' bounding boxes, which no two units are nearer than.
    gap_m = np.hypot(*np.max([us.min(0) - them.max(0), them.min(0) - us.max(0), [0, 0]], axis=0))
    sees_m = max(each.detection_range_m for each in (*ours, *theirs))
    is_sent = settings.objective.area or any(each.route_m or each.area for each in settings.orders)
    if gap_m > sees_m and not is_sent and not any(group.route_m for group in settings.groups):
        doubts.append(
            f"The forces start {gap_m:,.0f} m apart and detect at most {sees_m:,.0f} m. "
            "They may never meet: give a group a route_m."
        )
    return doubts
