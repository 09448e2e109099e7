"""How far a recording moves a limit, such as a top speed, from its usual value."""

import math
from typing import NamedTuple

from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.noted_toml import Noted
from opfor.scenarios.rounding import three_figures

_LEAST_SHARE = 2 / 3  # of a preset's figure; units that do less are holding back
_TRUST = 30  # a preset's figure outweighs this many times what a mere default does


class Seen(NamedTuple):
    """The most that units did."""

    value: float
    times: float  # how much bears it out, where 1 weighs as much as a default
    words: str


def limit(kind: Kind, usual: float, seen: Seen, *, less_is_more: bool = False) -> Noted:
    """A unit can do what it did. That it can do no more is shown only by many occasions."""
    sign = -1 if less_is_more else 1
    shortfall = sign * math.log(usual / seen.value)
    if shortfall <= 0:
        return Noted(three_figures(seen.value), f"recorded: {seen.words}")
    weight = _TRUST if kind.is_recognised else 1
    shortfall *= seen.times / (seen.times + weight)
    if kind.is_recognised:
        shortfall = min(shortfall, -math.log(_LEAST_SHARE))
    value, shown = three_figures(usual * math.exp(-sign * shortfall)), three_figures(seen.value)
    if abs(math.log(value / seen.value)) < 0.02:
        return Noted(value, f"recorded: {seen.words}")
    if shortfall < 0.05:
        return Noted(usual, f"as {kind.like}: {shown:g} was the {seen.words}")
    return Noted(value, f"between the usual {usual:g} and {shown:g}, the {seen.words}")
