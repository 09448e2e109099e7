"""The stages in which groups take up the positions that their plan chooses, and leave them."""

from opfor.cgf.skirmish.driving.plane import place_of
from opfor.cgf.skirmish.ground.surface import one_height_m
from opfor.cgf.skirmish.orders.spots import find_spot
from opfor.cgf.skirmish.routes.going import wide
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.points import direction, point, size
from opfor.cgf.skirmish.state import reasons
from opfor.cgf.skirmish.state.codes import (
    AIR,
    NO_CONTROLLER,
    NOBODY,
    OURS,
    SEA,
    THEIRS,
)
from opfor.cgf.skirmish.state.driving import NO_COURSE
from opfor.cgf.skirmish.state.intent import Intent, either, load_intent, store_intent
from opfor.cgf.skirmish.state.plans import AS_ORDERED, NO_CHOICE, NO_RULE, TACTICS
from opfor.cgf.skirmish.state.stances import DEFEND, FALL_BACK
from opfor.cgf.skirmish.state.units import Units, is_commanded
from opfor.cgf.skirmish.state.world import World, choice_at
from opfor.jit.kernel import inline, kernel, subroutine
from opfor.jit.lanes import LANES, any_lane, floats, lane_bits, lowest_bit, where
from opfor.jit.maths import maximum, squared
from opfor.jit.table import block

_AT_SPOT_M = 6.0
_COVERS_S = 25.0  # for how long half a group covers the other half's bound
_LEAST_STAY_S = 20.0
_ROUNDS_IN_S = 4.0  # so long before it reaches the place of its approach, it turns for the next
_ANYWHERE_M = 1e9


@kernel
def start_in_positions(world: World) -> None:
    """Prepared groups are there already, and dug in."""
    for slot in range(world.sides[THEIRS].limit):
        unit = world.units[slot]
        if unit.group == NOBODY or not unit.number or unit.controller != TACTICS:
            continue
        choice = world.groups[unit.group].prepared_choice
        if choice != NO_CHOICE and choice_at(world, choice).is_made and unit.carrier == NOBODY:
            find_spot(world, unit, choice, *_area_ordered(world, unit, choice))
            watch = point(unit.watch_east_m, unit.watch_north_m)
            spot = point(unit.spot_east_m, unit.spot_north_m)
            facing = direction(watch - spot, point(unit.heading_east, unit.heading_north))
            rise_m = one_height_m(world, spot.real, spot.imag) - one_height_m(
                world, unit.east_m, unit.north_m
            )
            unit.up_m = unit.start_up_m = unit.order_up_m = unit.up_m + rise_m * (
                unit.domain != SEA
            )
            unit.east_m = unit.start_east_m = spot.real
            unit.north_m = unit.start_north_m = spot.imag
            unit.heading_east = unit.order_east = unit.turret_east = facing.real
            unit.heading_north = unit.order_north = unit.turret_north = facing.imag


@inline
def _area_ordered(world: World, unit: Units, choice: int) -> tuple[complex, float]:
    """That of the order which leaves this choice, and has yet to be given."""
    for index in range(world.rules[0].orders):
        order = world.orders[index]
        if order.action == DEFEND and world.rolls[order.roll + unit.group].choice == choice:
            return point(order.east_m, order.north_m), wide(order.radius_m)
    return 0j, _ANYWHERE_M


