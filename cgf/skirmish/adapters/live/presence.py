"""Which of our entities are in the exercise. One that is taken out is deactivated."""

import numpy as np

from opfor.bridge.datagrams import Indices, Mask, Records
from opfor.cgf.skirmish.adapters.stepper import Stepper


class Presence:
    """Rows are the roster's. A unit that is put back has the health that it was taken out with."""

    def __init__(self, battle: Stepper, slots: Indices) -> None:
        self._battle, self._slots = battle, slots
        self.reset()

    def reset(self) -> None:
        self.is_present = np.ones(len(self._slots), np.bool_)
        self._health_when_removed = np.zeros((2, len(self._slots)), np.float32)

    def kept(self) -> dict[str, Records]:
        """In a checkpoint."""
        return {"present": self.is_present, "removed_health": self._health_when_removed}

    def set_present(self, rows: Indices | slice, present: bool) -> None:
        changing = np.arange(len(self._slots))[rows]
        changing = changing[self.is_present[changing] != present]
        units, slots = self._battle.units, self._slots[changing]
        columns = units.health, units.absent_health
        for health, kept in zip(columns, self._health_when_removed, strict=True):
            health[slots], kept[changing] = kept[changing], health[slots]
        self.is_present[changing] = present

    def are_present(self, slots: Indices) -> Mask:
        return np.isin(slots, self._slots[self.is_present])

    def take_out(self, slots: Indices) -> None:
        self.set_present(np.flatnonzero(np.isin(self._slots, slots)), False)
