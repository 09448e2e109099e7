"""A recording as a battle to play back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from opfor.bridge.datagrams import Indices, Records
from opfor.bridge.dis import names
from opfor.bridge.dis.entities import FORGET_S
from opfor.bridge.dis.fields import key_text
from opfor.bridge.dis.layouts import DESTROYED
from opfor.bridge.recording import entities as recorded
from opfor.bridge.recording.entities import Entity, Recording, names_nobody, partners
from opfor.bridge.recording.kills import destructions
from opfor.bridge.recording.targets import impacts_of, is_hit
from opfor.viewer.playback import (
    FALLS_SILENT,
    GONE,
    HIT,
    LEAPS,
    MISS,
    NOBODY,
    POINT,
    SHOT,
    UNKNOWN,
    Kill,
    Playback,
    Remark,
    Unit,
)

_SILENT_S = 65.0  # longer than the slowest usual heartbeat
_GOODBYE_S = 2.0  # those who leave this near the end are shown as they last stood


def as_playback(
    recording: Recording, start_s: float, end_s: float, remarks: Sequence[Remark]
) -> tuple[Playback, list[str]]:
    """With each unit's identifier. The times of `remarks` are as captured."""
    impacts = impacts_of(recording.entities, recording.unclaimed)
    lives = [life for entity in recording.entities for life in _lives(entity, recording)]
    named = recording.unclaimed["key"][~names_nobody(recording.unclaimed["key"])]
    keys = [*(life.key for life in lives), *np.unique(named).tolist()]
    units = [_unit(life) for life in lives]
    units += [Unit(key_text(key), "other", (0,) * 7) for key in keys[len(lives) :]]
    since_s = [life.reports["time_s"][0] for life in lives] + [start_s] * len(keys[len(lives) :])
    roll = _Roll(np.array(keys), np.array(since_s))

    shots = _shots(recording.entities, impacts, roll)
    order = np.argsort(shots["fired_s"], kind="stable")
    shots, place_of = shots[order], np.argsort(order)
    for name in ("fired_s", "landed_s"):
        shots[name] -= start_s
    deaths = sorted(destructions(recording.entities, impacts), key=lambda each: each.time_s)
    victims = roll.units([each.victim.key for each in deaths], [each.time_s for each in deaths])
    kills = [
        Kill(time_s - start_s, victim, None if impact is None else int(place_of[impact]))
        for (_, time_s, impact), victim in zip(deaths, victims.tolist(), strict=True)
    ]
    points = np.concatenate([_points(number, life, end_s) for number, life in enumerate(lives)])
    points["time_s"] -= start_s
    said = [
        each._replace(time_s=max(each.time_s - start_s, 0))
        for each in (*remarks, *_requests(recording.requests))
        if each.time_s <= end_s
    ]
    return Playback(end_s - start_s, units, points, shots, kills, said), list(map(key_text, keys))


class _Roll:
    """Which unit had an identifier at a time."""

    def __init__(self, keys: Indices, since_s: Records) -> None:
        self._keys, rank = np.unique(keys, return_inverse=True)
        self._order = np.lexsort((since_s, rank))
        self._starts = (rank + 1j * since_s)[self._order]  # numpy sorts by the real part first

    def units(self, keys: Records | Sequence[int], times_s: Records | Sequence[float]) -> Indices:
        rank = np.searchsorted(self._keys, keys).clip(0, len(self._keys) - 1)
        latest = np.searchsorted(self._starts, rank + 1j * np.asarray(times_s), "right") - 1
        rows = np.maximum(latest, np.searchsorted(self._starts.real, rank))
        return np.where(self._keys[rank] == keys, self._order[rows], NOBODY)


def _lives(entity: Entity, recording: Recording) -> Iterator[Entity]:
    """One for each unit that had its identifier, as that unit mostly described itself."""
    for reports in np.split(entity.reports, entity.takeovers()):
        distinct, counts = np.unique(reports["identity"], return_counts=True)
        force, entity_type, marking = recording.identities[distinct[counts.argmax()]]
        yield replace(
            entity, force=force, entity_type=entity_type, marking=marking, reports=reports
        )


def _unit(life: Entity) -> Unit:
    description = f"{names.describe_entity_type(life.entity_type)} · {life.name}"
    flies = life.entity_type[1] in (names.AIR, names.SPACE)
    return Unit(life.marking or life.name, life.force, life.entity_type, description, flies=flies)


def _points(number: int, life: Entity, end_s: float) -> Records:
    """A wreck stays on the map, though its simulator may take it away."""
    reports, times_s = life.reports, life.reports["time_s"]
    points = np.zeros(len(reports), POINT)
    for name in ("time_s", "location_m", "heading_deg"):
        points[name] = reports[name]
    gaps_s = np.diff(times_s, append=end_s)
    leaps = np.append(life.leaps(), False)
    lives = reports["damage"] != DESTROYED
    leaves = lives & reports["deactivated"] & (times_s < end_s - _GOODBYE_S)
    silent = lives & (gaps_s > _SILENT_S)
    points["unit"] = number
    points["state"] = reports["damage"] + GONE * leaves + LEAPS * leaps + FALLS_SILENT * silent
    if silent[-1] and gaps_s[-1] > FORGET_S:
        points = np.concatenate([points, points[-1:]])
        points["time_s"][-1], points["state"][-1] = times_s[-1] + FORGET_S, GONE
    return points


def _shots(entities: Sequence[Entity], impacts: Records, roll: _Roll) -> Records:
    """One for each impact, row for row, and then one for each Fire that none followed."""
    fires = np.concatenate([np.zeros(0, recorded.SHOT), *(each.fires for each in entities)])
    fire_of = partners(impacts, fires)
    is_open = ~np.isin(np.arange(len(fires)), fire_of)
    # With no event numbers, a shooter's Fires cannot be told from its Detonations.
    is_open &= (fires["event"] & 0xFFFF != 0) | ~np.isin(fires["key"], impacts["key"])
    sent = np.concatenate([impacts, fires[is_open]])
    shots = np.zeros(len(sent), SHOT)
    shots["fired_s"] = shots["landed_s"] = sent["time_s"]
    shots["fired_s"][np.flatnonzero(fire_of >= 0)] = fires["time_s"][fire_of[fire_of >= 0]]
    shots["shooter"] = roll.units(sent["key"], shots["fired_s"])
    shots["target"] = roll.units(sent["target"], shots["landed_s"])
    shots["burst_m"], shots["result"] = np.nan, UNKNOWN
    shots["burst_m"][: len(impacts)] = impacts["location_m"]
    shots["result"][: len(impacts)] = np.where(is_hit(impacts), HIT, MISS)
    return shots


def _requests(requests: Records) -> Iterator[Remark]:
    """A request that only repeats the last is left out."""
    last = ""
    for time_s, stops, resets in np.sort(requests)[["time_s", "stops", "resets"]].tolist():
        if (what := "reset" if stops and resets else "stop" if stops else "start") != last:
            yield Remark(time_s, "exercise", f"The simulators are told to {what}.")
        last = what
