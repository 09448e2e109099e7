"""Cuts a recording at each reset, and stops its clock while the exercise is frozen."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.geodesy import Floats
from opfor.bridge.dis.layouts import DESTROYED
from opfor.bridge.recording.entities import TIMEOUT_S, Entity, Recording

_OBEYED_IN_S = 1.0
_STILL_M = 1.0
_HOME_M = 50.0
_NONE = np.zeros(0)


@dataclass(frozen=True)
class Attempt:
    """The exercise from one reset to the next. Its entities' times leave out the freezes."""

    entities: list[Entity]
    start_s: float  # as captured, like the rest
    end_s: float
    freezes_s: Floats  # [n, 2]: from and to
    replaced: int  # identifiers that a second unit took over

    @property
    def frozen_s(self) -> float:
        return float(np.diff(self.freezes_s).sum())

    @property
    def action(self) -> tuple[int, int]:
        """Its shots, and the seconds that it was played for."""
        played_s = self.end_s - self.start_s - self.frozen_s
        return sum(len(entity.shots) for entity in self.entities), round(played_s)

    def captured_s(self, time_s: float) -> float:
        """When a time of one of its entities was."""
        passed = _played_s(self.freezes_s[:, 0], self.freezes_s) < time_s
        return time_s + float(np.diff(self.freezes_s[passed]).sum())


def attempts_of(recording: Recording) -> list[Attempt]:
    """Those that hold a report, in order."""
    steps = _Steps(recording.entities)
    stops = list(_stops(recording.requests, steps))
    breaks_s = [span_s for span_s, resets in stops if resets] + list(steps.restarts_s())
    stopped_s = [span_s for span_s, resets in stops if not resets]
    bounds_s = [-math.inf, *_merged(breaks_s).ravel(), math.inf]
    attempts = (
        _attempt(recording, from_s, to_s, stopped_s)
        for from_s, to_s in zip(bounds_s[::2], bounds_s[1::2], strict=True)
    )
    return [attempt for attempt in attempts if attempt]


class _Steps:
    """What the units were seen to do. Many simulators ignore a Stop/Freeze, or send none."""

    def __init__(self, entities: Sequence[Entity]) -> None:
        moves, homecomings_s, away_s = [np.zeros((0, 2))], [_NONE], [np.zeros((0, 2))]
        for entity in entities:
            reports = entity.reports
            times_s, places_m = reports["time_s"], reports["location_m"]
            spans_s = np.column_stack([times_s[:-1], times_s[1:]])
            steps_m = np.linalg.norm(np.diff(places_m, axis=0), axis=1)
            leaps = entity.leaps()
            moved = (steps_m > _STILL_M) & ~leaps & ~reports["frozen"][1:]
            moves += [spans_s[moved], np.column_stack([entity.shots["time_s"]] * 2)]
            is_home = np.linalg.norm(places_m - places_m[0], axis=1) < _HOME_M
            homecomings_s.append(times_s[1:][leaps & is_home[1:]])
            away_s.append(spans_s[~is_home[:-1] & (leaps | ~is_home[1:])])
        every = np.concatenate(moves)
        self._moves_s = every[np.argsort(every[:, 0])]
        self._homecomings_s = np.sort(np.concatenate(homecomings_s))
        self._away_s = np.sort(np.concatenate(away_s), axis=0)

    def first_move_s(self, after_s: float) -> tuple[float, float]:
        """The reports between which a unit next moved, or twice the time of a shot."""
        row = np.searchsorted(self._moves_s[:, 0], after_s)
        return tuple(self._moves_s[row]) if row < len(self._moves_s) else (math.inf, math.inf)

    def restarts_s(self) -> Iterator[tuple[float, float]]:
        """When several units, and most of those that had set out, leapt back to their starts."""
        times_s = self._homecomings_s
        for together_s in np.split(times_s, np.flatnonzero(np.diff(times_s) > TIMEOUT_S) + 1):
            if len(together_s) > 1:
                begun, ended = (np.searchsorted(each, together_s[0]) for each in self._away_s.T)
                if 2 * len(together_s) > begun - ended:
                    yield together_s[0], together_s[-1]


