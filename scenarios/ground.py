"""The height of the ground over a skirmish's map, from whichever source the scenario gives."""

import warnings

import numpy as np
import numpy.typing as npt

from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.terrain import Map

MAX_GRID_BYTES = 200_000_000
_NODES_A_SIDE = 129  # of the grid made from scattered points

Heights = npt.NDArray[np.float64]


def ground_heights(scenario: Scenario[Skirmish]) -> Heights:
    """Heights at evenly spaced nodes from edge to edge: rows run south to north.

    Level ground is a single node.
    """
    area = scenario.settings.map
    if area.height_grid:
        return _read_grid(scenario, area.height_grid)
    if area.ground_points_m:
        return _grid_from_points(area)
    return np.array([[area.ground_m]], float)


def _read_grid(scenario: Scenario[Skirmish], name: str) -> Heights:
    path = scenario.file.path.parent / name
    try:
        if path.stat().st_size > MAX_GRID_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_GRID_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # an empty file is refused below
            heights = np.loadtxt(path, delimiter=",", quotechar='"', encoding="utf-8-sig", ndmin=2)
        if min(heights.shape) < 2:
            raise ValueError("it needs at least two rows and two columns")
        if len(odd := np.argwhere(~((heights > -500) & (heights < 10_000)))):
            row, column = odd[0]
            raise ValueError(f"row {row + 1}, column {column + 1} holds {heights[row, column]:g}")
    except (OSError, ValueError) as error:
        cause = str(error.strerror if isinstance(error, OSError) else error).split(";")[0]
        advice = "Give rows of heights in metres, north first, separated by commas, with no header."
        raise scenario.file.error(
            ("map", "height_grid"), f"cannot be used: {cause.rstrip('.')}. {advice}"
        ) from None
    return heights[::-1]


def _grid_from_points(area: Map) -> Heights:
    """Inverse-distance weighting, steep enough that the nearest points decide."""
    east_m, north_m, up_m = np.array(area.ground_points_m, float).T
    across_m2 = (np.linspace(area.east_m[0], area.east_m[1], _NODES_A_SIDE)[:, None] - east_m) ** 2
    rows = []
    for row_m in np.linspace(area.north_m[0], area.north_m[1], _NODES_A_SIDE):
        weights = 1 / np.square(across_m2 + (row_m - north_m) ** 2 + 1)
        rows.append((weights * up_m).sum(axis=1) / weights.sum(axis=1))
    return np.array(rows)
