"""The sensing stage when knowledge is perfect. It finds each unit's nearest enemy."""

from opfor.cgf.skirmish.sensing.detection import sight_m
from opfor.cgf.skirmish.sensing.influence import is_refresh_due, refresh_map
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.neighbours import lists_all, neighbours, prepare_searches
from opfor.cgf.skirmish.state.charts import charts_of
from opfor.cgf.skirmish.state.codes import (
    AIR,
    FAR_M2,
    LAND,
    NOBODY,
    OURS,
    SEA,
    SHOWN_HEALTH,
    THEIRS,
)
from opfor.cgf.skirmish.state.outlook import outlook_of
from opfor.cgf.skirmish.state.stances import WITHDRAW
from opfor.cgf.skirmish.state.units import Units, damage_level, is_commanded
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, kernel, subroutine
from opfor.jit.lanes import LANES, Floats, Ints, any_lane, floats, ints, sqrt, where
from opfor.jit.maths import minimum
from opfor.jit.table import block


@kernel
def sense(world: World) -> None:
    is_map_due = is_refresh_due(outlook_of(world))
    for side in (OURS, THEIRS):
        state = world.sides[side]
        for first in range(state.first, state.end, LANES):
            show(world, block(world.units, first))
        if is_map_due:
            refresh_map(charts_of(world), side, state.first, state.end)
    if not (lists_all(world, OURS) and lists_all(world, THEIRS)):
        prepare_searches(world)
    for side in (OURS, THEIRS):
        world.sides[side].has_voted = 0
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            _find_nearest(world, 1 - side, block(world.units, first))


@inline
def show(world: World, us: Units) -> None:
    us.shown_health = us.health
    if world.rules[0].limits_knowledge:
        level, shown = damage_level(us), floats(0)
        for each in range(len(SHOWN_HEALTH)):
            shown = where(level == each, SHOWN_HEALTH[each], shown)
        us.shown_health = shown * us.hit_points


@inline
def _find_nearest(world: World, enemy_side: int, us: Units) -> None:
    """A unit with nothing to fire looks only to flee."""
    looks = is_commanded(us) & ((us.rounds > 0) | (us.stance == WITHDRAW))
    reach_m = where(looks, sight_m(us), 0.0)
    nearest, nearest_m2 = ints(NOBODY), reach_m * reach_m
    if any_lane(looks):
        heeded = where(us.stance == WITHDRAW, LAND | SEA | AIR, us.engages)
        if not lists_all(world, enemy_side):
            reach_m = minimum(_last_nearest_m(world, enemy_side, us, heeded), reach_m)
        enemies, count = neighbours(world, enemy_side, us, reach_m)
        for index in range(count):
            slot = enemies[index].slot
            is_heeded = (heeded & world.units[slot].domain) != 0
            gap_m2 = where(is_heeded, distance_m2(us, world.units[slot]), FAR_M2)
            nearest = where(gap_m2 < nearest_m2, slot, nearest)
            nearest_m2 = minimum(gap_m2, nearest_m2)  # so that no turn waits for a comparison
    us.nearest, us.threat, us.nearest_m2 = nearest, nearest, nearest_m2


@subroutine
def _last_nearest_m(world: World, enemy_side: int, us: Units, heeded: Ints) -> Floats:
    """Any living enemy bounds the search, and the last tick's nearest bounds it best."""
    enemies = world.sides[enemy_side]
    is_there = (us.nearest >= enemies.first) & (us.nearest < enemies.end)
    enemy = world.units[where(is_there, us.nearest, 0)]
    is_there &= (enemy.health > 0) & ((heeded & enemy.domain) != 0)
    return where(is_there, sqrt(distance_m2(us, enemy)) + 1, FAR_M2)
