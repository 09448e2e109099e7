"""The units that this process plays, as their commander sees them."""

import functools
import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from opfor.bridge.datagrams import Indices, Mask
from opfor.bridge.dis.fields import id_text
from opfor.bridge.dis.geodesy import ecef_to_geodetic, vectors
from opfor.bridge.dis.map_frame import MapFrame
from opfor.cgf.controller import Controller
from opfor.cgf.drivers.live.orders.messages import Conduct, GroupState, Pair
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.orders.live.abilities import special_orders
from opfor.cgf.skirmish.state import reasons, stances
from opfor.cgf.skirmish.state.codes import NOBODY
from opfor.cgf.skirmish.state.driving import ALONE
from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.schema.orders import Order
from opfor.scenarios.schema.units import FORCE_NUMBERS, Group

MOST_GROUPS_LISTED = 200

_FOLLOW_A_ROUTE = stances.MOVE, stances.ADVANCE, stances.PATROL, stances.WITHDRAW, stances.FALL_BACK


class OwnUnits:
    """Arrays have a row for each unit that is played and can take orders."""

    def __init__(
        self, battle: Stepper, members: Indices, frame: MapFrame, ids: NDArray[np.uint16]
    ) -> None:
        """`members` are places in the scenario's list of units. `ids` identifies each slot."""
        self.battle, self.frame, self._ids = battle, frame, ids
        self.slots, self._numbers = battle.field.slots[members], members + 1
        self._settings, self._group = battle.field.settings, battle.field.layout.group[members]
        self.controller_names = np.full(len(members), "", object)
        self.silenced = np.zeros(len(members), np.bool_)  # which only the instructor can lift
        self._rows_by_name: dict[tuple[str, str], list[Indices]] = {}
        indices, firsts = np.unique(self._group, return_index=True)
        for index, rows in zip(indices, np.split(np.arange(len(members)), firsts[1:]), strict=True):
            group = self._settings.groups[index]
            name = group.force, tidy_word(group.name or group.type)
            self._rows_by_name.setdefault(name, []).append(rows)
        ours = self._settings.force
        our_names = {name for force, name in self._rows_by_name if force == ours}
        their_names = {name for force, name in self._rows_by_name if force != ours}
        self._in_both_forces = their_names & {*our_names, *self._settings.types_in(ours)}
        self._special_orders = special_orders(self._settings)
        # A cycle would keep the battle's tables after it ends.
        find = functools.partial(OwnUnits._find_route_deg, weakref.proxy(self))
        self._route_deg = functools.lru_cache(MOST_GROUPS_LISTED)(find)
        self._markings = [battle.field.layout.markings[index] for index in members]
        self._singles = self._rows_of_singles()

    def named(self, names: Sequence[str]) -> Mask:
        """Each name is a group's, a type's or a force's, or else a unit's marking or number."""
        singles = [name for name in names if name in self._singles]
        groups = [name for name in names if name not in self._singles]
        named = np.isin(
            self._group, self._settings.groups_named(groups) if groups or not names else []
        )
        named[[row for name in singles for row in self._singles[name]]] = True
        return named

    def give(self, order: Order, controller: Controller | None) -> None:
        if not self._singles.keys() & order.group:
            return self.battle.give(order, controller)
        # The battle takes orders by group, so for a moment the others belong to none.
        chosen, groups = self.named(order.group), self.battle.units.group
        theirs = (self._settings.groups[index] for index in np.unique(self._group[chosen]))
        names = [f"{group.force} {tidy_word(group.name or group.type)}" for group in theirs]
        groups[self.slots[~chosen]] = NOBODY
        try:
            self.battle.give(order.model_copy(update={"group": names}), controller)
        finally:
            groups[self.slots] = self._group
        if order.order in stances.STANCES:
            self.detach(self.parts_of_groups(chosen))
        return None

    def parts_of_groups(self, chosen: Mask) -> Mask:
        """Those of them whose groups have others who live."""
        return np.asarray(chosen & ~self.without_others_in(~chosen & self.alive()))

    def detach(self, chosen: Mask) -> None:
        """They leave their places in the formation, until their groups get new orders."""
        self.battle.units.assign(self.slots[chosen], marches=ALONE, course_waypoint=NOBODY)

    def markings_of(self, names: Sequence[str]) -> dict[str, str]:
        """For each of these that names a single unit, its marking."""
        return {n: self._markings[self._singles[n][0]] or n for n in names if n in self._singles}

    def forget_routes(self) -> None:
        self._route_deg.cache_clear()

    def of_one_force(self, name: str, force: str) -> str:
        """A name that both forces use is taken for this one's."""
        is_shared = name in self._in_both_forces and (force, name) in self._rows_by_name
        return f"{force} {name}" if is_shared else name

    def able_to(self, verb: str) -> Mask:
        """Obey one of `abilities.NEEDS`."""
        return np.take([verb in each for each in self._special_orders], self._group)

    def without_others_in(self, among: Mask) -> Mask:
        """Those whose groups have nobody among these."""
        return ~np.isin(self._group, self._group[among])

    def alive(self) -> Mask:
        return np.asarray(self.battle.units.health[self.slots] > 0)

    def waiting(self) -> Mask:
        """Those that have yet to arrive."""
        units, tick = self.battle.units, self.battle.clocks.tick[0]
        is_absent = units.absent_health[self.slots] > 0
        return np.asarray(is_absent & (units.arrives_tick[self.slots] > tick))

    def holding_fire(self) -> Mask:
        return np.asarray(self.silenced | (self.battle.units.holds_fire[self.slots] != 0))

    def group_names(self, among: Mask) -> list[str]:
        groups = (self._settings.groups[index] for index in np.unique(self._group[among]))
        return list(dict.fromkeys(map(self._name_of, groups)))

    def in_degrees(self, east_m: ArrayLike, north_m: ArrayLike) -> list[Pair]:
        lat, lon, _ = ecef_to_geodetic(self.frame.to_ecef(vectors(east_m, north_m, 0)))
        return list(zip(lat.round(7).tolist(), lon.round(7).tolist(), strict=True))

    def groups(self) -> tuple[list[GroupState], int]:
        """The first few hundred, and how many more there are."""
        listed = list(self._rows_by_name.values())[:MOST_GROUPS_LISTED]
        units, alive = self.battle.units, self.alive()
        waiting, holding_fire = self.waiting(), self.holding_fire()
        members = [np.concatenate(runs) for runs in listed]
        living = [rows[alive[rows]] for rows in members]
        leaders = np.array(
            [(*some[:1], rows[0])[0] for some, rows in zip(living, members, strict=True)]
        )
        slots, counts = self.slots[leaders], np.array(list(map(len, living)))
        everyone, owner = self.slots[np.concatenate(living)], np.repeat(range(len(listed)), counts)
        east_m, north_m = (
            np.bincount(owner, column[everyone], len(listed)) / np.maximum(counts, 1)
            for column in (units.east_m, units.north_m)
        )
        centres = self.in_degrees(east_m, north_m)
        posts = self.in_degrees(units.post_east_m[slots], units.post_north_m[slots])
        states = []
        for index, (row, slot, count) in enumerate(zip(leaders, slots, counts, strict=True)):
            group, stance = self._settings.groups[self._group[row]], units.stance[slot]
            defends = count and stance == stances.DEFEND
            states.append(
                GroupState(
                    name=self._name_of(group),
                    force=group.force,
                    type=group.type,
                    entities=[
                        (int(self._numbers[run[0]]), int(self._numbers[run[-1]]))
                        for run in listed[index]
                    ],
                    alive=int(count),
                    waiting=int(np.count_nonzero(waiting[members[index]])),
                    units=len(members[index]),
                    order=stances.STANCES[stance],
                    special_orders=self._special_orders[self._group[row]],
                    holds_fire=bool(holding_fire[row]),
                    controller=self.controller_names[row],
                    centre_m=(round(east_m[index]), round(north_m[index])) if count else None,
                    centre_deg=centres[index] if count else None,
                    route_deg=self._route_ahead(slot) if count else [],
                    area_deg=posts[index] if defends else None,
                    radius_m=float(units.post_radius_m[slot]) if defends else None,
                )
            )
        return states, len(self._rows_by_name) - len(listed)

    def conduct_of(self, entity: int | None) -> Conduct | None:
        rows = np.flatnonzero((self._numbers == entity) & self.alive())
        if not len(rows):
            return None
        units, slot = self.battle.units, self.slots[rows[0]]
        group, target = self._settings.groups[self._group[rows[0]]], units.target[slot]
        has_target = target != NOBODY and units.health[target] > 0 and units.rounds[slot] > 0
        gap_m = [each[target] - each[slot] for each in (units.east_m, units.north_m, units.up_m)]
        rule, holds_fire = reasons.SENTENCES[units.reason[slot]], self.holding_fire()[rows[0]]
        if holds_fire and units.reason[slot] == reasons.FIRING:
            rule = "has its target in range, and holds fire"
        flees = units.stance[slot] == stances.WITHDRAW and not units.route_end[slot]
        if flees and units.threat[slot] == NOBODY:
            rule = "stands, with no enemy in sight to withdraw from"
        return Conduct(
            entity=int(self._numbers[rows[0]]),
            group=self._name_of(group),
            order=stances.STANCES[units.stance[slot]] + (", hold fire" if holds_fire else ""),
            rule=rule,
            target=id_text(self._ids[target]) if has_target else None,
            target_range_m=round(float(np.linalg.norm(gap_m))) if has_target else None,
        )

    def _rows_of_singles(self) -> dict[str, list[int]]:
        """By marking, number and identifier. A group's name or type comes before any of those."""
        groups, singles = self._settings.groups, dict[str, list[int]]()
        is_ours = np.array([group.force == self._settings.force for group in groups])[self._group]
        for row in np.argsort(~is_ours, kind="stable").tolist():
            rows = singles.setdefault(tidy_word(self._markings[row]), [])
            if not rows or is_ours[rows[0]] == is_ours[row]:
                rows.append(row)
        for row, identifier in enumerate(self._ids[self.slots].tolist()):
            singles[str(identifier[2])] = singles[id_text(identifier)] = [row]
        taken = {name for _, name in self._rows_by_name} | {
            *self._settings.unit_types,
            *FORCE_NUMBERS,
            "",
        }
        return {name: rows for name, rows in singles.items() if name not in taken}

    def _name_of(self, group: Group) -> str:
        name = group.name or group.type
        return f"{group.force} {name}" if tidy_word(name) in self._in_both_forces else name

    def _route_ahead(self, slot: int) -> list[Pair]:
        units = self.battle.units
        stance, start, end = units.stance[slot], units.route_start[slot], units.route_end[slot]
        if stance not in _FOLLOW_A_ROUTE and units.reason[slot] != reasons.ON_ROUTE:
            return []
        passed = 0 if stance == stances.PATROL else units.waypoint[slot] - start
        return self._route_deg(int(start), int(end))[passed:]

    def _find_route_deg(self, start: int, end: int) -> list[Pair]:
        waypoints = self.battle.world.waypoints
        return self.in_degrees(waypoints.east_m[start:end], waypoints.north_m[start:end])
