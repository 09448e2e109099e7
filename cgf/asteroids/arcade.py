"""Many games side by side, a frame at a time. Each has a place, numbered from 0."""

from typing import Any, NamedTuple

import numba
import numpy as np
import numpy.typing as npt

from opfor.bridge.datagrams import Indices
from opfor.cgf.asteroids.advance import advance, start
from opfor.cgf.asteroids.batch import choose
from opfor.cgf.asteroids.decide import Pilot, Player, new_pilot
from opfor.cgf.asteroids.fsm import IDLE
from opfor.cgf.asteroids.lookup import Orders
from opfor.cgf.asteroids.search import update_nearest
from opfor.cgf.asteroids.seen import (
    BODY,
    SHIP,
    require_room,
    show_body,
    show_ship,
    take_bullet,
    take_rock,
    take_ship,
)
from opfor.cgf.asteroids.world import GAME, Bodies, Order, World, digest, is_over, new_world
from opfor.jit.kernel import kernel
from opfor.jit.lanes import LANES
from opfor.jit.records import Record, first_record
from opfor.jit.table import shifted
from opfor.scenarios.schema.asteroids import Asteroids

Rows = npt.NDArray[Any]
PLACED_BODY = np.dtype([(name, "f8") for name in ("place", *(BODY.names or ()))])


class _Fields(NamedTuple):
    """The games go to kernels apart from this: in a tuple, numba is slow to find their type."""

    rules: Record
    rocks: Bodies
    bullets: Bodies
    rock_rows: int  # from one place's first to the next one's
    bullet_rows: int


class Arcade:
    def __init__(self, scenario: Asteroids, places: int) -> None:
        one = new_world(scenario)
        self.games: Rows = np.zeros(places, GAME)
        self._rock_room = len(one.rocks)
        rows = len(one.rocks) + LANES, len(one.bullets) + LANES  # a block may overhang
        rocks, bullets = (Bodies(places * each) for each in rows)
        for bodies in rocks, bullets:
            bodies.assign(slice(None), radius_m=np.nan, clear_until=np.nan)
        self.fields = _Fields(one.rules, rocks, bullets, *rows)
        self.first_world = World(one.rules, first_record(self.games), rocks, bullets)

    def start(self, places: Indices, keys: npt.NDArray[np.int32]) -> None:
        _start(self.fields, self.games, places, keys)

    def advance(self, places: Indices, orders: npt.NDArray[np.float64]) -> None:
        """`orders` has the fields of an `Order` as its columns."""
        _advance(self.fields, self.games, places, orders)

    def are_over(self, places: Indices) -> npt.NDArray[np.bool_]:
        return _are_over(self.fields, self.games, places)

    def digests(self, places: Indices) -> npt.NDArray[np.uint64]:
        return _digests(self.fields, self.games, places)

    def show(self, places: Indices) -> tuple[Rows, Rows, Rows]:
        """A SHIP for each place, and a PLACED_BODY for each rock and for each bullet."""
        ships = np.empty(len(places), SHIP)
        rocks = np.empty(self.games["rock_count"][places].sum(), PLACED_BODY)
        bullets = np.empty(self.games["bullet_count"][places].sum(), PLACED_BODY)
        _show(self.fields, self.games, places, ships, rocks, bullets)
        return ships, rocks, bullets

    def observe(self, places: Indices, ships: Rows, rocks: Rows, bullets: Rows) -> None:
        """Take on what another arcade shows. Bodies at any other place are ignored."""
        rock_counts, bullet_counts = _counts(places, rocks), _counts(places, bullets)
        for index in {rock_counts.argmin(), rock_counts.argmax(), bullet_counts.argmax()}:
            counts = rock_counts[index], bullet_counts[index]
            require_room(self.fields.rules, self._rock_room, *counts)
        _observe(self.fields, self.games, places, ships, rocks, bullets)


