"""Drops the rules that do not earn their place, one at a time."""

from dataclasses import replace

import numpy as np

from opfor.cgf.controller import Controller
from opfor.cgf.skirmish.controllers.tactics import TacticsDesign
from opfor.cgf.skirmish.tactics.terms import BEHAVIOUR
from opfor.evolve.evaluation.proposal import Proposal
from opfor.evolve.genomes.rule_edits import packed
from opfor.evolve.optimisers.racing import Proposals

_FEWEST_BATTLES, _MOST_BATTLES = 6, 60
_BEARABLE = 0.005  # the loss of score that removing a rule may risk, at one standard error


def pruned(controller: Controller, first_battle: int, allowance: int) -> Proposals[Controller]:
    """It plays at most `allowance` battles of each scenario."""
    design = controller.design
    assert isinstance(design, TacticsDesign)
    places = np.argwhere(design.rules(controller.values[0])[..., BEHAVIOUR] > 0)
    count = min(allowance // (len(places) + 1), _MOST_BATTLES)
    if count < _FEWEST_BATTLES:
        return controller
    battles = first_battle + np.arange(count, dtype=np.int64)
    scores = yield Proposal(controller, battles)
    for unit_type, rule in places[::-1]:  # from the last, so that the others keep their places
        trial = replace(controller, values=controller.values.copy())
        rules = design.rules(trial.values[0])[unit_type]
        rules[:] = packed(list(np.delete(rules, rule, axis=0)))
        without = yield Proposal(trial, battles)
        gains = without - scores
        if gains.mean() - gains.std() / np.sqrt(gains.size) > -_BEARABLE:
            controller, scores = trial, without
    return controller
