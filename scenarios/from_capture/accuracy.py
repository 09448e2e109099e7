"""Estimates a weapon's chance to hit, which falls with range, movement and suppression."""

from typing import NamedTuple

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.schema.units import MOVING_TARGET_SHARE, SUPPRESSED_SHARE, Weapon
from opfor.words import counted

_CHANCES = np.linspace(0.01, 1, 100)
_FAR_SHARES = np.linspace(0.1, 1, 10)
_CONVINCING = 3.0  # of log-likelihood: twenty to one


class RoundsFired(NamedTuple):
    """A row for each round."""

    hit: Mask
    far: Floats  # its range, as a share of the weapon's
    shooter_moves: Mask
    target_moves: Mask
    is_suppressed: Mask


def estimate_accuracy(usual: Weapon, tried: RoundsFired, usual_rounds: float) -> Table:
    """The likeliest values, with the usual chance counted as `usual_rounds` more rounds."""
    rows = np.stack([tried.far.clip(0, 1).round(1), *tried[2:], tried.hit], axis=1)
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    far, shooter_moves, target_moves, is_suppressed, hit = distinct.T
    share = np.where(shooter_moves, usual.moving_share or 1, 1.0)
    share *= np.where(is_suppressed, SUPPRESSED_SHARE, 1)
    belief = usual_rounds * _likelihood(_CHANCES, usual.hit_probability)

    def best(far_share: float) -> tuple[float, float]:
        must_lead = far_share < 1 and usual.flight != "guided"
        left = share * (1 - (1 - far_share) * far**2)
        left *= np.where(target_moves * must_lead, MOVING_TARGET_SHARE, 1)
        fits = _likelihood(np.outer(_CHANCES, left), hit) @ counts + belief
        return float(fits.max()), round(float(_CHANCES[fits.argmax()]), 2)

    fit, chance = best(usual.far_share)
    (other_fit, other_chance), far_share = max((best(each), each) for each in _FAR_SHARES)
    evidence = f"{counted(int(tried.hit.sum()), 'hit')} in {counted(len(tried.hit), 'round')}"
    table = {}
    if other_fit > fit + _CONVINCING:
        table["far_share"] = Noted(round(far_share, 1), "recorded: how its hits fell with range")
        chance = other_chance
    if len(tried.hit) < 5 * usual_rounds and chance != usual.hit_probability:
        evidence += f", and the usual {usual.hit_probability:g}"
    return table | {"hit_probability": Noted(chance, f"recorded: {evidence}")}


def _likelihood(chances: Floats, hit: Floats | float) -> Floats:
    chances = chances.clip(1e-3, 1 - 1e-3)
    return np.asarray(hit * np.log(chances) + (1 - hit) * np.log(1 - chances))
