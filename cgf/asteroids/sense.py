"""The first stage of a frame: what the pilot sees, which is only the nearest rock."""

from typing import NamedTuple

from opfor.cgf.asteroids.world import World
from opfor.jit.kernel import inline
from opfor.jit.records import Record


class Vector(NamedTuple):
    """In the ship's own frame."""

    ahead: float
    left: float


class Percept(NamedTuple):
    offset_m: Vector  # to the rock's centre
    range_m: float
    radius_m: float
    rock_mps: Vector
    ship_mps: Vector
    closing_m2ps: float  # closing speed times range, which spares a division
    bullet_speed_mps: float


@inline
def sense(world: World) -> Percept:
    rules, game = world.rules, world.game
    rock = world.rocks[game.nearest]
    east_m, north_m, range_m = game.nearest_east_m, game.nearest_north_m, game.nearest_range_m
    rock_east_mps, rock_north_mps = (
        rock.east_step * rules.step_mps,
        rock.north_step * rules.step_mps,
    )
    return Percept(
        _from_the_ship(game, east_m, north_m),
        range_m,
        float(rock.radius_m),
        _from_the_ship(game, rock_east_mps, rock_north_mps),
        _from_the_ship(game, game.velocity_east_mps, game.velocity_north_mps),
        (game.velocity_east_mps - rock_east_mps) * east_m
        + (game.velocity_north_mps - rock_north_mps) * north_m,
        rules.bullet_speed_mps,
    )


@inline
def _from_the_ship(game: Record, east: float, north: float) -> Vector:
    return Vector(
        east * game.nose_east + north * game.nose_north,
        north * game.nose_east - east * game.nose_north,
    )
