"""Turns a skirmish's groups into the place where each unit starts.

What cannot be played as written is adjusted, and not refused, so that a stored scenario opens.
"""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from opfor.bridge.dis.fields import MARKING_BYTES
from opfor.scenarios.adjustments import bursts, routes_off_the_map
from opfor.scenarios.formations import (
    Array,
    Places,
    fit,
    form_up,
    pointing,
    spacing_of,
    stop_at_edges,
)
from opfor.scenarios.load import Scenario
from opfor.scenarios.notes import Remark, as_notes, tell
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import Group
from opfor.scenarios.start_heights import start_heights
from opfor.scenarios.terrain.ground import Ground
from opfor.scenarios.terrain.prepare import prepare_ground

_LEAST_SPACING_M = 2.0
_GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))

Rows = npt.NDArray[np.intp]


@dataclass(frozen=True)
class Layout:
    """One row for each unit, in the order of the file. A unit's number is its row plus one."""

    group: Rows
    markings: list[str]
    east_m: Array
    north_m: Array
    up_m: Array  # NaN where the scenario leaves it to the ground
    heading_rad: Array  # clockwise from north
    in_group: Places  # from its group's point: ahead is real, and left imaginary
    adjustments: list[str]  # all that is not played as written, in sentences


def lay_out(loaded: Scenario[Skirmish], ground: Ground | None = None) -> Layout:
    """Also tells the user of any adjustments. Give the `ground` if it is prepared already."""
    scenario, ground, remarks = loaded.settings, ground or prepare_ground(loaded), list[Remark]()
    counts = [group.count for group in scenario.groups]
    groups, ends = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts)[:-1]
    markings = [marking for group in scenario.groups for marking in _markings(group)]

    formed = [_form_up_on_map(scenario, index, remarks) for index in range(len(counts))]
    written, places, headings_rad = (np.concatenate(column) for column in zip(*formed, strict=True))
    places = _step_aside(scenario, groups, places, remarks)
    if (polygons := _keep_out_at(scenario, groups, places)).any():
        places = np.where(polygons > 0, written, places)  # an adjustment must not cause a refusal
        polygons = _keep_out_at(scenario, groups, places)
    for row in np.flatnonzero(polygons):
        cause = f"starts {markings[row]} inside map.keep_out[{polygons[row]}]. Move it out."
        raise loaded.file.error(("groups", int(groups[row])), cause)

    heights_m, relief_m = [], float(np.ptp(ground.heights_m))
    for index, ground_m in enumerate(np.split(ground.height_at(places.real, places.imag), ends)):
        up_m, changes = start_heights(scenario, scenario.groups[index], ground_m, relief_m)
        heights_m.append(up_m)
        remarks += [(("groups", index, "up_m"), change) for change in changes]

    notes = as_notes(loaded.file, [*remarks, *bursts(scenario), *routes_off_the_map(scenario)])
    tell(notes)
    up_m = np.concatenate(heights_m)
    points = np.array([complex(group.east_m, group.north_m) for group in scenario.groups])
    courses = pointing(np.radians([90 - group.heading_deg for group in scenario.groups]))
    in_group = ((places - points[groups]) / courses[groups]).round(2)
    return Layout(groups, markings, places.real, places.imag, up_m, headings_rad, in_group, notes)


def _spacing_m(scenario: Skirmish, group: Group) -> float:
    return spacing_of(group, scenario.unit_types[group.type])