def _stops(requests: Records, steps: _Steps) -> Iterator[tuple[tuple[float, float], bool]]:
    """How long each Stop/Freeze held, and whether it was a reset."""
    starts_s = np.append(np.sort(requests["time_s"][~requests["stops"]]), math.inf)
    for stop in requests[requests["stops"]]:
        stop_s, resets = float(stop["time_s"]), bool(stop["resets"])
        start_s = float(starts_s[np.searchsorted(starts_s, stop_s)])
        still_s, moved_s = steps.first_move_s(stop_s + _OBEYED_IN_S)
        if resets or moved_s > start_s:
            yield (stop_s, min(start_s, moved_s)), resets
        elif still_s > stop_s + TIMEOUT_S:
            yield (stop_s, still_s), False


def _attempt(
    recording: Recording, from_s: float, to_s: float, stopped_s: list[tuple[float, float]]
) -> Attempt | None:
    entities, replaced = [], 0
    for entity in recording.entities:
        if part := _between(entity, from_s, to_s):
            if len(others := part.takeovers()):
                replaced += 1
                part = _between(part, from_s, part.reports["time_s"][others[0]]) or part
            force, entity_type, marking = recording.identities[part.reports["identity"][0]]
            entities.append(replace(part, force=force, entity_type=entity_type, marking=marking))
    if not entities:
        return None
    start_s = min(entity.reports["time_s"][0] for entity in entities)
    end_s = max(entity.reports["time_s"][-1] for entity in entities)
    freezes_s = _merged(np.clip([*stopped_s, *_all_frozen_s(entities)], start_s, end_s))
    if len(freezes_s := freezes_s[freezes_s[:, 1] > freezes_s[:, 0]]):
        entities = [_without_freezes(entity, freezes_s) for entity in entities]
    return Attempt(entities, start_s, end_s, freezes_s, replaced)


def _between(entity: Entity, from_s: float, to_s: float) -> Entity | None:
    reports, fires, detonations = (
        records[slice(*np.searchsorted(records["time_s"], (from_s, to_s)))]
        for records in (entity.reports, entity.fires, entity.detonations)
    )
    if not len(reports):
        return None
    return replace(entity, reports=reports, fires=fires, detonations=detonations)


def _all_frozen_s(entities: Sequence[Entity]) -> list[tuple[float, float]]:
    """While some unit says that it is frozen, and no living one says that it is not."""
    if not any(entity.reports["frozen"].any() for entity in entities):
        return []
    times_s, changes = [], []
    for entity in entities:
        reports = entity.reports
        lives = (reports["damage"] != DESTROYED) & ~reports["deactivated"]
        # A unit that is never heard again does not keep the exercise running.
        running = np.append(lives[:-1] & ~reports["frozen"][:-1], False)
        states = np.column_stack([lives & reports["frozen"], running]).astype(np.int64)
        change = np.diff(states, axis=0, prepend=0)
        times_s.append(reports["time_s"][change.any(axis=1)])
        changes.append(change[change.any(axis=1)])
    order = np.argsort(at_s := np.concatenate(times_s), kind="stable")
    frozen, running = np.cumsum(np.concatenate(changes)[order], axis=0).T
    spans_s = itertools.pairwise([*at_s[order].tolist(), math.inf])
    return list(itertools.compress(spans_s, (frozen > 0) & (running == 0)))


def _without_freezes(entity: Entity, freezes_s: Floats) -> Entity:
    reports, fires, detonations = (
        records.copy() for records in (entity.reports, entity.fires, entity.detonations)
    )
    for records in reports, fires, detonations:
        records["time_s"] = _played_s(records["time_s"], freezes_s)
    is_last = np.diff(reports["time_s"], append=math.inf) > 1e-5  # of those in one freeze
    return replace(entity, reports=reports[is_last], fires=fires, detonations=detonations)


def _played_s(times_s: Floats, freezes_s: Floats) -> Floats:
    if not len(freezes_s):
        return times_s
    lost_s = np.append(0, np.cumsum(np.diff(freezes_s))).repeat(2)[1:-1]
    return np.asarray(times_s - np.interp(times_s, freezes_s.ravel(), lost_s))


def _merged(spans_s: Sequence[tuple[float, float]] | Floats) -> Floats:
    """As [n, 2], in order, with those that touch made one."""
    merged: list[list[float]] = []
    for from_s, to_s in sorted(map(tuple, spans_s)):
        if merged and from_s <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], to_s)
        else:
            merged.append([from_s, to_s])
    return np.array(merged, float).reshape(-1, 2)
