"""Evolves `tactics`: positions, rules and numbers together.

One battle says little, so no candidate is judged once and for all. Each plays one battle in every
generation for as long as it survives, and carries an estimate of its merit, which its children
inherit. CMA-ES on the same coordinates gains little, because the ground is too rough.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from opfor.cgf.arena import Arena, Indices
from opfor.cgf.controller import Candidates, Controller, Values
from opfor.evolve.evaluation.battle_numbers import FIRST_PRUNING_BATTLE
from opfor.evolve.evaluation.proposal import Proposal, Scores
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.genomes.tactics_edits import CHANGES, TacticsEditor
from opfor.evolve.optimisers.base import CurvePoints
from opfor.evolve.optimisers.pruning import pruned
from opfor.evolve.optimisers.racing import Proposals, RacingOptimiser

_PARENTS, _CHILDREN, _FINALISTS = 32, 48, 8
_SEED_BATTLES = 10
_SCOUTING = 12  # generations, over which whole new plans give way to small changes
_CROSSES, _CHANGES_TOO = 0.7, 0.85
_INHERITED_DOUBT = 0.6  # since much of it is shared with the child's rivals
_HOPE = 0.5  # standard errors, by which the little-tried are favoured to play again
_LEARNS = 0.2  # of what each generation shows about luck and about children
_RULE_COST = 0.003  # of the score, so that idle rules do not pile up


@dataclass
class _Population:
    values: Values
    merits: Scores
    doubts: Scores  # the variance of each merit

    def __getitem__(self, rows: Indices) -> "_Population":
        return _Population(self.values[rows], self.merits[rows], self.doubts[rows])


class TacticsSearch(RacingOptimiser):
    """It ignores the budget, so that a larger one carries a finished run on."""

    budget = 40_000
    most_unit_ticks = 7e8  # under three minutes on two cores, even where routes cost most
    evolves_tactics, pruning_share = True, 0.5

    def __init__(self, space: SearchSpace, seed: int, changes: Collection[str] = CHANGES) -> None:
        super().__init__(space, seed)
        self._changes, self._next_battle, self._generation = changes, 1, 0
        # Variances of one score: from luck, and between a child and its parents.
        self._luck, self._spread, self._decline = 0.01, 0.005, 0.0

    def survey(self, arenas: Sequence[Arena]) -> None:
        self._editor = TacticsEditor(self.random, self.space, arenas, self._changes)
        self._seeds = np.array(self._editor.seeds)

    def start_from(self, controller: Controller) -> None:
        super().start_from(controller)
        self._seeds = controller.values

    def generation(self) -> Proposals[CurvePoints]:
        self._generation += 1
        if self._generation == 1:
            scores = yield from self._play(self._seeds, max(_SEED_BATTLES // self.scenarios, 2))
            means, doubt = scores.mean(axis=1), self._luck / scores.shape[1]
            self._parents = _Population(self._seeds, means, np.full(len(means), doubt))
            self._level = float(means.max())  # what the survivors have scored of late
            self._first_level = self._level
            self._seeds = self._seeds[np.argsort(-means, kind="stable")]
            return {"best": self._level, "mean": float(means.mean())}
        parents, children = self._parents, self._children()
        values = np.concatenate([parents.values, children.values])
        scores = (yield from self._play(values, 1)).mean(axis=1)
        old, new = scores[: len(parents.merits)], scores[len(parents.merits) :]
        ease = float((old - parents.merits).mean())  # of this battle
        self._learn(old - ease - parents.merits, new - ease - children.merits)

        merits = np.concatenate([parents.merits, children.merits - self._decline])
        doubts = np.concatenate([parents.doubts, children.doubts + self._spread])
        trust = doubts / (doubts + self._luck)
        merits += trust * (scores - ease - merits)
        everyone = _Population(values, merits, doubts * (1 - trust))
        self._parents = everyone[self._ranking(everyone, _HOPE)[:_PARENTS]]
        self._level += _LEARNS * (float(old.mean()) - self._level)
        return {"best": self._level, "mean": float(scores.mean())}

    def finalists(self) -> tuple[Candidates, Scores]:
        """The surest few, and where the search began. A tie goes to the earlier."""
        values = self._parents[self._ranking(self._parents, -_HOPE)[:_FINALISTS]].values
        if self._generation > 1:
            # With nothing to gain, the survivors have only drifted, and may have rare faults.
            has_gained = self._level > self._first_level
            values = np.concatenate([values, self._seeds] if has_gained else [self._seeds, values])
        return self._candidates(values), np.full(len(values), self._level)

    def pruning(self, winner: Controller, allowance: int) -> Proposals[Controller] | None:
        if "structure" not in self._changes or self._generation == 1:
            return None
        return pruned(winner, FIRST_PRUNING_BATTLE, allowance)

    def _children(self) -> _Population:
        """With their parents' merits and doubts."""
        random, parents = self.random, self._parents
        pairs = random.integers(len(parents.merits), size=(_CHILDREN, 2))
        scouts = random.random(_CHILDREN) > (self._generation - 2) / _SCOUTING
        is_single = scouts | (random.random(_CHILDREN) >= _CROSSES)
        pairs[is_single, 1] = pairs[is_single, 0]
        values = []
        for (first, second), is_scout in zip(parents.values[pairs], scouts, strict=True):
            child = self._editor.crossed(first, second)
            is_copy = (child == first).all() or (child == second).all()
            if is_scout:
                child = self._editor.rethought(child)
            elif is_copy or random.random() < _CHANGES_TOO:
                child = self._editor.changed(child)
            values.append(child)
        merits, doubts = (each[pairs].mean(axis=1) for each in (parents.merits, parents.doubts))
        return _Population(np.array(values), merits, _INHERITED_DOUBT * doubts)

    def _learn(self, parents_surprises: Scores, childrens_surprises: Scores) -> None:
        if len(parents_surprises) == _PARENTS:
            luck = max(float(parents_surprises.var()), 1e-6)
            self._luck += _LEARNS * (luck - self._luck)
            self._decline -= _LEARNS * (float(childrens_surprises.mean()) + self._decline)
        spread = max(float(childrens_surprises.var()) - self._luck, 0.15 * self._luck)
        self._spread += _LEARNS * (spread - self._spread)

    def _ranking(self, population: _Population, hope: float) -> Indices:
        costs = _RULE_COST * self._editor.rule_counts(population.values)
        ratings = population.merits + hope * np.sqrt(population.doubts) - costs
        return np.argsort(-ratings.round(9), kind="stable")

    def _play(self, players: Values, battles: int) -> Proposals[Scores]:
        """Their scores in so many new battles of every scenario."""
        numbers = self._next_battle + np.arange(battles, dtype=np.int64)
        self._next_battle += battles
        scores = yield Proposal(self._candidates(players), numbers)
        return scores.reshape(len(players), -1)

    def _candidates(self, players: Values) -> Candidates:
        return Candidates(self.space.design, self.space.unit_types, players)
