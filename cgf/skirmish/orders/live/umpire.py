"""What an instructor can do to units that no commander could: move, mend, rearm and remove them."""

import math

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.cgf.skirmish.adapters.live.presence import Presence
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.orders.live.wording import place_text
from opfor.cgf.skirmish.routes.survey import nearest_m
from opfor.cgf.skirmish.state.codes import AIR, LONG_AGO, NOBODY, SEA
from opfor.cgf.skirmish.state.driving import HALTED, NO_AIM, NO_COURSE
from opfor.cgf.skirmish.state.units import Gun
from opfor.errors import OpforError

_NEAR_ENOUGH_M = 40.0
_CLOSED_UP = 3.0  # repulsion radii for each unit, the furthest that one lands from the place


class Umpire:
    """It acts on some rows of `OwnUnits`, and says what it did."""

    def __init__(self, own_units: OwnUnits, presence: Presence) -> None:
        self._own_units, self._battle, self._presence = own_units, own_units.battle, presence

    def act(self, verb: str, chosen: Mask, places_m: list[list[float]]) -> str:
        if verb == "teleport":
            return self._teleport(chosen, places_m[0])
        return {"repair": self._repair, "resupply": self._resupply, "remove": self._remove}[verb](
            chosen
        )

    def within_reach(self, verb: str) -> Mask:
        own_units, units = self._own_units, self._battle.units
        is_wreck = ~own_units.alive() & (units.absent_health[own_units.slots] == 0)
        able = own_units.alive() | own_units.waiting() | is_wreck & (verb in ("repair", "remove"))
        return np.asarray(able & self._presence.are_present(own_units.slots))

    def _teleport(self, chosen: Mask, place_m: list[float]) -> str:
        """They keep their places among each other, but for any that would be on closed ground."""
        units, field, slots = self._battle.units, self._battle.field, self._own_units.slots[chosen]
        old = units.east_m[slots] + 1j * units.north_m[slots].astype(float)
        offsets, most_m = (
            old - old.mean(),
            _CLOSED_UP * units.repulsion_radius_m[slots] * len(slots),
        )
        new = complex(*place_m) + offsets * np.minimum(most_m / np.maximum(abs(offsets), 1e-3), 1)
        east_m = new.real.clip(*field.settings.map.east_m)
        north_m = new.imag.clip(*field.settings.map.north_m)
        for index in np.unique(units.group[slots]):
            group = field.settings.groups[index]
            mobility = field.settings.unit_types[group.type].moves_by
            open_m = nearest_m(field.going, mobility, place_m, place_m)
            if math.dist(open_m, place_m) > _NEAR_ENOUGH_M:
                raise OpforError(
                    f"{place_text(*place_m)} is closed to {group.name or group.type}. "
                    f"The nearest open ground is at {place_text(*open_m)}."
                )
            for row in np.flatnonzero(units.group[slots] == index):
                wanted_m = east_m[row], north_m[row]
                east_m[row], north_m[row] = nearest_m(field.going, mobility, open_m, wanted_m)

        rise_m = field.ground.height_at(east_m, north_m) - field.ground.height_at(
            old.real, old.imag
        )
        up_m = units.up_m[slots] + rise_m * (units.domain[slots] != SEA)
        units.assign(slots, east_m=east_m, north_m=north_m, up_m=up_m, order_up_m=up_m)
        units.assign(slots, track_end=0, is_dug_in=0, marches=NO_COURSE, aims=NO_AIM, errand=HALTED)
        units.assign(slots[units.domain[slots] != AIR], speed_mps=0, east_mps=0, north_mps=0)
        units.assign(slots, known_health=0, seen_tick=LONG_AGO)  # the enemy has to find them again
        self._own_units.detach(self._own_units.parts_of_groups(chosen))
        return f"teleported to {place_text(*place_m)}, with the orders that they had"

    def _repair(self, chosen: Mask) -> str:
        units, waiting = self._battle.units, self._own_units.waiting()
        slots, wrecks = self._own_units.slots[chosen], chosen & ~self._own_units.alive() & ~waiting
        for health, whose in ((units.health, ~waiting), (units.absent_health, waiting)):
            some = self._own_units.slots[chosen & whose]
            health[some] = units.hit_points[some]
        units.assign(slots, incoming_damage=0, is_immobile=0, is_disarmed=0, pinned_tick=0)
        self._own_units.detach(wrecks)  # or their groups would wait for them to catch up
        return "repaired" + f", {wrecks.sum():,} of them from wrecks" * bool(wrecks.any())

    def _resupply(self, chosen: Mask) -> str:
        slots, written = self._own_units.slots[chosen], self._battle.written
        full = {name: getattr(written, name)[slots] for name in Gun.names()}
        self._battle.units.assign(slots, **full, weapon_wanted=0, weapon_chosen_for=NOBODY)
        return "resupplied"

    def _remove(self, chosen: Mask) -> str:
        """The living have left, and so are nobody's kills."""
        units, slots = self._battle.units, self._own_units.slots[chosen]
        health = units.health[slots] + units.absent_health[slots]
        units.assign(slots, health=0, absent_health=health, carrier=NOBODY)
        units.assign(slots, arrives_tick=0, leaves_tick=0, speed_mps=0, east_mps=0, north_mps=0)
        self._presence.take_out(slots[health == 0])
        return "removed from the exercise"
