"""Finds the spot where one unit stands, within its group's position."""

from opfor.cgf.skirmish.driving.plane import on_map, place_of
from opfor.cgf.skirmish.ground.sight import is_clear
from opfor.cgf.skirmish.ground.surface import one_height_m
from opfor.cgf.skirmish.routes.going import CLOSED, cost_at
from opfor.cgf.skirmish.routes.reach import reachable
from opfor.cgf.skirmish.spatial.points import direction, point, size
from opfor.cgf.skirmish.state.codes import (
    HULL,
    LAND,
    TOP,
)
from opfor.cgf.skirmish.state.plans import NO_CHOICE
from opfor.cgf.skirmish.state.stances import FALL_BACK
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.world import World, choice_at
from opfor.jit.kernel import inline, subroutine

_LOOKS_ROUND_M = 35.0  # from its place in the line, for a spot that sees its field of fire
_FRONT_M = 1000.0
_CLOSED, _BLIND, _IN_THE_OPEN, _HULL_DOWN = range(-1, 3)  # spots, from worst to best
# Ahead and to the left, as shares of that distance.
_SPOTS = (
    (0.0, 0.0),
    (0.5, 0.0),
    (-0.5, 0.0),
    (1.0, 0.0),
    (-1.0, 0.0),
    (0.5, 0.6),
    (0.5, -0.6),
    (2.0, 0.0),
)


@subroutine
def find_spot(world: World, unit: Units, choice: int, centre: complex, radius_m: float) -> None:
    """Its place in a line that faces the field of fire, and there the best of a few spots."""
    chosen, start = choice_at(world, choice), place_of(unit)
    middle = point(chosen.east_m, chosen.north_m)
    watch = point(chosen.watch_east_m, chosen.watch_north_m)
    facing = direction(watch - middle, point(unit.heading_east, unit.heading_north))
    if watch == middle:  # it has no field of fire, so it watches its front
        watch += facing * _FRONT_M
    abreast_m = unit.written_left_m if unit.written_left_m else unit.written_ahead_m
    place = middle + facing * point(0.0, abreast_m)
    most_m = max(radius_m - unit.arrival_m - 2 * _LOOKS_ROUND_M, 0.4 * radius_m)
    if size(place - centre) > most_m:
        place = centre + direction(place - centre, 0j) * most_m
    place = spot = on_map(world, place)
    best, within_m = -1, max(radius_m - unit.arrival_m, 0.5 * radius_m)
    for ahead, left in _SPOTS:
        tried = on_map(world, place + facing * point(ahead, left) * _LOOKS_ROUND_M)
        if unit.domain == LAND and best < _HULL_DOWN and size(tried - centre) <= within_m:
            merit = _merit(world, unit, tried, watch)
            if merit > best:
                spot, best = tried, merit
    unit.spot_east_m, unit.spot_north_m = reachable(
        world, unit.mobility, start.real, start.imag, spot.real, spot.imag
    )
    unit.watch_east_m, unit.watch_north_m = watch.real, watch.imag
    if unit.stance == FALL_BACK or unit.sited_choice == NO_CHOICE:  # else time runs from its order
        unit.sited_tick = world.clocks[0].tick
    unit.sited_choice, unit.has_spot, unit.opens_share = choice, 1, chosen.opens_share


@inline
def _merit(world: World, unit: Units, spot: complex, watch: complex) -> int:
    if cost_at(world, unit.mobility, spot.real, spot.imag) == CLOSED:
        return _CLOSED
    ground_m = one_height_m(world, spot.real, spot.imag)
    mark = watch.real, watch.imag, one_height_m(world, watch.real, watch.imag) + 2
    if not is_clear(world, spot.real, spot.imag, ground_m + TOP * unit.height_m, *mark):
        return _BLIND
    shows_hull = is_clear(world, spot.real, spot.imag, ground_m + HULL * unit.height_m, *mark)
    return _IN_THE_OPEN if shows_hull else _HULL_DOWN
