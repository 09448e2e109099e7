"""A box round each block of units, by which a search skips the blocks that are far away."""

from opfor.cgf.skirmish.state.codes import FAR_M2
from opfor.cgf.skirmish.state.scratch import Boxes
from opfor.cgf.skirmish.state.units import Own, Units
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES, Floats, Mask, floats, least_lane, sqrt, where
from opfor.jit.maths import maximum, squared
from opfor.jit.table import block

Box = tuple[float, float, float, float]  # its west, east, south and north edges


@inline
def box_round(us: Own, chosen: Mask, margin_m: Floats) -> Box:
    """With nobody chosen, nothing is inside it."""
    return (
        least_lane(where(chosen, us.east_m - margin_m, FAR_M2)),
        -least_lane(where(chosen, -(us.east_m + margin_m), FAR_M2)),
        least_lane(where(chosen, us.north_m - margin_m, FAR_M2)),
        -least_lane(where(chosen, -(us.north_m + margin_m), FAR_M2)),
    )


@inline
def is_inside(box: Box, them: Units) -> Mask:
    is_between = (them.east_m >= box[0]) & (them.east_m <= box[1])
    return is_between & (them.north_m >= box[2]) & (them.north_m <= box[3])


@inline
def overlaps(box: Box, others: Boxes) -> Mask:
    is_between = (others.east_m >= box[0]) & (others.west_m <= box[1])
    return is_between & (others.north_m >= box[2]) & (others.south_m <= box[3])


@inline
def gap_to_boxes_m(unit: Units, boxes: Boxes) -> Floats:
    across_m = maximum(boxes.west_m - unit.east_m, unit.east_m - boxes.east_m)
    along_m = maximum(boxes.south_m - unit.north_m, unit.north_m - boxes.north_m)
    return sqrt(squared(maximum(across_m, floats(0))) + squared(maximum(along_m, floats(0))))


@subroutine
def fit_boxes(world: World, side: int) -> bool:
    """Also notes the side's extent. Says whether its blocks are too scattered for boxes to help."""
    state, rules = world.sides[side], world.rules[0]
    west_m, east_m, south_m, north_m, area_m2 = FAR_M2, -FAR_M2, FAR_M2, -FAR_M2, 0.0
    for first in range(state.first, state.end, LANES):
        them, box = block(world.units, first), world.boxes[first // LANES]
        edges = box_round(them, them.health > 0, floats(0))
        box.west_m, box.east_m, box.south_m, box.north_m = edges
        west_m, east_m = min(box.west_m, west_m), max(box.east_m, east_m)
        south_m, north_m = min(box.south_m, south_m), max(box.north_m, north_m)
        area_m2 += max(box.east_m - box.west_m, 0) * max(box.north_m - box.south_m, 0)
    # One remote unit on another continent must not put all the rest in one square of a grid.
    state.west_m, state.south_m = max(west_m, rules.least_east_m), max(south_m, rules.least_north_m)
    state.across_m = max(min(east_m, rules.most_east_m) - state.west_m, 1)
    state.along_m = max(min(north_m, rules.most_north_m) - state.south_m, 1)
    is_scattered: bool = area_m2 >= rules.most_overlap * state.across_m * state.along_m
    return is_scattered
