"""Translates a scenario into the tables that kernels read."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.skirmish.scoring import OBJECTIVES
from opfor.cgf.skirmish.state.codes import NEVER
from opfor.cgf.skirmish.state.driving import THINK_S
from opfor.cgf.skirmish.state.orders import TrackPoints
from opfor.cgf.skirmish.state.rules import Numbers, Rules
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import Group
from opfor.scenarios.tracks import POINT, Tracks

# The paper's Table 2: degrees a second, and metres a second squared.
PHYSICS = {"p1": (60, 55), "p2": (75, 85), "p3": (90, 115), "p4": (1e9, 1e9)}
_LOOK_S = 1.0  # how often a unit looks round
_START_SPREAD_M = 50  # more would break up formations, and train for a start that never comes
MOST_CELLS_A_SIDE = 40_000  # so that a cell's number fits 32 bits


def in_ticks(scenario: Skirmish, seconds: float) -> float:
    return round(seconds / scenario.rules.step_s, 4)  # 1.1 s is 11 ticks, not a hair more


def rules_of(scenario: Skirmish) -> Rules:
    area, rules, variation = scenario.map, scenario.rules, scenario.variation
    widest_m = max(most - least for least, most in (area.east_m, area.north_m))
    cell_m = max(scenario.influence_cell_m, widest_m / MOST_CELLS_A_SIDE)
    within_m = scenario.objective.area.radius_m / 2 if scenario.objective.area else math.inf
    usual_spread_m = min(cell_m / 2, _START_SPREAD_M if rules.sensing == "dis" else math.inf)
    table = Rules(1)
    table.assign(
        0,
        step_s=rules.step_s,
        last_tick=math.ceil(in_ticks(scenario, rules.duration_s)),
        limits_knowledge=rules.sensing == "dis",
        visibility_m=rules.visibility_m or 1e9,
        look_ticks=max(round(in_ticks(scenario, _LOOK_S)), 1),
        has_plain_types=scenario.has_plain_types,
        has_fine_steps=_has_fine_steps(scenario),
        has_riders=any(group.rides for group in scenario.groups),
        delay_ticks=round(in_ticks(scenario, rules.delay_s)) if rules.sensing == "dis" else 0,
        groups=len(scenario.groups),
        objective=OBJECTIVES.index(scenario.objective.kind),
        **{f"area_{key}": value for key, value in scenario.objective.area or ()},
        value_spread=variation.unit_values,
        opponent_spread=variation.opponent,
        route_spread_m=min(variation.route_m, within_m) * (rules.sensing == "dis"),
        cell_m=cell_m,
        refresh_ticks=min(max(round(in_ticks(scenario, rules.influence_refresh_s)), 1), 2**30),
        think_ticks=max(round(in_ticks(scenario, THINK_S)), 1),
        draws_layout=variation.layout == "drawn",
        position_spread_m=usual_spread_m if variation.position_m is None else variation.position_m,
        heading_spread_rad=math.radians(variation.heading_deg),
        has_timetable=any(
            g.arrives_s or g.leaves_s or any(g.tracks) or g.rides for g in scenario.groups
        )
        or any(order.order == "reinforce" for order in scenario.orders),
        fights_back=bool(scenario.recording and scenario.recording.follow == "until-contact"),
    )
    for axis in ("east", "north", "up"):
        least, most = getattr(area, f"{axis}_m")
        last_cell = math.ceil((most - least) / cell_m) - 1
        limits = {f"least_{axis}_m": least, f"most_{axis}_m": most, f"last_{axis}_cell": last_cell}
        table.assign(0, **limits)
    return table


def timetable_of(scenario: Skirmish, tracks: Tracks) -> tuple[TrackPoints, dict[str, Any]]:
    """The tracks that are followed, and each unit's values for the timetable's columns."""

    def tick_at(time_s: float | None) -> int:
        return NEVER if time_s is None else min(math.ceil(in_ticks(scenario, time_s)), NEVER)

    owners = [(group, name) for group in scenario.groups for name in group.tracks]
    groups = [group for group, _ in owners]
    nothing: npt.NDArray[Any] = np.zeros(0, POINT)
    followed = [tracks[name] if name and _follows(scenario, g) else nothing for g, name in owners]
    lengths, points = np.array([len(track) for track in followed]), np.concatenate(followed)
    arrivals, ends = np.array([tick_at(group.arrives_s) for group in groups]), np.cumsum(lengths)
    table = TrackPoints(len(points))
    table.assign(
        slice(None),
        tick=np.repeat(arrivals, lengths) + points["time_s"] / scenario.rules.step_s,
        heading_east=np.sin(np.radians(points["heading_deg"], dtype=float)),
        heading_north=np.cos(np.radians(points["heading_deg"], dtype=float)),
        **{name: points[name] for name in ("east_m", "north_m", "up_m", "fires")},
    )
    columns = {
        "arrives_tick": arrivals,
        "leaves_tick": np.array([tick_at(group.leaves_s) for group in groups]),
        "track_point": ends - lengths,
        "track_end": np.where(lengths > 0, ends, 0),
    }
    counts = [1 if group.members else group.count for group in groups]
    return table, {name: np.repeat(column, counts) for name, column in columns.items()}


def _follows(scenario: Skirmish, group: Group) -> bool:
    """Our own force never follows its tracks, and bystanders always do."""
    if scenario.recording is None or group.force == scenario.force:
        return False
    return group.force != scenario.enemy_force or scenario.recording.follow != "never"


def numbers_of(numbers: npt.NDArray[Any]) -> Numbers:
    table = Numbers(numbers.size)
    table.value[:] = numbers.ravel()
    return table


def _has_fine_steps(scenario: Skirmish) -> bool:
    """Whether rounding a place could change a speed by more than 3 cm/s."""
    farthest_m = max(map(abs, (*scenario.map.east_m, *scenario.map.north_m)))
    return bool(np.spacing(np.float32(farthest_m)) / 2 > 0.03 * scenario.rules.step_s)
