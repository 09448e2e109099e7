"""Our units as others see them: where they are, how they lie and look, and what they point."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from opfor.bridge.datagrams import Indices, Mask, Records
from opfor.bridge.dis.fields import entity_kinds
from opfor.bridge.dis.geodesy import Floats, vectors
from opfor.bridge.dis.layouts import PLATFORM
from opfor.bridge.exercise.combat import Shots
from opfor.bridge.exercise.publisher import Motion, Roster
from opfor.cgf.skirmish.adapters.live import appearance
from opfor.cgf.skirmish.adapters.live.attitudes import Attitudes
from opfor.cgf.skirmish.adapters.live.missiles import MissilesInAir
from opfor.cgf.skirmish.adapters.live.pointing import Pointing
from opfor.cgf.skirmish.adapters.live.presence import Presence
from opfor.cgf.skirmish.adapters.live.radars import Radars
from opfor.cgf.skirmish.adapters.live.wrecks import fallen_further
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.adapters.stepping import grade_damage
from opfor.cgf.skirmish.state.codes import AIR


class Showing:
    """Rows are the roster's. Call `reset` whenever the battle has been started."""

    _fallen_m: Floats  # for each aircraft
    _start_m: Floats
    _was_absent: Mask

    def __init__(
        self,
        battle: Stepper,
        members: Indices,
        roster: Roster,
        ids: NDArray[np.uint16],
        presence: Presence,
        missiles: MissilesInAir,
    ) -> None:
        """`members` are the roster's places in the scenario's list of units."""
        self._battle, self._presence, self._missiles = battle, presence, missiles
        self._slots, self._step_s = battle.field.slots[members], battle.field.settings.rules.step_s
        self._is_platform = entity_kinds(roster.entity_type) == PLATFORM
        self._radars = Radars(battle, members, ids)

    @property
    def has_gun(self) -> Mask:
        return self._pointing.has_gun

    def reset(self) -> None:
        self._appearance = np.zeros(len(self._slots), np.uint32)
        self._aircraft = np.flatnonzero(self._battle.units.domain[self._slots] == AIR)
        self._fallen_m = np.zeros(len(self._aircraft))
        self.pose()

    def pose(self) -> None:
        """Take up the battle's headings and turrets as they are, with no turn to reach them."""
        world = self._battle.world
        self._attitudes = Attitudes(world, self._slots, self._is_platform)
        self._pointing = Pointing(world.units, world.weapons, self._slots, self._step_s)

    def kept(self) -> dict[str, Records]:
        """In a checkpoint."""
        return {"fallen_m": self._fallen_m}

    def begin_tick(self) -> None:
        self._start_m = self._places_m()
        self._was_absent = self._battle.units.absent_health[self._slots] > 0

    def end_tick(self, shots: Shots | None) -> Motion:
        self._fallen_m = self._fallen_further_m()
        start_m, end_m, turn_deg = self._start_m, self._places_m(), self._pointing.turn()
        start_m[self._was_absent] = end_m[self._was_absent]  # a rider appears behind its carrier
        motion = self._motion(start_m, end_m, self._step_s, turn_deg)
        guns = self._pointing.swing(turn_deg, motion.tilt_deg, shots)
        return replace(motion, guns=guns, missiles=self._missiles.shown(is_moving=True))

    def still(self) -> Motion:
        grade_damage(self._battle.units, len(self._battle.units))
        here_m, missiles = self._places_m(), self._missiles.shown(is_moving=False)
        motion = self._motion(here_m, here_m, 0.0)
        return replace(motion, guns=self._pointing.still(), missiles=missiles)

    def load_kernels(self) -> None:
        self._pointing.swing(np.zeros(len(self._slots)), self.still().tilt_deg, None)
        self._fallen_further_m()

    def _fallen_further_m(self) -> Floats:
        if not len(self._aircraft):
            return self._fallen_m
        return fallen_further(self._battle.world, self._slots[self._aircraft], self._fallen_m)

    def _places_m(self) -> Floats:
        units, slots = self._battle.units, self._slots
        places_m = vectors(units.east_m[slots], units.north_m[slots], units.up_m[slots])
        if self._battle.world.rules.has_fine_steps[0]:
            places_m[:, 0] += units.east_rest_m[slots]
            places_m[:, 1] += units.north_rest_m[slots]
        places_m[self._aircraft, 2] -= self._fallen_m
        return places_m

    def _motion(
        self, start_m: Floats, end_m: Floats, step_s: float, turn_deg: Floats | None = None
    ) -> Motion:
        world, slots, heading_deg = self._battle.world, self._slots, self._pointing.headings_deg
        present = self._presence.is_present & (world.units.absent_health[slots] == 0)
        shown = self._appearance = self._appearance.copy()
        appearance.show(world.units, world.weapons, slots, self._is_platform, present, shown)
        tilt_deg = self._attitudes.tilts_deg(world, start_m, heading_deg, step_s)
        motion = Motion(start_m, end_m, heading_deg, shown, present, tilt_deg, turn_deg)
        return replace(motion, beams=self._radars.beams(motion))
