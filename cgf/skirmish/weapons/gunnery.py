"""The firing stage of a real fight, in which range, movement and cover count, and rounds fly."""

import numpy as np

from opfor.cgf.skirmish.ground.surface import one_height_m
from opfor.cgf.skirmish.sensing.view import eye_m, is_in_cover, is_in_view
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.state import streams
from opfor.cgf.skirmish.state.codes import AIR, HULL, LAND, NOBODY, OURS, PRONE, THEIRS, TOP
from opfor.cgf.skirmish.state.rounds import Rounds, keep_rounds_in_air
from opfor.cgf.skirmish.state.units import Units, is_moving
from opfor.cgf.skirmish.state.weapons import GUIDED, Weapons
from opfor.cgf.skirmish.state.world import World
from opfor.cgf.skirmish.weapons.armoury import change_weapon, hit_share, scatter_m
from opfor.cgf.skirmish.weapons.fire import can_reach, is_loaded, reload, shoot
from opfor.jit.kernel import inline, kernel, subroutine
from opfor.jit.lanes import LANES, lane, lane_bits, lane_numbers, lowest_bit
from opfor.jit.maths import uniform
from opfor.jit.table import block
from opfor.scenarios.schema.units import MOVING_TARGET_SHARE, SUPPRESSED_SHARE

# What each of these leaves of the chance to hit.
_HULL_DOWN, _DUG_IN, _IN_COVER, _LYING_DOWN = 0.45, 0.5, 0.7, 0.6
_MISS_M = 30.0  # how far beyond its target a miss lands
_ROOT_6 = 6**0.5  # the sum of two even draws, times this, has a standard deviation of 1


@kernel
def fire_weapons(world: World) -> None:
    keep_rounds_in_air(world.rounds, world.clocks[0])
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            us = block(world.units, first)
            firing = lane_bits(is_loaded(us) & ((us.fire_at != NOBODY) | (us.shells_place != 0)))
            while firing:
                _fire_one(world, first + lowest_bit(firing))
                firing &= firing - 1
            changing = lane_bits((us.owned != 0) & (us.weapon != us.weapon_wanted))
            while changing:
                change_weapon(world, world.units[first + lowest_bit(changing)])
                changing &= changing - 1
            reload(us)
    for index in range(world.clocks[0].first_new_round):
        _guide(world, world.rounds[index])


@subroutine
def _fire_one(world: World, slot: int) -> None:
    unit = world.units[slot]
    weapon = world.weapons[unit.first_weapon + unit.weapon]
    if world.clocks[0].rounds >= world.rules[0].most_rounds:
        return
    if unit.shells_place:
        fired = shoot(world, slot, np.float32(0))
        _scatter(world, unit, weapon, fired)
    elif can_reach(world, unit):
        enemy = world.units[unit.fire_at]
        fired = shoot(world, slot, np.float32(_hit_share(world, unit, weapon, enemy)))
        fired.up_m += TOP * enemy.height_m * (enemy.domain != AIR)
        if not fired.hit:
            _miss(world, fired, enemy)
    else:
        return
    fired.from_up_m = eye_m(world, unit)
    fired.blast_radius_m = 0 if weapon.is_smoke else weapon.blast_radius_m
    fired.smoke_radius_m = weapon.blast_radius_m if weapon.is_smoke else 0
    east_m, north_m = fired.east_m - unit.east_m, fired.north_m - unit.north_m
    range_m = np.sqrt(east_m * east_m + north_m * north_m + (fired.up_m - unit.up_m) ** 2)
    fired.lands_tick += int(range_m * weapon.ticks_per_m + 0.5)
    if weapon.flight == GUIDED:
        unit.guides_tick = fired.lands_tick


@inline
def _hit_share(world: World, unit: Units, weapon: Weapons, enemy: Units) -> float:
    share = hit_share(weapon, unit, np.sqrt(distance_m2(unit, enemy)))
    if is_moving(enemy) and weapon.far_share < 1 and weapon.flight != GUIDED:
        share *= MOVING_TARGET_SHARE
    if unit.pinned_tick > world.clocks[0].tick:
        share *= SUPPRESSED_SHARE
    if enemy.domain == AIR or not world.rules[0].limits_knowledge:
        return share
    cover = _DUG_IN if enemy.is_dug_in else _LYING_DOWN if enemy.posture == PRONE else 1.0
    if not is_in_view(world, unit, enemy, HULL):
        cover = min(cover, _HULL_DOWN)
    if is_in_cover(world, enemy):
        cover *= _IN_COVER
    return share * cover


@inline
def _scatter(world: World, unit: Units, weapon: Weapons, fired: Rounds) -> None:
    east_m, north_m = unit.shelled_east_m - unit.east_m, unit.shelled_north_m - unit.north_m
    spread_m = _ROOT_6 * scatter_m(weapon, np.sqrt(east_m * east_m + north_m * north_m))
    fired.east_m = unit.shelled_east_m + spread_m * _draw(world, unit, streams.SCATTER_EAST)
    fired.north_m = unit.shelled_north_m + spread_m * _draw(world, unit, streams.SCATTER_NORTH)
    fired.up_m = one_height_m(world, fired.east_m, fired.north_m)


@inline
def _draw(world: World, unit: Units, stream: int) -> float:
    clock = world.clocks[0]
    draws = uniform(clock.random_key ^ stream, clock.tick, lane_numbers() + 16 * unit.number)
    draw: float = lane(draws, 0) + lane(draws, 1) - 1
    return draw


@inline
def _miss(world: World, fired: Rounds, enemy: Units) -> None:
    east_m, north_m = enemy.east_m - fired.from_east_m, enemy.north_m - fired.from_north_m
    beyond = _MISS_M / max(np.sqrt(east_m * east_m + north_m * north_m), 1e-3)
    fired.hit = 0
    fired.east_m, fired.north_m = enemy.east_m + beyond * east_m, enemy.north_m + beyond * north_m
    is_ashore = enemy.domain == LAND
    fired.up_m = one_height_m(world, fired.east_m, fired.north_m) if is_ashore else enemy.up_m


@inline
def _guide(world: World, flying: Rounds) -> None:
    """A missile is lost if its launcher dies or loses sight. That is checked once a second."""
    if not flying.hit or world.weapons[flying.weapon].flight != GUIDED:
        return
    launcher, enemy = world.units[flying.shooter], world.units[flying.target]
    is_checked = (flying.lands_tick - world.clocks[0].tick) % world.rules[0].look_ticks == 0
    is_hidden = is_checked and world.rules[0].limits_knowledge != 0
    if launcher.health <= 0 or (is_hidden and not is_in_view(world, launcher, enemy, TOP)):
        _miss(world, flying, enemy)