@kernel
def keep_to_plan(world: World) -> None:
    tick = world.clocks[0].tick
    for side in (OURS, THEIRS):
        for first in range(world.sides[side].first, world.sides[side].end, LANES):
            us, kept = block(world.units, first), block(world.intents, first)
            has_plan = (us.choice != NO_CHOICE) & is_commanded(us) & (us.track_end == 0)
            has_plan &= (us.controller == TACTICS) | (us.stance == FALL_BACK)
            if not any_lane(has_plan):
                continue
            is_due = (us.sited_choice != us.choice) | (
                us.think_phase == tick % world.rules[0].think_ticks
            )
            waiting = lane_bits(has_plan & is_due)
            while waiting:
                _review(world, world.units[first + lowest_bit(waiting)])
                waiting &= waiting - 1
            has_spot = has_plan & (us.has_spot != 0) & (kept.in_charge == NO_CONTROLLER)
            away_m2 = squared(us.spot_east_m - us.east_m) + squared(us.spot_north_m - us.north_m)
            is_away = away_m2 > squared(
                maximum(floats(_AT_SPOT_M), where(us.domain == AIR, us.arrival_m, 0))
            )
            moves = is_away & (us.sets_off_tick <= tick)
            going = where(us.stance == FALL_BACK, reasons.BOUNDING, reasons.TAKING_POSITION)
            reason = where(moves, going, where(is_away, reasons.COVERING, reasons.IN_POSITION))
            goal = us.spot_east_m, us.spot_north_m, us.up_m
            pace = where(us.stance == FALL_BACK, us.route_pace, 1.0)
            to_spot = Intent(kept.target, kept.fires != 0, moves, *goal, pace, reason)
            store_intent(kept, either(has_spot, to_spot, load_intent(kept)))


@subroutine
def _review(world: World, unit: Units) -> None:
    rules, tick = world.rules[0], world.clocks[0].tick
    group, chosen = world.groups[unit.group], choice_at(world, unit.choice)
    unit.group_fired_tick = group.fired_tick = max(group.fired_tick, unit.fired_tick)
    is_approach = unit.stance != FALL_BACK and unit.choice < unit.last_choice
    if not chosen.is_made:
        unit.choice = unit.choice + 1 if is_approach else NO_CHOICE
        if not is_approach and unit.has_spot:
            _move_on(world, unit)
    elif unit.sited_choice != unit.choice:
        radius_m = wide(unit.post_radius_m) if unit.stance == DEFEND else _ANYWHERE_M
        find_spot(world, unit, unit.choice, point(unit.post_east_m, unit.post_north_m), radius_m)
        covers = unit.stance == FALL_BACK and unit.number % 2 == 0 and unit.nearest != NOBODY
        unit.sets_off_tick = tick + int(_COVERS_S / rules.step_s) * covers
        if unit.stance == FALL_BACK:  # the bound comes before whatever a rule had it do
            unit.movement, unit.moving_rule, unit.reason = AS_ORDERED, NO_RULE, reasons.BOUNDING
    elif unit.stance == FALL_BACK:
        is_there = (
            size(point(unit.spot_east_m, unit.spot_north_m) - place_of(unit)) < 2 * unit.arrival_m
            or unit.moving_rule != NO_RULE  # no rule moves it before it has arrived
        )
        if is_there and unit.choice == unit.last_choice:
            unit.waypoint = unit.route_end
        elif (
            is_there
            and unit.threat != NOBODY
            and (tick - unit.sited_tick) * rules.step_s > _LEAST_STAY_S
        ):
            unit.choice += (
                distance_m2(unit, world.contacts[unit.threat]) < chosen.number * chosen.number
            )
    elif is_approach:
        gap_m = size(point(unit.spot_east_m, unit.spot_north_m) - place_of(unit))
        last = choice_at(world, unit.last_choice)
        is_late = last.is_made != 0 and (tick - unit.sited_tick) * rules.step_s >= last.number
        unit.choice += is_late or gap_m < unit.arrival_m + _ROUNDS_IN_S * unit.top_speed_mps
    elif unit.stance != DEFEND and (tick - unit.sited_tick) * rules.step_s >= chosen.number:
        _move_on(world, unit)


@inline
def _move_on(world: World, unit: Units) -> None:
    """It takes up its route from here, past the waypoints that it has left behind."""
    unit.choice, unit.has_spot, unit.opens_share, unit.marches = NO_CHOICE, 0, 1, NO_COURSE
    if unit.waypoint < unit.route_end:
        last = world.waypoints[unit.route_end - 1]
        end = point(last.east_m, last.north_m)
        while unit.waypoint + 1 < unit.route_end:
            passed = world.waypoints[unit.waypoint]
            if size(point(passed.east_m, passed.north_m) - end) < size(place_of(unit) - end):
                break
            unit.waypoint += 1
