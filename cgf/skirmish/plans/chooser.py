"""The quick chooser: sound positions from the lie of the land, without playing a battle.

A good firing position has a stretch of the enemy's way in range and in view, and cannot be seen
from where the enemy outranges it. The widest view is bad, since everyone can shoot back at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from opfor.cgf.skirmish.ground.terrain import Terrain
from opfor.cgf.skirmish.plans.approaches import Places
from opfor.cgf.skirmish.plans.freedoms import Freedom
from opfor.cgf.skirmish.routes.going import MOBILITIES, Going
from opfor.cgf.skirmish.routes.reach import find_reachable
from opfor.cgf.skirmish.sensing.view import HIDING
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import UnitType

Ratings = npt.NDArray[np.float64]

_TRIED, _FEWEST_TRIED, _MOST_IN_ALL = 240, 8, 20_000  # places: for one choice, and for all together
_APART_M = 250.0  # between groups
_ENOUGH_IN_VIEW = 8  # of the expected places; more adds nothing
MARK_M, FLYING_MARK_M = 2.0, 60.0  # the heights at which an enemy is looked for
UNMASKS_M = 100.0  # how far an aircraft is taken to rise to fire


@dataclass(frozen=True)
class Survey:
    """Places that a group could take up, the best first."""

    places_m: Places
    watched_m: Places  # the middle of what each has in its field of fire
    ratings: Ratings


class View(NamedTuple):
    """The tables have a row for each place of ours, and a column for each mark."""

    marks_m: Places  # where the enemy is expected
    gaps_m: Places
    covers: npt.NDArray[np.bool_]  # whether it could fire on the mark
    is_exposed: npt.NDArray[np.bool_]  # and be fired on from there
    range_m: float
    is_indirect: bool


class Chooser:
    def __init__(
        self,
        scenario: Skirmish,
        terrain: Terrain,
        going: Going,
        expected: dict[str, dict[str, Places]],
    ) -> None:
        """`expected` has, for each force, where its enemies are expected."""
        self._scenario, self._terrain, self._going, self._expected = (
            scenario,
            terrain,
            going,
            expected,
        )

    def positions(self, freedoms: Sequence[Freedom]) -> list[tuple[Places, Places]]:
        """For each, a place and what to watch from it. Groups keep apart."""
        tried = max(min(_TRIED, _MOST_IN_ALL // max(len(freedoms), 1)), _FEWEST_TRIED)
        chosen, taken = [], np.zeros((0, 2))
        for freedom in freedoms:
            survey = self.survey(freedom, tried)
            gaps_m = _gaps_m(survey.places_m, taken[-200:]).min(axis=1, initial=_APART_M)
            best = int(np.argmax(survey.ratings + gaps_m / _APART_M))
            chosen.append((survey.places_m[best], survey.watched_m[best]))
            taken = np.append(taken, [survey.places_m[best]], axis=0)
        return chosen

    def survey(self, freedom: Freedom, count: int) -> Survey:
        scenario, (start_m, unit_type) = self._scenario, self.group_of(freedom)
        places_m = self._places(freedom, unit_type, start_m, count)
        ratings, watched_m = self._rate(places_m, freedom)
        if not freedom.is_prepared:  # it has to get there in time
            drive_s = _gaps_m(places_m, start_m[None])[:, 0] / max(unit_type.top_speed_mps, 0.1)
            ratings = ratings - 2 * drive_s / scenario.rules.duration_s
        if area := scenario.objective.area:  # and to bear on what is at stake
            out_m = (
                _gaps_m(watched_m, np.array([[area.east_m, area.north_m]]))[:, 0] - area.radius_m
            )
            ratings = ratings - 0.05 * np.clip(out_m / 1000, 0, 4)
        order = np.argsort(-ratings.round(6), kind="stable")
        return Survey(places_m[order].round(), watched_m[order].round(), ratings[order].round(6))

    def group_of(self, freedom: Freedom) -> tuple[Places, UnitType]:
        """Where it starts, and its type."""
        assert freedom.group is not None
        group = self._scenario.groups[freedom.group]
        return np.array([group.east_m, group.north_m]), self._scenario.unit_types[group.type]

    def expects_enemy(self, freedom: Freedom) -> bool:
        return bool(self._expected[freedom.force])

    def _places(self, freedom: Freedom, unit_type: UnitType, start_m: Places, count: int) -> Places:
        """Some within the circle that it can get to."""
        centre_m, area = np.array([freedom.east_m, freedom.north_m]), self._scenario.map
        offsets = np.random.RandomState(freedom.group).uniform(-1, 1, (3 * count, 2))
        offsets = np.concatenate([[[0, 0]], offsets[(offsets**2).sum(axis=1) < 1]])
        places_m = centre_m + 0.9 * freedom.radius_m * offsets
        places_m = np.clip(places_m, *np.transpose([area.east_m, area.north_m]))
        can_reach = np.zeros(len(places_m), np.bool_)
        find_reachable(
            self._going, MOBILITIES.index(unit_type.moves_by), start_m, places_m, can_reach
        )
        found: Places = places_m[can_reach][:count] if can_reach.any() else places_m[:1]
        return found

    def view_from(self, places_m: Places, freedom: Freedom, every: int = 1) -> View:
        """Of the places where its enemy is expected, or of every so many."""
        scenario, force, (_, unit_type) = self._scenario, freedom.force, self.group_of(freedom)
        expected = self._expected[force]
        weapons = [weapon for weapon in unit_type.weapons if not weapon.is_smoke]
        prey = [d for d in expected if any(d in weapon.engages for weapon in weapons)]
        domain, flies = (prey or list(expected))[0], unit_type.domain == "air"
        marks_m = expected[domain][::every]
        eye_m = unit_type.least_height_m if flies else 0.9 * (unit_type.height_m or 2.3)
        mark_m = FLYING_MARK_M if domain == "air" else MARK_M
        gaps_m, sees = _gaps_m(places_m, marks_m), self._sees(places_m, eye_m, marks_m, mark_m)
        enemy = scenario.enemy_force if force == scenario.force else scenario.force
        theirs = [w for name in scenario.types_in(enemy) for w in scenario.unit_types[name].weapons]
        direct_m = [
            w.range_m for w in theirs if w.flight != "indirect" and unit_type.domain in w.engages
        ]
        is_exposed = sees & (gaps_m < max(direct_m, default=0))
        range_m = max((w.range_m for w in weapons), default=0) if prey else 0
        if is_indirect := any(weapon.flight == "indirect" for weapon in weapons):
            covers = (gaps_m < range_m) & (gaps_m > 1000)
        else:
            if flies:  # it rises to fire
                sees = self._sees(places_m, eye_m + UNMASKS_M, marks_m, mark_m)
            covers = sees & (gaps_m < 0.95 * range_m) & (gaps_m > 0.15 * range_m)
        return View(marks_m, gaps_m, covers, is_exposed, range_m, is_indirect)

    def _rate(self, places_m: Places, freedom: Freedom) -> tuple[Ratings, Places]:
        if not self.expects_enemy(freedom):
            return np.zeros(len(places_m)), places_m
        marks_m, gaps_m, covers, is_exposed, range_m, is_indirect = self.view_from(
            places_m, freedom
        )
        if is_indirect:
            ratings = covers.mean(axis=1) - 3 * is_exposed.mean(axis=1) - (gaps_m.min(axis=1) < 600)
        else:
            ratings = np.minimum(covers.sum(axis=1) / _ENOUGH_IN_VIEW, 1) + 0.3 * covers.mean(1)
            is_outranged = is_exposed & (gaps_m >= range_m)
            ratings -= 3 * is_outranged.mean(axis=1) + 0.5 * is_exposed.mean(axis=1)
            ratings -= 0.3 * (gaps_m.min(axis=1) < 0.1 * range_m)  # it would be overrun
            cover = self._terrain.ground.cover_at(*places_m.T)
            ratings += 0.15 * np.isin(cover, HIDING)
        # It watches where the enemy first comes into its fire, or else comes nearest.
        firsts = covers & (np.cumsum(covers, axis=1) <= _ENOUGH_IN_VIEW)
        ranks = np.where(
            firsts.any(axis=1, keepdims=True), -np.cumsum(firsts, axis=1) * firsts, gaps_m
        )
        middle = np.argsort(ranks, axis=1, kind="stable")[
            np.arange(len(ranks)), firsts.sum(axis=1) // 2
        ]
        return ratings, marks_m[middle]

    def _sees(
        self, places_m: Places, eye_m: float, marks_m: Places, mark_m: float
    ) -> npt.NDArray[np.bool_]:
        eyes = np.column_stack([places_m, np.full(len(places_m), eye_m)])
        marks = np.column_stack([marks_m, np.full(len(marks_m), mark_m)])
        return self._terrain.can_see(eyes[:, None], marks[None])


def _gaps_m(these_m: Places, those_m: Places) -> Places:
    gaps_m: Places = np.sqrt(((these_m[:, None] - those_m[None]) ** 2).sum(axis=2))
    return gaps_m
