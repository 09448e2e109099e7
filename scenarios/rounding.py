"""Numbers that are round enough to show to people."""

import math
from collections.abc import Callable


def three_figures(value: float, rounding: Callable[[float], int] = round) -> float:
    """A positive value, rounded to three significant figures."""
    places = 2 - math.floor(math.log10(value))
    return float(round(rounding(round(value * 10**places, 3)) / 10**places, places))


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is at least this."""
    power = 10.0 ** math.floor(math.log10(max(least, 1)))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)
