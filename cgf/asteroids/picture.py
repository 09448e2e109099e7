"""A picture of how a game starts."""

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from opfor.cgf.asteroids.arena import AsteroidsArena
from opfor.scenarios.load import Scenario
from opfor.scenarios.picture import COLOURS
from opfor.scenarios.schema.asteroids import Asteroids


def draw_first_frame(axes: Axes, scenario: Scenario[Asteroids]) -> None:
    arena = AsteroidsArena(scenario)
    battle = arena.playback(arena.controller(), 0, 0)
    axes.set(xlim=battle.edges_m[0], ylim=battle.edges_m[1], xlabel="metres east")
    first = battle.points[battle.points["time_s"] == 0]
    places_m = battle.frame.from_ecef(first["location_m"]).tolist()
    for number, (east_m, north_m, _) in zip(first["unit"].tolist(), places_m, strict=True):
        unit = battle.units[number]
        is_ship, colour = unit.side == "opposing", COLOURS[unit.side]
        axes.add_patch(Circle((east_m, north_m), unit.radius_m, fill=is_ship, color=colour))
