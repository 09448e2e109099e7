"""Estimates how a kind of unit moves."""

from collections.abc import Sequence

import numpy as np

from opfor.bridge.datagrams import Records
from opfor.bridge.dis.geodesy import Floats
from opfor.bridge.recording.entities import FASTEST_MPS, Entity
from opfor.scenarios.from_capture.kinds import Kind
from opfor.scenarios.from_capture.limits import Seen, limit
from opfor.scenarios.noted_toml import Noted, Table
from opfor.scenarios.rounding import three_figures
from opfor.words import counted

MOVING_MPS = 0.5
TURNING_DPS = 1.0
LEAST_TURN_DEG = 45  # less than this, in all, says nothing of how hard it can turn
_LEAST_GAP_S = 0.4  # over a shorter time, network jitter would swamp a rate
_AROUND_S = 2.0
_SLACK = 1.05  # by which a reported speed may pass what the positions bear out
# So many reports near the highest rate weigh as much as a default. Units cruise, but turn hard.
_REPORTS_THAT_TELL = {"on the move": 5, "in a turn": 1}
_CARRIED = 3  # times its usual top speed, beyond which it was riding in something else
_NONE = np.zeros(0)


def estimate_mobility(kind: Kind, members: Sequence[Entity]) -> Table:
    lives = [entity.reports_until_destroyed() for entity in members]
    speeds_mps = np.concatenate([_NONE, *map(_speeds_mps, lives)])
    own_mps = _CARRIED * kind.usual.top_speed_mps if kind.is_recognised else FASTEST_MPS
    moving_mps = speeds_mps[(speeds_mps >= MOVING_MPS) & (speeds_mps <= own_mps)]
    top = kind.kept(
        "top_speed_mps", f"no movement of its own in {counted(len(speeds_mps), 'report')}"
    )
    if len(moving_mps):
        top = limit(kind, top.value, _fastest(moving_mps, "on the move"))
    table = {"top_speed_mps": top, "turn_rate_dps": _turn_rate(kind, lives)}
    if kind.has_fixed_wings and len(moving_mps):
        least_mps = three_figures(_highest(moving_mps) / 2)
        table["least_speed_mps"] = Noted(least_mps, "assumed: half its fastest, for fixed wings")
    return table


def _speeds_mps(reports: Records) -> Floats:
    """As reported, or from its positions if it never reports a velocity."""
    if reports["speed_mps"].any():
        return np.minimum(reports["speed_mps"], _SLACK * _made_good_mps(reports))
    gaps_s = np.diff(reports["time_s"])
    steps_m = np.linalg.norm(np.diff(reports["location_m"], axis=0), axis=1)
    speeds_mps = np.zeros(len(reports))
    np.divide(steps_m, gaps_s, out=speeds_mps[1:], where=gaps_s >= _LEAST_GAP_S)
    # A unit that is dragged across the map jumps once. One that travels keeps going.
    speeds_mps = np.minimum(speeds_mps, np.roll(speeds_mps, 1))
    return np.where(speeds_mps <= FASTEST_MPS, speeds_mps, 0)


def _made_good_mps(reports: Records) -> Floats:
    """Over the seconds around each report. A stalled sender reports a spurt to catch up."""
    times_s = reports["time_s"]
    ends_s = np.clip(times_s + np.array([[-_AROUND_S], [_AROUND_S]]), times_s[0], times_s[-1])
    before_m, after_m = np.stack(
        [np.interp(ends_s, times_s, x) for x in reports["location_m"].T], 2
    )
    steps_m, spans_s = np.linalg.norm(after_m - before_m, axis=1), ends_s[1] - ends_s[0]
    speeds_mps = np.full(len(reports), np.inf)
    return np.divide(steps_m, spans_s, out=speeds_mps, where=spans_s >= _AROUND_S)


def _turn_rate(kind: Kind, lives: Sequence[Records]) -> Noted:
    rates_dps, turned_deg = [_NONE], 0.0
    for reports in lives:
        gaps_s = np.diff(reports["time_s"])
        turns_deg = np.abs((np.diff(reports["heading_deg"]) + 180) % 360 - 180)
        is_turning = (gaps_s >= _LEAST_GAP_S) & (turns_deg >= TURNING_DPS * gaps_s)
        rates_dps.append(turns_deg[is_turning] / gaps_s[is_turning])
        turned_deg += turns_deg[is_turning].sum()
    if turned_deg < LEAST_TURN_DEG:
        return kind.kept("turn_rate_dps", f"it turned {turned_deg:.0f} degrees in all")
    return limit(kind, kind.usual.turn_rate_dps, _fastest(np.concatenate(rates_dps), "in a turn"))


def _fastest(rates: Floats, when: str) -> Seen:
    highest = _highest(rates)
    times = (rates >= 0.9 * highest).sum() / _REPORTS_THAT_TELL[when]
    return Seen(highest, float(times), f"fastest of {counted(len(rates), 'report')} {when}")


def _highest(values: Floats) -> float:
    """The highest but for a few, which may be glitches: one from ten up, and one in a thousand."""
    rank = len(values) - 1 - (len(values) >= 10) - len(values) // 1000
    return float(np.partition(values, rank)[rank])
