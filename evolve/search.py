"""Drives an optimiser with the harness until its generations or its budget run out."""

from dataclasses import dataclass

import numpy as np

from opfor.cgf.controller import Controller
from opfor.errors import OpforError
from opfor.evolve.evaluation import show_score
from opfor.evolve.harness import Harness
from opfor.evolve.optimisers.base import Optimiser
from opfor.evolve.progress import Progress, Watcher, counter, ignore
from opfor.evolve.run_folder import RunFolder

# Training counts battles up from 0, so these never meet it.
FIRST_VALIDATION_BATTLE = 2**30
FIRST_TEST_BATTLE = 2**31
_VALIDATION_BATTLES = 50  # for each finalist
_VALIDATION_SHARE = 0.1  # of a budget, kept back from the search


@dataclass(frozen=True)
class Found:
    controller: Controller
    fitness: float  # in training
    battles: int  # in training and validation
    curves: dict[str, list[float]]  # by generation, from the first, random one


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

    The search also ends when its best fitness reaches `enough`.
    """
    if generations is None and budget is None:
        generations = optimiser.generations
    journal = folder.scores_so_far() if folder else []
    points: list[dict[str, float]] = []
    spent, allowed, detail = 0, budget, ""
    while generations is None or len(points) <= generations:
        proposal = optimiser.ask()
        shape = len(proposal.candidates), len(harness.arenas), len(proposal.battles)
        cost = shape[0] * shape[1] * shape[2]
        if allowed is not None and spent + cost > allowed:
            break
        left = cost * (generations + 1 - len(points)) if generations is not None else 2**62
        watcher(Progress("Evolving", spent, min(spent + left, allowed or 2**62), detail))
        if folder and len(points) < len(journal):
            scores = journal[len(points)]
            if scores.shape != shape or not np.isfinite(scores).all():
                raise folder.damaged(len(points) + 1)
        else:
            scores = harness.play(proposal.candidates, seed, proposal.battles)["score"].copy()
            if folder:
                folder.add_scores(scores)
        points.append(optimiser.tell(scores))
        spent += cost
        if budget and len(optimiser.finalists()[0]) > 1:
            allowed = int(budget * (1 - _VALIDATION_SHARE))
        best = show_score(points[-1]["best"], harness.arenas[0].scores_are_shares)
        detail = f"generation {len(points) - 1}, best {best}"
        if points[-1]["best"] >= enough:
            break
    if not points:
        raise OpforError(f"A budget of {budget:,} battles is below one generation's {cost:,}.")
    if folder and len(points) < len(journal):
        raise OpforError(
            f"{folder.path} holds a longer run, of {len(journal) - 1} generations. "
            "Ask for at least that, or choose another --out."
        )
    watcher(Progress("Evolving", spent, spent, detail))
    left = 2**62 if budget is None else budget - spent
    winner, fitness, validation_battles = _choose_winner(harness, optimiser, seed, left, watcher)
    curves = {name: [point[name] for point in points] for name in points[0]}
    return Found(winner, fitness, spent + validation_battles, curves)


def _choose_winner(
    harness: Harness, optimiser: Optimiser, seed: int, battles_left: int, watcher: Watcher
) -> tuple[Controller, float, int]:
    finalists, fitness = optimiser.finalists()
    round_cost = len(finalists) * len(harness.arenas)
    rounds = min(_VALIDATION_BATTLES, battles_left // round_cost) if len(finalists) > 1 else 0
    winner = 0
    if rounds:
        count = counter(watcher, "Choosing the winner", rounds * round_cost)
        outcomes = harness.play(finalists, seed, FIRST_VALIDATION_BATTLE + np.arange(rounds), count)
        winner = int(outcomes["score"].mean(axis=(1, 2)).argmax())
    return finalists.pick(winner), float(fitness[winner]), rounds * round_cost
