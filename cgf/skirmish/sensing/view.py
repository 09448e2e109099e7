"""Whether one unit has another in view, past the ground, the trees and the smoke."""

from opfor.cgf.skirmish.ground.sight import is_clear
from opfor.cgf.skirmish.ground.surface import one_cover_at, one_height_m
from opfor.cgf.skirmish.state.codes import AIR, SEA, TOP
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.weapons import MOST_CLOUDS
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES, any_lane, lane_numbers
from opfor.jit.maths import clip
from opfor.jit.table import block
from opfor.scenarios.terrain.ground import Cover

HIDING = (int(Cover.FOREST), int(Cover.TOWN))


@inline
def base_m(world: World, unit: Units) -> float:
    """Where it stands on our ground, which another simulator's never quite matches."""
    if unit.domain == SEA:
        return 0.0
    ground_m = float(one_height_m(world, unit.east_m, unit.north_m))
    if unit.domain == AIR:
        return max(float(unit.up_m), ground_m + 1)
    return ground_m + max(float(unit.clearance_m), 0.0)


@inline
def eye_m(world: World, unit: Units) -> float:
    """Its sights and its muzzle, so that whoever it can see can see it."""
    up_m: float = base_m(world, unit) + TOP * unit.height_m * (unit.domain != AIR)
    return up_m


@inline
def is_in_cover(world: World, unit: Units) -> bool:
    return one_cover_at(world, unit.east_m, unit.north_m) in HIDING


@subroutine
def is_in_view(world: World, unit: Units, other: Units, part: float) -> bool:
    from_m = eye_m(world, unit)
    to_m = base_m(world, other) + part * other.height_m * (other.domain != AIR)
    if not is_clear(world, unit.east_m, unit.north_m, from_m, other.east_m, other.north_m, to_m):
        return False
    clock = world.clocks[0]
    if clock.smoke_clears_tick <= clock.tick:
        return True
    east_m, north_m = other.east_m - unit.east_m, other.north_m - unit.north_m
    up_m, laid = to_m - from_m, min(clock.clouds, MOST_CLOUDS)
    per_m2 = 1 / max(east_m * east_m + north_m * north_m + up_m * up_m, 1e-6)
    for first in range(0, laid, LANES):
        clouds = block(world.clouds, first)
        x, y, z = clouds.east_m - unit.east_m, clouds.north_m - unit.north_m, clouds.up_m - from_m
        along = clip((x * east_m + y * north_m + z * up_m) * per_m2, 0, 1)
        x, y, z = x - along * east_m, y - along * north_m, z - along * up_m
        is_there = (clouds.clears_tick > clock.tick) & (lane_numbers() + first < laid)
        if any_lane(is_there & (x * x + y * y + z * z < clouds.radius_m * clouds.radius_m)):
            return False
    return True
