"""Finds, by trying it, how many more units would leave room for a ladder."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from opfor.cgf.controller import Controller, Handicap
from opfor.errors import OpforError
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.genomes.search_space import SearchSpace
from opfor.evolve.ladder.placing import LEAST_SPREAD, WORST
from opfor.evolve.ladder.trials import Trial, Trials, play_baselines
from opfor.evolve.optimisers.cma import RacedCma
from opfor.evolve.progress import Watcher, counter
from opfor.evolve.runs.search import search
from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.skirmish import Skirmish

WALKOVER = 0.9  # a baseline that wins this share of its battles leaves little to do better

_FACTORS = (2, 3, 5, 10)
_BATTLES = 100
_MOST_UNITS = 1000
_MOST_UNITS_TO_EVOLVE, _BUDGET = 20, 3000  # a few seconds' search


@dataclass(frozen=True)
class Reinforcement:
    """Multiply the count of each group of these forces. The scores are what that gave."""

    forces: tuple[str, ...]
    factor: int
    best_score: float
    worst_score: float
    baseline_score: float
    baseline: str  # the best hand-written controller there


def weaker_force(expert: Trial, is_easy: bool) -> str:
    settings: Skirmish = expert.harness.arenas[0].scenario.settings
    return settings.enemy_force if is_easy else settings.force


def can_reinforce(expert: Trial, force: str) -> bool:
    """A group that lists its members, as a recorded one does, has no count to multiply."""
    groups = (group for arena in expert.harness.arenas for group in arena.scenario.settings.groups)
    return not any(group.members for group in groups if group.force == force)


def find_reinforcement(
    expert: Trial, is_easy: bool, must_lead: bool, watcher: Watcher
) -> Reinforcement | None:
    """The least that leaves ample room and puts the expert ahead of every hand-written controller.

    Failing that, and unless it `must_lead`, the least that leaves room.
    """
    arenas, same = expert.harness.arenas, (expert.seed, expert.first_battle, _BATTLES)
    weaker, stronger = weaker_force(expert, is_easy), weaker_force(expert, not is_easy)
    # A small, even fight is decided by luck, and a larger one by tactics.
    choices = [(weaker,), (weaker, stronger)] if must_lead else [(weaker,)]
    choices = [each for each in choices if all(can_reinforce(expert, force) for force in each)]
    count = counter(watcher, "Trying more units", 0)
    with_room = None
    for factor, forces in itertools.product(_FACTORS, choices):
        scenarios = [_reinforced(arena.scenario, forces, factor) for arena in arenas]
        units = max(sum(group.count for group in each.settings.groups) for each in scenarios)
        if units > _MOST_UNITS:
            continue
        try:
            harness = Harness(scenarios, expert.harness.jobs)
        except OpforError:  # a wider formation reaches into a keep-out area
            continue
        name, rival = next(iter(play_baselines(harness, *same, count).items()))
        evolves = units <= _MOST_UNITS_TO_EVOLVE and rival.win_rate < WALKOVER
        for controller in _contenders(harness, expert, evolves):
            play = Trials(harness, controller, *same, count).of
            best, worst = play(Handicap()), play(WORST)
            if best.score.value - worst.score.value < 2 * LEAST_SPREAD:
                continue
            lead = best.lead_over(rival)
            scores = best.score.value, worst.score.value, rival.score.value
            found = Reinforcement(forces, factor, *scores, name)
            if lead.value > 0 and lead.stands_out:
                return found
            if not must_lead and rival.win_rate < WALKOVER:
                with_room = with_room or found
    return with_room


def _contenders(harness: Harness, expert: Trial, evolves: bool) -> Iterator[Controller]:
    """An expert from a one-sided fight needed no tactics, so one may be evolved in its place."""
    yield expert.controller
    if evolves and expert.controller.design.kind != "tactics":  # whose search takes minutes
        space = SearchSpace(expert.controller.design, harness.unit_types)
        yield search(harness, RacedCma(space, expert.seed), expert.seed, budget=_BUDGET).controller


def _reinforced(
    scenario: Scenario[Skirmish], forces: tuple[str, ...], factor: int
) -> Scenario[Skirmish]:
    groups = [
        group.model_copy(update={"count": group.count * factor}) if group.force in forces else group
        for group in scenario.settings.groups
    ]
    return replace(scenario, settings=scenario.settings.model_copy(update={"groups": groups}))
