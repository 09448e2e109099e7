"""Asteroids at both ends of a lockstep connection. Its one unit is the ship."""

import numpy as np
import numpy.typing as npt

from opfor.bridge.lockstep.federation import Federation
from opfor.bridge.lockstep.messages import Array, Arrays, Join, Joined, Layout, Reset
from opfor.cgf.arena import Battles, Indices, Outcomes
from opfor.cgf.asteroids.arena import AsteroidsArena
from opfor.cgf.asteroids.batch import RESULT
from opfor.cgf.asteroids.designs import player_of
from opfor.cgf.asteroids.fsm import StateMachine
from opfor.cgf.asteroids.game import BODY, Game, Snapshot
from opfor.cgf.asteroids.world import Order
from opfor.cgf.controller import Candidates
from opfor.cgf.lockstep.worlds import join_for, random_keys, reset
from opfor.errors import OpforError

_SHIP = [
    *("score", "lives", "wave", "flying_from"),
    *("east_m", "north_m", "east_mps", "north_mps", "nose_east", "nose_north"),
]
_BODY = list(BODY.names or ())
_BODY_AS_NUMBERS = np.dtype([(name, "f8") for name in _BODY])
_NO_BODIES = np.zeros((0, 1 + len(_BODY)))
ARRAYS = {
    "units": Layout(dtype="<f8", columns=_SHIP, per_unit=True),
    "orders": Layout(dtype="<f8", columns=list(Order._fields), per_unit=True),
    "rocks": Layout(dtype="<f8", columns=["place", *_BODY], per_unit=False),
    "bullets": Layout(dtype="<f8", columns=["place", *_BODY], per_unit=False),
}


class LockstepAsteroids:
    def __init__(self, arena: AsteroidsArena) -> None:
        self._arena = arena

    def offer(self, guests: int = 0) -> Join:
        step_s, ship = 1 / self._arena.scenario.settings.ticks_per_s, {"force": "opposing"}
        return join_for(self._arena, step_s=step_s, units=[ship], arrays=ARRAYS)

    def mirror(self, federation: Federation, candidates: Candidates, battles: Battles) -> "_Mirror":
        return _Mirror(self._arena, federation, candidates, battles)

    def simulator(self, join: Join, joined: Joined) -> "_Served":
        return _Served(self._arena, joined)


class _Served:
    def __init__(self, arena: AsteroidsArena, joined: Joined) -> None:
        self.joined, self._settings, self.games = joined, arena.scenario.settings, dict[int, Game]()

    def reset(self, reset: Reset, arrays: Arrays) -> Arrays:
        for place, key in zip(reset.places, random_keys(reset.seeds).tolist(), strict=True):
            self.games[place] = Game(self._settings, StateMachine(), key)
        return _arrays_of(self.games, reset.places)

    def fire(self, places: list[int], arrays: Arrays) -> Arrays:
        raise OpforError("Asteroids has one owner, so no shots are exchanged")

    def step(self, places: list[int], arrays: Arrays) -> Arrays:
        for place, order in zip(places, arrays["orders"].tolist(), strict=True):
            self.games[place].advance(Order(*order))
        return _arrays_of(self.games, places)


class _Mirror:
    def __init__(
        self, arena: AsteroidsArena, federation: Federation, players: Candidates, battles: Battles
    ) -> None:
        self._arena, self._federation, self._players = arena, federation, players
        self._settings, self.games = arena.scenario.settings, dict[int, Game]()
        self._results: Array = np.zeros(len(battles), RESULT)
        self._flying = np.zeros(len(battles), np.bool_)
        self._rocks = np.zeros(len(battles), np.int64)
        self.start(battles, np.arange(len(battles)))

    def start(self, battles: Battles, places: Indices) -> None:
        keys = battles.random_keys().tolist()
        for place, candidate, key in zip(places.tolist(), battles.candidates, keys, strict=True):
            self.games[place] = Game(self._settings, player_of(self._players, candidate), key)
        self._results[places] = 0
        starts = _arrays_of(self.games, places.tolist())
        self._observe(places, *reset(self._federation, battles, places, [starts]))

    def tick(self, places: Indices) -> None:
        self.advance(places, [self.games[place].choose() for place in places.tolist()])

    def advance(self, places: Indices, chosen: list[Order]) -> None:
        orders = {"orders": np.array(chosen)}
        self._results["frames"][places] += 1
        self._results["rock_frames"][places] += self._rocks[places]
        self._results["state_frames"][places, 0] += self._flying[places]
        self._observe(places, *self._federation.exchange("step", places.tolist(), [orders]))

    def decided(self, places: Indices) -> npt.NDArray[np.bool_]:
        return np.array([self.games[place].over for place in places.tolist()])

    def outcomes(self, places: Indices) -> Outcomes:
        results = self._results[places]
        results["digest"] = np.array([self.games[p].digest for p in places.tolist()], np.uint64)
        return self._arena.outcomes_of(results)

    def _observe(self, places: Indices, arrays: Arrays) -> None:
        (peer,), results = self._federation.peers, self._results
        for place, ship in zip(places.tolist(), arrays["units"].tolist(), strict=True):
            score, lives, wave, flying_from = map(int, ship[:4])
            rocks, bullets = (_bodies_at(place, arrays, name) for name in ("rocks", "bullets"))
            vectors = [(ship[first], ship[first + 1]) for first in (4, 6, 8)]
            frame = int(results["frames"][place])
            seen = Snapshot(
                frame, score, lives, wave, flying_from, vectors[0], vectors[1], vectors[2],
                rocks, bullets,
            )  # fmt: skip
            if score < 0 or not 0 <= lives <= self._settings.ship.lives:
                raise peer.fault(f"sent an impossible ship, with score {score} and {lives} lives")
            try:
                self.games[place].observe(seen)
            except OpforError as error:
                raise peer.fault(f"sent an impossible state: {error}") from None
            results["score"][place], results["lives"][place] = score, lives
            self._flying[place], self._rocks[place] = seen.flying, len(rocks)


class FederatedGame(Game):
    """Game 0 of a seed, which a federate advances."""

    def __init__(
        self, federation: Federation, arena: AsteroidsArena, player: Candidates, seed: int
    ) -> None:
        super().__init__(arena.scenario.settings, player_of(player), 0)
        self._mirror = _Mirror(arena, federation, player, Battles.each(seed, [0]))
        self.world = self._mirror.games[0].world

    def advance(self, order: Order) -> None:
        self._mirror.advance(np.arange(1), [order])


def _arrays_of(games: dict[int, Game], places: list[int]) -> Arrays:
    seen = [games[place].snapshot() for place in places]
    ships = [
        (s.score, s.lives, s.wave, s.flying_from, *s.position_m, *s.velocity_mps, *s.nose)
        for s in seen
    ]
    return {
        "units": np.array(ships),
        "rocks": _rows_of(places, [each.rocks for each in seen]),
        "bullets": _rows_of(places, [each.bullets for each in seen]),
    }


def _rows_of(places: list[int], bodies: list[Array]) -> Array:
    numbers = np.concatenate(bodies).astype(_BODY_AS_NUMBERS).view("f8").reshape(-1, len(_BODY))
    return np.column_stack([np.repeat(places, [len(each) for each in bodies]), numbers])


def _bodies_at(place: int, arrays: Arrays, name: str) -> Array:
    rows = arrays.get(name, _NO_BODIES)
    return rows[rows[:, 0] == place, 1:].ravel().view(_BODY_AS_NUMBERS).astype(BODY)
