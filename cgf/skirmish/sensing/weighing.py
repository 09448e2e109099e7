"""Which enemies matter to a unit, and the blocks of a large force that may hold one.

A block is passed over only if nobody in it could change the look, so the bits stay the same.
"""

from opfor.cgf.skirmish.spatial.boxes import gap_to_boxes_m
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.state.codes import ARMOURED, FAR_M2, NOBODY, OURS, THEIRS
from opfor.cgf.skirmish.state.contacts import Contacts
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.world import World
from opfor.cgf.skirmish.weapons.ammunition import Reach
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import (
    LANES,
    Floats,
    Mask,
    floats,
    lane_bits,
    lane_numbers,
    least_lane,
    lowest_bit,
    sqrt,
    where,
)
from opfor.jit.maths import maximum, squared
from opfor.jit.table import block


@inline
def is_known_by_all(world: World, them: Units, known: Contacts) -> Mask:
    return (them.health > 0) & (known.health > 0) & (known.shared_tick <= world.clocks[0].tick)


@inline
def can_hurt(reach: Reach, them: Units) -> Mask:
    is_prey = ((them.domain & reach.engages) != 0) & (them.side_armour < reach.most_damage)
    return is_prey & ((them.protection != ARMOURED) | reach.hurts_armour)


@inline
def safety(unit: Units, them: Units, known_m2: Floats) -> Floats:
    """The square of the unit's distance from each, in that one's weapon ranges."""
    danger_m = where((them.engages & unit.domain) != 0, them.written_range_m, 0.0) + 1
    return known_m2 / (danger_m * danger_m)


@subroutine
def note_contacts_in_boxes(world: World) -> None:
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            them, known = block(world.units, first), block(world.contacts, first)
            box, is_known = world.boxes[first // LANES], (them.health > 0) & (known.health > 0)
            box.danger_m = -least_lane(where(is_known, -(them.written_range_m + 1), 0.0))
            box.stray_m = -least_lane(where(is_known, -sqrt(distance_m2(them, known)), 0.0))


@subroutine
def list_blocks(world: World, unit: Units, reach: Reach, within_m: float) -> int:
    """Those with anyone that near, or who may be a worse threat or a nearer lead than the last.

    Their first slots go in `World.found`, in order. It returns how many there are.
    """
    least_safety = least_m2 = FAR_M2
    for slot in (unit.threat, unit.lead):
        if slot != NOBODY:
            first = slot // LANES * LANES
            them, known = block(world.units, first), block(world.contacts, first)
            is_known, known_m2 = is_known_by_all(world, them, known), distance_m2(known, unit)
            safeties = where(is_known, safety(unit, them, known_m2), FAR_M2)
            least_safety = min(least_safety, least_lane(safeties))
            gaps_m2 = where(is_known & can_hurt(reach, them), known_m2, FAR_M2)
            least_m2 = min(least_m2, least_lane(gaps_m2))
    enemies = world.sides[1 - unit.side]
    count, end = 0, enemies.end // LANES
    for row in range(enemies.first // LANES, end, LANES):
        boxes = block(world.boxes, row)
        gap_m = 0.999 * gap_to_boxes_m(unit, boxes) - 1.001 * boxes.stray_m - 1  # beyond rounding
        gap_m2 = squared(maximum(gap_m, floats(0)))
        may_win = (gap_m2 <= least_m2) | (gap_m2 <= least_safety * squared(boxes.danger_m))
        matters = (gap_m <= within_m) | (may_win & (boxes.danger_m > 0))
        waiting = lane_bits(matters & (lane_numbers() + row < end))
        while waiting:
            world.found[count].slot = (row + lowest_bit(waiting)) * LANES
            count, waiting = count + 1, waiting & (waiting - 1)
    return count
