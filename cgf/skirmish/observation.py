"""What a learning agent is told: its own state, and that of the nearest units that it detects."""

import numpy as np
import numpy.typing as npt

from opfor.cgf.arena import Indices
from opfor.cgf.skirmish.state import NOBODY, SHOWN_HEALTH, World

Features = npt.NDArray[np.float32]

_OWN_FEATURES, _OTHERS_FEATURES = 12, 11


class Observer:
    """Distances are in influence cells, and velocities in cells a second."""

    def __init__(self, world: World, ours: Indices, theirs: Indices, neighbours: int) -> None:
        self._world, self._ours, self._theirs, self._neighbours = world, ours, theirs, neighbours
        self.size = _OWN_FEATURES + 2 * neighbours * _OTHERS_FEATURES
        self.enemies = np.full((len(ours), neighbours), NOBODY)  # the slots last observed

    def observe(self) -> Features:
        """A row for each of our units."""
        self.enemies, enemies = self._nearest(self._theirs, are_enemies=True)
        _, friends = self._nearest(self._ours, are_enemies=False)
        return np.concatenate([self._own(), enemies, friends], axis=1, dtype=np.float32)

    def _own(self) -> Features:
        units, rules, us = self._world.units, self._world.rules, self._ours
        features = [
            units.health[us] / units.hit_points[us],
            units.reload_left_ticks[us] / np.maximum(units.reload_ticks[us], 1),
            units.rounds[us] > 0,
            units.weapon_range_m[us] / rules.cell_m,
            units.top_speed_mps[us] / rules.cell_m,
            units.speed_mps[us] / rules.cell_m,
            units.heading_east[us],
            units.heading_north[us],
            (units.east_m[us] - rules.least_east_m) / (rules.most_east_m - rules.least_east_m),
            (units.north_m[us] - rules.least_north_m) / (rules.most_north_m - rules.least_north_m),
            (units.up_m[us] - rules.least_up_m) / (rules.most_up_m - rules.least_up_m),
            np.full(len(us), 1 - self._world.clocks.tick[0] / rules.last_tick[0]),
        ]
        return np.stack(features, axis=1)

    def _nearest(self, others: Indices, are_enemies: bool) -> tuple[Indices, Features]:
        """For each of our units, the slots and features of the nearest of `others`."""
        units, rules, us = self._world.units, self._world.rules, self._ours[:, None]
        places_m = np.stack([units.east_m, units.north_m, units.up_m])
        ranges_m = np.linalg.norm(places_m[:, None, others] - places_m[:, us], axis=0)
        is_seen = (units.health[others] > 0) & (others != us)
        is_seen &= ranges_m < units.detection_range_m[us]
        ranges_m = np.where(is_seen, ranges_m, np.inf)
        order = np.argsort(ranges_m, axis=1, kind="stable")[:, : self._neighbours]
        them, range_m = others[order], np.take_along_axis(ranges_m, order, axis=1)

        health = units.health[them] / units.hit_points[them]
        if are_enemies and rules.hides_state[0]:
            health = np.take(SHOWN_HEALTH, units.damage_level[them])
        is_there = np.isfinite(range_m)
        can_engage = (units.engages[us] & units.domain[them] != 0) & are_enemies
        lengths_m = [
            range_m,
            *(places_m[:, them] - places_m[:, us]),
            units.east_mps[them],
            units.north_mps[them],
            units.up_mps[them],
            units.weapon_range_m[them],
        ]
        in_range = can_engage & (range_m <= units.weapon_range_m[us])
        features = np.stack([is_there, in_range, health, *(np.array(lengths_m) / rules.cell_m)], 2)
        features[~is_there] = 0
        missing = (0, self._neighbours - them.shape[1])
        return (
            np.pad(np.where(is_there, them, NOBODY), [(0, 0), missing], constant_values=NOBODY),
            np.pad(features, [(0, 0), missing, (0, 0)]).reshape(len(us), -1),
        )
