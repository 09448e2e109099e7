"""What a unit has in mind as it goes through its rules."""

from typing import NamedTuple

import numpy as np

from opfor.cgf.skirmish.ground.surface import one_height_m
from opfor.cgf.skirmish.routes.going import wide
from opfor.cgf.skirmish.spatial.geometry import distance_m2
from opfor.cgf.skirmish.spatial.points import point, size
from opfor.cgf.skirmish.state.codes import AIR, NOBODY, TOP
from opfor.cgf.skirmish.state.outlook import Outlook
from opfor.cgf.skirmish.state.plans import GOES, STANDS
from opfor.cgf.skirmish.state.stances import FALL_BACK
from opfor.cgf.skirmish.state.units import Own
from opfor.cgf.skirmish.weapons.ammunition import reach_of
from opfor.jit.kernel import inline


class Situation(NamedTuple):
    lane: int
    range_m: float  # of its longest weapon that can still fire
    target_m: float  # to the nearest that it can fire at, or else infinite
    threat_m: float
    threats_range_m: float  # against this unit
    # The enemy that concerns it most: its target, else the threat, else its lead.
    knows_enemy: bool
    enemy: complex  # east is real, and north imaginary
    enemy_up_m: float  # its sights
    here: complex


@inline
def situation_of(outlook: Outlook, unit: Own, index: int) -> Situation:
    target_m, threat_m, threats_range_m = np.inf, np.inf, 0.0
    if unit.nearest != NOBODY:
        target_m = np.sqrt(wide(unit.nearest_m2))
    if unit.threat != NOBODY:
        threat = outlook.contacts[unit.threat]
        threat_m = np.sqrt(wide(distance_m2(unit, threat)))
        threats_range_m = wide(threat.weapon_range_m if threat.engages & unit.domain else 0)
    slot = unit.nearest if unit.nearest != NOBODY else unit.threat
    enemy, up_m = point(unit.lead_east_m, unit.lead_north_m), 0.0
    knows = slot != NOBODY or unit.lead_tick >= 0
    if slot != NOBODY:
        enemy = point(outlook.contacts[slot].east_m, outlook.contacts[slot].north_m)
    if knows:
        up_m = _sights_m(outlook, slot, enemy)
    range_m = wide(reach_of(outlook, unit).range_m)
    here = point(unit.east_m, unit.north_m)
    return Situation(index, range_m, target_m, threat_m, threats_range_m, knows, enemy, up_m, here)


@inline
def facing_threat(outlook: Outlook, unit: Own, now: Situation) -> Situation:
    """The same, but concerned with the threat before any target."""
    if unit.threat == NOBODY:
        return now
    enemy = point(outlook.contacts[unit.threat].east_m, outlook.contacts[unit.threat].north_m)
    return _concerned_with(outlook, now, unit.threat, enemy)


@inline
def watching(outlook: Outlook, unit: Own, now: Situation) -> Situation:
    """If it is in its position, it takes the middle of its field of fire for the enemy."""
    spot = point(unit.spot_east_m, unit.spot_north_m)
    if not unit.has_spot or size(spot - now.here) > unit.arrival_m:
        return now
    return _concerned_with(outlook, now, NOBODY, point(unit.watch_east_m, unit.watch_north_m))


@inline
def _concerned_with(outlook: Outlook, now: Situation, slot: int, place: complex) -> Situation:
    ranges = now.range_m, now.target_m, now.threat_m, now.threats_range_m
    return Situation(now.lane, *ranges, True, place, _sights_m(outlook, slot, place), now.here)


@inline
def seconds_since(outlook: Outlook, tick: int) -> float:
    seconds: float = (outlook.clocks[0].tick - wide(tick)) * outlook.rules[0].step_s
    return seconds


@inline
def tick_in(outlook: Outlook, seconds: float) -> int:
    return int(outlook.clocks[0].tick + seconds / outlook.rules[0].step_s)


@inline
def go(unit: Own, place: complex, reason: int) -> bool:
    unit.movement, unit.why, unit.to_up_m = GOES, reason, np.nan
    unit.to_east_m, unit.to_north_m = place.real, place.imag
    return True


@inline
def stand(unit: Own, reason: int) -> bool:
    unit.movement, unit.why = STANDS, reason
    return True


@inline
def go_and_stay(
    outlook: Outlook, unit: Own, now: Situation, place: complex, stay_s: float, reason: int
) -> bool:
    """The rule then holds until the unit has had time to get there, and to stay so long."""
    way_s = 3 + size(place - now.here) / (0.4 * unit.top_speed_mps + 0.1)
    unit.busy_tick = tick_in(outlook, way_s + stay_s)
    return go(unit, place, reason)


@inline
def make_it_its_spot(unit: Own, place: complex) -> None:
    """So that its orders do not send it back to where it was. One that falls back has no say."""
    if unit.stance != FALL_BACK:
        unit.spot_east_m, unit.spot_north_m = place.real, place.imag


@inline
def _sights_m(outlook: Outlook, slot: int, place: complex) -> float:
    ground_m = wide(one_height_m(outlook, place.real, place.imag))
    if slot == NOBODY:
        return float(ground_m + 2)
    seen = outlook.contacts[slot]
    return float(max(seen.up_m, ground_m) if seen.domain == AIR else ground_m + TOP * seen.height_m)
