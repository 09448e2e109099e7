"""Gives an instructor's orders to a live skirmish, and keeps the log of everyone's."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from opfor.bridge.datagrams import Mask
from opfor.bridge.dis.comments import BOOKMARK
from opfor.bridge.exercise.membership import Membership
from opfor.cgf.drivers.live.checkpoints.checkpoint import State
from opfor.cgf.drivers.live.orders.messages import (
    UMPIRING,
    Enquiry,
    Giver,
    LogEntry,
    Request,
    Situation,
)
from opfor.cgf.skirmish.orders.live.addressees import Addressees
from opfor.cgf.skirmish.orders.live.controllers import Controllers, Named
from opfor.cgf.skirmish.orders.live.journeys import Journeys
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.orders.live.places import places_on_map
from opfor.cgf.skirmish.orders.live.remarks import remarks_on, shortfalls_of
from opfor.cgf.skirmish.orders.live.replanning import take_up_plan
from opfor.cgf.skirmish.orders.live.umpire import Umpire
from opfor.cgf.skirmish.orders.live.wording import order_text, place_text
from opfor.cgf.skirmish.state.codes import NOBODY
from opfor.errors import OpforError
from opfor.scenarios.load import Scenario
from opfor.scenarios.misspellings import misspelt_types
from opfor.scenarios.notes import tell
from opfor.scenarios.schema.orders import Order
from opfor.scenarios.schema.skirmish import Skirmish

_LONGEST_REFUSAL = 1000  # characters: it may quote whatever was asked
_KMH_PER_MPS = 3.6
_MOST_ENTRIES_SAVED = 10_000
_LOG = TypeAdapter(list[LogEntry])
_TICKS_BETWEEN_LOOKS = 8  # for groups that have reached the end of a route


class OrderHandler:
    def __init__(
        self,
        scenario: Scenario[Skirmish],
        own_units: OwnUnits,
        membership: Membership,
        paths: Mapping[str, Path],
        hold_fire: bool,
        umpire: Umpire | None,
    ) -> None:
        """`paths` has the controller of each force that is played. The first is commanded when
        an order names no group."""
        self.log: list[LogEntry] = []
        self.tell: Callable[[LogEntry], None] = lambda _: None
        self.is_frozen: Callable[[], bool] = lambda: False
        self._scenario, self._settings, self._membership = scenario, scenario.settings, membership
        self._own_units, self._battle = own_units, own_units.battle
        self._paths, self._force, self._hold_fire = paths, next(iter(paths)), hold_fire
        self._umpire, self._addressees = umpire, Addressees(own_units, self._force)
        self.controllers = Controllers(scenario, self._battle.field.planner, paths[self._force])
        tell(misspelt_types(scenario, *paths.values()))
        first = self._battle.field.opening_count
        self._scheduled_names = {
            first + index: self.controllers.name_of(
                scenario.controller_path("orders", index, "controller")
            )
            for index, order in enumerate(self._settings.orders)
            if order.controller
        }
        self._held = np.zeros(len(own_units.slots), np.bool_)  # by the instructor's last word
        self._changed_to: dict[tuple[str, ...], tuple[Order, Named]] = {}  # by group, oldest first
        self.reset()

    def reset(self) -> None:
        """Call when the battle has been started afresh.

        Holding fire and the controller are how the instructor has set the exercise up, and stay.
        """
        own_units = self._own_units
        own_units.silenced[:] = self._held | self._hold_fire
        for force, path in self._paths.items():
            own_units.controller_names[own_units.named([force])] = self.controllers.name_of(path)
        for order, named in self._changed_to.values():
            self._pass_on(order, named)
            own_units.controller_names[own_units.named(order.group)] = named.name
        self._not_given = np.arange(len(self._battle.field.schedule))
        self._awaited, self._journeys = own_units.waiting(), Journeys(own_units)
        if self.log:
            text = "The scenario was reset, and every order with it but hold-fire and controller."
            held = f" Still holding fire: {own_units.silenced.sum():,}." * bool(
                own_units.silenced.any()
            )
            self._record("scenario", text + held)

    def save(self, state: State) -> None:
        names, rows = np.unique(self._own_units.controller_names.astype(str), return_inverse=True)
        state.facts.update(log=self.log[-_MOST_ENTRIES_SAVED:], controllers=names.tolist())
        state.keep(**self._kept(), controllers=rows)

    def restore(self, state: State) -> None:
        """Call when the battle has been restored. A run that has a log of its own keeps that."""
        own_units, log = self._own_units, _LOG.validate_python(state.facts["log"])
        own_units.forget_routes()
        names = np.array(state.facts["controllers"], str)
        own_units.controller_names[:] = names[state.arrays["controllers"]].tolist()
        self._awaited, self._journeys = own_units.waiting(), Journeys(own_units)
        self._not_given = np.flatnonzero(self._battle.world.given.is_given == 0)
        state.fill(**self._kept())
        if not self.log:
            own_units.silenced |= self._hold_fire
            self.log += log

    def note(self, text: str, by: Giver) -> LogEntry:
        return self._record(by, text)

    def after_deciding(self) -> None:
        """Log what the schedule has done in this tick, and keep quiet those who hold fire."""
        own_units, battle = self._own_units, self._battle
        quiet, units = own_units.slots[own_units.holding_fire()], battle.units
        units.fire_at[quiet], in_hand = NOBODY, units.first_weapon[quiet] + units.weapon[quiet]
        units.shells_place[quiet] &= battle.world.weapons.is_smoke[in_hand]
        if (
            len(self._not_given)
            and (given := battle.world.given.is_given[self._not_given] != 0).any()
        ):
            for index in self._not_given[given].tolist():
                self._log_scheduled(index)
            self._not_given = self._not_given[~given]
        if self._awaited.any() and (arrived := self._awaited & own_units.alive()).any():
            self._awaited &= ~arrived
            self._record("scenario", f"{self._addressees.whom([], arrived)}: arrived.", arrived)
        if battle.clocks.tick[0] % _TICKS_BETWEEN_LOOKS == 0:
            for there, *place_m in self._journeys.ended():
                text = f"{self._addressees.whom([], there)}: reached {place_text(*place_m)}."
                self._record("group", text, there)

    def prepare(self, request: Request) -> Named | None:
        return self.controllers.read(request)

    def give(self, request: Request, named: Named | None, by: Giver) -> LogEntry:
        """`named` is the controller that the request asks for."""
        if request.order == "bookmark":
            return self._record(by, f"{BOOKMARK}{request.text}")
        try:
            if request.order in UMPIRING:
                return self._intervene(request, by)
            order = self._order_from(request, named)
            chosen, left_out = self._addressees.able_to_obey(order)
        except OpforError as error:
            return self.refuse(str(error), by)
        self._pass_on(order, named)
        if named:
            self.controllers.adopt(named)
            self._changed_to.pop(tuple(order.group), None)
            self._changed_to[tuple(order.group)] = order, named
        if order.order in ("hold-fire", "open-fire"):
            self._held[self._own_units.named(order.group)] = order.order == "hold-fire"
        if order.order == "open-fire":
            self._own_units.silenced[self._own_units.named(order.group)] = False
        frozen = " The exercise is frozen until a Start/Resume comes." * self.is_frozen()
        remarks = remarks_on(self._own_units, order, chosen) + frozen + left_out
        remarks = " ".join([remarks, *(named.doubts if named else ())])
        return self._acknowledge(order, chosen, by, remarks, request.speed_kmh)

    def refuse(self, why: str, by: Giver) -> LogEntry:
        return self._record(by, f"Refused: {why[:_LONGEST_REFUSAL]}", refused=True)

    def situation(self, enquiry: Enquiry) -> Situation:
        (west, east), (south, north) = self._settings.map.east_m, self._settings.map.north_m
        groups, unlisted = self._own_units.groups()
        return Situation(
            simulated_s=self.simulated_s(),
            frozen=self.is_frozen(),
            exercise=self._membership.exercise,
            identifiers=self._membership.identifiers,
            force=self._force,
            objective=self._settings.objective.kind,
            corners_deg=self._own_units.in_degrees(
                [west, east, east, west], [south, south, north, north]
            ),
            controllers=self.controllers.suggestions,
            groups=groups,
            unlisted_groups=unlisted,
            log=self.log[enquiry.log_from :],
            conduct=self._own_units.conduct_of(enquiry.entity),
        )

    def _kept(self) -> dict[str, Mask]:
        silenced, travelling = self._own_units.silenced, self._journeys.travelling
        return {"held": self._held, "silenced": silenced, "travelling": travelling}

    def _pass_on(self, order: Order, named: Named | None) -> None:
        self._own_units.give(order, named.controller if named else None)
        if named and named.plan is not None:
            take_up_plan(self._own_units, self._own_units.named(order.group), named.plan)

    def _intervene(self, request: Request, by: Giver) -> LogEntry:
        if not self._umpire:
            raise OpforError(f'"{request.order}" cannot reach into a federate.')
        names = self._addressees.asked_for(request)
        named = self._addressees.played(names)
        if not (chosen := named & self._umpire.within_reach(request.order)).any():
            raise OpforError(f"{self._addressees.names(names, named)} has no unit left.")
        places_m = places_on_map(request, self._settings, self._own_units.frame)
        done = self._umpire.act(request.order, chosen, places_m)
        return self._record(by, f"{self._addressees.whom(names, chosen)}: {done}.", chosen)

    def _order_from(self, request: Request, named: Named | None) -> Order:
        places_m = places_on_map(request, self._settings, self._own_units.frame)
        fields = {"order": request.order, "group": self._addressees.asked_for(request)}
        if named:
            return Order.model_validate(fields | {"order": "controller", "controller": named.name})
        if request.radius_m:
            area = {"east_m": places_m[0][0], "north_m": places_m[0][1]}
            area["radius_m"] = request.radius_m
            return Order.model_validate(fields | {"area": area, "rounds": request.rounds})
        speed_mps = (
            max(kmh / _KMH_PER_MPS, 0.001) if (kmh := request.speed_kmh) else request.speed_mps
        )
        return Order.model_validate(fields | {"route_m": places_m, "speed_mps": speed_mps})

    def _log_scheduled(self, index: int) -> None:
        schedule = self._battle.field.schedule
        order = schedule[index][0].model_copy(
            update={
                "controller": self._scheduled_names.get(index),
                "group": schedule[index][0].group or [self._settings.force],
            }
        )
        if self._own_units.named(order.group).any():
            is_opening = index < self._battle.field.opening_count
            remarks = f" Trigger: {order.when}." if order.when else ""
            chosen = self._addressees.addressed(order)
            remarks += "".join(shortfalls_of(self._own_units, order, chosen))
            by: Giver = "objective" if is_opening else "scenario"
            self._acknowledge(order, chosen, by, remarks)

    def _acknowledge(
        self, order: Order, chosen: Mask, by: Giver, remarks: str, speed_kmh: float | None = None
    ) -> LogEntry:
        self._journeys.note_order(chosen)
        if order.controller:
            self._own_units.controller_names[self._own_units.named(order.group)] = order.controller
        whom = self._addressees.whom(order.group, chosen)
        text = f"{whom}: {order_text(order, speed_kmh)}.{remarks}"
        return self._record(by, text, chosen, order)

    def _record(
        self,
        by: Giver,
        text: str,
        chosen: Mask | None = None,
        order: Order | None = None,
        refused: bool = False,
    ) -> LogEntry:
        count = 0 if chosen is None else int(chosen.sum())
        fields = order.model_dump(exclude_defaults=True) if order else {}
        one_line = " ".join(text.split())
        self.log.append(LogEntry(self.simulated_s(), by, refused, count, one_line, fields))
        self.tell(self.log[-1])
        return self.log[-1]

    def simulated_s(self) -> float:
        return round(int(self._battle.clocks.tick[0]) * self._settings.rules.step_s, 6)
