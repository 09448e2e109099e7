"""What units really did in some skirmishes, for sentences to be built from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.arena import Battles, Indices
from opfor.cgf.controller import Controller
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.build.battlefield import Battlefield
from opfor.cgf.skirmish.state.codes import NOBODY
from opfor.cgf.skirmish.state.plans import TACTICS
from opfor.cgf.skirmish.state.reasons import STEADYING
from opfor.cgf.skirmish.tactics.terms import MOST_RULES

Readings = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]

SHOT = np.dtype(
    [("battle", "i4"), ("unit", "i4"), ("time_s", "f8"), ("range_m", "f8"), ("speed_mps", "f8")]
)
_AT_SPOT_M = 30.0
_TRACED_BATTLES, _TRACE_POINTS, _MOST_TRACED_UNITS = 3, 200, 500


@dataclass(frozen=True)
class Conduct:
    """Arrays are by battle and by unit, in the scenario's order, unless they say otherwise."""

    field: Battlefield
    shots: npt.NDArray[Any]  # of SHOT, in order of time; smoke is left out
    lost_s: Readings  # NaN for a unit that lived
    killer: Indices  # the last unit to hit it
    last_place_m: Readings  # and then east and north
    present_ticks: Indices
    rule_ticks: Indices  # and then by rule: for how long that acted
    reasons: Indices  # a bit for each that it ever had
    steadying_mps: Readings  # its mean speed in the pauses after its shots; NaN if it made none
    arrived_s: Readings  # by battle and freedom: when a unit first stood in that position, or inf
    traces_m: Readings  # by moment, a few battles, unit, and east and north; NaN if it is absent

    @property
    def battles(self) -> int:
        return len(self.lost_s)

    def units_of(self, force: str, unit_type: str | None = None) -> Flags:
        forces = np.array([group.force for group in self.field.settings.groups])
        are_in: Flags = forces[self.field.layout.group] == force
        return are_in if unit_type is None else are_in & (self.field.type_names == unit_type)

    def shots_by(self, units: Flags) -> npt.NDArray[Any]:
        return np.asarray(self.shots[units[self.shots["unit"]]])

    def killed_by(self, units: Flags) -> Flags:
        """The enemies that these destroyed."""
        killed: Flags = ~np.isnan(self.lost_s) & np.append(units, False)[self.killer]
        return killed & ~np.isin(self.field.sides, self.field.sides[units])


def watch_battles(
    field: Battlefield, ours: Controller, theirs: Controller, battles: Battles
) -> Conduct:
    stepper, step_s = Stepper(field, ours, theirs, battles), field.settings.rules.step_s
    log, playing, tick = _Log(stepper), stepper.every, 0
    trace_ticks = int(field.settings.rules.duration_s / step_s / _TRACE_POINTS) + 1
    while len(playing := playing[~stepper.decided(playing)]):
        if tick % trace_ticks == 0:
            log.trace()
        stepper.run(places=playing)
        log.note_rounds(playing, tick)
        log.note_units(playing, tick * step_s)
        if tick % int(max(1 / step_s, 1)) == 0:
            log.note_arrivals(playing, tick * step_s)
        tick += 1
    log.trace()
    return log.conduct()


