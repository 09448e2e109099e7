"""The second stage of a tick: every commanded unit gets an order, all from the same state."""

from collections.abc import Callable

from opfor.cgf.skirmish.controllers import DESIGNS
from opfor.cgf.skirmish.design import Decide
from opfor.cgf.skirmish.sense import is_commanded
from opfor.cgf.skirmish.state import NOBODY, OURS, THEIRS, World
from opfor.cgf.skirmish.steering import Intent, either, steer
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES, any_lane, ints, where
from opfor.jit.table import block

CONTROLLER_NUMBERS = {design.kind: number for number, design in enumerate(DESIGNS, 1)}

Consult = Callable[[World, int, int], Intent]


@inline
def _follow_route(world: World, side: int, first: int) -> Intent:
    """What a unit with no enemy does: go to its next waypoint, or else hold."""
    us = block(world.units, first)
    east_m, north_m = us.east_m, us.north_m
    moves = is_commanded(us) & (us.nearest == NOBODY) & (us.waypoint < us.route_end)
    if any_lane(moves):
        waypoint = world.waypoints[us.waypoint]
        east_m, north_m = waypoint.east_m, waypoint.north_m
        to_east_m, to_north_m = east_m - us.east_m, north_m - us.north_m
        left_m2 = to_east_m * to_east_m + to_north_m * to_north_m
        us.waypoint += ints(moves & (left_m2 <= us.arrival_m * us.arrival_m))
    never = where(moves, False, False)
    return Intent(ints(NOBODY), never, moves, east_m, north_m, us.up_m, us.route_pace)


def _adding(controller: Decide, number: int, others: Consult) -> Consult:
    @inline
    def consult(world: World, side: int, first: int) -> Intent:
        intent, us = others(world, side, first), block(world.units, first)
        asking = (us.controller == number) & (us.nearest != NOBODY)
        if any_lane(asking):
            intent = either(asking, controller(world, side, first, asking), intent)
        return intent

    return consult


# numba cannot call through a list of functions, so they are chained before it compiles.
_consult: Consult = _follow_route
for _design in DESIGNS:
    _consult = _adding(_design.decide, CONTROLLER_NUMBERS[_design.kind], _consult)


@subroutine
def decide(world: World) -> None:
    for side in (OURS, THEIRS):
        has_fired = False
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            intent = _consult(world, side, first)
            steer(world, side, first, intent)
            has_fired |= any_lane(intent.fires)
        world.sides[side].engaged |= world.sides[side].has_arrived | has_fired
