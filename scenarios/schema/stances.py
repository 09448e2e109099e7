"""The orders that a unit stays under. Kernels number them, so this file imports nothing of ours."""

from typing import Literal

Stance = Literal[
    "harass",
    "attack",
    "hold",
    "move",
    "advance",
    "patrol",
    "defend",
    "escort",
    "withdraw",
    "fall-back",
]
