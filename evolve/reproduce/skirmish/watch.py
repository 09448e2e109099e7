"""Follows one battle unit by unit, and measures how its units behave."""

from dataclasses import dataclass

import numpy as np

from opfor.cgf.arena import Battles
from opfor.cgf.controller import Controller
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.arena import SkirmishArena
from opfor.cgf.skirmish.state.codes import OURS
from opfor.evolve.vocabulary.conduct import Flags, Readings

_TICKS_A_FRAME = 5


@dataclass(frozen=True)
class Trace:
    time_s: Readings  # by frame
    place_m: Readings  # by frame, unit, and east, north or up
    velocity_mps: Readings
    health: Readings  # by frame and unit
    is_reloading: Flags
    is_ours: Flags  # by unit
    is_vulture: Flags

    def dead(self, units: Flags) -> int:
        return int((self.health[-1, units] <= 0).sum())

    def fight(self) -> slice:
        """The frames from just before the first hit to the last one; all, if there was none."""
        hits = np.flatnonzero((np.diff(self.health, axis=0) < 0).any(axis=1))
        return slice(hits[0], hits[-1] + 2) if len(hits) else slice(0, len(self.health))

    def nearest(self, units: Flags, others: Flags) -> tuple[Readings, Readings]:
        """How far each of `units` is from the nearest of `others`, and its own speed away from it.

        By frame and unit, and NaN if it is dead or alone.
        """
        away_m = self.place_m[:, units, None] - self.place_m[:, None, others]
        gaps_m = np.linalg.norm(away_m, axis=-1)
        counts = (self.health[:, units, None] > 0) & (self.health[:, None, others] > 0)
        counts &= np.flatnonzero(units)[:, None] != np.flatnonzero(others)
        closest = np.where(counts, gaps_m, np.inf).argmin(axis=-1)
        frame, unit = np.indices(closest.shape)
        gap_m = np.where(counts.any(axis=-1), gaps_m[frame, unit, closest], np.nan)
        outward = (away_m[frame, unit, closest] * self.velocity_mps[:, units]).sum(axis=-1)
        return gap_m, outward / np.maximum(gap_m, 0.1)

    def usual_gap_m(self, units: Flags, others: Flags) -> float:
        """The median, during the fight, of the distance to the nearest of `others`."""
        gaps_m = self.nearest(units, others)[0][self.fight()]
        return float(np.nanmedian(gaps_m))

    def retreating_share(self) -> float:
        """Of our units' time reloading, the share in which they fly from the nearest enemy."""
        gap_m, outward_mps = self.nearest(self.is_ours, ~self.is_ours)
        reloading = self.is_reloading[:, self.is_ours] & np.isfinite(gap_m)
        return float((outward_mps[reloading] > 0).sum() / max(reloading.sum(), 1))


def watch(arena: SkirmishArena, controller: Controller) -> Trace:
    """The battle from the exact layout."""
    battles, field = Battles.each(0, [0]), arena.field
    ticks = int(arena.play(controller, battles)["ticks"][0])
    battle, frames, times_s = Stepper(field, controller, arena.opponent, battles), [], []
    units = battle.units
    columns = (
        *(units.east_m, units.north_m, units.up_m),
        *(units.east_mps, units.north_mps, units.up_mps),
        *(units.health, units.reload_left_ticks),
    )
    for tick in range(ticks + 1):
        if tick % _TICKS_A_FRAME == 0 or tick == ticks:
            frames.append([column[field.slots] for column in columns])
            times_s.append(tick * field.settings.rules.step_s)
        battle.run()
    table = np.array(frames, float).transpose(0, 2, 1)
    return Trace(
        np.array(times_s),
        place_m=table[..., :3],
        velocity_mps=table[..., 3:6],
        health=table[..., 6],
        is_reloading=table[..., 7] > 0,
        is_ours=field.sides == OURS,
        is_vulture=field.type_names == "vulture",
    )
