"""The sensing stage when knowledge is limited: units look round, and sides keep their contacts."""

from opfor.cgf.skirmish.sensing.detection import is_fresh
from opfor.cgf.skirmish.sensing.influence import is_refresh_due, refresh_map
from opfor.cgf.skirmish.sensing.looking import look
from opfor.cgf.skirmish.sensing.sense import show
from opfor.cgf.skirmish.sensing.weighing import note_contacts_in_boxes
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.neighbours import lists_all, prepare_searches
from opfor.cgf.skirmish.state.charts import charts_of
from opfor.cgf.skirmish.state.codes import (
    FAR_M2,
    KNEELING,
    NOBODY,
    OURS,
    PERSON,
    PRONE,
    RUNNING,
    STANDING,
    THEIRS,
    WALKING,
)
from opfor.cgf.skirmish.state.contacts import Contacts
from opfor.cgf.skirmish.state.outlook import outlook_of
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, kernel
from opfor.jit.lanes import LANES, any_lane, ints, lane_bits, lowest_bit, where
from opfor.jit.maths import maximum, squared
from opfor.jit.table import block

_FORGET_S = 180.0
_HOLE_M = 15.0  # a unit is dug in until it has gone this far
_WALKING_SHARE = 0.6  # of a person's top speed


@kernel
def keep_watch(world: World) -> None:
    tick = world.clocks[0].tick
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            show(world, block(world.units, first))
            _take_posture(world, block(world.units, first))
    if not (lists_all(world, OURS) and lists_all(world, THEIRS)):
        prepare_searches(world)
        note_contacts_in_boxes(world)
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            us = block(world.units, first)
            # A unit looks at once when a round comes near, or when its target is no more.
            is_due = (us.look_tick <= tick) | (us.shot_at_tick >= us.looked_tick)
            if any_lane(us.nearest != NOBODY):
                is_gone = world.units[maximum(us.nearest, ints(0))].health <= 0
                is_due |= (us.nearest != NOBODY) & is_gone
            is_watching = (us.health > 0) & (us.group != NOBODY)
            us.nearest = where(is_watching, us.nearest, NOBODY)
            waiting = lane_bits(is_due & is_watching)
            while waiting:
                look(world, first + lowest_bit(waiting))
                waiting &= waiting - 1
    is_map_due = is_refresh_due(outlook_of(world))
    for side in (OURS, THEIRS):
        state = world.sides[side]
        state.has_voted = 0
        for first in range(state.first, state.end, LANES):
            us = block(world.units, first)
            _track(world, us, block(world.contacts, first))
            if any_lane(us.nearest != NOBODY):
                us.nearest_m2 = distance_m2(us, world.units[maximum(us.nearest, ints(0))])
            us.nearest_m2 = where(us.nearest == NOBODY, FAR_M2, us.nearest_m2)
        if is_map_due:
            refresh_map(charts_of(world), side, state.first, state.end)


@inline
def _track(world: World, us: Units, known: Contacts) -> None:
    """A contact follows its unit while someone sees it, and then stays where that was.

    News of a kill travels, whether or not anyone sees it.
    """
    if not any_lane(us.known_health > 0):
        return
    is_seen = is_fresh(outlook_of(world), known) & (us.health > 0)
    is_kept = us.seen_tick > world.clocks[0].tick - int(_FORGET_S / world.rules[0].step_s)
    health = where(is_seen, us.shown_health, us.known_health)
    us.known_health = where(is_kept & (us.health > 0) & (us.known_health > 0), health, 0)
    us.known_east_m = where(is_seen, us.east_m, us.known_east_m)
    us.known_north_m = where(is_seen, us.north_m, us.known_north_m)
    us.known_up_m = where(is_seen, us.up_m, us.known_up_m)
    us.known_east_mps = where(is_seen, us.east_mps, us.known_east_mps)
    us.known_north_mps = where(is_seen, us.north_mps, us.known_north_mps)
    us.known_up_mps = where(is_seen, us.up_mps, us.known_up_mps)


@inline
def _take_posture(world: World, us: Units) -> None:
    """A halted soldier kneels to fight, and lies down under fire."""
    if any_lane(us.is_dug_in != 0):
        gone_m2 = squared(us.east_m - us.start_east_m) + squared(us.north_m - us.start_north_m)
        us.is_dug_in = where(gone_m2 > _HOLE_M * _HOLE_M, 0, us.is_dug_in)
    is_ours = (us.protection == PERSON) & (us.group != NOBODY)
    if any_lane(is_ours):
        moving = where(abs(us.speed_mps) > _WALKING_SHARE * us.top_speed_mps, RUNNING, WALKING)
        still = where((us.nearest != NOBODY) | (us.threat != NOBODY), KNEELING, STANDING)
        still = where(us.pinned_tick > world.clocks[0].tick, PRONE, still)
        us.posture = where(is_ours, where(abs(us.speed_mps) > 0.1, moving, still), us.posture)
