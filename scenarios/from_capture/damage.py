"""Estimates each weapon's damage from the hits that units survived, and those that they did not.

Armour takes its share off every hit, and several weapons may have had a part in one kill.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opfor.bridge.datagrams import Indices, Records
from opfor.bridge.dis.geodesy import Floats
from opfor.bridge.recording.entities import rows_by_value
from opfor.bridge.recording.kills import hits_taken
from opfor.bridge.recording.targets import REPORT_LEAD_S
from opfor.scenarios.from_capture.armament import is_small_arms
from opfor.scenarios.from_capture.shots import Circumstances
from opfor.scenarios.noted_toml import Noted
from opfor.scenarios.rounding import three_figures
from opfor.scenarios.schema.units import FACE_COS, Weapon
from opfor.words import counted

VOLLEY_S = 0.5  # hits this close to the last were fired before anyone could see the kill
_PASSES = 3
_SPANS = (5, 0.5, 0.05)  # of the searches, each round the last one's best, as natural logarithms
_MARGIN = 1e-3  # of the hit points, which a survivor must have left

_HIT = np.dtype([("victim", "i8"), ("weapon", "i8"), ("armour", "f8"), ("survived", "?")])


@dataclass(frozen=True)
class Belief:
    usual: Weapon
    firmness: float  # 1 lets one kill change the damage by about half


def estimate_damage(
    scene: Circumstances, weapon_of: Indices, beliefs: Sequence[Belief]
) -> list[Noted | None]:
    """For each weapon that hit, the damage nearest the usual that explains its victims' fates.

    `weapon_of` has a belief's index for each of the scene's impacts, or -1.
    """
    hits, hit_points, died = _hits(scene, weapon_of, beliefs)
    damage = np.array([belief.usual.damage for belief in beliefs])
    harm = np.maximum(damage[hits["weapon"]] - hits["armour"], 0)
    taken = np.array(
        [np.bincount(hits["victim"], harm * part, len(died)) for part in (1, hits["survived"])]
    )
    by_weapon = [(weapon, hits[rows]) for weapon, rows in rows_by_value(hits["weapon"])]
    found: list[Noted | None] = [None] * len(beliefs)
    for weapon, own in by_weapon * _PASSES:
        victims, firsts = np.unique(own["victim"], return_index=True)
        usual, best = beliefs[weapon].usual.damage, damage[weapon]
        by_others = taken[:, None, victims] - _dealt(np.array([best]), own, firsts)
        for span in _SPANS:
            tried = np.array(
                [usual, *map(three_figures, best * np.exp(np.linspace(-span, span, 21)))]
            )
            total, survived = (by_others + _dealt(tried, own, firsts)) / hit_points[victims]
            too_weak = np.maximum(1 - total, 0) @ died[victims]
            too_strong = np.log(np.maximum(survived + _MARGIN, 1)).sum(axis=1)
            misfit = too_weak + too_strong + beliefs[weapon].firmness * np.log(tried / usual) ** 2
            best = tried[misfit.argmin()]
        damage[weapon] = best
        taken[:, victims] = (by_others + _dealt(np.array([best]), own, firsts))[:, 0]
        fatal = died[own["victim"]]
        evidence = f"no kill in {counted(len(own), 'hit')}"
        if fatal.any():
            kills = counted(int(died[victims].sum()), "kill")
            evidence = f"{counted(int(fatal.sum()), 'hit')} for {kills}"
        source = "as usual" if best == usual else f"moved from the usual {usual:g}"
        found[weapon] = Noted(float(best), f"{source}: {evidence}")
    return found


def _dealt(damages: Floats, hits: Records, firsts: Indices) -> Floats:
    """By all the hits and by those survived, for each of these damages, to each victim."""
    harm = np.maximum(damages[:, None] - hits["armour"], 0)
    return np.asarray(np.add.reduceat([harm, harm * hits["survived"]], firsts, axis=2))


def _hits(
    scene: Circumstances, weapon_of: Indices, beliefs: Sequence[Belief]
) -> tuple[Records, Floats, Records]:
    """The hits that living units took, victim by victim; their hit points; and who died."""
    # Blast does an unknown share of a round's damage. The last entry is for unknown weapons.
    is_vague = np.array([*(belief.usual.flight == "indirect" for belief in beliefs), True])
    is_bullet = np.array([*(is_small_arms(belief.usual) for belief in beliefs), False])
    from_m = scene.locations_m(scene.impacts, "key")
    parts, hit_points, died = [np.zeros(0, _HIT)], list[float](), list[bool]()
    for key, rows in hits_taken(list(scene.entities.values()), scene.impacts).items():
        victim, usual = scene.entities[key], scene.kind_of(key).usual
        after_s = victim.reports["time_s"][len(victim.reports_until_destroyed()) :]
        end_s = after_s[0] + REPORT_LEAD_S if len(after_s) else np.inf
        rows = rows[scene.impacts["time_s"][rows] <= end_s]
        if usual.armour:
            rows = rows[~is_bullet[weapon_of[rows]]]
        if not len(rows) or is_vague[weapon_of[rows]].any():
            continue
        hits, times_s = np.zeros(len(rows), _HIT), scene.impacts["time_s"][rows]
        hits["victim"], hits["weapon"] = len(died), weapon_of[rows]
        hits["survived"] = times_s < times_s[-1] - VOLLEY_S if len(after_s) else True
        if armour := usual.armour:
            last = np.maximum(victim.reports["time_s"].searchsorted(times_s, "right") - 1, 0)
            ahead = _ahead(victim.reports[last], from_m[rows])
            faces = [ahead > FACE_COS, ahead < -FACE_COS]
            hits["armour"] = np.select(faces, [armour.front, armour.rear], armour.side)
        parts.append(hits)
        hit_points.append(usual.hit_points)
        died.append(len(after_s) > 0)
    return np.concatenate(parts), np.array(hit_points), np.array(died, np.bool_)


def _ahead(reports: Records, from_m: Floats) -> Floats:
    """The cosine of the angle between each report's heading and the way to the shooter."""
    (x, y, z), (dx, dy, dz) = reports["location_m"].T, (from_m - reports["location_m"]).T
    east = x * dy - y * dx
    north = ((x * x + y * y) * dz - z * (x * dx + y * dy)) / np.sqrt(x * x + y * y + z * z)
    return np.asarray(np.cos(np.arctan2(east, north) - np.radians(reports["heading_deg"])))