class Pilots:
    """A controller for each place of an arcade. They are all of one design."""

    def __init__(self, arcade: Arcade, like: Player) -> None:
        pilot, places = new_pilot(like), len(arcade.games)
        self._arcade, self._states = arcade, len(pilot.orders)
        self._pilot = pilot._replace(orders=Orders(places * self._states))
        self._machines = np.zeros(places, pilot.fsm.dtype)
        self._memories = np.zeros(places, np.int64)

    def seat(self, places: Indices, player: Player) -> None:
        pilot, orders = new_pilot(player), self._pilot.orders.values
        self._machines[places], self._memories[places] = pilot.fsm, IDLE
        for first in (places * self._states).tolist():
            orders[:, first : first + self._states] = pilot.orders.values

    def choose(self, places: Indices) -> npt.NDArray[np.float64]:
        """The orders, as `Arcade.advance` takes them."""
        fields, games = self._arcade.fields, self._arcade.games
        return _choose(
            fields, games, self._pilot, self._machines, self._states, self._memories, places
        )


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _at(fields: _Fields, games: Rows, place: int) -> World:
    """Pasted into its callers, because a record that is returned would be a copy."""
    rocks = shifted(fields.rocks, place * fields.rock_rows)
    bullets = shifted(fields.bullets, place * fields.bullet_rows)
    return World(fields.rules, games[place], rocks, bullets)


@kernel
def _start(fields: _Fields, games: Rows, places: Indices, keys: npt.NDArray[np.int32]) -> None:
    for index in range(len(places)):
        start(_at(fields, games, places[index]), keys[index])


@kernel
def _advance(
    fields: _Fields, games: Rows, places: Indices, orders: npt.NDArray[np.float64]
) -> None:
    for index in range(len(places)):
        order = Order(int(np.sign(orders[index, 0])), orders[index, 1] != 0, orders[index, 2] != 0)
        advance(_at(fields, games, places[index]), order)


@kernel
def _choose(
    fields: _Fields,
    games: Rows,
    like: Pilot,
    machines: Rows,
    states: int,
    memories: Indices,
    places: Indices,
) -> npt.NDArray[np.float64]:
    orders = np.empty((len(places), 3))
    for index, place in enumerate(places):
        table = shifted(like.orders, place * states)
        pilot = Pilot(like.is_table, machines[place], like.shape, like.edges, table)
        order, memories[place] = choose(_at(fields, games, place), pilot, memories[place])
        orders[index, 0], orders[index, 1], orders[index, 2] = order
    return orders


@kernel
def _are_over(fields: _Fields, games: Rows, places: Indices) -> npt.NDArray[np.bool_]:
    over = np.empty(len(places), np.bool_)
    for index, place in enumerate(places):
        over[index] = is_over(_at(fields, games, place))
    return over


@kernel
def _digests(fields: _Fields, games: Rows, places: Indices) -> npt.NDArray[np.uint64]:
    digests = np.empty(len(places), np.uint64)
    for index, place in enumerate(places):
        digests[index] = digest(_at(fields, games, place))
    return digests


@kernel
def _show(
    fields: _Fields, games: Rows, places: Indices, ships: Rows, rocks: Rows, bullets: Rows
) -> None:
    rock = bullet = 0
    for index, place in enumerate(places):
        world = _at(fields, games, place)
        show_ship(world, ships[index])
        for row in range(world.game.rock_count):
            show_body(world, world.rocks[row], rocks[rock])
            rocks[rock].place, rock = place, rock + 1
        for row in range(world.game.bullet_count):
            show_body(world, world.bullets[row], bullets[bullet])
            bullets[bullet].place, bullet = place, bullet + 1


@kernel
def _counts(places: Indices, bodies: Rows) -> Indices:
    counts = np.zeros(places.max() + 1, np.int64)
    for body in bodies:
        if 0 <= body.place < len(counts):
            counts[int(body.place)] += 1
    return counts[places]


@kernel
def _observe(
    fields: _Fields, games: Rows, places: Indices, ships: Rows, rocks: Rows, bullets: Rows
) -> None:
    in_play = np.zeros(len(games), np.bool_)
    for index, place in enumerate(places):
        take_ship(_at(fields, games, place), ships[index])
        in_play[place] = True
    for rock in rocks:
        if 0 <= rock.place < len(in_play) and in_play[int(rock.place)]:
            take_rock(_at(fields, games, int(rock.place)), rock)
    for bullet in bullets:
        if 0 <= bullet.place < len(in_play) and in_play[int(bullet.place)]:
            take_bullet(_at(fields, games, int(bullet.place)), bullet)
    for place in places:
        update_nearest(_at(fields, games, place))
