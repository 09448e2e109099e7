"""Puts numbers to what the paper saw when it watched its controllers play."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from opfor.cgf.asteroids.game import Game
from opfor.scenarios.schema.asteroids import Asteroids

FAR_M = 90  # the gap at which Little's outer ring begins
AIMED_DEG = 20  # its sectors on either side of the nose
STALEMATE_S = 60
_GLANCE_FRAMES = 47  # a prime, so that glances do not keep step with a spinning ship


def count_habits(games: Iterable[Game]) -> dict[str, list[list[int]]]:
    """For each habit and game: at how many glances a table showed it, and at how many it could."""
    counts = defaultdict(list)
    for game in games:
        left_deg, gap_m, closing, turn, thrust, shoot = np.array(list(_glances(game))).T
        turning, in_front, far = turn != 0, np.abs(left_deg) < 90, gap_m >= FAR_M
        towards, always = turn * left_deg > 0, np.ones(len(turn), bool)
        chasing = far & (closing < 0)
        habits = {
            "fires": (shoot, always),
            "turns right in front": (turn < 0, turning & in_front),
            "turns away behind": (~towards, turning & ~in_front),
            "thrusts behind": (thrust, ~in_front),
            "turns towards": (towards, turning),
            "turns towards in a chase": (towards, turning & chasing),
            "thrusts far": (thrust, far),
            "thrusts near": (thrust, ~far),
            "aimed": (np.abs(left_deg) < AIMED_DEG, always),
        }
        for name, (shown, could) in habits.items():
            counts[name].append([int(shown[could].sum()), int(could.sum())])
    return dict(counts)


def is_stalemate(game: Game, settings: Asteroids) -> bool:
    """Whether a game that lasts until the time limit ends with a long time without a hit."""
    game.play(settings.frames - settings.frames_in(STALEMATE_S))
    before = game.snapshot().score
    game.play(settings.frames)
    return game.snapshot().score == before


def _glances(game: Game) -> Iterator[tuple[float, ...]]:
    """The nearest rock's bearing, gap and sense of closing, and the order that it draws."""
    for seen in game.trace(_GLANCE_FRAMES):
        if seen.flying:
            state = game.world.game
            rock, offset_m = (
                seen.rocks[state.nearest],
                (state.nearest_east_m, state.nearest_north_m),
            )
            bearing = complex(*offset_m) / complex(*seen.nose)
            approach_mps = np.subtract(seen.velocity_mps, (rock["east_mps"], rock["north_mps"]))
            yield (
                math.degrees(math.atan2(bearing.imag, bearing.real)),
                abs(bearing) - rock["radius_m"],
                np.sign(approach_mps @ offset_m),
                *game.choose(),
            )
