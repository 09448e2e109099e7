"""Gathers units of one type that keep together into groups."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.from_capture.units import HEARTBEAT_S, Unit
from opfor.scenarios.noted_toml import Noted
from opfor.words import counted

TOGETHER_M = {"infantry": 60, "land": 300, "air": 1000, "sea": 1500}  # from a neighbour
MOST_IN_GROUP = 14  # a company
_NEIGHBOURS, _CROWD, _SAMPLES = 6, 100, 20
_MOSTLY = 0.8  # of the time


def gathered(units: Sequence[Unit]) -> list[Unit]:
    """The closest neighbours are joined first. A group stands where its first unit did."""
    group_of = [[index] for index in range(len(units))]
    pairs = sorted((_apart_m(units[a], units[b]), a, b) for a, b in _neighbours(units))
    for apart_m, a, b in pairs:
        both, near_m = sorted(group_of[a] + group_of[b]), TOGETHER_M[units[a].kind.family]
        if group_of[a] is group_of[b] or apart_m > near_m or len(both) > MOST_IN_GROUP:
            continue
        # One that died early was near both of two groups that went their own ways afterwards.
        leaders = (_leader([units[n] for n in group_of[each]]) for each in (a, b))
        if _apart_m(*leaders) <= near_m * max(len(both) / 3, 1):
            for index in both:
                group_of[index] = both
    groups = [
        [units[n] for n in group] for first, group in enumerate(group_of) if group[0] == first
    ]
    stems = [_stem(group) for group in groups]
    uses = Counter(stems)
    return [
        _as_one(group, stem if stem and uses[stem] == 1 else f"{group[0].marking}+")
        for group, stem in zip(groups, stems, strict=True)
    ]


def _neighbours(units: Sequence[Unit]) -> Iterator[tuple[int, int]]:
    """Units of one kind that start near each other, and that come and go at about one time."""
    starts_m = np.array([unit.path_m[0] for unit in units])
    times_s = np.array(
        [[_time_s(unit, key) for key in ("arrives_s", "leaves_s")] for unit in units]
    )
    squares = defaultdict[tuple[object, int, int], list[int]](list)
    for index, unit in enumerate(units):
        if unit.tracks:
            east, north = starts_m[index, :2] // (2 * TOGETHER_M[unit.kind.family])
            squares[unit.kind, int(east), int(north)].append(index)
    for (kind, east, north), inside in squares.items():
        round_it = itertools.product([kind], range(east - 1, east + 2), range(north - 1, north + 2))
        beside = [
            n
            for key in round_it
            if key != (kind, east, north)
            for n in squares.get(key, [])[:_CROWD]
        ]
        for first in range(0, len(inside), _CROWD):
            some = inside[first : first + _CROWD]
            others = np.array(some + beside)
            for index in some:
                fit = others[np.abs(times_s[others] - times_s[index]).max(axis=1) <= HEARTBEAT_S]
                gaps_m = np.linalg.norm(starts_m[fit] - starts_m[index], axis=1)
                nearest = fit[np.argsort(gaps_m, kind="stable")[: _NEIGHBOURS + 1]].tolist()
                yield from ((index, other) for other in nearest if other != index)


def _time_s(unit: Unit, key: str) -> float:
    return float(unit.values.get(key, Noted(0)).value)


def _times_s(unit: Unit) -> Floats:
    (track,) = unit.tracks.values()
    return np.asarray(track["time_s"] + _time_s(unit, "arrives_s"))


def _apart_m(one: Unit, other: Unit) -> float:
    """How far apart they mostly were, while both were there."""
    times = _times_s(one), _times_s(other)
    times_s = np.linspace(max(t[0] for t in times), min(t[-1] for t in times), _SAMPLES)
    here_m, there_m = (
        np.array([np.interp(times_s, own_s, axis) for axis in unit.path_m.T])
        for unit, own_s in zip((one, other), times, strict=True)
    )
    return float(np.sort(np.linalg.norm(here_m - there_m, axis=0))[int(_MOSTLY * _SAMPLES) - 1])


def _leader(group: Sequence[Unit]) -> Unit:
    """The first of those that lasted longest."""
    last_s = max(_times_s(unit)[-1] for unit in group)
    return next(unit for unit in group if _times_s(unit)[-1] >= last_s - HEARTBEAT_S)


def _stem(group: Sequence[Unit]) -> str:
    """What their markings share, as "RED" of "RED-11" and "RED-12"."""
    columns = zip(*(unit.marking for unit in group), strict=False)
    stem = "".join(
        c[0] for c in itertools.takewhile(lambda letters: len(set(letters)) == 1, columns)
    )
    return stem.rstrip("0123456789").rstrip(" -_./") if len(group) > 1 else stem


def _as_one(group: Sequence[Unit], name: str) -> Unit:
    """It has its leader's place and route."""
    if len(group) == 1:
        return group[0]
    leader = _leader(group)
    values = {"count": Noted(len(group))} | leader.values
    for key in ("track", "up_m"):
        del values[key]
    for key, choose in (("arrives_s", min), ("leaves_s", max)):
        if key in values:
            values[key] = values[key]._replace(value=choose(_time_s(unit, key) for unit in group))
    members, tracks = [], {}
    for unit in group:
        own = {key: value for key, (value, _) in unit.values.items()}
        place = {key: round(own[key] - values[key].value, 1) for key in ("east_m", "north_m")}
        kept = {key: own[key] for key in ("up_m", "heading_deg", "track")}
        members.append(Noted({"name": unit.marking} | place | kept, unit.remark))
        (track,) = (each.copy() for each in unit.tracks.values())
        track["time_s"] += own.get("arrives_s", 0) - values.get("arrives_s", Noted(0)).value
        tracks[own["track"]] = track
    return replace(
        leader,
        marking=name,
        remark=f"Recorded: {counted(len(group), 'unit')} that kept together.",
        values=values | {"members": Noted(members)},
        tracks=tracks,
    )
