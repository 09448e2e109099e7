"""Drives an optimiser with the harness until its generations or its budget run out."""

from dataclasses import dataclass, replace

import numpy as np

from opfor.cgf.controller import Candidates, Controller
from opfor.errors import OpforError
from opfor.evolve.evaluation.battle_numbers import FIRST_VALIDATION_BATTLE
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.evaluation.intervals import show_score
from opfor.evolve.evaluation.pairings import play_proposal
from opfor.evolve.evaluation.proposal import Proposal, Scores
from opfor.evolve.optimisers.base import CurvePoints, Optimiser
from opfor.evolve.optimisers.racing import play_rounds, race
from opfor.evolve.progress import Progress, Watcher, counter, ignore
from opfor.evolve.runs.run_folder import RunFolder

_VALIDATION_SHARE = 0.1  # of a budget, kept back from the search
_LEAST_VALIDATION = 100  # battles, if the budget has them
_VALIDATION_ROUNDS = tuple(round(6 * 1.5**number) for number in range(20))
_VALIDATION_DOUBT = 1.5
_ENDLESS = 2**62


@dataclass(frozen=True)
class Found:
    controller: Controller
    fitness: float  # in training, or in validation if it had rivals there
    battles: int  # in training and validation
    training_battles: int
    curves: dict[str, list[float]]  # by generation, from the first, random one

    @property
    def generations(self) -> int:
        """After the first."""
        return len(self.curves["best"]) - 1


def search(
    harness: Harness,
    optimiser: Optimiser,
    seed: int,
    generations: int | None = None,
    budget: int | None = None,
    folder: RunFolder | None = None,
    watcher: Watcher = ignore,
    enough: float = np.inf,
) -> Found:
    """With a folder, its journal is replayed first and then extended.

    Give `generations` or a `budget`. The search also ends when its best fitness reaches `enough`.
    """
    if generations is not None and generations < 0:
        raise OpforError(f"generations = {generations} should be 0 or more.")
    journal = folder.journal() if folder else None

    def play(proposal: Proposal) -> Scores:
        return optimiser.measure(play_proposal(harness, proposal, seed))

    points: list[CurvePoints] = []
    spent, allowed, detail = 0, _ENDLESS if budget is None else budget, ""
    total = budget or 1
    while generations is None or len(points) <= generations:
        proposal = optimiser.ask()
        cost = len(proposal.candidates) * len(harness.arenas) * len(proposal.battles)
        if spent + cost > allowed:
            break
        watcher(Progress("Evolving", spent, max(min(total, allowed), spent + cost), detail))
        scores = journal.recall(proposal, play) if journal else play(proposal)
        spent += cost
        if (point := optimiser.tell(scores)) is None:
            continue
        points.append(point)
        if generations is not None:
            total = spent * (generations + 1) // len(points)
        if budget and len(_finalists(optimiser)[0]) > 1:
            allowed = int(budget * (1 - _VALIDATION_SHARE))
        best = show_score(point["best"], harness.arenas[0].scores_are_shares)
        detail = f"generation {len(points) - 1}, best {best}"
        if point["best"] >= enough:
            break
    if not points:
        raise OpforError(
            f"A budget of {budget:,} battles ends before the first generation, "
            f"which needs at least {spent + cost:,}."
        )
    if journal:
        journal.require_all_recalled()
    watcher(Progress("Evolving", spent, spent, detail))
    left = budget - spent if budget else _ENDLESS
    left = min(left, most_validation_battles(spent))
    choosing = left - int(optimiser.pruning_share * left)
    winner, fitness, validation_battles = _choose_winner(
        harness, optimiser, seed, choosing, watcher
    )
    if rounds := optimiser.pruning(winner, (left - validation_battles) // len(harness.arenas)):
        count = counter(watcher, "Pruning its rules", left - validation_battles)

        def play_and_count(proposal: Proposal) -> Scores:
            nonlocal validation_battles
            outcomes = play_proposal(harness, proposal, seed, count)
            validation_battles += outcomes.size
            return outcomes["score"]

        winner = play_rounds(rounds, play_and_count)
        count(left - validation_battles)
    curves = {name: [point[name] for point in points] for name in points[0]}
    return Found(winner, fitness, spent + validation_battles, spent, curves)


def most_validation_battles(training_battles: int) -> int:
    return max(round(2 * _VALIDATION_SHARE * training_battles), _LEAST_VALIDATION)


def _finalists(optimiser: Optimiser) -> tuple[Candidates, Scores]:
    """With the controller that the search started from, which it may not have bettered."""
    finalists, fitness = optimiser.finalists()
    if optimiser.start is None:
        return finalists, fitness
    values = np.concatenate([finalists.values, optimiser.space.values_of(optimiser.start)[None]])
    return replace(finalists, values=values), np.append(fitness, np.nan)


def _choose_winner(
    harness: Harness, optimiser: Optimiser, seed: int, battles_left: int, watcher: Watcher
) -> tuple[Controller, float, int]:
    """Race the finalists on battles that the search never played."""
    (finalists, fitness), scenarios = _finalists(optimiser), len(harness.arenas)
    if len(finalists) == 1:
        return finalists.pick(0), float(fitness[0]), 0
    count = counter(watcher, "Choosing the winner", battles_left)
    rounds = race(
        finalists,
        FIRST_VALIDATION_BATTLE,
        _VALIDATION_ROUNDS,
        doubt=_VALIDATION_DOUBT,
        allowance=battles_left // scenarios,
    )
    rivals = optimiser.final_rivals()
    standings = play_rounds(
        rounds,
        lambda each: play_proposal(harness, replace(each, rivals=rivals), seed, count)["score"],
    )
    winner, played = int(standings.order[0]), int(standings.played.sum()) * scenarios
    count(battles_left - played)
    return finalists.pick(winner), float((standings.fitness if played else fitness)[winner]), played
