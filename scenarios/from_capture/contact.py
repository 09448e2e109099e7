"""Makes sure that there is a fight: adds a force, and leads ours to the enemy."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.units import Unit
from opfor.scenarios.noted_toml import Noted

# What is added to meet each default type. The first type that the enemy has decides.
_MATCHES = {
    "sea": {"opposing": (1, 3, 222, 7, 4, 0, 0), "friendly": (1, 3, 225, 7, 0, 0, 0)},
    "land": {"opposing": (1, 1, 222, 1, 2, 6, 0), "friendly": (1, 1, 225, 1, 1, 3, 0)},
    "air": {"opposing": (1, 2, 222, 20, 2, 6, 0), "friendly": (1, 2, 225, 20, 1, 4, 0)},
    "infantry": {"opposing": (3, 1, 222, 11, 5, 10, 0), "friendly": (3, 1, 225, 11, 5, 42, 0)},
}
_MARKINGS = {"opposing": "RED", "friendly": "BLUE"}


def added_group(force: str, count: int, enemies: Sequence[Unit]) -> Unit:
    """A block of units that faces the enemy's foremost from two weapon ranges ahead of it."""
    like = next(like for like in _MATCHES if any(unit.kind.family == like for unit in enemies))
    kind = Kind(force, _MATCHES[like][force])
    starts_m, ends_m = (
        np.array([unit.path_m[end] for unit in enemies if unit.kind.family == like])
        for end in (0, -1)
    )
    bearing_rad = math.atan2(*(ends_m - starts_m).mean(axis=0)[:2])
    ahead = np.array([math.sin(bearing_rad), math.cos(bearing_rad), 0])
    foremost_m = starts_m[np.argmax(starts_m @ ahead)]
    place_m = np.rint(foremost_m + 2 * kind.usual.weapons[0].range_m * ahead)
    values = {
        "count": Noted(count),
        "formation": Noted("block"),
        "east_m": Noted(place_m[0]),
        "north_m": Noted(place_m[1]),
        "heading_deg": Noted(round(math.degrees(bearing_rad) + 180) % 360),
    }
    if like in ("air", "sea"):
        values["up_m"] = Noted(place_m[2])
    return Unit(kind, _MARKINGS[force], "Added: not in the recording.", values, place_m[None])


def led_to_the_enemy(unit: Unit, ends_m: Floats) -> Unit:
    """With one more waypoint, if its route would end far from where any enemy ends up."""
    gaps_m, usual = np.linalg.norm(ends_m - unit.path_m[-1], axis=1), unit.kind.usual
    if gaps_m.min() < min(usual.seek_range_m, usual.detection_range_m) / 2:
        return unit
    route_m = [
        *unit.values.get("route_m", Noted([])).value,
        np.rint(ends_m[gaps_m.argmin(), :2]).tolist(),
    ]
    route = Noted(route_m, "the last waypoint is added, to reach the enemy")
    return replace(unit, values=unit.values | {"route_m": route}, onward_m=gaps_m.min())
