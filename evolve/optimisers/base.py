"""The ask/tell interface. An optimiser proposes and learns, and plays no battle of its search."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import Any, ClassVar

import numpy as np

from opfor.cgf.arena import Arena, Outcomes
from opfor.cgf.controller import Candidates, Controller
from opfor.evolve.evaluation.extras import Extras, FinalTest
from opfor.evolve.evaluation.proposal import Proposal, Scores
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.scenarios.load import Scenario

# A generation's place on each curve to plot: "best" and "mean" at least. Curves whose names begin
# with "diversity" are not scores, and get their own axis.
CurvePoints = dict[str, float]


class Optimiser(ABC):
    """The same seed and the same scores must give the same proposals: runs resume by replay."""

    # When a search ends by default: after these generations and the first, or else on a budget.
    generations: ClassVar[int | None] = None
    budget: ClassVar[int] = 20_000  # battles, or fewer if that many would simulate more than this:
    most_unit_ticks: ClassVar[float] = np.inf
    evolves_tactics: ClassVar[bool] = False  # and only those
    pruning_share: ClassVar[float] = 0  # of the battles that are kept for validation

    def __init__(self, space: SearchSpace, seed: int) -> None:
        self.space, self.random = space, np.random.default_rng(seed)
        self.start: Controller | None = None

    @classmethod
    def for_scenario(cls, scenario: Scenario[Any], space: SearchSpace, seed: int) -> "Optimiser":
        """Override this to take settings from the scenario."""
        return cls(space, seed)

    def survey(self, arenas: Sequence[Arena]) -> None:
        """Before anything else. Override this to look at the scenarios, but not to play them."""
        return

    def start_from(self, controller: Controller) -> None:
        """Before the first `ask`. It joins the finalists; extend this to search near it too."""
        self.start = controller

    def measure(self, outcomes: Outcomes) -> Scores:
        """What `tell` is given. Several measures of each battle go on a last axis."""
        return outcomes["score"].copy()

    @abstractmethod
    def ask(self) -> Proposal: ...

    @abstractmethod
    def tell(self, scores: Scores) -> CurvePoints | None:
        """Take the last proposal's scores, by candidate, scenario and battle.

        Returns None if the generation needs more battles.
        """

    @abstractmethod
    def finalists(self) -> tuple[Candidates, Scores]:
        """The best so far, best first, and their fitness. Of several, validation picks one."""

    def final_rivals(self) -> Candidates | None:
        """Whom the finalists meet in validation, if not the scenario's opponent."""
        return None

    def pruning(
        self, winner: Controller, allowance: int
    ) -> Generator[Proposal, Scores, Controller] | None:
        """Rounds that simplify the winner, in at most so many battles of each scenario."""
        return None

    def extras(self, test: FinalTest) -> Extras:
        """What the finished search found besides its winner."""
        return Extras()
