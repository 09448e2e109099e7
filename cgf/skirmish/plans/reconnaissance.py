"""Places worth trying in a search, ranked by each of several ideas that a commander might have."""

from dataclasses import dataclass

import numpy as np

from opfor.cgf.skirmish.plans.approaches import Places
from opfor.cgf.skirmish.plans.chooser import Chooser, Ratings
from opfor.cgf.skirmish.plans.freedoms import Freedom

_PLACES = 1200
_STEPS = 10  # along a way, at which it is tested


@dataclass(frozen=True)
class Reconnaissance:
    chooser: Chooser
    freedom: Freedom
    start_m: Places
    speed_mps: float
    places_m: Places
    watched_m: Places
    ratings: dict[str, Ratings]  # by idea

    def exposure(self, starts_m: Places, ends_m: Places) -> Ratings:
        """The kilometres of each straight way that the enemy has under fire."""
        starts_m, ends_m = np.broadcast_arrays(starts_m, ends_m)
        shares = (np.arange(_STEPS)[:, None] + 0.5) / _STEPS
        steps_m = starts_m[:, None] + shares * (ends_m - starts_m)[:, None]
        view = self.chooser.view_from(steps_m.reshape(-1, 2), self.freedom, every=7)
        is_exposed = view.is_exposed.any(axis=1).reshape(-1, _STEPS)
        km: Ratings = (
            is_exposed.mean(axis=1) * np.sqrt(((ends_m - starts_m) ** 2).sum(axis=1)) / 1000
        )
        return km


def reconnoitre(chooser: Chooser, freedom: Freedom) -> Reconnaissance:
    survey, (start_m, unit_type) = chooser.survey(freedom, _PLACES), chooser.group_of(freedom)
    ratings = {"the quick chooser's": survey.ratings}
    found = Reconnaissance(
        chooser,
        freedom,
        start_m,
        unit_type.top_speed_mps,
        survey.places_m,
        survey.watched_m,
        ratings,
    )
    if not chooser.expects_enemy(freedom):
        return found
    view = chooser.view_from(survey.places_m, freedom)
    has_shot, exposed = view.covers.any(axis=1), view.is_exposed.mean(axis=1)
    nearest = view.gaps_m.min(axis=1) / max(view.range_m, 1)
    risk = 0 if freedom.is_prepared else 0.5 * found.exposure(start_m[None], survey.places_m)
    ratings["a narrow view, so that few can shoot back"] = 2 * has_shot - exposed - risk
    ratings["hidden and close"] = -2.0 * (exposed > 0) - 2 * nearest - risk
    ratings["the longest shot"] = has_shot * (1 + 2 * np.minimum(nearest, 0.9)) - exposed - risk
    return found
