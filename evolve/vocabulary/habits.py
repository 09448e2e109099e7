"""What one unit type was seen to do, against which a sentence checks its claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from opfor.cgf.skirmish.state.codes import MOVING_MPS
from opfor.cgf.skirmish.tactics.terms import MOST_RULES
from opfor.evolve.vocabulary.conduct import Conduct, Readings


@dataclass(frozen=True)
class Habits:
    battles: int
    shots: int
    range_m: float  # the median, over its shots
    firing_mps: float  # likewise
    steadying_mps: float  # in the pauses after its shots; NaN if it made none
    reasons: int  # a bit for each that it ever had
    kills_s: dict[str, float]  # the median time at which it destroyed each type, the soonest first
    rule_battles: list[int]  # in how many each rule acted
    rule_shares: list[float]  # and for how much of its units' time

    @classmethod
    def of(cls, conducts: Sequence[Conduct], force: str, unit_type: str) -> Self:
        shots, steadying, times_s, victims = [], [], [], []
        reasons, battles, ticks, acted = 0, 0, 0, []
        for each in conducts:
            if not (units := each.units_of(force, unit_type)).any():
                continue
            shots.append(each.shots_by(units))
            steadying.append(each.steadying_mps[:, units].ravel())
            times_s.append(each.lost_s[killed := each.killed_by(units)])
            victims.append(each.field.type_names[np.nonzero(killed)[1]])
            reasons |= int(np.bitwise_or.reduce(each.reasons[:, units], None))
            battles, ticks = battles + each.battles, ticks + each.present_ticks[:, units].sum()
            acted.append(each.rule_ticks[:, units].sum(axis=1).reshape(-1, MOST_RULES))
        fired, rule_ticks = np.concatenate(shots), np.concatenate(acted)
        when_s, whom = np.concatenate(times_s), np.concatenate(victims)
        kills_s = {str(name): _median(when_s[whom == name]) for name in np.unique(whom)}
        return cls(
            battles=battles,
            shots=len(fired),
            range_m=_median(fired["range_m"]),
            firing_mps=_median(fired["speed_mps"]),
            steadying_mps=_median(np.concatenate(steadying)),
            reasons=reasons,
            kills_s=dict(sorted(kills_s.items(), key=lambda each: each[1])),
            rule_battles=np.count_nonzero(rule_ticks, axis=0).tolist(),
            rule_shares=(rule_ticks.sum(axis=0) / max(ticks, 1)).tolist(),
        )

    @property
    def fires_at_rest(self) -> bool:
        return self.firing_mps < MOVING_MPS

    def ever(self, *reasons: int) -> bool:
        return any(self.reasons >> reason & 1 for reason in reasons)


def _median(values: Readings) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan
