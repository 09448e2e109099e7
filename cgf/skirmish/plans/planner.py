"""Fills the table of choices, from each force's controller and else from the quick chooser."""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opfor.cgf.controller import Candidates, Values
from opfor.cgf.skirmish.controllers.tactics import TacticsDesign
from opfor.cgf.skirmish.ground.tables import Land
from opfor.cgf.skirmish.ground.terrain import Terrain
from opfor.cgf.skirmish.plans.approaches import PLACES, Places, expected_places
from opfor.cgf.skirmish.plans.chooser import Chooser
from opfor.cgf.skirmish.plans.freedoms import Freedom, freedoms_of, positions_under
from opfor.cgf.skirmish.routes.going import Going
from opfor.cgf.skirmish.state.plans import Choices
from opfor.scenarios.schema.orders import Area, Order, ScheduledOrder
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.terrain.ground import Ground
from opfor.scenarios.tracks import Tracks

_FALLS_BACK_AT = 0.5  # of its range: how near the enemy comes, unless a plan says otherwise
_ASTRAY = 1.5  # radii: a planned position so far out was made for another area, and is ignored


class Planner:
    """Choices are arrays whose last axis follows the columns of `Choices`."""

    def __init__(
        self,
        scenario: Skirmish,
        schedule: Sequence[ScheduledOrder],
        tracks: Tracks,
        ground: Ground,
        land: Land,
        going: Going,
    ) -> None:
        self.freedoms = freedoms_of(scenario, schedule)
        self._scenario, self._schedule, self._tracks = scenario, schedule, tracks
        self._terrain, self._going, self._lock = Terrain(ground, land), going, threading.Lock()
        self._usual: dict[str, Values] = {}

    @cached_property
    def chooser(self) -> Chooser:
        return Chooser(self._scenario, self._terrain, self._going, self._expected)

    @cached_property
    def _expected(self) -> dict[str, dict[str, Places]]:
        scenario = self._scenario
        forces = scenario.force, scenario.enemy_force
        return {f: expected_places(scenario, self._schedule, self._tracks, f) for f in forces}

    def scouting(self) -> Chooser:
        """For our force's search, which may learn where this enemy really digs in."""
        scenario = self._scenario
        theirs = zip(
            self.of_force(scenario.enemy_force), self.usual(scenario.enemy_force), strict=True
        )
        posts_m = {f.group or 0: choice[1:3] for f, choice in theirs if f.key.order == "defend"}
        expected = expected_places(scenario, self._schedule, self._tracks, scenario.force, posts_m)
        return Chooser(scenario, self._terrain, self._going, {scenario.force: expected})

    def rehearse(self) -> None:
        """Compile all that `for_order` needs, which would otherwise stop an exercise."""
        area = Area(east_m=0, north_m=0, radius_m=1)
        order, scenario = Order(order="defend", area=area), self._scenario
        freedom = next(positions_under(scenario, order, 0, scenario.groups_named([])[0], True))
        self._chooser_expecting(np.zeros((1, 2)), freedom).survey(freedom, 2)

    def of_force(self, force: str) -> list[Freedom]:
        return [each for each in self.freedoms if each.force == force]

    def usual(self, force: str) -> Values:
        """The quick chooser's, for each of the force's freedoms."""
        with self._lock:
            if force not in self._usual:
                self._usual[force] = self._choose(self.chooser, self.of_force(force))
            return self._usual[force]

    def for_order(self, order: Order, enemies_m: Places) -> tuple[list[Freedom], Values]:
        """For a live order. `enemies_m` is where enemies are known to be."""
        named = self._scenario.groups_named(order.group)
        freedoms = [f for index in named for f in positions_under(self._scenario, order, 0, index)]
        freedoms = [each for each in freedoms if not each.is_optional]
        if not freedoms:
            return [], np.zeros((0, len(Choices.columns)))
        return freedoms, self._choose(self._chooser_expecting(enemies_m, freedoms[0]), freedoms)

    def choices(self, ours: Candidates, theirs: Candidates) -> Values:
        """By our candidate and by freedom."""
        choices = np.zeros((len(ours), len(self.freedoms), len(Choices.columns)))
        for force, players in ((self._scenario.force, ours), (self._scenario.enemy_force, theirs)):
            rows = [row for row, each in enumerate(self.freedoms) if each.force == force]
            has_tactics = isinstance(players.design, TacticsDesign) or self._may_have_tactics
            if has_tactics or any(self.freedoms[row].key.order == "fall-back" for row in rows):
                choices[:, rows] = self.usual(force)
            if isinstance(players.design, TacticsDesign):
                planned = dict(
                    zip(
                        players.design.keys,
                        players.design.plans(players).swapaxes(0, 1),
                        strict=True,
                    )
                )
                for row in rows:
                    if (plan := planned.get(self.freedoms[row].key)) is not None:
                        choices[:, row] = _within(self.freedoms[row], plan, choices[:, row])
        return choices

    @property
    def _may_have_tactics(self) -> bool:
        return any(order.controller for order in self._schedule)

    def _choose(self, chooser: Chooser, freedoms: Sequence[Freedom]) -> Values:
        """A group that may do without a position does, and a trigger keeps to its middle."""
        choices = np.zeros((len(freedoms), len(Choices.columns)))
        rows = [
            row
            for row, each in enumerate(freedoms)
            if each.group is not None and not each.is_optional
        ]
        for row, each in enumerate(freedoms):
            choices[row] = (
                0,
                each.east_m,
                each.north_m,
                each.east_m,
                each.north_m,
                1,
                (each.least + each.most) / 2,
            )
        for row, (place_m, watched_m) in zip(
            rows, chooser.positions([freedoms[row] for row in rows]), strict=True
        ):
            each = freedoms[row]
            weapons = self._scenario.unit_types[self._scenario.groups[each.group or 0].type].weapons
            range_m = max((weapon.range_m for weapon in weapons), default=4000)
            number = _FALLS_BACK_AT * range_m if each.key.order == "fall-back" else each.most
            choices[row] = (1, *place_m, *watched_m, 1, np.clip(number, each.least, each.most))
        return choices

    def _chooser_expecting(self, enemies_m: Places, near: Freedom) -> Chooser:
        expected = dict(self._expected)
        if len(enemies_m):  # they will come straight for it
            shares = np.arange(PLACES)[:, None] / PLACES
            starts_m = enemies_m[np.arange(PLACES) % len(enemies_m)]
            way_m = starts_m + shares * ([near.east_m, near.north_m] - starts_m)
            expected[near.force] = expected[near.force] | {"land": way_m}
        return Chooser(self._scenario, self._terrain, self._going, expected)


def _within(freedom: Freedom, plan: Values, usual: Values) -> Values:
    """A plan never breaks its order: a place just outside the circle is drawn in to it."""
    plan, centre_m = plan.copy(), np.array([freedom.east_m, freedom.north_m])
    plan[:, -1] = np.clip(plan[:, -1], freedom.least, freedom.most)
    if freedom.group is None:
        return plan
    out_m = np.sqrt(((plan[:, 1:3] - centre_m) ** 2).sum(axis=1, keepdims=True))
    plan[:, 1:3] = centre_m + (plan[:, 1:3] - centre_m) * np.minimum(
        freedom.radius_m / np.maximum(out_m, 1e-9), 1
    )
    is_ignored = (out_m > _ASTRAY * freedom.radius_m + 100) | (
        (plan[:, :1] == 0) & (not freedom.is_optional)
    )
    return np.where(is_ignored, usual, plan)


def choices_table(choices: Values) -> Choices:
    rows = choices.reshape(-1, len(Choices.columns))
    table = Choices(len(rows))
    table.assign(slice(None), **dict(zip(Choices.names(), rows.T, strict=True)))
    return table
