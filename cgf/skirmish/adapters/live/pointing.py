"""Which way our units face on the wire, and where their guns point.

The battle knows only a turret's bearing. Elevation, and a soldier's turning to his target, are
worked out here, so they cost evolution nothing and change no result.
"""

import math

import numpy as np

from opfor.bridge.datagrams import Indices, Mask
from opfor.bridge.dis.geodesy import Floats, short_turn_deg
from opfor.bridge.exercise.combat import Shots
from opfor.bridge.exercise.turrets import Guns
from opfor.cgf.skirmish.adapters.live.shots import GRAVITY_MPS2
from opfor.cgf.skirmish.state.codes import NOBODY, PERSON
from opfor.cgf.skirmish.state.units import Units, is_moving
from opfor.cgf.skirmish.state.weapons import INDIRECT, Weapons
from opfor.jit.kernel import inline, kernel

_ELEVATING_RPS = 0.5
_STEADY_WITHIN, _MOST_STEADY_DEG = 0.3, 30.0  # a share of the turn before, and a tick's turn
_SMOKE_GRENADE_M = 200.0


class Pointing:
    def __init__(self, units: Units, weapons: Weapons, slots: Indices, step_s: float) -> None:
        self._units, self._weapons, self._slots, self._step_s = units, weapons, slots, step_s
        is_person, has_turret = units.protection[slots] == PERSON, units.turret_cos[slots] >= -1
        self.has_gun: Mask = has_turret & ~is_person
        self._people, self._gunners = np.flatnonzero(is_person), np.flatnonzero(self.has_gun)
        self.headings_deg, self._turns_deg = self._headings_deg(), np.zeros(len(slots))
        self._none_fired = np.zeros(len(slots), np.bool_)
        # East, north and up, with a level length of 1.
        self._aims = np.zeros((len(slots), 3))
        self._aims[:, 0], self._aims[:, 1] = units.turret_east[slots], units.turret_north[slots]
        self._still_deg = np.zeros((len(slots), 2))

    def turn(self) -> Floats:
        """Take up a tick's headings. Returns each one's turn, if it is steady enough to go on."""
        before_deg, self.headings_deg = self.headings_deg, self._headings_deg()
        last_deg, turns_deg = self._turns_deg, short_turn_deg(self.headings_deg - before_deg)
        is_steady = np.abs(turns_deg - last_deg) < _STEADY_WITHIN * np.abs(last_deg)
        self._turns_deg = turns_deg
        return np.asarray(turns_deg * (is_steady & (np.abs(turns_deg) < _MOST_STEADY_DEG)))

    def swing(
        self, turns_deg: Floats, tilts_deg: Floats | None, shots: Shots | None
    ) -> Guns | None:
        """How the guns go through a tick. One that fires is along its round from the start."""
        if not len(self._gunners) and not len(self._people):
            return None
        fires = self._none_fired.copy()
        if shots and shots.flights:
            flights = shots.flights
            is_aimed = shots.target_id.any(axis=1) | (flights.range_m > _SMOKE_GRENADE_M)
            rows, way = (
                each[flights.is_launched & is_aimed] for each in (shots.shooter, flights.launch_mps)
            )
            level = np.hypot(way[:, 0], way[:, 1])
            rows, way = rows[level > 0], way[level > 0] / level[level > 0, None]
            fires[rows], self._aims[rows] = True, way
        hulls_deg = np.zeros((len(fires), 4))
        hulls_deg[:, 0], hulls_deg[:, 1] = self.headings_deg, turns_deg
        hulls_deg[:, 2:] = 0 if tilts_deg is None else tilts_deg
        start_deg, end_deg = np.zeros((2, len(fires), 2))
        tables = self._units, self._weapons, self._slots
        _swing(
            *tables, self._gunners, fires, self._step_s, hulls_deg, self._aims, start_deg, end_deg
        )
        self._still_deg = end_deg
        return Guns(start_deg, short_turn_deg(end_deg - start_deg), fires)

    def still(self) -> Guns | None:
        if not len(self._gunners):
            return None
        return Guns(self._still_deg, np.zeros_like(self._still_deg), self._none_fired)

    def _headings_deg(self) -> Floats:
        units, slots = self._units, self._slots
        radians = np.arctan2(units.heading_east[slots], units.heading_north[slots])
        headings_deg = np.degrees(radians, dtype=np.float64)
        _face_targets(units, slots, self._people, headings_deg)
        return np.asarray(headings_deg)


