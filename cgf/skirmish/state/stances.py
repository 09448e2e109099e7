"""The standing orders that a unit can be under."""

from typing import get_args

from opfor.scenarios.schema.stances import Stance

STANCES: tuple[Stance, ...] = get_args(Stance)
HARASS, ATTACK, HOLD, MOVE, ADVANCE, PATROL, DEFEND, ESCORT, WITHDRAW, FALL_BACK = range(10)
