"""How standing orders and a handicap change what a unit's controller would have it do."""

from opfor.cgf.skirmish.sensing.questions import contacts_at
from opfor.cgf.skirmish.state import reasons, streams
from opfor.cgf.skirmish.state.codes import NO_CONTROLLER, NOBODY, OURS, THEIRS
from opfor.cgf.skirmish.state.intent import Intent, either, load_intent, making_for, store_intent
from opfor.cgf.skirmish.state.outlook import Outlook, outlook_of
from opfor.cgf.skirmish.state.plans import TACTICS
from opfor.cgf.skirmish.state.stances import (
    ADVANCE,
    ATTACK,
    DEFEND,
    ESCORT,
    FALL_BACK,
    HOLD,
    MOVE,
    PATROL,
    WITHDRAW,
)
from opfor.cgf.skirmish.state.units import Own, is_commanded, own
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, kernel
from opfor.jit.lanes import LANES, Ints, any_lane, ints, sqrt, where
from opfor.jit.maths import maximum, squared, uniform
from opfor.jit.table import block

_CLOSE_ESCORT = 0.1  # of its weapon range
_WHIM_S = 5.0  # a poor judge keeps to a rash choice for this long


@inline
def who_decides(world: World, first: int, charger: int) -> Ints:
    """The controller that each unit listens to in this tick. `charger` is the one that chases."""
    us, clock = block(world.units, first), world.clocks[0]
    chosen = where(us.stance == ATTACK, charger, us.controller)
    chosen = where(us.controller == TACTICS, NO_CONTROLLER, chosen)  # they start from their orders
    if any_lane(us.rashness > 0):
        spell = streams.FIRST_WHIM + int(clock.tick * world.rules[0].step_s / _WHIM_S)
        chosen = where(uniform(clock.random_key, spell, us.number) < us.rashness, charger, chosen)
    is_passing = (us.stance == ADVANCE) | (us.stance == PATROL)
    is_aloof = is_passing & (us.nearest_m2 > squared(us.seek_range_m))
    is_aloof |= (us.stance == HOLD) | (us.stance == MOVE) | (us.stance == WITHDRAW)
    is_aloof |= us.stance == FALL_BACK
    us.waypoint = where(
        (us.stance == PATROL) & (us.waypoint == us.route_end), us.route_start, us.waypoint
    )
    return where(is_aloof | (us.nearest == NOBODY), NO_CONTROLLER, chosen)


@kernel
def obey(world: World) -> None:
    """The stage that bends each intent to its unit's orders."""
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            us, kept = own(block(world.units, first)), block(world.intents, first)
            intent = _withdraw(outlook_of(world), us, _guard(world, us, load_intent(kept)))
            store_intent(kept, _snap(us, kept.in_charge, intent))


@inline
def _snap(us: Own, in_charge: Ints, intent: Intent) -> Intent:
    """A unit that is kept from its own plan still fires at whoever is in reach."""
    is_bound = (in_charge == NO_CONTROLLER) | (us.stance == DEFEND) | (us.stance == ESCORT)
    is_bound &= (us.nearest != NOBODY) & ~intent.fires & (in_charge != TACTICS)
    snaps = is_bound & (us.nearest_m2 <= squared(us.weapon_range_m)) & (us.reload_left_ticks == 0)
    target = where(snaps | (is_bound & (intent.target == NOBODY)), us.nearest, intent.target)
    return Intent(target, (intent.fires | snaps) & (us.holds_fire == 0), *intent[2:])


@inline
def _guard(world: World, us: Own, intent: Intent) -> Intent:
    """A guard fights as it likes inside its circle, stops at the edge, and goes back if outside."""
    escorts = us.stance == ESCORT
    guards = is_commanded(us) & (escorts | (us.stance == DEFEND))
    if not any_lane(guards):
        return intent
    east_m = where(escorts, world.tallies[0].ward_east_m, us.post_east_m)
    north_m = where(escorts, world.tallies[0].ward_north_m, us.post_north_m)
    out_east_m, out_north_m = us.east_m - east_m, us.north_m - north_m
    out_m = sqrt(squared(out_east_m) + squared(out_north_m))
    # With no enemy in sight an escort closes up, or it would trail a weapon range behind.
    close_m = maximum(_CLOSE_ESCORT * us.post_radius_m, 4 * us.arrival_m)
    radius_m = where(escorts & (us.nearest == NOBODY), close_m, us.post_radius_m)
    # It needs room to stop or turn, so it gives up a little before the edge.
    edge_m = maximum(radius_m - us.arrival_m, 0.5 * radius_m)
    goal_m2 = squared(intent.east_m - east_m) + squared(intent.north_m - north_m)
    strays = guards & intent.moves & (out_m > edge_m) & (goal_m2 > squared(edge_m))
    was_returning = us.reason == reasons.RETURNING
    returns = guards & (out_m > where(was_returning, edge_m, radius_m))

    never = guards & ~guards
    stop = Intent(intent.target, intent.fires, never, *intent[3:7], ints(reasons.HOLDING))
    return making_for(us, either(strays, stop, intent), returns, east_m, north_m, reasons.RETURNING)


@inline
def _withdraw(outlook: Outlook, us: Own, intent: Intent) -> Intent:
    """With no route to withdraw by, a unit heads straight away from its threat."""
    flees = (us.stance == WITHDRAW) & (us.route_end == 0) & (us.threat != NOBODY)
    if not any_lane(flees):
        return intent
    enemy = contacts_at(outlook, us, us.threat, flees)
    east_m, north_m = 2 * us.east_m - enemy.east_m, 2 * us.north_m - enemy.north_m
    away = making_for(us, intent, flees, east_m, north_m, reasons.WITHDRAWING)
    return Intent(*away[:6], where(flees, us.route_pace, away.pace), away.reason)
