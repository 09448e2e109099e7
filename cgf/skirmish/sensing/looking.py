"""One unit's look round: it keeps the targets that it still sees, and tries for a few more.

A look costs a handful of sight tests, however many enemies there are.
"""

from typing import NamedTuple

from opfor.cgf.skirmish.sensing.detection import is_fresh, is_sighted
from opfor.cgf.skirmish.sensing.spotting import HULL_DOWN, IN_COVER, spotting_chance
from opfor.cgf.skirmish.sensing.view import is_in_cover, is_in_view
from opfor.cgf.skirmish.sensing.weighing import can_hurt, is_known_by_all, list_blocks, safety
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.neighbours import lists_all
from opfor.cgf.skirmish.state import streams
from opfor.cgf.skirmish.state.codes import (
    FAR_M2,
    HULL,
    LAND,
    LONG_AGO,
    NEVER,
    NOBODY,
    TOP,
)
from opfor.cgf.skirmish.state.outlook import outlook_of
from opfor.cgf.skirmish.state.units import Units, is_moving
from opfor.cgf.skirmish.state.weapons import NO_WEAPON
from opfor.cgf.skirmish.state.world import World
from opfor.cgf.skirmish.weapons.ammunition import Reach, reach_of
from opfor.cgf.skirmish.weapons.armoury import best_weapon
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import (
    LANES,
    Floats,
    Ints,
    Mask,
    any_lane,
    floats,
    ints,
    lane,
    lane_bits,
    lane_numbers,
    least_int,
    least_lane,
    lowest_bit,
    where,
)
from opfor.jit.maths import uniform
from opfor.jit.table import block, cell_at, copy_row

_SIGHTED = Units.names().index("sighted_0")
_MOST_SIGHTED = 4
_CUED, _STRANGERS = 0, 8  # where each list starts in `World.glances`
GLANCES = 16
_SHARING_S = 5.0  # before the rest of a side hears of a new contact
_CALL_S = 20.0  # that a call for fire stands


class _Least(NamedTuple):
    """Each lane's least so far."""

    value: Floats
    slot: Ints


@subroutine
def look(world: World, slot: int) -> None:
    unit, rules, tick = world.units[slot], world.rules[0], world.clocks[0].tick
    unit.looked_tick, unit.look_tick = tick, tick + rules.look_ticks
    if unit.calls_fire_on != NOBODY:
        world.units[unit.calls_fire_on].called_tick, unit.calls_fire_on = tick, NOBODY
    reach = reach_of(outlook_of(world), unit)
    sight_m = min(unit.detection_range_m, rules.visibility_m)
    cued_m = min(max(sight_m, reach.range_m), rules.visibility_m)  # if it is told where to look
    before = unit.sighted_0, unit.sighted_1, unit.sighted_2, unit.sighted_3
    unit.sighted_0 = unit.sighted_1 = unit.sighted_2 = unit.sighted_3 = NOBODY
    for other in before:
        if other != NOBODY and world.units[other].health > 0:
            is_near = distance_m2(unit, world.units[other]) < cued_m * cued_m
            if is_near and is_in_view(world, unit, world.units[other], TOP):
                _see(world, unit, other)

    tries = 4 if unit.sighted_0 == NOBODY else 1
    _sweep(world, unit, reach, sight_m, cued_m, tries)
    for index in range(tries):
        other = world.glances[_CUED + index].slot
        if other != NOBODY and is_in_view(world, unit, world.units[other], TOP):
            _see(world, unit, other)
    for index in range(2):
        other = world.glances[_STRANGERS + index].slot
        if other != NOBODY and _spots(world, unit, world.units[other], sight_m):
            _see(world, unit, other)

    if unit.reported != NOBODY and (
        is_sighted(unit, unit.reported)
        or best_weapon(world, unit, world.units[unit.reported], False) == NO_WEAPON
    ):
        unit.reported = NOBODY
    unit.nearest = unit.sighted_0 if unit.sighted_0 != NOBODY else unit.reported


