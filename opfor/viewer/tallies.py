"""What came of a battle: contact, kills, losses, hit rates and fratricide."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.scenarios.rounding import round_step
from opfor.viewer.playback import HIT, NOBODY, UNKNOWN, Playback

FIGHTING = ("friendly", "opposing")
SIDES = (*FIGHTING, "neutral", "other")
LULL_S = 120  # with no shot, after which contact is made again
_MOST_BANDS = 8


@dataclass(frozen=True)
class Event:
    """A shot, a kill or a remark."""

    time_s: float
    kind: str
    text: str = ""
    shooter: int = NOBODY
    target: int = NOBODY
    range_m: float | None = None
    is_fratricide: bool = False
    kill: int | None = None  # its place among the playback's


@dataclass(frozen=True)
class Band:
    """One side's rounds between two ranges. Those of unknown range have neither."""

    side: str
    from_m: float | None
    to_m: float | None
    rounds: int
    hits: int


class Tallies:
    def __init__(self, playback: Playback) -> None:
        self._playback, self._shots = playback, playback.shots
        self._by, self._at = (playback.sides[self._shots[who]] for who in ("shooter", "target"))
        self._at_own_side: Mask = (self._by == self._at) & np.isin(self._by, FIGHTING)

    @cached_property
    def kills(self) -> list[Event]:
        return [
            Event(time_s, "kill", target=victim, kill=number)
            if shot is None
            else self._event(shot, time_s, "kill", kill=number)
            for number, (time_s, victim, shot) in enumerate(self._playback.kills)
        ]

    @cached_property
    def contacts(self) -> list[Event]:
        """The first shot that is not at a friend, and the first after each lull."""
        rows = np.flatnonzero(~self._at_own_side)
        fired_s = self._shots["fired_s"]
        firsts = rows[np.diff(fired_s[rows], prepend=-math.inf) > LULL_S].tolist()
        return [
            self._event(row, fired_s[row], "contact", "Contact" if number else "First contact")
            for number, row in enumerate(firsts)
        ]

    @cached_property
    def fratricide(self) -> list[Event]:
        """Each hit on a unit of the shooter's own side, as a kill if it was one."""
        fatal = {kill.shot: self.kills[n] for n, kill in enumerate(self._playback.kills)}
        rows = np.flatnonzero(self._at_own_side & (self._shots["result"] == HIT)).tolist()
        return [fatal.get(n) or self._event(n, self._shots["landed_s"][n], "hit") for n in rows]

    def timeline(self) -> list[Event]:
        remarks = [Event(*remark) for remark in self._playback.remarks]
        return sorted([*remarks, *self.contacts, *self.kills], key=lambda event: event.time_s)

    def kills_by_shooter(self) -> list[tuple[int, list[Event]]]:
        """The deadliest first, and last those that no shot explains."""
        kills = defaultdict[int, list[Event]](list)
        for kill in self.kills:
            kills[kill.shooter].append(kill)
        return sorted(kills.items(), key=lambda each: (each[0] == NOBODY, -len(each[1])))

    def losses_s(self) -> dict[str, list[float]]:
        """When each side lost each unit."""
        sides = self._playback.sides
        return {
            side: [kill.time_s for kill in self.kills if sides[kill.target] == side]
            for side in SIDES
            if side in sides
        }

    def hit_rates(self) -> list[Band]:
        """Of the rounds whose result is known. The last band takes in any that went very far."""
        known, ranges_m = self._shots["result"] != UNKNOWN, self._playback.ranges_m
        measured_m = ranges_m[known & np.isfinite(ranges_m)]
        width_m = round_step(np.percentile(measured_m, 99) / _MOST_BANDS if len(measured_m) else 1)
        bands = np.where(np.isnan(ranges_m), -1, np.minimum(ranges_m // width_m, _MOST_BANDS))
        rates = []
        for side in SIDES:
            for band in np.unique(bands[ours := known & (self._by == side)]).tolist():
                results = self._shots["result"][ours & (bands == band)]
                from_m = None if band < 0 else band * width_m
                to_m = (band + 1) * width_m if 0 <= band < _MOST_BANDS else None
                rates.append(Band(side, from_m, to_m, len(results), int((results == HIT).sum())))
        return rates

    def _event(
        self, row: int, time_s: float, kind: str, text: str = "", kill: int | None = None
    ) -> Event:
        shooter, target = self._shots[["shooter", "target"]][row].tolist()
        range_m = float(self._playback.ranges_m[row])
        known_m, is_own = None if math.isnan(range_m) else range_m, bool(self._at_own_side[row])
        return Event(float(time_s), kind, text, shooter, target, known_m, is_own, kill)
