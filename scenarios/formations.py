"""Where the units of a group stand, and how a formation is fitted to the map.

A place is a complex number: metres east, plus i times metres north.
"""

import math

import numpy as np
import numpy.typing as npt

from opfor.scenarios.schema.terrain import Map
from opfor.scenarios.schema.units import Group, UnitType

Array = npt.NDArray[np.float64]
Places = npt.NDArray[np.complex128]


def pointing(angles_rad: npt.ArrayLike) -> Places:
    """Steps of a metre, anticlockwise from east. Wine 8 lacks the complex `exp` for this."""
    return np.asarray(np.cos(angles_rad) + 1j * np.sin(angles_rad))


def spacing_of(group: Group, unit_type: UnitType) -> float:
    return group.spacing_m or 1.5 * unit_type.repulsion_radius_m


def form_up(group: Group, index: int, spacing_m: float, ranks: int = 1) -> tuple[Places, Array]:
    """Each unit's place, and its heading in radians. A line or column folds into `ranks`."""
    if members := group.members:
        places = np.array(
            [complex(group.east_m + m.east_m, group.north_m + m.north_m) for m in members]
        )
        headings = [group.heading_deg if m.heading_deg is None else m.heading_deg for m in members]
        return places, np.radians(headings)
    right_m, ahead_m, turn_rad = _offsets(group, index, spacing_m, ranks)
    heading_rad = math.radians(group.heading_deg)
    sin, cos = math.sin(heading_rad), math.cos(heading_rad)
    east_m = group.east_m + right_m * cos + ahead_m * sin
    return east_m + 1j * (group.north_m - right_m * sin + ahead_m * cos), heading_rad + turn_rad


def stop_at_edges(places: Places, area: Map) -> Places:
    (west_m, east_m), (south_m, north_m) = area.east_m, area.north_m
    return np.asarray(places.real.clip(west_m, east_m) + 1j * places.imag.clip(south_m, north_m))


def fit(group: Group, index: int, spacing_m: float, area: Map) -> tuple[Places, str]:
    """The formation folded, shrunk and moved just enough to be on the map, and that in words."""
    places, ranks, changes = form_up(group, index, spacing_m)[0], 1, []
    folds = group.formation in ("line", "column") and not group.members
    while folds and _excess(places, area) > 1 and ranks**2 < group.count:
        ranks += 1
        places = form_up(group, index, spacing_m, ranks)[0]
    if ranks > 1:
        changes.append(f"in {ranks} {'ranks' if group.formation == 'line' else 'files'}")
    if (excess := _excess(places, area)) > 1:
        point = complex(group.east_m, group.north_m)
        places = point + (places - point) / excess
        changes.append(f"at {100 / excess:.3g} % of its size")
    shift = complex(_inward(places.real, area.east_m), _inward(places.imag, area.north_m))
    if abs(shift) >= 1 or not changes:
        changes.append(f"{abs(shift):,.0f} m further in")
    return stop_at_edges(places + shift, area), ", ".join(changes)


def _excess(places: Places, area: Map) -> float:
    """How many times the map's size they span, the way that they fit worst."""
    wide, deep = np.ptp(area.east_m), np.ptp(area.north_m)
    return float(max(np.ptp(places.real) / wide, np.ptp(places.imag) / deep))


def _inward(places_m: Array, span_m: list[float]) -> float:
    return float(max(span_m[0] - places_m.min(), 0) + min(span_m[1] - places_m.max(), 0))


def _offsets(group: Group, index: int, spacing_m: float, ranks: int) -> tuple[Array, Array, Array]:
    """Each unit's offset to the right of and ahead of the group's point, and its turn from it."""
    count = group.count
    rank, zeros = np.arange(count, dtype=float), np.zeros(count)
    widths = {
        "column": ranks,
        "line": math.ceil(count / ranks),
        "block": math.ceil(math.sqrt(count)),
    }
    if width := widths.get(group.formation):
        return (rank % width - (width - 1) / 2) * spacing_m, -(rank // width) * spacing_m, zeros
    if group.formation == "wedge":  # the first leads, and the rest are right and left by turns
        back_m = (rank + 1) // 2 * spacing_m * math.sqrt(0.5)
        return np.where(rank % 2, back_m, -back_m), -back_m, zeros
    if group.formation == "scatter":
        # RandomState's stream is frozen, so a stored scenario keeps its layout.
        right, ahead, turn = np.random.RandomState(index).uniform(-1, 1, (3, count))
        return right * (group.radius_m or 0), ahead * (group.radius_m or 0), turn * math.pi
    if group.formation == "ring":
        radius_m, bearing_rad = zeros + (group.radius_m or 0), rank * math.tau / count
    else:  # the spiral in which the paper's simulator places a squad
        radius_m, bearing_rad = 55 + 5 * rank, math.pi / 4 + 5 * count * (rank + 1)
    turn_rad = bearing_rad + (math.pi if group.facing == "in" else 0)
    return radius_m * np.sin(bearing_rad), radius_m * np.cos(bearing_rad), turn_rad