@kernel
def _face_targets(units: Units, slots: Indices, rows: Indices, headings_deg: Floats) -> None:
    for row in rows:
        unit = units[slots[row]]
        mark = unit.fire_at if unit.fire_at != NOBODY else unit.target
        east, north = unit.turret_east, unit.turret_north
        if unit.turret_cos < -1:
            east, north = (
                units[max(mark, 0)].east_m - unit.east_m,
                units[max(mark, 0)].north_m - unit.north_m,
            )
        if mark != NOBODY and (unit.fire_at != NOBODY or not is_moving(unit)):
            headings_deg[row] = math.degrees(math.atan2(east, north))


@kernel
def _swing(
    units: Units,
    weapons: Weapons,
    slots: Indices,
    rows: Indices,
    fires: Mask,
    step_s: float,
    hulls_deg: Floats,
    aims: Floats,
    start_deg: Floats,
    end_deg: Floats,
) -> None:
    """A row of `hulls_deg` is the heading at the end of the tick, its turn, pitch and roll."""
    for row in rows:
        unit, aim = units[slots[row]], (aims[row, 0], aims[row, 1], aims[row, 2])
        end, deck = (
            _sin_cos(hulls_deg[row, 0]),
            (_sin_cos(hulls_deg[row, 2]), _sin_cos(hulls_deg[row, 3])),
        )
        start = _sin_cos(hulls_deg[row, 0] - hulls_deg[row, 1]) if hulls_deg[row, 1] else end
        start_deg[row, 0], start_deg[row, 1] = _from_hull_deg(aim, start, deck)
        if unit.health > 0 and not fires[row]:
            east, north = float(unit.turret_east), float(unit.turret_north)
            (sin, cos), (pitch, roll) = end, deck
            ahead, right = east * sin + north * cos, east * cos - north * sin
            at_rest = (ahead * pitch[0] - right * roll[0] / roll[1]) / pitch[1]
            most = _ELEVATING_RPS * step_s * (1 + aim[2] * aim[2])
            lack = _wanted_rise(units, weapons, unit, step_s, at_rest) - aim[2]
            aim = east, north, aim[2] + min(max(lack, -most), most)
            aims[row, 0], aims[row, 1], aims[row, 2] = aim
        end_deg[row, 0], end_deg[row, 1] = _from_hull_deg(aim, end, deck)


@inline
def _wanted_rise(
    units: Units, weapons: Weapons, unit: Units, step_s: float, at_rest: float
) -> float:
    mark = unit.target if unit.target != NOBODY else unit.nearest
    main, enemy = weapons[unit.first_weapon], units[max(mark, 0)]
    lobs = unit.weapons > 0 and main.flight == INDIRECT and main.ticks_per_m > 0
    east_m, north_m, up_m = enemy.east_m, enemy.north_m, enemy.up_m
    if lobs and unit.mission_rounds > 0:
        east_m, north_m, up_m = unit.mission_east_m, unit.mission_north_m, unit.up_m
    elif mark == NOBODY:
        return at_rest
    level_m = max(math.hypot(east_m - unit.east_m, north_m - unit.north_m), 1.0)
    flight_s = level_m * main.ticks_per_m * step_s if lobs else 0.0
    return float((up_m - unit.up_m + GRAVITY_MPS2 * flight_s**2 / 2) / level_m)


_Pair = tuple[float, float]


@inline
def _sin_cos(angle_deg: float) -> _Pair:
    angle_rad = math.radians(angle_deg)
    return (math.sin(angle_rad), math.cos(angle_rad)) if angle_deg else (0.0, 1.0)


@inline
def _from_hull_deg(
    aim: tuple[float, float, float], heading: _Pair, deck: tuple[_Pair, _Pair]
) -> _Pair:
    """Azimuth and elevation. The hull's angles come as sines and cosines."""
    (east, north, up), (sin, cos) = aim, heading
    ahead, right = east * sin + north * cos, east * cos - north * sin
    sin, cos = deck[0]
    ahead, up = ahead * cos + up * sin, up * cos - ahead * sin
    sin, cos = deck[1]
    right, up = right * cos - up * sin, up * cos + right * sin
    level = math.sqrt(ahead * ahead + right * right)
    return math.degrees(math.atan2(right, ahead)), math.degrees(math.atan2(up, level))