@inline
def _sweep(
    world: World, unit: Units, reach: Reach, sight_m: float, cued_m: float, tries: int
) -> None:
    """List whom to glance at, and find the unit's threat, lead and reported target."""
    rules, tick, enemies = world.rules[0], world.clocks[0].tick, world.sides[1 - unit.side]
    for index in range(tries):
        world.glances[_CUED + index].slot, world.glances[_CUED + index].rank = NOBODY, 1
    for index in range(2):
        world.glances[_STRANGERS + index].slot, world.glances[_STRANGERS + index].rank = NOBODY, 1
    threat = lead = reported = _Least(floats(FAR_M2), ints(NOBODY))
    # The boxes miss news that spreads within a tick.
    weighs_all = lists_all(world, 1 - unit.side) or rules.step_s > _SHARING_S
    blocks = (enemies.end - enemies.first) // LANES
    if not weighs_all:
        blocks = list_blocks(world, unit, reach, max(cued_m, reach.range_m))
    for index in range(blocks):
        first = enemies.first + index * LANES if weighs_all else world.found[index].slot
        them, known, slots = (
            block(world.units, first),
            block(world.contacts, first),
            lane_numbers() + first,
        )
        is_known, is_prey = is_known_by_all(world, them, known), can_hurt(reach, them)
        is_tracked = is_known & is_fresh(outlook_of(world), known)
        if any_lane(is_known):
            known_m2 = distance_m2(known, unit)
            threat = _lesser(threat, is_known, safety(unit, them, known_m2), slots)
            lead = _lesser(lead, is_known & is_prey, known_m2, slots)
            if reach.has_indirect:
                is_called = them.called_tick > tick - int(_CALL_S / rules.step_s)
                can_shell = is_tracked & is_prey & (known_m2 < reach.range_m * reach.range_m)
                # Blast does most to the soft and the still.
                hardness = floats(1 + 2 * them.protection) * where(is_moving(them), 3.0, 1.0)
                rank = known_m2 * hardness * where(is_called, 0.01, 1.0)
                reported = _lesser(reported, can_shell, rank, slots)

        gap_m2 = distance_m2(them, unit)
        is_near = (them.health > 0) & (gap_m2 < cued_m * cued_m)
        if not any_lane(is_near):
            continue
        is_near &= ~is_sighted(unit, slots)
        draw = _draw(world, unit, them)
        is_fading = known.seen_tick < tick - rules.look_ticks
        is_cued = (them.shared_tick <= tick) & (known.seen_tick > tick - 10 * rules.look_ticks)
        rank = (
            draw
            * (0.1 + 0.9 * gap_m2 / (cued_m * cued_m))
            * where(is_fading & is_tracked, 0.3, 1.0)
        )
        _list(
            world, _CUED, tries, first, where(is_near & is_cued & (is_prey | is_fading), rank, 1.0)
        )
        if any_lane(is_near & ~is_cued):
            chance = spotting_chance(outlook_of(world), unit, them, gap_m2, sight_m, 1.0)
            _list(world, _STRANGERS, 2, first, where(is_near & ~is_cued, draw / chance, 1.0))

    unit.threat, unit.reported, nearest = _least(threat), _least(reported), _least(lead)
    if unit.lead != NOBODY and world.units[unit.lead].health <= 0:
        unit.lead, unit.lead_tick = NOBODY, LONG_AGO
    if nearest != NOBODY:
        unit.lead, seen = nearest, world.contacts[nearest]
        unit.lead_east_m, unit.lead_north_m, unit.lead_tick = (
            seen.east_m,
            seen.north_m,
            seen.seen_tick,
        )


@inline
def _draw(world: World, unit: Units, them: Units) -> Floats:
    clock = world.clocks[0]
    return uniform(
        clock.random_key ^ streams.SPOTTING, clock.tick, ints(them.number) * 40503 + unit.number
    )


@inline
def _spots(world: World, unit: Units, other: Units, sight_m: float) -> bool:
    """It had the luck to spot one in the open. Was that enough for one in this cover?"""
    if not is_in_view(world, unit, other, TOP):
        return False
    concealment = 1.0
    if other.domain == LAND:
        concealment *= 1.0 if is_in_view(world, unit, other, HULL) else HULL_DOWN
        concealment *= IN_COVER if is_in_cover(world, other) else 1.0
    gap_m2 = floats(distance_m2(unit, other))
    chance = spotting_chance(outlook_of(world), unit, other, gap_m2, sight_m, concealment)
    is_spotted: bool = any_lane(_draw(world, unit, other) < chance)
    return is_spotted


@subroutine
def _see(world: World, unit: Units, slot: int) -> None:
    """Tell the side, and keep it as a target if it is one of the nearest that can be hurt."""
    other, tick = world.units[slot], world.clocks[0].tick
    if other.known_health <= 0:
        other.shared_tick = tick + int(_SHARING_S / world.rules[0].step_s)
    other.seen_tick, other.known_health = tick, other.shown_health
    other.known_east_m, other.known_north_m = other.east_m, other.north_m
    if best_weapon(world, unit, other, True) == NO_WEAPON:
        return
    for index in range(_MOST_SIGHTED):
        kept = cell_at(unit, _SIGHTED + index)
        if kept.value == NOBODY:
            kept.value = slot
            return
        if distance_m2(unit, world.units[slot]) < distance_m2(unit, world.units[kept.value]):
            kept.value, slot = slot, kept.value


@inline
def _list(world: World, start: int, count: int, first: int, ranks: Floats) -> None:
    """Keep the few of lowest rank, in order."""
    last = start + count - 1
    waiting = lane_bits(ranks < world.glances[last].rank)
    while waiting:
        index = lowest_bit(waiting)
        waiting &= waiting - 1
        rank, row = lane(ranks, index), last
        if rank < world.glances[last].rank:
            while row > start and rank < world.glances[row - 1].rank:
                copy_row(world.glances[row], world.glances[row - 1])
                row -= 1
            world.glances[row].slot, world.glances[row].rank = first + index, rank


@inline
def _lesser(least: _Least, chosen: Mask, values: Floats, slots: Ints) -> _Least:
    is_less = chosen & (values < least.value)
    return _Least(where(is_less, values, least.value), where(is_less, slots, least.slot))


@inline
def _least(least: _Least) -> int:
    """Ties go to the first slot, so that the width of a vector changes nothing."""
    if not any_lane(least.slot != NOBODY):
        return NOBODY
    return int(least_int(where(least.value == least_lane(least.value), least.slot, NEVER)))
