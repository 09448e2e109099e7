"""S6 to S13: mixed groups, how their skill transfers, and how they play."""

import numpy as np

from opfor.evolve.evaluation.intervals import mean_of, mean_share
from opfor.evolve.reproduce.claims import Claim, Finding
from opfor.evolve.reproduce.skirmish import published
from opfor.evolve.reproduce.skirmish.plan import CORNERS, LAYOUTS, MIXED
from opfor.evolve.reproduce.skirmish.rules import (
    METRES,
    POINTS,
    are_above_zero,
    gain,
    level_claim,
)
from opfor.evolve.reproduce.skirmish.trials import WinnerTrials
from opfor.evolve.vocabulary.conduct import Readings

_OTHER_OPPONENT = (
    "The paper gives neither its opponent's genome nor the layouts' coordinates, so ours are not "
    "the same, and the level depends on both. S6 compares the two opponents' strength."
)


def mixed_claims(trials: WinnerTrials) -> list[Claim]:
    def levels(number: str, says: str, *names: str) -> Claim:
        fitness = trials.searches.fitness
        findings = [
            Finding(name, mean_share(fitness(MIXED[name])), published.MIXED[name]) for name in names
        ]
        return level_claim(number, says, findings, _OTHER_OPPONENT)

    scores = trials.read("random-genomes", "scores")
    label = f"Against {len(scores):,} random genomes in line"
    return [
        level_claim(
            "S6",
            "The staged opponent averages 55 % against random enemies.",
            [Finding(label, mean_of(scores), published.OPPONENT)],
            "Our opponent is tested from the positions in which its stages evolved. The paper does "
            "not say how its stages or this test were laid out, nor what a random enemy is.",
        ),
        levels("S7", "In line, evolution reaches 76.5 %.", "line"),
        levels("S8", "Surrounding the enemy, it reaches 72 %.", "surround"),
        levels("S9", "Trapped, it reaches 74 %, and scattered, 51.5 %.", "trapped", "random"),
        levels("S10", "On the four layouts combined, it reaches 67 %.", "combined"),
        _transfer(trials),
        _unseen(trials),
        _play(trials),
    ]


def of_best_runs(trials: WinnerTrials, key: str) -> dict[str, Readings]:
    """The scores in a transfer trial of the best genome that was trained on each."""
    return {
        name: trials.read(f"transfer-{name}", key)[trials.searches.best_run(experiment)]
        for name, experiment in MIXED.items()
    }


def _transfer(trials: WinnerTrials) -> Claim:
    def drop(scores: Readings, own: int) -> Readings:
        return np.asarray(scores[..., own] - np.delete(scores, own, axis=-1).mean(axis=-1))

    drops = [
        Finding(
            f"Trained on {name}: at home less elsewhere, all runs",
            mean_of(drop(trials.read(f"transfer-{name}", "layouts"), own)),
            style=POINTS,
        )
        for own, name in enumerate(LAYOUTS)
    ]
    means = {name: scores.mean() for name, scores in of_best_runs(trials, "layouts").items()}
    averages = [
        Finding(
            f"Best trained on {name}: mean of the four",
            mean_of(mean),
            float(np.mean(published.TABLE_3[name])),
        )
        for name, mean in means.items()
    ]
    return Claim(
        "S11",
        "Skill in one layout transfers poorly, and combined training has the best average.",
        drops + averages,
        "every drop is above zero, and the best combined genome has the highest mean",
        are_above_zero(drops) and bool(means["combined"] == max(means.values())),
        _OTHER_OPPONENT,
    )


def _unseen(trials: WinnerTrials) -> Claim:
    best = of_best_runs(trials, "unseen")
    by_run = {name: trials.read(f"transfer-{name}", "unseen").mean(axis=1) for name in MIXED}
    levels = [
        Finding(f"Best trained on {name}", mean_of(scores), published.TABLE_4[name])
        for name, scores in best.items()
    ]
    leads = [
        Finding(
            f"Combined less {name}, best genomes",
            gain(best["combined"], best[name]),
            published.TABLE_4["combined"] - published.TABLE_4[name],
            POINTS,
        )
        for name in LAYOUTS
    ]
    over_runs = [
        Finding(
            f"Combined less {name}, all runs", gain(by_run["combined"], by_run[name]), None, POINTS
        )
        for name in LAYOUTS
    ]
    return Claim(
        "S12",
        "Combined training does significantly better on unseen layouts.",
        levels + leads + over_runs,
        "the best combined genome's lead over each other best genome is above zero",
        are_above_zero(leads),
        "The unseen layouts are drawn as the random one was, so training on that alone is already "
        "training for this test. And the best of the runs is partly the luckiest, since it is "
        "chosen on one battle in each layout: the rows for all runs compare the training itself.",
    )


def _play(trials: WinnerTrials) -> Claim:
    read, play = trials.read, f"play-{CORNERS['P4'].name}"
    spread = gain(read(play, "spacing_m"), read(play, "spacing_at_start_m"))
    retreating = mean_share(read(play, "retreating_share"))
    behind = gain(read("roles", "vulture_gap_m"), read("roles", "zealot_gap_m"))
    swapping = gain(trials.searches.fitness(MIXED["line"]), read("roles", "swapped"))
    gains = [
        Finding("P4: gap to the nearest friend, in the fight less at first", spread, None, METRES),
        Finding("line: vultures' gap to the nearest enemy less zealots'", behind, None, METRES),
        Finding("line: fitness lost if the two types swap genes", swapping, None, POINTS),
    ]
    return Claim(
        "S13",
        "Vultures learn to spread out and kite; in mixed groups the types learn different roles.",
        [Finding("P4: share of reloading spent flying from the nearest enemy", retreating), *gains],
        "the share is above a half, and the other three are above zero",
        retreating.low > 0.5 and are_above_zero(gains),
        "The paper describes what its authors saw, and these measures of it are ours.",
    )
