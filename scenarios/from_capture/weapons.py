"""Estimates each kind of unit's weapons from the rounds that it fired."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.fields import entity_type_numbers, entity_type_text
from opfor.bridge.dis.names import describe_entity_type
from opfor.bridge.recording.entities import Entity, partners
from opfor.bridge.recording.targets import is_hit
from opfor.scenarios.from_capture.accuracy import RoundsFired, estimate_accuracy
from opfor.scenarios.from_capture.armament import Mount, mounts_of, national_round
from opfor.scenarios.from_capture.damage import Belief, estimate_damage
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.limits import Seen, limit
from opfor.scenarios.from_capture.shots import Circumstances, joined
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.rounding import three_figures
from opfor.words import counted

SALVO_S = 0.05  # shots closer together than this left at once
_AT_ONCE_S = 0.02  # a Detonation this soon after its Fire was sent with it
_USUAL_FLIGHT_S = 0.5  # the usual speed counts as much as this much recorded flight
_SPEEDS_MPS = 10, 100_000
_ON_THE_MOVE = 0.6  # the `moving_share` of a weapon that was thought to need a halt


class WeaponEvidence:
    """A recording's shots, and what became of their targets."""

    def __init__(self, members: Mapping[Kind, Sequence[Entity]]) -> None:
        self._members = members
        self._scene = scene = Circumstances([each for its in members.values() for each in its])
        self._mounts: dict[Kind, list[tuple[Mount, int]]] = {}
        beliefs, weapon_of, first = list[Belief](), np.full(len(scene.impacts), -1), 0
        for kind, entities in members.items():
            own = slice(first, first + sum(len(each.detonations) for each in entities))
            mounts, first = mounts_of(kind, joined([each.shots for each in entities])), own.stop
            self._mounts[kind] = [(mount, len(beliefs) + n) for n, mount in enumerate(mounts)]
            for mount, index in self._mounts[kind]:
                weapon_of[own][np.isin(scene.impacts["munition"][own], _codes(mount))] = index
                beliefs.append(Belief(mount.usual, 2 if kind.is_recognised else 0.25))
        self._damage = estimate_damage(scene, weapon_of, beliefs)

    def estimate(self, kind: Kind) -> list[Table]:
        """Each of its weapons in full. A value with no remark is as usual."""
        if kind not in self._mounts:
            return [_unfired(kind, mount) for mount in mounts_of(kind, joined([]))]
        return [
            self._fired(kind, mount, self._damage[index])
            if mount.munitions
            else _unfired(kind, mount)
            for mount, index in self._mounts[kind]
        ]

    def _fired(self, kind: Kind, mount: Mount, damage: Noted | None) -> Table:
        members, usual, scene = self._members[kind], mount.usual, self._scene
        by_member = [_of(mount, each.shots) for each in members]
        fires = _of(mount, joined([each.fires for each in members]))
        impacts = _of(mount, joined([each.detonations for each in members]))
        shots, table = joined(by_member), _unfired(kind, mount)
        if mount.whose != kind.like:
            table["name"] = Noted(usual.name, f"starts from the one that {mount.whose} has")
        table |= _round(mount, shots) | self._ranges(kind, mount, shots, impacts)
        table |= _reload(kind, mount, by_member) | self._engages(mount, shots)
        table |= self._speed(mount, fires, impacts) | ({"damage": damage} if damage else {})
        if (most := max(map(len, by_member))) > (usual.ammunition or math.inf):
            table["ammunition"] = Noted(most, "recorded: the most that one unit fired")
        moving = int(scene.is_moving(shots, "key").sum())
        if not usual.moving_share and moving > max(len(shots) / 2, 2):
            evidence = f"assumed: {counted(moving, 'shot')} on the move"
            table["moving_share"] = Noted(_ON_THE_MOVE, evidence)
        if len(impacts) and usual.flight != "indirect":
            fire = partners(impacts, fires)
            fired = impacts.copy()
            fired[fire >= 0] = fires[fire[fire >= 0]]
            far = np.nan_to_num(scene.ranges_m(fired) / table["range_m"].value, nan=0.5)
            moves = scene.is_moving(fired, "key"), scene.is_moving(fired, "target")
            pinned = scene.is_suppressed(fired, kind.usual.suppressed_s)
            tried = RoundsFired(is_hit(impacts), far, *moves, pinned)
            table |= estimate_accuracy(usual, tried, 8 if kind.is_recognised else 2)
        return table

    def _ranges(self, kind: Kind, mount: Mount, shots: Records, impacts: Records) -> Table:
        """Finding a target takes time, so first shots often come well inside the range."""
        for ranges_m in (self._scene.ranges_m(shots), self._scene.flown_m(impacts)):
            if len(ranges_m := ranges_m[np.isfinite(ranges_m)]):
                longest_m = three_figures(float(ranges_m.max()), math.ceil)
                seen = Seen(
                    longest_m, len(ranges_m), f"longest of {counted(len(ranges_m), 'shot')}"
                )
                table = {"range_m": limit(kind, mount.usual.range_m, seen)}
                if ranges_m.min() < mount.usual.least_range_m:
                    table["least_range_m"] = Noted(int(ranges_m.min()), "recorded: the shortest")
                return table
        return {}

    def _speed(self, mount: Mount, fires: Records, impacts: Records) -> Table:
        """Many simulators send a round's Fire and Detonation together, which shows nothing."""
        fire = partners(impacts, fires)
        landed, fired = impacts[fire >= 0], fires[fire[fire >= 0]]
        flights_s = landed["time_s"] - fired["time_s"]
        landed["time_s"] = fired["time_s"]
        flown_m = self._scene.flown_m(landed)
        flown_m = np.where(np.isnan(flown_m), self._scene.ranges_m(fired), flown_m)
        flights_s, flown_m = flights_s[np.isfinite(flown_m)], flown_m[np.isfinite(flown_m)]
        if not len(flights_s) or np.median(flights_s) < _AT_ONCE_S:
            return {}
        # A dud may be reported long after it fell.
        is_sound = flights_s <= 3 * np.median(flights_s / flown_m) * flown_m
        flight_s, flown = float(flights_s[is_sound].sum()), float(flown_m[is_sound].sum())
        if usual_mps := mount.usual.speed_mps:
            flight_s, flown = flight_s + _USUAL_FLIGHT_S, flown + _USUAL_FLIGHT_S * usual_mps
        speed_mps = three_figures(float(np.clip(flown / flight_s, *_SPEEDS_MPS)))
        evidence = (
            f"{counted(int(is_sound.sum()), 'flight')} of up to {flights_s[is_sound].max():.1f} s"
        )
        return {"speed_mps": Noted(speed_mps, f"recorded: {evidence}")}

    def _engages(self, mount: Mount, shots: Records) -> Table:
        targets = self._scene.entities.keys() & set(shots["target"].tolist())
        seen = {self._scene.kind_of(key).usual.domain for key in targets}
        if not (new := sorted(seen - set(mount.usual.engages))):
            return {}
        evidence = f"recorded: it also fired at {', '.join(new)}"
        return {"engages": Noted([*mount.usual.engages, *new], evidence)}


