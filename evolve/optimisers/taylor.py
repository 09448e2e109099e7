"""Taylor's genetic algorithm (TM 2012-162, section 3.1), on genes of a few values each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.asteroids.lookup import GENE_VALUES, Genes
from opfor.scenarios.schema.asteroids import GaSettings

Scores = npt.NDArray[np.float64]

GENES_A_STATE = len(GENE_VALUES)


@dataclass(frozen=True)
class Curves:
    """What the paper plots for each generation, with diversity counted both ways."""

    mean_fitness: float
    best_fitness: float
    best_so_far: float
    differing_genes: float
    differing_states: float


class TaylorGa:
    """Ask, play the games, and tell. Its whole state is `generation`, `genomes` and the best."""

    def __init__(self, values: Genes, settings: GaSettings, seed: int) -> None:
        self.values, self.settings, self.seed, self.generation = values, settings, seed, 0
        self.genomes = first_generation(values, settings, self._random())
        self.best, self.best_fitness = self.genomes[0], -np.inf

    def ask(self) -> tuple[Genes, range]:
        """The genomes, and the numbers of the games that each of them is to play."""
        first = self.generation * self.settings.games * self.settings.fresh_games
        return self.genomes, range(first, first + self.settings.games)

    def tell(self, scores: Scores) -> Curves:
        """Take a row of scores for each genome, and breed the next generation."""
        parents, fitness = self.genomes, fitness_of(scores, self.settings)
        if fitness.max() > self.best_fitness:
            self.best, self.best_fitness = parents[fitness.argmax()], float(fitness.max())
        self.generation += 1
        self.genomes = next_generation(parents, fitness, self.values, self.settings, self._random())
        return Curves(
            float(fitness.mean()),
            float(fitness.max()),
            self.best_fitness,
            diversity(parents),
            state_diversity(parents),
        )

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.generation])


def fitness_of(scores: Scores, settings: GaSettings) -> Scores:
    """From the scores of each genome's games, a row for each genome."""
    fitness: Scores = (np.median if settings.fitness == "median" else np.mean)(scores, axis=1)
    return fitness


def first_generation(values: Genes, settings: GaSettings, random: np.random.Generator) -> Genes:
    """`values` says how many values each gene can take."""
    return random.integers(values, size=(settings.population, len(values)), dtype=np.uint8)


def next_generation(
    genomes: Genes,
    fitness: Scores,
    values: Genes,
    settings: GaSettings,
    random: np.random.Generator,
) -> Genes:
    """Roulette selection, one-point crossover and mutation. Children replace their parents."""
    wanted, length = len(genomes) - settings.elites, len(values)
    pairs = (wanted + 1) // 2
    shares = fitness / fitness.sum() if fitness.any() else None
    parents = genomes[random.choice(len(genomes), (2, pairs), p=shares)]

    unit = GENES_A_STATE if settings.cut_between == "states" else 1
    cuts = unit * random.integers(1, max(2, length // unit), pairs)
    cuts[random.random(pairs) >= settings.crossover] = length
    children = np.where(np.arange(length) < cuts[:, None], parents, parents[::-1])
    children = children.reshape(-1, length)[:wanted]

    rows, genes = np.nonzero(random.random(children.shape, np.float32) < settings.mutation)
    children[rows, genes] = (children[rows, genes] + random.integers(1, values[genes])) % values[
        genes
    ]
    elites = genomes[np.argsort(-fitness, kind="stable")[: settings.elites]]
    return np.concatenate([elites, children])


def diversity(symbols: npt.NDArray[np.integer[Any]]) -> float:
    """The number of columns in which two rows differ, averaged over all pairs of rows."""
    rows, columns = symbols.shape
    counts = [np.count_nonzero(symbols == symbol, axis=0) for symbol in range(symbols.max() + 1)]
    agreeing = sum(int((count * (count - 1)).sum()) for count in counts)
    return float(columns - agreeing / (rows * (rows - 1)))


def state_diversity(genomes: Genes) -> float:
    """Like `diversity`, but a state counts once however many of its genes differ."""
    turn, thrust, shoot = (genomes[:, gene::GENES_A_STATE] for gene in range(GENES_A_STATE))
    return diversity(turn << 2 | thrust << 1 | shoot)