class _Log:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._field, self._units = stepper, stepper.field, stepper.units
        field = stepper.field
        self._rows = stepper.every[:, None] * field.slot_count + field.slots
        self._unit_in = np.full(field.slot_count, NOBODY)
        self._unit_in[field.slots] = np.arange(len(field.slots))
        shape = self._rows.shape
        self._shots, self._traces = [np.zeros(0, SHOT)], list[Readings]()
        self._lost_s, self._killer = np.full(shape, np.nan), np.full(shape, NOBODY)
        self._present, self._reasons, self._steadying = np.zeros((3, *shape), np.int64)
        self._rule_ticks = np.zeros((*shape, MOST_RULES), np.int64)
        self._steadying_mps = np.zeros(shape)
        self._arrived_s = np.full((shape[0], len(field.planner.freedoms)), np.inf)

    def note_units(self, playing: Indices, time_s: float) -> None:
        units, rows = self._units, self._rows[playing]
        is_present, reason = units.health[rows] > 0, units.reason[rows]
        is_lost = ~is_present & (units.absent_health[rows] <= 0)
        self._lost_s[playing] = np.fmin(self._lost_s[playing], np.where(is_lost, time_s, np.nan))
        # An order may have given it another controller, whose doings are not this one's.
        written, slots = self._stepper.written, self._field.slots
        is_own = is_present & (units.settings_row[rows] == written.settings_row[slots])
        self._present[playing] += is_own
        self._reasons[playing] |= is_own.astype(np.int64) << reason
        acting = units.acting_rules[rows] * (is_own & (units.controller[rows] == TACTICS))
        if acting.any():
            self._rule_ticks[playing] += acting[..., None] >> np.arange(MOST_RULES) & 1
        if (steadies := is_own & (reason == STEADYING)).any():
            self._steadying[playing] += steadies
            self._steadying_mps[playing] += steadies * np.abs(units.speed_mps[rows])

    def note_arrivals(self, playing: Indices, time_s: float) -> None:
        units, rows = self._units, self._rows[playing]
        away_m = np.hypot(
            units.spot_east_m[rows] - units.east_m[rows],
            units.spot_north_m[rows] - units.north_m[rows],
        )
        is_there = (units.has_spot[rows] != 0) & (units.health[rows] > 0)
        battle, unit = np.nonzero(is_there & (away_m < _AT_SPOT_M + units.arrival_m[rows]))
        where = playing[battle], units.sited_choice[rows[battle, unit]]
        self._arrived_s[where] = np.minimum(self._arrived_s[where], time_s)

    def note_rounds(self, playing: Indices, tick: int) -> None:
        """Before `note_units`, so that a unit that has just been lost can be put down to one."""
        counts, rounds = self._stepper.clocks.rounds[playing], self._stepper.world.rounds
        if not counts.any():
            return
        battle = np.repeat(playing, counts)
        within = np.arange(len(battle)) - np.repeat(np.cumsum(counts) - counts, counts)
        rows = battle * int(self._field.rules.most_rounds[0]) + within
        shooter, harms = self._unit_in[rounds.shooter[rows]], rounds.smoke_radius_m[rows] == 0
        if (is_new := harms & (rounds.fired_tick[rows] == tick)).any():
            shots, new = np.zeros(is_new.sum(), SHOT), rows[is_new]
            shots["battle"], shots["unit"] = battle[is_new], shooter[is_new]
            shots["time_s"] = tick * self._field.settings.rules.step_s
            target = battle[is_new] * self._field.slot_count + rounds.target[new]
            aimed_m = np.where(
                (rounds.target[new] == NOBODY)[:, None],
                np.column_stack([rounds.east_m[new], rounds.north_m[new]]),
                self._places_m(target),
            )
            shots["range_m"] = np.hypot(
                aimed_m[:, 0] - rounds.from_east_m[new], aimed_m[:, 1] - rounds.from_north_m[new]
            )
            shots["speed_mps"] = abs(self._units.speed_mps[self._rows[battle, shooter][is_new]])
            self._shots.append(shots)
        lands = harms & (rounds.lands_tick[rows] == tick)
        for index in np.flatnonzero(lands & (rounds.blast_radius_m[rows] > 0)):
            row, all_rows = rows[index], self._rows[battle[index]]
            away_m = np.hypot(
                self._units.east_m[all_rows] - rounds.east_m[row],
                self._units.north_m[all_rows] - rounds.north_m[row],
            )
            is_caught = (away_m < rounds.blast_radius_m[row]) & np.isnan(
                self._lost_s[battle[index]]
            )
            self._killer[battle[index], is_caught] = shooter[index]
        victim = self._unit_in[rounds.target[rows]]
        hits = lands & (rounds.hit[rows] != 0) & (rounds.target[rows] != NOBODY)
        hits &= np.isnan(self._lost_s[battle, victim])
        self._killer[battle[hits], victim[hits]] = shooter[hits]

    def trace(self) -> None:
        rows = self._rows[: _TRACED_BATTLES * (self._rows.shape[1] <= _MOST_TRACED_UNITS)]
        is_absent = self._units.absent_health[rows] > 0
        self._traces.append(np.where(is_absent[..., None], np.nan, self._places_m(rows)))

    def _places_m(self, rows: Indices) -> Readings:
        return np.stack([self._units.east_m[rows], self._units.north_m[rows]], -1, dtype=float)

    def conduct(self) -> Conduct:
        return Conduct(
            field=self._field,
            shots=np.concatenate(self._shots),
            lost_s=self._lost_s,
            killer=self._killer,
            last_place_m=self._places_m(self._rows),
            present_ticks=self._present,
            rule_ticks=self._rule_ticks,
            reasons=self._reasons,
            steadying_mps=self._steadying_mps / np.where(self._steadying, self._steadying, np.nan),
            arrived_s=self._arrived_s,
            traces_m=np.array(self._traces),
        )