def _unfired(kind: Kind, mount: Mount) -> Table:
    table = {
        key: Noted(value) for key, value in mount.usual.model_dump(exclude_defaults=True).items()
    }
    if (national := national_round(kind, mount.usual)) != mount.usual.munition_type:
        table["munition_type"] = Noted(national, "assumed: such a round of its own country")
    return table


def _reload(kind: Kind, mount: Mount, shots_by_member: Sequence[Records]) -> Table:
    """A low percentile of the intervals, since the long ones are waits for a target."""
    gaps_s = np.concatenate([np.diff(shots["time_s"]) for shots in shots_by_member])
    gaps_s = np.sort(gaps_s[gaps_s >= SALVO_S])
    if not len(gaps_s):
        return {}
    quick_s = float(gaps_s[len(gaps_s) // 10])
    # Only an interval that comes again and again is a reload, and not a wait.
    repeats = int((gaps_s <= 1.1 * quick_s).sum()) - 1
    seen = Seen(quick_s, 10 * repeats, f"quickest of {counted(len(gaps_s), 'interval')}")
    return {"reload_s": limit(kind, mount.usual.reload_s, seen, less_is_more=True)}


def _round(mount: Mount, shots: Records) -> Table:
    if not (code := mount.munitions[0]):
        return {}
    shots = shots[shots["munition"] == code]
    name = describe_entity_type(entity_type_numbers(code))
    evidence = f"recorded: {name}, {counted(len(shots), 'shot')}"
    return {"munition_type": Noted(entity_type_text(code), evidence)} | {
        key: Noted(int(np.bincount(shots[key]).argmax()), "recorded with that round")
        for key in ("warhead", "fuse")
    }


def _codes(mount: Mount) -> Records:
    return np.array(mount.munitions, np.uint64)


def _of(mount: Mount, shots: Records) -> Records:
    return shots[np.isin(shots["munition"], _codes(mount))]
