"""Sets a battle up: copies the scenario's units in, gives them settings and varies their start."""

import numpy as np

from opfor.cgf.skirmish.conduct import HOLD
from opfor.cgf.skirmish.fences import would_cross_a_fence
from opfor.cgf.skirmish.geometry import surface_m
from opfor.cgf.skirmish.state import (
    AIR,
    NEVER,
    OURS,
    SETTING_COLUMNS,
    SIDES,
    THEIRS,
    Units,
    Values,
    World,
)
from opfor.cgf.skirmish.tracks import keep_timetable
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES, Floats, ints, where
from opfor.jit.maths import clip, cos_and_sin, maximum, rotated, uniform
from opfor.jit.table import block, columns_from, copy_row, next_column

_SLOWEST_REACTION_S = 1.5  # of a varied opponent

_settings_of = columns_from("settings", Values)


@subroutine
def start_battle(world: World, written: Units, key: int, varies: bool, settings_row: int) -> None:
    """`settings_row` is added to our units' own, to choose among the controllers of a batch."""
    clock = world.clocks[0]
    clock.tick = clock.shots = clock.ticks_breached = 0
    clock.enemy_health = clock.spells_hurt = clock.next_spell = 0
    clock.random_key, clock.breach_tick = key, NEVER
    for order in range(world.rules[0].orders):
        world.given[order].slot = 0
    for side in range(SIDES):
        state = world.sides[side]
        state.end, state.engaged, state.has_arrived = state.limit, 0, 0
        for slot in range(state.first, state.limit):
            unit = world.units[slot]
            copy_row(unit, written[slot])
            unit.settings_row += settings_row if side == OURS else 0
            load_settings(world, unit)
        for first in range(state.first, state.limit, LANES):
            _place(world, block(world.units, first), varies)
            if varies:
                _vary_forces(world, block(world.units, first), side)
    if world.rules[0].has_timetable:
        keep_timetable(world)


@inline
def load_settings(world: World, unit: Units) -> None:
    for index in range(SETTING_COLUMNS):
        setting = world.settings[unit.settings_row + index].value
        next_column(_settings_of(unit), index).value = setting


@inline
def _vary_forces(world: World, us: Units, side: int) -> None:
    """Real units differ from the scenario's, and real opponents from its controller."""
    rules, key = world.rules[0], world.clocks[0].random_key
    kind = 2 * us.unit_type + side
    us.top_speed_mps *= 1 + rules.value_spread * (2 * uniform(key, -4, kind) - 1)
    us.top_speed_mps = maximum(us.top_speed_mps, us.least_speed_mps)
    us.weapon_range_m *= 1 + rules.value_spread * (2 * uniform(key, -5, kind) - 1)
    us.reload_ticks *= 1 + rules.value_spread * (2 * uniform(key, -6, kind) - 1)
    us.hit_probability *= 1 + rules.value_spread * (2 * uniform(key, -7, kind) - 1)
    if side == THEIRS and rules.opponent_spread:
        us.reaction_ticks += ints(uniform(key, -8, ints(0)) * (_SLOWEST_REACTION_S / rules.step_s))
        stands = (uniform(key, -9, ints(0)) < rules.opponent_spread) & (us.route_end == 0)
        us.stance = where(stands, HOLD, us.stance)


@inline
def _place(world: World, us: Units, varies: bool) -> None:
    rules, floor_m = world.rules[0], surface_m(world, us)
    is_unstated = us.up_m != us.up_m  # NaN
    least_m = where(us.domain == AIR, us.least_height_m, 0)
    us.clearance_m = where(is_unstated, least_m, us.up_m - floor_m)

    east_m, north_m, turn_rad = us.east_m, us.north_m, rules.heading_spread_rad
    if rules.draws_layout:
        east_m = _between(world, us, 0, rules.least_east_m, rules.most_east_m)
        north_m = _between(world, us, 1, rules.least_north_m, rules.most_north_m)
        turn_rad = np.float32(np.pi)
    elif varies:
        spread_m = rules.position_spread_m
        east_m += _between(world, us, 0, -spread_m, spread_m)
        north_m += _between(world, us, 1, -spread_m, spread_m)
    if rules.draws_layout or varies:
        stays = would_cross_a_fence(world, us, east_m, north_m)
        us.east_m = where(stays, us.east_m, clip(east_m, rules.least_east_m, rules.most_east_m))
        north_m = clip(north_m, rules.least_north_m, rules.most_north_m)
        us.north_m = where(stays, us.north_m, north_m)
        cos, sin = cos_and_sin(_between(world, us, 2, -turn_rad, turn_rad))
        us.heading_east, us.heading_north = rotated(us.heading_east, us.heading_north, cos, sin)

    keeps_altitude = (us.domain == AIR) & ~is_unstated
    us.up_m = where(keeps_altitude, us.up_m, surface_m(world, us) + us.clearance_m)
    us.order_east, us.order_north, us.order_up_m = us.heading_east, us.heading_north, us.up_m
    us.east_mps, us.north_mps = us.speed_mps * us.heading_east, us.speed_mps * us.heading_north
    us.start_east_m, us.start_north_m, us.start_up_m = us.east_m, us.north_m, us.up_m
    us.start_speed_mps = us.speed_mps


@inline
def _between(world: World, us: Units, draw: int, low: float, high: float) -> Floats:
    """Draws for the start count down from -1, where no tick's are."""
    return low + (high - low) * uniform(world.clocks[0].random_key, -1 - draw, us.number)
