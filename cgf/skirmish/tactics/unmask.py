"""A helicopter rises from behind the ground to fire, and sinks again."""

from opfor.cgf.skirmish.ground.surface import one_height_m
from opfor.cgf.skirmish.routes.going import wide
from opfor.cgf.skirmish.spatial.points import size
from opfor.cgf.skirmish.state import reasons
from opfor.cgf.skirmish.state.codes import AIR, NOBODY
from opfor.cgf.skirmish.state.outlook import Outlook
from opfor.cgf.skirmish.state.units import Own
from opfor.cgf.skirmish.tactics.places import HIDDEN, exposure
from opfor.cgf.skirmish.tactics.situation import Situation, go, seconds_since, tick_in, watching
from opfor.cgf.skirmish.tactics.terms import Span, Term
from opfor.jit.kernel import subroutine

_STEPS = 6
_WAITS_S = 25.0  # for a target, before it hides again


@subroutine
def _unmask(
    outlook: Outlook, us: Own, unit: Own, now: Situation, metres: float, seconds: float
) -> bool:
    if unit.domain != AIR or unit.least_speed_mps > 0:
        return False
    if not now.knows_enemy:
        now = watching(outlook, unit, now)
    if not now.knows_enemy or size(now.enemy - now.here) > now.range_m:
        return False
    above_m, low_m = -1.0, wide(unit.least_height_m)
    for step in range(_STEPS, -1, -1):
        if exposure(outlook, unit, now, now.here, low_m + metres * step / _STEPS) != HIDDEN:
            above_m = low_m + metres * step / _STEPS + 5
    if above_m < 0:
        return False
    # `phase_tick` is when it began to rise, or will.
    has_fired = unit.fired_tick >= unit.phase_tick and unit.guides_tick < outlook.clocks[0].tick
    if has_fired or (seconds_since(outlook, unit.phase_tick) > _WAITS_S and unit.nearest == NOBODY):
        is_new = unit.why != reasons.UNMASKING
        unit.phase_tick = tick_in(outlook, 0.0 if is_new else seconds)
    hides = seconds_since(outlook, unit.phase_tick) < 0
    go(unit, now.here, reasons.HIDING if hides else reasons.UNMASKING)
    unit.to_up_m = one_height_m(outlook, unit.east_m, unit.north_m) + (low_m if hides else above_m)
    return True


UNMASK = Term(
    "rise up to {} m to fire, then hide for {} s",
    _unmask,
    (Span(20, 400, 10), Span(0, 60, 5)),
    needs="any aircraft",
)
