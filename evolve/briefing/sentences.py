"""What came of each rule and position. Every figure is from measured battles."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from opfor.evolve.briefing.omissions import OPENING, POSITION, Omission, rule_name
from opfor.evolve.briefing.posts import Position, Post
from opfor.evolve.evaluation.intervals import Estimate, show_gain
from opfor.evolve.genomes.plan_edits import NUMBER, OPENS, PLACE, WATCH
from opfor.evolve.vocabulary.conduct import Conduct
from opfor.evolve.vocabulary.habits import Habits
from opfor.evolve.vocabulary.tactics import moving_on, place
from opfor.evolve.vocabulary.words import firing_sentence, length, percent
from opfor.words import clock_time

Gains = Mapping[tuple[str, str], tuple[Omission, Estimate]]  # by owner and part

_COMPASS = [
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
]


def told_rules(name: str, rules: Mapping[int, str], habits: Habits, gains: Gains) -> Iterator[str]:
    for at, rule in rules.items():
        if not (battles := habits.rule_battles[at]):
            yield f"{rule} This never acted in {habits.battles} battles."
            continue
        share = habits.rule_shares[at]
        time = percent(share) if share >= 0.01 else "under 1 %"
        acted = f"This acted in {battles} of {habits.battles} battles, for {time} of the time."
        cost = gains.get((name, rule_name(at)))
        yield f"{rule} {acted}" + (f" Removing it {_worth(cost[1])}." if cost else "")
    yield firing_sentence(habits)


def told_post(post: Post, conduct: Conduct, gains: Gains) -> Iterator[str]:
    units, battles = conduct.field.layout.group == post.group, conduct.battles
    if post.approach:
        yield f"It is to go by way of {place(*post.approach.choice[PLACE])}."
    for number, position in enumerate(post.positions, 1):
        label = f"Position {number}" if len(post.positions) > 1 else "Its position"
        yield f"{label} {_position(post, position, conduct, number == len(post.positions))}"
    if not post.positions:
        yield "It has no position, and follows its orders and rules."
    shots = conduct.shots_by(units)
    firsts = shots[np.unique(shots["battle"], return_index=True)[1]]
    if len(firsts):
        when, range_m = (float(np.median(firsts[name])) for name in ("time_s", "range_m"))
        yield (
            f"It fired in {len(firsts)} of {battles} battles, typically first at "
            f"{clock_time(when)} and at a range of {length(range_m)}."
        )
    elif post.range_m:
        yield f"It never fired in {battles} battles."
    kills = conduct.killed_by(units).sum() / battles
    losses = np.isfinite(conduct.lost_s[:, units]).sum() / battles
    lost = (
        f"lost {losses:.1f} of its {units.sum()} {conduct.field.settings.groups[post.group].type}"
    )
    yield f"On average it destroyed {kills:.1f} of the enemy, and {lost}."
    for part in (POSITION, OPENING):
        if found := gains.get((post.name, part)):
            yield f"{found[0].instead.capitalize()} instead {_worth(found[1])}."


def _position(post: Post, position: Position, conduct: Conduct, is_last: bool) -> str:
    choice, freedom = position.choice, position.freedom
    east_m, north_m = choice[WATCH] - choice[PLACE]
    facing = _COMPASS[round(math.atan2(east_m, north_m) / (math.pi / 4)) % 8]
    text = f"is at {place(*choice[PLACE])}" + f", facing {facing}" * bool(east_m or north_m)
    text += ", from the quick chooser." if position.is_usual else "."
    times_s = conduct.arrived_s[:, position.row]
    reached_s = times_s[np.isfinite(times_s)]
    if not len(reached_s):
        text += " It never got there."
    elif freedom.is_prepared:
        text += " It starts there, dug in."
    else:
        when = clock_time(float(np.median(reached_s)))
        text += f" It got there in {len(reached_s)} of {len(times_s)} battles, typically at {when}."
    if choice[OPENS] < 1 and post.range_m:
        text += (
            f" Unless fired on, it is to hold fire until {length(choice[OPENS] * post.range_m)}."
        )
    stays = choice[NUMBER] >= conduct.field.settings.rules.duration_s
    if not (is_last if freedom.key.order == "fall-back" else stays):
        text += moving_on(freedom.key, choice[NUMBER])
    return text


def _worth(gain: Estimate) -> str:
    if gain.low == gain.high == 0:
        return "leaves the score as it is"
    if gain.low <= 0 <= gain.high:
        return f"makes no clear difference: {show_gain(gain)}"
    low, high = sorted(100 * abs(each) for each in (gain.low, gain.high))
    verb = "costs" if gain.value < 0 else "gains"
    return f"{verb} {100 * abs(gain.value):.1f} points ({low:.1f} to {high:.1f})"
