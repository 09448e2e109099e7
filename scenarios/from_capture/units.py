"""Puts a recording's entities on a map and a clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from opfor.bridge.dis.geodesy import Floats, attitude_to_euler, ecef_to_geodetic
from opfor.bridge.dis.map_frame import MapFrame
from opfor.bridge.recording.entities import Entity
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.mobility import MOVING_MPS
from opfor.scenarios.from_capture.paths import route_of, track_of
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.tracks import Tracks
from opfor.words import counted

HEARTBEAT_S = 6.0  # DIS's usual five, and some slack
SILENCE_S = 150.0  # after which a unit is taken to have gone


@dataclass(frozen=True)
class Unit:
    """A group of the scenario."""

    kind: Kind
    marking: str
    remark: str
    values: Table
    path_m: Floats  # [n, 3] on the map, from where it starts
    tracks: Tracks = field(default_factory=dict)  # none if it was added
    onward_m: float = 0  # how far its route goes on beyond its track


def is_alive_at_first(entity: Entity) -> bool:
    return len(entity.reports_until_destroyed()) > 0 and not entity.reports["deactivated"][0]


def arrival_s(entity: Entity, start_s: float) -> float:
    """How long after the start it came, or 0 if it may have been there all along."""
    reports = entity.reports[: len(entity.reports_until_destroyed()) + 1]
    # Some simulators report a still unit only once a minute, so a late report is not an arrival.
    gaps_s = np.diff(reports["time_s"]) if reports["speed_mps"][0] < MOVING_MPS else np.zeros(0)
    late_s = float(reports["time_s"][0] - start_s)
    return late_s if late_s > gaps_s.max(initial=HEARTBEAT_S) else 0


def place_units(entities: Sequence[Entity], frame: MapFrame, start_s: float) -> list[Unit]:
    force_ends_s: dict[str, float] = defaultdict(float)
    for entity in entities:
        force_ends_s[entity.force] = max(force_ends_s[entity.force], entity.reports["time_s"][-1])
    return [_place(each, frame, start_s, force_ends_s[each.force]) for each in entities]


def _place(entity: Entity, frame: MapFrame, start_s: float, force_end_s: float) -> Unit:
    reports = entity.reports[: len(entity.reports_until_destroyed()) + 1]
    is_destroyed = len(entity.reports_until_destroyed()) < len(entity.reports)
    time_s, place_m = reports["time_s"] - start_s, frame.from_ecef(reports["location_m"])
    heading_deg = reports["heading_deg"] + _true_north_deg(frame, reports["location_m"][0])
    east_m, north_m, up_m = place_m[0].tolist()
    values = {
        "east_m": Noted(round(east_m, 1)),
        "north_m": Noted(round(north_m, 1)),
        "up_m": Noted(round(up_m, 1)),
        "heading_deg": Noted(round(float(heading_deg[0]), 1) % 360),
    }
    if is_moving := (speed_mps := float(reports["speed_mps"][0])) >= MOVING_MPS:
        values["speed_mps"] = Noted(round(speed_mps, 1))

    if arrives_s := round(arrival_s(entity, start_s), 1):
        values["arrives_s"] = Noted(arrives_s, "recorded: its first report")
    # A whole force that goes at once is a simulator being shut down.
    is_deactivated, silence_s = reports["deactivated"][-1], force_end_s - reports["time_s"][-1]
    if not is_destroyed and silence_s > (HEARTBEAT_S if is_deactivated else SILENCE_S):
        leaves_s = round(max(float(time_s[-1]), arrives_s + 1), 1)
        values["leaves_s"] = Noted(leaves_s, "recorded: its last report")
    values["track"] = Noted(entity.name)
    if route_m := route_of(place_m):
        values["route_m"] = Noted(route_m)

    shots_s = entity.shots["time_s"] - start_s
    shots_s = shots_s[(shots_s >= arrives_s) & (shots_s <= time_s[-1] + HEARTBEAT_S)]
    zero_s = time_s[0] if is_moving or arrives_s else 0
    track = track_of(time_s - zero_s, place_m, heading_deg, shots_s - zero_s)
    remark = f"Recorded: {counted(len(reports), 'report')}, {counted(len(shots_s), 'shot')}"
    remark += f", destroyed at {time_s[-1]:,.0f} s." if is_destroyed else "."
    path_m = place_m[0] + np.stack([track["east_m"], track["north_m"], track["up_m"]], axis=1)
    kind = Kind(entity.force, entity.entity_type)
    return Unit(kind, entity.marking, remark, values, path_m, {entity.name: track})


def _true_north_deg(frame: MapFrame, location_m: Floats) -> float:
    """As a heading on the map, from which it differs away from the origin."""
    latitude_deg, longitude_deg, _ = ecef_to_geodetic(location_m)
    northward = attitude_to_euler(latitude_deg, longitude_deg, (0, 0, 0))
    return float(frame.heading_from_ecef(location_m, northward))
