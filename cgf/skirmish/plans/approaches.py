"""Where the other force can be expected, judged from the scenario alone."""

from collections.abc import Mapping, Sequence

import numpy as np
import numpy.typing as npt

from opfor.scenarios.schema.orders import ScheduledOrder
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.tracks import Tracks

Places = npt.NDArray[np.float64]  # rows of east and north

PLACES = 64
_MOST_GROUPS = 32
_WIDTH_M = 150.0


def expected_places(
    scenario: Skirmish,
    schedule: Sequence[ScheduledOrder],
    tracks: Tracks,
    force: str,
    posts_m: Mapping[int, Places] | None = None,
) -> dict[str, Places]:
    """Of the enemies of `force`, by domain: evenly along their routes, or about their posts.

    `posts_m` has the positions of those defenders that have been found, by group.
    """
    enemy = scenario.enemy_force if force == scenario.force else scenario.force
    own = np.array([[g.east_m, g.north_m] for g in scenario.groups if g.force == force])
    indices = [index for index, group in enumerate(scenario.groups) if group.force == enemy]
    random, lines = np.random.RandomState(0), dict[str, list[Places]]()
    for index in indices[:: len(indices) // _MOST_GROUPS + 1]:
        group = scenario.groups[index]
        start = np.array([[group.east_m, group.north_m]])
        way, spread_m = np.reshape(group.route_m, (-1, 2)), _WIDTH_M
        is_posted = group.prepared or not scenario.unit_types[group.type].top_speed_mps
        for order in schedule:
            if index not in scenario.groups_named(order.group):
                continue
            if order.route_m:
                way = np.array(order.route_m)
            elif order.order == "defend" and order.area:
                start, spread_m = (
                    np.array([[order.area.east_m, order.area.north_m]]),
                    order.area.radius_m / 2,
                )
            is_posted |= order.order in ("defend", "hold")
        if posts_m and index in posts_m:
            start, spread_m = posts_m[index][None], _WIDTH_M
        if group.track in tracks and enemy != scenario.force:
            points = tracks[group.track]
            way = start + np.column_stack([points["east_m"], points["north_m"]])
        elif not len(way) and not is_posted and len(own):
            way = own.mean(axis=0, keepdims=True)
        places = _evenly_along(np.concatenate([start, way]), PLACES)
        domain = scenario.unit_types[group.type].domain
        lines.setdefault(domain, []).append(
            places + random.uniform(-spread_m, spread_m, places.shape)
        )
    rows = np.arange(PLACES)
    return {domain: np.array(each)[rows % len(each), rows] for domain, each in lines.items()}


def _evenly_along(line: Places, count: int) -> Places:
    along_m = np.append(0, np.cumsum(np.sqrt((np.diff(line, axis=0) ** 2).sum(axis=1))))
    wanted_m = np.arange(count) / (count - 1) * along_m[-1]
    return np.column_stack([np.interp(wanted_m, along_m, axis) for axis in line.T])
