"""The genetic algorithm of Louis, Jiang and Liu (2018), and a form of it that generalises."""

import numpy as np

from opfor.cgf.controller import Candidates
from opfor.evolve.genome import Bits, SearchSpace
from opfor.evolve.optimisers.base import Optimiser, Proposal, Scores

POPULATION = 50
CROSSOVER_RATE = 0.88
CROSSOVER_POINTS = 4
MUTATION_RATE = 0.01


class LouisGA(Optimiser):
    """Children compete with their parents for places. All play the exact layout, once."""

    generations = 60

    def __init__(self, space: SearchSpace, seed: int) -> None:
        super().__init__(space, seed)
        self.parents: Bits = np.zeros((0, space.bits), np.bool_)
        self.fitness: Scores = np.zeros(0)
        self.children: Bits = self.random.random((POPULATION, space.bits)) < 0.5

    def ask(self) -> Proposal:
        return Proposal(self.space.decode(self.children), np.zeros(1, np.int64))

    def tell(self, scores: Scores) -> dict[str, float]:
        return self._select(np.concatenate([self.fitness, scores.mean(axis=(1, 2))]))

    def finalists(self) -> tuple[Candidates, Scores]:
        return self.space.decode(self.parents[:1]), self.fitness[:1]

    def _select(self, fitness: Scores) -> dict[str, float]:
        """Keep the best of the parents and children, and breed from them."""
        kept = np.argsort(-fitness, kind="stable")[:POPULATION]
        self.parents = np.concatenate([self.parents, self.children])[kept]
        self.fitness = fitness[kept]
        self.children = self._breed()
        return {"best": float(self.fitness[0]), "mean": float(self.fitness.mean())}

    def _breed(self) -> Bits:
        pairs, length, total = POPULATION // 2, self.space.bits, self.fitness.sum()
        shares = self.fitness / total if total > 0 else None
        mothers, fathers = self.parents[self.random.choice(POPULATION, (2, pairs), p=shares)]
        cuts = self.random.random((pairs, length - 1)).argsort()[:, :CROSSOVER_POINTS, None] + 1
        swapped = (np.arange(length) >= cuts).sum(axis=1) % 2 == 1
        swapped &= self.random.random((pairs, 1)) < CROSSOVER_RATE
        children = np.concatenate(
            [np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)]
        )
        mutated: Bits = children ^ (self.random.random(children.shape) < MUTATION_RATE)
        return mutated


class VariedGA(LouisGA):
    """Parents and children all play new battles each generation, so that luck does not last."""

    generations = 40
    battles_each = 3
    finalist_count = 10

    def __init__(self, space: SearchSpace, seed: int) -> None:
        super().__init__(space, seed)
        self.battles = 1 + np.arange(self.battles_each, dtype=np.int64)

    def ask(self) -> Proposal:
        everyone = np.concatenate([self.parents, self.children])
        return Proposal(self.space.decode(everyone), self.battles)

    def tell(self, scores: Scores) -> dict[str, float]:
        self.battles = self.battles + self.battles_each
        fitness = scores.mean(axis=(1, 2))
        # A parent's past counts for half, which steadies the ranking at no cost in battles.
        fitness[: len(self.fitness)] = (fitness[: len(self.fitness)] + self.fitness) / 2
        return self._select(fitness)

    def finalists(self) -> tuple[Candidates, Scores]:
        best = slice(self.finalist_count)
        return self.space.decode(self.parents[best]), self.fitness[best]
