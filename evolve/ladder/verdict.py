"""Whether five levels make a ladder, and if they do not, what to change."""

import itertools
from collections.abc import Sequence

from opfor.cgf.controller import Handicap
from opfor.cgf.inspection import check_scenario
from opfor.errors import OpforError
from opfor.evolve.evaluation.intervals import show_score
from opfor.evolve.ladder.placing import LEAST_SPREAD
from opfor.evolve.ladder.rebalance import (
    WALKOVER,
    Reinforcement,
    can_reinforce,
    find_reinforcement,
    weaker_force,
)
from opfor.evolve.ladder.trials import Trial, Trials
from opfor.evolve.progress import Watcher, counter

_REMATCH_TIMES = 10


class NoLadderError(OpforError):
    """The scenario and controller allow no five levels. `cause` is a word for programs."""

    def __init__(self, cause: str, message: str, remedy: Reinforcement | None = None) -> None:
        super().__init__(message)
        self.cause, self.remedy = cause, remedy


def require_contact(expert: Trial) -> None:
    if (firing := expert.firing_share()) <= 0.5:
        raise _no_contact(expert, "the controller", firing)


def require_room(expert: Trial, weakest: Trial, watcher: Watcher) -> None:
    """Refuse an expert whose score is too close to the weakest's."""
    if expert.score.value - weakest.score.value < LEAST_SPREAD:
        top, bottom = (show_score(each.score.value) for each in (expert, weakest))
        found = f"the controller scores {top} at its best and {bottom} at its worst"
        raise _one_sided(expert, found, expert.win_rate > 0.5, watcher)


def require_lead(expert: Trial, baseline: Trial, name: str, watcher: Watcher) -> None:
    """`baseline` is the best of the hand-written controllers, and `name` its name."""
    lead = expert.lead_over(baseline)
    if lead.low > 0 or (lead.value > 0 and _leads_in_rematch(expert, baseline, watcher)):
        return
    top, theirs = (show_score(each.score.value) for each in (expert, baseline))
    found = f"the controller scores {top}, which does not clearly beat {name}'s {theirs}"
    if baseline.win_rate >= WALKOVER:
        raise _one_sided(expert, f"{found}, and {name} nearly always wins", True, watcher)
    extra = find_reinforcement(expert, baseline.win_rate > 0.5, True, watcher)
    others = {"fsm": ", or --like kite", "tactics": ""}
    other_kind = others.get(expert.controller.design.kind, ", or --like fsm")
    advice = [
        f"The fight leaves little room for tactics. {_in_words(extra)}" if extra else "",
        f"{'Or evolve' if extra else 'Evolve'} it with a larger --budget{other_kind}.",
        "To grade it as it is, add --allow-weak-expert.",
    ]
    message = f"No ladder for {_names(expert)}: {found}. {' '.join(filter(None, advice))}"
    raise NoLadderError("no-better-than-chase", message, extra)


def _leads_in_rematch(expert: Trial, baseline: Trial, watcher: Watcher) -> bool:
    """Luck hides a small lead in a small fight. Many more battles, all new, settle it."""
    harness, played = expert.harness, len(expert.scores)
    battles = _REMATCH_TIMES * played
    count = counter(watcher, "Settling a close lead", 2 * battles * len(harness.arenas))
    ours, theirs = (
        Trials(harness, each.controller, each.seed, each.first_battle + played, battles, count).of(
            Handicap()
        )
        for each in (expert, baseline)
    )
    return ours.lead_over(theirs).low > 0


def require_order(levels: Sequence[Trial], firing_shares: Sequence[float]) -> None:
    for number, firing in enumerate(firing_shares, 1):
        if firing <= 0.5:
            raise _no_contact(levels[-1], f"level {number}", firing)
    for number, (lower, upper) in enumerate(itertools.pairwise(levels), 1):
        if upper.lead_over(lower).low <= 0:
            raise NoLadderError(
                "too-few-battles",
                f"No ladder for {_names(upper)}: {len(upper.scores):,} battles do not show level "
                f"{number + 1} ({show_score(upper.score.value)}) to be better than level {number} "
                f"({show_score(lower.score.value)}). Raise --battles.",
            )


def _no_contact(trial: Trial, who: str, firing: float) -> NoLadderError:
    paths = (arena.scenario.file.path for arena in trial.harness.arenas)
    advice = " ".join(doubt for path in paths for doubt in check_scenario(path).warnings) or (
        "Start the groups closer (east_m, north_m), give ours a route_m to the enemy, or raise "
        "rules.duration_s. If it is destroyed before it can fire, raise its weapon.range_m."
    )
    found = f"{who} fires in only {show_score(firing)} of its battles"
    return NoLadderError("no-contact", f"No ladder for {_names(trial)}: {found}. {advice}")


def _one_sided(expert: Trial, found: str, is_easy: bool, watcher: Watcher) -> NoLadderError:
    extra, weaker = (
        find_reinforcement(expert, is_easy, False, watcher),
        weaker_force(expert, is_easy),
    )
    tried = "More units did not mend it. " * can_reinforce(expert, weaker)
    advice = (
        _in_words(extra)
        if extra
        else f'{tried}Raise the "{weaker}" unit '
        "types' weapon.range_m, weapon.damage or hit_points, see that their weapon.engages lists "
        "their enemy's domain, and evolve again."
    )
    message = f"{_names(expert)} is too one-sided for five levels: {found}. {advice}"
    return NoLadderError("too-easy" if is_easy else "too-hard", message, extra)


def _in_words(extra: Reinforcement) -> str:
    groups = f'each "{extra.forces[0]}" group' if len(extra.forces) == 1 else "every group"
    best, worst, theirs = map(
        show_score, (extra.best_score, extra.worst_score, extra.baseline_score)
    )
    return (
        f"Multiply the count of {groups} by {extra.factor}, and evolve again. With that many, a "
        f"controller scored {best} at its best and {worst} at its worst, "
        f"and {extra.baseline} {theirs}."
    )


def _names(trial: Trial) -> str:
    return " with ".join(arena.scenario.short_name for arena in trial.harness.arenas)
