"""Pitch and roll for the wire: hulls lie on the ground, and aircraft bank.

The battle itself has no use for them, so they cost evolution nothing and change no result.
"""

import math

import numpy as np

from opfor.bridge.datagrams import Indices, Mask
from opfor.bridge.dis.geodesy import Floats
from opfor.cgf.skirmish.adapters.live.shots import GRAVITY_MPS2
from opfor.cgf.skirmish.ground.surface import one_slope
from opfor.cgf.skirmish.state.codes import AIR, LAND
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, kernel

_MOST_BANK_DEG, _MOST_HOVERING_BANK_DEG = 70.0, 40.0
_NOSE_DOWN_DEG = 6.0  # of a helicopter at its top speed
_LAG_S = 0.7  # in which an aircraft takes up an attitude


class Attitudes:
    def __init__(self, world: World, slots: Indices, is_platform: Mask) -> None:
        """People, who are not platforms, stand upright on any slope."""
        domain, self._slots = world.units.domain[slots], slots
        lies = (domain == LAND) & is_platform & (world.lie.post_columns[0] > 1)
        self._rows = np.flatnonzero(lies | (domain == AIR))
        self._tilts_deg = np.zeros((len(slots), 2))
        self._headings_deg = np.full(len(slots), np.nan)

    def tilts_deg(
        self, world: World, places_m: Floats, headings_deg: Floats, step_s: float
    ) -> Floats | None:
        """After so much more time: nose up, and right side down. None if nobody ever tilts."""
        if not len(self._rows):
            return None
        turns_deg = np.nan_to_num(headings_deg - self._headings_deg).astype(float)
        self._headings_deg, self._tilts_deg = headings_deg, self._tilts_deg.copy()
        _tilt(world, self._slots, self._rows, places_m, turns_deg, step_s, self._tilts_deg)
        return self._tilts_deg


@kernel
def _tilt(
    world: World,
    slots: Indices,
    rows: Indices,
    places_m: Floats,
    turns_deg: Floats,
    step_s: float,
    out: Floats,
) -> None:
    for row in rows:
        unit = world.units[slots[row]]
        if unit.domain == AIR:
            turn_dps = ((turns_deg[row] + 180) % 360 - 180) / world.rules[0].step_s
            for axis, wanted_deg in enumerate(_flown_deg(unit, turn_dps)):
                out[row, axis] += (wanted_deg - out[row, axis]) * min(step_s / _LAG_S, 1)
        else:
            east, north = one_slope(world, places_m[row, 0], places_m[row, 1])
            ahead = east * unit.heading_east + north * unit.heading_north
            left = north * unit.heading_east - east * unit.heading_north
            out[row, 0] = math.degrees(math.atan(ahead))
            out[row, 1] = math.degrees(math.atan(left / math.sqrt(1 + ahead * ahead)))


@inline
def _flown_deg(unit: Units, turn_dps: float) -> tuple[float, float]:
    bank_deg = math.degrees(math.atan(unit.speed_mps * math.radians(turn_dps) / GRAVITY_MPS2))
    if unit.least_speed_mps:
        pitch_deg, most_deg = math.degrees(math.atan2(unit.up_mps, unit.speed_mps)), _MOST_BANK_DEG
    else:
        pitch_deg = -_NOSE_DOWN_DEG * unit.speed_mps / max(unit.top_speed_mps, 1)
        most_deg = _MOST_HOVERING_BANK_DEG
    return pitch_deg, min(max(bank_deg, -most_deg), most_deg)
