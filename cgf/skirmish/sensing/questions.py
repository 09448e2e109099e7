"""What behaviours may ask about other units. The answers hold only what their side knows."""

from typing import NamedTuple

from opfor.cgf.skirmish.routes.going import wide
from opfor.cgf.skirmish.routes.straight import slowness
from opfor.cgf.skirmish.sensing.detection import detects, sight_m
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.neighbours import neighbours
from opfor.cgf.skirmish.state.codes import NO_CONTROLLER, NOBODY
from opfor.cgf.skirmish.state.contacts import Contacts
from opfor.cgf.skirmish.state.outlook import Outlook
from opfor.cgf.skirmish.state.scratch import SlotList
from opfor.cgf.skirmish.state.units import Own
from opfor.cgf.skirmish.state.world import World, world_of
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES, Floats, Ints, Mask, floats, lane, where
from opfor.jit.maths import minimum, squared
from opfor.jit.table import block, first_row, shifted

_SLOWEST = 6.0  # times as long as easy going would take


class Strength(NamedTuple):
    worth: Floats  # of the armed units, each by its share of health
    east_m: Floats  # their centre, if they have any worth
    north_m: Floats


@inline
def side_of(us: Own) -> int:
    side: int = lane(us.side, 0)
    return side


@inline
def contacts_near(outlook: Outlook, us: Own, reach_m: Floats) -> tuple[SlotList, int]:
    """A list of slots and its length, good until the next question.

    It has every enemy in reach that a unit `detects`, and may have others.
    """
    return neighbours(world_of(outlook), 1 - side_of(us), us, minimum(reach_m, sight_m(us)))


@inline
def contacts_at(outlook: Outlook, us: Own, slots: Ints, asking: Mask) -> Contacts:
    """A lane that does not ask gets any enemy."""
    first = world_of(outlook).sides[1 - side_of(us)].first
    return shifted(outlook.contacts, first)[where(asking, slots - first, 0)]


@inline
def has_engaged(outlook: Outlook, us: Own) -> bool:
    """Whether any unit of the side has fired, or come to the end of its approach."""
    is_engaged: bool = world_of(outlook).sides[side_of(us)].engaged != 0
    return is_engaged


@inline
def count_friends_targets(outlook: Outlook, us: Own) -> None:
    """Bring the contacts' `votes` up to date. Most ticks need none."""
    _count_votes(world_of(outlook), side_of(us))


@inline
def is_under_attack(outlook: Outlook, us: Own) -> Mask:
    """Over DIS, an enemy's target shows only when it shoots."""
    world = world_of(outlook)
    _count_votes(world, 1 - side_of(us))
    whole = block(world.units, first_row(us))
    return (whole.threats if world.rules[0].limits_knowledge else whole.votes) > 0


@inline
def strength_near(outlook: Outlook, us: Own, reach_m: Floats, of_enemy: bool) -> Strength:
    """Of the enemies that each unit detects, or of its friends and itself."""
    world, reach_m = world_of(outlook), minimum(reach_m, sight_m(us))
    total = east_m = north_m = floats(0)
    others, count = neighbours(world, side_of(us) ^ of_enemy, us, reach_m)
    for index in range(count):
        slot = others[index].slot
        other = world.units[slot]
        gap_m2 = distance_m2(us, other)
        counts = (gap_m2 < squared(reach_m)) & (other.written_range_m > 0)
        if of_enemy:
            counts &= detects(outlook, us, slot, gap_m2)
        worth = where(counts, other.value * other.shown_health / other.hit_points, 0)
        total += worth
        east_m += worth * other.east_m
        north_m += worth * other.north_m
    return Strength(total, east_m / total, north_m / total)


@subroutine
def _count_votes(world: World, side: int) -> None:
    """Among the side's enemies."""
    if world.sides[side].has_voted:
        return
    world.sides[side].has_voted = 1
    for first in range(world.sides[1 - side].first, world.sides[1 - side].end, LANES):
        block(world.units, first).votes = block(world.units, first).threats = 0
    first, is_limited = world.sides[side].first, world.rules[0].limits_knowledge
    for index in range(first, first + world.sides[side].living):
        unit = world.units[world.roster[index].slot]
        target = unit.last_shot_at if unit.controller == NO_CONTROLLER else unit.target
        if target != NOBODY:
            world.units[target].votes += 1
        if is_limited and unit.last_shot_at != NOBODY:
            world.units[unit.last_shot_at].threats += 1


@inline
def can_drive_to(outlook: Outlook, unit: Own, east_m: float, north_m: float) -> bool:
    """Straight there, and without great delay."""
    start = wide(unit.east_m), wide(unit.north_m)
    is_quick: bool = slowness(world_of(outlook), unit.mobility, *start, east_m, north_m) < _SLOWEST
    return is_quick