def _form_up_on_map(
    scenario: Skirmish, index: int, remarks: list[Remark]
) -> tuple[Places, Places, Array]:
    """A group's places when merely stopped at the map's edges, those when fitted, and headings."""
    group, where = scenario.groups[index], ("groups", index)
    spacing_m = _spacing_m(scenario, group)
    places, headings_rad = form_up(group, index, spacing_m)
    stopped = stop_at_edges(places, scenario.map)
    if not (outside := int((np.abs(stopped - places) > 0.01).sum())):
        return stopped, stopped, headings_rad
    fault, spot_m = f"has {outside:,} of its units off the map.", max(spacing_m / 3, 1)
    spots, spots_left = (len(np.unique((each / spot_m).round())) for each in (places, stopped))
    if spots_left < spots:
        fitted, how = fit(group, index, spacing_m, scenario.map)
        remarks.append((where, f"{fault} It starts {how}."))
        return stopped, fitted, headings_rad
    if group.formation != "spiral":  # the paper's own are cut by the corners that they start in
        remarks.append((where, f"{fault} They start at the edge."))
    return stopped, stopped, headings_rad


def _step_aside(scenario: Skirmish, groups: Rows, places: Places, remarks: list[Remark]) -> Places:
    """Friends on one spot push each other in no direction, so they would move as one for ever."""
    places, moved = places.copy(), dict[int, None]()
    for row, earlier in _sharing_a_spot(scenario, groups, places):
        spacing_m = max(_spacing_m(scenario, scenario.groups[groups[row]]), _LEAST_SPACING_M)
        # Like a sunflower's seeds, and off the axes, so that none lands on the next in a line.
        step = spacing_m / 2 * math.sqrt(earlier) * pointing(_GOLDEN_ANGLE_RAD * earlier)
        places[row] += step
        moved[int(groups[row])] = None
    cause = "puts units on the same spot as others. They start beside them."
    remarks += [(("groups", index), cause) for index in moved]
    stopped = stop_at_edges(places, scenario.map)
    return stop_at_edges(2 * stopped - places, scenario.map) if moved else places  # bounce back


def _sharing_a_spot(scenario: Skirmish, groups: Rows, places: Places) -> Iterator[tuple[int, int]]:
    """Each row whose spot is taken, and by how many. Recorded units may ride in one another."""
    kinds = [
        None
        if any(group.tracks) or group.up_spread_m
        else (group.force, scenario.unit_types[group.type].domain, group.up_m, group.arrives_s)
        for group in scenario.groups
    ]
    taken, spots = dict[object, int](), places.round(2).tolist()
    for row, (index, place) in enumerate(zip(groups.tolist(), spots, strict=True)):
        if kinds[index]:
            earlier = taken[kinds[index], place] = taken.get((kinds[index], place), -1) + 1
            if earlier:
                yield row, earlier


def _keep_out_at(scenario: Skirmish, groups: Rows, places: Places) -> Rows:
    """For each unit, the number of the first polygon that it is in and may not be, or else 0."""
    domains = np.array([scenario.unit_types[group.type].domain for group in scenario.groups])
    numbers, easts_m, norths_m = np.zeros_like(groups), places.real.copy(), places.imag.copy()
    for number, polygon in enumerate(scenario.map.keep_out, 1):
        is_inside = np.zeros(len(groups), np.bool_)
        for index, (east_m, north_m) in enumerate(polygon.corners_m):
            last_east_m, last_north_m = polygon.corners_m[index - 1]
            if north_m != last_north_m:  # count the edges that a line due east would cross
                slope = (east_m - last_east_m) / (north_m - last_north_m)
                is_abreast = (north_m > norths_m) != (last_north_m > norths_m)
                is_inside ^= is_abreast & (easts_m < east_m + slope * (norths_m - north_m))
        numbers[is_inside & np.isin(domains, polygon.domains)[groups] & (numbers == 0)] = number
    return numbers


def _markings(group: Group) -> list[str]:
    if group.members:
        return [_in_ascii(member.name)[:MARKING_BYTES] for member in group.members]
    stem = _in_ascii(group.type.upper() if group.name is None else group.name)
    suffixes = [f"-{n}" for n in range(1, group.count + 1)] if group.count > 1 else [""]
    return [stem[: MARKING_BYTES - len(suffix)] + suffix for suffix in suffixes]


def _in_ascii(name: str) -> str:
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
