"""One game, a frame at a time: for drivers that keep their own clock, and for playback."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from opfor.cgf.asteroids.advance import advance, start
from opfor.cgf.asteroids.batch import choose
from opfor.cgf.asteroids.decide import Pilot, Player, new_pilot
from opfor.cgf.asteroids.fsm import IDLE, STATES
from opfor.cgf.asteroids.search import update_nearest
from opfor.cgf.asteroids.world import Bodies, Order, World, digest, is_over, new_world
from opfor.errors import OpforError
from opfor.jit.kernel import kernel
from opfor.scenarios.schema.asteroids import Asteroids

_MOTION = ("east_m", "north_m", "east_mps", "north_mps")
BODY = np.dtype([("serial", "i4"), *((name, "f8") for name in (*_MOTION, "radius_m"))])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that can be seen between two frames. Positions are from the middle of the field."""

    frame: int
    score: int
    lives: int
    wave: int
    flying_from: int  # the frame in which the ship appeared, or will next
    position_m: tuple[float, float]  # east, north
    velocity_mps: tuple[float, float]
    nose: tuple[float, float]  # a unit vector
    rocks: npt.NDArray[Any]  # of BODY, oldest first
    bullets: npt.NDArray[Any]  # of BODY; the serial is the frame in which it was fired

    @property
    def flying(self) -> bool:
        return self.lives > 0 and self.frame >= self.flying_from


class Game:
    """`advance(choose())` plays a frame, exactly as a batch would.

    Where another process owns the world, it calls `advance` and `snapshot`, and this one
    calls `observe` and `choose`.
    """

    def __init__(self, scenario: Asteroids, player: Player, key: int) -> None:
        self.world, self._pilot, self._memory = new_world(scenario), new_pilot(player), IDLE
        _start(self.world, key)

    @property
    def over(self) -> bool:
        return bool(_is_over(self.world))

    @property
    def digest(self) -> int:
        return int(_digest(self.world))

    @property
    def state(self) -> str:
        """The state in which the machine gave its last order. A table is always idle."""
        return STATES[self._memory]

    def choose(self) -> Order:
        order, self._memory = _choose(self.world, self._pilot, self._memory)
        return order

    def advance(self, order: Order) -> None:
        _advance(self.world, Order(int(np.sign(order.turn)), bool(order.thrust), bool(order.shoot)))

    def play(self, frames: int) -> None:
        """Choose and advance this many times, or until the game is over."""
        self._memory = _play(self.world, self._pilot, self._memory, frames)

    def trace(self, every_frames: int = 1) -> Iterator[Snapshot]:
        """Play on to the end, and show the game as it stands and after each interval."""
        yield self.snapshot()
        while not self.over:
            self.play(every_frames)
            yield self.snapshot()

    def snapshot(self) -> Snapshot:
        rules, game, rocks, bullets = self.world
        return Snapshot(
            frame=int(game.frame),
            score=int(game.hits * rules.points),
            lives=int(game.lives),
            wave=int(game.wave),
            flying_from=int(game.flying_from),
            position_m=(float(game.east * rules.grain_m), float(game.north * rules.grain_m)),
            velocity_mps=(float(game.velocity_east_mps), float(game.velocity_north_mps)),
            nose=(float(game.nose_east), float(game.nose_north)),
            rocks=self._read(rocks, game.rock_count),
            bullets=self._read(bullets, game.bullet_count),
        )

    def observe(self, seen: Snapshot) -> None:
        """Take on another's snapshot, with no loss of bits."""
        rules, game, rocks, bullets = self.world
        if not 0 < len(seen.rocks) < len(rocks) or len(seen.bullets) > rules.max_bullets:
            raise OpforError(
                f"this game cannot have {len(seen.rocks)} rocks and {len(seen.bullets)} bullets"
            )
        game.frame, game.hits, game.lives = seen.frame, seen.score // rules.points, seen.lives
        game.wave, game.flying_from = seen.wave, seen.flying_from
        game.east, game.north = _grains(np.array(seen.position_m) / rules.grain_m)
        game.velocity_east_mps, game.velocity_north_mps = seen.velocity_mps
        game.nose_east, game.nose_north = seen.nose
        game.rock_count, game.bullet_count = len(seen.rocks), len(seen.bullets)
        game.rocks_made = seen.rocks["serial"].max() + 1
        self._write(rocks, seen.rocks)
        self._write(bullets, seen.bullets)
        _update_nearest(self.world)

    def _read(self, bodies: Bodies, count: int) -> npt.NDArray[Any]:
        rules, frame = self.world.rules, self.world.game.frame
        seen = np.empty(count, BODY)
        seen["serial"], seen["radius_m"] = bodies.serial[:count], bodies.radius_m[:count]
        for axis in "east", "north":
            origin, step = (
                getattr(bodies, f"{axis}_{part}")[:count] for part in ("origin", "step")
            )
            seen[f"{axis}_m"] = (origin + step * frame) * rules.grain_m
            seen[f"{axis}_mps"] = step * rules.step_mps
        return seen

    def _write(self, bodies: Bodies, seen: npt.NDArray[Any]) -> None:
        rules, frame, rows = self.world.rules, self.world.game.frame, slice(len(seen))
        bodies.assign(slice(None), radius_m=np.nan, clear_until=np.nan)
        bodies.assign(rows, serial=seen["serial"], radius_m=seen["radius_m"], clear_until=frame)
        for axis in "east", "north":
            step = _grains(seen[f"{axis}_mps"] / rules.step_mps)
            origin = _grains(seen[f"{axis}_m"] / rules.grain_m) - step * frame
            bodies.assign(rows, **{f"{axis}_origin": origin, f"{axis}_step": step})


def _grains(counts: npt.NDArray[np.float64]) -> npt.NDArray[np.int32]:
    return np.rint(counts).astype(np.int64).astype(np.int32)


@kernel
def _start(world: World, key: int) -> None:
    start(world, np.int32(key))  # type: ignore[arg-type]


@kernel
def _is_over(world: World) -> bool:
    return is_over(world)


@kernel
def _digest(world: World) -> np.uint64:
    return digest(world)


@kernel
def _update_nearest(world: World) -> None:
    update_nearest(world)


@kernel
def _choose(world: World, pilot: Pilot, memory: int) -> tuple[Order, int]:
    return choose(world, pilot, memory)


@kernel
def _advance(world: World, order: Order) -> None:
    advance(world, order)


@kernel
def _play(world: World, pilot: Pilot, memory: int, frames: int) -> int:
    while frames > 0 and not is_over(world):
        order, memory = choose(world, pilot, memory)
        advance(world, order)
        frames -= 1
    return memory
