"""Whom an order is for, which of them can obey it, and what the log calls them."""

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.cgf.drivers.live.orders.messages import (
    Request,
)
from opfor.cgf.skirmish.orders.live.abilities import NEEDS
from opfor.cgf.skirmish.orders.live.missions import gunners_among, has_riders
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.orders.live.wording import first_few
from opfor.errors import OpforError
from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.schema.orders import SHELLING, Order
from opfor.words import counted


class Addressees:
    def __init__(self, own_units: OwnUnits, force: str) -> None:
        """`force` is commanded when an order names no group."""
        self._own_units, self._battle, self._force = own_units, own_units.battle, force
        self._settings = own_units.battle.field.settings

    def asked_for(self, request: Request) -> list[str]:
        names = [self._own_units.of_one_force(name, self._force) for name in request.group]
        return names or [self._force]

    def able_to_obey(self, order: Order) -> tuple[Mask, str]:
        """With remarks on those who are not."""
        own_units, units, verb = self._own_units, self._battle.units, order.order
        named = self.played(order.group)
        whom, chosen = self.names(order.group, named), self.addressed(order)
        if verb in NEEDS and not (named & own_units.able_to(verb)).any():
            raise OpforError(f"{whom} has {NEEDS[verb]}.")
        if not chosen.any():
            lack = "waiting to arrive" if verb == "reinforce" else "left"
            raise OpforError(f"{whom} has no unit {lack}.")
        if verb == "dismount" and not has_riders(own_units, named):
            raise OpforError(f"{whom} has {NEEDS[verb]}.")
        if order.area and verb in SHELLING:
            return gunners_among(own_units, chosen, whom, order.area, verb == "smoke")
        if verb == "escort" and self._settings.objective.kind != "escort":
            raise OpforError('"escort" needs a scenario whose objective is of that kind.')
        if verb in ("move", "advance", "patrol") and not order.route_m:
            start = (units.route_start if verb == "patrol" else units.waypoint)[own_units.slots]
            if (lost := chosen & (start >= units.route_end[own_units.slots])).any():
                raise OpforError(f'"{verb}" needs places: {self.names([], lost)} has no route.')
        return chosen, ""

    def played(self, names: list[str]) -> Mask:
        try:
            for name in names:
                if not self._own_units.named([name]).any():
                    raise OpforError(f'"{name}" is not played here: this inject has {self._force}.')
        except ValueError as error:
            raise OpforError(f"The order {error}") from None
        return self._own_units.named(names)

    def addressed(self, order: Order) -> Mask:
        own_units = self._own_units
        able = (
            own_units.waiting()
            if order.order == "reinforce"
            else own_units.waiting() | own_units.alive()
        )
        if order.order in NEEDS:
            able &= own_units.able_to(order.order)
        return np.asarray(own_units.named(order.group) & able)

    def names(self, asked: list[str], among: Mask) -> str:
        """As they were asked for, but in the scenario's spelling."""
        names = self._own_units.group_names(among)
        spelt = {tidy_word(name): name for name in names}
        spelt |= {force: f"The {force} force" for force in ("opposing", "friendly")}
        spelt |= self._own_units.markings_of(asked)
        return first_few([spelt.get(name, name) for name in asked] or names)

    def whom(self, asked: list[str], chosen: Mask) -> str:
        among = self._own_units.named(asked) if asked else chosen
        return f"{self.names(asked, among)} ({counted(int(chosen.sum()), 'unit')})"
