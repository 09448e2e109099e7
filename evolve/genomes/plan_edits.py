"""Random changes to a plan, each within what the orders leave open.

A position's worth jumps about from one fold in the ground to the next, so most alternatives are
far from the present one. They come from a reconnaissance, its better places more often.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from opfor.cgf.controller import Values
from opfor.cgf.skirmish.plans.chooser import Chooser
from opfor.cgf.skirmish.plans.freedoms import APPROACH, Freedom
from opfor.cgf.skirmish.plans.reconnaissance import Reconnaissance, reconnoitre

IS_MADE, PLACE, WATCH, OPENS, NUMBER = 0, slice(1, 3), slice(3, 5), 5, 6  # the parts of a choice
_NEAR_M, _BESIDE_M = 150.0, 500.0
_WAYS_TRIED = 24
_DETOUR = 0.1  # of a kilometre under fire, that it would accept to save one of driving
_ON_THE_WAY = ("attack", "advance")


class PlanEditor:
    def __init__(
        self, random: np.random.Generator, freedoms: Sequence[Freedom], choosers: Sequence[Chooser]
    ) -> None:
        """There is a chooser for each scenario that has these groups, and so for each enemy."""
        self._random, self._freedoms, self._enemies = random, freedoms, len(choosers)
        self.positions = [
            row
            for row, each in enumerate(freedoms)
            if each.group is not None and each.key.order != APPROACH
        ]
        self._reconnoitred = cache(lambda row, enemy: reconnoitre(choosers[enemy], freedoms[row]))

    def moved(self, plan: Values, row: int) -> Values:
        """With one group somewhere else, or going there another way."""
        plan, random, draw = plan.copy(), self._random, self._random.random()
        others = [each for each in self.positions if each != row and plan[each, IS_MADE]]
        if draw < 0.3 and plan[row, IS_MADE]:
            shift_m = random.normal(0, _NEAR_M * random.random(), 2).round()
            if self._allows(row, plan[row, PLACE] + shift_m):
                plan[row, PLACE] += shift_m
        elif draw < 0.55 and others:
            self._join(plan, row, int(random.choice(others)))
        elif draw > 0.96 and self._freedoms[row].is_optional:
            plan[row - self._has_approach(row) : row + 1, IS_MADE] = 0
        elif draw > 0.85 and self._has_approach(row) and plan[row, IS_MADE]:
            self._find_way(plan, row)
        else:
            self._place(plan, row, None)
        return plan

    def regrouped(self, plan: Values) -> Values:
        """With most groups about one new place. One that went there alone would be destroyed."""
        plan, leader = plan.copy(), int(self._random.choice(self.positions))
        self._place(plan, leader, None)
        for row in self.positions:
            is_in_reach = self._allows(row, plan[leader, PLACE], _BESIDE_M)
            if row != leader and is_in_reach and self._random.random() < 0.85:
                self._join(plan, row, leader)
        return plan

    def crossed(self, first: Values, second: Values) -> Values:
        """Half the time, with some of the second's choices. An approach goes with its position."""
        takes = self._random.random(len(first)) < self._random.choice([0, 0.5])
        for row in filter(self._has_approach, self.positions):
            takes[row - 1] = takes[row]
        return np.where(takes[:, None], second, first)

    def retuned(self, plan: Values) -> Values:
        """With other times and ranges: for one choice, or the same for all."""
        plan, random = plan.copy(), self._random
        rows = [row for row, each in enumerate(self._freedoms) if each.key.order != APPROACH]
        rows = rows if random.random() < 0.4 else [int(random.choice(rows))]
        opens, share = min(round(random.uniform(0.2, 1.2), 2), 1), random.random()
        changes_number = random.random() < 0.5
        for row in rows:
            free = self._freedoms[row]
            if free.group is None or (changes_number and free.least < free.most):
                number = free.least + share * (free.most - free.least)
                plan[row, NUMBER] = round(number, 2 * (free.most <= 1))
                plan[row, IS_MADE] = plan[row, IS_MADE] or free.group is None
            else:
                plan[row, OPENS] = opens
        return plan

    def _join(self, plan: Values, row: int, leader: int) -> None:
        """Beside it, by its way and at its time."""
        self._place(plan, row, plan[leader, PLACE])
        plan[row, OPENS] = plan[leader, OPENS]
        free = self._freedoms[row]
        if free.key.order == self._freedoms[leader].key.order:
            plan[row, NUMBER] = np.clip(plan[leader, NUMBER], free.least, free.most)
            if self._has_approach(row) and self._allows(row - 1, plan[leader - 1, PLACE]):
                plan[row - 1] = plan[leader - 1]

    def _place(self, plan: Values, row: int, beside_m: Values | None) -> None:
        random, free, ground = self._random, self._freedoms[row], self._ground(row)
        ratings = [*ground.ratings.values()][random.integers(len(ground.ratings))]
        order = np.argsort(-ratings.round(6), kind="stable")
        if beside_m is not None:
            gaps_m2 = ((ground.places_m[order] - beside_m) ** 2).sum(axis=1)
            near = np.argsort(gaps_m2, kind="stable")[: max((gaps_m2 < _BESIDE_M**2).sum(), 4)]
            order = order[np.sort(near)]
        share = random.random()
        picked = order[int(len(order) * (share * share) ** 2)]
        is_new = not plan[row, IS_MADE]
        plan[row, IS_MADE], plan[row, PLACE] = 1, ground.places_m[picked]
        plan[row, WATCH] = ground.watched_m[picked]
        if self._has_approach(row):
            self._find_way(plan, row)
        elif is_new:
            share = 1 if random.random() < 0.6 else random.random()
            plan[row, NUMBER] = round(free.least + share * (free.most - free.least))
        if random.random() < 0.2:
            plan[row, OPENS] = min(round(random.uniform(0.3, 1.3), 2), 1)

    def _find_way(self, plan: Values, row: int) -> None:
        """The best covered of a few ways to its position, and time enough to get there."""
        random, ground, end_m = self._random, self._ground(row - 1), plan[row, PLACE]
        vias_m = ground.places_m[random.integers(len(ground.places_m), size=_WAYS_TRIED)]
        vias_m[0] = (ground.start_m + end_m) / 2
        legs_m = [
            np.sqrt(((vias_m - each_m) ** 2).sum(axis=1)) for each_m in (ground.start_m, end_m)
        ]
        costs = ground.exposure(ground.start_m, vias_m) + ground.exposure(vias_m, end_m)
        best = int(np.argmin((costs + _DETOUR * (legs_m[0] + legs_m[1]) / 1000).round(6)))
        if best:
            plan[row - 1] = 1, *vias_m[best], *vias_m[best], 1, 0
        plan[row - 1, IS_MADE] = best > 0
        drive_s = (legs_m[0][best] + legs_m[1][best]) / ground.speed_mps
        stays, most_s = random.random() < 0.3, self._freedoms[row].most
        plan[row, NUMBER] = round(
            most_s if stays else min(drive_s * random.uniform(1.2, 2.4), most_s)
        )

    def _ground(self, row: int) -> Reconnaissance:
        return self._reconnoitred(row, int(self._random.integers(self._enemies)))

    def _has_approach(self, row: int) -> bool:
        """That is the choice before it."""
        return self._freedoms[row].key.order in _ON_THE_WAY

    def _allows(self, row: int, place_m: Values, leeway_m: float = 0) -> bool:
        free = self._freedoms[row]
        gap_m = place_m - (free.east_m, free.north_m)
        return bool((gap_m * gap_m).sum() < (free.radius_m + leeway_m) ** 2)
