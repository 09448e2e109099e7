"""Reads a file of heights: a grid of them, or rows of longitude, latitude and height."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

from opfor.scenarios.terrain.number_table import NumberTable, read_number_table

MAX_NODES_A_SIDE = 5_000
_LOWEST_M, _HIGHEST_M = -500, 10_000
_CLIFF_M = 50  # a smaller step from one row to the next is taken for ground

_COORDINATE_NAMES = (
    r"x|lon|long|lng|longitude|east|easting",
    r"y|lat|latitude|north|northing",
    r"z|h|height|elev|elevation|alt|altitude|up|value",
)
_FEET = re.compile(r"(?<![a-z])(ft|feet|foot)(?![a-z])", re.IGNORECASE)

Numbers = npt.NDArray[np.float64]


@dataclass(frozen=True)
class SpotHeights:
    """Heights at places. Which of the two angles is the latitude, only the map can tell."""

    angles_deg: Numbers  # [n, 2]
    heights_m: Numbers


def read_height_grid(path: Path) -> Numbers | SpotHeights:
    """A grid has its rows as in the file. A `ValueError` says what is wrong, and where."""
    table = read_number_table(path)
    if any(_FEET.search(name) for name in table.names):
        raise ValueError("its header says that it is in feet")
    top, left = _first_height(table)
    if columns := _named_coordinates(table) or _unnamed_coordinates(table.numbers, top):
        return _spot_heights(table, top, columns)
    grid = table.numbers[top:, left:]
    if grid.shape[1] == 2 and len(grid) > 3 and _look_like_degrees(grid):
        raise ValueError("its rows look like longitude and latitude, with no heights")
    if max(grid.shape) > MAX_NODES_A_SIDE:
        raise ValueError(f"it is over the limit of {MAX_NODES_A_SIDE:,} rows or columns")
    if min(grid.shape) >= 2:
        _refuse_labels(grid, "row", "columns")
        _refuse_labels(grid.T, "column", "rows")
    _need_heights(table, top, list(range(left, left + grid.shape[1])))
    if min(grid.shape) < 2:
        raise ValueError("it needs at least two rows and two columns")
    return grid


def _first_height(table: NumberTable) -> tuple[int, int]:
    """Its row and column, past empty columns and past numbering that a header marks as such."""
    numbers = table.numbers
    empty = min(len(line) - len(line.lstrip("\t")) for line in table.lines)
    corner = table.lines[0].split("\t")[empty].strip()
    is_corner = np.isnan(numbers[0, empty]) and not re.search(r"\d", corner)
    if is_corner and _counts(numbers[0, empty + 1 :]) and _counts(numbers[1:, empty]):
        return 1, empty + 1
    name = "".join(table.names[empty : empty + 1]).lower()
    is_index = len(table.names) > 1 and name in ("", "id", "fid", "index", "row", "#")
    return 0, empty + (is_index and _counts(numbers[:, empty]))


def _named_coordinates(table: NumberTable) -> list[int]:
    """The columns that a header calls by the names of two coordinates and a height."""
    words = [re.split("[^a-z]", name.lower())[0] for name in table.names]
    words = words[: table.numbers.shape[1]]
    found = [
        [column for column, word in enumerate(words) if re.fullmatch(names, word)]
        for names in _COORDINATE_NAMES
    ]
    if len(found[0]) != 1 or len(found[1]) != 1:
        return []
    others = [column for column in range(len(words)) if [column] not in found[:2]]
    heights = found[2] or others
    if len(heights) != 1:
        raise ValueError('its header names coordinates: call just one other column "height"')
    return [*found[0], *found[1], *heights]


def _unnamed_coordinates(numbers: Numbers, top: int) -> list[int]:
    """The last three columns, if they are all but an index and two of them run like places."""
    width = numbers.shape[1]
    if len(numbers) - top < 3 or not (width == 3 or (width == 4 and _counts(numbers[top:, 0]))):
        return []
    points = numbers[top:, -3:]
    points = points[np.isfinite(points[:, :2]).all(axis=1)]
    if len(points) < 3 or not (spans := np.ptp(points, axis=0))[:2].all():
        return []
    places = len(np.unique(points[:, 0] + 1j * points[:, 1]))
    crossings = len(np.unique(points[:, 0])) * len(np.unique(points[:, 1]))
    is_lattice = places == len(points) and crossings <= places * (1 if places < 8 else 1.5)
    in_degrees = _look_like_degrees(points)
    is_strewn = places == len(points) >= 8 and spans[:2].min() > 5 * max(spans[2], _CLIFF_M)
    return [width - 3, width - 2, width - 1] if is_lattice or in_degrees or is_strewn else []


def _spot_heights(table: NumberTable, top: int, columns: list[int]) -> SpotHeights:
    angles_deg = table.numbers[top:, columns[:2]]
    for row, column in np.argwhere(~np.isfinite(angles_deg))[:1]:
        raise ValueError(f"{table.cell_text(top + row, columns[column])}, which is not a number")
    if not _may_be_degrees(angles_deg):
        raise ValueError(
            "its rows look like x, y and height, but x and y are not degrees. Convert them to "
            "longitude and latitude, or give metres from the origin in map.ground_points_m"
        )
    _need_heights(table, top, columns[2:])
    return SpotHeights(angles_deg, table.numbers[top:, columns[2]])


def _look_like_degrees(points: Numbers) -> bool:
    """The first two columns are finely divided, and vary far less than the columns differ."""
    pairs, apart = points[:, :2], np.abs(np.diff(points.mean(axis=0))).max()
    spans, is_fine = np.ptp(pairs, axis=0), (pairs.round(1) != pairs).any()
    is_close = 0 < spans.min() <= spans.max() < min(5, apart / 4)
    return bool(is_close and is_fine and _may_be_degrees(pairs))


def _may_be_degrees(pairs: Numbers) -> bool:
    most = np.abs(pairs).max(axis=0)
    return bool(most.min() <= 90 and most.max() <= 360)


def _need_heights(table: NumberTable, top: int, columns: list[int]) -> None:
    sound = ((table.numbers > _LOWEST_M) & (table.numbers < _HIGHEST_M))[top:, columns]
    if not sound.all():
        row, column = divmod(int(sound.argmin()), len(columns))
        raise ValueError(
            f"{table.cell_text(top + row, columns[column])}, "
            f"which is not a number between {_LOWEST_M} and {_HIGHEST_M}"
        )


def _refuse_labels(grid: Numbers, line: str, others: str) -> None:
    """Numbering and coordinates run evenly, and unlike the ground beside them."""
    for start in (0, 1) if grid.shape[1] > 3 or np.isnan(grid[0, 0]) else (0,):  # past a corner
        first, ground = grid[0, start:], grid[1:4, start:]
        steps = np.diff(first)
        if not (len(steps) and steps[0] and np.isfinite(grid[:4, start:]).all()):
            continue
        usual_m = np.abs(np.diff(ground, axis=0)).mean(axis=1).max(initial=0)
        is_apart = np.abs(first - ground[0]).mean() > max(4 * usual_m, _CLIFF_M)
        if _counts(first):
            is_slope = np.allclose(np.diff(ground[0]), steps)
            if is_apart or (len(first) > 2 and not is_slope):
                raise ValueError(f"its first {line} numbers the {others}: delete it")
        elif is_apart and min(ground.shape) > 1 < len(steps) and np.allclose(steps, steps[0], 0.02):
            raise ValueError(
                f"its first {line} runs evenly from {first[0]:g} to {first[-1]:g}, like the "
                f"coordinates of the {others}: delete it or, if these are heights, make them uneven"
            )


def _counts(values: Numbers) -> bool:
    """Whether these go up from 0 or 1, one at a time."""
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
