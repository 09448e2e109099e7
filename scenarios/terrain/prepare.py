"""The height of the ground over a skirmish's map, from whichever source the scenario gives."""

import numpy as np
import numpy.typing as npt

from opfor.scenarios.load import Scenario
from opfor.scenarios.schema.base import Problem
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.terrain.ground import Ground
from opfor.scenarios.terrain.height_grid import SpotHeights, read_height_grid
from opfor.scenarios.terrain.real_ground import real_ground
from opfor.scenarios.terrain.site import Site
from opfor.scenarios.terrain.spot_heights import grid_from_points, grid_from_spot_heights

Heights = npt.NDArray[np.float64]


def prepare_ground(scenario: Scenario[Skirmish]) -> Ground:
    if scenario.ground:
        return scenario.ground
    area, heights_m = scenario.settings.map, _heights_m(scenario).astype(np.float32)
    (west_m, east_m), (south_m, north_m) = area.east_m, area.north_m
    if terrain := scenario.settings.terrain:
        origin = scenario.settings.origin
        site = Site(origin.latitude_deg, origin.longitude_deg, (west_m, east_m), (south_m, north_m))
        try:
            return real_ground(terrain, site, scenario.file.path.parent, heights_m)
        except Problem as problem:
            raise scenario.file.error(("terrain", *problem.place), str(problem)) from None
    cover = np.zeros(heights_m.shape, np.uint8)
    return Ground((west_m, east_m), (south_m, north_m), heights_m, cover)


def _heights_m(scenario: Scenario[Skirmish]) -> Heights:
    area = scenario.settings.map
    if area.height_grid:
        return _read_grid(scenario, area.height_grid)
    if area.ground_points_m:
        return grid_from_points(np.array(area.ground_points_m, float), area)
    return np.array([[area.ground_m]], float)


def _read_grid(scenario: Scenario[Skirmish], name: str) -> Heights:
    try:
        heights = read_height_grid(scenario.file.path.parent / name)
        if isinstance(heights, SpotHeights):
            return grid_from_spot_heights(heights, scenario.settings.origin, scenario.settings.map)
        return heights[::-1]
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        advice = "Give heights in metres: in rows, north first, or each after its place in degrees."
        place = ("map", "height_grid")
        raise scenario.file.error(place, f"cannot be used: {cause}. {advice}") from None
