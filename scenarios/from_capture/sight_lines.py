"""Lowers inferred ground until it blocks no shot that a recording shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opfor.bridge.datagrams import Indices, Mask
from opfor.bridge.dis.geodesy import EQUATOR_RADIUS_M, Floats
from opfor.bridge.dis.map_frame import MapFrame
from opfor.bridge.recording.entities import Entity
from opfor.scenarios.from_capture.shots import Circumstances, joined

_EYE_M = 1.0  # lower than any unit's, which leaves room for the ground between two samples
_LEAST_SLACK_M = 0.2  # so that even level ground passes: a shot from past the horizon was lobbed
_SPARE_M = 0.1
_PASSES, _ROUNDS = 5, 12
_SHOTS_AT_ONCE = 250


class SightLines(NamedTuple):
    ends_m: Floats  # [shots, 2, 3] on the map
    stands: Mask  # [shots, 2]: whether an end is on the ground, and so rises and falls with it

    def take(self, rows: Indices) -> "SightLines":
        return SightLines(self.ends_m[rows], self.stands[rows])


def recorded_sight_lines(entities: Sequence[Entity], frame: MapFrame) -> SightLines:
    """From each shooter to its target, or else to where the round burst."""
    scene = Circumstances(entities)
    off_the_ground = [key for key in scene.entities if scene.kind_of(key).family in ("air", "sea")]
    shots = joined([*(each.fires for each in entities), scene.impacts])
    every = np.zeros((len(shots), 2, 4))
    for end, whose in enumerate(("key", "target")):
        every[:, end, :3] = scene.locations_m(shots, whose)
        every[:, end, 3] = ~np.isin(shots[whose], off_the_ground)
    is_burst = np.arange(len(shots)) >= len(shots) - len(scene.impacts)
    is_stray = is_burst & ~np.isin(shots["target"], list(scene.entities))
    every[is_stray, 1, :3] = shots["location_m"][is_stray]
    every = every[np.isfinite(every).all(axis=(1, 2))]
    every[..., :3] = frame.from_ecef(every[..., :3])
    every = np.unique(every.round(), axis=0)
    return SightLines(every[..., :3], every[..., 3] > 0)


def cleared(
    heights_m: Floats, east_m: Sequence[float], north_m: Sequence[float], lines: SightLines
) -> Floats | None:
    """A grid, south row first, that blocks none of the lines; or None if this one does not.

    Posts under a blocked line are lowered a little at a time, since its ends may sink with them.
    Should that not be enough, the whole relief is flattened by as much as is still needed.
    """
    edges_m = np.array([east_m, north_m], float).T
    is_on_map = ((lines.ends_m[..., :2] >= edges_m[0]) & (lines.ends_m[..., :2] <= edges_m[1])).all(
        axis=(1, 2)
    )
    lines = lines.take(np.flatnonzero(is_on_map))
    grid = _Grid(heights_m.shape, edges_m)
    floor_m = min(heights_m.min(), lines.ends_m[..., 2][~lines.stands].min(initial=np.inf) - _EYE_M)
    above_m = heights_m.ravel() - floor_m
    lines.ends_m[..., 2] -= floor_m + _EYE_M
    for number in range(_PASSES):
        is_blocked = [
            np.zeros(0, np.bool_),
            *(each.excess_m(above_m).max(axis=1) > 0 for each in grid.rays(lines)),
        ]
        if not len(blocked := np.flatnonzero(np.concatenate(is_blocked))):
            return above_m.reshape(heights_m.shape) + floor_m if number else None
        for rays in grid.rays(lines.take(blocked)):
            for _ in range(_ROUNDS):
                rays.lower(above_m)
    share = min(rays.share_that_passes(above_m) for rays in grid.rays(lines))
    return np.asarray(share * above_m.reshape(heights_m.shape) + floor_m)


class _Rays(NamedTuple):
    """At each sample of each ray, the ground stands over it by `weights @ heights - slack`."""

    posts: Indices  # [shots, samples, 12]: round the sample, and round each end
    weights: Floats
    slack_m: Floats

    def excess_m(self, heights_m: Floats) -> Floats:
        return np.asarray(
            np.einsum("ijk,ijk->ij", heights_m[self.posts], self.weights) - self.slack_m
        )

    def lower(self, heights_m: Floats) -> None:
        excess_m = self.excess_m(heights_m)
        posts, weights = self.posts[excess_m > 0], self.weights[excess_m > 0]
        is_same = posts[:, :4, None] == posts[:, None, :]  # a post may carry an end too
        pull = np.maximum((is_same * weights[:, None, :]).sum(axis=2), 0) * (
            heights_m[posts[:, :4]] > 0
        )
        step = (excess_m[excess_m > 0] + _SPARE_M) / np.maximum((pull * pull).sum(axis=1), 0.05)
        wanted_m = np.maximum(heights_m[posts[:, :4]] - pull * step[:, None], 0)
        np.minimum.at(heights_m, posts[:, :4], wanted_m)

    def share_that_passes(self, heights_m: Floats) -> float:
        return float(
            (self.slack_m / (np.maximum(self.excess_m(heights_m), 0) + self.slack_m)).min()
        )


class _Grid(NamedTuple):
    shape: tuple[int, ...]
    edges_m: Floats  # [least or most, east or north]

    def rays(self, lines: SightLines) -> Iterator[_Rays]:
        for first in range(0, len(lines.stands), _SHOTS_AT_ONCE):
            ends_m, stands = (each[first : first + _SHOTS_AT_ONCE] for each in lines)
            ends = (ends_m[..., :2] - self.edges_m[0]) / np.ptp(self.edges_m, axis=0)
            ends *= np.subtract(self.shape[::-1], 1)
            share = _samples(ends)
            shares = np.stack([1 - share, share], axis=-1)
            posts, weights = self._round(shares @ ends)
            end_posts, end_weights = self._round(ends)
            end_weights = -shares[..., None] * (end_weights * stands[..., None])[:, None]
            end_posts = np.broadcast_to(end_posts[:, None], end_weights.shape)
            range_m2 = np.square(ends_m[:, 1, :2] - ends_m[:, 0, :2]).sum(axis=1, keepdims=True)
            sag_m = range_m2 * share * (1 - share) / (2 * EQUATOR_RADIUS_M)
            flown_m = (shares * (ends_m[..., 2] * ~stands)[:, None]).sum(axis=2)
            yield _Rays(
                np.concatenate([posts, end_posts.reshape(*share.shape, 8)], axis=2),
                np.concatenate([weights, end_weights.reshape(*share.shape, 8)], axis=2),
                np.maximum(flown_m + _EYE_M - sag_m, _LEAST_SLACK_M),
            )

    def _round(self, places: Floats) -> tuple[Indices, Floats]:
        """The four posts round each place, and their bilinear weights."""
        corner = np.clip(places.astype(np.int64), 0, np.subtract(self.shape[::-1], 2))
        x, y = np.moveaxis(places - corner, -1, 0)
        columns = self.shape[1]
        posts = (corner @ (1, columns))[..., None] + (0, 1, columns, columns + 1)
        return posts, np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], axis=-1)


def _samples(ends: Floats) -> Floats:
    """How far along it each ray crosses a line of posts, and the points half way between."""
    way = ends[:, 1] - ends[:, 0]
    lines = np.ceil(ends.min(axis=1))[..., None] + np.arange(int(np.abs(way).max()) + 1)
    crossings = (lines - ends[:, 0, :, None]) / np.where(way == 0, np.inf, way)[..., None]
    crossings = np.pad(
        crossings.reshape(len(ends), -1).clip(0, 1), ((0, 0), (1, 1)), constant_values=(0, 1)
    )
    crossings.sort(axis=1)
    return np.hstack([crossings, (crossings[:, 1:] + crossings[:, :-1]) / 2])
